"""The kit that an organiser hands out: the task, its labelled splits, and the blind ones' texts."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import tomli_w

from harness.model.corpus import Corpus
from harness.model.problems import HarnessError, Problem, Severity
from harness.scoring.modes import find_mode
from harness.tasks.blinding import select_given, write_blind_split
from harness.tasks.copying import copy_split
from harness.tasks.definition import read_definition, read_task
from harness.tasks.gold import Gold, open_split
from harness.tasks.leaks import check_blind_split, check_copies, check_given_entities
from harness.tasks.task import CORPUS, TASK_FILE, TRAIN, Task, Track
from harness.tasks.wheel import build_wheel

_README = """\
# {name}

This folder is a workspace for harness. The task's types, splits and rules are in
`gold/{name}/task.toml`, and its data is in `gold/{name}/corpus/`. With Python 3.11 or later,
install the organiser's own version of harness, which comes without its reference systems:

    pip install {wheel}

A run covers every document of a split, in any format that harness reads, such as BRAT, CoNLL, JSON
Lines or a table of offsets. From this folder, check it before you send it, or score it where the
split has annotations:

{commands}
"""


class Share(StrEnum):
    """What teams get of a split."""

    EVERYTHING = "texts and annotations"
    SPANS = "texts, and entities without concepts"
    TEXTS = "texts only"


class ExportedSplit(NamedTuple):
    name: str
    documents: int
    share: Share


class Export(NamedTuple):
    files: dict[str, bytes]
    """By relative name."""
    splits: list[ExportedSplit]
    problems: list[Problem]


def export_for_participants(gold: Gold, *, ranks_teams: bool = False) -> Export:
    """A workspace with the gold's split as its default, and with the task's other splits.

    With a track, the other tracks and the other blind splits are left out. With `ranks_teams`, the
    gold's split is blind unless the task says that it is not.
    """
    assert gold.task and gold.split
    task, shares = gold.task, _decide_shares(gold, ranks_teams=ranks_teams)
    golds = {name: open_split(task, name) for name in shares}
    checked = {name: one.check() for name, one in golds.items()}
    golds = {name: one._replace(corpus=checked[name].gold) for name, one in golds.items()}
    whole = [name for name, share in shares.items() if share is Share.EVERYTHING]
    labelled = [golds[name] for name in whole]
    problems = _explain_shares(gold, shares)
    # A type that task.toml lacks is scored. Teams learn of it only if a labelled split has it.
    shown = {type_ for name in whole for type_ in checked[name].types}
    for name in shares:
        if task.types and not shown.issuperset(checked[name].types):
            problems += [p for p in checked[name].problems if p.code == "unknown-type"]
    for name in task.splits:
        if name not in shares and task.has_data(name):  # A blind split that the track leaves out.
            check_copies(open_split(task, name), labelled)
    with TemporaryDirectory() as staged:
        (folder := Path(staged, "gold", task.name)).mkdir(parents=True)
        tables = {}
        for name, share in shares.items():
            if share is Share.EVERYTHING:
                tables[name] = copy_whole_split(task, name, folder) | {"blind": False}
            else:
                problems += check_blind_split(golds[name], labelled)
                given = select_given(gold) if share is Share.SPANS else None
                path = write_blind_split(golds[name], folder, given)
                tables[name] = {"path": path, "blind": True}
        write_task(gold, tables, Path(staged), types=shown)
        for name in shares:
            _check_texts(open_split(read_task(folder), name), golds[name])
        files = read_tree(Path(staged))
    wheel, files[wheel] = build_wheel()
    files[f"gold/{task.name}/{CORPUS}/.gitignore"] = b"*\n"
    commands = "\n".join(f"    {command}" for command in _list_commands(gold, shares))
    files["README.md"] = _README.format(name=task.name, wheel=wheel, commands=commands).encode()
    splits = [ExportedSplit(name, len(golds[name].corpus), shares[name]) for name in shares]
    return Export(files, splits, problems)


def _decide_shares(gold: Gold, *, ranks_teams: bool) -> dict[str, Share]:
    """The splits to export, and what teams get of each."""
    assert gold.task and gold.split
    task, shares = gold.task, {}
    for name in task.splits:
        if name == gold.split or (task.has_data(name) and not (gold.track and task.is_blind(name))):
            shares[name] = Share.TEXTS if task.is_blind(name) else Share.EVERYTHING
    if ranks_teams and task.splits[gold.split].blind is not False:
        shares[gold.split] = Share.TEXTS
    if gold.track and gold.track.gives_entities and shares[gold.split] is Share.TEXTS:
        check_given_entities(gold)
        shares[gold.split] = Share.SPANS
    return shares


def _explain_shares(gold: Gold, shares: Mapping[str, Share]) -> list[Problem]:
    """Notes on what an organiser may have expected otherwise."""
    assert gold.task
    notes = []
    if set(shares.values()) == {Share.EVERYTHING}:
        notes.append(
            "no split is blind, so teams get every annotation. To hold some back, give that split "
            f"blind = true in {gold.task.name}/{TASK_FILE}."
        )
    if any(t.gives_entities and shares[t.split] is Share.TEXTS for t in _list_tracks(gold, shares)):
        notes.append("the entities that a track gives are exported only with its --track NAME.")
    return [Problem("exported-splits", Severity.NOTE, None, None, note) for note in notes]


def _list_tracks(gold: Gold, splits: Mapping[str, object]) -> list[Track]:
    """The tracks that go into an export of these splits."""
    assert gold.task and gold.split
    if gold.track:
        return [gold.track._replace(split=gold.split)]
    return [track for track in gold.task.tracks.values() if track.split in splits]


def _list_commands(gold: Gold, shares: Mapping[str, Share]) -> list[str]:
    assert gold.task
    tracks, commands = _list_tracks(gold, shares), []
    for name, share in shares.items():
        verb = "score" if share is Share.EVERYTHING else "validate"
        command = f"harness {verb} RUN --task {gold.task.name}:{name}"
        if own := [track.name for track in tracks if track.split == name]:
            commands += [f"{command} --track {track}" for track in own]
        elif name != TRAIN or name == gold.split:
            commands.append(command)
    return commands


def copy_whole_split(task: Task, split: str, folder: Path) -> dict[str, object]:
    """Copy a split's annotations, texts and background, and nothing that lies beside them.

    Returns its table for `task.toml`.
    """
    table: dict[str, object] = {"path": copy_split(task.locate(split), folder, split, task.reading)}
    if background := task.splits[split].background:
        reading = task.reading._replace(format=None)
        name = f"{split}-background"
        table["background"] = copy_split(task.folder / background, folder, name, reading)
    return table


def write_task(
    gold: Gold,
    splits: Mapping[str, Mapping[str, object]],
    workspace: Path,
    *,
    types: Iterable[str] = (),
) -> None:
    """Write the gold's task with other splits, and the lists of concepts and modes that it names.

    The comments of `task.toml` are left out, and so are the tracks on other splits. If it lists
    types, `types` join them.
    """
    assert gold.task and gold.split
    task, tracks = gold.task, _list_tracks(gold, splits)
    folder = workspace / "gold" / task.name
    definition = read_definition(task.folder)
    definition.update(default_split=gold.split, splits=splits)
    if task.types:
        definition["types"] |= {name: [] for name in sorted(types) if name not in task.types}
    tables = definition.pop("tracks", {})
    for track in tracks:
        table = tables[track.name] | {"split": track.split}
        if track.concepts_file:
            table["valid_concepts"] = f"{track.name}-concepts.txt"
            codes = gold._replace(track=track).complete_rules().valid_concepts or ()
            listed = "".join(f"{code}\n" for code in sorted(codes))
            (folder / table["valid_concepts"]).write_bytes(listed.encode())
        definition.setdefault("tracks", {})[track.name] = table
    if len(tracks) < len(task.tracks):
        definition.pop("overall", None)
    gives_entities = gold.track and gold.track.gives_entities and splits[gold.split].get("blind")
    if gives_entities and task.reading.format:  # They may have been written in another one.
        del definition["reading"]["format"]
    if task.reading.labels:  # They may have been named by a file.
        definition["reading"]["labels"] = task.reading.list_signed()["labels"]
    (folder / TASK_FILE).write_bytes(tomli_w.dumps(definition).encode())
    for name in {*task.modes, *(track.ranking.mode for track in tracks)}:
        if source := find_mode(name, gold.workspace.root).source_file:
            (workspace / "modes").mkdir(exist_ok=True)
            (workspace / "modes" / source.name).write_bytes(source.read_bytes())


def read_tree(folder: Path) -> dict[str, bytes]:
    """By name, so that not even the order of writing tells documents apart."""
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {name: files[name].read_bytes() for name in sorted(files) if files[name].is_file()}


def _check_texts(exported: Gold, original: Gold) -> None:
    if _list_texts(exported.corpus) != _list_texts(original.corpus):
        raise HarnessError(
            f"the exported texts of {original.label} would not be read as they are here. "
            "Convert the split to JSON Lines, which holds any name and any text."
        )


def _list_texts(corpus: Corpus) -> list[tuple[str, str | None]]:
    if not corpus.named:
        return [("", text) for text in corpus.texts]
    return sorted(zip(map(corpus.label, range(len(corpus))), corpus.texts, strict=True))
