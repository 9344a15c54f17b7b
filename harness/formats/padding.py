"""Rebuilds a text from pieces that know their offsets, as BioC and WebAnno give it."""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from harness.model.problems import RefusedError

MAX_PADDING = 10_000_000
"""How many more characters than the file itself has may lie between its pieces of text."""

Measure = Callable[[str], int]
"""The length of a text, in the unit that a file's offsets count."""


class Piece(NamedTuple):
    offset: int
    text: str
    line: int


class Padding:
    """Fills the gaps between the pieces of one file's texts."""

    def __init__(self, file: str, size: int, filler: str = " ") -> None:
        self._file, self._filler, self._left = file, filler, size + MAX_PADDING

    def can_join(self, pieces: list[Piece], measure: Measure) -> bool:
        """Whether no two pieces overlap."""
        return all(a.offset + measure(a.text) <= b.offset for a, b in pairwise(sorted(pieces)))

    def join(self, pieces: list[Piece], measure: Measure) -> str:
        """Raises `RefusedError` if pieces overlap, or lie absurdly far apart."""
        joined: list[str] = []
        end = 0
        for offset, text, line in sorted(pieces):
            self._left -= offset - end
            if offset < end or self._left < 0:
                place = "inside" if offset < end else "far beyond"
                message = (
                    f"a piece of the text starts at {offset}, {place} the one that ends at {end}. "
                    "Count every offset from the start of the document."
                )
                raise RefusedError.because("bad-text-offsets", message, self._file, line or 1)
            joined += self._filler * (offset - end), text
            end = offset + measure(text)
        return "".join(joined)


def make_converter(text: str, measure: Measure) -> Callable[[int], int]:
    """A function from offsets in `measure`'s unit to offsets in characters."""
    ends, excess = [], [0]
    for match in () if text.isascii() else re.finditer("[^\0-\x7f]", text):
        if more := measure(match[0]) - 1:
            excess.append(excess[-1] + more)
            ends.append(match.end() + excess[-1])
    return (lambda offset: offset - excess[bisect_right(ends, offset)]) if ends else int
