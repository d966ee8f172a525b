"""Paths into JSON values."""

import pytest

from goldgate.formats.json_path import json_path, leaves

VALUE = {
    "data": {"sources": [{"id": "a", "tags": [1, 2]}, {"tags": [3]}, {"id": "c"}], "none": []},
    "odd key.": {"x": 0},
    "$ref": 1,
}


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("$", VALUE),
        ("data.sources[0].id", "a"),
        ("$.data.sources[-1].id", "c"),
        ("data.sources[*].id", ["a", "c"]),
        ("data.sources[*].tags[*]", [1, 2, 3]),
        ("data.none[*].id", []),
        ('["odd key."].x', 0),
        ("$ref", 1),
        ("data.sources[*].misspelt", None),
        ("data.sources[3]", None),
        ("data.sources.id", None),
        ("data[0]", None),
    ],
)
def test_find(path, found):
    assert json_path(path).find(VALUE) == found


@pytest.mark.parametrize("path", ["", 5, "a..b", "a[", "a[x]", "a b", "a[?(@.id)]", "a."])
def test_what_is_not_a_path_is_refused_with_an_example(path):
    with pytest.raises(ValueError, match="such as"):
        json_path(path)


def test_each_path_that_leaves_gives_finds_its_value():
    found = list(leaves(VALUE))
    assert len(found) == 7
    for path, value in found:
        at_path = json_path(path).find(VALUE)
        assert value in at_path if "[*]" in path else value == at_path
