"""Finds the phrases that are not annotated alike wherever they occur."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from harness.analysis.description.words import CutDocument

_MOST_WORDS = 20
"""Longer entities hardly recur, and are passed over."""

Phrase = tuple[str, ...]


class Treatment(NamedTuple):
    """One way in which a phrase is annotated."""

    types: tuple[str, ...]
    """Empty where the phrase is part of no entity at all."""
    places: int
    example: str
    """The split and the document of its first place."""


class InconsistentPhrase(NamedTuple):
    phrase: str
    treatments: list[Treatment]
    """The commonest first."""

    @property
    def exceptions(self) -> int:
        return sum(treatment.places for treatment in self.treatments[1:])


def find_inconsistent(splits: Mapping[str, Sequence[CutDocument]]) -> list[InconsistentPhrase]:
    """Phrases with different types in different places, or with none in some.

    Those with the most exceptions come first. A place that touches another entity is not judged:
    most corpora mark only the longest mention.
    """
    cuts = [(f"{split}: {cut.label}", cut) for split, some in splits.items() for cut in some]
    places: dict[Phrase, dict[tuple[str, ...], list[str]]] = defaultdict(lambda: defaultdict(list))
    spellings: dict[Phrase, str] = {}
    for name, cut in cuts:
        for phrase, spelling, types in _list_annotated(cut):
            places[phrase][types].append(name)
            spellings.setdefault(phrase, spelling)
    openings = {phrase[:size] for phrase in places for size in range(1, len(phrase) + 1)}
    for name, cut in cuts:
        for phrase in _list_unannotated(cut, openings):
            if phrase in places:
                places[phrase][()].append(name)
    found = []
    for phrase, by_types in places.items():
        if len(by_types) > 1:
            treatments = [Treatment(types, len(at), at[0]) for types, at in by_types.items()]
            treatments.sort(key=lambda treatment: (-treatment.places, treatment.types))
            found.append(InconsistentPhrase(spellings[phrase], treatments))
    return sorted(found, key=lambda one: (-one.exceptions, one.phrase))


def _list_annotated(cut: CutDocument) -> Iterator[tuple[Phrase, str, tuple[str, ...]]]:
    """Each span of whole words that is an entity, with its spelling and all its types."""
    types = defaultdict(set)
    for entity in cut.document.entities:
        if len(entity.fragments) == 1:
            types[entity.fragments[0]].add(entity.type)
    for (start, end), names in types.items():
        words = cut.locate((start, end))
        if not 0 < len(words) <= _MOST_WORDS:
            continue
        if start <= cut.starts[words[0]] and cut.ends[words[-1]] <= end:
            phrase = tuple(cut.words[words.start : words.stop])
            yield phrase, cut.document.text[start:end], tuple(sorted(names))


def _list_unannotated(cut: CutDocument, openings: set[Phrase]) -> Iterator[Phrase]:
    """Each run of words outside all entities that is one of `openings`."""
    words: list[str | None] = [*cut.words, None]
    for entity in cut.document.entities:
        for fragment in entity.fragments:
            for place in cut.locate(fragment):
                words[place] = None
    for first in range(len(cut.words)):
        phrase: Phrase = ()
        while (word := words[first + len(phrase)]) and (phrase := (*phrase, word)) in openings:
            yield phrase
