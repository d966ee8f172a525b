"""Small mistakes in a call or its files, each of which could end in a pass."""

import json
import os
import subprocess
import threading
from pathlib import Path

import pytest

from calling import finish, gold_rows, item, reply, right, spawn, write_rows
from goldgate.core.jsontext import for_any_reader
from goldgate.gold import importing
from recipe import jq_passes

URL = "http://127.0.0.1:1/ask"
TOKEN = "ab+cd/ef+0123456789=="


@pytest.fixture
def sweep(goldgate, serve, gold):
    def call(*more, answer=right, gold=gold):
        return goldgate("sweep", "--gold", gold, "--http", serve(answer), "--rps", 500, "--duration", 0.04, *more)

    return call


def answers(rows=None, **more):
    return [{"qid": row["qid"], **right({"q": row["question"]}), **more} for row in rows or gold_rows()]


def everything_written(outcome):
    files = [file for file in Path().rglob("*") if file.is_file() and file.name != "knobs.json"]
    return outcome.said + "".join(file.read_bytes().decode(errors="replace") for file in files)


@pytest.mark.parametrize(
    "call", ["sweep", "run retrieval", "run ner", "run external", "run smoke", "run scenarios", "probe"]
)
@pytest.mark.parametrize(
    ("pinned", "named"),
    [
        ({"qa": {"http": URL}}, '"qa.http"'),
        ({"url": URL}, '"url"'),
        ({"header": "A: b"}, "header"),
        ({"reply": {"claim": "text"}}, "reply"),
    ],
)
def test_the_demo_does_not_stand_in_for_a_target_that_is_pinned_elsewhere(goldgate, call, pinned, named):
    write_rows("goldgate.json", [pinned])
    outcome = goldgate(*call.split())
    assert (outcome.code, named in outcome.said) == (2, True)


@pytest.mark.parametrize("file", ["../goldgate.yaml", "../../goldgate.yml", ".goldgate.yaml", "goldgate.staging.yaml"])
@pytest.mark.parametrize("own", ["", "timeout: 5"])
def test_nor_for_one_in_a_file_that_is_not_read(goldgate, monkeypatch, file, own):
    Path("a/b").mkdir(parents=True)
    monkeypatch.chdir("a/b")
    if own:
        Path("goldgate.yaml").write_text(own)
    Path(file).write_text(f"http: {URL}\n")
    outcome = goldgate("sweep")
    assert (outcome.code, f"--config {Path(file).resolve()}" in outcome.said) == (2, True)


def test_nor_in_a_suite_or_beside_a_header(goldgate):
    assert goldgate("sweep", "--header", "Authorization: Bearer abcdef").code == 2
    write_rows("goldgate.json", [{"sweep": {"http": URL}}])
    outcome = goldgate("run", write_rows("all.json", [{"name": "all", "benchmarks": ["qa"]}]))
    assert (outcome.code, '"sweep.http"' in outcome.said) == (2, True)


def test_the_demo_runs_where_nothing_suggests_another(goldgate, monkeypatch):
    Path("goldgate.yaml").write_text(f"http: {URL}\n")
    assert goldgate("run", "compliance", "--config", write_rows("demo.json", [{"timeout": 9}])).code == 0
    Path("another/.git").mkdir(parents=True)
    monkeypatch.chdir("another")
    assert goldgate("run", "compliance").code == 0
    Path("goldgate.yaml").write_text("runs_dir: out\n")
    assert goldgate("run", "compliance").code == 0


@pytest.mark.parametrize("call", ["run broken.yaml", "run swep", "run misspelt.yaml", "sweep --rps fast"])
def test_a_wrong_call_fails_an_upper_limit_on_any_figure(goldgate, call):
    Path("broken.yaml").write_text("benchmarks: [sweep\n")
    Path("misspelt.yaml").write_text("name: all\nbenchmarks: [swep]\n")
    outcome = goldgate(*call.split())
    assert (outcome.code, jq_passes(".sweep_p95 <= 2000", outcome.out)) == (2, False)
    assert {outcome.result[name] for name in ("ttft_p95", "latency_e2e_p95", "qa_invented", "leaks")} == {"unmeasured"}


def uncited(**more):
    return [{key: value for key, value in row.items() if key != "gold_citations"} | more for row in gold_rows()]


def test_a_gate_on_a_column_that_is_not_read_is_refused(sweep):
    gold = write_rows("unread.jsonl", uncited(citations=["d1"]))
    outcome = sweep("--gates", "chr=0.9", gold=gold)
    assert (outcome.code, 'has "citations", which is not read' in outcome.said) == (2, True)
    write_rows("goldgate.json", [{"sweep": {"gates": {"chr": 0.9}}}])
    assert (sweep(gold=gold).code, sweep("--gates", "chr=off", gold=gold).code) == (2, 0)


def test_a_typed_gate_that_is_skipped_is_suspect_and_a_default_one_is_not(goldgate):
    call = ("score", "--gold", write_rows("plain.jsonl", uncited()), "--trace", write_rows("t.jsonl", answers()))
    assert goldgate(*call).result["validity"] == "VALID"
    result = goldgate(*call, "--gates", "chr=0.9").result
    assert (result["validity"], result["reasons"][0].startswith("chr was not checked")) == ("SUSPECT", True)
    assert goldgate("regrade", result["run_id"]).result["validity"] == "SUSPECT"


