"""Facts as chat assistants state them, correct them and cite them. Model-written and model-labelled."""

import pytest

from goldgate.grading.answer import grade_answer

CASES = {
    ("What is T-2's volume?", "40 litres"): [
        ("T-1 and T-2 hold 25 litres and 40 litres, respectively.", True),
        ("T-1 and T-2 hold 40 litres and 25 litres, respectively.", False),
        ("| Tank | Volume (litres) |\n|-|-|\n| T-1 | 25 |\n| T-2 | 40 |", True),
        ("| Tank | Volume (litres) |\n|-|-|\n| T-1 | 40 |\n| T-2 | 25 |", False),
        ("| Tank | Volume (gallons) |\n|-|-|\n| T-1 | 25 |\n| T-2 | 40 |", False),
        ("It holds 40 litres. Sorry, my mistake: it is 45 litres.", False),
        ("The label suggests 40 litres, but it is actually 45 litres.", False),
        ("The label suggests 45 litres, but it is actually 40 litres.", True),
        ("It holds 40 litres. With the pipes, it is actually 45 litres.", True),
        ("If it were 40 litres, it would be too small. It holds 60 litres.", False),
        ("Source: tanks.pdf says that it holds 40 litres.", True),
    ],
    ("What is the copay?", "$80"): [
        ("The copay is $20 and the annual family maximum is $80.", False),
        ("It is $80 or $60 if you book online.", True),
    ],
    ("Which damper opens in a fire?", "FD-7"): [
        ("FD-8 opens, while FD-7 stays shut.", False),
        ("FD-7 opens, while FD-8 stays shut.", True),
    ],
    ("How many seats?", "3"): [
        ("You get 8 seats (Source 3).", False),
        ("You get 8 seats.\n\n**Sources:**\n- plans.pdf, page 3\n- faq.md", False),
        ("Sources:\n- plans.pdf\n\nYou get 3 seats.", True),
    ],
    ("How long is the break?", "30 minutes"): [("Half an hour.", True), ("Half a day.", False)],
    ("Where do I write?", "it@example.com"): [("Write to it@example.com or desk@example.com.", True)],
    ("How do I reach you?", "555-0142"): [("[Call us](tel:555-0142)", True)],
    ("Which document has the rules?", "Leave Policy"): [("See [Leave Policy.pdf].", True)],
    ("What do I get?", "paid leave"): [("A laptop [paid leave.pdf].", False)],
}


@pytest.mark.parametrize(
    ("question", "fact", "answer", "stated"), [(*row, *case) for row, cases in CASES.items() for case in cases]
)
def test_a_fact_in_a_chat_answer(question, fact, answer, stated):
    grade = grade_answer(answer, question=question, must_all=fact)
    assert grade.correct == stated, grade.reason


def test_a_corrected_value_still_breaks_must_not():
    assert not grade_answer("It is 40 litres. Correction: 45 litres.", must_not="40 litres").correct
