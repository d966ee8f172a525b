"""Reads what the release offered, from offered/, and puts today's results into the same terms."""

import configparser
import csv
import json
import re
import shlex
from pathlib import Path

import pytest

HERE = Path(__file__).parent
KINDS = {bool: "flag", int: "number", float: "number", str: "text", list: "list", dict: "object"}
# These are for people, or are there only when a figure is unmeasured or a gate is missed.
UNPINNED = ("tables[]", "why", "needs")
# The values of these objects all have one shape, whatever their keys.
ALIKE = re.compile(r"\.(metrics|stage_ms|benchmarks|by_\w+|\w+_figures)$")


def offered(name):
    """The sections of a file in offered/, each as a dictionary."""
    parser = configparser.ConfigParser(delimiters=("=",), interpolation=None)
    parser.optionxform = str
    parser.read_string((HERE / "offered" / name).read_text(encoding="utf-8"))
    return {section: dict(parser[section]) for section in parser.sections()}


CALLS = offered("results.ini")
EVERY_RESULT, EVERY_RUN = CALLS.pop("every result"), CALLS.pop("every run")


def listed(text):
    return {item.strip() for item in text.split(",") if item}


def keys_of(value, place="."):
    """Every key in a JSON value, as (place, key, kind). An unmeasured value is of the kind `any`."""
    found = set()
    if isinstance(value, list):
        for item in value:
            found |= keys_of(item, f"{place}[]")
    elif isinstance(value, dict) and not place.endswith(UNPINNED):
        for key, item in value.items():
            if key in UNPINNED:
                continue
            found.add((place, key, "any" if item in (None, "unmeasured") else KINDS[type(item)]))
            step = "*" if ALIKE.search(place) else key
            found |= keys_of(item, f"{place.rstrip('.')}.{step}")
    return found


def pinned_keys(section):
    """The same triples from a section, where `.cells[] number = p50 p95` stands for two of them."""
    return {
        (option.rpartition(" ")[0], key, option.rpartition(" ")[2])
        for option, keys in section.items()
        if option.startswith(".")
        for key in shlex.split(keys)
    }


def lost_keys(section, value):
    """The pinned keys that a value lacks, or has with another kind."""
    now = keys_of(value)
    present = {(place, key) for place, key, _ in now}
    return sorted(
        (place, key, kind)
        for place, key, kind in pinned_keys(section) - now
        if (place, key, "any") not in now and not (kind == "any" and (place, key) in present)
    )


def figures_of(result):
    metrics = result.get("metrics", {})
    return {f"{name} {metric['better']} {metric['unit']}".strip() for name, metric in metrics.items() if name in result}


def gates_of(result):
    return {f"{gate['metric']} {gate['op']} {gate['limit']}" for gate in result.get("gates", [])}


def table(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _values(text):
    return {name: json.loads(value) for name, _, value in (word.partition("=") for word in text.split())}


def check_call(call, pinned):
    """Makes the calls of one section of results.ini, and holds the last one's result to the rest of the section."""
    *_, outcome = [call(line) for line in pinned["call"].splitlines()]
    result = outcome.result
    assert outcome.code in map(int, pinned["exit"].split()), outcome.said

    for section in {"run": [EVERY_RESULT, EVERY_RUN], "result": [EVERY_RESULT], "other": []}[pinned["is"]] + [pinned]:
        assert lost_keys(section, result) == []
    assert listed(pinned.get("figures", "")) - figures_of(result) == set()
    # No more either: a further default gate could fail a run that passed.
    assert gates_of(result) == listed(pinned.get("gates", ""))

    values, settings = _values(pinned.get("values", "")), _values(pinned.get("settings", ""))
    assert {key: result[key] for key in values} == pytest.approx(values, abs=1e-6)
    assert {key: result["conditions"]["settings"][key] for key in settings} == settings
    if "scores" in pinned:
        scores = table(Path("runs", result["run_id"], "scores.csv"))
        assert set(pinned["scores"].split()) <= {row["metric"] for row in scores}
