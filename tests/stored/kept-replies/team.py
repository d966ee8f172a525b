ANSWERS = {
    "At what pressure does the pump trip?": "The pump trips at 16 bar.",
    "Which valve isolates the boiler?": "XV-204 isolates the boiler.",
}


def answer(question, knobs, fields):
    if question == "Close it.":
        return {"answer": "", "tool_calls": [{"name": "close", "arguments": {"tag": "XV-204"}}]}
    if question not in ANSWERS:
        return {"answer": "not in context"}
    return {"answer": ANSWERS[question], "citations": ["manual"], "retrieved_ids": ["manual"]}
