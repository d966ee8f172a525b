"""One trial: confirm healthy, inject, wait for the alert, let the agent investigate, store, revert, confirm healthy."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any

from ....core.record import Record, RequestFailed
from ....core.wording import duration
from ....runner.interrupts import Interrupts
from .agent import Agent
from .alerts import Alert, Watch
from .conclusion import Finding
from .config import ScenariosConfig
from .fault_journal import FaultJournal
from .faults import Halt, InjectionPending, fault_of, inject, restore, still_in_place, unhealthy
from .plan import CUT_SHORT, Plan
from .reader import Scenario
from .run_steps import Blocked, Rig
from .scoring import states_cause


@dataclass(frozen=True)
class Trials:
    """`warn` is told of a fault that may be left in place, which must be heard however the run ends."""

    config: ScenariosConfig
    rig: Rig
    watch: Watch
    agent: Agent
    journal: FaultJournal
    plan: Plan
    say: Callable[[str], None]
    warn: Callable[[str], None]

    def run(self, scenario: Scenario, number: int) -> Generator[Record, None, None]:
        """Yields the trial's record while the fault is in place, so that it is stored first. Raises Halt."""
        if problem := unhealthy(scenario.healthy, self.rig):
            raise Halt(f"The system is not healthy before {scenario.id}: {problem}. Fix it, and add --resume.")
        try:
            before = self.watch.settle(scenario.alert)
            self.agent.expect()
            if self._acted(scenario):
                raise Blocked("the injection's probe holds before the agent has done anything")
        except Blocked as blocker:
            yield Record(scenario.id, data={"trial": number, "blocked": str(blocker)})
            return
        fault, alert, doubt = fault_of(scenario, self.rig), None, ""
        with Interrupts(self.say) as interrupts:
            self.journal.note(fault)
            try:
                try:
                    inject(scenario, self.rig, self.journal, interrupts)
                    with interrupts.allowed():
                        alert = self.watch.new_alert(scenario.alert, before)
                    record = self._investigation(scenario, number, alert, interrupts)
                except Blocked as blocker:
                    if isinstance(blocker, InjectionPending):
                        doubt = "the call that injects it timed out, and may yet arrive"
                    record = Record(scenario.id, data={"trial": number, "blocked": str(blocker)})
                yield record
            finally:
                problem = restore(fault, self.rig) or doubt or self._lingers(scenario, alert, interrupts)
                if problem:
                    self.warn(problem := still_in_place(fault, problem, self.journal))
                else:
                    self.journal.clear()
        if problem:
            raise Halt(problem)

    def _lingers(self, scenario: Scenario, alert: Alert | None, interrupts: Interrupts) -> str:
        """A health probe may be blind to a fault that the alert still sees."""
        try:
            with interrupts.allowed():
                if alert and not self.watch.ends(scenario.alert, alert):
                    return f"its alert still fires {duration(scenario.alert.step.wait)} after the revert"
        except KeyboardInterrupt:
            interrupts.pending = True
        return ""

    def _investigation(self, scenario: Scenario, number: int, alert: Alert, interrupts: Interrupts) -> Record:
        if scenario.cause and not scenario.injection and (told := states_cause(alert.wording, scenario.cause)).correct:
            raise Blocked(f"the alert gives the cause away: it {told.reason}")
        hide = self.rig.secrets
        data: dict[str, Any] = {"trial": number, "asked": True, "alert": hide.clean_data(alert.content)}
        failure, finding, took, began = None, None, None, time.time()
        self.plan.spend(scenario.id, number)
        try:
            with interrupts.allowed():
                try:
                    reply = self.agent.investigate(alert)
                    took, data["reply"] = round((time.time() - began) * 1000, 3), hide.clean_data(reply)
                    self.config.finding_in(data["reply"])
                    finding = self.config.finding_in(reply)
                except RequestFailed as error:
                    failure = hide.clean_failure(error.failure)
                data["acted"] = self._acted(scenario)
                if finding and scenario.kind == "fault":
                    data["reruns"] = hide.clean_data(list(self._reruns(scenario, finding)))
        except Blocked as blocker:
            data["blocked"] = str(blocker)
        except KeyboardInterrupt:
            data["blocked"], interrupts.pending = CUT_SHORT, True
        return Record(
            scenario.id, hide.clean_data(alert.text), failure=failure, ts=round(began, 6), e2e_ms=took, data=data
        )

    def _acted(self, scenario: Scenario) -> bool:
        if not (probe := scenario.injection and scenario.injection.probe):
            return False
        ran = self.rig.run(probe)
        if ran.broken or (ran.problem and probe.expect):
            raise Blocked(f"the injection's probe fails: {ran.problem}")
        return not self.rig.expecting(probe, ran).problem

    def _reruns(self, scenario: Scenario, finding: Finding) -> Iterator[dict[str, object]]:
        """Only what is cited, is in the trace, and names one of the scenario's tools."""
        traced = {lookup.key for lookup in finding.trace}
        cited = {lookup.key: lookup for claim in finding.claims for lookup in claim.evidence if lookup.key in traced}
        for lookup in cited.values():
            if tool := scenario.tools.get(lookup.tool):
                ran = self.rig.query(tool, lookup.query)
                if ran.broken:
                    raise Blocked(f"the tool {lookup.tool} fails on the agent's query: {ran.problem}")
                yield {"tool": lookup.tool, "query": lookup.query, "output": ran.output, "problem": ran.problem}
