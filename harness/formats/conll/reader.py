"""Reads CoNLL columns.

The format has no text, so one is made: tokens with a space between them, or nothing if they are
characters, and sentences on lines of their own.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from harness.files.source import Source, split_name
from harness.formats.codes import NO_CODES
from harness.formats.conll.conllu import MISC, hide_other_lines, split_tags
from harness.formats.conll.layout import (
    Layout,
    find_layout,
    find_run_field,
    refuse_columns,
    refuse_empty,
)
from harness.formats.conll.scan import Columns, Marker, Scanner
from harness.formats.fields import check_field, is_numbered_label, note_unread
from harness.formats.options import Reading, Scheme
from harness.formats.tags import UNTYPED, Chunks, decode_tags, parse_label
from harness.model.arrays import Bools, Ints
from harness.model.corpus import Corpus, Lines, Tokens, Unit, number_documents
from harness.model.entities import Entities, recode_types
from harness.model.problems import Findings, RefusedError


def read_conll(source: Source, files: Sequence[str], reading: Reading) -> Corpus:
    """One file's documents are those that it marks, or else its sentences. Of several files, each
    that marks none is one document."""
    findings = Findings()
    corpora = []
    for file in files:
        try:
            corpora += _read_file(source, file, reading, findings, whole=len(files) > 1)
        except RefusedError as error:
            findings.extend(error.problems)
    return join_corpora(corpora, findings)


def read_conll_pair(source: Source, reading: Reading) -> tuple[Corpus, Corpus]:
    """The gold and the run of a file in conlleval's layout: token, gold, prediction."""
    findings = Findings()
    gold, run = _read_file(source, source.files[0], reading, findings, pair=True)
    return gold, replace(run, problems=findings.problems)


def _read_file(
    source: Source,
    file: str,
    reading: Reading,
    findings: Findings,
    *,
    whole: bool = False,
    pair: bool = False,
) -> list[Corpus]:
    _, layout, columns = scan_file(source.read_utf8(file), file, reading, findings, pair=pair)
    tags = (
        _choose_keys(columns, file, reading)
        if layout.is_conllu
        else [columns.tags[c] for c in layout.tags]
    )
    layers = []
    for codes, labels in tags:
        layers.append(
            decode_tags(
                codes,
                labels,
                columns.opens_sentence,
                reading,
                lambda token: (file, int(columns.line[token]), ""),
                findings,
            )
        )
        if pair:
            reading = reading._replace(gold_scheme=layers[0].scheme)
    corpus = make_corpus(
        columns, layers[:1] if pair else layers, source.name, file, findings, whole=whole
    )
    corpus = replace(
        corpus, format="conll", lone=source.lone, width=layout.width, header=layout.names
    )
    corpora = [corpus]
    if pair:
        assert corpus.tokens is not None
        entities = _to_entities(layers[1:], corpus.tokens)
        corpora.append(replace(corpus, entities=entities, scheme=layers[1].scheme))
    elif layout.concept is not None:
        codes, cells = columns.tags[layout.concept]
        concepts = [
            () if cell in ("_", "O", *NO_CODES) else tuple(cell.split("|")) for cell in cells
        ]
        firsts = np.concatenate([layer.first for layer in layers])
        corpus.entities.concepts = [concepts[code] for code in codes[firsts].tolist()]
    return corpora


def scan_file(
    data: bytes, file: str, reading: Reading, findings: Findings, *, pair: bool = False
) -> tuple[bytes, Layout, Columns]:
    """The data as it was scanned, its layout and its columns."""
    layout = find_layout(data, file, reading, pair=pair)
    if layout.is_conllu:
        data = hide_other_lines(data)
    columns = Scanner(data, layout, file, findings).scan()
    if not len(columns.line):
        raise refuse_empty(file)
    if not layout.is_conllu:
        _check_tag_columns(columns, layout, file, reading, findings, pair=pair)
    if [(marker.id, marker.token) for marker in columns.markers] == [(None, 0)]:
        columns = columns._replace(markers=[])  # One -DOCSTART- at the top parts nothing.
    return data, layout, columns


def _choose_keys(columns: Columns, file: str, reading: Reading) -> list[tuple[Ints, list[str]]]:
    """The codes and tags of each key of CoNLL-U's MISC column that is to be read."""
    codes, cells = columns.tags[MISC]
    tags = {key.lower(): own for key, own in split_tags(cells).items()}
    wanted = [key.lower() for key in reading.tag_columns if key.lower() not in ("10", "misc")]
    check_field(tags, reading, file, int(columns.line[0]))
    if field := find_run_field(tags, reading):
        wanted = [field]
    if not tags.keys() >= set(wanted) and reading.where_fitting:
        wanted = []
    if (wanted or len(tags) == 1) and tags.keys() >= set(wanted):
        return [(codes, tags[key]) for key in wanted or tags]
    line = int(columns.line[0])
    if not tags:
        message = "no key of its MISC column holds tags, such as ner=B-PER. Add them there."
        raise RefusedError.because("no-tags", message, file, line)
    message = (
        f"the keys of MISC that hold tags are {', '.join(tags)}. Name the one that is meant with "
        "--tag-columns, or several for nested entities."
    )
    raise RefusedError.because("ambiguous-columns", message, file, line)


