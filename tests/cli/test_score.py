import csv
import io
import json
import re
import shutil

import pytest
from rich.cells import cell_len

from harness.tasks.workspace import BUNDLED

FRENCH, CHINESE = BUNDLED / "sample-fr/dev", BUNDLED / "sample-zh/dev.conll"


def overall(done, mode="exact"):
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)["runs"][0]["modes"][mode]["overall"]


@pytest.mark.parametrize(("run", "label"), [(FRENCH, "sample-fr:dev"), (CHINESE, "sample-zh:dev")])
def test_gold_is_found_by_the_runs_ids(cli, run, label):
    done = cli("score", run, "--format", "json")
    assert overall(done)["f1"] == 1
    assert label in done.stderr


def test_a_lone_copy_of_a_gold_file_is_perfect_as_typed(cli):
    shutil.copy(FRENCH / "leaflets/leaflet-21.ann", "run.ann")
    done = cli("score", "run.ann", "--mode", "inexact", "--format", "json")
    assert overall(done, "inexact")["f1"] == 1
    assert "leaflets/leaflet-21" in done.stderr


def test_a_shifted_lone_file_finds_its_gold_and_is_refused(cli, write):
    lines = (FRENCH / "leaflets/leaflet-21.ann").read_text("utf-8")
    write(
        {"run.ann": re.sub(r"(?<=[ ;])\d+(?=[ ;\t].*\t|\t)", lambda n: str(int(n[0]) + 1), lines)}
    )
    done = cli("score", "run.ann")
    assert (done.exit_code, "count from 1" in done.stderr) == (1, True)


def test_unnamed_tokens_find_their_gold_by_text(cli, write):
    lines = CHINESE.read_text("utf-8").splitlines(keepends=True)
    write({"run": "".join(line for line in lines if line[0] != "#")})
    assert overall(cli("score", "run", "--format", "json"))["f1"] == 1


def test_a_run_that_fits_no_task_lists_the_choices(cli, write):
    write({"run.ann": "T1\tX 0 3\tzzz\n"})
    done = cli("score", "run.ann")
    assert done.exit_code == 1
    assert "--gold" in done.stderr and "sample-fr:dev" in done.stderr


def test_conllevals_layout_needs_no_gold(cli, write):
    write({"out.txt": "a NN B-X B-X\nb NN O B-X\n"})
    counts = overall(cli("score", "out.txt", "--format", "json"))
    assert (counts["tp"], counts["fp"]) == (1, 1)
    assert "--tag-columns" in cli("score", "out.txt", "--gold", "out.txt").stderr


def test_a_type_may_be_spelled_by_its_alias(cli, write):
    write({"run.conll": CHINESE.read_text("utf-8").replace("身体部位", "BODY")})
    assert overall(cli("score", "run.conll", "--task", "sample-zh", "--format", "json"))["f1"] == 1


def test_a_long_signature_is_printed_in_one_piece(cli):
    command = "score", CHINESE, "--mode", "exact,overlap,inexact,relaxed,document,token"
    signature = json.loads(cli(*command, "--format", "json").stdout)["runs"][0]["signature"]
    assert len(signature) > 80
    assert signature in cli(*command).stdout


def test_modes_may_stand_between_commas(cli):
    done = cli("score", CHINESE, "--mode", "token, exact", "--mode", "relaxed", "--format", "json")
    assert set(json.loads(done.stdout)["runs"][0]["modes"]) == {"token", "exact", "relaxed"}


@pytest.mark.parametrize("run", [FRENCH, FRENCH / "titles"])
def test_part_narrows_the_gold(cli, run):
    done = cli("score", run, "--task", "sample-fr", "--part", "TITLES", "--format", "json")
    assert (overall(done)["f1"], done.stderr) == (1, "")
    assert list(json.loads(done.stdout)["runs"][0]["parts"]) == ["titles"]


