"""The options that say how files are read."""

import click

from harness.cli.options import bundle

_SCHEMES = ("io", "iob1", "iob2", "ioe1", "ioe2", "bioes", "bilou", "bmes")
_SCHEME_ALIASES = ("bio", "iob", "ioe", "iobes")

_OPTIONS = {
    "encoding": click.option(
        "--encoding", metavar="NAME", help="The run's, or the corpus's, if not UTF-8."
    ),
    "gold_encoding": click.option(
        "--gold-encoding", metavar="NAME", help="The gold's, if not UTF-8."
    ),
    "type_map": click.option(
        "--map", "type_map", metavar="A=B,C=", help="Rename the run's type A to B, and drop C."
    ),
    "field": click.option(
        "--field", metavar="NAME", help="The JSON list or table column that holds the run."
    ),
    "mentions": click.option(
        "--mentions",
        type=click.Choice(("all", "ordered"), case_sensitive=False),
        help="A mention without offsets marks all its places, or the next.  [default: inferred]",
    ),
    "scheme": click.option(
        "--scheme",
        type=click.Choice((*_SCHEMES, *_SCHEME_ALIASES), case_sensitive=False),
        metavar="SCHEME",
        help=f"The tag scheme: {', '.join(_SCHEMES)}.  [default: inferred]",
    ),
    "bad_tags": click.option(
        "--bad-tags",
        type=click.Choice(("repair", "discard", "refuse"), case_sensitive=False),
        help="Read ill-formed tags as conlleval does (the default), drop their entities, or stop.",
    ),
    "tag_columns": click.option(
        "--tag-columns",
        metavar="N,N",
        help="The CoNLL columns with tags, by number from 1 or by name.  [default: the last]",
    ),
    "concept_column": click.option(
        "--concept-column", metavar="N", help="The CoNLL column with concepts, by number or name."
    ),
    "labels": click.option(
        "--labels", metavar="A,B", help="The names of integer tags, or a model's config.json."
    ),
}


def _drop_unset(**options: str | None) -> dict[str, str]:
    return {keyword: value for keyword, value in options.items() if value is not None}


reading_options = bundle("reading", _drop_unset, **_OPTIONS)
