"""Inline tags: a text with `<TYPE>words</TYPE>` or `[words](TYPE)` around its entities.

A backslash before a tag makes it text. In a run the text is a language model's loose copy, which
placing aligns with the gold's.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

import numpy as np

from harness.files.source import Source, split_name
from harness.formats.builder import Builder
from harness.formats.definition import Format
from harness.formats.draft import Draft
from harness.formats.options import Reading
from harness.formats.tags import encode_labels
from harness.model.corpus import Corpus
from harness.model.entities import Entities
from harness.model.problems import RefusedError
from harness.model.records import Fragment

_NAME = r"(?:[^\W\d]|\d++[^\W\d])[\w./+&$-]{0,79}+"
_MORE_WORDS = rf"(?: {_NAME}){{0,3}}?"
_VALUE = r"""(?:"[^"<>\n]{0,200}+"|'[^'<>\n]{0,200}+'|[\w.+-]{1,80}+)"""
# A link, a picture or a style is a web page's markup.
_ATTRIBUTES = rf"(?: (?!href=|src=|style=)[\w:-]{{1,40}}+={_VALUE}){{0,12}}+"
_ANGLED = (
    rf"<(?P<slash>/ ?)?(?P<name>{_NAME}(?::{_NAME})?{_MORE_WORDS})"
    rf"(?:>|(?P<attributes>{_ATTRIBUTES}) ?>)"
)
_LINK = rf"\((?P<linked>{_NAME}{_MORE_WORDS})\)"
_ATTRIBUTE = re.compile(rf" ([\w:-]+)=({_VALUE})")
_ESCAPED_TAG = re.compile(rf"(?<!\\)(?P<escapes>\\*+)(?P<tag>{_ANGLED}|\]{_LINK})")
# Each branch begins with a character of its own, which lets the search skip the plain text.
_TAG_OR_BRACKET = re.compile(rf"{_ANGLED}|\](?:{_LINK})?|\[")
_PLAIN_PAIR = re.compile(rf"<({_NAME})>([^<\s][^<]*+)(?<!\s)</\1>")
_REASONING_TAGS = ("think", "thinking", "reasoning")
_REASONING = re.compile(rf"(?s)(?:\s*<({'|'.join(_REASONING_TAGS)})>.*?(?:</\1>|\Z))+")
# Where the opening tag is part of the prompt, the answer has only the closing one. The other
# marks are Mistral's, and those of gpt-oss with and without its special tokens.
_REASONING_END = re.compile(
    r"</think(?<!\\</think)(?:ing)?>|\[/THINK]|<\|channel\|>final<\|message\|>|assistantfinal"
)
_END_OF_SEQUENCE = ("s", "eos", "end_of_turn")
_BREAK = re.compile(r"\n|:\s")
# An answer that was saved from a terminal may hold its colour codes.
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Models put these around a whole answer.
_WRAPPERS = frozenset(("answer", "output", "response", "text"))
_QUOTED_AFTER_TAG = 30


# These are plain tuples because a large file has millions of them.
_Tag = tuple[int, int, str]
"""A tag's start and end in the tagged text, and its type."""

_Found = tuple[str, int, int, int, str]
"""An entity's type, start and end in the text without its tags, where it begins in the tagged
text, and its quote. A tag without its partner is an empty span where it stood."""


def measure_reasoning(answer: str) -> int:
    """How many characters a model's reasoning takes at the start of its answer."""
    match = _REASONING.match(answer) or _REASONING_END.search(answer)
    return match.end() if match else 0


def holds_tags(text: str) -> bool:
    """Whether a text has an entity between two tags."""
    if "</" not in text and "](" not in text:
        return False
    start = measure_reasoning(text)
    if (
        "\\" not in text
        and (plain := _PLAIN_PAIR.search(text, start))
        and plain[1] not in _WRAPPERS
    ):
        return True
    pairs, _, _ = _pair_tags(text, start)
    return any(type_ not in _WRAPPERS for (_, _, type_), _ in pairs)


def list_markup(text: str) -> tuple[set[str], set[str]]:
    """The types that a text's own markup would be read as: of its pairs, and of its lone tags."""
    pairs, single, _ = _pair_tags(text)
    return {opening[2] for opening, _ in pairs}, {tag[2] for tag in single}


