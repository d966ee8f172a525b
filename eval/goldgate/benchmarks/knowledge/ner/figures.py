"""Adds up matched entity mentions, text by text, into the figures of `ner`."""

from __future__ import annotations

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Optional

from ....core.figure import Figure, Metric
from ....core.findings import Column, Diagnosis, Findings, Miss, Plot, Score, Table
from ....core.result import metric_json
from ....core.wording import clip, count
from ....demo.shapes import LabelledText, Mention, label_key
from ....stats.bootstrap import central_interval, resampled_totals
from ....stats.counts import Counts
from ....stats.proportions import wilson
from .._f1 import COUNT_COLUMNS, detection_figures, detection_metrics
from .matching import Pairing, match, words

RULES = ("overlap", "exact")
# A prediction with this many words beyond its entity has not picked the entity out.
OVERLONG_WORDS = 8
# Nor has one that is the whole text, unless that may be a longer form of the name.
_NAME_WORDS = 2
MAX_RESAMPLED_TYPES = 100

FIGURES = (
    *detection_figures("entities"),
    Figure("macro_f1", about="the mean F1 of the types"),
    *(Figure(f"{rule}_f1", about=f"F1 under --match {rule}") for rule in RULES),
    Figure("overlong", "lower", about="matches far wider than the entity"),
)
_CONTEXT = 70
_TP, _FP, _FN = range(3)
_RESAMPLED = ("precision", "recall", "f1", "macro_f1")
_TYPE_COLUMNS = (Column("n", "n", "count"), *COUNT_COLUMNS)
_TYPE_PLOT = Plot("bars", "F1 by type", Column("", "type"), [Column("f1_estimate", "F1", "rate")])

Interval = tuple[Optional[float], Optional[float]]
_UNKNOWN: Interval = (None, None)


