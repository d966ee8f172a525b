"""Reads a reply through a mapping. One that does not fit is a failed request, never a wrong answer."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from ..core import values
from ..core.jsontext import is_finite, kind_of, parse_json
from ..core.record import REFUSAL, Reply, RequestFailed
from ..formats.json_path import JsonPath
from ..grading.refusal import is_refusal
from .mapping import ReplyMapping
from .usage import find_usage, read_usage

BAD_REPLY = "bad reply"
MAX_STAGES = 32

_NUMBER_TYPES = (int, float)
_MARKER = re.compile(r" ?\[\^?([^\[\]\n]{1,200})\](?:\([^()\s]{1,2000}\))?")
_NUMBERS = re.compile(r"(\d{1,3})(?: ?[-–] ?(\d{1,3}))?")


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


def read_reply(value: object, mapping: ReplyMapping) -> Reply:
    check_no_error(value, mapping)
    flagged = mapping.refused is not None and mapping.refused.is_set(value)
    # With "" among the refusal phrases, an answer of null is a refusal too. A missing one is still a bad reply.
    if mapping.refusal_phrases and mapping.is_refusal(""):
        flagged = flagged or mapping.claim.is_null(value)
    found = mapping.claim.find(value)
    if not found and (refusal := refusal_beside(mapping.claim, value)):
        found, flagged = refusal, True
    claim = _claim(found, value, mapping.claim, flagged)
    cited = _ids(value, mapping.citations, "citations")
    retrieved = _ids(value, mapping.retrieved_ids, "retrieved_ids")
    if mapping.inline_citations:
        claim, cited = _take_markers(claim, cited or retrieved or ())
    refused = flagged or mapping.is_refusal(claim)
    if not claim.strip() and not refused:
        raise RequestFailed(BAD_REPLY, f"the answer at {mapping.claim} is empty")
    if retrieved is None and mapping.retrieved_ids is not None:
        if not (refused or is_refusal(claim)):
            remedy = "set reply.retrieved_ids to their path, or to off if the service gives none"
            raise RequestFailed(BAD_REPLY, f"the reply has no retrieved ids at {mapping.retrieved_ids}; {remedy}")
        retrieved = ()
    provider = mapping.provider and mapping.provider.find(value)
    contexts = mapping.contexts and mapping.contexts.find(value)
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
    )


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


def read_stages(found: object) -> dict[str, float]:
    """Stage times only feed the diagnosis, so what is not a time is passed over."""
    if not isinstance(found, dict):
        return {}
    times = {name: ms for name, ms in found.items() if type(ms) in _NUMBER_TYPES and 0 <= ms < 1e15}
    if len(times) < len(found):
        check_finite(found)
    return times if len(times) <= MAX_STAGES else dict(list(times.items())[:MAX_STAGES])


def _take_markers(claim: str, sources: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """The claim without its markers, so that `[5]` cannot pass for the fact 5, and the ids that they name."""
    cited: list[str] = []

    def take(marker: re.Match[str]) -> str:
        ids: list[str] = []
        for part in map(str.strip, re.split("[,;]", marker[1])):
            if numbers := _NUMBERS.fullmatch(part):
                first, last = sorted((int(numbers[1]), int(numbers[2] or numbers[1])))
                # A number with no source stays a citation, which then counts as not retrieved.
                ids += [sources[n - 1] if 1 <= n <= len(sources) else f"[{n}]" for n in range(first, last + 1)]
            elif part in sources:
                ids.append(part)
            else:
                return marker[0]
        cited.extend(ids)
        return ""

    return _MARKER.sub(take, claim), tuple(cited)
