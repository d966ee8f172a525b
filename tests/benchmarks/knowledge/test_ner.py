import threading

import pytest

from calling import ROOT, read_rows, write_rows

N = 40


def text(i):
    return f"Item {i} came from Norvik{i}, and was signed for on the day of its delivery by Hana Sato"


def entities(i):
    return [{"type": "ORG", "text": f"Norvik{i}"}, {"type": "PER", "text": "Hana Sato"}]


def number(request):
    return int(request["q"].split()[1])


@pytest.fixture
def ner(goldgate, tmp_path):
    """Grades a file of what `predict` gives for each text, if there is a `predict`."""
    gold = write_rows(tmp_path / "ner.jsonl", [{"id": i, "text": text(i), "entities": entities(i)} for i in range(N)])

    def run(predict, *flags):
        if predict:
            rows = [{"id": i, **row} for i in range(N) if (row := predict(i)) is not None]
            flags = ("--predictions", write_rows(tmp_path / "out.jsonl", rows), *flags)
        return goldgate("run", "ner", "--gold", gold, *flags)

    return run


def test_the_demo_passes_and_errs(goldgate):
    outcome = goldgate("run", "ner")
    result = outcome.result
    assert (outcome.code, result["validity"], result["conditions"]["demo"]) == (0, "VALID", True)
    assert 0.9 < result["f1"] < 1 and result["misses"]
    assert max(map(len, outcome.err.split("Full result")[0].splitlines())) <= 80


def test_the_demo_stands_in_only_for_its_own_set(goldgate, ner):
    assert goldgate("run", "ner", "--gold", ROOT / "gold/demo/ner.jsonl", "--limit", 5).result["samples"] == 5
    assert ner(None).code == 2


def test_the_demo_set_is_on_the_corpus():
    corpus = {row["id"]: row["text"] for row in read_rows(ROOT / "gold/demo/corpus.jsonl")}
    assert all(corpus[row["id"]] == row["text"] for row in read_rows(ROOT / "gold/demo/ner.jsonl"))


def test_planted_faults_are_counted_and_listed(ner):
    planted = {
        0: entities(0)[:1],
        1: [*entities(1), {"type": "ORG", "text": "Item"}],
        2: [{"type": "PER", "text": "Norvik2"}, entities(2)[1]],
        3: [{"type": "ORG", "text": "Norvik3 Valves AB"}, entities(3)[1]],
    }
    result = ner(lambda i: {"entities": planted.get(i, entities(i))}).result
    assert (result["tp"], result["fp"], result["fn"], result["f1"]) == (78, 2, 2, 0.975)
    assert (result["overlap_f1"], result["exact_f1"], result["by_match"]["exact"]["tp"]) == (0.975, 0.9625, 77)
    assert {(m["qid"], m["kind"]) for m in result["misses"]} == {
        ("0", "missed"),
        ("1", "spurious"),
        ("2", "wrong type"),
    }
    low, high = result["by_type"]["ORG"].pop("f1_estimate")["ci95"]
    assert 0.9 < low < 0.975 < high
    assert result["by_type"]["ORG"] == {"n": 40, "tp": 39, "fp": 1, "fn": 1} | dict.fromkeys(
        ("precision", "recall", "f1"), 0.975
    )
    exact = ner(lambda i: {"entities": planted.get(i, entities(i))}, "--match", "exact").result
    assert exact["f1"] == 0.9625 and ("3", "wrong span") in {(m["qid"], m["kind"]) for m in exact["misses"]}


@pytest.mark.parametrize(
    "broken",
    [
        lambda i: [],
        lambda i: entities(i) * 2,
        lambda i: entities(i + 1),
        lambda i: [{"type": kind, "text": text(i)} for kind in ("ORG", "PER")],
        lambda i: [{"type": kind, "text": word} for kind in ("ORG", "PER") for word in text(i).split()],
    ],
    ids=["finds nothing", "doubles", "is one text out", "returns the whole text", "returns every word"],
)
def test_a_broken_extractor_fails(ner, broken):
    assert ner(lambda i: {"entities": broken(i)}).code == 1


@pytest.mark.parametrize(
    "row",
    [
        None,
        {},
        {"entities": "none"},
        {"entities": [], "text": "Another text"},
        {"entities": [], "error": "timeout"},
        {"entities": [{"type": "ORG", "text": "x", "score": float("nan")}]},
    ],
)
def test_a_bad_row_is_a_failure_and_not_an_empty_prediction(ner, row):
    outcome = ner(lambda i: {"entities": entities(i)} if i else row)
    assert (outcome.code, outcome.result["failed"], outcome.result["f1"]) == (3, 1, None)
    allowed = ner(lambda i: {"entities": entities(i)} if i else row, "--max-error-rate", 0.05).result
    assert (allowed["validity"], allowed["recall"], allowed["tp"]) == ("SUSPECT", 1, 78)


def test_a_fallback_makes_the_run_suspect(ner):
    result = ner(lambda i: {"entities": entities(i), "fallback": i == 7}).result
    assert (result["validity"], result["fallbacks"]) == ("SUSPECT", 1) and "not the model's" in result["reasons"][0]


