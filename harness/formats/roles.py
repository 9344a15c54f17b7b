"""Tells what each column of a table, or each key of a file's entities, stands for."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from operator import eq
from typing import Any

from harness.formats.builder import Builder
from harness.formats.fields import (
    choose_field,
    find_rivals,
    find_siblings,
    names_gold,
    names_predictions,
    names_system,
    note_unread,
)
from harness.formats.options import Reading
from harness.model.problems import RefusedError

Names = Mapping[str, Sequence[str]]
"""For each role, such as `type` or `start`, the names that give it, the likeliest first."""
Columns = Mapping[str, Sequence[Any]]

_CONCEPTS = re.compile("code|cui|concept")
_FINER_TYPE = re.compile("sub_?(type|label)|^fine")
_LIKE_TYPE = re.compile(r"(?!True|False)([^\W\d][\w ./&-]{0,60})?")
_ID = re.compile("^mark$|(^|_)id$")
_MOST_TYPES = 200
_OTHER_UNIT = re.compile("tok|word|byte|utf|sent|line|para|sec|page|context|chunk|window|orig")


def assign_roles(
    present: Sequence[str],
    get_column: Callable[[str], Sequence[Any]],
    names: Names,
    reading: Reading,
    file: str | None,
    line: int | None,
) -> dict[str, list[str]]:
    """For each role, the present names that are read for it.

    Raises `RefusedError` where a second column of types, concepts or offsets could be the run's.
    """
    roles = {role: [name for name in known if name in present] for role, known in names.items()}
    taken = {name for some in roles.values() for name in some}
    spare = [name for name in present if name not in taken]
    others: Columns = {name: get_column(name) for name in spare}
    # Types come last, so that a column that is only named as a prediction is taken for theirs.
    for role in ("concepts", "type"):
        own = {name: get_column(name) for name in roles[role]} if others or roles[role][1:] else {}
        could_hold = others
        if role == "concepts" and not roles.get("rank"):
            could_hold = _keep_like_concepts(own, others)
        candidates = _list_candidates(own, could_hold, reading, are_types=role == "type")
        if not candidates or (reading.is_gold and own and not reading.field):
            continue
        chosen = choose_field(candidates, names[role], reading, file, line)
        if [chosen] != roles[role][:1]:
            roles[role] = [chosen]
        siblings = find_siblings(chosen, names[role], spare)
        for other_role, known in names.items():
            if alike := [siblings[name] for name in known if name in siblings]:
                roles[other_role] = alike
        others = {name: column for name, column in others.items() if name not in candidates}
    # --field settles the offsets if it names a usual column, or one that has offsets of its own.
    is_settled = reading.field and (reading.field.lower() in taken or {*roles["start"]} - taken)
    if not (reading.is_gold or is_settled):
        _check_offsets(spare, roles, get_column, file, line)
    return roles


def note_spare_types(
    present: Sequence[str],
    get_column: Callable[[str], Sequence[Any]],
    names: Names,
    type_column: Sequence[Any],
    file: str | None,
    builder: Builder,
) -> None:
    """Note each further column of a run that sorts its entities in another way than their types.

    A column that the gold has too is metadata.
    """
    reading = builder.reading
    known = {*chain(*names.values()), *reading.gold_header}
    builder.header |= dict.fromkeys(present)
    for name in present if reading.is_run and not reading.field else ():
        if name in known or names_gold(name) or _FINER_TYPE.search(name) or _ID.search(name):
            continue
        cells = list(map(str, get_column(name)))
        values = set(cells)
        if 1 < len(values) <= _MOST_TYPES and all(map(_LIKE_TYPE.fullmatch, values)):
            pairs = set(zip(map(str, type_column), cells, strict=True))
            if not len(pairs) == len(values) == len(dict(pairs)):
                note_unread(f'"{name[:40]}"', "--field", file, builder.findings)


def _keep_like_concepts(own: Columns, others: Columns) -> Columns:
    """The other columns that are named as concepts, or hold one that is in the usual columns."""
    known = {cell for column in own.values() for cell in column if cell and isinstance(cell, str)}
    return {
        name: column
        for name, column in others.items()
        if _CONCEPTS.search(name) or any(isinstance(cell, str) and cell in known for cell in column)
    }


def _list_candidates(
    own: Columns, others: Columns, reading: Reading, *, are_types: bool
) -> list[str]:
    """The first of a role's own columns, its rivals, and any column that --field names."""
    first = next(iter(own.values()), [])
    rivals = find_rivals(first, others)
    candidates = list(own)[:1] + [
        name for name in rivals if names_predictions(name) or not _FINER_TYPE.search(name)
    ]
    if are_types:
        apart = {name: own[name] for name in list(own)[1:] if _vary_apart(first, own[name])}
        # Beside a label, a category is another way to class entities, unless it has the same names.
        candidates += [n for n in apart if n != "category" or find_rivals(first, {n: apart[n]})]
    stated = (reading.field or "").lower()
    if stated in (*own, *others) and stated not in candidates and not reading.is_gold:
        candidates.append(stated)
    return candidates


def _vary_apart(first: Sequence[Any], second: Sequence[Any]) -> bool:
    """Whether two columns both tell entities apart, and in different ways."""
    pairs = set(zip(map(str, first), map(str, second), strict=True))
    pairs = {pair for pair in pairs if "None" not in pair and all(pair)}
    return len({b for _, b in pairs}) > 1 and any(a != b for a, b in pairs)


def _check_offsets(
    spare: list[str],
    roles: Names,
    get_column: Callable[[str], Sequence[Any]],
    file: str | None,
    line: int | None,
) -> None:
    """Predicted offsets must not be passed over."""
    read = {name for some in roles.values() for name in some}
    own = [get_column(roles[role][0]) for role in ("start", "end") if roles[role]]
    for name in (name for name in spare if name not in read):
        is_rival = names_predictions(name) and bool(re.search("start|end|off|span", name))
        pair = name.replace("end", "start"), name
        if not is_rival and pair[0] != name and pair[0] in spare and len(own) == 2:
            is_rival = _could_be_run(name, own, list(map(get_column, pair)))
        if is_rival:
            message = (
                f'"{name[:40]}" holds offsets that would not be read. Give the run\'s offsets '
                "the usual names, and remove the others."
            )
            raise RefusedError.because("ambiguous-field", message, file, line)


def _could_be_run(name: str, own: list[Sequence[Any]], other: list[Sequence[Any]]) -> bool:
    """Whether a second start and end differ, and are a system's or agree in a fifth of the rows."""
    if names_gold(name) or _OTHER_UNIT.search(name):
        return False
    same = sum(map(eq, zip(*own, strict=True), zip(*other, strict=True)))
    return same < len(own[0]) and (names_system(name) or 5 * same >= len(own[0]))
