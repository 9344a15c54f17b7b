"""Makes the members of a vote and asks them, and reads finished runs."""

import json
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Protocol, runtime_checkable

import harness
from harness import Context, Document, Entity, HarnessError, System
from harness_systems.common.terms import TermOptions
from harness_systems.common.type_names import find_type
from harness_systems.vote.ballots import HALF, Ballots, cast


@runtime_checkable
class ScoresCandidates(Protocol):
    """A system that can also vote for the candidates that it would not predict by itself."""

    def score_candidates(self, documents: Sequence[Document]) -> Ballots: ...

    def get_threshold(self) -> float: ...


def create_member(line: str, number: int, context: Context, lists: TermOptions) -> System:
    """`line` is a system's name and settings. One that takes term lists gets `lists`.

    Each member has its own seed, so that a system named twice is two voters.
    """
    name, settings = _parse_member(line)
    context = _make_member_context(context, number, name)
    member = harness.create_system(name, context, settings)
    if isinstance(member.options, TermOptions):
        shared = {option.name: getattr(lists, option.name) for option in fields(TermOptions)}
        member = harness.create_system(name, context, shared | settings)
    return _require_finder(member)


def load_member(folder: Path, number: int, context: Context) -> System:
    return _require_finder(
        harness.load_system(folder, _make_member_context(context, number, folder.name))
    )


def name_model(folder: Path) -> str:
    """The system of a saved model. A folder that holds none is refused later, when it is loaded."""
    try:
        return str(json.loads((folder / "model.json").read_bytes())["system"])
    except (OSError, ValueError, KeyError, TypeError):
        return folder.name


def poll(member: System, documents: Sequence[Document]) -> Ballots:
    """What a member finds in the bare texts."""
    if not documents:
        return []
    texts = [replace(document, entities=()) for document in documents]
    if isinstance(member, ScoresCandidates):
        return member.score_candidates(texts)
    return cast(harness.Model(member).predict(texts))


def find_threshold(member: System) -> float:
    """The probability at which a member would keep an entity by itself."""
    return member.get_threshold() if isinstance(member, ScoresCandidates) else HALF


def _require_finder(member: System) -> System:
    if member.takes_entities:
        raise HarnessError(f"{member.name} adds concepts to given entities, so it cannot vote.")
    return member


def _make_member_context(context: Context, number: int, name: str) -> Context:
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
    words = shlex.shlex(line, posix=True)
    # Quotes keep a value whole. A backslash or a `#` is only a part of a path.
    words.whitespace_split, words.escape, words.commenters = True, "", ""
    try:
        name, *settings = words
        return name, dict(setting.split("=", 1) for setting in settings)
    except ValueError as error:
        raise HarnessError(
            f"The member {line!r} cannot be read. Expected a system's name and any KEY=VALUE, "
            "with spaces between them."
        ) from error


def match_run(
    path: Path, documents: Sequence[Document], context: Context
) -> dict[int, Sequence[Entity]]:
    """A run's entities, in the task's types, by the index of each document that it has."""
    run = harness.read(path)
    if run.unplaced and not run.entities:
        raise HarnessError(f"{path} has mentions without offsets. Place them with harness convert.")
    by_id: dict[str, list[Document]] = {}
    for piece in run:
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
                found[index] = [
                    replace(entity, type=find_type(entity.type, context) or entity.type)
                    for entity in piece.entities
                ]
    if documents and not found:
        raise HarnessError(
            f"{path} has none of these documents, such as {documents[0].id}. "
            "Give a run that was made on them."
        )
    if found:
        # Scoring against the bare texts refuses a run whose offsets are shifted.
        harness.score([replace(document, entities=()) for document in documents], path)
    return found
