"""The settings of checks. Each may also stand at the top of the configuration file."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..checks._forbidden import read_forbidden
from ..checks.leaks import leaks
from ..checks.registry import known_checks
from ..core import values
from ..core.fact import Fact
from ..core.options import ALL_USES, option, options_of
from .config import PluginsConfig

C = TypeVar("C", bound="ChecksConfig")


def _checks(raw: object) -> dict[str, Mapping[str, object] | None]:
    """Each name with its settings, or None where it is turned off."""
    pairs: list[tuple[object, object]] = []
    for item in values.listed(raw):
        if isinstance(item, Mapping):
            pairs += item.items()
        else:
            pairs += [part.partition("=")[::2] for part in values.text(item).split(",")]
    checks: dict[str, Mapping[str, object] | None] = {}
    for name, given in pairs:
        is_off = given is False or given == "off"
        if not str(name).strip() or not (is_off or isinstance(given, Mapping) or given in (None, "", True, "on")):
            raise ValueError("Write names with commas between, as in polite,brief. A limit goes under --gates.")
        if isinstance(given, Mapping) and "forbid" in given:
            # The settings of a check are saved in the result.
            raise ValueError('Put "forbid" beside "checks", not under it.')
        checks[str(name).strip()] = None if is_off else given if isinstance(given, Mapping) else {}
    return checks


def _more_checks(pinned: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Naming a check again keeps the settings that were pinned for it."""
    later = {name: None if own is None else {**(pinned.get(name) or {}), **own} for name, own in given.items()}
    return {**pinned, **later}


def _with_files(folder: Path, checks: Mapping[str, Any]) -> dict[str, Any]:
    """A built-in check may have a setting that names a file, which lies beside the configuration."""
    rebased = dict(checks)
    for name, own in checks.items():
        if own and (check := known_checks().get(name)) and check.settings:
            rebases = {key: declared.rebase for key, declared in options_of(check.settings).items()}
            rebased[name] = {key: how(folder, raw) if (how := rebases.get(key)) else raw for key, raw in own.items()}
    return rebased


def _more_forbidden(pinned: tuple[Fact, ...], given: tuple[Fact, ...]) -> tuple[Fact, ...]:
    return tuple(dict.fromkeys(pinned + given)) if given else ()


@dataclass(frozen=True)
class ForbidConfig(PluginsConfig):
    """`forbid` is empty where it is turned off, and None where it is not given."""

    forbid: tuple[Fact, ...] | None = option(
        None,
        read_forbidden,
        "text that no reply may hold, for the check leaks; ${NAME} is filled from the environment; may be repeated",
        "TEXT",
        repeated=True,
        secret=True,
        merge=_more_forbidden,
        ignored_by=ALL_USES,
    )


@dataclass(frozen=True)
class VerdictsConfig:
    verdict_store: Path | None = option(
        None,
        values.path,
        "where verdicts of people and judges are kept (default: NAME.verdicts.jsonl beside the gold set)",
        "FILE",
        ignored_by=("resume", "compare"),
    )


@dataclass(frozen=True)
class ChecksConfig(VerdictsConfig, ForbidConfig):
    checks: Mapping[str, Mapping[str, object] | None] | None = option(
        None,
        _checks,
        "further checks of each reply; name=off removes one, and `goldgate list` shows them",
        "A,B",
        repeated=True,
        rebase=_with_files,
        merge=_more_checks,
        ignored_by=("resume",),
    )
    budget: float | None = option(
        None,
        values.between(1e-9, 1e12),
        "end the run as invalid once its replies have cost this much, at the prices under checks.cost",
        "AMOUNT",
        ignored_by=ALL_USES,
    )

    def named_checks(self) -> dict[str, Mapping[str, object]]:
        """Those that are turned on, with their settings."""
        checks = {**({leaks.name: {}} if self.forbid else {}), **(self.checks or {})}
        return {name: settings for name, settings in checks.items() if settings is not None}

    def with_check(self: C, name: str, settings: Mapping[str, object]) -> C:
        """Unless the user has named it, or turned it off."""
        return dataclasses.replace(self, checks={name: settings, **(self.checks or {})})
