"""Reads entities from the shapes that JSON files and Python programs give them."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import compress
from numbers import Integral, Real
from typing import Any, NamedTuple

from harness.formats.builder import Builder, EntityColumns
from harness.formats.codes import NO_CODES, split_codes
from harness.formats.options import MAX_FRAGMENTS, MAX_OFFSET
from harness.formats.records import Records
from harness.formats.roles import assign_roles, note_spare_types
from harness.model.problems import Findings, RefusedError
from harness.model.records import Entity, Fragment

# The keys that each dialect gives an entity. Of several for a role, the first filled one wins.
KEYS = {
    "type": ("label", "type", "entity_group", "entity_type", "label_type", "labels", "category"),
    # Beside "start_char", spaCy's "start" counts tokens.
    "start": ("start_char", "start", "start_offset", "begin", "start_pos", "start_idx"),
    "end": ("end_char", "end", "end_offset", "end_pos", "end_idx"),
    "fragments": ("fragments", "offsets"),
    "quote": ("text", "mention", "word"),
    # Beside offsets, these are as likely to hold a normal form or an id.
    "quote or name": ("name", "span", "value", "entity_name", "entity_text"),
    "concepts": ("concepts",),
    "confidence": ("confidence", "score"),
    "unplaced": ("unplaced",),
    # The type in a transformers pipeline's output, and the quote in CMeEE.
    "type or quote": ("entity",),
}
# Whether each is the last offset where no quote shows it. CMeEE's two versions differ.
_DOUBTFUL_ENDS = {"end_pos": False, "end_idx": None}
_UNKNOWN_PIECE = re.compile("(?i)[\\[<]unk[]>]|\ufffd")
_LIKE_OFFSETS = re.compile("start|begin|end|stop|offset|span|pos|range|loc|index|from")
_SHAPES = (
    'Write it as {"start", "end", "label"}, as [start, end, type], as {"type", "fragments": '
    '[[start, end]]}, or without offsets as {"text", "type"}.'
)
_NONE = type(None)


class Spans(NamedTuple):
    """Entities of any shape, each with its document and line."""

    items: list[Any]
    documents: list[int]
    lines: list[int]
    answered: Collection[int] = ()
    """The documents whose entities are a language model's answer. A fault there refuses nothing."""


class _BadSpanError(Exception):
    """Its message goes on from "entity 3"."""


def looks_like_span(item: Any) -> bool:
    """Whether something has a type, and offsets or a quote."""
    if isinstance(item, list | tuple):
        kinds = [type(value) for value in item]
        return kinds[:3] == [int, int, str] or kinds == [str, str]
    if not isinstance(item, dict):
        return False
    keys = {str(key).lower() for key in item}
    found = {role for role, names in KEYS.items() if keys.intersection(names)}
    has_place = bool(found & {"start", "fragments", "quote", "quote or name"})
    return has_place + ("type" in found) + ("type or quote" in found) >= 2


def parse_confidence(value: Any) -> float | None:
    """A number from 0 to 1, or `None` for anything else: a confidence never changes a score."""
    try:
        return float(value) if 0 <= float(value) <= 1 else None
    except (TypeError, ValueError, OverflowError):
        return None


def add_spans(spans: Spans, file: str | None, builder: Builder) -> list[Any]:
    """Add entities, and report each that has no known shape. Returns the others' items."""
    if not spans.items:
        return []
    table = _SpanTable(spans, file, builder)
    if split := table.split_labels():
        spans, table = split, _SpanTable(split, file, builder)
    columns = table.parse_columns()
    is_read = [True] * len(spans.items)
    if table.faults:
        if builder.reading.is_run and table.lists_mentions():
            spans = spans._replace(answered=set(spans.documents))
        is_read = _report_faults(spans, table.faults, file, builder.findings)
    if table.roles["unplaced"]:
        marks = enumerate(compress(table.pick("unplaced"), is_read), len(builder.columns.lines))
        builder.unplaced_rows += [row for row, mark in marks if mark is True]
    builder.add_entities(columns, is_read if table.faults else None)
    return list(compress(spans.items, is_read))


