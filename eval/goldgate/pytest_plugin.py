"""Gates as tests, which run only with --eval-mode. Enable it with `-p goldgate.pytest_plugin` or `pytest_plugins`."""

# mypy: disable-error-code="import-not-found,misc"

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any

import pytest

from .api import run
from .core.result import Result
from .report.scorecard import scorecard

_MARKER, _FIXTURE, _SECTION = "benchmark", "eval_gate", "goldgate"
_NEEDS_MODE = "runs only with --eval-mode report or --eval-mode gate"


def pytest_addoption(parser: pytest.Parser) -> None:
    about = "run the tests marked benchmark: a missed gate fails its test (gate), or is only shown (report)"
    parser.getgroup("goldgate").addoption("--eval-mode", choices=("report", "gate"), help=about)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{_MARKER}: a goldgate gate, which {_NEEDS_MODE}")


def _is_gate(item: pytest.Item) -> bool:
    """pytest-benchmark has a marker of the same name, and a test that takes its fixture is its own."""
    fixtures = getattr(item, "fixturenames", ())
    timed = "benchmark" in fixtures and item.config.pluginmanager.hasplugin("benchmark")
    return _FIXTURE in fixtures or (item.get_closest_marker(_MARKER) is not None and not timed)


def pytest_itemcollected(item: pytest.Item) -> None:
    if _is_gate(item) and not item.get_closest_marker(_MARKER):
        item.add_marker(_MARKER)


def pytest_collection_finish(session: pytest.Session) -> None:
    gates = [item for item in session.items if _is_gate(item)]
    mode = session.config.getoption("eval_mode")
    for item in () if mode else gates:
        item.add_marker(pytest.mark.skip(reason=_NEEDS_MODE))
    if mode == "gate" and not gates and not session.testsfailed:
        raise pytest.UsageError(f"--eval-mode gate would gate nothing: no selected test is marked {_MARKER}.")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """In a report, only a failed assertion is let off. A wrong call or a crash still fails."""
    report = (yield).get_result()
    missed = call.excinfo and call.excinfo.errisinstance((AssertionError, pytest.fail.Exception))
    if missed and report.failed and _is_gate(item) and item.config.getoption("eval_mode") == "report":
        report.outcome, report.wasxfail = "skipped", "it would fail with --eval-mode gate"


def pytest_terminal_summary(terminalreporter: Any) -> None:
    for outcome in ("passed", "xfailed"):
        for report in terminalreporter.getreports(outcome):
            for _, card in report.get_sections(f"Captured {_SECTION}"):
                terminalreporter.write_sep("-", report.nodeid)
                terminalreporter.write_line(card)


@pytest.fixture
def eval_gate(request: pytest.FixtureRequest) -> Callable[..., Result]:
    """Takes what `goldgate.run` takes, and gives the result. The test fails unless the run passes."""
    if not request.config.getoption("eval_mode"):
        pytest.skip(_NEEDS_MODE)

    def gate(name: str, /, **settings: object) -> Result:
        result = run(name, **settings)
        request.node.add_report_section("call", _SECTION, scorecard(result))
        if not result:
            pytest.fail(f"{result['verdict'].upper()}: {' '.join(result['reasons'])}", pytrace=False)
        return result

    return gate
