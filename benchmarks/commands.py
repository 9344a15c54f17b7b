"""Times every command and public function on an input, and on one ten times as large.

Run as `python benchmarks/commands.py [PATTERN]`, where the regular expression picks rows by name.

Times are CPU times. Most calls are forked from a process that has imported harness, so that
start-up hides nothing. This needs Linux or macOS.
"""

import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from inputs import CHINESE, SHAPES, Collection, write_brat, write_conll
from timing import count_gigabytes, report, time_in_turn

import harness
from harness.cli import main

GROWTH = 12
GIGABYTES = 1.5
ROUNDS = 3

Work = str | Callable[[], object]
"""A function, or the arguments of `harness`, where `*` stands for any files. It writes in `out`."""


class Row(NamedTuple):
    work: Work
    needs: tuple[Work, ...] = ()
    """Done once beforehand, in order, and not timed."""
    target: float = GROWTH
    reset: Work | None = None
    """Done before each round, and not timed."""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


class Outcome(NamedTuple):
    label: str
    ratio: float
    cost: Cost
    """On the large input."""
    holds: bool


def start(arguments: str, program: str = "harness") -> None:
    command = [Path(sys.executable).with_name(program), *arguments.split()]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def lay_out_quaero() -> None:
    for part in ("EMEA", "MEDLINE"):
        shutil.copytree("gold", f"quaero/dev/{part}")
    for file in Path("quaero").rglob("*.ann"):
        file.write_bytes(re.sub(rb"TYPE\d+", b"DISO", file.read_bytes()))


def join_sentences() -> None:
    """Other sentence breaks than the gold's, so that the run is aligned by its characters."""
    Path("joined.conll").write_bytes(Path("run.conll").read_bytes().replace(b"O\n\n", b"O\n"))


def repair_drift() -> None:
    """The copy may be refused, for the few short quotes that fit in several places."""
    with suppress(SystemExit):
        call("validate drifting --gold gold --fix out/fixed")
    Path("out/fixed").stat()


def submit_runs() -> None:
    for run in sorted(Path().glob("run*")):
        call(f"submit {run} --task t --team {run} --workspace ws")


def forget_submissions() -> None:
    shutil.rmtree("ws/submissions", ignore_errors=True)


def forget_scores() -> None:
    shutil.rmtree("ws/.harness_cache", ignore_errors=True)


def forget_one_score() -> None:
    next(Path("ws/.harness_cache").glob("*.gz")).unlink()


def list_format_rows(name: str, suffix: str) -> dict[str, Row]:
    gold, run = f"as-{name}-gold{suffix}", f"as-{name}-run{suffix}"
    made = f"convert gold {gold} --to {name}", f"convert run0 {run} --gold gold --to {name}"
    against = "gold" if name in ("table", "inline") else gold
    label = f"{name} {suffix}".strip()
    return {
        f"convert --to {label}": Row(f"convert gold out/gold{suffix} --to {name}"),
        f"score, {label}": Row(f"score {run} --gold {against}", made),
        f"harness.score, {label}": Row(lambda: harness.score(against, run), made),
    }


def list_mentions() -> None:
    """The first run as a language model lists it: with quotes, and without offsets."""
    call("convert run0 placed.jsonl --gold gold")
    with Path("mentions.jsonl").open("w") as stream:
        for document in harness.read("placed.jsonl"):
            entities = sorted(document.entities, key=lambda entity: entity.start)
            listed = [{"type": one.type, "text": one.quote(document.text)} for one in entities]
            print(json.dumps({"id": document.id, "entities": listed}), file=stream)


def submit_in_python() -> None:
    harness.submit(harness.load_task("t", workspace="ws"), "run0", team="a")


def predict_in_python() -> None:
    harness.load_model("model").predict([document.text for document in harness.read("gold")])


