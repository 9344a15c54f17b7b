"""brat's stand-off annotations, and BioNLP's, which part them over `.a1` and `.a2` files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from harness.files.source import Source, find_ending, split_name
from harness.formats.builder import Builder
from harness.formats.definition import Format, Unread
from harness.formats.draft import Draft, join_words, on_one_line
from harness.formats.edits import EditedLine, Patch
from harness.formats.options import MAX_FRAGMENTS, Reading
from harness.model.corpus import Corpus
from harness.model.problems import HarnessError, RefusedError
from harness.model.records import Fragment

_ENTITY_LINE = re.compile(
    r"[ \t]*(?P<id>[Tt]\S*)[ \t]+(?P<type>\S+(?: [^\s\d-]\S*+){0,8})[ \t]+"
    r"(?P<offsets>(\d{1,18})[ \t]+(\d{1,18})((?: *; *\d{1,18} +\d{1,18})*+))"
    r"(?:[ \t](?P<quote>.*))?",
    re.ASCII,
)
_NOTE_LINE = re.compile(r"[ \t]*#\S*\s+AnnotatorNotes\s+(\S+)(.*)", re.IGNORECASE)
_REFERENCE_LINE = re.compile(
    r"[ \t]*N\d+\s+\S+\s+(?:Annotation:)?(\S+)\s+(?:Referent:)?(\S+).*", re.IGNORECASE
)
_OTHER_LINE = re.compile(r"\s*(?:$|#|\*\s|[AEMNR]\d+\s|[AEMNR]\S*\t)", re.IGNORECASE)
_MISNAMED_ENTITY = re.compile(r"\s*[^\s#]+\s+[^\s:]+\s+\d+\s+\d+(?![^\s;])")
_UNREAD_LINE = (
    r"(?i)\s*(?:(?P<relations>R\d|\*\s)|(?P<events>E\d)|(?P<attributes>[AM]\d)"
    r"|(?P<notes>#\d+\s+(?!AnnotatorNotes\s+T)|N\d+\s+\S+\s+(?!Annotation:T|T)\S))"
)
_DIGIT = re.compile(r"\d")
_SPACES = re.compile(r"\s+")


def _recognise(lines: list[str]) -> bool:
    """Whether the first lines hold an entity, and nothing that brat cannot."""
    return all(re.match(r"T\d+\s", line) or _OTHER_LINE.match(line) for line in lines[:5]) and any(
        map(_ENTITY_LINE.fullmatch, lines)
    )


def _read(source: Source, files: Sequence[str], reading: Reading) -> Corpus:
    builder = Builder(reading)
    builder.annotated = True
    documents: dict[str, list[str]] = {}
    for file in files:
        is_half = find_ending(file) in (".a1", ".a2")
        documents.setdefault(file[:-1] if is_half else file, []).append(file)
    for own in documents.values():
        part, id_ = split_name(own[0])
        document = builder.add_document(id_, part, own[0] if len(own) == 1 else f"{own[0]}+a2")
        rows: dict[str, int] = {}
        try:
            concepts = [
                pair
                for file in own
                for pair in _read_file(source.read_annotations(file), file, document, rows, builder)
            ]
        except RefusedError as error:
            builder.findings.extend(error.problems)
            continue
        for target, codes in concepts:
            if target in rows:
                builder.columns.concepts[rows[target]] += codes
    return builder.build(source.name)


def _read_file(
    text: str, file: str, document: int, rows: dict[str, int], builder: Builder
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Adds each entity, with its row under its id in `rows`. Yields ids with their concepts."""
    for number, line in enumerate(text.split("\n"), 1):
        if match := _ENTITY_LINE.fullmatch(line):
            name, type_, _, start, end, more, quote = match.groups()
            fragments = [(int(start), int(end))]
            if more:
                # One fragment too many is enough for a refusal.
                pairs = map(str.split, more.split(";", MAX_FRAGMENTS + 1)[1 : MAX_FRAGMENTS + 1])
                fragments += [(int(start), int(end)) for start, end in pairs]
            rows[name] = builder.add_entity(document, type_, fragments, number, quote or None)
        elif not line:
            continue
        elif match := _NOTE_LINE.fullmatch(line):
            words = match[2].replace(",", " ").split()
            codes = tuple(filter(_is_code, words))
            if 0 < len(codes) < len(words):
                message = (
                    "this note holds prose beside its concepts. Only its words with a digit, or "
                    "in capitals, are read as concepts."
                )
                builder.findings.warn("prose-in-note", message, file, number, line)
            yield match[1], codes
        elif _MISNAMED_ENTITY.match(line):
            message = "this line has a type and offsets, and an entity's id begins with T. Use T1."
            builder.findings.error("unreadable-line", message, file, number, line)
        elif match := _REFERENCE_LINE.fullmatch(line):
            yield match[1], (match[2],)
        elif not _OTHER_LINE.match(line):
            builder.findings.error(
                "unreadable-line",
                "this is not a BRAT line. Write an entity on one line, as "
                "T1<tab>TYPE START END<tab>text, with whole numbers from 0.",
                file,
                number,
                line,
            )


