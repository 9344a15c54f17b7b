"""Combines systems, or their finished runs, by voting on each entity."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from harness import Context, Document, Entity, HarnessError, System
from harness_systems.common.held_out import hold_out
from harness_systems.common.options import option
from harness_systems.common.overlaps import is_nested
from harness_systems.common.pretrained.options import choose_share
from harness_systems.common.storage import read_state, write_state
from harness_systems.common.terms import TermOptions
from harness_systems.vote.ballots import HALF, Ballots, Rule, cast, learn_rule
from harness_systems.vote.training import train_member, try_member
from harness_systems.vote.voters import (
    create_member,
    find_threshold,
    load_member,
    match_run,
    name_model,
    poll,
)

DEFAULT_MEMBERS = (
    "span",
    "span hidden=128",
    "span encoder=google-bert/bert-base-multilingual-cased layers=8 epochs=5 learning_rate=6e-5",
)
MEMBERS = {"zh": ("span", "bert-bilstm-crf", "ngram")}

_FILE = "vote.json.gz"


class Vote(System):
    """Keeps the entities that enough of several systems, or of their finished runs, agree on."""

    name = "vote"

    @dataclass(frozen=True)
    class Options(TermOptions):
        members: tuple[str, ...] = option(
            (), "The systems to train, each with any settings: 'span epochs=5,ten-crf'."
        )
        models: tuple[Path, ...] = option((), "Saved models, which vote in the place of members.")
        runs: tuple[Path, ...] = option((), "Finished runs, which vote in the place of members.")
        held_out_runs: tuple[Path, ...] = option(
            (), "For each of the runs, its system's run on training documents that it never saw."
        )
        held_out: float = option(0.1, "The share of records that sets weights and thresholds.")
        refit: bool = option(True, "Then train the members again, on all the records.")

        def __post_init__(self) -> None:
            counts = [len(voters) for voters in (self.members, self.models, self.runs) if voters]
            if len(counts) > 1:
                raise HarnessError("The voters are members, models or runs. Set only one of them.")
            if counts == [1]:
                raise HarnessError("A vote needs two voters or more. Separate them with commas.")
            if self.held_out_runs and len(self.held_out_runs) != len(self.runs):
                raise HarnessError(
                    f"There are {len(self.held_out_runs)} held_out_runs for {len(self.runs)} runs. "
                    "Give one for each, in the same order."
                )
            if not 0 <= self.held_out <= 0.5:
                raise HarnessError(f"The option held_out is {self.held_out}; expected 0 to 0.5.")

        def list_members(self, language: str | None) -> Sequence[str]:
            return self.members or MEMBERS.get(language or "", DEFAULT_MEMBERS)

    @classmethod
    def describe_options(cls, options: Any, context: Context) -> Mapping[str, str]:
        if options.models:
            return {"models": "+".join(map(name_model, options.models))}
        if options.runs:
            return {"runs": "+".join(path.stem for path in options.runs)}
        if not options.members:
            return {"members": ",".join(options.list_members(context.language))}
        return {}

    @classmethod
    def uses_trained_models(cls, options: Any) -> bool:
        return bool(options.models or options.runs)

    def train(self, documents: Sequence[Document]) -> None:
        self.members = self._create_members(self.options.list_members(self.context.language))
        if self.options.runs:
            held, runs = self._read_held_out_runs(documents)
        elif self.options.models:
            held, runs = self._try_models(documents)
        else:
            held, runs = self._train_members(documents)
        nested = is_nested(documents)
        thresholds = [find_threshold(m) for m in self.members] or [HALF] * len(self.options.runs)
        if held:
            self.rule = learn_rule(held, runs, thresholds, nested=nested)
        else:
            self.context.say("No records are held out of every voter, so all weigh the same.")
            self.rule = Rule.weigh([1.0] * len(thresholds), thresholds, nested=nested)
        self.context.facts["weights"] = ", ".join(f"{w:.3f}" for w in self.rule.weights)
        self.context.facts["threshold"] = round(self.rule.threshold, 3)
        for kind, threshold in self.rule.by_type.items():
            self.context.facts[f"threshold for {kind}"] = round(threshold, 3)

    def _create_members(self, lines: Sequence[str]) -> list[System]:
        if self.options.runs:
            return []
        if models := self.options.models:
            return [load_member(path, n, self.context) for n, path in enumerate(models, 1)]
        return [
            create_member(line, n, self.context, self.options) for n, line in enumerate(lines, 1)
        ]

    def _train_members(self, documents: Sequence[Document]) -> tuple[list[Document], list[Ballots]]:
        kept, held = hold_out(documents, self.options.held_out)
        runs = []
        for number, member in enumerate(self.members, 1):
            if not held or self._holds_out(member, documents):
                train_member(member, documents)
                runs.append(poll(member, held))
            elif self.options.refit:
                member.context.say("It is trained twice: to be weighed, then on all the records.")
                runs.append(try_member(member, kept, held))
                train_member(member, documents)
            else:
                train_member(member, kept)
                runs.append(poll(member, held))
            self._record_facts(number, member)
        return held, runs

    def _record_facts(self, number: int, member: System) -> None:
        """The vote's device is the first GPU that a member used, or else the CPU."""
        facts = self.context.facts
        has_gpu = "gpu" in facts
        for key, fact in member.context.facts.items():
            if key not in ("device", "gpu"):
                facts[f"{number}. {member.name}: {key}"] = fact
            elif not has_gpu:
                facts[key] = fact

    def _holds_out(self, member: System, documents: Sequence[Document]) -> bool:
        """Whether a member that is given all the documents learns none of those that weigh it.

        Systems that hold out the same share hold out the same records.
        """
        if not member.learns(member.options):
            return True
        share = choose_share(documents, getattr(member.options, "held_out", 0))
        return bool(share == self.options.held_out)

    def _try_models(self, documents: Sequence[Document]) -> tuple[list[Document], list[Ballots]]:
        held = hold_out(documents, self.options.held_out)[1]
        if not held or not all(self._holds_out(member, documents) for member in self.members):
            return [], []
        return held, [poll(member, held) for member in self.members]

    def _read_held_out_runs(
        self, documents: Sequence[Document]
    ) -> tuple[list[Document], list[Ballots]]:
        """The training documents that all those runs have, and what each found in them."""
        runs = [match_run(path, documents, self.context) for path in self.options.held_out_runs]
        common = sorted(set.intersection(*map(set, runs))) if runs else []
        if runs and not common:
            raise HarnessError("The held_out_runs share no training document. Hold out the same.")
        return [documents[i] for i in common], [cast(run[i] for i in common) for run in runs]

    def predict(self, documents: Sequence[Document]) -> list[list[Entity]]:
        runs = [poll(member, documents) for member in self.members]
        for path in self.options.runs:
            found = match_run(path, documents, self.context)
            if missing := len(documents) - len(found):
                self.context.say(f"{path.name} lacks {missing} of {len(documents)} documents.")
            runs.append(cast(found.get(index, ()) for index in range(len(documents))))
        return self.rule.elect(runs)

    def save(self, folder: Path) -> None:
        """Members are saved with the rule. Models and runs stay where they are."""
        for member in self.members:
            if not member.can_save(member.options):
                raise HarnessError(
                    f"The vote cannot be saved, since its member {member.name} learns but lacks "
                    "the methods save and load. Give it both."
                )
        write_state(
            folder / _FILE,
            {
                "rule": asdict(self.rule),
                "members": self.options.list_members(self.context.language),
            },
        )
        for number, member in enumerate([] if self.options.models else self.members, 1):
            (folder / f"member-{number}").mkdir()
            member.save(folder / f"member-{number}")

    def load(self, folder: Path) -> None:
        state = read_state(folder / _FILE)
        self.rule = Rule(*(state["rule"][field.name] for field in fields(Rule)))
        self.members = self._create_members(state["members"])
        if len(self.rule.weights) != len(self.members or self.options.runs):
            raise HarnessError(f"{folder} holds a vote of {len(self.rule.weights)}. Give as many.")
        for number, member in enumerate([] if self.options.models else self.members, 1):
            member.load(folder / f"member-{number}")