@pytest.mark.parametrize(("column", "ending"), [("citations", (2, "INVALID")), ("topic", (0, "SUSPECT"))])
def test_so_it_is_when_records_are_graded_again(goldgate, sweep, column, ending):
    gold = write_rows("own.jsonl", uncited(**{column: ["d1"]}))
    shard = sweep("--shard", "1/1", gold=gold).result["run_id"]
    whole = goldgate("merge", shard).result["run_id"]
    for call in (("merge", shard), ("regrade", whole)):
        outcome = goldgate(*call, "--gates", "chr=0.9")
        assert ((outcome.code, outcome.result["validity"]), "chr" in outcome.result["reasons"][0]) == (ending, True)


def test_and_when_the_shards_were_given_the_gate(goldgate, sweep):
    shard = sweep("--shard", "1/1", "--gates", "chr=0.9", gold=write_rows("plain.jsonl", uncited())).result["run_id"]
    for again in ((), ("--gates", "chr=0.9")):
        assert sum("chr was not" in reason for reason in goldgate("merge", shard, *again).result["reasons"]) == 1


def test_two_tolerances_of_one_name_are_refused(goldgate):
    assert "two limits for p95" in goldgate("compare", "a", "b", "--tolerance", "p95=0.1, p95=9").said


def test_init_does_not_ignore_a_model(goldgate):
    outcome = goldgate("init", "--model", "tiny")
    assert (outcome.code, "Add --http" in outcome.said, os.listdir()) == (2, True, [])


@pytest.mark.parametrize("gates", ["p95=1,p95=5000", "p95=1,over=0.1,p95=off", "p95=1 --gates p95=5000"])
def test_two_limits_on_one_figure_are_refused(sweep, gates):
    outcome = sweep("--gates", *gates.split())
    assert (outcome.code, "both p95=1 and" in outcome.said) == (2, True)


def test_a_limit_for_one_rate_may_stand_beside_the_general_one(sweep):
    assert sweep("--gates", "p95=9000,p95@500rps=8000,p95=9000").code == 0


@pytest.mark.parametrize(("written", "code"), [("9000", 1), ("9 s", 2), (-1, 2), (True, 2), ([9000], 2)])
def test_a_time_in_a_trace_is_read_or_refused(goldgate, gold, written, code):
    rows = answers(e2e_ms=5)
    trace = write_rows("t.jsonl", [*rows[:10], *({**row, "e2e_ms": written} for row in rows[10:])])
    outcome = goldgate("score", "--gold", gold, "--trace", trace, "--gates", "p95=2000")
    assert (outcome.code, outcome.result["p95"]) == (code, 9000 if code == 1 else "unmeasured")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs a device that is always full")
def test_output_that_is_lost_is_no_success(tmp_path, gold):
    call = ("score", "--gold", gold, "--trace", write_rows(tmp_path / "t.jsonl", answers()))
    with open("/dev/full", "w") as full:
        processes = [spawn(*words, cwd=tmp_path, stdout=full) for words in (call, ["--version"])]
    processes.append(spawn(*call, cwd=tmp_path, stdout=subprocess.DEVNULL, preexec_fn=lambda: os.close(1)))
    for outcome in map(finish, processes):
        assert (outcome.code, "Standard output cannot be written" in outcome.said) == (3, True)


def test_half_of_a_surrogate_pair_does_not_stop_jq(sweep):
    outcome = sweep(answer=lambda _: reply("Cut \ud83d here"))
    assert jq_passes(".samples >= 1", outcome.out)
    assert outcome.result["misses"][0]["answer"] == "Cut ? here"


def test_whole_pairs_and_backslashes_stay_as_they_are():
    assert json.loads(for_any_reader(["\U0001f600", "\\ud83d", "\\\udc00"])) == ["\U0001f600", "\\ud83d", "\\?"]


def test_citing_every_document_is_no_provenance(goldgate, serve, gold):
    everything = [f"d{n}" for n in range(102)]
    url = serve(lambda sent: reply(str(1000 + item(sent)), everything) if item(sent) % 5 else right(sent))
    result = goldgate("run", "qa", "--gold", gold, "--http", url).result
    assert (result["verdict"], result["provenance"]) == ("fail", 0)
    assert goldgate("run", "qa", "--gold", gold, "--http", url, "--max-citations", 102).code == 0


@pytest.mark.parametrize(
    ("plus", "slash"),
    [("\\u002B", "/"), ("+", "&#x2F;"), ("&#43;", "\\\\/"), ("&plus;", "&sol;"), ("%2b", "%252F"), ("\\x2b", "/")],
)
@pytest.mark.parametrize("status", [200, 401])
def test_a_token_that_is_echoed_with_escapes_is_on_no_disk(goldgate, serve, gold, plus, slash, status):
    echo = f"Bad token {TOKEN.replace('+', plus).replace('/', slash)}"
    url = serve(lambda _: (status, reply(echo) if status == 200 else echo.encode()))
    outcome = goldgate("run", "qa", "--gold", gold, "--http", url, "--limit", 1, "--header", f"X-Api-Key: {TOKEN}")
    assert ("Bad token ***" in (written := everything_written(outcome)), "0123456789" in written) == (True, False)


