"""The manual is true to the product: its reference is current, and its links and problem map lead somewhere."""

import re
import subprocess
import sys

import pytest

from calling import ROOT

MANUAL = ROOT / "ProblemMap"
PAGES = [ROOT / "README.md", *sorted(MANUAL.rglob("*.md"))]


def read(path):
    return path.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", read(page)))
    slugs = {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
    return slugs | set(re.findall(r'<a id="([^"]+)"', read(page)))


def links(page):
    """The file and the anchor of each link within the repository."""
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", read(page))
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


def test_the_command_reference_is_current():
    assert subprocess.run([sys.executable, ROOT / "scripts" / "reference", "--check"]).returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), f"{target}#{anchor}"


@pytest.mark.parametrize("index", [ROOT / "README.md", MANUAL / "README.md"], ids=["readme", "manual"])
def test_every_page_is_listed(index):
    assert not set(MANUAL.rglob("*.md")) - {index} - {target for target, _ in links(index)}


def test_pages_that_the_code_names_exist():
    scripts = [path for path in (ROOT / "scripts").iterdir() if path.is_file()]
    sources = [*(ROOT / "eval").rglob("*.py"), *(ROOT / "scripts").rglob("*.py"), *scripts]
    named = {name for path in sources for name in re.findall(r"ProblemMap/[\w/-]+\.md", read(path))}
    assert "ProblemMap/connect.md" in named
    assert not [name for name in named if not (ROOT / name).exists()]


@pytest.mark.parametrize("launcher", ["harness.py", "latency_sweep.py", "score_eval.py"])
def test_the_page_by_which_a_launcher_knows_a_clone_exists(launcher):
    parts = re.search(r'"ProblemMap", ([^)]*)\)', read(ROOT / "eval" / launcher))[1]
    assert MANUAL.joinpath(*re.findall(r'"([^"]+)"', parts)).exists()


def test_every_diagnosis_has_its_entry():
    source = "\n".join(map(read, (ROOT / "eval" / "goldgate").rglob("*.py")))
    entries = set(re.findall(r'<a id="([^"]+)"', read(MANUAL / "README.md")))
    codes = set(re.findall(r'Diagnosis\(\s*"([\w-]+)"', source))
    assert len(codes) > 10
    assert not codes - entries
