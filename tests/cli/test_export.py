import json
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

import harness
from harness.codabench import vendoring

TEXTS = {"P/d1": "\ufefftoux\r\nsèche", "P/d3": "fièvre le soir", "Q/d5": "rien"}
BACKGROUND = {"P/d2": "bruit de fond", "P/d4": "autre bruit"}
GOLD = {
    "P/d1": "T1\tDISO 1 5\ttoux\n#1\tAnnotatorNotes T1\tC0SECRET\n",
    "P/d3": "T1\tDISO 0 6\tfièvre\n",
}
TASK = """\
# A secret comment.
title = "Toux: \\"sèche\\" <b>\\u0085\\U0001F637"
modes = ["inexact", "semeval"]
[types]
DISO = ["Disorder"]
[submissions]
count = "best"
limit = 3
[splits]
train = { path = "train" }
test = { path = "hidden", blind = true, background = "noise" }
"""
offline = pytest.mark.skipif(
    not all(map(vendoring.fits_image, vendoring.LIBRARIES)),
    reason="on this Python, the bundle's libraries come from the network",
)


@pytest.fixture
def task(write):
    files = {"task.toml": TASK, "train/a.txt": "toux", "train/a.ann": "T1\tDISO 0 4\ttoux\n"}
    files |= {"train/notes.md": "secret", "hidden/answers.md": "secret"}
    files |= {f"hidden/{name}.txt": text for name, text in TEXTS.items()}
    files |= {f"hidden/{name}.ann": GOLD.get(name, "") for name in TEXTS}
    files |= {f"noise/{name}.txt": text for name, text in BACKGROUND.items()}
    write({"run/P/d1.ann": "T1\tDisorder 1 5\ttoux\n", "run/P/d2.ann": "T1\tDISO 0 5\tbruit\n"})
    return write({f"gold/t/{name}": content for name, content in files.items()})


def export(cli, to="participants", *more, task="t"):
    return cli("tasks", "export", task, "--to", to, *more)


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_kit_knows_the_scored_types_that_its_task_does_not_list(cli, task, write):
    write({"gold/t/train/a.ann": "T1\tDISO 0 4\ttoux\nT2\tPROC 0 4\ttoux\n"})
    write({"run/P/d1.ann": "T1\tPROC 1 5\ttoux\n", "run/P/d2.ann": ""})
    assert "unknown-type" not in export(cli, "participants", "--out", "kit").stderr
    checked = cli("validate", "run", "--task", "t:test", "--workspace", "kit")
    assert checked.exit_code == 0
    assert "unknown-type" not in checked.output


def test_a_type_that_only_the_blind_split_has_is_told_to_the_organiser_alone(cli, task, write):
    write({"gold/t/hidden/Q/d5.ann": "T1\tRARE 0 4\trien\n"})
    assert "RARE is not in task.toml" in export(cli, "participants", "--out", "kit").stderr
    assert "RARE" not in Path("kit/gold/t/task.toml").read_text("utf-8")


def test_teams_get_the_labelled_split_and_only_the_texts_of_the_blind_one(cli, task):
    done = export(cli)
    assert (done.exit_code, "warning" in done.stderr) == (0, False)
    files = read_zip(task / "exports/t-participants.zip")
    blind = {name: data for name, data in files.items() if "/test/" in name}
    texts = sorted((TEXTS | BACKGROUND).items())
    assert list(blind.items()) == [(f"gold/t/corpus/test/{k}.txt", v.encode()) for k, v in texts]
    assert files["gold/t/corpus/train/a.ann"] == b"T1\tDISO 0 4\ttoux\n"
    everything = repr({k: v for k, v in files.items() if not k.endswith(".whl")}).lower()
    assert not any(word in everything for word in ("secret", "background", "noise", "hidden"))
    assert (task / "exports/.gitignore").read_text() == "*\n"


def test_the_export_is_the_same_whichever_documents_are_background(cli, task):
    export(cli, "participants", "--out", "a.zip")
    (task / "gold/t/noise/P/d2.txt").rename(task / "gold/t/hidden/P/d2.txt")
    (task / "gold/t/hidden/P/d2.ann").write_text("T1\tDISO 0 5\tbruit\n")
    export(cli, "participants", "--out", "b.zip")
    assert (task / "a.zip").read_bytes() == (task / "b.zip").read_bytes()


