"""Reads records that each hold a document, and finds its entities among their keys."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, islice, repeat
from typing import Any

from harness.files.source import Source, find_ending, split_name
from harness.formats.answers import are_tagged, list_entities, parse_answer
from harness.formats.builder import Builder
from harness.formats.definition import Unread
from harness.formats.fields import check_field, names_tags
from harness.formats.inline import holds_tags, read_tags
from harness.formats.jsonl.exports import unwrap_export
from harness.formats.jsonl.keys import DOCUMENT_KEYS, TEXT_KEYS, are_entities, choose_keys
from harness.formats.options import Reading
from harness.formats.records import BATCH, ID_KEYS, Records, read_batches
from harness.formats.registry import find_format
from harness.formats.spans import KEYS, Spans, add_spans, looks_like_span, report_unparsed
from harness.model.corpus import Corpus
from harness.model.problems import Findings, RefusedError

_SHAPE = 'Write one object per line: {"id": ..., "text": ..., "entities": [...]}.'


def read_jsonl(
    source: Source, files: Sequence[str], reading: Reading, is_tagged: bool | None = None
) -> Corpus:
    """`is_tagged` says whether the answers have inline tags. Without it, they show that."""
    builder = Builder(reading)
    readers = [RecordReader(file, builder, is_tagged) for file in files]
    for file, reader in zip(files, readers, strict=True):
        try:
            for records in _load(source.read_annotations(file), file, builder.findings):
                if not builder.ids and names_tags(records, reading):
                    tagged = find_format("tokens").read(source, files, reading)
                    return replace(tagged, format="tokens")
                reader.add(records)
        except RefusedError as error:
            builder.findings.extend(error.problems)
    if {reader.is_tagged for reader in readers} >= {True, False}:
        # All of a run's answers are of one kind, which a file with one apology does not show.
        answers = [answer for reader in readers for answer in reader.first_answers]
        is_tagged = all(isinstance(one, str) for one in answers) and are_tagged(answers)
        return read_jsonl(source, files, reading, is_tagged)
    return build_corpus(builder, source.name)


def build_corpus(builder: Builder, name: str) -> Corpus:
    """Records that list no entities may have them in their texts, as inline tags."""
    is_run = builder.reading.is_run
    if is_run and builder.annotated:
        _check_tags_beside_lists(builder)
    corpus = builder.build(name)
    if not builder.annotated:
        tagged = filter(holds_tags, filter(None, builder.texts))
        # A third of a blind set's texts may hold markup of their own.
        builder.has_tagged_texts = any(islice(tagged, 0 if is_run else len(corpus) // 3, None))
    if builder.has_tagged_texts:
        return replace(read_tags(corpus, is_run=is_run), format="inline")
    return corpus


def _check_tags_beside_lists(builder: Builder) -> None:
    """A record's tags would be lost in a run whose other records list their entities."""
    if not (builder.without_list and builder.columns.types):
        return
    types = "|".join(map(re.escape, set(builder.columns.types)))
    closing = re.compile(rf"</(?:{types})>|\]\((?:{types})\)")
    for file, line, text in builder.without_list:
        if closing.search(text):
            message = (
                "this text has inline tags, and other documents list their entities. Write the "
                "whole run in one of the two ways."
            )
            builder.findings.error("mixed-formats", message, file, line)


def _load(text: str, file: str, findings: Findings) -> Iterable[Records]:
    """A file holds documents, or is named after one and holds a language model's answer."""
    if find_ending(file) in (".txt", ".json") and _is_answer(text, file):
        return [Records.gather([{"id": split_name(file)[1], "entities": text}], [1])]
    # An annotation tool's export is read whole, as its records are compared with each other.
    could_be_export = re.search(r'"(data|answer)"\s*:', text[: 2**16])
    return read_batches(text, file, findings, len(text) if could_be_export else BATCH)


def _is_answer(text: str, file: str) -> bool:
    """Whether a file lists no documents: it is prose, or its JSON has entities at the top."""
    if not text.lstrip().startswith(("{", "[")):
        return find_ending(file) == ".txt" or "```" in text
    if len(text) > 2**20 or _begins_with_record(text):
        return False
    return parse_answer(text) is not None or find_ending(file) == ".txt"


