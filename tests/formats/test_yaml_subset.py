"""What the YAML subset reads, and how it refuses the rest."""

import pytest

from goldgate.core.errors import InputError
from goldgate.formats.yaml_subset import parse_yaml


def refusal(text):
    with pytest.raises(InputError) as caught:
        parse_yaml(text, "goldgate.yaml")
    return str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "http://localhost:8000/ask?k=5&x=[1]#top",
        "Bearer ${TOKEN}",
        "${TOKEN}",
        "Answer {{question}} briefly",
        "data.sources[*].doc_id",
        "precision=0.8,p95=2000",
        "1,5,20",
        "pipeline.py:answer",
        r"C:\gold\qa.csv",
        "127.0.0.1:8000",
        "1.2.3",
        "--strict",
        "C#",
        "it's 5 o'clock",
        "压力是多少？ 😀",
        "n",
    ],
)
def test_unquoted_text_stays_as_written(text):
    assert parse_yaml(f"key: {text}  # note", "goldgate.yaml") == {"key": text}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("", None),
        ("# nothing yet\n\n", None),
        ("# top\n--- # start\na: 1", {"a": 1}),
        ("a:\r\n  b: |\r\n    x\r\n", {"a": {"b": "x\n"}}),
        ("[yes, No, ON, off, true, FALSE, null, ~]", [True, False, True, False, True, False, None, None]),
        ("[0, -3, +4, 0.80, .5, 2., 1.5e+3, '010']", [0, -3, 4, 0.8, 0.5, 2.0, 1500.0, "010"]),
        ("on: 1\n404: 2\np95@5rps: 2500\n'<<' : 4", {"on": 1, "404": 2, "p95@5rps": 2500, "<<": 4}),
        ("a:\nb:\n  c:\nd: ''", {"a": None, "b": {"c": None}, "d": ""}),
        ("a:\n- 1\n-\n- - 2\n  - 3\nb:\n    - 4", {"a": [1, None, [2, 3]], "b": [4]}),
        ("- q: why\n  tags:\n  - a\n\n# next\n- q: how", [{"q": "why", "tags": ["a"]}, {"q": "how"}]),
        ("rps: [\n  1,  # warm\n  5,\n]\nk: {a: [], b: {}, c: ,}", {"rps": [1, 5], "k": {"a": [], "b": {}, "c": None}}),
        ('body: {"q":"{{question}}",\n"top":{"k":5}}', {"body": {"q": "{{question}}", "top": {"k": 5}}}),
        ("[http://localhost:8000/ask, two words]", ["http://localhost:8000/ask", "two words"]),
        (r"""['it''s # \n', "a\tb\n\u00e9\"\\"]""", ["it's # \\n", 'a\tb\né"\\']),
        ("q: one\n  two\n\n  three\nk: 1", {"q": "one two\nthree", "k": 1}),
        ('q: "one \n  two\n\n  th\\\n  ree"', {"q": "one two\nthree"}),
        ("a: |\n  one\n\n   \ttwo # kept\n\n# dropped\nb: 1", {"a": "one\n\n \ttwo # kept\n", "b": 1}),
        ("- |-\n  x\n\n- |+\n  x\n\n- |2\n   x\n- |\n- |\n  x", ["x", "x\n\n", " x\n", "", "x"]),
        ("a: > # note\n  one\n  two\n\n  three\n    code\n  four\n", {"a": "one two\nthree\n  code\nfour\n"}),
    ],
)
def test_reads(text, value):
    # repr tells 1 from 1.0 and True, which == does not.
    assert repr(parse_yaml(text, "goldgate.yaml")) == repr(value)


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("a: 1\nb: &SECRET 1", 2, "anchors"),
        ("a: *SECRET", 1, "aliases"),
        ("a: !env SECRET", 1, "tags"),
        ("a:\n  <<: {b: SECRET}", 2, "merge keys"),
        ("%YAML 1.2\na: 1", 1, "directives"),
        ("---\na: 1\n---\nb: 2", 3, "only one document"),
        ("a: 1\n...", 2, "Remove this marker"),
        ("? SECRET\n: 1", 1, "complex keys"),
        ("a: 1\n[SECRET]: 1", 2, "cannot be a key"),
        ("'a\n  b': 1", 1, "one line"),
        ("k" * 1025 + ": 1", 1, "1024 characters"),
        ("a: SECRET\r\nb: 1\r\n'a': SECRET", 3, 'the key "a" appears twice'),
        ("{a: 1,\n a: 2}", 2, 'the key "a" appears twice'),
        ("a:\n\tb: SECRET", 2, "tab"),
        ("a: SECRET\t# note", 1, "tab"),
        ("a:\n\xa0\xa0b: SECRET", 2, "ordinary spaces"),
        ("a: 1\nb: SECRET\x00", 2, "control character"),
        ("a:\n    b: 1\n  c: SECRET", 3, "Line up"),
        ("  a: 1\nb: SECRET", 2, "Line up"),
        ("a: SECRET\n  b: 1", 2, "Check the indentation"),
        ("- SECRET\n  - b", 2, "Check the indentation"),
        ("a: 1\n- SECRET", 2, "list item stands among keys"),
        ("a: - SECRET", 1, "a line of its own"),
        ("a: 1\nb:SECRET", 2, "no colon and space"),
        ("a: Note: SECRET", 1, "Put the value in quotes"),
        ("a: @SECRET", 1, "Put it in quotes"),
        ("a: >= SECRET", 1, "put the value in quotes"),
        ("a: 'SECRET''\nb: 1", 1, "never closed"),
        ('a: "SECRET\nb: "x"', 1, "one pair of quotes"),
        ("a: [SECRET] and more", 1, "one pair of quotes"),
        ('a: "SECRET\n  \\d"', 2, "Double the backslash"),
        (r'a: "\ud83d\ude00"', 1, "Write the character itself"),
        (r'a: "\UFFFFFFFF"', 1, "Write the character itself"),
        ("a: [SECRET,\n  b\n", 1, "never closed"),
        ("a: [SECRET\n  b]", 2, "opened on line 1"),
        ("a: [SECRET,, b]", 1, "Remove the comma"),
        ("a: [b: SECRET]", 1, "Write a map in braces"),
        ("body:\n  q: {{SECRET}}", 2, "placeholder reads as a map. Put the value in quotes"),
        ("body: {q: {{SECRET}}}", 1, "placeholder reads as a map. Put the value in quotes"),
        ("q: {SECRET}", 1, "put text in quotes"),
        ("headers: {key: Bearer ${SECRET}}", 1, "Put it in quotes"),
        ("paths: [SECRET[*].b]", 1, "Put it in quotes"),
        ("urls: [http://localhost/?key=SECRET]", 1, "Put it in quotes"),
    ],
)
def test_refuses_with_the_line_and_without_the_value(text, line, advice):
    message = refusal(text)
    assert message.startswith(f"goldgate.yaml, line {line}: ")
    assert advice in message
    assert "SECRET" not in message


