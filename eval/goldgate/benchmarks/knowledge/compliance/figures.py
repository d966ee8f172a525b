"""Scores a system's reported compliance gaps against the truth table."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ....core.figure import Figure, Metric
from ....core.findings import Column, Concern, Findings, Miss, Score, Table
from ....core.wording import clip, count
from ....demo.shapes import GAP, Manifest, label_key
from ....formats.headers import quoted
from ....stats.counts import Counts
from .._f1 import COUNT_COLUMNS, detection_figures, detection_metrics
from .truth_table import Pair, classify

# Where most pairs are gaps, a system that calls every pair one has good precision and recall.
_EVIDENCE = Figure("evidence_found", about="evidence not called a gap")
FIGURES = (
    *detection_figures("gaps"),
    _EVIDENCE,
    Figure("pairs", "higher", "count", "pairs of a clause and an asset that it applies to"),
    Figure("expected_gaps", None, "count", "pairs with no document of the required type"),
    Figure("with_evidence", None, "count", "pairs with such a document"),
    Figure("unreported", "lower", "count", "pairs that the system said nothing of"),
)
LIMITS = (
    "This tests whether evidence is found, not whether the clauses read the regulation rightly.",
    "Evidence added after the manifest was made shows as a false negative (a missed gap). Update the manifest: "
    "the truth table is never amended from the system's output.",
)
_TABLE_COLUMNS = (Column("pairs", "pairs", "count"), Column("expected_gaps", "gaps", "count"))

Reported = Mapping[tuple[str, str], str]


def table_findings(manifest: Manifest, pairs: Sequence[Pair]) -> Findings:
    """What the manifest alone shows."""
    gaps = sum(pair.is_gap for pair in pairs)
    rows = _clause_rows(manifest, pairs)
    unexercised = [name for name, row in rows.items() if not row["pairs"]]
    return Findings(
        {"pairs": Metric(len(pairs)), "expected_gaps": Metric(gaps), "with_evidence": Metric(len(pairs) - gaps)},
        concerns=list(_one_sided(gaps, len(pairs))),
        notes=[*_manifest_notes(manifest, pairs, unexercised), *LIMITS],
        tables=[Table("by_clause", "By clause", _TABLE_COLUMNS, rows)],
        details={"unexercised_clauses": unexercised, "limits": list(LIMITS)},
    )


def gap_findings(manifest: Manifest, pairs: Sequence[Pair], reported: Reported) -> Findings:
    table = table_findings(manifest, pairs)
    classified = [(pair, classify(pair, reported)) for pair in pairs]
    applying = {pair.key for pair in pairs}
    outside = [key for key in reported if key not in applying]
    stray = [key for key in outside if reported[key] == GAP]
    tally: Counter[tuple[str, str]] = Counter((pair.clause.id, found) for pair, found in classified)
    tally.update((clause, "fp") for clause, _ in stray)
    counts = Counts(*(sum(n for (_, found), n in tally.items() if found == name) for name in Counts._fields))
    rows = {
        clause: {**row, **Counts(*(tally[clause, name] for name in Counts._fields)).to_json()}
        for clause, row in _clause_rows(manifest, pairs).items()
    }
    unreported = [{"clause": pair.clause.id, "asset": pair.asset.id} for pair in pairs if pair.key not in reported]
    wrong = [_miss(pair, reported.get(pair.key)) for pair, found in classified if found in ("fp", "fn")]
    evidenced = [found == "tn" for pair, found in classified if not pair.is_gap]
    evidence = Metric.rate(sum(evidenced), len(evidenced)) if evidenced else _EVIDENCE.skipped("every pair is a gap")
    return dataclasses.replace(
        table,
        metrics={
            **table.metrics,
            **_gap_metrics(counts),
            "evidence_found": evidence,
            "unreported": Metric(len(unreported)),
        },
        concerns=[*table.concerns, *_unknown_ids(manifest, outside)],
        notes=[*_report_notes(len(unreported), len(outside) - len(stray)), *table.notes],
        misses=[*wrong, *_stray_misses(manifest, stray)],
        tables=[Table("by_clause", "By clause", (*_TABLE_COLUMNS, *COUNT_COLUMNS), rows)],
        details={**table.details, "unreported_pairs": unreported},
        scores=[
            Score(_name(*pair.key), "", pair.clause.id, "correct", float(found in ("tp", "tn")))
            for pair, found in classified
        ],
    )


def _gap_metrics(counts: Counts) -> dict[str, Metric]:
    metrics = detection_metrics(counts, "gaps")
    if counts.tp + counts.fn:
        return metrics
    caseless = ("recall",) if counts.fp else ("precision", "recall", "f1")
    return {**metrics, **{name: Figure(name).skipped("the manifest has no gaps") for name in caseless}}


def _clause_rows(manifest: Manifest, pairs: Sequence[Pair]) -> dict[str, dict[str, int]]:
    rows = {clause.id: {"pairs": 0, "expected_gaps": 0} for clause in manifest.clauses}
    for pair in pairs:
        rows[pair.clause.id]["pairs"] += 1
        rows[pair.clause.id]["expected_gaps"] += pair.is_gap
    return rows


def _one_sided(gaps: int, pairs: int) -> Iterator[Concern]:
    if gaps == pairs:
        yield Concern(
            "The truth table is all gaps, so a system that never finds evidence would pass. "
            "Check the documents' types and links, and add pairs that have evidence."
        )
    if not gaps:
        yield Concern("The truth table has no gaps, so a system that never reports one would pass. Add pairs that are.")


def _unknown_ids(manifest: Manifest, outside: Sequence[tuple[str, str]]) -> Iterator[Concern]:
    known = {"clause": {one.id for one in manifest.clauses}, "asset": {one.id for one in manifest.assets}}
    for side, kind in enumerate(known):
        if unknown := sorted({key[side] for key in outside} - known[kind]):
            yield Concern(
                f"The findings name {count(len(unknown), kind)} that the manifest lacks, such as "
                f'"{clip(unknown[0], 60)}". Check that both write ids alike, and that the manifest is up to date.'
            )


def _manifest_notes(manifest: Manifest, pairs: Sequence[Pair], unexercised: Sequence[str]) -> Iterator[str]:
    if unexercised:
        yield f"These clauses apply to no asset, and so were not tested: {quoted(unexercised)}."
    held = {label_key(document.type) for document in manifest.documents}
    if lacking := sorted(name for name in {pair.clause.requires for pair in pairs} if label_key(name) not in held):
        yield f"No document has these required types; check their spelling: {quoted(lacking)}."


def _report_notes(unreported: int, ignored: int) -> Iterator[str]:
    if unreported:
        yield f"The system left out {count(unreported, 'pair')}, taken as no gap reported. See unreported_pairs."
    if ignored:
        yield f"Left out: {count(ignored, 'finding')} of evidence where no clause of the manifest applies."


def _name(clause: str, asset: str) -> str:
    return f"{clause}/{asset}"


def _miss(pair: Pair, status: str | None) -> Miss:
    clause, asset = pair.clause, pair.asset
    if pair.is_gap:
        kind, expected, reason = "missed gap", GAP, f"the manifest links no {clause.requires} to {asset.id}"
    else:
        kind, expected, reason = "false gap", "evidence", f"the manifest has {', '.join(pair.evidence[:3])}"
    asked = f"clause {clause.id} requires {clause.requires} of {asset.id} ({asset.kind})"
    return Miss(
        _name(*pair.key),
        kind,
        reason,
        question=asked,
        expected=expected,
        answer=status or "not reported",
        category=clause.id,
    )


def _stray_misses(manifest: Manifest, stray: Sequence[tuple[str, str]]) -> Iterator[Miss]:
    classes, clauses = dict(manifest.assets), {clause.id for clause in manifest.clauses}
    for clause, asset in stray:
        if clause not in clauses or asset not in classes:
            reason = f"the manifest has no {f'asset {asset}' if clause in clauses else f'clause {clause}'}"
        else:
            reason = f"clause {clause} does not apply to {asset} ({classes[asset]})"
        yield Miss(_name(clause, asset), "does not apply", reason, expected="no gap", answer=GAP, category=clause)
