"""The two layouts of CCKS-2017. Both give an entity's last offset, not the one after it."""

import re
from collections.abc import Iterator

from harness.files.source import CCKS_TEXT_ENDING, split_name
from harness.files.spreadsheets import drop_guard, join_cells
from harness.formats.builder import Builder
from harness.formats.definition import Format, read_each
from harness.formats.draft import Draft, join_words, on_one_line
from harness.formats.edits import EditedLine, Patch
from harness.formats.options import Reading
from harness.model.problems import HarnessError

_ENTITY_LINE = re.compile(r"(.*?)[\t ](\d{1,18})[\t ]+(\d{1,18})[\t ]+(\S+)\s*", re.ASCII)
_ROW = re.compile(r'\s*"?([^,;\t"]+)"?([,;\t]) *"?([^,;\t"]+)"?(?:\2(.*))?')
_ITEM_END = re.compile(r" (\d{1,18}) +(\d{1,18}) +([^\s;]+) *(?:;+|$)", re.ASCII)
_TAG = re.compile(r"O|[BIESLUM]([-_].+)?")
_ID = re.compile(r'(\w[^,;"\0-\x1f]*(?<!\s))-([0-9]+)')
_LIKE_AN_ITEM_END = re.compile(r" -?\d+ +\S+ *;")


def _recognise(lines: list[str]) -> bool:
    return _are_rows(lines) or _are_entities(lines)


def _are_rows(lines: list[str]) -> bool:
    rows = [row for line in lines if (row := _ROW.fullmatch(line))]
    return any(_ITEM_END.search((row[4] or "").rstrip('",\t')) for row in rows) or (
        len(rows) == len(lines) > 0
        and all(row[1].isdigit() and row[2] != "\t" and row[4] in ("", '""') for row in rows)
    )


def _are_entities(lines: list[str]) -> bool:
    matches = [match for line in lines if (match := _ENTITY_LINE.fullmatch(line))]
    return 2 * len(matches) >= len(lines) > 0 and not any(_TAG.fullmatch(m[4]) for m in matches)


def _read_file(text: str, file: str, builder: Builder) -> None:
    """Add a CSV of records and sections, or one document's entity file."""
    lines = text.split("\n")
    builder.annotated = True
    head = [line for line in lines[:200] if line.strip()]
    if file.lower().endswith(".csv") or _are_rows(head):
        _read_rows(lines, file, builder)
    else:
        _read_entities(lines, file, builder)


def _read_entities(lines: list[str], file: str, builder: Builder) -> None:
    part, id_ = split_name(file)
    document = builder.add_document(id_, part, file)
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    for number, line in filled:
        if match := _ENTITY_LINE.fullmatch(line):
            quote, first, last, type_ = match.groups()
            builder.add_entity(document, type_, [(int(first), int(last) + 1)], number, quote)
        elif number != filled[0][0] or len(line.split()) != 4 or re.search(r"\s\d", line):
            message = "expected a mention, its first and last offsets and its type, between tabs."
            builder.findings.error("unreadable-line", f"{message} Correct it.", file, number, line)


def _read_rows(lines: list[str], file: str, builder: Builder) -> None:
    # Rows are parsed one by one, because the task's own tools write mentions with commas and
    # quotes unquoted, and a CSV reader would let one stray quote swallow the rows after it.
    in_header = True
    for number, line in enumerate(lines, 1):
        if not line.strip(',;\t "'):
            continue
        row = _ROW.fullmatch(line)
        in_header = in_header and not (re.search(r"\d \d", line) or (row and row[1].isdigit()))
        if in_header:
            continue
        rest = line
        if row:
            record, section = row[1].strip().removesuffix(".0"), row[3].strip()
            document = builder.add_document(f"{section}-{record}", section, file, number)
            cell = (row[4] or "").strip().rstrip(row[2])
            if len(cell) > 1 and cell[0] == cell[-1] == '"':
                cell = cell[1:-1].replace('""', '"')
            cell, done = drop_guard(cell), 0
            for item in _ITEM_END.finditer(cell):
                quote = cell[done : item.start()]
                if re.search(r" -?\d+ \S+;", quote):
                    break
                fragments = [(int(item[1]), int(item[2]) + 1)]
                builder.add_entity(document, item[3], fragments, number, quote or None)
                done = item.end()
            rest = cell[done:].strip("; ")
        if rest:
            builder.findings.error(
                "unreadable-line",
                'expected record,section,"mention first last type;...", with whole numbers for '
                "offsets. Correct the row.",
                file,
                number,
                rest,
            )


