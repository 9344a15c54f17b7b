"""Turns a column of tags, in any scheme, into entities, and entities into tags."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple, TypeVar

import numpy as np

from harness.formats.options import BadTags, Reading, Scheme
from harness.model.arrays import Bools, Ints, expand_ranges
from harness.model.problems import Findings, Problem, Severity
from harness.model.records import Entity

H = TypeVar("H", bound=Hashable)
Locate = Callable[[int], tuple[str | None, int | None, str]]
"""A tag's file and line; or, where there is no file, words for its place that start a message."""

UNTYPED = "ENTITY"
OUTSIDE, INSIDE, BEGIN, END, SINGLE = range(5)

_ROLES = {"B": BEGIN, "I": INSIDE, "M": INSIDE, "E": END, "L": END, "S": SINGLE, "U": SINGLE}
# The prefixes of an entity's first, inner and last tokens, and of one that has a single token.
_PREFIXES = {
    Scheme.IO: "IIII",
    Scheme.IOB1: "BIIB",
    Scheme.IOB2: "BIIB",
    Scheme.IOE1: "IIEE",
    Scheme.IOE2: "IIEE",
    Scheme.BIOES: "BIES",
    Scheme.BILOU: "BILU",
    Scheme.BMES: "BMES",
}
_PREFIXED = re.compile(r"([BIESLUM])(?:[-_:.](\S.*))?", re.IGNORECASE)
_SUFFIXED = re.compile(r"(.+)[-_]([BIESLUM])")
_PADDING = re.compile(r"_|-|--|-100|<[^<>]*>|\[[^\[\]]*\]|-?PAD-?", re.IGNORECASE)
_NAME = re.compile(r"[^\W\d][\w./:&+' -]*")
_SEVERAL = re.compile(r"[|,;+/#] ?[BIESLUM]-|^[BIESLUM]- ")
_LABEL_ID = re.compile(r"(LABEL_)?\d+")


class Label(NamedTuple):
    """A tag's meaning. `prefix` is O, a letter, `_` for padding, empty for none, `?` if no tag."""

    prefix: str
    type: str = ""


@lru_cache(maxsize=4096)
def parse_label(label: object) -> Label:
    if not isinstance(label, str) or not label.isprintable():
        return Label("?")
    label = unicodedata.normalize("NFC", label.strip())
    if label in ("O", "o"):
        return Label("O")
    if _SEVERAL.search(label):  # Joined tags, or a word with its tag: no type is called so.
        return Label("?")
    if match := _PREFIXED.fullmatch(label):
        return Label("O") if match[2] == "O" else Label(match[1].upper(), match[2] or UNTYPED)
    if _PADDING.fullmatch(label):
        return Label("_")
    if match := _SUFFIXED.fullmatch(label):
        return Label(match[2], match[1])
    if _NAME.fullmatch(label) and not _LABEL_ID.fullmatch(label) and label[-1] != "-":
        return Label("", label)
    return Label("?")


def is_tag(label: str) -> bool:
    """Whether a string can only be a tag. A bare type name could also be a word."""
    return parse_label(label).prefix not in ("", "?")


def encode_labels(make_labels: Callable[[], Iterable[H]]) -> tuple[Ints, list[H]]:
    """A code for each label, and the label of each code."""
    codes: defaultdict[H, int] = defaultdict(count().__next__)
    try:
        coded = np.frombuffer(bytearray(map(codes.__getitem__, make_labels())), np.uint8)
        return coded.astype(np.int16), list(codes)
    except ValueError:  # More labels than a byte holds.
        return np.fromiter(map(codes.__getitem__, make_labels()), np.intp), list(codes)


class Chunks(NamedTuple):
    """Entities as positions in a column of tags; `last` is inclusive."""

    types: tuple[str, ...]
    type: Ints
    first: Ints
    last: Ints
    scheme: Scheme


class _Meanings(NamedTuple):
    types: tuple[str, ...]
    role: Ints
    type: Ints
    prefixes: frozenset[str]
    padding: list[int]
    unreadable: list[int]


