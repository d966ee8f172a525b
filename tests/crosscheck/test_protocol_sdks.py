"""The makers' own SDKs parse the mock replies of the quick tests, and read the answer and source that goldgate does."""

import collections
import json
import re
from typing import Union

import pytest

import protocol_replies as replies
from calling import gold_rows, write_rows
from goldgate.cli.guess_mapping import suggest_mapping
from goldgate.core.case import Case
from goldgate.core.options import nested
from goldgate.targets.body import read_text
from goldgate.targets.mapping import ReplyMapping
from goldgate.targets.protocols import PROTOCOLS
from goldgate.targets.template import fill_json

QUESTION, ANSWER, SOURCE = "What is the code?", "The code is 1001.", "d1.pdf"
MESSAGES = [{"role": "user", "content": QUESTION}]


@pytest.fixture
def mock(serve):
    """The base URL of a server with one reply. `mock.agrees` checks what an SDK sent and read against goldgate."""

    class Mock:
        def __call__(self, shape):
            self.content_type, self.body = shape(ANSWER, SOURCE)
            return serve(self.answer).removesuffix("/ask")

        def answer(self, request):
            self.request = request
            return replies.sent(self.content_type, self.body)

        def agrees(self, text, cited, marker=""):
            settings = suggest_mapping(self.body.decode(), QUESTION, [])
            reply = read_text(nested(ReplyMapping, "reply")(settings), None, self.body.decode())
            assert (text, cited) == (ANSWER + marker, SOURCE)
            assert reply.claim == ANSWER and len(reply.citations) == 1 and SOURCE in reply.citations[0]
            protocol = next(one for one in PROTOCOLS if one.name == settings["protocol"])
            ours = [fill_json(form, Case("1", QUESTION), {}) for form in protocol.requests]
            assert any(form.items() <= self.request.items() for form in ours)

    return Mock()


def openai_client(url):
    return pytest.importorskip("openai").OpenAI(base_url=url, api_key="none", _strict_response_validation=True)


def test_openai_chat(mock):
    create = openai_client(mock(replies.openai_chat)).chat.completions.create
    message = create(model="m1", messages=MESSAGES).choices[0].message
    mock.agrees(message.content, message.annotations[0].url_citation.url.rpartition("/")[2])


def test_openai_chat_stream(mock):
    create = openai_client(mock(replies.openai_chat_stream)).chat.completions.create
    text = "".join(chunk.choices[0].delta.content or "" for chunk in create(model="m1", messages=MESSAGES, stream=True))
    mock.agrees(text, SOURCE, f" [{SOURCE}, p. 8]")


@pytest.mark.parametrize("shape", [replies.azure, replies.azure_stream])
def test_azure(mock, shape):
    """The SDK passes `context` on unchecked. Its fields are those of Azure's REST specification."""
    client = pytest.importorskip("openai").AzureOpenAI(
        azure_endpoint=mock(shape), api_key="none", api_version="2024-10-21", _strict_response_validation=True
    )
    got = client.chat.completions.create(model="m1", messages=MESSAGES, stream=shape is replies.azure_stream)
    parts = [got.choices[0].message] if shape is replies.azure else [chunk.choices[0].delta for chunk in got]
    mock.agrees("".join(part.content or "" for part in parts), parts[0].context["citations"][1]["filepath"], " [doc2]")


@pytest.mark.parametrize("shape", [replies.responses, replies.responses_stream])
def test_openai_responses(mock, shape):
    got = openai_client(mock(shape)).responses.create(model="m1", input=QUESTION, stream=shape is not replies.responses)
    if shape is replies.responses_stream:
        events = list(got)
        assert "".join(event.delta for event in events if event.type == "response.output_text.delta") == ANSWER
        got = events[-1].response
    mock.agrees(got.output_text, got.output[-1].content[0].annotations[0].filename)


@pytest.mark.parametrize("shape", [replies.anthropic, replies.anthropic_stream])
def test_anthropic(mock, shape):
    client = pytest.importorskip("anthropic").Anthropic(
        base_url=mock(shape), api_key="none", _strict_response_validation=True
    )
    asked = {"model": "m1", "max_tokens": 4096, "messages": MESSAGES}
    if shape is replies.anthropic:
        message = client.messages.create(**asked)
    else:
        with client.messages.stream(**asked) as stream:
            message = stream.get_final_message()
    assert message.content[0].thinking == replies.THOUGHT
    texts = [block for block in message.content if block.type == "text"]
    mock.agrees("".join(block.text for block in texts), texts[-1].citations[0].document_title)
    headers = next(one.headers[0] for one in PROTOCOLS if one.name == "anthropic")
    # The SDK may ask for a later version of the API.
    assert dict(headers).keys() <= dict(client.default_headers).keys()


