"""Reports in a real browser, under GitHub's Markdown parser and against the JUnit schema; and init's workflow."""

import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from calling import gold_rows, item, reply, right, write_rows
from goldgate.report.markdown import _code, _table, _text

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
def page(reports):
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 360, "height": 700})
        page.events = []
        page.on("request", lambda request: page.events.append(request.url))
        page.on("console", lambda message: page.events.append(message.text))
        page.on("pageerror", lambda error: page.events.append(str(error)))
        page.goto((reports / "r.html").as_uri())
        yield page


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
    assert not page.locator("#filter").is_visible()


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


def test_the_other_files_of_init_are_yaml(goldgate):
    yaml = pytest.importorskip("yaml")
    goldgate("init", "--ci", "gitlab")
    assert yaml.safe_load(Path(".gitlab-ci.yml").read_text())["goldgate"]["artifacts"]["when"] == "always"
    assert yaml.safe_load(Path("goldgate.yaml").read_text()) == {
        "gold": "gold/questions.csv",
        "sweep": {"rps": 1},
        "qa": {"concurrency": 4, "gates": {"precision": 0.8, "chr": 0.75, "under": 0.05, "over": 0.1}},
    }
