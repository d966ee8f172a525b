"""Users' own benchmarks and engines: where they come from, and what a broken one does."""

import subprocess
import sys
from pathlib import Path

import pytest

import goldgate as api
from calling import ROOT, finish, item, right
from goldgate.cli.single_file import single_file
from goldgate.demo.files import demo_folder
from model_server import model_serving


@pytest.fixture
def target(gold, serve):
    return "--gold", gold, "--http", serve(right)


def test_a_subclass_gets_flags_gates_and_reports(goldgate, write, brevity, target):
    write("plugins/brevity.py", brevity)
    assert goldgate("run", "--plugins", "plugins", "brevity", *target).code == 0
    call = goldgate("run", "brevity", "--plugins=plugins/brevity.py", *target, "--max-words", 3, "--junit", "r.xml")
    assert (call.code, call.result["benchmark"], call.result["short"]) == (1, "brevity", 0.2)
    assert "<failure" in Path("r.xml").read_text()


def test_a_subclass_resumes(goldgate, write, brevity, gold, serve):
    write("brevity.py", brevity)
    asked = []
    url = serve(lambda body: (asked.append(item(body)), (500, {}) if len(asked) == 7 else right(body))[1])
    assert goldgate("run", "brevity.py", "--gold", gold, "--http", url).code == 3
    call = goldgate("run", "brevity.py", "--gold", gold, "--http", url, "--resume")
    assert (call.code, call.result["samples"], asked[20:]) == (0, 20, [asked[6]])


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (("import dataclass", "import"), "SyntaxError"),
        (("from dataclasses", "from nowhere"), "line 1 is broken: ModuleNotFoundError"),
        (("", "raise SystemExit(0)"), "SystemExit"),
        (("", "print('loading'); 1 / 0"), "ZeroDivisionError"),
        (('"other"', '"brevity"'), 'already a benchmark "brevity"'),
        (('"other"', '"quick"'), 'already a suite "quick"'),
        (('("other")', ""), '@register_benchmark("NAME")'),
        (("def _measure", "def measure"), "must define _measure"),
        (("    def _execute", "    def __init__(self, size): pass\n    def _execute"), "TypeError"),
        (("(Benchmark)", ""), "must be a subclass"),
        (("@dataclass(frozen=True)", ""), "with @dataclass(frozen=True)"),
        (("max_words: int", "json: int"), "has the setting json"),
        (('{"short": 0.9}', '{"shrot": 0.9}'), 'default gate on "shrot"'),
        (('Figure("short", "higher")', '"short"'), "must list its figures"),
    ],
)
def test_a_broken_plugin_is_named_and_stops_no_other(goldgate, write, brevity, target, change, said):
    other = brevity.replace('"brevity"', '"other"')
    write("plugins/brevity.py", brevity)
    write("plugins/faulty.py", other.replace(*change) if change[0] else other + change[1])
    call = goldgate("run", "brevity", "--plugins", "plugins", *target, "--limit", 2)
    assert (call.result["verdict"], "faulty.py" in call.err, said in call.said) == ("pass", True, True)
    call = goldgate("run", "other", "--plugins", "plugins", *target)
    assert (call.code, said in call.result["reasons"][0]) == (2, True)


def test_an_interrupt_while_loading_still_gives_one_object(goldgate, write):
    call = goldgate("run", "sweep", "--plugins", write("slow.py", "raise KeyboardInterrupt"))
    assert (call.code, call.result["pass"]) == (130, False)


def test_list_shows_categories_options_suites_and_what_was_left_out(goldgate, write, brevity):
    write("plugins/brevity.py", brevity)
    write("plugins/terse.yaml", "base: brevity\ncategory: style\ndescription: Three words.")
    write("plugins/lost.yaml", "base: brevty")
    write("plugins/typo.yaml", "base: qa\nconfig: {limt: 3}")
    write("plugins/data.json", '{"name": "no benchmark"}')
    write("plugins/_helper.py", "1 / 0")
    call = goldgate("list", "--plugins", "plugins")
    shown, left_out = call.said.split("Left out:")
    assert call.code == 0
    assert "Category: style terse Three words. --max-words" in shown
    assert "quick A first look at a model server. 1 run of: throughput." in shown
    assert all(f" {name} " in shown for name in ("sweep", "mmlu", "standard", "--batch-sizes", "--engine"))
    assert 'Did you mean "brevity"?' in left_out
    assert 'config.limt is not a known setting. Did you mean "limit"?' in left_out
    assert "data.json" not in left_out
    assert "_helper" not in left_out
    assert max(map(len, call.out.split("Left out:")[0].splitlines())) <= 80


@pytest.mark.parametrize("given", [["nowhere"], [""], [], ["gold.jsonl"]])
def test_a_wrong_path_is_a_wrong_call_with_the_benchmarks_own_keys(goldgate, gold, given):
    call = goldgate("run", "latency", "--plugins", *given)
    assert (call.code, call.result["ttft_p95"], "plugin" in call.result["reasons"][0]) == (2, "unmeasured", True)


