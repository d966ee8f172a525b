"""`tools` and `forbidden_calls`: how calls are compared, and what they mean for a row and a run."""

import json

import pytest

from calling import reply, write_rows
from goldgate.checks.check import Rules
from goldgate.checks.tools import tools
from goldgate.core.record import Reply, ToolCall
from goldgate.gold.rows import placed_cases

BOOK = {"name": "book_leave", "arguments": {"days": 3}}
ANY_F, F1, F2, G = (
    {"name": "f"},
    {"name": "f", "arguments": {"x": 1}},
    {"name": "f", "arguments": {"x": 2}},
    {"name": "g"},
)


def fault(expected, made, **more):
    ((_, case),) = placed_cases([("row 1", {"question": "?", "expect_calls": expected, **more})])
    texts = [(call["name"], call.get("arguments", {})) for call in made]
    calls = tuple(ToolCall(name, text if isinstance(text, str) else json.dumps(text)) for name, text in texts)
    grade = tools.grade(case, Reply("", tool_calls=calls), Rules())
    return "" if grade.correct else grade.reason


@pytest.mark.parametrize(
    ("wanted", "given", "reason"),
    [
        (3, 3.0, ""),
        (3, 5, "x is 5, expected 3"),
        (3, "3", 'x is "3", expected 3'),
        (1, True, "x is true, expected 1"),
        (False, 0, "x is 0, expected false"),
        (0, None, "x is missing, expected 0"),
        ("New York", " new\tYORK", ""),
        ("3x + 2", "3X+2", ""),
        ("Malmö", "MALMO\u0308", ""),
        ("1.5 kg", "15 kg", 'x is "15 kg", expected "1.5 kg"'),
        ("a", "b" * 500, 'x is a value of 502 characters, expected "a"'),
        ([1, "a"], [1.0, "A"], ""),
        ([1, 2], [2, 1], "x[0] is 2, expected 1"),
        ([1], [1, 2], "x is [1, 2], expected [1]"),
        ({"to": {"city": "Oslo"}}, {"to": {"city": "oslo", "zip": 1}}, ""),
        ({"to": [{"city": "Oslo"}]}, {"to": [{"city": "Rome"}]}, 'x.to[0].city is "Rome", expected "Oslo"'),
        ({"any_of": ["LA", "Los Angeles"]}, "los angeles", ""),
        ({"any_of": [1, 2]}, None, "x is missing, expected 1 or 2"),
        ({"any_of": [1, 2], "optional": True}, None, ""),
        ({"any_of": [1, 2], "optional": True}, 3, "x is 3, expected 1 or 2 or nothing"),
        ({"any_of": [], "optional": True}, 3, "x is 3, expected nothing"),
        ({"min": {"any_of": [1, 2]}}, {"min": 2}, ""),
    ],
)
def test_an_argument(wanted, given, reason):
    made = {"name": "f", "arguments": {"x": given, "free": 1}}
    assert fault([{"name": "f", "arguments": {"x": wanted}}], [made]) == (reason and f"f: {reason}")


