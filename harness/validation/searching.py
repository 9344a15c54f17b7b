"""Finds where a text holds some words: for a mention, and for a quote whose offset is wrong."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache
from itertools import count

import numpy as np
from numpy.typing import NDArray

from harness.model.arrays import Bools, Ints, to_code_points
from harness.validation.folding import fold

# Reading all offsets together takes about as long as this many calls of `str.find`.
_MANY_STRINGS, _FEW_STRINGS = 150, 10
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@lru_cache(maxsize=2**14)
def _measure_folded(character: str) -> int:
    return len(fold(character))


class SearchableText:
    """One document's text, which remembers what it has been searched for."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._spelled: dict[str, list[int]] = {}
        self._folded: dict[str, list[int]] = {}

    def search(
        self, quotes: Iterable[str], *, folded: bool, joins: Callable[[str], bool] | None = None
    ) -> None:
        """Look for many quotes at once. On a long text this is far faster than one by one.

        With `joins`, a spelled quote need not be found where it begins or ends between two
        characters for which that holds.
        """
        if folded:
            self._folded |= _find_all(
                self.folded_text, set(map(fold, quotes)) - self._folded.keys()
            )
        else:
            wanted, is_edge = set(quotes) - self._spelled.keys(), None
            if joins and len(wanted) >= _MANY_STRINGS:
                # For each character, and for none before and after the text.
                is_joined = np.diff(self.count_units(joins), prepend=0, append=0) > 0
                is_edge = ~(is_joined[:-1] & is_joined[1:])
            self._spelled |= _find_all(self.text, wanted, is_edge)

    def find_spelled(self, quote: str) -> list[int]:
        """Every start of a quote just as it is spelled, ascending."""
        if quote not in self._spelled:
            self._spelled[quote] = _find_one(self.text, quote)
        return self._spelled[quote]

    def find_folded(self, quote: str) -> tuple[Ints, Ints]:
        """The starts and ends of a quote in any case, accents and spacing, ascending."""
        wanted = fold(quote)
        if wanted not in self._folded:
            self._folded[wanted] = _find_one(self.folded_text, wanted)
        first = np.array(self._folded[wanted], np.int64)
        if not len(first):
            return first, first
        start, end = self._unfolded[0][first], self._unfolded[1][first + len(wanted)]
        is_whole = (start >= 0) & (end >= 0)
        return start[is_whole], end[is_whole]

    def count_units(self, width: Callable[[str], int]) -> Ints:
        """What each offset would be, if every character counted as `width` of it."""
        characters, which = self._alphabet
        widths = np.array(list(map(width, characters)), np.int64)
        return np.concatenate(([0], widths[which].cumsum()))

    @cached_property
    def folded_text(self) -> str:
        return fold(self.text)

    @cached_property
    def folded_offsets(self) -> Ints:
        """What each offset is in `folded_text`."""
        return self.count_units(_measure_folded)

    @cached_property
    def _unfolded(self) -> tuple[Ints, Ints]:
        """For each offset in `folded_text`: where a span starts in the text, and where one ends.

        Folding makes several characters of some, as of "ß". Between those, both are -1.
        """
        offsets = self.folded_offsets
        kept = np.flatnonzero(np.diff(offsets))
        starts, ends = np.full((2, len(self.folded_text) + 1), -1)
        starts[offsets[kept]], ends[offsets[kept + 1]] = kept, kept + 1
        return starts, ends

    @cached_property
    def _alphabet(self) -> tuple[list[str], Ints]:
        """The text's distinct characters, and which of them stands at each offset."""
        codes, which = np.unique(to_code_points(self.text), return_inverse=True)
        return list(map(chr, codes.tolist())), which


def _find_one(text: str, wanted: str) -> list[int]:
    starts, at = [], -1
    while wanted and (at := text.find(wanted, at + 1)) >= 0:
        starts.append(at)
    return starts


def _find_all(
    text: str, wanted: Collection[str], is_edge: Bools | None = None
) -> dict[str, list[int]]:
    """Every start of each string, in a time that hardly grows with the number of strings.

    All offsets are read on together, one character at a time. An offset drops out once the hash
    of what was read from it is not that of any string's beginning. `is_edge` tells the offsets at
    which a string is worth finding.
    """
    found: dict[str, list[int]] = {string: [] for string in wanted}
    left = sorted(filter(None, wanted), key=len, reverse=True)
    if len(left) >= _MANY_STRINGS:
        is_edge = np.ones(len(text) + 1, bool) if is_edge is None else is_edge
        codes, starts = to_code_points(text), is_edge[:-1].nonzero()[0]
        ours, theirs = np.zeros(len(starts), np.uint64), np.zeros(len(left), np.uint64)
        for size in count(1):
            fitting = starts.searchsorted(len(text) - size, "right")
            starts = starts[:fitting]
            ours = (ours[:fitting] + codes[starts + (size - 1)]) * _MIXER
            theirs = (theirs + to_code_points("".join([s[size - 1] for s in left]))) * _MIXER
            while left and len(left[-1]) == size:
                left.pop()
            may_match = _may_be_among(ours, theirs[len(left) :]) & is_edge[starts + size]
            for at in starts[may_match].tolist():
                if (piece := text[at : at + size]) in found:
                    found[piece].append(at)
            theirs = theirs[: len(left)]
            if len(left) < _FEW_STRINGS:
                break
            is_alive = _may_be_among(ours, theirs)
            starts, ours = starts[is_alive], ours[is_alive]
    return found | {string: _find_one(text, string) for string in left}


def _may_be_among(hashes: NDArray[np.uint64], known: NDArray[np.uint64]) -> Bools:
    """True for each hash that is known, and for a few others."""
    unused_bits = np.uint64(64 - max(len(known).bit_length() + 5, 8))
    table = np.zeros(2 ** (64 - int(unused_bits)), bool)
    table[known >> unused_bits] = True
    return table[hashes >> unused_bits]
