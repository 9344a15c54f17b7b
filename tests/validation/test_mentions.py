"""Mentions without offsets are placed by the stated rules."""

import json
import random

import pytest

import harness
from harness import Document, Entity, RefusedError
from harness.validation import searching


def mark(text, listed, rule=None):
    """What each placed mention covers and where it starts, and the mentions that have no place."""
    answer = [{"text": quote, "type": type_ or "X"} for quote, _, type_ in map(split, listed)]
    placed = harness.place(text, answer, mentions=rule)
    found = [f"{entity.quote(text)}@{entity.start}" for entity in placed.entities]
    return found + [f"{mention['text']}?" for mention in placed.unplaced]


def split(listing):
    return listing.partition("/")


@pytest.mark.parametrize(
    ("text", "listed", "expected"),
    [
        ("pain, painful, pain", ["pain"], ["pain@0", "pain@15"]),
        ("B12 and B1", ["B1"], ["B1@8"]),
        ("Pain and pain", ["pain"], ["pain@9"]),
        ("Fièvre, FIÈVRE", ["fievre"], ["Fièvre@0", "FIÈVRE@8"]),
        ("un cafe\u0301 noir", ["café"], ["cafe\u0301@3"]),
        ("l\u2019œdème  aigu", ["l'oedeme aigu"], ["l\u2019œdème  aigu@0"]),
        ("Straße", ["strasse", "stras"], ["Straße@0", "stras?"]),
        ("chest pain, pain", ["pain", "chest pain"], ["chest pain@0", "pain@12"]),
        ("Chest pain, Pain", ["pain", "chest pain"], ["Chest pain@0", "Pain@12"]),
        ("chest pain", ["pain", "chest pain"], ["chest pain@0", "pain@6"]),
        ("患者腹痛，无腹痛史", ["腹痛"], ["腹痛@2", "腹痛@6"]),
        ("行CT检查", ["CT", "C"], ["CT@1", "C?"]),
        ("(+) test", ["(+)", " test "], ["(+)@0", "test@4"]),
        ("a b a b a", ["b", "a", "a"], ["b@2", "a@4", "a@8"]),
        ("a b a", ["b", "a", "a", "a"], ["a@0", "b@2", "a@4", "a?"]),
        ("Pain, pain", ["pain", "pain"], ["Pain@0", "pain@6"]),
        (
            "x x Ostra Ostra",
            ["x", "x", "Ostra/P", "Ostra/L"],
            ["x@0", "x@2", "Ostra@4", "Ostra@10"],
        ),
        ("x x Ostra", ["x", "x", "Ostra/P", "Ostra/L"], ["x@0", "x@2", "Ostra@4", "Ostra@4"]),
    ],
)
def test_mentions_follow_the_rules(text, listed, expected):
    assert mark(text, listed) == expected


def test_a_stated_rule_wins():
    assert mark("a a a", ["a"], "ordered") == ["a@0"]
    assert mark("a a a", ["a", "a", "b", "b"], "all") == ["a@0", "a@2", "a@4", "b?"]


@pytest.mark.parametrize(("start", "end"), [(4, 8), (0, 2), (90, 99), (3, 3)])
def test_an_answers_own_offsets_count_only_if_its_quote_is_there(start, end):
    item = {"type": "X", "start": start, "end": end}
    placed = harness.place("Une toux.", json.dumps([item | {"text": q} for q in ("toux", "rhume")]))
    assert placed.entities == (Entity("X", ((4, 8),)),)
    assert placed.unplaced == ({"type": "X", "text": "rhume", "unplaced": True},)


@pytest.mark.parametrize(
    "answer",
    [None, "toux, rhume", '["toux"]', "[1, 2]", '[{"text": "toux", "type": ""}]', '[{"text": "t'],
)
def test_an_odd_answer_is_unparsed_and_never_refused(answer):
    assert harness.place("Une toux sèche et de la fièvre.", answer) == ((), (), False)


def listing(*quotes):
    return [{"text": quote, "type": "X"} for quote in quotes]