def _report_faults(
    spans: Spans, faults: dict[int, str], file: str | None, findings: Findings
) -> list[bool]:
    """Which entities are still read. One fault leaves a whole answer unparsed."""
    firsts: dict[int, int] = {}
    unparsed = set()
    for index, document in enumerate(spans.documents):
        number = index - firsts.setdefault(document, index) + 1
        if index not in faults or document in unparsed:
            continue
        line, excerpt = spans.lines[index] or None, repr(spans.items[index])[:500]
        if document in spans.answered:
            unparsed.add(document)
            report_unparsed(findings, file, line, excerpt)
        else:
            owner = "" if file else f" of document {document + 1}"
            findings.error(
                "bad-entity", f"entity {number}{owner} {faults[index]}", file, line, excerpt
            )
    return [i not in faults and d not in unparsed for i, d in enumerate(spans.documents)]


def report_unparsed(findings: Findings, file: str | None, line: int | None, answer: str) -> None:
    message = "no list of entities can be parsed from this answer, so it counts as giving none."
    findings.warn("unparsed-answer", message, file, line or None, answer[:500])


class _SpanTable:
    """Entities as a table, whose columns are checked whole: that is fast where all is well."""

    def __init__(self, spans: Spans, file: str | None, builder: Builder) -> None:
        self._spans, self._file = spans, file
        self.faults: dict[int, str] = {}
        records = Records.gather(self._parse(spans.items, {dict}, _to_dict, {}), spans.lines)
        self._rows, self._keys, self._get = records.rows, records.keys, records.get
        self._records = records
        present, line = sorted(self._keys), spans.lines[0] or None
        self.roles = assign_roles(present, self._get, KEYS, builder.reading, file, line)
        self.roles["type"] += self.roles["type or quote"]
        note_spare_types(present, self._get, KEYS, self.pick("type"), file, builder)

    def pick(self, role: str) -> list[Any]:
        """For each entity, the value of the first of a role's keys that it has."""
        return list(self._records.pick(self.roles[role]))

    def split_labels(self) -> Spans | None:
        """An entity for each label, if some span lists several, as Label Studio's may."""
        types = self.pick("type")
        if list not in map(type, types):
            return None
        split = Spans([], [], [], self._spans.answered)
        for item, document, line, row, labels in zip(
            *self._spans[:3], self._rows, types, strict=True
        ):
            further = labels[1:] if isinstance(labels, list) else []
            items = [item, *(row | {k: [one] for k in row if row[k] is labels} for one in further)]
            split.items.extend(items)
            split.documents.extend([document] * len(items))
            split.lines.extend([line] * len(items))
        return split if len(split.items) > len(types) else None

    def lists_mentions(self) -> bool:
        """Whether these are mentions with nothing like an offset, as language models give them."""
        if self.roles["start"] or self.roles["end"] or self.roles["fragments"]:
            return False
        doubtful = (self._get(key) for key in self._keys if _LIKE_OFFSETS.search(key))
        has_offsets = any(isinstance(own, Real | list | dict) for some in doubtful for own in some)
        return not has_offsets and any(map(looks_like_span, self._spans.items))

    def _parse(
        self, values: list[Any], plain: set[type], parse: Callable[[Any], Any], stand_in: Any = None
    ) -> list[Any]:
        """Values of the `plain` classes stay as they are. A faulty one gets the stand-in."""
        if plain.issuperset(map(type, values)):
            return values
        parsed = []
        for index, value in enumerate(values):
            try:
                parsed.append(value if type(value) in plain else parse(value))
            except _BadSpanError as error:
                self.faults.setdefault(index, str(error))
                parsed.append(stand_in)
        return parsed

    def parse_columns(self) -> EntityColumns:
        types = self._parse(self.pick("type"), {str}, _parse_type, "?")
        if any(name != name.strip() or not _is_name(name) for name in set(types)):
            types = self._parse(types, set(), _parse_type, "?")
        fragments, starts, ends = self.pick("fragments"), self.pick("start"), self.pick("end")
        for index, pairs in enumerate(fragments if self.roles["fragments"] else ()):
            match pairs:
                case [[starts_at, ends_at]]:
                    starts[index], ends[index], fragments[index] = starts_at, ends_at, None
                case [int(starts_at), int(ends_at)]:
                    fragments[index] = None
                    if starts[index] is None:
                        starts[index], ends[index] = starts_at, ends_at
                case [_, _, *_]:
                    starts[index] = ends[index] = 0  # The builder works them out.
        fragments = self._parse(fragments, {_NONE}, _parse_fragments)
        starts, ends = self._parse_offsets(starts), self._parse_offsets(ends)
        quotes = self._parse_quotes(starts)
        if None in starts or None in ends:
            self._check_mentions(starts, ends, quotes)
        if "index" in self._keys:
            self._check_aggregated(types)
        concepts = self.pick("concepts")
        concepts = (
            self._parse(concepts, set(), _parse_concepts, ())
            if any(concepts)
            else [()] * len(types)
        )
        return EntityColumns(
            self._spans.documents,
            types,
            fragments,
            starts,
            self._make_exclusive(starts, ends, quotes),
            self._spans.lines,
            quotes,
            concepts,
            self._parse(self.pick("confidence"), {_NONE}, parse_confidence),
        )

    def _parse_offsets(self, offsets: list[Any]) -> list[int | None]:
        offsets = self._parse(offsets, {int, _NONE}, _parse_offset, 0)
        if max(map(abs, filter(None, offsets)), default=0) > MAX_OFFSET:
            return [offset and _parse_offset(offset) for offset in offsets]
        return offsets

    def _parse_quotes(self, starts: list[int | None]) -> list[str | None]:
        quotes = self._parse(self.pick("quote"), {str, _NONE}, _join_quotes)
        if keys := self.roles["quote or name"] + self.roles["type or quote"]:
            types, spans = self.pick("type"), self._spans
            needs_quotes = any(key in _DOUBTFUL_ENDS for key in self.roles["end"])
            for index, name in enumerate(self._records.pick(keys)):
                is_answer = spans.documents[index] in spans.answered
                is_quote = needs_quotes or is_answer or starts[index] is None
                if is_quote and quotes[index] is None and name is not types[index]:
                    quotes[index] = _join_quotes(name)
        for index, word in enumerate(self._get("word") if "word" in self._keys else ()):
            # A transformers pipeline spells an entity from its word pieces, and may not know some.
            if word is not None and word is quotes[index]:
                quotes[index] = None if _UNKNOWN_PIECE.search(word) else word.replace("##", "")
        return [quote or None for quote in quotes] if "" in quotes else quotes

    def _check_mentions(
        self, starts: list[int | None], ends: list[int | None], quotes: list[str | None]
    ) -> None:
        """An entity may lack both offsets if it has a quote, and no other key that could be one."""
        doubtful = [key for key in sorted(self._keys) if _LIKE_OFFSETS.search(key)]
        for index, row in enumerate(self._rows):
            if (starts[index] is None or ends[index] is None) and (
                not (quotes[index] or row.get("unplaced") is True)
                or any(isinstance(row.get(key), Real | list | dict) for key in doubtful)
                or starts[index] != ends[index]
            ):
                fault = f"lacks a whole number for its start or end. {_SHAPES}"
                self.faults.setdefault(index, fault)

    def _check_aggregated(self, types: list[str]) -> None:
        for index, row in enumerate(self._rows):
            if "index" in row and re.match("[BIESLU]-", types[index]):
                self.faults[index] = (
                    'is one tagged token. Make the pipeline with aggregation_strategy="simple".'
                )

    def _make_exclusive(
        self, starts: list[int | None], ends: list[int | None], quotes: list[str | None]
    ) -> list[int | None]:
        """Under the keys of the Chinese tasks an end may be the last offset. The quotes decide."""
        key = next((key for key in self.roles["end"] if key in _DOUBTFUL_ENDS), None)
        if key is None:
            return ends
        spans = [
            (a, b, q) for a, b, q in zip(starts, ends, quotes, strict=True) if None not in (a, b)
        ]
        excess = [len(quote) - end + start for start, end, quote in spans if quote]  # type: ignore[operator]
        is_inclusive = _DOUBTFUL_ENDS[key]
        if excess.count(1) != excess.count(0):
            is_inclusive = excess.count(1) > excess.count(0)
        if is_inclusive is None:
            message = (
                f"{key} may be an entity's last offset or the one after it, and no quotes show "
                'which. Give each entity its quote as "entity", or the offset after it as "end".'
            )
            raise RefusedError.because(
                "ambiguous-ends", message, self._file, self._spans.lines[0] or None
            )
        return [None if end is None else end + 1 for end in ends] if is_inclusive else ends


