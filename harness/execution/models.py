"""Makes systems by name, and keeps trained ones in model folders."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import msgspec

from harness.execution.answers import read_answers
from harness.execution.configurations import Settings, configure_one
from harness.execution.jobs import Answer, Setup
from harness.files.staging import make_ignored_folder, stage_replacement
from harness.model.problems import HarnessError
from harness.model.records import Document, Entity
from harness.model.system import Context, System
from harness.plugins.catalog import Catalog
from harness.plugins.options import dump_options

MODEL_FORMAT = 1
MODEL_FILE = "model.json"
CACHES = ".system_cache"
IDLE_THREADS_SLEEP = {"OMP_WAIT_POLICY": "PASSIVE"}
"""Threads that spin while they wait make torch many times slower on a busy machine."""
_STATE = "state"


class Manifest(Setup, frozen=True, kw_only=True):
    """What a model folder says about itself."""

    format: int
    fingerprint: str | None = None
    """That of the job that made the model."""


class Model:
    """A trained system, ready for texts."""

    def __init__(self, system: System) -> None:
        self.system = system

    @overload
    def predict(self, texts: str | Document) -> list[Entity]: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[str | Document]) -> list[list[Entity]]: ...
    def predict(
        self, texts: str | Document | Iterable[str | Document]
    ) -> list[Entity] | list[list[Entity]]:
        """The entities of a text or a `Document`; for a list of them, a list for each.

        Mentions that a text lacks have no offsets, and are left out: `answer` gives them too.
        """
        if isinstance(texts, str | Document):
            return self.predict([texts])[0]
        # Going through a mapping or a data frame would give its keys, and not its texts.
        is_list = isinstance(texts, Iterable) and not (
            isinstance(texts, Mapping) or hasattr(texts, "columns")
        )
        given: list[Any] = list(texts) if is_list else [texts]
        for text in given:
            if not isinstance(text, str | Document):
                raise HarnessError(
                    f"predict takes a text, a Document or a list of them, and got {text!r:.40}."
                )
        documents = [
            Document(str(number), text) if isinstance(text, str) else text
            for number, text in enumerate(given, 1)
        ]
        return [list(answer.entities) for answer in self.answer(documents)]

    def answer(self, documents: Sequence[Document]) -> list[Answer]:
        """For each document, its `entities` and its `unplaced` mentions."""
        context = self.system.context
        texts = hide_annotations(documents, keep_spans=self.system.takes_entities)
        try:
            return read_answers(texts, self.system.predict(list(texts)), context) if texts else []
        finally:
            if context.cache and context.cache.exists():
                make_ignored_folder(context.cache)

    def save(self, folder: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a folder for `load_model` and `harness predict`. `force` replaces a model."""
        check_model_folder(require_folder(folder), force=force)
        self._write(Path(folder))

    def _write(self, folder: Path) -> None:
        save_system(self.system, self.system.name, folder)


class SavedModel(Model):
    """A model in a folder. It is read into memory when it is first used."""

    def __init__(self, folder: Path, context: Context) -> None:
        self.folder, self._context = folder.absolute(), context
        self.manifest = read_manifest(folder)

    @cached_property
    def system(self) -> System:  # type: ignore[override]
        for variable, value in IDLE_THREADS_SLEEP.items():
            os.environ.setdefault(variable, value)
        return load_system(self.folder, self._context)

    def _write(self, folder: Path) -> None:
        with stage_model(folder) as staged:
            shutil.copytree(self.folder, staged, dirs_exist_ok=True)

    def __repr__(self) -> str:
        return f"<Model {self.manifest.system}: {', '.join(self.manifest.types)}>"


def hide_annotations(documents: Iterable[Document], *, keep_spans: bool) -> list[Document]:
    """What `predict` may see: never concepts, and spans only if it is to add concepts to them."""
    if not keep_spans:
        return [replace(document, entities=()) for document in documents]
    return [
        replace(document, entities=tuple(replace(e, concepts=()) for e in document.entities))
        for document in documents
    ]


