"""Crashes that a random schedule seldom hits, set up by hand."""

import asyncio
import time
from datetime import UTC, datetime, timedelta

from temporalio import activity
from temporalio.api.enums.v1 import EventType

from onrecord import Client, Text
from onrecord.activities import models
from onrecord.activities.models import Models
from onrecord.errors import UnavailableError
from onrecord.policy.events import Received
from onrecord.record.keyfiles import KeyFiles
from onrecord.workflows import effects
from tests.support.cases import ScriptedAssessor, own_queue, reply_from, rubric, running_worker


async def seal_behind_temporals_back(client, case, note):
    """What is left when Temporal dies with a message that a worker has just sealed."""
    (evidence,) = await client.services.submissions.retrieve(note)
    message, now = (
        client.services.submissions.submit(client.services.submissions.staging(case), evidence),
        datetime.now(UTC),
    )
    after = (await client.services.cases.read(case)).events[-1][0]
    client.services.casebook.seal(case, after, (Received(at=now, message=message),), now)


async def test_a_message_that_temporal_lost_does_not_leave_the_case_looking_busy(client):
    case = await client.start(rubric())
    await seal_behind_temporals_back(client, case.case, Text("order: A-17"))
    assert (await client.show(case.case)).status == "working"
    case = await client.wait(case.case)
    assert (case.question.criterion, len(case.evidence)) == ("item", 1)
    assert (await client.verify(case.case)).abandoned == (1,)


async def test_evidence_is_not_acknowledged_on_the_word_of_an_entry_that_will_be_abandoned(client):
    case, note = await client.start(rubric()), Text("order: A-17")
    await seal_behind_temporals_back(client, case.case, note)
    await client.add(case.case, note, wait=False)
    case = await client.answer(case.case, "item: a lamp")
    assert [each.kind for each in case.evidence] == ["note", "answer"]


async def test_a_close_is_in_temporals_history_before_it_is_sealed(client):
    case = await client.cancel((await client.start(rubric())).case)
    history = await (await client.services.connection.handle(case.case)).fetch_history()
    (scheduled,) = (
        event.activity_task_scheduled_event_attributes
        for event in history.events
        if event.event_type == EventType.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED
    )
    assert scheduled.activity_type.name == "onrecord.seal.v2"


async def test_a_reply_that_comes_while_the_store_is_down_is_kept(deployment, monkeypatch):
    def down(self, case):
        raise UnavailableError("the store is down")

    def reply_and_go_down(request):
        monkeypatch.setattr(KeyFiles, "cached", lambda self, case: None)
        monkeypatch.setattr(KeyFiles, "load", down)
        asyncio.get_running_loop().call_later(0.5, monkeypatch.undo)
        return reply_from(request)

    settings, assessor = own_queue(deployment), ScriptedAssessor()
    assessor.script = [reply_and_go_down]
    async with running_worker(settings, assessor), await Client.connect(settings) as client:
        case = await client.start(rubric(), evidence=Text("order: A-17"))
    assert (case.criteria["order"].state, case.usage.calls) == ("sufficient", 1)


async def test_an_attempt_that_was_given_up_on_makes_no_call(client, assessor, monkeypatch):
    read, woke = Models._request, asyncio.Event()
    check, attempts = models.check_still_wanted, []

    def is_first():
        attempts.append(activity.info().activity_id)
        return attempts[0] == activity.info().activity_id

    def stall_once(self, task):
        if is_first():
            while not assessor.requests:  # Until the next attempt has made the call.
                time.sleep(0.05)
        return read(self, task)

    async def check_and_tell():
        try:
            await check()
        finally:
            if is_first():
                woke.set()

    monkeypatch.setattr(effects, "HEARTBEAT_TIMEOUT", timedelta(seconds=1))
    monkeypatch.setattr(activity, "heartbeat", lambda: None)
    monkeypatch.setattr(Models, "_request", stall_once)
    monkeypatch.setattr(models, "check_still_wanted", check_and_tell)
    case = await client.start(rubric(), evidence=Text("order: A-17"))
    await asyncio.wait_for(woke.wait(), 30)
    assert (case.criteria["order"].state, len(assessor.requests)) == ("sufficient", 1)
