"""JSON Lines with a document on each line, and the exports of annotation tools."""

from harness.formats.definition import Format
from harness.formats.jsonl.reader import list_unread, read_jsonl
from harness.formats.jsonl.writer import patch_jsonl, write_jsonl
from harness.formats.records import looks_like_json


def _recognise(lines: list[str]) -> bool:
    """A file may also be one document's answer from a language model, in a code fence."""
    return looks_like_json(lines) or any(line.strip().lower() == "```json" for line in lines)


FORMAT = Format(
    name="jsonl",
    has_fields=True,
    endings=(".jsonl", ".ndjson", ".json"),
    recognise=_recognise,
    read=read_jsonl,
    writers={".jsonl": write_jsonl, ".json": write_jsonl},
    holds_gaps=True,
    holds_concepts=True,
    holds_unplaced=True,
    can_append=True,
    list_unread=list_unread,
    patch=patch_jsonl,
    needs_texts=False,
)
