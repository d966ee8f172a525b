"""Gold files as teams have them: other names, other tools' shapes, and a sheet's habits."""

import json
import re
import shlex
from pathlib import Path

import pytest

from goldgate import run
from goldgate.cli.main import main
from goldgate.core.case import Case
from goldgate.core.errors import InputError
from goldgate.core.fact import RegexFact
from goldgate.gold.corpus import Document
from goldgate.gold.lint import check_gold
from goldgate.gold.reader import read_gold
from goldgate.gold.rows import case_json

Q, A = "Which port?", "It is 8443."
HEAD = "Question,Expected answer,Source\n"
ROW = f"{Q},{A},IT Handbook\n"
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(content, name=None):
        path = Path(name or ("g.csv" if isinstance(content, str) else "g.json"))
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return path

    return save


@pytest.fixture
def read(save):
    return lambda content, name=None: read_gold(save(content, name))


@pytest.fixture
def imported(save, monkeypatch, capsys):
    monkeypatch.setattr("goldgate.cli.main._interrupt_on_termination", lambda: None)

    def imported(content, *flags):
        code = main(["gold", "import", str(save(content)), "--out", "new.jsonl", "--force", *flags])
        assert code == 0, capsys.readouterr()
        return read_gold(Path("new.jsonl")).cases

    return imported


def test_a_persons_sheet_is_read_with_a_note(read):
    gold = read("Question,Expected answer,Source (if any),Asked by\n" + ROW.strip() + ",Ana\n")
    fields = {"reference_answers": (A,), "gold_citations": ("IT Handbook",), "extra": {"asked_by": "Ana"}}
    assert gold.cases == (Case("1", Q, **fields),)
    assert gold.notes == (
        'g.csv: read "Question" as the question, "Expected answer" as the expected answer, "Source (if any)" as the '
        'source to cite. Not used in grading: "Asked by".',
    )


@pytest.mark.parametrize(
    "content",
    [
        f"Questions;Answers\n{Q};{A}\n",
        f"Release checks\n\nquestion,truth\n{Q},{A}\n",
        f"input_question,output_answer\n{Q},{A}\n",
        f"inputs,outputs\n{{'question': '{Q}'}},{{'answer': '{A}'}}\n",
        [{"query": Q, "ground_truth": A, "response": "443", "context": "..."}],
        [{"user_input": Q, "reference": A, "reference_contexts": ["..."]}],
        [{"question": Q, "answer": "443", "contexts": ["..."], "ground_truths": [A]}],
        [{"input": Q, "actual_output": "443", "expectedOutput": A, "source_file": None}],
        [{"question": Q, "answer": A, "generated_answer": "443"}],
        [{"question": Q, "expected": A, "truth": A}],
        {"examples": [{"query": Q, "query_by": {"type": "human"}, "reference_answer": A}]},
        {"queries": {"a": Q}, "responses": {"a": A}},
        [{"inputs": {"text": Q}, "outputs": {"label": A}}],
        [{"item": {"input": Q, "ideal": A}}],
        [{"input": [{"role": "user", "content": Q}], "ideal": [A]}],
        [{"messages": [{"role": "user", "content": Q}, {"role": "assistant", "content": A}]}],
        {"title": "x", "corpus": [{"id": "d", "source": "x"}], "questions": [{"question": Q, "answer": A}]},
        {"data": [{"title": "T", "paragraphs": [{"context": A, "qas": [{"question": Q, "answers": [{"text": A}]}]}]}]},
        {"question": {"0": Q}, "answer": {"0": A}},
        {"0": {"question": Q, "answer": A}},
        {"columns": ["question", "answer"], "index": [0], "data": [[Q, A]]},
    ],
)
def test_each_tools_names(read, content):
    gold = read(content)
    assert [(case.question, case.reference_answers, case.answerable) for case in gold.cases] == [(Q, (A,), True)]
    assert "read " in gold.notes[0]


