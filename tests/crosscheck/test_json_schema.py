"""The schemas of `well_formed` accept the values that the jsonschema package accepts, and no others."""

import re

import pytest

from goldgate.checks._schema import Schema
from goldgate.core.pattern import is_found

jsonschema = pytest.importorskip("jsonschema")
hypothesis = pytest.importorskip("hypothesis")
st = hypothesis.strategies

KEYS = st.sampled_from(["a", "b", "a.b", "a/b", ""])
# Halves are exact as floats. jsonschema divides floats, and so finds that 0.3 is no multiple of 0.1.
NUMBERS = st.integers(-3, 3) | st.integers(-6, 6).map(lambda n: n / 2)
TEXTS = st.text("abA1é😀\n", max_size=3)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
TYPES = st.sampled_from(["null", "boolean", "string", "array", "object", "number", "integer"])
PATTERNS = st.sampled_from(["a", "^a", "b$", "^[a-z]*$", r"\d", "(?i)^a+$", "^(a|b1)?$", "^.{2}$", "(?<!a)b", ""])
SIZES = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
PLAIN = {
    "type": TYPES | st.lists(TYPES, min_size=1, unique=True),
    "enum": st.lists(VALUES, max_size=3),
    "const": VALUES,
    "required": st.lists(KEYS, unique=True, max_size=2),
    "pattern": PATTERNS,
    "multipleOf": st.sampled_from([0.5, 1, 1.5, 2]),
    "uniqueItems": st.booleans(),
    "format": st.just("email"),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), NUMBERS),
    **dict.fromkeys(SIZES, st.integers(0, 3)),
}


def some_of(keywords):
    chosen = st.lists(st.sampled_from(sorted(keywords)), max_size=3, unique=True)
    return chosen.flatmap(lambda names: st.fixed_dictionaries({name: keywords[name] for name in names}))


def nested(inner):
    deeper = inner | st.just({"$ref": "#"})
    return st.builds(
        lambda plain, holding: {**plain, **holding},
        st.just({}) | some_of(PLAIN),
        some_of(
            {
                **dict.fromkeys(("items", "additionalProperties"), deeper),
                **dict.fromkeys(("allOf", "anyOf", "oneOf"), st.lists(inner, min_size=1, max_size=3)),
                "prefixItems": st.lists(deeper, min_size=1, max_size=2),
                "properties": st.dictionaries(KEYS, deeper, max_size=2),
                "not": inner,
                "$ref": st.just("#/$defs/a~1b"),
            }
        ),
    )


@hypothesis.settings(
    max_examples=2000, deadline=None, database=None, suppress_health_check=list(hypothesis.HealthCheck)
)
@hypothesis.given(
    nested(st.recursive(st.booleans() | some_of(PLAIN), nested, max_leaves=4)),
    some_of(PLAIN),
    st.lists(VALUES, min_size=8, max_size=8),
)
def test_the_same_verdict_as_jsonschema(schema, shared, values):
    schema = {**schema, "$defs": {"a/b": shared}}
    ours, theirs = Schema(schema), jsonschema.Draft202012Validator(schema)
    assert [not ours.fault(value) for value in values] == [theirs.is_valid(value) for value in values]


@hypothesis.settings(max_examples=1000, database=None)
@hypothesis.given(
    st.lists(PATTERNS.filter(lambda one: "(?i)" not in one), max_size=3), st.sampled_from(["", "|"]), TEXTS
)
def test_a_pattern_is_found_where_re_finds_it(parts, joint, text):
    assert is_found(joint.join(parts), text) == bool(re.search(joint.join(parts), text))
