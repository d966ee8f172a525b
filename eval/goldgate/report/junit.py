"""Any result as JUnit XML, valid under both Ant's schema and Jenkins's."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from ..core.wording import clip
from . import phrases
from .phrases import Json
from .scorecard import scorecard
from .text import printable

MAX_MESSAGES = 20

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


class _Case(NamedTuple):
    """`outcome` is the name of the element that says how it went, and empty for a pass."""

    group: str
    name: str
    outcome: str = ""
    message: str = ""
    detail: str = ""


def junit(result: Json) -> str:
    cases, name = list(_cases(result)), f"goldgate.{result['benchmark']}".rstrip(".")
    outcomes = Counter(case.outcome for case in cases)
    root = ElementTree.Element("testsuites")
    suite = _add(
        root,
        "testsuite",
        name=name,
        package="goldgate",
        id=0,
        tests=len(cases),
        failures=outcomes["failure"],
        errors=outcomes["error"],
        skipped=outcomes["skipped"],
        time=0,
        timestamp=(result["conditions"].get("started") or "1970-01-01T00:00:00").rstrip("Z"),
        hostname="localhost",
    )
    properties = _add(suite, "properties")
    for key, value in phrases.condition_rows(result):
        _add(properties, "property", name=key, value=value)
    for case in cases:
        element = _add(suite, "testcase", classname=f"{name}.{case.group}", name=case.name, time=0)
        if case.outcome:
            typed = {} if case.outcome == "skipped" else {"type": case.group}
            _add(element, case.outcome, message=clip(case.message, 500), **typed).text = _safe(case.detail)
    _add(suite, "system-out").text = _safe(scorecard(result))
    _add(suite, "system-err")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _cases(result: Json) -> Iterator[_Case]:
    """The file is red exactly when the run did not pass, so a miss within the gates shows as skipped."""
    judged, reasons = phrases.has_verdict(result), "\n".join(result["reasons"])
    advice = "".join(f"\n\n{one['finding']}\nFix: {one['remedy']}\nSee {one['see']}" for one in result["diagnoses"])
    for notice in phrases.partial_notice(result):
        yield _Case("run", "every question is asked", "skipped", notice)
    if not judged:
        yield _Case("run", "the run is valid", "error", reasons, reasons + advice)
    elif result["verdict"] == "fail" and all(gate["status"] != "fail" for gate in result["gates"]):
        yield _Case("run", "the run passes", "failure", reasons, reasons + advice)
    elif not result["gates"]:
        yield _Case("run", "the run is gated", "skipped", "This run gated nothing.")
    for gate, row in zip(result["gates"], phrases.gate_rows(result)):
        outcome = {"pass": "", "fail": "failure", "skipped": "skipped"}[row.status] if judged else "error"
        reason = gate.get("reason", "")
        detail = reason + advice if outcome == "failure" else reason
        yield _Case("gates", f"{row.figure} {row.limit}", outcome, reason, detail)
    by_item: dict[str, list[Json]] = {}
    for miss in result["misses"]:
        by_item.setdefault(miss["qid"], []).append(miss)
    for qid, misses in by_item.items():
        parts = (phrases.parts_in_conversation(miss, MAX_MESSAGES) for miss in misses)
        detail = "\n\n".join("\n".join(f"{label}: {text}" for label, text in of_miss) for of_miss in parts)
        name = f"{qid}: {clip(misses[0]['question'], 150)}".rstrip(": ")
        outcome = "failure" if result["verdict"] == "fail" else "skipped"
        yield _Case(
            "questions", name, outcome, ": ".join([*phrases.miss_labels(misses[0]), misses[0]["reason"]]), detail
        )


def _add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {key: _safe(str(value)) for key, value in attributes.items()})


def _safe(text: str) -> str:
    return _NOT_XML.sub("?", printable(text))
