"""The makers' own SDKs parse the mock replies of the quick tests, and read the answer and source that goldgate does."""

import json

import pytest

import protocol_replies as replies
from calling import gold_rows, write_rows
from goldgate.cli.guess_mapping import suggest_mapping
from goldgate.core.options import nested
from goldgate.targets.body import read_text
from goldgate.targets.mapping import ReplyMapping
from goldgate.targets.protocols import PROTOCOLS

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
            ours = [json.loads(json.dumps(form).replace("{{question}}", QUESTION)) for form in protocol.requests]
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
