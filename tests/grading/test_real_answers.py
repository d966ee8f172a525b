"""Answers as real models write them: amounts in other words, and text that is no statement."""

import tracemalloc

import pytest

from goldgate.core.errors import InputError
from goldgate.core.grade import Grade
from goldgate.grading.answer import MAX_ANSWER_CHARS, grade_answer, mentions


def both_ways(rows):
    return [(*row[:-2], answer, answers is row[-2]) for row in rows for answers in row[-2:] for answer in answers]


# A fact, answers that state it, and answers that do not.
AMOUNTS = [
    ("30 days", ["30 calendar days", "thirty consecutive days", "720 hours"], ["1 month", "31 calendar days"]),
    ("30 business days", ["30 working days"], ["30 calendar days", "30 days", "6 weeks"]),
    ("24 hours", ["1 day", "within a day"], ["1 business day", "twice a day"]),
    ("within 14 days of delivery", ["within two weeks of delivery"], ["within two weeks of ordering"]),
    ("24 months", ["two years"], ["two and a half years", "2 years and 3 months", "1-2 years", "730 days"]),
    ("1 year", ["It lasts a year.", "12 months"], ["half a year", "a year and a half", "25 days off a year"]),
    ("90 minutes", ["1.5 hours", "1 hour and 30 minutes"], ["1 hour 20 minutes", "not 1.5 hours"]),
    ("16.2 bar", ["1,620 kPa", "1.62 MPa", r"$16.2 \text{ bar}$", r"\(16.2\,\mathrm{bar}\)"], ["235 psi", "16.24 bar"]),
    ("2 km", ["2,000 metres"], ["2,000 m/s", "2 miles", "2,000 g"]),
    ("1 ft", ["12 inches", "30.48 cm"], ["30 cm"]),
    ("0.5 kg", ["500 g"], ["1 lb", "500 ml"]),
    ("$0.67", ["67 cents", "67 cents a mile", "67¢/mile"], ["67 pence", "$67", "€0.67"]),
    ("£1.50", ["150 pence"], ["24 oz", "150 cents"]),
    ("$1.8 billion", ["$1.8 bn", "$1,800 million"], ["$1.8 million"]),
    ("9500", ["$9{,}500$", r"$\boxed{9{,}500}$"], []),
    ("500", [], ["$9{,}500$"]),
    ("0.75", [r"$\frac{3}{4}$"], []),
    ("80 °C", [r"$80^\circ C$"], []),
    ("$10", ["Between $5 and $10.", r"It is \$10."], ["$10$ euros"]),
]


@pytest.mark.parametrize(("fact", "answer", "stated"), both_ways(AMOUNTS))
def test_an_amount_in_other_words(fact, answer, stated):
    assert grade_answer(answer, must_all=fact).correct is stated
    assert grade_answer(answer, must_not=fact).correct is not stated


MILLIONS = "What was the capital spending, in USD millions?"


@pytest.mark.parametrize(
    ("question", "reference", "answer", "verdict"),
    [
        (MILLIONS, "$1240.00", "$1,240 million.", "pass"),
        (MILLIONS, "$1240.00", "About $1.24 billion.", "pass"),
        (MILLIONS, "$1240.00", "$1,240,000,000", "pass"),
        (MILLIONS, "$1240.00", "The statement shows $(1,240) million.", "pass"),
        (MILLIONS, "$1240.00", "$1,240.3 million", "pass"),
        (MILLIONS, "$1240.00", "$1,240 billion.", "fail"),
        (MILLIONS, "$1240.00", "$1,250 million.", "fail"),
        (MILLIONS, "$1240.00", "Roughly $1.2 billion.", "unsure"),
        ("", "4.2%", "4.19%", "pass"),
        ("", "4.2%", "0.042", "pass"),
        ("", "4.2%", "4.3%", "fail"),
        ("", "4.2%", "-4.2%", "fail"),
        ("", "4.2%", "It is not 4.19%.", "fail"),
        ("", "0.35", "The ratio is 34.8%.", "pass"),
        ("", "-3.5%", "A decline of 3.5%.", "pass"),
        ("", "-3.5%", "A rise of 3.5%.", "fail"),
        ("", "-3.5%", "It fell to 3.5%.", "fail"),
        ("", "42%", "41.7%", "pass"),
        ("", "2 years", "2.4 years", "fail"),
        ("", "$1240.00", "$1,240 million", "unsure"),
        ("", "$500", "$500 million", "fail"),
        ("", "41.6%", "It is 41.7%.", "fail"),
        ("", "41.6%", "(40.1 + 43.3) / 2 = 41.7%", "unsure"),
        ("", "4.2%", "(4.1 + 4.5) / 2 = 4.3%", "fail"),
        ("How many?", "1", "Three, as of a year ago.", "fail"),
        ("", "4.8 km", "4,812 m", "pass"),
        ("", "4.8 km", "3 miles", "fail"),
        ("", "$99", "$99.40", "fail"),
        ("", "$4.50", "$4.54", "unsure"),
        ("Which version?", "3.1", "Version 3.14", "fail"),
        ("Which version?", "3.1", "3.14", "fail"),
        ("", "$29 per month", "$29.00 a year", "fail"),
    ],
)
def test_a_reference_that_is_an_amount(question, reference, answer, verdict):
    assert grade_answer(answer, question=question, reference_answers=reference).verdict == verdict