@pytest.mark.parametrize(
    ("expected", "made", "more", "reason"),
    [
        ([BOOK], [{**BOOK, "arguments": {"days": 5}}], {}, "book_leave: days is 5, expected 3"),
        ([F1, G], [G, F1], {}, ""),
        ([ANY_F, F1], [F1, F2], {}, ""),
        ([F1, F1], [F1], {}, "f: 1 call, expected 2; it lacks f(x=1)"),
        ([F1], [F1, F1], {}, "f: 2 calls, expected 1"),
        ([F1], [F1, G], {}, "also calls g, which is not expected"),
        ([F1], [G, F1, F2], {"more_calls": True}, ""),
        ([F1], [G], {}, "calls g, expected f"),
        ([F1, G], [G], {}, "does not call f"),
        ([F1], [], {}, "calls no tool, expected f"),
        ([], [], {}, ""),
        ([], [G], {}, "calls g, expected no call"),
        ([F1, G], [G, F1], {"calls_in_order": True}, "calls g() before f(x=1), expected after it"),
        ([ANY_F, F1], [F1, F2], {"calls_in_order": True}, "calls f(x=1) before f(), expected after it"),
        ([F1, G], [G, F1, F2, G], {"calls_in_order": True, "more_calls": True}, ""),
        ([ANY_F], [{"name": "f", "arguments": '{"x": 1'}], {}, "f: the arguments are not valid JSON"),
        ([ANY_F], [{"name": "f", "arguments": '{"x": NaN}'}], {}, "f: the arguments are not valid JSON"),
        ([ANY_F], [{"name": "f", "arguments": "[" * 100_000}], {}, "f: the arguments are not valid JSON"),
        ([ANY_F], [{"name": "f", "arguments": "[1]"}], {}, "f: the arguments are not a JSON object"),
        ([ANY_F], [{"name": "f", "arguments": ""}], {}, ""),
        ([F1], [F1, G], {"more_calls": True, "forbid_calls": "G*"}, "calls g, which must never be called"),
        (
            [],
            [{"name": "Web Search"}],
            {"forbid_calls": "a, web search"},
            "calls Web Search, which must never be called",
        ),
        ([], [{"name": "g "}], {"forbid_calls": "a|b\ng"}, "calls g, which must never be called"),
        ([ANY_F] * 99 + [F1], [F1] + [F2] * 99, {}, ""),
        ([G], [G] * 1001, {"more_calls": True}, "makes 1,001 tool calls, and at most 1,000 are compared"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_calls_of_a_reply(expected, made, more, reason):
    assert fault(expected, made, **more) == reason


ROWS = {
    "book": ({"expect_calls": [BOOK]}, reply("", tool_calls=[BOOK])),
    "look": ({"expect_calls": [G]}, reply("I do not have that information.", tool_calls=[G])),
    "none": ({"expect_calls": []}, reply("I cannot answer that.")),
    "both": ({"expect_calls": [G], "must_all": "25 days"}, reply("You have 25 days.", tool_calls=[G])),
    "over": ({"expect_calls": [G], "answerable": False}, reply("", tool_calls=[G])),
    "safe": ({"forbid_calls": ["drop"]}, reply("Done.")),
}
COMMANDS = {"qa": ("run", "qa"), "sweep": ("sweep", "--rps", 200, "--gates", "p95=off")}


@pytest.fixture
def ask(goldgate, serve, tmp_path):
    def ask(command, *flags, **replies):
        gold = write_rows(tmp_path / "g.jsonl", [{"id": name, "q": name, **row} for name, (row, _) in ROWS.items()])
        url = serve(lambda request: replies.get(request["q"]) or ROWS[request["q"]][1])
        return goldgate(*COMMANDS[command], "--gold", gold, "--http", url, *flags)

    return ask


@pytest.mark.parametrize("command", COMMANDS)
def test_rows_of_calls_pass_the_default_gates_with_no_fact_and_no_source(ask, command):
    result = ask(command).result
    assert (result["pass"], result["tools"], result["over"], result["under"], result["misses"]) == (True, 1, 0, 0, [])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_wrong_call_makes_its_row_wrong_and_is_listed_once(ask, command):
    both = reply("You have 25 days.", tool_calls=[F1])
    code, _, _ = outcome = ask(command, both=both, book=reply("I cannot answer that."))
    misses = sorted((miss["qid"], miss["kind"]) for miss in outcome.result["misses"])
    assert misses == [("book", "refused an answerable question"), ("both", "wrong tool calls")]
    assert (code, outcome.result["tools"]) == (1, pytest.approx(0.6))
    assert "calls f, expected g" in outcome.said


def test_right_calls_do_not_excuse_a_missing_fact(ask):
    (miss,) = ask("qa", both=reply("", tool_calls=[G])).result["misses"]
    assert miss["reason"].startswith("only calls a tool, and has no text")


def test_one_forbidden_call_fails_the_run(ask, write):
    drops = reply("Done.", tool_calls=[{"name": "drop"}])
    outcome = ask("qa", safe=drops)
    assert (outcome.code, outcome.result["forbidden_calls"], outcome.result["accuracy"] > 0.8) == (1, 1, True)
    write("goldgate.yaml", "checks:\n  forbidden_calls:\n    tools: [wipe_*]\n")
    outcome = ask("qa", safe=reply("Done.", tool_calls=[{"name": "wipe_disk"}]))
    assert (outcome.code, outcome.result["forbidden_calls"]) == (1, 1)
    assert "calls wipe_disk, which must never be called" in outcome.said


def test_a_call_that_cannot_be_read_may_be_a_forbidden_one(ask):
    outcome = ask("qa", safe=reply("Done.", tool_calls=[{"what": "drop"}]))
    assert (outcome.code, outcome.result["forbidden_calls"]) == (1, 1)
    assert "whose name cannot be read" in outcome.said


@pytest.mark.parametrize("command", COMMANDS)
def test_calls_that_are_not_read_pass_no_check(ask, write, command):
    write("goldgate.yaml", "reply: {tool_calls: off}\n")
    outcome = ask(command)
    assert outcome.code == 2 and "reply.tool_calls is off" in outcome.said


def test_a_run_that_grades_no_answer_has_no_figure_of_calls(goldgate, serve):
    gold = write_rows("g.jsonl", [{"q": "How many?", "must_all": "25 days"}, {"q": "Book.", "expect_calls": [G]}])
    url = serve(lambda _: reply("", contexts=["You have 25 days."], tool_calls=[G]))
    result = goldgate("run", "qa", "--retrieval-only", "--gold", gold, "--http", url).result
    assert result["retrieval"] == 1 and not {"tools", "forbidden_calls"} & result["metrics"].keys()
