"""Every route that the app has, with every kind of caller, against a table written by itself."""

import re
from datetime import timedelta

import pytest
from fastapi import APIRouter
from fastapi.routing import iter_route_contexts

from onrecord.client.inputs import Text
from onrecord.web import api
from onrecord.web.app import create_app
from tests.support.cases import rubric
from tests.support.web import in_process

ROLES = ("integrator", "operator", "approver", "auditor", "admin")
ANYONE, LINK = "anyone", "link"
EVERY_ROLE = set(ROLES)
STAFF = {"operator", "approver", "auditor", "admin"}
SPEAKERS = {"integrator", "operator", "admin"}
OPERATORS = {"operator", "admin"}

# The first row that matches "METHOD /path" decides. A route that matches none fails the test.
EXPECTED = [
    (r"GET /(healthz|readyz|openapi\.json|favicon\.ico|robots\.txt)?", ANYONE),
    (r"(GET|POST) /sign-in(/.*)?", ANYONE),
    (r"OPTIONS /codec/decode", ANYONE),
    (r"(OPTIONS|POST) /codec/encode", ANYONE),
    (r"POST /hooks/\{channel\}", ANYONE),  # It checks a helpdesk's signature itself.
    (r"\w+ /r/\{token\}(/.*)?", LINK),
    (r"POST /sign-out|GET /v1/me", EVERY_ROLE),
    (r"GET /metrics|POST /codec/decode|\w+ .*/export", {"operator", "auditor", "admin"}),
    (r"GET (/v1)?/access-log", {"auditor", "admin"}),
    (r"POST .*/erase", {"admin"}),
    (r"POST .*/(approve|deny)", {"approver", "admin"}),
    (r"POST .*/(override|correct)", {"operator", "approver", "admin"}),
    (r"POST .*/(take-over|hand-back|extend|pin|resend|address|rejudge|hold|release)", OPERATORS),
    (r"POST .*/(say|notes?|variant)", OPERATORS),
    (r"POST .*/ratings", {"integrator", "operator", "approver", "admin"}),
    (r"POST .*/(verify|replay|diff)", STAFF),
    (r"GET /v1/cases/\{case\}(/handoff|/links|/receipt)?", EVERY_ROLE),
    (r"GET /v1/cases/\{case\}/.*", STAFF),
    (r"GET (/v1)?/removals(/.*)?", STAFF),
    (r"GET /v1/.*", EVERY_ROLE),
    (r"GET /(cases|results|approvals|dashboard|rubrics)([/.].*)?", STAFF),
    (r"GET /(judgements|streams|drafts)(/.*)?", STAFF),
    (r"POST /v1/streams/.*/outputs", SPEAKERS),
    (r"(POST|PUT|DELETE) (/v1)?/(streams|drafts)(/.*)?", OPERATORS),
    (r"(POST|PUT|DELETE) (/v1)?/(rubrics|suggestions)(/.*)?", OPERATORS),
    (r"(POST|DELETE) (/v1)?/(cases|channels|screenings|judgements)(/.*)?", SPEAKERS),
]

SECRET = "the-first-case-alone-says-this"
NO_CASE = "case-" + "f" * 24
PAST = timedelta(microseconds=1)


def expected(method, path):
    rows = (who for pattern, who in EXPECTED if re.fullmatch(pattern, f"{method} {path}"))
    return next(rows, None) or pytest.fail(f"say in EXPECTED who may {method} {path}")


def routes(app):
    found = [r for r in iter_route_contexts(app.routes) if r.path != "/static"]
    pairs = [(method, route.path) for route in found for method in sorted(route.methods)]
    assert {("POST", "/v1/cases"), ("POST", "/sign-in")} <= set(pairs)
    return sorted(pairs, key=lambda pair: pair[1] == "/sign-out")  # It ends the sessions.


def filled(path, case, token="none"):
    values = {"case": case, "token": token, "name": "career-profile", "id": "e1"}
    return re.sub(r"\{(\w+)[^}]*\}", lambda match: values.get(match[1], "1"), path)


def refusal(response):
    if response.status_code == 303 and response.headers["location"].startswith("/sign-in"):
        return 401
    return response.status_code if response.status_code in (401, 403) else None


@pytest.fixture
async def web(client):
    ui = "http://127.0.0.1:8233"
    async with in_process(client, web_requests_per_minute=10**6, temporal_ui_url=ui) as served:
        yield served


@pytest.fixture
async def case(client):
    return await client.start(rubric(), evidence=Text(f"order: {SECRET}", SECRET), subject=SECRET)


