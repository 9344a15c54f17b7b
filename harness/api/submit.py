"""Takes in runs for a task, lists them, and withdraws them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from harness.api.gold import Inputs, PathInput, RunInput, find_path
from harness.formats.options import Reading, ReadingOptions, parse_reading
from harness.formats.write import write_corpus
from harness.leaderboard import store
from harness.leaderboard.intake import Delivery, Intake
from harness.leaderboard.submissions import Submission
from harness.model.corpus import Corpus
from harness.model.problems import HarnessError, Problem, RefusedError
from harness.model.system import Progress, be_quiet
from harness.render.report import Report
from harness.render.tables.sheet import Cell, Sheet
from harness.render.tables.submissions import (
    describe_delivery,
    describe_submission,
    tabulate_submissions,
)
from harness.scoring.result import SCHEMA
from harness.tasks.gold import Gold
from harness.tasks.workspace import Workspace


class Submissions(Report):
    """Stored submissions, by split and number."""

    problems: Sequence[Problem] = ()

    def __init__(self, title: str, submissions: Sequence[Submission], by_track: bool) -> None:
        self.submissions, self._title, self._by_track = submissions, title, by_track

    def tabulate(self) -> list[Sheet]:
        return [tabulate_submissions(self._title, self.to_rows(), self._by_track)]

    def to_json(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "submissions": [one.to_json() for one in self.submissions]}

    def to_rows(self) -> list[dict[str, Cell]]:
        return list(map(describe_submission, self.submissions))


class Receipts(Submissions):
    """What became of each run that was sent. It shows no score, and can go back to the teams."""

    def __init__(self, label: str, deliveries: Sequence[Delivery]) -> None:
        stored = [one.submission for one in deliveries if one.submission]
        title = f"Submitted to {label}"
        track, *others = {one.address.track for one in deliveries}
        if track and not others:
            title += f", track {track}"
        if len(stored) < len(deliveries):
            title += f": {len(stored)} stored, {len(deliveries) - len(stored)} refused"
        super().__init__(title, stored, by_track=bool(others))
        self.deliveries = deliveries
        self.refused = [one for one in deliveries if one.submission is None]
        self.problems = [problem for one in deliveries for problem in one.problems]

    def to_json(self) -> dict[str, Any]:
        refused = [
            {"file": one.file, "team": one.address.team, "track": one.address.track}
            | {"problems": [problem.to_json() for problem in one.problems]}
            for one in self.refused
        ]
        return super().to_json() | {"refused": refused}

    def to_rows(self) -> list[dict[str, Cell]]:
        return list(map(describe_delivery, self.deliveries))


def submit(
    gold: Gold,
    run: RunInput | Iterable[PathInput],
    *,
    team: str | None = None,
    name: str | None = None,
    pattern: str | None = None,
    time: str | datetime | None = None,
    given: str | None = None,
    progress: Progress = be_quiet,
    **options: Unpack[ReadingOptions],
) -> Receipts:
    """Check a run, or a list of paths, against a task's split or track, and store what passes.

    `pattern` finds the groups `team`, `track` and `name` in each file's name. `time` is when the
    runs arrived, in UTC unless it says otherwise. `given` is "entities" or "nothing": what the
    team was handed beside the texts. A single run that is refused raises `RefusedError`; in a
    list, it is reported and the others go on. The name of a stored run enters it in a track.
    """
    reading = parse_reading(**options)
    intake = Intake(gold, reading, team=team, name=name, pattern=pattern, time=time, given=given)
    label = gold.task.name if gold.task and gold.means_all_tracks else gold.corpus.name
    if isinstance(run, Iterator | set):
        run = list(run)
    paths = list(map(find_path, run)) if isinstance(run, list | tuple) else []
    if paths and all(paths):
        deliveries = []
        for done, path in enumerate(filter(None, paths)):
            progress("Checking", done, len(paths))
            deliveries.append(intake.deliver(path))
        return Receipts(label, deliveries)
    with TemporaryDirectory(prefix="harness-submit-") as scratch:
        delivery = intake.deliver(_make_file(run, gold, reading, Path(scratch)))
    if delivery.submission is None:
        raise RefusedError(delivery.problems)
    return Receipts(label, [delivery])


def list_submissions(
    task: str | Gold, *, track: str | None = None, workspace: PathInput = "."
) -> Submissions:
    """The submissions to `NAME`, `NAME:SPLIT` or a loaded task, withdrawn ones too.

    A task with tracks gives those of every track, unless `track` names one.
    """
    if isinstance(task, Gold):
        track, workspace = track or (task.track.name if task.track else None), task.workspace.root
    task = _name_task(task)
    found, split = Workspace(Path(workspace)).find_task(task)
    label, splits = f"{found.name}:{split}", [split]
    chosen = None if track is None else found.find_track(track)
    if found.tracks and ":" not in task:
        label = found.name
        splits = list(dict.fromkeys([split, *(one.split for one in found.tracks.values())]))
    stored = [
        submission
        for split in splits
        for submission in store.load_submissions(
            store.locate_store(Path(workspace), found.name, split)
        )
        if chosen is None or submission.track == chosen.name
    ]
    if chosen:
        label += f" (track {chosen.name})"
    by_track = chosen is None and any(submission.track for submission in stored)
    return Submissions(f"Submissions to {label}", stored, by_track)


def withdraw(
    task: str | Gold, number: int, *, track: str | None = None, workspace: PathInput = "."
) -> Submission:
    """Take a submission off its board, without erasing it."""
    stored = list_submissions(task, track=track, workspace=workspace).submissions
    found = [submission for submission in stored if str(submission.number) == str(number)]
    task = _name_task(task)
    if not found:
        raise HarnessError(
            f"{task} has no submission {number}. "
            f"List them with: harness submissions list --task {task}"
        )
    if len(found) > 1:
        raise HarnessError(
            f"each split numbers its own submissions, and {len(found)} have the number {number}. "
            "Add --track, or name the split."
        )
    return store.withdraw(found[0])


def _name_task(task: str | Gold) -> str:
    if isinstance(task, str):
        return task
    if not isinstance(task, Gold) or task.task is None:
        raise HarnessError(
            "only a task has submissions. Give its name, or harness.load_task(NAME)."
        )
    return task.task.name if task.means_all_tracks else f"{task.task.name}:{task.split}"


def _make_file(run: RunInput, gold: Gold, reading: Reading, scratch: Path) -> Path:
    """The run's path or, for a run in memory, a file that has it placed on the gold's texts."""
    if path := find_path(run):
        return path
    _, corpus = Inputs(gold, reading).pair(run)
    assert isinstance(corpus, Corpus)
    # The file keeps the background texts, and its types are mapped only when it is read.
    everything = gold.keep_background().check()
    placement = everything.place(corpus, reading._replace(type_map=()), ignore_types=True)
    placed = placement.run
    if placement.coverage.share < 1:
        sent, sides = set(corpus.ids), filter(None, (placed.entities, placed.unplaced))
        annotated = {document for side in sides for document in side.document.tolist()}
        placed = placed.select(
            [d for d, id_ in enumerate(placed.ids) if id_ in sent or d in annotated]
        )
    write_corpus(placed, scratch / "run.jsonl", "jsonl")
    return scratch / "run.jsonl"
