"""Refuses a run whose entities seem to be a copy of the gold that was left beside it."""

from harness.formats.fields import UNREAD_FIELD
from harness.model.corpus import Corpus
from harness.model.entities import Entities, identify
from harness.model.problems import Findings, RefusedError


def check_gold_copy(gold: Corpus, run: Corpus, findings: Findings) -> None:
    """A field that a reader passed over may be the run, if the one that it read is the gold.

    Both corpora have the same documents and types.
    """
    unread = next((problem for problem in findings.problems if problem.code == UNREAD_FIELD), None)
    if unread and not run.unplaced and _is_copy(gold.entities, run.entities):
        message = (
            f"the entities are a copy of the gold's, and {unread.message} If it does not, choose "
            "the one that holds their types."
        )
        raise RefusedError.because("ambiguous-field", message, unread.file)


def _is_copy(gold: Entities, run: Entities) -> bool:
    """A copy may lack the entities that the system missed.

    It has at least half, so that a refusal tells nobody whether a few guesses are in hidden gold.
    """
    if 2 * len(run) < max(len(gold), 1):
        return False
    gold_keys, run_keys = (keys.tolist() for keys in identify(gold, run))
    if gold.concepts and run.concepts:  # Where spans are given, a run differs in these alone.
        return set(zip(run_keys, run.concepts, strict=True)) <= set(
            zip(gold_keys, gold.concepts, strict=True)
        )
    return set(run_keys) <= set(gold_keys)
