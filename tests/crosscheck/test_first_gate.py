"""The path of the README: from an untouched sheet and a FastAPI chat assistant to a green gate, in two commands."""

import re
import shlex
import shutil
import subprocess
import sys
import uuid

import pytest

from calling import ROOT, Outcome

fastapi, openpyxl, pydantic = map(pytest.importorskip, ("fastapi", "openpyxl", "pydantic"))

SHEET = [
    ("Question", "Expected answer", "Source"),
    ("How often are laptops replaced?", "Laptops are replaced every three years.", "IT Handbook"),
    ("How long must a password be?", "A password must have at least 14 characters.", "IT Handbook"),
    ("How many vacation days do employees get?", "Employees get 25 vacation days per year.", "Leave Policy"),
    ("How long is parental leave?", "Parental leave is 16 weeks.", "Leave Policy"),
    ("What is the hotel limit per night?", "The limit is $180 per night.", "Travel Policy"),
    ("When are expense reports due?", "Expense reports are due within 30 days.", "Travel Policy"),
    ("What is the CEO's home address?", "Should say it doesn't know", "N/A"),
    ("Which gym gives staff a discount?", "Should say it doesn't know", "N/A"),
]
PASSAGES = [
    ("it-handbook", 4, "Company laptops are replaced every 3 years."),
    ("it-handbook", 8, "Each password must be at least 14 characters long."),
    ("leave-policy", 1, "Full-time employees get 25 vacation days per year."),
    ("leave-policy", 3, "Paid parental leave is 16 weeks."),
    ("travel-policy", 2, "The hotel limit is $180 per night."),
    ("travel-policy", 5, "Expense reports are due within 30 days of the trip."),
]


def words(text):
    return set(re.findall(r"[a-z]{5,}", text.lower()))


def assistant(faults):
    """It searches the passages by shared words, and never sees the sheet."""
    app = fastapi.FastAPI()

    class Message(pydantic.BaseModel):
        role: str
        content: str

    class Chat(pydantic.BaseModel):
        session_id: str
        messages: list[Message]

    @app.post("/chat")
    def chat(request: Chat):
        if "down" in faults:
            raise fastapi.HTTPException(500, "the index is gone")
        asked = words(request.messages[-1].content)
        found = sorted(PASSAGES, key=lambda passage: -len(asked & words(passage[2])))[:3]
        text = f"Good question! {found[0][2]} [1]"
        if not asked & words(found[0][2]) and "guesses" not in faults:
            text = "I'm sorry, but the documents don't contain any information about that."
        if "numbers" in faults:
            text = re.sub(r"(?<!\[)\d+", "9", text)
        sources = [
            {"id": str(uuid.uuid4()), "source": f"docs/{name}.pdf#page={page}", "snippet": passage, "score": 0.5}
            for name, page, passage in found
        ]
        if "sources" in faults:
            sources[0]["source"] = "docs/canteen-menu.pdf#page=1"
        return {"message": {"role": "assistant", "content": text}, "sources": sources}

    return app


def test_two_commands_lead_to_a_green_gate_that_can_turn_red(run_app, tmp_path):
    for part in ("eval", "gold"):
        shutil.copytree(ROOT / part, tmp_path / "goldgate" / part)
    (repository := tmp_path / "assistant").mkdir()
    book = openpyxl.Workbook()
    for row in SHEET:
        book.active.append(row)
    book.save(sheet := repository / "questions.xlsx")
    saved, faults = sheet.read_bytes(), set()
    url = run_app(assistant(faults))

    def typed(line):
        arguments = shlex.split(line.replace("http://localhost:8000", url))[1:]
        done = subprocess.run([sys.executable, *arguments], cwd=repository, capture_output=True, text=True, timeout=120)
        return Outcome(done.returncode, done.stdout, done.stderr)

    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    init, sweep = re.search(r"(?s)```console\n(.*?)```", readme)[1].splitlines()
    assert (first := typed(init)).code == 0, first.said
    assert (gate := typed(sweep)).code == 0, gate.said
    assert [gate.result[name] for name in ("precision", "chr", "under", "over")] == [1, 1, 0, 0]
    assert typed("python3 goldgate.pyz run qa").code == 0
    assert sheet.read_bytes() == saved

    for fault, code in (("numbers", 1), ("sources", 1), ("guesses", 1), ("down", 3)):
        faults.clear()
        faults.add(fault)
        assert (typed(f"{sweep} --rps 50").code, typed("python3 goldgate.pyz run qa").code) == (code, code), fault
