import httpx2
import pytest
from pydantic import SecretStr

from tests.support.oidc import CLIENT, SECRET, new_key, oidc_provider
from tests.support.web import in_process

ANN = {"email": "ann@example.com", "email_verified": True, "roles": ["approver", "payroll"]}


@pytest.fixture
def provider():
    with oidc_provider() as served:
        served.claims = dict(ANN)
        yield served


def server(client, provider, **settings):
    registered = {"oidc_client_id": CLIENT, "oidc_client_secret": SecretStr(SECRET)}
    return in_process(client, oidc_issuer=provider.url, **registered, **settings)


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


async def sign_in(client, provider, **settings):
    """Who was signed in, or else the status of the refusal."""
    async with server(client, provider, **settings) as web:
        browser = web.anonymous()
        response = await browser.get(await callback(browser))
        if response.status_code != 303:
            assert (await browser.get("/v1/me")).status_code == 401
            return response.status_code
        me = (await browser.get("/v1/me")).json()
        return me["name"], *me["roles"]


async def test_entra_has_app_roles_and_no_verified_address(client, provider):
    upn = "ann@example.com"
    provider.claims = {"preferred_username": upn, "email": upn, "roles": ["approver"], "tid": "t"}
    assert await sign_in(client, provider) == ("u-17", "approver")
    named = {"oidc_name_claim": "preferred_username"}
    assert await sign_in(client, provider, **named) == (upn, "approver")
    provider.user_info = 503
    assert await sign_in(client, provider) == ("u-17", "approver")
    provider.claims["xms_edov"] = True
    assert await sign_in(client, provider) == (upn, "approver")


async def test_okta_gives_groups_in_user_info_and_only_for_their_scope(client, provider):
    provider.claims, provider.scoped = {"email": ANN["email"]}, {"groups": "groups"}
    provider.user_info = {**ANN, "roles": None, "groups": ["Everyone", "Support Leads", "admin"]}
    okta = {"oidc_roles_claim": "groups", "oidc_roles": {"operator": ["group:Support Leads"]}}
    assert await sign_in(client, provider, **okta) == 403
    okta["oidc_scopes"] = "profile, email, groups"
    assert await sign_in(client, provider, **okta) == (ANN["email"], "operator")

    provider.user_info["sub"] = "somebody else"
    assert await sign_in(client, provider, **okta) == 403
    provider.user_info = 503
    assert await sign_in(client, provider, **okta) == 503


async def test_google_has_no_roles_so_they_go_by_address_and_domain(client, provider):
    provider.claims = {"email": ANN["email"], "email_verified": True, "hd": "example.com"}
    assert await sign_in(client, provider) == 403
    roles = {
        "auditor": ["@example.com"],
        "approver": ["Ann@Example.com"],
        "admin": ["bo@example.com"],
    }
    assert await sign_in(client, provider, oidc_roles=roles) == (
        ANN["email"],
        "approver",
        "auditor",
    )


async def test_keycloak_keeps_roles_in_the_access_token(client, provider):
    provider.claims = {"preferred_username": "ann", "email": ANN["email"], "email_verified": False}
    ours = {"resource_access": {CLIENT: {"roles": ["operator"]}}, "preferred_username": "boss"}
    keycloak = {
        "oidc_name_claim": "preferred_username",
        "oidc_roles_claim": f"resource_access.{CLIENT}.roles",
    }
    provider.access_claims = ours
    assert await sign_in(client, provider, **keycloak) == ("ann", "operator")

    for flaw in ({"azp": "another client"}, {"sub": "another person"}, {"iss": "another realm"}):
        provider.access_claims = ours | flaw
        assert await sign_in(client, provider, **keycloak) == 403
    provider.access_claims, provider.access_key = ours, new_key()
    assert await sign_in(client, provider, **keycloak) == 403


async def test_a_scope_that_the_provider_refuses_names_the_setting(web):
    browser = web.anonymous()
    await browser.get("/sign-in/oidc")
    page = await browser.get("/sign-in/oidc/callback", params={"error": "invalid_scope"})
    assert (page.status_code, "oidc_scopes" in page.text) == (403, True)
