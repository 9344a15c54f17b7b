"""What `span` and `bert-bilstm-crf` have in common."""

import shutil
import subprocess
import sys

import pytest

from harness import Context, Document, HarnessError
from harness_systems.bert_bilstm_crf import BertBilstmCrf
from harness_systems.span import Span

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

from harness_systems.common.pretrained.tuning import set_aside  # noqa: E402

MARKED = [
    "la [toux DISO] sans le [foie ANAT]",
    "le [foie ANAT] , de la [toux DISO] , du",
    "sans [toux DISO] de le " * 6,
    "无[头痛 DISO]。",
    "[腹部 ANAT]无[头痛 DISO]",
]


@pytest.fixture(scope="module")
def documents(annotate):
    return [annotate(marked, id=f"d{number}") for number, marked in enumerate(MARKED)]


@pytest.fixture(scope="module", params=[Span, BertBilstmCrf])
def create(request, tiny_encoder):
    def create(device="cpu", seed=0, **options):
        context = Context(types=("ANAT", "DISO"), downloads=False, device=device, seed=seed)
        options = {"encoder": str(tiny_encoder), "layers": 1, "epochs": 100} | options
        return request.param(request.param.Options(**options), context)

    return create


@pytest.fixture(scope="module")
def trained(create, documents):
    system = create()
    system.train(documents)
    return system


def blank(documents):
    return [Document(document.id, document.text) for document in documents]


def test_it_learns_french_and_chinese(trained, documents):
    assert trained.predict(blank(documents)) == [list(d.entities) for d in documents]


def test_text_beyond_the_window_is_read_to_its_end(trained, annotate):
    long = annotate("sans [toux DISO] de le " * 150)
    assert trained.predict(blank([long])) == [list(long.entities)]


def test_empty_documents_have_no_entities(trained):
    assert trained.predict([Document("a", ""), Document("b", " \r\n")]) == [[], []]
    assert trained.predict([]) == []


def test_a_saved_model_needs_nothing_else(create, trained, documents, tmp_path):
    trained.save(tmp_path)
    loaded = create(encoder="gone")
    loaded.load(tmp_path)
    assert loaded.predict(blank(documents)) == trained.predict(blank(documents))
    assert {path.suffix for path in tmp_path.rglob("*.*")} <= {".safetensors", ".json", ".gz"}
    shutil.rmtree(tmp_path / "encoder")
    with pytest.raises(HarnessError, match="encoder is missing"):
        loaded.load(tmp_path)


def test_a_saved_model_joins_sentences_as_it_did_in_training(create, annotate, tmp_path):
    """Only the sentence before tells the types apart."""
    documents = [annotate("无。[头痛 DISO]", id="a"), annotate("腹。[头痛 ANAT]", id="b")]
    system, loaded = create(join=20, epochs=200, learning_rate=3e-3), create()
    system.train(documents)
    system.save(tmp_path)
    loaded.load(tmp_path)
    assert loaded.predict(blank(documents)) == [list(d.entities) for d in documents]


def test_the_seed_decides_the_weights(create, documents, tmp_path):
    def train(name, seed):
        system = create(seed=seed, epochs=2)
        system.train(documents)
        (tmp_path / name).mkdir()
        system.save(tmp_path / name)
        return [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.safetensors"))]

    assert train("a", 1) == train("b", 1) != train("c", 2)


def test_training_goes_on_when_frozen_output_does_not_fit(create, documents, monkeypatch):
    monkeypatch.setattr("harness_systems.common.pretrained.tuning.FROZEN_BYTES", 0)
    monkeypatch.delattr("harness_systems.common.pretrained.encoder.Encoder.freeze")
    system = create(epochs=1)
    system.train(documents)
    assert system.context.facts["best_epoch"] == 1


def test_held_out_records_choose_the_epoch(create, documents, device):
    system = create(device=device, epochs=2, held_out=0.5)
    system.train(documents)
    assert {"held_out_f1", "best_epoch", "encoder"} <= system.context.facts.keys()


def test_a_training_set_without_entities_is_refused(create, documents):
    with pytest.raises(HarnessError, match="no entity"):
        create().train(blank(documents))


@pytest.mark.parametrize("bad", [{"epochs": 0}, {"layers": -1}, {"join": -1}, {"held_out": 0.9}])
def test_bad_options_are_refused(create, bad):
    with pytest.raises(HarnessError, match=f"option {next(iter(bad))}"):
        create(**bad)


@pytest.mark.gpu
def test_what_it_learns_on_a_gpu_serves_on_either_device(create, documents, tmp_path):
    system, on_gpu, on_cpu = (create(device=device) for device in ("cuda", "cuda", "cpu"))
    system.train(documents)
    system.save(tmp_path)
    on_gpu.load(tmp_path)
    on_cpu.load(tmp_path)
    for each in (system, on_gpu, on_cpu):
        assert each.predict(blank(documents)) == [list(d.entities) for d in documents]


@pytest.mark.parametrize(
    ("language", "chosen", "depth", "layers"),
    [
        ("fr", {}, 13, 6),
        ("zh", {}, None, 12),
        ("zh", {"encoder": "FacebookAI/xlm-roberta-large"}, 13, 6),
        ("fr", {"depth": 24, "layers": 14}, 24, 14),
        ("fr", {"encoder": "another"}, None, 14),
    ],
)
def test_only_an_encoder_that_was_tried_so_loses_layers_unasked(language, chosen, depth, layers):
    plan = Span.Options(**chosen).plan(language)
    assert (plan.depth, plan.layers) == (depth, layers)


def test_float32_can_be_asked_for(create, documents, monkeypatch):
    monkeypatch.setattr("harness_systems.common.neural.devices.has_bfloat16", lambda _device: True)
    kinds = set()
    with torch.nn.modules.module.register_module_forward_hook(
        lambda _layer, _inputs, output: kinds.add(getattr(output, "dtype", torch.float32))
    ):
        create(epochs=1, held_out=0.5, mixed_precision=False).train(documents)
    assert kinds == {torch.float32}


def test_nothing_is_held_out_of_few_records_by_default(annotate):
    many = [annotate("[toux DISO]", id=str(number)) for number in range(50)]
    assert len(set_aside(many, None)[1]) == 5
    assert not set_aside(many[:49], None)[1]


def test_listing_the_systems_does_not_import_torch():
    modules = ", ".join(f"harness_systems.{name}" for name in ("span", "bert_bilstm_crf", "vote"))
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
