"""Scores of one ranking, worked by hand."""

from math import log2

import pytest

from goldgate.benchmarks.questions._ranking import by_score, ranking_scores

GRADES = {"a": 3, "b": 1, "c": 1, "judged": 0, "spam": -2}
IDEAL = 3 + 1 / log2(3)


@pytest.mark.parametrize(
    ("ranking", "mrr", "average", "hit", "precision", "recall", "ndcg"),
    [
        ("a b c", 1, 1, 1, 1, 2 / 3, 1),
        ("b a", 1, 2 / 3, 1, 1, 2 / 3, (1 + 3 / log2(3)) / IDEAL),
        ("spam a", 1 / 2, 1 / 6, 1, 1 / 2, 1 / 3, 3 / log2(3) / IDEAL),
        ("judged x c b", 1 / 3, (1 / 3 + 2 / 4) / 3, 0, 0, 0, 0),
        ("a", 1, 1 / 3, 1, 1 / 2, 1 / 3, 3 / IDEAL),
        ("a a a a", 1, 1 / 3, 1, 1 / 2, 1 / 3, 3 / IDEAL),
        ("", 0, 0, 0, 0, 0, 0),
    ],
)
def test_scores_at_two(ranking, mrr, average, hit, precision, recall, ndcg):
    at_two = {"hit_at_2": hit, "precision_at_2": precision, "recall_at_2": recall, "ndcg_at_2": ndcg}
    assert ranking_scores(ranking.split(), GRADES, [2]) == pytest.approx({"mrr": mrr, "map": average, **at_two})


def test_ties_go_to_the_greater_id_as_text():
    assert by_score({"10": 1, "9": 1, "low": -1, "A": 2, "a": 2}) == ("a", "A", "9", "10", "low")
