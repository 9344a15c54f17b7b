"""Fine-tunes an encoder together with the layers on top of it, and keeps the result."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import torch
from torch import Tensor, nn

from harness import Context, Document, HarnessError
from harness_systems.common.held_out import hold_out
from harness_systems.common.neural.batching import fill_batches
from harness_systems.common.neural.devices import keep_few_kernels, mixed_precision
from harness_systems.common.neural.storage import read_tensors, write_tensors
from harness_systems.common.neural.training import Group, Recipe, fit
from harness_systems.common.pretrained.encoder import Encoder
from harness_systems.common.pretrained.options import TuningOptions, choose_share
from harness_systems.common.pretrained.passages import Passage

HEAD_RATE = 2e-3
LAYER_DECAY = 0.9
"""Each layer of the encoder learns this much more slowly than the one above it."""
BATCH_PIECES = 320
BATCH_PASSAGES = 6
"""A batch also has room for this many passages of the mean length."""
PREDICTION_PIECES = 1024
FROZEN_BYTES = 2 << 30

_HEAD, _ENCODER = "head.safetensors", "encoder"


class HasPassage(Protocol):
    @property
    def passage(self) -> Passage: ...


E = TypeVar("E", bound=HasPassage)


class Network(nn.Module, ABC, Generic[E]):
    """An encoder and a head, which is whatever else a subclass holds."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    @abstractmethod
    def measure_loss(self, batch: Sequence[E]) -> Tensor:
        """The loss, summed over the examples."""

    def find_head(self) -> dict[str, nn.Parameter]:
        return {n: p for n, p in self.named_parameters() if not n.startswith("encoder.")}

    def save(self, folder: Path, notes: dict[str, Any]) -> None:
        """The whole encoder is written too, so that the model does not depend on its source."""
        self.encoder.save(folder / _ENCODER)
        write_tensors(folder / _HEAD, self.find_head(), notes)

    def set_head(self, weights: dict[str, Tensor]) -> None:
        shapes = {name: weight.shape for name, weight in self.find_head().items()}
        if shapes != {name: weight.shape for name, weight in weights.items()}:
            raise HarnessError(
                f"The weights in {_HEAD} do not fit this system and its options. "
                "Use those that the model was trained with."
            )
        self.load_state_dict(weights, strict=False)


def read_network(folder: Path) -> tuple[Encoder, dict[str, Tensor], dict[str, Any]]:
    """The encoder, the head's weights and the notes that `Network.save` wrote."""
    weights, notes = read_tensors(folder / _HEAD)
    if not (folder / _ENCODER).is_dir():
        raise HarnessError(f"{folder / _ENCODER} is missing. Train the model again.")
    return Encoder(str(folder / _ENCODER), layers=0), weights, notes


def fetch_encoder(options: TuningOptions, context: Context) -> Encoder:
    """The encoder that the options and the language call for. It goes into the run's record."""
    plan = options.plan(context.language)
    encoder = Encoder(plan.encoder, layers=plan.layers, depth=plan.depth)
    name = Path(plan.encoder).name if Path(plan.encoder).is_dir() else plan.encoder
    depth = len(encoder.frozen) + len(encoder.tuned)
    context.facts.update(encoder=name, depth=depth, layers=len(encoder.tuned), epochs=plan.epochs)
    return encoder


def set_aside(
    documents: Sequence[Document], share: float | None
) -> tuple[list[Document], list[Document]]:
    """The documents to learn from, and those to choose on."""
    if not any(document.entities for document in documents):
        raise HarnessError("The training documents hold no entity, so there is nothing to learn.")
    return hold_out(documents, choose_share(documents, share))


class _Objective(nn.Module, Generic[E]):
    """Gives the training loop the loss of the examples with given indices."""

    def __init__(self, network: Network[E], examples: Sequence[E]) -> None:
        super().__init__()
        self.network, self.examples = network, examples

    def forward(self, indices: Tensor) -> Tensor:
        batch = [self.examples[index] for index in indices.tolist()]
        return self.network.measure_loss(batch) / BATCH_PIECES


def tune(
    network: Network[E],
    examples: Sequence[E],
    options: TuningOptions,
    context: Context,
    *,
    held: Sequence[E],
    evaluate: Callable[[], float],
) -> None:
    """Trains the network. `evaluate` gives its F1 on `held`, if there are any."""
    examples, plan = _drop_most_copies(examples), options.plan(context.language)
    groups: list[Group] = [(network.find_head().values(), HEAD_RATE)]
    for depth, layer in enumerate(reversed(network.encoder.tuned)):
        groups.append((layer.parameters(), plan.learning_rate * LAYER_DECAY**depth))
    lengths = [len(example.passage.pieces.ids) for example in examples]
    recipe = Recipe(
        epochs=plan.epochs,
        batch_cells=max(BATCH_PIECES, BATCH_PASSAGES * sum(lengths) // max(len(lengths), 1)),
        warmup=0.08,
        decay=0.92,
        weight_decay=0.01,
        clip=1.0,
        mixed_precision=options.mixed_precision,
    )
    keep_few_kernels()
    precision = mixed_precision(network.encoder.model.device, enabled=options.mixed_precision)
    with precision:
        _freeze(network.encoder, [*held, *examples], context)
    fit(
        _Objective(network, examples),
        lengths,
        lambda indices: [torch.tensor(indices)],
        groups=groups,
        recipe=recipe,
        context=context,
        evaluate=precision(evaluate) if held else None,
    )


def _freeze(encoder: Encoder, examples: Sequence[HasPassage], context: Context) -> None:
    """Computes the frozen layers' output once and for all, as far as `FROZEN_BYTES` go."""
    kept = 0
    for batch in batch_examples(examples, context, "running the frozen layers"):
        if not encoder.frozen or kept >= FROZEN_BYTES:
            break
        kept += encoder.freeze([example.passage.pieces for example in batch])


def _drop_most_copies(examples: Sequence[E]) -> list[E]:
    """Keeps only the 1st, 4th, 16th and so on of the passages that are alike, entities too."""
    copies: Counter[object] = Counter()
    kept = []
    for example in examples:
        key = example.passage.part, example.passage.words, example.passage.mentions
        copies[key] += 1
        is_power_of_four = copies[key].bit_count() == 1 and copies[key].bit_length() % 2 == 1
        if is_power_of_four:
            kept.append(example)
    return kept


def batch_examples(
    examples: Sequence[E], context: Context | None, what: str = "predicting"
) -> Iterator[list[E]]:
    """Batches to predict. With a context, they report their progress."""
    lengths = [len(example.passage.pieces.ids) for example in examples]
    batches = fill_batches(lengths, cells=PREDICTION_PIECES)
    for done, batch in enumerate(batches, 1):
        yield [examples[index] for index in batch]
        if context:
            context.progress(what, done, len(batches))
