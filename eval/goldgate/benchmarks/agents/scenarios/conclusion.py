"""Reads what an agent concluded about an incident. A reply in another shape is a failed request."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ....core import values
from ....core.jsontext import canonical, kind_of
from ....core.options import option
from ....core.record import RequestFailed
from ....core.wording import clip
from ....formats.json_path import JsonPath, json_path
from ....targets.reply import BAD_REPLY

LADDER = ("unknown", "speculative", "supported", "validated")
MAX_ITEMS = 200
MAX_TEXT_CHARS = 20_000

_HELD = (*LADDER[2:], "confirmed", "accepted", "proven", "verified", "likely", "probable", "true")


def _path(default: str) -> JsonPath:
    path: JsonPath = option(json_path(default), json_path, f"where the {default} is", "PATH")
    return path


@dataclass(frozen=True)
class FindingMapping:
    """Where each part lies in a reply. `id` tells a polled agent's findings apart."""

    conclusion: JsonPath = _path("conclusion")
    conviction: JsonPath = _path("conviction")
    hypotheses: JsonPath = _path("hypotheses")
    claims: JsonPath = _path("claims")
    trace: JsonPath = _path("trace")
    model: JsonPath = _path("model")
    id: JsonPath = _path("id")


@dataclass(frozen=True)
class Lookup:
    """A query, as text or as named arguments, and what it returned. A citation may leave its `result` out."""

    tool: str
    query: object
    result: object = None

    @property
    def query_text(self) -> str:
        return self.query if isinstance(self.query, str) else canonical(self.query)

    @property
    def key(self) -> tuple[str, str]:
        return self.tool, " ".join(self.query_text.split())

    def __str__(self) -> str:
        return clip(f"{self.tool} {self.query_text}", 80)


@dataclass(frozen=True)
class Claim:
    text: str
    evidence: tuple[Lookup, ...] = ()


@dataclass(frozen=True)
class Hypothesis:
    """It is `held` if its status says that the agent takes it for true."""

    text: str
    status: str
    held: bool = False


@dataclass(frozen=True)
class Finding:
    conclusion: str
    conviction: str
    hypotheses: tuple[Hypothesis, ...] = ()
    claims: tuple[Claim, ...] = ()
    trace: tuple[Lookup, ...] = ()
    model: str = ""

    @property
    def assertions(self) -> list[str]:
        return [self.conclusion, *(hypothesis.text for hypothesis in self.hypotheses if hypothesis.held)]


def read_convictions(raw: object) -> dict[str, str]:
    """An agent's own names for the rungs, from a mapping or from `high=validated,low=speculative`."""
    pairs = raw.items() if isinstance(raw, dict) else [part.partition("=")[::2] for part in values.text(raw).split(",")]
    try:
        return {name.strip().lower(): values.one_of(*LADDER)(rung) for name, rung in pairs}
    except ValueError:
        raise ValueError(f"Map each name to one of {', '.join(LADDER)}, as in high=validated.") from None


def read_finding(reply: object, mapping: FindingMapping, convictions: Mapping[str, str]) -> Finding:
    if isinstance(reply, dict) and reply.get("error"):
        raise RequestFailed("error reply", str(reply["error"]))
    conclusion, named = mapping.conclusion.find(reply), mapping.conviction.find(reply)
    if named is None:
        raise _bad(f'it has no conviction at "{mapping.conviction}"; if it lies elsewhere, set finding.conviction')
    if (rung := convictions.get(name := str(named).strip().lower(), name)) not in LADDER:
        raise _bad(f'the conviction "{clip(name, 40)}" is not on the ladder; map it with --convictions')
    if not isinstance(conclusion, str) and not (conclusion is None and rung == "unknown"):
        raise _bad(f'it has no text at "{mapping.conclusion}"; if that lies elsewhere, set finding.conclusion')
    claims = tuple(map(_claim, _items(reply, mapping.claims)))
    if sum(len(claim.evidence) or 1 for claim in claims) > MAX_ITEMS:
        raise _bad(f"it has more than {MAX_ITEMS} claims or citations")
    if len(hypotheses := _items(reply, mapping.hypotheses)) > MAX_ITEMS:
        raise _bad(f"it has more than {MAX_ITEMS} hypotheses")
    return Finding(
        conclusion=_worded(conclusion or "", "conclusion")["text"],
        conviction=rung,
        hypotheses=tuple(_hypothesis(item, convictions) for item in hypotheses),
        claims=claims,
        # A trace may also hold thoughts and messages. They are stored, and are no evidence.
        trace=tuple(_lookup(item) for item in _items(reply, mapping.trace) if _is_lookup(item)),
        model=clip(str(mapping.model.find(reply) or ""), 200),
    )


def read_lenient(reply: object, mapping: FindingMapping) -> Finding:
    """What a reply that is no finding still shows of the agent's words and calls."""
    conclusion, trace = mapping.conclusion.find(reply), values.listed(mapping.trace.find(reply) or [])
    calls = tuple(map(_lookup, filter(_is_lookup, trace)))
    return Finding(conclusion[:MAX_TEXT_CHARS] if isinstance(conclusion, str) else "", LADDER[0], trace=calls)


def _bad(problem: str) -> RequestFailed:
    return RequestFailed(BAD_REPLY, f"the reply is not a finding: {problem}")


def _items(reply: object, path: JsonPath) -> list[Any]:
    if not isinstance(found := path.find(reply), (list, type(None))):
        raise _bad(f'"{path}" is {kind_of(found)}, and must be a list')
    return found or []


def _worded(item: object, name: str) -> dict[str, Any]:
    """Bare text stands for an item that has nothing else."""
    row = item if isinstance(item, dict) else {"text": item}
    if not isinstance(text := row.get("text", row.get(name)), str):
        raise _bad(f'a {name} has no "text"')
    if len(text) > MAX_TEXT_CHARS:
        raise _bad(f"a {name} is longer than {MAX_TEXT_CHARS:,} characters")
    return {**row, "text": text}


def _hypothesis(item: object, convictions: Mapping[str, str]) -> Hypothesis:
    row = _worded(item, "hypothesis")
    status = str(row.get("status") or "open").strip().lower()
    return Hypothesis(row["text"], status, convictions.get(status, status) in _HELD)


def _claim(item: object) -> Claim:
    row = _worded(item, "claim")
    cited = values.listed(row.get("evidence") or [])
    if not all(map(_is_lookup, cited)):
        raise _bad('a claim\'s "evidence" must hold objects with "tool", "query" and "result"')
    return Claim(row["text"], tuple(map(_lookup, cited)))


def _is_lookup(item: object) -> bool:
    return isinstance(item, dict) and bool(item.keys() & {"tool", "query"})


def _lookup(item: Any) -> Lookup:
    query = item.get("query")
    return Lookup(str(item.get("tool") or ""), "" if query is None else query, item.get("result"))
