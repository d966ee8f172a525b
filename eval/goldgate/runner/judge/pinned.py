"""The judge of a run that is graded again. It comes from the user's own configuration, and never from the run."""

from __future__ import annotations

from ...core.options import Layer
from ...core.result import Result, base_name
from ..config_file import find_config
from .config import JUDGE

# The condition of a run whose records came out of an archive. It stays when that run is graded again.
FROM_ARCHIVE = "from_archive"

_KEYS = (JUDGE, "budget")


def pinned_judge(result: Result, config: str | None) -> list[Layer]:
    """For a benchmark that takes a judge. A stranger's answers are never sent to one, at the user's cost."""
    if result["conditions"].get(FROM_ARCHIVE) or not (file := find_config(config)):
        return []
    of_sweep = [file.section("sweep", [JUDGE])] if base_name(result) == "score" else []
    sections = dict.fromkeys([base_name(result), str(result["benchmark"])])
    return [file.top(_KEYS), *of_sweep, *(file.section(name, _KEYS) for name in sections)]