def test_table_fits_80_columns_and_lines_up(cli):
    lines = cli("score", CHINESE, "--task", "sample-zh").stdout.splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert len({cell_len(line) for line in lines[1:10]}) == 1
    assert "dev against sample-zh:dev: relaxed F1 1.0000" in lines


def test_every_format_holds_the_figures(cli, cases):
    def show(form):
        folder = cases / "macro-average"
        return cli("score", folder / "run.conll", "--gold", folder / "gold.conll", "--format", form)

    rows = list(csv.DictReader(io.StringIO(show("csv").stdout)))
    assert [float(row["f1"]) for row in rows if row["mode"] == "exact"] == [1, 0, 6 / 7, 0.5]
    assert "| micro avg | 4 | 3 | 0 | 1 | 1.0000 | 0.7500 | 0.8571 |" in show("markdown").stdout
    assert r"micro avg & 4 & 3 & 0 & 1 & 1.0000 & 0.7500 & 0.8571 \\" in show("latex").stdout


def test_a_refused_run_does_not_stop_the_others(cli, cases):
    folder = cases / "board-failed-run"
    done = cli("score", *(folder / "runs").iterdir(), "--gold", folder / "gold.conll")
    assert done.exit_code == 1
    assert "alpha against gold" in done.stdout and "broken is refused" in done.stderr


def test_runs_of_one_name_are_told_apart(cli, write):
    write({"a/run.conll": "x B-X\n", "b/run.conll": "x O\n"})
    done = cli("score", "a/run.conll", "b/run.conll", "--gold", "a/run.conll", "--format", "json")
    assert [run["name"] for run in json.loads(done.stdout)["runs"]] == ["a/run", "b/run"]


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["nowhere", "--task", "sample-fr"], 1, "no such file"),
        ([".", "--task", "sample-fr"], 1, "no annotations"),
        ([FRENCH, "--task", "sample-fr:train"], 1, "Check the split"),
        ([FRENCH, "--task", "sampel-fr"], 1, "Did you mean sample-fr"),
        ([FRENCH, "--task", "quaero"], 1, "harness tasks import quaero"),
        ([FRENCH, "--task", "sample-fr", "--encoding", "klingon"], 1, "not a text encoding"),
        ([FRENCH, "--task", "sample-fr", "--gold", FRENCH], 2, "not both"),
        ([FRENCH, "--mode", "fuzzy"], 1, "fuzzy"),
    ],
)
def test_bad_input_exits_1_and_wrong_usage_2(cli, arguments, code, words):
    done = cli("score", *arguments)
    assert (done.exit_code, done.stdout) == (code, "")
    assert words in done.stderr


@pytest.mark.parametrize("given", [["pair.conll"], ["run", "--gold", "gold"]])
def test_discard_holds_a_run_to_the_golds_scheme_in_any_layout(cli, write, given):
    write(
        {
            "pair.conll": "a B-X I-X\nb O O\n",
            "gold/1.conll": "z O\n",
            "gold/2.conll": "a B-X\nb O\n",
            "run/1.conll": "z O\n",
            "run/2.conll": "a I-X\nb O\n",
        }
    )
    assert overall(cli("score", *given, "--format", "json"))["tp"] == 1
    strict = overall(cli("score", *given, "--bad-tags", "discard", "--format", "json"))
    assert (strict["tp"], strict["fn"]) == (0, 1)


def test_a_header_may_put_the_prediction_before_the_gold(cli, write):
    write({"pair.conll": "token pred gold\na B-X B-X\nb B-X O\n"})
    counts = overall(cli("score", "pair.conll", "--format", "json"))
    assert (counts["tp"], counts["fp"], counts["fn"]) == (1, 1, 0)


def test_a_stored_runs_name_keeps_its_dots_and_slashes(cli):
    cli("submit", FRENCH, "--task", "sample-fr", "--team", "North", "--name", "a/b rate=0.5")
    done = cli("score", "a/b rate=0.5", "--task", "sample-fr", "--format", "json")
    assert json.loads(done.stdout)["runs"][0]["name"] == "a/b rate=0.5"
