"""Temporal Cloud's UI, played by a loopback issuer that writes tokens as Temporal documents."""

import time

import pytest
from joserfc import jwt
from joserfc.jwk import OctKey, RSAKey

from onrecord.errors import SettingsError
from onrecord.settings import Settings
from onrecord.web import ui_tokens
from tests.support.oidc import new_key, oidc_provider
from tests.support.web import in_process
from tests.web.test_codec import started, texts

UI = "https://cloud.temporal.io"
EMAIL = "https://saas-api.tmprl.cloud/user/email"
ROLES = {"operator": ["bo@example.com"], "auditor": ["@audit.example"], "approver": ["@cy.example"]}


@pytest.fixture
def issuer():
    with oidc_provider() as provider:
        yield provider


@pytest.fixture
def serve(client, issuer):
    given = {"temporal_ui_url": UI, "codec_roles": ROLES, "codec_jwks_url": f"{issuer.url}/keys"}
    return lambda **settings: in_process(client, **given | settings)


def token(key, email="bo@example.com", **changes):
    claims = {
        "iss": "https://login.tmprl.cloud/",
        "aud": ["https://saas-api.tmprl.cloud", "https://other.example/userinfo"],
        "exp": int(time.time()) + 600,
        EMAIL: email,
    }
    claims = {name: value for name, value in (claims | changes).items() if value is not None}
    algorithm = {"EC": "ES256", "RSA": "RS256", "oct": "HS256"}[key.key_type]
    return jwt.encode({"alg": algorithm, "kid": key.kid}, claims, key)


def decode(web, token, body=None):
    headers = {"Authorization": f"Bearer {token}", "Origin": UI, "X-Namespace": "shop.a1b2c"}
    return web.anonymous().post("/codec/decode", json=body or {}, headers=headers)


async def test_a_listed_person_reads_payloads_and_nothing_else_and_that_is_logged(serve, issuer):
    async with serve() as web:
        (case, sealed), theirs = await started(web.client), token(issuer.signing)
        response = await decode(web, theirs, sealed)
        assert "Ann Example" in texts(response.json())[0]
        assert response.headers["access-control-allow-origin"] == UI
        (entry,) = (await web.client.access_log(case=case)).items
        assert (entry.name, entry.action) == ("bo@example.com", "POST /codec/decode")
        api = web.anonymous(headers={"Authorization": f"Bearer {theirs}"})
        assert (await api.get(f"/v1/cases/{case}")).status_code == 401
        assert (await decode(web, await web.token("auditor"))).status_code == 200


async def test_a_team_s_limit_holds(serve, issuer):
    async with serve(oidc_rubrics={"hiring-*": ["bo@example.com"]}) as web:
        _, sealed = await started(web.client)
        response = await decode(web, token(issuer.signing), sealed)
        assert texts(response.json()) == ['"This deployment has no key for this case."']
        teamless = await decode(web, token(issuer.signing, "di@audit.example"), sealed)
        assert teamless.status_code == 403


async def test_a_token_must_be_the_issuer_s_current_and_of_someone_with_the_role(serve, issuer):
    key = issuer.signing
    expected = {
        token(key, "di@audit.example"): 200,
        token(new_key()): 401,
        token(OctKey.generate_key(256, {"kid": "one"})): 401,
        token(key, iss="https://elsewhere.example/"): 401,
        token(key, aud="https://other.example"): 401,
        token(key, aud=None): 401,
        token(key, exp=int(time.time()) - 3600): 401,
        token(key, exp=None): 401,
        "not.a.token": 401,
        "W10.W10.W10": 401,
        token(key, "eve@another-customer.example", roles=["admin", "onrecord:admin"]): 403,
        token(key, "approver@cy.example"): 403,
        token(key, None): 403,
        token(key, email_verified=False): 403,
    }
    async with serve() as web:
        assert {each: (await decode(web, each)).status_code for each in expected} == expected


async def test_no_token_is_accepted_until_the_deployment_opts_in(serve, issuer):
    async with serve(codec_roles={}) as web:
        assert (await decode(web, token(issuer.signing))).status_code == 401


async def test_a_new_key_is_fetched_but_not_for_every_request(serve, issuer, monkeypatch):
    async with serve() as web:
        old = token(issuer.signing)
        assert (await decode(web, old)).status_code == 200
        issuer.published = RSAKey.generate_key(2048, {"kid": "two"})
        assert (await decode(web, token(issuer.published))).status_code == 401
        monkeypatch.setattr(ui_tokens, "RETRY_SECONDS", 0)
        assert (await decode(web, token(issuer.published))).status_code == 200
        assert (await decode(web, old)).status_code == 401


async def test_keys_that_cannot_be_read_are_an_outage(serve, issuer):
    async with serve(codec_jwks_url=f"{issuer.url}/not-keys") as web:
        assert (await decode(web, token(issuer.signing))).status_code == 503


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"codec_issuer": "http://issuer.example/"}, "https://"),
        ({"temporal_ui_url": None}, "temporal_ui_url"),
        ({"codec_roles": {"boss": ["bo@example.com"]}}, 'codec_roles": "boss"'),
        ({"codec_roles": {"admin": ["group:admins"]}}, "name no groups"),
    ],
)
def test_a_bad_setting_is_named(settings, named):
    with pytest.raises(SettingsError, match=named):
        ui_tokens.UiTokens(Settings(**{"temporal_ui_url": UI, "codec_roles": ROLES} | settings))
