"""The public names keep their signatures, their fields and what they give."""

import dataclasses
import inspect
import json
import re
from collections.abc import Mapping
from pathlib import Path

import pytest

import goldgate as package
from calling import ROOT
from release.pinned import offered

NAMES = offered("names.ini")


def described(parameter):
    has_literal = isinstance(parameter.default, (type(None), bool, int, float, str, tuple))
    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}" if has_literal else "=..."
    return f"{parameter.name}{default}"


def test_every_name_is_public():
    assert set(NAMES["names"]["all"].split()) <= set(package.__all__)
    assert all(hasattr(package, name) for name in package.__all__)
    assert re.match(r"\d+\.\d+", package.__version__)
    assert issubclass(package.EngineBenchmark, package.Benchmark) and issubclass(package.InputError, Exception)
    assert (Path(package.__file__).parent / "py.typed").exists()


@pytest.mark.parametrize("name", NAMES["signatures"])
def test_a_signature_takes_what_it_took(name):
    function = package
    for part in name.split("."):
        function = getattr(function, part)
    now = inspect.signature(function).parameters.values()
    placed, _, named = (part.split() for part in NAMES["signatures"][name].partition("*"))

    by_place = [described(one) for one in now if one.kind is one.POSITIONAL_OR_KEYWORD]
    by_name = {described(one) for one in now if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)}
    assert by_place[: len(placed)] == placed
    assert set(named) <= by_name
    assert all("=" in further for further in by_name - {*placed, *named})


@pytest.mark.parametrize("name", NAMES["settings"])
def test_settings_keep_their_fields(name):
    settings = getattr(package, name)
    assert set(NAMES["settings"][name].split()) <= {field.name for field in dataclasses.fields(settings)}
    with pytest.raises(dataclasses.FrozenInstanceError):
        settings().seed = 1


def test_the_functions_give_what_they_gave():
    assert package.wilson(8, 10) == pytest.approx((0.490162, 0.943318), abs=1e-5)
    assert package.percentile([4, 1, 3, 2], 50) == 2.5
    right = package.grade_answer("It trips at 16 bar.", question="When?", must_all=["16 bar"], answer_any=["trips"])
    wrong = package.grade_answer("XV-204 does.", reference_answers=["XV-203"], must_not=["XV-204"])
    assert (right.correct, wrong.correct) == (True, False)
    assert "XV-204" in wrong.reason
    rate = package.Metric.rate(8, 10)
    assert (rate.value, rate.n, rate.ci95) == (0.8, 10, pytest.approx(package.wilson(8, 10), abs=1e-5))


def test_runs_from_python_give_a_result(project, serve, monkeypatch, capsys):
    monkeypatch.chdir(project)
    team = {
        "gold": "gold.jsonl",
        "http": serve(lambda _: {"answer_json": {"claim": "not in context", "citations": []}}),
    }
    Path("other.yaml").write_text("reply: {retrieved_ids: off}", encoding="utf-8")
    passed = package.run("qa", **team, config="other.yaml", gates={"accuracy": 0.25, "provenance": "off"})
    failed = package.score(gold="gold.jsonl", trace="runs/trace.jsonl")
    invalid = package.sweep(gold="gold.jsonl", http=serve(lambda _: (500, {})), rps=100, duration=0.04)

    results = [passed, failed, invalid]
    assert [(bool(one), one.passed, one.exit_code) for one in results] == [(1, 1, 0), (0, 0, 1), (0, 0, 3)]
    assert all(isinstance(one, package.Result) and isinstance(one, Mapping) for one in results)
    assert json.loads(failed.to_json())["precision"] == failed["precision"] == pytest.approx(2 / 3, abs=1e-3)
    assert capsys.readouterr().out == ""
    with pytest.raises(TypeError):
        passed["pass"] = False
    with pytest.raises(package.InputError):
        package.run("qa", limt=3)


def test_the_problem_map_has_the_anchors_that_results_link_to():
    page = (ROOT / "ProblemMap" / "README.md").read_text(encoding="utf-8")
    assert set(NAMES["problem map"]["anchors"].split()) <= set(re.findall(r'<a id="([^"]+)">', page))