@pytest.mark.parametrize("line", ["T1\tDISO 0 5\tbruit\n", "T1\tDISO 0 99\tbruit\n"])
def test_a_kit_and_a_receipt_judge_background_like_the_rest(cli, task, write, line):
    write({"run/P/d2.ann": line})
    export(cli, "participants", "--out", "kit")
    theirs = cli("validate", "run", "--task", "t", "--workspace", "kit")
    ours = cli("submit", "run", "--task", "t", "--team", "A")
    assert theirs.exit_code == ours.exit_code == ("99" in line)
    (task / "gold/t/noise/P/d2.txt").rename(task / "gold/t/hidden/P/d2.txt")
    write({"gold/t/hidden/P/d2.ann": ""})
    assert cli("submit", "run", "--task", "t", "--team", "B").stderr == ours.stderr


def test_background_is_never_scored(cli, task):
    done = cli("score", "run", "--task", "t", "--mode", "exact", "--format", "json")
    overall = json.loads(done.stdout)["runs"][0]["modes"]["exact"]["overall"]
    assert [overall[key] for key in ("tp", "fp", "fn")] == [1, 0, 1]


@pytest.mark.parametrize(
    ("file", "gold", "reading"),
    [
        ("g.conll", "é N B-SECRET\nà N O\n\n# N O\nb N O\n", ""),
        ("g.conll", "-DOCSTART- O\n\né B-SECRET\n\n-DOCSTART- O\n\nb O\n", 'encoding = "utf-16"'),
        ("g.conll", "咳 B-SECRET O\n嗽 I-SECRET O\n", 'tag_columns = [2, 3]\nencoding = "gbk"'),
        ("g.jsonl", '{"text": "é b", "entities": [[0, 1, "SECRET"]]}\n', 'format = "jsonl"'),
        ("g.jsonl", '{"id": "a/b:", "text": "é", "entities": [[0, 1, "SECRET"]]}\n', ""),
    ],
)
def test_a_blind_split_in_any_format_validates_and_does_not_score(cli, write, file, gold, reading):
    encoding = next((name for name in ("utf-16", "gbk") if name in reading), "utf-8")
    definition = f'[splits]\ntest = {{ path = "{file}", blind = true }}\n[reading]\n{reading}'
    root = write({"gold/t/task.toml": definition, f"gold/t/{file}": gold.encode(encoding)})
    assert export(cli, "participants", "--out", "kit").exit_code == 0
    [exported] = (root / "kit/gold/t/corpus").glob("test*")
    assert "SECRET" not in exported.read_text(encoding)
    write({file: gold})
    run = [
        file,
        "--task",
        "t",
        "--workspace",
        "kit",
        *["--tag-columns", "2,3"] * ("tag" in reading),
    ]
    assert cli("validate", *run).exit_code == 0
    assert "blind" in cli("score", *run).stderr


