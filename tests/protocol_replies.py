"""Replies in the shape of each usual protocol. tests/crosscheck has the makers' own SDKs parse these very bytes.

Each function takes the answer, and the name of the document that it cites, and gives a content type and a body. Every
reply reasons first where its protocol can, with a wrong number, and retrieves another document before the cited one.
"""

import json

THOUGHT = "Perhaps it is 7777."
PASSAGE = "The codes of the first items are 1001, 1002, 1003 and 1004."
OTHER = "other.pdf"


def whole(value):
    return "application/json", json.dumps(value).encode()


def events(*values, named=False, done=False):
    lines = [(f"event: {value['type']}\n" if named else "") + f"data: {json.dumps(value)}\n\n" for value in values]
    return "text/event-stream", ("".join(lines) + "data: [DONE]\n\n" * done).encode()


def halves(text):
    """Split inside the number, so that anything put between the pieces changes the answer."""
    return text[:-3], text[-3:]


def _chat(message, end):
    choice = {"index": 0, "finish_reason": end, "message": {"role": "assistant", "refusal": None, **message}}
    usage = {"prompt_tokens": 30, "completion_tokens": 9, "total_tokens": 39}
    return whole(
        {"id": "c1", "object": "chat.completion", "created": 1, "model": "m1", "choices": [choice], "usage": usage}
    )


def _chat_stream(first, text, end):
    deltas = [({"role": "assistant", **first}, None), *(({"content": half}, None) for half in halves(text)), ({}, end)]
    head = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m1"}
    chunks = [{**head, "choices": [{"index": 0, "delta": delta, "finish_reason": why}]} for delta, why in deltas]
    return events(*chunks, done=True)


def openai_chat(text, source, end="stop"):
    link = {"start_index": 0, "end_index": 4, "title": "A page", "url": f"https://wiki.example/{source}"}
    return _chat({"content": text, "annotations": [{"type": "url_citation", "url_citation": link}] * bool(source)}, end)


def openai_chat_stream(text, source, end="stop"):
    return _chat_stream({"reasoning_content": THOUGHT}, text + f" [{source}, p. 8]" * bool(source), end)


def _azure_context(source):
    found = [
        {"content": PASSAGE, "title": None, "url": None, "filepath": name, "chunk_id": "0"} for name in (OTHER, source)
    ]
    return {"context": {"citations": found[: 1 + bool(source)], "intent": '["code"]'}}


def azure(text, source, end="stop"):
    return _chat({"content": text + " [doc2]" * bool(source), **_azure_context(source)}, end)


def azure_stream(text, source, end="stop"):
    return _chat_stream(_azure_context(source), text + " [doc2]" * bool(source), end)


def _response(text, source, status, reason=None):
    results = [
        {"file_id": f"file-{n}", "filename": name, "text": PASSAGE} for n, name in enumerate((OTHER, source)) if name
    ]
    cited = [{"type": "file_citation", "file_id": "file-1", "filename": source, "index": 9}] * bool(source)
    output = [
        {"id": "r1", "type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": THOUGHT}]},
        {"id": "f1", "type": "file_search_call", "status": "completed", "queries": ["code"], "results": results},
        {
            "id": "m1",
            "type": "message",
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": text, "annotations": cited}],
        },
    ]
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "m1",
        "status": status,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "output": output if text else [],
        "error": {"code": "server_error", "message": "The model failed."} if status == "failed" else None,
        "incomplete_details": reason and {"reason": reason},
    }


def responses(text, source, end="completed", reason=None):
    return whole(_response(text, source, end, reason))


def responses_stream(text, source, end="completed", reason=None):
    place = {"item_id": "m1", "output_index": 2, "content_index": 0}
    sent = [
        {"type": "response.created", "response": _response("", "", "in_progress")},
        {"type": "response.reasoning_text.delta", **place, "item_id": "r1", "output_index": 0, "delta": THOUGHT},
        *({"type": "response.output_text.delta", **place, "delta": half, "logprobs": []} for half in halves(text)),
        {"type": f"response.{end}", "response": _response(text, source, end, reason)},
    ]
    return events(*({**event, "sequence_number": n} for n, event in enumerate(sent)), named=True)


def _message(content, end):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "m1",
        "content": content,
        "stop_reason": end,
        "stop_sequence": None,
        "usage": {"input_tokens": 30, "output_tokens": 9},
    }


def _location(source):
    place = {"document_index": 1, "start_page_number": 8, "end_page_number": 9}
    return {"type": "page_location", "cited_text": PASSAGE, "document_title": source, **place}


