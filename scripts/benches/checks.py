"""Measures the checks on every reply: the load that they allow, the time that they take, and their false alarms.

Usage: python scripts/benches/checks.py [PART...]      ProblemMap/reference/measurements.md gives the method.
"""

from __future__ import annotations

import importlib.util
import json
import platform
import random
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "eval"))

from load_process import noting_disturbance
from load_servers import delayed
from refusals import DATA

from goldgate.checks._language import language_of
from goldgate.checks._language_words import LANGUAGES
from goldgate.checks.check import Rules
from goldgate.checks.leaks import leaks
from goldgate.checks.well_formed import Form, well_formed
from goldgate.core.case import Case
from goldgate.core.fact import RegexFact
from goldgate.core.grade import Grade
from goldgate.core.record import Reply
from load import highest_rate, percentile, sweep

ALL_CHECKS = {
    "forbid": ["ZEBRA42", {"regex": r"ACME-\d{6}"}],
    "checks": {
        **dict.fromkeys(("invented", "grounded", "leaks", "tokens"), "on"),
        "well_formed": {"max_words": 150, "language": "en"},
        "cost": {"input_per_million": 3, "output_per_million": 15},
    },
    "budget": 1e6,
}
REPLIES, PASSAGES, TRIAL_SECONDS = 40_000, 500, 2
FACT = "The relief valve is set to 16.2 bar."
PARTS = ("pump", "boiler", "filter", "sensor", "gasket", "motor", "bearing", "pipe", "tank", "burner", "fan", "seal")
WORK = ("inspected", "cleaned", "replaced", "tested", "drained", "calibrated", "painted", "logged")
RUNAWAYS = ("1", "1 ", "4111 ", "a", "a@", "a.", "sk-", "eyJ", "://", "+1 ", "password is ", "DE89", '"', "`", "\u200b")


def _replies() -> Iterator[str]:
    """Each answer has 100 words, taken from its five passages of 100 words, and no two are the same."""
    chance = random.Random(0)

    def sentence() -> str:
        first, second = chance.sample(PARTS, 2)
        return f"The {first} near the {second} is {chance.choice(WORK)} every {chance.randint(2, 900)} days."

    passages = [[sentence() for _ in range(10)] for _ in range(PASSAGES)]
    for _ in range(REPLIES):
        own = chance.sample(passages, 5)
        said = chance.sample([one for passage in own for one in passage], 9)
        reply = {
            "answer_json": {"claim": " ".join(["In short:", FACT, *said]), "citations": ["d1"]},
            "retrieved_ids": ["d1", "d2", "d3", "d4", "d5"],
            "contexts": [" ".join([FACT, *own[0]]), *map(" ".join, own[1:])],
            "usage": {"prompt_tokens": 700, "completion_tokens": chance.randint(120, 140)},
        }
        yield json.dumps(reply) + "\n"


def rate() -> None:
    print("Distinct answers of 100 words with 5 passages, with the selector")
    if sys.platform != "linux":
        return print("  skipped: it needs Linux")
    facts = {"must_all": ["16.2 bar"], "gold_citations": ["d1"]}
    gold = [{"qid": n, "question": "At what pressure does the relief valve open?", **facts} for n in range(100)]
    with tempfile.TemporaryDirectory() as name, noting_disturbance():
        folder = Path(name)
        (folder / "gold.jsonl").write_text("".join(json.dumps(row) + "\n" for row in gold))
        with open(folder / "replies", "w") as file:
            file.writelines(_replies())
        with delayed([0], folder / "replies") as server:
            for what, settings in (("no added check", {}), ("all checks", ALL_CHECKS)):
                (folder / "goldgate.json").write_text(json.dumps(settings))
                best = highest_rate(folder, server.url, "selector", seconds=TRIAL_SECONDS)
                done = sweep(folder, server.url, "selector", 1000, 5)
                lag = percentile((row["lag_ms"] for row in done.rows()), 99)
                size, cpu = done.trace.stat().st_size / done.planned, done.ran.cpu_seconds / done.planned * 1000
                print(f"  {what}: {best:,} rps on schedule")
                print(f"    at 1,000 rps: lag p99 {lag:.2f} ms, {size:,.0f} bytes a row, {done.ran.peak_mb:.0f} MB")
                print(f"    {done.ran.seconds - 5:.1f} s to grade {done.planned:,}; {cpu:.2f} ms of CPU a reply in all")
    return None