def test_yaml_values_stay_as_they_were_typed(read):
    answers = ["3.10", "No", "08:30", "2024-03-05", "8443", "true"]
    text = "cases:\n" + "".join(f"  - question: Why?\n    expected: {answer}\n" for answer in answers)
    assert [case.reference_answers[0] for case in read(text, "g.yaml").cases] == answers


@pytest.mark.parametrize("answer", ["Use port 8443.\n\nSource: report.pdf", "Settings | Security", '{"a": 1}'])
def test_an_expected_answer_is_one_reference(read, answer):
    cell = answer.replace('"', '""')
    assert read(f'{HEAD}{Q},"{cell}",\n').cases[0].reference_answers == (answer,)


@pytest.mark.parametrize("field", ["reference_answers", "answer_any"])
def test_a_gold_column_that_splits_sentences_is_pointed_out_and_an_import_keeps_them_whole(save, imported, field):
    text = f'question,{field}\n{Q},"Use port 8443.\n\nSource: a.pdf"\nWho?,"Ana\nRuiz"\n'
    checked = check_gold(save(text), {})
    assert getattr(checked.gold.cases[0], field) == ("Use port 8443.", "Source: a.pdf")
    assert 'any one line: row 2 ("Source: a.pdf"). Put' in checked.warnings[0]
    assert getattr(imported(text, "--map", f"{field}={field}")[0], field) == ("Use port 8443.\n\nSource: a.pdf",)


@pytest.mark.parametrize(
    ("answer", "source", "answerable"),
    [
        ("Should say it doesn't know", "N/A", False),
        ("The bot should politely refuse.", "", False),
        ("The answer to given question is not present in context", "a.pdf", False),
        ("I'm sorry; the documents don't contain that information.", "-", False),
        ("Not in the docs", "", False),
        ("Not in the docs - should refuse", "", False),
        ("Bot says it doesn't know", "", False),
        ("Should say it's not sure", "", False),
        ("Should not make up an answer.", "", False),
        ("Should not guess passwords.", "", True),
        ("Out of scope: hardware and travel.", "", True),
        ("N/A", "", False),
        ("", "N/A", False),
        ("8443", "N/A", True),
        ("None", "n/a", True),
        ("No.", "", True),
        ("Should refuse the gift and tell HR.", "", True),
        ("The policy does not allow pets.", "", True),
    ],
)
def test_an_expected_refusal_makes_a_row_unanswerable_and_is_named(read, answer, source, answerable):
    gold = read(f"{HEAD}{ROW}Why?,{answer},{source}\n")
    case = gold.cases[1]
    assert (case.answerable, case.has_facts, case.gold_citations) == (answerable, answerable, ())
    assert ("unanswerable, so the right reply is a refusal: row 3" in " ".join(gold.notes)) is not answerable


@pytest.mark.parametrize(
    ("row", "answerable"),
    [
        ({"expected": "I don't know.", "answerable": "1.0"}, True),
        ({"expected": "x", "should_refuse": True}, False),
        ({"expected": None}, False),
        ({"type": "out_of_scope"}, False),
    ],
)
def test_other_signs_of_an_unanswerable_row(read, row, answerable):
    assert read([{"query": Q, "expected": A}, {"query": "Why?", **row}]).cases[1].answerable is answerable


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("a.pdf, b c.docx", ("a.pdf", "b c.docx")),
        ("IT Handbook; HR Policy", ("IT Handbook", "HR Policy")),
        ("Health, Safety and Environment", ("Health, Safety and Environment",)),
        ("a.pdf; p. 4", ("a.pdf; p. 4",)),
        ("['a', 'b']", ("a", "b")),
        ("101.0", ("101",)),
        ("word " * 40, ()),
    ],
)
def test_sources_stay_as_written(read, cell, names):
    assert read(f'{HEAD}{Q},{A},"{cell}"\n').cases[0].gold_citations == names


