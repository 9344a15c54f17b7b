"""Trains a vote's members. What is finished is kept as a checkpoint, and not done again."""

import shutil
from collections.abc import Sequence

from harness import Document, Entity, System
from harness_systems.common.storage import read_state, write_state
from harness_systems.vote.ballots import Ballots
from harness_systems.vote.voters import poll

_MODEL, _FACTS, _BALLOTS = "finished", "facts.json.gz", "ballots.json.gz"


def train_member(member: System, documents: Sequence[Document]) -> None:
    """Train a member, or load it if an interrupted attempt at the same vote had finished it."""
    if not member.learns(member.options):
        return
    folder = member.context.checkpoints
    if folder is None or not member.can_save(member.options):
        member.train(documents)
    elif (folder / _FACTS).exists():
        member.context.say("It was finished before, and is not trained again.")
        member.load(folder / _MODEL)
        member.context.facts.update(read_state(folder / _FACTS)["facts"])
    else:
        member.train(documents)
        shutil.rmtree(folder / _MODEL, ignore_errors=True)
        (folder / _MODEL).mkdir(parents=True)
        member.save(folder / _MODEL)
        # This file comes last, since it says that the model is whole.
        write_state(folder / _FACTS, {"facts": member.context.facts})


def try_member(member: System, kept: Sequence[Document], held: Sequence[Document]) -> Ballots:
    """The votes on `held` of a copy of the member that learns only from `kept`."""
    folder = member.context.checkpoints
    if folder is not None and (folder / _BALLOTS).exists():
        return [
            {Entity(kind, tuple(map(tuple, fragments))): vote for kind, fragments, vote in rows}
            for rows in read_state(folder / _BALLOTS)["ballots"]
        ]
    copy = type(member)(member.options, member.context)
    copy.train(kept)
    ballots = poll(copy, held)
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        rows = [[(e.type, e.fragments, vote) for e, vote in each.items()] for each in ballots]
        write_state(folder / _BALLOTS, {"ballots": rows})
    return ballots