def create_system(name: str, context: Context, settings: Settings | None = None) -> System:
    """An untrained system, from the workspace or an installed package.

    The workspace is the context's, or else the current folder. `settings` are the system's
    options: values by key, or the texts `KEY=VALUE` that `--set` takes.
    """
    _require_context(context)
    found = Catalog(Path(context.workspace or ".")).find(name).load()
    options = configure_one(name, found, settings or {}).options
    if context.cache is None and context.workspace is not None:
        context = replace(context, cache=locate_cache(context.workspace, name))
    system = found(options, context)
    # A file or an entry point may have given it the name, and a saved model must record it.
    system.name = name  # type: ignore[misc]
    return system


def _require_context(context: object) -> None:
    if not isinstance(context, Context):
        raise HarnessError("the context must be a harness.Context, such as Context(types=('A',)).")


def locate_cache(workspace: Path, system: str) -> Path:
    return Path(workspace, CACHES, system)


def apply_setup(setup: Setup, context: Context) -> Context:
    """The context, with what it says about the task taken from a setup."""
    return replace(
        context,
        types=setup.types,
        aliases=setup.aliases,
        descriptions=setup.descriptions,
        language=setup.language,
        seed=setup.seed,
        downloads=context.downloads and setup.downloads,
    )


def load_system(folder: str | os.PathLike[str], context: Context | None = None) -> System:
    """The trained system in a model's folder.

    Its types, language and seed are those of its training; the rest comes from `context`.
    """
    manifest = read_manifest(require_folder(folder))
    context = context or Context(types=(), workspace=Path())
    _require_context(context)
    context = apply_setup(manifest, context)
    system = create_system(manifest.system, context, manifest.options)
    system.load(Path(folder) / _STATE)
    return system


def explain_unsaved(name: str) -> str:
    return f"{name} learns, but lacks save or load, so its model cannot be kept. Add both methods."


def save_system(system: System, name: str, folder: Path, fingerprint: str | None = None) -> None:
    """Write a trained system, which is registered as `name`: all of it, or nothing."""
    if not system.can_save(system.options):
        raise HarnessError(explain_unsaved(name))
    context = system.context
    manifest = Manifest(
        format=MODEL_FORMAT,
        system=name,
        options=dump_options(system.options),
        types=tuple(context.types),
        aliases=dict(context.aliases),
        descriptions=dict(context.descriptions),
        language=context.language,
        seed=context.seed,
        downloads=context.downloads,
        fingerprint=fingerprint,
    )
    with stage_model(folder) as staged:
        (staged / _STATE).mkdir()
        system.save(staged / _STATE)
        (staged / MODEL_FILE).write_text(manifest.to_json(indent=1) + "\n", "utf-8")


def require_folder(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise HarnessError(f"a model's folder is given by its path. Got {given!r:.40}.")
    return Path(given)


def check_model_folder(folder: Path, *, force: bool = False) -> None:
    """Refuses a place that is taken. With `force`, a model may be there, and nothing else."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / MODEL_FILE).is_file() or any(
        path.name not in (MODEL_FILE, _STATE) for path in folder.iterdir()
    ):
        raise HarnessError(f"{folder} exists, and is not a model. Give a new folder.")
    if not force:
        raise HarnessError(f"{folder} holds a model. Give a new folder, or --force to replace it.")


@contextmanager
def stage_model(folder: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `folder` once it has been filled without error."""
    with stage_replacement(folder) as staged:
        staged.mkdir()
        yield staged
        check_model_folder(folder, force=True)


class _Versioned(msgspec.Struct):
    format: int


def read_manifest(folder: Path) -> Manifest:
    file = folder / MODEL_FILE
    if not file.is_file():
        raise HarnessError(f"{folder} has no {MODEL_FILE}. Give a folder that harness train wrote.")
    content = file.read_bytes()
    try:
        if msgspec.json.decode(content, type=_Versioned).format > MODEL_FORMAT:
            raise HarnessError(f"{folder} was written by a newer harness. Upgrade this one.")
        return Manifest.from_json(content)
    except (ValueError, msgspec.MsgspecError) as error:
        raise HarnessError(f"{file} is damaged. Copy the model again, or train it.") from error