WEBANNO = """\
#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|value


#Text=Zoé tousse fort
1-1\t0-3\tZoé\tSECRET
1-2\t4-10\ttousse\t_
1-3\t11-15\tfort\t_
"""
HIPE = """\
TOKEN\tNE-COARSE-LIT\tNE-FINE-LIT\tNEL-LIT\tMISC
# hipe2022:document_id = d1
# hipe2022:date = 1881-01-01
# to check: is SECRET right?
Zoé\tB-SECRET\tB-SECRET.fine\tQ0SECRET\t_
tousse\tO\tO\t_\t_
"""
PUBTATOR = "7|t|Zoé\n7|a|tousse\n7\t0\t3\tZoé\tSECRET\tQ0SECRET\n7\tCID\tQ0SECRET\tQ1SECRET\n"
BIOC = (
    "<collection><document><id>7</id><passage><offset>0</offset><text>Zoé tousse</text>"
    '<annotation><infon key="type">SECRET</infon><infon key="MESH">Q0SECRET</infon>'
    '<location offset="0" length="3"/><text>Zoé</text></annotation></passage></document>'
    "</collection>"
)
STUDIO = {
    "id": 7,
    "data": {"text": "Zoé tousse", "hint": "SECRET"},
    "annotations": [{"result": [{"value": {"start": 0, "end": 3, "labels": ["SECRET"]}}]}],
}
GOLDS = {
    "pubtator": ({"g.txt": PUBTATOR}, 'format = "pubtator"'),
    "bioc": ({"g.xml": BIOC}, ""),
    "webanno": ({"d1.tsv": WEBANNO}, 'format = "webanno"'),
    "inline": ({"d1.txt": "<SECRET>Zoé</SECRET> tousse"}, 'format = "inline"'),
    "studio": ({"g.json": json.dumps([STUDIO])}, ""),
    "tokens": (
        {"g.jsonl": '{"tokens": ["Zoé", "tousse"], "ner_tags": [1, 0]}'},
        'format = "tokens"\nlabels = ["O", "B-SECRET"]',
    ),
    "hipe": ({"g.tsv": HIPE}, 'tag_columns = ["NE-COARSE-LIT"]\nconcept_column = "NEL-LIT"'),
    "multiconer": ({"g.conll": "# id a7\tdomain=fr\nZoé _ _ B-SECRET\ntousse _ _ O\n"}, ""),
    "conllu": ({"g.conllu": "1\tZoé\t_\t_\t_\t_\t_\t_\t_\tname=B-SECRET\n"}, ""),
    "files": ({"P/a.conll": "Zoé B-SECRET\n", "Q/b.conll": "tousse B-SECRET\n"}, ""),
    "tags first": ({"g.conll": "B-SECRET Zoé B-SECRET\nO tousse O\n"}, "tag_columns = [1]"),
}


@pytest.fixture(params=GOLDS)
def any_format(request, write):
    """Writes the task, and gives the path of its gold."""
    files, reading = GOLDS[request.param]
    path = f"g/{next(iter(files))}" if len(files) == 1 and "d1" not in str(list(files)) else "g"
    track = '[tracks.given]\ngiven = "entities"'
    definition = f'[splits]\ntest = {{ path = "{path}" }}\n{track}\n[reading]\n{reading}'
    write({"gold/t/task.toml": definition} | {f"gold/t/g/{k}": v for k, v in files.items()})
    return f"gold/t/{path}"


def read_corpus_of_kit():
    files = Path("kit/gold/t/corpus").rglob("*")
    return "".join(file.read_text("utf-8") for file in files if file.is_file())


def test_no_format_lets_an_annotation_into_the_kit(cli, any_format):
    done = export(cli, "participants", "--out", "kit")
    assert done.exit_code == 0, done.stderr
    assert "Zoé" in read_corpus_of_kit() and "SECRET" not in read_corpus_of_kit()
    done = cli("validate", any_format, "--task", "t", "--workspace", "kit")
    assert done.exit_code == 0, done.stderr
    assert "blind" in cli("score", any_format, "--task", "t", "--workspace", "kit").stderr


def test_every_format_gives_its_entities_and_no_concept(cli, any_format):
    done = export(cli, "participants", "--track", "given", "--out", "kit")
    assert done.exit_code == 0, done.stderr
    assert "Q0SECRET" not in read_corpus_of_kit()
    kit = harness.load_task("t", workspace="kit")
    assert harness.score(kit, any_format)["exact"].f1 == 1


@pytest.mark.parametrize(
    ("any_format", "kept"),
    [("hipe", HIPE[: HIPE.index("# to check")]), ("multiconer", "# id a7\tdomain=fr\n")],
    indirect=["any_format"],
)
def test_a_kit_keeps_the_header_and_the_document_comments(cli, any_format, kept):
    export(cli, "participants", "--out", "kit")
    assert Path("kit/gold/t/corpus/test.conll").read_text("utf-8").startswith(kept)


def test_a_blind_split_inside_a_labelled_one_is_refused(cli, task, write):
    write({"gold/t/task.toml": TASK.replace('path = "train"', 'path = "."')})
    done = export(cli)
    assert (done.exit_code, "would be handed out" in done.stderr) == (1, True)
    assert not (task / "exports").exists()


