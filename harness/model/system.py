"""The contract between harness and a system."""

import random
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar

from harness.model.problems import HarnessError
from harness.model.records import Document

Progress = Callable[[str, int, int], None]
"""Called with what is going on, the steps done, and the steps in all."""


def be_quiet(_what: str, _done: int, _total: int) -> None:
    """The `Progress` that shows nothing."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a system is told about its task and its machine, and how it reports back."""

    types: tuple[str, ...]
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names that the task accepts for its types, each with the type that it stands for."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """What each type means, for the types that the task describes."""
    language: str | None = None
    """An ISO 639-1 code, in lower case: `FR` and `fr-FR` become `fr`."""
    seed: int = 0
    device: str | None = None
    """The device that the user asked for; `None` leaves the choice to the system."""
    threads: int = 1
    """How many cores the system may use."""
    downloads: bool = True
    """False on the bundled samples and in checks, where optional resources are left out."""
    workspace: Path | None = None
    checkpoints: Path | None = None
    """A folder that outlives an interruption, and is the same when the same job starts again."""
    cache: Path | None = None
    """A folder for what is costly to get again. All runs of the system in a workspace share it.

    It may not exist yet, and several jobs may use it at once. A job that `--force` repeats gets an
    empty one instead, whose files replace their namesakes in the shared one when it succeeds.
    """
    progress: Progress = be_quiet
    say: Callable[[str], None] = lambda _message: None
    """Tells the user something at once. The run's record keeps the message."""
    facts: dict[str, str | int | float] = field(default_factory=dict)
    """What the system wants in the run's record, such as the `device` that it chose."""

    def __post_init__(self) -> None:
        if self.language is not None:
            code = re.split("[-_]", self.language.strip().lower())[0]
            object.__setattr__(self, "language", code)


class System(ABC):
    """Finds entities in documents, and may learn from others first. Only `predict` is required.

    A subclass's docstring describes it. Its options are the fields of a nested dataclass
    `Options`, each a bool, int, float, str or Path, an enum, a tuple of one of those, or optional,
    and each with a default. A field's `metadata["help"]` describes it, and
    `metadata["private"]` keeps its value out of the run's name and record.
    """

    name: ClassVar[str]
    requires: ClassVar[tuple[str, ...]] = ()
    """The modules that must be installed."""
    extra: ClassVar[str | None] = None
    """The extra of ner-harness that installs them."""
    takes_entities: ClassVar[bool] = False
    """True for a system that adds concepts to given entities: `predict` then gets those too."""

    @dataclass(frozen=True)
    class Options:
        pass

    def __init__(self, options: Any, context: Context) -> None:
        self.options = options
        self.context = context

    @classmethod
    def learns(cls, options: Any) -> bool:
        """Whether it needs training documents. By default, whether it defines `train`."""
        return cls.train is not System.train

    @classmethod
    def can_save(cls, options: Any) -> bool:
        """False if it learns, and lacks the methods that would keep what it has learnt."""
        has_both = cls.save is not System.save and cls.load is not System.load
        return has_both or not cls.learns(options)

    @classmethod
    def uses_trained_models(cls, options: Any) -> bool:
        """Whether it builds on models, or their runs, that were trained on the task beforehand.

        These may have seen every fold, so such options cannot be cross-validated.
        """
        return False

    @classmethod
    def describe_options(cls, options: Any, context: Context) -> Mapping[str, str]:
        """Words for the options whose values do not speak for themselves.

        They stand for the value in a run's name, and for the default in `harness systems list`.
        A vote names the systems behind its `models`, and a default of `None` says what it picks.
        """
        return {}

    def train(self, documents: Sequence[Document]) -> None:  # noqa: B027
        """Learn from documents and their entities."""

    @abstractmethod
    def predict(self, documents: Sequence[Document]) -> Iterable[Any]:
        """One answer for each document, in the documents' order.

        An answer is anything that `harness.score` takes for a document: a list of `Entity`, of
        `(start, end, type)` or of mentions without offsets, or the text with inline tags. A type
        may be one of the context's aliases. A mention that the text lacks is a false positive.
        """

    def save(self, folder: Path) -> None:  # noqa: B027
        """Write what was learnt into an existing, empty folder, without pickle."""

    def load(self, folder: Path) -> None:  # noqa: B027
        """Take the place of `train`, on an instance with the options of the one that saved."""


def split_folds(documents: Sequence[Document], count: int, *, seed: int = 0) -> list[int]:
    """A fold from 0 to `count - 1` for each document.

    The pieces of one record share a fold, and each part's text is spread evenly over the folds.
    With fewer records than folds, the last folds stay empty.
    """
    if not isinstance(count, Integral) or count < 1:
        raise HarnessError(f"split_folds takes a whole number of folds from 1. Got {count!r:.40}.")
    is_list = isinstance(documents, Sized) and isinstance(documents, Iterable)
    if not is_list or not all(isinstance(document, Document) for document in documents):
        raise HarnessError(f"split_folds takes a list of Documents. Got {documents!r:.40}.")
    records: dict[str, list[int]] = {}
    for index, document in enumerate(documents):
        records.setdefault(document.record or f"{document.part}/{document.id}", []).append(index)
    names = sorted(records)
    random.Random(seed).shuffle(names)
    folds = [0] * len(documents)
    sizes: dict[str | None, list[int]] = {}
    for name in names:
        size = sizes.setdefault(documents[records[name][0]].part, [0] * count)
        fold = size.index(min(size))
        for index in records[name]:
            folds[index] = fold
            size[fold] += len(documents[index].text) + 1
    return folds
