"""What other makers' servers refuse, how they say so, and what they drop without a word."""

import json

import pytest

from onrecord.assessors import tokens
from onrecord.assessors.base import ModelError
from onrecord.assessors.models import assessor_for
from onrecord.assessors.rendering import Block, Prompt
from onrecord.settings import Settings
from tests.support import providers as mock
from tests.support.assessing import passage, request

GOOD = {"verdicts": [mock.verdict("order"), mock.verdict("impact")]}


def refusal(status, body):
    return mock.Answer(status=status, raw=json.dumps(body).encode())


def gemini(name):
    error = {"code": 400, "status": "INVALID_ARGUMENT", "message": f'Unknown name "{name}": no.'}
    return refusal(400, [{"error": error}])


def mistral(name):
    detail = [{"type": "extra_forbidden", "loc": ["body", name], "input": "Zelda"}]
    error = {"object": "error", "type": "invalid_request_error", "message": {"detail": detail}}
    return refusal(422, error)


def azure(name):
    error = {"type": "invalid_request_error", "code": "unsupported_parameter", "param": name}
    return refusal(400, {"error": {**error, "message": "Not with this model, Zelda."}})


@pytest.fixture
def assess(monkeypatch, tmp_path):
    with mock.ProviderServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)

        async def assess(step, text="From Zelda.", model="openai:triage", **settings):
            server.script.append(step)
            assessor = assessor_for(model, Settings(home=tmp_path, **settings))
            return await assessor.assess(request(passage(text), setup=assessor.setup()))

        yield assess


@pytest.mark.parametrize(
    ("refuse", "unknown", "right", "wrong", "told"),
    [
        (gemini, "store", "auto", "openai", "400 (INVALID_ARGUMENT, about store)"),
        (mistral, "store", "auto", "openai", "422 (invalid_request_error, about store)"),
        (azure, "max_tokens", "openai", "auto", "400 (unsupported_parameter, about max_tokens)"),
    ],
)
async def test_one_dialect_fits_and_the_other_names_the_parameter_and_the_setting(
    assess, refuse, unknown, right, wrong, told
):
    def strict(call):
        return refuse(unknown) if unknown in call.body else GOOD

    assert (await assess(strict, openai_dialect=right)).claims
    with pytest.raises(ModelError) as caught:
        await assess(strict, openai_dialect=wrong)
    assert told in str(caught.value)
    assert f"openai_dialect to {right.replace('auto', 'compatible')}" in str(caught.value)
    assert (caught.value.retryable, "Zelda" in str(caught.value)) == (False, False)


async def test_openais_own_models_are_told_not_to_store_through_a_gateway_too(assess):
    def private(call):
        return GOOD if call.body["store"] is False else mock.rubbish()

    assert (await assess(private, model="openai:gpt-6-luna")).claims


@pytest.mark.parametrize("model", ["openai:triage", "anthropic:c"])
@pytest.mark.parametrize(
    ("error", "told"),
    [
        ({"code": "DeploymentNotFound"}, "400 (DeploymentNotFound):"),
        ({"type": "api_error", "message": "output_config.format: no"}, "about output_config):"),
        ({"param": "messages[0].Zelda"}, "400 (about messages):"),
        ({"code": "Zelda Quill", "type": "4111_1111", "param": "zelda_quill"}, "400:"),
        ({"code": ["x"], "message": "Zelda's store is shut", "details": 7}, "400:"),
        ("Zelda", "400:"),
    ],
)
async def test_only_what_cannot_be_evidence_is_shown(assess, model, error, told):
    with pytest.raises(ModelError) as caught:
        await assess(refusal(400, {"error": error}), model=model)
    assert told in str(caught.value)
    assert "zelda" not in str(caught.value).lower()


async def test_a_request_larger_than_the_rate_limit_is_not_waited_out(assess):
    with pytest.raises(ModelError, match="context_tokens") as caught:
        await assess(mock.error(429, "Request too large for this model.", "rate_limit_exceeded"))
    assert not caught.value.retryable


async def test_a_server_that_cuts_the_prompt_is_warned_of(assess, caplog):
    long = "Zelda wrote that the export hangs after several minutes. " * 700
    for whole in (mock.say(GOOD), mock.say(GOOD, usage=False)):
        await assess(whole, long)
    await assess(mock.say(GOOD, context=4096))
    assert not caplog.text
    await assess(mock.say(GOOD, context=4096), long)
    assert "read 4096 tokens" in caplog.text
    assert ("OLLAMA_CONTEXT_LENGTH" in caplog.text, "Zelda" in caplog.text) == (True, False)


@pytest.mark.parametrize("text", ["-" * 40_000, " " * 40_000, "\n    " * 8000])
def test_text_that_is_cheap_in_tokens_is_not_taken_for_a_cut(text):
    assert not tokens.was_cut(
        Prompt(system="", blocks=(Block(text=text),), output_schema=None), 500
    )
