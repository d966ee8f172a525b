"""The text of the files that `goldgate init` writes."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping, Sequence

from .guess_mapping import mapping_yaml
from .init_gates import SWEEP_GATES, GatePlan

STARTER_SHEET = """\
qid,question,answerable,must_all,answer_any,must_not,gold_citations,category,must_pass
1,How long is the warranty?,yes,,24 months|two years,12 months,warranty-terms,policy,yes
2,Which ports must be open?,yes,443|8443,,,install-guide,setup,no
3,What is the director's home address?,no,,,,,policy,no
4,Which port does the fax server use?,no,,,,,setup,no
"""

_MEANINGS = {
    "precision": "answers that are right, with a source",
    "chr": "answers that cite a gold source",
    "under": "unanswerable questions that were answered",
    "over": "answerable questions that were refused",
}
_TARGET_EXAMPLE = """\
# http: http://localhost:8000/ask
# pipeline: rag.py:answer   # or a Python function f(question, knobs)
# command: python3 rag.py   # or any program that reads the question on standard input"""
_HEADER_EXAMPLE = """\
# header:
#   - "Authorization: Bearer ${TOKEN}\""""
_REQUEST_EXAMPLE = '# request: {"query": "{{question}}"}'
_REPLY_EXAMPLE = """\
# reply:
#   claim: "data.answer"
#   citations: "data.sources[*].id"
#   retrieved_ids: "data.retrieved[*].id"   # or "off" if the service gives none"""
_BASELINE = "  baseline: auto    # compare with gold/baselines/, once `goldgate bless` has made one"
_REFUSAL_EXAMPLE = '#   refusal_phrases: ["I could not find*"]   # its own words for a refusal'

_FIRST_STAGE = ".pre   # every pipeline has it; name a later one if the service must be built first"


def configuration(
    target: Mapping[str, object],
    headers: Sequence[str],
    request: object,
    reply: Mapping[str, object],
    gold: str,
    plan: GatePlan,
) -> str:
    """Values are written as JSON, which is YAML too."""
    named = "\n".join(f"{key}: {_value(value)}" for key, value in target.items())
    listed = "\n".join(["header:", *(f"  - {_value(header)}" for header in headers)])
    refusal = "" if {"refused", "refusal_phrases"} & reply.keys() else f"\n{_REFUSAL_EXAMPLE}"
    return f"""\
# Settings for goldgate. Any flag can be pinned here, and the command line wins.
# `goldgate probe` tries them on one question.

# The questions, for every command that asks them.
gold: {_value(gold)}

# The system under test. ${{NAME}} is filled from the environment.
{named or _TARGET_EXAMPLE}
{listed if headers else _HEADER_EXAMPLE}

# The request. Without this it is {{"q": ..., "knobs": ...}}.
# {{{{messages}}}} or {{{{session}}}} in it carries a conversation.
{_REQUEST_EXAMPLE if request is None else f"request: {_value(request)}"}

# Where the reply keeps what is graded. Without this it is answer_json.claim,
# answer_json.citations and retrieved_ids, and a refusal is "not in context".
{chr(10).join(mapping_yaml(reply)) if reply else _REPLY_EXAMPLE}{refusal}

{_checks(plan)}sweep:
  rps: 1
{_BASELINE}
  # duration: 60      # seconds at each rate; without it, each question is asked once
  # wait_ready: 60    # seconds to wait for a service that is still starting
{_sweep_gates(plan)}

qa:
  concurrency: {plan.concurrency}    # questions in flight at once
{_BASELINE}
  gates:            # those of the sweep, besides qa's own
{_lines(plan.qa, "    ")}
"""


def _checks(plan: GatePlan) -> str:
    if not plan.checks:
        return ""
    return f"# Checks on every reply. `goldgate list` shows the others.\nchecks: {_value(list(plan.checks))}\n\n"


def _sweep_gates(plan: GatePlan) -> str:
    defaults = _lines(SWEEP_GATES, "").splitlines()
    if plan.p95 is None:
        lines = ['# gates:            # these are the defaults; "off" removes one']
        lines += [f"#   {line}" for line in defaults] + ["#   p95: 2000       # milliseconds"]
    else:
        lines = ['gates:            # the defaults are in comments; "off" removes one']
        lines += [f"  # {line}" for line in defaults] + [
            f"  {f'p95: {plan.p95}':<16}# milliseconds; set your own target"
        ]
    return "\n".join(f"  {line}" for line in lines)


def _lines(gates: Mapping[str, float], indent: str) -> str:
    return "\n".join(f"{indent}{f'{name}: {limit:g}':<16}# {_MEANINGS[name]}" for name, limit in gates.items())


def github_job(command: str, secrets: Sequence[str]) -> str:
    env = "".join(f"\n          {name}: ${{{{ secrets.{name} }}}}" for name in secrets)
    if env:
        env = f"\n        env:{env}"
    return f"""\
name: goldgate
on: [pull_request, workflow_dispatch]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      # If the job has to start your service, do that here, and set wait_ready in goldgate.yaml.
      - name: Gate the release
        run: {_value(command)}{env}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: goldgate-report
          path: runs/
"""


def gitlab_job(command: str, secrets: Sequence[str], pipeline: str = "") -> str:
    """`pipeline` is the text of the file that is to include the job."""
    needs = f"# Define {', '.join(secrets)} as masked CI/CD variables.\n" if secrets else ""
    return f"""\
{needs}goldgate:
  stage: {"test" if _has_test_stage(pipeline) else _FIRST_STAGE}
  image: python:3.13-slim
  before_script: []   # a pipeline's default one may need another image
  script:
    # If the job has to start your service, do that here, and set wait_ready in goldgate.yaml.
    - {_value(command)}
  artifacts:
    when: always
    paths: [runs/]
    reports:
      junit: runs/junit.xml
"""


def _has_test_stage(pipeline: str) -> bool:
    """GitLab refuses a whole pipeline for a stage that it lacks. An included file may set the stages too."""
    text = re.sub(r"#.*", "", pipeline)
    if stages := re.search(r"(?m)^stages:(.*(?:\n(?!\S).*|\n-.*)*)", text):
        return "test" in re.split(r"""\s*(?:\n\s*-|[\n,\[\]'"])\s*""", stages[1] + "\n")
    return not re.search(r"(?m)^include:", text)


def shell_job(command: str, secrets: Sequence[str]) -> str:
    needs = f" It needs {', '.join(secrets)} in the environment." if secrets else ""
    return f"""\
#!/bin/sh
# Exits with 0 only if the system may ship.{needs}
set -eu
cd "$(dirname "$0")"
exec {command} "$@"
"""


def command(program: str, settings: str) -> str:
    """It names the settings, since without them a sweep would measure the demo, and pass."""
    reports = "--html runs/report.html --markdown runs/report.md --junit runs/junit.xml"
    return f"python3 {shlex.quote(program)} sweep --config {settings} {reports}"


def _value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