@pytest.mark.parametrize("shape", [replies.gemini, replies.gemini_stream])
def test_gemini(mock, shape):
    client = pytest.importorskip("google.genai").Client(api_key="none", http_options={"base_url": mock(shape)})
    if shape is replies.gemini:
        chunks = [client.models.generate_content(model="m1", contents=QUESTION)]
    else:
        chunks = list(client.models.generate_content_stream(model="m1", contents=QUESTION))
    grounding = chunks[-1].candidates[0].grounding_metadata
    cited = grounding.grounding_chunks[grounding.grounding_supports[0].grounding_chunk_indices[0]]
    mock.agrees("".join(chunk.text or "" for chunk in chunks), cited.retrieved_context.title)


@pytest.mark.parametrize("shape", [replies.ollama, replies.ollama_stream, replies.ollama_generate])
def test_ollama(mock, shape):
    client = pytest.importorskip("ollama").Client(mock(shape))
    if shape is replies.ollama:
        text = client.chat("m1", MESSAGES).message.content
    elif shape is replies.ollama_stream:
        text = "".join(part.message.content for part in client.chat("m1", MESSAGES, stream=True))
    else:
        text = "".join(part.response for part in client.generate("m1", QUESTION, stream=True))
    mock.agrees(text, SOURCE, f" [{SOURCE}]")


