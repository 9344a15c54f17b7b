"""Inline tags are read, aligned with the gold's text, and written."""

import json
import random
import re
from dataclasses import replace

import pytest

import harness
from harness import Document, Entity
from harness.formats import inline
from harness.validation import copies

TEXT = "Zorvin eased the chest pain. The tumor, <i>E. coli</i> and p<0.05 stay.<br>Zorvin was kept."


def mark(answer, text=TEXT):
    placed = harness.place(text, answer)
    found = [f"{e.type}:{e.quote(text)}@{e.start}" for e in placed.entities]
    return found + [f"{mention['type']}?" for mention in placed.unplaced]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (
            "<D>Zorvin</D> eased the <S>chest <S>pain</S></S>.",
            ["D:Zorvin@0", "S:chest pain@17", "S:pain@23"],
        ),
        (
            "[Zorvin](D) eased [the] [chest [pain](S)](S).",
            ["D:Zorvin@0", "S:chest pain@17", "S:pain@23"],
        ),
        ("On Zorvin:\n```\n<D>zorvin</d> eased the chest pain.\n```", ["D:Zorvin@0"]),
        ('<entity type="D"> Zorvin </entity> eased', ["D:Zorvin@0"]),
        ("<think>Is <S>pain</S> one?</think><answer><D>Zorvin</D> eased</answer>", ["D:Zorvin@0"]),
        ("<D >Zorvin</ D > eased", ["D:Zorvin@0"]),
        (
            '<think>[{"text": "pain", "type": "S"}]</think>[{"text": "tumor", "type": "S"}]',
            ["S:tumor@33"],
        ),
        ('<answer>[{"text": "tumor", "type": "S"}]</answer>', ["S:tumor@33"]),
        ("\x1b[32m<D>Zorvin</D>\x1b[0m eased", ["D:Zorvin@0"]),
        ("... <D>Zorvin</D> was kept.", ["D:Zorvin@75"]),
        ("pain. The <S>tumour</S>, E. coli", ["S:tumor@33"]),
        ("Zor<D>vin</D> eased the chest pain!", ["D:vin@3"]),
        ("<D>Aspirin</D> eased the chest pain.", ["D?"]),
        ("<D>Zorvin eased the <S>chest pain</S>.", ["S:chest pain@17", "D?"]),
        ("Zorvin</D> eased the chest pain.", ["D?"]),
        ("<D>Zorvin</S> eased the chest pain.", ["D?"]),
        (TEXT.replace("tumor", "<S>tumor</S>"), ["S:tumor@33"]),
        (TEXT + " <D>Zorvin</D> is a drug.", ["D?"]),
        ("No entities.", []),
        ("I cannot find any <D> tags.", []),
        ("With <D> and <S>...</S> tags:\n<D>Zorvin</D> eased the chest pain.", ["D:Zorvin@0"]),
        ("With <D> tags: Zorvin eased the chest pain</S>.", ["S?"]),
        ("<D>Zorvin</D> eased the chest pain.\nI used no <S> tag.", ["D:Zorvin@0"]),
        ("Sure:\n<D>Big aspirin eased the chest pain.", ["D?"]),
        ("<D>Zorvin</D> eased the chest pain.</s>\n", ["D:Zorvin@0"]),
        ("<D>Zorvin eased the chest pain.</s>", ["D?"]),
        ("<d>zorvin</d> eased the <s>chest pain</s>", ["d:Zorvin@0", "s:chest pain@17"]),
        ("Sure:\n<Answer><D>Zorvin</D> eased the chest pain.</Answer>", ["D:Zorvin@0"]),
        ("Is <S>pain</S> one?\n</think>\n<D>Zorvin</D> eased", ["D:Zorvin@0"]),
        ("<think>Is <S>pain</S> one? Or", []),
        ('<ENAMEX TYPE="D">Zorvin</ENAMEX> eased', ["D:Zorvin@0"]),
        ("<e id='1' type=D>Zorvin</e> eased", ["D:Zorvin@0"]),
        ('<D id="1">Zorvin</D> eased', ["D:Zorvin@0"]),
        ("Zorvin eased the [chest](body part) pain.", ["body part:chest@17"]),
        ("<D:brand>Zorvin</D:brand> eased", ["D:brand:Zorvin@0"]),
    ],
)
def test_a_loose_copy_gives_its_entities(answer, expected):
    assert mark(answer) == expected


