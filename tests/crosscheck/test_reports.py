"""Reports in a real browser, under GitHub's Markdown parser and against the JUnit schema; and init's workflow."""

import re
import shlex
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from calling import ROOT, gold_rows, item, reply, right, write_rows
from goldgate.formats.csv_writer import csv_line
from goldgate.report.markdown import _code, _folded, _table, _text
from goldgate.report.review_page import review_page

HOSTILE = (
    '</script><img src=x onerror="document.title=1">\x00 ]]> | `x` @team #1 [a](b) www.example.com **b** ' + "w" * 200
)


@pytest.fixture
def reports(goldgate, serve, tmp_path):
    gold = write_rows(tmp_path / "g.jsonl", [row | {"category": "ab"[n % 2]} for n, row in enumerate(gold_rows())])
    url = serve(lambda r: reply(f"Not {1000 + item(r)}. {HOSTILE}", ["d1"]) if item(r) <= 5 else right(r))
    for _ in range(2):
        files = ("--html", "r.html", "--markdown", "r.md", "--junit", "r.xml")
        goldgate("sweep", "--gold", gold, "--http", url, "--rps", 500, "--knobs", "builtin", *files)
    return tmp_path


@pytest.fixture
def tab(tmp_path, monkeypatch):
    """`events` has every request, message and error."""
    monkeypatch.chdir(tmp_path)
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with api.sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 360, "height": 700})
        tab.set_default_timeout(15_000)
        tab.events = []
        tab.on("request", lambda request: tab.events.append(request.url))
        tab.on("console", lambda message: tab.events.append(message.text))
        tab.on("pageerror", lambda error: tab.events.append(str(error)))
        yield tab


@pytest.fixture
def page(reports, tab):
    tab.goto((reports / "r.html").as_uri())
    return tab


def test_the_page_in_chromium(page):
    assert page.events == [page.url]
    assert page.title().startswith("FAIL")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("figcaption", has_text="History of").count() == 2
    assert sorted(page.locator("mark").all_inner_texts()) == [f"Not 100{n}" for n in (1, 2, 3, 4)]

    shown = page.locator("#misses article:visible")
    assert shown.count() == 5
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.type") == "search":
            break
    page.keyboard.type("item 3")
    assert (shown.count(), page.locator("output").inner_text()) == (1, "1 shown")
    page.get_by_label("search").fill("")
    page.locator("select[name=category]").select_option("b")
    assert shown.count() == 2

    def paper(**media):
        page.emulate_media(**media)
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    assert paper(color_scheme="light") == "rgb(255, 255, 255)" != paper(color_scheme="dark")
    assert paper(color_scheme="dark", media="print") == "rgb(255, 255, 255)"
    assert not page.locator(".filter").is_visible()


def test_changed_answers_stand_side_by_side_and_have_a_filter_of_their_own(goldgate, serve, tab, tmp_path):
    gold = write_rows(tmp_path / "g.jsonl", [row | {"category": "ab"[n % 2]} for n, row in enumerate(gold_rows())])
    before = {1: reply("It is 7.", ["d1"])}
    now = {
        2: reply(f"It is 7. </dd></dl><img src=x> {'w' * 200}", ["d2"]),
        3: reply("The code is 1003. It is XV-77.", ["d3"]),
        4: reply("No.", ["d4"]),
    }
    runs = []
    for odd in (before, now):
        url = serve(lambda r, odd=odd: (odd.get(item(r)) or right(r)) | {"contexts": [f"It is 7 or {1000 + item(r)}."]})
        flags = ("--checks", "invented", "--html", "r.html", "--baseline", *(runs or ["off"]))
        runs.append(goldgate("sweep", "--gold", gold, "--http", url, "--rps", 100, *flags).result["run_id"])
    tab.goto((tmp_path / "r.html").as_uri())
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    tab.set_viewport_size({"width": 1000, "height": 700})
    shown = tab.locator("#changes article:visible")
    left, right_side = (side.bounding_box() for side in shown.first.locator(".sides dl").all())
    assert left["y"] == right_side["y"] and left["x"] + left["width"] <= right_side["x"]

    def ids(**chosen):
        for name in ("change", "check", "category"):
            tab.locator(f"#changes select[name={name}]").select_option(label=chosen.get(name, "all"))
        return [re.search(r"q\d+", text)[0] for text in shown.all_inner_texts()]

    assert ids() == ["q2", "q3", "q4", "q1"]
    assert ids(check="invented") == ["q3"]
    assert ids(change="got worse", category="b") == ["q2", "q4"]
    assert tab.locator("#misses article:visible").count() == 3
    tab.locator("#misses select[name=check]").select_option(label="invented")
    assert tab.locator("#misses article:visible").count() == 1
    assert tab.events == [tab.url]


