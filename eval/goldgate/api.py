"""Runs from Python. Settings are named as the flags are, and goldgate.yaml holds here too."""

from __future__ import annotations

import os
import warnings

from .core.errors import InputError
from .core.options import Layer
from .core.result import Result
from .report.progress import Progress
from .runner.catalogue import Catalogue, Suite
from .runner.registry import find_benchmark


def run(name: str | os.PathLike[str], /, **settings: object) -> Result:
    """Run a benchmark, a benchmark file or a suite, as in `run("qa", gold="qa.csv", http=url)`.

    A wrong setting or input raises InputError, and a broken plugin gives a warning.
    """
    given = {key: value for key, value in settings.items() if value is not None}
    config = str(given["config"]) if "config" in given else None
    catalogue = Catalogue(Layer({"plugins": given.pop("plugins", [])}), config)
    found = catalogue.find(os.fspath(name))
    if catalogue.problem:
        raise InputError(catalogue.problem)
    for fault in catalogue.broken:
        warnings.warn(fault, stacklevel=2)
    if not isinstance(found, Suite):
        return found().run(**given)
    from .suites.run import perform_suite

    given.pop("config", None)
    ending = perform_suite(found, Layer(given), config, Progress())
    if ending.error:
        raise ending.error
    return ending.result


def sweep(**settings: object) -> Result:
    """Load and grade a pipeline, as in `sweep(gold="qa.csv", http=url, rps=5, gates={"p95": 1500})`."""
    return find_benchmark("sweep")().run(**settings)


def score(**settings: object) -> Result:
    """Grade a trace that exists, as in `score(gold="qa.csv", trace="runs/trace.jsonl")`."""
    return find_benchmark("score")().run(**settings)
