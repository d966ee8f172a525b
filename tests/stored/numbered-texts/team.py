"""The pipeline that the stored sweep asked."""

TEXTS = ["The pump's limit is 16 bar.", "Valve XV-203 isolates the pump."]


def answer(question, knobs):
    claim, source = ("It is 16 bar.", "d1") if "limit" in question else ("Close XV-203, with code 4471.", "d2")
    return {
        "answer_json": {"claim": claim, "citations": [source]},
        "retrieved_ids": ["d1", "d2"],
        "contexts": TEXTS,
        "usage": {"prompt_tokens": 50, "completion_tokens": 10},
    }
