"""What users paste into CI: the jobs of `init`, and every jq recipe and action that the project shows."""

import re
import shlex
import shutil
import subprocess

import pytest

from calling import ROOT
from goldgate.cli.init_files import gitlab_job

SHOWN = [ROOT / "README.md", *ROOT.glob("ProblemMap/**/*.md"), *ROOT.glob("eval/**/*.py")]
# The first major version of each action whose action.yml says node24.
ON_NODE_24 = {"checkout": 5, "upload-artifact": 6, "download-artifact": 7}


def found(pattern):
    return sorted({hit for path in SHOWN for hit in re.findall(pattern, path.read_text(encoding="utf-8"))})


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_every_jq_recipe_fails_on_empty_input():
    recipes = found(r"""\bjq(?: +--?[\w-]+)* +(?:'[^']*'|"[^"]*"|\.[\w.]*)""")
    assert len(recipes) >= 4
    codes = {one: subprocess.run(shlex.split(one), input=b"", capture_output=True).returncode for one in recipes}
    # 1 is a false result and 5 an error of the filter. 2 and 3 would be a recipe that never works.
    assert {recipe: code for recipe, code in codes.items() if code not in (1, 5)} == {}


def test_no_action_runs_on_a_retired_node():
    actions = found(r"uses: actions/([\w-]+)@v(\d+)")
    assert actions
    assert [(name, version) for name, version in actions if int(version) < ON_NODE_24[name]] == []


@pytest.mark.parametrize(
    ("pipeline", "stage"),
    [
        ("", "test"),
        ("build:\n  script: make\n", "test"),
        ("stages: [build, test, deploy]\n", "test"),
        ("stages:\n- build\n\n- 'test'   # all of them\n- deploy\n", "test"),
        ("include: a.yml\r\nstages:\r\n  - build\r\n  - test\r\n", "test"),
        ("stages:\n  - test", "test"),
        ("stages: [build, deploy]\ntest:\n  stage: build\n", ".pre"),
        ("stages:\n  - unit-test\n  - load test\n  # - test\nlint:\n  tags:\n    - test\n", ".pre"),
        ("include:\n  - project: shared/pipelines\n", ".pre"),
    ],
)
def test_the_gitlab_job_is_in_a_stage_that_the_pipeline_has(pipeline, stage):
    assert re.search(r"stage: (\S+)", gitlab_job("goldgate sweep", [], pipeline))[1] == stage