def _check_tag_columns(
    columns: Columns, layout: Layout, file: str, reading: Reading, findings: Findings, *, pair: bool
) -> None:
    names = {str(id_): name for id_, name in reading.labels}
    parsed = {
        column: [parse_label(names.get(label, label)) for label in labels]
        for column, (_, labels) in columns.tags.items()
        if column != layout.concept
    }
    types = {
        column: {label.type.casefold() for label in own} - {""} for column, own in parsed.items()
    }
    line, last = int(columns.line[0]), layout.tags[-1]
    if pair and len(layout.tags) != 2:
        message = "without gold, --tag-columns names two columns: the gold's, then the run's."
        raise RefusedError.because("no-gold", message, file, line)
    if pair and types[last] and not types[last] & types[layout.tags[0]]:
        message = "its last two columns share no type, so neither is gold. Give --gold or --task."
        raise RefusedError.because("no-gold", message, file, line)
    codes, labels = columns.tags[last]
    has_outside = "0" in labels or not codes.all()
    has_tags = has_outside or any(label.prefix.isalpha() for label in parsed[last][1:])
    # A column of chunks, such as B-NP, is no layer of entities.
    layers = [column for column in layout.others if "np" not in types[column] - types[last]]
    if any(types[column] for column in layout.others) and not (has_tags and types[last]):
        candidates = sorted([*layers, last] if has_tags else layers or layout.others)
        if len(candidates) > 1:
            raise refuse_columns(file, candidates, line)
        other = max(column for column in layout.others if types[column]) + 1
        raise RefusedError.because(
            "ambiguous-columns",
            f"column {other} has tags such as B-DISO, and column {last + 1} has none. Give "
            f"--tag-columns {other}, or --tag-columns {last + 1} if that is meant.",
            file,
            line,
        )
    if any(types[one] & types[other] for one, other in combinations([*layers, last], 2)):
        raise refuse_columns(file, sorted([*layers, last]), line)
    # A column that the gold lacks may be the prediction, whatever its types are called.
    is_wider = reading.is_run and layout.width != reading.gold_width
    rivals = [
        column
        for column in layers
        if (is_wider and types[column] - {UNTYPED.casefold()})
        or (reading.is_run and any(map(is_numbered_label, columns.tags[column][1])))
    ]
    if rivals:
        raise refuse_columns(file, sorted([*rivals, last]), line)
    # A column without types is a blind set's stand-in for the gold, or a run that found nothing.
    for column in layers if is_wider else ():
        note_unread(f"column {column + 1}", "--tag-columns", file, findings)
    if not has_tags and len(labels) > 4:
        raise RefusedError.because(
            "no-tags",
            f"column {last + 1} holds no O and no tag such as B-DISO. Check that this is a CoNLL "
            "file, with tabs or spaces between columns; --tag-columns picks another column.",
            file,
            line,
        )


def make_corpus(
    columns: Columns,
    layers: list[Chunks],
    name: str,
    file: str | None,
    findings: Findings,
    *,
    whole: bool = False,
) -> Corpus:
    """Its documents are those that are marked; or else its sentences or, with `whole`, the file."""
    opens, ids, parts, named = _find_documents(columns, file, findings, whole=whole)
    texts, tokens = _make_texts(columns, opens)
    return Corpus(
        name,
        ids,
        texts,
        parts,
        [file] * len(ids),
        _to_entities(layers, tokens),
        tokens=tokens,
        scheme=layers[0].scheme,
        unit=Unit.DOCUMENT if whole or columns.markers else Unit.SENTENCE,
        named=named,
    )


