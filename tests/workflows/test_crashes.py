"""A case outlives `kill -9` of everything that runs it."""

import asyncio

import pytest

from onrecord import Client, Text
from tests.support import servers
from tests.support.cases import own_queue, rubric, worker_process

CHECKED = rubric(
    *({"id": id, "check": {"pattern": f"{id}: .+"}} for id in ("order", "item", "reason"))
)

# A worker that dies between a put and its acknowledgement, the first time that it seals a receipt.
DYING = """
import os, signal
from onrecord.cli import main
from onrecord.record.records import Records

seal = Records.seal

def seal_and_die(self, case, **entry):
    head = seal(self, case, **entry)
    if entry["kind"] == "receipt":
        os.kill(os.getpid(), signal.SIGKILL)
    return head

Records.seal = seal_and_die
main()
"""


@pytest.mark.long
async def test_a_seal_that_runs_again_after_a_crash_neither_forks_nor_blocks_the_chain(deployment):
    settings = own_queue(deployment)
    async with await Client.connect(settings) as client:
        with worker_process(settings, ("-c", DYING)) as dying:
            case = await client.start(CHECKED, evidence=Text("order: A-17"), wait=False)
            assert await asyncio.to_thread(dying.wait, 120) == -9
        with worker_process(settings):
            assert (await client.wait(case.case)).question.criterion == "item"
            case = await client.answer(case.case, "item: a lamp\nreason: broken")
            report, replay = await client.verify(case.case), await client.replay(case.case)
    assert (case.outcome, case.questions_asked, len(case.evidence)) == ("complete", 1, 2)
    assert (report.ok, report.abandoned, replay.ok) == (True, (0, 1), True)


@pytest.mark.long
async def test_a_case_resumes_at_the_same_question_after_everything_is_killed(tmp_path):
    with (
        servers.temporal_server(tmp_path / "temporal") as temporal,
        servers.seaweedfs_server(tmp_path / "store") as store,
    ):
        settings = servers.deployment_of(store, temporal)
        async with await Client.connect(settings) as client:
            with worker_process(settings):
                case = await client.start(CHECKED)
                before = await client.answer(case.case, "order: A-17", message_id="first")
                temporal.kill()
                store.kill()
            await asyncio.gather(asyncio.to_thread(temporal.start), asyncio.to_thread(store.start))
        with worker_process(settings):
            async with await Client.connect(settings) as client:
                assert await client.answer(case.case, "order: A-17", message_id="first") == before
                after = await client.answer(case.case, "item: a lamp", question=before.question.id)
                assert (after.question.criterion, (await client.verify(case.case)).ok) == (
                    "reason",
                    True,
                )
