"""The package imports only the standard library, only from the rows below its own, and never in a circle."""

import ast
import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from calling import ROOT, gold_rows, write_rows

PACKAGE = ROOT / "eval" / "goldgate"
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(PACKAGE.rglob("*.py"))
}
ROWS = [
    {"", "__main__", "api", "pytest_plugin"},
    {"cli"},
    {"suites"},
    {"benchmarks"},
    {"runner"},
    {"regression", "report", "demo"},
    {"checks", "load", "store"},
    {"targets", "gold"},
    {"grading", "formats"},
    {"core"},
    {"stats"},
]
ROW_OF = {folder: number for number, row in enumerate(ROWS) for folder in row}
# The public `Benchmark.run` has to reach the runner, which needs the class.
LATE_IMPORT = ("goldgate.runner.benchmark", "goldgate.runner.run")


def imported_by(module):
    """Every module that it names in an import, also inside a function or under TYPE_CHECKING."""
    path = MODULES[module]
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield f"{source}.{alias.name}" if f"{source}.{alias.name}" in MODULES else source


IMPORTS = {(module, imported) for module in MODULES for imported in imported_by(module)}
OWN_IMPORTS = {(module, imported) for module, imported in IMPORTS if imported.split(".")[0] == "goldgate"}


def may_import(module, imported):
    (folder, family), (other, other_family) = ([*name.split("."), "", ""][1:3] for name in (module, imported))
    if folder == other == "benchmarks":
        return family == other_family
    return folder == other or ROW_OF[folder] < ROW_OF[other] or ROW_OF[folder] == 0


def is_standard(name):
    if hasattr(sys, "stdlib_module_names"):
        return name in sys.stdlib_module_names or name == "annotationlib"
    if (spec := importlib.util.find_spec(name)) is None:
        return name in ("msvcrt", "winreg", "annotationlib")
    origin = Path(spec.origin or "")
    library = origin.is_relative_to(sysconfig.get_paths()["stdlib"]) and "site-packages" not in origin.parts
    return library or spec.origin in ("built-in", "frozen")


def test_only_the_standard_library():
    outside = {pair for pair in IMPORTS - OWN_IMPORTS if not is_standard(pair[1].split(".")[0])}
    assert outside == {("goldgate.pytest_plugin", "pytest")}


def test_every_folder_has_its_row():
    assert {[*module.split("."), ""][1] for module in MODULES} == ROW_OF.keys()


def test_imports_point_down():
    assert not sorted(pair for pair in OWN_IMPORTS if not may_import(*pair))


def test_there_is_no_circle():
    order = TopologicalSorter()
    for module, imported in OWN_IMPORTS - {LATE_IMPORT}:
        order.add(module, imported)
    assert "goldgate.cli.main" in list(order.static_order())


def test_the_tests_mirror_the_package():
    folders = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").rglob("test_*.py")}
    assert {folder.parts[0] for folder in folders if not (PACKAGE / folder).is_dir()} <= {"crosscheck", "release"}


@pytest.mark.parametrize(
    ("module", "imported", "allowed"),
    [
        ("goldgate.runner.run", "goldgate.core.record", True),
        ("goldgate.core.record", "goldgate.runner.run", False),
        ("goldgate.checks.tally", "goldgate.store.rows", False),
        ("goldgate.benchmarks.sweeps.score", "goldgate.benchmarks.sweeps._cells", True),
        ("goldgate.benchmarks.sweeps.score", "goldgate.benchmarks.questions.qa", False),
    ],
)
def test_the_rule_refuses_imports_upwards_and_between_siblings(module, imported, allowed):
    assert may_import(module, imported) is allowed


@pytest.mark.parametrize(("name", "standard"), [("json", True), ("sys", True), ("math", True), ("pytest", False)])
def test_the_check_tells_the_standard_library_from_packages(name, standard):
    assert is_standard(name) is standard


def test_a_gold_importer_is_one_new_file(tmp_path):
    shutil.copytree(ROOT / "eval", tmp_path / "eval")
    (tmp_path / "eval/goldgate/gold/importers/cards.py").write_text(
        "from ..source import Importer\n"
        "def rows(source):\n"
        "    return [(at, {'question': row['front'], 'must_all': row['back']}) for at, row in source.rows]\n"
        "IMPORTER = Importer('cards', lambda source: 'front' in source.names, rows, keys=('front',))\n"
    )
    (tmp_path / "cards.csv").write_text("Front,Back\nWhich port?,8443\n")
    command = [sys.executable, "-m", "goldgate", "gold", "check", "../cards.csv"]
    ran = subprocess.run(command, cwd=tmp_path / "eval", capture_output=True, text=True)
    assert "1 question read, 0 unanswerable; 0 errors" in ran.stdout, ran.stderr


def test_a_built_in_check_and_a_benchmark_are_each_one_new_file(tmp_path, example, brevity):
    shutil.copytree(ROOT / "eval", tmp_path / "eval")
    package = tmp_path / "eval" / "goldgate"
    (package / "checks" / "polite.py").write_text(example("checks.md", "def polite"))
    (package / "benchmarks" / "questions" / "brevity.py").write_text(brevity)
    write_rows(tmp_path / "gold.jsonl", gold_rows(2))
    write_rows(tmp_path / "given.jsonl", [{"qid": "q1", "answer": "You fool."}, {"qid": "q2", "answer": "1002"}])
    data = {"gold": "gold.jsonl", "predictions": "given.jsonl"}
    figures = f"run('qa', checks='polite', **{data})['polite'], run('brevity', **{data})['short']"
    code = f"from goldgate import run; print({figures})"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "eval")}
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ran.stdout == "0.5 1.0\n", ran.stderr
