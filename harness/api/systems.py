"""Lists, creates and checks systems."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.model.problems import HarnessError, Problem, Severity, suggest
from harness.model.system import Context, Progress, be_quiet
from harness.plugins.catalog import Catalog
from harness.plugins.options import Option, list_options, parse_options, show_value
from harness.plugins.plugin import Plugin, PluginKind
from harness.plugins.scaffolds import create_scaffold
from harness.render.report import Report
from harness.render.tables.sheet import Cell, Sheet
from harness.scoring.result import SCHEMA
from harness.tasks.workspace import Workspace

if TYPE_CHECKING:
    from harness.api.gold import PathInput
    from harness.execution.checks import CheckResult
    from harness.execution.configurations import Settings
    from harness.tasks.gold import Gold

SAMPLE = "sample-fr"
KINDS = tuple(map(str, PluginKind))


class SystemList(Report):
    """The systems that can be run. Its problems say what is wrong with those that cannot."""

    def __init__(self, catalog: Catalog) -> None:
        self.plugins, self._hidden = list(catalog.plugins.values()), catalog.hidden
        faults = catalog.faults.values()
        self.problems = [Problem("broken-system", Severity.WARNING, None, None, f) for f in faults]

    def to_rows(self) -> list[dict[str, Cell]]:
        return [
            {
                "system": plugin.name,
                "from": plugin.origin,
                "description": plugin.description,
                "install": plugin.remedy if plugin.missing else None,
            }
            for plugin in self.plugins
        ]

    def to_json(self) -> dict[str, Any]:
        faults = [problem.message for problem in self.problems]
        return {"schema": SCHEMA, "systems": self.to_rows(), "faults": faults}

    def tabulate(self) -> list[Sheet]:
        """With a section for the workspace's systems, and one for the installed ones."""
        own: list[list[Cell]] = []
        installed: list[list[Cell]] = []
        by_remedy: dict[str, list[str]] = {}
        for plugin in self.plugins:
            name = f"{plugin.name} *" if plugin.missing else plugin.name
            section = installed if plugin.kind is PluginKind.PACKAGE else own
            section.append([name, plugin.origin, plugin.description])
            if plugin.missing:
                by_remedy.setdefault(plugin.remedy, []).append(plugin.name)
        notes = [f"The workspace's {name} hides the installed one." for name in self._hidden]
        for remedy, names in by_remedy.items():
            notes += [f"* Not ready: {', '.join(names)}.", f"  {remedy}"]
        return [Sheet("", ("system", "from", "description"), [own, installed], notes)]


class OptionList(Report):
    """A system's options. Where it chooses a default by itself, the choice is shown."""

    problems = ()

    def __init__(self, plugin: Plugin, language: str | None) -> None:
        system = plugin.load(will_run=False)
        self.plugin, self.options = plugin, list(list_options(system.Options).values())
        defaults = parse_options(system.Options, {})
        self._choices = {
            each: system.describe_options(defaults, Context(types=(), language=each))
            for each in ([language] if language else [None, "en", "fr", "zh"])
        }

    def _spell_default(self, option: Option) -> str:
        """The usual default, and after it that of each language that has another."""
        plain = show_value(option.default)
        if isinstance(option.default, float):
            plain = f"{option.default:.6g}"
        values = {each: words.get(option.name, plain) for each, words in self._choices.items()}
        usual = next(iter(values.values()))
        others = [f"{language}: {value}" for language, value in values.items() if value != usual]
        return f"{usual} ({'; '.join(others)})" if others else usual

    def to_rows(self) -> list[dict[str, Cell]]:
        return [
            {
                "option": option.name,
                "default": self._spell_default(option),
                "meaning": option.help or f"Takes {option.expected}.",
            }
            for option in self.options
        ]

    def to_json(self) -> dict[str, Any]:
        options = [
            {"option": o.name, "default": o.default, "takes": o.expected, "help": o.help}
            | {"effective_default": self._spell_default(o)}
            for o in self.options
        ]
        return {"schema": SCHEMA, "system": self.plugin.name, "options": options}

    def tabulate(self) -> list[Sheet]:
        title = f"{self.plugin.name}: {self.plugin.description}"
        rows = [list(row.values()) for row in self.to_rows()]
        notes = [] if rows else ["It has no options."]
        return [Sheet(title, ("option", "default", "meaning"), [rows], notes)]


@dataclass(frozen=True, repr=False)
class ContractReport(Report):
    """`skipped` holds the checks that build on one that failed, or on a model that is not saved."""

    system: str
    results: Sequence["CheckResult"]
    skipped: Sequence[str]
    problems = ()

    @property
    def passed(self) -> bool:
        return all(result.fault is None for result in self.results)

    def to_rows(self) -> list[dict[str, Cell]]:
        rows = [
            ("ok" if r.fault is None else "FAILED", r.check, r.fault or r.note)
            for r in self.results
        ]
        skipped = [("skipped", check, None) for check in self.skipped]
        return [{"result": a, "check": str(b), "remark": c} for a, b, c in [*rows, *skipped]]

    def to_json(self) -> dict[str, Any]:
        checks = self.to_rows()
        return {"schema": SCHEMA, "system": self.system, "passed": self.passed, "checks": checks}

    def tabulate(self) -> list[Sheet]:
        return [Sheet.from_records(self.to_rows(), self.system)]


def list_systems(
    name: str | None = None, *, task: str | None = None, workspace: "PathInput" = "."
) -> SystemList | OptionList:
    """The workspace's systems and the installed ones; or one's options, with a task's defaults."""
    catalog = Catalog(Path(workspace))
    if name is not None:
        language = Workspace(Path(workspace)).find_task(task)[0].language if task else None
        return OptionList(catalog.find(name), language)
    catalog.try_light_files()
    return SystemList(catalog)


def new_system(name: str, *, kind: str = "file", workspace: "PathInput" = ".") -> list[Path]:
    """Write a small system that already runs: a file, a package or a command. Gives its files."""
    if kind not in KINDS:
        raise HarnessError(f"a system cannot be a {kind}. {suggest(str(kind), KINDS)}")
    return create_scaffold(Path(workspace), name, PluginKind(kind))


def check_system(
    name: str,
    gold: "Gold | str" = SAMPLE,
    *,
    settings: "Settings" = (),
    device: str | None = None,
    threads: int | None = None,
    workspace: "PathInput" = ".",
    progress: Progress = be_quiet,
    say: Callable[[str], None] | None = None,
) -> ContractReport:
    """Test a system against the contract. It is trained twice, and nothing is submitted."""
    from harness.api.run import require_task
    from harness.execution.checks import Check, check_contract
    from harness.execution.configurations import configure_one
    from harness.execution.experiments import Experiment, Machine, check_numbers
    from harness.execution.processes import Channels, follow_job

    check_numbers(threads=threads)
    gold = require_task(gold, workspace)
    configuration = configure_one(name, Catalog(gold.workspace.root).find(name).load(), settings)
    [planned] = Experiment(gold, Machine(device, threads)).plan([configuration])
    saves = configuration.system.can_save(configuration.options)
    perform = partial(follow_job, channels=Channels(progress, say))
    results = list(check_contract(planned.job, perform, saves=saves))
    done = {result.check for result in results}
    return ContractReport(name, results, [check for check in Check if check not in done])
