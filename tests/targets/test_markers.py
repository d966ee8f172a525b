"""Citations as models write them."""

import pytest

from goldgate.checks.correctness import citation_hit
from goldgate.core.case import Case
from goldgate.targets.reply import read_reply
from targets.asking import settings

IDS = ["d1", "d2"]
FILES = ["docs/leave.pdf", "docs/it-handbook.pdf"]
URLS = ["https://wiki.example/leave", "https://wiki.example/p/88"]
TITLES = ["Leave Policy", "IT Handbook"]


def read(text, sources, retrieved_ids="s"):
    paths = {"claim": "a", "citations": "s", "retrieved_ids": retrieved_ids, "inline_citations": True}
    return read_reply({"a": text, "s": sources}, settings(reply=paths).reply)


@pytest.mark.parametrize(
    ("marker", "sources", "cited"),
    [
        *(
            (marker, IDS, ["d2"])
            for marker in ("[doc2]", "【2】", "[Source 2]", "[[2]]", "[source: d2]", "【2†source】")
        ),
        ("[doc1][doc2]", IDS, IDS),
        ("[doc1, doc2]", IDS, IDS),
        ("[doc1]", ["doc7", "doc1"], ["doc1"]),
        ("[doc1]", ["doc7", "doc9"], ["doc1"]),
        ("[d1] [d99]", IDS, ["d1", "d99"]),
        ("[d1][D99]", IDS, ["d1", "D99"]),
        ("[d1 and d99]", IDS, ["d1", "d99"]),
        ("[d1] [id: d99]", IDS, ["d1", "d99"]),
        ("[Sources 1 and 2]", IDS, IDS),
        ("[Health and Safety]", ["Health", "Safety", "Health and Safety"], ["Health and Safety"]),
        ("[a.pdf, made-up.pdf]", ["a.pdf"], ["a.pdf", "made-up.pdf"]),
        ("[a.pdf; d99]", ["a.pdf", "d1"], ["a.pdf", "d99"]),
        ("[a.pdf, p4]", ["a.pdf"], ["a.pdf#p4"]),
        ("[d1, appendix]", IDS, ["d1", "appendix"]),
        ("[it-handbook.pdf, p. 8]", FILES, ["docs/it-handbook.pdf#p. 8"]),
        ("[IT Handbook]", FILES, FILES[1:]),
        ("(Source: it-handbook.pdf)", FILES, FILES[1:]),
        ("【4:0†it-handbook.pdf】", FILES, FILES[1:]),
        ("[made-up.pdf]", FILES, ["made-up.pdf"]),
        ("[d2](https://wiki.example/p/88)", IDS, IDS[1:]),
        ("[Steam]", ["Steam#0", "Steam#1"], ["Steam"]),
        ("[Source: none]", IDS, []),
    ],
)
def test_a_marker_is_read_and_removed(marker, sources, cited):
    reply = read(f"It is 16.2 bar {marker}.", sources)
    assert (reply.claim, list(reply.citations)) == ("It is 16.2 bar.", cited)


@pytest.mark.parametrize(
    ("text", "sources", "cited"),
    [
        ("See the [IT Handbook](https://wiki.example/p/88).", URLS, URLS[1:]),
        ("See the [IT Handbook](https://wiki.example/p/99).", URLS, ["https://wiki.example/p/99"]),
        ("See the [IT Handbook](https://wiki.example/p/88).", TITLES, TITLES[1:]),
        ("Use [the portal](https://login.example/reset).", URLS, []),
        ("It is 5 [Travel Policy].", TITLES, ["Travel Policy"]),
        ("It is 5 [INC-2024-99].", ["SB-2024-06"], ["INC-2024-99"]),
        ("It is 5.\n\n**Sources:** IT Handbook, leave.pdf", FILES, FILES[::-1]),
        ("It is 5.\nSources:\n- leave.pdf (page 2)\n- made-up.pdf", FILES, ["docs/leave.pdf#page 2", "made-up.pdf"]),
        ("Source: 10.0.0.1", FILES, []),
        ("Close [XV-203] first, tick [x], and press [Enter]. Or press [F5].", IDS, []),
    ],
)
def test_what_may_be_part_of_the_answer_stays_in_it(text, sources, cited):
    reply = read(text, sources)
    assert (reply.claim, list(reply.citations)) == (text, cited)


@pytest.mark.parametrize("retrieved_ids", ["s", "off"])
@pytest.mark.parametrize(("markers", "hit"), [("[d1]", True), ("[d1] [d99]", False), ("[1] [9]", False), ("", False)])
def test_a_citation_that_was_not_retrieved_is_no_hit(markers, hit, retrieved_ids):
    reply = read(f"It is 16.2 bar {markers}", IDS, retrieved_ids)
    assert citation_hit(Case("1", "?", gold_citations=("d1",)), reply, 10).correct is hit


def test_a_source_may_hold_its_text():
    mapping = settings(reply={"claim": "a", "citations": "s", "retrieved_ids": "s", "ids_hold_text": True}).reply
    reply = read_reply({"a": "x", "s": ["d1: the text: more"]}, mapping)
    assert (reply.citations, reply.retrieved_ids, reply.contexts) == (("d1",), ("d1",), ("the text: more",))


def test_a_title_next_to_a_citation_is_one_too_in_mid_sentence():
    reply = read("It is 16.2 bar [IT Handbook] [Pump Manual] at most.", ["IT Handbook"], "s")
    assert reply.citations == ("IT Handbook", "Pump Manual")


@pytest.mark.parametrize(
    ("text", "sources", "cited"),
    [
        ("It is 5 [1].\n\nSources:\n[1] it-handbook.pdf", [], ("it-handbook.pdf",)),
        ("It is 5 [^1] [^2].\n\n[^1]: d2\n[^2]: d99", IDS, ("d2", "d99")),
        ("It is 5 [2].\n\n[2] IT Handbook", IDS, ("d2",)),
        ("It is 5 (it-handbook.pdf, p. 4).", [], ("it-handbook.pdf, p. 4",)),
        ('It is 5.\n\nSources: "d1", "d2"', IDS, ("d1", "d2")),
        ("[1] Open the settings.", [], ("[1]",)),
        ("Fill in the form (expenses.pdf).", IDS, ()),
        ("It is 5.\n\nSOURCE(S): d2, d99", IDS, ("d2", "d99")),
    ],
)
def test_footnotes_and_other_ways_to_name_a_source(text, sources, cited):
    assert read(text, sources, "s").citations == cited


@pytest.mark.parametrize(
    ("text", "cited"), [("a.pdf, docs/b.md", ("a.pdf", "docs/b.md")), ("a.pdf, p. 4", ("a.pdf, p. 4",))]
)
def test_one_text_may_list_several_files(text, cited):
    mapping = settings(reply={"claim": "a", "citations": "s", "retrieved_ids": "off"}).reply
    assert read_reply({"a": "x", "s": text}, mapping).citations == cited
