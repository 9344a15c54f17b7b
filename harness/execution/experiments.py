"""Turns systems and a task's split into the jobs that make their runs."""

import hashlib
import shlex
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from harness.execution.configurations import Configuration
from harness.execution.jobs import Job, Outcome, Setup
from harness.execution.models import apply_setup, explain_unsaved, hide_annotations
from harness.model.corpus import Corpus
from harness.model.problems import HarnessError
from harness.model.records import Document
from harness.model.system import Context
from harness.plugins.catalog import Catalog
from harness.plugins.options import dump_options
from harness.plugins.sources import digest_place, digest_source
from harness.tasks.gold import Gold, open_split
from harness.tasks.task import TASK_FILE, TRAIN, Task

SAMPLES = ("sample-fr", "sample-zh")
CHECKPOINTS = ".checkpoints"
_LONGEST_NAME = 100
_RANGES = {
    "seeds": (1, 1000),
    "seed": (0, 2**31),
    "folds": (2, 1000),
    "jobs": (1, 10_000),
    "threads": (1, 10_000),
}


class OptionsError(HarnessError):
    """The options are wrong whatever the task and the systems are."""


class Machine(NamedTuple):
    """What the user says about where a job computes."""

    device: str | None = None
    threads: int | None = None


class GivenEntities(NamedTuple):
    """What a system that adds concepts is handed. `run` is `None` for the gold's entities."""

    run: str | None
    documents: list[Document]


class PlannedRun(NamedTuple):
    name: str
    """Without its seed, so that the seeds of one configuration share it."""
    configuration: Configuration
    job: Job
    given: GivenEntities | None

    @property
    def seed(self) -> int:
        return self.job.setup.seed

    @property
    def label(self) -> str:
        return f"{self.name} seed={self.seed}" if self.seed else self.name


class Trainer:
    """Makes the jobs that learn from one gold: a task's `train` split, or any other corpus."""

    def __init__(self, gold: Gold, machine: Machine, *, language: str | None = None) -> None:
        self.gold, self._machine = gold, machine
        self._language = language or (gold.task and gold.task.language)
        self._catalog = Catalog(gold.workspace.root)

    @cached_property
    def documents(self) -> list[Document]:
        gold = open_training_split(self.gold.task) if self.gold.task else self.gold
        corpus = gold.check().scored
        if not len(corpus.entities):
            raise HarnessError(f"{gold.label} has no entities to learn from. Add its annotations.")
        return list_documents(corpus, gold.label)

    @cached_property
    def types(self) -> tuple[str, ...]:
        task = self.gold.task
        if task and task.types:
            return tuple(task.types)
        if task and not task.has_data(TRAIN):
            return self.gold.check().types
        return tuple(sorted({e.type for document in self.documents for e in document.entities}))

    def make_job(
        self,
        configuration: Configuration,
        seed: int,
        *,
        texts: Sequence[Document] | None = None,
        training: Sequence[Document] | None = None,
    ) -> Job:
        """`training` takes the place of all the documents."""
        task, root = self.gold.task, self.gold.workspace.root
        setup = Setup(
            system=configuration.name,
            options=dump_options(configuration.options),
            types=self.types,
            aliases=dict(task.aliases) if task else {},
            descriptions=dict(task.type_descriptions) if task else {},
            language=self._language,
            seed=seed,
            downloads=task is None or task.name not in SAMPLES,
        )
        if not configuration.system.learns(configuration.options):
            training = None
        elif training is None:
            training = self.documents
        source = digest_source(self._catalog, configuration.name, ascii(setup.options))
        files = "".join(map(digest_place, configuration.list_places()))
        work = Job(setup=setup.replace(seed=0), training=training, texts=texts).to_json()
        fingerprint = f"{_digest(source + files + work)[:20]}-{seed}"
        return Job(
            setup=setup,
            training=training,
            texts=texts,
            device=self._machine.device,
            threads=self._machine.threads,
            workspace=root,
            checkpoints=root / CHECKPOINTS / f"{configuration.name}-{fingerprint}",
            fingerprint=fingerprint,
        )


