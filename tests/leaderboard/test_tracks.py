import json
import textwrap
from pathlib import Path

import pytest

from harness import HarnessError, RefusedError, load_task
from harness.api.rank import load_leaderboard, rank
from harness.api.submit import submit
from harness.leaderboard.store import Store

WORDS = ["quokka", "numbat", "bilby", "dunnart"]
TEXT = " ".join(WORDS)
PATTERN = r"(?P<team>[^_]+)_(?P<track>[^_]+)_(?P<name>\w+)"
TASK = """
[splits]
east.path = "east.jsonl"
west.path = "west.jsonl"

[tracks.e]
split = "east"
{e}
[tracks.w]
split = "west"
[tracks.linking]
split = "west"
concepts = true
given = "entities"

[overall]
{overall}
"""


def annotate(count, concept=None):
    """The first words of one document, as entities."""
    entities = [
        {"type": "ZOO", "start": TEXT.index(word), "end": TEXT.index(word) + len(word)}
        | ({"concepts": [concept]} if concept else {})
        for word in WORDS[:count]
    ]
    return json.dumps({"id": "d", "text": TEXT, "entities": entities}) + "\n"


@pytest.fixture
def zoo(write, cli):
    """Makes the task, and gives a function that submits runs by their names and sizes."""

    def make(e="", overall='rule = "points"\npoints = [5, 3]'):
        gold = annotate(4, "C1")
        toml = TASK.format(e=e, overall=overall)
        write(
            {"gold/zoo/task.toml": toml, "gold/zoo/east.jsonl": gold, "gold/zoo/west.jsonl": gold}
        )

        def send(*options, **runs):
            write({f"in/{name}.jsonl": annotate(count) for name, count in runs.items()})
            paths = [f"in/{name}.jsonl" for name in runs]
            return cli("submit", *paths, "--task", "zoo", "--pattern", PATTERN, *options)

        return send

    return make


def overall(cli, *options):
    done = cli("leaderboard", "--task", "zoo", "--format", "json", *options)
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def list_teams(content):
    return [(row["team"], row["rank"], row["score"]) for row in content["overall"]]


def test_points_go_to_each_teams_best_run_and_ties_earn_the_same(zoo, cli):
    assert zoo()(A_e_1=4, A_e_2=3, B_e_1=2, C_e_1=1, b_w_1=2, C_w_1=2, D_w_1=1).exit_code == 0
    content = overall(cli)
    assert list(content) == ["schema", "tracks", "overall"]
    assert [len(board["runs"]) for board in content["tracks"].values()] == [4, 3, 0]
    assert list_teams(content) == [("B", 1, 8), ("A", 2, 5), ("C", 2, 5), ("D", 4, 0)]
    assert Path("reports/zoo/index.html").exists()
    assert rank(load_task("zoo")).to_json()["overall"] == content["overall"]
    assert cli("leaderboard", "--task", "zoo").stdout.startswith("B is first over all tracks")


def test_in_a_mean_a_track_that_was_not_entered_counts_as_zero(zoo, cli):
    zoo(overall='rule = "mean"')(A_e_1=4, B_e_1=2, B_w_1=2)
    assert list_teams(overall(cli)) == [("B", 1, pytest.approx(4 / 9)), ("A", 2, 1 / 3)]


def test_a_team_has_one_number_on_every_anonymised_track(zoo, cli):
    zoo()(acme_e_1=4, globex_e_1=2, globex_w_1=3, acme_w_1=1, initech_w_1=2)
    content = overall(cli, "--anonymise")
    teams = {name: [run["team"] for run in b["runs"]] for name, b in content["tracks"].items()}
    assert teams == {"e": ["team 2", "team 1"], "w": ["team 1", "team 3", "team 2"], "linking": []}
    overall(cli)
    pages = [path for path in Path("reports").rglob("*") if path.is_file()]
    assert not any("acme" in f"{page} {page.read_text('utf-8')}" for page in pages)


def test_a_submission_belongs_to_the_track_that_it_was_sent_to(zoo, cli, write):
    zoo(e="limit = 1")(A_e_1=1, A_w_1=1, A_w_2=2)
    write({"linked.jsonl": annotate(4, "C1")})
    submit(load_task("zoo", track="linking"), "linked.jsonl", team="A")
    submit(load_task("zoo:west"), "linked.jsonl", team="A", name="outside")

    def name(spec="zoo", **options):
        return [row.entry.name for row in rank(load_task(spec, **options)).standings]

    assert [name(track=track) for track in ("e", "w", "linking")] == [["1"], ["2", "1"], ["linked"]]
    assert name("zoo:west") == ["outside"]
    assert "harness leaderboard --task zoo:west" in cli("leaderboard", "--task", "zoo").stderr
    with pytest.raises(RefusedError, match="limit of 1"):
        submit(load_task("zoo", track="e"), "linked.jsonl", team="A")
    with pytest.raises(HarnessError, match="Choose one with"):
        submit(load_task("zoo"), "linked.jsonl", team="A")