@pytest.mark.parametrize(
    ("values", "advice"),
    [
        (["010", "08", "0o7", "0x1F", "0b11", "1_000", "1e3", "1e-05", "1.5e3", "-.5"], "Write plain decimal digits"),
        (["1:30", "1:30:05.5"], "base 60"),
        (["2024-01-02", "2024-01-02T10:00:00Z", "2024-01-02 10:00:00.5 +01:00"], "as a date"),
        ([".inf", "-.Inf", ".NaN"], "finite number"),
        (["1.0e+999", "9" * 5000], "too large"),
        (["=", "<<"], "reserves"),
    ],
)
def test_ambiguous_values_are_refused_unless_quoted(values, advice):
    for value in values:
        assert advice in refusal(f"a: {value}")
        assert parse_yaml(f"a: '{value}'", "goldgate.yaml") == {"a": value}


@pytest.mark.parametrize(
    "nested",
    [
        lambda depth: "[" * depth + "1" + "]" * depth,
        lambda depth: "{a: " * depth + "1" + "}" * depth,
        lambda depth: "- " * depth + "1",
        lambda depth: "".join(" " * level + "a:\n" for level in range(depth)),
    ],
)
def test_nesting_stops_at_64(nested):
    value = repr(parse_yaml(nested(64), "goldgate.yaml"))
    assert value.count("[") + value.count("{") == 64
    assert "more than 64 deep" in refusal(nested(65))