def read_tags(corpus: Corpus, *, is_run: bool = True) -> Corpus:
    """A corpus whose texts hold tags, with those tags as its entities.

    In a run, a tag without its partner is an unplaced entity. In any other corpus it is text.
    """
    texts: list[str | None] = []
    rows: list[_Found] = []
    sizes, lines = [], []
    for tagged in corpus.texts:
        text, found = (None, []) if tagged is None else _strip(tagged, is_run)
        texts.append(text)
        sizes.append(len(found))
        rows += found
        if found and corpus.format == "inline":  # The lines of a JSON string are no file's.
            breaks = [match.start() for match in re.finditer("\n", _clean(tagged or "", is_run))]
            lines += [1 + bisect_left(breaks, one[3]) for one in found]
    names, starts, ends, _, quotes = zip(*rows, strict=True) if rows else [()] * 5
    type_, types = encode_labels(lambda: names)
    start, end = np.array(starts, np.int64), np.array(ends, np.int64)
    entities = Entities(
        tuple(types),
        np.arange(len(sizes)).repeat(sizes),
        type_.astype(np.int64),
        start,
        end,
        np.array(lines, np.int64) if lines else None,
        quotes=list(quotes),
    )
    return replace(
        corpus,
        texts=texts,
        entities=entities if (start < end).all() else entities.take(start < end),
        unplaced=entities.take(start == end) or None,
        annotated=True,
        has_copied_texts=True,
    )


def _clean(tagged: str, is_run: bool) -> str:
    return _TERMINAL_CODE.sub("", tagged) if is_run and "\x1b" in tagged else tagged


def _strip(tagged: str, is_run: bool) -> tuple[str, list[_Found]]:
    """A text without its tags, and the entities that they mark."""
    tagged = _clean(tagged, is_run)
    if "<" not in tagged and "](" not in tagged:
        return tagged, []
    reasoning = measure_reasoning(tagged) if is_run else 0
    if not reasoning and (plain := _strip_plain(tagged)):
        return plain
    pairs, single, cuts = _pair_tags(tagged, reasoning)
    cuts += chain.from_iterable(pairs)
    if is_run:
        cuts += single
    if reasoning:
        cuts.append((0, reasoning, ""))
    pieces, offsets = [], {}
    done, size = 0, 0
    for start, end, _ in sorted(cuts):
        pieces.append(tagged[done:start])
        offsets[start] = size = size + start - done
        done = end
    text = "".join(pieces) + tagged[done:]

    found = []
    for opening, closing in sorted(pairs):
        span = text[offsets[opening[0]] : offsets[closing[0]]]
        start, words = offsets[closing[0]] - len(span.lstrip()), span.strip()
        if words:
            found.append((opening[2], start, start + len(words), opening[0], words))
        else:
            single.append(opening)
    if not is_run:
        return text, found
    if single:
        text_end = len(text.rstrip())
        for start, end, type_ in _join_mismatched(tagged, single):
            if (at := offsets[start]) < text_end or type_ not in _END_OF_SEQUENCE:
                found.append((type_, at, at, start, tagged[start : end + _QUOTED_AFTER_TAG]))
    return text, [one for one in found if one[0] not in _WRAPPERS]


def _strip_plain(tagged: str) -> tuple[str, list[_Found]] | None:
    """As `_strip`, and faster, for the usual text whose tags are all unnested pairs."""
    pieces = _PLAIN_PAIR.split(tagged)
    types = pieces[1::3]
    del pieces[1::3]
    text = "".join(pieces)
    if "<" in text or "](" in tagged or "\\" in text or not _WRAPPERS.isdisjoint(types):
        return None
    found, end, removed = [], 0, 0
    for type_, before, words in zip(types, pieces[::2], pieces[1::2], strict=False):
        start = end + len(before)
        end = start + len(words)
        found.append((type_, start, end, start + removed, words))
        removed += 2 * len(type_) + len("<></>")
    return text, found


def _join_mismatched(tagged: str, single: list[_Tag]) -> Iterator[_Tag]:
    """`<A>words</B>` is one entity, not two, unless a preamble may end between the tags."""
    waiting = done = 0
    for tag in sorted(single):
        if _BREAK.search(tagged, done, tag[0]):
            waiting = 0
        done = tag[1]
        if not tagged.startswith("</", tag[0]):
            waiting += 1
        elif waiting:
            waiting -= 1
            continue
        yield tag


