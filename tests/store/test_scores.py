"""Tables of scores, as spreadsheets save them."""

import pytest

from goldgate.core.errors import InputError
from goldgate.core.findings import Score
from goldgate.store.scores import read_scores, scores_csv


def values(tmp_path, *cells):
    path = tmp_path / "scores.csv"
    path.write_text("qid;metric;value\n" + "".join(f"q{n};ndcg;{cell}\n" for n, cell in enumerate(cells)))
    return [score.value for score in read_scores(path)]


def test_decimal_commas(tmp_path):
    assert values(tmp_path, "1,250", "0,82", "1", "-1,5E-03", "TRUE") == [1.25, 0.82, 1, -0.0015, 1]
    assert values(tmp_path, "0,825") == [0.825]


@pytest.mark.parametrize("cells", [("1,250", "980"), ("1.250,5", "0,82")])
def test_what_may_be_thousands_is_refused(tmp_path, cells):
    with pytest.raises(InputError, match=f'row 2: "value" is "{cells[0]}"'):
        values(tmp_path, *cells)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_clusters_and_replies_add_columns_only_where_a_score_has_them(tmp_path, mark):
    plain = Score("q1", "", "", "correct", 1.0, "Yes.")
    assert scores_csv([plain]).splitlines() == ["qid,arm,stratum,metric,value,answer", "q1,,,correct,1,Yes."]
    scores = [plain, Score("q2", "", "", "correct", 0.5, "", "=pumps", 4)]
    (tmp_path / "scores.csv").write_text(mark + scores_csv(scores), encoding="utf-8")
    assert read_scores(tmp_path / "scores.csv") == scores


def test_another_tools_clusters_and_replies(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("Cluster;QID;Replies;Metric;Value\n7;a;3,0;f1;0,5\n;b;Yes, it is.;f1;1\n")
    assert [(score.cluster, score.replies) for score in read_scores(path)] == [("7", 3), ("", 1)]