TASK = ("tasks new t --split train=other/gold --split test=gold --workspace ws",)
BRAT_RUN = ("convert run0 as-brat-run.zip --gold gold --to brat",)
MODEL = (*TASK, "train lexicon --task t --out model --workspace ws")
IN_TASK = "--task t --workspace ws"
BOARD = f"leaderboard {IN_TASK} --out out/site"
DOCUMENT_ROWS = {
    "score": Row("score run0 --gold gold"),
    "score, inexact and relaxed": Row("score run0 --gold gold --mode inexact --mode relaxed"),
    "score, document and token": Row("score run0 --gold gold --mode document --mode token"),
    "score, whole concepts": Row("score run0 --gold gold --concept-rule whole"),
    "score, ranked concepts": Row("score run0 --gold gold --concept-rule ranked"),
    "score --concepts": Row("score run0 --gold gold --concepts --format json"),
    **list_format_rows("brat", ".zip"),
    **list_format_rows("conll", ".conll"),
    **list_format_rows("ccks", ""),
    **list_format_rows("jsonl", ".jsonl"),
    **list_format_rows("table", ".tsv"),
    **list_format_rows("tokens", ".jsonl"),
    **list_format_rows("tokens", ".parquet"),
    **list_format_rows("pubtator", ".pubtator"),
    **list_format_rows("bioc", ".xml"),
    **list_format_rows("bioc", ".json"),
    **list_format_rows("inline", ".jsonl"),
    "score, mentions": Row("score mentions.jsonl --gold gold", (list_mentions,)),
    "validate": Row("validate run0 --gold gold"),
    "validate --fix": Row("validate shifted --gold gold --fix out/fixed"),
    "validate --fix, drift": Row(repair_drift),
    "errors": Row("errors run0 --gold gold --train gold"),
    "errors --all": Row("errors run0 --gold gold --all"),
    "errors --concepts": Row("errors run0 --gold gold --concepts"),
    "errors --out": Row("errors run0 --gold gold --out out/viewer"),
    "agree --merge": Row("agree gold as-brat-run.zip --merge out/merged", BRAT_RUN),
    "describe": Row("describe t --workspace ws", TASK),
    "compare": Row("compare run0 run1 --gold gold"),
    "compare, macro": Row("compare run0 run1 --gold gold --average macro"),
    "leaderboard": Row("leaderboard run0 run1 --gold gold --out out/site --workspace out"),
    "leaderboard --private-viewer": Row(
        "leaderboard run0 --gold gold --private-viewer --out out/site --workspace out"
    ),
    "tasks new": Row("tasks new t gold --workspace out"),
    "tasks import": Row("tasks import quaero quaero --workspace out", (lay_out_quaero,)),
    "tasks export": Row("tasks export t --to participants --out out/t.zip --workspace ws", TASK),
    "submit": Row(f"submit run0 --team a {IN_TASK}", TASK, reset=forget_submissions),
    "run lexicon": Row(f"run lexicon {IN_TASK}", TASK, reset=forget_submissions),
    "predict": Row("predict model gold --out out/run", MODEL),
    "harness.read": Row(lambda: list(harness.read("gold"))),
    "harness.score": Row(lambda: harness.score(list(harness.read("gold")), "run0").to_json()),
    "harness.validate": Row(lambda: harness.validate("gold", "run0")),
    "harness.errors": Row(lambda: harness.errors("gold", "run0").to_json()),
    "harness.convert": Row(lambda: harness.convert("gold", "out/gold.jsonl")),
    "harness.compare": Row(lambda: harness.compare("gold", ["run0", "run1"])),
    "harness.agree": Row(lambda: harness.agree(["gold", "as-brat-run.zip"]), BRAT_RUN),
    "harness.describe": Row(lambda: harness.describe("gold")),
    "harness.rank": Row(lambda: harness.rank("gold", ["run0"], cache=False).write("out/site")),
    "harness.submit": Row(submit_in_python, TASK, reset=forget_submissions),
    "harness.train": Row(lambda: harness.train("lexicon", "gold")),
    "model.predict": Row(predict_in_python, MODEL),
}
# Tests of all pairs grow with the square of the runs.
RUN_ROWS = {
    "score": Row("score run* --gold gold"),
    "compare (all pairs)": Row("compare run* --gold gold", target=100),
    "leaderboard (all pairs)": Row(BOARD, (*TASK, submit_runs), 100, forget_scores),
    "leaderboard, one new (all pairs)": Row(
        BOARD, (*TASK, submit_runs, BOARD), 100, forget_one_score
    ),
    "submit": Row(f"submit gold --team new {IN_TASK}", (*TASK, submit_runs)),
    "submissions list": Row(f"submissions list {IN_TASK}", (*TASK, submit_runs)),
}
# Whole processes, since start-up is small beside a million tokens.
TOKEN_ROWS = {
    "score": Row(partial(start, "score run.conll --gold gold.conll")),
    "score, other sentences": Row(
        partial(start, "score joined.conll --gold gold.conll"), (join_sentences,)
    ),
    "validate": Row(partial(start, "validate run.conll --gold gold.conll")),
    "errors": Row(partial(start, "errors run.conll --gold gold.conll")),
    "convert": Row(partial(start, "convert run.conll out/run.conll --to conll --scheme bioes")),
    "harness.score": Row(
        partial(start, "-c __import__('harness').score('gold.conll','run.conll')", "python")
    ),
}


def scale(shape: Collection, field: str) -> Callable[[int], None]:
    """What writes a collection in the current folder, with so many times one of its sizes."""

    def write(times: int) -> None:
        scaled = shape._replace(**{field: times * getattr(shape, field)})
        write_brat(scaled, Path())
        write_brat(scaled._replace(runs=0), Path("other"), seed=1)

    return write


