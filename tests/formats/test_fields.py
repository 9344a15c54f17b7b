"""A run beside the gold that it was made from, and the other fields that only look like one."""

import json

import pytest

import harness
from harness import RefusedError

WORDS = ["Velm", "floods", "near", "Kell"]
TEXT = " ".join(WORDS)
TAGS, MINE = ["B-LOC", "O", "O", "B-PER"], ["B-LOC", "O", "O", "B-LOC"]
SPANS = [{"start": 0, "end": 4, "label": "LOC"}, {"start": 17, "end": 21, "label": "PER"}]
DOCUMENT = {"id": "a", "text": TEXT, "entities": SPANS}
SENTENCE = {"tokens": WORDS, "ner_tags": TAGS}
ANSWER = json.dumps([{"text": "Velm", "type": "LOC"}])
PERFECT, MINE_COUNTS = (2, 0, 0), (1, 1, 1)


def to_columns(*columns):
    return "".join("\t".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def to_table(**more):
    usual = {"filename": "aa", "start": [0, 17], "end": [4, 21], "label": ["LOC", "PER"]}
    return to_columns(*([name, *cells] for name, cells in (usual | more).items()))


@pytest.fixture
def count(write):
    """Each side is a JSON record, or a file's text."""

    def score(gold, run, **options):
        files = {}
        for name, given in (("gold", gold), ("run", run)):
            is_text = isinstance(given, str)
            files[name + (".tsv" if is_text else ".jsonl")] = (
                given if is_text else json.dumps(given)
            )
        folder = write(files)
        return harness.score(*(folder / name for name in files), **options)["exact"].overall[:3]

    return score


@pytest.mark.parametrize("key", ["predictions", "bert"])
@pytest.mark.parametrize("value", [repr(MINE), " ".join(MINE), {"LOC": ["Velm"]}])
def test_tags_that_are_no_list_never_give_way_to_the_gold(count, key, value):
    with pytest.raises(RefusedError, match=f'"ner_tags" and "{key}"'):
        count(SENTENCE, SENTENCE | {key: value})
    with pytest.raises(RefusedError, match=f'"{key}" does not hold lists'):
        count(SENTENCE, SENTENCE | {key: value}, field=key)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("proposed", MINE),
        ("crf_features", MINE),
        ("bert", ["LOC", "O", "O", "LOC"]),
        ("label_ids", [1, 0, 0, 1]),
    ],
)
def test_a_second_list_of_tags_is_told_by_what_it_holds(count, key, value):
    with pytest.raises(RefusedError, match=f'"ner_tags" and "{key}"'):
        count(SENTENCE, SENTENCE | {key: value})
    assert count(SENTENCE, SENTENCE | {key: value}, field=key, labels="O,B-LOC") == MINE_COUNTS


def test_a_sentences_other_lists_are_no_second_run(count):
    others = {
        "pos_tags": ["NNP", "VBZ", "IN", "NNP"],
        "chunk_tags": ["B-NP", "B-VP", "O", "B-NP"],
        "feats": ["_"] * 4,
        "input_ids": [101, 7, 8, 9, 10, 102],
        "attention_mask": [1] * 6,
        "label_ids": [1, 0, 0, 2],
        "response_id": "c-1",
    }
    assert count(SENTENCE, SENTENCE | others) == PERFECT


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("mine", {"LOC": ["Velm"]}),
        ("choices", [{"message": {"content": ANSWER}}]),
        ("answer", "[('Velm', 'LOC')]"),
        ("system", []),
        ("samples", [ANSWER]),
        ("answer", "[LOC Velm] floods near Kell"),
        ("generated_text", "Velm: LOC"),
        ("chunks", [[0, 11, "LOC"]]),
        ("mine", [[0, 11, "place"]]),
    ],
)
def test_a_second_list_of_entities_is_told_by_what_it_holds(count, key, value):
    with pytest.raises(RefusedError, match=f'"entities" and "{key}"'):
        count(DOCUMENT, DOCUMENT | {key: value})


@pytest.mark.parametrize(
    "others",
    [
        {"response_id": "c-1", "output_dir": "runs/1", "system": "crf", "errors": []},
        {"sentences": [{"start": 0, "end": 21, "type": "sentence"}]},
        {"pos": [[word, "NN"] for word in WORDS], "relations": [[0, 1, "near"]]},
        {"meta": {"authors": [{"name": "X", "type": "person"}]}},
        {"title": "<i>E. coli</i>", "comments": [{"body": "See [this](https://example.org)."}]},
        {"data": "x", "annotations": "v1"},
        {"generation_config": {"seed": 1}, "generated_at": "noon"},
        {"types": ["LOC", "PER"], "counts": {"LOC": 1}, "prompt": f"Answer as {ANSWER}"},
        {"messages": [{"role": "user", "content": f"Answer as {ANSWER}"}]},
    ],
)
def test_a_documents_metadata_is_no_second_run(count, others):
    assert count(DOCUMENT, DOCUMENT | others) == PERFECT