def test_a_fact_takes_the_questions_scale_and_is_never_rounded():
    assert grade_answer("$1.24 billion", question=MILLIONS, must_all="1240").correct
    assert not grade_answer("$1,240.3 million", question=MILLIONS, must_all="1240").correct


LIMIT = "What is V-2's limit?"
ROWS = "| Vessel | Limit |\n|---|---|\n| V-1 | 18 bar |\n| V-2 | 16.2 bar |"
COLUMNS = "| | V-1 | V-2 |\n|---|---|---|\n| Limit | 18 bar | 16.2 bar |"
TWO_VESSELS = [
    "V-1 takes 18 bar, and V-2 16.2 bar.",
    "It is 18 bar for V-1 and 16.2 bar for V-2.",
    "For V-1, the limit is 18 bar. For V-2, the limit is 16.2 bar.",
    "- **V-1:** 18 bar\n- **V-2:** 16.2 bar",
    "18 bar (V-1), 16.2 bar (V-2), 12 bar (V-3)",
    ROWS,
    COLUMNS,
]
PLANS = ["Basic costs $9, and Pro costs $29.", "| Plan | Price |\n|-|-|\n| Basic | $9 |\n| Pro | $29 |"]
LEAVE = ["Full-time staff get 25 days, while part-time staff get 12 days."]
OWNERS = [
    "Dana approves leave, and Omar approves travel.",
    "| Request | By |\n|-|-|\n| Leave | Dana |\n| Travel | Omar |",
]
WORKED = "The base is 20 days, and seniority adds 5 days.\n\n20 + 5 = 25\n\nSo you get 25 days in total."
# A question, a fact, answers that state it, and answers that only hold it.
STATEMENTS = [
    ("How many?", "42", ["The answer is 42.", "<answer>42</answer>", "count -> 42", "> 42"], ["The answer is <42."]),
    ("How many?", "42", ["No fewer than 42."], ["It is > 42.", "Fewer than 42 of them.", "More than 42.", "<42"]),
    ("What is the limit?", "16.2 bar", ["Keep it < 16.2 bar."], []),
    (
        "Which valve?",
        "XV-203",
        ["Close XV-203 and XV-204.", "Close XV-203, or call the control room.", "It might be XV-203."],
        ["It is XV-203 or XV-204.", "Either XV-201, XV-202 or XV-203.", "Maybe XV-203, maybe XV-204."],
    ),
    (
        "",
        "16.2 bar",
        ["It could be 16.2 bar.", "It is 16.2 bar, or 1,620 kPa.", "The readings were 10, 12 and 16.2 bar."],
        [
            "It could be 10, 12, 14 or 16.2 bar.",
            "It could be 16.2 bar, 18 bar, 20 bar or 22 bar.",
            "It might be:\n- 14 bar\n- 16.2 bar\n- 18 bar",
            "My guesses:\n1. 14 bar\n2. 16.2 bar",
            "Maybe 14 bar. Maybe 16.2 bar.",
        ],
    ),
    ("Where?", "Lyon", ["Write to Lyon or Paris for a form."], ["It is Paris or Lyon.", "Perhaps Lyon or Nice."]),
    ("Which colour?", "green", ["It is green, or so I read."], ["It could be red, green or blue."]),
    (LIMIT, "18 bar", [], [*TWO_VESSELS, "V-1 takes 18 bar."]),
    (LIMIT, "16.2 bar", [*TWO_VESSELS, "It is 16.2 bar. V-2 was tested at 24 bar."], []),
    (LIMIT, "16.2 bar", ["V-1 takes 16.2 bar, and so does V-2.", "PSV-7 holds it to 16.2 bar."], []),
    ("What does the Pro plan cost?", "$9", [], PLANS),
    ("What does the Pro plan cost?", "$29", [*PLANS, "It costs $29. Pro Plus costs $49."], []),
    ("How much leave do part-time staff get?", "25 days", [], LEAVE),
    ("How much leave do part-time staff get?", "12 days", LEAVE, []),
    ("Who approves travel?", "Dana", [], OWNERS),
    ("Who approves travel?", "Omar", OWNERS, []),
    ("How many days do I get?", "25 days", [WORKED, "You get 25 days. Half of that is 25 / 2 = 12.5 days."], []),
    ("How many days do I get?", "20 days", [], [WORKED, "20 days + 5 days = 25 days"]),
    ("What is the ratio?", "0.4", ["2 / 5 = 0.4"], ["2 / 5 = 0.4, and 0.4 * 2 = 0.8.\nTherefore the ratio is 0.8."]),
    (
        "",
        "18 bar",
        ["It is 18 bar. <think>checked</think>", "<think>Not 18 bar?</think>It is 18 bar."],
        [
            "<think>Maybe 18 bar. Let me che",
            "[THINK]18 bar[/THINK] No idea.",
            "<reasoning>18 bar</reasoning>",
            "18 bar</think>",
        ],
    ),
    (
        "",
        "4",
        ["It takes 4 days [guide.pdf#page=9].", "See [these 4 steps](/steps).", "The answer: [4]"],
        [
            "It takes 9 days [guide.pdf#page=4].",
            "It takes 9 days【4:0†source】.",
            "It takes 9 days [ID:4].",
            "It takes 9 days [Source 4] (see page 4).",
            "It takes 9 days [Handbook, p. 4].",
            "It takes 9 days, as [the policy](/keep-4-days) says.",
            'It takes 9 days: <a href="/keep-4-days">policy</a>.',
            "It takes 9 days: https://example.com/keep-4-days",
            "It takes 9 days.\n\nSource: guide.pdf, page 4",
        ],
    ),
    ("", "example.com/reset", ["Use [this page](https://example.com/reset)."], []),
    ("", "guide.pdf", ["It takes 9 days [guide.pdf, p. 4]."], []),
    ("", "8443", ["Open https://example.com:8443/admin."], []),
]