COLUMNS = ("qid", "question", "expected", "answer", "retrieved", "verdict", "key")
ROWS = [
    ("=1+1", "How long?", "24 months", HOSTILE, "[1] One.\r\n\r\n[2] Two; three.", "", "k1"),
    ("q2", "Wie groß? 何", "-5", ' @SUM("a", 1)', "", "", "k2"),
    ("q3", "Who?", "'Ana'", "<!--<script>", "", "", "k3"),
]


def open_review(tab, rows=ROWS):
    Path("review.html").write_text(review_page(COLUMNS, rows, "sheet.csv"), encoding="utf-8")
    tab.goto(Path("review.html").resolve().as_uri())


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)
    return tab.get_by_role("status").inner_text()


def saved(tab):
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Save the sheet").click()
    download.value.save_as(download.value.suggested_filename)
    return Path(download.value.suggested_filename)


def test_the_review_page_shows_one_answer_at_a_time_and_saves_the_sheet(tab):
    open_review(tab)
    assert '</script><img src=x onerror="document.title=1">' in tab.locator("article:visible").inner_text()
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert press(tab, "ArrowLeft", "y", "ArrowRight") == "Answer 3 of 3 · 1 of 3 marked"
    assert "Who?" in tab.locator("article:visible").inner_text()
    assert press(tab, "N", "y", "ArrowRight") == "End · 2 of 3 marked"
    filled = [(*row[:5], verdict, row[6]) for row, verdict in zip(ROWS, ("yes", "", "no"))]
    assert saved(tab) == Path("sheet.csv")
    assert Path("sheet.csv").read_bytes() == "".join(map(csv_line, [COLUMNS, *filled])).encode("utf-8-sig")
    tab.get_by_role("button", name="first unmarked").click()
    assert press(tab, "ArrowLeft", "c") == "Answer 1 of 3 · 1 of 3 marked"
    assert tab.events == [tab.url]


def test_progress_survives_a_reload_and_stays_with_its_own_sheet(tab):
    open_review(tab)
    press(tab, "n", "y", "ArrowLeft")
    tab.reload()
    assert press(tab) == "Answer 2 of 3 · 2 of 3 marked"
    assert tab.locator("[aria-pressed=true]").get_attribute("id") == "yes"
    open_review(tab, [*ROWS[:2], ("q3", "Who?", "'Ana'", "Another answer", "", "", "k3")])
    assert press(tab) == "Answer 1 of 3 · 0 of 3 marked"


def test_no_answer_is_marked_by_a_held_key_a_shortcut_or_scrolling(tab):
    open_review(tab)
    tab.keyboard.down("y")
    tab.keyboard.down("y")
    assert press(tab, "Alt+n") == "Answer 2 of 3 · 1 of 3 marked"
    tab.get_by_role("button", name="Wrong").click()
    assert press(tab, "Space") == "Answer 3 of 3 · 2 of 3 marked"


def test_the_saved_sheet_settles_a_run(goldgate, tab, tmp_path):
    reference = "Staff ask their manager first, then file a request in the portal, and payroll confirms it in writing."
    history = [{"role": "user", "content": "I plan a trip.\n" * 300}, {"role": "assistant", "content": "Go on."}]
    rows = [
        {"qid": f"={n}", "question": f"How do I book trip {n}?", "reference_answers": [reference], "history": history}
        for n in range(4)
    ]
    answer = f'- Staff should "ask" their manager first;\r\nand then use the portal. {HOSTILE}'
    replies = [{"qid": row["qid"], "answer": answer, "contexts": ["A long text. " * 20_000]} for row in rows]
    files = write_rows(tmp_path / "g.jsonl", rows), write_rows(tmp_path / "said.jsonl", replies)
    run = goldgate("run", "qa", "--gold", files[0], "--predictions", files[1]).result
    assert (run["unsure"], goldgate("review", run["run_id"], "--out", "review.html").code) == (4, 0)
    tab.goto((tmp_path / "review.html").as_uri())
    assert tab.locator(".answer:visible").bounding_box()["y"] < 700
    press(tab, "y", "y", "n", "ArrowRight")
    saved(tab)
    settled = goldgate(*shlex.split(tab.locator("code:visible").inner_text().replace("NAME", "Ana"))[1:]).result
    assert (settled["accuracy"], settled["unsure"], settled["decided_by"]["people"]) == (0.5, 1, 3)