def test_a_knob_that_is_a_credential_is_sent_and_is_on_no_disk(sweep):
    seen = []

    def answer(sent):
        seen.append(sent["knobs"])
        return (500, {"error": f"bad {sent['knobs']['api_key']}"}) if item(sent) == 1 else right(sent)

    knobs = [{"api_key": f"sk-0123456789-{n}", "sort_key": "date", "llm": {"password": "0123456789"}} for n in (1, 2)]
    outcome = sweep("--knobs", write_rows("knobs.json", [knobs]), "--html", "r.html", answer=answer)
    assert all(one in seen for one in knobs)
    assert [cell["knobs"]["sort_key"] for cell in outcome.result["cells"]] == ["date", "date"]
    assert "0123456789" not in everything_written(outcome)


def test_a_run_that_recorded_such_a_knob_unmasked_is_graded_again(goldgate, sweep):
    folder = Path("runs", sweep("--knobs", write_rows("knobs.json", [{"api_key": "sk-1"}])).result["run_id"])
    for file in (folder / "result.json", folder / "records.jsonl"):
        text = file.read_text()
        assert "***1" in text
        file.write_text(text.replace("***1", "sk-0123456789"))
    outcome = goldgate("regrade", folder)
    assert (outcome.code, outcome.result["samples"], "0123456789" in outcome.said) == (0, 20, False)


@pytest.mark.parametrize("target", [("--pipeline", "rag.py:answer"), ("--command", "sh rag.sh")])
def test_a_function_and_a_command_get_such_a_knob_too(goldgate, gold, target):
    Path("rag.py").write_text("def answer(question, knobs):\n    raise ValueError(knobs['api_key'] + ' is old')\n")
    Path("rag.sh").write_text('echo "$GOLDGATE_KNOBS" | grep -o "sk-[0-9]*" | sed "s/$/ is old/" >&2; exit 1\n')
    knobs = write_rows("knobs.json", [{"api_key": "sk-0123456789"}])
    outcome = goldgate("run", "retrieval", "--gold", gold, *target, "--knobs", knobs, "--limit", 1)
    assert ("*** is old" in outcome.said, "0123456789" in everything_written(outcome)) == (True, False)


@pytest.mark.parametrize("call", ["sweep --gold", "run qa --predictions", "run ner --gold", "score --trace"])
def test_an_endless_or_empty_stretch_of_zeros_is_refused(goldgate, monkeypatch, call):
    monkeypatch.setattr("goldgate.formats.files.MAX_TABLE_MB", 1)
    Path("zeros").write_bytes(bytes(100))
    assert "starts with zero bytes" in goldgate(*call.split(), "zeros").said
    if os.path.exists("/dev/zero"):
        assert "more than the limit of 1 MB" in goldgate(*call.split(), "/dev/zero").said


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("g.csv", "question,must_all\n", '"Why,\nand {n}?",a\n,\n'),
        ("g.jsonl", "", '{{"question": "{n}?", "must_all": "a"}}\n\n'),
    ],
)
def test_too_many_questions_are_counted_before_they_are_read(goldgate, monkeypatch, name, head, row):
    monkeypatch.setattr(importing, "MAX_CASES", 3)
    for rows, refused in ((3, False), (4, True)):
        Path(name).write_text(head + "".join(row.format(n=n) for n in range(rows)))
        assert ("past the limit" in goldgate("sweep", "--gold", name).said) is refused


@pytest.mark.parametrize("key", ["reasons", "metrics", "gates", "verdict", "cells", "misses"])
@pytest.mark.parametrize("wrong", [7, [7]])
def test_a_result_with_a_wrongly_typed_key_is_a_clear_error(goldgate, gold, key, wrong):
    result = goldgate("score", "--gold", gold, "--trace", write_rows("t.jsonl", answers())).result
    outcome = goldgate("report", write_rows("edited.json", [{**result, key: wrong}]), "--format", "html")
    assert (outcome.code, "is damaged" in outcome.said) == (2, True)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="it needs named pipes")
@pytest.mark.parametrize("call", ["run qa --predictions", "run retrieval --predictions", "score --trace"])
def test_a_pipe_is_read_as_a_file_is(goldgate, gold, call):
    os.mkfifo("pipe")
    for rows, code in ((answers(), 0), (answers(**reply("No idea.", ["d0"])), 1)):
        threading.Thread(target=write_rows, args=("pipe", rows), daemon=True).start()
        assert goldgate(*call.split(), "pipe", "--gold", gold).code == code


def test_a_first_question_that_fails_before_a_smoke_check_is_not_forgotten(goldgate, serve):
    replies = iter([(500, {})])
    result = goldgate("run", "smoke", "--http", serve(lambda _: next(replies, reply("Yes.")))).result
    assert (result["validity"], "before the run, failed" in result["reasons"][0]) == ("SUSPECT", True)
