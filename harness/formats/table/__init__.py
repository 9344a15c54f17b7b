"""Span tables: TSV or CSV with a header and a row per entity."""

from harness.formats.definition import Format, read_each
from harness.formats.table.columns import looks_like_table
from harness.formats.table.reader import list_unread, read_file
from harness.formats.table.writer import patch_table, write_table

FORMAT = Format(
    name="table",
    has_fields=True,
    endings=(".tsv", ".csv"),
    recognise=looks_like_table,
    read=read_each(read_file),
    writers={
        ".tsv": lambda draft: write_table(draft, "\t"),
        ".csv": lambda draft: write_table(draft, ","),
    },
    holds_concepts=True,
    can_append=True,
    list_unread=list_unread,
    patch=patch_table,
    needs_texts=False,
)
