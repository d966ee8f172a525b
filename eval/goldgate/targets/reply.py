"""Reads a reply through a mapping. One that does not fit is a failed request, never a wrong answer."""

from __future__ import annotations

import json

from ..core import values
from ..core.jsontext import is_finite, kind_of, parse_json
from ..core.record import REFUSAL, Reply, RequestFailed
from ..formats.json_path import JsonPath
from ..grading.refusal import is_refusal
from ..grading.sources import listed_files
from .endings import CUT_OFF, check_ending, ending_of
from .mapping import ReplyMapping
from .markers import take_markers
from .protocols import Said
from .tool_calls import find_calls
from .usage import find_usage, read_usage

BAD_REPLY = "bad reply"
MAX_STAGES = 32

_NUMBER_TYPES = (int, float)
_ANSWER_KEYS = ("answer", "response", "output", "result", "reply", "content", "text", "message")


def decode_reply(text: str) -> object:
    try:
        value = parse_json(text)
    except json.JSONDecodeError:
        what = "an HTML page, such as a login page" if text.lstrip().startswith("<") else "not JSON"
        raise RequestFailed(BAD_REPLY, f"the reply is {what}: {text}" if text else "the reply is empty") from None
    except ValueError as error:
        raise RequestFailed(BAD_REPLY, f"the reply cannot be read: {error}") from None
    if "NaN" in text or "Infinity" in text:
        check_finite(value)
    return value


def check_finite(value: object) -> None:
    if not is_finite(value):
        raise RequestFailed(BAD_REPLY, "the reply holds NaN or an infinite number")


def check_no_error(value: object, mapping: ReplyMapping) -> None:
    if error := mapping.error and mapping.error.find(value):
        raise RequestFailed("error reply", error if isinstance(error, str) else json.dumps(error, ensure_ascii=False))


def read_reply(value: object, mapping: ReplyMapping, said: Said | None = None, ending: str = "") -> Reply:
    """A stream's reader gives what was `said` in it and its `ending`, since its events are gone."""
    check_no_error(value, mapping)
    if said is None and isinstance(value, dict):
        ending = ending or ending_of(value)
        said = mapping.protocol.read(value) if mapping.protocol and mapping.protocol.read else None
    flagged = mapping.refused is not None and mapping.refused.is_set(value)
    calls = find_calls(value, mapping.tool_calls)
    # With "" among the refusal phrases, an answer of null is a refusal too. A missing one is still a bad reply.
    if mapping.refusal_phrases and mapping.is_refusal("") and not calls:
        flagged = flagged or mapping.claim.is_null(value) or bool(said and ending and not said.text)
    found = mapping.claim.find(value) if said is None else said.text or None
    if not found and (refusal := refusal_beside(mapping.claim, value) if said is None else said.refusal):
        found, flagged = refusal, True
    if ending:
        flagged = flagged or ending == "refusal"
        check_ending("" if flagged else ending, has_text=bool(found or calls))
    if calls and found is None and not flagged and not _has_other_answer(value, mapping):
        found = ""
    if mapping.protocol and not (found or flagged or calls):
        raise RequestFailed(BAD_REPLY, f"the reply has no answer where {mapping.protocol.title} has it")
    claim = _claim(found, value, mapping.claim, flagged)
    cited = _ids(value, mapping.citations, "citations")
    retrieved = _ids(value, mapping.retrieved_ids, "retrieved_ids")
    contexts = mapping.contexts and mapping.contexts.find(value)
    if mapping.ids_hold_text:
        contexts = contexts or [source.partition(": ")[2] or source for source in retrieved or cited or ()]
        cited, retrieved = _before_texts(cited), _before_texts(retrieved)
    if said and said.cited is not None and cited:
        cited = tuple(cited[n] if 0 <= n < len(cited) else f"[{n}]" for n in said.cited)
    if mapping.inline_citations:
        claim, cited = take_markers(claim, cited or retrieved or (), retrieved)
    only_calls = bool(calls) and not claim.strip()
    refused = flagged or (not only_calls and mapping.is_refusal(claim))
    if not (claim.strip() or refused or calls):
        raise RequestFailed(BAD_REPLY, f"the answer at {mapping.claim} is empty")
    if retrieved is None and mapping.retrieved_ids is not None:
        # The protocols leave the list out when the model has not searched.
        if not (refused or calls or mapping.protocol or is_refusal(claim)):
            remedy = "set reply.retrieved_ids to their path, or to off if the service gives none"
            raise RequestFailed(BAD_REPLY, f"the reply has no retrieved ids at {mapping.retrieved_ids}; {remedy}")
        retrieved = ()
    provider = mapping.provider and mapping.provider.find(value)
    usage = find_usage(value, mapping.usage)
    return Reply(
        claim=claim,
        citations=tuple(dict.fromkeys(cited or ())),
        retrieved_ids=retrieved,
        refused=refused,
        stage_ms=read_stages(mapping.stage_ms and mapping.stage_ms.find(value)),
        provider=provider if isinstance(provider, str) else None,
        contexts=() if contexts is None else tuple(text for text in values.listed(contexts) if isinstance(text, str)),
        usage=None if usage is None else read_usage(usage),
        cut_off=ending in CUT_OFF,
        never_cites=mapping.citations is None and not mapping.inline_citations,
        tool_calls=calls,
        session=_session(value, mapping.session) if mapping.session else "",
    )


