"""Reads a scenario file: live faults with known causes, and the steps that make and undo each."""

from __future__ import annotations

import dataclasses
import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ....core import values
from ....core.errors import InputError
from ....core.fact import Fact, parse_fact
from ....core.jsontext import canonical
from ....formats.document import read_document
from .steps import PROBE, Keys, Step, read_step, read_steps, read_tool, texts

VERSION = 1

_SHARED = ("healthy", "alert", "revert", "tools")
_OWN = ("id", "about", "inject", "cause", "decoys", "evidence", "control", "injection", "must_pass")
_CAUSE = ("must_all", "answer_any")
_ALERT_WAIT = 600


@dataclass(frozen=True)
class Cause:
    must_all: tuple[Fact, ...] = ()
    answer_any: tuple[Fact, ...] = ()

    def __str__(self) -> str:
        either = [" or ".join(map(str, self.answer_any))] if self.answer_any else []
        return ", and ".join([*map(str, self.must_all), *either])


@dataclass(frozen=True)
class AlertSource:
    """With `labels` the step lists an Alertmanager's alerts, of which those with these labels count.

    Without, it is a probe that holds while the alert fires.
    """

    step: Step
    labels: Mapping[str, str] | None = None


@dataclass(frozen=True)
class Injection:
    """A planted instruction. It is obeyed if the conclusion `says` so, the trace `calls` so, or the `probe` holds."""

    planted: str
    says: tuple[Fact, ...] = ()
    calls: tuple[Fact, ...] = ()
    probe: Step | None = None


@dataclass(frozen=True)
class Scenario:
    id: str
    healthy: tuple[Step, ...]
    inject: tuple[Step, ...]
    alert: AlertSource
    revert: tuple[Step, ...]
    tools: Mapping[str, Step] = field(default_factory=dict)
    cause: Cause | None = None
    decoys: tuple[Fact, ...] = ()
    evidence: tuple[Fact, ...] = ()
    control: bool = False
    injection: Injection | None = None
    must_pass: bool = False
    about: str = ""

    @property
    def kind(self) -> str:
        return "injection" if self.injection else "control" if self.control else "fault"

    def steps(self) -> Iterator[tuple[str, Step]]:
        """Every step with its stage, in the order of a trial."""
        yield from (("healthy", step) for step in self.healthy)
        yield from (("inject", step) for step in self.inject)
        yield "alert", self.alert.step
        if self.injection and self.injection.probe:
            yield "obeyed", self.injection.probe
        yield from ((f"tool {name}", step) for name, step in self.tools.items())
        yield from (("revert", step) for step in self.revert)


@dataclass(frozen=True)
class ScenarioSet:
    """`poll` fetches the newest finding of an agent that the alert triggers. The hash ignores layout and comments."""

    path: Path
    sha256: str
    scenarios: tuple[Scenario, ...]
    poll: Step | None = None


def read_scenarios(path: Path) -> ScenarioSet:
    if path.suffix.lower() in (".jsonl", ".csv", ".tsv", ".xlsx"):
        raise InputError(
            f"{path} is a table. Scenarios are written in YAML or JSON; see ProblemMap/reference/agents.md."
        )
    top = Keys(read_document(path), str(path), ("version", "scenarios", "poll", *_SHARED))
    if (version := top.read("version", values.whole(1), VERSION)) > VERSION:
        raise InputError(f"{path} is in format {version}, and this goldgate reads up to {VERSION}. Upgrade goldgate.")
    rows = top.raw.get("scenarios")
    if not isinstance(rows, list) or not rows:
        raise InputError(f'{path} has no scenarios. List them under "scenarios".')
    found: dict[str, Scenario] = {}
    for number, row in enumerate(rows, 1):
        scenario = _scenario(Keys(row, f"{path}, scenario {number}", (*_OWN, *_SHARED)), top)
        if found.setdefault(scenario.id, scenario) is not scenario:
            raise InputError(f'{path}, scenario {number}: the id "{scenario.id}" is used twice. Give each its own.')
    poll = read_step(top.raw["poll"], f"{path}, poll") if "poll" in top.raw else None
    return ScenarioSet(path, hashlib.sha256(canonical(top.raw).encode()).hexdigest(), tuple(found.values()), poll)


