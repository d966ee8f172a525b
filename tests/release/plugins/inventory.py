"""A benchmark that uses every hook, field and type that the release's manual names."""

from dataclasses import dataclass

from goldgate import Benchmark, Config, Failure, Figure, InputError, Metric, Record, register_benchmark


@dataclass(frozen=True)
class Settings(Config):
    label: str = "none"
    share: float = 0.5
    loud: bool = False


@register_benchmark("inventory")
class Inventory(Benchmark):
    """Writes down what a benchmark can see."""

    category = "bookkeeping"
    config_type = Settings
    figures = (
        Figure("items", "higher", "count", "records, failed ones too"),
        Figure(name="refusals", better="lower", unit="rate", about="replies that refuse"),
        Figure("unknown"),
        Figure("left_out"),
        Figure("p50", "lower", "ms"),
        Figure("p99", "lower", "ms"),
    )

    def _execute(self, target, config):
        if config.label == "wrong":
            raise InputError("That label is wrong.")
        if config.label == "crash":
            raise KeyError(config.label)
        for case in self.cases:
            yield self._saved(case.qid) or self.written_down(case, self._ask(target, case), config)

    def written_down(self, case, asked, config):
        if asked.failure:
            return Record(case.qid, case.question, failure=Failure(asked.failure.cause, asked.failure.detail))
        reply = asked.reply
        sources, references = list(case.gold_citations), [str(answer) for answer in case.reference_answers]
        data = {
            "case": [case.question, case.answerable, case.category, sources, references, dict(case.extra)],
            "reply": [reply.claim, list(reply.citations), list(reply.retrieved_ids), reply.refused, [*reply.contexts]],
            "config": [config.label, config.share, config.loud, config.gold.name, config.seed],
        }
        return Record(qid=case.qid, question=case.question, e2e_ms=7, data=data)

    def _measure(self, records, config):
        records = list(records)
        refused = [record.data["reply"][3] for record in records if not record.failure]
        return {
            "items": len(records),
            "refusals": Metric.rate(sum(refused), len(refused)),
            "unknown": Metric(None, why="nobody knows"),
        }