RULE, EARLIER = "Be brief.", [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
FOLLOW_UP = Case("1", QUESTION, history=({"role": "system", "content": RULE}, *EARLIER))
ALL_MESSAGES = [*FOLLOW_UP.history, *MESSAGES]


def chat_calls(url, stream):
    chat = openai_client(url).chat.completions
    if stream:
        with chat.stream(model="m1", messages=ALL_MESSAGES) as events:
            got = events.get_final_completion()
    else:
        got = chat.create(model="m1", messages=ALL_MESSAGES)
    return [(call.function.name, json.loads(call.function.arguments)) for call in got.choices[0].message.tool_calls]


def responses_calls(url, stream):
    items = [{"type": "message", **message} for message in ALL_MESSAGES]
    got = openai_client(url).responses.create(model="m1", input=items, stream=stream)
    output = (list(got)[-1].response if stream else got).output
    return [(item.name, json.loads(item.arguments)) for item in output if item.type == "function_call"]


def anthropic_calls(url, stream):
    client = pytest.importorskip("anthropic").Anthropic(base_url=url, api_key="none", _strict_response_validation=True)
    asked = {"model": "m1", "max_tokens": 4096, "system": RULE, "messages": [*EARLIER, *MESSAGES]}
    if stream:
        with client.messages.stream(**asked) as events:
            message = events.get_final_message()
    else:
        message = client.messages.create(**asked)
    return [(block.name, block.input) for block in message.content if block.type == "tool_use"]


def gemini_calls(url, stream):
    genai = pytest.importorskip("google.genai")
    client = genai.Client(api_key="none", http_options={"base_url": url})
    history = [genai.types.UserContent("Hi"), genai.types.ModelContent("Hello")]
    rule = genai.types.Content(parts=[genai.types.Part(text=RULE)])
    chat = client.chats.create(model="m1", history=history, config={"system_instruction": rule})
    chunks = list(chat.send_message_stream(QUESTION)) if stream else [chat.send_message(QUESTION)]
    return [(call.name, call.args) for chunk in chunks for call in chunk.function_calls]


def ollama_calls(url, stream):
    got = pytest.importorskip("ollama").Client(url).chat("m1", ALL_MESSAGES, stream=stream)
    calls = [call for part in (got if stream else [got]) for call in part.message.tool_calls or ()]
    return [(call.function.name, call.function.arguments) for call in calls]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("ask", [chat_calls, responses_calls, anthropic_calls, gemini_calls, ollama_calls])
def test_an_sdk_sends_the_same_conversation_and_reads_the_same_calls(mock, ask, stream):
    shape = getattr(replies, ask.__name__ + "_stream" * stream)
    theirs = ask(mock(lambda *_: shape()), stream)
    settings = suggest_mapping(mock.body.decode(), QUESTION, [])
    reply = read_text(nested(ReplyMapping, "reply")(settings), None, mock.body.decode())
    assert [(call.name, json.loads(call.arguments)) for call in reply.tool_calls] == theirs == replies.CALLS
    protocol = next(one for one in PROTOCOLS if one.name == settings["protocol"])
    ours = fill_json(protocol.requests[0], FOLLOW_UP, {})
    assert ours == {key: mock.request[key] for key in ours}


def test_langserve(mock):
    remote = pytest.importorskip("langserve").RemoteRunnable
    output = remote(mock(replies.langserve)).invoke({"question": QUESTION})
    assert (output["answer"], output["context"][0].metadata["source"]) == (ANSWER, f"docs/{SOURCE}")
    chunks = list(remote(mock(replies.langserve_stream)).stream({"question": QUESTION}))
    assert "".join(chunk.get("answer", "") for chunk in chunks) == ANSWER
    assert "".join(remote(mock(replies.langserve_tokens)).stream(QUESTION)) == f"{ANSWER} [{SOURCE}]"


@pytest.mark.parametrize("route", ["invoke", "stream"])
@pytest.mark.parametrize("kind", ["text", "message", "documents"])
def test_init_on_a_real_langserve(goldgate, run_app, route, kind):
    langserve = pytest.importorskip("langserve")
    from fastapi import FastAPI
    from langchain_core.documents import Document
    from langchain_core.messages import AIMessage
    from langchain_core.runnables import RunnableLambda
    from pydantic import BaseModel

    class Asked(BaseModel):
        question: str

    def answer(asked):
        n = int((asked if kind == "text" else asked["question"]).split()[-1][:-1])
        text = f"The code is {1000 + n} [d{n}.pdf]." if n % 5 else "I don't know."
        found = [Document(f"The code of item {n} is {1000 + n}.", metadata={"source": f"docs/d{n}.pdf"})]
        return {"text": text, "message": AIMessage(text), "documents": {"answer": text, "context": found}}[kind]

    chain = RunnableLambda(answer).with_types(input_type=str if kind == "text" else Asked)
    langserve.add_routes(app := FastAPI(), chain, path="/rag", enabled_endpoints=[route])
    gold = write_rows("gold.jsonl", gold_rows(5))
    init = goldgate("init", "--gold", gold, "--http", f"{run_app(app)}/rag/{route}")
    assert init.code == 0, init.said
    result = goldgate("run", "qa").result
    assert (result["pass"], result["accuracy"], result["chr"]) == (True, 1, 1)


@pytest.mark.parametrize("kind", ["pairs", "history", "messages", "list", "session"])
def test_init_sets_conversations_up_on_a_real_langserve(goldgate, run_app, kind):
    langserve = pytest.importorskip("langserve")
    from fastapi import FastAPI
    from langchain_core.chat_history import InMemoryChatMessageHistory
    from langchain_core.messages import AIMessage, HumanMessage
    from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
    from langchain_core.runnables import RunnableLambda
    from langchain_core.runnables.history import RunnableWithMessageHistory
    from pydantic import create_model

    def answer(asked):
        numbers = re.findall(r"item (\d+)", repr(asked))
        return f"The code is {1000 + int(numbers[0])}." if numbers else "I don't know."

    def taking(history):
        return chain.with_types(input_type=create_model("Asked", question=(str, ...), chat_history=(history, ...)))

    chain, stored = RunnableLambda(answer), collections.defaultdict(InMemoryChatMessageHistory)
    messages = list[Union[HumanMessage, AIMessage]]
    chains = {
        "pairs": lambda: taking(list[tuple[str, str]]),
        "history": lambda: taking(messages),
        "messages": lambda: ChatPromptTemplate([MessagesPlaceholder("messages")]) | chain,
        "list": lambda: chain.with_types(input_type=Union[str, messages]),
        "session": lambda: RunnableWithMessageHistory(
            chain, lambda session_id: stored[session_id], input_messages_key="question", history_messages_key="past"
        ).with_types(output_type=str),
    }
    langserve.add_routes(app := FastAPI(), chains[kind](), path="/rag", enabled_endpoints=["invoke"])
    asked = [(f"What is the code of item {n}?", "Say that again.", str(1000 + n)) for n in (1, 2)]
    rows = [{"turns": [{"question": one, "must_all": [code]} for one in questions]} for *questions, code in asked]
    init = goldgate("init", "--gold", write_rows("gold.jsonl", rows), "--http", f"{run_app(app)}/rag/invoke")
    assert init.code == 0, init.said
    assert goldgate("run", "qa").result["accuracy"] == 1
