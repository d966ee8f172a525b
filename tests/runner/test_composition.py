"""A built-in benchmark can be read from its own class and the runner's."""

import pytest

from goldgate import Benchmark, EngineBenchmark
from goldgate.runner.registry import benchmark_names, find_benchmark

BUILT_IN = [name for name in benchmark_names() if find_benchmark(name).__module__.startswith("goldgate.")]


def test_every_family_is_among_them():
    families = {find_benchmark(name).__module__.split(".")[2] for name in BUILT_IN}
    assert families >= {"sweeps", "questions", "endpoints", "knowledge", "models", "academic", "agents"}


@pytest.mark.parametrize("name", BUILT_IN)
def test_no_built_in_benchmark_has_an_intermediate_base_class(name):
    assert find_benchmark(name).__bases__ in [(Benchmark,), (EngineBenchmark,)]
