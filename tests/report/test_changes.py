"""Reports of the daily loop: answers that changed since a baseline, partial runs, and turns of a conversation."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from calling import gold_rows, write_rows
from goldgate.report.changes import differences
from goldgate.report.render import FORMATS, render
from goldgate.report.scorecard import scorecard

LONG = "As the handbook explains at some length. " * 11


@pytest.fixture
def qa(goldgate):
    """Grades answers from a file. Those that are not given are right."""

    def run(answers, *flags, rows=None):
        rows = rows or gold_rows()
        said = {row["qid"]: f"The code is {1000 + n}." for n, row in enumerate(rows, 1)} | answers
        write_rows(Path("said.jsonl"), [{"qid": qid, "answer": answer} for qid, answer in said.items()])
        gold = write_rows(Path("g.jsonl"), rows)
        return goldgate("run", "qa", "--gold", gold, "--predictions", "said.jsonl", *flags).result

    return run


@pytest.fixture
def compared(goldgate, qa):
    before = qa({"q2": f"{LONG}It is 7.", "q9": "It is 9."})
    wrong = {f"q{n}": "The code is 7." for n in (1, 3, 4, 6, 7, 8, 11, 12, 13)}
    now = qa({**wrong, "q1": "The <b> ```\n``` is 7, @team.", "q2": f"{LONG}It is 1002.", "q9": "It is 9."})
    return goldgate("compare", before["run_id"], now["run_id"]).result


@pytest.mark.parametrize(
    ("before", "now", "marked"),
    [
        ("The limit is 16.2 bar.", "The limit is 16.25 bar.", [("16.2", "16.25")]),
        ("It is allowed.", "It is not allowed.", [("", "not")]),
        ("One,  two.\n", "One,\ntwo. ", []),
        ("保証は二年です", "保証は三年です", [("二", "三")]),
        ("", "Yes.", [("", "Yes.")]),
    ],
)
def test_differences(before, now, marked):
    pieces = differences(before, now)
    assert [(old.strip(), new.strip()) for old, new, differs in pieces if differs] == marked
    assert ["".join(side) for side in list(zip(*pieces))[:2]] == [before, now]


def test_the_page_has_each_change_once_with_both_answers(compared):
    cards = re.findall("<article data.*?</article>", page := render("html", compared, None, False), re.S)
    assert len(cards) == 10 and "Got better" not in page
    assert "<dd>The code is <del>1003</del>.</dd>" in page and "<dd>The code is <ins>7</ins>.</dd>" in page
    assert "got better" in cards[-1] and f"{LONG}It is <ins>1002</ins>." in cards[-1]
    assert "&lt;b&gt;" in cards[0] and "<b>" not in page


def test_the_comment_has_the_verdict_first_and_the_answers_folded(compared):
    shown, folded = render("markdown", compared, None, False).split("<details", 1)
    assert "went from" in shown and " `goldgate bless RUN --force-regen`." in shown and "The code is" not in shown
    assert "```diff\n- The code is 1001.\n+ The <b> ``` ``` is 7, @team.\n```" in folded
    assert re.search(r"\n- \.\.\..{80,120}It is 7\.\n\+ \.\.\..*It is 1002\.\n", folded)
    assert re.findall(" open><summary>(\\w+)", folded) == ["Changes"]


@pytest.mark.parametrize("form", FORMATS)
def test_a_redacted_comparison_has_only_ids(compared, form):
    text = render(form, compared, None, True)
    assert "q11" in text and not re.search("code is|code of|handbook", text)


def test_a_partial_run_says_so_at_the_top(qa):
    whole, part = qa({}), qa({}, "--only", "q1,q2")
    notice = "PARTIAL RUN (--only q1,q2)"
    assert scorecard(part).strip().splitlines()[1].startswith(notice)
    for redact in (False, True):
        page, comment, xml = (render(form, part, None, redact) for form in FORMATS)
        assert f'<body><p class="partial">{notice}' in page
        assert notice in comment.split("\n\n")[1]
        assert notice in ElementTree.fromstring(xml).find(".//testcase/skipped").get("message")
    assert not any("PARTIAL" in render(form, whole, None, False) for form in FORMATS)


def test_a_missed_turn_is_shown_after_the_messages_before_it(qa):
    history = [{"role": ("user", "assistant")[n % 2], "content": f"Zebra <i>{n}"} for n in range(6)]
    rows = [row | {"history": history} for row in gold_rows(2)]
    result = qa({"q1": "It is 7."}, "--gates", "accuracy=1", rows=rows)
    shown = {"terminal": scorecard(result), **{form: render(form, result, None, False) for form in FORMATS}}
    for form, first in {"terminal": 4, "markdown": 2, "html": 0, "junit": 0}.items():
        assert re.search(r"(?s)user.*Zebra \S*4.*assistant.*Zebra \S*5.*code of item 1.*It is 7", shown[form])
        assert re.search(r"Zebra \D*(\d)", shown[form])[1] == str(first)
        assert (f"{first} earlier messages" in shown[form]) is bool(first)
    assert "<i>" not in shown["html"]
    assert not any("Zebra" in render(form, result, None, True) for form in FORMATS)


def test_the_terminal_shows_an_answer_once_for_its_several_misses(qa):
    result = qa({"q1": "It is 7."}, "--gates", "accuracy=1", rows=gold_rows(2))
    wrong = next(miss for miss in result["misses"] if miss["qid"] == "q1")
    other = wrong | {"kind": "polite", "expected": "", "reason": "polite: says no please"}
    text = scorecard({**result, "misses": [other, wrong], "misses_total": 2})
    assert text.count("It is 7.") == 1 and re.search(r"(?s)expected.*1001.*also +polite: says no please", text)
