import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

import harness
import harness_gold
from harness import Context, Document, Entity, HarnessError
from harness_systems.common.held_out import score_exact
from harness_systems.taggers import BilstmCrf, IdCnnCrf, LstmCrf, Ngram, RdCnnCrf, tagging

SAMPLE = Path(harness_gold.__file__).parent / "sample-zh"
TAGGERS = [Ngram, LstmCrf, BilstmCrf, IdCnnCrf, RdCnnCrf]
QUICK = {"embedding": 24, "hidden": 24, "epochs": 8, "learning_rate": 0.015, "dropout": 0.1}


@cache
def read(split):
    return list(harness.read(SAMPLE / f"{split}.conll"))


def create(tagger=Ngram, *, context=None, **options):
    context = Context(**{"types": (), "device": "cpu", **(context or {})})
    return tagger(tagger.Options(**QUICK | options), context)


@cache
def train(tagger=Ngram, device="cpu"):
    system = create(tagger, context={"device": device})
    system.train(read("train"))
    return system


def train_briefly(options=None, **context):
    system = create(context=context, epochs=2, **options or {})
    system.train(read("train")[:20])
    return system.tagger.network.state_dict()


@pytest.mark.parametrize("tagger", TAGGERS)
def test_each_tagger_learns_the_sample(tagger, device):
    system = train(tagger, device)
    assert score_exact(read("dev"), system.predict(read("dev"))) > 0.55
    assert system.context.facts["device"].startswith(device)
    assert system.context.facts["held_out_f1"] > 0.5


@pytest.mark.parametrize("tagger", TAGGERS)
def test_a_prediction_does_not_depend_on_its_batch(tagger, device):
    system, documents = train(tagger, device), read("dev")[:12]
    assert system.predict(documents) == [system.predict([d])[0] for d in documents]


@pytest.mark.parametrize("tagger", TAGGERS)
def test_a_saved_model_predicts_the_same(tagger, device, tmp_path):
    train(tagger, device).save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["model.safetensors"]
    loaded = create(tagger, context={"device": device})
    loaded.load(tmp_path)
    assert loaded.predict(read("dev")) == train(tagger, device).predict(read("dev"))


@pytest.mark.gpu
@pytest.mark.parametrize("tagger", TAGGERS)
def test_a_gpu_tags_in_float32_as_a_cpu_does(tagger, tmp_path):
    def tag(system):
        scores = []
        hook = system.tagger.network.output.register_forward_hook
        with hook(lambda _layer, _inputs, output: scores.append(output.cpu())):
            return system.predict(read("dev")[:4]), scores

    train(tagger, "cuda").save(tmp_path)
    on_cpu = create(tagger)
    on_cpu.load(tmp_path)
    (found, scores), (expected, expected_scores) = tag(train(tagger, "cuda")), tag(on_cpu)
    assert found == expected
    torch.testing.assert_close(scores, expected_scores, atol=1e-4, rtol=0)


def test_a_long_text_is_put_together_with_the_right_offsets():
    system, text, expected = train(Ngram, "cpu"), "\ufeff😀" + "x" * 3000, []
    for document, entities in zip(read("dev"), system.predict(read("dev")), strict=True):
        text += " \r\n"
        at = len(text)
        expected += [Entity(e.type, ((e.start + at, e.end + at),)) for e in entities]
        text += document.text
    (found,) = system.predict([Document("long", text)])
    assert [entity for entity in found if entity.start > 3002] == expected


def test_documents_without_words_have_no_entities():
    system = train(Ngram, "cpu")
    assert system.predict([Document("a", ""), Document("b", " \r\n")]) == [[], []]
    assert system.predict([]) == []


def test_training_without_entities_finds_none():
    system = create(epochs=1)
    system.train([replace(document, entities=()) for document in read("train")[:3]])
    assert system.predict(read("dev")[:2]) == [[], []]