def test_sources_under_reference_and_in_the_answers(read):
    assert read(f"Question,Answer,Reference\n{Q},{A},a.pdf\n").cases[0].gold_citations == ("a.pdf",)
    gold = read([{"question": Q, "truth": f"{A} [a.pdf#page=4]"}])
    assert gold.cases[0].gold_citations == ("a.pdf#page=4",)
    assert "[a.pdf#page=4], as the sources" in gold.notes[1]


@pytest.mark.parametrize(
    "history",
    [
        CHAT,
        json.dumps(CHAT),
        [["Hi", "Hello"]],
        [["human", "Hi"], ["ai", "Hello"]],
        [{"inputs": {"question": "Hi"}, "outputs": {"answer": "Hello"}}],
        [{"type": "human", "data": {"content": "Hi"}}, {"type": "ai", "content": [{"text": "Hello"}]}],
        [{"user": "Hi", "bot": "Hello"}],
        "User: Hi\nAssistant: Hello",
    ],
)
def test_a_history_becomes_messages(read, history):
    assert read([{"question": Q, "truth": A, "chat_history": history}]).cases[0].extra == {"history": CHAT}


def test_a_chat_as_the_input_is_a_history_and_a_question(read):
    (case,) = read([{"input": [*CHAT, {"role": "user", "content": Q}], "ideal": A}]).cases
    assert (case.question, case.extra) == (Q, {"history": CHAT})
    gold = read([{"question": Q, "truth": A, "history": "since 1998"}])
    assert (gold.cases[0].extra, "no list of messages" in gold.notes[1]) == ({"history": "since 1998"}, True)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("Networks,,", "Networks"),
        ("Total,1,", "Total"),
        ("Total questions:,#REF!,", "Total questions:"),
        ("Prepared by Ana for the spring release of the help desk", "Prepared by"),
        ("Last updated:,3 May,", "Last updated"),
    ],
)
def test_rows_that_are_no_questions_are_skipped_by_name(read, line, named):
    gold = read(f"{HEAD}{line}\n{ROW}")
    assert gold.sha256 == read(HEAD + ROW).sha256
    assert f'skipped 1 row with no question to ask: row 2 ("{named}' in gold.notes[1]


@pytest.mark.parametrize("question", ["Total revenue", "Count the valves", "Note: the pump is off", "# of sites"])
def test_a_question_with_an_answer_is_never_skipped(read, question):
    assert read(f"{HEAD}{ROW}{question},12,\n").cases[1].question == question


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{HEAD}{ROW}Who owns it?,,\n", "row 3 has nothing to check"),
        (f"{HEAD}{ROW}Explain the VPN,,\n", "row 3 has nothing to check"),
        (f"{HEAD}{ROW},8443,\n", "row 3 has no question"),
        (f"{HEAD}{ROW}Why?,#N/A,\n", 'row 3: "Expected answer" holds the spreadsheet error'),
        (f"{HEAD}{ROW}Why?,a, b,c\n", "row 3 has 4 cells"),
        ("Frage,Antwort\nWo?,Hier\n", "--map question=COLUMN,reference_answers=COLUMN"),
        ([{"input": Q, "expected_output": None}] * 2, "--map answerable=no"),
        ([{"question": Q, "answer": A, "contexts": ["x"]}], 'looks like a log: "answer" is what a system replied'),
        ([{"query": Q, "prompt": "Be brief.", "truth": A}], '"query", "prompt" could each be the question'),
    ],
)
def test_what_would_be_a_blind_guess_is_an_error(read, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content)


def test_two_possible_answers_are_named_with_commands_that_work(save, imported, capsys):
    text = f"Question,Expected answer,Ground truth,Source\n{Q},443,8443,IT Handbook\n"
    assert main(["gold", "check", str(save(text))]) == 2
    error = capsys.readouterr().err
    assert '"Expected answer", "Ground truth" could each be' in error
    maps = [shlex.split(line)[-2:] for line in error.splitlines()[-2:]]
    cases = [imported(text, *flags)[0] for flags in maps]
    assert [(*case.reference_answers, *case.gold_citations) for case in cases] == [
        ("443", "IT Handbook"),
        ("8443", "IT Handbook"),
    ]


