"""Reports of a run: what each holds, and that users' text stays text."""

import json
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from calling import gold_rows, item, reply, right, write_rows
from goldgate.report.render import render

HOSTILE = "</script><img src=x onerror=alert(1)> \x00\x1b[31m ]]> \ud800 | `x` @team [a](b)"
FILES = ("--html", "out/r.html", "--markdown", "out/r.md", "--junit", "out/r.xml")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def read(name):
    return Path("out", name).read_text(encoding="utf-8")


def outcomes():
    cases = ElementTree.parse("out/r.xml").iter("testcase")
    return {case.get("name").split(":")[0].split()[0]: "".join(child.tag for child in case) for case in cases}


@pytest.fixture
def sweep(goldgate, serve, tmp_path):
    gold = write_rows(tmp_path / "g.jsonl", [row | {"category": f"<b>{n % 2}"} for n, row in enumerate(gold_rows())])

    def run(wrong, *flags):
        url = serve(lambda r: reply(f"Not {1000 + item(r)}. {HOSTILE}", ["d1"]) if item(r) in wrong else right(r))
        return goldgate("sweep", "--gold", gold, "--http", url, "--rps", 500, *FILES, *flags)

    return run


def test_a_failing_run(sweep):
    sweep([1, 2, 3, 4])
    page = Page(read("r.html"))
    assert (page.tags.count("script"), page.tags.count("mark"), page.tags.count("svg")) == (1, 4, 3)
    assert not {"img", "b", "link"} & {*page.tags}
    assert not {"src", "href", "onerror"} & page.attributes
    assert "</script><img src=x onerror=alert(1)> \\x00\\x1b[31m" in page.text
    assert re.findall("<h2>(\\w+)", read("r.html"))[:: len(re.findall("<h2>", read("r.html"))) - 1] == [
        "Diagnosis",
        "Conditions",
    ]
    passes = dict.fromkeys(("chr", "under", "over", "p95"), "")
    assert outcomes() == {**passes, **dict.fromkeys(("precision", "q1", "q2", "q3", "q4"), "failure")}
    assert read("r.md").startswith("## ❌ FAIL")


def test_history_is_drawn_from_runs_under_the_same_conditions(goldgate, serve, gold):
    url = serve(right)
    for rps, drawn in ((500, False), (600, False), (500, True)):
        goldgate("sweep", "--gold", gold, "--http", url, "--rps", rps, *FILES)
        assert ("History of precision" in read("r.html")) is drawn


def test_misses_within_the_gates_do_not_turn_junit_red(sweep):
    assert sweep([1]).code == 0
    assert {name: outcome for name, outcome in outcomes().items() if outcome} == {"q1": "skipped"}


def test_a_run_that_fails_by_no_gate_is_red_in_junit(sweep):
    assert sweep([], "--strict", "--gates", "under=off,over=off,p95=off", "--pin-provider", "x").code == 1
    assert outcomes()["the"] == "failure"


@pytest.mark.parametrize("flags", [("--rps", "none"), ("--max-reply-mb", 0.00001)])
def test_a_wrong_call_or_an_invalid_run_replaces_a_green_report(sweep, flags):
    sweep([])
    assert sweep([], *flags).code in (2, 3)
    assert outcomes()["the"] == "error"
    assert "PASS" not in read("r.html") + read("r.md")


def test_a_report_that_cannot_be_written_stops_the_run_before_it_starts(goldgate):
    Path("out").write_text("")
    call = goldgate("sweep", "--html", "out/r.html")
    assert (call.code, Path("runs").exists()) == (2, False)


def test_redact(sweep):
    sweep([1, 2, 3, 4, 5], "--redact")
    for name in ("r.html", "r.md", "r.xml"):
        assert "q5" in read(name)
        assert not re.search(r"code of item|onerror|(?<![\w.-])100\d(?![\w.])", read(name))


def test_redact_keeps_the_pictures(sweep):
    result = sweep([1]).result
    shown, hidden = (re.findall("<figure>.*?</figure>", render("html", result, None, one)) for one in (False, True))
    assert shown == hidden != []


def test_redact_leaves_out_refusals_and_ids_that_are_facts(sweep, goldgate):
    Path("goldgate.json").write_text(json.dumps({"reply": {"refusal_phrases": ["ask the zebra"]}}))
    result = sweep([1]).result
    result["conditions"]["benchmarks"] = {"as in a suite": result["conditions"]["settings"]}
    result["misses"] = [{**result["misses"][0], "qid": "Zebra Ltd", "question": "", "expected": ""}]
    for form in ("html", "markdown", "junit"):
        shown, hidden = (render(form, result, None, redact) for redact in (False, True))
        assert "zebra" in shown and "Zebra" in shown and "zebra" not in hidden.lower()


def test_the_report_command(sweep, goldgate):
    call = sweep([1, 2, 3, 4])
    Path("saved.json").write_text(call.out)
    run_id = call.result["run_id"]
    for name in ([], ["latest"], [run_id], [f"runs/{run_id}"], ["saved.json"]):
        assert goldgate("report", *name, "--format", "junit").out == read("r.xml")
    assert goldgate("report", "--out", "again.html").code == 0
    assert Path("again.html").read_text(encoding="utf-8") == read("r.html")
    assert goldgate("report", "nothing").code == 2


def test_the_step_summary_gets_each_run_once(sweep, goldgate, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    sweep([])
    goldgate("report", "--format", "markdown")
    assert Path("summary.md").read_text(encoding="utf-8") == read("r.md")


def test_the_largest_result_still_fits(sweep):
    result = json.loads(sweep([1, 2, 3, 4]).out)
    long = dict.fromkeys(("question", "expected", "answer", "reason"), "<何>" * 666)
    result["misses"] = [result["misses"][0] | long] * 2000
    result["load"] *= 5000
    flip = {"arm": "", "stratum": "", "metric": "correct", "baseline": 1, "current": 0, "question": long["question"]}
    flip |= {"baseline_answer": "<何>" * 166, "current_answer": "何 &" * 166}
    result["flipped"] = [flip | {"qid": str(n), "way": ("worse", "better")[n % 2]} for n in range(2000)]
    assert len(render("html", result, None, False).encode()) < 2_000_000
    assert len(render("markdown", result, None, False).encode()) < 65_536


def test_a_command_to_paste_stays_on_one_line(goldgate, write):
    write("sheet.csv", "a,b\nfoo,bar\n")
    lines = [line.strip() for line in goldgate("run", "qa", "--gold", "sheet.csv").err.splitlines()]
    (command,) = [line for line in lines if line.startswith("goldgate gold import sheet.csv")]
    assert len(command) > 80 and command.endswith("reference_answers=COLUMN")
