"""Turns the columns of a span table into entities."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress, count
from operator import ne

import numpy as np

from harness.files.source import split_name
from harness.formats.builder import Builder, EntityColumns
from harness.formats.codes import split_codes
from harness.formats.definition import Unread
from harness.formats.options import MAX_FRAGMENTS, Reading
from harness.formats.roles import note_spare_types
from harness.formats.spans import parse_confidence
from harness.formats.table.columns import (
    NAMES,
    NUMBER,
    RANGE,
    RANGES,
    Table,
    convert_cells,
    split_table,
)
from harness.formats.tags import UNTYPED
from harness.model.records import Fragment


def _parse_number(cell: str) -> int | None:
    number = NUMBER.fullmatch(cell)
    return int(number[1]) if number else None


def _parse_ranges(cell: str) -> list[Fragment]:
    # One fragment too many is enough for a refusal.
    pairs = RANGE.findall(cell)[: MAX_FRAGMENTS + 1] if RANGES.fullmatch(cell) else []
    return [(int(start), int(end)) for start, end in pairs]


def read_file(text: str, file: str, builder: Builder) -> None:
    """A row with only a file name is a document that has no entities."""
    table = split_table(text, file, builder.reading)
    builder.annotated = True
    nothing = [""] * len(table.rows)
    cells = {role: table.columns.get(table.roles.get(role, ""), nothing) for role in NAMES}
    get_column = table.columns.__getitem__
    note_spare_types(list(table.columns), get_column, NAMES, cells["type"], file, builder)
    documents = _add_documents(table, cells["document"], cells["part"], file, builder)
    starts, ends = (
        convert_cells(cells["start"], _parse_number),
        convert_cells(cells["end"], _parse_number),
    )
    fragments: list[Sequence[Fragment] | None] = [None] * len(starts)
    for row, ranges in enumerate(
        convert_cells(cells["ranges"], _parse_ranges) if "ranges" in table.roles else ()
    ):
        starts[row], ends[row] = ranges[0] if ranges else (None, None)
        fragments[row] = ranges if len(ranges) > 1 else None
    columns = EntityColumns(
        documents,
        convert_cells(cells["type"], str.strip)
        if "type" in table.roles
        else [UNTYPED] * len(starts),
        fragments,
        starts,
        ends,
        table.lines,
        [cell or None for cell in cells["quote"]],
        convert_cells(cells["concepts"], split_codes),
        convert_cells(cells["confidence"], parse_confidence),
    )
    is_entity = _check_rows(table, cells, columns, file, builder)
    if "rank" in table.roles:
        _merge_candidates(
            columns, convert_cells(cells["rank"], _parse_number), is_entity, file, builder
        )
    builder.add_entities(columns, is_entity)


def _add_documents(
    table: Table, names: Sequence[str], parts: Sequence[str], file: str, builder: Builder
) -> list[int]:
    """The document of each row, or -1 if it names none."""
    keys = list(zip(parts, names, strict=True)) if "part" in table.roles else names
    # A document's rows usually follow each other, so only the first of them is looked at.
    opens = [True, *map(ne, keys[1:], keys)][: len(keys)]
    paths = list(map(str.strip, compress(names, opens)))
    ids = paths
    inner: list[str | None] = [None] * len(paths)
    if re.search(r"[./\\]", "".join(paths)):
        split = [split_name(path.replace("\\", "/")) for path in paths]
        inner, ids = [folder for folder, _ in split], [stem for _, stem in split]
    outer = split_name(file)[0]
    folders = [
        part.strip() or own or outer
        for part, own in zip(compress(parts, opens), inner, strict=True)
    ]
    lines = list(compress(table.lines, opens))
    added = builder.add_documents(ids, folders, file, lines, [None] * len(ids), repeats=True)
    return np.where(list(map(bool, ids)), added, -1)[np.cumsum(opens, dtype=int) - 1].tolist()


def _check_rows(
    table: Table,
    cells: dict[str, Sequence[str]],
    columns: EntityColumns,
    file: str,
    builder: Builder,
) -> list[bool]:
    """Which rows are entities. Those that are neither an entity nor empty are reported."""
    has_offsets = bool(table.roles.keys() & {"start", "ranges"})
    starts, ends = (columns.starts, columns.ends) if has_offsets else [columns.quotes] * 2
    # In a column that stands beside the gold's, these say that the system found nothing.
    no_types = ("",) if table.roles.get("type", "label") in NAMES["type"] else ("", "O")
    is_entity = [
        document >= 0
        and type_ not in no_types
        and start is not None
        and end is not None
        and not is_too_long
        for document, type_, start, end, is_too_long in zip(
            columns.documents, columns.types, starts, ends, table.is_too_long, strict=True
        )
    ]
    builder.lists_documents = False
    type_, start, end, ranges = (cells[role] for role in ("type", "start", "end", "ranges"))
    for row in (row for row, is_read in enumerate(is_entity) if not is_read):
        is_empty = not f"{type_[row]}{start[row]}{end[row]}{ranges[row]}".strip()
        is_passed = len(no_types) > 1 and columns.types[row] in no_types
        if (is_empty or is_passed) and columns.documents[row] >= 0 and not table.is_too_long[row]:
            builder.lists_documents = True
            continue
        builder.findings.error(
            "unreadable-line",
            f"expected {len(table.header.names)} cells, with a file name, a label and whole "
            "numbers for offsets. Correct the row, and quote any cell that holds the separator.",
            file,
            table.lines[row],
            table.rows[row].replace("\0", table.header.delimiter),
        )
    return is_entity


def _merge_candidates(
    columns: EntityColumns,
    ranks: list[int | None],
    is_entity: list[bool],
    file: str,
    builder: Builder,
) -> None:
    """Leave one row for each entity, with the concepts of all its rows in the order of `ranks`."""
    rows_by_entity: dict[object, list[int]] = {}
    for row in compress(count(), is_entity):
        start = columns.starts[row]
        place = columns.quotes[row] if start is None else (start, columns.ends[row])
        key = columns.documents[row], columns.types[row], place, *(columns.fragments[row] or ())
        rows_by_entity.setdefault(key, []).append(row)
    for rows in rows_by_entity.values():
        ranked: dict[int, tuple[str, ...]] = {}
        for row in rows:
            rank, concepts = ranks[row], columns.concepts[row]
            is_entity[row] = row == rows[0]
            if concepts and (rank is None or ranked.setdefault(rank, concepts) != concepts):
                message = "each of an entity's candidates needs a rank of its own, a whole number."
                builder.findings.error("bad-rank", message, file, columns.lines[row])
        candidates = (concept for rank in sorted(ranked) for concept in ranked[rank])
        columns.concepts[rows[0]] = tuple(dict.fromkeys(candidates))


def list_unread(text: str, file: str, reading: Reading) -> Iterator[Unread]:
    table = split_table(text, file, reading)
    for number, name in enumerate(table.columns, 1):
        if name not in table.roles.values():
            yield Unread("columns", table.header.line, f"column {number}")
