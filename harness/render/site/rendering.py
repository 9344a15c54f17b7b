"""Fills the site's templates, and hands data to its scripts. In both, users' text stays text."""

import json
from functools import cache
from typing import Any

import jinja2

from harness.render.site.folder import GENERATOR
from harness.render.site.manifest import INDEX, PAGES
from harness.render.tables.sheet import make_printable

SHADES = (0.04, 0.1, 0.17, 0.25, 0.33, 0.41, 0.5, 0.85, 0.92, 1)
"""Opacities for shaded cells. They skip the middle, where neither dark nor light text reads."""

File = tuple[str, str]
"""A file's name within the site, and its content."""


def render_file(template: str, name: str, /, **values: Any) -> File:
    """The template gets `root`, the way from the file up to the site's folder."""
    root = "../" * name.count("/")
    return name, _make_environment().get_template(template).render(root=root, **values)


def encode_data(data: object) -> str:
    """Compact JSON that cannot end the script element that it lies in."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _spell_figure(figure: float | None) -> str:
    if figure is None:
        return ""
    return f"{figure:z.4f}" if isinstance(figure, float) else f"{figure:,}"


@cache
def _make_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("harness.render.site"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters |= {
        "printable": lambda text: make_printable(str(text)),
        "figure": _spell_figure,
        "percent": lambda share: f"{100 * share:.1f}".removesuffix(".0"),
        "data": encode_data,
    }
    environment.globals |= {
        "GENERATOR": GENERATOR,
        "INDEX": INDEX,
        "PAGES": PAGES,
        "SHADES": SHADES,
    }
    return environment