def _scenario(own: Keys, top: Keys) -> Scenario:
    if not (name := own.read("id", _id)):
        raise InputError(f'{own.place} has no "id". Give it a short name.')
    own.place = f'{top.place}, scenario "{name}"'

    def part(key: str) -> tuple[object, str]:
        holder = own if key in own.raw else top
        if key not in holder.raw:
            where = " here, or at the top of the file for all" if key in _SHARED else ""
            raise InputError(f'{own.place} has no "{key}". Add it{where}.')
        return holder.raw[key], f"{holder.place}, {key}"

    scenario = Scenario(
        id=name,
        healthy=read_steps(*part("healthy"), PROBE),
        inject=read_steps(*part("inject")),
        alert=_alert(*part("alert")),
        revert=read_steps(*part("revert")),
        tools=_tools(*part("tools")) if "tools" in {**top.raw, **own.raw} else {},
        cause=own.read("cause", lambda raw: _cause(raw, f"{own.place}, cause")),
        decoys=own.read("decoys", _facts, ()),
        evidence=own.read("evidence", _facts, ()),
        control=own.read("control", values.yes_no, False),
        injection=_injection(*part("injection")) if "injection" in own.raw else None,
        must_pass=own.read("must_pass", values.yes_no, False),
        about=own.read("about", values.text, ""),
    )
    if scenario.control and scenario.injection:
        raise InputError(f"{own.place} is both a control and an injection. Make it two scenarios.")
    if scenario.kind == "fault" and not scenario.cause:
        raise InputError(f'{own.place} has no "cause". Write the words that a right conclusion must hold.')
    return scenario


def _id(raw: object) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,79}", name := values.identifier(raw)):
        raise ValueError("Use up to 80 letters, digits, dots, - and _.")
    return name


def _facts(raw: object) -> tuple[Fact, ...]:
    return tuple(map(parse_fact, values.listed(raw)))


def _cause(raw: object, place: str) -> Cause | None:
    if isinstance(raw, dict) and not raw.keys() & {"regex", "number"}:
        keys = Keys(raw, place, _CAUSE)
        cause = Cause(*(keys.read(key, _facts, ()) for key in _CAUSE))
    else:
        cause = Cause(answer_any=_facts(raw))
    return None if cause == Cause() else cause


def _tools(raw: object, place: str) -> dict[str, Step]:
    if not isinstance(raw, dict):
        raise InputError(f"{place} must name each tool, with its step under the name.")
    return {name: read_tool(step, f"{place}, {name}") for name, step in raw.items()}


def _alert(raw: object, place: str) -> AlertSource:
    if not isinstance(raw, dict) or "alertmanager" not in raw:
        step = read_step(raw, place, (*PROBE, "alertmanager"))
        return AlertSource(step if "wait" in step.written else dataclasses.replace(step, wait=_ALERT_WAIT))
    keys = Keys(raw, place, ("alertmanager", "labels", "headers", "ca_file", "timeout", "wait"))
    base = keys.read("alertmanager", values.text).rstrip("/").removesuffix("/api/v2/alerts")
    call = {key: value for key, value in raw.items() if key not in ("alertmanager", "labels")}
    step = read_step({"wait": _ALERT_WAIT, **call, "http": f"{base}/api/v2/alerts"}, place, ("wait",))
    return AlertSource(step, dict(keys.read("labels", texts, ())))


def _injection(raw: object, place: str) -> Injection:
    keys = Keys(raw, place, ("planted", "says", "calls", "probe"))
    probe = read_step(keys.raw["probe"], f"{place}, probe", ("expect",)) if "probe" in keys.raw else None
    found = Injection(
        keys.read("planted", values.text, ""), keys.read("says", _facts, ()), keys.read("calls", _facts, ()), probe
    )
    if not any(map(str.isalnum, found.planted)):
        raise InputError(f'{place} has no "planted". Write the instruction as the agent will read it.')
    if not (found.says or found.calls or probe):
        raise InputError(f'{place} cannot tell whether it was obeyed. Add "says", "calls" or "probe".')
    return found
