"""Reads promptfoo's tests: in its configuration, as a list of their own, or as CSV with `__expected` columns."""

from __future__ import annotations

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from ...core import values
from ...core.errors import InputError
from ...core.wording import clip, count
from ...formats.grid import Unreadable
from ...formats.headers import bare
from .. import cells
from ..columns import EXPECTATIONS
from ..names import role_of
from ..rows import PlacedRow
from ..source import Importer, Source
from ..table import gold_rows

# An `icontains` is read as a `contains`, since facts ignore letter case.
_FIELDS = {
    **dict.fromkeys(("contains", "contains-all", "regex"), "must_all"),
    "contains-any": "answer_any",
    **dict.fromkeys(("not-contains", "not-contains-any", "not-regex"), "must_not"),
    **dict.fromkeys(("equals", "similar", "factuality", "model-graded-factuality"), "reference_answers"),
}
# In a cell, anything else before a colon is part of the expected text.
_TYPED = re.compile(
    r"((?:not-)?(?:i?contains(?:-\w+)?|is-[\w-]+|[\w-]+-rubric|model-graded-\w+|context-\w+|trace-[\w-]+|equals|regex"
    r"|similar(?::(?:cosine|dot|euclidean))?|starts-with|factuality|javascript|python|ruby|fn|eval|grade|file|g-eval"
    r"|(?:answer|conversation)-relevance|bleu|gleu|meteor|rouge-n|levenshtein|classifier|cost|latency|moderation|pi"
    r"|perplexity(?:-score)?|guardrails|finish-reason|webhook|word-count|tool-call-f1|skill-used|trajectory))"
    r"(?:\([\d.]+\))?(?::(.*))?",
    re.DOTALL,
)
_CONTAINS = re.compile(r"(?:not-)?i?contains(?:-a(?:ll|ny))?:")
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def _recognises(source: Source) -> bool:
    names = source.names.keys()
    return bool(names & {"assert", "tests"} or _assertion_columns(source)) and not names & EXPECTATIONS


def _assertion_columns(source: Source) -> list[str]:
    """`__expected`, `__expected2` and so on; also without the underscores, if the cells leave no doubt."""
    return [
        name
        for name in source.names
        if re.fullmatch(r"expected\d*", bare(name))
        and (name.startswith("__") or any(_CONTAINS.match(str(row.get(name))) for _, row in source.rows))
    ]


def _rows(source: Source) -> list[PlacedRow]:
    rows: list[PlacedRow] = []
    unmatched: dict[str, list[tuple[str, str]]] = defaultdict(list)
    unchecked = []
    for place, variables, assertions in _tests(source):
        row = {"question": next(iter(variables.values()))} if len(variables) == 1 else dict(variables)
        for assertion in assertions:
            if not _add(row, assertion, variables):
                unmatched[_type_of(assertion)].append((place, str(assertion.get("value") or "")))
        _settle(row)
        if row.keys() & EXPECTATIONS:
            rows.append((place, row))
        else:
            unchecked.append((place, str(next(iter(variables.values()), ""))))
    source.note("read as promptfoo's tests: each assertion as facts, a reference or a refusal. Prompts are not used.")
    for kind, found in unmatched.items():
        source.warn(f'the assertion "{kind}" has no counterpart, and is not checked in {source.some(found)}.')
    if unchecked:
        left_out = f"{count(len(unchecked), 'test')} with no assertion that can be checked: {source.some(unchecked)}."
        if not rows:
            kinds = f" These have no counterpart: {', '.join(unmatched)}." if unmatched else ""
            raise InputError(f"{source.path} has only {left_out}{kinds} Add an icontains to each.")
        source.warn(f"left out {left_out} Add an icontains to each.")
    return gold_rows(source, rows)


