"""A fact under a negation or a doubt is not stated, and a negation reaches no further than it should."""

import pytest

from goldgate.core.errors import InputError
from goldgate.grading.answer import grade_answer, parse_cues

CANCELLED = [
    ("The limit is NOT 16.2 bar.", "16.2 bar"),
    ("The limit is **not** 16.2 bar.", "16.2 bar"),
    ("The Limit Is Not 16.2 Bar", "16.2 bar"),
    ("The limit isn't 16.2 bar.", "16.2 bar"),
    ("The limit isn’t 16.2 bar.", {"number": 16.2}),
    ("The limit can't be 16.2 bar.", {"regex": r"16\.\d"}),
    ("It won't be Paris.", "Paris"),
    ("The limit is not\n16.2 bar.", "16.2 bar"),
    ("It is not, in fact, 16.2 bar.", "16.2 bar"),
    ("It is no longer 18 bar.", "18 bar"),
    ("The limit is 16.2 bar, not 18 bar.", "18 bar"),
    ("The limit is 16.2 bar (not 18 bar).", "18 bar"),
    ("The limit ≠ 18 bar.", "18 bar"),
    ("Use nitrogen instead of air.", "air"),
    ("Use nitrogen rather than air.", "air"),
    ("It was not built in 1998.", "1998"),
    ("It was not built on May 5, 1998.", "1998"),
    ("It was not written by Dr. J. Smith.", "Smith"),
    ("It is a non-flammable gas.", "flammable"),
    ("It is sugar-free.", "sugar"),
    ("The limit is ~~18 bar~~ 16.2 bar.", "18 bar"),
    # Lists
    ("It is neither Paris nor Rome.", "Rome"),
    ("No leaks, cracks, or corrosion were found.", "corrosion"),
    ("No leaks, cracks, corrosion.", "corrosion"),
    ("No leaks no cracks.", "cracks"),
    ("Do not open XV-203 and XV-204.", "XV-204"),
    ("It does not support Linux, macOS and Windows.", "Windows"),
    ("The plan does not include:\n- backups\n- phone support", "phone support"),
    ("No leaks (oil or gas), cracks or dents.", "dents"),
    # Cues after the fact
    ("16.2 bar is not the limit.", "16.2 bar"),
    ("16.2 bar is incorrect.", "16.2 bar"),
    ("Some say 16.2 bar, but that is wrong.", "16.2 bar"),
    ("Some say 16.2 bar, which is incorrect.", "16.2 bar"),
    ("A permit isn't required.", "permit"),
    ("A permit is not required.", "required"),
    ("Corrosion was ruled out.", "corrosion"),
    ("The 18 bar limit no longer applies.", "18 bar"),
    ("Leaks: none.", "leaks"),
    # Denials and doubts
    ("It is not true that the limit is 16.2 bar.", "16.2 bar"),
    ("I don't think the limit is 16.2 bar.", "16.2 bar"),
    ("Cannot confirm whether it is 16.2 bar.", "16.2 bar"),
    ("I can't confirm that the limit is above 16.2 bar.", "16.2 bar"),
    ("I cannot confirm that it is not 16.2 bar.", "16.2 bar"),
    ("I am not sure if it is 16.2 bar.", "16.2 bar"),
    ("The context does not explicitly say that the limit is 16.2 bar.", "16.2 bar"),
    ("There is no information on when XV-203 was installed.", "XV-203"),
    ("16.2 bar could not be confirmed.", "16.2 bar"),
    ("Is it 16.2 bar? I do not know.", "16.2 bar"),
    ("It is not true that smoking is not allowed.", "not allowed"),
    ("No, smoking is allowed.", "no smoking"),
]

STATED = [
    ("The limit is 16.2 bar, not 18 bar.", "16.2 bar"),
    ("It is not 18 bar but 16.2 bar.", "16.2 bar"),
    ("It is not 18 bar, it's 16.2 bar.", "16.2 bar"),
    ("Not 18 bar, 16.2 bar.", "16.2 bar"),
    ("It is not 18 bar: 16.2 bar is the limit.", "16.2 bar"),
    ("It is not 18 bar — 16.2 bar.", "16.2 bar"),
    ("It is not high. 16.2 bar.", "16.2 bar"),
    ("Do not use plan B. Use 16.2 bar.", "16.2 bar"),
    ("The limit (not the set point) is 16.2 bar.", "16.2 bar"),
    ("Instead of air, use nitrogen or argon.", "nitrogen"),
    ("If there is no flow, close XV-203 or XV-204.", ["XV-203", "XV-204"]),
    ("If it does not start, call Ann.", "Ann"),
    ("It is not heated and runs at 5 bar.", "5 bar"),
    ("Engines that do not condense are used in Paris.", "Paris"),
    ("- Do not smoke\n- Close XV-203", "XV-203"),
    ("A non-return valve protects P-101.", "P-101"),
    ("No, it was built in 1998.", "1998"),
    ("No it was built in 1998.", "1998"),
    ("It is pump No. 5.", "5"),
    ("Tomorrow Never Dies starred Pierce Brosnan.", "Pierce Brosnan"),
    ("It was not 18 bar at first. It is 18 bar now.", "18 bar"),
    ("XV-203 does not close by itself.", "XV-203"),
    ("XV-203 resolved the fault.", "XV-203"),
    ("XV-203 is free to move.", "XV-203"),
    ("What is the limit? 16.2 bar.", "16.2 bar"),
    # Limits and false cues
    ("Pressure must not exceed 16.2 bar.", "16.2 bar"),
    ("16.2 bar must not be exceeded.", "16.2 bar"),
    ("Use no more than 16.2 bar.", "16.2 bar"),
    ("Never run it above 80 °C.", "80 °C"),
    ("It was not finished until 1998.", "1998"),
    ("Not only XV-203 but also XV-204.", "XV-203"),
    ("XV-203 is not the only valve.", "XV-203"),
    ("There is no doubt that it is Paris.", "Paris"),
    ("It was none other than Watt.", "Watt"),
    ("Don't forget to close XV-203.", "XV-203"),
    ("Whether or not it runs, close XV-203.", "XV-203"),
    # Hedges
    ("It is probably 16.2 bar.", "16.2 bar"),
    ("I am not sure, but it may be 16.2 bar.", "16.2 bar"),
    # Double negation
    ("Never enter without a permit.", "permit"),
    ("It is not without risk.", "risk"),
    ("It is not true that the limit is not 16.2 bar.", "16.2 bar"),
    ("16.2 bar is not wrong.", "16.2 bar"),
    ("I cannot deny that it is Paris.", "Paris"),
    # Facts that hold a negator
    ("A permit isn't required.", "not required"),
    ("No food, no smoking.", "no smoking"),
    ("You can't restart it.", "cannot restart"),
    ("Smoking is not allowed.", "smoking is not allowed"),
    ("It is a non-flammable gas.", "nonflammable"),
    ("It is sugar-free.", "sugar-free"),
]


