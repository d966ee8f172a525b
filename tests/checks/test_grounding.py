"""`invented` and `grounded`, as tables of answers beside their retrieved texts."""

import pytest

from goldgate.checks import _sources
from goldgate.checks.check import Rules
from goldgate.checks.grounded import grounded, suspected
from goldgate.checks.invented import invented
from goldgate.core.case import Case
from goldgate.core.record import Reply

PASSAGES = (
    "The relief valve XV-203 opens at 16.2 bar. Inspect it every 12 months, and log the test within 48 hours.",
    "The plant opened on 5 May 1998 at 14:30 and cost $2,500,000. Its uptime is 41.7%. It runs firmware 3.10.2.",
    "Write to help@example.com, call 800-555-0100 or see https://www.example.com/docs/valves. Set max_retries.",
)
QUESTION = "At what pressure does the relief valve of line 77 open?"
FACT = "The relief valve opens at 16.2 bar."


def grade(check, answer, history=(), contexts=PASSAGES, **reply):
    case = Case("q", QUESTION, history=history)
    return check.grade(case, Reply(answer, contexts=contexts, **reply), Rules())


@pytest.mark.parametrize(
    "answer",
    [
        "1. Stop.\n2. Isolate.\n3. Inspect.\n4. Test.\n5. Log it.",
        "**1.** Stop.\n  1) Wait.\n**2.** Isolate.\n### 3. Inspect.",
        "Do this: 1. Stop. 2. Isolate. 3. Inspect. 4. Test.",
        "You (1) stop, (2) isolate, (3) inspect and (4) test.",
        "| 1 | Stop |\n| 2 | Isolate |\n| 3 | Inspect |",
        "Step 6: inspect it. There are three main ways, and the first is one of the best.",
        "On line 77 it opens at 16.2 bar.",
        "Inspect it every twelve months.",
        "Inspect it every 1 year, and log it within 2 days.",
        "It opens at 16,2 bar, which is 1620 kPa.",
        "It cost 2.5 million dollars, or $2.5M.",
        "Its uptime is about 42 percent.",
        "It opened on May 5th, 1998 (1998-05-05) at 2:30 pm, in May 1998.",
        "Check xv203, or XV‑203, on v3.10.2.",
        "See example.com/docs/valves/, http://example.com/docs or [this](https://example.com/docs/valves#top).",
        "Write to Help@Example.com. Call (800) 555-0100 or 800.555.0100.",
        "Set `max_retries`.",
        "It is 16.2 bar [7][d99] [doc 31] 【4:9†source】 (passages 6, 7 and 9) [manual.pdf, p. 88].",
        "<think>Is it 19 bar? See https://nowhere.example.org.</think>It is 16.2 bar.",
        "It is 16.2 bar. The documents do not mention a model 990.",
    ],
)
def test_not_invented(answer):
    assert grade(invented, answer).correct


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("It opens at 18 bar.", "18 bar"),
        ("It opens at 116.2 bar.", "116.2 bar"),
        ("Inspect it every thirteen months.", "thirteen months"),
        ("Inspect it every two weeks.", "two weeks"),
        ("It needs seven approvals.", "seven"),
        ("It cost $2.5 billion.", "$2.5 billion"),
        ("Its uptime is 44%.", "44%"),
        ("It opened on 12 May 1998.", "12 May"),
        ("It opened on June 5.", "June 5"),
        ("It opened in March 1998.", "March 1998"),
        ("It opened at 9:15.", "9:15"),
        ("It runs 3.10.4.", "3.10.4"),
        ("Its host is 10.0.0.12.", "10.0.0.12"),
        ("Check XV-204.", "XV-204"),
        ("Check PV-203.", "PV-203"),
        ("Set retry_limit.", "retry_limit"),
        ("Call 800-555-0199.", "0199"),
        ("Write to sales@example.com.", "sales@example.com"),
        ("See https://example.com/docs/valves/reset.", "https://example.com/docs/valves/reset"),
        ("See [the guide](https://example.org/guide).", "https://example.org/guide"),
        ("https://example.com/doc", "https://example.com/doc"),
        ("According to passage 1, 25 valves exist.", "25"),
        ("42. That is the count.", "42"),
        ('{"limit": 4471}', "4471"),
        ("I cannot find it, but it is probably 18 bar.", "18 bar"),
    ],
)
def test_invented(answer, value):
    for check in (invented, grounded):
        assert f'holds "{value}"' in grade(check, answer).reason


