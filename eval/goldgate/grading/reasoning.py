"""Finds the sections of a reply in which a model thinks aloud, which are no part of its answer."""

from __future__ import annotations

import re

_NAME = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reason|reasoning|reflection|scratchpad|analysis|inner_monologue)"
_OPENING = (
    rf"<{_NAME}(?: [^<>\n]{{0,80}})?>|\[(?:think|thinking|thought|reasoning)\]|◁think▷"
    r"|<\|(?:begin_of_thought|start_thinking)\|>|<\|channel\|>analysis"
)
_CLOSING = (
    rf"</{_NAME}>|\[/(?:think|thinking|thought|reasoning)\]|◁/think▷"
    r"|<\|(?:end_of_thought|end_thinking)\|>|<\|channel\|>final(?:<\|message\|>)?"
)
# The first two characters rule out most places, far sooner than trying each tag.
_TAG = re.compile(rf"(?=[<\[◁][/|\w])(?:(?P<opening>{_OPENING})|{_CLOSING})", re.IGNORECASE)


def reasoning_spans(text: str) -> list[tuple[int, int]]:
    """The offsets of each section, with its tags.

    One that is never closed runs to the end. One that was never opened runs from the start, since some chat
    templates put the opening tag in the prompt.
    """
    spans: list[tuple[int, int]] = []
    start = depth = 0
    for tag in _TAG.finditer(text):
        if text.endswith("`", 0, tag.start()) and text.startswith("`", tag.end()):
            continue  # The answer speaks of the tag.
        if tag["opening"]:
            if not depth:
                start = tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                spans.append((start, tag.end()))
        else:
            spans = [(0, tag.end())]
    if depth:
        spans.append((start, len(text)))
    return spans


def without_reasoning(text: str) -> str:
    """The text outside its reasoning sections. A text that has none comes back unchanged."""
    spans = reasoning_spans(text)
    if not spans:
        return text
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), len(text)]
    parts = (text[start:end].strip() for start, end in zip(starts, ends))
    return "\n".join(part for part in parts if part)