def _to_dict(span: Any) -> dict[str, Any]:
    if isinstance(span, list | tuple) and len(span) in (3, 4):
        if len(span) == 3:
            return {"start": span[0], "end": span[1], "type": span[2]}
        return {"start": span[0], "end": span[1], "type": span[2], "text": span[3]}
    if isinstance(span, Entity):
        values = span.type, span.fragments, span.concepts, span.confidence
        return dict(zip(("type", "fragments", "concepts", "confidence"), values, strict=True))
    if isinstance(span, list | tuple) and [type(value) for value in span] == [str, str]:
        return {"text": span[0], "type": span[1]}
    if isinstance(span, Mapping):
        return dict(span)
    if hasattr(span, "start_char"):  # A spaCy span, or a Stanza one.
        type_ = getattr(span, "label_", None) or getattr(span, "type", None)
        return _to_dict((span.start_char, span.end_char, type_, getattr(span, "text", None)))
    raise _BadSpanError(f"has an unknown shape. {_SHAPES}")


def _is_name(name: str) -> bool:
    return bool(name) and name.isprintable()


def _parse_type(type_: Any) -> str:
    if isinstance(type_, list) and type_:  # Further labels have entities of their own.
        type_ = type_[0]
    if not (isinstance(type_, str) and _is_name(type_.strip())):
        raise _BadSpanError(f"has no name for its type. {_SHAPES}")
    return type_.strip()


