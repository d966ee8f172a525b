"""Kappa beside statsmodels, and a real model as the judge of answers that FinanceBench's people have labelled.

The model takes some minutes, so it runs only with GOLDGATE_REAL_MODELS=1.
"""

import csv
import itertools
import os
import random
import socket
import subprocess

import pytest

from calling import SHARED, read_rows, write_rows
from goldgate import grade_answer
from goldgate.stats.agreement import kappa, kappa_interval

SERVER, LABELLED = SHARED / "bin" / "model-server", SHARED / "data" / "references" / "financebench.jsonl"
ANSWERS = 40
# The model is too small to keep to the form of the reply by itself, so its server holds it to that.
GRAMMAR = r'root ::= [^\n]{10,80} "\nVerdict " [0-9]{4} ": " ("yes" | "no")'


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_kappa_is_that_of_statsmodels():
    theirs = pytest.importorskip("statsmodels.stats.inter_rater").cohens_kappa
    for a, b, c, d in itertools.product((0, 1, 7, 60), repeat=4):
        if not (found := kappa([[a, b], [c, d]])):
            assert b == c == a * d == 0
            continue
        plain, padded = (theirs([[a + more, b + more], [c + more, d + more]]) for more in (0, 0.5))
        assert (found[0], found[1] ** 2) == pytest.approx((plain.kappa, plain.var_kappa), abs=1e-9)
        widened = max(-1, min(padded.kappa_low, plain.kappa)), min(1, max(padded.kappa_upp, plain.kappa))
        assert kappa_interval([[a, b], [c, d]]) == pytest.approx(widened)


@pytest.mark.parametrize("shares", [(25, 5, 7, 63), (28, 2, 2, 68), (25, 25, 25, 25), (3, 27, 4, 66)])
def test_the_interval_of_kappa_holds_the_truth_with_30_answers(shares):
    chance, (truth, _) = random.Random(0), kappa([shares[:2], shares[2:]])
    held = 0
    for _ in range(2000):
        drawn = chance.choices(range(4), shares, k=30)
        low, high = kappa_interval([[drawn.count(0), drawn.count(1)], [drawn.count(2), drawn.count(3)]])
        held += low <= truth <= high
    assert held >= 0.93 * 2000


def unsure_answers():
    """A seeded sample, half of which people found right. Short ones, since the time goes to reading them."""
    rows = [row for row in read_rows(LABELLED) if len(row["answer"]) < 1000]
    random.Random(0).shuffle(rows)
    unsure = {
        (row["question"], row["answer"]): row
        for row in rows
        if grade_answer(row["answer"], question=row["question"], reference_answers=[row["reference"]]).unsure
    }
    halves = ([row for row in unsure.values() if row["correct"] is side][: ANSWERS // 2] for side in (True, False))
    return {f"q{number}": row for number, row in enumerate(itertools.chain(*halves))}


@pytest.mark.skipif(
    not (os.environ.get("GOLDGATE_REAL_MODELS") and SERVER.exists()), reason="set GOLDGATE_REAL_MODELS=1"
)
@pytest.mark.parametrize("flags", [(), ("--grammar", GRAMMAR)], ids=["free", "held to the form"])
def test_no_pass_may_rest_on_a_tiny_model(goldgate, capsys, flags):
    rows = unsure_answers()
    gold = [
        {"qid": qid, "question": one["question"], "reference_answers": [one["reference"]]} for qid, one in rows.items()
    ]
    given = write_rows("given.jsonl", [{"qid": qid, "answer": row["answer"]} for qid, row in rows.items()])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    judge = f"engine=llama.cpp,url=http://127.0.0.1:{port},model=smol,max_tokens=100,concurrency=2,wait_ready=900"
    call = ("run", "qa", "--gold", write_rows("gold.jsonl", gold), "--predictions", given, "--judge", judge)
    call += ("--no-detect-refusals", "--gates", "provenance=off,accuracy=0.01")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([SERVER, str(port), "-t", "1", *flags], **quiet) as server:
        try:
            judged = goldgate(*call).result
        finally:
            server.kill()
    assert judged["judge"]["new_verdicts"] == len(rows)
    assert (judged["verdict"], judged["validity"]) != ("pass", "VALID")

    goldgate("review", judged["run_id"], "--out", "sheet.csv")
    with open("sheet.csv", encoding="utf-8-sig", newline="") as file:
        labels = [(row["key"], rows[row["qid"]]["correct"]) for row in csv.DictReader(file)]
    with open("filled.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("key", "verdict"), *labels])
    result = goldgate("review", judged["run_id"], "--verdicts", "filled.csv", "--by", "FinanceBench").result
    with capsys.disabled():
        print("", *judged["reasons"], *judged["notes"], *result["notes"], result["judge"], sep="\n")
    assert result["judge"]["agreement"]["n"] == judged["decided_by"]["judge"]
    assert (result["decided_by"]["people"], result["judge"]["calibrated"]) == (len(rows), False)
    assert (result["judge"]["kappa"]["value"] or 0) < 0.6
