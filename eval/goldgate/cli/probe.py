"""`goldgate probe`: sends one question, and shows the request, the reply, what was read from it and the grade."""

from __future__ import annotations

import contextlib
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..checks.check import Rules
from ..checks.correctness import Outcome, assess, expectation
from ..checks.reading import with_refusal
from ..core import values
from ..core.case import Case
from ..core.errors import InputError, suggestion
from ..core.jsontext import parse_json
from ..core.options import option
from ..core.record import Knobs, Reply
from ..core.requests import remedy_for
from ..core.wording import amount, clip, pairs
from ..gold.reader import GoldSet
from ..load.conversation import Conversation
from ..report.text import printable, wrap, write
from ..runner.checks import grading_rules
from ..runner.choose_target import choose_service, load_gold
from ..runner.config import GradingConfig, KnobsConfig
from ..runner.meant_target import require_demo_meant
from ..runner.settings import gather
from ..targets.base import Service
from ..targets.config import TargetConfig
from .arguments import parse_arguments
from .discovery import Exchange, exchange, protocol_forms, wants_model
from .guess_mapping import mapping_yaml, protocol_of, suggest_fields, suggest_mapping
from .help import show_help

MAX_SHOWN = 4000

_ABOUT = """Send one question, and show the request, the reply, what was read from it and the grade. Where the reply \
does not fit the mapping, suggest paths. It takes the gold set and knobs that are pinned for sweep. A turn of a \
conversation is asked after those before it.

Exit codes: 0 handled rightly, 1 handled wrongly, 3 no usable reply."""
_EXAMPLES = ("probe --http http://localhost:8000/ask --question 'Which port?'", "probe --gold gold/qa.csv --qid 14")
_BORROWED = [f"sweep.{name}" for name in ("gold", "knobs", "k", "max_citations", "cues", "detect_refusals")]


@dataclass(frozen=True)
class ProbeConfig(KnobsConfig, TargetConfig, GradingConfig):
    gold: Path | None = option(None, values.path, "the gold set (default: the demo's)", "FILE")
    qid: str | None = option(None, values.identifier, "the gold question (default: the first answerable)", "ID")
    question: str | None = option(None, values.text, "ask this instead, with no grade", "TEXT", excludes="qid")


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, ProbeConfig)
    if arguments.help:
        return show_help("probe [flags]", _ABOUT, ProbeConfig, _EXAMPLES)
    config = arguments.settings("probe", ProbeConfig, _BORROWED)
    notes: list[str] = []
    gold, rules, knobs = load_gold(config.gold, notes), grading_rules(config), config.configurations()[0]
    case = Case("probe", config.question) if config.question else _choose(gold, config.qid)
    with contextlib.closing(choose_service(config, gold, notes)) as service:
        if service.is_demo:
            require_demo_meant(gather("probe", ProbeConfig, arguments.flags, arguments.config, _BORROWED))
        turns = [one for one in gold.cases if one.conversation == case.conversation] if case.turn else [case]
        service.check(turns, [knobs])
        case, made = _ask(service, turns[: case.turn or 1], knobs, config.timeout)
    record, text = with_refusal(made.record, case, rules.cues) if config.detect_refusals else made.record, made.text
    if text:
        _show(f"Reply, after {amount(record.e2e_ms or 0, 'ms')}", _laid_out(text))
    code = _show_failure(made, case, config) if record.reply is None else _show_reading(record.reply, text, case, rules)
    if not config.question:
        write(sys.stdout, "".join(f"{line}\n" for note in notes for line in wrap(note, "Note: ")))
    return code


def _ask(service: Service, turns: Sequence[Case], knobs: Knobs, timeout: float) -> tuple[Case, Exchange]:
    """Asks a question, after any turns before it. Gives it as it was asked, or else the turn that failed."""
    talk = Conversation(turns)
    while True:
        assert talk.case
        # A row by itself has a session too, so that the request that is shown is the one that is sent.
        case = talk.case
        is_last = case.qid == turns[-1].qid
        if is_last:
            _show("Request", service.show_request(case, knobs).splitlines())
        made = exchange(service, case, knobs, timeout)
        if is_last:
            return case, made
        reply = talk.heard(made.record).reply
        said = {"asked": case.question, "answer": reply.claim if reply else ""}
        _show(f"Turn {case.turn}", _labelled({**said, **(_calls_and_session(reply) if reply else {})}))
        if reply is None:
            return case, made


def _choose(gold: GoldSet, qid: str | None) -> Case:
    if qid is None:
        return max(gold.cases, key=lambda case: (case.answerable, case.turn <= 1))
    if qid not in gold.by_qid:
        if turns := [case for case in gold.cases if case.conversation and case.conversation == qid]:
            return turns[-1]
        raise InputError(f'--qid: {gold.path} has no question "{qid}". {clip(suggestion(qid, gold.by_qid), 200)}')
    return gold.by_qid[qid]


