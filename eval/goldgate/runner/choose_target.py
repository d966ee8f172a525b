"""Sets up a benchmark of a pipeline: its gold set, and the service that is asked."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from ..core.case import Case
from ..core.errors import InputError
from ..core.record import Knobs
from ..core.wording import duration
from ..demo.files import GOLD_SETS, demo_file
from ..gold.frozen import open_gold
from ..gold.reader import GoldSet, read_gold
from ..load.readiness import wait_ready
from ..targets.base import Service, Target
from ..targets.config import Command, FunctionName, TargetConfig
from ..targets.function import FunctionService
from ..targets.knobs import BUILTIN
from ..targets.mapping import ReplyMapping
from .context import Context
from .conversations import THROUGHOUT

DEMO = FunctionName("goldgate.demo.bundled", "answer")
DEMO_NOTE = "This is the built-in demo. Measure your own system with --gold and --http, --pipeline or --command."


def load_gold(path: Path | None, notes: list[str]) -> GoldSet:
    if path and path.parent == Path("gold/demo") and path.name in GOLD_SETS and not path.exists():
        # An installed copy has the demo's sets too, though not at the path that the manual gives.
        path = demo_file(path.name)
    gold = open_gold(path or demo_file("gold.jsonl"))
    notes += [*gold.notes, *gold.misspelt_fields()]
    if any(case.extra.get("machine_made") for case in gold.cases):
        notes.append("The gold set is a machine-made draft, which nobody is known to have checked.")
    return gold


def named_service(config: TargetConfig) -> Service | None:
    """The service of --http, --pipeline or --command, if one is given."""
    if isinstance(config.command, Command):
        from ..targets.command import CommandService

        return CommandService(config.command, config)
    if config.http:
        from ..targets.http.service import HttpService

        return HttpService(config.http, config)
    return FunctionService(config.pipeline, config) if config.pipeline else None


def demo_service(config: TargetConfig, notes: list[str], function: FunctionName = DEMO) -> Service:
    """The demo's replies have the contract's shape, whatever mapping is pinned for the user's own service."""
    service = FunctionService(function, TargetConfig(reply=ReplyMapping(), timeout=config.timeout))
    service.name, service.is_demo = "demo", True
    notes.append(DEMO_NOTE)
    return service


def no_target(gold: object, others: str = "") -> InputError:
    return InputError(
        f"{gold} is your own gold set, but no system is named to ask. "
        f"Add --http URL, --pipeline FILE.py:FUNCTION or --command COMMAND{others}."
    )


def choose_service(config: TargetConfig, gold: GoldSet, notes: list[str]) -> Service:
    """The demo stands in only for its own questions: passing it on a user's would say nothing of their system."""
    named_gold = getattr(config, "gold", None) is not None
    if service := named_service(config):
        service.notes = notes
        limits = {gate.figure: gate.limit for gate in getattr(config, "gates", ())}
        service.must_converse = limits.get(THROUGHOUT.name) is not None
        if not named_gold:
            notes.append("No --gold is given, so the demo's questions were asked.")
        return service
    if named_gold and not is_demo_set(gold):
        raise no_target(gold.path)
    return demo_service(config, notes)


def is_demo_set(gold: GoldSet) -> bool:
    return gold.sha256 in demo_hashes()


@functools.cache
def demo_hashes() -> set[str]:
    """A vendored copy may have left the demo's files out."""
    hashes = set()
    for name in GOLD_SETS:
        with contextlib.suppress(InputError):
            hashes.add(read_gold(demo_file(name)).sha256)
    return hashes


def start_target(
    context: Context, target: Target, cases: Callable[[], Sequence[Case]], knobs: Knobs = BUILTIN[0]
) -> None:
    """Under --wait-ready, the cases are asked until one gets a usable reply."""
    config = context.config
    seconds: float | None = getattr(config, "wait_ready", None)
    target.start(seconds or 0)
    if seconds and isinstance(target, Service) and isinstance(config, TargetConfig):
        context.progress.say(f"Waiting up to {duration(seconds)} for {target.name} to be ready.")
        # From the far end of the order, so that no cache is warmed for the first questions of the run.
        wait_ready(target, cases()[::-1], knobs, seconds, config.timeout)