def _write_folder(draft: Draft) -> dict[str, str]:
    """The training set's layout: a file of entities and a file of text for each document."""
    stems = draft.list_stems()
    files = {
        f"{stem}.txt": "".join("\t".join(item) + "\n" for item in items)
        for stem, items in zip(stems, _list_items(draft), strict=True)
    }
    draft.add_texts(files, stems, CCKS_TEXT_ENDING)
    return files


def _write_rows(draft: Draft) -> str:
    """The submissions' layout: a row for each section of each record."""
    draft.lose_texts("Give a folder as the destination to keep it.")
    rows, seen = [], set()
    for document, items in enumerate(_list_items(draft)):
        id_ = _ID.fullmatch(draft.ids[document])
        if not id_ or id_[0] in seen:
            raise HarnessError(
                "a CCKS CSV needs each document to have a name of its own, SECTION-NUMBER, and "
                f"one is {draft.corpus.label(document)[:80]}. Give a folder as the destination."
            )
        seen.add(id_[0])
        if draft.corpus.parts[document] not in (None, id_[1]):
            message = "the document's part is not written: in a CCKS CSV, it is the section."
            draft.findings.warn("lost-part", message, draft.corpus.files[document], None, id_[0])
        cell = "".join(" ".join((_fit_mention(item[0]), *item[1:])) + ";" for item in items)
        rows.append((id_[2], id_[1], cell))
    return join_cells(rows, ",")


def _list_items(draft: Draft) -> Iterator[list[tuple[str, str, str, str]]]:
    """For each document: each entity's mention, first offset, last offset and type."""
    types, entities = draft.spell_types(_spell_type), draft.corpus.entities
    starts, lasts = entities.start.tolist(), (entities.end - 1).tolist()
    for rows in draft.rows:
        yield [
            (on_one_line(draft.quote(row)), str(starts[row]), str(lasts[row]), types[row])
            for row in rows
        ]


def _fit_mention(mention: str) -> str:
    """A semicolon that would end the item is written full-width, which is the same quote."""
    return mention.replace(";", "；") if _LIKE_AN_ITEM_END.search(f" {mention}") else mention


def _spell_type(name: str) -> str:
    """A file whose lines end in tags would be taken for CoNLL."""
    spelled = join_words(name).replace(";", "_")
    return f"_{spelled}" if _TAG.fullmatch(spelled) else spelled


def _patch(content: str, lines: list[EditedLine], _reading: Reading) -> Iterator[Patch]:
    for _, start, end, edits, _ in lines:
        whole = _ENTITY_LINE.fullmatch(content, start, end)
        found = [(whole.span(2), whole.span(3))] if whole and len(edits) == 1 else []
        bare = start + len(content[start:end].rstrip('",\t '))
        found += [(m.span(1), m.span(2)) for m in _ITEM_END.finditer(content, start, bare)]
        # An item that the reader refused has no edit, and is passed over.
        items = iter(found)
        for [old], [new], _ in edits:
            first, last = next(
                (first, last)
                for first, last in items
                if (int(content[slice(*first)]), int(content[slice(*last)]) + 1) == old
            )
            yield *first, str(new[0])
            yield *last, str(new[1] - 1)


FORMAT = Format(
    name="ccks",
    recognise=_recognise,
    read=read_each(_read_file),
    writers={"": _write_folder, ".csv": _write_rows},
    patch=_patch,
    needs_texts=False,
)