@lru_cache(maxsize=64)
def _interpret(labels: tuple[object, ...]) -> _Meanings:
    parsed = [parse_label(label) for label in labels]
    if [label for label in labels if _LABEL_ID.fullmatch(str(label))] == ["0"]:
        parsed[labels.index("0")] = Label("O")  # Among names, a zero is no label id.
    if any(label.prefix in _ROLES and label.type != UNTYPED for label in parsed):
        # Beside typed tags, a lone B or I is a word, or a tag that lost its type.
        parsed = [
            Label("?") if label.type and len(str(given)) == 1 else label
            for given, label in zip(labels, parsed, strict=True)
        ]
    prefixes = frozenset(label.prefix for label in parsed if label.prefix in _ROLES)
    # Beside prefixed tags, a bare name is a typing error or a word whose tag is missing.
    roles = _ROLES if prefixes else {"": INSIDE}
    types = tuple(sorted({label.type for label in parsed if label.prefix in roles}))
    codes = {name: code for code, name in enumerate(types)}
    return _Meanings(
        types,
        np.array([roles.get(label.prefix, OUTSIDE) for label in parsed], np.int8),
        np.array([codes.get(label.type, 0) for label in parsed], np.intp),
        prefixes,
        [code for code, label in enumerate(parsed) if label.prefix == "_"],
        [code for code, label in enumerate(parsed) if label.prefix not in (*roles, "O", "_")],
    )


def decode_tags(
    codes: Ints,
    labels: Sequence[object],
    opens_sentence: Bools,
    reading: Reading,
    locate: Locate,
    findings: Findings,
) -> Chunks:
    """The entities of a column, as conlleval reads them. What breaks the scheme is reported."""
    if reading.labels:
        names = {
            f"{prefix}{id_}": name for id_, name in reading.labels for prefix in ("", "LABEL_")
        }
        labels = [names.get(str(label), label) for label in labels]
    meanings = _interpret(tuple(labels))

    def report(code: str, severity: Severity, positions: Ints, message: str) -> None:
        def describe(index: int) -> Problem:
            file, line, place = locate(int(positions[index]))
            tag = str(labels[codes[positions[index]]])
            return Problem(code, severity, file, line, place + message, tag)

        findings.add_each(len(positions), describe)

    if meanings.unreadable:
        message = (
            "this is not a tag. Write O, or one prefix and type such as B-DISO; name label ids "
            "with --labels; if the tags are in another column, or nest, use --tag-columns."
        )
        report("bad-tag", Severity.ERROR, np.isin(codes, meanings.unreadable).nonzero()[0], message)
    if meanings.padding:
        message = "a padding label is read as no entity. Write O if that is meant."
        padded = np.isin(codes, meanings.padding).nonzero()[0]
        report("padding-tag", Severity.WARNING, padded, message)

    at = meanings.role.astype(bool).take(codes).nonzero()[0]
    if not meanings.prefixes and len(at) == len(codes) > 1:
        message = (
            "no tag is O or has a prefix such as B-, so every token is read as part of an entity. "
            "Check that these are the entities' tags, and write O outside entities."
        )
        # So many names and no O are words or parts of speech. A few may be a short sample.
        severity = Severity.ERROR if len(labels) > 4 else Severity.WARNING
        report("no-outside-tag", severity, at[:1], message)
    tags = codes.take(at)
    role, type_ = meanings.role.take(tags), meanings.type.take(tags)
    # One item per gap around the tagged tokens: is the same type on both sides of it?
    touches = np.zeros(len(at) + 1, bool)
    touches[1:-1] = (at[1:] - at[:-1] == 1) & (type_[1:] == type_[:-1]) & ~opens_sentence[at[1:]]
    parted = ~touches
    parted[1:-1] |= (role[:-1] >= END) | (role[1:] & 1 == 0)
    cuts = parted.nonzero()[0]
    firsts, lasts = cuts[:-1], cuts[1:] - 1

    def find_faults(scheme: Scheme) -> Bools:
        match scheme:
            case Scheme.IO:
                return np.zeros(len(firsts), bool)
            case Scheme.IOB1:
                return (role[firsts] == BEGIN) & ~touches[firsts]
            case Scheme.IOB2:
                return role[firsts] != BEGIN
            case Scheme.IOE1:
                return (role[lasts] == END) & ~touches[lasts + 1]
            case Scheme.IOE2:
                return role[lasts] != END
        closed = (role[firsts] == BEGIN) & (role[lasts] == END)
        return ~closed & (role[firsts] != SINGLE)

    candidates = _list_schemes(meanings.prefixes, reading)
    if reading.scheme and candidates != [reading.scheme] and not reading.where_fitting:
        strange = meanings.prefixes - set(_PREFIXES[reading.scheme])
        alien = [code for code, label in enumerate(labels) if parse_label(label).prefix in strange]
        message = f"{reading.scheme.name} has no such prefix. Correct --scheme, or leave it out."
        report("wrong-scheme", Severity.ERROR, np.isin(codes, alien).nonzero()[0], message)
    scheme, faulty = candidates[0], find_faults(candidates[0])
    if np.count_nonzero(faulty):
        faults = {candidate: find_faults(candidate) for candidate in candidates}
        scheme = min(faults, key=lambda candidate: int(np.count_nonzero(faults[candidate])))
        faulty = faults[scheme]
        severity, outcome = _OUTCOMES[reading.bad_tags]
        message = f"the entity that starts here is ill-formed in {scheme.name}{outcome}"
        report("ill-formed-tags", severity, at[firsts[faulty]], message)
        if reading.bad_tags is BadTags.DISCARD:
            firsts, lasts = firsts[~faulty], lasts[~faulty]
    return Chunks(meanings.types, type_[firsts], at[firsts], at[lasts], scheme)


