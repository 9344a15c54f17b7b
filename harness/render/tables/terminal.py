"""Lays a sheet out for a terminal.

rich measures and cuts the cells. Its `Table` is not used, because drawing one takes longer than
scoring a corpus.
"""

from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from harness.render.tables.sheet import Sheet, make_printable, show_cell

_GAP = "  "
_NARROWEST = 6


def to_terminal(sheet: Sheet, width: int = 80) -> str:
    """Names wrap so that the table fits `width`; figures are never cut."""
    are_numbers = sheet.are_numbers
    heads = list(map(make_printable, sheet.columns))
    sections = [[list(map(show_cell, row)) for row in part] for part in sheet.sections if part]
    rows = [row for section in sections for row in section]
    needed = [max((cell_len(row[at]) for row in rows), default=1) for at in range(len(heads))]
    widths = [max(size, cell_len(head)) for size, head in zip(needed, heads, strict=True)]
    room = width - len(_GAP) * (len(widths) - 1)
    if sum(widths) > room:
        words = (max(map(cell_len, head.split()), default=0) for head in heads)
        widths = list(map(max, needed, words))
    least = [size if are_numbers[at] else _NARROWEST for at, size in enumerate(widths)]
    while sum(widths) > room and (wide := [i for i, w in enumerate(widths) if w > least[i]]):
        widest = max(wide, key=widths.__getitem__)
        widths[widest] = min(widths[widest] - 1, room)

    def draw(row: Sequence[str]) -> list[str]:
        lines = zip_longest(*map(wrap, row, widths), fillvalue="")
        return [_GAP.join(map(_pad, cells, widths, are_numbers)).rstrip() for cells in lines]

    rule = "-" * (sum(widths) + len(_GAP) * (len(widths) - 1))
    lines = wrap(make_printable(sheet.title), width) if sheet.title else []
    lines += draw(heads)
    for section in sections:
        lines += [rule, *(line for row in section for line in draw(row))]
    for note in sheet.notes:
        # A signature is copied and compared, so it stays in one piece.
        lines += wrap(make_printable(note), width, cuts_words=False)
    return "\n".join(lines) + "\n"


def wrap(text: str, width: int, *, cuts_words: bool = True) -> list[str]:
    """Lines of at most `width` terminal cells, broken at spaces where there are any."""
    if cell_len(text) <= width:
        return [text]
    lines: list[str] = []
    for word in text.split():
        if lines and cell_len(lines[-1]) + 1 + cell_len(word) <= width:
            lines[-1] += " " + word
        else:
            lines += chop_cells(word, width) if cuts_words else [word]
    return lines


def _pad(cell: str, width: int, is_number: bool) -> str:
    space = " " * (width - cell_len(cell))
    return space + cell if is_number else cell + space
