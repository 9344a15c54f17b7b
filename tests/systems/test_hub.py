import random
import shutil

import pytest
import torch
import transformers

import harness
from harness import Context, Document, HarnessError
from harness_systems.hub.labels import group_words, read_labels
from harness_systems.hub.words import join_pieces

LABELS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
WORDS = ["toux", "de", "la", "paris", "zorbine", ",", ".", "头痛", "été", "ÀÀ"]


def save_classifier(folder, tiny_encoder, *, layers):
    """An untrained model. With no layers and no positions, a label depends on its piece alone."""
    shutil.copytree(tiny_encoder, folder, dirs_exist_ok=True)
    config = transformers.AutoConfig.from_pretrained(
        folder, id2label=dict(enumerate(LABELS)), num_hidden_layers=layers, initializer_range=0.5
    )
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        model = transformers.BertForTokenClassification(config)
    if not layers:
        torch.nn.init.zeros_(model.bert.embeddings.position_embeddings.weight)
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def classifier(tiny_encoder, tmp_path_factory):
    return save_classifier(tmp_path_factory.mktemp("classifier"), tiny_encoder, layers=2)


def predict(folder, texts, types=("PER", "LOC"), device="cpu", **settings):
    context = Context(types=types, device=device)
    system = harness.create_system("hub", context, {"model": folder, **settings})
    return system.predict([Document(str(number), text) for number, text in enumerate(texts)])


def test_the_entities_and_confidences_are_those_of_transformers_pipeline(classifier, device):
    rng = random.Random(0)
    known = [word for word in WORDS if word != "ÀÀ"]
    texts = [" ".join(rng.choices(known, k=rng.randint(1, 8))) for _ in range(30)]
    pipeline = transformers.pipeline("ner", str(classifier), aggregation_strategy="first")
    found = predict(classifier, texts, device=device)
    assert any(found)
    for ours, theirs in zip(found, pipeline(texts), strict=True):
        spans = [(e["entity_group"], e["start"], e["end"]) for e in theirs]
        assert [(e.type, e.start, e.end) for e in ours] == spans
        assert [e.confidence for e in ours] == pytest.approx([e["score"] for e in theirs], abs=1e-4)


def test_windows_leave_no_word_out_and_cut_no_entity(tiny_encoder, tmp_path):
    folder = save_classifier(tmp_path, tiny_encoder, layers=0)
    line = " ".join(random.Random(0).choices(WORDS, k=12)) + "\n"
    [whole] = predict(folder, [line])
    assert whole
    assert predict(folder, [line], window=16) == [whole]
    [long] = predict(folder, [line * 50 + "a" * 99])
    assert predict(folder, [line * 50 + "a" * 99], window=16) == [long]
    assert long[-1].end > 49 * len(line)


def test_texts_without_words_have_no_entities(classifier):
    assert predict(classifier, ["", " \n"]) == [[], []]
    assert predict(classifier, []) == []


@pytest.mark.parametrize(
    ("text", "offsets", "words"),
    [
        ("de Paris, l'an", [(0, 2), (2, 6), (6, 8), (8, 9), (9, 11), (11, 12), (12, 14)], None),
        ("de 头痛发热", [(0, 2), (3, 4), (3, 5), (5, 7)], ["de", "头痛", "发热"]),
        ("de e\u0301te", [(0, 2), (2, 3), (3, 4), (4, 5), (5, 7)], ["de", "e\u0301te"]),
    ],
)
def test_sentencepiece_words_end_at_punctuation_and_in_chinese(text, offsets, words):
    numbers = [text[:end].count(" ") for _, end in offsets]
    joined = join_pieces(text, range(len(offsets)), offsets, numbers)
    expected = words or ["de", "Paris", ",", "l", "'", "an"]
    assert [text[word.start : word.end] for word in joined] == expected
    assert [piece for word in joined for piece in word.pieces] == list(range(len(offsets)))


@pytest.mark.parametrize(
    "tags", ["B-A I-A O B-A B-B", "B-A E-A O S-A S-B", "B-A L-A O U-A U-B", "A A O A B"]
)
def test_any_tag_scheme_is_read(tags):
    labels = read_labels(tags.split(), {}, Context(types=("A", "B")))
    assert list(group_words(labels)) == [("A", 0, 2), ("A", 3, 4), ("B", 4, 5)]


def test_labels_go_by_aliases_and_the_map_and_the_rest_are_named():
    said = []
    context = Context(types=("person", "place"), aliases={"PER": "person"}, say=said.append)
    names = ["B-PER", "B-Place", "B-LOC", "B-ORG", "B-MISC", "LABEL_5"]
    labels = read_labels(names, {"LOC": "place", "ORG": "", "LABEL_5": "B-person"}, context)
    assert [label.type for label in labels] == ["person", "place", "place", None, None, "person"]
    assert context.facts["dropped labels"] == "MISC"
    assert said[0].endswith("dropped: MISC.")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"types": ("DISO",)}, r"None of the model's labels \(LOC, PER\).*map"),
        ({"map": "PER=human"}, "the type human, which the task lacks"),
        ({"map": "PERS=PER"}, "renames PERS, which the model lacks"),
        ({"map": "PER"}, "pairs such as"),
        ({"model": None}, "needs a model"),
    ],
)
def test_settings_that_would_lose_entities_are_refused(classifier, settings, message):
    with pytest.raises(HarnessError, match=message):
        predict(classifier, ["toux"], **settings)


def test_a_model_that_does_not_classify_tokens_is_refused(tiny_encoder):
    with pytest.raises(HarnessError, match="does not classify tokens"):
        predict(tiny_encoder, ["toux"])


def test_it_is_ranked_on_a_task_without_a_train_split(cli, classifier, write):
    write({"test.conll": "paris\tB-place\nde\tO\n\ntoux\tB-person\n"})
    assert cli("tasks", "new", "places", "--split", "test=test.conll").exit_code == 0
    settings = "--set", f"model={classifier}", "--set", "map=PER=person,LOC=place"
    result = cli("run", "hub", "--task", "places:test", *settings)
    assert result.exit_code == 0, result.output
    assert "submission 1" in result.output
