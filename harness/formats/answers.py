"""Finds the list of entities in a language model's answer."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from harness.formats.inline import holds_tags, measure_reasoning
from harness.formats.spans import looks_like_span

_DECODER = json.JSONDecoder(strict=False)
_OPENING = re.compile(r'\[\s*[{\]]|\[\s*\[\s*["\d]|\{\s*["}]|[\[{]\s*\Z')
_FENCED = re.compile(r"(?s)```(?:jsonl?)?(.*?)(?:```|\Z)", re.IGNORECASE)
_JSON_START = re.compile(r'\{\s*["\']\w+["\']\s*:|\[\s*\]\W{0,20}\Z|\A\W*\{\s*\}')
_ENDS_EMPTY = re.compile(r"(?:\[\s*\]|\{\s*\})[\s}`]{0,20}(?:</\w+>\s*){0,3}\Z")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]')
_BRACKET = re.compile(r"[<\[{]")
_FILLED_VALUE = re.compile(r"""[:\[]\s*["'\d]""")
_PLACEHOLDER = re.compile(r"""["'](?:\.\.\.|…|<[\w ]+>)["']""")
# Around JSON these can be no types, so more names count than among inline tags, in any place.
_ASIDE = re.compile(r"(?is)<(think(?:ing)?|reasoning|thoughts?|scratchpad)>.*?(?:</\1>|\Z)")
_REST_OF_PREAMBLE = re.compile(r"[^\n\[{]{0,200}:[ \r]*\n")
# The keys beside or around the entities in an object.
_REMARK = re.compile("(?i)reason|rationale|explanation|thought|think|analysis|comment|note")
_LIST_OF_REMARKS = re.compile("reasoning|rationale|explanations?|thoughts|steps|comments|notes")
_CONTAINER = re.compile("(?i)entit|mention|result|answer|output")
# What a model is asked may show it examples of answers.
_QUESTION = re.compile("prompt|input|instruction|html")
_SAMPLED_ANSWERS = 200
_DEEPEST = 3
_MOST_BROKEN = 20


class _Value(NamedTuple):
    """A JSON value in an answer that gives entities."""

    entities: list[Any]
    is_lone: bool
    """Whether it is one entity, outside any list."""
    begins_line: bool
    is_example: bool
    """Whether it seems only to show the format: it has placeholders, or is in a preamble."""


def holds_entities(key: str, column: Iterable[Any], depth: int = 0) -> bool:
    """Whether some of a key's first values are lists of entities, or answers that give some."""
    for value in islice(filter(None, column), _SAMPLED_ANSWERS):
        if isinstance(value, list | tuple) and looks_like_span(value[0]):
            return True
        if (
            isinstance(value, dict)
            and depth < _DEEPEST
            and any(holds_entities(str(inner), [own], depth + 1) for inner, own in value.items())
        ):
            return True
        is_answer = isinstance(value, str) and not _QUESTION.search(key)
        if is_answer and (holds_tags(value) or parse_answer(value)):
            return True
    return False


def are_tagged(answers: Sequence[str]) -> bool:
    """Whether a run's answers are copies of the texts with inline tags, and not JSON."""
    answers = list(filter(_BRACKET.search, answers))  # Plain words show neither kind.
    sample = answers[:: len(answers) // _SAMPLED_ANSWERS + 1]
    tagged = like_json = 0
    for answer in sample:
        entities = parse_answer(answer)
        # Tags around or before JSON mark no entities.
        if entities or (entities is not None and _ENDS_EMPTY.search(answer)):
            like_json += 1
        else:
            tagged += holds_tags(answer)
            like_json += bool("```json" in answer or _JSON_START.search(answer))
    return tagged >= like_json


def parse_answer(answer: str) -> list[Any] | None:
    """The entities in an answer, or `None` if it holds no JSON that lists them.

    Reasoning, a preamble, a code fence and any words after the JSON are passed over. The JSON is
    an entity on each line, or values that `list_entities` reads, which are merged. JSON that is
    broken or cut off gives `None`, not a part of itself.
    """
    text = _ASIDE.sub("", answer[measure_reasoning(answer) :])
    values = _find_values("\n".join(_FENCED.findall(text))) if "```" in text else []
    if values is not None and not any(
        v.entities and not (v.is_lone or v.is_example) for v in values
    ):
        values = _find_values(text)
    if not values:
        return None
    values = [value for value in values[:-1] if not value.is_example] + values[-1:]
    lists = [value.entities for value in values if not value.is_lone]
    lone = [value for value in values if value.is_lone]
    # Beside a list, even an empty one, an entity within a sentence is only being talked about.
    if any(lists) or (lists and not any(value.begins_line for value in lone)):
        return _merge(lists)
    return [value.entities[0] for value in lone]


def _find_values(text: str) -> list[_Value] | None:
    """The JSON values that give entities, or `None` if one is broken or cut off."""
    values = []
    end = broken = 0
    while opening := _OPENING.search(text, end):
        start = opening.start()
        before = text[end:start].rpartition("\n")[2]
        begins_line = not any(map(str.isalpha, before))
        is_in_sentence = not (begins_line or before.rstrip().endswith(":"))
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            end, broken = _find_end(text, start), broken + 1
            if not end or broken > _MOST_BROKEN:
                return None
            is_in_preamble = is_in_sentence and bool(_REST_OF_PREAMBLE.match(text, end))
            is_example = is_in_preamble or _PLACEHOLDER.search(text, start, end)
            if _FILLED_VALUE.search(text, start, end) and not is_example:
                return None
            continue
        is_lone = isinstance(value, dict) and _is_entity(value)
        if (entities := [value] if is_lone else list_entities(value)) is not None:
            is_blank = bool(entities) and all(_PLACEHOLDER.search(repr(one)) for one in entities)
            is_in_preamble = is_in_sentence and bool(_REST_OF_PREAMBLE.match(text, end))
            values.append(_Value(entities, is_lone, begins_line, is_blank or is_in_preamble))
    return values


def _find_end(text: str, start: int) -> int:
    """Where the bracket at `start` is closed, or 0 if it never is."""
    depth = 0
    for match in _STRING_OR_BRACKET.finditer(text, start):
        depth += (match[0] in "[{") - (match[0] in "]}")
        if not depth:
            return match.end()
    return 0


def _merge(lists: list[list[Any]]) -> list[Any]:
    """The entities of all lists. One that a later list says again is not listed twice by that."""
    if len(lists) == 1:
        return lists[0]
    merged = {}
    for entities in lists:
        seen: Counter[frozenset[str]] = Counter()
        for entity in entities:
            fields = entity.values() if isinstance(entity, dict) else entity
            key = frozenset(str(field) for field in fields if not isinstance(field, float))
            seen[key] += 1
            merged[key, seen[key]] = entity
    return list(merged.values())


def list_entities(value: Any, depth: int = 0) -> list[Any] | None:
    """The entities of parsed JSON, or `None` if it has another shape.

    It is a list of entities, an object with a list of mentions for each type, or an object that
    holds one of these. Remarks and relations beside them are passed over.
    """
    if isinstance(value, list):
        return value if all(map(looks_like_span, value)) else None
    if not isinstance(value, dict) or depth > _DEEPEST:
        return None
    kept = {key: own for key, own in value.items() if not _is_remark(str(key), own)}
    if (kept or not value) and all(own is None or _are_strings(own) for own in kept.values()):
        return [
            {"text": quote, "type": type_} for type_, own in kept.items() for quote in own or ()
        ]
    inner: list[Any] = [
        v for k, v in kept.items() if isinstance(v, list) and "relation" not in str(k).lower()
    ]
    if not inner:
        inner = [v for k, v in kept.items() if isinstance(v, dict) and _CONTAINER.search(str(k))]
    return list_entities(inner[0], depth + 1) if len(inner) == 1 else None


def _is_remark(key: str, value: Any) -> bool:
    """A copy of the text is one too. A list under a name such as "Reason" holds mentions."""
    if isinstance(value, str):
        return key == "text" or bool(_REMARK.match(key))
    return bool(_LIST_OF_REMARKS.fullmatch(key))


def _is_entity(value: dict[str, Any]) -> bool:
    """Tells an entity from a typed document, and from mentions of the types "name" and "label"."""
    if isinstance(value.get("entities"), list):
        return False
    return looks_like_span(value) and any(isinstance(own, str) for own in value.values())


def _are_strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
