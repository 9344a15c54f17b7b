import re
from dataclasses import replace

import pytest

import harness
from harness import Document, Entity


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("torch finds no CUDA device")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture(scope="session")
def annotate():
    """Makes a document of text such as `une [fièvre DISO C1] forte`."""

    def annotate(marked, id="d", record=None):
        text, entities = "", []
        for plain, words, label in re.findall(r"([^[]*)(?:\[(.+?) ([A-Z]+(?: C\d+)*)\])?", marked):
            text += plain
            if words:
                kind, *concepts = label.split()
                fragment = (len(text), len(text) + len(words))
                entities.append(Entity(kind, (fragment,), tuple(concepts)))
                text += words
        return Document(id, text, tuple(entities), record=record)

    return annotate


@pytest.fixture
def lexicons(tmp_path):
    """A few invented rows in the layout of each open lexicon."""
    folder = tmp_path / "lexicons"
    folder.mkdir()
    files = {
        "tree-numbers.tsv": "mesh_id\tmesh_name\tmesh_tree_number\n"
        "D1\tThrombosis\tC14.1\nD2\tAnemia, Hemolytic\tC15.2\nD3\tCatheters\tE07.3\n"
        "D4\tRenal Dialysis\tE02.4\nD5\tAlgebra\tG17.5\n",
        "CIS_bdpm.txt": "\ufeff1\tZORBIX 20 mg, gélule\tgélule\n2\tVELDANE, sirop\tsirop\n",
        "CIS_COMPO_bdpm.txt": "1\tgélule\t7\tSULFATE DE ZORBINE\t20 mg\r\n",
        "wn-data-fra.tab": "# WOLF\tfra\turl\tlicence\n"
        "09483738-n\tfra:lemma\tinfirmière\n09483737-n\tfra:lemma\tcaillou\n"
        "00000002-v\tfra:lemma\tcourir\n",
    }
    for name, content in files.items():
        (folder / name).write_bytes(content.encode())
    return folder


@pytest.fixture
def umls(tmp_path):
    """An invented release of UMLS."""
    folder = tmp_path / "META"
    folder.mkdir()
    types = {"C1": "T047", "C2": "T023", "C3": "T047", "C4": "T119", "C5": "T170", "C6": "T061"}
    names = [
        ("C1", "FRE", "Infarctus du myocarde", "N"),
        ("C1", "ENG", "Heart attack", "N"),
        ("C1", "ENG", "Death of the heart muscle", "N"),
        ("C1", "GER", "Herzinfarkt", "N"),
        ("C1", "FRE", "Coup de cœur", "O"),
        ("C2", "FRE", "Myocarde", "N"),
        ("C3", "FRE", "Infarctus", "N"),
        ("C4", "ENG", "Lipids", "N"),
        ("C5", "FRE", "Formulaire", "N"),
        ("C6", "ENG", "Chemotherapy", "N"),
    ]
    (folder / "MRSTY.RRF").write_text("".join(f"{c}|{t}|A1|Name|AT1||\n" for c, t in types.items()))
    (folder / "MRCONSO.RRF").write_text(
        "".join(
            f"{concept}|{language}|P|L1|PF|S1|Y|A1||||SRC|PT|1|{name}|0|{suppressed}||\n"
            for concept, language, name, suppressed in names
        ),
        encoding="utf-8",
    )
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of an untrained BERT that spells words letter by letter, in a window of 60."""
    transformers = pytest.importorskip("transformers")
    torch = pytest.importorskip("torch")
    letters = "abcdefghijklmnopqrstuvwxyzéè"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "toux", "de", "la", "le", "du", "sans"]
    pieces += [*letters, *(f"##{letter}" for letter in letters), *".,'头痛无发热腹部。"]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    folder = tmp_path_factory.mktemp("tiny-encoder")
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=64,
    )
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def quaero(shared):
    """QUAERO's train and dev. The pieces of an EMEA leaflet are one record."""
    return [
        [
            replace(document, record=f"{document.part}/{document.id.partition('_')[0]}")
            for document in harness.read(shared / "data/quaero/corpus" / split)
        ]
        for split in ("train", "dev")
    ]
