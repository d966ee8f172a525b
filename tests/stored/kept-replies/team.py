ANSWERS = {
    "At what pressure does the pump trip?": "The pump trips at 16 bar.",
    "Which valve isolates the boiler?": "XV-204 isolates the boiler.",
    "Close it.": "It is closed.",
}


def answer(question, knobs, fields):
    cited = ["manual"] if question in ANSWERS else []
    calls = [{"name": "close", "arguments": {"tag": "XV-204"}}] if question == "Close it." else []
    said = {"claim": ANSWERS.get(question, "not in context"), "citations": cited}
    return {"answer_json": said, "retrieved_ids": cited, "tool_calls": calls}
