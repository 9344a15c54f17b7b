"""Places mentions: entities that give their words and no offsets.

Only the texts are used, never the gold's entities.
"""

import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import compress

import numpy as np

from harness.formats.options import Mentions
from harness.model.corpus import Corpus
from harness.model.entities import NO_OFFSET
from harness.model.records import Fragment
from harness.model.scripts import is_unspaced
from harness.validation.searching import SearchableText

Listing = tuple[str, int]
"""A mention's words, and the code of its type."""


def choose_rule(corpus: Corpus, stated: Mentions | None) -> Mentions | None:
    """The rule for a corpus's mentions, or `None` if it has none.

    Unless one is stated, it is `ordered` if some document lists a mention and type twice.
    """
    listed = [listings for _, listings in _group_mentions(corpus).values()]
    if not listed:
        return None
    if stated:
        return stated
    repeats = any(len(set(listings)) < len(listings) for listings in listed)
    return Mentions.ORDERED if repeats else Mentions.ALL


def place_mentions(corpus: Corpus, rule: Mentions) -> Corpus:
    """The corpus with each mention that its texts hold among the entities. The rest is unplaced."""
    entities, unplaced = corpus.entities, corpus.unplaced
    assert unplaced is not None
    held: dict[int, list[tuple[Fragment, int]]] = {}
    columns = entities.document, entities.start, entities.end, entities.type
    for document, start, end, type_ in zip(*(column.tolist() for column in columns), strict=True):
        held.setdefault(document, []).append(((start, end), type_))

    found: list[tuple[int, int, int]] = []
    is_left = unplaced.start != NO_OFFSET
    for document, (rows, listings) in _group_mentions(corpus).items():
        text = SearchableText(corpus.texts[document] or "")
        if rule is Mentions.ALL:
            placed = _place_everywhere(text, listings)
        else:
            placed = _place_in_order(text, listings, held.get(document, ()))
        for index, place in placed:
            if place is None:
                is_left[rows[index]] = True
            else:
                found.append((rows[index], *place))
    source, starts, ends = np.array(found, np.int64).reshape(-1, 3).T
    added = replace(unplaced.take(source), start=starts, end=ends, quotes=None)
    return replace(corpus, entities=entities.extend(added), unplaced=unplaced.take(is_left))


def _group_mentions(corpus: Corpus) -> dict[int, tuple[list[int], list[Listing]]]:
    """For each document that has mentions: their rows in `corpus.unplaced`, and what they list."""
    groups: dict[int, tuple[list[int], list[Listing]]] = {}
    if (unplaced := corpus.unplaced) is None:
        return groups
    documents, types = unplaced.document.tolist(), unplaced.type.tolist()
    for row in np.flatnonzero(unplaced.start == NO_OFFSET).tolist():
        rows, listings = groups.setdefault(documents[row], ([], []))
        rows.append(row)
        listings.append(((unplaced.quote_of(row) or "").strip(), types[row]))
    return groups


def _place_everywhere(
    text: SearchableText, listings: Sequence[Listing]
) -> Iterator[tuple[int, Fragment | None]]:
    """Each place of each listing, by the listing's index; or `None` for one that has no place."""
    places = _find_places(text, {quote: 1 for quote, _ in listings})
    seen: set[Listing] = set()
    marked: set[tuple[Fragment, int]] = set()
    for index, (quote, type_) in enumerate(listings):
        if (quote, type_) in seen:
            continue
        seen.add((quote, type_))
        if not places[quote]:
            yield index, None
        for place in places[quote]:
            # Two spellings of a mention can lead to the same place.
            if (place, type_) not in marked:
                marked.add((place, type_))
                yield index, place