INPUTS: dict[str, tuple[Callable[[int], object], dict[str, Row]]] = {
    "3,000 tiny files": (
        scale(Collection(300, 2, runs=2), "documents"),
        # nervaluate takes the square of a document's entities.
        DOCUMENT_ROWS | {"score, semeval": Row("score run0 --gold gold --mode semeval")},
    ),
    "one document": (scale(Collection(1, 2000, runs=2), "sentences"), DOCUMENT_ROWS),
    "100,000 entities": (
        scale(Collection(1, 10_000), "sentences"),
        {
            label: row
            for label, row in DOCUMENT_ROWS.items()
            if re.match("score($|, inexact|, document)", label)
        },
    ),
    "nested 40 deep": (scale(Collection(2, 20, 2, 40, runs=2), "sentences"), DOCUMENT_ROWS),
    "500 types": (scale(Collection(40, 40, 500, runs=2), "documents"), DOCUMENT_ROWS),
    "Chinese": (scale(Collection(4, 400, 5, 1, CHINESE, 2), "documents"), DOCUMENT_ROWS),
    "200 runs": (scale(Collection(40, 15, runs=20), "runs"), RUN_ROWS),
    "10M tokens": (lambda times: write_conll(SHAPES[1], Path(), 1_000_000, times), TOKEN_ROWS),
}


def call(work: Work) -> None:
    if not isinstance(work, str):
        work()
        return
    words = [
        word
        for pattern in work.split()
        for word in (sorted(map(str, Path().glob(pattern))) if "*" in pattern else [pattern])
    ]
    if main(words, standalone_mode=False):
        raise SystemExit(1)


def measure(work: Work, folder: Path) -> Cost:
    """Of the work, in a process of its own, and of the processes that it starts."""
    log = folder / "log"
    if not (child := os.fork()):
        os.chdir(folder)
        with log.open("w") as stream:
            os.dup2(stream.fileno(), 1)
            os.dup2(stream.fileno(), 2)
        try:
            call(work)
            sys.stdout.flush()
            os._exit(0)
        finally:
            print(repr(sys.exception()), flush=True)
            os._exit(1)
    _, status, usage = os.wait4(child, 0)
    if status:
        sys.exit(f"{work} failed:\n{log.read_text()[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, count_gigabytes(usage.ru_maxrss))


def time_row(row: Row, folder: Path) -> Cost:
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    if row.reset:
        measure(row.reset, folder)
    return measure(row.work, folder)


def time_input(name: str, pattern: str, root: Path) -> Iterator[Outcome]:
    write, rows = INPUTS[name]
    folders = {root / name / str(times): times for times in (1, 10)}
    done: set[Work] = set()
    for label, row in rows.items():
        if not re.search(pattern, f"{name}: {label}"):
            continue
        for folder, times in folders.items():
            if not folder.exists():
                folder.mkdir(parents=True)
                measure(partial(write, times), folder)
            for need in (need for need in row.needs if need not in done):
                measure(need, folder)
        done.update(row.needs)
        small, large = (time_row(row, folder) for folder in folders)
        # Noise only ever adds time, so a row that falls short gets further rounds.
        for _ in range(ROUNDS - 1):
            if large.seconds > row.target * small.seconds:
                small, large = map(min, (small, large), (time_row(row, f) for f in folders))
        ratio = large.seconds / small.seconds
        holds = ratio <= row.target and large.gigabytes < GIGABYTES
        print(
            f"{f'{name}: {label}':<48}{small.seconds:7.3f} s{large.seconds:8.3f} s{ratio:6.1f}x  "
            f"target <= {row.target:g}x  {large.gigabytes:5.2f} GB  "
            f"{'holds' if holds else 'FALLS SHORT'}",
            flush=True,
        )
        yield Outcome(label, ratio, large, holds)


def summarise(name: str, outcomes: list[Outcome]) -> str:
    """A row of the table in docs/benchmarks.md."""
    steepest = max(outcomes, key=lambda outcome: outcome.ratio)
    slowest = max(outcomes, key=lambda outcome: outcome.cost)
    first, peak = outcomes[0], max(outcome.cost.gigabytes for outcome in outcomes)
    return (
        f"| {name} | {first.cost.seconds:.2f} s, {first.ratio:.1f}x "
        f"| `{steepest.label}` {steepest.ratio:.1f}x "
        f"| `{slowest.label}` {slowest.cost.seconds:.1f} s | {peak:.2f} GB |"
    )


def time_start_up(pattern: str) -> Iterator[bool]:
    """Whole processes, beside Python's own import of what the commands are built on."""
    peer = partial(start, "-c __import__('numpy'),__import__('rich.table')", "python")
    for command in ["--help", *(f"{name} --help" for name in main.list_commands(None))]:
        if re.search(pattern, label := f"start-up: {command}"):
            yield report(label, *time_in_turn(partial(start, command), peer), 3.5, at_most=True)


def import_everything() -> None:
    for module in pkgutil.walk_packages(harness.__path__, "harness."):
        if not module.name.endswith(("__main__", "cluster")):
            import_module(module.name)


if __name__ == "__main__":
    wanted = sys.argv[1] if sys.argv[1:] else ""
    import_everything()
    verdicts, table = list(time_start_up(wanted)), []
    for shape_name in INPUTS:
        with tempfile.TemporaryDirectory() as scratch:
            if found := list(time_input(shape_name, wanted, Path(scratch))):
                verdicts += [outcome.holds for outcome in found]
                table.append(summarise(shape_name, found))
    print("", *table, sep="\n")
    sys.exit(not all(verdicts))