async def strangers(web):
    """Callers who have no role, though some have a secret of one kind or another."""
    revoked, token = await web.client.create_token("Gone Example", ["admin"])
    session = web.anonymous()
    await session.post("/sign-in", data={"token": revoked})
    await web.client.revoke_token(token.id)
    link = (await web.link((await web.client.start(rubric())).case)).removeprefix("/r/")
    secrets = {
        "a revoked token": revoked,
        "an expired token": web.site.catalog.tokens.create("Late Example", ["admin"], PAST)[0],
        "another case's link": link,
        "an unused sign-in link": (await web.sign_in_link("admin")).rpartition("/")[2],
    }
    return {
        "no credentials": web.anonymous(),
        "a revoked token's session": session,
        "a link as a cookie": web.anonymous(cookies={web.site.session.name: link}),
        **{k: web.anonymous(headers={"Authorization": f"Bearer {v}"}) for k, v in secrets.items()},
    }


@pytest.mark.long
@pytest.mark.timeout(900)  # Every route, for every kind of caller.
async def test_each_route_admits_exactly_those_whom_the_table_names(web, case):
    callers = [(name, None, http) for name, http in (await strangers(web)).items()]
    for role in ROLES:
        browser = await web.browser(role)
        browser.headers["X-CSRF-Token"] = browser.csrf
        callers += [(f"{role}'s token", role, await web.bearer(role))]
        callers += [(f"{role}'s browser", role, browser)]
    wrong = []
    for method, path in routes(web.app):
        who = expected(method, path)
        for name, role, http in callers if who != LINK else ():
            allowed = who == ANYONE or role in who
            # Those who may change a case are given one that does not exist.
            target = NO_CASE if allowed and method != "GET" else case.case
            ui = {"Origin": web.site.ui_origin} if path.startswith("/codec") else {}
            response = await http.request(method, filled(path, target), headers=ui)
            got, wanted = refusal(response), None if allowed else 403 if role else 401
            if (method, path) == ("POST", "/sign-out") and role:
                got = (
                    None
                    if response.status_code == 303 and "set-cookie" in response.headers
                    else got
                )
            if who == ANYONE and got == 403:
                got = None  # A sign-in that failed for want of a secret.
            leaked = SECRET in response.text and not (role and allowed)
            if got != wanted or leaked or response.status_code >= 500:
                wrong.append(f"{method} {path} with {name}: {response.status_code}")
    assert wrong == []
    assert (await web.client.show(case.case)).head == case.head


async def test_no_cookie_changes_anything_without_its_own_csrf_token(web, case):
    browser, other = await web.browser("admin"), await web.browser("admin")
    for method, path in routes(web.app):
        if method != "GET" and expected(method, path) not in (ANYONE, LINK):
            url = filled(path, case.case)
            attempts = [
                await browser.request(method, url),
                await browser.request(method, url, data={"csrf": other.csrf}),
                await browser.request(method, url, headers={"X-CSRF-Token": "\xe9".encode()}),
                await browser.request(
                    method,
                    url,
                    data={"csrf": browser.csrf},
                    headers={"Origin": "http://127.0.0.1:9"},
                ),
            ]
            assert [each.status_code for each in attempts] == [403] * 4, f"{method} {path}"
    assert (await web.client.show(case.case)).head == case.head


async def test_a_link_opens_its_own_case_and_only_while_it_lasts(web, case):
    revoked = (await web.link(case.case)).removeprefix("/r/")
    await web.client.revoke_links(case.case)
    expired, _ = web.site.catalog.tokens.create_link(case.case, PAST)
    other = (await web.link((await web.client.start(rubric())).case)).removeprefix("/r/")
    useless = (revoked, expired, "orl_guess", case.case, await web.token("admin"))
    anonymous, admin = web.anonymous(), await web.browser("admin")
    linked = [pair for pair in routes(web.app) if expected(*pair) == LINK]
    assert linked
    for method, path in linked:
        for http, token in [*((anonymous, each) for each in useless), (admin, revoked)]:
            response = await http.request(method, filled(path, case.case, token))
            assert (response.status_code, SECRET in response.text) == (404, False), path
        url = filled(path, case.case, other)
        response = await anonymous.request(method, url, params={"case": case.case})
        assert response.status_code < 500, path
        assert SECRET not in response.text, path
    assert (await web.client.show(case.case)).head == case.head


def test_a_route_that_declares_no_access_is_never_served(client, monkeypatch):
    careless = APIRouter()
    careless.get("/careless")(lambda: "open")
    monkeypatch.setattr(api, "routers", [careless])
    with pytest.raises(TypeError, match="/v1/careless must depend on"):
        create_app(client)
