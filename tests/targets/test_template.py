"""Filling a request template."""

import pytest

from goldgate.core.case import Case
from goldgate.core.errors import InputError
from goldgate.targets.template import fill_json

CASE = Case("q7", 'Say "{{qid}}" \\1', category="alias", gold_citations=("d1",), extra={"history": ["hi"]})
KNOBS = {"k": 5, "knee": True}


@pytest.mark.parametrize(
    ("template", "filled"),
    [
        ("{{ question }}", CASE.question),
        ("Q: {{q}}", f"Q: {CASE.question}"),
        ({"a": ["{{knobs.k}}", "{{knobs}}", None, 2]}, {"a": [5, KNOBS, None, 2]}),
        ("{{qid}}/{{category}}/{{knobs.knee}}", "q7/alias/true"),
        ("{{history}}", ["hi"]),
        ("{question}", "{question}"),
        ("{{tenant|acme}}/{{ category | none }}", "acme/alias"),
        ({"k": "{{knobs.k|8}}", "n": "{{knobs.n|8}}", "tags": "{{tags|[]}}"}, {"k": 5, "n": 8, "tags": []}),
    ],
)
def test_fill(template, filled):
    assert fill_json(template, CASE, KNOBS) == filled


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("qestion", 'Did you mean "question"'),
        ("knobs.n", "from the knobs"),
        ("tenant", "gold question q7"),
        ("gold_citations", "tell the system its answer"),
        ("answerable", "its answer"),
        ("answerable|yes", "its answer"),
    ],
)
def test_an_unknown_name_or_a_part_of_the_answer_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        fill_json("{{" + name + "}}", CASE, KNOBS)
