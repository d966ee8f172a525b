"""A benchmark of a model server."""

from dataclasses import dataclass

from goldgate import EngineBenchmark, Figure, Metric, ModelConfig, register_benchmark


@dataclass(frozen=True)
class Settings(ModelConfig):
    word: str = "please"


@register_benchmark("wordy")
class Wordy(EngineBenchmark):
    """How often the model says a word."""

    config_type = Settings
    figures = (Figure("said"), Figure("tokens", "lower", "count"))

    def _execute(self, target, config):
        for case in self.cases:
            yield self._ask(target, case)

    def _measure(self, records, config):
        replies = [record.data for record in records if record.reply is None and not record.failure]
        return {
            "said": Metric.rate(sum(config.word in data["text"] for data in replies), len(replies)),
            "tokens": sum(data["output_tokens"] for data in replies),
        }