def test_the_scored_split_is_blind_unless_the_task_says_otherwise(cli, write):
    cli("tasks", "export", "sample-fr", "--to", "participants", "--out", "kit")
    assert {file.parts[4] for file in Path("kit").rglob("*.ann")} == {"train"}
    definition = '[splits]\ntest = { path = "a.conll", blind = false }'
    write({"gold/open/task.toml": definition, "gold/open/a.conll": "a B-X\n"})
    assert "no split is blind" in export(cli, task="open").stderr


def test_background_that_its_names_give_away_is_refused(cli, task, write):
    write({f"gold/t/noise/P/extra-{n}.txt": f"bruit {n}" for n in range(9)})
    for name in BACKGROUND:
        (task / f"gold/t/noise/{name}.txt").unlink()
    done = export(cli)
    assert (done.exit_code, "stand apart from its background" in done.stderr) == (1, True)


def sentences(*texts):
    """CoNLL in which each sentence's first word is an entity."""
    return "".join(" O\n".join(text.split()).replace(" O", " B-X", 1) + " O\n\n" for text in texts)


LONG = "The patient was given aspirin twice a day"
PAGE = " ".join([LONG] * 5)
OTHERS = [f"Sentence number {n} is like no other one here" for n in range(60)]


@pytest.mark.parametrize(
    ("train", "test", "is_refused"),
    [
        ([LONG], [LONG], True),
        ([LONG.upper()], [LONG], True),
        ([f"{LONG} today"], [LONG], True),
        (["No fever ."], ["No fever ."], False),
        ([LONG, LONG], [LONG], False),
        ([PAGE, PAGE], [PAGE], True),
        ([PAGE], [f"{PAGE} and then went home"], True),
        ([f"Dose {n}" for n in range(9)], [f"Dose {n}" for n in range(9)], True),
    ],
)
@pytest.mark.parametrize("to", ["participants", "codabench"])
def test_one_annotated_copy_stops_an_export_and_a_stock_sentence_does_not(
    cli, write, monkeypatch, train, test, is_refused, to
):
    monkeypatch.setattr(vendoring, "LIBRARIES", ())
    definition = '[splits]\ntrain = { path = "a.conll" }\ntest = { path = "b.conll" }'
    write({"gold/t/task.toml": definition, "gold/t/a.conll": sentences("Other words", *train)})
    write({"gold/t/b.conll": sentences(*OTHERS, *test)})
    done = export(cli, to)
    assert (done.exit_code, Path("exports").exists()) == (is_refused, not is_refused)
    assert ("would be handed out" if is_refused else "stock sentences") in done.stderr


def test_a_document_that_train_has_as_sentences_is_a_copy(cli, write):
    definition = '[splits]\ntrain = { path = "a.conll" }\ntest = { path = "b.conll" }'
    write({"gold/t/task.toml": definition, "gold/t/a.conll": sentences("A start", LONG, "The end")})
    write({"gold/t/b.conll": "# newdoc id = d\n" + sentences(LONG, "The end")})
    assert "(such as d)" in export(cli).stderr


def test_near_copies_are_counted(cli, write):
    definition = '[splits]\ntrain = { path = "a.conll" }\ntest = { path = "b.conll" }'
    write({"gold/t/task.toml": definition, "gold/t/a.conll": sentences(f"{LONG} for two weeks")})
    write({"gold/t/b.conll": sentences(f"{LONG} for six weeks")})
    assert "1 of the blind documents" in export(cli).stderr


def test_a_short_document_under_its_own_name_is_a_copy(cli, task, write):
    write({"gold/t/train/d3.txt": TEXTS["P/d3"], "gold/t/train/d3.ann": GOLD["P/d3"]})
    assert "(such as P/d3)" in export(cli).stderr


def test_teams_can_install_harness_from_the_kit(cli, task):
    export(cli, "participants", "--out", "kit")
    [command] = re.findall(r"pip install .*", Path("kit/README.md").read_text())
    offline = ["-q", "--no-index", "--no-deps", "--no-compile", "--target", "../site"]
    subprocess.run([sys.executable, "-m", *command.split(), *offline], cwd="kit", check=True)
    assert [path.name for path in Path("site/harness_gold").iterdir()] == ["__init__.py"]
    program = "import harness.cli; print(harness.__file__); harness.cli.main()"
    words = [sys.executable, "-c", program, "validate", "../run", "--task", "t"]
    env = {"PYTHONPATH": str(task / "site")}
    done = subprocess.run(words, cwd="kit", env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout.startswith(str(task / "site"))) == (0, True)


