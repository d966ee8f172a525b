"""The texts that `goldgate new` writes."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any

from ..core.options import options_of, settings_json
from ..core.wording import clip
from ..runner.benchmark import Benchmark
from ..runner.benchmark_file import is_file_name
from ..runner.config import ResumeConfig, RunConfig
from ..targets.config import TargetConfig

_CLASS = '''\
"""A benchmark of your own. ProblemMap/reference/extending.md says what it may rely on."""

from dataclasses import dataclass

from goldgate import Benchmark, Config, Figure, Grade, register_benchmark


@dataclass(frozen=True)
class Settings(Config):
    # Each field is a flag (--max-words) and a key in goldgate.yaml.
    max_words: int = 60


@register_benchmark("{name}")
class {title}(Benchmark):
    """How many answers are short enough."""

    category = "custom"
    config_type = Settings
    # goldgate fills in p95 from the records.
    figures = (Figure("short", "higher", about="answers within --max-words"), Figure("p95", "lower", "ms"))
    default_gates = {{"short": 0.9}}

    def _execute(self, target, config):
        """Yield a record for each request. A request that fails is a record too."""
        for case in self.cases:
            yield self._ask(target, case)

    def _measure(self, records, config):
        """From the records to the figures, without asking the target.

        A figure is a number, or a grade for each question, which also gives misses and scores to compare.
        """
        short = {{}}
        for record in records:
            if record.reply and not record.reply.refused:
                words = len(record.reply.claim.split())
                short[record.qid] = Grade(words <= config.max_words, f"has {{words}} words")
        return {{"short": short}}
'''

_CHECK = '''\
"""A check of your own. ProblemMap/reference/checks.md says what it may rely on."""

from dataclasses import dataclass

from goldgate import Grade, register_check


@dataclass(frozen=True)
class Settings:
    # In goldgate.yaml:  checks: {{{name}: {{max_words: 80}}}}
    max_words: int = 60


# The run fails if under 90% of the graded replies pass. --gates {name}=0.95 changes that.
@register_check("{name}", limit=0.9, settings=Settings, remedy="Ask for shorter answers in the prompt.")
def check(case, reply, settings):
    """answers that are short enough"""
    # case has question and extra; reply has claim, citations, retrieved_ids and contexts.
    if reply.refused:
        return None  # The check does not apply.
    words = len(reply.claim.split())
    return Grade(words <= settings.max_words, f"has {{words}} words, and the limit is {{settings.max_words}}")
'''


def check_text(name: str) -> str:
    return _CHECK.format(name=name)


def class_text(name: str) -> str:
    return _CLASS.format(name=name, title="My" + "".join(part.title() for part in re.split("[-_]", name)))


def variant_text(name: str, base: type[Benchmark[Any]], called: str, folder: Path) -> str:
    """Every setting is a comment, so nothing changes until it is edited. `called` is the base's name or file."""
    shared = {*options_of(RunConfig), *options_of(ResumeConfig), *options_of(TargetConfig), "plugins"}
    defaults, lines = settings_json(base.config_type()), []
    for key, declared in options_of(base.config_type).items():
        if key not in shared and declared.flag:
            value = declared.metavar if defaults.get(key) in (None, []) else json.dumps(defaults[key])
            lines += [f"  # {clip(declared.help, 110)}", f"  # {key}: {value}"]
    gates = base.default_gates or {"failed": 0}
    head = {
        "name": name,
        "category": "custom",
        "base": os.path.relpath(called, folder) if is_file_name(called) else called,
    }
    return "\n".join(
        [
            f"# A variant of {base.name}. `goldgate run {base.name} --help` shows all that may stand under config.",
            *(f"{key}: {json.dumps(value)}" for key, value in head.items()),
            "config:",
            "  # limits to change or add",
            f"  # gates: {{{', '.join(f'{figure}: {limit:g}' for figure, limit in gates.items())}}}",
            *lines,
            "",
        ]
    )
