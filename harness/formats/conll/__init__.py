"""CoNLL columns: a token and its tags on each line."""

from collections.abc import Iterator

from harness.formats.conll.layout import find_layout, looks_like_conll
from harness.formats.conll.reader import read_conll
from harness.formats.conll.writer import write_conll
from harness.formats.definition import Format, Unread
from harness.formats.options import Reading


def _list_unread(text: str, file: str, reading: Reading) -> Iterator[Unread]:
    layout = find_layout(text.encode(), file, reading)
    for column in sorted(set(range(layout.width)) - {layout.token, layout.concept, *layout.tags}):
        yield Unread("columns", layout.skipped or 1, f"column {column + 1}")


FORMAT = Format(
    name="conll",
    has_fields=True,
    endings=(".conll", ".conllu", ".bio", ".iob", ".iob2", ".bmes"),
    recognise=looks_like_conll,
    read=read_conll,
    writers={".conll": write_conll, ".tsv": write_conll},
    can_append=True,
    list_unread=_list_unread,
    holds_tags=True,
    holds_layers=True,
)
