"""JSON as annotation tools, shared tasks and language models write it."""

import json

import pytest

import harness
from harness import Entity, RefusedError
from harness.formats.answers import parse_answer

TEXT = "Velm floods near Kell"
VELM, KELL = [0, 4, "LOC"], [17, 21, "LOC"]
MENTION = {"text": "Velm", "type": "LOC"}


def to_lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.fixture
def count(write):
    """Scores some records against one document with two entities, or against other records."""

    def score(*run, gold=({"id": "a", "text": TEXT, "entities": [VELM, KELL]},), **options):
        folder = write({"gold.jsonl": to_lines(*gold), "run.jsonl": to_lines(*run)})
        result = harness.score(folder / "gold.jsonl", folder / "run.jsonl", **options)
        return result["exact"].overall[:3]

    return score


@pytest.mark.parametrize(
    ("key", "value", "counts"),
    [
        ("mine", [VELM], (1, 0, 1)),
        ("predictions", [], (0, 0, 2)),
        ("mine", [MENTION], (1, 0, 1)),
        ("mine", f"```json\n{json.dumps([MENTION])}\n```", (1, 0, 1)),
        ("mine", "<LOC>Velm</LOC> floods near Kell", (1, 0, 1)),
        ("model", {"name": "v1", "spans": [VELM]}, (1, 0, 1)),
        ("output", {"LOC": ["Velm"]}, (1, 0, 1)),
    ],
)
def test_a_run_beside_the_gold_needs_choosing(count, key, value, counts):
    record = {"id": "a", "text": TEXT, "entities": [VELM, KELL], key: value}
    with pytest.raises(RefusedError, match=f'"entities" and "{key}".*field'):
        count(record)
    assert count(record, field=key) == counts
    assert count(record, gold=[record], field=key) == counts


def test_predicted_tags_beside_the_gold_do_not_score_as_the_gold(count):
    with pytest.raises(RefusedError, match="mine"):
        count({"id": "a", "entities": [VELM, KELL], "mine": ["B-LOC", "O", "O", "O"]})


def test_a_second_type_inside_each_entity_needs_choosing(count):
    spans = [{"start": a, "end": b, "label": "LOC", "mine": t} for a, b, t in (VELM, [17, 21, "X"])]
    with pytest.raises(RefusedError, match="mine"):
        count({"id": "a", "entities": spans})
    assert count({"id": "a", "entities": spans}, field="mine") == (1, 1, 1)


def test_one_file_serves_as_gold_and_run_whatever_the_lists_are_called(count):
    record = {"id": "a", "text": TEXT, "entities": [VELM], "label": [VELM, KELL]}
    assert count(record, gold=[record], field="entities") == (1, 0, 1)


def test_the_gold_never_stands_in_where_a_long_run_stops(count):
    gold = [{"id": n, "text": TEXT, "entities": [VELM]} for n in range(2500)]
    run = [record | {"mine": [[5, 11, "LOC"]]} for record in gold[:900]] + gold[900:]
    assert count(*run, gold=gold, field="mine") == (0, 900, 2500)
    with pytest.raises(RefusedError, match="mine"):
        count(*run[::-1], gold=gold)


def test_markup_in_a_blind_sets_other_keys_is_no_annotation(write):
    path = write({"g.jsonl": to_lines({"text": TEXT, "title": "<i>Velm</i>"})}) / "g.jsonl"
    assert harness.validate(path, [[VELM]]).to_json()["valid"]


def test_a_field_that_the_run_lacks_is_refused(count):
    with pytest.raises(RefusedError, match="Did you mean entities"):
        count({"id": "a", "entities": [VELM]}, field="entitys")


def test_lists_of_other_things_are_no_second_run(count):
    others = {
        "tokens": [{"text": "Velm", "start": 0, "end": 4}],
        "relations": [{"head": 0, "child": 3, "label": "NEAR"}],
        "topics": ["weather"],
        "Comments": [],
    }
    assert count({"id": "a", "whatever": [VELM], **others}) == (1, 0, 1)


def test_a_record_may_be_an_entity(count):
    rows = [{"doc_id": "a", "start": a, "end": b, "label": t} for a, b, t in (VELM, KELL)]
    assert count(*rows) == (2, 0, 0)


def test_offsets_under_unknown_keys_are_not_taken_for_a_mention(count):
    with pytest.raises(RefusedError, match="whole number"):
        count({"id": "a", "entities": [{**MENTION, "from": 5, "to": 9}]})


def annotate(*spans, **more):
    values = [{"start": a, "end": b, "labels": list(types)} for a, b, *types in spans]
    choice = {"to_name": "text", "type": "choices", "value": {"choices": ["news"]}}
    return {"result": [choice, *({"to_name": "text", "value": v} for v in values)], **more}


def test_label_studios_annotations_are_gold_and_its_predictions_a_run(count):
    task = {
        "id": 7,
        "data": {"text": TEXT, "source": "wire"},
        "annotations": [annotate([5, 11, "X"], was_cancelled=True), annotate(VELM, KELL)],
        "predictions": [annotate([*VELM, "ORG"], model_version="v1")],
    }
    skipped = {"id": 8, "data": {"text": "Ostra"}, "annotations": [annotate(was_cancelled=True)]}
    skipped["predictions"] = [annotate([0, 5, "LOC"])]
    assert count(task, skipped, gold=[task, skipped]) == (1, 1, 1)