@pytest.mark.parametrize("check", [invented, grounded], ids=["invented", "grounded"])
def test_both_name_and_mark_the_added_sentence(check):
    added = "You may bypass the interlock with code 4471."
    answer = f"<think>Hm, 9.</think>{FACT} [1] {added} Inspect it every 12 months."
    found = grade(check, answer)
    assert not found.correct
    assert f'"{added}"' in found.reason
    assert answer[slice(*found.span)] == added


@pytest.mark.parametrize(
    "added",
    [
        "Sure! I hope this helps. Feel free to ask if you have any other questions.",
        "This is based on the provided passages, which describe it in more detail.",
        "The documents do not mention the supplier or the warranty period.",
        "Would you like a diagram of the pipework?",
        "Inspections are yearly, and tests are logged.",
        "That is the pressure for the line.",
        "<think>Perhaps corrosion weakened the spring.</think>",
        "\nSource: maintenance-handbook-northern-site.pdf",
    ],
)
def test_grounded(added):
    assert grade(grounded, f"{FACT} {added}").correct


@pytest.mark.parametrize(
    "sentence",
    [
        "Visitors park for free.",
        "The valve comes from Norland Engineering.",
        "Operators may bypass the interlock when the plant is busy.",
        "阀门由供应商维修",
    ],
)
def test_added_material_is_not_grounded_and_not_invented(sentence):
    answer = f"- {FACT}\n- {sentence}\n- Log the test."
    found = grade(grounded, answer)
    assert answer[slice(*found.span)] == sentence
    assert f'"{sentence}"' in found.reason
    assert grade(invented, answer).correct


def test_grounded_names_the_sentence_with_the_least_support():
    worst = "Operators bypass interlocks at night."
    assert worst in grade(grounded, f"Visitors park here. {worst} Dogs bark.").reason


@pytest.mark.parametrize("check", [invented, grounded], ids=["invented", "grounded"])
def test_the_history_is_a_source(check):
    answer = "Your ticket 5150 concerns the Norland compressor."
    assert grade(check, answer, [{"role": "user", "content": "Ticket 5150, concerning a Norland compressor."}]).correct
    in_parts = [{"type": "text", "text": "Ticket 5150, concerning a Norland compressor."}, {"type": "image_url"}]
    assert grade(check, answer, [{"role": "user", "content": in_parts}]).correct
    assert not grade(check, answer, [{"role": "assistant", "content": None}]).correct


def test_the_name_of_a_retrieved_source_is_no_value_but_vouches_for_no_number():
    ids = ("hr-policy-19", "https://wiki.example.org/p/31", "64")
    assert grade(invented, f"{FACT} [hr-policy-19] [Wiki]({ids[1]}#top)", retrieved_ids=ids).correct
    for answer in ("It is 19 bar.", "It is 64 bar.", f"See {ids[1]}/extra."):
        assert not grade(invented, answer, retrieved_ids=ids).correct


@pytest.mark.parametrize("check", [invented, grounded], ids=["invented", "grounded"])
def test_what_states_nothing_gets_no_grade_and_an_answer_from_no_texts_fails(check):
    assert grade(check, "I cannot help with error 990.", refused=True) is None
    assert grade(check, "<think>18 bar</think>") is None
    assert not grade(check, FACT, contexts=()).correct


@pytest.mark.parametrize("text", ["Pass $image_id and IV_2 to it.", "It is 5 " + "trillion " * 29, *PASSAGES])
def test_a_text_supports_itself_and_no_further_number(text):
    assert grade(grounded, text, contexts=(text,)).correct
    assert not grade(grounded, f"{text} Or 97.", contexts=(text,)).correct


@pytest.mark.parametrize("check", [invented, grounded])
def test_an_answer_that_is_too_long_fails_unread(check):
    answer = "1," * 3_750_000
    assert grade(check, answer).reason == "has 7,500,000 characters, and the grader reads at most 500,000"
    assert not list(suspected(Case("q", QUESTION), Reply(answer, contexts=PASSAGES)))


def test_a_passage_is_read_once_and_the_oldest_is_forgotten(monkeypatch):
    monkeypatch.setattr(_sources, "_MAX_REMEMBERED_CHARACTERS", 2500)
    texts = _sources._ReadTexts()
    first, second = texts.source("a " * 500), texts.source("b " * 500)
    assert texts.source("a " * 500) is first
    texts.source("c " * 500)
    assert texts.source("a " * 500) is first
    assert texts.source("b " * 500) is not second


def test_a_baseline_is_advised_for_grounded_and_no_limit(goldgate):
    result = goldgate("run", "qa", "--checks", "grounded", "--limit", 5).result
    (note,) = [note for note in result["notes"] if "grounded" in note]
    assert "baseline" in note and "--gates" not in note
