"""Writes annotations in another format or tag scheme."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from harness.api.gold import GoldInput, GoldOptions, Inputs, PathInput, RunInput, find_path
from harness.api.keywords import split_keywords
from harness.files.saving import check_destination
from harness.files.source import Source, find_ending
from harness.formats.detect import list_contents
from harness.formats.objects import read_objects
from harness.formats.options import Reading, ReadingOptions, parse_reading
from harness.formats.read import read_corpus
from harness.formats.registry import FORMAT_NAMES as FORMAT_NAMES
from harness.formats.registry import find_format, find_writer
from harness.formats.write import Writing, write_corpus
from harness.model.corpus import Corpus
from harness.model.problems import Findings, HarnessError, Problem, RefusedError
from harness.render.report import Report
from harness.render.tables.sheet import Sheet
from harness.scoring.result import SCHEMA
from harness.tasks.gold import Gold
from harness.validation.placement import CheckedGold


class ConvertOptions(GoldOptions, ReadingOptions, total=False):
    pass


@dataclass(frozen=True, repr=False)
class Conversion(Report):
    """What was written. Each thing that the format could not hold is among the `problems`."""

    path: Path
    format: str
    documents: int
    entities: int
    left_out: int
    problems: tuple[Problem, ...]

    def to_rows(self) -> Sequence[Mapping[str, Any]]:
        counts = {"documents": self.documents, "entities": self.entities, "left_out": self.left_out}
        return [{"path": str(self.path), "format": self.format, **counts}]

    def tabulate(self) -> Sequence[Sheet]:
        columns = ["Written", "Format", "Documents", "Entities", "Left out"]
        return [Sheet("", columns, [[list(row.values()) for row in self.to_rows()]])]

    def to_json(self) -> dict[str, Any]:
        problems = [problem.to_json() for problem in self.problems]
        return {"schema": SCHEMA, **self.to_rows()[0], "problems": problems}


def convert(
    source: RunInput | Gold,
    path: PathInput,
    *,
    to: str | None = None,
    gold: GoldInput = None,
    layers: int = 1,
    no_texts: bool = False,
    as_is: bool = False,
    force: bool = False,
    **options: Unpack[ConvertOptions],
) -> Conversion:
    """Write annotations to `path`, in the format `to` or else the one that its ending names.

    With `gold`, the source is a run, and gets the gold's texts and offsets: its mentions and inline
    tags are placed. Where tags are written, `scheme` is the one to write, and `layers` is the most
    tag columns that nested entities may take. Only with `force` is anything replaced.
    """
    where, stated = split_keywords(options, GoldOptions, ReadingOptions)
    destination, reading = Path(path), parse_reading(**stated)
    to = _choose_format(to, destination, layers, no_texts=no_texts)
    writing = Writing(not no_texts, reading.scheme, layers)
    if find_format(to).holds_tags:
        reading = reading._replace(scheme=None)
    inputs = Inputs(gold, reading, **where)
    if where.get("part") and not inputs.is_named:
        raise HarnessError("--part goes with --gold or --task. Or give the part's own folder.")
    source = source.check().scored if isinstance(source, Gold) else source
    opened = inputs.gold if inputs.is_named else None
    check_destination(destination, inputs=inputs.list_paths(opened, source), force=force)
    if opened:
        opened, run = inputs.pair(source)
        file, reading = find_path(run), inputs.reading_of(run)
        # Without its background documents, the copy would list exactly the scored ones.
        checked = opened.keep_background().check(as_is=as_is)
        reading = checked.complete(reading)._replace(is_run=True)
        given = run if isinstance(run, Corpus) else checked.read(run, reading)
        corpus, problems = _place(given, checked, reading)
    else:
        file = find_path(source)
        given = _read_alone(source, reading)
        corpus, problems = _check_alone(given, to, reading, as_is=as_is)
    findings = Findings(problems)
    if corpus.tokens is not None and not find_format(to).holds_tags:
        _note_made_texts(corpus, findings)
    if file:
        _report_unread(Source(file, reading.encoding), reading, findings)
    written = write_corpus(replace(corpus, problems=()), destination, to, writing, force=force)
    # The gold's texts were only lent.
    findings.extend(loss for loss in written.losses if not (opened and loss.code == "lost-text"))
    left_out = len(corpus.entities) + len(corpus.unplaced or ()) - written.entities
    return Conversion(destination, to, len(corpus), written.entities, left_out, findings.problems)


def _choose_format(to: str | None, destination: Path, layers: int, *, no_texts: bool) -> str:
    to = str(to).lower() if to else find_writer(destination.suffix.lower())
    if to is None:
        names = ", ".join(name for name in FORMAT_NAMES if find_format(name).writers)
        raise HarnessError(
            f"the name {destination.name} tells no format. Give --to one of {names}."
        )
    if layers != 1 and (not find_format(to).holds_layers or layers < 1):
        raise HarnessError("--layers is a number of tag columns, from 1, and is for CoNLL alone.")
    if no_texts and find_format(to).needs_texts:
        raise HarnessError(f"{to} cannot do without its texts. Leave out --no-texts.")
    return to


def _read_alone(source: RunInput, reading: Reading) -> Corpus:
    if file := find_path(source):
        corpus = read_corpus(file, reading)
    else:
        corpus = source if isinstance(source, Corpus) else read_objects(source, "source", reading)
    return corpus.map_types(dict(reading.type_map))


def _place(
    run: Corpus, checked: CheckedGold, reading: Reading
) -> tuple[Corpus, tuple[Problem, ...]]:
    """The run on the gold's documents. Its types need not be the gold's."""
    placement = checked.place(run, reading, narrow=True, ignore_types=True)
    placed, entities = placement.run, placement.run.entities
    if entities.fragments and not checked.as_is:
        # Placing sorts an entity's fragments, and its quote may list them in their old order.
        quotes = [
            None if row in entities.fragments and placed.texts[entities.document[row]] else quote
            for row, quote in enumerate(entities.quotes or ())
        ]
        placed = placed.with_entities(replace(entities, quotes=quotes or None))
    return replace(placed, annotated=True, scheme=run.scheme or placed.scheme), placement.problems


def _check_alone(
    corpus: Corpus, to: str, reading: Reading, *, as_is: bool
) -> tuple[Corpus, tuple[Problem, ...]]:
    """Check a source against its own texts, as gold is checked. Its mentions are placed in them."""

    def reword(problems: tuple[Problem, ...]) -> tuple[Problem, ...]:
        return tuple(replace(p, in_gold=False) for p in problems if p.code != "no-texts")

    try:
        if corpus.unplaced is None or not corpus.has_texts:
            checked = CheckedGold(replace(corpus, unplaced=None), as_is=as_is)
            # The other formats gain from fragments being joined, and copies merged.
            kept = corpus if find_format(to).holds_gaps else checked.gold
            return replace(kept, unplaced=corpus.unplaced), reword(checked.problems)
        nothing = corpus.entities.take(np.zeros(len(corpus.entities), bool))
        texts = replace(corpus, entities=nothing, unplaced=None, problems=(), annotated=False)
        return _place(corpus, CheckedGold(texts, as_is=as_is), reading._replace(type_map=()))
    except RefusedError as error:
        raise RefusedError(reword(error.problems)) from None


def _note_made_texts(corpus: Corpus, findings: Findings) -> None:
    if not corpus.has_texts:
        raise HarnessError(
            "tags without tokens have no offsets. Give --gold or --task with the tokens."
        )
    message = (
        "the source has tokens and no text, so offsets count in one made from the tokens. If there "
        "is an original text, give it with --gold or --task."
    )
    findings.note("made-text", message)


def _report_unread(source: Source, reading: Reading, findings: Findings) -> None:
    """Count what a source holds besides texts, entities and concepts."""
    contents = list_contents(source, reading.format, reading)
    list_unread = contents.format and find_format(contents.format).list_unread
    for file in contents.annotations:
        if list_unread and find_ending(file) != ".parquet":
            for kind, line, excerpt in list_unread(source.read_annotations(file), file, reading):
                message = f"these {kind} are not written: only entities and concepts are converted."
                findings.warn(f"lost-{kind}", message, file, line, excerpt)
