import csv
import json
import re
import shlex
import zipfile
from pathlib import Path

import pytest

import harness

TEXT = "Une toux sèche, la fièvre, puis un œdème et l'hépatite B.\n"
SPANS = {"toux sèche": (4, 14), "fièvre": (19, 25), "œdème": (35, 40), "B": (55, 56)}


def spell(name, to_start=0, to_end=0):
    """A run in each format, with things that a rewriting could lose."""
    rows = [(quote, a + to_start, b + to_end) for quote, (a, b) in SPANS.items()]

    def join(form):
        return "".join(form.format(q=q, a=a, b=b, z=b - 1, n=n) for n, (q, a, b) in enumerate(rows))

    objects = [{"start": a, "end": b, "label": "X", "text": q, "score": 0.5} for q, a, b in rows]
    return {
        "d-1.ann": "\ufeff" + join("T{n} X {a} {b} {q}\r\nA{n}\tNegated T{n}\r\n"),
        "d-1.txt": join("{q}\t{a}\t{z}\tSYM\r\n"),
        "ccks.csv": '1,d,"' + join("{q} {a} {z} SYM;") + '"\n',
        "table.csv": "filename;note;label;off0;off1;span\n" + join('d-1;"7;\n""8";X;{a};{b};{q}\n'),
        "table.tsv": "filename\tnote\tlabel\toff0\toff1\tspan\n"
        + join('d-1\t"7\tX\t{a}\t{b}\t{q}\n'),
        "run.json": json.dumps(
            [{"id": "other", "spans": []}, {"id": "d-1", "spans": objects}], ensure_ascii=False
        ),
        "run.jsonl": json.dumps({"id": "d-1", "by": "é", "spans": objects}, ensure_ascii=False),
    }[name]


def list_moves(name):
    with Path(f"{name}.moves.csv").open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture
def validate(cli, write):
    write({"gold/d-1.txt": TEXT})
    return lambda *arguments: cli("validate", *arguments, "--gold", "gold")


def test_sound_run_passes_on_a_blind_set(validate, write):
    write({"run/d-1.ann": spell("d-1.ann")})
    done = validate("run")
    assert (done.exit_code, done.stderr, "can be scored" in done.stdout) == (0, "", True)


def test_every_problem_comes_in_one_pass(validate, write):
    write({"run/d-1.ann": "nonsense\nT1\tX 9 4\ta\nT2\tX 90 95\tb\n", "run/other.ann": ""})
    done = validate("run", "--format", "json")
    report = json.loads(done.stdout)
    assert (done.exit_code, report["valid"]) == (1, False)
    assert {(problem["code"], problem["line"]) for problem in report["problems"]} == {
        ("unreadable-line", 1),
        ("bad-offsets", 2),
        ("offsets-outside-text", 3),
        ("extra-document", None),
    }


@pytest.mark.parametrize("output", ["table", "csv", "markdown", "latex"])
def test_verdict_is_printed_in_every_format(validate, output):
    done = validate("missing.ann", "--format", output, "--fix", "out.ann")
    assert (done.exit_code, "refused" in done.stdout, Path("out.ann").exists()) == (1, True, False)


@pytest.mark.parametrize("shift", [(1, 1), (0, -1), (100, 100)])
@pytest.mark.parametrize(
    "name", ["d-1.ann", "d-1.txt", "ccks.csv", "table.csv", "table.tsv", "run.json", "run.jsonl"]
)
def test_copy_differs_from_the_run_in_its_offsets_alone(validate, write, name, shift):
    write({f"in/{name}": spell(name, *shift)})
    assert validate(f"in/{name}").exit_code == 1
    assert validate(f"in/{name}", "--fix", name).exit_code == 0
    assert Path(name).read_bytes().decode() == spell(name)
    assert Path(f"in/{name}").read_bytes().decode() == spell(name, *shift)
    assert [move["to"] for move in list_moves(name)] == [f"{a} {b}" for a, b in SPANS.values()]


def test_suggested_command_works_as_printed(cli, validate, write):
    write({"my run/d-1.ann": spell("d-1.ann", 1, 1), "my run/notes.md": "kept"})
    [command] = re.findall("To repair it: harness (.*)", validate("my run").stderr)
    assert cli(*shlex.split(command)).exit_code == 0
    assert Path("my run-fixed/notes.md").read_text() == "kept"


def test_shifted_lone_file_finds_its_document_by_its_quotes(validate, write):
    write({"gold/other.txt": "Une toux sèche.", "run.ann": spell("d-1.ann", 1, 1)})
    assert "count from 1" in validate("run.ann").stderr
    assert validate("run.ann", "--fix", "fixed.ann").exit_code == 0