@pytest.mark.parametrize(("stated", "is_public"), [("", False), (", blind = false", True)])
def test_the_split_that_ranks_teams_is_public_only_if_the_task_says_so(
    cli, write, monkeypatch, stated, is_public
):
    monkeypatch.setattr(vendoring, "LIBRARIES", ())
    definition = f'[splits]\ndev = {{ path = "a.conll"{stated} }}\ntest = {{ path = "b.conll" }}'
    write({"gold/t/task.toml": definition, "gold/t/a.conll": "a B-X\n", "gold/t/b.conll": "b B-X"})
    assert export(cli, "codabench", "--out", "bundle", task="t:dev").exit_code == 0
    public = "".join(file.read_text() for file in Path("bundle/public_data").rglob("*.conll"))
    assert ("B-X" in public) == is_public
    competition = yaml.safe_load(Path("bundle/competition.yaml").read_text())
    assert competition["auto_run_submissions"] is is_public


TRACKS = """
[tracks.entities]
closes = 2020-03-15T23:59:59-12:00
limit = 2
mode = "left"
[tracks.linking]
given = "entities"
concept_rule = "ranked"
measure = "mrr"
valid_concepts = "codes.tsv"
[overall]
points = [2, 1]
"""
MODE = """\
import harness

class Left(harness.Mode):
    name = "left"

    def count(self, gold, run):
        ours, theirs = ({entity.start for entity in one.entities} for one in (gold, run))
        return {"DISO": (len(ours & theirs), len(theirs - ours), len(ours - theirs))}
"""


@pytest.fixture
def tracks(task, write):
    codes = "C0SECRET\tcough\nC1OTHER\tfever\n"
    return write({"gold/t/task.toml": TASK + TRACKS, "gold/t/codes.tsv": codes, "modes/m.py": MODE})


def test_a_track_with_given_entities_exports_spans_without_concepts(cli, tracks):
    assert export(cli, "participants", "--out", "all").exit_code == 0
    assert not list(Path("all/gold/t/corpus/test").rglob("*.ann"))
    assert export(cli, "participants", "--track", "linking", "--out", "kit").exit_code == 0
    assert Path("kit/gold/t/corpus/test/P/d1.ann").read_text() == "T1\tDISO 1 5\ttoux\n"
    assert list(harness.load_task("t", workspace="kit").task.tracks) == ["linking"]
    run = "gold/t/hidden", "--task", "t", "--track", "linking", "--workspace", "kit"
    assert cli("validate", *run).exit_code == 0


@pytest.mark.parametrize("closes", ["", "closes = 2999-01-01T00:00:00Z"])
@pytest.mark.parametrize("to", ["participants", "codabench"])
def test_entities_are_not_given_while_a_track_asks_for_them(cli, tracks, write, closes, to):
    write({"gold/t/task.toml": TASK + re.sub("closes.*", closes, TRACKS)})
    done = export(cli, to, "--track", "linking")
    assert (done.exit_code, "still open" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("path", "is_refused"), [("b.conll", True), ("copy.conll", True), ("other.conll", False)]
)
def test_entities_are_not_given_under_another_splits_name(cli, write, path, is_refused):
    definition = f"""
        splits = {{ test.path = "b.conll", linking.path = "{path}" }}
        tracks.entities.split = "test"
        tracks.linking = {{ split = "linking", given = "entities" }}
    """
    files = {"b": sentences(LONG), "copy": sentences(LONG), "other": sentences(OTHERS[0])}
    write({f"gold/t/{name}.conll": content for name, content in files.items()})
    write({"gold/t/task.toml": definition})
    done = export(cli, "participants", "--track", "linking")
    assert (done.exit_code, "still open" in done.stderr) == (is_refused, is_refused)