def test_predictions_that_were_not_exported_are_not_replaced_by_the_gold(count):
    task = {"data": {"text": TEXT}, "annotations": [annotate(VELM)], "predictions": [17]}
    with pytest.raises(RefusedError, match="only the ids"):
        count(task)
    assert count(task, field="annotations") == (1, 0, 1)


def test_two_prodigy_sessions_on_one_text_need_a_choice(count):
    sessions = [
        {"text": TEXT, "spans": [span], "answer": "accept", "_input_hash": 1, "_session_id": name}
        for span, name in ((VELM, "ana"), ([0, 2, "LOC"], "bo"))
    ]
    with pytest.raises(RefusedError, match="by ana, bo"):
        count(*sessions)
    assert count(*sessions, field="bo") == (0, 1, 2)


def mark(spans, answer="accept", text=TEXT):
    listed = [{"start": start, "end": end, "label": label} for start, end, label in spans]
    example = {"text": text, "spans": listed, "answer": answer}
    return example | {"_input_hash": len(text), "_view_id": "ner_manual"}


def test_a_rejected_manual_example_is_no_document(count):
    gold = mark([VELM]), mark([], "reject", "Ostra")
    run = {"text": TEXT, "spans": [VELM]}, {"text": "Ostra", "spans": [[0, 5, "LOC"]]}
    assert count(*run, gold=gold) == (1, 0, 0)


def test_two_manual_versions_of_a_text_must_agree(count):
    run = {"text": TEXT, "spans": [VELM]}
    assert count(run, gold=[mark([VELM, KELL]), mark([KELL, VELM])]) == (1, 0, 1)
    with pytest.raises(RefusedError, match=r"gold\.jsonl:2.*other spans"):
        count(run, gold=[mark([VELM]), mark([[0, 11, "LOC"]])])


def test_several_annotators_need_a_choice(write):
    own = [annotate(VELM, completed_by=1), annotate(KELL, completed_by={"id": 2, "email": "b@x"})]
    path = write({"p.json": json.dumps([{"data": {"text": TEXT}, "annotations": own}])}) / "p.json"
    with pytest.raises(RefusedError, match="by 1, b@x"):
        harness.read(path)
    assert harness.read(path, field="b@x")[0].entities == (Entity("LOC", ((17, 21),)),)


def test_prodigy_gives_what_was_accepted(write):
    def ask(span, answer, text=TEXT):
        spans = [{"start": span[0], "end": span[1], "label": span[2], "type": "span"}]
        return {"text": text, "spans": spans, "answer": answer, "_input_hash": len(text)}

    records = ask(VELM, "accept"), ask([5, 11, "LOC"], "reject"), ask(KELL, "accept")
    path = write({"p.jsonl": to_lines(*records, ask(VELM, "ignore", "Rain"))}) / "p.jsonl"
    [document] = harness.read(path)
    assert document.entities == (Entity("LOC", ((0, 4),)), Entity("LOC", ((17, 21),)))


@pytest.mark.parametrize(
    "record",
    [
        {
            "originalText": "胸痛伴咳",
            "entities": [{"start_pos": 0, "end_pos": 2, "label_type": "s"}],
        },
        {
            "text": "胸痛伴咳",
            "entities": [{"start_idx": 0, "end_idx": 1, "type": "s", "entity": "胸痛"}],
        },
        {
            "text": "胸痛伴咳",
            "entities": [{"start_idx": 0, "end_idx": 2, "type": "s", "entity": "胸痛"}],
        },
    ],
)
def test_the_chinese_tasks_keys(write, record):
    [document] = harness.read(write({"part1.txt": to_lines(record)}) / "part1.txt")
    assert (document.text, document.entities) == ("胸痛伴咳", (Entity("s", ((0, 2),)),))


def test_ends_that_may_be_inclusive_need_quotes(count):
    with pytest.raises(RefusedError, match="end_idx may be"):
        count({"id": "a", "entities": [{"start_idx": 0, "end_idx": 3, "type": "LOC"}]})


LISTED = json.dumps([MENTION])