def test_a_browser_that_stores_nothing_says_so(tab):
    tab.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied'); }})")
    open_review(tab)
    assert press(tab, "y") == "Answer 2 of 3 · 1 of 3 marked"
    assert tab.get_by_text("keeps no progress").is_visible()


def test_markdown_keeps_text_as_text(reports):
    cmarkgfm, hypothesis = pytest.importorskip("cmarkgfm"), pytest.importorskip("hypothesis")
    import html

    def rendered(source):
        unsafe = cmarkgfm.cmark.Options.CMARK_OPT_UNSAFE
        return cmarkgfm.markdown_to_html_with_extensions(source, unsafe, ["table", "autolink", "strikethrough"])

    assert not re.search("<(a|img|script)\\b", rendered(Path("r.md").read_text(encoding="utf-8")))
    pieces = [*"\\`*_[]()<>|~&$#!-+=.: a1", "http://a.b", "www.a.b", "a@b.c", "@a", "&amp;", "<b>", "---"]
    texts = hypothesis.strategies.lists(hypothesis.strategies.sampled_from(pieces), min_size=1).map("".join)

    @hypothesis.settings(max_examples=1500, derandomize=True, deadline=None, database=None)
    @hypothesis.given(texts.filter(str.strip))
    def holds(text):
        for source, frame in (
            (f"- {_text(text)}", "ul li"),
            (f"- {_code(text)}", "ul li"),
            (_table([_text(text)], [False], []), "table thead tr th"),
        ):
            page = rendered(source)
            assert [tag for tag in re.findall(r"<(\w+)", page) if tag != "code"] == frame.split()
            assert html.unescape(re.sub("<.*?>", "", page)).split() == text.split()

    holds()
    for mention in ("@team", "何@team", "_@org/team", "GH-1", "`goldgate list`.@team"):
        for source in (_text(mention), _folded(mention, "")):
            assert not re.search("@|GH-", re.sub("<code>.*?</code>", "", rendered(source)))


def test_junit_under_the_jenkins_schema(reports, goldgate, tmp_path):
    """The schema is the one that pytest checks its own reports with, from its source distribution."""
    xmlschema = pytest.importorskip("xmlschema")
    fetch = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", "pytest", "pytest==8.3.5"]
    if subprocess.run(fetch, capture_output=True).returncode:
        pytest.skip("needs pytest's source distribution")
    with tarfile.open("pytest-8.3.5.tar.gz") as source:
        schema = xmlschema.XMLSchema(
            source.extractfile("pytest-8.3.5/testing/example_scripts/junit-10.xsd").read().decode()
        )
    goldgate("sweep", "--rps", "none", "--junit", "error.xml")
    goldgate("sweep", "--rps", 200, "--junit", "pass.xml")
    for name in ("r.xml", "error.xml", "pass.xml"):
        schema.validate(name)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
@pytest.mark.parametrize("flags", [(), ("--header", "X-Key: ${KEY}", "--header", "Authorization: Bearer ${TOKEN}")])
def test_the_workflow_passes_actionlint(goldgate, flags):
    goldgate("init", *flags)
    assert subprocess.run(["actionlint", ".github/workflows/goldgate.yml"]).returncode == 0


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_manuals_comment_step_fits_the_workflow(goldgate):
    goldgate("init")
    path = Path(".github/workflows/goldgate.yml")
    step = re.search(r"(?s)```yaml\n(.*?gh pr comment.*?)```", (ROOT / "ProblemMap/ci.md").read_text("utf-8"))[1]
    assert "--markdown " + re.search(r"--body-file (\S+)", step)[1] in path.read_text()
    path.write_text(path.read_text() + step)
    assert subprocess.run(["actionlint", path]).returncode == 0


def test_the_other_files_of_init_are_yaml(goldgate):
    yaml = pytest.importorskip("yaml")
    goldgate("init", "--ci", "gitlab")
    assert yaml.safe_load(Path(".gitlab-ci.yml").read_text())["goldgate"]["artifacts"]["when"] == "always"
    assert yaml.safe_load(Path("goldgate.yaml").read_text()) == {
        "gold": "gold/questions.csv",
        "sweep": {"rps": 1, "baseline": "auto"},
        "qa": {
            "concurrency": 4,
            "baseline": "auto",
            "gates": {"precision": 0.8, "chr": 0.75, "under": 0.05, "over": 0.1},
        },
    }
