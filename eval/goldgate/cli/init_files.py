"""The text of the files that `goldgate init` writes."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping, Sequence

from .guess_mapping import mapping_yaml

STARTER_SHEET = """\
qid,question,answerable,must_all,answer_any,must_not,gold_citations,category,must_pass
1,How long is the warranty?,yes,,24 months|two years,12 months,warranty-terms,policy,yes
2,Which ports must be open?,yes,443|8443,,,install-guide,setup,no
3,What is the director's home address?,no,,,,,policy,no
4,Which port does the fax server use?,no,,,,,setup,no
"""

_TARGET_EXAMPLE = """\
# http: http://localhost:8000/ask
# pipeline: rag.py:answer   # or a Python function f(question, knobs)"""
_HEADER_EXAMPLE = """\
# header:
#   - "Authorization: Bearer ${TOKEN}\""""
_REQUEST_EXAMPLE = '# request: {"query": "{{question}}"}'
_REPLY_EXAMPLE = """\
# reply:
#   claim: "data.answer"
#   citations: "data.sources[*].id"
#   retrieved_ids: "data.retrieved[*].id"   # or "off" if the service gives none"""
_REFUSAL_EXAMPLE = '#   refusal_phrases: ["I could not find*"]   # its own words for a refusal'


def configuration(
    target: Mapping[str, object], headers: Sequence[str], request: object, reply: Mapping[str, object], gold: str
) -> str:
    """Values are written as JSON, which is YAML too."""
    named = "\n".join(f"{key}: {_value(value)}" for key, value in target.items())
    listed = "\n".join(["header:", *(f"  - {_value(header)}" for header in headers)])
    refusal = "" if {"refused", "refusal_phrases"} & reply.keys() else f"\n{_REFUSAL_EXAMPLE}"
    return f"""\
# Settings for goldgate. Any flag can be pinned here, and the command line wins.
# `goldgate probe` tries them on one question.

# The system under test. ${{NAME}} is filled from the environment.
{named or _TARGET_EXAMPLE}
{listed if headers else _HEADER_EXAMPLE}

# The request. Without this it is {{"q": ..., "knobs": ...}}.
{_REQUEST_EXAMPLE if request is None else f"request: {_value(request)}"}

# Where the reply keeps what is graded. Without this it is answer_json.claim,
# answer_json.citations and retrieved_ids, and a refusal is "not in context".
{chr(10).join(mapping_yaml(reply)) if reply else _REPLY_EXAMPLE}{refusal}

sweep:
  gold: {_value(gold)}
  rps: 1
  # duration: 60      # seconds at each rate; without it, each question is asked once
  # wait_ready: 60    # seconds to wait for a service that is still starting
  # gates:            # these are the defaults; "off" removes one
  #   precision: 0.8  # answers that are right, with a source
  #   chr: 0.75       # answers that cite a gold source
  #   under: 0.05     # unanswerable questions that were answered
  #   over: 0.1       # answerable questions that were refused
  #   p95: 2000       # milliseconds
"""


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
      - uses: actions/checkout@v4
      # If the job has to start your service, do that here, and set wait_ready in goldgate.yaml.
      - name: Gate the release
        run: {_value(command)}{env}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: goldgate-report
          path: runs/
"""


def gitlab_job(command: str, secrets: Sequence[str]) -> str:
    needs = f"# Define {', '.join(secrets)} as masked CI/CD variables.\n" if secrets else ""
    return f"""\
{needs}goldgate:
  image: python:3.13-slim
  script:
    # If the job has to start your service, do that here, and set wait_ready in goldgate.yaml.
    - {_value(command)}
  artifacts:
    when: always
    paths: [runs/]
    reports:
      junit: runs/junit.xml
"""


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
    return f"python3 {shlex.quote(program)} sweep --config {settings} --html runs/report.html --junit runs/junit.xml"


def _value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
