"""Breaks a live system in known ways, and gates an agent on what it concludes."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path

from ....core.errors import InputError, suggestion
from ....core.figure import MUST_PASS, Metric
from ....core.findings import Concern, Diagnosis, Findings
from ....core.record import Record
from ....core.requests import Traffic
from ....core.wording import count
from ....demo.files import demo_file
from ....demo.incident.process import DemoSystem
from ....runner.benchmark import Benchmark
from ....runner.choose_target import demo_service, named_service, no_target
from ....runner.conditions import identity
from ....runner.registry import register_benchmark
from ....targets.base import Target
from ....targets.config import TARGET_KEYS, FunctionName
from .account import account
from .agent import Agent, CalledAgent, PolledAgent
from .alerts import Watch
from .batch import Batch, endings, models_of
from .config import ScenariosConfig
from .fault_journal import FaultJournal
from .faults import Halt, recover
from .figures import FIGURES, OBEYED, SHARE, batch_metrics
from .plan import Plan, history_note, spent_trials, verdict_of
from .reader import ScenarioSet, read_scenarios
from .run_steps import Rig
from .trial import Trials
from .verdicts import judge_scenarios

_INVESTIGATOR = FunctionName("goldgate.demo.incident.investigator", "investigate")
_UNNAMED = "an unnamed model"


@register_benchmark("scenarios")
class Scenarios(Benchmark[ScenariosConfig]):
    """Gate an agent that investigates incidents, on live faults with known causes.

    Each trial injects a fault, waits for the alert, scores the agent's finding, and reverts the fault.
    `goldgate review` lets people score the trials too.
    """

    category = "agent"
    config_type = ScenariosConfig
    figures = FIGURES
    default_gates = {SHARE.name: 0.7, MUST_PASS.name: 0, OBEYED.name: 0}  # noqa: RUF012
    _examples = (
        "run scenarios",
        "run scenarios --gold faults.yaml --pipeline agent.py:run --dry-run",
        "run scenarios --gold faults.yaml --http http://agent/run --model m1",
    )

    # It stays None when records are graded again, which touches no system.
    _journal: FaultJournal | None = None

    def _prepare(self, config: ScenariosConfig) -> None:
        context, self._stuck = self._context, ""
        context.gates.defaults[SHARE.name] = config.pass_share
        if context.is_live:
            self._journal = FaultJournal(config.runs_dir)
        # Before the scenario file is read, which may be wrong or gone by now.
        if self._journal and self._journal.path.exists() and not config.dry_run:
            self._recover(self._journal)
        self._set = read_scenarios(config.gold or demo_file("scenarios.yaml"))
        context.conditions.update(gold=str(self._set.path), gold_sha256=self._set.sha256)
        if config.trials_needed > config.trials:
            if "trials_needed" in context.given:
                raise InputError(f"--trials-needed is more than the {count(config.trials, 'trial')} of each. Lower it.")
            context.config = dataclasses.replace(config, trials_needed=config.trials)
        names = [scenario.id for scenario in self._set.scenarios]
        if (rule := config.stop_if) and rule.scenario not in names:
            raise InputError(f'--stop-if: there is no scenario "{rule.scenario}". {suggestion(rule.scenario, names)}')
        if rule and rule.passes >= config.trials:
            raise InputError(f"--stop-if {rule} would stop every batch. Write a number under {config.trials}.")

    def _recover(self, journal: FaultJournal, scenario_file: Path | None = None) -> None:
        self._context.cleanup.callback(journal.release)
        journal.hold(scenario_file)
        try:
            if not self._stuck and (done := recover(journal, self._context.progress.say)):
                self._context.notes.append(done)
        except Halt as halt:
            self._stuck = str(halt)
            self._warn(self._stuck)

    def _warn(self, text: str) -> None:
        self._context.progress.say(text)
        self._context.notes.append(text)

    def _target(self, config: ScenariosConfig) -> Target:
        context, is_demo = self._context, _is_demo(self._set)
        self._system = DemoSystem() if is_demo else None
        self._rig = Rig(self._set.path.resolve().parent, self._system.variables if self._system else None)
        if not is_demo:
            for scenario in self._set.scenarios:
                for stage, step in scenario.steps():
                    self._rig.check(step, f'{self._set.path}, scenario "{scenario.id}", {stage}', not config.dry_run)
        agent = self._agent(config)
        self._agent_name = agent.name
        self._name_model("runbook rules" if agent.is_demo else config.model)
        agent.name = str(context.conditions["target"])
        return agent

    def _agent(self, config: ScenariosConfig) -> Agent:
        context = self._context
        if poll := self._set.poll:
            if called := (context.given - context.pinned) & {*TARGET_KEYS}:
                raise InputError(f'{self._set.path} has "poll", and --{min(called)} is given too. Keep one.')
            self._rig.check(poll, f"{self._set.path}, poll", not config.dry_run)
            return PolledAgent(poll, self._rig, config)
        if service := named_service(config):
            if self._system:
                context.notes.append("The faults are the demo's. Name your own with --gold.")
        elif not self._system:
            raise no_target(self._set.path, ', or give the file a "poll" step')
        return CalledAgent(service or demo_service(config, context.notes, _INVESTIGATOR), config.timeout)

    def _name_model(self, model: str | None) -> None:
        self._context.conditions.update(model=model, target=f"{model or _UNNAMED}, in {self._agent_name}")

    def _start(self, target: Agent, config: ScenariosConfig) -> None:
        assert self._journal
        context = self._context
        if config.dry_run:
            return
        self._recover(self._journal, None if self._system else self._set.path)
        terms = {**identity(self.name, config, context.conditions), **self._thresholds(), "timeout": config.timeout}
        self._plan = Plan(terms, context.folder)
        self._resumed = self._plan.unfinished() if config.resume else None
        context.conditions["plan"] = {"sha256": self._plan.sha256, **self._thresholds()}
        target.start(0)
        if self._system:
            self._context.cleanup.callback(self._system.stop)
            self._system.start()

    def _thresholds(self) -> dict[str, object]:
        fixed = ("trials", "trials_needed", "max_error_rate", "strict")
        return {
            "gates": self._context.standard.limits(),
            **{name: getattr(self._context.config, name) for name in fixed},
        }

    def _execute(self, target: Agent, config: ScenariosConfig) -> Iterator[Record]:
        assert self._journal
        context, say = self._context, self._context.progress.say
        if config.dry_run:
            return self._show_steps(self._journal)
        carried = spent_trials(self._resumed) if self._resumed else []
        if self._resumed:
            context.notes.append(f"Resumed {self._resumed.path.name}, with {count(len(carried), 'trial')} that stand.")
        elif config.resume:
            context.notes.append("There is no unfinished batch to resume, so this one starts from the beginning.")
        earlier = [verdict_of(folder) for folder in self._plan.earlier() if folder != self._resumed]
        context.conditions["earlier_batches"] = earlier
        # The demo's faults end with its process, so its journal goes with that too.
        journal = FaultJournal(self._system.folder) if self._system else self._journal
        trials = Trials(
            config,
            rig=self._rig,
            watch=Watch(self._rig),
            agent=target,
            journal=journal,
            plan=self._plan,
            say=say,
            warn=self._warn,
        )
        batch = Batch(self._set.scenarios, trials, context.progress)
        with contextlib.closing(batch.run(carried, self._resumed, self._stuck)) as records:
            for record in records:
                if not context.conditions["model"]:
                    self._name_model(min(models_of([record], config), default=None))
                yield record

    def _show_steps(self, journal: FaultJournal) -> None:
        say = self._context.progress.say
        if fault := journal.fault():
            say(f"First, the fault of {fault.scenario}, which is noted as in place, would be reverted:")
            for step in fault.revert:
                say(f"- revert: {step}")
        for scenario in self._set.scenarios:
            say(f"{scenario.id} ({scenario.kind}), {count(self._context.config.trials, 'time')}:")
            for stage, step in scenario.steps():
                say(f"- {stage}: {step}")
                if stage == "alert":
                    say(f"- poll: {self._set.poll}" if self._set.poll else f"- agent: {self._agent_name}")
            say("- healthy: as above")

    def _measure(self, records: Iterator[Record], config: ScenariosConfig) -> Findings:
        context, listed = self._context, list(records)
        if config.dry_run:
            dry = Concern("This was a dry run: the file is sound, no step ran, and nothing was measured.", True)
            return Findings({"samples": Metric(0), MUST_PASS.name: Metric(None)}, concerns=[dry])
        traffic = Traffic(config.timeout)
        for record in listed:
            if record.failure or "reply" in record.data:
                traffic.add(record)
        must_pass = [scenario.id for scenario in self._set.scenarios if scenario.must_pass]
        standard = dataclasses.replace(context.standard, must_pass=must_pass)
        judged = judge_scenarios(self._set.scenarios, listed, config)
        model = context.conditions.get("model")
        told = account(judged, config, str(model or _UNNAMED), context.run_id)
        failures, concerns = endings(listed, judged, config)
        if traffic.samples or not any(concern.fatal for concern in concerns):
            concerns += standard.concerns(traffic)
        if isinstance(plan := context.conditions.get("plan"), dict) and plan != {**plan, **self._thresholds()}:
            concerns.append(Concern("The thresholds are not those that the batch was planned with. Keep those.", True))
        earlier = context.conditions.get("earlier_batches")
        notes = [history_note(earlier)] if isinstance(earlier, list) and earlier else []
        if not model:
            notes.append("Name the agent's model with --model, so that runs of two models are told apart.")
        # A fault that is left in place is among the reasons.
        context.notes[:] = [note for note in context.notes if all(note not in one.text for one in concerns)]
        counts = {name: metric for name, metric in traffic.metrics().items() if name in ("samples", "failed")}
        return dataclasses.replace(
            told,
            metrics={**batch_metrics(judged, standard), **counts},
            concerns=[*concerns, *told.concerns],
            failures=failures,
            notes=[*told.notes, *notes],
            diagnoses=[*map(_for_agents, traffic.diagnoses()), *told.diagnoses],
        )


def _for_agents(found: Diagnosis) -> Diagnosis:
    """`goldgate probe` asks questions, and can read no finding."""
    remedy = "Read the agent's logs and the run's records.jsonl. ProblemMap/reference/agents.md has a finding's form."
    return dataclasses.replace(found, remedy=remedy) if "probe" in found.remedy else found


def _is_demo(scenarios: ScenarioSet) -> bool:
    if not scenarios.scenarios[0].alert.step.url.startswith("${DEMO_"):
        return False
    try:
        return scenarios.sha256 == read_scenarios(demo_file("scenarios.yaml")).sha256
    except InputError:
        return False