def _join_quotes(quote: Any) -> str | None:
    if isinstance(quote, list) and all(isinstance(piece, str) for piece in quote):
        return " ".join(quote)
    return quote if isinstance(quote, str) else None


def _parse_concepts(concepts: Any) -> tuple[str, ...]:
    if not concepts:
        return ()
    if isinstance(concepts, str):
        return split_codes(concepts)
    if not isinstance(concepts, list | tuple) or not all(type(c) in (str, int) for c in concepts):
        raise _BadSpanError("has concepts that are not a list of strings. Make them one.")
    return tuple(code for code in map(str, concepts) if code not in NO_CODES)


def _parse_fragments(pairs: Any) -> Sequence[Fragment]:
    if not (isinstance(pairs, list | tuple) and pairs):
        raise _BadSpanError(f"has no fragments. {_SHAPES}")
    fragments = []
    for pair in pairs[: MAX_FRAGMENTS + 1]:  # One too many is enough for a refusal.
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise _BadSpanError(f"has a fragment that is not a start and an end. {_SHAPES}")
        fragments.append((_parse_offset(pair[0]), _parse_offset(pair[1])))
    return fragments


def _parse_offset(value: Any) -> int:
    """One that is far out of range becomes one that is just so."""
    if type(value) is int and 0 <= value <= MAX_OFFSET:
        return value
    if (
        (isinstance(value, Integral) and not isinstance(value, bool))
        or (isinstance(value, float) and value.is_integer())
        or (isinstance(value, str) and re.fullmatch("[0-9]{1,18}", value))
    ):
        return min(max(int(value), -1), MAX_OFFSET + 1)
    raise _BadSpanError(f"lacks a whole number for its start or end. {_SHAPES}")
