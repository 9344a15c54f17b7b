"""Checks gold and runs, and puts a run's entities on the gold's documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from harness.formats.options import Reading
from harness.formats.read import read_run
from harness.model.arrays import Ints
from harness.model.corpus import Corpus, Unit
from harness.model.problems import Findings, Problem, RefusedError, Severity
from harness.validation.coverage import Coverage, measure_coverage
from harness.validation.gold_copy import check_gold_copy
from harness.validation.moving import give_texts, list_covered, move_to_gold
from harness.validation.offsets import ABOUT_EDGES, check_gold_offsets, check_run_offsets
from harness.validation.pairing import pair_documents
from harness.validation.tidying import tidy
from harness.validation.types import check_types, find_type, map_types, name_types
from harness.validation.unlisted import add_unlisted
from harness.validation.unplaced import (
    excuse_bad_offsets,
    place_gold_mentions,
    place_in_texts,
    report_unplaced,
)

if TYPE_CHECKING:
    from harness.validation.shifts.repairing import Repair


@dataclass(frozen=True)
class Placement:
    """`run` has the gold's documents and texts. All entities of both are coded by the same types.

    `run.unplaced` is `None`, or has a row for each false positive that fits nowhere in the text.
    """

    gold: Corpus
    run: Corpus
    problems: tuple[Problem, ...]
    coverage: Coverage
    mentions: str | None = None
    """`all` or `ordered`: how mentions without offsets were placed, if the run has any."""
    unlisted: int = 0
    """How many documents, at the end of both, are added because only the run names them."""

    @property
    def unparsed(self) -> int:
        """How many of a language model's answers could not be parsed."""
        return sum(problem.count for problem in self.problems if problem.code == "unparsed-answer")


