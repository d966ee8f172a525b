"""Whether the requests to a model server can be trusted, with remedies that suit one."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence

from ..core.figure import Metric
from ..core.findings import Concern, Findings
from ..core.record import Record
from ..core.requests import Traffic, remedy_for
from .context import Context

_DOWN = "The server is down, or it died. Read its log and start it again, or give --start-command."

_REMEDIES = {
    **dict.fromkeys(("connection refused", "connection lost", "broken reply"), _DOWN),
    "broken stream": "The server died or ran out of context in mid-reply. Read its log, and lower the load.",
    "repetition": "Ollama drops a reply that repeats one token. Set a repeat_penalty, or raise --temperature.",
    "prompt cut": "Give the server a larger context, or use shorter prompts.",
    "no text": "The model ended its reply at once. Check the server's chat template.",
    "http 400": "If the prompt does not fit, give the server a larger context, or use shorter prompts.",
    "http 404": "Check --url and --model.",
    "http 429": "The server limits its rate. Send fewer requests at once.",
    "bad reply": "Check that --engine names this kind of server.",
}


def judge_requests(context: Context, parts: Mapping[str, Sequence[Record]]) -> Findings:
    """`samples`, `failed`, and the validity of each named part of a run."""
    traffics, concerns = [], []
    for name, records in parts.items():
        traffic = Traffic(context.config.timeout)
        for record in records:
            traffic.add(record)
        traffics.append(traffic)
        place = f"At {name}: " if len(parts) > 1 else ""
        concerns += [Concern(place + found.text, found.fatal) for found in context.standard.concerns(traffic)]
    whole = Traffic.joined(traffics)
    diagnoses = [
        dataclasses.replace(found, remedy=_REMEDIES.get(cause) or remedy_for(cause) or "Read the server's log.")
        for (cause, _), found in zip(whole.causes.most_common(), whole.diagnoses())
    ]
    metrics = {"samples": Metric(whole.samples), "failed": Metric(whole.failed)}
    return Findings(metrics, concerns=concerns, diagnoses=diagnoses)
