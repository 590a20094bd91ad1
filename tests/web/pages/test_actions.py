"""What the pages and the API say of a staff action is what happened."""

import secrets
from datetime import timedelta
from types import SimpleNamespace

import pytest
from selectolax.lexbor import LexborHTMLParser as Html

from onrecord import Client, PythonTool, Text
from tests.support.cases import ScriptedAssessor, eventually, own_queue, rubric, running_worker
from tests.support.web import in_process

SCREENING = rubric("order", decision={"pass": 0.7, "reject": 0.4})


def form_of(page, ending):
    form = Html(page.text).css_first(f'main form[action$="{ending}"]')
    hidden = form.css('input[type="hidden"]')
    return form.attributes["action"], {
        e.attributes["name"]: e.attributes["value"] or "" for e in hidden
    }


async def press(http, page, ending, **typed):
    action, fields = form_of(page, ending)
    return await http.post(action, data=fields | typed, follow_redirects=True)


def banner(page):
    return " ".join(each.text() for each in Html(page.text).css("main > .notice[role]"))


async def test_one_approver_is_told_that_they_confirmed_and_the_other_who_did(web, client):
    subject = secrets.token_hex(4)
    case = await client.screen(SCREENING, Text("order negative: none"), subject=subject)
    here = f"/cases/{case.case}"
    ann, bo = [await web.browser("approver", name=name) for name in ("Ann", "Bo")]

    async def listed():
        tab = await ann.get("/cases", params={"view": "awaiting_approval", "q": subject})
        return case.case in tab.text

    await eventually(listed)
    hers, his = await ann.get(here), await bo.get(here)
    for _ in range(2):
        assert (
            banner(await press(ann, hers, "/approve"))
            == "The rejection is confirmed, in your name."
        )
    late = await press(bo, his, "/approve")
    assert late.status_code == 409 and "Not done." in banner(late) and "Ann, at" in banner(late)
    assert banner(await ann.get(here)) == ""


async def test_an_address_cannot_raise_a_banner(web, client):
    case, http = await client.start(rubric()), await web.browser("admin")
    for path in (f"/cases/{case.case}", "/approvals"):
        assert banner(await http.get(path, params={"done": "approved"})) == ""


async def test_a_form_counts_once_and_an_old_page_changes_nothing(web, client):
    case, http = await client.start(rubric()), await web.browser("admin")
    page = await http.get(f"/cases/{case.case}")
    for _ in range(2):
        assert (
            banner(await press(http, page, "/extend", duration="2d")) == "The deadline was moved."
        )
        await press(http, page, "/links")
    assert (await client.show(case.case)).deadline - case.deadline == timedelta(days=2)
    assert len(await client.links(case.case)) == 1

    await client.request_person(case.case)
    for ending in ("/take-over", "/cancel"):
        stale = await press(http, page, ending)
        assert stale.status_code == 409 and "It has closed. Escalated" in banner(stale)
    unstamped = await http.post(f"/cases/{case.case}/cancel", data={"csrf": http.csrf})
    assert "already closed as escalated" in banner(unstamped)


async def test_an_old_page_does_not_release_a_newer_hold(web, client):
    case, http = await client.start(rubric()), await web.browser("admin")
    await client.hold(case.case, by="Ann")
    page = await http.get(f"/cases/{case.case}")
    await client.release(case.case, by="Ann")
    await client.hold(case.case, by="Bo")
    assert "Bo, at" in banner(await press(http, page, "/release"))
    assert (await client.show(case.case)).held


@pytest.fixture
async def alone(deployment, monkeypatch):
    for module in ("pages.steering", "api.steering"):
        monkeypatch.setattr(f"onrecord.web.{module}.ACTION_SECONDS", 1)
    async with await Client.connect(own_queue(deployment)) as client, in_process(client) as web:
        yield web


async def test_with_no_worker_a_page_and_the_api_say_pending_and_later_done(alone):
    client, http, api = alone.client, await alone.browser("admin"), await alone.bearer("admin")
    async with running_worker(client.settings, ScriptedAssessor()):
        case = await client.start(rubric())
    pending = await press(http, await http.get(f"/cases/{case.case}"), "/take-over")
    assert pending.status_code == 202 and banner(pending).startswith("Accepted, and not in effect")
    path, body = f"/v1/cases/{case.case}/extend", {"duration": "1d"}
    accepted = await api.post(path, json=body)
    assert (accepted.status_code, accepted.json()["action"]) == (202, "pending")

    async with running_worker(client.settings, ScriptedAssessor()):
        await client.wait(case.case)
        assert "You have taken this case over" in banner(await press(http, pending, "/take-over"))
        done = await api.post(path, json=body | {"message_id": accepted.json()["message_id"]})
        assert (done.status_code, done.json()["action"]) == (200, "done")
        stale = await api.post(f"/v1/cases/{case.case}/cancel", json={"seen": case.head})
        assert stale.json()["type"].endswith(":stale")
        cancels = [await api.post(f"/v1/cases/{case.case}/cancel") for _ in range(2)]
    assert [each.json()["action"] for each in cancels] == ["done", "unchanged"]
    assert (await client.show(case.case)).deadline - case.deadline == timedelta(days=1)


@pytest.mark.parametrize("policy", [1, 2])
async def test_an_approved_action_that_fails_is_shown_everywhere(alone, monkeypatch, policy):
    def rollback():
        raise RuntimeError("the cluster said no")

    monkeypatch.setattr("onrecord.client.terms.LATEST", SimpleNamespace(version=policy))
    client, http, name = alone.client, await alone.browser("admin"), f"r{secrets.token_hex(4)}"
    risky = rubric({"id": "cause", "actions": {"sufficient": [{"tool": "rollback"}]}}, name=name)
    tools = {"rollback": PythonTool(rollback, irreversible=True, approvers=("Ann Example",))}
    async with running_worker(client.settings, ScriptedAssessor(), tools):
        case = await client.start(risky, evidence=Text("cause: the deploy"))
        page = await press(http, await http.get(f"/cases/{case.case}"), "/approve")

        async def counted():
            return (await client.stats(rubric=name)).failed_actions

        assert await eventually(counted) == 1
    assert banner(page).endswith("The action then failed.")
    assert "Action failed" in page.text and not Html(page.text).css("header .badge.good")
    assert "call of rollback failed" in (await client.handoff(case.case)).markdown()
    dashboard = await http.get("/dashboard", params={"rubric": name})
    assert "1 approved action failed" in banner(dashboard)
    cases = Html(dashboard.text).css_first(".notice.bad a").attributes["href"]
    assert case.case in (await http.get(cases)).text


async def test_with_no_worker_nothing_is_said_to_be_judged(alone, monkeypatch):
    monkeypatch.setattr("onrecord.web.pages.judging._PATIENCE", 0)
    judgement = await alone.client.judge(rubric(), Text("order: A-17"), wait=False)
    page = (await (await alone.browser("admin")).get(f"/judgements/{judgement.case}")).text
    assert "no worker has got to it yet" in page and "Judged by" not in page
