"""What holds for any answer, and for any pattern."""

import re

import pytest

from goldgate.core.pattern import compile_pattern, find_spans
from goldgate.grading.answer import grade_answer, mentions
from goldgate.grading.negation.cues import BUILT_IN

hypothesis = pytest.importorskip("hypothesis")
st = hypothesis.strategies

seeded = hypothesis.settings(max_examples=300, derandomize=True, database=None, deadline=None)

CUES = sorted({" ".join(word.split("/")[0] for word in cue.split()) for cue in ",".join(BUILT_IN.values()).split(",")})
WORDS = """is was that which it I the a A and or of to per Yes No Not May 5 5th 0 16.2 1,200 1998 3:30 pm 1/2 -5 1e9
    one hundred half minus bar km $ % °C ² v2.4 XV-203 Mary West use can't isnt free 北 万 二 é ﬁ ½ İ &amp; <b>"""
GAPS = [" ", " ", " ", "", ", ", ". ", "? ", ": ", ":\n- ", "\n", " (", ") ", "-", "/", '"', "~~", " | ", "\u200b"]
pieces = st.one_of(st.sampled_from(WORDS.split()), st.sampled_from(CUES), st.text(max_size=2))
texts = st.lists(st.tuples(pieces, st.sampled_from(GAPS)).map("".join), max_size=12).map("".join)
facts = texts.map(lambda text: text[:25]).filter(str.strip)


@seeded
@hypothesis.given(texts, facts, texts, texts, st.sampled_from(["must_all", "must_not", "reference_answers"]))
def test_any_answer_gets_one_verdict_with_a_span_inside_it(before, fact, after, question, kind):
    answer = before + fact + after
    grade = grade_answer(answer, question=question, **{kind: fact})
    assert grade.reason
    assert kind == "reference_answers" or not grade.unsure
    assert grade.span is None or 0 <= grade.span[0] < grade.span[1] <= len(answer)
    grade_answer(question, question=answer, **{kind: fact})
    assert grade_answer(answer, question=question, **{kind: fact}) == grade


@seeded
@hypothesis.given(texts, facts, texts)
def test_a_stated_fact_breaks_must_not_and_is_mentioned(before, fact, after):
    answer = f"{before} {fact} {after}"
    stated = grade_answer(answer, must_all=fact).correct
    # A guess, a bound or a step in a sum is no statement, and still breaks must_not.
    assert not (stated and grade_answer(answer, must_not=fact).correct)
    assert mentions(answer, fact) or not stated


@seeded
@hypothesis.given(st.integers(-(10**9), 10**9), st.integers(-(10**9), 10**9))
def test_a_number_states_itself_and_no_other(said, expected):
    assert grade_answer(f"It is {said:,} bar.", must_all=f"{said} bar").correct
    for kind in ("must_all", "reference_answers"):
        assert grade_answer(f"It is {said:,} bar.", **{kind: f"{expected} bar"}).correct is (said == expected)


atoms = st.sampled_from(["a", "B", "ab", ".", "[ab]", r"\w", " ", r"\b", "^", "$", "(?<=a)", "(?<!b|a)"])
SHAPES = ["{}{}", "(?:{}|{})", "({})*{}", "({})+?{}", "({}){{1,3}}{}", "({})?{}", "(?={}){}", "(?!{}){}", "(?-i:{}){}"]
patterns = st.recursive(atoms, lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner), max_leaves=6)


@seeded
@hypothesis.given(patterns, st.text("abAB \n", max_size=10))
def test_a_pattern_finds_what_re_finds(pattern, text):
    try:
        compile_pattern(pattern)
    except ValueError:
        hypothesis.reject()
    assert list(find_spans(pattern, text)) == [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)]
