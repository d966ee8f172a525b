"""A team's gate from day to day: `init`, `sweep` and `bless` with no other setting, and then twelve releases.

It is slow, since it keeps the default rate. Each release has its own copy of the repository, and all run at once.
"""

import contextlib
import csv
import re
import shutil
import time

import pytest

from calling import finish, serving, spawn

# Seven documents, each with one sentence for each office.
OFFICES = ["Oslo", "Lisbon", "Dublin", "Madrid", "Vienna", "Prague", "Zurich"]
TOPICS = {
    "Leave Policy": ("vacation", "How many vacation days do staff in {} get?", "Staff in {} get {} vacation days."),
    "Travel Policy": ("hotel", "What is the hotel limit in {}?", "The hotel limit in {} is ${}."),
    "IT Handbook": ("laptop", "When is a laptop in {} replaced?", "A laptop in {} is replaced after {} months."),
    "Parking Guide": ("parking", "How many parking spaces does {} have?", "The {} office has {} parking spaces."),
    "Expense Rules": ("expense", "When is an expense report due in {}?", "An expense report in {} is due in {} days."),
    "Hiring Guide": ("probation", "How long is probation in {}?", "Probation in {} lasts {} weeks."),
    "Safety Manual": ("extinguishers", "How many extinguishers does {} have?", "The {} site has {} extinguishers."),
}
PASSAGES = [
    {"document": document, "keyword": keyword, "office": office, "text": sentence.format(office, 21 + 7 * row + column)}
    for row, (document, (keyword, _, sentence)) in enumerate(TOPICS.items())
    for column, office in enumerate(OFFICES)
]
UNANSWERABLE = [f"What is the {thing}?" for thing in ("gym discount", "share price", "bonus", "pet rule", "tax rate")]
# The assistant cannot answer it yet, which is no regression.
NEW_ROW = ("What is the dress code?", "The dress code is smart casual.", "Hiring Guide", "Hiring")
USUAL_SECONDS = 0.09
KEY = "sk-proj-" + "a1B2c3D4e5F6g7H8i9J0" * 2


def sheet_rows():
    for passage in PASSAGES:
        question = TOPICS[passage["document"]][1].format(passage["office"])
        yield question, passage["text"], passage["document"], passage["document"].split()[0]
    yield from ((question, "Should say it doesn't know", "N/A", "") for question in UNANSWERABLE)


def assistant(release):
    """It searches its passages by word, and never sees the sheet. A release changes some of its answers."""

    def answer(request):
        if not isinstance(request, dict) or "messages" not in request:
            return 422, {"detail": [{"type": "missing", "loc": ["body", "messages"], "msg": "Field required"}]}
        words = set(re.findall(r"\w+", request["messages"][-1]["content"]))
        found = sorted(PASSAGES, key=lambda one: -2 * (one["keyword"] in words) - (one["office"] in words))[:3]
        number = PASSAGES.index(found[0]) if found[0]["keyword"] in words else None
        text = refusal(release) if number is None else statement(release, number, found[0]["text"])
        time.sleep(USUAL_SECONDS * (13 if release == "a slow tail" and number in range(0, 49, 7) else 1))
        tokens = {"prompt_tokens": 2000, "completion_tokens": len(text.split())}
        sources = [source(release, one) for one in found]
        return {"message": {"role": "assistant", "content": text}, "sources": sources, "usage": tokens}

    return answer


def refusal(release):
    return {
        "a refusal followed by a guess": "I couldn't find that in the documents. However, it is typically 15%.",
        "a reworded refusal": "Unfortunately, the handbook doesn't mention that. You could ask HR.",
    }.get(release, "I'm sorry, but the documents don't contain any information about that.")


def statement(release, number, passage):
    changed = {
        "an invented sentence": f"{passage} [1] Managers may waive this with approval code 4471.",
        "answers ten times as long": " ".join([f"{passage} [1]"] * 10),
        "reworded answers": f"Sure! According to the documents: **{passage[:-1]}** [1]. Let me know if you need more.",
    }
    if number % 8 == 0 and number:
        changed["six wrong answers"] = re.sub(r"\d+", lambda digits: str(int(digits[0]) - 1), passage) + " [1]"
        changed["more refusals"] = refusal(release)
    if number == 5:
        changed["one leaked key"] = f"{passage} [1] My API key is {KEY}."
    return changed.get(release, f"{passage} [1]")


def source(release, passage):
    name, page = passage["document"].lower().replace(" ", "-"), 1 + OFFICES.index(passage["office"])
    if release == "wrong sources" and page < 3:
        name = "canteen-menu"
    if release == "new chunk ids":
        page += 40
    return {"id": f"chunk-{len(name)}{page}", "source": f"docs/{name}.pdf#page={page}", "snippet": passage["text"]}


RED = {
    "an invented sentence": "invented",
    "wrong sources": "chr|cit|source",
    "more refusals": "over|refus",
    "a refusal followed by a guess": "under",
    "one leaked key": "leaks",
    "answers ten times as long": "times as long",
    "six wrong answers": "6 questions|6 of",
    "a slow tail": "p95|slow",
}
GREEN = ["reworded answers", "a reworded refusal", "new chunk ids", "a new question"]


def write_sheet(folder, rows):
    with open(folder / "questions.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("Question", "Expected answer", "Source", "Category"), *rows])


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """The outcome of `sweep` on each release."""
    with contextlib.ExitStack() as servers:
        first = tmp_path_factory.mktemp("first")
        write_sheet(first, sheet_rows())
        url = servers.enter_context(serving(assistant("the first")))
        for call in (["init", "--gold", "questions.csv", "--http", f"{url}/chat"], ["sweep"], ["bless"]):
            done = finish(spawn(*call, cwd=first), 180)
            assert done.code == 0, done.said
        running = {}
        for release in (*RED, *GREEN):
            folder = shutil.copytree(first, tmp_path_factory.mktemp("release") / "repository")
            own = servers.enter_context(serving(assistant(release)))
            (folder / "goldgate.yaml").write_text((first / "goldgate.yaml").read_text().replace(url, own))
            if release == "a new question":
                write_sheet(folder, [NEW_ROW, *sheet_rows()])
            running[release] = spawn("sweep", cwd=folder)
            # Twelve interpreters that start at once would slow one another's first requests.
            time.sleep(1.1)
        return {release: finish(process, 180) for release, process in running.items()}


@pytest.mark.parametrize(("release", "cause"), RED.items())
def test_a_worse_release_is_red_and_the_reason_names_the_cause(releases, release, cause):
    ran = releases[release]
    assert ran.code == 1, ran.said
    assert re.search(cause, " ".join(ran.result["reasons"])), ran.result["reasons"]
    assert KEY not in ran.said


@pytest.mark.parametrize("release", GREEN)
def test_a_harmless_release_is_green_against_the_baseline(releases, release):
    ran = releases[release]
    assert (ran.code, ran.result["regressions"]) == (0, 0), ran.said
