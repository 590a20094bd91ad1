"""Whoever reads the log can tell what happened from what was only tried."""

import re

import pytest

from onrecord.errors import UnavailableError
from tests.support.cases import rubric


async def logged(web, case):
    items = (await web.client.access_log(case=case)).items[::-1]
    return [(each.action.rpartition("/")[2], each.outcome, each.status) for each in items]


@pytest.fixture
async def case(client):
    return (await client.start(rubric())).case


@pytest.mark.usefixtures("prompt_erasure")
async def test_the_api_logs_refused_erasures_apart_from_the_real_one(web, case):
    admin, operator, url = (
        await web.bearer("admin"),
        await web.bearer("operator"),
        f"/v1/cases/{case}",
    )
    await operator.post(f"{url}/erase")
    await admin.post(f"{url}/hold")
    await admin.post(f"{url}/erase")
    await admin.post(f"{url}/release")
    erased = await admin.post(f"{url}/erase")

    *tried, real = await logged(web, case)
    assert tried == [
        ("erase", "refused", 403),
        ("hold", "done", 200),
        ("erase", "refused", 409),
        ("release", "done", 200),
    ]
    assert real == (
        "erase",
        "accepted" if erased.status_code == 202 else "done",
        erased.status_code,
    )
    listed = (await admin.get("/v1/access-log", params={"case": case})).json()["items"]
    assert (listed[-1]["outcome"], listed[-1]["status"]) == ("refused", 403)


async def test_the_api_logs_a_refused_approval_apart_from_the_real_one(web):
    case = (await web.client.start(rubric(approval={"questions": True, "approvers": ["Bo"]}))).case
    for name in ("Ann Example", "Bo"):
        await (await web.bearer("approver", name=name)).post(f"/v1/cases/{case}/approve")
    refused, real = await logged(web, case)
    assert (refused, real) == (("approve", "refused", 409), ("approve", "accepted", 202))


async def test_the_pages_log_and_show_what_was_refused(web, case):
    admin = await web.browser("admin")
    await admin.post(f"/cases/{case}/approve", data={"csrf": admin.csrf})
    await admin.post(f"/cases/{case}/erase", data={"csrf": admin.csrf, "confirm": "no"})
    await admin.post(f"/cases/{case}/hold", data={"csrf": "stale"})
    await admin.post(f"/cases/{case}/verify", data={"csrf": admin.csrf})

    outcomes = [outcome for _, outcome, _ in await logged(web, case)]
    assert outcomes == ["refused", "refused", "refused", "done"]
    page = (await admin.get("/access-log", params={"q": case})).text
    assert re.findall(r'class="badge \w*">(\w+)', page) == ["Done", *["Refused"] * 3]


async def test_a_read_that_failed_does_not_hide_the_next_one(web, case, monkeypatch):
    async def down(*_):
        raise UnavailableError("the store does not answer")

    api = await web.bearer("auditor")
    with monkeypatch.context() as patch:
        patch.setattr(web.site, "settle", down)
        await api.get(f"/v1/cases/{case}")
    for _ in range(3):
        await api.get(f"/v1/cases/{case}")
    assert await logged(web, case) == [("{case}", "error", 503), ("{case}", "done", 200)]


async def test_an_outcome_that_cannot_be_logged_does_not_change_the_answer(web, case, monkeypatch):
    def down(*_):
        raise UnavailableError("the database does not answer")

    monkeypatch.setattr(web.site.catalog.access_log, "conclude", down)
    response = await (await web.bearer("admin")).post(f"/v1/cases/{case}/hold")
    assert response.json() == {"held": True}
    assert await logged(web, case) == [("hold", None, None)]
