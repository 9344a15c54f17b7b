"""What defines a format. Each format's module has one `Format`, called `FORMAT`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.files.source import Source
from harness.formats.builder import Builder
from harness.formats.draft import Draft
from harness.formats.edits import EditedLine, Patch
from harness.formats.options import Reading
from harness.model.corpus import Corpus
from harness.model.problems import RefusedError

Reader = Callable[[Source, Sequence[str], Reading], Corpus]
"""Reads some files of a source. A fault in a line is among the corpus's problems."""

Writer = Callable[[Draft], str | bytes | Mapping[str, str]]
"""Gives the content of one file, or the files of a folder by their relative names."""


class Unread(NamedTuple):
    """Something in a file that is neither a text, an entity nor a concept."""

    kind: str
    """A plural, such as `relations`."""
    line: int
    excerpt: str


@dataclass(frozen=True, kw_only=True)
class Format:
    name: str
    recognise: Callable[[list[str]], bool]
    """Whether a file is in this format, given the starts of its first lines that are not blank."""
    read: Reader
    writers: Mapping[str, Writer]
    """By the destination's ending, which is empty for a folder. The first is the default."""
    endings: tuple[str, ...] = ()
    """A file with one of these, such as `.ann`, is in this format unless another recognises it."""
    holds_gaps: bool = False
    """If false, the draft leaves discontinuous entities out, and reports them."""
    holds_concepts: bool = False
    """If false, the draft reports every concept as lost."""
    holds_unplaced: bool = False
    """If false, the draft reports every unplaced entity as left out."""
    holds_tags: bool = False
    """If true, it has tokens with tags, in a scheme, and no text of its own."""
    holds_layers: bool = False
    """If false, --layers is refused."""
    needs_texts: bool = True
    """If true, --no-texts is refused."""
    has_fields: bool = False
    """If false, its files have no lists or columns to choose from, and --field is refused."""
    can_append: bool = False
    """Whether the files of several batches of documents make one file when they are joined."""
    list_unread: Callable[[str, str, Reading], Iterator[Unread]] | None = None
    """What a conversion loses, given a file's text, its name, and how it was read."""
    patch: Callable[[str, list[EditedLine], Reading], Iterator[Patch]] | None = None
    """Moves entities in a file's text and changes nothing else. Without it, a repair is refused."""


def read_each(read_file: Callable[[str, str, Builder], None]) -> Reader:
    """A reader that hands each file's text and name to `read_file`, with one builder for all."""

    def read(source: Source, files: Sequence[str], reading: Reading) -> Corpus:
        builder = Builder(reading)
        for file in files:
            try:
                read_file(source.read_annotations(file), file, builder)
            except RefusedError as error:
                builder.findings.extend(error.problems)
        return builder.build(source.name)

    return read
