import json

import pytest

from calling import write_rows

NODES = [{"id": f"{letter}-{i}", "type": kind} for letter, kind in (("P", "pump"), ("D", "manual")) for i in range(6)]
EDGES = [{"source": f"D-{i}", "relation": "describes", "target": f"P-{i}"} for i in range(6)]
GRAPH = {"entities": NODES, "edges": EDGES}


@pytest.fixture
def link(goldgate, tmp_path):
    def run(export, *flags, gold=GRAPH):
        (tmp_path / "gold.json").write_text(json.dumps(gold))
        if export is not None:
            (tmp_path / "export.json").write_text(json.dumps(export))
            flags = ("--predictions", "export.json", *flags)
        return goldgate("run", "linkage", "--gold", "gold.json", *flags)

    return run


def around(request):
    name = request["q"]
    return {"nodes": [name], "edges": [edge for edge in EDGES if edge["source"] == name]}


def test_the_demo_passes_and_errs(goldgate):
    outcome = goldgate("run", "linkage")
    result = outcome.result
    assert (outcome.code, result["validity"]) == (0, "VALID")
    assert 0 < result["verified_share"] < result["edge_coverage"] < 1
    assert max(map(len, outcome.err.split("Full result")[0].splitlines())) <= 80


def test_planted_faults_are_counted_and_listed(link):
    nodes = [{"id": "P-1", "type": "tank"}, *NODES[2:]]
    edges = [
        EDGES[0],
        {**EDGES[1], "verified": True},
        {"source": "P-2", "relation": "describes", "target": "D-2"},
        {**EDGES[3], "relation": "cites", "verified": True},
        {**EDGES[4], "verified": "no"},
    ]
    outcome = link({"entities": nodes, "edges": edges})
    result = outcome.result
    assert [result[key] for key in ("found_entities", "found_edges", "verified_share")] == [10, 2, 0.5]
    assert (outcome.code, result["missing_entities"]) == (1, ["P-0", "P-1"])
    assert result["missing_links"] == [EDGES[i] for i in (0, 2, 3, 5)]
    assert result["orphans"] == ["P-2", "P-3", "P-5", "D-0", "D-2", "D-3", "D-5"]
    for reason in ("P-0 is not in the graph", "has it as tank", "other direction", "only by cites", "no edge between"):
        assert any(reason in miss["reason"] for miss in result["misses"])


def test_rows_outside_the_gold_set_change_no_figure(link):
    others = [{"source": "D-0", "relation": "describes", "target": f"X-{i}", "verified": True} for i in range(50)]
    plain = link({"entities": NODES, "edges": EDGES[1:]}).result
    padded = link({"entities": [*NODES, "X-0"], "edges": [*EDGES[1:], *others, *EDGES[1:]]})
    assert (padded.result["metrics"], padded.result["orphans"]) == (plain["metrics"], ["P-0", "D-0"])
    assert "Left out: 51 rows" in padded.said


@pytest.mark.parametrize(
    "export",
    [
        [],
        {"entities": NODES, "edges": []},
        [{"source": edge["source"], "target": edge["target"]} for edge in EDGES],
        [{**edge, "target": f"P-{i}"} for edge in EDGES for i in range(6)],
    ],
    ids=["empty", "no edges", "no relations", "everything to everything"],
)
def test_a_broken_graph_fails(link, export):
    assert link(export).code == 1


def test_an_export_with_its_own_ids(link, tmp_path):
    ids = {node["id"]: str(number) for number, node in enumerate(NODES)}
    rows = [
        {
            "type": "node",
            "id": ids[n["id"]],
            "labels": ["Thing", n["type"].title()],
            "properties": {"name": n["id"].lower()},
        }
        for n in NODES
    ] + [
        {"type": "relationship", "id": "0", "label": "DESCRIBES", "properties": {"status": "verified"}}
        | {"start": {"id": ids[edge["source"]]}, "end": {"id": ids[edge["target"]]}}
        for edge in EDGES
    ]
    result = link(None, "--predictions", write_rows(tmp_path / "apoc.json", rows)).result
    assert [result[key] for key in ("entity_coverage", "edge_coverage", "verified_share")] == [1, 1, 1]


def test_names_and_aliases(link):
    gold = {"entities": [{"id": 1, "name": "Norvik", "aliases": ["Norvik AB"]}, {"id": 2, "name": "Drevik"}]}
    result = link({"nodes": [{"id": 9, "name": "NORVIK  AB"}, {"id": 2, "name": "Corran"}]}, gold=gold).result
    assert (result["missing_entities"], result["orphans"]) == (["2"], ["1"])
    assert {gate["metric"]: gate["status"] for gate in result["gates"]}["edge_coverage"] == "skipped"


def test_triples_in_csv(link, goldgate, tmp_path):
    (tmp_path / "t.csv").write_text("Subject,Predicate,Object\n" + "".join(",".join(e.values()) + "\n" for e in EDGES))
    assert link(None, "--predictions", "t.csv").result["found_edges"] == 6
    assert goldgate("run", "linkage", "--gold", "t.csv", "--predictions", "gold.json").result["found_entities"] == 12


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ({"entities": NODES[1:], "edges": EDGES}, 'there is no entity "P-0"'),
        ({"entities": NODES * 2}, 'an earlier entity has the id "P-0"'),
        ({"edges": [{"source": "a"}]}, '"target" is missing'),
        ({"entities": [], "edges": []}, "holds no entities or edges"),
        ({"edges": EDGES, "links": EDGES}, "Keep one"),
    ],
)
def test_wrong_gold(link, gold, message):
    outcome = link(GRAPH, gold=gold)
    assert outcome.code == 2 and message in outcome.said


@pytest.mark.parametrize("answer", [around, lambda _: GRAPH], ids=["neighbours", "the whole graph"])
def test_a_query_endpoint(link, serve, answer):
    result = link(None, "--http", serve(answer)).result
    assert [result[key] for key in ("pass", "samples", "found_entities", "found_edges")] == [True, 12, 12, 6]


def test_a_request_without_the_entity_is_sent_once(link, serve, tmp_path):
    (tmp_path / "goldgate.json").write_text('{"linkage": {"method": "GET"}}')
    result = link(None, "--http", serve(lambda _: GRAPH)).result
    assert (result["samples"], result["found_edges"]) == (1, 6)


def test_a_failed_query_is_not_a_missing_link(link, serve):
    url = serve(lambda request: {"detail": "busy"} if request["q"] == "D-0" else around(request))
    assert link(None, "--http", url).code == 3
    result = link(None, "--http", url, "--max-error-rate", 0.1).result
    assert [result[key] for key in ("validity", "edge_coverage", "expected_edges", "misses")] == ["SUSPECT", 1, 5, []]


def test_an_id_among_the_properties_outweighs_the_databases_own(link):
    numbers = {node["id"]: str(n) for n, node in enumerate(NODES)}
    nodes = [{"type": "node", "id": n, "properties": {"id": name, "name": "Other"}} for name, n in numbers.items()]
    edges = [{**edge, "source": numbers[edge["source"]], "target": numbers[edge["target"]]} for edge in EDGES]
    result = link({"nodes": nodes, "edges": edges}).result
    assert result["entity_coverage"] == result["edge_coverage"] == 1


def test_an_export_of_another_shape_is_told_the_right_one(link):
    outcome = link({"error": "overloaded"})
    assert outcome.code == 2 and '"entities"' in outcome.err
