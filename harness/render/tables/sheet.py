"""A table of figures and names, and its forms as text. In each form a name stays a name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from harness.files.spreadsheets import join_cells

Cell = str | int | float | None

_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!]")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "`": "{`}"}
)
_OTHER_SCRIPT = re.compile("[^\0-\u017f\u2013-\u2026]+")
_OTHER_SCRIPT_COMMAND = r"""% For Chinese, use XeLaTeX with xeCJK. Plain pdfLaTeX prints ?.
\providecommand{\otherscript}[1]{\ifdefined\Umathcode#1\else\ifdefined\CJKfamily#1\else?\fi\fi}
"""


class Output(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    LATEX = "latex"


class SpelledNumber(str):
    """A number with digits or a mark of its own, such as `0.70`. It is aligned as a number."""


class Sheet(NamedTuple):
    """A rule is drawn between sections. Floats show four decimals, except in CSV."""

    title: str
    columns: Sequence[str]
    sections: Sequence[Sequence[Sequence[Cell]]]
    notes: Sequence[str] = ()

    @classmethod
    def from_records(cls, records: Sequence[Mapping[str, Cell]], title: str = "") -> "Sheet":
        """With a column for every key that any record has."""
        columns = list({key: None for record in records for key in record})
        return cls(title, columns, [[[r.get(key) for key in columns] for r in records]])

    @property
    def rows(self) -> list[Sequence[Cell]]:
        return [row for section in self.sections for row in section]

    @property
    def are_numbers(self) -> list[bool]:
        """For each column, whether it holds no names."""
        rows = self.rows
        return [not any(_is_name(row[at]) for row in rows) for at in range(len(self.columns))]


def _is_name(cell: Cell) -> bool:
    return isinstance(cell, str) and not isinstance(cell, SpelledNumber)


def make_printable(text: str) -> str:
    """Text on one line, with anything that would steer a terminal spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def show_cell(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:z.4f}"
    return "" if cell is None else make_printable(str(cell))


def to_csv(sheet: Sheet) -> str:
    """A name that a spreadsheet would run as a formula gets a leading apostrophe."""
    return join_cells(
        [make_printable(cell) if isinstance(cell, str) else cell for cell in row]
        for row in (sheet.columns, *sheet.rows)
    )


def to_markdown(sheet: Sheet) -> str:
    def escape(cell: Cell) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", show_cell(cell))

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = line("---:" if is_number else ":---" for is_number in sheet.are_numbers)
    head, *body = (line(map(escape, row)) for row in [sheet.columns, *sheet.rows])
    title = [f"**{escape(sheet.title)}**"] if sheet.title else []
    return "\n\n".join([*title, "\n".join([head, rule, *body]), *map(escape, sheet.notes)]) + "\n"


def to_latex(sheet: Sheet) -> str:
    """The title, a `tabular` that needs the booktabs package, and the notes in small print.

    It is no float, so that it can be put inside a paper's own `table`.
    """

    def escape(cell: Cell) -> str:
        # The braces keep two hyphens from becoming a dash.
        text = re.sub("-(?=-)", "-{}", show_cell(cell).translate(_LATEX))
        return _OTHER_SCRIPT.sub(r"\\otherscript{\g<0>}", text)

    def line(row: Sequence[Cell]) -> str:
        return " & ".join(map(escape, row)) + r" \\"

    alignment = "".join("r" if is_number else "l" for is_number in sheet.are_numbers)
    lines = [r"{\small\setlength{\parindent}{0pt}\setlength{\tabcolsep}{4pt}"]
    if sheet.title:
        lines.append(rf"\textbf{{{escape(sheet.title)}}}\par\nopagebreak")
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(sheet.columns)]
    for section in filter(None, sheet.sections):
        lines += [r"\midrule", *map(line, section)]
    lines += [r"\bottomrule", r"\end{tabular}", r"\par\smallskip\footnotesize"]
    lines += [rf"{escape(note)}\par" for note in sheet.notes]
    table = "\n".join([*lines, r"}\bigskip", ""])
    return _OTHER_SCRIPT_COMMAND + table if r"\otherscript{" in table else table