class CheckedGold:
    """Gold that has been checked once, for any number of runs to be placed on.

    `types`, `aliases` and `task_reading` are a task's. With `part`, only that part is scored, and
    a run may cover either it or the whole. Raises `RefusedError` if the gold itself is faulty.
    """

    def __init__(
        self,
        gold: Corpus,
        *,
        types: Sequence[str] = (),
        aliases: Mapping[str, str] | None = None,
        task_reading: Reading | None = None,
        part: str | None = None,
        as_is: bool = False,
    ) -> None:
        self.aliases, self.part, self.as_is = aliases or {}, part, as_is
        self._task_reading, self._declares_types = task_reading, bool(types)
        findings = Findings(gold.problems)
        if gold.scheme is None:
            check_gold_offsets(gold, findings, as_is=as_is)
        gold = place_gold_mentions(gold, task_reading and task_reading.mentions, findings)
        names = {name: name for name in gold.types}
        if types:
            names = name_types(gold, tuple(types), self.aliases, findings, is_gold=True)
        self.types = tuple(sorted({*types, *names.values()}))
        gold = gold.retype(names, self.types)
        self.gold = gold.with_entities(tidy(gold, findings))
        # Where the gold's spans begin and end is its authors' choice.
        kept = [problem for problem in findings.problems if problem.code not in ABOUT_EDGES]
        self.problems = tuple(replace(problem, in_gold=True) for problem in kept)
        if any(problem.severity is Severity.ERROR for problem in self.problems):
            raise RefusedError(self.problems)

    @property
    def scored(self) -> Corpus:
        """The gold's documents that count."""
        return self._keep_scored(self.gold)

    def complete(self, reading: Reading) -> Reading:
        """A run's options, with those that it leaves open taken from the gold and its task."""
        return reading.for_run(self.gold, self._task_reading)

    def read(self, path: Path, reading: Reading) -> Corpus:
        """A run, read by the completed options."""
        return read_run(path, self.complete(reading))

    def find_type(self, name: str) -> str | None:
        """The gold's own spelling of a type."""
        return find_type(name, self.types, self.aliases)

    def place(
        self,
        run: Corpus,
        reading: Reading = Reading(),
        *,
        narrow: bool = False,
        ignore_types: bool = False,
    ) -> Placement:
        """Raises `RefusedError`, with every problem found, if the run cannot be scored.

        Of `reading`, the map of types and the rule for mentions apply here. With `narrow`, a lone
        one-document file is placed on that document only. With `ignore_types`, the run's types
        need not be the gold's.
        """
        findings = Findings(excuse_bad_offsets(run.problems) if self.as_is else run.problems)
        if reading.type_map or self._task_reading:
            reading = self.complete(reading)
            run = map_types(run, dict(reading.type_map), findings)
        try:
            located = self._locate(run, reading, findings, narrow=narrow)
        except RefusedError as error:
            # What follows from lines that could not be read would only mislead.
            findings.refuse_on_error()
            raise RefusedError((*findings.problems, *error.problems)) from None
        # Label ids on both sides take their names from one list, so they cannot be misnamed.
        shares_labels = bool(reading.labels) and run.ids is self.gold.ids
        must_agree = not (ignore_types or shares_labels)
        gold, placed = self._share_types(located.gold, located.run, findings, must_agree)
        placed = placed.with_entities(tidy(placed, findings))
        if not (len(run.entities) or run.unplaced or findings.has_error):
            message = "the run holds no entities. If it should, check how it was written."
            findings.warn("no-entities", message, run.files[0] if len(run) else None)
        findings.refuse_on_error()
        report_unplaced(placed, findings)
        gold, placed = self._keep_scored(gold), self._keep_scored(placed)
        check_gold_copy(gold, placed, findings)
        return replace(located, gold=gold, run=placed, problems=findings.problems + self.problems)

    def repair(self, run: Corpus) -> "Repair":
        """The moves that undo a run's shifted offsets and trim its spans."""
        from harness.validation.shifts.repairing import Repair, repair_offsets

        if run.scheme is not None or run.has_copied_texts:
            return Repair(run, {}, {})
        gold = add_unlisted(self.gold, run, self.part)
        partners = pair_documents(gold, run, Findings())
        return repair_offsets(gold, give_texts(gold, run, partners), partners)

    def _locate(
        self, run: Corpus, reading: Reading, findings: Findings, *, narrow: bool
    ) -> Placement:
        """The run on the gold's documents, still with its own types. Problems go to `findings`."""
        gold, as_is = self.gold, self.as_is
        if run.ids is gold.ids and run.unplaced is None:
            # They were read together, from one file or from two lists of tags.
            return Placement(gold, run, (), Coverage(len(gold), len(gold)))
        if not run.annotated:
            message = 'it holds texts but no annotations, such as "entities". Give the run itself.'
            raise RefusedError.because("empty-input", message, run.files[0] if len(run) else None)
        gold = add_unlisted(gold, run, self.part)
        partners = pair_documents(gold, run, findings)
        fitted, rule = run, None
        if run.scheme is None:
            fitted = give_texts(gold, run, partners)
            if not run.has_copied_texts:
                fitted = check_run_offsets(gold, fitted, partners, findings, as_is=as_is)
            find_type = self.find_type if self.types else None
            fitted, rule = place_in_texts(
                run, fitted, partners, reading.mentions, findings, find_type=find_type, as_is=as_is
            )
        expected = self._list_expected(gold)
        covered = list_covered(gold, fitted, partners, expected)
        placed = move_to_gold(gold, fitted, partners, covered, findings, as_is=as_is)

        is_one_document = run.lone and (len(run) == 1 or run.unit is Unit.SENTENCE)
        if narrow and is_one_document and len(covered) == 1 < len(gold):
            only = covered.tolist()
            message = f"the file is for one document, so only {gold.label(only[0])} is used."
            findings.note("one-document", message, run.files[0])
            return Placement(gold.select(only), placed.select(only), (), Coverage(1, 1), rule)
        is_listed = expected < len(self.gold)
        coverage = measure_coverage(gold, run, expected[is_listed], covered, findings)
        return Placement(gold, placed, (), coverage, rule, int(np.count_nonzero(~is_listed)))

    def _share_types(
        self, gold: Corpus, run: Corpus, findings: Findings, must_agree: bool
    ) -> tuple[Corpus, Corpus]:
        """Both, coded by the gold's types and by any others that the run has."""
        if run.types == self.types:
            return gold, run
        names = {name: name for name in run.types}
        if self.types:
            names = name_types(run, self.types, self.aliases, findings)
        types = tuple(sorted({*self.types, *names.values()}))
        gold, run = gold.retype({}, types), run.retype(names, types)
        if self.types and types != self.types and must_agree:
            check_types(
                gold, run, self.types, findings, declared=self._declares_types, as_is=self.as_is
            )
        return gold, run

    def _list_expected(self, corpus: Corpus) -> Ints:
        """The documents that a run should have: the part's, background texts included."""
        if self.part is None:
            return np.arange(len(corpus))
        return np.flatnonzero([part == self.part for part in corpus.parts])

    def _keep_scored(self, corpus: Corpus) -> Corpus:
        if self.part is None and not corpus.background:
            return corpus
        hidden = corpus.background or [False] * len(corpus)
        return corpus.select([d for d in self._list_expected(corpus).tolist() if not hidden[d]])