@pytest.mark.parametrize(
    ("key", "values"),
    [
        *((key, ["Q42", "Q7"]) for key in ("name", "value", "entity", "category")),
        ("predicted_by", ["crf", "crf"]),
        ("offsets", [[0, 4], [17, 21]]),
    ],
)
def test_an_entitys_metadata_is_passed_over(count, key, values):
    spans = [span | {key: value} for span, value in zip(SPANS, values, strict=True)]
    assert count(DOCUMENT, DOCUMENT | {"entities": spans}) == PERFECT


@pytest.mark.parametrize("key", ["name", "value", "entity"])
def test_without_offsets_a_name_is_a_mention(count, key):
    assert count(DOCUMENT, DOCUMENT | {"entities": [{key: "Velm", "type": "LOC"}]}) == (1, 0, 1)


@pytest.mark.parametrize(
    "columns",
    [
        {"sys_start": [1, 5], "sys_end": [4, 11]},
        {"start_bert": [0, 5], "end_bert": [4, 11]},
        {"bert": ["B-LOC", "B-LOC"]},
        {"bert": ["B-place", "B-place"]},
    ],
)
def test_a_second_column_is_told_by_what_it_holds(count, columns):
    with pytest.raises(RefusedError, match=list(columns)[-1]):
        count(DOCUMENT, to_table(**columns))
    assert count(DOCUMENT, to_table(**columns), field="label") == PERFECT


@pytest.mark.parametrize(
    "columns",
    [
        {"output_file": ["o.txt"] * 2, "prediction_id": [1, 2], "is_predicted": [True] * 2},
        {"token_start": [0, 3], "token_end": [1, 4], "byte_start": [0, 18], "byte_end": [4, 22]},
        {"subtype": ["city", "PER"], "tag": ["B-LOC", "B-PER"]},
    ],
)
def test_a_tables_metadata_is_no_second_run(count, columns):
    assert count(DOCUMENT, to_table(**columns)) == PERFECT


@pytest.mark.parametrize(
    "mine", [["LABEL_1", "LABEL_0", "LABEL_0", "LABEL_1"], ["B-place", "O", "O", "B-place"]]
)
def test_a_conll_column_before_the_golds_needs_choosing(count, mine):
    with pytest.raises(RefusedError, match="several columns hold tags"):
        count(to_columns(WORDS, TAGS), to_columns(WORDS, mine, TAGS))


def test_a_conll_layer_that_the_gold_has_too_is_no_second_run(count):
    grammar = ["B-n", "B-v", "B-p", "B-n"]
    assert count(to_columns(WORDS, grammar, TAGS), to_columns(WORDS, grammar, MINE)) == MINE_COUNTS


@pytest.mark.parametrize("name", ["pred", "bert"])
def test_a_tasks_columns_do_not_hide_an_added_one(write, name):
    columns = ["TOKEN", *WORDS], ["NE-COARSE", *TAGS], ["NE-NESTED", "O", "O", "O", "B-LOC"]
    task = 'format = 1\ntitle = "t"\n[reading]\ntag_columns = ["NE-COARSE"]\n'
    folder = write(
        {
            "gold/t/task.toml": task + '[splits.test]\npath = "test.tsv"\n',
            "gold/t/test.tsv": to_columns(*columns),
            "added.tsv": to_columns(*columns[:2], [name, *MINE], columns[2]),
            "scored.tsv": to_columns(*columns, ["confidence", 0.5, 0.5, 0.5, 0.5]),
        }
    )

    def count(file, **options):
        gold = harness.load_task("t:test", workspace=folder)
        return harness.score(gold, folder / file, **options)["exact"].overall[:3]

    with pytest.raises(RefusedError, match=f'adds "{name}"'):
        count("added.tsv")
    assert count("added.tsv", field=name) == count("added.tsv", tag_columns=name) == MINE_COUNTS
    assert count("added.tsv", field=name, tag_columns="NE-COARSE") == MINE_COUNTS
    assert count("scored.tsv") == PERFECT


