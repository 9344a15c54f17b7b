"""Checks a run against the gold, and writes a repaired copy of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from harness.api.gold import (
    GoldInput,
    GoldOptions,
    Inputs,
    PathInput,
    RunInput,
    find_path,
    name_runs,
)
from harness.api.keywords import split_keywords
from harness.files.saving import check_destination, save
from harness.files.source import Source, name_run
from harness.formats.options import Reading, ReadingOptions, parse_reading
from harness.model.corpus import Corpus
from harness.model.problems import HarnessError, Problem, RefusedError
from harness.render.report import Report
from harness.render.tables.sheet import Sheet, to_csv
from harness.render.tables.validation import list_moves, tabulate_checks, tabulate_repair
from harness.scoring.result import SCHEMA
from harness.scoring.scorer import Scorer
from harness.validation.checked_run import CheckedRun
from harness.validation.placement import CheckedGold

if TYPE_CHECKING:
    from harness.validation.shifts.repairing import Repair


class ValidateOptions(GoldOptions, ReadingOptions, total=False):
    """The keywords of `validate`, which are the options of `harness validate`."""


class RepairedCopy(NamedTuple):
    path: Path
    moves_path: Path
    """A CSV file that lists each entity that moved or was left."""
    check: CheckedRun
    repair: "Repair"


@dataclass(frozen=True, repr=False)
class Validation(Report):
    """What `validate` found in a run and, if it wrote a repaired copy, in that."""

    gold: str
    run: CheckedRun
    copy: RepairedCopy | None = None

    @property
    def valid(self) -> bool:
        """Whether the run can be scored or, if a copy was written, whether that can."""
        return self._checks[-1].valid

    @property
    def problems(self) -> Sequence[Problem]:  # type: ignore[override]
        """The run's own. The copy's are in `copy.check.problems`."""
        return self.run.problems

    @property
    def _checks(self) -> list[CheckedRun]:
        return [self.run, self.copy.check] if self.copy else [self.run]

    def tabulate(self) -> list[Sheet]:
        checks = tabulate_checks(self._checks, self.gold)
        if self.copy and (self.copy.repair.moves or self.copy.repair.left):
            return [tabulate_repair(self.copy.repair), checks]
        return [checks]

    def to_json(self) -> dict[str, Any]:
        described = {"schema": SCHEMA, "gold": self.gold, **self.run.to_json()}
        if self.copy:
            counts = {"moved": len(self.copy.repair.moves), "left": len(self.copy.repair.left)}
            described["fix"] = self.copy.check.to_json() | counts
        return described

    def to_rows(self) -> list[dict[str, Any]]:
        sheet = tabulate_checks(self._checks, self.gold)
        return [
            dict(zip(sheet.columns, row, strict=True))
            | {"coverage": check.coverage and check.coverage.share}
            for row, check in zip(sheet.rows, self._checks, strict=True)
        ]


def validate(
    gold: GoldInput,
    run: RunInput,
    *,
    fix: PathInput | None = None,
    force: bool = False,
    ignore_types: bool = False,
    **options: Unpack[ValidateOptions],
) -> Validation:
    """Make the checks that `score` makes. The gold's texts suffice, so it may be a blind set.

    A faulty run raises nothing: the result's `valid` is false, and its `problems` say why. `fix`
    names a file, folder or zip for a copy with shifts undone and spans trimmed, which only `force`
    lets replace anything. No copy is written of a run that cannot be read or paired with the gold.
    """
    where, keywords = split_keywords(options, GoldOptions, ReadingOptions)
    inputs = Inputs(gold, parse_reading(**keywords), **where)
    found, given = inputs.pair(run)
    checked, rules = found.check(), found.complete_rules()
    # Only scoring can tell whether the run's codes are of the gold's kind.
    checks_codes = rules.concepts and checked.gold.entities.concepts
    scorer = Scorer(checked, rules, workspace=found.workspace.root) if checks_codes else None
    untyped = ignore_types or bool(rules.ignore_types)
    checker = _Checker(checked, scorer, inputs.reading_of(given), untyped)
    if fix is not None:
        for place in Path(fix), _name_moves(Path(fix)):
            check_destination(place, inputs=inputs.list_paths(found, run), force=force)
    [name] = name_runs([run])
    corpus, check = checker.check(given, name)
    if fix is None or corpus is None:
        return Validation(found.label, check)
    source = find_path(given) or find_path(run)
    if source is None:
        raise HarnessError("--fix copies a run's files, and this run has none. Give its path.")
    return Validation(found.label, check, checker.copy(corpus, source, Path(fix), force=force))


class _Checker(NamedTuple):
    checked: CheckedGold
    scorer: Scorer | None
    reading: Reading
    ignore_types: bool

    def check(self, run: Corpus | Path, name: str) -> tuple[Corpus | None, CheckedRun]:
        """The run as it was read, if it could be, and what was found in it."""
        corpus, reading = None, self.reading
        try:
            corpus = self.checked.read(run, reading) if isinstance(run, Path) else run
            if self.scorer:
                placement = self.scorer.score(corpus, reading, narrow=True).placement
            else:
                placement = self.checked.place(
                    corpus, reading, narrow=True, ignore_types=self.ignore_types
                )
        except RefusedError as error:
            return corpus, CheckedRun.from_refusal(name, corpus, error)
        return corpus, CheckedRun.from_placement(name, corpus, placement)

    def copy(
        self, run: Corpus, source: Path, destination: Path, *, force: bool
    ) -> RepairedCopy | None:
        """Write the repaired copy of a run that was read from `source`, and check it."""
        from harness.validation.fixing import write_repaired

        try:
            repair = self.checked.repair(run)
        except RefusedError:
            return None
        reading = self.checked.complete(self.reading)
        files = Source(source, reading.encoding)
        path = write_repaired(files, reading, run, repair, destination, force=force)
        save(to_csv(list_moves(repair)).encode(), _name_moves(destination), force=force)
        # A file in conlleval's layout is its own gold, and has no offsets to move.
        is_own_gold = run.ids is self.checked.gold.ids
        _, check = self.check(run if is_own_gold else path, name_run(path))
        return RepairedCopy(path, _name_moves(destination), check, repair)


def _name_moves(copy: Path) -> Path:
    """Beside the copy, where no reader takes it for part of the run."""
    return Path(f"{copy}.moves.csv")
