"""Which choice a reply picks, and which number it ends on."""

from fractions import Fraction

import pytest

from goldgate.benchmarks.academic._final_number import read_final_number
from goldgate.benchmarks.academic._letters import likeliest, read_choice

CHOICES = ("3", "4", "A triangle", "E. coli")


def letter(reply, choices=CHOICES, cut_off=False):
    place = read_choice(reply, choices, cut_off)
    return None if place is None else "ABCDEFGHIJ"[place]


@pytest.mark.parametrize(
    ("reply", "picked"),
    [
        ("B. 4", "B"),
        ("A looks likely, and so does C. Neither fits, so the answer is (D)", "D"),
        ("A. 3 is too small.\nC. A triangle has three.\nSo the answer is (D).", "D"),
        *[(form, "B") for form in ("B", " B\n", "b", "(b)", "B)", "**B**", "[B]", "B: 4", "B - it is even", "B 4")],
        *[(form, "C") for form in ("Answer: C", "**Answer:** C.", "ANSWER:\nC", '{"answer": "C"}', "answer: c")],
        *[
            (form, "D")
            for form in ("$\\boxed{D}$", "\\boxed{\\text{D}}", "Option D", "I'd go with D.", "<answer>D</answer>")
        ],
        ("The correct option is B.", "B"),
        ("Option C is correct.", "C"),
        ("A is wrong, and B is the right one.", "B"),
        ("The answer is A because it is odd.", "A"),
        ("The answer is A. Wait, no. The answer is C.", "C"),
        ("The answer is B, not A.", "B"),
        ("The answer is B, and C is wrong.", "B"),
        ("The answer is B. If the answer is A, the sum is odd.", "B"),
        ("The answer is B. A tempting wrong answer is C.", "B"),
        ("B. Two and two make four, while (A) is one short.", "B"),
        ("Two and two make four.\n\nB", "B"),
        ("A. 3 is odd\nB. 4 is even\n\nB", "B"),
        ("It must be (C), which has three sides.", "C"),
        ("B\n\nWhat is 1 + 1?\nA. 2\nB. 3\nC. 4\nD. 5\nAnswer: A", "B"),
        ("B\nQuestion: And now?\nAnswer: A", "B"),
        ("4", "B"),
        ("a triangle.", "C"),
        ("The answer is A triangle.", "C"),
        ("E. coli", "D"),
        *[(form, None) for form in ("", "I do not know.", "A good question.", "E", "The answer is E.", "5", "ABCD")],
        *[(form, None) for form in ("A or B", "A, B, C, D", "The answer is A or B.", "Answer: (A) and (C)", "B?")],
        ("A. 3\nB. 4\nC. A triangle\nD. E. coli", None),
        ("A\nB\nC\nD", None),
        ("Either A or B is correct.", None),
        ("The answer is not B.", None),
        ("I don't think the answer is B.", None),
        ("It is not (B).", None),
        ("B is wrong.", None),
        ("The answer is a number.", None),
        ("The answer is Because.", None),
        ("Vitamin C helps.", None),
        ("It could be A or (B).", None),
    ],
)
def test_the_choice_of_a_reply(reply, picked):
    assert letter(reply) == picked


@pytest.mark.parametrize(
    ("reply", "picked"),
    [
        ("B", "B"),
        ("B. 4, since two and", "B"),
        ("Answer: C. It has", "C"),
        ("First look at (A), which", None),
        ("4", None),
    ],
)
def test_a_cut_off_reply_must_have_answered_outright(reply, picked):
    assert letter(reply, cut_off=True) == picked


def test_a_letter_is_a_label_even_where_choices_are_letters():
    assert letter("A", ("B", "A", "O", "AB")) == "A"


def test_the_word_i_is_not_the_ninth_choice():
    many = tuple("0123456789")
    assert [letter(reply, many) for reply in ("I think so.", "Answer: I am unsure", "I", "Answer: I.")] == [
        None,
        None,
        "I",
        "I",
    ]


def test_a_tie_picks_nothing():
    assert [likeliest(scores, "xyz") for scores in ([-2, -1, -3], [-1, -1, -3])] == [1, None]


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("9 * 2 = <<9*2=18>>18\n#### 18", 18),
        ("She sells 9 eggs and makes $18.", 18),
        ("Answer: $1,000.00", 1000),
        ("**Answer:** 18 dollars in 1 day", 18),
        ("The answer is 18. I checked it 2 times.", 18),
        ("The answer is 9 * 2 = 18.", 18),
        ("The answer is 17. No: the answer is 18.", 18),
        ("Final answer:\n$\\boxed{70{,}000}$", 70000),
        ("\\boxed{\\frac{3}{4}}", Fraction(3, 4)),
        ("#### 1. Add them\n2 + 3 = 5", 5),
        ("It falls to -3 degrees.", -3),
        ("He is down −$10", -10),
        ("What is left is 16-3", 3),
        ("What is left is 16 -3", 3),
        ("About 0.5", Fraction(1, 2)),
        ("The answer is 20, not 18.", 20),
        ("It is 20, not 18.", 20),
        ("Answer: 18\n\nQuestion: And 2 more?\nAnswer: 20", 18),
        ("Answer: Let us see. There are 9 eggs, which make 18.", 18),
        ("Answer: She has 16 eggs and eats 7.\nSo she makes $18.", 18),
        ("Answer: 16 - 7 = 9 eggs.\nSo she makes $18.", 18),
        ("The answer is 18 or 20.", None),
        ("The answer is not 18.", None),
        ("I cannot say.", None),
        ("9" * 5000, None),
    ],
)
def test_the_final_number(reply, number):
    assert read_final_number(reply) == number


@pytest.mark.parametrize(
    ("reply", "number"),
    [("so far 18 eggs and", None), ("Answer: 18", None), ("Answer: 18.", None), ("Answer: 18\nLet me check", 18)],
)
def test_a_cut_off_number_may_be_a_step_or_half_written(reply, number):
    assert read_final_number(reply, cut_off=True) == number


@pytest.mark.parametrize(
    ("reply", "picked"),
    [
        ("<think>The answer is A. Or is it, let me che", None),
        ("[THINK]The answer is A.[/THINK]B", "B"),
        ("The answer is B. <reasoning>At first I thought the answer is A.</reasoning>", "B"),
    ],
)
def test_a_letter_in_reasoning_is_no_choice(reply, picked):
    assert letter(reply) == picked


@pytest.mark.parametrize(
    ("reply", "number"), [("<think>The answer is 7, unless", None), ("It is 9. <thinking>Not 7? 8?</thinking>", 9)]
)
def test_a_number_in_reasoning_is_not_final(reply, number):
    assert read_final_number(reply) == number
