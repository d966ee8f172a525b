"""Where a run was made: the machine, and the git commit of the working folder."""

from __future__ import annotations

import contextlib
import functools
import os
import platform
import re
from pathlib import Path

from ..targets.process import run_command

_GIT_SECONDS = 3
# GitHub Actions, GitLab, Jenkins and Azure Pipelines. A job's container often has no git.
_CI_COMMITS = ("GITHUB_SHA", "CI_COMMIT_SHA", "GIT_COMMIT", "BUILD_SOURCEVERSION")
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


@functools.cache
def hardware() -> str:
    """Without the host's name or the kernel's version, so that machines of one kind count as the same."""
    parts = [_processor(), f"{os.cpu_count() or '?'} cores", _memory(), f"{platform.system()} {platform.machine()}"]
    return ", ".join(filter(None, parts))


def git_state() -> dict[str, object]:
    """`dirty` is whether tracked files have changed since the commit. Each is None where it is not known."""
    # Without optional locks git writes nothing, so a read-only tree and a commit in progress are both safe.
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    with contextlib.suppress(OSError):
        if any((folder / ".git").exists() for folder in (Path.cwd(), *Path.cwd().parents)):
            status = run_command(command, _GIT_SECONDS).stdout
            if commit := re.search(rf"^# branch\.oid ({_COMMIT.pattern})$", status, re.MULTILINE):
                return {"commit": commit[1], "dirty": any(line[:1] != "#" for line in status.splitlines())}
    named = (os.environ.get(name, "") for name in _CI_COMMITS)
    return {"commit": next(filter(_COMMIT.fullmatch, named), None), "dirty": None}


def _processor() -> str:
    """Linux names it in a file; elsewhere Python knows at least its family."""
    try:
        with open("/proc/cpuinfo", encoding="utf-8", errors="replace") as file:
            name = next((line.partition(":")[2] for line in file if line.startswith("model name")), "")
    except OSError:
        name = platform.processor()
    return " ".join(re.sub(r"\((R|TM)\)", "", name).split())


def _memory() -> str:
    try:
        return f"{os.sysconf('SC_PAGE_SIZE') * os.sysconf('SC_PHYS_PAGES') / 2**30:.0f} GiB"
    except (AttributeError, ValueError, OSError):
        return ""
