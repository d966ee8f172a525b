import json

import pytest

from goldgate.benchmarks.knowledge.ner.conll import mentions_of
from goldgate.benchmarks.knowledge.ner.reader import (
    aligned_conll,
    is_fallback,
    read_aliases,
    read_extraction,
    read_labelled,
)
from goldgate.core.errors import InputError
from goldgate.demo.shapes import LabelledText, Mention

CONLL = "Hana B-PER\nSato I-PER\nleft O\n\nNorvik B-ORG\n"
TEXT = LabelledText("1", " Ask Norvik AB.", (), "1")


@pytest.fixture
def write(tmp_path):
    def write(text, name="set.conll", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("B-X I-X O B-X", ["a b", "d"]),
        ("B-X B-X I-X O", ["a", "b c"]),
        ("I-X I-X B-X I-Y", ["a b", "c", "d"]),
        ("B-X E-X S-X S-X", ["a b", "c", "d"]),
        ("B-X I-X L-X U-X", ["a b c", "d"]),
        ("E-X I-X O O", ["a", "b"]),
    ],
)
def test_schemes(labels, expected):
    found = mentions_of(labels.split(), "abcd")
    assert [one.text for one in found] == ["a b c d"[one.start : one.end] for one in found] == expected


@pytest.mark.parametrize(
    "text",
    [
        CONLL,
        "\ufeff" + CONLL.replace("\n", "\r\n").replace(" ", "\t"),
        "\n\n" + CONLL.replace("\n\n", "\n \t\n\n").rstrip(),
        "-DOCSTART- -X- O\n\n" + CONLL.replace(" ", " NNP B-NP "),
        "# sent_id = B-1\n# a remark\n1 Hana B-PER\n2 Sato I-PER\n3 left O\n\n1 Norvik B-ORG\n",
    ],
)
def test_forms_of_conll(write, text):
    assert read_labelled(write(text, "set.txt"), print) == [
        LabelledText("1", "Hana Sato left", (Mention("PER", "Hana Sato", 0, 9),), "1"),
        LabelledText("2", "Norvik", (Mention("ORG", "Norvik", 0, 6),), "2"),
    ]


def test_a_hash_and_a_no_break_space_are_tokens(write):
    assert read_labelled(write("# O\n\xa0 O\n#tag B-X\n"), print)[0].mentions == (Mention("X", "#tag", 4, 8),)


def test_marked_documents_are_kept_together(write):
    texts = read_labelled(write(f"-DOCSTART- O\n\n{CONLL}-DOCSTART- O\n\n{CONLL}"), print)
    assert [text.document for text in texts] == ["1", "1", "2", "2"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.conll", "Hana B-PER NNP\n", 'line 1: "NNP" is not a label'),
        ("a.conll", "Hana B-PER\nSato\n", 'line 2: "Sato" is not a label'),
        ("a.conll", "left O\n", "holds no entities"),
        ("a.jsonl", "", "holds no entities"),
        ("a.jsonl", '{"id": 1, "text": "Hana"}', "has nothing where a list of entities should be"),
        ("a.jsonl", '{"id": 1, "entities": []}\n{"id": "1", "entities": []}', 'line 2: the id "1" is also'),
        ("a.csv", "id,text,entities\n1,Hana,Hana\n", 'row 2 has "Hana" where a list'),
    ],
)
def test_wrong_gold(write, name, text, message):
    with pytest.raises(InputError, match=message):
        read_labelled(write(text, name), print)


def test_a_table_holds_entities_as_json(write):
    path = write('ID;Text;Entities\na;Hana left;"[[0, 4, ""PER""]]"\nb;No one;\n', "set.csv")
    assert [text.mentions for text in read_labelled(path, print)] == [(Mention("PER", "Hana", 0, 4),), ()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CONLL.replace("left O\n", ""), "line 1: this sentence has 2 tokens, and the gold set's has 3"),
        (CONLL.replace("Norvik B-ORG\n", ""), "ends after 1 sentence, and the gold set has 2"),
        (CONLL + "\nmore O\n", "goes on at line 7"),
        ("a O\nb O\nc O\n\nd O\n", "4 of 4 tokens are not the gold set's"),
    ],
)
def test_predictions_that_do_not_align(write, text, message):
    with pytest.raises(InputError, match=message):
        aligned_conll(write(text, "system.conll"), read_labelled(write(CONLL), print), print)


@pytest.mark.parametrize(("text", "noted"), [(CONLL.replace("Sato", "<unk>"), 1), ("B-PER\nI-PER\nO\n\nB-ORG", 0)])
def test_predictions_are_aligned_by_position(write, text, noted):
    gold, notes = read_labelled(write(CONLL), print), []
    assert aligned_conll(write(text, "system.conll"), gold, notes.append) == [one.mentions for one in gold]
    assert len(notes) == noted


@pytest.mark.parametrize(
    "entity",
    [
        {"type": "ORG", "start": 5, "end": 11, "text": "Norvik"},
        {"label": "ORG", "start_char": "5", "end_char": 11.0},
        {"entity_group": "ORG", "start": 5, "end": 11, "word": "Nor ##vik"},
        [5, 11, "ORG"],
    ],
)
def test_forms_of_an_entity(entity):
    for output in ([entity], {"Entities": [entity]}, f"```json\n{json.dumps({'entities': [entity]})}\n```"):
        assert read_extraction("it", output, TEXT) == (Mention("ORG", "Norvik", 5, 11),)


@pytest.mark.parametrize(
    "output",
    [
        {},
        "",
        "I found none.",
        {"entities": None},
        {"entities": {}},
        ["Norvik"],
        [{"text": "Norvik"}],
        [{"type": "ORG", "text": " "}],
        [{"type": 3, "text": "Norvik"}],
        [{"type": "ORG", "text": "Norvik", "start": 5}],
        [{"type": "ORG", "text": "Norvik", "start": 5, "end": 10}],
        [[5, 5, "ORG"]],
        [[5, 99, "ORG"]],
        [[-1, 4, "ORG"]],
    ],
)
def test_a_malformed_extraction_is_not_an_empty_one(output):
    with pytest.raises(InputError):
        read_extraction("it", output, TEXT)


def test_bare_mentions_need_the_gold_text():
    with pytest.raises(InputError, match='its "text"'):
        read_extraction("it", [["Norvik", "ORG"]], LabelledText("1", "", (Mention("ORG", "", 0, 6),), "1"))


@pytest.mark.parametrize(
    ("output", "marked"),
    [
        ({"fallback": True}, True),
        ({"usedFallback": "regex"}, True),
        ({"meta": {"method": "regex_fallback"}}, True),
        ([{"type": "ORG", "source": "fallback"}], True),
        ({"fallback": "FALSE"}, False),
        ({"fallback": None, "entities": [{"type": "ORG", "text": "Fallback Ltd"}]}, False),
    ],
)
def test_fallback_marks(output, marked):
    assert is_fallback(output) is marked


def test_aliases():
    assert read_aliases(["A=B, C=off", {"D": False}]) == {"A": "B", "C": "off", "D": "off"}
    for wrong in ("A", "A=B,A=C", "A=B=C"):
        with pytest.raises(ValueError, match="one other name"):
            read_aliases(wrong)