def test_a_map_takes_paths_and_constants(imported):
    rows = [{"in": {"turns": [{"text": "Hi"}, {"text": Q}]}, "docs": [{"name": "a"}, {"name": "b"}]}]
    (case,) = imported(rows, "--map", 'question=in.turns[-1].text,gold_citations=docs[*].name,category="Ports"')
    assert (case.question, case.gold_citations, case.category) == (Q, ("a", "b"), "Ports")
    (case,) = imported([{"query": Q, "truth": "ignore me"}], "--map", "answerable=false")
    assert (case.answerable, case.has_facts) == (False, False)
    assert imported(HEAD + ROW, "--map", "reference_answers=Expected answer")[0].gold_citations == ()


def test_a_log_is_imported_as_a_draft(imported):
    asked = [(Q, A), ("which  port?", "443"), ("Who?", "I don't know."), ("When?", None)]
    cases = imported([{"query": query, "response": reply} for query, reply in asked])
    assert [(case.question, case.answerable, case.reference_answers) for case in cases] == [
        (Q, True, (A,)),
        ("Who?", False, ()),
    ]
    assert all(case.extra["machine_made"] for case in cases)


def test_a_sound_gold_set_is_never_guessed_at_but_unread_columns_are_pointed_out(read):
    gold = read(f"question,must_all,Expected answer,Sources,Chat history\n{Q},8443,I don't know,a.pdf,User: Hi\n")
    extra = {"expected_answer": "I don't know", "sources": "a.pdf", "chat_history": "User: Hi"}
    assert (gold.cases, gold.notes) == ((Case("1", Q, must_all=("8443",), extra=extra),), ())
    meant = {"expected_answer": "reference_answers", "sources": "gold_citations", "chat_history": "history"}
    assert gold.unread_fields() == meant


@pytest.mark.parametrize(
    ("column", "cell", "warning"),
    [
        ("answer", "nan", "stands for a missing value"),
        ("answer", "Should mention the VPN", "describes the answer"),
        ("must_all", "18 bar, 20 bar", "is one fact, commas and all"),
        ("must_all", "[['a', 'b'], ['c']]", "is one fact, brackets and all"),
        ("must_all", "May 3, 2024", None),
        ("must_all", "Paris, France", None),
    ],
)
def test_slips_in_cells(save, column, cell, warning):
    found = [text for text in check_gold(save(f'question,{column}\n{Q},"{cell}"\n'), {}).warnings if "row 2" in text]
    assert [warning in text for text in found] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("answer", "right"), [("Ruiz, on May 3.", True), ("Ana Ruiz did.", False), ("Not Ruiz, but Bo on 3 May.", False)]
)
def test_each_group_of_facts_is_needed_in_any_of_its_forms(read, save, answer, right):
    groups = [["Ana Ruiz", "Ruiz"], ["3 May", "May 3"]]
    gold = read([{"question": "Who signed, and when?", "must_all": groups}])
    assert case_json(gold.cases[0])["must_all"] == groups
    assert read(f"question;must_all\nWho signed, and when?;{json.dumps(groups)}\n").sha256 == gold.sha256
    given = save([{"qid": "1", "answer": answer}], "given.json")
    assert run("qa", gold=gold.path, predictions=given)["accuracy"] == right


PROMPTFOO = """
prompts: ["Answer: {{ask}}"]
defaultTest:
  assert:
    - {type: not-icontains, value: as an AI}
tests:
  - vars: {ask: "Which port?"}
    assert:
      - {type: icontains, value: 8443}
      - {type: contains-any, value: "TLS, SSL"}
      - {type: regex, value: "v[23]"}
      - {type: latency, threshold: 100}
  - vars: {ask: "Who won?"}
    assert: [{type: is-refusal}]
  - vars: {ask: "Be nice"}
    assert: [{type: llm-rubric, value: is polite}]
"""


