import asyncio
import base64
import json
import time
from pathlib import Path

import pytest

from onrecord.catalog.versions import Candidate
from onrecord.client.inputs import Text
from onrecord.errors import UnavailableError, UnconfirmedError
from onrecord.web.problems import _KINDS
from onrecord.web.site import Site
from tests.support.cases import eventually, reply_from, rubric

WAIT = {"wait": 60}


def inline(*criteria, **fields):
    return rubric(*criteria, **fields).model_dump(mode="json", exclude_defaults=True)


def text(words, **more):
    return {"type": "text", "text": words, **more}


@pytest.fixture
async def api(web):
    return await web.bearer("integrator", name="Helpdesk")


async def start(api, **body):
    response = await api.post("/v1/cases", json={"rubric": inline(), **body}, params=WAIT)
    assert response.status_code == 202, response.text
    return response.headers["location"], response.json()


def blocked(assessor):
    """Holds the next assessment until the event that this returns is set."""
    release = asyncio.Event()

    async def slowly(request):
        await release.wait()
        return reply_from(request)

    assessor.script.append(slowly)
    return release


async def test_an_interview_runs_from_start_to_finish(api):
    url, case = await start(api, evidence=[text("order: A-17")])
    assert case["question"]["criterion"] == "item"
    case = (await api.post(f"{url}/answers", json={"text": "item: a cup"}, params=WAIT)).json()
    correction = {"corrects": case["evidence"][-1]["id"], "text": "item: a kettle"}
    case = (await api.post(f"{url}/corrections", json=correction, params=WAIT)).json()
    assert case["criteria"]["item"]["quotes"][0]["text"] == "item: a kettle"
    case = (await api.post(f"{url}/skip", params=WAIT)).json()
    assert (case["outcome"], case["gaps"]) == ("incomplete", ["reason"])
    late = await api.post(f"{url}/answers", json={"text": "reason: broken"})
    assert (late.status_code, late.json()["type"]) == (409, "urn:onrecord:problem:closed")
    assert (await api.get(f"{url}/handoff")).json()["gaps"] == ["reason"]


async def test_an_answer_is_acknowledged_before_the_model_replies(api, assessor):
    url, _ = await start(api)
    release = blocked(assessor)
    try:
        response = await api.post(f"{url}/answers", json={"text": "order: A-17"})
        assert (response.status_code, response.json()["status"]) == (202, "working")
        assert (await api.get(url, params={"wait": 0.2})).json()["status"] == "working"
        polling = asyncio.create_task(api.get(url, params=WAIT))
    finally:
        release.set()
    assert (await polling).json()["question"]["criterion"] == "item"


async def test_a_start_is_acknowledged_before_the_model_replies(api, assessor):
    release = blocked(assessor)
    try:
        response = await api.post("/v1/cases", json={"rubric": inline(), "evidence": [text("hi")]})
        assert (response.status_code, response.json()["status"]) == (202, "working")
    finally:
        release.set()
    assert (await api.get(response.headers["location"], params=WAIT)).json()["status"] == "waiting"


async def test_a_poll_with_a_head_waits_for_the_next_change(api):
    url, case = await start(api)
    polling = asyncio.create_task(api.get(url, params={**WAIT, "after": case["head"]}))
    await asyncio.sleep(0.3)
    assert not polling.done()
    await api.post(f"{url}/request-person")
    assert (await polling).json()["outcome"] == "escalated"


@pytest.mark.parametrize("by_header", [False, True])
async def test_duplicates_count_once(api, by_header):
    id = f"ticket-{time.time_ns()}"

    def thrice(url, field, **body):
        keyed = {"headers": {"Idempotency-Key": id}} if by_header else {}
        body = body if by_header else {**body, field: id}
        return asyncio.gather(*(api.post(url, json=body, params=WAIT, **keyed) for _ in range(3)))

    (url,) = {r.headers["location"] for r in await thrice("/v1/cases", "key", rubric=inline())}
    answers = await thrice(f"{url}/answers", "message_id", text="order: A-17")
    assert [each.status_code for each in answers] == [202] * 3
    case = (await api.get(url, params=WAIT)).json()
    assert (len(case["evidence"]), case["questions_asked"]) == (1, 2)
    reused = await thrice(f"{url}/answers", "message_id", text="something else")
    assert {each.status_code for each in reused} <= {409, 422}


async def test_files_come_as_base64_or_as_uploads(api):
    encoded = base64.b64encode(b"order: A-17").decode()
    url, _ = await start(api, evidence=[{"type": "file", "name": "a.txt", "base64": encoded}])
    files = [("files", ("../../etc/b.txt", b"item: a cup")), ("files", ("c.txt", b"reason: late"))]
    response = await api.post(f"{url}/files", files=files, data={"internal": "true"}, params=WAIT)
    case = response.json()
    assert case["outcome"] == "complete"
    assert [each["internal"] for each in case["evidence"]] == [False, True, True]


