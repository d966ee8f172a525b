"""Finds the baseline that a run names, and refuses before the first request what could not be compared."""

from __future__ import annotations

import os
from pathlib import Path

from ..core.comparable import require_whole
from ..core.errors import InputError
from ..load.shard import WHOLE
from ..regression.baseline import BASELINES, load_side
from ..regression.pairing import can_be_paired
from ..regression.sides import SAME_AS, Side, require_scores
from .config import AUTO
from .context import Context


def load_baseline(context: Context, benchmark: str) -> Side | None:
    config = context.config
    if getattr(config, "shard", WHOLE) != WHOLE:
        context.notes.append("A shard is not compared with the baseline; `goldgate merge` compares the whole run.")
        return None
    if (name := baseline_name(config.baseline, benchmark)) is None:
        context.notes.append(
            f"There is no baseline yet for {benchmark}, so this run was not checked for regressions. After a good "
            "run, `goldgate bless` makes it the baseline."
        )
        return None
    try:
        baseline = load_side(name, config.runs_dir, benchmark)
        if baseline.validity == "INVALID":
            raise InputError(f"{baseline.name} is invalid, so nothing can be compared with it. Name a valid run.")
        require_whole(baseline.name, baseline.conditions, "a baseline")
        require_scores(baseline, config.rule)
        if can_be_paired(baseline, Side("", benchmark=benchmark, conditions=context.conditions), context.gold):
            context.has_baseline = True
            return baseline
    except InputError as error:
        raise InputError(f"--baseline: {error} To run without a baseline, give --baseline off.") from None
    context.notes.append("The baseline has none of these questions as they are now, so nothing was compared with it.")
    return None


def baseline_name(setting: str, benchmark: str) -> str | None:
    """`auto` is the benchmark's blessed file, beside the configuration or here, and None until there is one."""
    named = Path(setting)
    if named.name != AUTO or os.path.exists(named):
        return setting
    # Before `auto` had this meaning, it could name a baseline.
    names = (AUTO, benchmark, SAME_AS.get(benchmark, benchmark))
    files = (folder / BASELINES / f"{name}.csv" for name in names for folder in (named.parent, Path()))
    return next((str(file) for file in files if os.path.isfile(file)), None)