def _is_code(word: str) -> bool:
    """Whether a word of a note is a concept. QUAERO and others keep their concepts in notes."""
    return word.isupper() or _DIGIT.search(word) is not None


def _list_unread(text: str, _file: str, _reading: Reading) -> Iterator[Unread]:
    for number, line in enumerate(text.split("\n"), 1):
        note = _NOTE_LINE.fullmatch(line)
        if note and not all(map(_is_code, note[2].replace(",", " ").split())):
            yield Unread("notes", number, line)
        elif match := re.match(_UNREAD_LINE, line):
            yield Unread(str(match.lastgroup), number, line)


def _write_folder(draft: Draft) -> dict[str, str]:
    """An `.ann` file for each document, in its part's folder, and a `.txt` file for each text."""
    stems, types = draft.list_stems(), draft.spell_types(join_words)
    files = {
        f"{stem}.ann": "".join(_spell_lines(draft, document, types))
        for document, stem in enumerate(stems)
    }
    draft.add_texts(files, stems, ".txt")
    return files


def _write_file(draft: Draft) -> str:
    if len(draft.corpus) != 1:
        raise HarnessError(
            f"an .ann file holds one document, and there are {len(draft.corpus):,}. "
            "Give a folder or a zip as the destination."
        )
    draft.lose_texts("Give a folder as the destination to keep it.")
    return next(iter(_write_folder(draft).values()))


def spell_offsets(fragments: Iterable[Fragment]) -> str:
    return ";".join(f"{start} {end}" for start, end in fragments)


def _spell_quote(quote: str) -> str:
    """brat compares a quote with the text, so it keeps its tabs."""
    return "\t".join(map(on_one_line, quote.split("\t"))) if quote.strip() else ""


def _spell_lines(draft: Draft, document: int, types: list[str]) -> Iterator[str]:
    text = draft.corpus.texts[document] or ""
    notes = references = 0
    for number, row in enumerate(draft.rows[document], 1):
        fragments = list(_split_at_line_breaks(draft.corpus.entities.fragments_of(row), text))
        quote = _spell_quote(draft.quote(row, fragments))
        yield f"T{number}\t{types[row]} {spell_offsets(fragments)}\t{quote}\n"
        concepts = draft.list_concepts(row, ",")
        for fits_note, some in groupby(concepts, lambda code: ":" not in code and _is_code(code)):
            if fits_note:
                notes += 1
                yield f"#{notes}\tAnnotatorNotes T{number}\t{' '.join(some)}\n"
                continue
            for concept in some:
                if ":" not in concept:
                    message = "a note would not keep this concept, so it gets the prefix ID:."
                    draft.lose("renamed-concept", message, row)
                    concept = f"ID:{concept}"
                references += 1
                yield f"N{references}\tReference T{number} {concept}\t{on_one_line(quote)}\n"


def _split_at_line_breaks(fragments: Iterable[Fragment], text: str) -> Iterator[Fragment]:
    """As brat does, so that the quote fits on its line. Scoring joins the pieces again."""
    for start, end in fragments:
        for gap in _SPACES.finditer(text, start, end):
            if start < gap.start() and gap.end() < end and ("\n" in gap[0] or "\r" in gap[0]):
                yield start, gap.start()
                start = gap.end()
        yield start, end


def _patch(content: str, lines: list[EditedLine], _reading: Reading) -> Iterator[Patch]:
    for _, start, end, [edit], _ in lines:
        match = _ENTITY_LINE.fullmatch(content, start, end)
        assert match is not None
        yield *match.span("offsets"), spell_offsets(edit.new)
        if edit.quote:
            yield match.end("offsets"), end, f"\t{_spell_quote(edit.quote)}"


FORMAT = Format(
    name="brat",
    endings=(".ann", ".a1", ".a2"),
    recognise=_recognise,
    read=_read,
    writers={"": _write_folder, ".ann": _write_file},
    holds_gaps=True,
    holds_concepts=True,
    list_unread=_list_unread,
    patch=_patch,
    needs_texts=False,
)
