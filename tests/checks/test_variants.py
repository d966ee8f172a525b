"""The variants of --perturb: they differ from their question, and keep its numbers, names and negations."""

import pytest

from goldgate.checks.variants import variants, with_variants
from goldgate.core.case import Case


@pytest.mark.parametrize(
    ("question", "kept"),
    [
        ("What is the pressure limit of XV-203 at 16.2 bar?", ["XV-203", "16.2 bar"]),
        (
            "Does Alice Smith not have twenty-five days, or a hundred?",
            ["Alice Smith", " not ", "twenty-five", "hundred"],
        ),
        ("Which port doesn't nginx use without TLS?", ["doesn't", "nginx", "without", "TLS"]),
        ("Will Turner is unavailable when, except in May?", ["Will Turner", "unavailable", "except", "May"]),
        ("The Hague has how many courts?", ["The Hague"]),
        ("WHO recommends what?", ["WHO"]),
        ('What does "this should work" mean in `make this`?', ['"this should work"', "`make this`"]),
        ("Is Customer Management never about 5 mW or 5 MW?", ["Customer Management", "never", "5 mW or 5 MW"]),
        ("braces {0} in a query", ["{0}"]),
    ],
)
def test_a_variant_keeps_what_matters(question, kept):
    wordings = {wording for seed in range(30) for wording in variants(question, seed).values()}
    assert wordings
    assert question not in wordings
    assert [(wording, part) for wording in wordings for part in kept if part not in wording] == []


def test_there_is_one_of_each_kind_and_the_seed_fixes_it():
    assert variants("What is the maximum pressure?", 0) == {
        "case": "what is the maximum pressure",
        "typo": "What is the maximum presssure?",
        "polite": "Could you help me with this, please? What is the maximum pressure?",
    }
    assert len({variants("What is the maximum pressure?", seed)["typo"] for seed in range(20)}) > 3


@pytest.mark.parametrize("question", ["Wie hoch ist der Druck in der Leitung und im Tank?", "压力上限是多少？"])
def test_another_language_gets_none(question):
    assert variants(question, 0) == {}


def test_variants_share_their_question_s_cluster_and_a_turn_gets_none():
    cases = [
        Case("a", "What is it?", must_pass=True),
        Case("b", "Why?", cluster="mine"),
        Case("c/1", "What is it?", cluster="c", conversation="c", turn=1),
    ]
    assert [(case.qid, case.cluster, case.must_pass) for case in with_variants(cases, 0)] == [
        ("a", "a", True),
        *((f"a~{kind}", "a", False) for kind in ("case", "typo", "polite")),
        *((qid, "mine", False) for qid in ("b", "b~polite")),
        ("c/1", "c", False),
    ]
