"""Makes the members of a vote and asks them, and reads finished runs."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import harness
from harness import Context, Document, Entity, HarnessError, System
from harness_systems.span import Span
from harness_systems.terms import TermOptions
from harness_systems.voting.ballots import HALF, Ballots, cast


def create_member(line: str, number: int, context: Context, lists: TermOptions) -> System:
    """`line` is a system's name and settings. One that takes term lists gets `lists`.

    Each member has its own seed, so that a system named twice is two voters.
    """
    name, settings = _parse_member(line)
    context = _narrow(context, number, name)
    member = harness.create_system(name, context, settings)
    if isinstance(member.options, TermOptions):
        shared = {"lexicons": lists.lexicons, "umls": lists.umls}
        settings = {key: str(folder) for key, folder in shared.items() if folder} | settings
        member = harness.create_system(name, context, settings)
    return _admit(member)


def load_member(folder: Path, number: int, context: Context) -> System:
    return _admit(harness.load_system(folder, _narrow(context, number, folder.name)))


def poll(member: System, documents: Sequence[Document], *, graded: bool = True) -> Ballots:
    """What a member finds in the bare texts: with probabilities, if `graded` and it has them."""
    texts = [replace(document, entities=()) for document in documents]
    if graded and isinstance(member, Span):
        return member.model.score(texts)
    return cast(member.predict(texts))


def find_threshold(member: System) -> float:
    """The probability at which a member would keep an entity by itself."""
    return member.model.layout.threshold if isinstance(member, Span) else HALF


def _admit(member: System) -> System:
    if member.takes_entities:
        raise HarnessError(f"{member.name} adds concepts to given entities, so it cannot vote.")
    return member


def _narrow(context: Context, number: int, name: str) -> Context:
    label = f"{number}. {name}"
    return replace(
        context,
        seed=context.seed + 1000 * (number - 1),
        checkpoints=context.checkpoints and context.checkpoints / f"member-{number}",
        progress=lambda what, done, total: context.progress(f"{label}: {what}", done, total),
        say=lambda message: context.say(f"{label}: {message}"),
        facts={},
    )


def _parse_member(line: str) -> tuple[str, dict[str, str]]:
    try:
        name, *settings = shlex.split(line)
        return name, dict(setting.split("=", 1) for setting in settings)
    except ValueError as error:
        raise HarnessError(
            f"The member {line!r} cannot be read. Expected a system's name and any KEY=VALUE, "
            "with spaces between them."
        ) from error


def match_run(path: Path, documents: Sequence[Document]) -> dict[int, Sequence[Entity]]:
    """A run's entities, by the index of each document that it has."""
    by_id: dict[str, list[Document]] = {}
    for piece in harness.read(path):
        by_id.setdefault(piece.id, []).append(piece)
    ids = Counter(document.id for document in documents)
    found: dict[int, Sequence[Entity]] = {}
    for index, document in enumerate(documents):
        namesakes = by_id.get(document.id, [])
        for piece in namesakes:
            if len(namesakes) == ids[document.id] == 1 or piece.part == document.part:
                beyond = any(entity.end > len(document.text) for entity in piece.entities)
                if beyond or piece.text not in ("", document.text):
                    raise HarnessError(f"{path}: {piece.id} was made on another text.")
                found[index] = piece.entities
    if documents and not found:
        raise HarnessError(
            f"{path} has none of these documents, such as {documents[0].id}. "
            "Give a run that was made on them."
        )
    if found:
        # Scoring against the bare texts refuses a run whose offsets are shifted.
        harness.score([replace(document, entities=()) for document in documents], path)
    return found
