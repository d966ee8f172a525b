import zipfile

import pytest

from goldgate.core.errors import InputError
from goldgate.formats import xlsx
from goldgate.formats.grid import Unreadable
from goldgate.formats.tables import read_table
from goldgate.formats.xlsx_numbers import number_cell, number_text


def text(value):
    return f'<c t="inlineStr"><is><t>{value}</t></is></c>'


def sheet(*rows, after=""):
    return f"<worksheet><sheetData>{''.join(f'<row>{row}</row>' for row in rows)}</sheetData>{after}</worksheet>"


def relations(*pairs):
    items = (f'<Relationship Id="{target}" Type="x/{kind}" Target="{target}"/>' for kind, target in pairs)
    return f"<Relationships>{''.join(items)}</Relationships>"


HEADER = text("id") + text("value")
TABLE = sheet(HEADER, text("a") + text("b"))


@pytest.fixture
def read(tmp_path):
    def read(sheets, strings="", hidden=(), **how):
        tabs = (
            f'<sheet name="{name}" r:id="{name}" state="{"hidden" if name in hidden else "visible"}"/>'
            for name in sheets
        )
        with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
            book.writestr("_rels/.rels", relations(("officeDocument", "xl/workbook.xml")))
            book.writestr("xl/workbook.xml", f"<workbook>{''.join(tabs)}</workbook>")
            parts = [("sharedStrings", "/strings.xml"), *(("worksheet", name) for name in sheets)]
            book.writestr("xl/_rels/workbook.xml.rels", relations(*parts))
            book.writestr("strings.xml", f"<sst>{strings}</sst>")
            for name, xml in sheets.items():
                book.writestr(f"xl/{name}", xml)
        return [row for _, row in read_table(tmp_path / "t.xlsx", ("id", "value"), **how)]

    return read


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("<c><v>8443</v></c>", "8443"),
        ('<c t="b"><v>0</v></c>', "false"),
        ('<c t="s"><v>0</v></c>', "16.2 bar"),
        ("<c><f>1+1</f><v>2</v></c>", "2"),
        ('<c t="str"><f>""</f><v></v></c>', ""),
        ('<c t="d"><v>2024-03-05T00:00:00Z</v></c>', "2024-03-05"),
        (text("a_x000D_\nb _x005F_x0041_"), "a\nb _x0041_"),
    ],
)
def test_cells(read, cell, value):
    rich = "<si><r><t>16.2</t></r><r><t> bar</t></r><rPh><t>a reading aid</t></rPh></si>"
    assert read({"A": sheet(HEADER, text("a") + cell)}, rich) == [{"id": "a", "value": value}]


@pytest.mark.parametrize(
    ("stored", "code", "shown"),
    [
        ("0.30000000000000004", "General", "0.3"),
        ("1E-7", "", "0.0000001"),
        ("1200", "#,##0.00", "1200"),
        ("29", r'_("$"* #,##0.00_);[Red]\(0\)', "29"),
        ("29", r"#,##0.00\ [$€-407]", "29"),
        ("0.07", "0%", "7%"),
        ("42", "00000", "00042"),
        ("16.2", '0.0" bar"', "16.2 bar"),
        ("5", r"General\ \d\a\y\s", "5 days"),
        ("7", '"XV-"000', "XV-007"),
        ("45356", "[$-409]d/m/yy;@", "2024-03-05"),
        ("45356.5", "m/d/yy h:mm", "2024-03-05 12:00"),
        ("45352", "mmm-yy", "2024-03"),
        ("1", "yyyy-mm-dd", "1900-01-01"),
        ("0.75", "h:mm AM/PM", "18:00"),
        ("1.5", "[h]:mm", "36:00"),
    ],
)
def test_numbers_are_read_as_their_format_means_them(stored, code, shown):
    assert number_text(stored, code, False) == shown


