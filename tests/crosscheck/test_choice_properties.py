"""Properties of the readers of choices and final numbers."""

from fractions import Fraction

import pytest

from goldgate.benchmarks.academic._final_number import read_final_number
from goldgate.benchmarks.academic._letters import read_choice

hypothesis = pytest.importorskip("hypothesis")
st = hypothesis.strategies
quick = hypothesis.settings(max_examples=300, derandomize=True, deadline=None, database=None)

PARTS = [
    "A",
    "B",
    "Z",
    "b",
    "(",
    ")",
    "answer is ",
    "Answer:",
    "\\boxed{",
    "####",
    "\n",
    " ",
    ".",
    ",",
    "/",
    "-",
    "0",
    "7",
    "٣",
    "²",
]
soup = st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=12).map("".join)


@quick
@hypothesis.given(soup, st.booleans())
def test_any_reply_gives_an_answer_in_range_or_none(reply, cut_off):
    assert read_choice(reply, ("one", "", "3"), cut_off) in (None, 0, 1, 2)
    assert isinstance(read_final_number(reply, cut_off), (Fraction, type(None)))


@quick
@hypothesis.given(soup, st.sampled_from("ABC"), st.integers(-(10**9), 10**9))
def test_a_closing_statement_decides_whatever_came_before(before, letter, number):
    assert read_choice(f"Well, {before}.\nSo the answer is ({letter}).", ("x", "y", "z")) == "ABC".index(letter)
    assert read_final_number(f"Well, {before}.\nAnswer: {number:,}") == number
