"""The settings of checks. Each may also stand at the top of the configuration file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..core import values
from ..core.options import option
from .config import PluginsConfig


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
        checks[str(name).strip()] = None if is_off else given if isinstance(given, Mapping) else {}
    return checks


def _more_checks(pinned: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Naming a check again keeps the settings that were pinned for it."""
    later = {name: None if own is None else {**(pinned.get(name) or {}), **own} for name, own in given.items()}
    return {**pinned, **later}


@dataclass(frozen=True)
class ChecksConfig(PluginsConfig):
    checks: Mapping[str, Mapping[str, object] | None] | None = option(
        None,
        _checks,
        "further checks of each reply; name=off removes one, and `goldgate list` shows them",
        "A,B",
        repeated=True,
        merge=_more_checks,
        ignored_by=("resume",),
    )
