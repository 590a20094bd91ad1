"""The SDKs' own clients for Azure, Bedrock and Vertex, against a loopback server."""

from types import SimpleNamespace

import pytest
from google.auth.exceptions import DefaultCredentialsError

from onrecord.assessors import endpoints
from onrecord.assessors.base import ModelError
from onrecord.assessors.models import assessor_for, check_model
from onrecord.errors import SettingsError
from onrecord.settings import Settings
from tests.support import providers as mock
from tests.support.assessing import passage, request

MODELS = ("azure:triage", "bedrock:eu.anthropic.claude-v1:0", "vertex:claude@2026")


@pytest.fixture
def server(monkeypatch):
    """Google's library would look for a metadata server, so it is handed credentials."""
    identity = SimpleNamespace(token="google-token", expired=False, refresh=lambda request: None)
    monkeypatch.setattr("google.auth.default", lambda scopes: (identity, None))
    with mock.ProviderServer() as server:
        for name, value in {
            **server.environment,
            "AZURE_OPENAI_ENDPOINT": server.url,
            "AZURE_OPENAI_API_KEY": "azure-key",
            "ANTHROPIC_BEDROCK_BASE_URL": server.url,
            "AWS_REGION": "eu-west-1",
            "AWS_ACCESS_KEY_ID": "fictional",
            "AWS_SECRET_ACCESS_KEY": "fictional-secret",
            "ANTHROPIC_VERTEX_BASE_URL": f"{server.url}/v1",
            "ANTHROPIC_VERTEX_PROJECT_ID": "acme",
            "CLOUD_ML_REGION": "europe-west1",
        }.items():
            monkeypatch.setenv(name, value)
        yield server


async def assess(model):
    assessor = assessor_for(model, Settings())
    return await assessor.assess(request(passage("My order is 4417."), setup=assessor.setup()))


@pytest.mark.parametrize(
    ("model", "path", "header", "credential"),
    [
        (
            MODELS[0],
            "/openai/deployments/triage/chat/completions?api-version=",
            "api-key",
            "azure-",
        ),
        (MODELS[1], "/model/eu.anthropic.claude-v1:0/invoke", "authorization", "AWS4-HMAC-SHA256"),
        (MODELS[2], "/v1/projects/acme/locations/europe-west1/", "authorization", "Bearer google-"),
    ],
)
async def test_each_cloud_gets_its_own_credentials_and_no_other_provider_s(
    server, model, path, header, credential
):
    reply = await assess(model)
    assert (reply.claims[0].state, reply.usage.calls) == ("sufficient", 1)
    (call,) = server.calls
    assert call.path.startswith(path)
    assert call.headers[header].startswith(credential)
    assert call.schema
    assert "test-key" not in str(call.headers)


@pytest.mark.parametrize("model", MODELS)
async def test_a_refusal_is_classified_and_never_retried_by_the_sdk(server, model):
    for step, failure in [(mock.throttle(1), "throttled"), (mock.bad_key(), "auth")]:
        server.script.append(step)
        with pytest.raises(ModelError, match=f"^{model.partition(':')[0]}: HTTP") as raised:
            await assess(model)
        assert raised.value.failure == failure
    assert len(server.calls) == 2


@pytest.mark.parametrize("model", MODELS[1:])
async def test_a_missing_identity_is_named_and_nothing_is_sent(server, model, monkeypatch):
    def none(scopes):
        raise DefaultCredentialsError

    monkeypatch.setattr("google.auth.default", none)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_REGION", "eu-west-2")  # The SDK keeps a session for each region.
    with pytest.raises(ModelError, match="no credentials could be had") as raised:
        await assess(model)
    assert (raised.value.failure, server.calls) == ("auth", [])


@pytest.mark.parametrize(
    ("model", "variable"),
    list(zip(MODELS, ("AZURE_OPENAI_API_KEY", "AWS_REGION", "CLOUD_ML_REGION"), strict=True)),
)
def test_a_missing_variable_is_named_before_a_case_starts(server, model, variable, monkeypatch):
    check_model(model, Settings(), credentials=True)
    monkeypatch.delenv(variable)
    with pytest.raises(SettingsError, match=variable):
        check_model(model, Settings(), credentials=True)


def test_two_azure_resources_share_no_cached_answers(server, monkeypatch):
    before = endpoints.server("azure")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", f"{server.url}/another")
    assert endpoints.server("azure") != before