async def test_no_request_can_name_a_file_on_the_server(api, tmp_path, monkeypatch):
    file = tmp_path / "career-profile"
    file.write_text("name: planted\ncriteria: [{id: a, text: A.}]")
    monkeypatch.chdir(tmp_path)
    for body, status in [
        ({"rubric": str(file)}, 404),
        ({"rubric": inline(), "evidence": [str(file)]}, 422),
        ({"rubric": inline(), "evidence": [{"type": "url", "url": str(file)}]}, 422),
        ({"rubric": inline(), "evidence": [{"type": "url", "url": file.as_uri()}]}, 422),
        ({"rubric": inline(), "model": f"local:{tmp_path}"}, 422),
    ]:
        assert (await api.post("/v1/cases", json=body)).status_code == status, body
    assert (await api.get("/v1/rubrics/career-profile")).json()["name"] == "career-profile"


async def test_a_name_means_the_live_version(web, api):
    versions, name = web.site.catalog.versions, f"published-{time.time_ns()}"
    for criterion in ("first", "second"):
        versions.add(Candidate(rubric=rubric(criterion, name=name), source="", author="Ann"))
    assert (await api.post("/v1/cases", json={"rubric": name})).status_code == 404
    versions.promote(name, 1, "Ann")
    assert list((await start(api, rubric=name))[1]["criteria"]) == ["first"]
    assert list((await start(api, rubric=f"{name}@2"))[1]["criteria"]) == ["second"]
    listed = {"name": name, "shipped": False, "live": 1, "latest": 2}
    assert listed in (await api.get("/v1/rubrics")).json()
    assert (await api.post("/v1/cases", json={"rubric": inline(name=name)})).status_code == 403
    await start(api, rubric=inline("first", name=name))


async def test_an_integrator_takes_a_shipped_name_only_for_the_same_rubric(api):
    for name in ("career-profile", "Career-Profile"):
        response = await api.post("/v1/cases", json={"rubric": inline(name=name)})
        assert (response.status_code, "takes its name" in response.text) == (403, True)
    await start(api, rubric=(await api.get("/v1/rubrics/career-profile")).json())


@pytest.mark.parametrize(
    "powerful",
    [
        inline({"id": "order", "actions": {"not_observed": [{"tool": "refund"}]}}),
        inline(retention="50y"),
    ],
)
async def test_an_integrator_cannot_write_itself_more_power(api, powerful):
    response = await api.post("/v1/cases", json={"rubric": powerful})
    assert response.status_code == 403
    assert "must be published" in response.json()["detail"]


async def test_errors_are_problems_that_name_the_fault(api):
    response = await api.post(
        "/v1/cases", json={"rubric": inline(), "evidence": [{"type": "text"}]}
    )
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["errors"][0]["where"] == "body.evidence.0.text.text"
    weightless = {"name": "x", "criteria": [{"id": "a", "text": "A.", "weight": -1}]}
    problem = (await api.post("/v1/cases", json={"rubric": weightless})).json()
    assert (problem["status"], problem["type"]) == (422, "urn:onrecord:problem:bad-rubric")
    assert "weight" in problem["detail"]
    assert (await api.get("/v1/nothing")).json()["status"] == 404


async def test_pages_of_the_list_neither_skip_nor_repeat(api):
    name = f"paged-{time.time_ns()}"
    started = [(await start(api, rubric=inline(name=name)))[1]["case"] for _ in range(3)]

    async def all_listed():
        return len((await api.get("/v1/cases", params={"rubric": name})).json()["items"]) == 3

    await eventually(all_listed)
    query = {"rubric": name, "limit": 2}
    first = (await api.get("/v1/cases", params=query)).json()
    second = (await api.get("/v1/cases", params={**query, "cursor": first["cursor"]})).json()
    assert [row["case"] for row in first["items"] + second["items"]] == started[::-1]
    assert second["cursor"] is None


async def test_an_approval_carries_the_authenticated_name(web):
    gated = rubric(approval={"questions": True, "approvers": ["Bo Example"]})
    case = await web.client.start(gated)
    url, seen = f"/v1/cases/{case.case}/approve", {"approval": case.approval.id}
    ann, bo = await web.bearer("approver"), await web.bearer("approver", name="Bo Example")
    assert (await ann.post(url, json={**seen, "by": "Bo Example"})).status_code == 422
    assert (await ann.post(url, json=seen)).status_code == 409
    assert (await bo.post(url, json=seen, params=WAIT)).json()["status"] == "waiting"
    assert "Bo Example" in (await bo.get(f"/v1/cases/{case.case}/explain")).text


async def test_an_operator_steers_under_their_own_name(web):
    case = await web.client.start(rubric())
    url, operator = f"/v1/cases/{case.case}", await web.bearer("operator", name="Cy Example")
    assert (await operator.post(f"{url}/take-over")).json()["taken_over_by"] == "Cy Example"
    assert (await operator.post(f"{url}/hand-back")).json()["taken_over_by"] is None
    extended = await operator.post(f"{url}/extend", json={"duration": "3d"})
    assert extended.status_code == 200
    assert ((await web.client.show(case.case)).deadline - case.deadline).days == 3
    assert (await operator.post(f"{url}/resend")).json() == {"resent": 0}
    assert (await operator.post(f"{url}/cancel")).json()["outcome"] == "cancelled"


