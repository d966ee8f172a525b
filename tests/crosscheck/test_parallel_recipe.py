"""Runs the manual's GNU parallel recipe, as it is written there."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from calling import HARNESS, ROOT, gold_rows, item, right, write_rows
from planted import guess

pytestmark = pytest.mark.skipif(not (shutil.which("parallel") and shutil.which("jq")), reason="needs parallel and jq")


@pytest.mark.parametrize(("wrong", "code"), [({3}, 0), ({1, 2, 3, 4, 6}, 1)])
def test_the_recipe_gates_the_merged_run(tmp_path, serve, wrong, code):
    recipe = re.search(
        r"### GNU parallel\n\n```bash\n(.*?)```", (ROOT / "ProblemMap/reference/sweeps.md").read_text(), re.S
    )[1]
    write_rows(tmp_path / "gold/qa.jsonl", gold_rows())
    (tmp_path / "goldgate").write_text(f'#!/bin/sh\nexec {shlex.join(HARNESS)} "$@"\n')
    (tmp_path / "goldgate").chmod(0o755)
    url = serve(lambda request: guess(request) if item(request) in wrong else right(request))
    env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}", "URL": f"{url}?a=1&b=2", "HOME": str(tmp_path)}
    ran = subprocess.run(["bash", "-ec", recipe], cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120)
    merged = json.loads((tmp_path / "merged.json").read_text())
    assert (ran.returncode, merged["samples"], merged["precision"]) == (code, 400, 1 - len(wrong) / 16), ran.stderr
    assert merged["offered_rps"] == pytest.approx(40, rel=0.1)
