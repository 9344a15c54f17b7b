"""Score, check and rank runs of named-entity recognition shared tasks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.api.agree import Agreement as Agreement
    from harness.api.agree import agree as agree
    from harness.api.compare import compare as compare
    from harness.api.convert import Conversion as Conversion
    from harness.api.convert import convert as convert
    from harness.api.demo import demo as demo
    from harness.api.describe import Description as Description
    from harness.api.describe import describe as describe
    from harness.api.errors import errors as errors
    from harness.api.export import export_task as export_task
    from harness.api.gold import load_task as load_task
    from harness.api.metrics import compute_metrics as compute_metrics
    from harness.api.place import Placed as Placed
    from harness.api.place import place as place
    from harness.api.predict import predict as predict
    from harness.api.rank import Leaderboard as Leaderboard
    from harness.api.rank import load_leaderboard as load_leaderboard
    from harness.api.rank import rank as rank
    from harness.api.read import read as read
    from harness.api.run import run as run
    from harness.api.run_reports import CrossValidation as CrossValidation
    from harness.api.run_reports import FailedRunsError as FailedRunsError
    from harness.api.run_reports import RunReport as RunReport
    from harness.api.score import Result as Result
    from harness.api.score import score as score
    from harness.api.submit import Receipts as Receipts
    from harness.api.submit import list_submissions as list_submissions
    from harness.api.submit import submit as submit
    from harness.api.submit import withdraw as withdraw
    from harness.api.systems import check_system as check_system
    from harness.api.systems import list_systems as list_systems
    from harness.api.systems import new_system as new_system
    from harness.api.tasks import create_task as create_task
    from harness.api.tasks import fetch_task as fetch_task
    from harness.api.tasks import import_task as import_task
    from harness.api.tasks import list_tasks as list_tasks
    from harness.api.train import load_model as load_model
    from harness.api.train import train as train
    from harness.api.validate import Validation as Validation
    from harness.api.validate import validate as validate
    from harness.execution.models import Model as Model
    from harness.execution.models import create_system as create_system
    from harness.execution.models import load_system as load_system
    from harness.formats.tags import tag_tokens as tag_tokens
    from harness.model.corpus import Corpus as Corpus
    from harness.model.problems import HarnessError as HarnessError
    from harness.model.problems import Problem as Problem
    from harness.model.problems import RefusedError as RefusedError
    from harness.model.records import Document as Document
    from harness.model.records import Entity as Entity
    from harness.model.scripts import UNSPACED as UNSPACED
    from harness.model.system import Context as Context
    from harness.model.system import System as System
    from harness.model.system import split_folds as split_folds
    from harness.scoring.modes.base import Mode as Mode
    from harness.validation.types import find_type as find_type

# Loaded on first use, so that `harness --help` and a light plugin do not wait for numpy.
_HOMES = {
    "Agreement": "api.agree",
    "Context": "model.system",
    "Conversion": "api.convert",
    "Corpus": "model.corpus",
    "CrossValidation": "api.run_reports",
    "Description": "api.describe",
    "Document": "model.records",
    "Entity": "model.records",
    "FailedRunsError": "api.run_reports",
    "HarnessError": "model.problems",
    "Leaderboard": "api.rank",
    "Mode": "scoring.modes.base",
    "Model": "execution.models",
    "Placed": "api.place",
    "Problem": "model.problems",
    "Receipts": "api.submit",
    "RefusedError": "model.problems",
    "Result": "api.score",
    "RunReport": "api.run_reports",
    "System": "model.system",
    "UNSPACED": "model.scripts",
    "Validation": "api.validate",
    "agree": "api.agree",
    "check_system": "api.systems",
    "compare": "api.compare",
    "compute_metrics": "api.metrics",
    "convert": "api.convert",
    "create_system": "execution.models",
    "create_task": "api.tasks",
    "demo": "api.demo",
    "describe": "api.describe",
    "errors": "api.errors",
    "export_task": "api.export",
    "fetch_task": "api.tasks",
    "find_type": "validation.types",
    "import_task": "api.tasks",
    "list_submissions": "api.submit",
    "list_systems": "api.systems",
    "list_tasks": "api.tasks",
    "load_leaderboard": "api.rank",
    "load_model": "api.train",
    "load_system": "execution.models",
    "load_task": "api.gold",
    "new_system": "api.systems",
    "place": "api.place",
    "predict": "api.predict",
    "rank": "api.rank",
    "read": "api.read",
    "run": "api.run",
    "score": "api.score",
    "split_folds": "model.system",
    "submit": "api.submit",
    "tag_tokens": "formats.tags",
    "train": "api.train",
    "validate": "api.validate",
    "withdraw": "api.submit",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"harness.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
