import copy
import json

import pytest

from calling import write_rows

MANIFEST = {
    "assets": [
        {"id": "P-1", "class": "centrifugal_pump"},
        {"id": "P-2", "class": "Dosing Pump"},
        {"id": "H-1", "class": "pumphouse"},
        {"id": 7, "class": "pressure_vessel"},
    ],
    "documents": [
        {"id": "D-1", "type": "inspection_report", "assets": ["P-1"]},
        {"id": "D-2", "type": "Manual", "assets": ["P-2", "7"]},
    ],
    "clauses": [
        {"id": "3.1", "applies_to": ["all"], "requires_document_type": "manual"},
        {"id": "4.1", "applies_to": ["pump", "pressure vessel"], "requires_document_type": "inspection_report"},
        {"id": "4.10", "applies_to": ["crane"], "requires_document_type": "certificate"},
    ],
}
TRUTH = {
    ("3.1", "P-1"): "gap",
    ("3.1", "P-2"): "covered",
    ("3.1", "H-1"): "gap",
    ("3.1", "7"): "covered",
    ("4.1", "P-1"): "covered",
    ("4.1", "P-2"): "gap",
    ("4.1", "7"): "gap",
}


def findings(statuses):
    return [
        {"clause": clause, "asset": asset, "status": status} for (clause, asset), status in statuses.items() if status
    ]


@pytest.fixture
def audit(goldgate, tmp_path):
    def run(statuses, *flags, manifest=MANIFEST):
        (tmp_path / "manifest.json").write_text(json.dumps(manifest, indent=1))
        if statuses is not None:
            (tmp_path / "findings.json").write_text(json.dumps(findings(statuses)))
            flags = ("--predictions", "findings.json", *flags)
        return goldgate("run", "compliance", "--gold", "manifest.json", *flags)

    return run


def changed(table, index, **fields):
    manifest = copy.deepcopy(MANIFEST)
    manifest[table][index] = {key: v for key, v in {**manifest[table][index], **fields}.items() if v is not None}
    return manifest


def test_the_demo(goldgate):
    outcome = goldgate("run", "compliance")
    result = outcome.result
    assert (outcome.code, result["validity"], result["tp"], result["unexercised_clauses"]) == (0, "VALID", 13, ["4.7"])
    assert max(map(len, outcome.err.split("Full result")[0].splitlines())) <= 80


def test_a_right_system(audit):
    outcome = audit({**TRUTH, ("3.1", "7"): "Unverified evidence"})
    result = outcome.result
    assert [result[key] for key in ("pairs", "expected_gaps", "with_evidence", "f1", "misses")] == [7, 4, 3, 1, []]
    assert (outcome.code, result["unexercised_clauses"]) == (0, ["4.10"])
    assert "not whether the clauses read the regulation rightly" in outcome.said and "false negative" in outcome.said


def test_planted_faults_are_counted_and_listed(audit):
    planted = {
        ("3.1", "P-1"): "unverified_evidence",
        ("3.1", "H-1"): None,
        ("3.1", "7"): None,
        ("4.1", "P-1"): "gap",
        ("4.1", "H-1"): "gap",
        ("9.9", "P-1"): "gap",
        ("4.10", "P-1"): "covered",
    }
    outcome = audit({**TRUTH, **planted})
    result = outcome.result
    assert [result[key] for key in ("tp", "fp", "fn", "precision", "recall", "pairs")] == [2, 3, 2, 0.4, 0.5, 7]
    assert {miss["qid"]: miss["kind"] for miss in result["misses"]} == {
        "3.1/P-1": "missed gap",
        "3.1/H-1": "missed gap",
        "4.1/P-1": "false gap",
        "4.1/H-1": "does not apply",
        "9.9/P-1": "does not apply",
    }
    assert result["unreported_pairs"] == [{"clause": "3.1", "asset": "H-1"}, {"clause": "3.1", "asset": "7"}]
    assert [result["by_clause"]["4.1"][key] for key in ("pairs", "tp", "fp", "precision")] == [3, 2, 2, 0.5]
    assert outcome.code == 1


def test_ids_that_the_manifest_lacks_make_the_run_suspect(audit):
    result = audit({**TRUTH, ("4,1", "P-1"): "covered"}).result
    assert result["validity"] == "SUSPECT" and '1 clause that the manifest lacks, such as "4,1"' in result["reasons"][0]


def test_ids_match_in_any_unicode_form(audit):
    statuses = {**TRUTH, ("3.1", "H-1"): None, ("３.1", "Ku\u0308h"): "gap"}
    assert audit(statuses, manifest=changed("assets", 2, id="Küh")).result["f1"] == 1


@pytest.mark.parametrize("status", ["gap", "covered", None])
def test_one_answer_for_everything_fails(audit, status):
    assert audit(dict.fromkeys(TRUTH, status)).code == 1


