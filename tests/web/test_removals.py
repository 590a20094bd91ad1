"""Erasing through the API and the pages, while no worker carries it out."""

import pytest

from onrecord import Client, Text
from tests.support.cases import own_queue, rubric
from tests.support.web import in_process

pytestmark = pytest.mark.usefixtures("prompt_erasure")


@pytest.fixture
async def unserved(client, monkeypatch):
    monkeypatch.setattr("onrecord.client.removals.PATIENCE_SECONDS", 0)
    async with await Client.connect(own_queue(client.settings)) as own, in_process(own) as web:
        yield web


@pytest.fixture
async def family(client):
    first = (await client.start(rubric("order"), evidence=Text("order: A-17"))).case
    return first, (await client.add(first, Text("More."))).case


async def test_the_api_accepts_an_erasure_and_shows_its_progress(unserved, family):
    (first, linked), admin = family, await unserved.bearer("admin")
    plan = (await admin.get(f"/v1/cases/{linked}/erasure-plan")).json()
    assert plan == {"cases": [linked], "held": [], "same_text": [first], "beyond_team": False}

    accepted = await admin.post(f"/v1/cases/{linked}/erase", params={"wait": 0})
    assert (accepted.status_code, accepted.json()["erased"]) == (202, [])
    assert (await admin.get(f"/v1/cases/{linked}")).status_code == 410
    progress = (await admin.get(accepted.headers["location"])).json()
    assert (progress["step"], progress["same_text"]) == ("deleting_runs", [first])
    assert progress in (await admin.get("/v1/removals")).json()

    done = await admin.post(f"/v1/cases/{linked}/erase")
    assert (done.status_code, done.json()["erased"]) == (200, [linked])
    assert (await admin.get(accepted.headers["location"])).json()["step"] == "done"
    assert (await admin.get("/v1/removals/nothing")).status_code == 404


async def test_the_pages_name_the_other_cases_and_show_progress(unserved, family):
    (first, linked), admin = family, await unserved.browser("admin")
    offer = (await admin.get(f"/cases/{linked}/erase")).text
    assert "stays readable elsewhere" in offer and first in offer
    await unserved.client.hold(linked, by="Robin")
    offer = (await admin.get(f"/cases/{first}/erase")).text
    assert "legal hold" in offer and "Erase for good" not in offer
    await unserved.client.release(linked, by="Robin")

    form = {"csrf": admin.csrf, "confirm": linked[-6:]}
    assert (await admin.post(f"/cases/{linked}/erase", data=form)).status_code == 303
    page = (await admin.get(f"/cases/{linked}")).text
    assert "is being erased" in page and "Deleting workflows" in page
    assert linked in (await admin.get("/removals")).text
    log = (await unserved.client.access_log(case=linked)).items
    assert [each.outcome for each in log if each.action.startswith("POST")] == ["accepted"]

    await unserved.client.erase(linked, by="Robin")
    assert "This case was erased" in (await admin.get(f"/cases/{linked}")).text
    assert linked not in (await admin.get("/removals")).text
