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
