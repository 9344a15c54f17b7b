"""Tells which files of a source hold annotations, and in what format."""

import re
from collections import defaultdict
from itertools import chain
from typing import NamedTuple

from harness.files.source import CCKS_TEXT_ENDING, Source, find_ending, split_name
from harness.formats import foreign
from harness.formats.options import Reading
from harness.formats.registry import FORMAT_NAMES, GENERIC_ENDINGS, find_by_ending, find_format
from harness.model.problems import RefusedError

_OTHER_ENDING = re.compile(r"\.(conf|md|toml|ya?ml|log|pdf|html|py|sh|zip|gz|png|jpg|xlsx|docx)")
_OTHER_NAME = re.compile(
    r"(?i)(.*/)?((readme|licen[cs]e|copying|changelog)\b[^/]*|metadata(\.\w+)?)"
)
_SAMPLED_FILES = 20


class Contents(NamedTuple):
    """`format` is `None` where there are texts alone."""

    format: str | None
    annotations: list[str]
    texts: list[str]


def list_contents(
    source: Source, stated: str | None = None, reading: Reading = Reading()
) -> Contents:
    """Raises `RefusedError` unless the source holds texts, or annotations in one format."""
    if stated:
        find_format(stated)
    if source.lone:
        name = stated or _detect(source, source.label, reading)
        if name is None:
            raise _refuse_unknown(source, source.label)
        return Contents(name, source.files, source.beside)
    files = [file for file in source.files if not is_paperwork(file)]
    brat_endings = find_format("brat").endings
    # brat's own folders hold all sorts of other files.
    annotations = [file for file in files if file.lower().endswith(brat_endings)]
    texts = [file for file in source.files if find_ending(file) == ".txt"]
    if annotations and stated in (None, "brat"):
        return Contents("brat", annotations, texts)

    originals = [file for file in texts if file.lower().endswith(CCKS_TEXT_ENDING)]
    plain = [f for f in texts if not f.lower().endswith(CCKS_TEXT_ENDING) and not is_paperwork(f)]
    found: defaultdict[str | None, list[str]] = defaultdict(list)
    for file in files:
        if find_ending(file) != ".txt":
            found[_detect(source, file, reading)].append(file)
    unknown = found.pop(None, [])
    if originals and plain:
        found["ccks"] += plain
    elif plain and not found and (name := _detect_in_texts(source, plain, reading)):
        found[name], plain = plain, []
    elif found:
        # Beside other annotations, a .txt file may hold more. Prose is often like these three.
        beside = _detect_in_texts(source, plain, reading._replace(is_run=False))
        if "conll" in found or beside not in (None, "inline", "ccks", "conll"):
            for file in plain:
                if (name := _detect(source, file, reading)) and name in (*found, beside):
                    found[name] = sorted([*found[name], file])
        plain = sorted(set(plain).difference(*found.values()))
    texts = originals or plain
    if not found:
        _check_texts_alone(source, texts, unknown)
        return Contents(None, [], texts)
    if stated:
        return Contents(stated, found.get(stated) or sorted(chain(*found.values())), texts)
    if len(found) > 1:
        examples = ", ".join(f"{files[0]} is {name}" for name, files in found.items())
        message = f"it mixes formats ({examples}). Give one file, or a folder with one run."
        raise RefusedError.because("mixed-formats", message, source.label)
    [(name, annotations)] = found.items()
    return Contents(name, annotations, texts)


def is_paperwork(file: str) -> bool:
    """Whether a file is of a kind that lies beside annotations, such as a README."""
    ending = find_ending(file)
    if _OTHER_ENDING.fullmatch(ending):
        return True
    return bool(_OTHER_NAME.fullmatch(file)) and _find_owner(ending) is None


def _find_owner(ending: str) -> str | None:
    """The format that a file with this ending must be in, if there is one."""
    return None if ending in GENERIC_ENDINGS else find_by_ending(ending)


def _detect(source: Source, file: str, reading: Reading) -> str | None:
    ending, head = find_ending(file), source.read_head(file)
    foreign.refuse_foreign(file, head)
    if owner := _find_owner(ending):
        return owner
    # A line of JSON may have the keys that tell its format far from its start.
    lines = [line if line[0] in "{[" else line[:2000] for line in head.split("\n") if line.strip()]
    name = next((n for n in FORMAT_NAMES if find_format(n).recognise(lines[:200])), None)
    if name in (None, "inline") and reading.is_run and ending == ".txt":
        from harness.formats.answers import are_tagged

        # A language model's JSON may stand after any words, or between tags.
        name = name if are_tagged([head]) else "jsonl"
    if name == "inline" and ending in (".jsonl", ".ndjson"):
        return "jsonl"  # Its reader names the line that is no JSON.
    if name:
        return name
    if reading.tag_columns and source.lone and not reading.where_fitting:
        return "conll"
    return find_by_ending(ending)


def _detect_in_texts(source: Source, files: list[str], reading: Reading) -> str | None:
    """The format of `.txt` files, if most of a sample that are not empty hold annotations."""
    sample = files[:: len(files) // _SAMPLED_FILES + 1]
    names = [_detect(source, file, reading) for file in sample if source.read_head(file).strip()]
    commonest = max(names, key=lambda name: (names.count(name), name is None), default=None)
    if commonest is None and reading.is_run:
        # Texts alone are no run. A language model's answers may show their format only rarely.
        found = (_detect(source, file, reading) for file in files)
        return next((name for name in found if name in ("inline", "jsonl")), None)
    return commonest


def _check_texts_alone(source: Source, texts: list[str], unknown: list[str]) -> None:
    """Refuse a source that only looks like a blind set, because its annotations are not read."""
    for file in source.files:
        if file.lower().endswith(foreign.ENDINGS) and not split_name(file)[1].lower().startswith(
            "metadata"
        ):
            foreign.refuse_foreign(file)
    stems = {split_name(file)[1] for file in texts}
    for file in unknown:
        if not texts or file.rpartition("/")[2].removesuffix(find_ending(file)) in stems:
            raise _refuse_unknown(source, file)
    if not texts:
        message = "it holds no annotations and no texts. Give the folder or zip that does."
        raise RefusedError.because("empty-input", message, source.label)


def _refuse_unknown(source: Source, file: str) -> RefusedError:
    if not source.read_annotations(file).strip():
        return RefusedError.because("empty-input", "it is empty. Check the path.", file)
    return RefusedError.because(
        "unknown-format",
        f"its first lines show no annotations in any known format ({', '.join(FORMAT_NAMES)}). "
        "Check that this is the right file; the manual's page on formats has an example of each.",
        file,
    )
