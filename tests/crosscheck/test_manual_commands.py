"""Runs the commands of the README and the manual, and checks every result against the JSON Schema.

A `sh` block must work in a fresh clone, after those above it. One that needs the reader's own service is `console`.
"""

import json
import re
import shutil
import subprocess
import sys

import pytest

from calling import ROOT
from goldgate.runner.registry import benchmark_names
from result_schema import check_result

pytest.importorskip("jsonschema")

PAGES = [ROOT / "README.md", *sorted((ROOT / "ProblemMap").rglob("*.md"))]
# A gate may fail, as some examples mean it to. Any other trouble ends the script.
PRELUDE = f"""set -eu
python() {{ "{sys.executable}" "$@" || [ $? = 1 ]; }}
goldgate() {{ python eval/harness.py "$@"; }}
"""


def blocks(page):
    return re.findall(r"(?ms)^```sh\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page(page, tmp_path):
    for part in ("eval", "gold", "ProblemMap"):
        shutil.copytree(ROOT / part, tmp_path / part)
    # This suite cannot start the other one from inside itself.
    script = "".join(blocks(page)).replace("scripts/test", "true")
    done = subprocess.run(["bash", "-c", PRELUDE + script], cwd=tmp_path, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr[-3000:]
    for path in tmp_path.glob("runs/*/result.json"):
        check_result(json.loads(path.read_text()))


@pytest.mark.parametrize("name", benchmark_names())
def test_the_result_of_a_wrong_call(goldgate, name):
    call = goldgate("run", name, "--no-such-flag")
    assert call.code == 2
    assert call.result["verdict"] == "error"
