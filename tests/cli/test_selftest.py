"""`selftest` passes on a sound copy, and names the part of a damaged one."""

import shutil
import subprocess
import sys

import pytest

from calling import ROOT
from goldgate.cli import self_checks
from goldgate.core.gates import GateResult
from goldgate.core.grade import Grade


def test_a_vendored_copy_passes_without_packages_or_demo_files_and_leaves_nothing(tmp_path):
    shutil.copytree(ROOT / "eval", tmp_path / "eval")
    (tmp_path / "goldgate.yaml").write_text("nonsense: [")
    command = [sys.executable, "-S", "eval/harness.py", "selftest"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout.count("  pass  "), done.stderr) == (0, 3, "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["eval", "goldgate.yaml"]


@pytest.mark.parametrize(
    ("part", "owner", "name", "damaged"),
    [
        ("grader", self_checks, "grade_answer", lambda *_, **__: Grade(True, "")),
        ("statistics", self_checks, "wilson", lambda *_: (0.0, 1.0)),
        ("statistics", self_checks, "percentile", lambda *_: 1 / 0),
        ("loopback sweep", GateResult, "admits", lambda *_: True),
    ],
)
def test_damage_is_found(goldgate, monkeypatch, part, owner, name, damaged):
    monkeypatch.setattr(owner, name, damaged)
    monkeypatch.setattr("goldgate.cli.selftest.PARTS", {part: self_checks.PARTS[part]})
    outcome = goldgate("selftest")
    assert outcome.code == 1 and f"FAIL: {part}." in outcome.said