def _begins_with_record(text: str) -> bool:
    """Whether the first object is a document, or an entity that names its document."""
    try:
        first, end = json.JSONDecoder().raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        return bool(re.search(f'(?i)"({"|".join(ID_KEYS)})"\\s*:', text))
    keys = {key.lower() for key in first}
    if not (text[end:].strip() or re.match(r'(?i)\W*text"', text)):
        keys.discard("text")  # One answer may end with a loose copy of its text.
    lists = (own for key, own in first.items() if isinstance(own, list) and key != "concepts")
    has_list = any(all(map(looks_like_span, own)) for own in lists)
    if has_list or not looks_like_span(first):
        return not keys.isdisjoint((*ID_KEYS, *TEXT_KEYS, "data"))
    # A mention's id is its own number.
    return not keys.isdisjoint(ID_KEYS if keys & {*KEYS["start"], "fragments"} else ID_KEYS[1:])


class RecordReader:
    """Adds one file's documents. Without ids they are known by their order and their texts."""

    def __init__(self, file: str | None, builder: Builder, is_tagged: bool | None = None) -> None:
        self._file, self._builder = file, builder
        self._keys: list[str] = []
        self._is_chosen = False
        self.is_tagged = is_tagged
        self.first_answers: list[Any] = []
        """The values that `is_tagged` was told from."""

    def add(self, records: Records) -> list[Any]:
        """Returns the file's own object for each entity that was added."""
        file, builder = self._file, self._builder
        export = unwrap_export(records, file, builder)
        records = export or _join_tokens(records, builder.reading)
        records = _drop_faulty(records, file, builder.findings)
        if not records.rows:
            return []
        if are_entities(records):
            builder.annotated, builder.lists_documents = True, False
            spans = Spans(
                records.rows, list(_name_documents(records, file, builder)), records.lines
            )
        else:
            spans = self._add_documents(records)
        # Where every list is empty, --field may name a key that their entities would have.
        is_empty = self._keys and not (spans.items or self.is_tagged)
        if builder.reading.field and not (export or self._is_chosen or is_empty):
            keys = {str(key).lower() for s in spans.items if isinstance(s, dict) for key in s}
            keys |= set(records.keys) - set(DOCUMENT_KEYS if self._keys else ())
            check_field(keys, builder.reading, file, records.lines[0] or None)
        return add_spans(spans, file, builder)

    def _add_documents(self, records: Records) -> Spans:
        file, builder = self._file, self._builder
        if not self._is_chosen:
            self._keys, self._is_chosen = choose_keys(records, file, builder.reading)
        values, texts = records.pick(self._keys), records.pick(TEXT_KEYS)
        is_answer = [isinstance(value, str) for value in values]
        if self.is_tagged is None and any(values):
            self.first_answers = list(filter(None, values))
            are_answers = all(isinstance(value, str | None) for value in values)
            self.is_tagged = are_answers and are_tagged([value or "" for value in values])
        if self.is_tagged:
            builder.annotated = builder.has_tagged_texts = True
            texts = [value if isinstance(value, str) else "" for value in values]
        ids = records.pick(ID_KEYS)
        builder.named = builder.named and None not in ids
        names = [str(n if id_ is None else id_) for n, id_ in enumerate(ids, len(builder.ids) + 1)]
        documents = builder.add_documents(
            names, _list_parts(records, file), file, records.lines, texts
        )
        if self.is_tagged:
            return Spans([], [], [])
        builder.without_list += [
            (file, line or None, text)
            for value, line, text in zip(values, records.lines, texts, strict=True)
            if value is None and text
        ]
        lists = _list_spans(records, self._keys, file, builder)
        sizes = list(map(len, lists))
        return Spans(
            list(chain.from_iterable(lists)),
            list(chain.from_iterable(map(repeat, documents, sizes))),
            list(chain.from_iterable(map(repeat, records.lines, sizes))),
            frozenset(compress(documents, is_answer)),
        )


