"""Rules that have changed under a running case must stall it, and never reach its record."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from temporalio.api.enums.v1 import EventType

from onrecord import Client
from onrecord.policy import versions
from onrecord.record.records import Records
from onrecord.workers.connecting import connect
from tests.support.cases import ScriptedAssessor, eventually, own_queue, rubric, running_worker
from tests.support.simulation import Simulation


def change_the_tie_break(patch):
    def backwards(policy):
        def decide(state, now):
            turned = state.rubric.model_copy(update={"criteria": state.rubric.criteria[::-1]})
            terms = state.terms.model_copy(update={"rubric": turned})
            return policy.decide(state.model_copy(update={"terms": terms}), now)

        return replace(policy, decide=decide)

    for version, policy in list(versions.POLICIES.items()):
        patch.setitem(versions.POLICIES, version, backwards(policy))


async def test_a_worker_that_believes_it_asked_something_else_seals_nothing(
    deployment, monkeypatch
):
    settings, assessor = own_queue(deployment), ScriptedAssessor()
    temporal = await connect(settings, Records.open(settings))
    async with await Client.connect(settings) as client:
        async with running_worker(settings, assessor):
            case = await client.start(rubric("order", "item"))
        assert case.question.criterion == "order"

        async def a_task_failed():
            history = await temporal.get_workflow_handle(case.case).fetch_history()
            failed = EventType.EVENT_TYPE_WORKFLOW_TASK_FAILED
            return any(each.event_type == failed for each in history.events)

        with monkeypatch.context() as patch:
            change_the_tie_break(patch)
            async with running_worker(settings, assessor):
                answering = asyncio.create_task(
                    client.answer(case.case, "order: 1", message_id="m")
                )
                await eventually(a_task_failed)
                answering.cancel()
                with suppress(asyncio.CancelledError):
                    await answering
        assert (await client.show(case.case)).head == case.head
        assert assessor.requests == []

        async with running_worker(settings, assessor):
            case = await client.answer(case.case, "order: 1", message_id="m")
        assert case.question.criterion == "item"
        assert [each.asked for each in assessor.requests[0].passages] == ["order?"]


def test_a_closed_case_is_shown_from_its_closure(monkeypatch):
    run = Simulation(rubric("order", "item"), "order: 1\nitem negative: none")
    policy = run.record.policy
    altered = replace(policy, score=lambda *_: policy.score((), {}), gaps=lambda *_: ("order",))
    monkeypatch.setitem(versions.POLICIES, policy.version, altered)
    assert (run.case.score, run.case.coverage, run.case.gaps) == (0.5, 1, ())
