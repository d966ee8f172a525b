"""The benchmark of the release's manual, as it stood there."""

from dataclasses import dataclass

from goldgate import Benchmark, Config, Figure, Metric, register_benchmark


@dataclass(frozen=True)
class Settings(Config):
    max_words: int = 60


@register_benchmark("brevity")
class Brevity(Benchmark):
    """How many answers are short enough."""

    config_type = Settings
    figures = (Figure("short", "higher"), Figure("p95", "lower", "ms"))
    default_gates = {"short": 0.9}  # noqa: RUF012

    def _execute(self, target, config):
        for case in self.cases:
            yield self._ask(target, case)

    def _measure(self, records, config):
        lengths = [len(record.reply.claim.split()) for record in records if record.reply]
        return {"short": Metric.rate(sum(n <= config.max_words for n in lengths), len(lengths))}
