"""The gold commands, as a user calls them."""

import json
import os
import shutil
from pathlib import Path

import pytest

from goldgate.cli.gold import SUBCOMMANDS
from goldgate.cli.main import main
from goldgate.core.errors import InputError
from goldgate.demo.files import demo_file
from goldgate.gold.frozen import open_gold
from goldgate.gold.reader import read_gold

CSV = "id,question,must_all,answerable,Asset ID\na,Which port?,8443,yes,P-1\nb,Who built it?,,no,\n"
EDITED = "id,question,must_all,answerable,Asset ID\na,Which port?,443|TLS,yes,\nc,Who owns it?,,no,\n"
SQUAD = {"data": [{"title": "T", "paragraphs": [{"context": "x", "qas": [{"question": "Why?", "answers": []}]}]}]}


def save(name, text):
    Path(name).write_bytes(text.encode())


@pytest.fixture
def gold(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("goldgate.cli.main._interrupt_on_termination", lambda: None)
    save("qa.csv", CSV)

    def gold(*argv, code=0):
        found, (out, err) = main(["gold", *argv]), capsys.readouterr()
        assert found == code, out + err
        return out + " ".join(err.split())

    return gold


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_each_command_has_examples_and_a_place_in_the_manual(gold, name):
    manual = (Path(__file__).resolve().parents[2] / "ProblemMap/gold.md").read_text(encoding="utf-8")
    assert f"Examples:\n  goldgate gold {name} " in gold(name, "--help")
    assert f"goldgate gold {name} " in manual


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        (["chek"], 'Did you mean "check"'),
        (["check"], "No file is named"),
        (["check", ""], "name is empty"),
        (["check", "qa.csv", "--gold", "qa.csv"], "Too many files"),
        (["check", "none.csv"], "no such file"),
        (["check", "qa.csv", "--gates", "precison=0.9"], "no such figure"),
        (["verify", "qa.csv"], "is not frozen"),
        (["diff", "qa.csv"], "is not frozen"),
        (["import", "qa.csv"], "--out"),
        (["import", "qa.csv", "--out", "new.csv"], "End its name in .jsonl"),
        (["import", "qa.csv", "--out", "qa.csv/new.jsonl"], "cannot be written"),
        (["import", "qa.csv", "--out", "new.jsonl", "--split", "dev"], "--split does not apply"),
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(gold, argv, words):
    assert words in gold(*argv, code=2)
    assert os.listdir() == ["qa.csv"]


def test_the_demo_set_is_clean_and_frozen(gold):
    gold("verify", str(demo_file("gold.jsonl")))
    report = gold("check", "--gold", str(demo_file("gold.jsonl")), "--corpus", str(demo_file("corpus.jsonl")))
    assert report.endswith("; no problems.\n")


def test_check_fails_on_errors_and_under_strict_on_warnings(gold):
    assert "the gate precision=0.8 rests on 1 answerable question" in gold("check", "qa.csv")
    assert "precision" not in gold("check", "qa.csv", "--gates", "precision=off")
    gold("check", "qa.csv", "--strict", code=1)
    save("qa.csv", CSV + "a\x1b[2J,Why?,x,no,\n")
    assert "error: qa.csv, row 4 (a\\x1b[2J): it is unanswerable" in gold("check", "qa.csv", code=1)


def test_one_section_of_the_configuration_serves_every_command(gold):
    save("goldgate.yaml", "sweep:\n  gold: qa.csv\ngold:\n  strict: yes\n  note: tickets\n")
    gold("check", code=1)
    gold("freeze")
    assert '"note": "tickets"' in Path("qa.manifest.json").read_text()
    assert "other.csv: no such file" in gold("verify", "other.csv", code=2)
    save("goldgate.yaml", "gold:\n  strikt: yes\n")
    assert 'Did you mean "strict"' in gold("check", "qa.csv", code=2)


def test_import_replaces_nothing_unasked_and_never_its_source(gold):
    save("s.json", json.dumps(SQUAD))
    save("s.corpus.jsonl", "mine")
    assert "s.corpus.jsonl exists" in gold("import", "s.json", "--out", "s.jsonl", code=2)
    assert (Path("s.corpus.jsonl").read_text(), Path("s.jsonl").exists()) == ("mine", False)
    gold("import", "s.json", "--out", "s.jsonl", "--force")
    gold("check", "s.jsonl", "--corpus", "s.corpus.jsonl")
    assert "is being read" in gold("import", "s.jsonl", "--out", "./s.jsonl", "--force", code=2)


def test_import_keeps_any_text_and_writes_nothing_if_a_row_is_faulty(gold):
    row = {"Ask": "端口\u2028\ud83d?", "Fact": ["a|b"], "deep": {"x": [1, None]}}
    save("t.jsonl", json.dumps(row) + "\n")
    assert "--map question=COLUMN" in gold("import", "t.jsonl", "--out", "new/t.jsonl", code=2)
    gold("import", "t.jsonl", "--out", "new/t.jsonl", "--map", "question=Ask,must_all=Fact")
    (case,) = read_gold(Path("new/t.jsonl")).cases
    assert (case.question, case.must_all, case.extra) == (row["Ask"], ("a|b",), {"deep": row["deep"]})
    save("qa.csv", CSV + "c,Why?,,yes,\n")
    assert "row 4 has nothing to check" in gold("import", "qa.csv", "--out", "qa.jsonl", code=2)
    assert not Path("qa.jsonl").exists()


def test_a_freeze_outlasts_a_change_of_format_but_not_of_content(gold):
    gold("freeze", "qa.csv", "--note", "tickets")
    frozen = Path("qa.manifest.json").read_text()
    manifest = json.loads(frozen)
    assert (manifest["sha256"], manifest["counts"]["unanswerable"]) == (open_gold(Path("qa.csv")).sha256, 1)
    assert "already frozen" in gold("freeze", "qa.csv")
    gold("import", "qa.csv", "--out", "qa.jsonl")
    gold("verify", "qa.jsonl")

    save("qa.csv", EDITED)
    with pytest.raises(InputError, match="1 added, 1 removed, 1 changed"):
        open_gold(Path("qa.csv"))
    for command, code in (("verify", 1), ("check", 1), ("freeze", 2)):
        assert "has changed since it was frozen" in gold(command, "qa.csv", code=code)
    assert Path("qa.manifest.json").read_text() == frozen

    gold("freeze", "qa.csv", "--force")
    gold("verify", "qa.csv")
    provenance = json.loads(Path("qa.manifest.json").read_text())["provenance"]
    assert (provenance["note"], provenance["replaces"]) == ("tickets", manifest["sha256"])
    assert "It was made for qa.csv" in gold("verify", "qa.jsonl", code=1)


def test_a_run_refuses_a_frozen_set_that_has_changed(gold, capsys):
    shutil.copy(demo_file("gold.jsonl"), "demo.jsonl")
    gold("freeze", "demo.jsonl")
    save("demo.jsonl", "".join(Path("demo.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)[1:]))
    assert main(["sweep", "--gold", "demo.jsonl"]) == 2
    assert "1 removed" in json.loads(capsys.readouterr().out)["reasons"][0]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_link_to_a_frozen_set_is_frozen_too(gold):
    gold("freeze", "qa.csv")
    Path("link.csv").symlink_to("qa.csv")
    save("qa.csv", EDITED)
    gold("verify", "link.csv", code=1)


@pytest.mark.parametrize(
    ("text", "words"),
    [("", "is damaged"), ("[]", "is damaged"), ('{"schema": 1}', "is damaged"), ('{"schema": 2}', "Upgrade goldgate")],
)
def test_a_manifest_that_cannot_be_read_is_never_taken_for_none(gold, text, words):
    save("qa.manifest.json", text)
    with pytest.raises(InputError, match=words):
        open_gold(Path("qa.csv"))
    gold("freeze", "qa.csv", code=2)
    gold("freeze", "qa.csv", "--force")
    gold("verify", "qa.csv")


def test_a_set_that_no_run_could_read_is_not_frozen(gold):
    save("qa.csv", CSV + "a,Why?,x,yes,\n")
    assert "was not frozen" in gold("freeze", "qa.csv", code=2)
    assert os.listdir() == ["qa.csv"]


def test_the_corpus_can_be_frozen_with_the_set(gold):
    save("docs.csv", "id,text\nd1,port 8443\n")
    gold("freeze", "qa.csv")
    assert "records no corpus" in gold("verify", "qa.csv", "--corpus", "docs.csv", code=2)
    gold("freeze", "qa.csv", "--corpus", "docs.csv")
    gold("verify", "qa.csv", "--corpus", "docs.csv")
    save("docs.csv", "id,text\nd1,port 443\n")
    assert "corpus has changed" in gold("verify", "qa.csv", "--corpus", "docs.csv", code=1)
    gold("freeze", "qa.csv", "--corpus", "docs.csv", code=2)


def test_diff(gold):
    gold("freeze", "qa.csv")
    save("new.csv", EDITED)
    assert gold("diff", "qa.csv", "new.csv").splitlines() == [
        "+ c  Who owns it?",
        "- b  Who built it?",
        "~ a  Which port?",
        '    must_all: ["8443"] -> ["443", "TLS"]',
        '    asset_id: "P-1" -> (none)',
        "From qa.csv to new.csv: 1 added, 1 removed, 1 changed.",
    ]
    assert gold("diff", "qa.csv") == "From qa.manifest.json to qa.csv: 0 added, 0 removed, 0 changed.\n"
    save("qa.csv", EDITED)
    assert '- b\n~ a  Which port?\n    must_all: (as frozen) -> ["443", "TLS"]' in gold("diff", "qa.csv")
