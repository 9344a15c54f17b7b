"""Tells which key of some records holds their entities."""

import re
from collections.abc import Iterator, Set
from itertools import islice, pairwise
from typing import Any

from harness.formats.answers import holds_entities
from harness.formats.fields import (
    SAMPLE,
    TAG_KEYS,
    choose_field,
    find_stated,
    holds_entity_tags,
    names_predictions,
    names_system,
)
from harness.formats.options import Reading
from harness.formats.records import ID_KEYS, Records
from harness.formats.spans import KEYS, looks_like_span
from harness.formats.tags import parse_label

TEXT_KEYS = ("text", "originaltext")
DOCUMENT_KEYS = (*ID_KEYS, *TEXT_KEYS, "part")
_ENTITY_KEYS = ("entities", "spans", "ents", "label", "labels")
_OTHER_LAYER = re.compile(
    r"(\w+_)?([ux]?pos(_tags)?|tokens|words|sent(ence)?s|paragraphs|sections|passages|chunks"
    r"|relations?|deps|dependencies|meta(data)?|authors)"
)
_QUOTED = re.compile(r"""['"]([^'"]{1,80})['"](?=\s*[,:)\]}])""")
# What a model is asked may show it examples of answers.
_QUESTION = re.compile("prompt|instruction|request|schema|^(inputs?|examples)$")
_MARKUP = re.compile(r"</?(?:[abipu]|em|strong|su[bp]|div|li|[ou]l|h\d)(?: [^<>]*)?>|\]\(https?:")
_OPENS, _ENDS = ("B", "S", "U"), ("E", "L", "S", "U")
_SAMPLED_ANSWERS = 200
_DEEPEST = 4


def are_entities(records: Records) -> bool:
    """Whether the records are themselves entities with offsets, and not documents."""
    row = records.rows[0]
    has_offsets = any(key in row for key in (*KEYS["start"], "fragments"))
    has_list = any(isinstance(row.get(key), list) for key in _ENTITY_KEYS)
    return has_offsets and not has_list and looks_like_span(row)


def choose_keys(records: Records, file: str | None, reading: Reading) -> tuple[list[str], bool]:
    """The keys that hold the entities. There are several only if no record has two of them.

    Also tells whether the key was chosen over others, and so holds for the file's later records.
    """
    columns = {key: records.get(key) for key in records.keys if key not in DOCUMENT_KEYS}
    if stated := find_stated(columns, reading):
        return [stated], True
    if reading.is_gold:  # Gold is no model's answer, but its other texts may hold markup.
        columns = {k: c for k, c in columns.items() if k in _ENTITY_KEYS or str not in map(type, c)}
    types = set(_list_types(records.pick(_ENTITY_KEYS)) if len(columns) > 1 else ())
    filled = [key for key, column in columns.items() if _holds_annotations(key, column, types)]
    # A run that found nothing is still a run.
    others = [
        key
        for key, column in columns.items()
        if key not in filled
        and not (filled and reading.is_gold)
        and _could_be_run(key, column, is_alone=not filled)
    ]
    if reading.is_run and filled:
        spans = records.pick(filled)
        others += [key for key in TAG_KEYS if _contradict(key, records.get(key), spans)]
    keys = [key for key in columns if key in filled or key in others]
    keys = [key for n, key in enumerate(keys) if all(columns[key] != columns[k] for k in keys[:n])]
    for index, line in enumerate(records.lines if len(keys) > 1 else ()):
        if sum(columns[key][index] is not None for key in keys) > 1:
            return [choose_field(keys, _ENTITY_KEYS, reading, file, line or None)], True
    return keys, False


def _could_be_run(key: str, column: list[Any], *, is_alone: bool) -> bool:
    """Whether a key that holds no entities is named as if it should."""
    if key == _ENTITY_KEYS[0]:
        return is_alone or [] in column
    if names_predictions(key) or key == "answer":
        return any(isinstance(value, list | str | dict) for value in column)
    if names_system(key) and not any(column):
        return [] in column or {} in column
    return key in _ENTITY_KEYS and is_alone and any(isinstance(value, list) for value in column)


