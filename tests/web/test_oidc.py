import httpx2
import pytest
from pydantic import SecretStr

from onrecord.web.oidc import person_from
from tests.support.oidc import CLIENT, SECRET, new_key, oidc_provider
from tests.support.web import in_process

ANN = {"email": "ann@example.com", "email_verified": True, "roles": ["approver", "payroll"]}


@pytest.fixture
def provider():
    with oidc_provider() as served:
        served.claims = dict(ANN)
        yield served


def server(client, provider):
    secret = SecretStr(SECRET)
    return in_process(
        client, oidc_issuer=provider.url, oidc_client_id=CLIENT, oidc_client_secret=secret
    )


@pytest.fixture
async def web(client, provider):
    async with server(client, provider) as served:
        yield served


async def callback(browser):
    """Goes to the provider, and returns the address that it sends the browser back to."""
    begun = await browser.get("/sign-in/oidc", params={"next": "/approvals"})
    async with httpx2.AsyncClient(trust_env=False) as outside:
        return (await outside.get(begun.headers["location"])).headers["location"]


async def test_a_sign_in_begun_on_one_server_ends_on_another_and_only_once(web, client, provider):
    first = web.anonymous()
    url = await callback(first)
    async with server(client, provider) as second:
        browser = second.anonymous(cookies=dict(first.cookies))
        assert (await browser.get(url)).headers["location"] == "/approvals"
        assert (await browser.get("/v1/me")).json() == {"name": ANN["email"], "roles": ["approver"]}
    assert (await first.get(url)).status_code == 403


async def test_another_browser_cannot_finish_the_sign_in(web):
    url, fresh, busy = await callback(web.anonymous()), web.anonymous(), web.anonymous()
    await callback(busy)
    for browser in (fresh, busy):
        assert (await browser.get(url)).status_code == 403
        assert (await browser.get("/v1/me")).status_code == 401


@pytest.mark.parametrize(
    "flaw",
    [
        {"nonce": "x"},
        {"aud": "x"},
        {"iss": "https://x.example"},
        {"exp": 1},
        {"roles": ["x"]},
        None,
    ],
    ids=["nonce", "audience", "issuer", "expiry", "no role", "signature"],
)
async def test_a_flawed_id_token_signs_nobody_in(web, provider, flaw):
    provider.claims |= flaw or {}
    provider.signing = provider.signing if flaw else new_key()
    browser = web.anonymous()
    assert (await browser.get(await callback(browser))).status_code == 403
    assert (await browser.get("/v1/me")).status_code == 401


async def test_a_provider_that_is_down_is_reported(web, provider):
    provider.shutdown()
    provider.server_close()
    assert (await web.anonymous().get("/sign-in/oidc")).status_code == 503


def test_an_address_that_nobody_verified_is_not_a_name():
    claims = {**ANN, "email_verified": False, "name": "The Boss", "sub": "u-17"}
    assert person_from(claims, "roles").name == "u-17"


@pytest.mark.parametrize(
    ("claim", "claims"),
    [
        ("realm_access.roles", {"realm_access": {"roles": ["auditor"]}}),
        ("https://example.com/roles", {"https://example.com/roles": "auditor"}),
        ("groups", {"groups": ["onrecord:auditor", "administrators"]}),
    ],
)
def test_roles_are_found_where_providers_put_them(claim, claims):
    assert person_from({"sub": "u-17", **claims}, claim).roles == ("auditor",)
