"""Keeps submissions, each in a folder `submissions/TASK/SPLIT/NUMBER/` of the workspace.

Writers take turns under a lock. Every change is written out of sight, flushed to the disk, and then
made by one rename, so readers need no lock and an interruption leaves the store as it was.
"""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from harness.files.saving import save
from harness.files.source import Source, spell_for_system
from harness.files.staging import make_ignored_folder
from harness.formats.detect import list_contents
from harness.formats.options import Reading
from harness.leaderboard.admission import check_dates, check_run
from harness.leaderboard.eligibility import select_counted
from harness.leaderboard.submissions import (
    RUN_FOLDER,
    SUBMISSION_FILE,
    SUBMISSION_FORMAT,
    Given,
    Submission,
    digest_file,
    fold_team,
    load_submission,
)
from harness.model.problems import HarnessError, Problem, RefusedError, suggest
from harness.tasks.gold import Gold
from harness.tasks.task import Counted
from harness.validation.placement import CheckedGold

LONGEST_NAME = 200


class Receipt(NamedTuple):
    submission: Submission
    is_new: bool
    """False if the entrant had sent these bytes before."""
    problems: tuple[Problem, ...]
    """The run's own warnings. They tell nothing of the gold's annotations."""


class Store:
    """The submissions to a task's split, for the gold's track or for none."""

    def __init__(self, gold: Gold) -> None:
        if gold.task is None or gold.split is None:
            raise HarnessError("only a task has submissions. Give --task NAME.")
        self._gold = gold
        self._track = gold.track.name if gold.track else None
        self.folder = locate_store(gold.workspace.root, gold.task.name, gold.split)

    def load(self) -> list[Submission]:
        """Every submission, withdrawn ones too, by number."""
        return [one for one in load_submissions(self.folder) if one.track == self._track]

    def list_current(self) -> list[Submission]:
        """Those that were neither withdrawn nor, for a system's run, made again."""
        return select_counted(self.load(), Counted.ALL)

    def find(self, name: str) -> Submission:
        """As `find_seeds`, but the first seed alone."""
        return self.find_seeds(name)[0]

    def find_seeds(self, name: str) -> list[Submission]:
        """The current runs of the row with this name, or this label: `TEAM: NAME #NUMBER`.

        They are several only for a system's seeds, of which `NAME seed=0` chooses one.
        """
        current = self.list_current()
        rows = _find_rows(current, name)
        if len(rows) > 1:
            names = " or ".join(repr(f"{one.team}: {one.name} #{one.number}") for one, *_ in rows)
            raise HarnessError(f"{len(rows)} stored runs are named {name}. Give {names}.")
        if rows:
            return rows[0]
        for store in self.list_neighbours():
            if _find_rows(store.list_current(), name):
                advice = f"Give --track {store._track}" if store._track else "Leave out --track"
                raise HarnessError(f"{name} is a stored run of {store._gold.label}. {advice}.")
        hint = suggest(name, [one.name for one in current])
        raise HarnessError(
            f"{name} is neither a path nor a stored run of {self._gold.label}. {hint}"
        )

    def find_to_copy(self, name: str) -> Submission | None:
        """The run with this name on the same split outside the tracks, or else in this store."""
        for store in (Store(self._gold._replace(track=None)), self):
            runs = [run for row in _find_rows(store.list_current(), name) for run in row]
            if len(runs) > 1:
                names = " or ".join(
                    repr(f"{one.team}: {one.seed_name} #{one.number}") for one in runs
                )
                message = f"{len(runs)} stored runs are named {name}. Give {names}."
                raise RefusedError.because("ambiguous-run", message)
            if runs:
                runs[0].verify()
                return runs[0]
        return None

    def list_neighbours(self) -> list["Store"]:
        """The stores of the task's tracks, and that of this split outside the tracks."""
        gold = self._gold
        assert gold.task
        golds = [gold._replace(split=one.split, track=one) for one in gold.task.tracks.values()]
        return list(map(Store, [*golds, gold._replace(track=None)]))

    def submit(
        self,
        checked: CheckedGold,
        run: Path,
        *,
        team: str,
        name: str | None = None,
        reading: Reading = Reading(),
        given: Given | None = None,
        time: datetime | None = None,
        record: Mapping[str, Any] | None = None,
    ) -> Receipt:
        """Check a run against the gold and store it, or raise and store nothing.

        The same bytes, read the same way, from the same entrant are stored once: sending them again
        makes them its latest, and undoes a withdrawal. A run with a `record`, which must be JSON,
        is a system's, and neither dates nor the limit apply to it. Withdrawn runs count towards
        the limit, as their scores may be known.
        """
        time = time or datetime.now(UTC)
        if record is None:
            check_dates(self._gold.track, time)
        source = Source(run, reading.encoding)
        if run.is_dir():  # Refuses a folder that is no run, before all of it is copied.
            list_contents(source, reading=reading._replace(is_run=True))
        team, name = _tidy_name(team, "team"), _tidy_name(name or source.name, "run")
        with _stage(self.folder) as staged:
            earlier = load_submissions(self.folder)
            digests = _copy_run(run, source, staged / RUN_FOLDER)
            new = Submission(
                folder=staged,
                number=1 + max((other.number for other in earlier), default=0),
                turn=1 + max((other.turn for other in earlier), default=0),
                team=next((s.team for s in earlier if fold_team(s.team) == fold_team(team)), team),
                name=name,
                track=self._track,
                time=_spell_time(time),
                file=next(iter(digests)),
                digests=digests,
                reading=Reading.from_json(reading.to_json()),
                given=given,
                record=None if record is None else json.loads(json.dumps(record)),
            )
            # The copy is what is checked, as the original may change meanwhile.
            problems = check_run(self._gold, checked, new)
            own = [one for one in earlier if (one.track, one.entrant) == (new.track, new.entrant)]
            for same in own:
                if (same.digest, same.reading) == (new.digest, new.reading):
                    return Receipt(_renew(same, new, own), False, problems)
            limit = self._gold.submission_limit
            if record is None and limit is not None and len(own) >= limit:
                raise RefusedError.because(
                    "submission-limit",
                    f"{new.team} has reached the limit of {limit} for {self._gold.label}, which "
                    "counts withdrawn submissions too. The organiser can raise it in task.toml.",
                )
            _describe(new, staged)
            stored = replace(new, folder=self.folder / f"{new.number:04}")
            _move(staged, stored.folder)
            return Receipt(stored, True, problems)