def _holds_annotations(key: str, column: list[Any], types: Set[str]) -> bool:
    """Whether a key holds entities in any form, whatever it is called."""
    first = next(filter(None, column), None)
    if isinstance(first, dict) and (key in _ENTITY_KEYS or names_predictions(key)):
        return True
    if isinstance(first, list) and key in _ENTITY_KEYS and not isinstance(first[0], str | int):
        return True
    # Under their usual names, tags mostly repeat the entities.
    return holds_run(key, column, types) or (key not in TAG_KEYS and holds_entity_tags(key, column))


def _contradict(key: str, column: list[Any], spans: list[Any]) -> bool:
    """Whether a key holds tags that mark other types, or other numbers of them, than the lists."""
    if not holds_entity_tags(key, column):
        return False
    for tags, own in zip(column, spans, strict=True):
        if isinstance(tags, list) and isinstance(own, list):
            labels = [parse_label(str(tag)) for tag in ("O", *tags)]
            tagged = [
                label.type.casefold()
                for before, label in pairwise(labels)
                if label.type
                and (label.type != before.type or label.prefix in _OPENS or before.prefix in _ENDS)
            ]
            if sorted(tagged) != sorted(_list_types([own])):
                return True
    return False


def holds_run(key: str, column: list[Any], types: Set[str]) -> bool:
    """Whether a key holds entities or answers. `types` are those under the usual key, folded."""
    if _OTHER_LAYER.fullmatch(key) and not names_predictions(key):
        # Sentences, relations and parts of speech have the shapes of entities, but other types.
        return holds_entities(key, column) and not types.isdisjoint(_list_types(column))
    return any(
        _lists_mentions(value, types) or holds_entities(name, [_drop_markup(value)])
        for outer in islice(filter(None, column), _SAMPLED_ANSWERS)
        for name, value in _walk(key, outer)
    )


def _drop_markup(value: Any) -> Any:
    """A title's italics are no inline tags. An object's values are looked at one by one."""
    if isinstance(value, str):
        return _MARKUP.sub("", value) if "<" in value or "](" in value else value
    return None if isinstance(value, dict) else value


def _walk(key: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """A value and those inside it, each with its key. An API's reply nests its answer so."""
    is_question = _QUESTION.search(key) and not names_predictions(key)
    if is_question or (depth and _OTHER_LAYER.fullmatch(key)):
        return
    yield key, value
    if depth < _DEEPEST and isinstance(value, dict) and value.get("role") not in ("system", "user"):
        for name, inner in value.items():
            yield from _walk(str(name), inner, depth + 1)
    elif depth < _DEEPEST and isinstance(value, list):
        for inner in (item for item in value[:3] if isinstance(item, dict | str)):
            yield from _walk(key, inner, depth + 1)


def _lists_mentions(value: Any, types: Set[str]) -> bool:
    """Whether a value lists mentions under one of the types, or is a printed list that has one."""
    if isinstance(value, dict):
        return any(str(k).casefold() in types and isinstance(v, list) for k, v in value.items())
    is_printed = isinstance(value, str) and value.startswith(("[(", "[[", "[{", "{"))
    return is_printed and not types.isdisjoint(_QUOTED.findall(value.casefold()))


def _list_types(column: list[Any]) -> list[str]:
    """The types of a key's first entities, folded."""
    names: list[Any] = []
    for spans in islice(filter(None, column), SAMPLE):
        for span in spans if isinstance(spans, list) else ():
            if isinstance(span, dict):
                names += map(span.get, KEYS["type"])
            elif isinstance(span, list | tuple):
                names += span[2:3] or span[1:2]
    return [name.casefold() for name in names if isinstance(name, str)]
