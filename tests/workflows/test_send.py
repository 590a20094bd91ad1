"""A notice whose receiver keeps failing, on real Temporal. Only the pauses are shortened."""

from datetime import timedelta

import pytest

from onrecord import Client, Text
from onrecord.outbound import retries
from onrecord.record.records import Records
from onrecord.workers.connecting import connect
from tests.support.cases import ScriptedAssessor, eventually, own_queue, rubric, running_worker
from tests.support.receivers import WebhookReceiver, new_secret, until


@pytest.fixture
def hook(monkeypatch):
    with WebhookReceiver() as hook:
        monkeypatch.setenv("HOOK_SECRET", hook.secret)
        yield hook


@pytest.fixture
async def client(deployment, hook):
    table = hook.table("HOOK_SECRET", events=["question", "result"])
    settings = own_queue(deployment, channels={"hook": table})
    async with running_worker(settings, ScriptedAssessor()), await Client.connect(settings) as it:
        yield it


@pytest.fixture
def hurry(monkeypatch):
    """Skips the pauses before this attempt."""
    usual = retries.pause_after

    def hurry(until_attempt):
        def pause(attempt, asked):
            return timedelta(milliseconds=1) if attempt < until_attempt else usual(attempt, asked)

        monkeypatch.setattr(retries, "pause_after", pause)

    return hurry


async def cleared(client, case):
    async def check():
        return not await client.failed_sends(case)

    await eventually(check)


async def test_a_wrong_secret_is_shown_while_it_is_retried_and_clears_once_it_is_mended(
    client, hook, hurry
):
    hurry(99)
    right, hook.secret = hook.secret, new_secret()
    case = (await client.start(rubric())).case
    (failing,) = await eventually(lambda: client.failed_sends(case))
    assert "HTTP 401" in failing.problem
    assert failing.problem.endswith("still trying")

    hook.secret = right
    await cleared(client, case)
    assert [each.id for each in hook.accepted] == [failing.notice]
    assert (await client.replay(case)).ok


async def test_temporal_keeps_a_pause_of_hours_and_a_resend_does_not_wait_for_it(
    client, hook, hurry
):
    hurry(8)
    hook.fail(503, times=8)
    case = (await client.start(rubric())).case
    (failing,) = await eventually(lambda: client.failed_sends(case))
    temporal = await connect(client.settings, Records.open(client.settings))
    sending = temporal.get_workflow_handle(f"{case}/send/{failing.sequence}")

    async def ninth():
        pending = (await sending.describe()).raw_description.pending_activities
        return [each for each in pending if each.attempt == 9]

    (waiting,) = await eventually(ninth)
    pause = waiting.scheduled_time.seconds - waiting.last_attempt_complete_time.seconds
    assert (7199 <= pause <= 7200 * 1.2 + 1, waiting.maximum_attempts) == (True, retries.ATTEMPTS)

    assert await client.resend(case) == 1
    await cleared(client, case)
    assert len(hook.accepted) == 1
    await sending.terminate()


async def test_a_result_that_a_person_has_replaced_does_not_arrive_after_theirs(client, hook):
    hook.fail(410)
    deciding = rubric(decision={"pass": 0.7, "reject": 0.4})
    case = (await client.screen(deciding, evidence=Text("Nothing to go on."))).case
    await eventually(lambda: client.failed_sends(case))
    await client.override(case, "pass", by="Robin", reason="Known to us.")
    await until(lambda: hook.of("result"))

    assert await client.resend(case) == 1
    await cleared(client, case)
    assert [each.json["data"]["result"]["decision"] for each in hook.of("result")] == ["pass"]
