"""`goldgate gold check`: lists every problem of a gold set."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.gates import Gate, Gates
from ..core.options import option, options_of
from ..core.wording import count
from ..gold.corpus import read_corpus
from ..gold.frozen import breach, find_manifest
from ..gold.lint import check_gold
from ..runner.config import RunConfig
from ..runner.registry import benchmark_names, find_benchmark
from .gold import GoldFile, Subcommand, kinds_of, say

# The benchmarks that gate rates of gold questions.
_GATING = ("sweep", "qa")
_GATES = dataclasses.replace(options_of(RunConfig)["gates"], help="the gates that the set must be large enough for")


@dataclass(frozen=True)
class CheckConfig(GoldFile):
    corpus: Path | None = option(None, values.path, "check citations and facts against these documents", "FILE")
    gates: tuple[Gate, ...] = dataclasses.field(default=(), metadata={"option": _GATES})
    strict: bool = option(False, values.yes_no, "fail on a warning, and require enough rows for a --strict run")


def _run(config: CheckConfig, files: Sequence[Path]) -> int:
    path, corpus = files[0], read_corpus(config.corpus) if config.corpus else []
    checked = check_gold(path, _limits(config.gates), corpus, strict=config.strict)
    if not checked.unreadable and (fault := breach(checked.gold, find_manifest(path))):
        checked = dataclasses.replace(checked, errors=(*checked.errors, fault))
    cases = checked.gold.cases
    size = f"{count(len(cases), 'question')} read, {kinds_of(cases)}"
    kinds = {"note": checked.notes, "warning": checked.warnings, "error": checked.errors}
    say([*(f"{kind}: {text}" for kind, texts in kinds.items() for text in texts), f"{path}: {size}; {checked}."])
    return 1 if checked.errors or (checked.warnings and config.strict) else 0


def _limits(given: Sequence[Gate]) -> dict[str, float]:
    benchmarks = [find_benchmark(name) for name in _GATING if name in benchmark_names()]
    defaults = {name: limit for benchmark in benchmarks for name, limit in benchmark.default_gates.items()}
    figures = [figure for benchmark in benchmarks for figure in benchmark.figures]
    names = {name for figure in figures for name in (figure.name, *figure.aliases)}
    # A pinned gate may be on a user's check, which asks nothing of the gold set.
    return Gates(figures, defaults, [gate for gate in given if gate.figure in names or not gate.pinned]).limits()


COMMAND = Subcommand(
    "FILE",
    "List every problem of a gold set. An error is a row that cannot be used, or cannot be meant. "
    "A warning says why the set may not tell a good system from a bad one.\n\n"
    "Exits with 1 if there is an error, and with 2 if the file cannot be read at all.",
    ("gold check gold/qa.csv", "gold check gold/qa.jsonl --corpus docs.jsonl --strict"),
    CheckConfig,
    _run,
    borrows=("sweep.gold", "sweep.gates"),
)