def test_submit_goes_on_past_refused_runs_and_ends_with_a_table(zoo, cli):
    done = zoo()("--format", "csv", A_e_1=1, nameless=1, A_north_1=1, A_linking_1=4, B_w_1=2)
    rows = [line.split(",") for line in done.stdout.splitlines()[1:]]
    assert done.exit_code == 1
    assert [row[-1] for row in rows] == ["", "unmatched-name", "unknown-track", "no-concepts", ""]
    assert [row[1] for row in rows] == ["A", "", "A", "A", "B"]
    assert list_teams(overall(cli)) == [("A", 1, 5), ("B", 1, 5)]


@pytest.mark.parametrize(
    ("time", "is_taken"),
    [
        ("2027-02-28T23:59:59Z", False),
        ("2027-03-01", True),
        ("2027-03-16T12:59:59+01:00", True),
        ("2027-03-16 12:00", False),
    ],
)
def test_a_run_must_arrive_within_its_tracks_dates(zoo, time, is_taken):
    send = zoo(e="opens = 2027-03-01T00:00:00Z\ncloses = 2027-03-15T23:59:59-12:00")
    done = send("--time", time, A_e_1=1)
    assert (done.exit_code == 0, "the track e" not in done.stderr) == (is_taken, is_taken)


def test_the_last_run_is_the_last_to_arrive_not_the_last_to_be_stored(zoo, cli):
    send = zoo(e='count = "last"')
    send("--time", "2027-03-02", A_e_late=1)
    send("--time", "2027-03-01", A_e_early=4)
    assert [run["name"] for run in overall(cli)["tracks"]["e"]["runs"]] == ["late"]
    send("--time", "2027-02-01", A_e_late=1)
    assert [run["name"] for run in overall(cli)["tracks"]["e"]["runs"]] == ["early"]


def test_a_number_that_two_splits_have_is_withdrawn_by_its_track(zoo, cli):
    zoo()(A_e_1=1, B_w_1=1)
    assert "--track" in cli("submissions", "withdraw", 1, "--task", "zoo").stderr
    assert cli("submissions", "withdraw", 1, "--task", "zoo", "--track", "e").exit_code == 0
    listed = json.loads(cli("submissions", "list", "--task", "zoo", "--format", "json").stdout)
    assert {one["track"]: bool(one["withdrawn"]) for one in listed["submissions"]} == {
        "e": True,
        "w": False,
    }


def test_all_tracks_come_back_from_their_counts(zoo, cli):
    zoo()(A_e_1=4, B_e_1=2, B_w_1=2)
    content = overall(cli, "--save-counts", "zoo.counts")
    assert json.loads(json.dumps(load_leaderboard("zoo.counts").to_json())) == content
    assert cli("leaderboard", "--from-counts", "zoo.counts", "--out", "again").exit_code == 0
    assert Path("again/index.html").read_bytes() == Path("reports/zoo/index.html").read_bytes()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--pattern", "(?P<team>"], "not a regular expression"),
        (["--pattern", "(.*)"], "named group"),
        (["--pattern", "(?P<teem>.*)"], "Did you mean team"),
        (["--team", "A"], "both --pattern and --team"),
        (["--time", "15/03/2027"], "--time cannot be"),
    ],
)
def test_options_that_mean_nothing_store_nothing(zoo, options, said):
    done = zoo()(*options, A_e_1=1)
    assert (done.exit_code, said in done.stderr, Path("submissions").exists()) == (1, True, False)


def test_an_organisers_own_mode_ranks_a_track_and_its_saved_counts(zoo, cli, write):
    mode = """
        import harness

        class Fewest(harness.Mode):
            '''Only the first entity of a document is right.'''
            name = "fewest"

            def count(self, gold, run):
                return {"ZOO": (1, len(run.entities) - 1, 0)}
    """
    write({"modes/fewest.py": textwrap.dedent(mode)})
    zoo(e='mode = "fewest"')(A_e_1=4, B_e_1=1)
    content = overall(cli, "--save-counts", "zoo.counts")
    assert [(run["team"], run["score"]) for run in content["tracks"]["e"]["runs"]] == [
        ("B", 1),
        ("A", 0.4),
    ]
    assert cli("leaderboard", "--from-counts", "zoo.counts").exit_code == 0


def test_a_track_of_ranked_candidates_ranks_by_its_measure(zoo, cli, write):
    zoo(e='concept_rule = "ranked"\nmeasure = "mrr"\ngiven = "entities"')
    for team, candidates in (("second", ["C2", "C1"]), ("third", ["C2", "C3", "C1"])):
        run = json.loads(annotate(4))
        for entity in run["entities"]:
            entity["concepts"] = candidates
        write({"run.jsonl": json.dumps(run)})
        submit(load_task("zoo", track="e"), "run.jsonl", team=team)
    runs = overall(cli)["tracks"]["e"]["runs"]
    assert [run["score"] for run in runs] == pytest.approx([1 / 2, 1 / 3])
    assert "MRR 0.5000" in cli("leaderboard", "--task", "zoo", "--track", "e").stdout