def _join_tokens(records: Records, reading: Reading) -> Records:
    """Give a text to sentences of tokens whose answers --field names, to pair them by."""
    answers = records.get((reading.field or "").lower())
    if "text" in records.keys or not any(isinstance(answer, str) for answer in answers):
        return records
    texts = [
        " ".join(map(str, own)) if isinstance(own, list) else None for own in records.get("tokens")
    ]
    rows = [row | {"text": text} for row, text in zip(records.rows, texts, strict=True)]
    return Records.gather(rows, records.lines)


def _drop_faulty(records: Records, file: str | None, findings: Findings) -> Records:
    ids, texts, parts = records.pick(ID_KEYS), records.pick(TEXT_KEYS), records.get("part")
    names = set(map(type, chain(ids, parts))) - {type(None)}
    is_identified = None not in ids or None not in texts
    if is_identified and names <= {str, int} and set(map(type, texts)) <= {str, type(None)}:
        return records
    is_sound = []
    for id_, text, part, row, line in zip(
        ids, texts, parts, records.rows, records.lines, strict=True
    ):
        fault = None
        if id_ is None and text is None:
            fault = "has neither an id nor a text"
        elif not isinstance(text, str | None):
            fault = "has a text that is not a string"
        elif not all(name is None or type(name) in (str, int) for name in (id_, part)):
            fault = "has an id or a part that is not a name"
        if fault:
            message = f"this record {fault}. {_SHAPE}"
            findings.error("unreadable-line", message, file, line or None, repr(row)[:500])
        is_sound.append(fault is None)
    return records.keep(is_sound)


def _list_parts(records: Records, file: str | None) -> list[str | None]:
    folder = split_name(file)[0] if file else None
    return [str(part) if part else folder for part in records.get("part")]


def _name_documents(records: Records, file: str | None, builder: Builder) -> Sequence[int]:
    """The document of each record, where the records are entities and may have ids of their own."""
    ids = records.pick(ID_KEYS[::-1])
    if None in ids:
        message = "this entity does not name its document. Give it a doc_id."
        line = records.lines[ids.index(None)] or None
        raise RefusedError.because("unreadable-line", message, file, line)
    names, parts = [split_name(str(id_))[1] for id_ in ids], _list_parts(records, file)
    return builder.add_documents(names, parts, file, records.lines, [None] * len(ids), repeats=True)


def _list_spans(
    records: Records, keys: list[str], file: str | None, builder: Builder
) -> list[list[Any]]:
    """The entities of each record. A string is a language model's answer."""
    lists = list(records.pick(keys))
    builder.annotated = builder.annotated or lists.count(None) < len(lists)
    # Among a model's answers, a null or an object of another shape is one that failed.
    are_answers = builder.reading.is_run and any(
        isinstance(value, str) or (isinstance(value, dict) and list_entities(value))
        for value in lists
    )
    for index, value in enumerate(lists):
        if type(value) is list:
            continue
        line, spans = records.lines[index] or None, None
        if value is None and are_answers:
            report_unparsed(builder.findings, file, line, "null")
        elif value is None and keys:
            message = f'this document has no "{keys[0][:40]}", and is read as having no entities.'
            builder.findings.warn("no-entities-key", message, file, line)
        elif isinstance(value, str):
            if (spans := parse_answer(value)) is None:
                report_unparsed(builder.findings, file, line, value)
        elif isinstance(value, tuple):
            spans = list(value)
        elif (spans := list_entities(value)) is None and are_answers:
            report_unparsed(builder.findings, file, line, repr(value))
        elif value is not None and spans is None:
            message = f"the entities are not a list. {_SHAPE}"
            builder.findings.error("unreadable-line", message, file, line, repr(value)[:500])
        lists[index] = spans or []
    return lists


def list_unread(text: str, file: str, reading: Reading) -> Iterator[Unread]:
    known = {name for names in KEYS.values() for name in names}
    for records in _load(text, file, Findings()):
        records = unwrap_export(records, file, Builder(reading)) or records
        if not records.rows:
            continue
        keys = [] if are_entities(records) else choose_keys(records, file, reading)[0]
        unread = set(records.keys) - {*DOCUMENT_KEYS, *(keys or known)}
        spans = chain.from_iterable(own for own in records.pick(keys) if isinstance(own, list))
        unread |= set().union(*(span for span in spans if isinstance(span, dict))) - known
        if unread:
            yield Unread("keys", records.lines[0], ", ".join(sorted(unread)))
            return
