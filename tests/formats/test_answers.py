"""A language model's JSON gives all of its entities, or is counted as unparsed."""

import json

import pytest

import harness
from harness import Document, Entity
from harness.formats.answers import parse_answer

TEXT = "Ann saw Kell, and Ann left."
ANN, KELL = {"text": "Ann", "type": "PER"}, {"text": "Kell", "type": "LOC"}
A, K = json.dumps(ANN), json.dumps(KELL)
DRAFT = json.dumps([{"text": "saw", "type": "LOC"}])
ENTITIES = Entity("PER", ((0, 3),)), Entity("LOC", ((8, 12),)), Entity("PER", ((18, 21),))
GOLD = [Document(name, TEXT, ENTITIES) for name in "ab"]


def score(run):
    result = harness.score(GOLD, run)
    return *result["exact"].overall[:3], result.unparsed


@pytest.mark.parametrize(
    "answer",
    [
        '{"PER": ["Ann"]}\n{"LOC": ["Kell"]}',
        f"PER:\n```json\n[{A}]\n```\nLOC:\n```json\n[{K}]\n```",
        f"People: [{A}]. Places: [{K}].",
        f'[{A}, {K}]\nIn short:\n{{"PER": ["Ann"], "LOC": ["Kell"]}}',
        f"[{A}, {K}]\nIf there were none:\n```json\n[]\n```",
        f'[{A}, {K}]\nI left out {{"text": "left", "type": "LOC"}}.',
        f'[{A}, {K}]\nThe keys are {{"text", "type"}}.',
        f'Using [{{"text": ..., "type": ...}}] [{A}, {K}]',
        f'Format: [{{"text": "...", "type": "..."}}, ...]\n[{A}, {K}]',
        f'```\n[{{"text": "<words>", "type": "<type>"}}]\n```\n[{A}, {K}]',
        f'Like [{{"text": "Bob", "type": "PER"}}], as asked:\n[{A}, {K}]',
        '{"entities": {"PER": ["Ann"], "LOC": ["Kell"]}}',
        '{"reasoning": "...", "PER": ["Ann"], "LOC": ["Kell"]} []',
        f'{{"entities": [{A}, {K}], "relations": []}}',
        f"<analysis>Easy.</analysis>\n```json\n[{A}, {K}]\n```",
        f"<result>[{A}, {K}]</result>",
        f'<thinking>Is it [{{"text": "saw", </thinking>[{A}, {K}]',
        f"<Thinking>Perhaps {DRAFT}</Thinking>[{A}, {K}]",
        f"<scratchpad>{DRAFT}</scratchpad><answer>[{A}, {K}]</answer>",
        f"Sure.\n<reasoning>{DRAFT}</reasoning>[{A}, {K}]<thought>Not {DRAFT}</thought>",
        f"[{A}] and these:\n[{K}]",
        f"People: [{A}]. Places:\n[{K}]",
        f'{{"reasoning": ["Easy."], "entities": [{A}, {K}]}}',
        f'{{"text": "{TEXT}", "notes": ["Easy."], "PER": ["Ann"], "LOC": ["Kell"]}}',
        f'{{"text": "{TEXT}", "type": "news", "entities": [{A}, {K}]}}',
    ],
)
def test_an_answer_gives_each_of_its_mentions_once(answer):
    assert parse_answer(answer) == [ANN, KELL]
    assert score([answer, answer]) == (6, 0, 0, 0)


@pytest.mark.parametrize(
    ("answer", "entities"),
    [
        (f"[{A}, {A}]\n[{K}]", [ANN, ANN, KELL]),
        (f"[]\nI left out {K}.", []),
        (f"{A}\n{K[:-5]}", None),
        (f"{A}\n{{", None),
        (f"[{A}]\n[{K},]", None),
        (f"[{A},] and these:\n[{K}]", None),
        ('{"Reason": ["Ann"]}', [{"text": "Ann", "type": "Reason"}]),
        (f"```json\n[{A}]\n```\n```json\n[{K}", None),
        (f"<think>Perhaps [{A}], or", None),
        ('{"PER": ["Ann"], "LOC": "Kell"}', None),
        (f'{{"gold": [{A}], "predicted": []}}', None),
    ],
)
def test_no_part_of_an_answer_is_lost_silently(answer, entities):
    assert parse_answer(answer) == entities


def test_tags_around_an_empty_list_are_no_entity():
    assert harness.place(TEXT, "<analysis>None.</analysis>\n<found>[]</found>") == ((), (), True)


@pytest.mark.parametrize("missing", [None, float("nan")])
@pytest.mark.parametrize("answer", [f"[{K}]", [KELL], TEXT.replace("Kell", "<LOC>Kell</LOC>")])
def test_a_missing_answer_is_unparsed(answer, missing):
    assert score([missing, answer]) == score([answer, missing]) == (1, 0, 5, 1)