def test_hipe_is_one_task_one_submit_and_one_leaderboard(cli, write, shared):
    tracks = ["ajmc_de", "ajmc_en", "ajmc_fr", "hipe2020_fr"]
    toml = '[reading]\ntag_columns = ["NE-COARSE-LIT"]\n'
    toml += '[overall]\nrule = "points"\npoints = [50, 40, 30, 20, 10]\n'
    for track in tracks:
        gold = shared / "data/hipe2022" / f"{track.replace('_', '-')}.tsv"
        write({f"gold/hipe/{track}.tsv": gold.read_bytes()})
        toml += f'[splits.{track}]\npath = "{track}.tsv"\n[tracks.{gold.stem}]\nsplit = "{track}"\n'
    write({"gold/hipe/task.toml": toml})
    pattern = r"(?P<team>[^_]+)_bundle\d_(?P<track>.+)_\d"
    runs = (shared / "runs/hipe2022").iterdir()
    done = cli("submit", *runs, "--task", "hipe", "--pattern", pattern)
    assert done.exit_code == 0, done.stderr
    content = json.loads(cli("leaderboard", "--task", "hipe", "--format", "json").stdout)
    counts = {
        run["name"]: [run["modes"]["exact"]["overall"][key] for key in ("tp", "fp", "fn")]
        for board in content["tracks"].values()
        for run in board["runs"]
    }
    expected = json.loads((shared / "runs/expected-tasks.json").read_bytes())["hipe2022"]
    assert counts == {name: run["exact"] for name, run in expected.items()}
    points = {}
    for track in tracks:
        best = {}
        for name, run in expected.items():
            if track in name:
                tp, fp, fn = run["official_strict"]
                team = name.partition("_")[0]
                best[team] = max(best.get(team, 0), 2 * tp / (2 * tp + fp + fn))
        for place, team in enumerate(sorted(best, key=best.get, reverse=True)):
            points[team] = points.get(team, 0) + 50 - 10 * place
    assert {row["team"]: row["score"] for row in content["overall"]} == points


def test_a_stored_runs_name_leads_to_its_track(zoo, cli):
    zoo()(Acme_w_mine=2)
    for command in (["score"], ["leaderboard"], ["score", "--track", "e"]):
        assert "Give --track w." in cli(*command, "mine", "--task", "zoo").stderr
    assert cli("score", "mine", "--task", "zoo", "--track", "w").exit_code == 0


def test_anonymising_all_tracks_leaves_no_named_site_unmentioned(zoo, cli):
    zoo()(Acme_w_mine=2)
    cli("leaderboard", "--task", "zoo", "--track", "w")
    cli("leaderboard", "--task", "zoo", "--track", "w", "--measure", "recall")
    done = cli("leaderboard", "--task", "zoo", "--anonymise")
    named = {p.parts[1] for p in Path("reports").rglob("*.*") if b"Acme" in p.read_bytes()}
    assert named == {"zoo-track-w-measure-recall"}
    assert "zoo-track-w-measure-recall still names the teams" in " ".join(done.stderr.split())
    for output in ("latex", "csv", "markdown", "json"):
        printed = cli("leaderboard", "--task", "zoo", "--format", output).stdout
        assert "team 1" in printed and "Acme" not in printed


def test_a_stored_run_enters_a_track_by_its_name_and_keeps_its_record(cli, zoo, write):
    zoo()
    write({"in/a.jsonl": annotate(3).replace("ZOO", "BEAST")})
    outside = load_task("zoo:east")
    submit(outside, "in/a.jsonl", team="A", name="v1.2", type_map={"BEAST": "ZOO"})
    Path("in/b.jsonl").write_text(annotate(2))
    Store(outside).submit(outside.check(), Path("in/b.jsonl"), team="B", record={"seed": 0})
    for name, team in (("v1.2", "A"), ("b", "B")):
        assert cli("submit", name, "--task", "zoo", "--track", "e", "--team", team).exit_code == 0
    rows = rank(load_task("zoo", track="e")).standings
    assert [(row.entry.name, row.score) for row in rows] == [("v1.2", 6 / 7), ("b", 4 / 6)]
    assert Store(load_task("zoo", track="e")).find("b").record == {"seed": 0}


def test_a_name_that_two_stored_runs_have_is_not_submitted(zoo, write):
    zoo()
    write({"in/a.jsonl": annotate(3)})
    for team in "AB":
        submit(load_task("zoo:east"), "in/a.jsonl", team=team)
    with pytest.raises(RefusedError, match="Give 'A: a #1' or 'B: a #2'"):
        submit(load_task("zoo", track="e"), "a", team="A")