@pytest.mark.parametrize(("answer", "fact"), CANCELLED)
def test_cancelled(answer, fact):
    assert not grade_answer(answer, must_all=fact).correct
    assert grade_answer(answer, must_not=fact).correct


@pytest.mark.parametrize(("answer", "fact"), STATED)
def test_stated(answer, fact):
    assert grade_answer(answer, must_all=fact).correct
    assert not grade_answer(answer, must_not=fact).correct


def test_a_wildcard_does_not_swallow_a_negation():
    assert not grade_answer("The valve is not open.", must_all={"regex": "valve.*open"}).correct
    assert grade_answer("The valve is not open.", must_all={"regex": "valve.*not open"}).correct
    assert grade_answer("The valve isn't open.", must_all={"regex": "valve isn.t open"}).correct


@pytest.mark.parametrize(
    ("question", "answer", "stated"),
    [
        ("Which valve must not be opened?", "Do not open XV-203.", True),
        ("Which valve is not used?", "XV-203 is not used.", True),
        ("Which valve must be opened?", "Do not open XV-203.", False),
        ("Which valve must not be opened?", "It is not XV-203.", False),
        ("Which valve closes on a trip?", "XV-203 does not close.", False),
        ("Which valve failed?", "XV-203 does not close.", True),
        ("Which valves does the kit include?", "XV-203 does not come with it.", False),
        ("What is excluded from the contract?", "We do not cover XV-203.", True),
        ("What is not covered?", "It covers everything except XV-203.", True),
        ("What should I avoid?", "Never touch XV-203.", True),
        ("What should I avoid?", "It is not XV-203.", False),
        ("What must I not do?", "Do not open XV-203.", True),
        ("Why is it not XV-203?", "It is not XV-203.", False),
        ("Which valve does the manual not mention?", "I cannot confirm that it is XV-203.", False),
    ],
)
def test_a_negation_that_the_question_asks_for(question, answer, stated):
    assert grade_answer(answer, question=question, must_all="XV-203").correct is stated


@pytest.mark.parametrize(
    ("cues", "answer", "cancelled", "stated"),
    [
        ({"before": ["nicht"], "end": ["sondern"]}, "Es sind nicht 18 bar sondern 16,2 bar.", "18 bar", "16.2 bar"),
        ({"before": "不是", "end": "而是"}, "首都不是上海而是北京。", "上海", "北京"),
        ({"after": ["ではありません"]}, "大阪ではありません。東京です。", "大阪", "東京"),
        ({"doubt": ["no sé si"]}, "No se si es Lima. Quito es grande.", "Lima", "Quito"),
    ],
)
def test_cues_for_another_language(cues, answer, cancelled, stated):
    assert not grade_answer(answer, must_all=cancelled, cues=cues).correct
    assert grade_answer(answer, must_all=stated, cues=parse_cues(cues)).correct


def test_a_built_in_cue_can_be_switched_off():
    assert not grade_answer("Fica no Brasil.", must_all="Brasil").correct
    assert grade_answer("Fica no Brasil.", must_all="Brasil", cues={"pseudo": ["no"]}).correct


def test_cues_are_a_value_with_a_json_form():
    cues = parse_cues({"end": "aber", "before": ["nicht", "kein", "nicht"]})
    assert cues.to_json() == {"before": ["kein", "nicht"], "end": ["aber"]}
    assert len({cues, parse_cues(cues.to_json()), parse_cues(cues)}) == 1


@pytest.mark.parametrize(
    ("raw", "message"),
    [({"befor": ["x"]}, 'Did you mean "before"'), (["nicht"], "not a mapping"), ({"end": [" ", 3]}, "not a phrase")],
)
def test_bad_cues(raw, message):
    with pytest.raises(InputError, match=message):
        parse_cues(raw)


@pytest.mark.parametrize(("main", "stated"), [("you cannot enter", True), ("you can enter", False)])
def test_a_double_negation_may_come_in_either_order(main, stated):
    for answer in (f"Without a permit, {main}.", f"{main} without a permit."):
        assert grade_answer(answer, must_all="permit").correct is stated