async def test_reads_of_evidence_are_logged_and_polling_does_not_bury_them(web):
    case = await web.client.start(rubric(), evidence=Text("order: A-17"))
    url, auditor = f"/v1/cases/{case.case}", await web.bearer("auditor", name="Di Example")
    for _ in range(3):
        await auditor.get(url)
    item = await auditor.get(f"{url}/evidence/{case.evidence[0].id}")
    assert item.json()["content"]["text"] == "order: A-17"
    log = (await auditor.get("/v1/access-log", params={"case": case.case})).json()["items"]
    assert [(each["name"], each["action"]) for each in log] == [
        ("Di Example", "GET /v1/cases/{case}/evidence/{id}"),
        ("Di Example", "GET /v1/cases/{case}"),
    ]


async def test_links_are_made_listed_and_revoked(web, api):
    url, case = await start(api)
    secret = (await api.post(f"{url}/links", json={"expires": "1h"})).json()["url"].split("/r/")[1]
    assert await web.site.linked_case(secret) == case["case"]
    listed = await api.get(f"{url}/links")
    assert (len(listed.json()), secret in listed.text) == (1, False)
    assert (await api.delete(f"{url}/links")).json() == {"revoked": 1}
    assert await web.site.linked_case(secret) is None


@pytest.mark.parametrize("awkward", ["\ud800", "a\0b", " "], ids=["surrogate", "nul", "blank"])
async def test_awkward_text_in_any_field_is_never_a_server_error(web, awkward):
    admin, url = await web.bearer("admin"), f"/v1/cases/{(await web.client.start(rubric())).case}"
    starts = ("rubric", "key", "subject", "variant", "model", "email")
    bodies = [
        *(("/v1/cases", {"rubric": inline(), field: awkward}) for field in starts),
        ("/v1/cases", {"rubric": inline(), "context": {awkward: awkward}, awkward: 1}),
        ("/v1/cases", {"rubric": {**inline(), "title": awkward, awkward: awkward}}),
        *(
            (f"{url}/answers", {"text": "a", f: awkward})
            for f in ("text", "question", "message_id")
        ),
        (f"{url}/corrections", {"text": "a", "corrects": awkward}),
        (f"{url}/skip", {"question": awkward}),
        (f"{url}/evidence", {"evidence": [text("b", name=awkward)], "replaces": awkward}),
        (f"{url}/evidence", {"evidence": [{"type": "file", "name": "a", "base64": awkward}]}),
        (f"{url}/pin", {"criterion": awkward}),
        (f"{url}/extend", {"duration": awkward}),
        (f"{url}/cancel", {"reason": awkward}),
    ]
    for path, body in bodies:
        as_json = {"Content-Type": "application/json"}
        response = await admin.post(path, content=json.dumps(body), headers=as_json)
        assert response.status_code < 500, ascii((path, body))


async def test_extreme_values_are_never_a_server_error(web):
    admin, url = await web.bearer("admin"), f"/v1/cases/{(await web.client.start(rubric())).case}"
    for path in (
        "/v1/stats?since=0001-01-01T00:00:00%2B23:00",
        "/v1/stats?since=9999-12-31T23:59:59-23:00&rubric=%00",
        "/v1/cases?subject=%00&search=%ff&rubric=%00",
        "/v1/access-log?name=%00&case=",
        "/v1/rubrics/%00@999999999",
        f"{url}?wait=nan",
        f"{url}/seen?snapshot={10**30}",
        f"{url}/evidence/%00",
    ):
        assert (await admin.get(path)).status_code < 500, path
    for depth in (200, 900, 100_000):
        nested = '{"rubric": {"name": ' + "[" * depth + "]" * depth + "}}"
        as_json = {"Content-Type": "application/json"}
        assert (await admin.post("/v1/cases", content=nested, headers=as_json)).status_code < 500


async def test_a_filter_by_key_is_refused_and_other_unknown_parameters_are_ignored(api):
    response = await api.get("/v1/cases", params={"key": "T-1"})
    assert response.status_code == 422
    assert "is not a filter" in response.text and "search" in response.text
    assert (await api.get("/v1/cases", params={"search": "T-1", "nonce": 1})).status_code == 200


@pytest.mark.parametrize("error", [UnavailableError("Down."), UnconfirmedError("It counts once.")])
async def test_an_unconfirmed_message_is_explained_once(client, error):
    async def send(wait):
        if not wait:
            raise error
        await asyncio.Event().wait()

    with pytest.raises(UnconfirmedError) as raised:
        await Site(client).sent(send, 0.01)
    assert str(raised.value).count("counts once") == 1


def test_the_manual_names_every_type_of_problem():
    page = (Path(__file__).parents[2] / "docs/integrating.md").read_text()
    assert [name for _, name, _ in _KINDS.values() if f"`{name}`" not in page] == []