def _tests(source: Source) -> Iterator[tuple[str, dict[str, Any], list[Mapping[str, Any]]]]:
    """Each test's place, variables and assertions."""
    columns = _assertion_columns(source)
    for place, row in source.rows:
        if "tests" in row:
            default = _test(f'{place}, "defaultTest"', row.get("defaultTest") or {})
            for number, test in enumerate(values.listed(row["tests"]), 1):
                variables, assertions = _test(at := f"{place}, test {number}", test)
                yield at, {**default[0], **variables}, [*default[1], *assertions]
        elif columns:
            variables = {name: row[name] for name in row if name not in columns and not name.startswith("__")}
            yield place, variables, [_from_cell(place, row[name]) for name in columns if row.get(name)]
        else:
            yield place, *_test(place, row)


def _test(place: str, test: object) -> tuple[dict[str, Any], list[Mapping[str, Any]]]:
    variables = test.get("vars") or {} if isinstance(test, dict) else test
    if not isinstance(test, dict) or not isinstance(variables, dict):
        raise InputError(f'{place} is "{clip(str(variables), 80)}", and other files are not followed. Name that file.')
    assertions = []
    for one in values.listed(test.get("assert") or []):
        if not isinstance(one, dict):
            raise InputError(f'{place}: an assertion is "{clip(str(one), 60)}". Give it a type and a value.')
        # With a threshold, not every member has to hold.
        is_group = one.get("type") == "assert-set" and "threshold" not in one
        assertions += _test(place, one)[1] if is_group else [one]
    return variables, assertions


def _from_cell(place: str, cell: object) -> dict[str, str]:
    if isinstance(cell, Unreadable):
        raise InputError(f"{place}: an assertion {cell}")
    text = str(cell)
    typed = _TYPED.fullmatch(text)
    return {"type": typed[1], "value": (typed[2] or "").strip()} if typed else {"type": "equals", "value": text}


def _type_of(assertion: Mapping[str, Any]) -> str:
    return clip(str(assertion.get("type", next(iter(assertion), ""))), 40)


def _add(row: dict[str, Any], assertion: Mapping[str, Any], variables: Mapping[str, Any]) -> bool:
    """Puts an assertion into the row; False if it has no counterpart."""
    kind = _type_of(assertion).replace("icontains", "contains").partition(":")[0]
    value = assertion.get("value")
    if "transform" in assertion or assertion.get("weight") == 0:
        return False
    if kind == "is-refusal":
        row["answerable"] = False
    if kind in ("is-refusal", "not-is-refusal"):
        return True
    if isinstance(value, str) and kind.endswith(("-any", "-all")):
        value = [part.strip() for part in next(csv.reader([" ".join(value.split())], skipinitialspace=True))]
    texts = [
        _PLACEHOLDER.sub(lambda match: str(variables.get(match[1], match[0])), str(item))
        for item in values.listed(value)
        if not cells.is_empty(item)
    ]
    if not texts or isinstance(value, dict) or any("{{" in text or text.startswith("file://") for text in texts):
        return False
    is_rubric_of_refusal = kind in ("llm-rubric", "grade") and cells.expects_refusal(texts[0], "")
    field = "reference_answers" if is_rubric_of_refusal else _FIELDS.get(kind)
    facts: list[object] = [{"regex": text} if kind.endswith("regex") else text for text in texts]
    if field == "answer_any" and field in row:
        field, facts = "must_all", [facts]
    if field:
        row[field] = [*row.get(field, ()), *facts]
    return field is not None


def _settle(row: dict[str, Any]) -> None:
    """Words of refusal that a test looks for are its expected answer, as is a variable that only a rubric used."""
    facts = [*row.get("must_all", ()), *row.get("answer_any", ())]
    if facts and all(cells.expects_refusal(fact, "") for fact in facts):
        row.update(must_all=[], answer_any=[], reference_answers=facts)
    answer = next((name for name in row if role_of(name) in ("answer", "reference") and row[name]), None)
    if answer and not row.keys() & EXPECTATIONS:
        row["reference_answers"] = cells.answers(row.pop(answer))


_KEYS = ("tests", "defaultTest", "assert", "__expected", "__expected1")
IMPORTER = Importer("promptfoo", _recognises, _rows, keys=_KEYS, takes=("map", "sheet"))
