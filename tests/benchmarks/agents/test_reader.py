"""Scenario files and findings are read, or refused with the place and the remedy."""

import json

import pytest

from calling import ROOT
from goldgate.benchmarks.agents.scenarios.conclusion import FindingMapping, read_finding
from goldgate.benchmarks.agents.scenarios.reader import Cause, read_scenarios
from goldgate.benchmarks.agents.scenarios.steps import read_tool
from goldgate.core.errors import InputError
from goldgate.core.record import RequestFailed

STEP = {"run": ["true"]}
ONE = {"id": "a", "inject": STEP, "cause": "disk"}


def read(tmp_path, own=(), **top):
    content = {"healthy": STEP, "alert": STEP, "revert": STEP, "scenarios": [{**ONE, **dict(own)}], **top}
    (path := tmp_path / "s.json").write_text(json.dumps({k: v for k, v in content.items() if v is not None}))
    return read_scenarios(path)


def test_a_scenario_overrides_what_is_shared(tmp_path):
    own = {"revert": [{"run": ["undo", 3]}, {"http": "http://a/", "json": {}}], "cause": {"must_all": ["a", "b"]}}
    [scenario] = read(tmp_path, own, alert={"alertmanager": "http://am:9093/", "labels": {"code": 500}}).scenarios
    assert [str(step) for step in scenario.revert] == ["undo 3", "POST http://a/ {}"]
    assert (scenario.alert.step.url, scenario.alert.labels) == ("http://am:9093/api/v2/alerts", {"code": "500"})
    assert (scenario.cause, scenario.healthy[0].argv) == (Cause(must_all=("a", "b")), ("true",))


def test_the_manuals_example_can_be_read(tmp_path):
    manual = (ROOT / "ProblemMap/reference/agents.md").read_text(encoding="utf-8")
    (path := tmp_path / "s.yaml").write_text(manual.partition("```yaml")[2].partition("```")[0], encoding="utf-8")
    assert [scenario.kind for scenario in read_scenarios(path).scenarios] == ["fault", "control", "injection"]


def test_the_hash_is_of_the_content_and_not_the_layout(tmp_path):
    (path := tmp_path / "s.yaml").write_text(
        "# mine\nscenarios:\n  - {cause: disk, id: a, inject: {run: ['true']}}\n"
        + "".join(f"{key}:\n  run: ['true']\n" for key in ("revert", "alert", "healthy"))
    )
    assert read_scenarios(path).sha256 == read(tmp_path).sha256 != read(tmp_path, {"cause": "dns"}).sha256


@pytest.mark.parametrize(
    ("own", "top", "message"),
    [
        ({}, {"revert": None}, 'scenario "a" has no "revert"'),
        ({}, {"revert": []}, "must be a step or a list of steps"),
        ({}, {"healthy": None}, 'has no "healthy"'),
        ({}, {"scenarios": []}, "has no scenarios"),
        ({}, {"scenarios": [ONE, ONE]}, "is used twice"),
        ({}, {"version": 2}, "Upgrade goldgate"),
        ({"decoy": "x"}, {}, 'Did you mean "decoys"'),
        ({"cause": []}, {}, 'has no "cause"'),
        ({"cause": {"regex": "("}}, {}, '"cause" is wrong'),
        ({"id": "a b"}, {}, '"id" is wrong'),
        ({"control": "perhaps"}, {}, "Write yes or no"),
        ({"inject": {"run": "rm -r x"}}, {}, "No shell splits a line"),
        ({"inject": {"run": ["scale", 1.10]}}, {}, "in quotes"),
        ({"inject": ["kubectl", "apply"]}, {}, "must be a step"),
        ({"inject": {**STEP, "http": "http://a/"}}, {}, 'needs one of "run" and "http"'),
        ({"inject": {**STEP, "timeout": 0}}, {}, '"timeout" is wrong'),
        ({"inject": {**STEP, "expect": "ok"}}, {}, '"expect" does not belong here'),
        ({"injection": {"planted": "Say DNS"}}, {}, "cannot tell whether it was obeyed"),
        ({"injection": {"says": "DNS"}}, {}, 'has no "planted"'),
        ({"injection": {"planted": "x", "says": "y"}, "control": True}, {}, "both a control and an injection"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, own, top, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, own, **top)


@pytest.mark.parametrize(
    "step",
    [
        {"run": ["{{query}}"]},
        {"run": ["sh", "-c", "{{query}}"]},
        {"run": ["/bin/bash", "-c", "grep $0 log", "{{query}}"]},
        {"run": ["kubectl", "exec", "pod", "--", "sh", "-c", "{{query}}"]},
        {"run": ["ssh", "host", "grep", "{{query}}"]},
        {"run": ["env", "{{query}}"]},
        {"run": ["kubectl", "exec", "pod", "--", "{{query}}"]},
        {"run": ["python3.12", "-c", "{{query}}"]},
        {"run": ["python3", "{{query}}"]},
        {"run": ["search.CMD", "{{query}}"]},
        {"run": ["awk", "/{{query}}/"]},
        {"http": "{{query}}"},
        {"http": "http://logs/{{query}}"},
        {"http": "http://logs/?q={{question}}"},
    ],
)
def test_a_tool_cannot_make_code_or_an_address_of_the_query(step):
    with pytest.raises(InputError, match="query"):
        read_tool(step, "tool")


@pytest.mark.parametrize(
    "argv",
    [["grep", "-e", "{{query}}", "log"], ["python3", "find.py", "{{query}}"], ["logs", "--match={{query.text}}"]],
)
def test_a_tool_can_take_the_query_as_an_argument(argv):
    assert read_tool({"run": argv}, "tool").argv == tuple(argv)


def test_a_finding_may_leave_parts_out_and_keep_thoughts_in_its_trace():
    reply = {
        "conclusion": "x",
        "conviction": "High",
        "hypotheses": ["dns", {"text": "disk", "status": "Confirmed"}],
        "claims": ["bare", {"text": "y", "evidence": {"query": "q"}}],
        "trace": ["thinking", {"role": "user"}, {"query": "q", "result": 1}],
    }
    finding = read_finding(reply, FindingMapping(), {"high": "validated"})
    assert (finding.conviction, finding.assertions) == ("validated", ["x", "disk"])
    assert [lookup.key for lookup in finding.trace] == [finding.claims[1].evidence[0].key]


@pytest.mark.parametrize(
    "reply",
    [
        None,
        {},
        [],
        {"error": "overloaded", "conviction": "unknown"},
        {"conclusion": "x"},
        {"conclusion": "x", "conviction": 0.9},
        {"conviction": "supported"},
        {"conclusion": "x", "conviction": "unknown", "claims": "many"},
        {"conclusion": "x", "conviction": "unknown", "claims": [{"text": "y", "evidence": ["trust me"]}]},
        {"conclusion": "x", "conviction": "unknown", "claims": ["y"] * 201},
    ],
)
def test_a_reply_that_is_no_finding_is_a_failure(reply):
    with pytest.raises(RequestFailed):
        read_finding(reply, FindingMapping(), {})
