"""A cited chunk, page, path or URL counts for the document that the gold names, and for no other."""

import pytest

from goldgate.grading.sources import counts_for, may_be_same


@pytest.mark.parametrize(
    ("cited", "gold"),
    [
        ("docs/it-handbook.pdf#page=4", "IT Handbook"),
        ("docs/it-handbook.pdf#page=4", "it-handbook.pdf"),
        ("docs/it-handbook.pdf#page=4", "IT Handbook, p. 4"),
        ("it-handbook.pdf (page 4)", "it-handbook.pdf#page=4"),
        ("https://www.example.com/docs/IT%20Handbook.pdf?sig=abc", "IT Handbook"),
        ("https://www.example.com/docs/vpn/", "http://example.com/docs/vpn"),
        ("s3://bucket/a/index.md", "a/index.md"),
        ("C:\\docs\\IT_Handbook.docx", "it handbook"),
        ("hr/leave-policy", "Leave Policy"),
        ("Steam#1", "Steam"),
        ("d1_chunk_3", "d1"),
        ("d1::7", "d1"),
        ("handbook.pdf_3", "handbook.pdf"),
        ("handbook.md#remote-work", "Handbook"),
        ("d1: the text", "d1"),
        ("IT Handbook: Laptops are replaced every three years, or sooner if they break.", "IT Handbook"),
        ("[IT Handbook](https://example.com/p/8812)", "IT Handbook"),
        ("inc-2024-07.md", "INC-2024-07"),
        ("https://wiki.example/display/OPS/IT+Handbook", "IT Handbook"),
        ("/docs/it-handbook.pdf?v=2", "IT Handbook"),
        ("data/it-handbook.pdf:4:2", "IT Handbook"),
        ("managers-guide.pdf", "Manager's Guide"),
        ("travel-and-expenses.pdf", "Travel & Expenses"),
        ("docs/2023 Q3 ACME.pdf#page=4", "*ACME*"),
        ("2023_q3_acme.pdf", "*2023 Q3 ACME*"),
        ("acme/2023.pdf", "*ACME*"),
        ("docs/report-2023.pdf", "report*"),
        ("docs/2023-report.pdf", "*report"),
        ("docs/2023-report.pdf", "*report.pdf"),
    ],
)
def test_a_hit(cited, gold):
    assert counts_for(cited, gold)


@pytest.mark.parametrize(
    ("cited", "gold"),
    [
        ("b/index.md", "a/index.md"),
        ("index.md", "a/index.md"),
        ("data/index.md", "a/index.md"),
        ("Steam#1", "Steam#0"),
        ("Steam#10", "Steam#1"),
        ("Steam", "Steam#0"),
        ("handbook.pdf#page=40", "handbook.pdf, p. 4"),
        ("handbook.docx", "handbook.pdf"),
        ("old-it-handbook.pdf", "IT Handbook"),
        ("it-handbook-2019.pdf", "IT Handbook"),
        ("it-handbook/leave.pdf", "IT Handbook"),
        ("handbook.pdf.bak", "handbook.pdf"),
        ("https://other.example/docs/vpn", "https://example.com/docs/vpn"),
        ("https://example.com/view?id=6", "https://example.com/view?id=5"),
        *(("d10", "d1"), ("d1_2", "d1"), ("d1-2", "d1"), ("v1.2", "v12"), ("v1.2", "v1"), ("-5", "5"), ("12/5", "5")),
        *(("C#", "C"), ("C++", "C"), ("TCP/IP", "IP"), ("Node.js", "Node"), ("Issue #12", "Issue")),
        ("aB3xK9", "Ab3Xk9"),
        ("Star Wars: A New Hope", "Star Wars"),
        ("1984: The Film", "1984: A Novel"),
        ("d2: as d1 says", "d1"),
        ("leave.pdf, travel.pdf", "leave.pdf"),
        ("/view?id=6", "/view?id=5"),
        ("https://example.com/C++", "C"),
        ("2023 Q2 ACME.pdf", "*2023 Q3 ACME*"),
        ("metadata.pdf", "*META*"),
        ("report-20231.pdf", "*2023*"),
        ("other.pdf: what ACME earned", "*ACME*"),
        ("other.pdf#acme", "*ACME*"),
        ("https://example.com/other.pdf?q=ACME", "*ACME*"),
        ("old-report.pdf", "report*"),
        ("2023-report.docx", "*report.pdf"),
        *(("a tale.pdf", "A*"), ("a.pdf", "*")),
    ],
)
def test_no_hit(cited, gold):
    assert not counts_for(cited, gold)


def test_another_file_does_not_count_beside_the_gold_id_itself():
    beside = ["index.md", "old/index.md", "index.md#3"]
    assert [counts_for(cited, "index.md", beside) for cited in beside] == [True, False, True]


@pytest.mark.parametrize(
    ("cited", "retrieved", "same"),
    [
        ("it-handbook.pdf, p. 8", "docs/it-handbook.pdf", True),
        ("IT Handbook", "docs/it-handbook.pdf#page=4", True),
        ("it-handbook.pdf, p. 8", "it-handbook.pdf#chunk-2", True),
        ("it-handbook.pdf, p. 8", "it-handbook.pdf#page=4", False),
        ("Steam#7", "Steam#2", False),
        ("a/index.md", "b/index.md", False),
        ("d99", "d9", False),
    ],
)
def test_whether_a_citation_was_retrieved(cited, retrieved, same):
    assert may_be_same(cited, retrieved) is same
