"""Workers of different releases on one task queue, outages, and seals that cannot succeed."""

import asyncio

import pytest
from temporalio.api.enums.v1 import EventType
from temporalio.client import WorkflowFailureError

from onrecord import Client, Text
from onrecord.assessors.base import ModelError
from onrecord.cases import snapshotting
from onrecord.cases.casebook import Casebook
from onrecord.client import terms
from onrecord.errors import DamagedError
from onrecord.policy.versions import POLICIES
from onrecord.workers import hosting
from onrecord.workflows.case import CASE_WORKFLOWS
from tests.support.cases import (
    ScriptedAssessor,
    eventually,
    own_queue,
    reply_from,
    rubric,
    running_worker,
)


def know_only_policy_1(patch):
    patch.setattr(hosting, "CASE_WORKFLOWS", {1: CASE_WORKFLOWS[1]})
    others = tuple(each for each in hosting.WORKFLOWS if each is not CASE_WORKFLOWS[2])
    patch.setattr(hosting, "WORKFLOWS", others)


async def history_has(client, case, kind):
    history = await (await client.services.connection.handle(case)).fetch_history()
    return any(each.event_type == kind for each in history.events)


def test_every_policy_version_has_a_workflow():
    assert CASE_WORKFLOWS.keys() == POLICIES.keys()


async def test_a_worker_that_knows_only_policy_1_leaves_a_newer_case_to_one_that_knows_it(
    deployment, monkeypatch
):
    settings, old, new = own_queue(deployment), ScriptedAssessor(), ScriptedAssessor()
    asked = rubric({"id": "order", "help": "It is on the receipt."}, budget={"model_calls": 3})
    async with await Client.connect(settings) as client:
        with monkeypatch.context() as patch:
            patch.setattr(terms, "LATEST", POLICIES[1])
            first = (await client.start(asked, wait=False)).case
        second = (await client.start(asked, wait=False)).case
        know_only_policy_1(monkeypatch)
        async with running_worker(settings, old):
            monkeypatch.undo()
            assert (await client.wait(first)).question.id == "q1"
            failed = EventType.EVENT_TYPE_WORKFLOW_TASK_FAILED
            await eventually(lambda: history_has(client, second, failed))
            assert (await client.show(second)).head is None

            async with running_worker(settings, new):
                await client.wait(second)
                one = await client.answer(first, "!asks_meaning: Where is that?")
                two = await client.answer(second, "!asks_meaning: Where is that?")
                assert (one.policy, one.say, one.questions_asked) == (1, None, 2)
                assert (two.policy, two.say, two.questions_asked) == (2, "It is on the receipt.", 1)
                for case in (first, second):
                    ended = await client.answer(case, "order: 1")
                    assert (ended.outcome, ended.usage.calls) == ("complete", 2)
                    assert (await client.replay(case)).ok
        assert not any(each.heard for each in old.requests)


async def test_an_outage_of_the_model_is_waited_out_on_a_timer(client, assessor):
    assessor.script = [ModelError("throttled", "slow down", retry_after=11)]
    case = await client.start(rubric("order", fallback={"assessment": "abstain", "patience": "2s"}))
    waiting = await client.answer(case.case, "order: 1")
    assert (waiting.status, waiting.question) == ("working", None)
    assert "is safe" in waiting.say

    async def closed():
        return (await client.show(case.case)).outcome

    assert await eventually(closed) == "complete"


def damaged(*_):
    raise DamagedError("a document is missing")


async def test_a_snapshot_that_can_never_be_sealed_does_not_block_cancelling(client, monkeypatch):
    case = await client.start(rubric())
    monkeypatch.setattr(snapshotting, "snapshot", damaged)
    await client.answer(case.case, "order: 1", wait=False)
    cancelled = await client.cancel(case.case)
    assert (cancelled.outcome, cancelled.raised[0].quote.text) == ("cancelled", "order: 1")


async def test_a_case_whose_close_cannot_be_sealed_ends_with_the_cause(client, monkeypatch):
    case = await client.start(rubric())
    monkeypatch.setattr(Casebook, "seal", damaged)
    handle = await client.services.connection.handle(case.case)
    await handle.cancel()
    with pytest.raises(WorkflowFailureError) as failure:
        await asyncio.wait_for(handle.result(), 60)
    assert "a document is missing" in str(failure.value.cause)


async def test_the_first_isolated_call_to_a_provider_is_made_before_the_rest(client, assessor):
    async def slowly(request):
        await asyncio.sleep(0.5)
        beside.append(len(assessor.requests))
        return reply_from(request)

    assessor.script, beside = [slowly], []
    await client.judge(rubric(), Text("order: 1"), model="openai:any")
    assert (beside, len(assessor.requests)) == ([1], 3)
