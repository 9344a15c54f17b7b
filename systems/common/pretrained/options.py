"""The options of the systems on a pretrained encoder. This module does not need torch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness import Document
from harness_systems.common.options import expect, option


class Plan(NamedTuple):
    """What to fine-tune, and how much."""

    encoder: str
    layers: int
    epochs: int
    learning_rate: float
    join: int = 0
    depth: int | None = None
    """`None` keeps all layers."""


DEFAULT_PLAN = Plan("FacebookAI/xlm-roberta-large", layers=14, epochs=6, learning_rate=4e-5)
PLANS = {
    "zh": Plan("google-bert/bert-base-chinese", layers=12, epochs=5, learning_rate=6e-5, join=200)
}
SHALLOWER = {DEFAULT_PLAN.encoder: {"depth": 13, "layers": 6}}
"""Encoders that scored as well in cross-validation without their top layers."""
FEW_RECORDS = 50


def choose_share(documents: Sequence[Document], share: float | None) -> float:
    """The share to hold out. By default it is 0 if a part has too few records to spare one."""
    if share is not None:
        return share
    records = Counter(part for part, _ in {(d.part, d.record or d.id) for d in documents})
    return 0.0 if min(records.values(), default=0) < FEW_RECORDS else 0.1


@dataclass(frozen=True)
class TuningOptions:
    encoder: str | None = option(None, "A hub name or a folder. The default goes by language.")
    layers: int | None = option(None, "How many of the encoder's top layers learn; by encoder.")
    depth: int | None = option(None, "How many of its lowest layers are kept; by encoder.")
    epochs: int | None = option(None, "Passes over the training text; by language.")
    learning_rate: float | None = option(None, "The top layer's peak rate; by language.")
    join: int | None = option(
        None, "Join sentences into passages of up to this many characters; by language."
    )
    held_out: float | None = option(
        None, "The share of records that picks the best epoch: 0.1, or 0 if a part has under 50."
    )
    mixed_precision: bool = option(True, "Train in bfloat16 where the hardware has it.")

    def __post_init__(self) -> None:
        expect(self, "layers", (self.layers or 0) >= 0, "0 or more")
        expect(self, "depth", self.depth is None or self.depth > 0, "a number above 0")
        expect(self, "epochs", self.epochs is None or self.epochs > 0, "a number above 0")
        rate = self.learning_rate
        expect(self, "learning_rate", rate is None or 0 < rate < 1, "above 0 and below 1")
        expect(self, "join", (self.join or 0) >= 0, "0 or more")
        expect(self, "held_out", 0 <= (self.held_out or 0) <= 0.5, "from 0 to 0.5")

    def plan(self, language: str | None) -> Plan:
        """The defaults for the language and the encoder, with the user's choices in their place."""
        plan = PLANS.get(language or "", DEFAULT_PLAN)
        chosen = {name: v for name in Plan._fields if (v := getattr(self, name)) is not None}
        return plan._replace(**{**SHALLOWER.get(self.encoder or plan.encoder, {}), **chosen})

    def describe_defaults(self, language: str | None) -> dict[str, str]:
        """The values that the language gives to the options that the user left out."""
        return {
            name: "all" if value is None else str(value)
            for name, value in self.plan(language)._asdict().items()
            if getattr(self, name) is None
        }