def _place_in_order(
    text: SearchableText, listings: Sequence[Listing], held: Iterable[tuple[Fragment, int]]
) -> Iterator[tuple[int, Fragment | None]]:
    """The first free place after the previous listing's, or else the first free one.

    Where none is free, a listing shares a place with another type. `held` are the places and
    types of the entities that came with offsets.
    """
    counts = Counter(listings)
    needed: dict[str, int] = {}
    for (quote, _), count in counts.items():
        needed[quote] = max(count, needed.get(quote, 0))
    places = _find_places(text, needed)
    marked = set(held)
    taken = {place for place, _ in marked}
    free = {quote: list(some) for quote, some in places.items()}
    shared = {listing: iter(places[listing[0]]) for listing in counts}
    previous = 0
    for index, (quote, type_) in enumerate(listings):
        place = _take_next(free[quote], previous, taken) or _take_next(free[quote], 0, taken)
        if place is None:
            place = next((p for p in shared[quote, type_] if (p, type_) not in marked), None)
        if place is not None:
            taken.add(place)
            marked.add((place, type_))
            previous = place[0]
        yield index, place


def _take_next(places: list[Fragment], offset: int, taken: set[Fragment]) -> Fragment | None:
    """Remove from `places` the first from `offset` on that is not taken, and return it."""
    index = bisect_left(places, (offset, 0))
    while index < len(places):
        if (place := places.pop(index)) not in taken:
            return place
    return None


def _find_places(text: SearchableText, needed: dict[str, int]) -> dict[str, list[Fragment]]:
    """The places of each mention, ascending. `needed` says how often each is listed.

    Other spellings count only if the mention's own has too few places, and places inside a longer
    mention only if it has no other.
    """

    def find_spelled(quote: str) -> list[Fragment]:
        spans = [(start, start + len(quote)) for start in text.find_spelled(quote)]
        return _keep_whole_words(text.text, spans)

    def find_folded(quote: str) -> list[Fragment]:
        starts, ends = text.find_folded(quote)
        return _keep_whole_words(text.text, zip(starts.tolist(), ends.tolist(), strict=True))

    text.search(needed, folded=False, joins=_is_letter)
    places = {quote: find_spelled(quote) for quote in needed}
    tried: set[str] = set()
    # A longer mention that is found by folding can take the places of a shorter one.
    while True:
        outer = _keep_outer(places, len(text.text))
        lacking = [q for q, count in needed.items() if len(outer[q]) < count and q not in tried]
        tried.update(lacking)
        if lacking:
            text.search(lacking, folded=True)
        more = {q: some for q in lacking if len(some := find_folded(q)) > len(places[q])}
        if not more:
            break
        places |= more
    return {quote: outer[quote] or places[quote] for quote in needed}


def _keep_outer(places: dict[str, list[Fragment]], size: int) -> dict[str, list[Fragment]]:
    """Without the places that lie inside a longer one. `size` is the length of the text."""
    longest = [0] * size  # By start, the last end.
    for some in places.values():
        for start, end in some:
            if end > longest[start]:
                longest[start] = end
    reach = 0
    for start in compress(range(size), longest):
        if longest[start] <= reach:
            longest[start] = 0
        else:
            reach = longest[start]
    return {quote: [p for p in some if longest[p[0]] == p[1]] for quote, some in places.items()}


def _keep_whole_words(text: str, places: Iterable[Fragment]) -> list[Fragment]:
    """The places that cut no word, and that do not overlap the one before."""
    kept, reach = [], 0
    for start, end in places:
        while end < len(text) and "\u0300" <= text[end] <= "\u036f":
            end += 1  # An accent that is a character of its own belongs to its letter.
        if start >= reach and not (_is_inside_word(text, start) or _is_inside_word(text, end)):
            kept.append((start, end))
            reach = end
    return kept


def _is_inside_word(text: str, offset: int) -> bool:
    """Never so in a script without spaces."""
    return 0 < offset < len(text) and _joins(text[offset - 1]) and _joins(text[offset])


def _is_letter(character: str) -> bool:
    """As `_joins`, but for marks: a mention may end before its last letter's accent."""
    return character.isalnum() and _joins(character)


@lru_cache(maxsize=2**14)
def _joins(character: str) -> bool:
    """Whether a character is a letter, digit or mark of a script with spaces."""
    return unicodedata.category(character)[0] in "LNM" and not is_unspaced(character)
