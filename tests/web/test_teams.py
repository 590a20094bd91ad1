"""Every route, as an admin of another team, who must learn nothing and change nothing."""

import secrets
from types import SimpleNamespace

import pytest
from fastapi import APIRouter
from google.protobuf.json_format import MessageToDict

from onrecord.catalog.suggestions import Proposal
from onrecord.client.inputs import Text
from onrecord.record.removals import new_removal
from onrecord.rubrics.loading import dump_rubric
from onrecord.web import api
from onrecord.web.access import requires
from onrecord.web.app import create_app
from onrecord.web.teams import FILTERED, WHOLE_DEPLOYMENT, is_limited
from tests.support.cases import eventually, rubric
from tests.support.web import in_process, prompt_erasure  # noqa: F401
from tests.web.test_walk import ANYONE, LINK, expected, routes

UI = "http://127.0.0.1:8233"


def guarded(app):
    return [pair for pair in routes(app) if expected(*pair) not in (ANYONE, LINK)]


@pytest.fixture
async def web(client):
    async with in_process(client, web_requests_per_minute=10**6, temporal_ui_url=UI) as served:
        yield served


async def member(web, *rubrics):
    secret, _ = await web.client.create_token("Bo Example", ["admin"], rubrics=rubrics)
    return web.anonymous(headers={"Authorization": f"Bearer {secret}", "Origin": UI})


def named(name, **fields):
    return rubric(**fields).model_copy(update={"name": name})


def nothing():
    """Names and ids of the same shapes as a team's, which nothing has."""
    hex = secrets.token_hex
    return SimpleNamespace(
        name=f"team-{hex(4)}",
        case=f"case-{hex(12)}",
        subject=f"{hex(4)}@example.com",
        stream=f"bot-{hex(4)}",
        suggestion=f"suggestion-{hex(6)}",
        removal=new_removal("erasure", ()).id,
    )


async def a_team(client):
    """One of everything that a team can have. `said` is in all of its text."""
    team, catalog = nothing(), client.services.catalog
    team.said = f"said-{secrets.token_hex(4)}"
    own = named(team.name).model_copy(update={"title": team.said})
    await client.propose(dump_rubric(own), by=team.said)
    await client.promote(team.name, 1, by=team.said)
    evidence = Text(f"order: {team.said}", team.said)
    team.case = (await client.start(team.name, evidence=evidence, subject=team.subject)).case
    await client.pin_stream(team.stream, team.name, by=team.said)
    team.judged = (await client.send_to_stream(team.stream, evidence)).case
    team.erased = (await client.start(team.name, subject=team.subject)).case
    await eventually(lambda: _indexed(client, team.name, 3))
    erasures = client.services.erasures
    plan = await erasures.plan_erasure(team.erased)
    team.removal = (await erasures.order_erasure(plan, by=team.said, reason=team.said)).id
    found = Proposal(rubric=team.name, digest="", kind="k", wording=team.said, cases=(team.case,))
    team.suggestion = catalog.suggestions.add(found).id
    catalog.access_log.append(team.said, "GET /cases/{case}", team.case)
    return team


async def _indexed(client, name, count):
    return len((await client.cases(rubric=name)).items) == count


async def ask(http, method, path, about):
    """Names the team's things wherever a route might look: path, query, JSON and form."""
    id = about.removal if "removals" in path else about.suggestion
    values = {"case": about.case, "name": about.name, "id": id, "stream:path": about.stream}
    for parameter in (part[1:-1] for part in path.split("/") if part.startswith("{")):
        path = path.replace(f"{{{parameter}}}", values.get(parameter, "1"))
    if method == "GET":
        queries = [{}, {"rubric": about.name}, {"case": about.case}, {"subject": about.subject}]
        queries += [{key: about.subject} for key in ("q", "search")]
        queries += [{key: about.case} for key in ("q", "search")]
        wanted = queries[:1] if about.case in path or about.name in path else queries
        return [await http.get(path, params=each) for each in wanted]
    if about.case in path or about.name in path:
        return [await http.request(method, path)]
    if path.startswith("/v1/"):
        evidence = {"evidence": [{"type": "text", "text": "order: 1"}]}
        inline = named(about.name).model_dump(mode="json", by_alias=True, exclude_defaults=True)
        bodies = [evidence, {"rubric": about.name, **evidence}, {"rubric": inline, **evidence}]
        bodies += [{"subject": about.subject}, {"rubric": "ours", "case": about.case}]
        return [await http.request(method, path, json=each) for each in bodies]
    form = {"rubric": about.name, "subject": about.subject, "stream": about.stream}
    form |= {"source": dump_rubric(named(about.name)), "sample": "order: 1"}
    forms = [form, {"rubric": "ours", "of": about.case}]
    return [await http.request(method, path, data=each) for each in forms]


def blanked(response, about):
    """Without what the caller sent, and the random ids of forms."""
    text = response.text.replace("%40", "@")
    for field, value in vars(about).items():
        text = text.replace(value, field)
    return response.status_code, [line for line in text.splitlines() if "hidden" not in line]


async def test_every_route_says_how_it_is_limited(web):
    actions = {f"{method} {path}" for method, path in guarded(web.app)}
    unsaid = {each for each in actions - WHOLE_DEPLOYMENT if not is_limited(each)}
    assert not unsaid, "add these to FILTERED in onrecord/web/teams.py"
    assert actions >= FILTERED


