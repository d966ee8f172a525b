"""Reading a corpus, and finding the demo's own."""

import pytest

from goldgate.core.errors import InputError
from goldgate.demo import files
from goldgate.gold.corpus import Document, read_corpus


def test_title_is_optional_and_numeric_ids_become_text(tmp_path):
    path = tmp_path / "corpus.jsonl"
    path.write_text('{"id": 7, "text": "One."}\n\n{"id": 8.0, "title": "T", "text": "Two.", "url": "x"}\n')
    assert read_corpus(path) == [Document("7", "", "One."), Document("8", "T", "Two.")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no documents"),
        ('{"text": "One."}', 'line 1: "id" is missing'),
        ('{"id": true, "text": "One."}', 'line 1: "id" cannot be read'),
        ('{"id": "a"}', 'line 1: "text" is missing'),
        ('{"id": "a", "text": " "}', 'line 1: "text" is empty'),
        ('{"id": "a", "title": [], "text": "One."}', 'line 1: "title" cannot be read'),
        ('{"id": 1, "text": "One."}\n{"id": "1", "text": "Two."}', 'line 2: the id "1" is also at .*line 1'),
    ],
)
def test_a_bad_corpus_is_refused_with_the_place(tmp_path, content, message):
    path = tmp_path / "corpus.jsonl"
    path.write_text(content)
    with pytest.raises(InputError, match=message):
        read_corpus(path)


def test_a_missing_demo_file_names_the_remedy():
    with pytest.raises(InputError, match=r"absent\.jsonl, which is missing\. Copy gold/demo/"):
        files.demo_file("absent.jsonl")
