"""What a board shows in each view, on its pages and in its downloads."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.leaderboard.board import Board, Standing
from harness.leaderboard.summaries import View
from harness.leaderboard.tracks import Overview, TeamStanding
from harness.model.problems import Problem
from harness.render.tables.sheet import SpelledNumber
from harness.scoring.rules import Measure
from harness.tasks.task import OverallRule, Published

INFLATED_MARK = "†"
INFLATED_NOTE = (
    "Inflated: the extra TP and forgiven FN add up to more than a third of the gold, so this score "
    "says little."
)
EXTRA_MATCHES_NOTE = (
    "Extra TP and forgiven FN are the matches that a mode grants beyond one-to-one overlap."
)

_ENTITY_MODES = ("exact", "overlap", "inexact", "relaxed")
_SHORT_NAMES = {Measure.PRECISION: "P", Measure.RECALL: "R"}


class FigureColumn(NamedTuple):
    """A column of a board's table: one figure of each run, in one view."""

    head: str
    view: View
    key: str
    """The figure's name in a result's JSON."""


class PublishedSystem(NamedTuple):
    """The results that the literature gives for one system."""

    name: str
    results: Sequence[Published]

    @property
    def credit(self) -> str:
        """Each of its sources and notes once."""
        texts = [text for result in self.results for text in (result.source, result.note) if text]
        return " ".join(
            text.rstrip(".") + "." for text in dict.fromkeys(texts) if text != self.name
        )

    def read(self, column: FigureColumn) -> float | None:
        found = (result for result in self.results if (result.mode, result.part) == column.view)
        return getattr(next(found, None), column.key, None)

    def spell(self, column: FigureColumn) -> SpelledNumber | None:
        """The figure with two decimals, or as many more as the source gave."""
        figure = self.read(column)
        return None if figure is None else SpelledNumber(f"{figure:.6f}".rstrip("0").ljust(4, "0"))


def name_board(board: Board) -> str:
    return f"{board.label}, on given entities" if board.on_given_entities else board.label


def name_view(board: Board, view: View) -> str:
    """Such as `inexact micro F1 on EMEA`."""
    measure = view.mode + board.measure.removeprefix(board.ranking.mode)
    part = view.part or board.part
    return f"{measure} on {part}" if part else measure


def name_items(board: Board, view: View) -> str:
    """What a view counts in the gold."""
    counts_entities = view.mode in _ENTITY_MODES and not board.rules.concepts
    return "entities" if counts_entities else "items"


def order_runs(board: Board, view: View) -> list[Standing]:
    """The ranked runs, by their ranks in one view."""
    return sorted(board.ranked, key=lambda standing: standing.placings[view].rank or 0)


def list_measures(board: Board, view: View) -> list[FigureColumn]:
    """The measure that ranks, then the others."""
    measures = sorted(board.rules.measures, key=lambda measure: measure != board.ranking.measure)
    return [FigureColumn(_SHORT_NAMES.get(m, m.label), view, m.value) for m in measures]


def list_extra_matches(board: Board, view: View) -> list[FigureColumn]:
    """Extra TP and forgiven FN, if the view's mode can be gamed."""
    # Either all ranked runs have these counts or none has, so the first one tells.
    if not board.standings or board.standings[0].read(view, "extra_tp") is None:
        return []
    return [
        FigureColumn("extra TP", view, "extra_tp"),
        FigureColumn("forgiven FN", view, "forgiven_fn"),
    ]


def list_details(board: Board, view: View) -> list[FigureColumn]:
    """The measures, and the counts behind them."""
    counts = [FigureColumn("Gold", view, "gold")]
    if Measure.F1 in board.rules.measures:
        counts += [FigureColumn(key.upper(), view, key) for key in ("tp", "fp", "fn")]
    return list_measures(board, view) + counts + list_extra_matches(board, view)


def list_other_views(board: Board, view: View) -> list[FigureColumn]:
    """The score on each part that has published results, and in each other mode."""
    measure = board.ranking.measure
    cited = {result.part for result in board.published if result.mode == view.mode}
    columns = [
        FigureColumn(f"{part} {measure.label}", View(view.mode, part), measure.value)
        for part in board.parts
        if part in cited and view.part is None
    ]
    for other in (View(mode, view.part) for mode in board.modes if mode != view.mode):
        columns.append(FigureColumn(f"{other.mode} {measure.label}", other, measure.value))
        columns += list_extra_matches(board, other)
    return columns


def list_published(board: Board, columns: Sequence[FigureColumn]) -> list[PublishedSystem]:
    """The systems that have a figure in any of the columns. The best is first."""
    by_system: dict[str, list[Published]] = {}
    for result in board.published:
        by_system.setdefault(result.system, []).append(result)
    every = (PublishedSystem(*item) for item in by_system.items())
    shown = [one for one in every if any(one.read(column) is not None for column in columns)]
    scores = [column for column in columns if column.key == board.ranking.measure]
    return sorted(shown, key=lambda one: [-(one.read(column) or 0) for column in scores])


def list_types(board: Board, view: View) -> dict[str, int]:
    """The gold's types in a view, with their counts. The commonest is first."""
    by_type = board.ranked[0].summaries[0].by_view[view].types
    counts = [(name, row.gold) for name, row in by_type.items() if row.gold]
    return dict(sorted(counts, key=lambda pair: -pair[1]))


def is_inflated(board: Board, standing: Standing, column: FigureColumn) -> bool:
    """Whether a cell holds a score that the mark of inflation goes with."""
    return column.key == board.ranking.measure and standing.is_inflated(column.view)


def has_inflated(board: Board, columns: Sequence[FigureColumn]) -> bool:
    return any(is_inflated(board, run, column) for run in board.ranked for column in columns)


def spell_cell(board: Board, standing: Standing, column: FigureColumn) -> SpelledNumber:
    text = spell_figure(standing.read(column.view, column.key), column.key)
    return SpelledNumber(text + INFLATED_MARK if is_inflated(board, standing, column) else text)


def spell_figure(figure: float | None, key: str) -> str:
    """A measure has four decimals. A count has none, or one if it is a mean over seeds."""
    if figure is None:
        return ""
    return f"{figure:.4f}" if key in tuple(Measure) else f"{figure:,.1f}".removesuffix(".0")


def spell_overall(overview: Overview, team: TeamStanding) -> SpelledNumber:
    """A team's points, or the mean of its scores."""
    is_mean = overview.rule is OverallRule.MEAN
    return SpelledNumber(f"{team.score:.4f}" if is_mean else f"{team.score:g}")


def spell_interval(interval: tuple[float, float]) -> SpelledNumber:
    return SpelledNumber("\N{EN DASH}".join(f"{end:.3f}" for end in interval))


def spell_ranks(ranks: tuple[int, int] | None) -> SpelledNumber:
    return SpelledNumber("\N{EN DASH}".join(map(str, dict.fromkeys(ranks or ()))))


def spell_points(difference: float) -> str:
    """A difference of scores in percentage points, with its sign."""
    return f"{100 * difference:+z.2f}".replace("-", "\N{MINUS SIGN}")


def spell_problem(problem: Problem) -> str:
    """With options as the command line spells them, which `str` does not give."""
    return f"{problem.place}: {problem.message}" if problem.place else problem.message


def spell_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
