"""TSV 3, as INCEpTION and WebAnno export it: a file for each document, and a row for each token."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from harness.files.source import Source
from harness.formats.builder import Builder
from harness.formats.definition import Format, read_each
from harness.formats.options import Reading
from harness.formats.padding import Padding, Piece, make_converter
from harness.formats.tags import UNTYPED
from harness.model.corpus import Corpus
from harness.model.problems import RefusedError, suggest

_SPAN_LAYER = re.compile(r"^#T_SP=(.*?)\s*$", re.MULTILINE)
# The tools' own layers for grammar and segmentation, which hold no entities.
_GRAMMAR = re.compile(r"\.api\.(lexmorph|segmentation|syntax|transform|semantics|anomaly)\.")
_STACKED = re.compile(r"((?:\\.|[^\\|\[])*)(?:\[(\d+)\])?(?:\||$)")
_ONE_PLAIN_VALUE = re.compile(r"([^\\|\[*_]+)(?:\[(\d+)\])?")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_CONCEPTS = "identifier"
# A project's export has a folder for each document, with a file for each annotator.
_IN_PROJECT = re.compile(r"(?i)(?:.*/)?([^/]+)\.(?:txt|tsv|conll\w*|xmi|html?|pdf)/[^/]+")


class _Feature(NamedTuple):
    """One column of a layer. A layer without features has one whose name is empty."""

    layer: str
    name: str

    def __str__(self) -> str:
        return ".".join(filter(None, (self.layer.rpartition(".")[2], self.name)))


def _list_features(text: str) -> list[_Feature]:
    """The columns of the span layers, which come right after the token."""
    header = text[: text.find("#Text=") + 1 or None]
    declared = (line.split("|") for line in _SPAN_LAYER.findall(header))
    return [_Feature(layer, name) for layer, *names in declared for name in names or [""]]


def _choose_feature(source: Source, files: Sequence[str], reading: Reading) -> _Feature | None:
    """The column with the types. A file declares only the layers that it uses, so all are asked."""
    declared = dict.fromkeys(f for file in files for f in _list_features(source.read_head(file)))
    # A link to another annotation takes two columns, whose names are Java types.
    plain = [feature for feature in declared if "." not in feature.name]
    choices = [feature for feature in plain if not _GRAMMAR.search(feature.layer)]
    if reading.field:
        wanted = reading.field.lower()
        named = [f for f in plain if wanted in (str(f).lower(), *str(f).lower().split("."))]
        if plain and not named and not reading.is_gold:
            message = f"it has no layer {reading.field}. {suggest(reading.field, map(str, plain))}"
            raise RefusedError.because("no-such-field", message, files[0], 2)
        choices = named or choices
    typed = {feature.layer for feature in choices if feature.name not in (_CONCEPTS, "")}
    choices = [f for f in choices if f.name not in (_CONCEPTS, "") or f.layer not in typed]
    if len(choices) > 1:
        message = (
            f"{' and '.join(map(str, choices[:10]))} could each hold the entities' types. "
            f"Choose one, as in --field {choices[0]}"
        )
        raise RefusedError.because("ambiguous-field", message, files[0], 2)
    return choices[0] if choices else None


def _read(source: Source, files: Sequence[str], reading: Reading) -> Corpus:
    chosen = _choose_feature(source, files, reading)
    return read_each(partial(_read_file, chosen))(source, files, reading)


def _read_file(chosen: _Feature | None, text: str, file: str, builder: Builder) -> None:
    if not re.match(r"\s*#FORMAT=WebAnno TSV 3", text):
        message = "only version 3 of WebAnno's TSV is read. Export the project as WebAnno TSV v3."
        raise RefusedError.because("unknown-format", message, file, 1)
    features = _list_features(text)
    own = {f.name: at for at, f in enumerate(features) if chosen and f.layer == chosen.layer}
    # A file in which no annotation of the layer has a type may lack the types' column.
    column = own.get(chosen.name, min(own.values(), default=None)) if chosen else None
    sentences, rows = _scan(text, column, len(features), file, builder)
    words = Padding(file, len(text), "\n").join(sentences, _count_units)
    if project := _IN_PROJECT.fullmatch(file):
        part, id_ = "", project[1]
    else:
        part, _, id_ = re.sub(r"(?i)(\.txt)?\.tsv$", "", file).rpartition("/")
    document = builder.add_document(id_, part or None, file, text=words)
    builder.annotated = True
    if chosen is None or column is None:
        return
    # An annotation without a value is named after its layer, if that has no feature for types.
    has_types = chosen.name in own and chosen.name not in (_CONCEPTS, "")
    nameless = UNTYPED if chosen.name not in (_CONCEPTS, "") else chosen.layer.rpartition(".")[2]
    convert = make_converter(words, _count_units)
    line, counted = 1, 0
    for first, place, value, last in _join_rows(rows):
        line, counted = line + text.count("\n", counted, first.start() + 1), first.start() + 1
        start, end = convert(int(first["start"])), convert(int(last["end"]))
        quote = words[start:end]
        if not quote.startswith(_unescape(first["token"])):
            message = "the token is not the text at its offsets. Export the document again."
            builder.findings.error("unreadable-line", message, file, line, first["token"])
        concepts: tuple[str, ...] = ()
        if _CONCEPTS in own:
            codes = _split_stack(first["cells"].split("\t")[own[_CONCEPTS]])[place : place + 1]
            concepts = tuple(code for code, _ in codes if code)
        type_ = value if value and has_types else nameless
        builder.add_entity(document, type_, [(start, end)], line, quote, concepts)


def _scan(
    text: str, column: int | None, width: int, file: str, builder: Builder
) -> tuple[list[Piece], list[re.Match[str]]]:
    """The sentences, and the rows that have an annotation in `column`.

    The pattern passes over the other rows, which are nearly all, without returning to Python.
    """
    cell, before = r"[^\t\n]*+", column or 0
    unannotated = "" if column is None else rf"{cell}\t" * (before + 1) + r"_(?![^\t\n])"
    lines = re.compile(
        rf"\n(?![0-9]++-[0-9.]++\t[0-9]++-[0-9]++\t{unannotated})(?:"
        rf"\d++-[\d.]++\t(?P<start>\d{{1,18}})-(?P<end>\d{{1,18}})\t(?P<token>{cell})\t"
        rf"(?P<cells>(?:{cell}\t){{{before}}}(?P<cell>[^\t\n]++)"
        rf"(?:\t{cell}){{{max(width - before - 1, 0)}}})"
        rf"|(?P<words>#Text=.*+(?:\n#Text=.*+)*+)(?=\n\d++-[\d.]++\t(?P<offset>\d{{1,18}})-)"
        r"|(?P<other>[^#\n].*))"
    )
    sentences, rows, line, counted = [], [], 1, 0
    for found in lines.finditer(text):
        if found.lastgroup == "cells":
            rows.append(found)
            continue
        line, counted = line + text.count("\n", counted, found.start() + 1), found.start() + 1
        if found["words"]:
            words = found["words"].removeprefix("#Text=").replace("\n#Text=", "\n")
            sentences.append(Piece(int(found["offset"]), _unescape(words), line))
        elif found["other"].strip():
            message = (
                "expected a token's number, offsets and text, and a cell for each feature in the "
                "header, with tabs between them. Export the document again."
            )
            builder.findings.error("unreadable-line", message, file, line, found["other"])
    return sentences, rows


def _join_rows(rows: list[re.Match[str]]) -> list[tuple[re.Match[str], int, str, re.Match[str]]]:
    """Each annotation: its first row, its place in that row's stack, its value, its last row."""
    opened: dict[object, tuple[re.Match[str], int, str]] = {}
    closed: dict[object, re.Match[str]] = {}
    for row in rows:
        for place, (value, number) in enumerate(_split_stack(row["cell"])):
            key = number or len(opened)
            if key not in opened:
                opened[key] = row, place, value
            closed[key] = row
    return [(*opening, closed[key]) for key, opening in opened.items()]


@lru_cache(maxsize=1024)
def _split_stack(cell: str) -> tuple[tuple[str, str], ...]:
    """Each annotation in a cell: its value, if any, and the number that joins its tokens."""
    if plain := _ONE_PLAIN_VALUE.fullmatch(cell):
        return ((plain[1], plain[2] or ""),)
    return tuple(
        ("" if match[1] == "*" else _unescape(match[1]), match[2] or "")
        for match in _STACKED.finditer(cell)
        if match[0] and match[1] != "_"
    )


def _unescape(text: str) -> str:
    if "\\" not in text:
        return text
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)


def _count_units(text: str) -> int:
    """The tools are written in Java, whose offsets count UTF-16 units."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


FORMAT = Format(
    name="webanno",
    has_fields=True,
    recognise=lambda lines: bool(lines) and lines[0].startswith("#FORMAT=WebAnno TSV"),
    read=_read,
    writers={},
)
