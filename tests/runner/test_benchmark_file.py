"""Benchmark files, and the ones that `goldgate new` writes."""

import json
from pathlib import Path

import pytest

from calling import gold_rows, right, write_rows
from goldgate.runner.catalogue import Catalogue
from goldgate.runner.registry import benchmark_names


def test_a_variant_has_its_own_name_settings_and_paths(goldgate, write, serve):
    write_rows("checks/data/gold.jsonl", gold_rows(10))
    config = {"gold": "data/gold.jsonl", "rps": 500, "gates": {"samples": 11}}
    write("checks/any.json", json.dumps({"name": "night", "category": "ci", "base": "sweep", "config": config}))
    url = serve(right)
    result = goldgate("run", "checks/any.json", "--http", url).result
    assert (result["benchmark"], result["conditions"]["base"], result["verdict"]) == ("night", "sweep", "fail")
    assert goldgate("run", "night", "--plugins", "checks", "--http", url, "--gates", "samples=10").code == 0
    assert goldgate("score").result["precision"] == 1


def test_a_space_or_dot_in_a_name_becomes_a_hyphen(write):
    files = write("llama3.1.yaml", "base: mmlu"), write("all.yaml", "name: Nightly check\nbenchmarks: [qa]")
    assert [Catalogue().find(str(file)).name for file in files] == ["llama3-1", "Nightly-check"]


def test_later_settings_win_through_a_chain_of_files(goldgate, write, serve, gold):
    top = f"http: {serve(right)}\nqa: {{gold: {gold.name}, seed: 1, limit: 1, max_citations: 1, timeout: 1}}"
    write("goldgate.yaml", f"{top}\nouter: {{max_citations: 4, timeout: 4}}")
    write("inner.yaml", "base: qa\nconfig: {seed: 2, limit: 2, max-citations: 2}")
    write("outer.yaml", "base: inner.yaml\nconfig: {limit: 3, max_citations: 3}")
    conditions = goldgate("run", "outer", "--timeout", 50).result["conditions"]
    assert [conditions["settings"][key] for key in ("seed", "limit", "max_citations", "timeout")] == [2, 3, 4, 50]
    assert conditions["base"] == "qa"
    assert goldgate("run", "qa", "--timeout", 50).result["samples"] == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("base: sweeep", 'v.yaml: there is no benchmark or suite "sweeep". Did you mean "sweep"?'),
        ("base: sweep\nconfig: {rsp: 5}", 'v.yaml: config.rsp is not a known setting. Did you mean "rps"?'),
        ("base: sweep\nconfig: {rps: fast}", 'v.yaml: config.rps is "fast".'),
        ("base: sweep\nconfig: [rps]", "Put settings under it"),
        ("base: sweep\nconifg: {rps: 5}", 'Did you mean "config"?'),
        ("base: sweep\nname: qa", 'the name "qa" is taken'),
        ("base: sweep\nname: ../up", "letters, digits"),
        ("base: v.yaml", "leads back to it"),
        ("base: quick", "is a suite"),
        ("base: gone.yaml", "gone.yaml: no such file"),
        ("config: {rps: 5}", 'has no "base"'),
        ("- sweep", "must hold keys and values"),
        ("", "must hold keys and values"),
    ],
)
def test_a_wrong_file_says_where_and_what(goldgate, write, text, said):
    write("v.yaml", text)
    call = goldgate("run", "v.yaml")
    assert (call.code, call.result["p95"]) == (2, "unmeasured")
    assert said in call.result["reasons"][0]


def test_the_manuals_file(write, example):
    assert Catalogue().find(str(write("a.yaml", example("extending.md", "base: throughput")))).name == "long-prompts"


@pytest.mark.parametrize(("flags", "file"), [([], "checks/my-check.yaml"), (["--python"], "checks/my-check.py")])
def test_new_writes_one_that_runs_and_never_overwrites(goldgate, serve, gold, flags, file):
    assert f"goldgate run {file}" in goldgate("new", "checks/my-check", *flags).said
    pace = ["--rps", 500] * (not flags)
    result = goldgate("run", file, "--gold", gold, "--http", serve(right), *pace).result
    assert (result["benchmark"], result["verdict"], bool(result["gates"])) == ("my-check", "pass", True)
    Path(file).write_text("# mine")
    assert goldgate("new", "checks/my-check", *flags).code == 2
    assert Path(file).read_text() == "# mine"


def test_new_can_vary_every_benchmark(goldgate):
    for name in benchmark_names():
        assert goldgate("new", f"my_{name}", "--base", name).code == 0
    listed = goldgate("list", "--plugins", ".").said
    assert "Left out" not in listed
    assert all(f"my_{name}" in listed for name in benchmark_names())


@pytest.mark.parametrize("arguments", [[], ["sweep"], ["two words"], ["a", "--base", "quick"], ["a", "--base", "no"]])
def test_new_refuses_a_wrong_call(goldgate, arguments):
    assert (goldgate("new", *arguments).code, list(Path().iterdir())) == (2, [])
