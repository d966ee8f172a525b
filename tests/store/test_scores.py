"""Tables of scores, as spreadsheets save them."""

import pytest

from goldgate.core.errors import InputError
from goldgate.store.scores import read_scores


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