def test_one_tracks_kit_holds_no_copy_of_another_tracks_gold(cli, write):
    definition = """
        splits = { train.path = "a.conll", east.path = "b.conll", west.path = "c.conll" }
        tracks = { e.split = "east", w.split = "west" }
    """
    files = {"a": sentences(LONG), "b": sentences(OTHERS[0]), "c": sentences(LONG)}
    write({f"gold/t/{name}.conll": content for name, content in files.items()})
    write({"gold/t/task.toml": definition})
    assert "would be handed out" in export(cli, "participants", "--track", "e").stderr


def test_the_function_writes_what_the_command_does(cli, task):
    printed = export(cli, "participants", "--out", "a.zip").stdout
    report = harness.export_task(harness.load_task("t"), to="participants", out="b.zip")
    assert str(report).strip() == printed.strip()
    assert Path("a.zip").read_bytes() == report.path.read_bytes()


def test_only_force_replaces_an_export(cli, task):
    done = [export(cli, "participants", *more).exit_code for more in ([], [], ["--force"])]
    assert done == [0, 1, 0]
    assert export(cli, "participants", "--out", "gold", "--force").exit_code == 1


def test_force_replaces_no_folder_but_an_export(cli, task, write):
    write({"mine/d.ann": "kept"})
    done = [export(cli, "participants", "--out", out, "--force") for out in ("kit", "kit", "mine")]
    assert [call.exit_code for call in done] == [0, 0, 1]
    assert Path("mine/d.ann").read_text() == "kept"


def run_program(bundle, run):
    """As a worker does, in a Python that sees no installed package."""
    (given := bundle / "input").mkdir(exist_ok=True)
    for link, target in (("ref", bundle / "reference_data"), ("res", run)):
        (given / link).unlink(missing_ok=True)
        (given / link).symlink_to(target)
    (run / "metadata").write_text("description: added by the platform\n")
    program = bundle / "scoring_program"
    python, *words = shlex.split(yaml.safe_load((program / "metadata.yaml").read_text())["command"])
    words = [word.replace("/app/program", "/app/scoring_program") for word in words]
    words = [word.replace("/app", str(bundle)) for word in words]
    assert python == "python3"
    command = [sys.executable, "-S", "-E", *words]
    return subprocess.run(command, cwd=program, env={}, capture_output=True, text=True)


@offline
def test_the_bundle_describes_a_blind_phase_and_scores_in_a_bare_python(cli, task, write):
    assert export(cli, "codabench", "--out", "bundle").exit_code == 0
    bundle = task / "bundle"
    competition = yaml.safe_load((bundle / "competition.yaml").read_text("utf-8"))
    [phase], [entry], [board] = (competition[key] for key in ("phases", "tasks", "leaderboards"))
    assert (competition["version"], competition["docker_image"]) == (2, "python:3.11-slim")
    assert competition["title"] == 'Toux: "sèche" <b>\\x85\U0001f637'
    named = [competition["image"], competition["terms"], competition["pages"][0]["file"]]
    named += [phase["public_data"], entry["scoring_program"], entry["reference_data"]]
    assert all((bundle / name).stat().st_size for name in named)
    assert phase["hide_output"] and phase["hide_score_output"] and board["hidden"]
    assert competition["enable_detailed_results"] is competition["auto_run_submissions"] is False
    [wheel] = re.findall(r"pip install (.*)", (bundle / "pages/overview.md").read_text("utf-8"))
    assert (bundle / "public_data" / wheel).is_file()
    assert (phase["max_submissions"], board["submission_rule"]) == (3, "Force_Best")
    assert all(len(column["title"]) <= 36 for column in board["columns"])
    assert not list((bundle / "public_data").glob("**/test/**/*.ann"))

    write({"run/P/d3.ann": "T1\tDISO 0 9\tfièvre le\nT2\t<i> 0 3\tfiè\n"})
    done = run_program(bundle, task / "run")
    assert done.returncode == 0, done.stderr
    scores = json.loads((bundle / "output/scores.json").read_text())
    assert list(scores) == [column["key"] for column in board["columns"]]
    assert (scores["f1"], scores["recall"], scores["overlap_f1"]) == (0.4, 0.5, 0.8)
    page = (bundle / "output/detailed_results.html").read_text("utf-8")
    assert "&lt;i&gt;" in page and "<i>" not in page

    # Aligning a tagged copy, and parsing JSON, need the other libraries that the bundle carries.
    write({"answers/a.jsonl": '{"id": "d3", "text": "Voici : <DISO>fievre</DISO> le soir"}'})
    assert run_program(bundle, task / "answers").returncode == 0
    assert json.loads((bundle / "output/scores.json").read_text())["precision"] == 1

    (bundle / "output/scores.json").unlink()
    write({"run/P/d3.ann": "T1\tDISO 0 6\tother\n"})
    refused = run_program(bundle, task / "run")
    assert (refused.returncode, "the run is refused" in refused.stderr) == (1, True)
    assert not (bundle / "output/scores.json").exists()
    shown = page + done.stdout + done.stderr + refused.stdout + refused.stderr
    assert not any(word in shown for word in ("toux", "fiè", "bruit", "SECRET", "Traceback"))


