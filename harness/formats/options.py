"""How files are to be read, and the limits on them."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence, Set
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, TypeVar, Unpack

from harness.model.problems import HarnessError, suggest

if TYPE_CHECKING:
    from harness.model.corpus import Corpus

Choice = TypeVar("Choice", bound=StrEnum)
Labels = Sequence[str] | Mapping[int, str]

MAX_FRAGMENTS = 10_000
MAX_OFFSET = 2**31 - 2
MAX_PARQUET_BYTES = 2**30


class Scheme(StrEnum):
    IO = "io"
    IOB1 = "iob1"
    IOB2 = "iob2"
    IOE1 = "ioe1"
    IOE2 = "ioe2"
    BIOES = "bioes"
    BILOU = "bilou"
    BMES = "bmes"

    @classmethod
    def _missing_(cls, value: object) -> "Scheme | None":
        name = str(value).lower()
        return cls.__members__.get(SCHEME_ALIASES.get(name, name).upper())


SCHEME_ALIASES = {"bio": "iob2", "iob": "iob2", "ioe": "ioe2", "iobes": "bioes"}


class BadTags(StrEnum):
    """What becomes of an entity whose tags break their scheme."""

    REPAIR = "repair"
    DISCARD = "discard"
    REFUSE = "refuse"


class Mentions(StrEnum):
    """Whether a mention without offsets marks all its places, or one place for each listing."""

    ALL = "all"
    ORDERED = "ordered"


class ReadingOptions(TypedDict, total=False):
    """The keywords that say how files are read. `None` stands for an option's default."""

    encoding: str | None
    gold_encoding: str | None
    scheme: str | None
    bad_tags: str | None
    tag_columns: int | str | Sequence[int | str] | None
    concept_column: int | str | None
    labels: Labels | str | os.PathLike[str] | None
    field: str | None
    type_map: str | Mapping[str, str | None] | None
    mentions: str | None