def alarms() -> None:
    print("Public answers in English: flagged by leaks, and by language: en")
    rules = Rules(settings={well_formed.name: Form(language="en")})
    for path in sorted(
        path for folder in ("grounding", "references", "judged") for path in (DATA / folder).glob("*.jsonl")
    ):
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        found: Counter[str] = Counter()
        for row in rows:
            case, reply = Case("q", row["question"]), Reply(row["answer"], contexts=tuple(row.get("contexts", ())))
            grades = (check.grade(case, reply, rules) for check in (leaks, well_formed))
            found.update(
                grade.reason.split(" that ")[0] for grade in grades if isinstance(grade, Grade) and not grade.correct
            )
        print(f"  {path.stem:<15}{len(rows):6,} answers: {dict(found) or 'none'}")


def languages() -> None:
    print("Django's translated messages of 12 words or more, or 40 characters where there are no spaces")
    if not ((spec := importlib.util.find_spec("django")) and spec.origin):
        return print("  skipped: Django is not installed")
    totals: Counter[str] = Counter()
    for code, language in LANGUAGES.items():
        folder = {"zh": "zh_Hans", "no": "nb"}.get(code, code)
        texts = {
            text for path in Path(spec.origin).parent.rglob(f"locale/{folder}/*/*.po") for text in _messages(path, code)
        }
        texts = {text for text in texts if len(text.split()) >= 12 or (code in ("zh", "ja", "th") and len(text) >= 40)}
        other = LANGUAGES["de" if code == "en" else "en"]
        counts = {
            "texts": len(texts),
            "failed as their own": sum(language_of(text, language) not in (None, language.name) for text in texts),
            "caught as another": sum(language_of(text, other) not in (None, other.name) for text in texts),
        }
        totals.update(counts)
        print(f"  {code}: {counts}")
    return print(f"  all: {dict(totals)}")


def _messages(path: Path, code: str) -> Iterator[str]:
    for entry in path.read_text(encoding="utf-8").split("\n\n")[1:]:
        source, _, rest = entry.partition("\nmsgstr")
        original, translated = (
            "".join(re.findall(r'"(.*)"', part)) for part in (source, rest.partition("\nmsgstr")[0])
        )
        if code == "en" or translated != original:
            yield re.sub(r"%\(\w+\)\w|%\w|<[^>]*>|\\.", " ", original if code == "en" else translated)


def runaways() -> None:
    print("The slowest answer of 1 MB that repeats one piece")
    rules = Rules(
        settings={well_formed.name: Form(language="en", max_words=9)}, forbid=["ZEBRA42", RegexFact(r"A-\d+")]
    )
    for check in (leaks, well_formed):
        seconds = {}
        for piece in RUNAWAYS:
            began = time.process_time()
            check.grade(Case("q", "?"), Reply(piece * (1_000_000 // len(piece))), rules)
            seconds[piece] = time.process_time() - began
        slowest = max(seconds, key=seconds.__getitem__)
        print(f"  {check.name}: {seconds[slowest]:.1f} s, on {slowest!r}")


def main(names: list[str]) -> None:
    parts = {part.__name__: part for part in (rate, alarms, languages, runaways)}
    if not parts.keys() >= set(names):
        raise SystemExit(f"Usage: python scripts/benches/checks.py [PART...], with parts from: {', '.join(parts)}")
    print(f"Python {platform.python_version()}, {platform.machine()}")
    for name in names or parts:
        parts[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
