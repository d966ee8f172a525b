"""The settings of a batch of scenarios."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ....core import values
from ....core.options import ALL_USES, nested, option
from ....runner.config import RunConfig
from ....targets.config import TargetConfig
from .conclusion import Finding, FindingMapping, read_convictions, read_finding

MAX_TRIALS = 100


@dataclass(frozen=True)
class StoppingRule:
    scenario: str
    passes: int

    def __str__(self) -> str:
        return f"{self.scenario}={self.passes}"


def _stopping_rule(raw: object) -> StoppingRule:
    name, _, passes = values.text(raw).partition("=")
    if not name.strip() or not passes.strip().isdecimal():
        raise ValueError("Write a scenario's id and a number of trials, as in full-queue=1.")
    return StoppingRule(name.strip(), values.whole(0, MAX_TRIALS)(passes))


@dataclass(frozen=True)
class ScenariosConfig(TargetConfig, RunConfig):
    gold: Path | None = option(
        None, values.path, "the scenario file (default: the demo's)", "FILE", ignored_by=("resume", "compare")
    )
    model: str | None = option(None, values.text, "the agent's model (default: what its findings say)", "NAME")
    trials: int = option(3, values.whole(1, MAX_TRIALS), "trials of each scenario (default 3)", "N")
    trials_needed: int = option(2, values.whole(1), "a scenario passes with this many trials passed (default 2)", "N")
    pass_share: float = option(0.7, values.share, "the share of scenarios that must pass (default 0.7)", "SHARE")
    stop_if: StoppingRule | None = option(
        None, _stopping_rule, "run this scenario first, and stop if it passes at most N trials", "ID=N"
    )
    scoring: str = option(
        "rule", values.one_of("rule", "human"), "rule (default), or human: only a person can pass a trial", "WHO"
    )
    convictions: Mapping[str, str] | None = option(
        None, read_convictions, "the agent's names for the rungs, as in high=validated,low=speculative", "A=B,C=D"
    )
    finding: FindingMapping = option(
        FindingMapping(), nested(FindingMapping, "finding"), "paths into the agent's reply", flag=False
    )
    dry_run: bool = option(False, values.yes_no, "show the steps that would run, and run none")
    resume: bool = option(
        False, values.yes_no, "continue the last unfinished batch, which must have the same plan", ignored_by=ALL_USES
    )
    timeout: float = option(
        600.0, values.seconds, "limit on one investigation (default 600)", "SECONDS", ignored_by=("resume",)
    )

    def finding_in(self, reply: object) -> Finding:
        return read_finding(reply, self.finding, self.convictions or {})