def test_an_entity_that_is_cut_begins_again():
    tagger = train(Ngram, "cpu").tagger
    kind = min(entity.type for document in read("train") for entity in document.entities)
    _, tags = tagger.make_examples([Document("a", "甲乙。丙丁", (Entity(kind, ((1, 5),)),))])
    assert [row.tolist() for row in tags] == [[0, 1, 2], [1, 2]]


def interrupt(what, _done, _total):
    if what.startswith("epoch 2"):
        raise KeyboardInterrupt


def test_the_seed_decides_the_model_even_across_an_interruption(tmp_path):
    expected, said = train_briefly(seed=3), []
    with pytest.raises(KeyboardInterrupt):
        train_briefly(seed=3, checkpoints=tmp_path, progress=interrupt)
    resumed = train_briefly(seed=3, checkpoints=tmp_path, say=said.append)
    assert said == ["Resuming after epoch 1."]
    torch.testing.assert_close(resumed, expected, atol=0, rtol=0)
    assert not torch.equal(train_briefly(seed=4)["output.weight"], expected["output.weight"])


@pytest.mark.gpu
def test_a_training_on_a_gpu_resumes(tmp_path):
    steady = {"dropout": 0, "unknown": 0, "mixed_precision": False, "learning_rate": 0.001}
    with pytest.raises(KeyboardInterrupt):
        train_briefly(steady, device="cuda", checkpoints=tmp_path, progress=interrupt)
    said = []
    resumed = train_briefly(steady, device="cuda", checkpoints=tmp_path, say=said.append)
    assert said == ["Resuming after epoch 1."]
    torch.testing.assert_close(resumed, train_briefly(steady, device="cuda"), atol=1e-3, rtol=0)


def test_graphs_do_not_change_what_is_learnt(device):
    steady = {"dropout": 0, "unknown": 0, "mixed_precision": False, "learning_rate": 0.001}
    replayed, plain = (
        train_briefly(steady | {"graphs": graphs, "held_out": 0}, device=device)
        for graphs in (True, False)
    )
    torch.testing.assert_close(replayed, plain, atol=1e-3, rtol=0)


def test_the_papers_equations_learn_the_sample_and_are_saved(device, tmp_path):
    options = {"shared_projection": False, "pair_weights": True}
    system, loaded = (create(context={"device": device}, **options) for _ in range(2))
    system.train(read("train"))
    system.save(tmp_path)
    loaded.load(tmp_path)
    assert loaded.predict(read("dev")) == system.predict(read("dev"))
    assert score_exact(read("dev"), loaded.predict(read("dev"))) > 0.5


def test_the_defaults_are_the_papers():
    options = Ngram.Options()
    assert (options.ngrams, options.embedding, options.hidden) == ((1, 2, 3), 100, 100)
    assert (options.batch_size, options.dropout, options.learning_rate) == (16, 0.5, 0.001)


@pytest.mark.parametrize(("ngrams", "width"), [((1,), 24), ((3,), 72), ((1, 2, 3), 144)])
def test_ngrams_decide_what_the_lstm_reads(ngrams, width):
    assert create(ngrams=ngrams).build_encoder().lstm.lstm.input_size == width


@pytest.mark.parametrize(
    "options",
    [{"ngrams": ()}, {"ngrams": (0,)}, {"epochs": 0}, {"dropout": 1.0}, {"held_out": 0.9}],
)
def test_a_senseless_option_is_a_clear_error(options):
    with pytest.raises(HarnessError, match=f"The option {next(iter(options))} is .*; expected"):
        create(**options)


def test_a_model_that_does_not_fit_is_a_clear_error(tmp_path):
    with pytest.raises(HarnessError, match="cannot be read"):
        create().load(tmp_path)
    train(Ngram, "cpu").save(tmp_path)
    with pytest.raises(HarnessError, match="do not fit"):
        create(hidden=5).load(tmp_path)
    save_file({"weight": torch.zeros(1)}, tmp_path / tagging.FILE, {"harness": '{"format": "99"}'})
    with pytest.raises(HarnessError, match="found format 99, expected 1"):
        create().load(tmp_path)


def test_listing_the_taggers_does_not_import_torch():
    code = "import sys, harness_systems.taggers; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
