"""Hugging Face's layout: a sentence's tokens and its tags, as two lists in JSON or Parquet."""

from harness.formats.definition import Format
from harness.formats.tokens.reader import list_unread, looks_like_tokens, read_tokens
from harness.formats.tokens.writer import write_lines, write_parquet

FORMAT = Format(
    name="tokens",
    has_fields=True,
    endings=(".parquet",),
    recognise=looks_like_tokens,
    read=read_tokens,
    writers={".jsonl": write_lines, ".parquet": write_parquet},
    can_append=True,
    list_unread=list_unread,
    holds_tags=True,
)