def test_the_suggested_aliases_mend_other_names_for_types(ner):
    def renamed(i):
        return {"entities": [["Hana Sato", "per"], [f"Norvik{i}", "Company"], ["day", "TIME"]]}

    before = ner(renamed).result
    assert before["macro_f1"] == 0.25
    aliases = before["diagnoses"][0]["remedy"].split()[-1].rstrip(".")
    assert aliases == "Company=ORG,TIME=off"
    assert ner(renamed, "--type-aliases", aliases).result["macro_f1"] == 1


def test_the_interval_resamples_documents(goldgate, tmp_path):
    """The same hits and misses are less certain when they come in a few documents."""

    def interval(mark):
        for name, labels in (("gold", ["B-X"] * 4), ("system", ["B-X", "B-X", "B-X", "O"])):
            (tmp_path / name).write_text("".join(mark + f"a {label}\n\n" * 50 for label in labels))
        return goldgate("run", "ner", "--gold", "gold", "--predictions", "system").result["metrics"]["recall"]["ci95"]

    assert interval("") == pytest.approx([0.69, 0.81], abs=0.011)
    assert interval("-DOCSTART- O\n\n") == [0.25, 1]


def test_a_few_perfect_texts_do_not_satisfy_strict(ner):
    assert ner(lambda i: {"entities": entities(i)}, "--strict").code == 0
    assert ner(lambda i: {"entities": entities(i)}, "--strict", "--limit", 3).code == 1


def test_a_flood_of_invented_types_leaves_the_micro_interval(ner):
    metrics = ner(lambda i: {"entities": entities(i) + [["day", f"T{i}.{j}x"] for j in range(i % 9)]}).result["metrics"]
    low, high = metrics["precision"]["ci95"]
    assert low < metrics["precision"]["value"] < high and metrics["macro_f1"]["ci95"] == [None, None]


def test_runs_are_graded_again_and_compared(ner, goldgate):
    flags = ("--type-aliases", "Company=ORG", "--max-error-rate", 0.1)
    good = ner(lambda i: {"entities": [["Hana Sato", "PER"], [f"Norvik{i}", "Company"]]}, *flags).result
    assert good["f1"] == 1 and goldgate("regrade", good["run_id"]).result["metrics"] == good["metrics"]
    worse = ner(lambda i: {"entities": entities(i)[: 1 + i % 2]} if i else None, *flags).result
    assert worse["pass"] and goldgate("compare", good["run_id"], worse["run_id"]).code == 1


def test_a_service_gets_the_text_and_the_model_and_nothing_else(ner, serve):
    asked = []
    url = serve(lambda request: asked.append(request) or {"data": {"found": entities(number(request))}})
    result = ner(None, "--http", url, "--model", "small", "--reply-path", "data.found").result
    assert (result["f1"], result["conditions"]["model"]) == (1, "small")
    assert asked == [{"q": text(i), "knobs": {"model": "small"}} for i in range(N)]


@pytest.mark.parametrize(
    ("template", "message"),
    [('{"text": "{{text}}"}', "recorded but not sent"), ('{"text": "{{entities}}"}', "cannot be filled")],
)
def test_templates_that_would_mislead(ner, serve, tmp_path, template, message):
    (tmp_path / "goldgate.json").write_text(f'{{"ner": {{"request": {template}}}}}')
    outcome = ner(None, "--http", serve(lambda _: []), "--model", "small")
    assert outcome.code == 2 and message in outcome.said


@pytest.mark.parametrize("reply", [b"null", b"<html>", {"error": "busy", "entities": []}, (500, []), {"answer": "x"}])
def test_bad_replies_are_failed_requests(ner, serve, reply):
    outcome = ner(None, "--http", serve(lambda _: reply), "--limit", 2)
    assert (outcome.code, outcome.result["failed"], outcome.result["metrics"]["fn"]["value"]) == (3, 2, 0)


def test_a_timeout_is_a_failed_request(ner, serve):
    release = threading.Event()
    outcome = ner(None, "--http", serve(lambda _: release.wait(30) and []), "--limit", 1, "--timeout", 0.05)
    release.set()
    assert outcome.code == 3 and "timeout: 1" in outcome.said


def test_resume_asks_only_what_failed(ner, serve):
    asked = []

    def answer(request):
        asked.append(number(request))
        return entities(number(request)) if len(asked) != 6 else (500, {})

    url = serve(answer)
    assert ner(None, "--http", url).code == 3
    assert ner(None, "--http", url, "--resume").result["tp"] == 80 and asked[N:] == [5]


def test_an_echoed_secret_is_in_no_file(ner, serve, tmp_path):
    url = serve(lambda _: [{"type": "ORG", "text": "s3cr3t-value"}])
    outcome = ner(None, "--http", url, "--header", "Authorization: Bearer s3cr3t-value", "--limit", 1)
    assert outcome.result["fp"] == 1 and "s3cr3t" not in outcome.said
    assert not any("s3cr3t" in path.read_text() for path in (tmp_path / "runs").rglob("*.json*"))


def test_a_short_text_given_whole_is_no_entity(goldgate):
    short = "Norvik tested the relief valve."
    gold, given = (
        write_rows(file, [{"text": short, "entities": [{"type": "ORG", "text": name}]}])
        for file, name in (("g.jsonl", "Norvik"), ("p.jsonl", short))
    )
    outcome = goldgate("run", "ner", "--gold", gold, "--predictions", given)
    assert (outcome.code, outcome.result["f1"], outcome.result["overlong"]) == (1, 1, 1)