def _laid_out(text: str) -> list[str]:
    with contextlib.suppress(ValueError):
        value = parse_json(text)
        text = json.dumps(value, ensure_ascii=False, indent=2 if len(text) > 76 else None)
        if isinstance(value, dict) and text.count("\n") > 30:
            keys = (f"{json.dumps(key)}: {json.dumps(item, ensure_ascii=False)}" for key, item in value.items())
            text = "{\n" + ",\n".join(f"  {clip(line, 600)}" for line in keys) + "\n}"
    lines = text[:MAX_SHOWN].splitlines()
    if len(text) > MAX_SHOWN:
        lines.append(f"... and {len(text) - MAX_SHOWN:,} more characters")
    return lines


def _show_failure(made: Exchange, case: Case, config: TargetConfig) -> int:
    record, text = made.record, made.text
    cause = record.failure.cause if record.failure else ""
    _show("The request failed", wrap(clip(str(record.failure), 400), width=78))
    if cause in ("bad reply", "broken stream"):
        _show_suggestion(suggest_mapping(text, case.question, case.gold_citations), text)
    elif cause in ("http 400", "http 405", "http 422") or wants_model(made):
        advice = 'If the service wants another request, set "request" or "method" in goldgate.yaml.'
        if wants_model(made):
            advice += " It needs a model's name, which `goldgate init --model NAME` puts in the request."
        _show("What to do", [*wrap(advice, width=78), *_request_yaml(made, config)])
    elif remedy := remedy_for(cause):
        _show("What to do", wrap(remedy, width=78))
    return 3


def _request_yaml(made: Exchange, config: TargetConfig) -> list[str]:
    """The request of the URL's protocol, or else one that the service's complaint points to."""
    if documented := protocol_forms(config, "NAME"):
        request, headers = documented[0]
        return [f"request: {json.dumps(request)}", *([f"header: {json.dumps(dict(headers))}"] if headers else [])]
    return [f"request: {json.dumps(form)}" for form in suggest_fields(made.text, "{{question}}")[:1]]


def _show_reading(reply: Reply, text: str, case: Case, rules: Rules) -> int:
    retrieved = "not given, as declared" if reply.retrieved_ids is None else ", ".join(reply.retrieved_ids) or "none"
    read = {
        "answer": reply.claim,
        **_calls_and_session(reply),
        "refusal": "yes" if reply.refused else "no",
        "citations": "not given, as declared" if reply.never_cites else ", ".join(reply.citations) or "none",
        "retrieved": retrieved,
        "stage_ms": pairs(reply.stage_ms),
        "provider": reply.provider or "",
        "cut off": "yes, at the model's token limit" if reply.cut_off else "",
    }
    _show("Read from it", _labelled(read))
    if not (reply.citations or reply.refused or reply.tool_calls):
        mapping = suggest_mapping(text, case.question, case.gold_citations)
        if mapping and mapping.get("citations") != "off":
            _show_suggestion(mapping, text)
    if case.answerable and not (case.has_facts or case.gold_citations or case.checks_calls):
        return 0
    found = assess(case, reply, rules)
    grade = {"expected": expectation(case), "verdict": found.outcome.value, "reason": found.reason}
    _show(f"Grade of {case.qid}", _labelled(grade))
    return 0 if found.outcome is Outcome.CORRECT else 1


def _calls_and_session(reply: Reply) -> dict[str, str]:
    """Of cookies only the names, since one may be a login."""
    return {
        "tool calls": "; ".join(map(str, reply.tool_calls)),
        "session": reply.session,
        "cookies": ", ".join(cookie.partition("=")[0] for cookie in reply.cookie.split("; ")),
    }


def _show_suggestion(mapping: dict[str, object], text: str) -> None:
    if mapping:
        protocol = protocol_of(text)
        found = (
            f"The reply is that of {protocol.title}. Check these"
            if protocol
            else "These paths fit the reply. Check them"
        )
        _show(f"{found}, and put them in goldgate.yaml", mapping_yaml(mapping), indent="")
    else:
        _show("What to do", ["Set the paths under `reply:` in goldgate.yaml; see ProblemMap/connect.md."])


def _labelled(texts: dict[str, str]) -> list[str]:
    return [line for label, text in texts.items() if text for line in wrap(clip(text, 600), f"{label:<11}", width=78)]


def _show(title: str, lines: Sequence[str], indent: str = "  ") -> None:
    write(
        sys.stdout, "".join(f"{printable(line).rstrip()}\n" for line in [title, *(indent + one for one in lines), ""])
    )
