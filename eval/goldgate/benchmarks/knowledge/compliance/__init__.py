"""Scores the compliance gaps that a system reports, against a truth table derived from a manifest."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....core import values
from ....core.case import Case
from ....core.errors import InputError
from ....core.figure import Metric
from ....core.findings import Findings
from ....core.options import option
from ....core.record import Record
from ....core.wording import count
from ....demo.shapes import GAP
from ....formats.csv_writer import csv_line
from ....formats.files import open_bytes
from ....gold.writer import save
from ....runner.benchmark import Benchmark
from ....runner.choose_target import start_target
from ....runner.predictions import uncollected
from ....runner.registry import register_benchmark
from ....targets.base import Target
from ....targets.config import TARGET_KEYS
from .._structured import StructuredConfig, StructuredGold, open_predictions, open_service
from .figures import FIGURES, gap_findings, table_findings
from .reader import findings_of, read_findings, read_manifest
from .truth_table import derive

MAX_PAIRS = 2_000_000

_REQUEST = Case("findings", "Which compliance gaps are there?")
_HEADER = csv_line(("clause", "asset", "status", "class", "requires_document_type", "evidence"))


@dataclass(frozen=True)
class ComplianceConfig(StructuredConfig):
    derive_only: bool = option(False, values.yes_no, "write the truth table as CSV, and measure nothing")
    out: Path | None = option(None, values.path, "where --derive-only writes (default: in the run's folder)", "FILE")


@register_benchmark("compliance")
class Compliance(Benchmark[ComplianceConfig]):
    """Score the compliance gaps that a system reports, against those that a manifest implies.

    --gold is the manifest of assets, documents and clauses. Findings are rows of clause, asset and status (gap,
    covered or unverified_evidence), from --predictions or from one request to a live target.
    """

    category = "knowledge"
    config_type = ComplianceConfig
    figures = FIGURES
    default_gates: Mapping[str, float] = {"precision": 0.9, "recall": 0.9, "evidence_found": 0.5}
    _examples = (
        "run compliance --gold gold/manifest.json --predictions findings.csv",
        "run compliance --gold gold/manifest.xlsx --derive-only --out truth.csv",
    )

    def _prepare(self, config: ComplianceConfig) -> None:
        asked = self._context.given - self._context.pinned
        if config.derive_only and (flags := asked & {"predictions", *TARGET_KEYS, "gates", "strict"}):
            raise InputError(f"--derive-only measures nothing, so --{min(flags)} would have no effect. Keep one.")
        if "out" in asked and not config.derive_only:
            raise InputError("--out is where the truth table goes. Add --derive-only.")
        self._gold = StructuredGold(self._context, read_manifest, demo="compliance.json")
        self._pairs = list(itertools.islice(derive(self._gold.content), MAX_PAIRS + 1))
        if len(self._pairs) > MAX_PAIRS:
            raise InputError(
                f"{self._gold.path} makes more than the limit of {MAX_PAIRS:,} pairs. Split it by site or clause."
            )
        if not self._pairs:
            raise InputError(
                f"{self._gold.path}: no clause applies to any asset, so nothing could be scored. "
                'Give "applies_to" all, an asset\'s class, or a whole word of its class.'
            )

    @uncollected()
    def _target(self, config: ComplianceConfig) -> Target:
        if config.derive_only:
            if config.out and config.out.exists() and not _is_truth_table(config.out):
                raise InputError(f"{config.out} exists, and is not an earlier truth table. Give --out another name.")
            return Target()
        if not config.predictions:
            return open_service(self._context, self._gold, _read_output, (_REQUEST, {}))
        file = open_predictions(self._context, config.predictions)
        findings = read_findings(file.path, self._context.notes.append)
        file.records = {_REQUEST.qid: Record(_REQUEST.qid, data={"findings": findings})}
        return file

    def _start(self, target: Target, config: ComplianceConfig) -> None:
        start_target(self._context, target, lambda: [_REQUEST], {})

    def _execute(self, target: Target, config: ComplianceConfig) -> Iterator[Record]:
        if config.derive_only:
            save(self._table_path(config), _HEADER + "".join(map(csv_line, self._table_rows())))
        else:
            yield self._ask(target, _REQUEST, {})

    def _table_path(self, config: ComplianceConfig) -> Path:
        return config.out or self._context.folder.path / "truth_table.csv"

    def _table_rows(self) -> Iterator[tuple[str, ...]]:
        for clause, asset, evidence in self._pairs:
            yield clause.id, asset.id, "covered" if evidence else GAP, asset.kind, clause.requires, "|".join(evidence)

    @uncollected()
    def _measure(self, records: Iterator[Record], config: ComplianceConfig) -> Findings:
        if record := next((record for record in records if not record.failure), None):
            data: Mapping[str, Any] = record.data
            reported = {(clause, asset): status for clause, asset, status in data["findings"]}
            return gap_findings(self._gold.content, self._pairs, reported)
        table = table_findings(self._gold.content, self._pairs)
        if not config.derive_only:
            return table
        path = self._table_path(config)
        return dataclasses.replace(
            table,
            metrics={**table.metrics, "samples": Metric(0), "failed": Metric(0)},
            gate_results=(),
            notes=[
                f"No system was measured. The table of {count(len(self._pairs), 'pair')} is in {path}.",
                *table.notes,
            ],
            details={**table.details, "truth_table": str(path)},
        )


def _read_output(place: str, output: object, whole: object) -> Mapping[str, object]:
    return {"findings": findings_of(place, output)}


def _is_truth_table(path: Path) -> bool:
    with open_bytes(path) as file:
        return file.readline(1024).strip() in (b"", _HEADER.strip().encode())
