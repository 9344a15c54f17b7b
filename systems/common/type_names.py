"""Finds the task's type behind a name that a model or a run uses."""

import harness
from harness import Context


def find_type(name: str, context: Context) -> str | None:
    """The one type that has this name or alias, in any case. Without types, any name is one."""
    return harness.find_type(name, context.types, context.aliases) if context.types else name
