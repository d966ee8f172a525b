"""OpenAI's reasoning models, Azure's deployments, and gateways before them."""

import json

import pytest

from calling import write_rows
from goldgate.targets.engines.protocol import is_azure
from model_server import fills

SMALL = ("--batch-sizes", 2, "--sequence-lengths", 32, "--num-iterations", 1, "--max-tokens", 20)
NO_MAX_TOKENS = (
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
)
NO_TEMPERATURE = (
    "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) value is supported."
)
NO_ROOM = "Could not finish the message because max_tokens or model output limit was reached."


def direct(message):
    return 400, {"error": {"message": message, "type": "invalid_request_error"}}


def through_a_gateway(message):
    raw = json.dumps(direct(message)[1])
    return 400, {"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}}


@pytest.fixture
def reasoner(model):
    def start(refuse=direct):
        def chat(body):
            if "max_tokens" in body:
                return refuse(NO_MAX_TOKENS)
            if body.get("temperature", 1) != 1:
                return refuse(NO_TEMPERATURE)
            limit = body["max_completion_tokens"]
            return refuse(NO_ROOM) if limit < 16 else fills({**body, "max_tokens": min(limit, 20)})

        server = model(chat)
        server.greeting = chat
        return server

    return start


@pytest.mark.parametrize("refuse", [direct, through_a_gateway])
@pytest.mark.usefixtures("no_lag_warning")
def test_a_reasoning_model_is_asked_as_it_says_and_that_is_recorded(goldgate, reasoner, refuse):
    server = reasoner(refuse)
    result = goldgate("run", "throughput", *server.flags, *SMALL).result
    assert (result["validity"], result["conditions"]["refused_fields"]) == ("VALID", ["max_tokens", "temperature"])
    assert [body["max_completion_tokens"] for body in server.asked] == [20, 20]
    assert sum("The server refused" in note for note in result["notes"]) == 2


def test_it_adapts_where_no_greeting_is_sent(goldgate, reasoner):
    result = goldgate("run", "warmup_analysis", *reasoner().flags, "--num-iterations", 2, "--max-tokens", 20).result
    assert (result["failed"], result["conditions"]["refused_fields"]) == (0, ["max_tokens", "temperature"])


def test_without_temperature_0_it_is_not_the_reference_protocol(goldgate, reasoner):
    gold = write_rows("sums.jsonl", [{"question": "Two and two?", "answer": "#### 4"}])
    assert goldgate("run", "gsm8k", *reasoner().flags, "--gold", gold).result["reference_protocol"] is False


def test_a_temperature_that_the_user_chose_is_not_dropped_and_the_cause_is_shown(goldgate, reasoner):
    outcome = goldgate("run", "throughput", *reasoner(through_a_gateway).flags, *SMALL, "--temperature", 0.7)
    assert (outcome.code, NO_TEMPERATURE in outcome.said, "credentials" in outcome.said) == (3, True, False)


def test_too_few_tokens_to_reason_in_names_the_flag(goldgate, reasoner):
    outcome = goldgate("run", "throughput", *reasoner().flags, *SMALL, "--max-tokens", 8)
    assert (outcome.code, NO_ROOM in outcome.said, "raise --max-tokens" in outcome.said) == (3, True, True)


def test_another_server_gets_the_usual_fields(goldgate, model):
    server = model()
    assert "refused_fields" not in goldgate("run", "throughput", *server.flags, *SMALL).result["conditions"]
    assert (server.asked[0]["max_tokens"], server.asked[0]["temperature"]) == (20, 0)


@pytest.mark.parametrize(
    ("url", "headers", "azure"),
    [
        ("https://team.openai.azure.com/openai/v1", [], True),
        ("https://team.services.ai.azure.com/openai/v1/", [], True),
        ("https://gateway.example/openai/deployments/prod?api-version=2024-10-21", [], True),
        ("https://gateway.example/v1", ["Api-Key"], True),
        ("https://team.azure-api.net/llm/v1", ["Ocp-Apim-Subscription-Key"], True),
        ("http://gpu.westeurope.cloudapp.azure.com/v1", [], False),
        ("https://api.groq.com/openai/v1", ["Authorization"], False),
    ],
)
def test_where_a_model_is_a_deployment(url, headers, azure):
    assert is_azure(url, headers) is azure


@pytest.mark.usefixtures("no_lag_warning")
def test_a_deployment_answers_under_its_models_name(goldgate, model):
    server = model(pages={"/openai/deployments/prod/chat/completions?api-version=1": fills})
    flags = ("--engine", "openai", "--url", f"{server.url}/openai/deployments/prod?api-version=1", "--model", "prod")
    result = goldgate("run", "throughput", *flags, *SMALL).result
    assert (result["validity"], result["conditions"]["model"], result["conditions"]["deployment"]) == (
        "VALID",
        "tiny",
        "prod",
    )


@pytest.mark.parametrize(
    ("header", "sent"),
    [
        ("api-key: for-azure", None),
        ("Ocp-Apim-Subscription-Key: for-azure", None),
        ("Authorization: Bearer for-azure", "Bearer for-azure"),
        ("X-Session-Id: 12", "Bearer for-openai"),
    ],
)
def test_the_exported_key_does_not_go_beside_the_users_own(goldgate, model, monkeypatch, header, sent):
    server = model()
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    goldgate("run", "throughput", *server.flags, *SMALL, "--header", header)
    assert {authorization for _, authorization in server.seen} == {sent}


def test_a_refused_credential_shows_the_servers_cause(goldgate, model):
    server = model(pages={"/v1/models": lambda _: (403, {"error": {"message": "for-azure is barred by a firewall"}})})
    said = goldgate("run", "throughput", *server.flags, "--header", "api-key: for-azure").said
    assert "*** is barred by a firewall" in said
    assert "OPENAI_API_KEY is not sent beside it" in said