class Experiment:
    """A split that systems are run on."""

    def __init__(self, gold: Gold, machine: Machine) -> None:
        self.gold, self.checked = gold, gold.check()
        self.trainer = Trainer(gold, machine)

    def plan(
        self,
        configurations: Sequence[Configuration],
        seeds: Sequence[int] = (0,),
        *,
        entities: tuple[str, Corpus] | None = None,
        name: str | None = None,
    ) -> Iterator[PlannedRun]:
        """Every configuration with its first seed comes before any second seed.

        `entities` is a named run, whose entities go to the systems that add concepts.
        """
        self._check_kinds(configurations, has_run=entities is not None)
        texts = hide_annotations(self._list_documents(self.checked.gold), keep_spans=False)
        offered = None
        if any(configuration.system.takes_entities for configuration in configurations):
            offered = self._give_entities(entities)
        for seed in seeds:
            for configuration in configurations:
                given = offered if configuration.system.takes_entities else None
                own = given.documents if given else texts
                job = self.trainer.make_job(configuration, seed, texts=own)
                yield PlannedRun(_name(configuration, job, given, name), configuration, job, given)

    def _list_documents(self, corpus: Corpus) -> list[Document]:
        """Those of the gold's part, background ones too."""
        documents = list_documents(corpus, self.gold.label)
        return [document for document in documents if self.gold.part in (None, document.part)]

    def _check_kinds(self, configurations: Sequence[Configuration], *, has_run: bool) -> None:
        """Runs on given entities and runs that found their own never share a track."""
        linkers = [c.name for c in configurations if c.system.takes_entities]
        finders = [c.name for c in configurations if not c.system.takes_entities]
        if (track := self.gold.track) is None:
            return
        if track.gives_entities and (finders or has_run):
            raise HarnessError(
                f"the track {track.name} hands out the gold's entities. Run a system that adds "
                "concepts to them, such as ranked-lookup, without --entities."
            )
        if not track.gives_entities and linkers and not has_run:
            raise HarnessError(
                f"{linkers[0]} adds concepts to entities, and the track {track.name} hands out "
                "none. Add --entities RUN."
            )

    def _give_entities(self, named_run: tuple[str, Corpus] | None) -> GivenEntities:
        label, name, corpus = self.gold.label, None, self.checked.gold
        if named_run is not None:
            # Placing a run leaves out the background, and all texts must look alike.
            everything = self.gold.keep_background()
            name, corpus = named_run[0], everything.check().place(named_run[1]).run
        elif not corpus.annotated and not len(corpus.entities):
            raise HarnessError(f"{label} has no entities to give. Add --entities RUN.")
        return GivenEntities(name, hide_annotations(self._list_documents(corpus), keep_spans=True))

    def spell_command(self, run: PlannedRun, *, folds: int | None = None) -> str:
        """The command that makes the run again, with a placeholder for each local path."""
        configuration, track = run.configuration, self.gold.track
        words = ["harness", "run", configuration.name, "--task", self.gold.corpus.name]
        if track:
            words += ["--track", track.name]
        for setting in configuration.spell(configuration.changed):
            words += ["--set", setting]
        if folds:
            words += ["--folds", str(folds)]
        if run.seed:
            words += ["--seed", str(run.seed)]
        if run.given and run.given.run:
            words += ["--entities", run.given.run]
        return shlex.join(words)

    def describe(self, run: PlannedRun, outcome: Outcome) -> dict[str, Any]:
        """The run's record, which may be published."""
        configuration, options = run.configuration, run.configuration.public_options
        given = {"--entities": run.given.run} if run.given and run.given.run else {}
        return {
            "system": configuration.name,
            "options": options | given,
            "changed": {key: options[key] for key in configuration.changed} | given,
            "seed": run.seed,
            "takes_entities": run.given is not None and run.given.run is None,
            "command": self.spell_command(run),
            "fingerprint": run.job.fingerprint,
            "version": (run.job.fingerprint or "").partition("-")[0],
            **configuration.hide_local(outcome.measures),
        }


def check_numbers(**numbers: int | None) -> None:
    for option, number in numbers.items():
        least, most = _RANGES[option]
        if number is None and option not in ("seed", "seeds"):
            continue
        if not (isinstance(number, int) and least <= number <= most):
            raise OptionsError(f"--{option} takes a whole number from {least} to {most:,}.")


def open_training_split(task: Task) -> Gold:
    if TRAIN not in task.splits:
        raise HarnessError(
            f"{task.name} has no {TRAIN} split for systems to learn from. Add [splits.{TRAIN}] to "
            f"{task.name}/{TASK_FILE}, or run a system that does not learn, such as hub."
        )
    return open_split(task, TRAIN)


def refuse_training_split(gold: Gold) -> None:
    """Refuses to score on the files that systems learn from, whatever the split is called."""
    task = gold.task
    if task is None or gold.split is None or TRAIN not in task.splits:
        return
    ours, theirs = task.locate(gold.split).resolve(), task.locate(TRAIN).resolve()
    if ours.is_relative_to(theirs) or theirs.is_relative_to(ours):
        others = [name for name in task.splits if name not in (gold.split, TRAIN)]
        remedy = f"use --task {task.name}:{others[0]}" if others else "add a split"
        raise HarnessError(
            f"systems learn from the files of {gold.corpus.name}, so they cannot be scored on it. "
            f"Cross-validate with --folds 5, or {remedy}."
        )


def keep_model(job: Job, configuration: Configuration, folder: Path) -> Job:
    """The job, made to save its model. One that could not do so is refused before it trains."""
    if not configuration.system.can_save(configuration.options):
        raise HarnessError(explain_unsaved(configuration.name))
    return job.replace(save_to=folder)


def list_documents(corpus: Corpus, label: str) -> list[Document]:
    if missing := sum(text is None for text in corpus.texts):
        raise HarnessError(
            f"{missing:,} documents of {label} have no text, and systems need it. "
            "Put the texts beside the annotations, as .txt files."
        )
    return list(corpus)


def _name(
    configuration: Configuration, job: Job, given: GivenEntities | None, chosen: str | None
) -> str:
    """The system and what was changed; or the chosen name, and what tells a sweep's runs apart."""
    if chosen:
        words = [chosen, *configuration.spell(configuration.swept)]
    else:
        context = apply_setup(job.setup, Context(types=(), workspace=job.workspace))
        words = [configuration.name, *configuration.spell(configuration.changed, context)]
        if given:
            words.append(f"on {given.run or 'gold entities'}")
    name = " ".join(words)
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}...{_digest(name)[:6]}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
