import pytest
from temporalio import workflow
from temporalio.api.common.v1 import Payload
from temporalio.client import Client as Temporal
from temporalio.client import WorkflowFailureError
from temporalio.converter import DataConverter, PayloadCodec
from temporalio.worker import Worker

from onrecord import Plugin, start_case
from tests.support.cases import eventually, own_queue

RUBRIC = """
name: refund
criteria:
  - {id: order, text: The order is named., check: {pattern: 'A-\\d+'}}
"""


@workflow.defn(sandboxed=False)
class Refund:
    @workflow.run
    async def run(self, rubric: str, ticket: str) -> str:
        case = await start_case(rubric, key=ticket, notes=["My lamp broke."])
        return (await case).closure.outcome


class Reversing(PayloadCodec):
    async def encode(self, payloads):
        mark = {"encoding": b"reversed"}
        return [Payload(metadata=mark, data=each.SerializeToString()[::-1]) for each in payloads]

    async def decode(self, payloads):
        assert all(each.metadata["encoding"] == b"reversed" for each in payloads)
        return [Payload.FromString(each.data[::-1]) for each in payloads]


async def test_a_users_own_worker_runs_a_case_as_a_child_workflow(client, tmp_path):
    path, settings = tmp_path / "refund.yaml", own_queue(client.settings)
    path.write_text(RUBRIC)
    temporal = await Temporal.connect(
        settings.temporal_address,
        namespace=settings.temporal_namespace,
        data_converter=DataConverter(payload_codec=Reversing()),
        plugins=[await Plugin.load(settings)],
    )
    ticket = settings.task_queue
    options = {"args": [str(path), ticket], "id": ticket, "task_queue": settings.task_queue}
    async with Worker(temporal, task_queue=settings.task_queue, workflows=[Refund]):
        parent = await temporal.start_workflow(Refund.run, **options)

        async def started():
            return (await client.cases(subject=ticket)).items

        (row,) = await eventually(started)
        await client.wait(row.case)
        await client.answer(row.case, "It is order A-17.")
        assert await parent.result() == "complete"

        with pytest.raises(WorkflowFailureError) as again:
            await temporal.execute_workflow(Refund.run, **options)
    assert "never reused" in str(again.value.cause.cause)
    first = (await parent.fetch_history()).events[0].workflow_execution_started_event_attributes
    assert first.input.payloads[0].metadata["encoding"] == b"reversed"


async def test_start_case_runs_the_promoted_rubric(client):
    settings = own_queue(client.settings)
    name = ticket = settings.task_queue
    version = await client.propose(RUBRIC.replace("refund", name), by="Ada")
    await client.promote(name, version.number, by="Ada")
    temporal = await Temporal.connect(
        settings.temporal_address,
        namespace=settings.temporal_namespace,
        plugins=[await Plugin.load(settings)],
    )
    async with Worker(temporal, task_queue=settings.task_queue, workflows=[Refund]):
        await temporal.start_workflow(
            Refund.run, args=[name, ticket], id=ticket, task_queue=settings.task_queue
        )

        async def started():
            return (await client.cases(subject=ticket)).items

        (row,) = await eventually(started)
        assert (await client.services.cases.state(row.case)).rubric == version.rubric
        await client.cancel(row.case)