def anthropic(text, source, end="end_turn"):
    first, second = halves(text)
    content = [
        {"type": "thinking", "thinking": THOUGHT, "signature": "c2ln"},
        {"type": "text", "text": first},
        {"type": "text", "text": second, "citations": [_location(source)] if source else None},
    ]
    return whole(_message(content, end))


def anthropic_stream(text, source, end="end_turn"):
    def block(index, start, deltas):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}

    cited = [{"type": "citations_delta", "citation": _location(source)}] * bool(source)
    return events(
        {"type": "message_start", "message": _message([], None)},
        *block(
            0, {"type": "thinking", "thinking": "", "signature": ""}, [{"type": "thinking_delta", "thinking": THOUGHT}]
        ),
        {"type": "ping"},
        *block(
            1, {"type": "text", "text": ""}, [*cited, *({"type": "text_delta", "text": half} for half in halves(text))]
        ),
        {"type": "message_delta", "delta": {"stop_reason": end, "stop_sequence": None}, "usage": {"output_tokens": 9}},
        {"type": "message_stop"},
        named=True,
    )


def _candidate(parts, source=None, end=None):
    candidate = {"index": 0, "content": {"role": "model", "parts": parts}, **({"finishReason": end} if end else {})}
    if source:
        candidate["groundingMetadata"] = {
            "groundingChunks": [{"retrievedContext": {"title": name, "text": PASSAGE}} for name in (OTHER, source)],
            "groundingSupports": [{"segment": {"endIndex": 9}, "groundingChunkIndices": [1]}],
        }
    usage = {"promptTokenCount": 30, "candidatesTokenCount": 9, "totalTokenCount": 39}
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "m1"}


def gemini(text, source, end="STOP"):
    return whole(
        _candidate([{"text": THOUGHT, "thought": True}, *({"text": half} for half in halves(text))], source, end)
    )


def _gemini_chunks(text, source, end):
    first, second = ([{"text": half}] for half in halves(text))
    return [_candidate([{"text": THOUGHT, "thought": True}]), _candidate(first), _candidate(second, source, end)]


def gemini_stream(text, source, end="STOP"):
    return events(*_gemini_chunks(text, source, end))


def gemini_list(text, source, end="STOP"):
    return whole(_gemini_chunks(text, source, end))


def _ollama_lines(key, wrap, text, source, end):
    head = {"model": "m1", "created_at": "2025-01-01T00:00:00Z"}
    lines = [{**head, key: wrap(piece), "done": False} for piece in halves(text + f" [{source}]" * bool(source))]
    lines.append({**head, key: wrap(""), "done": True, "done_reason": end, "prompt_eval_count": 30, "eval_count": 9})
    return "application/x-ndjson", "".join(json.dumps(line) + "\n" for line in lines).encode()


def ollama(text, source, end="stop"):
    message = {"role": "assistant", "thinking": THOUGHT, "content": text + f" [{source}]" * bool(source)}
    return whole(
        {"model": "m1", "created_at": "2025-01-01T00:00:00Z", "message": message, "done": True, "done_reason": end}
    )


def ollama_stream(text, source, end="stop"):
    return _ollama_lines("message", lambda piece: {"role": "assistant", "content": piece}, text, source, end)


def ollama_generate(text, source, end="stop"):
    return _ollama_lines("response", str, text, source, end)


RUN_ID = "0b0d5a54-6f0e-4a8e-9d3c-2f6a1c7e8b90"


def _documents(source):
    return [
        {"id": RUN_ID, "page_content": PASSAGE, "metadata": {"source": f"docs/{source}", "page": 8}, "type": "Document"}
    ] * bool(source)


def langserve(text, source):
    output = {"answer": text, "context": _documents(source)}
    return whole({"output": output, "metadata": {"run_id": RUN_ID, "feedback_tokens": []}})


def _langserve_events(chunks):
    sent = [("metadata", {"run_id": RUN_ID}), *(("data", chunk) for chunk in chunks)]
    body = "".join(f"event: {name}\r\ndata: {json.dumps(data)}\r\n\r\n" for name, data in sent) + "event: end\r\n\r\n"
    return "text/event-stream", body.encode()


def langserve_stream(text, source):
    return _langserve_events([{"context": _documents(source)}, *({"answer": half} for half in halves(text))])


def langserve_tokens(text, source):
    return _langserve_events(halves(text + f" [{source}]" * bool(source)))


