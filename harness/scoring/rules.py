"""What is to be scored, and how."""

import os
import re
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, TypedDict, Unpack

from harness.formats.options import list_names, parse_choice
from harness.model.problems import HarnessError

SCORING_VERSION = 2
"""Goes up with any change that moves a score."""

DEFAULT_MODES = ("exact", "overlap")


class Average(StrEnum):
    MICRO = "micro"
    MACRO = "macro"


class Measure(StrEnum):
    """A figure from 0 to 1 that can order a board."""

    PRECISION = "precision"
    RECALL = "recall"
    F1 = "f1"
    ACCURACY = "accuracy"
    ACCURACY_AT_5 = "accuracy@5"
    MRR = "mrr"

    @property
    def label(self) -> str:
        """Its name in a sentence or a heading."""
        return self.upper() if self in (Measure.F1, Measure.MRR) else self.value


MATCH_MEASURES = (Measure.PRECISION, Measure.RECALL, Measure.F1)
CANDIDATE_MEASURES = (Measure.ACCURACY, Measure.ACCURACY_AT_5, Measure.MRR)


class ConceptRule(StrEnum):
    """What an item is when concepts are scored."""

    EACH = "each"
    WHOLE = "whole"
    RANKED = "ranked"

    @property
    def description(self) -> str:
        return {
            "each": "Each pair of an entity and a concept counts, so extra concepts cost "
            "precision. The inexact and relaxed modes ask only for one concept in common.",
            "whole": "An entity counts once, and its set of concepts must equal the gold's.",
            "ranked": "For each gold entity the run lists candidate concepts, best first. Accuracy "
            "asks for a right first candidate, accuracy@5 for one among the first five, and MRR is "
            "the mean of 1 / rank of the first right one.",
        }[self]


class RuleOptions(TypedDict, total=False):
    """The keywords that say what is scored. A string may hold several names between commas."""

    modes: str | Iterable[str] | None
    types: str | Iterable[str] | None
    ignore_types: bool
    concepts: bool
    concept_rule: str | None
    valid_concepts: str | os.PathLike[str] | Iterable[str] | None
    """A file with a code at the start of each line, or the codes themselves."""


class Rules(NamedTuple):
    """An empty field was not stated. A scorer's own `rules` have the defaults filled in."""

    modes: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    """The types to score; all if empty."""
    ignore_types: bool = False
    concepts: bool = False
    concept_rule: ConceptRule | None = None
    valid_concepts: frozenset[str] | None = None

    def fill(self, defaults: "Rules") -> "Rules":
        """These rules, with whatever they do not state taken from the defaults."""
        return Rules._make(own or other for own, other in zip(self, defaults, strict=True))

    @property
    def measures(self) -> tuple[Measure, ...]:
        """The measures that scores under these rules have."""
        return CANDIDATE_MEASURES if self.concept_rule is ConceptRule.RANKED else MATCH_MEASURES


class Ranking(NamedTuple):
    """The figure that orders a board."""

    mode: str = "exact"
    average: Average = Average.MICRO
    measure: Measure = Measure.F1

    @property
    def label(self) -> str:
        """Such as `exact micro F1`."""
        return f"{self.mode} {self.average} {self.measure.label}"


def parse_rules(**options: Unpack[RuleOptions]) -> Rules:
    """A concept rule, or a list of valid concepts, also switches concepts on.

    The modes' names are checked by the scorer, which knows the workspace's own.
    """
    if not options:
        return Rules()
    rule, valid = options.get("concept_rule"), options.get("valid_concepts")
    return Rules(
        parse_modes(options.get("modes")),
        list_names(options.get("types")),
        bool(options.get("ignore_types")),
        bool(options.get("concepts")) or rule is not None or valid is not None,
        parse_choice(rule, ConceptRule, "--concept-rule"),
        None if valid is None else _list_valid_concepts(valid),
    )


def parse_ranking(
    default: Ranking,
    rules: Rules,
    *,
    mode: str | None = None,
    average: str | None = None,
    measure: str | None = None,
) -> Ranking:
    """What is not stated comes from `default`. Raises `HarnessError` for a measure that does not
    fit the rules; a default that does not fit gives way to accuracy, or to F1.
    """
    is_ranked = rules.concept_rule is ConceptRule.RANKED
    chosen = parse_choice(measure, Measure, "--measure") or default.measure
    if chosen not in rules.measures:
        if measure is not None:
            need = "does not go with" if is_ranked else "needs"
            raise HarnessError(
                f"the measure {chosen} {need} the ranked rule of --concept-rule. "
                f"Here the measures are {', '.join(rules.measures)}."
            )
        chosen = Measure.ACCURACY if is_ranked else Measure.F1
    if mode is None:
        mode = "exact" if is_ranked else default.mode
    return Ranking(
        parse_modes([mode])[0],
        parse_choice(average, Average, "--average") or default.average,
        chosen,
    )


def parse_modes(given: object) -> tuple[str, ...]:
    """Each name once, in lower case, in the order given."""
    names = [name for listed in list_names(given) for name in list_names(listed)]
    if any(name.startswith("<") for name in names):
        raise HarnessError(
            "--mode takes names. Put your class in a file in the workspace's modes/, so that its "
            "source can be signed, and give its name."
        )
    return tuple(dict.fromkeys(name.lower() for name in names))


def _list_valid_concepts(given: str | os.PathLike[str] | Iterable[str]) -> frozenset[str]:
    if isinstance(given, str | os.PathLike):
        path = Path(given)
        try:
            text = path.read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
            raise HarnessError(f"the valid concepts {path.name} cannot be read: {cause}.") from None
        # Lists of codes often have each code's term in a further column.
        rows = (re.findall(r"[^\s,;|]+", line) for line in text.splitlines())
        given = [row[0].strip('"') for row in rows if row]
    if not (codes := frozenset(list_names(given))):
        raise HarnessError("the list of valid concepts is empty. Give one code on each line.")
    return codes
