"""Takes the scenarios through their trials in turn, and decides when a batch ends early."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Generator, Iterable, Iterator, Sequence

from ....core.findings import Concern
from ....core.record import Record
from ....core.wording import count
from ....report.progress import Progress
from ....store.run_folder import RunFolder
from .config import ScenariosConfig
from .faults import Halt
from .reader import Scenario
from .trial import Trials
from .verdicts import ScenarioResult, judge_trial

# An agent that fails this often from the start is down, and more faults would be injected for nothing.
_FAILURES_TO_GIVE_UP = 3


class Batch:
    """A record with no trial in its data says why the batch ended early: `halted`, or `stopped` by the plan's rule."""

    def __init__(self, scenarios: Sequence[Scenario], trials: Trials, progress: Progress) -> None:
        self._scenarios, self._trials, self._progress, self._config = scenarios, trials, progress, trials.config
        self._done: list[Record] = []

    def run(self, carried: Sequence[Record], continues: RunFolder | None, stuck: str) -> Generator[Record, None, None]:
        self._progress.expect(len(self._scenarios) * self._config.trials)
        self._done += carried
        yield from carried
        try:
            if stuck:
                raise Halt(stuck)
            self._trials.plan.store(continues)
            yield from self._remaining()
        except Halt as halt:
            yield Record("", data={"halted": str(halt)})
        except OSError as error:
            remedy = "Free some space or fix the runs folder, and add --resume."
            yield Record("", data={"halted": f"{error.filename} cannot be written: {error.strerror}. {remedy}"})

    def _remaining(self) -> Iterator[Record]:
        config, rule = self._config, self._config.stop_if
        spent = {(record.qid, record.data["trial"]) for record in self._done}
        for scenario in sorted(self._scenarios, key=lambda scenario: not (rule and rule.scenario == scenario.id)):
            for number in (n for n in range(1, config.trials + 1) if (scenario.id, n) not in spent):
                self._halt_if_futile()
                with contextlib.closing(self._trials.run(scenario, number)) as records:
                    for record in records:
                        self._done.append(record)
                        yield record
            statuses = self._statuses(scenario)
            caveat = " (by the rules)" if config.scoring == "human" else ""
            self._progress.say(f"{scenario.id}: {', '.join(statuses)}{caveat}")
            passes = statuses.count("pass")
            # A blocked trial might have passed, so it gives no ground to stop.
            if rule and rule.scenario == scenario.id and passes + statuses.count("blocked") <= rule.passes:
                passed = f"{scenario.id} passed {passes} of {count(config.trials, 'trial')}"
                yield Record("", data={"stopped": f"The stopping rule ended the batch: {passed}."})
                return

    def _statuses(self, scenario: Scenario) -> list[str]:
        by_rules = dataclasses.replace(self._config, scoring="rule")
        own = [record for record in self._done if record.qid == scenario.id]
        return [judge_trial(record, scenario, self._scenarios, by_rules).status for record in own]

    def _halt_if_futile(self) -> None:
        if len(models_of(self._done, self._config)) > 1:
            raise Halt("The batch stopped, since the agent changed its model.")
        asked = [record for record in self._done if record.data.get("asked")]
        allowed = self._config.max_error_rate * len(self._scenarios) * self._config.trials
        if len(asked) >= _FAILURES_TO_GIVE_UP and len(asked) > allowed and all(record.failure for record in asked):
            raise Halt(f"The batch stopped, since the agent gave no finding in its first {len(asked)} trials.")


def models_of(records: Iterable[Record], config: ScenariosConfig) -> set[str]:
    replies = (record.data["reply"] for record in records if "reply" in record.data and not record.failure)
    return {config.finding_in(reply).model for reply in replies} - {""}


def endings(
    records: Sequence[Record], results: Sequence[ScenarioResult], config: ScenariosConfig
) -> tuple[list[str], list[Concern]]:
    """The reasons to fail and the concerns that come from how the batch ended, and from whose findings it holds."""
    unrun = sum(result.count("unrun") for result in results)
    rest = f" Left unrun: {count(unrun, 'trial')}." if unrun else ""
    stops = [f"{record.data['stopped']}{rest}" for record in records if "stopped" in record.data]
    concerns = [Concern(f"{record.data['halted']}{rest}", fatal=True) for record in records if "halted" in record.data]
    if unrun and not stops and not concerns:
        concerns.append(Concern(f"The batch is unfinished.{rest} Run it again with --resume.", fatal=True))
    if not concerns and not any(record.failure or "reply" in record.data for record in records):
        concerns.append(Concern("Every trial was blocked, so nothing is known of the agent. Fix the rig.", fatal=True))
    models = sorted(models_of(records, config))
    if len(models) > 1:
        named = f'Findings came from both "{models[0]}" and "{models[1]}"'
        concerns.append(
            Concern(f"{named}, and figures are never pooled across models. Pin the agent to one.", fatal=True)
        )
    elif models and config.model and not models[0].lower().startswith(config.model.lower()):
        concerns.append(Concern(f'--model is "{config.model}", and the findings say "{models[0]}". Correct one.'))
    return stops, concerns
