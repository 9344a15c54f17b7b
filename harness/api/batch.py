"""Carries out the planned runs of one call of `harness.run`, but for those that are finished."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from harness.api.rank import rank
from harness.api.run_reports import CrossValidation, RunReport, StoredRun
from harness.execution.answers import make_run
from harness.execution.experiments import Experiment, PlannedRun, keep_model
from harness.execution.folds import FoldedRun, Folds, keep_outcome, load_outcome
from harness.execution.jobs import Job, Outcome
from harness.execution.models import MODEL_FILE, check_model_folder, read_manifest
from harness.execution.outputs import Outputs
from harness.execution.processes import (
    Channels,
    Runner,
    follow_jobs,
    has_checkpoints,
    remove_checkpoints,
)
from harness.execution.repeats import begin_repeat, end_repeat, is_being_repeated
from harness.formats.write import write_corpus
from harness.leaderboard.store import Store, withdraw
from harness.leaderboard.submissions import Submission
from harness.model.corpus import Corpus
from harness.model.problems import HarnessError, Problem, RefusedError
from harness.validation.offsets import ABOUT_EDGES


class Batch:
    """A job that fails is noted in `failures`, and the others go on."""

    def __init__(
        self, experiment: Experiment, outputs: Outputs, runner: Runner, channels: Channels
    ) -> None:
        self._experiment, self._outputs = experiment, outputs
        self._runner, self._channels = runner, channels
        self._problems: list[Problem] = []
        self.failures: list[str] = []

    def fail(self, error: Exception) -> None:
        self.failures.append(str(error))
        self._channels.tell(f"error: {error}")

    def submit(self, plan: Sequence[PlannedRun], team: str | None) -> RunReport:
        """Store each run as soon as it is finished, then rank."""
        store = Store(self._experiment.gold)
        by_arrival = sorted(store.load(), key=lambda submission: submission.arrival)
        earlier = {_identify_job(s.record): s for s in by_arrival if s.record}
        self._check_run_folders(plan)
        finished, waiting = [], []
        for planned in plan:
            submission = earlier.get(
                (planned.job.fingerprint, self._experiment.spell_command(planned))
            )
            run = self._read_finished(planned, submission)
            if submission and run is not None:
                finished.append((planned, submission, run))
            else:
                waiting.append(self._add_model(planned))
        stored: list[StoredRun] = []

        def store_run(planned: PlannedRun, file: Path, record: Any, *, is_new: bool) -> int:
            receipt = store.submit(
                self._experiment.checked,
                file,
                team=team or planned.configuration.name,
                name=planned.label,
                record=record,
            )
            number = receipt.submission.number
            self._withdraw_other_names(store, receipt.submission)
            stored.append(StoredRun(planned.label, number, record, is_new))
            # Where given entities begin and end is not the system's doing.
            ignored = ABOUT_EDGES if planned.given else ()
            self._problems += [p for p in receipt.problems if p.code not in ignored]
            return number

        def keep(index: int, outcome: Outcome) -> None:
            planned = waiting[index]
            run = make_run(planned.job.texts or (), outcome.answers, planned.configuration.name)
            with TemporaryDirectory(prefix="harness-run-") as folder:
                write_corpus(run, file := Path(folder, f"{run.name}.jsonl"), "jsonl")
                try:
                    record = self._experiment.describe(planned, outcome)
                    number = store_run(planned, file, record, is_new=True)
                except (HarnessError, OSError) as error:
                    kept = shutil.move(file, mkdtemp(prefix="harness-kept-"))
                    raise HarnessError(
                        f"{error}\n{planned.label} is not stored, but kept as {kept}"
                    ) from error
            self._channels.tell(f"{planned.label}: {outcome.describe_cost()}; submission {number}")
            self._write_run(planned, run)

        for planned, submission, run in finished:
            # It is submitted again, so that it stands under the name and team asked for now.
            number = store_run(planned, submission.path, submission.record, is_new=False)
            self._tell_skipped(f"{planned.label} (submission {number})")
            self._write_run(planned, run)
        names = [planned.label for planned in waiting]
        self._perform([planned.job for planned in waiting], names, keep)
        return self._rank(plan, stored)

    def _withdraw_other_names(self, store: Store, new: Submission) -> None:
        """One job has one row, under the name and team that it was last given."""
        job = _identify_job(new.record or {})
        for old in store.load():
            is_same_job = old.record is not None and _identify_job(old.record) == job
            if is_same_job and old.entrant != new.entrant and not old.withdrawn:
                withdraw(old)
                self._channels.tell(
                    f"{new.name}: takes the place of {old.name} (submission {old.number})."
                )

    def cross_validate(self, plan: Sequence[PlannedRun], count: int) -> CrossValidation:
        kinds = {planned.given is not None for planned in plan}
        if len(kinds) > 1:
            raise HarnessError(
                "systems that add concepts are scored on concepts, and the others on entities. "
                "Cross-validate the two kinds apart."
            )
        folds = Folds(self._experiment, count, concepts=True in kinds)
        self._check_run_folders(plan, folds=count)
        jobs = [job for planned in plan for job in folds.make_jobs(planned)]
        names = [f"{planned.label}, fold {fold + 1}" for planned in plan for fold in range(count)]
        outcomes = [None if self._must_repeat(job) else load_outcome(job) for job in jobs]
        waiting = [index for index, outcome in enumerate(outcomes) if outcome is None]
        if len(waiting) < len(jobs):
            self._tell_skipped(f"{len(jobs) - len(waiting)} of {len(jobs)} jobs")

        def keep(position: int, outcome: Outcome) -> None:
            index = waiting[position]
            outcomes[index] = outcome
            keep_outcome(jobs[index], outcome)
            self._channels.tell(f"{names[index]}: {outcome.describe_cost()}")

        self._perform([jobs[i] for i in waiting], [names[i] for i in waiting], keep)
        by_configuration: dict[int, list[FoldedRun]] = {}
        for number, planned in enumerate(plan):
            own = slice(number * count, (number + 1) * count)
            if len(done := list(filter(None, outcomes[own]))) < count:
                continue
            try:
                folded = folds.score(planned, jobs[own], done)
            except RefusedError as error:
                self.fail(HarnessError(f"{planned.label} is refused: {error}"))
                continue
            by_configuration.setdefault(id(planned.configuration), []).append(folded)
            self._problems += [problem for problem in folded.problems if not problem.in_gold]
            self._write_run(planned, folded.run, folds=count)
        rows = list(map(folds.summarise, by_configuration.values()))
        rows.sort(key=lambda row: -row.pooled[folds.ranking.measure])
        label = self._experiment.gold.label
        return CrossValidation(label, count, folds.ranking, folds.signature, rows, self._problems)

    def _perform(
        self, jobs: Sequence[Job], names: Sequence[str], keep: Callable[[int, Outcome], None]
    ) -> None:
        """Hands each outcome to `keep`. An interruption gets a note that says what is kept."""
        if self._outputs.force:
            for job in jobs:
                remove_checkpoints(job)
                begin_repeat(job)
        jobs = [job.replace(is_forced=is_being_repeated(job)) for job in jobs]
        kept = []
        try:
            with closing(follow_jobs(jobs, names, self._channels, self._runner)) as finished:
                for index, outcome in finished:
                    try:
                        if outcome.error is not None:
                            raise self._explain_failure(jobs[index], names[index], outcome.error)
                        end_repeat(jobs[index])
                        keep(index, outcome)
                        kept.append(names[index])
                    except (HarnessError, OSError) as error:
                        self.fail(error)
        except KeyboardInterrupt as interruption:
            begun = [name for name, job in zip(names, jobs, strict=True) if has_checkpoints(job)]
            note = f"Interrupted. Finished and kept: {'; '.join(kept) or 'nothing new'}."
            if begun:
                note += f" Checkpoints are kept for: {'; '.join(begun)}."
            again = "Without --force, the" if self._outputs.force else "The"
            interruption.add_note(f"{note} {again} same command goes on from there.")
            raise

    def _explain_failure(self, job: Job, name: str, error: str) -> HarnessError:
        if self._outputs.force and has_checkpoints(job):
            error += "\nLeave out --force to go on from its checkpoints, and not from the start."
        return HarnessError(f"{name} failed: {error}")

    def _must_repeat(self, job: Job) -> bool:
        return self._outputs.force or is_being_repeated(job)

    def _tell_skipped(self, what: str) -> None:
        self._channels.tell(f"{what}: finished already, and skipped. --force runs it again.")

    def _read_finished(self, planned: PlannedRun, submission: Submission | None) -> Corpus | None:
        """The stored run of the same job, if it is intact and any model asked for is there too."""
        if submission is None or self._must_repeat(planned.job):
            return None
        if self._outputs.models:
            model = self._outputs.locate(self._outputs.models, planned)
            is_there = (model / MODEL_FILE).is_file()
            if not is_there or read_manifest(model).fingerprint != planned.job.fingerprint:
                return None
        try:
            return submission.read(self._experiment.checked)
        except RefusedError:
            return None

    def _add_model(self, planned: PlannedRun) -> PlannedRun:
        if self._outputs.models is None:
            return planned
        folder = self._outputs.locate(self._outputs.models, planned)
        check_model_folder(folder, force=self._outputs.force)
        return planned._replace(job=keep_model(planned.job, planned.configuration, folder))

    def _check_run_folders(self, plan: Sequence[PlannedRun], folds: int | None = None) -> None:
        task = self._experiment.gold.task
        for planned in plan:
            command = self._experiment.spell_command(planned, folds=folds)
            self._outputs.check_run_folder(planned, command, [task.folder] if task else [])

    def _write_run(self, planned: PlannedRun, run: Corpus, folds: int | None = None) -> None:
        command = self._experiment.spell_command(planned, folds=folds)
        self._problems += self._outputs.write_run(planned, command, run)

    def _rank(self, plan: Sequence[PlannedRun], stored: Sequence[StoredRun]) -> RunReport:
        """Ranks the boards that the runs are on, and writes each site as it was last made."""
        gold = self._experiment.gold._replace(means_all_tracks=False)
        corpus = self._experiment.checked.gold
        if not corpus.annotated:
            folder = self._outputs.runs
            notice = f"{gold.label} has no annotations here, so nothing is ranked. " + (
                f"The runs to send in are in {folder}."
                if folder
                else "--out writes runs to send in."
            )
            return RunReport(stored, [], [notice], self._problems)
        names = {run.name for run in stored}
        has_concepts = bool(corpus.entities.concepts) and gold.track is None
        kinds = {has_concepts and p.given is not None for p in plan if p.label in names}
        progress = self._channels.progress
        boards = [rank(gold, concepts=kind, progress=progress) for kind in sorted(kinds)]
        notices = []
        if any(planned.configuration.swept for planned in plan):
            notices.append(
                f"To choose among options, use --folds: a choice made on {gold.label} flatters "
                "its score there."
            )
        for board in boards:
            page = board.refresh(progress=progress)
            notices += board.notices
            if page:
                notices.append(f"The page is {page}")
        return RunReport(stored, boards, notices, self._problems)


def _identify_job(record: Mapping[str, Any]) -> tuple[str | None, str | None]:
    """The command tells apart two runs that gave a system the same entities."""
    return record.get("fingerprint"), record.get("command")
