"""What a run's figures depend on: recorded in its result, and matched before a checkpoint is resumed."""

from __future__ import annotations

import dataclasses
import hashlib
import os
import platform
import re
import time
from collections.abc import Mapping
from pathlib import Path

from ..core.comparable import STOPPED_AFTER, settings_conditions
from ..core.errors import InputError
from ..core.evidence import Evidence
from ..core.options import options_for, settings_json
from ..core.version import __version__
from ..demo.files import demo_folder
from ..grading.answer import GRADER_VERSION
from ..targets.config import Command
from ..targets.secrets import names_credential
from .choose_target import demo_hashes
from .config import RunConfig
from .environment import git_state, hardware

_TESTED = ("target", "model", "model_details", "declared")


def first_conditions() -> dict[str, object]:
    """What is known before any setting is read."""
    return {
        "gold_sha256": None,
        "target": None,
        "demo": False,
        "model": None,
        "declared": {},
        "seed": None,
        **git_state(),
        "hardware": hardware(),
        "grader": GRADER_VERSION,
        "python": platform.python_version(),
        "goldgate": __version__,
        "started": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    }


def configured_conditions(config: RunConfig) -> dict[str, object]:
    """A benchmark that learns which model really answered records that in its place."""
    named = {key: getattr(config, key, None) for key in ("model", "seed")}
    return {**named, "declared": dict(config.declare or {}), **settings_conditions(config)}


def evidence_of(stated: Evidence, config: object, conditions: Mapping[str, object]) -> Evidence:
    """What the benchmark states, less what the run itself disproves."""
    if conditions.get("demo") or _on_demo_data(conditions):
        return Evidence("contract")
    is_part = getattr(config, "limit", None) or STOPPED_AFTER in conditions
    return dataclasses.replace(stated, no_sampling=False) if is_part else stated


def _on_demo_data(conditions: Mapping[str, object]) -> bool:
    """The demo's questions show nothing of quality, even when they are put to a server."""
    if not (gold := conditions.get("gold")):
        return False
    try:
        return Path(str(gold)).resolve().parent == demo_folder() or conditions.get("gold_sha256") in demo_hashes()
    except (InputError, OSError):
        return False


def identity(benchmark: str, config: RunConfig, conditions: Mapping[str, object]) -> dict[str, object]:
    """Settings that may hold a secret count through one hash."""
    options = options_for("resume", type(config))
    hidden = repr([getattr(config, name) for name in sorted(options) if options[name].secret])
    # It is added only where it is set, so that the hash of every other run is that which goldgate 0.1.0 stored.
    if isinstance(command := getattr(config, "command", None), Command):
        hidden += str(command)
    # A variable may name the model. One that names a credential may change without changing any answer.
    hidden += repr([os.environ.get(name) for name in re.findall(r"\$\{(\w+)\}", hidden) if not names_credential(name)])
    return {
        **{name: value for name, value in settings_json(config).items() if name in options},
        **{key: value for key, value in conditions.items() if key in _TESTED or key.endswith("sha256")},
        "benchmark": benchmark,
        "address, headers or request": hashlib.sha256(hidden.encode(errors="replace")).hexdigest()[:16],
    }