class EntityTally:
    def __init__(self, rule: str, aliases: Mapping[str, str]) -> None:
        self._rule = rule
        self._aliases = {label_key(name): to for name, to in aliases.items()}
        self._spellings = {label_key(to): to for to in aliases.values()}
        # The counts of a type stand in three columns, from its number times three.
        self._types: dict[str, int] = {}
        self._documents: dict[str, dict[str, dict[int, int]]] = {rule: {} for rule in RULES}
        self._confused: Counter[tuple[str, str]] = Counter()
        self._overlong = 0
        self._misses: list[Miss] = []
        self._scores: list[Score] = []

    def retyped(self, mentions: Sequence[Mention]) -> list[Mention]:
        """With aliases applied, and each type spelt as it was first seen."""
        kept = []
        for mention in mentions:
            kind = self._aliases.get(label_key(mention.type), mention.type)
            if kind.lower() != "off":
                kind = self._spellings.setdefault(label_key(kind), kind)
                kept.append(mention if kind == mention.type else mention._replace(type=kind))
        return kept

    def add(self, text: LabelledText, gold: Sequence[Mention], predicted: Sequence[Mention]) -> None:
        exact = match(gold, predicted, exact=True)
        overlap = match(gold, predicted, exact=False) if exact.missed and exact.spurious else exact
        for rule, pairing in (("overlap", overlap), ("exact", exact)):
            counts = self._documents[rule].setdefault(text.document, {})
            for offset, mentions in enumerate(([one for one, _ in pairing.pairs], pairing.spurious, pairing.missed)):
                for mention in mentions:
                    column = 3 * self._types.setdefault(mention.type, len(self._types)) + offset
                    counts[column] = counts.get(column, 0) + 1
        chosen = exact if self._rule == "exact" else overlap
        if chosen is not exact:
            self._overlong += sum(_is_overlong(*pair, text.text) for pair in chosen.pairs)
        if chosen.missed or chosen.spurious:
            self._misses += self._explained(text, chosen)
        f1 = Counts(len(chosen.pairs), len(chosen.spurious), len(chosen.missed)).f1
        self._scores.append(Score(text.id, "", "", "text_f1", 1.0 if f1 is None else f1))

    def findings(self, seed: int) -> Findings:
        measured = {rule: self._measured(rule, seed) for rule in RULES}
        metrics, by_type = measured[self._rule]
        matched = int(metrics["tp"].value or 0)
        by_rule = {
            rule: {name: found[name].value for name in (*Counts._fields, *_RESAMPLED)}
            for rule, (found, _) in measured.items()
        }
        return Findings(
            {
                **metrics,
                **{f"{rule}_f1": found["f1"] for rule, (found, _) in measured.items()},
                "overlong": Metric(self._overlong / max(matched, 1), matched),
            },
            misses=self._misses,
            diagnoses=list(self._diagnoses([kind for kind, row in by_type.items() if not row["n"]], matched)),
            tables=[
                Table("by_type", f"By type, with --match {self._rule}", _TYPE_COLUMNS, by_type, [_TYPE_PLOT]),
                Table("by_match", "By rule", COUNT_COLUMNS, by_rule),
            ],
            details={"match": self._rule},
            scores=self._scores,
        )

    def _measured(self, rule: str, seed: int) -> tuple[dict[str, Metric], dict[str, dict[str, object]]]:
        """The figures, and a row for each type with the commonest first."""
        documents, totals = list(self._documents[rule].values()), [0] * (3 * len(self._types))
        for document in documents:
            for column, n in document.items():
                totals[column] += n
        metrics = detection_metrics(_micro(totals), "entities")
        metrics["macro_f1"] = Metric(_rates(totals)[3], len(self._types), why=metrics["f1"].why)
        intervals = _intervals(documents, totals, seed) if totals else []
        for name, interval in zip(_RESAMPLED, intervals):
            metrics[name] = dataclasses.replace(metrics[name], ci95=interval)
        rows: dict[str, dict[str, object]] = {}
        by_type = [Counts(*totals[at : at + 3]) for at in range(0, len(totals), 3)]
        typed = zip(self._types, by_type, intervals[len(_RESAMPLED) :])
        for kind, counts, interval in sorted(typed, key=lambda one: (-one[1].tp - one[1].fn, one[0])):
            n = counts.tp + counts.fn
            rows[kind] = {"n": n, **counts.to_json(), "f1_estimate": metric_json(Metric(counts.f1, n, interval))}
        return metrics, rows

    def _explained(self, text: LabelledText, pairing: Pairing) -> Iterator[Miss]:
        """A missed and a false mention in one place are one mistake."""
        near = match(pairing.missed, pairing.spurious, exact=False, typed=False)
        found = {(one.type, one.text) for one, _ in pairing.pairs}

        def miss(kind: str, reason: str, gold: Mention | None, predicted: Mention | None) -> Miss:
            shown = gold or predicted
            assert shown
            around = _around(text.text, shown.start)
            return Miss(
                text.id,
                kind,
                reason,
                question=around,
                expected=_shown(gold),
                answer=_shown(predicted),
                category=shown.type,
            )

        for gold, predicted in near.pairs:
            if gold.type == predicted.type:
                yield miss("wrong span", "it overlaps the entity, but begins or ends elsewhere", gold, predicted)
            else:
                self._confused[predicted.type, gold.type] += 1
                yield miss("wrong type", f"it is {gold.type}, not {predicted.type}", gold, predicted)
        for gold in near.missed:
            if (gold.type, gold.text) in found:
                reason = "it stands more than once, and each needs its own mention"
            else:
                reason = "no prediction matches it"
            yield miss("missed", reason, gold, predicted=None)
        for predicted in near.spurious:
            yield miss("spurious", "no gold entity is left for it to match", gold=None, predicted=predicted)

    def _diagnoses(self, foreign: Sequence[str], matched: int) -> Iterator[Diagnosis]:
        if foreign:
            likeliest = defaultdict(lambda: "off", [pair for pair, _ in self._confused.most_common()[::-1]])
            yield Diagnosis(
                "unknown-entity-types",
                f"The system gave types that the gold set lacks: {clip(', '.join(foreign), 200)}. They count as false.",
                "If they are other names for its types, or not to be scored, add --type-aliases "
                f"{clip(','.join(f'{kind}={likeliest[kind]}' for kind in foreign[:8]), 300)}.",
            )
        if self._overlong:
            yield Diagnosis(
                "overlong-entities",
                f"{self._overlong:,} of {count(matched, 'matched prediction')} ran more than {OVERLONG_WORDS} words "
                "past the entity, or over its whole text.",
                "Have the system give the entity alone, not its sentence, or gate exact_f1.",
            )