def test_copy_keeps_the_encoding_and_may_be_a_zip(validate, write):
    write({"run/d-1.ann": spell("d-1.ann", 1, 1)[1:].encode("cp1252")})
    assert validate("run", "--encoding", "cp1252", "--fix", "out.zip").exit_code == 0
    with zipfile.ZipFile("out.zip") as archive:
        assert archive.read("d-1.ann") == spell("d-1.ann")[1:].encode("cp1252")


def test_runs_own_text_is_replaced_when_its_offsets_move(cli, write):
    text = "a\nfever\nrash\ncough\n"
    record = {"id": "d", "text": text, "entities": [[2, 7, "X"], [8, 12, "X"], [13, 18, "X"]]}
    write({"gold/d.txt": text.replace("\n", "\r\n"), "run.jsonl": json.dumps(record)})
    write({"run/d.txt": text, "run/d.ann": "T1\tX 2 7\nT2\tX 8 12\nT3\tX 13 18\n"})
    for run, copy in (("run.jsonl", "out.jsonl"), ("run", "out")):
        assert cli("validate", run, "--gold", "gold", "--fix", copy).exit_code == 0
        [fixed] = harness.read(copy)
        assert [entity.quote(fixed.text) for entity in fixed.entities] == ["fever", "rash", "cough"]
        assert "\r\n" in fixed.text


def test_trimming_also_trims_the_quote(validate, write):
    write({"d-1.ann": "T1\tX 3 8\t toux\n"})
    assert validate("d-1.ann", "--fix", "out").exit_code == 0
    assert Path("out/d-1.ann").read_text() == "T1\tX 4 8\ttoux\n"


def test_ambiguous_entity_is_listed_and_the_copy_is_still_refused(cli, write):
    write({"gold/d.txt": "rash, fever and then fever", "run/d.ann": "T1\tX 46 51\tfever\n"})
    done = cli("validate", "run", "--gold", "gold", "--fix", "out", "--format", "json")
    fix = json.loads(done.stdout)["fix"]
    assert (done.exit_code, fix["valid"], fix["moved"], fix["left"]) == (1, False, 0, 1)
    assert [(move["action"], move["line"]) for move in list_moves("out")] == [("left", "1")]


@pytest.mark.parametrize("out", ["run", "run/fixed", "run/d-1.ann", "gold", ".", "out.jsonl"])
def test_fix_never_writes_over_an_input(validate, write, out):
    folder = write({"run/d-1.ann": spell("d-1.ann", 1, 1)})
    before = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
    assert validate("run", "--fix", out, "--force").exit_code == 1
    assert {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")} == before


def test_real_run_scores_as_the_original_after_the_fix(cli, shared):
    gold, run = shared / "data/quaero/corpus/dev", shared / "runs/quaero-2015/crf-lexicons.zip"
    with zipfile.ZipFile(run) as original, zipfile.ZipFile("run.zip", "w") as shifted:
        for name in original.namelist():
            text = (gold / name).with_suffix(".txt").read_bytes().decode()
            lines = [line.split("\t") for line in original.read(name).decode().splitlines()]
            for cells in lines:
                type_, *offsets = cells[1].split()
                cells[1] = " ".join([type_, *(str(len(text[: int(n)].encode())) for n in offsets)])
            shifted.writestr(name, "".join("\t".join(cells) + "\n" for cells in lines))
    assert "UTF-8 bytes" in cli("score", "run.zip", "--gold", gold).stderr
    assert cli("validate", "run.zip", "--gold", gold, "--fix", "fixed.zip").exit_code == 0
    assert dict(harness.score(gold, "fixed.zip")) == dict(harness.score(gold, run))


@pytest.mark.parametrize(("code", "found"), [("C0010200", []), ("12.5", ["foreign-concepts"])])
def test_a_concept_track_checks_the_kind_of_a_runs_codes(write, code, found):
    table = "filename,label,start,end,code\nd,X,4,14,{}\n"
    task = 'format = 1\ntitle = "t"\n[splits.test]\npath = "test"\n[tracks.link]\nconcepts = true\n'
    files = {"task.toml": task, "test/d.txt": TEXT, "test/all.csv": table.format("C0850149")}
    folder = write({f"gold/t/{k}": v for k, v in files.items()} | {"run.csv": table.format(code)})
    gold = harness.load_task("t", workspace=folder, track="link")
    assert [
        problem.code for problem in harness.validate(gold, folder / "run.csv").problems
    ] == found
