"""The setting `judge`. It is secret, so no run records how to reach a judge, and no archive can name one."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ...checks.cost import Prices
from ...core import values
from ...core.options import ALL_USES, nested, option
from ...targets.engines.config import EngineConfig, as_for, max_tokens

# The setting's name, and the key of the judge's model in a result's conditions.
JUDGE = "judge"
_FORM = "Give its engine and model, as in engine=ollama,model=llama3.2, or off."


@dataclass(frozen=True)
class JudgeSettings(EngineConfig, Prices):
    max_tokens: int = max_tokens(1024)
    timeout: float = as_for(EngineConfig, "timeout", 120.0, "limit on a whole request (default 120)")
    concurrency: int = option(4, values.whole(1, 256), "requests to keep in flight (default 4)", "N")
    grounded: bool = option(False, values.yes_no, "also ask about the sentences that the check grounded suspects")

    def __post_init__(self) -> None:
        if not (self.engine and self.model):
            raise ValueError(_FORM)
        if (self.input_per_million is None) != (self.output_per_million is None):
            raise ValueError("Give both input_per_million and output_per_million.")


def _judge(raw: object) -> JudgeSettings | Literal[False]:
    if raw is False or raw == "off":
        return False
    if isinstance(raw, str):
        pairs = [pair.partition("=") for pair in re.split(r",\s*(?=[\w-]+=)", raw)]
        # What has no name may be a URL with a key in it, and is not repeated.
        if not all(sign and re.fullmatch(r"[\w-]+", name.strip()) for name, sign, _ in pairs):
            raise ValueError(_FORM)
        raw = {name.strip(): value for name, _, value in pairs}
    return nested(JudgeSettings, JUDGE)(raw)


def _beside(folder: Path, judge: JudgeSettings | Literal[False]) -> JudgeSettings | Literal[False]:
    if not judge:
        return judge
    files: dict[str, Any] = {name: folder / one for name, one in vars(judge).items() if isinstance(one, Path)}
    return dataclasses.replace(judge, **files)


@dataclass(frozen=True)
class JudgeConfig:
    """`judge` is False where it is turned off, and None where it is not given."""

    judge: JudgeSettings | Literal[False] | None = option(
        None,
        _judge,
        "a model server that decides unsure answers, as in engine=ollama,model=llama3.2; off ignores a pinned one",
        "A=1,B=2",
        secret=True,
        rebase=_beside,
        ignored_by=ALL_USES,
    )


def judge_of(config: object) -> JudgeSettings | None:
    """A plugin's own setting of that name is no judge."""
    return config.judge or None if isinstance(config, JudgeConfig) else None
