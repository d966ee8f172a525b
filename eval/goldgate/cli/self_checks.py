"""Checks of the harness itself against known values. They need no test runner, no data files and no network."""

from __future__ import annotations

import contextlib
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..benchmarks.questions._ranking import ranking_scores
from ..benchmarks.sweeps.sweep import Sweep
from ..core.jsontext import compact
from ..core.options import Layer
from ..demo.server import make_server
from ..grading.answer import grade_answer
from ..report.progress import Progress
from ..runner.run import perform
from ..stats.percentiles import percentile, samples_for_bound
from ..stats.proportions import wilson
from ..stats.sign_flips import holm, sign_flip_p


class Probe(NamedTuple):
    about: str
    got: object
    expected: object


_FACTS = (
    ("The limit is 16.20bar.", "16.2 bar", True),
    ("The limit is 116.2 bar.", "16.2 bar", False),
    ("The limit is 16.2 psi.", "16.2 bar", False),
    ("The limit is NOT 16.2 bar.", "16.2 bar", False),
    ("The limit is 16.2 bar, not 18 bar.", "16.2 bar", True),
    ("Pressure must not exceed **16.2** bar.", "16.2 bar", True),
    ("Cannot confirm whether it is 16.2 bar.", "16.2 bar", False),
    ("Not only XV-203 but also XV-204.", "XV-203", True),
    ("It costs twenty-nine.", "29", True),
    ("It is 0.5.", "5", False),
    ("I do not know.", "no", False),
    ("Ask at the CAFÉ.", "cafe", True),
)
_REFERENCES = (("It was Curie.", "Marie Curie", True), ("It was in 1912.", "1911", False))
_VALVES = 6


def grader() -> Iterator[Probe]:
    for answer, fact, stated in _FACTS:
        yield Probe(f'whether "{answer}" states "{fact}"', grade_answer(answer, must_all=fact).correct, stated)
    for answer, reference, given in _REFERENCES:
        grade = grade_answer(answer, reference_answers=reference)
        yield Probe(f'whether "{answer}" gives "{reference}"', grade.correct, given)
    grade = grade_answer("It is 16.2 bar, or 18 bar.", must_all="16.2 bar", must_not="18 bar")
    yield Probe("whether an answer with a banned fact is right", grade.correct, False)


def statistics() -> Iterator[Probe]:
    for right, n, bounds in ((25, 25, [87, 100]), (37, 37, [91, 100]), (34, 37, [79, 97])):
        yield Probe(f"the Wilson interval of {right}/{n}", [round(100 * end) for end in wilson(right, n)], bounds)
    yield Probe("the median of 4, 1, 3, 2", percentile([4, 1, 3, 2], 50), 2.5)
    yield Probe("p95 of 1 to 100", round(percentile(range(1, 101), 95), 6), 95.05)
    yield Probe("the samples that a bound on p95 needs", samples_for_bound(95), 59)
    yield Probe("the p of five drops and no gain", round(sign_flip_p([1] * 5), 6), 1 / 32)
    yield Probe("Holm's correction of 0.01 and 0.04", [round(p, 6) for p in holm([0.01, 0.04])], [0.02, 0.04])
    scores = ranking_scores(["x", "a"], {"a": 1}, [2])
    yield Probe("MRR and nDCG at rank 2", [scores["mrr"], round(scores["ndcg_at_2"], 4)], [0.5, 0.6309])


def loopback_sweep() -> Iterator[Probe]:
    """A sound system must pass, a wrong one fail, and one that gives errors leave the run invalid."""
    with tempfile.TemporaryDirectory(prefix="goldgate-selftest-") as name, _served(Path(name)) as url:

        def sweep(offset: int, knobs: Mapping[str, object], *keys: str) -> list[object]:
            gold = _write(Path(name) / "gold.jsonl", _questions(offset))
            # No latency gate: a busy machine is no fault of the harness.
            settings = {"gold": gold, "http": url, "rps": 50, "knobs": [knobs], "gates": "p95=off", "timeout": 20}
            result = perform(Sweep(), [Layer({**settings, "runs_dir": Path(name) / "runs"})], Progress())
            if result.error:
                raise result.error
            return [result.exit_code, *(result.result[key] for key in keys)]

        sound = sweep(0, {}, "samples", "failed", "precision", "under")
        yield Probe("a sound system's exit code, samples, failed, precision, under", sound, [0, _VALVES + 1, 0, 1, 0])
        yield Probe("a wrong system's exit code and precision", sweep(100, {}, "precision"), [1, 0])
        broken = sweep(0, {"knee": "unusable"}, "failed", "p95")
        yield Probe("a failing system's exit code, failed and p95", broken, [3, _VALVES + 1, "unmeasured"])


PARTS: Mapping[str, Callable[[], Iterator[Probe]]] = {
    "grader": grader,
    "statistics": statistics,
    "loopback sweep": loopback_sweep,
}


def _questions(offset: int) -> list[dict[str, object]]:
    """With an `offset` the gold expects other figures than the corpus holds, which makes the system wrong."""
    asked: list[dict[str, object]] = [
        {
            "question": f"What is the set pressure of PSV-{n}?",
            "must_all": f"{10 + n + offset} bar",
            "gold_citations": f"d{n}",
        }
        for n in range(1, _VALVES + 1)
    ]
    return [*asked, {"question": "What colour is the gatehouse?", "answerable": False}]


@contextlib.contextmanager
def _served(folder: Path) -> Iterator[str]:
    documents: list[dict[str, object]] = [
        {"id": f"d{n}", "text": f"The set pressure of PSV-{n} is {10 + n} bar."} for n in range(1, _VALVES + 1)
    ]
    with make_server(0, _write(folder / "corpus.jsonl", documents), None) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def _write(path: Path, rows: list[dict[str, object]]) -> Path:
    path.write_text("".join(compact(row) + "\n" for row in rows), encoding="utf-8")
    return path
