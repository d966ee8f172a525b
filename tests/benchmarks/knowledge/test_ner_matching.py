import itertools
import random

import pytest

from goldgate.benchmarks.knowledge.ner.matching import match, words
from goldgate.demo.shapes import Mention


def counts(gold, predicted, exact=False):
    return tuple(map(len, match(gold, predicted, exact=exact)))


def spans(*rows):
    return [Mention(kind, "", start, end) for kind, start, end in rows]


def bare(*texts):
    return [Mention("ORG", text) for text in texts]


@pytest.mark.parametrize(
    ("gold", "predicted", "overlap", "exact"),
    [
        ([("A", 0, 6)], [("A", 0, 6)], (1, 0, 0), (1, 0, 0)),
        ([("A", 0, 6)], [("A", 5, 9)], (1, 0, 0), (0, 1, 1)),
        ([("A", 0, 6)], [("A", 6, 9)], (0, 1, 1), (0, 1, 1)),
        ([("A", 0, 6)], [("B", 0, 6)], (0, 1, 1), (0, 1, 1)),
        ([("A", 0, 9)], [("A", 0, 4), ("A", 5, 9)], (1, 0, 1), (0, 1, 2)),
        ([("A", 0, 4), ("A", 5, 9)], [("A", 0, 9)], (1, 1, 0), (0, 2, 1)),
        ([("A", 0, 4)], [("A", 0, 4), ("A", 0, 4)], (1, 0, 1), (1, 0, 1)),
        ([("A", 0, 4), ("A", 5, 9)], [("A", 0, 9), ("A", 1, 2)], (2, 0, 0), (0, 2, 2)),
        ([("A", 0, 10), ("A", 8, 12)], [("A", 0, 10), ("A", 0, 2)], (2, 0, 0), (1, 1, 1)),
    ],
)
def test_spans(gold, predicted, overlap, exact):
    assert counts(spans(*gold), spans(*predicted)) == overlap
    assert counts(spans(*gold), spans(*predicted), exact=True) == exact


@pytest.mark.parametrize(
    ("gold", "predicted", "credited"),
    [
        ("Norvik", "Norvik Valves AB", True),
        ("Norvik Valves AB", "norvik", True),
        ("Norvik", "Norvik's", True),
        ("Norvik", "Norvik-made", True),
        ("Norvik", "Norvikson", False),
        ("Norvik Valves", "Drevik Valves", False),
        ("Norvik Valves", "Valves Norvik", False),
        ("P-101", "pump P-101.", True),
        ("P-101", "P-101A", False),
        ("P-101", "P", False),
        ("16.2", "16", False),
        ("Malmö", "Malmo\u0308", True),
        ("東京", "東京都", True),
        ("राम", "रोम", False),
        ("$", "%", False),
    ],
)
def test_bare_mentions_match_on_whole_words(gold, predicted, credited):
    assert counts(bare(gold), bare(predicted))[0] == credited


@pytest.mark.parametrize(
    ("predicted", "equal"), [("st. john's", True), ("St. John", False), ("St. John's College", False)]
)
def test_exact_bare_mentions_ignore_only_case_and_spacing(predicted, equal):
    assert counts([Mention("ORG", "St . John 's", 0, 12)], bare(predicted), exact=True)[0] == equal


def test_the_equal_prediction_is_the_one_that_is_credited():
    assert match(spans(("A", 2, 6)), spans(("A", 0, 3), ("A", 2, 6)), exact=False).spurious == spans(("A", 0, 3))


def test_the_matching_is_as_large_as_any():
    chance = random.Random(1)

    def span():
        return Mention(chance.choice("AAB"), "", start := chance.randrange(8), start + chance.randint(1, 4))

    def name():
        return Mention("A", " ".join(chance.choices("xyz", k=chance.randint(1, 3))))

    def fits(a, b):
        if a.is_bare:
            return a.text in b.text or b.text in a.text
        return a.type == b.type and a.start < b.end and b.start < a.end

    for make in [span, name] * 150:
        gold, predicted = [make() for _ in range(4)], [make() for _ in range(5)]
        best = max(sum(map(fits, gold, order)) for order in itertools.permutations(predicted))
        found = match(gold, predicted, exact=False)
        assert len(found.pairs) == best and all(fits(*pair) for pair in found.pairs)
        assert sorted([*found.spurious, *(one for _, one in found.pairs)]) == sorted(predicted)


def test_words():
    assert words("Pump P-101A, at 16.2 bar (SB-2019-04).") == ("pump", "p-101a", "at", "16.2", "bar", "sb-2019-04")