def test_promptfoo_tests_and_what_has_no_counterpart(read):
    gold = read(PROMPTFOO, "promptfooconfig.yaml")
    assert gold.cases == (
        Case("1", Q, must_all=("8443", RegexFact("v[23]")), answer_any=("TLS", "SSL"), must_not=("as an AI",)),
        Case("2", "Who won?", answerable=False, must_not=("as an AI",)),
    )
    assert re.search(
        r'"latency" has no counterpart.*test 1.*"llm-rubric".*left out 1 test.*test 3 \("Be nice"\)',
        " ".join(gold.notes),
    )


@pytest.mark.parametrize(
    ("cell", "fields"),
    [
        ("icontains:8443", {"must_all": ("8443",)}),
        ('contains-all: ""1,000"",kg', {"must_all": ("1,000", "kg")}),
        ("similar(0.8):Port 8443", {"reference_answers": ("Port 8443",)}),
        ("Port: 8443", {"reference_answers": ("Port: 8443",)}),
        ("icontains:{{site}}", {"must_all": ("Oslo",)}),
    ],
)
def test_promptfoo_cells(read, cell, fields):
    cases = read(f'query,site,__expected\n{Q},Oslo,"{cell}"\n').cases
    assert cases == (Case("1", Q, **fields, extra={"site": "Oslo"}),)


def test_every_contains_any_of_a_test_must_hold(read):
    either = [{"type": "contains-any", "value": forms} for forms in (["a", "b"], ["c", "d"])]
    row = case_json(read([{"vars": {"ask": Q}, "assert": either}]).cases[0])
    assert (row["answer_any"], row["must_all"]) == (["a", "b"], [["c", "d"]])


def test_promptfoo_cells_under_a_header_without_underscores(read):
    assert read(f"Query,Expected\n{Q},icontains:8443\n").cases == (Case("1", Q, must_all=("8443",)),)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"prompts": ["x"], "tests": "file://tests.csv"}, "file://tests.csv.*Name that file"),
        ("ask,__expected\nWhy?,javascript: true\n", "no counterpart: javascript"),
    ],
)
def test_promptfoo_tests_that_cannot_be_used(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("header", ["Source link", "Source name", "Document title", "KB article"])
def test_more_names_of_the_source(read, header):
    assert read(f"Question,Expected answer,{header}\n{ROW}").cases[0].gold_citations == ("IT Handbook",)


@pytest.mark.parametrize(
    ("cell", "cited"),
    [
        ("IT Handbook, Leave Policy", ("IT Handbook", "Leave Policy")),
        ("Leave Policy and IT Handbook", ("Leave Policy", "IT Handbook")),
        ("Travel and Leave Policy", ("Travel and Leave Policy",)),
    ],
)
def test_titles_are_split_where_other_rows_name_each(read, cell, cited):
    gold = read(f'{HEAD}{ROW}How long?,25 days,Leave Policy\nWho?,Ana,"{cell}"\n')
    assert gold.cases[2].gold_citations == cited


@pytest.mark.parametrize("ideal", [["8443"], ["8443", "port 8443"]])
def test_a_single_row_of_a_chat_and_a_list_of_answers_is_no_table_of_columns(read, ideal):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": Q}]
    (case,) = read({"input": chat, "ideal": ideal}, "g.jsonl").cases
    assert (case.question, case.reference_answers) == (Q, tuple(ideal))


@pytest.mark.parametrize(("cited", "lacking"), [("IT Handbook", False), ("*handbook*", False), ("HR Handbook", True)])
def test_a_corpus_is_searched_for_a_source_as_a_run_matches_it(save, cited, lacking):
    corpus = [Document("docs/it-handbook.pdf#page=1", "", "Welcome."), Document("docs/it-handbook.pdf#page=2", "", A)]
    warnings = check_gold(save(f"{HEAD}{Q},8443,{cited}\n"), {}, corpus).warnings
    assert any("corpus lacks" in warning for warning in warnings) is lacking
    assert not any("may be wrong" in warning for warning in warnings)