def test_a_run_of_nothing_but_none_is_refused():
    with pytest.raises(harness.RefusedError, match="unknown shape"):
        score([None, None])


def test_a_document_that_is_left_out_does_not_choose_the_rule_for_mentions():
    assert score({"a": [ANN, KELL], "b": [ANN, KELL], "other": [ANN, ANN]}) == (6, 0, 0, 0)


@pytest.mark.parametrize(
    ("good", "faulty"),
    [
        (f"[{K}]", None),
        ([KELL], [ANN, {"text": "", "type": "PER"}]),
        ([KELL], [ANN, {"text": "Kell", "type": None}]),
        ({"LOC": ["Kell"]}, {"PER": ["Ann", None]}),
    ],
)
def test_a_faulty_answer_is_unparsed_in_a_file_as_in_python(write, good, faulty):
    lines = [json.dumps({"id": id_, "entities": own}) for id_, own in (("a", good), ("b", faulty))]
    path = write({"run.jsonl": "\n".join(lines)}) / "run.jsonl"
    assert score(path) == score([good, faulty]) == (1, 0, 5, 1)


def test_a_faulty_entity_with_offsets_is_still_refused():
    with pytest.raises(harness.RefusedError, match="no name for its type"):
        score([[KELL], [{"start": 0, "end": 3, "type": None}]])


@pytest.mark.parametrize("key", ["entity_name", "entity_text"])
def test_a_mention_may_have_a_longer_key(key):
    assert score([json.dumps([{key: "Kell", "entity_type": "LOC"}]), "[]"]) == (1, 0, 5, 0)


@pytest.mark.parametrize(
    "shape",
    [
        "<think>Hm.</think>\n<think>{}</think>{}",
        "[THINK]{}[/THINK]{}",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
        "analysis{}assistantfinal{}",
    ],
)
@pytest.mark.parametrize(
    ("draft", "final"),
    [
        (DRAFT, f"[{K}]"),
        (TEXT.replace("saw", "<LOC>saw</LOC>"), TEXT.replace("Kell", "<LOC>Kell</LOC>")),
        (TEXT.replace("saw", "[saw](LOC)"), TEXT.replace("Kell", '<e category="LOC">Kell</e>')),
    ],
)
def test_a_draft_in_the_reasoning_predicts_nothing(shape, draft, final):
    assert score([shape.format(draft, final)] * 2) == (2, 0, 4, 0)


@pytest.mark.parametrize(
    "answer",
    [
        f"Here you are:\n[{K}]",
        f"```\n[{K}]\n```",
        f"<think>\nHm.\n</think>\n[{K}]",
        f"<json>[{K}]</json>",
        '[["Kell", "LOC"]]',
        json.dumps([KELL | {"id": 1}]),
        json.dumps({"entities": [KELL | {"id": 1}]}),
        json.dumps({"entities": [KELL], "text": "Ann saw Kell..."}),
    ],
)
def test_an_answer_is_the_same_in_a_file_of_its_own(write, answer):
    assert score(write({"a.txt": answer, "b.txt": answer})) == (2, 0, 4, 0)


@pytest.mark.parametrize("file", ["run.json", "run.txt"])
@pytest.mark.parametrize(
    "record",
    [
        {"entities": [KELL], "text": TEXT},
        {"label": [[8, 12, "LOC"]], "text": TEXT},
        {"text": TEXT.replace("Kell", "<LOC>Kell</LOC>")},
    ],
)
def test_records_without_ids_are_no_answer_whatever_the_files_ending(write, file, record):
    path = write({file: f"{json.dumps(record)}\n" * 2}) / file
    assert score(path) == (2, 0, 4, 0)


@pytest.mark.parametrize("failed", ["Sorry.", "<error>Sorry.</error>"])
@pytest.mark.parametrize("ending", [".txt", ".json"])
def test_one_files_apology_does_not_make_the_other_answers_inline(write, ending, failed):
    answers = {"a": failed, "b": f"[{K}]", "c": f"[{K}]"}
    files = {
        id_ + ending: answer if ending == ".txt" else json.dumps({"id": id_, "output": answer})
        for id_, answer in answers.items()
    }
    assert score(write(files)) == (1, 0, 5, 1)


def test_one_list_among_many_plain_answers_is_found():
    run = dict.fromkeys(["a", *map(str, range(400))], "None.")
    assert score({"other": "None.", "b": f"[{K}]"} | run)[:3] == (1, 0, 5)


def test_a_stray_line_above_inline_answers_is_named(write):
    lines = "// my run\n" + json.dumps({"id": "a", "text": "<PER>Ann</PER>"})
    with pytest.raises(harness.RefusedError, match=r"run\.jsonl:1: this is not a JSON object"):
        score(write({"run.jsonl": lines}) / "run.jsonl")
