"""SQuAD, BEIR, Ragas and mapped tables become cases and documents."""

import json
import re
from pathlib import Path

import pytest

from goldgate.core.case import Case
from goldgate.core.errors import InputError
from goldgate.gold.column_map import read_column_map
from goldgate.gold.corpus import Document, read_corpus
from goldgate.gold.dataset import Dataset, require_sound
from goldgate.gold.importers.beir import read_beir
from goldgate.gold.importers.squad import read_squad
from goldgate.gold.importing import detect, read_source
from goldgate.gold.reader import read_gold
from goldgate.gold.source import Source

PUBLIC = Path(__file__).resolve().parents[3] / "shared/data/squad2"
ANSWERS = [{"text": "1998", "answer_start": 13}, {"text": "in 1998", "answer_start": 10}]
QUESTIONS = [
    {"id": "a", "question": "When did it open?", "answers": ANSWERS},
    {"id": "b", "question": "When did it close?", "answers": [], "is_impossible": True, "plausible_answers": ANSWERS},
]
PARAGRAPHS = [{"context": "It is old.", "qas": []}, {"context": "It opened in 1998.", "qas": QUESTIONS}]


def detect_format(path):
    return detect(Source(path, importing=True)).name


def imported(path, pairs=(), separator=None):
    source = Source(path, pairs, separator=separator, importing=True)
    cases = tuple(case for _, case in read_source(source, detect(source)))
    require_sound(path, cases, source.faults)
    return Dataset(cases, tuple(source.documents), tuple(source.notes))


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def test_squad(save):
    path = save("s.json", [{"version": "v2.0", "data": [{"title": "The_plant", "paragraphs": PARAGRAPHS}]}])
    dataset = read_squad(path)
    first, second = dataset.cases
    assert detect_format(path) == "squad"
    assert dataset.documents[1] == Document("The_plant#1", "The plant", "It opened in 1998.")
    assert (first.qid, first.reference_answers, first.gold_citations) == ("a", ("1998", "in 1998"), ("The_plant#1",))
    assert (first.category, first.extra) == ("The_plant", {"answers": ANSWERS})
    assert (second.answerable, second.has_facts, second.gold_citations) == (False, False, ())
    assert second.extra == {"paragraph": "The_plant#1", "plausible_answers": ANSWERS}


def test_squad_with_a_row_for_each_question(save):
    row = {"title": "T", "context": "It opened in 1998.", "question": "When?"}
    path = save("s.jsonl", [{**row, "answers": {"text": texts}} for texts in (["1998"], [])])
    dataset = read_squad(path)
    assert detect_format(path) == "squad"
    assert [(case.answerable, case.gold_citations) for case in dataset.cases] == [(True, ("T#0",)), (False, ())]
    assert len(dataset.documents) == 1


@pytest.mark.parametrize(
    ("paragraph", "message"),
    [
        ({"qas": []}, 'paragraph 1 has no text under "context"'),
        ({"context": "x", "qas": ["Why?"]}, 'no list of objects under "qas"'),
        ({"context": "x", "qas": [{"question": "Why?"}]}, 'question 1 has no list of objects under "answers"'),
        ({"context": "x", "qas": [{**QUESTIONS[0], "is_impossible": "?"}]}, "Write yes or no"),
        ({"context": "x", "qas": [QUESTIONS[0]] * 2}, 'question 2: the id "a" is also'),
    ],
)
def test_squad_faults(save, paragraph, message):
    with pytest.raises(InputError, match=message):
        read_squad(save("s.json", [{"data": [{"title": "T", "paragraphs": [paragraph]}]}]))


@pytest.mark.skipif(not PUBLIC.exists(), reason="needs the public data")
def test_real_squad_agrees_with_an_independent_conversion():
    dataset, expected = read_squad(PUBLIC / "dev-v2.0-part.json"), read_gold(PUBLIC / "gold.jsonl")
    assert [(c.qid, c.question, c.answerable, set(c.reference_answers), c.gold_citations) for c in dataset.cases] == [
        (c.qid, c.question, c.answerable, set(c.answer_any), c.gold_citations) for c in expected.cases
    ]
    documents = [Document(document.id, document.title, document.text.strip()) for document in dataset.documents]
    assert documents == read_corpus(PUBLIC / "corpus.jsonl")


@pytest.fixture
def beir(save):
    def beir(judgements="1\td1\t2\n1\td2\t0\n2\td1\t0\n", split="test"):
        save("queries.jsonl", [{"_id": n, "text": f"Query {n}", "metadata": {"n": n}} for n in (1, 2, 3)])
        documents = [("d1", "T", "One"), ("d2", "Only a title", ""), ("d3", "", "")]
        save("corpus.jsonl", [{"_id": a, "title": b, "text": c, "metadata": {"url": a}} for a, b, c in documents])
        return save(f"qrels/{split}.tsv", "query-id\tcorpus-id\tscore\n" + judgements).parents[1]

    return beir


def test_beir_keeps_graded_judgements_and_says_what_it_left_out(beir):
    dataset = read_beir(beir())
    extra = {"relevance": {"d1": 2, "d2": 0}, "metadata": {"n": 1}}
    assert dataset.cases == (Case("1", "Query 1", gold_citations=("d1",), extra=extra),)
    assert [document.text for document in dataset.documents] == ["One", "Only a title"]
    assert dataset.documents[0].to_json()["metadata"] == {"url": "d1"}
    assert re.search(r'not judge: 1.*no relevant document \("2"\): 1.*nor text: 1', " ".join(dataset.notes))


