"""The suites that need no file, as their files would read."""

from __future__ import annotations

_PERFORMANCE = ["throughput", "latency", "memory", "warmup_analysis"]

SUITES: dict[str, dict[str, object]] = {
    "quick": {"description": "A first look at a model server.", "runs": 1, "benchmarks": ["throughput"]},
    "performance": {"description": "A model server's speed and memory.", "runs": 3, "benchmarks": _PERFORMANCE},
    "standard": {
        "description": "A model server's speed, memory and quality. Name the data sets' folder with --data-dir.",
        "runs": 3,
        "benchmarks": [*_PERFORMANCE, "mmlu", "gsm8k", "truthfulqa", "hellaswag"],
        "global_config": {"temperature": 0, "max_tokens": 256},
        "test_overrides": {"mmlu": {"max_tokens": 64}, "gsm8k": {"max_tokens": 512}},
    },
}