class Reading(NamedTuple):
    """How a run is read. What is not stated here is inferred for each file."""

    format: str | None = None
    encoding: str = "utf-8"
    scheme: Scheme | None = None
    bad_tags: BadTags = BadTags.REPAIR
    tag_columns: tuple[str, ...] = ()
    """Numbers from 1, or header names."""
    gold_encoding: str = "utf-8"
    concept_column: str | None = None
    labels: tuple[tuple[int, str], ...] = ()
    """Each integer tag, and its name."""
    field: str | None = None
    """The list of a JSON object, or the column of a table, that holds the run."""
    type_map: tuple[tuple[str, str], ...] = ()
    """Each type to rename, and its new name. An empty name drops the type."""
    mentions: Mentions | None = None
    is_gold: bool = False
    """True while gold is read, so that `field` names a list or column that is not to be read."""
    is_run: bool = False
    """True while a run is read. Neither is true for a file that is read or converted alone."""
    inherits_field: bool = False
    """True if `field` is the task's, and so binds only a run that has it."""
    where_fitting: bool = False
    """True if the scheme and columns were stated for another file, and bind only those they fit."""
    gold_scheme: str | None = None
    """Settles whether a run that opens its entities with I- is IOB1 or ill-formed IOB2."""
    gold_width: int | None = None
    """How many columns CoNLL gold has. A task's columns fit only a run that has as many."""
    gold_header: tuple[str, ...] = ()
    """The names of the gold's columns, in a table too, which show the ones that a run has added."""
    gold_format: str | None = None

    def for_gold(self) -> "Reading":
        """What a run's options mean for a gold file that no task describes."""
        return self._replace(
            format=None, encoding=self.gold_encoding, is_gold=True, where_fitting=True
        )

    def for_run(self, gold: "Corpus", task: "Reading | None" = None) -> "Reading":
        """A run's options, with those that it leaves open taken from its task's."""
        task = task or Reading()
        takes_columns = bool(task.tag_columns or task.concept_column) and not self.tag_columns
        return self._replace(
            tag_columns=self.tag_columns or task.tag_columns,
            concept_column=self.concept_column or task.concept_column,
            labels=self.labels or task.labels,
            field=self.field or task.field,
            type_map=self.type_map or task.type_map,
            mentions=self.mentions or task.mentions,
            where_fitting=self.where_fitting or takes_columns,
            inherits_field=self.inherits_field or not self.field,
            gold_scheme=gold.scheme,
            gold_width=gold.width,
            gold_header=gold.header,
            gold_format=gold.format,
        )

    def to_json(self) -> dict[str, Any]:
        """The keywords that `parse_reading` takes, as they are stored."""
        stored = {keyword: getattr(self, keyword) for keyword in ReadingOptions.__annotations__}
        return stored | {
            "tag_columns": list(self.tag_columns),
            "labels": {str(id_): name for id_, name in self.labels},
            "type_map": dict(self.type_map),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Reading":
        """Raises `HarnessError` for a value that is no option's. Missing keys get defaults."""
        return parse_reading(**stored)

    def list_signed(self) -> dict[str, str]:
        """Each option that is not at its default: its name without dashes, and its value."""
        spelled = {
            "encoding": None if self.encoding == "utf-8" else self.encoding,
            "gold-encoding": None if self.gold_encoding == "utf-8" else self.gold_encoding,
            "scheme": self.scheme,
            "bad-tags": None if self.bad_tags is BadTags.REPAIR else self.bad_tags,
            "tag-columns": ",".join(self.tag_columns),
            "concept-column": self.concept_column,
            "labels": ",".join(
                name if id_ == place else f"{id_}={name}"
                for place, (id_, name) in enumerate(self.labels)
            ),
            "field": self.field,
            "map": ",".join(f"{old}={new}" for old, new in self.type_map),
            "mentions": self.mentions,
        }
        return {option: str(value) for option, value in spelled.items() if value}

    def list_arguments(self) -> list[str]:
        """The words of a command line that reads in this way."""
        return [word for name, value in self.list_signed().items() for word in (f"--{name}", value)]


def parse_reading(*, format: str | None = None, **options: Unpack[ReadingOptions]) -> Reading:
    """Raises `HarnessError` for a keyword or a value that means nothing."""
    for keyword in options:
        if keyword not in ReadingOptions.__annotations__:
            hint = suggest(keyword, ReadingOptions.__annotations__)
            raise HarnessError(f"{keyword} is not an option. {hint}")
    return Reading(
        format=format and str(format).lower(),
        encoding=str(options.get("encoding") or "utf-8"),
        gold_encoding=str(options.get("gold_encoding") or "utf-8"),
        scheme=parse_choice(options.get("scheme"), Scheme, "--scheme"),
        bad_tags=parse_choice(options.get("bad_tags"), BadTags, "--bad-tags") or BadTags.REPAIR,
        tag_columns=list_names(options.get("tag_columns")),
        concept_column=str(options.get("concept_column") or "").strip() or None,
        labels=_parse_labels(options.get("labels")),
        field=str(options.get("field") or "").strip() or None,
        type_map=_parse_type_map(options.get("type_map")),
        mentions=parse_choice(options.get("mentions"), Mentions, "--mentions"),
    )


def split_commas(text: str | None) -> tuple[str, ...]:
    """The names in an option's value, without the spaces around them."""
    return tuple(filter(None, map(str.strip, (text or "").split(","))))


def list_names(given: object) -> tuple[str, ...]:
    """The names in a list, or in one string with commas between them as on the command line."""
    if given is None:
        return ()
    if isinstance(given, str) or not isinstance(given, Iterable):
        return split_commas(str(given))
    return tuple(map(str, given))


def parse_choice(name: str | None, choices: type[Choice], option: str) -> Choice | None:
    """The choice that an option's value names, in any letter case. Raises `HarnessError`."""
    if name is None:
        return None
    try:
        return choices(str(name).lower())
    except ValueError:
        raise HarnessError(f"{option} cannot be {name}. {suggest(str(name), choices)}") from None


def _parse_type_map(given: object) -> tuple[tuple[str, str], ...]:
    if isinstance(given, Mapping):
        pairs = [(str(old), "=", str(new or "")) for old, new in given.items()]
    else:
        pairs = [item.partition("=") for item in list_names(given)]
    renamed: dict[str, str] = {}
    for old, sign, new in pairs:
        if not (old.strip() and sign):
            raise HarnessError(
                f"--map takes pairs such as PERSON=PER, or MISC= to drop a type, and got {old}."
            )
        if renamed.setdefault(old.strip(), new.strip()) != new.strip():
            raise HarnessError(f"--map gives {old} two new names. Keep one.")
    return tuple(sorted(renamed.items()))


def _parse_labels(given: Any) -> tuple[tuple[int, str], ...]:
    if given is None:
        return ()
    if isinstance(given, os.PathLike) or (isinstance(given, str) and given.endswith(".json")):
        given = _load_labels(Path(given))
    elif isinstance(given, str):
        items = [name.rpartition("=") for name in split_commas(given)]
        given = {id_ or place: name for place, (id_, _, name) in enumerate(items)}
    refusal = HarnessError(
        "--labels is a list of tags in the order of their ids, a model's id2label, or its "
        "config.json. Give one of these."
    )
    if isinstance(given, Set):  # Its order changes from one process to the next.
        raise refusal
    try:
        pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
        return tuple(sorted((int(id_), str(name)) for id_, name in pairs))
    except (TypeError, ValueError):
        raise refusal from None


def _load_labels(config: Path) -> Any:
    try:
        return json.loads(config.read_bytes())["id2label"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise HarnessError(
            f"--labels names {config.name}, which is not a readable JSON file with id2label. "
            "Give the model's config.json, or the tags with commas between them."
        ) from error
