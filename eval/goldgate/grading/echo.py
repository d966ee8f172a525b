"""Finds where an answer only sends back its prompt, or the texts that were retrieved for it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .matching import Span

# The most characters of whole retrieved texts that still count as a quotation.
QUOTATION_CHARS = 600

_LABEL = r"(?:^|(?<=[.?!\"'] ))[#*\[ \"]{{0,6}}(?:{})[*\]\"]{{0,2}} ?(?::|$)"
_INSTRUCTION = re.compile(
    r"\byou are an? (?:[\w-]+ ){0,4}(?:assistant|chatbot|bot)\b"
    r"|\b(?:answer|respond to) (?:the |this )(?:[\w']+ )?(?:question|query)s? (?:based|using|only|from|below|at the)\b"
    r"|\b(?:use|using|given|from) (?:only )?the (?:following|provided|given) (?:\w+ ){0,3}(?:context|documents|sources)"
    r"(?: below)?,? (?:to )?answer\b"
    r"|\banswer (?:only )?(?:using|from|based on) (?:only )?the (?:\w+ )?(?:context|documents|sources|passages)\b"
    r"|\bif you (?:don't|do not) know the answer\b|\bcontext information is below\b"
)
_TEMPLATE = re.compile(r"<\|(?:im_start|start_header_id)\|>(?:system|user)|<\|(?:system|user)\|>|\[inst\]|<<sys>>")
_CONTEXT = re.compile(
    _LABEL.format(r"(?:retrieved |relevant )?(?:contexts?|documents|passages?|excerpts)") + "|<(?:context|documents)>",
    re.MULTILINE,
)
_QUESTION = re.compile(_LABEL.format(r"(?:user )?(?:question|query)|q|user|human") + "|<question>", re.MULTILINE)
_ANSWER = re.compile(
    _LABEL.format(r"(?:helpful |final )?answer|a|assistant|response")
    + r"|\[/inst\]|<\|assistant\|>|\|>assistant(?:<\|end_header_id\|>)?",
    re.MULTILINE,
)
_SOURCES_NEXT = re.compile(r"\W{0,8}sources:")
_WORD = re.compile(r"\w+")
# Shorter texts hold no prompt with a passage in it.
_LEAST_CHARS = 40
_RUN_WORDS = 5
_COPIED_SHARE = 0.8


def prompt_span(answer: str, question: str) -> Span | None:
    """The prompt at the head of an answer. What follows its last "Answer:" is the model's own."""
    if len(answer) < _LEAST_CHARS:
        return None
    # Offsets must survive, and one capital letter grows when it is lowered.
    text, asked = answer.replace("İ", "i").lower(), question.strip().lower()
    asked_at = text.rfind(asked) if len(asked.split()) > 2 else -1
    if asked_at > 0 and text[max(asked_at - 3, 0) : asked_at].rstrip(" ")[-1:].isalnum():
        asked_at = -1  # A sentence of the answer ends in the question's words.
    if asked_at < 0 and not any(mark in text for mark in ":<[#") and "answer" not in text:
        return None
    instruction = _last_end(_INSTRUCTION, text) or _last_end(_TEMPLATE, text)
    context = _last_end(_CONTEXT, text)
    asking = max(_last_end(_QUESTION, text), asked_at + len(asked) if asked_at >= 0 else 0)
    replies = [label.end() for label in _ANSWER.finditer(text)]
    reply = replies[-1] if replies else 0
    if asked_at >= 0 and _SOURCES_NEXT.match(text, asking):
        context = asking
    signs = [end for end in (instruction, context, asking) if end]
    # A reply may lay itself out as question, answer and context. A prompt has no answer before its context.
    if len(signs) > 1 and (instruction or not asking < reply < context):
        first_reply = next((end for end in replies if end >= max(instruction, context)), 0)
        return 0, (reply if reply >= max(signs) else first_reply) or len(answer)
    left_open = not _WORD.search(text, reply if reply >= asking else asking)
    if signs and left_open and (reply or (asked_at >= _LEAST_CHARS and asking)):
        return 0, len(answer)
    return None


def _last_end(pattern: re.Pattern[str], text: str) -> int:
    return max((match.end() for match in pattern.finditer(text)), default=0)


def context_spans(answer: str, contexts: Sequence[str], allowed_chars: int) -> list[Span]:
    """The retrieved texts that an answer copies, if that is more than a quotation: three, both of two, or much text."""
    texts = {text for text in contexts if text.strip()}
    # A text of twice the answer's length cannot have been copied, and is not read.
    candidates = [text for text in texts if len(text) <= 2 * len(answer)]
    if not candidates:
        return []
    words = list(_WORD.finditer(answer))
    said = _runs([word[0] for word in words])
    known = set(said)
    copies = []
    for text in candidates:
        runs = _runs(_WORD.findall(text))
        if runs and sum(run in known for run in runs) >= _COPIED_SHARE * len(runs):
            copies.append((len(text), runs))
    if len(copies) < 3 and not len(copies) == len(texts) == 2 and sum(size for size, _ in copies) <= allowed_chars:
        return []
    copied = {run for _, runs in copies for run in runs}
    spans: list[Span] = []
    for at, run in enumerate(said):
        if run in copied:
            start, end = words[at].start(), words[at + _RUN_WORDS - 1].end()
            if spans and start <= spans[-1][1]:
                start = spans.pop()[0]
            spans.append((start, end))
    return spans


def _runs(words: Sequence[str]) -> list[str]:
    """Each run of a few words. Copies are compared by these, so that spacing and labels between them do not count."""
    return [" ".join(words[at : at + _RUN_WORDS]) for at in range(len(words) - _RUN_WORDS + 1)]