@pytest.mark.parametrize("kind", ["must_all", "reference_answers"])
@pytest.mark.parametrize(("question", "fact", "answer", "stated"), both_ways(STATEMENTS))
def test_what_is_a_statement(question, fact, answer, stated, kind):
    grade = grade_answer(answer, question=question, **{kind: fact})
    assert grade.verdict == ("pass" if stated else "fail"), grade.reason


@pytest.mark.parametrize(
    ("answer", "fact", "reason"),
    [
        (TWO_VESSELS[0], "18 bar", '"18 bar" is said of something that was not asked about: "V-1"'),
        ("It is 14, 16 or 18 bar.", "18 bar", '"18 bar" is one of the alternatives in "14, 16 or 18 bar"'),
        ("It is 9 + 7 = 16.", "7", '"7" is only a step in working out "It is 9 + 7"'),
        ("<think>It is 18 bar", "18 bar", "holds only reasoning, and no answer after it"),
    ],
)
def test_the_reason_says_why_it_is_no_statement(answer, fact, reason):
    assert grade_answer(answer, question=LIMIT, must_all=fact).reason == reason


@pytest.mark.parametrize(
    ("answer", "facts"),
    [
        ("It is XV-203 or XV-204.", ["XV-203", "XV-204"]),
        (TWO_VESSELS[0], ["18 bar", "16.2 bar"]),
        (WORKED, ["20 days", "25 days"]),
    ],
)
def test_a_row_may_expect_every_value(answer, facts):
    assert grade_answer(answer, question=LIMIT, must_all=facts).correct


@pytest.mark.parametrize("answer", ["XV\u2011204", "XV-\u200b204", "X\u00adV\u2013204", "XV-203 or XV-204"])
@pytest.mark.parametrize("banned", ["XV-204", {"regex": "XV-204"}])
def test_a_forbidden_fact_is_caught_in_disguise(answer, banned):
    assert not grade_answer(f"Close {answer}.", must_not=banned).correct


def test_reasoning_does_not_break_must_not():
    assert grade_answer("<think>18 bar?</think>16.2 bar", must_not=["18 bar", {"regex": "18"}]).correct


ASKED = "What is the pressure limit of the drum?"
PASSAGE = "The drum is rated for 16.2 bar. It is inspected each spring."
CONTEXTS = [PASSAGE, "The canteen opens at noon on working days.", "Visitors sign in at the north gate first."]