def _is_overlong(gold: Mention, predicted: Mention, text: str) -> bool:
    if not predicted.text:
        # Offsets came without a text. A word and its space take about six characters.
        return (predicted.end - predicted.start) - (gold.end - gold.start) > 6 * OVERLONG_WORDS
    whole = len(predicted.text) >= len(text.strip().rstrip(".!?")) > 0
    return len(words(predicted.text)) - len(words(gold.text)) > (_NAME_WORDS if whole else OVERLONG_WORDS)


def _around(text: str, at: int) -> str:
    """Some words on either side of a place."""
    start = text.find(" ", at - _CONTEXT, at) + 1 if at > _CONTEXT else 0
    start = max(start, at - _CONTEXT)
    shown = clip(text[start : start + 3 * _CONTEXT], 2 * _CONTEXT)
    return f"... {shown}" if start else shown


def _shown(mention: Mention | None) -> str:
    if mention is None:
        return ""
    place = "" if mention.is_bare else f" at {mention.start}-{mention.end}"
    return f'{mention.type} "{mention.text}"{place}' if mention.text else f"{mention.type}{place}"


def _micro(totals: Sequence[int]) -> Counts:
    return Counts(sum(totals[_TP::3]), sum(totals[_FP::3]), sum(totals[_FN::3]))


def _rates(totals: Sequence[int]) -> list[float | None]:
    """The resampled figures, then each type's F1. The macro mean has every type of either side, invented ones too."""
    micro = _micro(totals)
    each = [2 * tp / (2 * tp + fp + fn) if tp or fp or fn else None for tp, fp, fn in zip(*[iter(totals)] * 3)]
    present = [f1 for f1 in each if f1 is not None]
    return [micro.precision, micro.recall, micro.f1, sum(present) / len(present) if present else None, *each]


def _intervals(documents: Sequence[Mapping[int, int]], totals: Sequence[int], seed: int) -> list[Interval]:
    """One for each of `_rates`. Past a limit of types, only the micro figures get one."""
    rates = _rates(totals)
    if len(totals) > 3 * MAX_RESAMPLED_TYPES:
        merged = [Counter(column % 3 for column in Counter(one).elements()) for one in documents]
        return [*_intervals(merged, _micro(totals), seed)[:3], *[_UNKNOWN] * (len(rates) - 3)]
    resampled = zip(*map(_rates, resampled_totals(documents, len(totals), seed)))
    holding = Counter(kind for one in documents for kind in {column // 3 for column in one})
    sizes = [sum(map(bool, documents))] * len(_RESAMPLED) + [holding[kind] for kind in range(len(totals) // 3)]
    return [_interval([x for x in seen if x is not None], *one) for seen, one in zip(resampled, zip(rates, sizes))]


def _interval(resampled: Sequence[float], value: float | None, documents: int) -> Interval:
    """Documents that all score alike resample to one point, which would let three of them prove a perfect system."""
    if value is None or not resampled:
        return _UNKNOWN
    low, high = central_interval(resampled)
    return wilson(value * documents, documents) if high - low < 1e-9 else (low, high)