def locate_store(workspace: Path, task: str, split: str) -> Path:
    return workspace / "submissions" / task / split


def load_submissions(folder: Path) -> list[Submission]:
    """Every submission to one split, for any track, by number."""
    folders = [inner for inner in folder.glob("[0-9]*") if inner.name.isdecimal()]
    return sorted(map(load_submission, folders), key=lambda submission: submission.number)


def withdraw(submission: Submission) -> Submission:
    """Take a submission off the board. Its files stay."""
    with _stage(submission.folder.parent) as staged:
        latest = load_submission(submission.folder)
        time = latest.withdrawn or _spell_time(datetime.now(UTC))
        return _update(replace(latest, withdrawn=time), staged)


def _find_rows(current: list[Submission], name: str) -> list[list[Submission]]:
    """For each row of the board that this name may mean, the runs that it means, by seed."""
    rows: dict[str | int, list[Submission]] = {}
    for one in current:
        rows.setdefault(one.system or one.number, []).append(one)
    found = []
    for row in rows.values():
        if any(name in _list_names(one, one.row_name) for one in row):
            found.append(sorted(row, key=lambda one: one.seed or 0))
        else:
            found += [[one] for one in row if name in _list_names(one, one.seed_name)]
    return found


def _list_names(submission: Submission, name: str) -> list[str]:
    names = [name, f"{submission.team}: {name}"]
    return [*names, *(f"{name} #{submission.number}" for name in names)]


@contextmanager
def _stage(folder: Path) -> Iterator[Path]:
    """Holds a split's lock, and gives an empty folder that readers pass over."""
    from filelock import FileLock

    staged = folder / ".staged"
    make_ignored_folder(folder.parents[1])
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        shutil.rmtree(staged, ignore_errors=True)
        try:
            staged.mkdir()
            yield staged
        finally:
            shutil.rmtree(staged, ignore_errors=True)


def _copy_run(run: Path, source: Source, folder: Path) -> dict[str, str]:
    """The digest of each copy by its name, the run's own first.

    A folder becomes a zip, and a file takes along the text that lies beside it.
    """
    folder.mkdir()
    names = [f"{source.name}.zip"] if run.is_dir() else [source.label, *source.beside]
    copy, *texts = paths = [folder / spell_for_system(name) for name in names]
    if run.is_dir():
        save(source.read_all(), copy)
    else:
        shutil.copyfile(run, copy)
    for name, path in zip(names[1:], texts, strict=True):
        path.write_bytes(source.read_bytes(name))
    return dict(zip(names, map(digest_file, paths), strict=True))


def _renew(same: Submission, new: Submission, own: list[Submission]) -> Submission:
    """Make a stored submission whole, standing and, unless backdated, its entrant's latest."""
    renewed = replace(same, record=new.record, given=new.given or same.given)
    try:
        same.verify()
    except RefusedError:
        same.path.parent.mkdir(exist_ok=True)
        for file in new.digests:
            _move(new.locate(file), same.locate(file))
        renewed = replace(renewed, file=new.file, digests=new.digests)
    if new.time < same.arrival[0]:  # The organiser corrects its time.
        return _update(replace(renewed, time=new.time, renewed=None, withdrawn=None), new.folder)
    is_latest = same.arrival == max(other.arrival for other in own)
    is_later = new.time > same.arrival[0]
    if is_later or same.withdrawn or not is_latest or same.version != new.version:
        renewed = replace(renewed, turn=new.turn, renewed=new.time, withdrawn=None)
    return _update(renewed, new.folder)


def _describe(submission: Submission, folder: Path) -> Path:
    content = {"format": SUBMISSION_FORMAT, **submission.to_json()}
    (folder / SUBMISSION_FILE).write_text(json.dumps(content, indent=1) + "\n")
    return folder / SUBMISSION_FILE


def _update(submission: Submission, staged: Path) -> Submission:
    _move(_describe(submission, staged), submission.folder / SUBMISSION_FILE)
    return submission


def _move(staged: Path, target: Path) -> None:
    for path in (*staged.rglob("*"), staged):
        _flush(path)
    staged.replace(target)
    _flush(target.parent)


def _flush(path: Path) -> None:
    if path.is_dir() and os.name == "nt":  # Windows cannot open a folder.
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _tidy_name(name: str, of: str) -> str:
    # In an ASCII locale, the bytes of a name on the command line reach us as surrogates.
    name = " ".join(name.encode(errors="surrogateescape").decode(errors="replace").split())
    if not fold_team(name) or len(name) > LONGEST_NAME:
        message = f"the {of} needs a name of 1 to {LONGEST_NAME} characters."
        raise RefusedError.because("bad-name", message)
    return name


def _spell_time(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="seconds")
