"""Whether the requests to a model server can be trusted, with remedies that suit one."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from ..core.figure import Metric
from ..core.findings import Concern, Findings
from ..core.record import Record
from ..core.requests import Traffic, remedy_for
from ..core.wording import count
from .context import Context

_DOWN = "The server is down, or it died. Read its log and start it again, or give --start-command."

_OUT_OF_TOKENS = "If a reasoning model ran out of tokens, raise --max-tokens."
CHECK_THE_MODEL = "Ask the model something by hand, and check its weights and its chat template."
# Shares of the replies. A small model that is healthy may still loop now and then.
_SOME_NOISE, _MUCH_NOISE = 0.1, 0.5

_REMEDIES = {
    **dict.fromkeys(("connection refused", "connection lost", "broken reply"), _DOWN),
    "broken stream": "The server died or ran out of context in mid-reply. Read its log, and lower the load.",
    "repetition": "Ollama drops a reply that repeats one token. Set a repeat_penalty, or raise --temperature.",
    "prompt cut": "Give the server a larger context, or use shorter prompts.",
    "no text": f"If the model ended at once, check the server's chat template. {_OUT_OF_TOKENS}",
    "wrong count": "Have the server count only what it generates, and report any hidden reasoning_tokens.",
    "http 400": f"If the prompt does not fit, enlarge the server's context or shorten the prompts. {_OUT_OF_TOKENS}",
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
        own = [*context.standard.concerns(traffic), *_noise_concerns(records)]
        concerns += [Concern(place + found.text, found.fatal) for found in own]
    whole = Traffic.joined(traffics)
    diagnoses = [
        dataclasses.replace(found, remedy=_REMEDIES.get(cause) or remedy_for(cause) or "Read the server's log.")
        for (cause, _), found in zip(whole.causes.most_common(), whole.diagnoses())
    ]
    metrics = {"samples": Metric(whole.samples), "failed": Metric(whole.failed)}
    return Findings(metrics, concerns=concerns, diagnoses=diagnoses)


def _noise_concerns(records: Sequence[Record]) -> Iterator[Concern]:
    answered = [record for record in records if not record.failure]
    noise = sum(bool(record.data.get("noise")) for record in answered)
    if noise > _SOME_NOISE * len(answered):
        text = f"In {noise:,} of {count(len(answered), 'request')}, the reply was blanks, signs or one repeated token."
        yield Concern(f"{text} {CHECK_THE_MODEL}", fatal=noise >= _MUCH_NOISE * len(answered))
