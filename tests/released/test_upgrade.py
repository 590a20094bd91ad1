"""The first release, installed from git history, leaves cases that today's code takes over."""

import asyncio
import json
import subprocess
import sys
import threading
from types import SimpleNamespace

import httpx2
import psutil
import pytest

from onrecord import Client, Settings
from onrecord.errors import ErasedError, RefusedError
from onrecord.workers import stack
from tests.released.logs import as_far_as
from tests.support.cases import eventually
from tests.support.providers import ProviderServer, hang, keyword_model

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]

CONFIG = """
model = "openai:scripted"

[tools.refund]
kind = "python"
function = "shop.py:refund"
irreversible = true
approvers = ["Robin"]
"""
SHOP = """
def refund():
    with open(__file__ + ".log", "a") as log:
        log.write("refunded\\n")
    return "Refunded."
"""


def worker_of(settings):
    return psutil.Process(stack.status(settings).services["worker"].pid).cmdline()[0]


@pytest.fixture(scope="module", params=["left running", "stopped"])
async def upgraded(request, release, tmp_path_factory):
    """Today's client on the release's home, and what the release said before the upgrade."""
    home, stuck = tmp_path_factory.mktemp("home"), threading.Event()
    (home / "config.toml").write_text(CONFIG)
    (home / "shop.py").write_text(SHOP)

    def model(call):
        if "no hurry" in call.user and not stuck.is_set():
            stuck.set()
            return hang()
        return keyword_model()(call)

    with ProviderServer(then=model) as provider, pytest.MonkeyPatch.context() as shell:
        for name, value in (provider.environment | {"ONRECORD_HOME": str(home)}).items():
            shell.setenv(name, value)
        settings = Settings.load()
        try:
            then = json.loads(release.run("leave_cases.py"))
            assert stuck.wait(60) and worker_of(settings) == str(release.python)
            if request.param == "stopped":
                subprocess.run([release.python, "-m", "onrecord", "down"], cwd=home, check=True)
            async with await Client.connect() as client:
                assert worker_of(settings) == sys.executable
                shown = {name: await client.show(then["ids"][name]) for name in then["views"]}
                yield SimpleNamespace(client=client, home=home, shown=shown, **then)
        finally:
            stack.down(settings)


async def assert_sound(upgraded, case):
    """The record verifies under the first key, and replays with the history of both workers."""
    report = await upgraded.client.verify(case.case, public_key=upgraded.public_key)
    assert (report.ok, report.pinned, report.closed) == (True, True, True)
    replay = await upgraded.client.replay(case.case)
    assert (replay.ok, replay.outcome, len(replay.histories)) == (True, case.outcome, 1)
    assert case.policy == 1


def test_each_case_is_shown_as_it_was(upgraded):
    assert set(upgraded.views) == {"waiting", "awaiting_approval", "closed"}
    for name, then in upgraded.views.items():
        assert as_far_as(then, upgraded.shown[name].model_dump(mode="json")) == then


async def test_a_link_and_a_token_still_work(upgraded):
    settings, case = upgraded.client.settings, upgraded.views["waiting"]
    await asyncio.to_thread(stack.await_web, settings)
    async with httpx2.AsyncClient(trust_env=False, follow_redirects=True, timeout=60) as web:
        assert (await web.get(upgraded.link)).status_code == 200
        bearer = {"Authorization": f"Bearer {upgraded.token}"}
        listed = await web.get(f"{settings.web_url}/v1/cases", headers=bearer)
    assert case["case"] in {each["case"] for each in listed.json()["items"]}


async def test_a_waiting_case_is_found_by_its_key_and_finished(upgraded):
    client, then = upgraded.client, upgraded.views["waiting"]
    case = await client.start("returns", key="T-1")
    case = await client.answer(case.case, "item: a lamp", message_id="first")
    assert (case.case, len(case.evidence)) == (then["case"], len(then["evidence"]))
    case = await client.answer(case.case, "reason: broken", question=then["question"]["id"])
    assert (case.outcome, case.questions_asked) == ("complete", then["questions_asked"])
    await assert_sound(upgraded, case)


async def test_the_action_that_awaited_approval_runs_once_it_is_approved(upgraded):
    then, log = upgraded.views["awaiting_approval"], upgraded.home / "shop.py.log"
    assert not log.exists()
    case = await upgraded.client.approve(then["case"], by="Robin", approval=then["approval"]["id"])
    assert (case.outcome, log.read_text()) == ("complete", "refunded\n")
    await assert_sound(upgraded, case)


async def test_an_answer_that_was_being_assessed_is_not_lost(upgraded):
    case = await upgraded.client.wait(upgraded.ids["assessing"], timeout=120)
    assert (case.outcome, len(case.evidence)) == ("complete", 2)
    await assert_sound(upgraded, case)


async def test_a_deadline_still_passes(upgraded):
    async def closed():
        case = await upgraded.client.show(upgraded.ids["timed"])
        return case.outcome and case

    case = await eventually(closed)
    assert case.reason == "deadline"
    await assert_sound(upgraded, case)


async def test_a_closed_case_is_still_held_and_can_be_amended(upgraded):
    client, id = upgraded.client, upgraded.ids["closed"]
    with pytest.raises(RefusedError, match="legal hold"):
        await client.erase(id, by="Sam")
    case = await client.override(id, "hold", by="Sam", reason="A second look.")
    assert (case.original_decision, case.decision) == ("pass", "hold")
    await assert_sound(upgraded, case)


async def test_an_erased_case_stays_erased(upgraded):
    client, id = upgraded.client, upgraded.ids["erased"]
    with pytest.raises(ErasedError):
        await client.show(id)
    assert ((await client.verify(id)).status, (await client.erasure(id)).by) == ("erased", "Robin")