def test_a_field_chooses_among_the_keys_of_conllu(count):
    misc = [f"ner={gold}|mine={mine}" for gold, mine in zip(TAGS, MINE, strict=True)]
    both = to_columns(range(1, 5), WORDS, *["____"] * 7, misc)
    assert count(both, both, tag_columns="ner", field="mine") == MINE_COUNTS
    with pytest.raises(RefusedError, match="lacks"):
        count(both, both, tag_columns="ner", field="theirs")


@pytest.mark.parametrize(
    "run",
    [
        DOCUMENT | {"answer": "accept"},
        {"id": "a", "text": "<LOC>Velm</LOC> floods near Kell"},
        {"id": "a", "output": "<LOC>Velm</LOC> floods near Kell"},
        f"a|t|{TEXT}\na\t0\t4\tVelm\tLOC\n",
    ],
)
def test_a_stated_field_is_never_passed_over(count, run):
    with pytest.raises(RefusedError, match="names mine, which this file lacks"):
        count(to_table(), run, field="mine")


@pytest.mark.parametrize(("cell", "concepts"), [("-1", ()), ("D1|D2", ("D1", "D2"))])
def test_a_cell_of_concepts_is_the_same_in_every_format(write, cell, concepts):
    files = {
        "r.tsv": to_table(code=[cell, cell]),
        "r.jsonl": json.dumps(DOCUMENT | {"entities": [SPANS[0] | {"concepts": cell}]}),
        "r.pubtator": f"a|t|{TEXT}\na\t0\t4\tVelm\tLOC\t{cell}\n",
    }
    folder = write(files)
    assert {harness.read(folder / file)[0].entities[0].concepts for file in files} == {concepts}


@pytest.mark.parametrize(("mine", "counts"), [("OOOO", (0, 0, 2)), ("BOOO", (0, 1, 2))])
def test_a_conll_column_without_types_does_not_give_way_to_the_gold(count, mine, counts):
    gold, run = to_columns(WORDS, TAGS), to_columns(WORDS, mine, TAGS)
    with pytest.raises(RefusedError, match="column 2 is not read"):
        count(gold, run)
    assert count(gold, run, tag_columns=2) == counts
    assert count(gold, run, tag_columns=3) == count(run, run) == PERFECT


def test_a_blind_sets_column_of_o_is_no_second_run(count):
    assert count(to_columns(WORDS, TAGS), to_columns(WORDS, "OOOO", MINE)) == MINE_COUNTS


THREE = [*SPANS, {"start": 5, "end": 11, "label": "LOC"}]


def as_table(spans):
    rows = [{"filename": "a"} | span for span in spans]
    return to_columns(*([name, *(row[name] for row in rows)] for name in rows[0]))


def as_record(spans):
    return DOCUMENT | {"entities": spans}


def add_key(spans, key, values):
    return [span | {key: value} for span, value in zip(spans, values, strict=True)]


@pytest.mark.parametrize("spell", [as_table, as_record])
def test_a_column_of_unknown_types_does_not_give_way_to_the_gold(count, spell):
    gold, both = as_record(THREE), add_key(THREE, "bert", ["place", "place", "person"])
    with pytest.raises(RefusedError, match='"bert" is not read'):
        count(gold, spell(both))
    assert count(gold, spell(both), field="bert", type_map="place=LOC,person=PER") == (1, 2, 2)
    assert count(gold, spell(both), field="label") == count(spell(both), spell(both)) == (3, 0, 0)


@pytest.mark.parametrize("spell", [as_table, as_record])
def test_a_column_of_words_is_metadata_beside_a_run_of_its_own(count, spell):
    gold, run = as_record(THREE), add_key(THREE, "section", ["title", "title", "body"])
    assert count(gold, spell(add_key(run, "label", ["LOC"] * 3))) == (2, 1, 1)
    assert count(gold, spell(add_key(THREE, "long_name", ["place", "person", "place"]))) == (
        3,
        0,
        0,
    )


def test_tags_beside_entities_must_repeat_them(count):
    assert count(DOCUMENT, DOCUMENT | SENTENCE) == PERFECT
    both = DOCUMENT | SENTENCE | {"ner_tags": MINE}
    with pytest.raises(RefusedError, match='"entities" and "ner_tags"'):
        count(DOCUMENT, both)
    assert (
        count(DOCUMENT, both, field="ner_tags")
        == count(both, both, field="ner_tags")
        == MINE_COUNTS
    )
    assert count(DOCUMENT, both, field="entities") == PERFECT
    assert harness.score([DOCUMENT], [both], field="ner_tags")["exact"].overall[:3] == MINE_COUNTS
