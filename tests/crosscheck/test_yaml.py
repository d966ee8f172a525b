"""Whatever the YAML subset accepts, PyYAML reads the same; and what PyYAML writes, the subset reads."""

import json
import re

import pytest

from goldgate.core.errors import InputError
from goldgate.formats.yaml_subset import parse_yaml

yaml = pytest.importorskip("yaml")
hypothesis = pytest.importorskip("hypothesis")
st = hypothesis.strategies

seeded = hypothesis.settings(max_examples=100, derandomize=True, database=None, deadline=None)

DOCUMENTS = [
    "---\n# target\nhttp: http://localhost:8000/ask?x=1#top  # local\nheaders:\n  Authorization: Bearer ${TOKEN}\n",
    "cases:\n- q: why\n  tags: [a, 'b c', {k: 1}]\n-\n  q: how\n    so\n\n    far\n- - 1.5\n  - ~\non: off\n",
    'body: {\n  "q": "{{question}}",  # asked\n  "k":5, n: [1, -2,\n    .5,], e: ,\n}\n',
    "a: |\n  one\n    two\n\n  # three\nb: >-\n\n  one\n  two\n\n   three\n  four\nc:\n  - |2+\n     x\n\n",
    "a: \"one \\\n  two\\t\\u00e9\n\n  three\"\n'b c': 'it''s\n  here'\n",
]
PIECES = [
    *" \n\t\r-:,[]{}#&*!|>'\"%@`?\\~=+._019aex\xa0\x85\ufeffé",
    *["  ", "\n  ", "\n\n", "\r\n", ": ", "- ", " #", "a: ", "---", "...", "<<", "''", "\\\n", "|\n", ">+\n", "|1\n"],
    *["no", "Null", "0x", "0b", "e+", ".inf", ":30", "2024-01-02", "T10:00:00", "\\ud83d", "\\x41"],
]


class TextKeyLoader(yaml.SafeLoader):
    """`safe_load`, with the subset's one difference: a key is its text."""

    def construct_mapping(self, node, deep=False):
        self.flatten_mapping(node)
        return {self.construct_scalar(key): self.construct_object(value, deep) for key, value in node.value}


def check_agrees_or_refuses(text):
    try:
        value = parse_yaml(text, "x.yaml")
    except InputError as error:
        place = re.fullmatch(r"x\.yaml, line (\d+): .+\. [A-Z].+\.", str(error))
        assert place and 1 <= int(place[1]) <= len(text.splitlines())
    else:
        # repr tells 1 from 1.0 and True, which == does not.
        assert repr(value) == repr(yaml.load(text, TextKeyLoader))
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()


def json_values(strings):
    scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | strings
    # PyYAML writes an empty, long or many-line key as a complex key.
    keys = st.text("ab1 :#'é", min_size=1, max_size=8)
    values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=12)
    return st.dictionaries(keys, values, max_size=4)


def dumped(value, string_style, **options):
    """Only strings take the style, since PyYAML would give a quoted number a tag."""

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data):
            return True

    Dumper.add_representer(
        str, lambda dumper, text: dumper.represent_scalar(dumper.DEFAULT_SCALAR_TAG, text, string_style)
    )
    return yaml.dump(value, Dumper=Dumper, sort_keys=False, **options).removesuffix("...\n")


pieces = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@pytest.mark.parametrize("text", DOCUMENTS)
def test_documents_are_read_as_pyyaml_reads_them(text):
    assert repr(parse_yaml(text, "x.yaml")) == repr(yaml.load(text, TextKeyLoader))


@seeded
@hypothesis.given(
    json_values(st.text("ab  \n\t:#'\"\\{,é😀", max_size=30)),
    st.sampled_from([None, "'", '"', "|", ">"]),
    st.sampled_from([2, 4]),
    st.sampled_from([20, 80]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_block_styles_that_pyyaml_writes_are_read(value, style, indent, width, line_break, allow_unicode):
    text = dumped(value, style, indent=indent, width=width, allow_unicode=allow_unicode).replace("\n", line_break)
    assert repr(parse_yaml(text, "x.yaml")) == repr(value)


@seeded
@hypothesis.given(json_values(st.text(max_size=30)), st.sampled_from([True, None]), st.sampled_from([20, 80]))
def test_inline_styles_that_pyyaml_writes_are_read(value, inline, width):
    assert repr(parse_yaml(dumped(value, '"', default_flow_style=inline, width=width), "x.yaml")) == repr(value)


@seeded
@hypothesis.given(json_values(pieces), st.sampled_from([None, 0, 2]), st.booleans())
def test_pasted_json_agrees_or_is_refused(value, indent, ensure_ascii):
    check_agrees_or_refuses("body: " + json.dumps(value, indent=indent, ensure_ascii=ensure_ascii))


@hypothesis.settings(seeded, max_examples=500)
@hypothesis.given(st.sampled_from(["%s", "a: %s", "- %s\n- b", "[%s]", "{a: %s}", '"%s"', "a: >\n %s"]), pieces)
def test_any_value_agrees_or_is_refused(frame, value):
    check_agrees_or_refuses(frame % value)


@hypothesis.settings(seeded, max_examples=700)
@hypothesis.given(
    st.sampled_from(DOCUMENTS),
    st.lists(st.tuples(st.integers(0, 120), st.integers(0, 3), st.sampled_from(["", *PIECES])), min_size=1, max_size=3),
)
def test_a_damaged_document_agrees_or_is_refused(text, edits):
    for place, removed, inserted in edits:
        place %= len(text) + 1
        text = text[:place] + inserted + text[place + removed :]
    check_agrees_or_refuses(text)