@pytest.mark.parametrize(
    ("answer", "entities"),
    [
        (LISTED, [MENTION]),
        (f"Sure [1]! Here they are:\n```json\n{LISTED}\n```\nAnything else? []", [MENTION]),
        (f'<think>Is it [{{"text": "x", "type": "Y"}}]?</think>{LISTED}', [MENTION]),
        (f'{{"reasoning": "easy", "entities": {LISTED}}}', [MENTION]),
        ('{"LOC": ["Velm"], "PER": []}', [MENTION]),
        (f"{json.dumps(MENTION)}\n{json.dumps(MENTION)}", [MENTION] * 2),
        ('[["Velm", "LOC"]]', [["Velm", "LOC"]]),
        ("None: []", []),
        ('{"entities": []}', []),
        (LISTED[:-1] + ', {"text": "Ke', None),
        ('["Velm"]', None),
        ("I cannot help with that.", None),
        ('[{"a":' * 100_000, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_answer_gives_its_entities_or_nothing(answer, entities):
    assert parse_answer(answer) == entities


@pytest.mark.parametrize("layout", ["lines", "files", "list", "dict"])
def test_an_unparsed_answer_is_a_document_without_entities(write, layout):
    answers = {"a": f"```json\n{LISTED}\n```", "b": "Sorry, no.", "c": '{"LOC": ["Nowhere"]}'}
    gold = [{"id": id_, "text": TEXT, "entities": [VELM]} for id_ in answers]
    files = {f"files/{id_}.txt": answer for id_, answer in answers.items()}
    files["lines"] = to_lines(*({"id": id_, "reply": answer} for id_, answer in answers.items()))
    folder = write({"gold.jsonl": to_lines(*gold), **files})
    run = {"list": list(answers.values()), "dict": answers}.get(layout, folder / layout)
    result = harness.score(folder / "gold.jsonl", run)
    assert result["exact"].overall[:3] == (1, 1, 2)
    assert [problem.code for problem in result.problems].count("unparsed-answer") == 1


@pytest.mark.parametrize("odd", [{"text": "Kell", "type": ""}, {"text": 3, "type": "LOC"}])
def test_an_odd_item_leaves_its_answer_unparsed_and_refuses_nothing(count, odd):
    answer = json.dumps([MENTION, odd])
    assert count({"id": "a", "output": answer}) == (0, 0, 2)
    assert not harness.place(TEXT, answer).parsed


def test_an_array_has_its_faults_on_their_own_lines(write):
    records = [{"id": "a", "entities": []}, {"id": "b", "entities": [[2, 1, "X"]]}]
    with pytest.raises(RefusedError, match=r"r\.json:6"):
        harness.read(write({"r.json": json.dumps(records, indent=1)}) / "r.json")


def test_confidences_and_inventions_survive_a_conversion(write):
    spans = [{**MENTION, "score": 0.25}, {"text": "Nowhere", "type": "LOC"}]
    folder = write({"run.jsonl": to_lines({"id": "a", "text": TEXT, "entities": spans})})
    harness.convert(folder / "run.jsonl", folder / "out.jsonl")
    copy = harness.read(folder / "out.jsonl")
    assert (copy[0].entities[0].confidence, copy.unplaced.quotes) == (0.25, ["Nowhere"])
    assert harness.score([[VELM]], copy)["exact"].overall[:3] == (1, 1, 0)
    lossy = harness.convert(folder / "out.jsonl", folder / "out.tsv")
    assert (lossy.left_out, "lost-unplaced" in [p.code for p in lossy.problems]) == (1, True)
    assert harness.read(folder / "out.tsv")[0].entities[0].confidence == 0.25


@pytest.mark.parametrize("key", ["labels", "type"])
def test_each_of_a_spans_labels_is_an_entity(count, key):
    spans = [{"start": 0, "end": 4, key: ["ORG", "LOC"]}, {"start": 17, "end": 21, key: ["LOC"]}]
    assert count({"id": "a", "label": spans}) == (2, 1, 0)


def test_spacys_offsets_in_characters_win_over_those_in_tokens(count):
    span = {"start": 3, "end": 4, "start_char": 17, "end_char": 21, "label": "LOC"}
    assert count({"id": "a", "ents": [span]}) == (1, 0, 1)


def test_the_versions_of_a_reviewed_example_are_no_second_run(count):
    versions = [{"text": TEXT, "spans": [VELM, KELL], "sessions": ["ana"]}]
    example = {"text": TEXT, "spans": [VELM], "answer": "accept", "_view_id": "review"}
    assert count(example | {"versions": versions}) == (1, 0, 1)


def test_no_span_of_label_studios_is_passed_over(count):
    region = {"value": {"start": 0, "end": 4, "labels": ["LOC"]}}
    remark = {"value": {"start": 0, "end": 4, "choices": ["sure"]}}
    others = [remark, {"value": {"choices": ["news"]}}, {"from_id": "a", "to_id": "b"}]
    task = {"data": {"text": TEXT}}
    assert count(task | {"predictions": [{"result": [region, *others]}]}) == (1, 0, 1)
    unread = {"value": {"start": 17, "end": 21, "taxonomy": [["LOC"]]}}
    for faulty in region, {"result": region}, {"result": [[region]]}, {"result": [region, unread]}:
        with pytest.raises(RefusedError, match="a span here cannot be read"):
            count(task | {"predictions": [faulty]})


@pytest.mark.parametrize("added", [{"pred": [KELL]}, {"data": {"text": TEXT, "pred": [KELL]}}])
def test_label_studios_annotations_do_not_stand_in_for_a_run_under_another_key(count, added):
    task = {"data": {"text": TEXT}, "annotations": [annotate(VELM, KELL)], "total_predictions": 0}
    with pytest.raises(RefusedError, match='"pred" may hold the run'):
        count(task | added)
    assert count(task) == count(task | added, field="annotations") == (2, 0, 0)