def _has_other_answer(value: object, mapping: ReplyMapping) -> bool:
    """Whether a reply with calls has text that the mapping misses, which must not be graded as no text."""
    if mapping.protocol or mapping.claim.is_null(value) or not isinstance(value, dict):
        return False
    return any(isinstance(value.get(key), str) and value[key].strip() for key in _ANSWER_KEYS)


def _session(value: object, path: JsonPath) -> str:
    found = path.find(value)
    return str(found) if type(found) in (str, int) else ""


def refusal_beside(path: JsonPath, value: object) -> str:
    """OpenAI's models leave the answer empty when they refuse, and put their words under "refusal" next to it."""
    refusal = path.beside("refusal").find(value)
    if isinstance(refusal, list):
        refusal = "\n".join(part for part in refusal if isinstance(part, str))
    return refusal if isinstance(refusal, str) else ""


def _claim(found: object, value: object, path: JsonPath, flagged: bool) -> str:
    if isinstance(found, str):
        return found
    if flagged:
        return REFUSAL
    if isinstance(found, (int, float)) and not isinstance(found, bool):
        check_finite(found)
        return str(found)
    if isinstance(found, list) and all(isinstance(part, str) for part in found):
        return "\n".join(found)
    if found is not None:
        raise RequestFailed(BAD_REPLY, f"{path} is {kind_of(found)}, not text; set reply.claim to the answer's path")
    if not isinstance(value, dict):
        raise RequestFailed(BAD_REPLY, f"the reply is {kind_of(value)}, with no answer at {path}")
    raise RequestFailed(BAD_REPLY, f"the reply has no answer at {path}; its keys are {', '.join(value) or 'none'}")


def _ids(value: object, path: JsonPath | None, key: str) -> tuple[str, ...] | None:
    if (found := path and path.find(value)) is None:
        return None
    if isinstance(found, str) and found.strip():
        found = listed_files(found)
    try:
        # A list of text is the usual form, and is read several times faster than the general one.
        if isinstance(found, list) and all(ids := tuple(map(str.strip, found))):
            return ids
    except TypeError:
        pass
    try:
        return tuple(map(values.document_id, [] if found == "" else values.listed(found)))
    except ValueError:
        remedy = f"point reply.{key} at the ids themselves, as in sources[*].name"
        raise RequestFailed(BAD_REPLY, f"{path} holds something that is not an id; {remedy}") from None


def _before_texts(sources: tuple[str, ...] | None) -> tuple[str, ...] | None:
    return sources and tuple(source.partition(": ")[0] for source in sources)


def read_stages(found: object) -> dict[str, float]:
    """Stage times only feed the diagnosis, so what is not a time is passed over."""
    if not isinstance(found, dict):
        return {}
    times = {name: ms for name, ms in found.items() if type(ms) in _NUMBER_TYPES and 0 <= ms < 1e15}
    if len(times) < len(found):
        check_finite(found)
    return times if len(times) <= MAX_STAGES else dict(list(times.items())[:MAX_STAGES])
