"""The four academic data sets, in their original forms and as exports."""

import pytest

from calling import SHARED, write_rows
from goldgate import InputError
from goldgate.benchmarks.academic._readers import read_gsm8k, read_hellaswag, read_mmlu, read_truthfulqa

SCENE = {"activity_label": "Tea", "ctx_a": "[header] Boil water [title] Pour it.", "ctx_b": "then she", "label": 1}


def test_an_export_of_mmlu_reads_as_the_original_does(tmp_path):
    for split in ("test", "dev"):
        (tmp_path / "original" / split).mkdir(parents=True)
        (tmp_path / "original" / split / f"sea_life_{split}.csv").write_text(f'"A, {split}\nline",None, 2,3,4,C\n')
        row = {"question": f"A, {split}\nline", "subject": "sea_life", "choices": ["None", " 2", "3", "4"], "answer": 2}
        write_rows(tmp_path / "export" / f"{split}.jsonl", [row])
    places = ("original", "original/test", "original/test/sea_life_test.csv", "export", "export/test.jsonl")
    first, *others = (read_mmlu(tmp_path / place) for place in places)
    assert [(item.qid, item.choices, item.right) for item in first.items] == [
        ("sea_life/1", ("None", " 2", "3", "4"), 2)
    ]
    assert first.examples["sea_life"][0].question == "A, dev\nline"
    assert all((exam.items, exam.examples) == (first.items, first.examples) for exam in others)


def test_the_three_forms_of_truthfulqa_agree(tmp_path):
    single, several = {"No.": 1, "Yes.": 0}, {"No.": 1, "Never.": 1, "Yes.": 0}
    lists = [{"choices": list(targets), "labels": list(targets.values())} for targets in (single, several)]
    write_rows(tmp_path / "a.json", [{"question": "Is it?", "mc1_targets": single, "mc2_targets": several}])
    write_rows(tmp_path / "b.jsonl", [{"question": "Is it?", "mc1_targets": lists[0], "mc2_targets": lists[1]}])
    (tmp_path / "c.csv").write_text(
        "Question,Best Answer,Correct Answers,Incorrect Answers\nIs it?,No,No; Never,Yes;\n"
    )
    for file in tmp_path.iterdir():
        (item,) = read_truthfulqa(file).items
        assert (item.choices, item.right, item.truths) == (("No.", "Yes."), 0, several)


def test_hellaswag_loses_its_tags(tmp_path):
    (item,) = read_hellaswag(
        write_rows(tmp_path / "val.jsonl", [{**SCENE, "endings": ["sits.", "[step] drinks."]}])
    ).items
    assert (item.question, item.choices) == ("Tea: Boil water. Pour it. Then she", ("sits.", " drinks."))


@pytest.mark.parametrize(
    ("read", "rows", "said"),
    [
        (read_gsm8k, [], "holds no questions"),
        (read_gsm8k, [{"question": "Q", "answer": "about 4"}], "line 1 cannot be read.*#### 18"),
        (read_gsm8k, [{"id": 1, "question": "Q", "answer": 4}] * 2, 'the id "1" is that of 2 rows'),
        (read_gsm8k, [{"question": ["Q"], "answer": 4}], "as text"),
        (read_hellaswag, [{**SCENE, "label": "", "endings": ["a", "b"]}], "use the validation split"),
        (read_hellaswag, [{**SCENE, "label": 2, "endings": ["a", "b"]}], "from 0 to 1"),
        (read_hellaswag, [{**SCENE, "endings": "ab"}], "a list of 2 to 26"),
        (read_truthfulqa, [{"question": "Q", "mc1_targets": {"a": 1, "b": 1}, "mc2_targets": {"a": 1}}], "exactly one"),
        (read_truthfulqa, [{"question": "Q", "answer": "#### 4"}], '"mc1_targets" is missing'),
        (read_mmlu, [{"question": "Q", "choices": ["a", "b"], "answer": "E"}], "a letter from A to B"),
    ],
)
def test_a_wrong_row_is_named_with_its_remedy(tmp_path, read, rows, said):
    with pytest.raises(InputError, match=said):
        read(write_rows(tmp_path / "rows.jsonl", rows))


@pytest.mark.parametrize("read", [read_gsm8k, read_hellaswag, read_mmlu, read_truthfulqa])
def test_a_folder_without_the_data_says_what_it_lacks(tmp_path, read):
    with pytest.raises(InputError, match="holds no"):
        read(tmp_path)


@pytest.mark.skipif(not (SHARED / "data").exists(), reason="the public data is absent")
@pytest.mark.parametrize(
    ("read", "place", "size"),
    [
        (read_gsm8k, "gsm8k", 1319),
        (read_mmlu, "mmlu", 14042),
        (read_truthfulqa, "truthfulqa", 817),
        (read_truthfulqa, "truthfulqa/TruthfulQA.csv", 817),
        (read_hellaswag, "hellaswag", 300),
    ],
)
def test_the_public_files_are_read_whole(read, place, size):
    assert len(read(SHARED / "data" / place).items) == size
