"""Gathers a question's context from the sources that its gold row names, and sends it on to the answering endpoint."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ....core import values
from ....core.case import Case, Session
from ....core.errors import InputError, suggestion
from ....core.options import option
from ....core.record import Knobs, Record
from ....runner.each_case import SideRequest
from ....runner.loop_state import Request
from ....targets.config import TargetConfig, named_target
from ....targets.http.service import DEFAULT_REQUEST
from ....targets.search_reply import read_context
from ....targets.template import PLACEHOLDER
from .._asking import AskingConfig
from .._side_service import Described, SideService, read_described

_FIELD = "context_sources"


def _sources(raw: object) -> dict[str, Described]:
    if not isinstance(raw, dict) or raw.keys() & {"http", "pipeline"}:
        raise ValueError('Name each source, as in "docs: http://localhost:8000/search".')
    return {str(name): read_described(source) for name, source in raw.items()}


@dataclass(frozen=True)
class RoutingConfig(AskingConfig):
    context_sources: Mapping[str, Described] | None = option(
        None,
        _sources,
        "the endpoints that gold rows name, each a URL or the keys of a target",
        flag=False,
        secret=True,
        rebase=lambda folder, sources: {name: source.under(Path(folder)) for name, source in sources.items()},
    )
    send_context: bool = option(False, values.yes_no, "send the sources' context to the answering endpoint")


@dataclass(frozen=True)
class Gathered:
    """What a question's context sources gave; it is the record's `data`. `ids` is None unless each gave some."""

    sources: Sequence[str] = ()
    texts: Sequence[str] = ()
    ids: Sequence[str] | None = ()
    degraded: Mapping[str, str] = field(default_factory=dict)
    ms: float = 0
    sent: bool = False


def source_names(case: Case) -> list[str]:
    raw = case.extra.get(_FIELD)
    try:
        return [] if raw in (None, "") else list(dict.fromkeys(map(values.identifier, values.listed(raw))))
    except ValueError:
        raise InputError(f'Gold question {case.qid}: "{_FIELD}" cannot be read. List names, as in ["docs"].') from None


class Router:
    """`target` is the configuration of the answering endpoint, with a place for the context if it is to be sent."""

    def __init__(self, config: RoutingConfig) -> None:
        self._config = config
        self.endpoints: dict[str, SideService] = {}
        has_place = "context" in PLACEHOLDER.findall(f"{config.http} {json.dumps(config.request)}")
        self.sends = config.send_context or bool(has_place and named_target(config) and config.context_sources)
        self.target: TargetConfig = config
        if config.send_context and config.http and not has_place:
            if config.request is not None or config.method == "GET":
                raise InputError('--send-context: the request has no place for it. Put "{{context}}" in "request".')
            self.target = dataclasses.replace(config, request={**DEFAULT_REQUEST, "context": "{{context}}"})

    def open(self, cases: Sequence[Case]) -> None:
        """Open the sources that the questions name, or raise InputError before any is asked."""
        known = self._config.context_sources or {}
        for case in cases:
            for name in source_names(case):
                if name not in known:
                    remedy = suggestion(name, known) if known else f'Give its address under "qa: {_FIELD}:".'
                    raise InputError(
                        f'Gold question {case.qid} names the context source "{name}", which goldgate.yaml does not '
                        f"describe. {remedy}"
                    )
                if name not in self.endpoints:
                    self.endpoints[name] = SideService(f"{_FIELD}.{name}", known[name], self._config, read_context)
                self.endpoints[name].check(case)

    def close(self) -> None:
        for endpoint in self.endpoints.values():
            endpoint.service.close()

    def gather(self, case: Case) -> Generator[Request | SideRequest, Record, Gathered]:
        """A source that fails is noted, and the question goes on with what the others gave."""
        records = {}
        if case.session:
            # The id and the cookie that the answering endpoint gave are for it alone.
            case = dataclasses.replace(case, session=Session(case.session.made_up))
        for name in source_names(case):
            records[name] = yield from self.endpoints[name].ask(case)
        replies = [record.reply for record in records.values() if record.reply]
        all_have_ids = len(replies) == len(records) and all(reply.retrieved_ids is not None for reply in replies)
        return Gathered(
            sources=list(records),
            texts=[text for reply in replies for text in reply.contexts],
            ids=[found for reply in replies for found in reply.retrieved_ids or ()] if all_have_ids else None,
            degraded={name: str(record.failure) for name, record in records.items() if record.failure},
            ms=round(sum(record.e2e_ms or 0 for record in records.values()), 3),
        )

    def request(self, case: Case, knobs: Knobs, texts: Sequence[str]) -> tuple[Case, Knobs]:
        """What to submit. A template takes the context as a field of the row, and a function as one of its knobs."""
        if not self.sends:
            return case, knobs
        context = {"context": "\n\n".join(texts)}
        case = dataclasses.replace(case, extra={**case.extra, **context})
        return case, knobs if self._config.http else {**knobs, **context}
