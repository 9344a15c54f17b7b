"""Takes in many runs at once: finds each one's team and track, and stores those that pass."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness.formats.options import Reading
from harness.leaderboard.store import Store
from harness.leaderboard.submissions import Submission, parse_given
from harness.model.problems import HarnessError, Problem, RefusedError, Severity, suggest
from harness.tasks.gold import Gold, open_task
from harness.validation.placement import CheckedGold


class Address(NamedTuple):
    """Whose run it is, for which track, and under which name. These are a pattern's groups."""

    team: str | None
    track: str | None
    name: str | None


class Delivery(NamedTuple):
    """What became of one run. `submission` is `None` if it was refused."""

    file: str
    address: Address
    problems: Sequence[Problem]
    submission: Submission | None = None
    is_new: bool = True
    """False if the team had sent these bytes before."""


class Intake:
    """Raises `HarnessError` for options that could address no run."""

    def __init__(
        self,
        gold: Gold,
        reading: Reading,
        *,
        team: str | None,
        name: str | None,
        pattern: str | None,
        time: str | datetime | None,
        given: str | None,
    ) -> None:
        if not isinstance(gold, Gold) or gold.task is None:
            raise HarnessError("only a task takes submissions. Give harness.load_task(NAME).")
        if gold.is_narrowed:
            raise HarnessError("a submission is for a whole split or a track. Leave out --part.")
        self._gold, self._task, self._reading = gold, gold.task, reading
        self._time, self._given = _parse_time(time), parse_given(given)
        team, name = (None if text is None else str(text) for text in (team, name))
        self._stated = Address(team, gold.track.name if gold.track else None, name)
        self._pattern = _compile_pattern(pattern, self._stated)
        if team is None and "team" not in self._pattern.groupindex:
            raise HarnessError("a run needs a team. Give --team, or a --pattern with that group.")
        if gold.means_all_tracks and "track" not in self._pattern.groupindex:
            first, *others = self._task.tracks
            if others:
                raise HarnessError(
                    f"{self._task.name} has the tracks {', '.join(self._task.tracks)}. Choose one "
                    f"with --track, or submit outside the tracks, to {gold.label}."
                )
            self._stated = self._stated._replace(track=first)
        self._stores: dict[str | None, tuple[Store, CheckedGold]] = {}

    def deliver(self, path: Path) -> Delivery:
        """Raises only for a fault of the gold or of the store, which is not the team's."""
        match = self._pattern.search(path.name)
        groups = match.groupdict() if match else {}
        address = self._stated._replace(**groups)
        # Of the pattern's groups, only the run's own name may stay empty.
        if not match or not all(text for group, text in groups.items() if group != "name"):
            message = "the file's name does not fit --pattern. Rename it, or submit it on its own."
            return _refuse(path, address, "unmatched-name", message)
        try:
            address = address._replace(track=address.track and self._find_track(address.track))
        except HarnessError as error:
            return _refuse(path, address, "unknown-track", str(error))
        store, checked = self._open(address.track)
        send = partial(store.submit, checked, team=address.team or "", time=self._time)
        try:
            if not path.exists() and (stored := store.find_to_copy(str(path))):
                receipt = send(
                    stored.path,
                    name=address.name or stored.name,
                    reading=stored.reading,
                    given=self._given or stored.given,
                    record=stored.record,
                )
            else:
                receipt = send(path, name=address.name, reading=self._reading, given=self._given)
        except RefusedError as error:
            # A receipt must not show where the organiser keeps the team's file.
            problems = [
                replace(problem, file=path.name) if problem.file == str(path) else problem
                for problem in error.problems
            ]
            return Delivery(path.name, address, problems)
        return Delivery(path.name, address, receipt.problems, receipt.submission, receipt.is_new)

    def _find_track(self, name: str) -> str:
        """File names often have underscores where a track's name has dashes, or the reverse."""
        tracks = self._task.tracks
        alike = [own for own in tracks if own.replace("_", "-") == name.replace("_", "-")]
        return alike[0] if len(alike) == 1 else self._task.find_track(name).name

    def _open(self, track: str | None) -> tuple[Store, CheckedGold]:
        if track not in self._stores:
            gold = self._gold
            if track and not gold.track:
                spec = self._task.name if gold.means_all_tracks else gold.label
                gold = open_task(gold.workspace, spec, track=track)
            self._stores[track] = Store(gold), gold.check()
        return self._stores[track]


def _refuse(path: Path, address: Address, code: str, message: str) -> Delivery:
    return Delivery(path.name, address, [Problem(code, Severity.ERROR, path.name, None, message)])


def _compile_pattern(pattern: str | None, stated: Address) -> re.Pattern[str]:
    """Without a pattern, one that fits every name and finds nothing."""
    try:
        compiled = re.compile(pattern or "")
    except (re.error, TypeError) as error:
        raise HarnessError(f"--pattern is not a regular expression: {error}.") from error
    if pattern is not None and not compiled.groupindex:
        raise HarnessError("--pattern needs a named group, such as (?P<team>[^_]+).")
    for group in compiled.groupindex:
        if group not in Address._fields:
            hint = suggest(group, Address._fields)
            raise HarnessError(f"--pattern has the unknown group {group}. {hint}")
        if getattr(stated, group) is not None:
            raise HarnessError(f"both --pattern and --{group} give the {group}. Keep one.")
    return compiled


def _parse_time(time: str | datetime | None) -> datetime:
    if time is None:
        return datetime.now(UTC)
    try:
        parsed = datetime.fromisoformat(str(time).strip())
    except ValueError:
        message = f"--time cannot be {time}. Write it as 2027-03-15T23:59+01:00."
        raise HarnessError(message) from None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