def test_beir_splits(beir):
    folder = beir("3\td1\t1\n", "dev")
    assert read_beir(folder).cases[0].qid == "3"
    assert read_beir(beir()).cases[0].qid == "1"
    (folder / "corpus.jsonl").unlink()
    assert read_beir(folder, "dev", with_documents=False).cases[0].qid == "3"
    with pytest.raises(InputError, match=r'no split "train". Choose from: dev, test'):
        read_beir(folder, "train")


@pytest.mark.parametrize(
    ("judgements", "message"),
    [
        ("9\td1\t1\n", 'queries.jsonl lacks: "9"'),
        ("1\td1\thigh\n", "row 2 needs a query-id"),
        ("1\td1\t1\n1\td1\t2\n", "row 3 gives"),
        ("1\td1\t0\n", "no score above 0"),
    ],
)
def test_beir_faults(beir, judgements, message):
    with pytest.raises(InputError, match=message):
        read_beir(beir(judgements))


def test_ragas_with_ids_cites_them(save):
    row = {"user_input": "When?", "reference": "1998", "response": "1999", "synthesizer_name": "single"}
    path = save("r.jsonl", [{**row, "reference_contexts": [text], "reference_context_ids": [4]} for text in "ABA"])
    dataset = imported(path)
    fields = {"gold_citations": ("4",), "category": "single", "extra": {"response": "1999"}}
    assert detect_format(path) == "ragas"
    assert dataset.cases[0] == Case("1", "When?", reference_answers=("1998",), **fields)
    assert dataset.documents == (Document("4", "", "A\n\nB"),)


def test_ragas_without_ids_cites_nothing_and_keeps_a_reference_whole(save):
    dataset = imported(save("r.csv", "user_input,reference_contexts,reference\nHow?,\"['a|b', 'c']\",\"x|y\nz\"\n"))
    (case,) = dataset.cases
    assert (case.reference_answers, case.gold_citations) == (("x|y\nz",), ())
    assert [document.text for document in dataset.documents] == ["a|b", "c"]
    assert case.extra == {"reference_context_ids": [document.id for document in dataset.documents]}
    assert "not gold citations" in dataset.notes[-1]


def test_ragas_refuses_a_list_as_numpy_prints_it(save):
    with pytest.raises(InputError, match='row 2: "ground_truths" cannot be read'):
        imported(save("r.csv", "question,ground_truths\nWhen?,['1998' '98']\n"))


def test_ragas_never_takes_a_systems_output_for_gold(save):
    columns = {"question": ["When?"], "answer": ["1999"], "contexts": [["c"]], "ground_truths": [["1998", "98"]]}
    dataset = imported(save("r.json", [columns]))
    assert dataset.cases[0].reference_answers == ("1998", "98")
    assert (dataset.cases[0].extra, dataset.documents) == ({"answer": "1999", "contexts": ["c"]}, ())


def test_llamaindex_judgements_by_id(save):
    parts = {"queries": {"a": "When?"}, "corpus": {"n1": "In 1998."}, "relevant_docs": {"a": ["n1"]}, "mode": "text"}
    dataset = imported(save("l.json", [parts]))
    assert dataset.cases == (Case("a", "When?", gold_citations=("n1",)),)
    assert dataset.documents == (Document("n1", "", "In 1998."),)


def test_a_map_joins_columns_and_keeps_those_that_it_displaces(save):
    path = save("t.csv", 'Survey\nNo,id,"Ask, please",Question,Best,Also,Must not,Note\n1,x,Why?,Old?,a|b,c;d,e;f,n\n')
    pairs = read_column_map(["qid=no,question=Ask, please,answer_any=Best", "gold_claim_substr=ALSO"])
    extra = {"source_id": "x", "source_question": "Old?", "note": "n"}
    assert imported(path, pairs, separator=";").cases == (
        Case("1", "Why?", answer_any=("a|b", "c", "d"), must_not=("e", "f"), extra=extra),
    )


def test_without_a_map_a_table_is_read_as_a_gold_set_and_loses_no_alias(save):
    path = save("t.csv", "qid,id,q,answer_any,gold_claim_substr,context_sources\n1,x,Why?,a|b,c,\n")
    assert detect_format(path) == "table"
    assert imported(path).cases == (Case("1", "Why?", answer_any=("a", "b", "c"), extra={"source_id": "x"}),)


@pytest.mark.parametrize(
    ("raw", "message"),
    [("question", "Write FIELD=COLUMN"), ("Prompt=question", "the field comes first"), ("q=A,question=B", "one value")],
)
def test_wrong_maps(raw, message):
    with pytest.raises(ValueError, match=message):
        read_column_map(raw)


def test_a_map_names_a_missing_column_and_every_faulty_row(save):
    path = save("t.csv", "Ask,Reply\nWhy?,a\nHow?,\n,b\n")
    with pytest.raises(InputError, match=r'no column "Answer". Choose from: "Ask", "Reply"'):
        imported(path, read_column_map("question=Ask,must_all=Answer"))
    with pytest.raises(InputError, match=r"(?s)row 3 has nothing to check.*row 4 has no question"):
        imported(path, read_column_map({"question": "Ask", "must_all": ["Reply"]}))
