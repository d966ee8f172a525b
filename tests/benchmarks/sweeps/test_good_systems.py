"""A good system must not fail. Certificates and idle connections are with the tests of the HTTP target."""

import json

import pytest

from calling import finish, reply, spawn, write_rows

ASK = {"qid": 1, "question": "Which?"}


@pytest.mark.parametrize(
    ("row", "given"),
    [
        ({"answer_any": ["8443"]}, reply("It listens on 8443.")),
        ({"answer_any": [5]}, reply("There are 5.")),
        ({"gold_claim_substr": "port 8443"}, reply("Use port 8443.")),
        ({"answerable": False}, reply("Not in context.")),
        ({"answerable": "FALSE"}, reply("NOT IN CONTEXT!")),
        ({"gold_citations": ["d1"]}, reply("Yes.", [{"id": "d1"}], ["d1"])),
        ({"gold_citations": [7]}, reply("Yes.", ["7"], [7])),
        ({"gold_citations": ["7"]}, reply("Yes.", [7], ["7"])),
    ],
)
def test_a_right_reply_passes(goldgate, serve, tmp_path, row, given):
    gold = write_rows(tmp_path / "g.jsonl", [ASK | row])
    sweep = goldgate("sweep", "--gold", gold, "--http", serve(lambda _: given))
    assert (sweep.code, sweep.result["misses"]) == (0, [])
    assert goldgate("score").code == 0


def test_a_string_is_one_fact(goldgate, serve, tmp_path):
    gold = write_rows(tmp_path / "g.jsonl", [ASK | {"gold_claim_substr": "port 8443"}])
    assert goldgate("sweep", "--gold", gold, "--http", serve(lambda _: reply("p o r t 8 4 3"))).code == 1


def test_what_the_gold_set_cannot_test_is_skipped_visibly(goldgate, serve, tmp_path):
    gold = write_rows(tmp_path / "g.jsonl", [ASK | {"answer_any": ["5"]}])
    sweep = goldgate("sweep", "--gold", gold, "--http", serve(lambda _: reply("5")))
    assert {gate["metric"] for gate in sweep.result["gates"] if gate["status"] == "skipped"} == {"chr", "under"}
    assert (sweep.result["under"], sweep.result["chr"], sweep.result["metrics"]["chr"]["n"]) == (0, 1, 0)
    assert "under was not checked: the gold set has no unanswerable question" in sweep.said


def test_an_untidy_file_an_ascii_locale_and_a_function_that_prints(tmp_path):
    rows = [{"question": "Où est la vanne ?", "answer_any": ["Zürich"]}, {"question": "何?", "answer_any": ["北京"]}]
    lines = "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    (tmp_path / "g.jsonl").write_bytes(b"\xef\xbb\xbf" + lines.encode() + b"\n\n")
    source = """
import os
print("loading")
async def f(question, knobs):
    print(question)
    os.system("echo noise")
    return {"answer_json": {"claim": "À Zürich, 北京", "citations": []}, "retrieved_ids": []}
"""
    (tmp_path / "rag.py").write_text(source, encoding="utf-8")
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    call = ("sweep", "--gold", "g.jsonl", "--pipeline", "rag.py:f", "--rps", 100)
    sweep = finish(spawn(*call, cwd=tmp_path, env=env, errors="replace"))
    assert (sweep.code, sweep.result["precision"], sweep.result["samples"]) == (0, 1, 2)


def test_a_header_that_looks_secret_and_is_part_of_the_gold_ids(goldgate, serve, tmp_path):
    gold = write_rows(tmp_path / "g.jsonl", [ASK | {"answer_any": ["germany"], "gold_citations": ["manuals/7"]}])
    headers = ["--header", "X-Index-Key: manuals", "--header", "X-Country-Code: Germany", "--header", "X-Key: hunter22"]
    url = serve(lambda _: reply("In Germany, hunter22.", ["manuals/7"]))
    assert goldgate("sweep", "--gold", gold, "--http", url, *headers).code == 0
    assert "hunter22" not in (tmp_path / "runs" / "trace.jsonl").read_text()
