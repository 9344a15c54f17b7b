"""Gathers documents and entities into a corpus."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np

from harness.formats.options import MAX_FRAGMENTS, MAX_OFFSET, Reading
from harness.formats.tags import encode_labels
from harness.model.arrays import Bools
from harness.model.corpus import Corpus
from harness.model.entities import NO_OFFSET, Entities, recode_types
from harness.model.problems import Findings, Problem, Severity
from harness.model.records import Fragment


class EntityColumns(NamedTuple):
    """Entities as a file gives them, with an item in each column for each entity."""

    documents: list[int]
    types: list[str]
    fragments: list[Sequence[Fragment] | None]
    """`None` where `starts` and `ends` give the only fragment."""
    starts: list[int | None]
    """`None` for a mention, which has a quote and no offsets."""
    ends: list[int | None]
    lines: list[int]
    quotes: list[str | None]
    concepts: list[tuple[str, ...]]
    confidences: list[float | None]


class Builder:
    """A reader sets `annotated` unless it finds texts alone, and clears `named` if ids lack."""

    def __init__(self, reading: Reading = Reading()) -> None:
        self.reading = reading
        self.findings = Findings()
        self.ids: list[str] = []
        self.parts: list[str | None] = []
        self.files: list[str | None] = []
        self.texts: list[str | None] = []
        self.named = True
        self.annotated = False
        self.lists_documents = True
        self.header: dict[str, None] = {}
        """The names of a table's columns, or of the keys of entities, in order."""
        self.without_list: list[tuple[str | None, int | None, str]] = []
        """The file, line and text of each record that has a text and no list of entities."""
        self.has_tagged_texts = False
        """True if the texts are answers, whose entities are still in them as inline tags."""
        self.columns = EntityColumns([], [], [], [], [], [], [], [], [])
        self.unplaced_rows: list[int] = []
        """The entities that a file itself marks as having no place in the text."""
        self._documents: dict[tuple[str | None, str], int] = {}

    def add_document(
        self,
        id_: str,
        part: str | None,
        file: str | None,
        line: int | None = None,
        *,
        text: str | None = None,
        repeats: bool = False,
    ) -> int:
        """A document's index. With `repeats`, one file may come back to it."""
        id_ = unicodedata.normalize("NFC", id_)
        document = self._documents.setdefault((part, id_), len(self.ids))
        if document == len(self.ids):
            self.ids.append(id_)
            self.parts.append(part)
            self.files.append(file)
            self.texts.append(text)
        elif not repeats or self.files[document] != file:
            self.findings.error(
                "duplicate-document",
                f"this document is already in {self.files[document] or 'the list'}. "
                "Give each document once, and each run on its own.",
                file,
                line,
                id_,
            )
        return document

    def add_documents(
        self,
        ids: list[str],
        parts: list[str | None],
        file: str | None,
        lines: Sequence[int],
        texts: list[str | None],
        *,
        repeats: bool = False,
    ) -> Sequence[int]:
        """As `add_document` for each, and several times faster where all are new."""
        first = len(self.ids)
        added = dict(zip(zip(parts, ids, strict=True), count(first)))
        is_plain = len(added) == len(ids) and unicodedata.is_normalized("NFC", " ".join(ids))
        if not (is_plain and added.keys().isdisjoint(self._documents.keys())):
            return [
                self.add_document(id_, part, file, line or None, text=text, repeats=repeats)
                for id_, part, line, text in zip(ids, parts, lines, texts, strict=True)
            ]
        self._documents |= added
        self.ids += ids
        self.parts += parts
        self.files += [file] * len(ids)
        self.texts += texts
        return range(first, len(self.ids))

    def add_entity(
        self,
        document: int,
        type_: str,
        fragments: Sequence[Fragment],
        line: int,
        quote: str | None = None,
        concepts: tuple[str, ...] = (),
        confidence: float | None = None,
    ) -> int:
        """An entity's row in `columns`. Its offsets are checked when the corpus is built."""
        columns = self.columns
        start, end = fragments[0] if fragments else (None, None)
        columns.documents.append(document)
        columns.types.append(type_)
        columns.fragments.append(fragments if len(fragments) > 1 else None)
        columns.starts.append(start)
        columns.ends.append(end)
        columns.lines.append(line)
        columns.quotes.append(quote)
        columns.concepts.append(concepts)
        columns.confidences.append(confidence)
        return len(columns.lines) - 1

    def add_mention(
        self, document: int, type_: str, quote: str, line: int, concepts: tuple[str, ...] = ()
    ) -> int:
        """Add an entity that has no offsets. It is unplaced until the gold's text places it."""
        return self.add_entity(document, type_, (), line, quote, concepts)

    def add_entities(self, more: EntityColumns, is_kept: Sequence[bool] | None = None) -> None:
        """Many entities at once, which is several times faster than one by one."""
        pairs: Iterable[tuple[Any, Any]] = zip(self.columns, more, strict=True)
        for column, added in pairs:
            column.extend(added if is_kept is None else compress(added, is_kept))

    def build(self, name: str, format_: str | None = None) -> Corpus:
        entities, is_placed = self.check_entities()
        return Corpus(
            name,
            self.ids,
            self.texts,
            self.parts,
            self.files,
            entities if is_placed.all() else entities.take(is_placed),
            format_,
            self.findings.problems,
            named=self.named,
            annotated=self.annotated,
            unplaced=None if is_placed.all() else entities.take(~is_placed),
            lists_documents=self.lists_documents,
            header=tuple(self.header),
        )

    def check_entities(self) -> tuple[Entities, Bools]:
        """All rows, and which of them have a place. Impossible offsets are reported."""
        columns = self.columns
        # As floats, a missing offset is NaN, and one that is far too large still fits.
        start, end = np.array(columns.starts, float), np.array(columns.ends, float)
        several = {}
        for row, fragments in enumerate(columns.fragments if any(columns.fragments) else ()):
            if fragments and len(fragments) > MAX_FRAGMENTS:
                message = f"an entity may have {MAX_FRAGMENTS:,} fragments. Join or split this one."
                self.findings.extend([self._describe(row, "too-many-fragments", message)])
            elif fragments:
                several[row] = tuple(fragments)
                start[row], end[row] = _find_bounds(fragments)
        is_mention = np.isnan(start)
        is_mention[self.unplaced_rows] = False
        is_faulty = ~((start >= 0) & (start < end) & (end <= MAX_OFFSET) | is_mention)
        is_faulty[self.unplaced_rows] = False
        faulty = is_faulty.nonzero()[0].tolist()

        def describe(index: int) -> Problem:
            row = faulty[index]
            return self._describe(row, "bad-offsets", _explain(int(start[row]), int(end[row])))

        self.findings.add_each(len(faulty), describe)
        # An empty span may have an inclusive end, which a repair has to see.
        is_placed = (start >= 0) & (start <= end) & (end <= MAX_OFFSET)
        is_placed[self.unplaced_rows] = False
        start[~is_placed] = end[~is_placed] = np.where(is_mention[~is_placed], NO_OFFSET, 0)
        codes, spelled = encode_labels(lambda: columns.types)
        names = [unicodedata.normalize("NFC", name) for name in spelled]
        types = tuple(dict.fromkeys(names))
        has_confidences = columns.confidences.count(None) < len(start)
        entities = Entities(
            types,
            np.array(columns.documents, np.int64),
            recode_types(names, types)[codes],
            start.astype(np.int64),
            end.astype(np.int64),
            np.array(columns.lines, np.int64),
            concepts=columns.concepts if any(columns.concepts) else None,
            quotes=columns.quotes if any(columns.quotes) else None,
            confidences=columns.confidences if has_confidences else None,
        )
        return entities.move({r: f for r, f in several.items() if is_placed[r]}), is_placed

    def _describe(self, row: int, code: str, message: str) -> Problem:
        file, line = self.files[self.columns.documents[row]], self.columns.lines[row] or None
        return Problem(code, Severity.ERROR, file, line, message, self.columns.quotes[row])


def _find_bounds(fragments: Sequence[Fragment]) -> Fragment:
    """The worst fragment if one is faulty, and otherwise the span around them all."""
    faulty = [(start, end) for start, end in fragments if not 0 <= start < end <= MAX_OFFSET]
    if faulty:
        return min(faulty, key=lambda fragment: fragment[0] == fragment[1])
    return min(fragments)[0], max(end for _, end in fragments)


def _explain(start: int, end: int) -> str:
    if 0 <= start == end <= MAX_OFFSET:
        return (
            f"the span from {start} to {end} is empty. An end is the offset after the last "
            "character: if yours are inclusive, add 1 to each."
        )
    if 0 <= end < start <= MAX_OFFSET:
        return f"the span starts at {start}, after its end at {end}. Give the start first."
    return f"offsets run from 0 to {MAX_OFFSET:,}, and these lie outside. Correct them."
