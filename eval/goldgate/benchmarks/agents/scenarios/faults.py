"""Puts a fault in place and takes it away again, in this run or at the next start."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from ....core.errors import InputError
from ....core.wording import clip, duration
from ....runner.interrupts import Interrupts
from ....targets.secrets import VARIABLE, names_credential
from .fault_journal import Fault, FaultJournal
from .reader import Scenario
from .run_steps import Blocked, Rig
from .steps import Step

_REVERT_TRIES = 2


class Halt(Exception):
    """The batch cannot go on. The message says why, and what to do."""


class InjectionPending(Blocked):
    """A call that injects the fault got no answer, so the fault may yet arrive after its revert."""


def fault_of(scenario: Scenario, rig: Rig) -> Fault:
    variables = _variables([*scenario.revert, *scenario.healthy])
    return Fault(scenario.id, rig.folder, scenario.revert, scenario.healthy, variables)


def inject(scenario: Scenario, rig: Rig, journal: FaultJournal, interrupts: Interrupts) -> None:
    """A command can be ended, but a call cannot be called back: it is waited for, or it could land after the revert."""
    fault = fault_of(scenario, rig)
    for step in scenario.inject:
        if step.url:
            journal.note(dataclasses.replace(fault, settles=time.time() + step.timeout))
            ran = rig.run(step)
            journal.note(fault)
        else:
            with interrupts.allowed():
                ran = rig.run(step, tethered=True)
        if ran.problem:
            blocker = InjectionPending if ran.pending else Blocked
            raise blocker(f"the fault could not be injected: {_failed(step, ran.problem)}")


def unhealthy(probes: Iterable[Step], rig: Rig) -> str:
    return next(filter(None, map(rig.wait_until, probes)), "")


def restore(fault: Fault, rig: Rig) -> str:
    """Nothing if the system is well again, or else what went wrong. A step that fails keeps no later one back."""
    for _ in range(_REVERT_TRIES):
        problems = [_failed(step, problem) for step in fault.revert if (problem := rig.run(step).problem)]
        if not problems:
            problem = unhealthy(fault.healthy, rig)
            return f"health did not return: {problem}" if problem else ""
    return f"the revert failed: {problems[0]}"


def still_in_place(fault: Fault, problem: str, journal: FaultJournal) -> str:
    return (
        f"The fault of {fault.scenario} may still be in place, since {problem}. The next start tries to revert it "
        f"again. If you undo it by hand instead, delete {journal.path}."
    )


def recover(journal: FaultJournal, say: Callable[[str], None]) -> str:
    """Revert what a batch that died left in place, and say so; or raise Halt."""
    if not (fault := journal.fault()):
        return ""
    say(f"An earlier batch left the fault of {fault.scenario} in place. Reverting it first.")
    rig, steps = Rig(fault.folder if fault.folder.is_dir() else Path.cwd()), [*fault.revert, *fault.healthy]
    try:
        for step in steps:
            rig.check(step, "its revert", installed=False)
    except InputError as error:
        raise Halt(still_in_place(fault, str(error).rstrip("."), journal)) from None
    if moved := [name for name, digest in _variables(steps).items() if fault.variables.get(name) != digest]:
        problem = f"${{{moved[0]}}} had another value when it was injected. Export that value"
        raise Halt(still_in_place(fault, problem, journal))
    with Interrupts(say) as interrupts:
        problem = restore(fault, rig)
        if (left := fault.settles - time.time()) > 0:
            say(f"The call that injects it may still be on its way. Reverting again in {duration(left)}.")
            with interrupts.allowed():
                time.sleep(left)
            problem = restore(fault, rig)
        if problem:
            raise Halt(still_in_place(fault, problem, journal))
        journal.clear()
    say(done := f"The fault of {fault.scenario}, which an earlier batch left in place, was reverted.")
    return done


def _variables(steps: Iterable[Step]) -> dict[str, str]:
    """A credential may be renewed between two starts. The hash is too short to give a value away."""
    names = VARIABLE.findall(json.dumps([step.written for step in steps]))
    return {
        name: hashlib.sha256(ascii(os.environ.get(name, "").strip()).encode()).hexdigest()[:4]
        for name in names
        if not names_credential(name)
    }


def _failed(step: Step, problem: str) -> str:
    return f"`{clip(str(step), 120)}` ({problem})"