def _find_documents(
    columns: Columns, file: str | None, findings: Findings, *, whole: bool
) -> tuple[Bools, Sequence[str], Sequence[str | None], bool]:
    """Which tokens open a document; the documents' ids and parts; whether the ids are names."""
    folder, stem = split_name(file or "")
    if not (whole or columns.markers):
        count = int(np.count_nonzero(columns.opens_sentence))
        return columns.opens_sentence, number_documents(count), [None] * count, False
    markers = {0: Marker(0, None)}
    for marker in columns.markers:
        if marker.token < len(columns.line) and (marker.id or marker.token not in markers):
            markers[marker.token] = marker
    opens = np.zeros(len(columns.line), bool)
    opens[list(markers)] = True
    prefix = f"{stem}-" if whole else ""
    ids = [
        unicodedata.normalize("NFC", marker.id or f"{prefix}{number}")
        for number, marker in enumerate(markers.values(), 1)
    ]
    named = all(marker.id for marker in markers.values())
    if whole and len(ids) == 1 and not named:
        ids = [stem]
    parts = [marker.part or folder for marker in markers.values()]
    seen = set()
    for key, marker in zip(zip(parts, ids, strict=True), markers.values(), strict=True):
        if key in seen:
            message = "an earlier document has this id. Give each document once."
            findings.error("duplicate-document", message, file, marker.line, marker.id)
        seen.add(key)
    return opens, ids, parts, named or whole


def _make_texts(columns: Columns, opens: Bools) -> tuple[Sequence[str | None], Tokens]:
    """Uses up the columns' `spelling`, `size` and `length`, to spare their memory."""
    spelling, length = columns.spelling, columns.length
    are_characters = bool(
        len(spelling) > 0
        and spelling.max() >= 0x80
        and 10 * np.count_nonzero(length == 1) >= 9 * len(length)
    )
    text = _join_tokens(columns, spaced=not are_characters) if len(spelling) else None
    end = np.add(length, columns.opens_sentence if are_characters else 1, out=columns.size)
    end.cumsum(dtype=np.int32, out=end)
    firsts = opens.nonzero()[0]
    sizes = np.diff(firsts, append=len(opens))
    bases = end[firsts] - length[firsts]
    end -= bases.repeat(sizes)
    document = np.arange(len(firsts), dtype=np.int32).repeat(sizes)
    start = np.subtract(end, length, out=length)
    tokens = Tokens(document, start, end, columns.line, columns.opens_sentence)
    return [None] * len(firsts) if text is None else Lines(text, bases - bases[0]), tokens


def _join_tokens(columns: Columns, *, spaced: bool) -> str:
    spelling, after = columns.spelling, columns.size.cumsum(dtype=np.int32, out=columns.size)[:-1]
    after -= 1
    if spaced:
        spelling[after] = ord(" ")
    spelling[after[columns.opens_sentence[1:]]] = ord("\n")
    return str((spelling[:-1] if spaced else spelling[spelling != 0]).data, "utf-8")


def _to_entities(layers: list[Chunks], tokens: Tokens) -> Entities:
    types = tuple(sorted({name for layer in layers for name in layer.types}))
    first = np.concatenate([layer.first for layer in layers])
    last = np.concatenate([layer.last for layer in layers])
    return Entities(
        types,
        tokens.document[first].astype(np.int64),
        np.concatenate([recode_types(layer.types, types)[layer.type] for layer in layers]),
        tokens.start[first].astype(np.int64),
        tokens.end[last].astype(np.int64),
        tokens.line[first],
    )


def join_corpora(corpora: list[Corpus], findings: Findings) -> Corpus:
    """The corpora of several files as one. Raises `RefusedError` if no file gave one."""
    if not corpora:
        raise RefusedError(findings.problems)
    if len(corpora) == 1:
        return replace(corpora[0], problems=findings.problems)
    types = tuple(sorted({name for corpus in corpora for name in corpus.entities.types}))
    entity_columns, token_columns, first = [], [], 0
    for corpus in corpora:
        found, tokens = corpus.entities, corpus.tokens
        assert tokens is not None and found.line is not None
        type_ = recode_types(found.types, types)[found.type]
        entity_columns.append((found.document + first, type_, found.start, found.end, found.line))
        token_columns.append((tokens.document + first, *tokens[1:]))
        first += len(corpus)
    document, type_, start, end, line = map(np.concatenate, zip(*entity_columns, strict=True))
    ids = [id_ for corpus in corpora for id_ in corpus.ids]
    concepts = [own for c in corpora for own in c.entities.concepts or [()] * len(c.entities)]
    # A file without entities reads as IO, whatever the scheme of the others.
    schemes = Counter(corpus.scheme for corpus in corpora if corpus.scheme != Scheme.IO)
    return replace(
        corpora[0],
        ids=ids if corpora[0].named else number_documents(len(ids)),
        texts=[text for corpus in corpora for text in corpus.texts],
        parts=[part for corpus in corpora for part in corpus.parts],
        files=[file for corpus in corpora for file in corpus.files],
        entities=Entities(
            types, document, type_, start, end, line, concepts=concepts if any(concepts) else None
        ),
        problems=findings.problems,
        tokens=Tokens._make(map(np.concatenate, zip(*token_columns, strict=True))),
        scheme=max(schemes, key=schemes.__getitem__, default=Scheme.IO),
    )
