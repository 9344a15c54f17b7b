"""Reads records that each hold a sentence's tokens and tags."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np

from harness.files.source import Source, find_ending
from harness.formats.answers import holds_entities
from harness.formats.conll.reader import join_corpora, make_corpus
from harness.formats.conll.scan import Bytes, Columns, Marker
from harness.formats.definition import Unread
from harness.formats.fields import (
    SAMPLE,
    TAG_KEYS,
    check_field,
    choose_field,
    find_stated,
    holds_entity_tags,
    names_predictions,
    names_tags,
)
from harness.formats.jsonl.keys import holds_run
from harness.formats.jsonl.reader import read_jsonl
from harness.formats.options import Reading
from harness.formats.records import Records, looks_like_json, read_batches
from harness.formats.tags import decode_tags, parse_label
from harness.formats.tokens.parquet import LabelNames, load_parquet
from harness.model.arrays import Ints
from harness.model.corpus import Corpus, Unit
from harness.model.problems import Findings, RefusedError

_TOKEN_KEYS = ("tokens", "words")
_DOCUMENT_KEYS = ("document_id", "doc_id")
_HAS_TOKENS = re.compile(r'(?i)"(?:tokens|words)"\s*:\s*\[\s*"|"ner_tags"\s*:\s*\[')
_HAS_SPANS = re.compile(r'(?i)"(?:entities|spans|ents|labels?)"\s*:\s*\[\s*[\[{]|"entities"')


def looks_like_tokens(lines: list[str]) -> bool:
    if not looks_like_json(lines):
        return False
    head = "".join(lines)
    return bool(_HAS_TOKENS.search(head)) and not _HAS_SPANS.search(head)


def holds_tokens(records: Records, reading: Reading) -> bool:
    """Whether records are to be read for their tags, and not for entities or answers."""
    if names_tags(records, reading):
        return True
    words = next(filter(None, records.pick((*_TOKEN_KEYS, "ner_tags"))), None)
    if (
        not (isinstance(words, list) and isinstance(words[0], str | int))
        or "entities" in records.keys
    ):
        return False
    return not _names_entities(records, reading)


def _names_entities(records: Records, reading: Reading) -> bool:
    field = "" if reading.is_gold else (reading.field or "").lower()
    return holds_entities(field, records.get(field)) and not names_tags(records, reading)


def read_tokens(source: Source, files: Sequence[str], reading: Reading) -> Corpus:
    findings, corpora = Findings(), []
    for file in files:
        try:
            batches, names = _load(source, file, findings)
            first = next(batches, Records.gather([], []))
            if _names_entities(first, reading) and find_ending(file) != ".parquet":
                corpus = read_jsonl(source, files, reading)
                return replace(corpus, format=corpus.format or "jsonl")
            corpora.append(
                read_sentences(chain([first], batches), names, source.name, file, reading, findings)
            )
        except RefusedError as error:
            findings.extend(error.problems)
    return join_corpora(corpora, findings)


def _load(source: Source, file: str, findings: Findings) -> tuple[Iterator[Records], LabelNames]:
    if find_ending(file) != ".parquet":
        return read_batches(source.read_annotations(file), file, findings), {}
    return load_parquet(source, file)


class _Sentences:
    """What is kept of the batches: a few lists by sentence, and arrays by token."""

    def __init__(self) -> None:
        self.key: str | None = None
        self.has_words = False
        self.lines: list[int] = []
        self.sizes: list[int] = []
        self.names: dict[str, list[Any]] = {key: [] for key in ("id", "part", *_DOCUMENT_KEYS)}
        self.labels: defaultdict[object, int] = defaultdict(count().__next__)
        self.arrays: list[tuple[Ints, Bytes, Ints, Ints]] = []
        """For each batch: its tags' codes, and its tokens' spelling, size and length."""

    def add(self, records: Records, file: str | None, reading: Reading, findings: Findings) -> None:
        line = records.lines[0] or None
        key = _choose_key(records, reading, file, line)
        if not self.lines:
            self.key, self.has_words = key, any(word in records.keys for word in _TOKEN_KEYS)
        elif key and key != self.key:
            message = f'"{key[:40]}" holds the tags here, and not above. Use one key throughout.'
            raise RefusedError.because("ambiguous-field", message, file, line)
        records = _drop_faulty(records, self.key, self.has_words, file, findings)
        if not records.rows:
            return
        words = records.pick(_TOKEN_KEYS)
        tags = records.get(self.key) if self.key else [["O"] * len(own) for own in words]
        try:
            codes = np.fromiter(map(self.labels.__getitem__, chain.from_iterable(tags)), np.int32)
            spelled = _spell_tokens(words) if self.has_words else _spell_nothing(len(codes))
        except (TypeError, AttributeError) as error:
            message = (
                "tokens are strings, and tags are strings or whole numbers. Correct the lists."
            )
            raise RefusedError.because("unreadable-line", message, file, line) from error
        self.arrays.append((codes, *spelled))
        self.lines += records.lines
        self.sizes += map(len, tags)
        for name, values in self.names.items():
            values += records.get(name)


def read_sentences(
    batches: Iterable[Records],
    names: LabelNames,
    name: str,
    file: str | None,
    reading: Reading,
    findings: Findings,
) -> Corpus:
    """Each record is a sentence, and a document unless it has a `document_id`."""
    sentences = _Sentences()
    for records in batches:
        sentences.add(records, file, reading, findings)
    if not sentences.lines:
        message = 'it holds no sentences. Give each record its "tokens" and "ner_tags".'
        raise RefusedError.because("empty-input", message, file)
    key, labels, line = sentences.key, list(sentences.labels), sentences.lines[0] or None
    codes, spelling, size, length = map(np.concatenate, zip(*sentences.arrays, strict=True))
    firsts = np.cumsum(sentences.sizes) - sentences.sizes
    opens = np.zeros(len(codes), bool)
    opens[firsts] = True
    lines = np.array(sentences.lines, np.int32).repeat(sentences.sizes)
    # Gold names its own labels. For a run, --labels gives the model's order, which may differ.
    if key and key in names and (reading.is_gold or not reading.labels):
        reading = reading._replace(labels=tuple(enumerate(names[key])))
    if not reading.labels and any(isinstance(label, int) for label in labels):
        message = "its tags are numbers. Name them with --labels, in the order of their ids."
        raise RefusedError.because("no-labels", message, file, line)

    def locate(token: int) -> tuple[str | None, int | None, str]:
        sentence = int(firsts.searchsorted(token, "right"))
        return file, int(lines[token]) or None, "" if file else f"sentence {sentence}: "

    chunks = decode_tags(codes, [str(label) for label in labels], opens, reading, locate, findings)
    markers, unit = _list_markers(sentences, firsts.tolist())
    columns = Columns(lines, opens, spelling, size, length, {}, markers)
    corpus = make_corpus(columns, [chunks], name, file, findings)
    return replace(corpus, unit=unit, annotated=key is not None, problems=findings.problems)


def _choose_key(
    records: Records, reading: Reading, file: str | None, line: int | None
) -> str | None:
    """The list of tags. `None` if there are tokens alone."""
    check_field(records.keys, reading, file, line)
    key = find_stated(records.keys, reading)
    if key is None and (candidates := _list_candidates(records, reading)):
        key = choose_field(candidates, TAG_KEYS, reading, file, line)
    if key and (key in _TOKEN_KEYS or list not in map(type, records.get(key))):
        message = f'"{key[:40]}" does not hold lists of tags. Make it a list with a tag per token.'
        raise RefusedError.because("unreadable-line", message, file, line)
    return key


def _list_candidates(records: Records, reading: Reading) -> list[str]:
    """The keys that hold annotations, without those that repeat another."""
    columns = {key: records.get(key) for key in records.keys if key not in (*_TOKEN_KEYS, "text")}
    tags = records.pick(TAG_KEYS)
    lists = (own for own in tags[:SAMPLE] if isinstance(own, list))
    names = {*map(str, chain.from_iterable(lists)), *dict(reading.labels).values()}
    types = {parse_label(name).type.casefold() for name in names} - {""}
    candidates: dict[str, list[Any]] = {}
    for key, column in columns.items():
        first = next(filter(None, column), None)
        if isinstance(first, list):
            is_named = key in (*TAG_KEYS, (reading.field or "").lower()) or names_predictions(key)
            is_candidate = is_named or (
                holds_entity_tags(key, column, or_ids=True)
                and not _are_ids_of(column, tags, reading)
            )
        else:
            is_named = isinstance(first, str | dict) and names_predictions(key)
            is_candidate = not reading.is_gold and (is_named or holds_entity_tags(key, column))
        is_candidate = is_candidate or (not reading.is_gold and holds_run(key, column, types))
        if is_candidate and column not in candidates.values():
            candidates[key] = column
    return list(candidates)


def _are_ids_of(ids: list[Any], tags: list[Any], reading: Reading) -> bool:
    """Whether some lists of numbers only repeat the tags, with a number of its own for each."""
    try:
        pairs = set(zip(chain.from_iterable(ids), chain.from_iterable(tags), strict=True))
    except (TypeError, ValueError):
        return False
    names = dict(reading.labels or pairs)
    is_one_to_one = len(set(names.values())) == len(names)
    return is_one_to_one and all(
        type(id_) is int and isinstance(tag, str) and names.get(id_) == tag for id_, tag in pairs
    )


def _drop_faulty(
    records: Records, key: str | None, has_words: bool, file: str | None, findings: Findings
) -> Records:
    """Sentences without tokens are dropped too, as CoNLL has none."""
    tags = records.get(key) if key else records.pick(_TOKEN_KEYS)
    words = records.pick(_TOKEN_KEYS) if has_words else tags
    if (
        set(map(type, words + tags)) == {list}
        and all(words)
        and list(map(len, words)) == list(map(len, tags))
    ):
        return records
    is_kept: list[bool] = []
    for own_words, own_tags, line in zip(words, tags, records.lines, strict=True):
        is_sound = type(own_words) is type(own_tags) is list and len(own_words) == len(own_tags)
        if not is_sound:
            owner = "this record" if file else f"record {len(is_kept) + 1}"
            message = f"{owner} does not have a list of tokens and one tag for each. Correct it."
            findings.error("unreadable-line", message, file, line or None)
        is_kept.append(is_sound and bool(own_words))
    return records.keep(is_kept)


def _spell_tokens(sentences: list[list[str]]) -> tuple[Bytes, Ints, Ints]:
    """The `spelling`, `size` and `length` of `Columns`. An empty token becomes a space."""
    joined = "\0".join(map("\0".join, sentences)) + "\0"
    if "\0\0" in joined or joined[0] == "\0" or joined.count("\0") != sum(map(len, sentences)):
        joined = "".join((w.replace("\0", " ") or " ") + "\0" for own in sentences for w in own)
    spelling = np.frombuffer(joined.encode(errors="replace"), np.uint8)
    size = np.diff((spelling == 0).nonzero()[0], prepend=-1).astype(np.int32)
    if joined.isascii():
        return spelling, size, size - 1
    # In UTF-8, every byte of a character but the first starts with the bits 10.
    is_end = spelling[spelling & 0xC0 != 0x80] == 0
    return spelling, size, np.diff(is_end.nonzero()[0], prepend=-1).astype(np.int32) - 1


def _spell_nothing(tokens: int) -> tuple[Bytes, Ints, Ints]:
    return np.zeros(0, np.uint8), np.full(tokens, 2, np.int32), np.ones(tokens, np.int32)


def _list_markers(sentences: _Sentences, firsts: list[int]) -> tuple[list[Marker], Unit]:
    """Where documents open. Sentences whose ids repeat have no names."""
    given = sentences.names
    key = next((k for k in (*_DOCUMENT_KEYS, "id") if set(map(type, given[k])) <= {str, int}), None)
    if key is None or (key == "id" and len(set(given[key])) < len(firsts)):
        return [], Unit.SENTENCE
    names = [
        (str(id_), str(part) if part else None)
        for id_, part in zip(given[key], given["part"], strict=True)
    ]
    markers = [
        Marker(line, *name, token)
        for line, name, previous, token in zip(
            sentences.lines, names, [None, *names], firsts, strict=False
        )
        if name != previous
    ]
    return markers, Unit.SENTENCE if key == "id" else Unit.DOCUMENT


def list_unread(text: str, file: str, reading: Reading) -> Iterator[Unread]:
    records = next(read_batches(text, file, Findings()))
    read = {"id", "part", *_DOCUMENT_KEYS, *_TOKEN_KEYS, _choose_key(records, reading, file, None)}
    if unread := [key for key in records.keys if key not in read]:
        yield Unread("keys", records.lines[0], ", ".join(unread))