def _pair_tags(
    tagged: str, first: int = 0
) -> tuple[list[tuple[_Tag, _Tag]], list[_Tag], list[_Tag]]:
    """The pairs of tags, the tags without a partner, and the backslashes that only escape."""
    pairs, stray, escapes = [], [], []
    opened: dict[str, list[_Tag]] = {}
    brackets: list[int] = []
    may_escape = "\\" in tagged
    for match in _TAG_OR_BRACKET.finditer(tagged, first):
        slash, name, attributes, linked = match.groups()
        start, end = match.span()
        if may_escape and (name or linked) and (count := _count_backslashes(tagged, start)):
            escapes.append((start - count, start - count // 2, ""))
            if count % 2:
                continue
        if name:
            tag = start, end, (_find_type(attributes) or name) if attributes else name
            waiting = opened.setdefault(name.casefold(), [])
            if not slash:
                waiting.append(tag)
            elif waiting:
                pairs.append((waiting.pop(), tag))
            else:
                stray.append(tag)
        elif match[0] == "[":
            brackets.append(start)
        elif brackets:
            at = brackets.pop()
            if linked:
                pairs.append(((at, at + 1, linked), (start, end, linked)))
    # Words between angle brackets, as in "<LLN and stable>", are a tag only if they are closed.
    unclosed = [tag for tags in opened.values() for tag in tags if " " not in tag[2]]
    return pairs, unclosed + stray, escapes


@lru_cache(maxsize=1024)
def _find_type(attributes: str) -> str | None:
    values = {key.lower(): value.strip("\"'") for key, value in _ATTRIBUTE.findall(attributes)}
    return next(filter(None, map(values.get, ("type", "label", "category", "class"))), None)


def _count_backslashes(text: str, end: int) -> int:
    """How many stand right before an offset."""
    start = end
    while start and text[start - 1] == "\\":
        start -= 1
    return end - start


def _recognise(lines: list[str]) -> bool:
    # These lines may all be reasoning, which then has to show the format.
    return holds_tags("\n".join(lines).removeprefix("<think>"))


def _read(source: Source, files: Sequence[str], reading: Reading) -> Corpus:
    builder = Builder(reading)
    for file in files:
        folder, stem = split_name(file)
        try:
            builder.add_document(stem, folder, file, text=source.read_document(file))
        except RefusedError as error:
            builder.findings.extend(error.problems)
    return read_tags(builder.build(source.name, "inline"), is_run=reading.is_run)


def _write_folder(draft: Draft) -> dict[str, str]:
    stems = draft.list_stems()
    return {f"{stem}.txt": text for stem, text in zip(stems, _tag_texts(draft), strict=True)}


def _write_lines(draft: Draft) -> str:
    lines = []
    for id_, part, text in zip(draft.ids, draft.corpus.parts, _tag_texts(draft), strict=True):
        record = {"id": id_, "part": part, "text": text} if part else {"id": id_, "text": text}
        lines.append(json.dumps(record, ensure_ascii=False) + "\n")
    return "".join(lines)


def _tag_texts(draft: Draft) -> Iterator[str]:
    corpus, types = draft.corpus, draft.spell_types(_spell_type)
    starts, ends = corpus.entities.start.tolist(), corpus.entities.end.tolist()
    for document, (text, rows) in enumerate(zip(corpus.texts, draft.rows, strict=True)):
        if text is None:
            message = "inline tags need the document's text. Give --gold or --task."
            raise RefusedError.because("no-texts", message, corpus.files[document])
        tags = _list_tags(draft, text, {row: (starts[row], ends[row]) for row in rows}, types)
        pieces: list[str] = []
        done = 0
        for offset, _, tag in sorted(tags):
            pieces += _escape(text[done:offset], before_tag=True), tag
            done = offset
        yield "".join(pieces) + _escape(text[done:], before_tag=False)


def _list_tags(
    draft: Draft, text: str, spans: dict[int, Fragment], types: list[str]
) -> list[tuple[int, int, str]]:
    """The tags of one document's rows: each one's offset, its rank at that offset, and itself."""
    for row, (start, end) in list(spans.items()):
        words = text[start:end].strip()
        if not words or end > len(text):
            draft.leave_out("lost-offsets", "the entity holds no words, and is left out.", row)
            del spans[row]
        elif len(words) < end - start:
            draft.lose("lost-offsets", "the spaces at the entity's edges stay outside.", row)
            start = text.index(words, start)
            spans[row] = start, start + len(words)
    tags: list[tuple[int, int, str]] = []
    open_ends: dict[str, list[int]] = {}
    for rank, row in enumerate(sorted(spans, key=lambda row: (spans[row][0], -spans[row][1])), 1):
        (start, end), type_ = spans[row], types[row]
        around = open_ends.setdefault(type_.casefold(), [])
        while around and around[-1] <= start:
            around.pop()
        if around and around[-1] < end:
            message = "the entity crosses another of its type, and is left out. jsonl holds it."
            draft.leave_out("lost-overlapping", message, row)
        else:
            around.append(end)
            # At one offset closing tags come first, and the last to open closes first.
            tags += (start, rank, f"<{type_}>"), (end, -rank, f"</{type_}>")
    return tags


def _escape(text: str, *, before_tag: bool) -> str:
    """Backslashes are doubled only where a tag follows them."""
    text = _ESCAPED_TAG.sub(r"\g<escapes>\g<escapes>\\\g<tag>", text)
    return text + text[len(text.rstrip("\\")) :] if before_tag else text


def _spell_type(name: str) -> str:
    spelled = re.sub(r"[^\w./+&$-]", "_", name)[:78]
    is_readable = re.fullmatch(_NAME, spelled) and spelled not in (*_WRAPPERS, *_REASONING_TAGS)
    return spelled if is_readable else f"_{spelled}"


FORMAT = Format(
    name="inline",
    recognise=_recognise,
    read=_read,
    writers={"": _write_folder, ".jsonl": _write_lines},
)
