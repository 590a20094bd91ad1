"""During an upgrade, a worker of the first release polls the same task queue as today's."""

import asyncio
import json
import os
import subprocess

import pytest
from temporalio.api.enums.v1 import EventType

from onrecord import Client, Text
from onrecord.rubrics.loading import dump_rubric
from onrecord.workers.stack.launch import Launch
from tests.support.cases import ScriptedAssessor, eventually, own_queue, rubric, running_worker
from tests.support.processes import variables
from tests.support.providers import ProviderServer
from tests.support.receivers import until
from tests.support.servers import Server

pytestmark = [pytest.mark.long, pytest.mark.timeout(1500)]

TOPICS = ("order", "item", "reason", "date", "shop", "price")


@pytest.fixture
def settings(deployment):
    return own_queue(deployment, model="openai:scripted")


@pytest.fixture
def old_provider():
    """Only the old worker calls this, so each call shows that it did some of a case's work."""
    with ProviderServer() as provider:
        yield provider


@pytest.fixture
def old_worker(release, settings, old_provider, tmp_path):
    """It has a catalog of its own, because it would refuse to start on a later schema."""
    own = settings.model_copy(update={"home": tmp_path / "home"})
    command = [str(release.python), "-m", "onrecord", "worker"]
    with Server(Launch(command, tmp_path, variables(own) | old_provider.environment)) as worker:
        yield worker


async def start_as_the_first_release(release, old_worker):
    launch = old_worker.launch
    (launch.folder / "rubric.yaml").write_text(dump_rubric(rubric()))
    printed = await asyncio.to_thread(
        subprocess.check_output,
        [release.python, "-m", "onrecord", "start", "rubric.yaml", "--json"],
        cwd=launch.folder,
        env=os.environ | launch.environment,
    )
    return json.loads(printed)["case"]


async def next_refusal(old_worker):
    """Waits until the old worker refuses one more task of a case."""

    def count():
        return old_worker.output().count("Workflow class onrecord.Case.v2 is not registered")

    before = count()
    await until(lambda: count() > before, 120)


async def archived_replay(client, case):
    async def replayed():
        await asyncio.sleep(1)
        replay = await client.replay(case)
        return not replay.notes and replay

    # The old worker is offered the archiving too. Each failure doubles the pause, up to 100 s.
    return await eventually(replayed, 900)


async def test_the_old_worker_runs_its_own_cases_and_none_of_a_later_policy(
    release, settings, old_worker, old_provider
):
    assessor = ScriptedAssessor()
    async with await Client.connect(settings) as client:
        older = await start_as_the_first_release(release, old_worker)
        assert (await client.answer(older, "order: A-17")).question.criterion == "item"
        assert len(old_provider.calls) == 1

        case = await client.start(rubric(*TOPICS), evidence=Text("order: A-18"), wait=False)
        await next_refusal(old_worker)
        history = await (await client.services.connection.handle(case.case)).fetch_history()
        kinds = {each.event_type for each in history.events}
        assert EventType.EVENT_TYPE_WORKFLOW_TASK_COMPLETED not in kinds

        # Both poll now, so the old worker is offered some of the case's activities too.
        async with running_worker(settings, assessor):
            case = await client.wait(case.case)
            for topic in TOPICS[1:-1]:
                case = await client.answer(case.case, f"{topic}: given")

        # The old worker is alone again. It cannot acknowledge an answer, and does not lose it.
        answering = asyncio.create_task(client.answer(case.case, "price: 40"))
        await next_refusal(old_worker)
        assert not answering.done()
        async with running_worker(settings, assessor):
            case = await answering
            assert (await client.verify(case.case)).ok
            replay = await archived_replay(client, case.case)
        record = await client.services.cases.read(case.case)

    assert (case.policy, case.outcome, replay.ok) == (2, "complete", True)
    assert {receipt.policy for receipt in record.receipts()} == {2}
    assert case.usage.calls == len(assessor.requests) == len(TOPICS)
    assert len(old_provider.calls) == 1 and old_worker.process.poll() is None
