"""Where a service's reply keeps each thing that is graded: the `reply` part of the configuration."""

from __future__ import annotations

import dataclasses
import fnmatch
import re
import unicodedata
from dataclasses import dataclass

from ..core import values
from ..core.options import option, settings_json
from ..core.record import REFUSAL
from ..formats.json_path import JsonPath, json_path
from .protocols import Protocol, read_protocol
from .tool_calls import USUAL_PLACES
from .usage import UNAIDED

# Most answers lack this word, which is quicker to see than that they are not the refusal.
_REFUSAL_WORD = REFUSAL.split()[-1]
_CLAIM, _STREAM_TEXT = json_path("answer_json.claim"), json_path("choices[0].delta.content")
# What goldgate 0.1.0 recorded of a mapping.
_ALWAYS_RECORDED = (
    *("claim", "citations", "retrieved_ids", "contexts", "stage_ms", "provider", "error", "refused"),
    *("refusal_phrases", "inline_citations", "stream_text", "stream_end"),
)


def _path_or_off(raw: object) -> JsonPath | None:
    return None if raw is False or raw == "off" else json_path(raw)


def _usage_path(raw: object) -> JsonPath | None:
    return UNAIDED if raw == UNAIDED.text else _path_or_off(raw)


def _calls_path(raw: object) -> JsonPath | None:
    return USUAL_PLACES if raw == USUAL_PLACES.text else _path_or_off(raw)


@dataclass(frozen=True)
class RefusalFlag:
    """A field that says whether the service refused; `negated` when it says the opposite."""

    path: JsonPath
    negated: bool

    def is_set(self, reply: object) -> bool:
        found = self.path.find(reply)
        try:
            return found is not None and values.yes_no(found) != self.negated
        except ValueError:
            # Some services put the reason for refusing in the flag's place.
            return bool(found) != self.negated


def _flag(raw: object) -> RefusalFlag:
    text = values.text(raw)
    return RefusalFlag(json_path(text.removeprefix("not ")), text.startswith("not "))


def _plain(claim: str) -> str:
    """The claim in lower case, without the spacing, quotes, emphasis and closing punctuation around it."""
    text = " ".join(claim.casefold().replace("’", "'").split())
    end = len(text)
    while end and unicodedata.category(text[end - 1])[0] in "PZ":
        end -= 1
    return text[:end].lstrip("\"'“*_ ")


def _phrases(raw: object) -> tuple[re.Pattern[str], ...]:
    patterns = []
    for phrase in values.texts(raw):
        if "*" in phrase and not _plain(phrase):
            raise ValueError("A phrase of * alone would call every answer a refusal. Add the refusal's words.")
        before = "*" if phrase.startswith("*") else ""
        after = "*" if phrase.endswith("*") else ""
        wildcard = before + _plain(phrase) + after
        patterns.append(re.compile(fnmatch.translate(re.sub(r"[?[]", r"[\g<0>]", wildcard))))
    return tuple(patterns)


@dataclass(frozen=True)
class ReplyMapping:
    protocol: Protocol | None = option(
        None, read_protocol, "a usual protocol, in place of claim and stream_text", excludes=("claim", "stream_text")
    )
    claim: JsonPath = option(_CLAIM, json_path, "the answer's text")
    citations: JsonPath | None = option(json_path("answer_json.citations"), _path_or_off, "the ids that it cites")
    retrieved_ids: JsonPath | None = option(json_path("retrieved_ids"), _path_or_off, "the retrieved ids, best first")
    contexts: JsonPath | None = option(json_path("contexts"), _path_or_off, "the retrieved texts")
    stage_ms: JsonPath | None = option(json_path("stage_ms"), _path_or_off, "milliseconds by stage")
    provider: JsonPath | None = option(json_path("provider"), _path_or_off, "who wrote the answer")
    error: JsonPath | None = option(json_path("error"), _path_or_off, "set when the request failed")
    refused: RefusalFlag | None = option(None, _flag, "true when the service refused")
    refusal_phrases: tuple[re.Pattern[str], ...] = option((), _phrases, "whole answers that are refusals")
    inline_citations: bool = option(False, values.yes_no, "citations are written in the text, as [1]")
    ids_hold_text: bool = option(False, values.yes_no, 'each source is its id and its text, as "d1: the text"')
    stream_text: JsonPath = option(_STREAM_TEXT, json_path, "an event's piece of the answer")
    stream_end: str | None = option(None, values.text, "what marks a stream as complete")
    usage: JsonPath | None = option(UNAIDED, _usage_path, "the counts of tokens; found unaided in the usual places")
    tool_calls: JsonPath | None = option(USUAL_PLACES, _calls_path, "the tool calls; found unaided in the usual places")
    session: JsonPath | None = option(None, _path_or_off, 'the id that {{session}} sends back, or "cookie"')

    def to_json(self) -> dict[str, object]:
        """A newer key is recorded only where it is set, so that an older run can still be resumed and compared."""
        default = settings_json(ReplyMapping())
        recorded = settings_json(self).items()
        return {name: value for name, value in recorded if name in _ALWAYS_RECORDED or value != default[name]}

    @property
    def session_is_cookie(self) -> bool:
        return self.session is not None and self.session.text in ("cookie", "cookies")

    @property
    def expects_plain_text(self) -> bool:
        return not self.claim.steps and self.stream_text == _STREAM_TEXT

    def for_plain_text(self) -> ReplyMapping:
        """For a program that prints just its answer. A mapping that says where the answer lies is kept."""
        if self.protocol or (self.claim, self.stream_text) != (_CLAIM, _STREAM_TEXT):
            return self
        return dataclasses.replace(self, claim=json_path("$"), retrieved_ids=None)

    def for_saved_rows(self) -> ReplyMapping:
        """For rows in the contract's shape: what this says of the service's answers, without its paths."""
        contract = ReplyMapping(refusal_phrases=self.refusal_phrases, inline_citations=self.inline_citations)
        return dataclasses.replace(
            contract,
            citations=self.citations and contract.citations,
            retrieved_ids=self.retrieved_ids and contract.retrieved_ids,
            tool_calls=self.tool_calls and contract.tool_calls,
        )

    def is_refusal(self, claim: str) -> bool:
        if not self.refusal_phrases and _REFUSAL_WORD not in claim.casefold():
            return False
        plain = _plain(claim)
        return plain == REFUSAL or any(phrase.match(plain) for phrase in self.refusal_phrases)