@offline
def test_the_bundle_scores_a_real_run(cli, shared, tmp_path):
    cli("tasks", "new", "wnut", shared / "data/wnut17/emerging.test.annotated")
    export(cli, "codabench", task="wnut")
    with zipfile.ZipFile("exports/wnut-codabench.zip") as archive:
        archive.extractall("bundle")
    [run] = shared.glob("runs/wnut17/uh_ritual*")
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / run.name).write_bytes(run.read_bytes())
    assert run_program(tmp_path / "bundle", tmp_path / "run").returncode == 0
    assert (
        round(json.loads((tmp_path / "bundle/output/scores.json").read_text())["f1"], 4) == 0.4186
    )


@offline
def test_a_bundle_follows_its_track_and_carries_the_organisers_mode(cli, tracks, write):
    assert export(cli, "codabench", "--track", "entities", "--out", "bundle").exit_code == 0
    competition = yaml.safe_load(Path("bundle/competition.yaml").read_text("utf-8"))
    [phase], [board] = competition["phases"], competition["leaderboards"]
    assert (phase["end"], phase["max_submissions"]) == ("2020-03-16 11:59:59", 2)
    assert board["columns"][0]["title"] == "left F1"
    Path("modes/m.py").unlink()
    write({"run/P/d3.ann": "T1\tDISO 0 9\tfièvre le\n"})
    done = run_program(tracks / "bundle", tracks / "run")
    assert done.returncode == 0, done.stderr
    scores = json.loads(Path("bundle/output/scores.json").read_text())
    assert (scores["f1"], scores["exact_f1"]) == (1, 0.5)


@offline
def test_a_bundle_ranks_candidates(cli, tracks, write):
    assert export(cli, "codabench", "--track", "linking", "--out", "bundle").exit_code == 0
    write({"run/P/d1.ann": "T1\tDISO 1 5\ttoux\n#1\tAnnotatorNotes T1\tC1OTHER C0SECRET\n"})
    done = run_program(tracks / "bundle", tracks / "run")
    assert done.returncode == 0, done.stderr
    scores = json.loads(Path("bundle/output/scores.json").read_text())
    assert list(scores.items()) == [("mrr", 0.5), ("accuracy", 0), ("accuracy_at_5", 1)]


def test_a_mode_that_codabench_could_not_run_is_refused(cli, tracks, write):
    write({"modes/m.py": "import yaml\n" + MODE})
    done = export(cli, "codabench", "--track", "entities")
    assert (done.exit_code, "modes/m.py imports yaml" in done.stderr) == (1, True)


def test_texts_alone_make_no_bundle(cli, task):
    export(cli, "participants", "--out", "kit")
    done = export(cli, "codabench", "--workspace", "kit")
    assert (done.exit_code, "cannot be scored" in done.stderr) == (1, True)


def test_libraries_that_cannot_be_fetched_give_a_remedy(cli, task, monkeypatch):
    failed = subprocess.CompletedProcess([], 1, "", "ERROR: no network\n")
    monkeypatch.setattr(vendoring, "fits_image", lambda _library: False)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: failed)
    done = export(cli, "codabench")
    assert (done.exit_code, "(ERROR: no network)" in done.stderr) == (1, True)