def test_calling_everything_a_gap_fails_where_nearly_everything_is(audit):
    assets = [*MANIFEST["assets"], *({"id": f"T{i}", "class": "tank"} for i in range(60))]
    statuses = dict.fromkeys([*TRUTH, *(("3.1", f"T{i}") for i in range(60))], "gap")
    outcome = audit(statuses, manifest={**MANIFEST, "assets": assets})
    assert outcome.code == 1 and outcome.result["precision"] > 0.9


def test_a_one_sided_table_is_suspect(audit):
    all_gaps = audit(dict.fromkeys(TRUTH, "gap"), manifest={**MANIFEST, "documents": []}).result
    assert (all_gaps["verdict"], all_gaps["validity"]) == ("pass", "SUSPECT") and "all gaps" in all_gaps["reasons"][0]
    covered = {**changed("documents", 1, assets=["P-1", "P-2", "H-1", 7]), "clauses": MANIFEST["clauses"][:1]}
    none = audit({}, manifest=covered).result
    assert (none["verdict"], none["metrics"]["recall"]["n"]) == ("pass", 0) and "no gaps" in none["reasons"][0]
    assert audit({("3.1", "P-1"): "gap"}, manifest=covered).code == 1


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (changed("documents", 0, assets=["P1"]), '"documents", item 1: there is no asset "P1"'),
        (changed("documents", 0, assets=None), '"assets" is missing'),
        (changed("documents", 0, id="D-2"), "in an earlier row"),
        (changed("assets", 1, id="P-1"), 'the id "P-1" is also'),
        (changed("assets", 1, **{"class": None}), '"class" is missing'),
        (changed("clauses", 2, id=4.10), "4.10 as text"),
        (changed("clauses", 0, applies_to=[]), '"applies_to" is missing'),
        ({**MANIFEST, "clauses": MANIFEST["clauses"][2:]}, "no clause applies"),
        ({"assets": [], "clauses": []}, "no table of documents"),
    ],
)
def test_a_wrong_manifest(audit, manifest, message):
    outcome = audit(TRUTH, manifest=manifest)
    assert outcome.code == 2 and message in outcome.said


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "is empty"),
        (findings({("3.1", "P-1"): "maybe"}), "Choose from: gap"),
        (findings({("3.1", "P-1"): "gap"}) + findings({("3.1", "P-1"): "covered"}), "both as a gap and"),
        ([{"error": "overloaded"}], '"clause" is missing'),
    ],
)
def test_wrong_findings(audit, tmp_path, rows, message):
    outcome = audit(None, "--predictions", write_rows(tmp_path / "out.jsonl", rows))
    assert outcome.code == 2 and message in outcome.said


def test_three_tables_are_the_same_manifest(audit, goldgate, tmp_path):
    tables = {
        "Assets.csv": "Asset ID;Class\nP-1;centrifugal_pump\nP-2;Dosing Pump\nH-1;pumphouse\n7;pressure_vessel\n",
        "documents.csv": "id,type,asset\nD-1,inspection_report,P-1\nD-2,Manual,P-2\nD-2,Manual,7\n",
        "clauses.csv": "id,applies to,requires document type\n3.1,all,manual\n"
        '4.1,"pump, pressure vessel",inspection_report\n4.10,crane,certificate\n',
    }
    (tmp_path / "site").mkdir()
    for name, text in tables.items():
        (tmp_path / "site" / name).write_text(text)
    whole = audit(TRUTH).result
    apart = goldgate("run", "compliance", "--gold", "site", "--predictions", "findings.json").result
    assert (apart["f1"], apart["conditions"]["gold_sha256"]) == (1, whole["conditions"]["gold_sha256"])


def test_derive_only_writes_the_table_and_measures_nothing(audit, tmp_path):
    for _ in range(2):
        outcome = audit(None, "--derive-only", "--out", "truth.csv")
        assert (outcome.code, outcome.result["recall"], outcome.result["gates"]) == (0, None, [])
    rows = [line.split(",") for line in (tmp_path / "truth.csv").read_text().splitlines()[1:]]
    assert {(row[0], row[1]): row[2] for row in rows} == TRUTH
    assert (tmp_path / audit(None, "--derive-only").result["truth_table"]).read_text().count("\n") == 8
    assert audit(None, "--derive-only", "--out", "manifest.json").code == 2
    assert audit(TRUTH, "--derive-only").code == 2


def test_a_service_is_asked_once_and_not_shown_the_manifest(audit, serve):
    asked = []
    assert (
        audit(None, "--http", serve(lambda request: asked.append(request) or {"findings": findings(TRUTH)})).code == 0
    )
    assert len(asked) == 1 and "P-1" not in str(asked)


@pytest.mark.parametrize("reply", [{}, {"findings": None}, {"findings": [], "error": "busy"}, (500, []), ["gap"]])
def test_a_bad_reply_is_invalid(audit, serve, reply):
    outcome = audit(None, "--http", serve(lambda _: reply))
    assert (outcome.code, outcome.result["failed"], outcome.result["recall"]) == (3, 1, None)