@pytest.mark.parametrize(
    ("stored", "code"),
    [
        ("45356", "d-mmm"),
        ("-1", "yyyy"),
        ("1.23456789012345E+17", ""),
        ("5000000", '0,,"M"'),
        ("5551234", r"000\-0000"),
    ],
)
def test_numbers_that_are_not_what_was_typed_or_shown(stored, code):
    assert isinstance(number_text(stored, code, False), Unreadable)


@pytest.mark.parametrize(
    ("stored", "code", "shown"),
    [
        ("0.16666666666666666", "0.0%", "16.7%"),
        ("3.1", "0.00", "3.10"),
        ("2.675", "0.0#", "2.68"),
        ("49", '"$"#,##0.00', "$49.00"),
        ("-1200", "$#,##0", "-$1,200"),
        ("29", r'_("$"* #,##0.00_);[Red]\(0\)', "$29.00"),
        ("29", r"#,##0.00\ [$€-407]", "29.00 €"),
        ("29", "[$€-407]#,##0", "€29"),
        ("29", "[$-409]0.0", "29.0"),
        ("16.24", '0.0" bar"', "16.2 bar"),
        ("16.24", "General", None),
        ("42", "00000", None),
        ("45356", "d/m/yy", None),
    ],
)
def test_what_a_cell_shows_is_kept_beside_its_number(stored, code, shown):
    cell = number_cell(stored, code, False)
    assert (cell, getattr(cell, "shown", None)) == (number_text(stored, code, False), shown)


def test_a_cell_merged_downwards_speaks_for_each_row(read):
    merged = '<mergeCells><mergeCell ref="B2:B3"/><mergeCell ref="A9"/></mergeCells>'
    rows = read({"A": sheet(HEADER, text("a") + text("x"), text("b"), text("c"), after=merged)})
    assert [row["value"] for row in rows] == ["x", "x", ""]


def test_the_sheet_is_the_visible_one_with_the_columns_unless_one_is_named(read):
    sheets = {"Notes": sheet(text("id")), "Old set": sheet(HEADER, text("old")), "New": TABLE}
    assert read(sheets, hidden=["Old set"]) == [{"id": "a", "value": "b"}]
    assert read(sheets, sheet="old_set") == [{"id": "old", "value": ""}]


@pytest.mark.parametrize(
    ("sheets", "how", "message"),
    [
        ({"A": TABLE, "B": TABLE}, {}, 'each of the sheets "A", "B"'),
        ({"A": sheet(), "B": TABLE}, {"hidden": ["B"]}, 'in "B", unhide'),
        ({"A": TABLE}, {"sheet": "B"}, 'no sheet "B"'),
        ({"A": sheet(HEADER, '<c t="e"><v>#REF!</v></c>')}, {}, 'row 2: "id" holds the spreadsheet error #REF!'),
        ({"A": sheet(HEADER, "<c><f>1+1</f><v/></c>")}, {}, 'row 2: "id" is a formula that was never calculated'),
        ({"A": sheet(HEADER, '<c t="s"><v>-1</v></c>')}, {"strings": "<si><t>a</t></si>"}, "damaged"),
        ({"A": TABLE[:-5]}, {}, "damaged"),
        ({"A": '<!DOCTYPE a [<!ENTITY b "c">]>' + TABLE}, {}, "XML entities"),
        ({"A": "<a>" * 100}, {}, "nested more than 64"),
        ({"A": TABLE + " " * 2**20}, {}, "limit of 1 MB"),
        ({"A": sheet(*['<c t="s"><v>0</v></c>'] * 200)}, {"strings": f"<si><t>{'a' * 9000}</t></si>"}, "limit of 1 MB"),
    ],
)
def test_what_cannot_be_read_is_named(read, monkeypatch, sheets, how, message):
    monkeypatch.setattr(xlsx, "MAX_EXPANDED_MB", 1)
    with pytest.raises(InputError, match=message):
        read(sheets, **how)


def test_an_opendocument_file_is_refused_with_the_remedy(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("content.xml", "<a/>")
    with pytest.raises(InputError, match=r"OpenDocument file. Save the table as \.xlsx or CSV"):
        list(read_table(tmp_path / "t.ods", ["id"]))