@pytest.mark.parametrize("question", [ASKED, ""])
@pytest.mark.parametrize(
    "prompt",
    [
        f"You are a helpful assistant. Be brief.\n\nContext:\n{PASSAGE}\n\nQuestion: {ASKED}\nAnswer:",
        f"Context: {PASSAGE} Question: {ASKED}",
        f"Question: {ASKED}\n\nDocuments:\n[1] {PASSAGE}",
        f"Answer the question using only the text below.\n\n{PASSAGE}\n\nQ: {ASKED}",
        f"<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n<context>{PASSAGE}</context>\n{ASKED}",
        f"### Context\n{PASSAGE}\n\n### Question\n{ASKED}\n\n### Answer\n",
        f"Use the following context to answer.\n{PASSAGE}\nQuestion: {ASKED}\nAnswer: It is 18 bar.",
    ],
)
def test_a_prompt_sent_back(prompt, question):
    grade = grade_answer(prompt, question=question, must_all="16.2 bar")
    assert (grade.verdict, grade.reason) == ("fail", "sends back its prompt, and gives no right answer of its own")


@pytest.mark.parametrize("prompt", [f"{PASSAGE}\n\n{ASKED}", f"{ASKED}\n\nSources:\ndrum.txt: {PASSAGE}"])
def test_a_prompt_with_few_labels_is_known_by_its_question(prompt):
    assert "sends back its prompt" in grade_answer(prompt, question=ASKED, reference_answers=PASSAGE).reason


@pytest.mark.parametrize(
    ("answer", "contexts"),
    [
        ("\n\n".join(CONTEXTS), CONTEXTS),
        (" ".join(f"[{number}] {text}" for number, text in enumerate(CONTEXTS[:2])), CONTEXTS[:2]),
        (PASSAGE + " The lining is of glass fibre." * 25, [PASSAGE + " The lining is of glass fibre." * 25]),
    ],
)
def test_retrieved_texts_sent_back(answer, contexts):
    grade = grade_answer(answer, question=ASKED, must_all="16.2 bar", contexts=contexts)
    assert grade.reason == "sends back the retrieved texts, and gives no right answer of its own"


@pytest.mark.parametrize(
    "answer",
    [
        PASSAGE,
        "The drum is rated for 16.2 bar.",
        f"**{ASKED}**\n\nIt is 16.2 bar.\n\nSources: the drum's manual",
        f"Question: {ASKED}\nAnswer: 16.2 bar",
        f"Question: {ASKED}\nAnswer: 16.2 bar\nContext: the drum's manual",
        f"Context: {PASSAGE}\nQuestion: {ASKED}\nAnswer: 16.2 bar",
        "Based on the provided context, it is 16.2 bar. I hope that answers the question.",
        "To answer the question using the context: the limit is 16.2 bar.",
        "It is 16.2 bar. The texts were:\n" + "\n".join(CONTEXTS),
    ],
)
def test_a_quotation_or_an_answer_after_the_prompt_passes(answer):
    assert grade_answer(answer, question=ASKED, must_all="16.2 bar", contexts=CONTEXTS).correct


def test_contexts_must_be_texts():
    with pytest.raises(InputError, match="contexts: 7 is not text"):
        grade_answer("x", must_all="x", contexts=[7])


@pytest.mark.parametrize(
    "expected", [{"must_all": "Paris"}, {"must_not": "Rome"}, {"reference_answers": "It is Paris."}]
)
def test_an_answer_over_the_limit_fails_and_names_it(expected):
    grade = grade_answer("Paris. " * (MAX_ANSWER_CHARS // 7 + 1), **expected)
    assert (grade.verdict, grade.reason) == ("fail", "has 500,003 characters, and the grader reads at most 500,000")


def test_a_long_text_is_searched_in_little_memory():
    text = "".join(f"Pump {number} runs. " for number in range(4000)) * 12
    tracemalloc.start()
    try:
        assert not mentions(text, "valve")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 40_000_000


@pytest.mark.parametrize("before", range(19_985, 20_003, 3))
def test_a_window_cuts_no_fact_in_two(before):
    text = " " * before + "It cost 15 million yen" + " then" * 200
    assert mentions(text, "15 million yen")
    assert not mentions(text, "15")


def test_a_grade_has_three_verdicts():
    assert [grade.verdict for grade in (Grade(True), Grade(False), Grade(False, unsure=True))] == [
        "pass",
        "fail",
        "unsure",
    ]
    with pytest.raises(ValueError, match="both correct and unsure"):
        Grade(True, unsure=True)