def sent(content_type, body):
    """A reply for `calling.serving`."""
    head = (
        f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    return lambda file: file.write(head.encode() + body)


# Each function below gives a reply that calls these tools, and has no text.
CALLS = [("book_leave", {"days": 3, "note": "für März"}), ("list_leave", {})]


def _chat_calls():
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in CALLS]
    return [{"id": f"call_{n}", "type": "function", "function": one} for n, one in enumerate(functions)]


def chat_calls():
    return _chat({"content": None, "tool_calls": _chat_calls()}, "tool_calls")


def chat_calls_stream():
    """Both calls begin before the arguments of either come."""
    calls = list(enumerate(_chat_calls()))
    pieces = [{**call, "index": n, "function": {**call["function"], "arguments": ""}} for n, call in calls]
    for half in (0, 1):
        pieces += [{"index": n, "function": {"arguments": halves(c["function"]["arguments"])[half]}} for n, c in calls]
    deltas = [({"role": "assistant"}, None), *(({"tool_calls": [one]}, None) for one in pieces), ({}, "tool_calls")]
    head = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m1"}
    chunks = [{**head, "choices": [{"index": 0, "delta": delta, "finish_reason": why}]} for delta, why in deltas]
    return events(*chunks, done=True)


def _response_calls():
    search = {"id": "f1", "type": "file_search_call", "status": "completed", "queries": ["leave"]}
    calls = [
        {"type": "function_call", "id": f"fc_{n}", "call_id": call["id"], **call["function"]}
        for n, call in enumerate(_chat_calls())
    ]
    return {**_response("", "", "completed"), "output": [search, *calls]}


def responses_calls():
    return whole(_response_calls())


def responses_calls_stream():
    sent = [{"type": "response.created", "response": _response("", "", "in_progress")}]
    for n, item in enumerate(_response_calls()["output"]):
        begun = {**item, "arguments": ""} if "arguments" in item else item
        sent.append({"type": "response.output_item.added", "output_index": n, "item": begun})
        piece = {"type": "response.function_call_arguments.delta", "item_id": item["id"], "output_index": n}
        sent += [{**piece, "delta": half} for half in halves(item.get("arguments", "")) if half]
        sent.append({"type": "response.output_item.done", "output_index": n, "item": item})
    sent.append({"type": "response.completed", "response": _response_calls()})
    return events(*({**event, "sequence_number": n} for n, event in enumerate(sent)), named=True)


def _tool_uses():
    search = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "leave"}}
    uses = [{"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": given} for name, given in CALLS]
    return [{**use, "caller": {"type": "direct"}} for use in (search, *uses)]


def anthropic_calls():
    return whole(_message(_tool_uses(), "tool_use"))


def anthropic_calls_stream():
    sent = [{"type": "message_start", "message": _message([], None)}]
    for index, use in enumerate(_tool_uses()):
        sent.append({"type": "content_block_start", "index": index, "content_block": {**use, "input": {}}})
        for piece in halves(json.dumps(use["input"])) if use["input"] else [""]:
            delta = {"type": "input_json_delta", "partial_json": piece}
            sent.append({"type": "content_block_delta", "index": index, "delta": delta})
        sent.append({"type": "content_block_stop", "index": index})
    end = {"stop_reason": "tool_use", "stop_sequence": None}
    sent += [{"type": "message_delta", "delta": end, "usage": {"output_tokens": 9}}, {"type": "message_stop"}]
    return events(*sent, named=True)


def _function_calls():
    return [{"functionCall": {"name": name, "args": arguments}} for name, arguments in CALLS]


def gemini_calls():
    return whole(_candidate(_function_calls(), end="STOP"))


def gemini_calls_stream():
    first, second = _function_calls()
    return events(_candidate([first]), _candidate([second], end="STOP"))


def _ollama_calls(calls, done):
    functions = [{"function": {"name": name, "arguments": arguments}} for name, arguments in calls]
    message = {"role": "assistant", "content": "", **({"tool_calls": functions} if calls else {})}
    end = {"done_reason": "stop"} if done else {}
    return {"model": "m1", "created_at": "2025-01-01T00:00:00Z", "message": message, "done": done, **end}


def ollama_calls():
    return whole(_ollama_calls(CALLS, done=True))


def ollama_calls_stream():
    lines = [*(_ollama_calls([call], done=False) for call in CALLS), _ollama_calls([], done=True)]
    return "application/x-ndjson", "".join(json.dumps(line) + "\n" for line in lines).encode()
