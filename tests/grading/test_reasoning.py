"""What is left of a reply without its reasoning."""

import pytest

from goldgate.grading.reasoning import without_reasoning


@pytest.mark.parametrize(
    ("reply", "left"),
    [
        (" It is 9 bar. ", " It is 9 bar. "),
        ("<think>Perhaps 7.</think>\nIt is 9.", "It is 9."),
        ("It is 9. <think>checked</think>", "It is 9."),
        ("It is 9. <Thinking>Or 7?</Thinking> Ask Dana.", "It is 9.\nAsk Dana."),
        ("<think>Perhaps 7, let me lo", ""),
        ("Perhaps 7.</think>It is 9.", "It is 9."),
        ("[THINK]Perhaps 7.[/THINK]It is 9.", "It is 9."),
        ("<reasoning>7 <reflection>or 8</reflection> or 6</reasoning>It is 9.", "It is 9."),
        ("<|begin_of_thought|>7<|end_of_thought|>It is 9.", "It is 9."),
        ("<|channel|>analysis<|message|>7<|end|><|channel|>final<|message|>It is 9.", "It is 9."),
        ("◁think▷7◁/think▷It is 9.", "It is 9."),
        ("Wrap it in a `<think>` tag.", "Wrap it in a `<think>` tag."),
        ("I think it is <9.", "I think it is <9."),
    ],
)
def test_reasoning_is_left_out(reply, left):
    assert without_reasoning(reply) == left