def test_an_untagged_repetition_of_the_text_is_passed_over():
    assert mark("Text: a cough\nTagged: a <S>cough</S>", "a cough") == ["S:cough@2"]


def test_an_answer_that_is_no_copy_is_counted_as_unparsed():
    gold = [Document(name, "A dry cough.", (Entity("S", ((6, 11),)),)) for name in "abcd"]
    answers = ["A dry <S>cough</S>.", "Sure: a dry cough", "I cannot help with that.", ""]
    result = harness.score(gold, answers)
    assert (result["exact"].overall[:3], result.to_json()["unparsed"]) == ((1, 0, 3), 2)
    assert [harness.place("A dry cough.", a).parsed for a in answers] == [True, True, False, False]


def test_a_texts_own_markup_gives_no_entities():
    text = 'A <span class="x">cough</span> [1](see above) <td id=3> <a href="u">here</a>.'
    assert mark(text.replace("cough", "<S>cough</S>"), text) == ["S:cough@18"]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["<done>A dry <S>cough</S>.</done>", "<done><S>Fever</S></done>"], {"S": (2, 0, 0)}),
        (["<done>A dry <S>cough</S>.</done>", "<done><S>Fever</S>"], {"S": (2, 0, 0)}),
        (["A dry <ner:S>cough</ner:S>.", "<S>Fever</S>"], {"S": (2, 0, 0)}),
        (["A dry <X>cough</X>.", "<X>Fever</X>"], {"S": (0, 0, 2), "X": (0, 2, 0)}),
    ],
)
def test_a_type_that_the_gold_lacks_counts_unless_it_wraps_the_answers(answers, expected):
    gold = [
        Document("a", "A dry cough.", (Entity("S", ((6, 11),)),)),
        Document("b", "Fever", (Entity("S", ((0, 5),)),)),
    ]
    by_type = harness.score(gold, answers)["exact"].types
    assert {name: counts[:3] for name, counts in by_type.items()} == expected


def test_chinese_is_aligned_by_its_characters():
    assert mark("结果：患者<S>腹痛</S>3天,无<S>发热</S>", "患者腹痛三天，无发热。") == [
        "S:腹痛@2",
        "S:发热@8",
    ]


@pytest.mark.parametrize("destination", ["out", "out.jsonl"])
@pytest.mark.parametrize("seed", range(3))
def test_written_tags_read_back_whatever_the_text_holds(tmp_path, seed, destination):
    rng, documents = random.Random(seed), []
    pieces = ["a", "é", " ", "\n", "<b>", "</b>", "<A>", "\\", "[", "]", "](B)", "<", ">", "&lt;"]
    pieces += ["</think>", "](B c)", "<n:A>", '<A id="', '">', "<A TYPE=B>", "</s>"]
    for number in range(40):
        text = "x" + "".join(rng.choices(pieces, k=20))
        edges = [at for at, character in enumerate(text) if not character.isspace()]
        spans = {type_: sorted(rng.sample(edges, 2)) for type_ in "ABC"}
        entities = [Entity(type_, ((first, last + 1),)) for type_, (first, last) in spans.items()]
        documents.append(Document(f"d{number:02}", text, tuple(entities)))
    harness.convert(documents, tmp_path / destination, to="inline")
    back = harness.read(tmp_path / destination)
    assert [(d.text, sorted(d.entities)) for d in back] == [
        (d.text, sorted(d.entities)) for d in documents
    ]