def test_one_repetition_makes_the_whole_run_ordered():
    gold = [Document(name, "a a", (Entity("X", ((0, 1),)),)) for name in "de"]
    assert harness.validate(gold, [listing("a"), listing("a")]).run.mentions == "all"
    result = harness.score(gold, [listing("a"), listing("a", "a")])
    assert result["exact"].overall[:3] == (2, 1, 0)
    assert "ordered" in str(result)


def test_mentions_are_placed_on_the_tokens_of_conll_gold(write):
    folder = write({"gold.conll": "l'\tO\nhépatite\tB-X\nB\tI-X\n\nnon\tO\n"})
    run = [listing("hépatite B", "rhume"), []]
    assert harness.score(folder / "gold.conll", run)["exact"].overall[:3] == (1, 1, 0)


def test_a_run_for_other_texts_is_refused_and_a_stuck_model_is_not():
    gold = [Document(str(n), f"word{n} here", (Entity("X", ((0, 5),)),)) for n in range(10)]
    with pytest.raises(RefusedError, match="for other texts"):
        harness.score(gold, [listing(f"word{n + 1}") for n in range(10)])
    stuck = [listing(f"word{n}", *["again"] * 100 * (n == 0)) for n in range(10)]
    assert harness.score(gold, stuck)["exact"].overall[:3] == (10, 100, 0)


def test_answers_of_which_some_belong_to_other_documents_are_refused():
    gold = [Document(str(n), f"a{n} and b{n}", (Entity("X", ((0, 3),)),)) for n in range(12)]
    order = [1, 0, 3, 2, *range(4, 12)]
    for answer in (
        lambda n: listing(f"a{n}", f"b{n}"),
        "Tagged: <X>a{0}</X> and <X>b{0}</X>".format,
    ):
        with pytest.raises(RefusedError, match="for other texts"):
            harness.score(gold, list(map(answer, order)))
    invented = [listing(f"a{n}") if n > 3 else listing(f"y{n}", f"z{n}") for n in range(12)]
    assert harness.score(gold, invented).to_json()["unplaced"] == 8


def test_mentions_need_the_golds_texts():
    with pytest.raises(RefusedError, match="no texts"):
        harness.score([[(0, 4, "X")]], [listing("pain")])


def test_gold_may_list_mentions_that_its_text_holds(write):
    def line(*quotes):
        return json.dumps({"id": "d", "text": "fever and rash", "entities": listing(*quotes)})

    folder = write({"gold.jsonl": line("rash"), "faulty.jsonl": line("cough")})
    assert harness.score(folder / "gold.jsonl", [[(10, 14, "X")]])["exact"].f1 == 1
    with pytest.raises(RefusedError, match="gold's text does not hold"):
        harness.score(folder / "faulty.jsonl", [[(10, 14, "X")]])


@pytest.mark.parametrize("seed", range(5))
def test_searching_for_many_quotes_finds_what_searching_for_each_does(monkeypatch, seed):
    monkeypatch.setattr(searching, "_MANY_STRINGS", 3)
    rng = random.Random(seed)
    text = "".join(rng.choices("abé ", k=500))
    quotes = {"".join(rng.choices("abé ", k=rng.randrange(9))) for _ in range(300)}
    quotes |= {text[-size:] for size in range(1, 12)}
    together = searching.SearchableText(text)
    together.search(quotes, folded=False)
    for quote in quotes:
        starts = [at for at in range(len(text)) if quote and text.startswith(quote, at)]
        assert together.find_spelled(quote) == starts


def test_many_mentions_are_placed_as_few_are(monkeypatch):
    rng = random.Random(1)
    text = "".join(rng.choices("ab1 -\u0301\u093e肺", k=3000))
    starts = rng.sample(range(2990), 600)
    quotes = {text[at : at + rng.randint(1, 8)].strip() for at in starts} - {""}
    answer = json.dumps({"X": sorted(quotes)})
    assert len(quotes) > searching._MANY_STRINGS
    together = harness.place(text, answer)
    monkeypatch.setattr(searching, "_MANY_STRINGS", 10**6)
    assert together == harness.place(text, answer)
