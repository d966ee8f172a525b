"""For --fail-fast: the figures of `ner` if every remaining text were extracted perfectly."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ....core.figure import Metric
from ....core.record import Record
from ....demo.shapes import LabelledText, Mention
from ....stats.counts import Counts
from .._f1 import detection_metrics
from .figures import RULES, EntityTally
from .matching import match


class EntityOutlook:
    def __init__(self, texts: Mapping[str, LabelledText], rule: str, aliases: Mapping[str, str]) -> None:
        self._rule, self._retyped = rule, EntityTally(rule, aliases).retyped
        self._gold = {name: self._retyped(text.mentions) for name, text in texts.items()}
        # Those of a failed request are neither found nor missed.
        self._entities = sum(map(len, self._gold.values()))
        self._spurious, self._missed = Counter[str](), Counter[str]()
        self._fallbacks = 0

    def __call__(self, record: Record) -> Mapping[str, Metric]:
        gold = self._gold[record.qid]
        if record.failure:
            self._entities -= len(gold)
        else:
            data: Mapping[str, Any] = record.data
            predicted = self._retyped([Mention(*mention) for mention in data["entities"]])
            self._fallbacks += bool(data.get("fallback"))
            for rule in RULES:
                pairing = match(gold, predicted, exact=rule == "exact")
                self._spurious[rule] += len(pairing.spurious)
                self._missed[rule] += len(pairing.missed)
        best = {rule: self._best(rule) for rule in RULES}
        by_rule = {f"{rule}_f1": best[rule]["f1"] for rule in RULES}
        return {**best[self._rule], **by_rule, "fallbacks": Metric(self._fallbacks)}

    def _best(self, rule: str) -> dict[str, Metric]:
        """Without intervals, since the run's own come from resampling."""
        counts = Counts(self._entities - self._missed[rule], self._spurious[rule], self._missed[rule])
        return {name: Metric(one.value) for name, one in detection_metrics(counts, "entities").items()}