def test_a_long_copy_is_aligned_across_windows(monkeypatch):
    monkeypatch.setattr(copies, "_WINDOW", 32)
    rng = random.Random(0)
    words = [f"w{rng.randrange(300):03}" for _ in range(3000)]
    copied = [f"<X>{word}</X>" if at % 10 == 5 else word for at, word in enumerate(words)]
    copied[1000:1500] = []
    copied[500:500] = ["added"] * 200
    copied[::50] = ["changed"] * len(copied[::50])
    placed = harness.place(" ".join(words), " ".join(copied))
    expected = [5 * at for at in range(5, 3000, 10) if not 1000 <= at < 1500]
    assert ([entity.start for entity in placed.entities], placed.unplaced) == (expected, ())


@pytest.fixture(scope="module")
def outermost(shared):
    """QUAERO's `dev` with the entities that have no gap and lie inside no other."""

    def keep(document):
        whole = [entity for entity in document.entities if len(entity.fragments) == 1]
        kept, reach = [], 0
        for entity in sorted(whole, key=lambda entity: (entity.start, -entity.end)):
            if entity.start >= reach:
                kept.append(entity)
                reach = entity.end
        return replace(document, entities=tuple(kept))

    return list(map(keep, harness.read(shared / "data/quaero/corpus/dev")))


def test_real_entities_come_back_from_a_lower_cased_copy_with_a_preamble(outermost, tmp_path):
    harness.convert(outermost, tmp_path / "run", to="inline")
    for path in (tmp_path / "run").rglob("*.txt"):
        path.write_bytes(
            f"Voici le texte annoté :\n\n{path.read_bytes().decode().lower()}".encode()
        )
    scores = harness.score(outermost, tmp_path / "run")["exact"]
    assert min(scores.precision, scores.recall) >= 0.995


@pytest.mark.parametrize("spell", [str, str.lower])
def test_real_entities_come_back_from_lists_of_mentions(outermost, tmp_path, spell):
    def describe(document):
        listed = [
            {"type": e.type, "text": spell(e.quote(document.text))} for e in document.entities
        ]
        return json.dumps({"id": document.id, "entities": listed})

    (tmp_path / "run.jsonl").write_text("\n".join(map(describe, outermost)))
    scores = harness.score(outermost, tmp_path / "run.jsonl")["exact"]
    assert min(scores.precision, scores.recall) >= 0.99


def test_plain_pairs_are_read_as_any_other_tags(monkeypatch):
    pieces = (
        ["<A>x</A>", "<b>y z</b>"] * 4 + list("x \n\\[]>") + ["<A>", "</a>", "](A)", "](", "A)"]
    )
    pieces += ["<A> x</A>", "<A>x </A>", "<text>x</text>", "<think>x</think>", "<A>](A)</A>"]
    rng = random.Random(1)
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(3000)]

    def read():
        return [
            (inline.holds_tags(t), inline._strip(t, True), inline._strip(t, False)) for t in texts
        ]

    fast = read()
    monkeypatch.setattr(inline, "_PLAIN_PAIR", re.compile("(?!)()()"))
    monkeypatch.setattr(inline, "_strip_plain", lambda _: None)
    assert fast == read()


@pytest.mark.parametrize("second", ["run/1.jsonl", "run/2.jsonl"])
@pytest.mark.parametrize("tagged", ["une <D>toux</D>", "une [toux](D)"])
def test_tags_are_not_lost_in_a_run_that_lists_other_entities(write, second, tagged):
    def score(own, given):
        entity = Entity("D", ((0, 4),))
        gold = [Document("a", "toux", (entity,)), Document("b", own)]
        files = {"run/1.jsonl": '{"id": "a", "entities": [[0, 4, "D"]]}\n'}
        files[second] = files.get(second, "") + json.dumps({"id": "b", "text": given})
        return harness.score(gold, write(files) / "run")

    with pytest.raises(harness.RefusedError, match="this text has inline tags"):
        score("une toux", tagged)
    assert score("<i>E. coli</i>", "<i>E. coli</i>")["exact"].f1 == 1