_OUTCOMES = {
    BadTags.REPAIR: (
        Severity.WARNING,
        ", and is still scored as an entity, as conlleval does. --bad-tags discard leaves such "
        "entities out.",
    ),
    BadTags.DISCARD: (Severity.WARNING, ", and is left out."),
    BadTags.REFUSE: (Severity.ERROR, ". Correct its tags, or give another --bad-tags."),
}


def _list_schemes(prefixes: frozenset[str], reading: Reading) -> list[Scheme]:
    """The schemes that a column may be in, the likeliest first."""
    if reading.scheme and prefixes.issubset(_PREFIXES[reading.scheme]):
        return [reading.scheme]
    if reading.bad_tags is not BadTags.REPAIR and reading.gold_scheme and prefixes:
        # Strict scoring holds a run to the gold's scheme, unless it is plainly in another.
        gold = Scheme(reading.gold_scheme)
        if prefixes == {"I"} or (gold is Scheme.IOB2 and prefixes == {"B", "I"}):
            return [gold]
    if prefixes <= {"I"}:
        return [Scheme.IO]
    if prefixes <= {"B", "I"}:
        return [Scheme.IOB2, Scheme.IOB1]
    if prefixes <= {"E", "I"}:
        return [Scheme.IOE2, Scheme.IOE1]
    closed = Scheme.BILOU if prefixes & {"L", "U"} else Scheme.BIOES
    # A few stray E or S tags must not make every entity of an IOB2 file ill-formed.
    return [Scheme.BMES if "M" in prefixes else closed, Scheme.IOB2]


def encode_tags(chunks: Chunks, opens_sentence: Bools) -> tuple[Ints, list[str]]:
    """A code for each token, and each code's tag. The chunks are in order, and share no token."""
    _, type_, first, last, scheme = chunks
    touches = (last[:-1] + 1 == first[1:]) & (type_[:-1] == type_[1:]) & ~opens_sentence[first[1:]]
    # IOB1 and IOE1 mark an edge only where it parts two chunks.
    is_marked = np.full(len(first), scheme not in (Scheme.IOB1, Scheme.IOE1))
    if scheme is Scheme.IOB1:
        is_marked[1:] = touches
    elif scheme is Scheme.IOE1:
        is_marked[:-1] = touches
    # Each type has four codes: for a first token, an inner one, a last one and a single one.
    base = 1 + 4 * type_
    codes = np.zeros(len(opens_sentence), np.intp)
    owner, tokens = expand_ranges(first, last + 1)
    codes[tokens] = base[owner] + 1
    codes[first[is_marked]] = base[is_marked]
    codes[last[is_marked]] = (base + 2 + (first == last))[is_marked]
    return codes, ["O", *(f"{p}-{name}" for name in chunks.types for p in _PREFIXES[scheme])]


def tag_tokens(
    entities: Iterable[Entity], starts: Sequence[int], ends: Sequence[int], scheme: str = "iob2"
) -> list[str]:
    """One layer of tags, such as `B-DISO`, for tokens that are in order and have these offsets.

    An entity takes every token that it touches. Of entities that share a token the longest is
    kept, and one in several fragments is left out.
    """
    types: dict[str, int] = {}
    found, is_taken = [], [False] * len(starts)
    contiguous = (entity for entity in entities if len(entity.fragments) == 1)
    for entity in sorted(contiguous, key=lambda entity: (entity.start - entity.end, entity)):
        first, stop = bisect_right(ends, entity.start), bisect_left(starts, entity.end)
        if first < stop and not any(is_taken[first:stop]):
            is_taken[first:stop] = [True] * (stop - first)
            found.append((first, stop - 1, types.setdefault(entity.type, len(types))))
    firsts, lasts, type_ = np.array(sorted(found), np.intp).reshape(-1, 3).T
    chunks = Chunks(tuple(types), type_, firsts, lasts, Scheme(scheme))
    codes, tags = encode_tags(chunks, np.zeros(len(starts), bool))
    return list(map(tags.__getitem__, codes.tolist()))