@pytest.mark.long
async def test_a_route_that_does_not_say_refuses_a_limited_caller(client, monkeypatch):
    careless = APIRouter()
    careless.get("/careless", dependencies=[requires("read")])(lambda: "every case")
    monkeypatch.setattr(api, "routers", [careless])
    monkeypatch.setattr("tests.support.web._idle_apps", [create_app(client)])
    async with in_process(client) as web:
        assert (await (await web.bearer("admin")).get("/v1/careless")).status_code == 200
        assert (await (await member(web, "ours")).get("/v1/careless")).status_code == 403


@pytest.mark.long
@pytest.mark.timeout(600)
async def test_another_team_cannot_tell_what_exists_from_what_does_not(web):
    client = web.client
    await client.propose(dump_rubric(named("ours")), by="Bo Example")
    await client.promote("ours", 1, by="Bo Example")
    theirs, absent = await a_team(client), nothing()
    private = [theirs.said, theirs.judged, theirs.erased]
    before = await client.show(theirs.case), await client.versions(theirs.name)
    outsider, wrong = await member(web, "ours", "our-*"), []
    for method, path in guarded(web.app):
        real, unreal = [await ask(outsider, method, path, each) for each in (theirs, absent)]
        for one, other in zip(real, unreal, strict=True):
            sent = f"{one.request.url} {one.request.content}".replace("%40", "@")
            unsent = [value for value in vars(theirs).values() if value not in sent]
            if one.status_code >= 500 or any(each in one.text for each in private + unsent):
                wrong.append(f"{method} {one.request.url} tells: {one.status_code}")
            elif blanked(one, theirs) != blanked(other, absent):
                wrong.append(f"{method} {one.request.url} differs: {one.status_code}")
        if "{case}" in path:
            erased = SimpleNamespace(**vars(absent) | {"case": theirs.erased})
            (gone,) = await ask(outsider, method, path, erased)
            if {real[0].status_code, gone.status_code} != {404}:
                wrong.append(f"{method} {path} finds it: {real[0].status_code} {gone.status_code}")
    assert wrong == []
    assert (await client.show(theirs.case), await client.versions(theirs.name)) == before
    assert (await client.stream(theirs.stream)).pinned.rubric == theirs.name
    assert [each.status for each in await client.suggestions(theirs.name)] == ["open"]
    assert (await outsider.get("/v1/stats")).json()["cases"]["total"] == 0


@pytest.mark.long
@pytest.mark.timeout(600)
async def test_a_team_reads_its_own_as_someone_with_no_limit_does(web):
    ours = await a_team(web.client)
    insider, admin = await member(web, f"{ours.name[:-1]}*"), await web.bearer("admin")
    for method, path in guarded(web.app):
        if method == "GET" and f"GET {path}" not in WHOLE_DEPLOYMENT:
            limited, whole = [(await ask(http, method, path, ours))[0] for http in (insider, admin)]
            assert limited.status_code == whole.status_code, path
    for path, shown in {
        "/v1/cases": ours.case,
        f"/cases?q={ours.subject}": ours.case,
        "/v1/rubrics": ours.name,
        "/v1/streams": ours.stream,
        "/v1/suggestions": ours.suggestion,
        "/v1/access-log": ours.said,
        f"/v1/removals/{ours.removal}": ours.erased,
        f"/cases/{ours.erased}": ours.said,
    }.items():
        assert shown in (await insider.get(path)).text, path
    started = await insider.post("/v1/cases", json={"rubric": ours.name})
    assert (await insider.get(started.headers["location"])).status_code == 200
    assert (await insider.get("/metrics")).status_code == 403


@pytest.mark.long
async def test_the_codec_decrypts_only_the_team_s_payloads(web):
    case = (await web.client.start(named("our-codec"), subject="Ann Example")).case
    event = await anext((await web.client.services.connection.handle(case)).fetch_history_events())
    sealed = event.workflow_execution_started_event_attributes.input

    async def decoded(*rubrics):
        http = await member(web, *rubrics)
        return (await http.post("/codec/decode", json=MessageToDict(sealed))).json()

    ours, theirs = await decoded("our-*"), await decoded("other")
    sealed.payloads[0].metadata["onrecord-case"] = nothing().case.encode()
    assert ours != theirs == await decoded("other")


@pytest.mark.long
@pytest.mark.usefixtures("prompt_erasure")
async def test_a_team_erases_no_copy_that_is_another_s_and_is_not_told_its_id(web):
    client, name = web.client, nothing().name
    case = (await client.judge(named(name), Text("order: 1"))).case
    await client.rejudge(case, rubric=named(f"{name}-other"))
    copy = (await client.plan_erasure(case)).cases[1]
    http = await member(web, name)
    plan, page = [
        await http.get(p) for p in (f"/v1/cases/{case}/erasure-plan", f"/cases/{case}/erase")
    ]
    refused = await http.post(f"/v1/cases/{case}/erase")
    assert (plan.json()["beyond_team"], refused.status_code) == (True, 403)
    assert copy not in plan.text + page.text + refused.text
    both = await member(web, f"{name}*")
    assert (await both.post(f"/v1/cases/{case}/erase")).json()["erased"] == [case, copy]
