"""Tells which of a file's lists or columns is the run, where the gold may have been left in it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from harness.formats.options import Reading
from harness.formats.records import Records
from harness.formats.tags import is_tag, parse_label
from harness.model.problems import Findings, RefusedError, suggest

TAG_KEYS = ("ner_tags", "tags", "ner", "labels")
UNREAD_FIELD = "unread-field"
SAMPLE = 50
"""So many of a key's first filled values show what it holds."""


def _match_words(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({words})(?![a-z])")


_PREDICTED = (
    "pred(s|icted|ictions?)?|y_?hat|outputs?|responses?|completions?|guess|generations?"
    "|generated_text"
)
_PREDICTION = _match_words(_PREDICTED)
_ABOUT_PREDICTION = _match_words(
    rf"(is|has|n|num|max)_({_PREDICTED})|({_PREDICTED})[_ -]"
    "(id|uuid|by|at|on|date|dir|folder|file|filename|path|url|format|model|version|status|source"
    "|config|params|kwargs|settings)"
)
_MEASURE = re.compile(r"score|conf|prob|logit|time|count|rank")
_SYSTEM = _match_words("sys|system|model|run|llm|hyp|hypothesis|extracted|extractions?|results?")
_GOLD = _match_words("gold|true|truth|references?|expected")
_GRAMMAR = _match_words("[ux]?pos(tags?)?|chunks?|seg|segments?|deps?|deprels?")
_OTHER_NUMBERS = _match_words(
    r"heads?|lemmas?|feat\w*|masks?|lang\w*|\w*spaces?|index(es)?|offsets?|bbox(es)?|positions?"
    r"|^ids?$|(input|word|token|token_type|char|sent|sentence|doc)_?ids?"
)
_NUMBERED_LABEL = re.compile(r"LABEL_\d+")
_ITEM = re.compile(r"""[^\s,'"\[\]]+""")
_TAG_PREFIXES = ("b-", "i-", "e-", "s-", "l-", "u-")


def names_predictions(name: str) -> bool:
    """True for `pred` and `raw_output`, and false for `pred_score` and `output_dir`."""
    is_about = _MEASURE.search(name) or _ABOUT_PREDICTION.search(name)
    return bool(_PREDICTION.search(name)) and not is_about


def names_system(name: str) -> bool:
    """A weaker sign, for fields whose values show little: such a key may hold a system's name."""
    return names_predictions(name) or bool(_SYSTEM.search(name))


def names_gold(name: str) -> bool:
    return bool(_GOLD.search(name))


def is_numbered_label(label: str) -> bool:
    """Whether a tag is the name that transformers gives an id that was not named."""
    return bool(_NUMBERED_LABEL.fullmatch(label))


def holds_entity_tags(key: str, column: Iterable[Any], *, or_ids: bool = False) -> bool:
    """Whether a key's first values are sentences' tags: as lists, or written out as strings.

    Tags of grammar look the same, and so do any numbers, so those are told by the key's name.
    """
    values = list(islice(filter(None, column), SAMPLE))
    lists = [own for own in values if isinstance(own, list)]
    if not lists:
        lists = [_ITEM.findall(own[:1000]) for own in values if isinstance(own, str)]
        lists = lists if any("O" in own and len(own) > 1 for own in lists) else []
    items = list(chain.from_iterable(lists))
    if not items or _GRAMMAR.search(key):
        return False
    if all(type(item) is int for item in items):
        return or_ids and not _OTHER_NUMBERS.search(key)
    if not all(isinstance(item, str) for item in items):
        return False
    if 3 * items.count("O") > len(items):  # Then the others may be bare names of types.
        return True
    is_padding = all(parse_label(item).prefix == "_" for item in items)
    return not is_padding and all(is_tag(item) or is_numbered_label(item) for item in items)


def names_tags(records: Records, reading: Reading) -> bool:
    """Whether --field chooses lists of tags, whatever else the records hold."""
    key = find_stated(records.keys, reading)
    return key is not None and holds_entity_tags(key, records.get(key))


def choose_field(
    candidates: Sequence[str],
    usual: Sequence[str],
    reading: Reading,
    file: str | None,
    line: int | None,
) -> str:
    """The one to read, of fields that all hold annotations. `usual` are the format's own names.

    A run with several is refused unless --field chooses. Gold passes over those that are a run's.
    """
    stated = (reading.field or "").lower()
    if reading.is_gold:
        others = [name for name in candidates if not names_predictions(name)] or candidates
        others = [name for name in others if name != stated] or others
        preferred = [*filter(names_gold, others), *(name for name in usual if name in others)]
        candidates = preferred[:1] or others
    elif stated in candidates:
        return stated
    if len(candidates) == 1:
        return candidates[0]
    names = " and ".join(f'"{name[:40]}"' for name in candidates[:8])
    if reading.is_gold:
        remedy = f'Rename the gold\'s to "{usual[0]}".'
    else:
        remedy = "Say which is the run with --field, or remove the others."
    message = f"{names} each hold annotations, and they differ. {remedy}"
    raise RefusedError.because("ambiguous-field", message, file, line)


def note_unread(name: str, option: str, file: str | None, findings: Findings) -> None:
    """Note a field that may be the run's, or mere metadata. Only the gold can tell which."""
    message = f"{name} is not read. If it holds the run, choose it with {option}."
    if all(problem.message != message for problem in findings.problems):
        findings.note(UNREAD_FIELD, message, file)


def find_stated(known: Collection[str], reading: Reading) -> str | None:
    """The name that --field gives, if the file has it and is not gold."""
    field = (reading.field or "").lower()
    return field if field and field in known and not reading.is_gold else None


def check_field(
    known: Collection[str], reading: Reading, file: str | None, line: int | None
) -> None:
    """Refuse a --field that was given for this file, and is none of its names."""
    field = reading.field
    if field and field.lower() not in known and not (reading.is_gold or reading.inherits_field):
        message = f"--field names {field}, which this file lacks. {suggest(field, known)}"
        raise RefusedError.because("no-such-field", message, file, line)


def find_rivals(own: Sequence[Any], others: Mapping[str, Sequence[Any]]) -> list[str]:
    """The other columns that hold the same kind of values as one of types or concepts does.

    They are those that draw a fifth of their values from it, are tags such as `B-PER`, or are
    named as predictions. One that says the same in every row is no rival.
    """
    values = set(map(_fold, _count_strings(own))) if others else set()
    rivals = []
    for name, column in others.items():
        counts = _count_strings(column)
        filled = {cell: n for cell, n in counts.items() if cell.strip() not in ("", "O", "o")}
        alike = sum(n for cell, n in filled.items() if _fold(cell) in values)
        is_alike = 5 * alike >= max(sum(filled.values()), 1)
        are_tags = bool(filled) and all(c[:2] in ("B-", "I-") and c[2:].isalpha() for c in filled)
        could_be_run = is_alike or are_tags or names_predictions(name)
        if could_be_run and list(map(_fold, column)) != list(map(_fold, own)):
            rivals.append(name)
    return rivals


def _count_strings(column: Iterable[Any]) -> Counter[str]:
    return Counter(cell for cell in column if isinstance(cell, str))


def _fold(cell: Any) -> Any:
    """A type or concept as it is compared: in one letter case, and without a tag's prefix."""
    if not isinstance(cell, str):
        return cell
    folded = cell.strip().casefold()
    return folded[2:] if folded.startswith(_TAG_PREFIXES) else folded


def find_siblings(chosen: str, usual: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """The columns named in the way of a chosen one, such as `pred_start` beside `pred_label`.

    Each is given under the name that it stands for: `start`.
    """
    for name in sorted(usual, key=len, reverse=True):
        before, found, after = chosen.partition(name)
        if found and (before or after):
            alike = (other for other in names if other.startswith(before) and other.endswith(after))
            return {other.removeprefix(before).removesuffix(after): other for other in alike}
    return {}