def test_a_plugin_may_import_its_neighbours_or_be_named_as_a_standard_module(goldgate, write, brevity, target):
    child = "import goldgate\nfrom {} import Brevity\n@goldgate.register_benchmark('{}')\nclass Child(Brevity): pass"
    write("flat/brevity.py", brevity)
    write("flat/a_child.py", child.format("brevity", "child"))
    write("flat/statistics.py", child.format("brevity", "shadow"))
    write("team/__init__.py", "")
    write("team/first.py", brevity.replace('"brevity"', '"first"'))
    write("team/second.py", child.format(".first", "second"))
    for name in ("child", "shadow", "second"):
        call = goldgate("run", name, "--plugins", "flat", "--plugins", "team", *target, "--limit", 2)
        assert (call.code, "Left out" in call.said) == (0, False)


def test_entry_points(goldgate, write, brevity, target, tmp_path):
    write("site/installed_checks.py", brevity)
    write("site/checks-1.dist-info/METADATA", "Name: checks\nVersion: 1\n")
    write("site/checks-1.dist-info/entry_points.txt", "[goldgate.plugins]\ngone = no_module\nok = installed_checks\n")
    write("goldgate.yaml", "brevity: {max_words: 3}")
    sys.path.append(str(tmp_path / "site"))
    call = goldgate("run", "brevity", *target)
    assert (call.code, 'The plugin "gone" (no_module) is broken' in call.said) == (1, True)
    assert goldgate("regrade", call.result["run_id"]).result["short"] == 0.2


@pytest.mark.parametrize(
    ("file", "pinned"),
    [("brevity.py", ""), ("checks/words.py", ""), ("far/down/words.py", "plugins: [far/down]\n")],
)
@pytest.mark.parametrize("broken", ["", "\n1 / 0"])
def test_a_plugins_section_breaks_no_other_command(goldgate, write, brevity, target, file, pinned, broken):
    write(file, brevity + broken)
    write("goldgate.yaml", f"{pinned}brevity: {{max_words: 3}}\nstandard: {{limit: 5}}")
    assert goldgate("sweep", *target, "--rps", 500, "--limit", 5).result["verdict"] == "pass"


@pytest.mark.parametrize(("section", "said"), [("swep", 'Did you mean "sweep"?'), ("thresholds", 'under "plugins"')])
def test_any_other_section_is_still_an_error(goldgate, write, brevity, section, said):
    write("brevity.py", brevity)
    write("goldgate.yaml", f"plugins: brevity.py\n{section}: {{p95: 1}}")
    call = goldgate("sweep")
    assert (call.code, said in call.said) == (2, True)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (("(Engine):", ":"), "must be a subclass of goldgate.Engine"),
        (("**counts}", "**counts}\n1 / 0"), "ZeroDivision"),
    ],
)
def test_a_broken_engine_is_named_and_left_out(goldgate, write, example, change, said):
    write("plugins/own.py", example("extending.md", "class InHouse").replace(*change))
    call = goldgate("run", "latency", "--plugins", "plugins", "--engine", "in-house")
    assert (call.code, said in call.said, 'no engine "in-house"' in call.said) == (2, True, True)


def test_an_engine_and_a_benchmark_of_it(goldgate, write, example, brevity, gold):
    write("plugins/house.py", example("extending.md", "class InHouse"))
    of_a_model = brevity.replace("Benchmark", "EngineBenchmark").replace("Config", "ModelConfig")
    write(
        "plugins/brevity.py", of_a_model.replace("record.reply.claim", "record.data['text']").replace(".reply", ".data")
    )
    events = [{"piece": "One"}, {"piece": " two"}, {"end": "stop", "read": 9, "written": 2}]
    with model_serving(pages={"/models": lambda _: {"names": ["own"]}, "/generate": lambda _: events}) as server:
        flags = "--plugins", "plugins", "--engine", "in-house", "--url", server.url, "--gold", gold, "--limit", 3
        calls = [goldgate("run", "brevity", *flags, "--max-words", words) for words in (1, 2)]
    assert [(call.code, call.result["conditions"]["model"]) for call in calls] == [(1, "own"), (0, "own")]


def test_from_python(goldgate, write, brevity, gold, serve, example):
    write("plugins/brevity.py", brevity)
    write("plugins/faulty.py", "1 / 0")
    with pytest.warns(UserWarning, match="faulty.py"):
        assert api.run("brevity", plugins="plugins", gold=gold, http=serve(right), max_words=3)["short"] == 0.2
    with pytest.raises(api.InputError, match="no plugin file"):
        api.run("sweep", plugins="nowhere")
    exec(example("extending.md", "goldgate.run("))


def test_the_manual_names_all_that_is_public():
    page = (ROOT / "ProblemMap/reference/extending.md").read_text(encoding="utf-8").partition("## The Python API")[2]
    assert not [name for name in api.__all__ if f"`{name}`" not in page and f"`{name}(" not in page]


def test_built_in_benchmarks_and_plugins_are_found_from_a_zipapp(tmp_path, write, brevity):
    write("brevity.py", brevity)
    (tmp_path / "g.pyz").write_bytes(single_file(demo_folder()))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    call = finish(subprocess.Popen([sys.executable, "-I", "g.pyz", "list", "--plugins", "."], cwd=tmp_path, **pipes))
    assert all(name in call.out for name in ("warmup_analysis", "hellaswag", "brevity", "standard", "ollama"))
    assert "Left out" not in call.out
