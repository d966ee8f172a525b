"""`run retrieval` on gold sets, TREC files and BEIR folders."""

import json
from pathlib import Path

import pytest

from calling import gold_rows, item, right, write_rows

QRELS = "1 0 a 2\n1 0 b 1\n1 0 x 0\n2 0 c 1\n"
RUN = "1 Q0 a 1 1.0 mine\n1 Q0 x 2 1.0 mine\n1 Q0 b 3 2e0 mine\n2 Q0 y 1 9 mine\n2 Q0 c 2 -1 mine\n"
RANKED = {"1": ["b", "x", "a"], "2": ["y", "c"]}
SCORES = {qid: {found: -rank for rank, found in enumerate(ids)} for qid, ids in RANKED.items()}


def save(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


@pytest.fixture
def trec(goldgate):
    def run(run=RUN, qrels=QRELS, *flags):
        return goldgate("run", "retrieval", "--gold", save("qrels", qrels), "--predictions", save("run", run), *flags)

    return run


@pytest.fixture
def live(goldgate, gold, serve):
    return lambda answer, *flags: goldgate("run", "retrieval", "--gold", gold, "--http", serve(answer), *flags)


def test_the_demo_is_an_ablation_of_three_arms(goldgate):
    outcome = goldgate("run", "retrieval")
    result = outcome.result
    assert (outcome.code, len(result["arms"]), len(result["by_query"])) == (0, 3, 3 * result["queries"])
    recalls = [arm["recall_at_10"] for arm in result["arms"]]
    assert result["recall_at_10"] == min(recalls) < max(recalls)
    assert max(map(len, outcome.err.splitlines())) <= 80


@pytest.mark.parametrize(
    "run",
    [
        RUN,
        RUN.replace("mine", "part1", 3),
        "# a comment\r\n" + RUN.replace(" ", "\t").replace("\n", "\r\n\r\n"),
        RUN.replace(" mine", "").encode("utf-16"),
        json.dumps(SCORES, indent=1),
        "".join(json.dumps({"qid": int(qid), "retrieved_ids": ids}) + "\n" for qid, ids in RANKED.items()),
        "".join(json.dumps({"query_id": qid, "results": scores}) + "\n" for qid, scores in SCORES.items()),
        "QID,Retrieved IDs\n1,b|x|a\n2,y|c\n",
        "qid\tdoc_id\trank\n1\ta\t3\n1\tb\t1\n2\tc\t2\n2\ty\t1\n1\tx\t2\n",
        "query-id,corpus-id,score\n1,a,1\n1,x,1\n1,b,2\n2,c,-1\n2,y,9\n",
    ],
)
def test_every_form_of_a_run_gives_the_same(trec, run):
    result = trec(run).result
    assert [result[key] for key in ("mrr", "map", "precision_at_5", "ndcg_at_1")] == [0.75, 0.666667, 0.3, 0.25]


def test_beirs_judgements_can_be_named_by_themselves(trec):
    assert trec(RUN, "score\tquery-id\tcorpus-id\n2\t1\ta\n1\t1\tb\n1\t2\tc\n").result["map"] == 0.666667


def test_a_query_with_no_results_scores_0_and_stays_in(trec):
    outcome = trec(RUN + "9 Q0 a 1 1 mine\n", QRELS + "3 0 d 1\n4 0 e 1\n")
    result = outcome.result
    assert (outcome.code, result["mrr"], result["queries"], result["empty"]) == (1, 0.375, 4, 2)
    assert sorted((miss["qid"], miss["kind"]) for miss in result["misses"]) == [(q, "no results") for q in "34"]
    assert 'lacks, such as "9"' in outcome.said


def test_k_names_the_keys_and_what_can_be_gated(trec):
    outcome = trec(RUN, QRELS, "--k", "2,20", "--gates", "recall_at_2=0.8")
    result = outcome.result
    assert (outcome.code, result["recall_at_2"], result["recall_at_20"], "hit_at_5" in result) == (1, 0.75, 1, False)
    assert trec(RUN, QRELS, "--gates", "recall_at_2=0.8").code == trec(RUN, QRELS, "--k", "0").code == 2


def test_run_tags_are_arms_and_the_worst_is_gated(trec):
    outcome = trec(RUN + "1 Q0 a 1 1 other\n", QRELS, "--gates", "mrr=0.6")
    assert [(arm["knobs"]["arm"], arm["mrr"]) for arm in outcome.result["arms"]] == [("mine", 0.75), ("other", 0.5)]
    assert outcome.code == 1


@pytest.mark.parametrize("run", [RUN.replace("2e0", "nan"), '{"1": {"a": NaN}, "2": {"c": 1}}'])
def test_nan_fails_its_query(trec, run):
    outcome = trec(run)
    assert (outcome.code, outcome.result["failed"], outcome.result["mrr"]) == (3, 1, None)


@pytest.mark.parametrize(
    ("run", "qrels", "said"),
    [
        (RUN + "1 Q0 a 9 0.5 mine\n", QRELS, "run, line 6"),
        (RUN + "2 Q0 a 9 0,5 mine\n", QRELS, "decimal point"),
        (RUN + "2 Q0 a 9 0.5\n", QRELS, "run, line 6"),
        (RUN, QRELS + "1 0 a 1\n", "another grade"),
        (RUN, QRELS + "1 0 z\n", "qrels, line 5"),
        (RUN, "1 0 a 0\n", "no grade above 0"),
        ("q1 Q0 a 1 1 t\n", QRELS, "ranks none of the gold queries"),
        ("", QRELS, "holds no rankings"),
        ("qid,retrieved_ids\n1,a\n1,b\n", QRELS, "has a ranking already"),
        ("qid,doc_id\n1,a\n", QRELS, '"score" is missing'),
        (QRELS, RUN, "qrels"),
    ],
)
def test_wrong_files_are_refused(trec, run, qrels, said):
    outcome = trec(run, qrels)
    assert outcome.code == 2 and said in outcome.said


@pytest.mark.parametrize(
    "topics",
    [
        "1\tfirst, please\n2\tsecond\n",
        "<top>\n<num> Number: 001\n<title> first,\n please\n<desc> More</top><top><num>2</num><title>second</title>",
        '{"_id": 1, "text": "first, please"}\n{"_id": 2, "text": "second"}\n',
    ],
)
def test_topics_give_trec_judgements_their_text(goldgate, serve, topics):
    url = serve(lambda request: RANKED[{"first, please": "1", "second": "2"}[request["q"]]])
    call = ("run", "retrieval", "--gold", save("qrels", QRELS), "--http", url)
    assert "--topics" in goldgate(*call).said
    assert goldgate(*call, "--topics", save("topics", topics)).result["map"] == 0.666667


def test_a_beir_folder_keeps_its_grades(goldgate, serve):
    write_rows("beir/queries.jsonl", [{"_id": qid, "text": f"Query {qid}"} for qid in "123"])
    save("beir/qrels/dev.tsv", "query-id\tcorpus-id\tscore\n1\ta\t2\n1\tb\t1\n2\tc\t1\n")
    url = serve(lambda request: {"retrieved_ids": RANKED[request["q"][-1]]})
    result = goldgate("run", "retrieval", "--gold", "beir", "--split", "dev", "--http", url).result
    assert (result["ndcg_at_1"], result["queries"]) == (0.25, 2)
    assert goldgate("run", "retrieval", "--gold", "beir").code == 2


def test_only_in_a_beir_folder_the_document_with_the_querys_id_is_left_out(goldgate):
    write_rows("beir/queries.jsonl", [{"_id": "7", "text": "Query 7"}])
    save("beir/qrels/test.tsv", "query-id\tcorpus-id\tscore\n7\ta\t1\n")
    ranked = ("--predictions", write_rows("run.jsonl", [{"qid": "7", "retrieved_ids": ["7", "a"]}]))
    result = goldgate("run", "retrieval", "--gold", "beir", *ranked).result
    assert (result["mrr"], result["ndcg_at_1"], "own id is left out" in " ".join(result["notes"])) == (1, 1, True)
    assert goldgate("run", "retrieval", "--gold", save("qrels.txt", "7 0 a 1\n"), *ranked).result["mrr"] == 0.5


def test_a_fault_in_one_stratum_of_one_arm_is_found(live, gold):
    write_rows(gold, [row | {"category": "late" if n > 11 else "early"} for n, row in enumerate(gold_rows(), 1)])

    def search(request):
        return {"retrieved_ids": ["x"]} if request["knobs"]["depth"] == 1 and item(request) > 11 else right(request)

    outcome = live(search, "--knobs", save("arms.json", '{"depth": [8, 1]}'), "--gates", "hit_at_5=0.9")
    result = outcome.result
    assert (outcome.code, [arm["hit_at_5"] for arm in result["arms"]]) == (1, [1, 9 / 16])
    assert {name: (row["n"], row["mrr"]) for name, row in result["by_category"].items()} == {
        "early": (9, 1),
        "late": (7, 0),
    }
    assert {miss["where"][0] for miss in result["misses"]} == {"arm 2 (depth=1)"} and result["misses_total"] == 7


def test_validity_is_judged_for_each_arm(live):
    def search(request):
        return (500, {}) if request["knobs"]["depth"] == 1 and item(request) < 4 else right(request)

    outcome = live(search, "--knobs", save("arms.json", '{"depth": [8, 1]}'), "--max-error-rate", 0.1)
    assert outcome.code == 3 and "Arm 2: 3 of 16 requests failed" in outcome.said


@pytest.mark.parametrize(
    ("answer", "code", "said"),
    [
        ({"retrieved_ids": []}, 1, "nothing was retrieved"),
        ({"retrieved_ids": ["chunk-7"]}, 1, "ids-differ"),
        ({"hits": ["d1"]}, 3, "set reply.retrieved_ids"),
        ({"error": "overloaded", "retrieved_ids": []}, 3, "overloaded"),
        (None, 3, "the reply is null"),
    ],
)
def test_a_broken_retriever_does_not_pass(live, answer, code, said):
    outcome = live(lambda _: answer)
    assert outcome.code == code and said in outcome.said


def test_a_must_pass_query_must_be_hit(live, gold):
    write_rows(gold, [row | {"must_pass": row["qid"] == "q2"} for row in gold_rows()])
    outcome = live(lambda request: {"retrieved_ids": []} if item(request) == 2 else right(request))
    assert (outcome.code, outcome.result["must_pass_missed"]) == (1, 1)


def test_a_gold_set_in_tsv_is_not_taken_for_trec(goldgate):
    gold = save("gold.tsv", "qid\tquestion\tgold_citations\n1\tWhy?\t7\n2\tHow?\t8\n")
    rows = write_rows("p.jsonl", [{"qid": 1, "retrieved_ids": [7]}, {"qid": 2, "retrieved_ids": [{"id": "7"}]}])
    assert goldgate("run", "retrieval", "--gold", gold, "--predictions", rows).result["mrr"] == 0.5


def test_one_object_of_lists_is_a_run(trec):
    assert trec(json.dumps(RANKED)).result["map"] == trec().result["map"]


def test_it_says_that_scores_outweigh_ranks(trec):
    result = trec("qid,doc_id,score,rank\n2,c,0.1,1\n2,y,0.9,2\n").result
    assert result["mrr"] == 0.25 and 'ordered by "score"' in result["notes"][0]
