"""The public Python API, as a user's own program and benchmark use it."""

from dataclasses import dataclass

import pytest

import goldgate as api
from calling import right
from goldgate.runner.registry import BENCHMARKS


@dataclass(frozen=True)
class BrevityConfig(api.Config):
    words: int = 3


class Brevity(api.Benchmark):
    """Answers are short."""

    config_type = BrevityConfig
    figures = (api.Figure("short", "higher"), api.Figure("p95", "lower", "ms"))
    default_gates = {"short": 0.5}  # noqa: RUF012

    def _execute(self, target, config):
        for case in self.cases:
            yield self._ask(target, case)

    def _measure(self, records, config):
        lengths = [len(record.reply.claim.split()) for record in records if record.reply]
        return {
            "short": api.Metric.rate(sum(n <= config.words for n in lengths), len(lengths)),
            "longest": max(lengths),
        }


def test_every_public_name_exists():
    assert all(getattr(api, name) for name in api.__all__)


def test_a_sweep_and_its_score(goldgate, serve, gold, capsys):
    result = api.sweep(gold=gold, http=serve(right), rps=[500], gates={"precision": 1}, knobs=[{"a": 1}])
    assert (result.passed, bool(result), result.exit_code, result["precision"]) == (True, True, 0, 1)
    assert not api.score(gates="samples=21")
    assert capsys.readouterr() == ("", "")


def test_a_wrong_setting_raises(goldgate):
    with pytest.raises(api.InputError, match='Did you mean "rps"'):
        api.sweep(rsp=5)


def test_a_subclass_gets_gates_intervals_and_latency(goldgate, serve, gold):
    benchmark, url = Brevity(), serve(right)
    strict, lenient = (benchmark.run(gold=gold, http=url, words=words) for words in (3, 4))
    assert (strict["verdict"], strict["short"], strict["longest"], lenient["verdict"]) == ("fail", 0.2, 4, "pass")
    assert (strict["metrics"]["short"]["n"], strict["samples"], strict["p95"] > 0) == (20, 20, True)


def test_a_benchmark_that_prints_and_crashes_still_gives_one_object(goldgate, serve, gold, request):
    request.addfinalizer(lambda: BENCHMARKS.forget(__name__))

    @api.register_benchmark("noisy")
    class Noisy(Brevity):
        def _measure(self, records, config):
            print("thinking")
            return {"short": 1 / 0}

    call = goldgate("run", "noisy", "--gold", gold, "--http", serve(right), "--words", 9)
    assert (call.code, call.result["verdict"], call.result["short"]) == (3, "error", None)
    assert "test_api.py, line" in call.said


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(api.InputError, match="already a benchmark"):
        api.register_benchmark("sweep")(Brevity)
