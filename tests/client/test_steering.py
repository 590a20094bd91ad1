"""Every action ends as done, refused or pending, and what the caller is told is what happens."""

import asyncio
import secrets
from datetime import UTC, datetime, timedelta

import pytest
from temporalio.client import Client as Temporal
from temporalio.client import WorkflowHandle
from temporalio.service import RPCError, RPCStatusCode

from onrecord import Client, PythonTool, Text
from onrecord.client.cases import Cases
from onrecord.errors import (
    InputError,
    PendingError,
    RefusedError,
    StaleError,
    UnavailableError,
    UnconfirmedError,
)
from onrecord.policy.amendments import Confirmed
from onrecord.policy.events import Received
from onrecord.policy.messages import TakeOver
from tests.support.cases import (
    ScriptedAssessor,
    eventually,
    own_queue,
    reply_from,
    rubric,
    running_worker,
)
from tests.support.receivers import WebhookReceiver, until

RISKY = rubric({"id": "cause", "actions": {"sufficient": [{"tool": "rollback"}]}})
CAUSE = Text("cause: the deploy")
BANDS = {"pass": 0.7, "reject": 0.4}
SCREENING = rubric("order", decision=BANDS)
BAD, GOOD = Text("order negative: none"), Text("order: A-17")


async def down(*args, **options):
    raise RPCError("connection refused", RPCStatusCode.UNAVAILABLE, b"")


@pytest.fixture
async def alone(deployment):
    """A client whose queue has a worker only when the test runs one."""
    async with await Client.connect(own_queue(deployment)) as client:
        yield client


@pytest.mark.parametrize("then_cancelled", [False, True])
async def test_an_approval_with_no_worker_is_pending_and_counts_once(
    alone, monkeypatch, then_cancelled
):
    calls = []
    tools = {
        "rollback": PythonTool(
            lambda: calls.append("rollback"), irreversible=True, approvers=("Robin",)
        )
    }
    async with running_worker(alone.settings, ScriptedAssessor(), tools):
        case = await alone.start(RISKY, evidence=CAUSE)

    def approve(**options):
        return alone.approve(case.case, by="Robin", message_id="a", seen=case.head, **options)

    with monkeypatch.context() as patch:
        # As after a restart of Temporal, which forgets the updates that no worker has taken.
        patch.setattr(WorkflowHandle, "start_update", down)
        for _ in range(2):
            with pytest.raises(PendingError, match="message id a"):
                await approve(timeout=0.5)
        if then_cancelled:
            with pytest.raises(PendingError):
                await alone.cancel(case.case, seen=case.head, timeout=0.5)
    async with running_worker(alone.settings, ScriptedAssessor(), tools):
        ended = await alone.wait(case.case)
        assert (await approve()).outcome == ended.outcome
        assert (await alone.replay(case.case)).ok
    assert (ended.outcome, calls) == (
        ("cancelled", []) if then_cancelled else ("complete", ["rollback"])
    )


async def test_an_extension_that_reaches_the_worker_by_both_ways_counts_once(alone):
    async with running_worker(alone.settings, ScriptedAssessor()):
        case = await alone.start(rubric())
    with pytest.raises(PendingError):
        await alone.extend(case.case, "1d", by="Robin", message_id="e", timeout=0.5)
    with pytest.raises(InputError, match="different message"):
        await alone.extend(case.case, "2d", by="Robin", message_id="e", timeout=0.5)
    async with running_worker(alone.settings, ScriptedAssessor()):
        extended = await alone.extend(case.case, "1d", by="Robin", message_id="e")
    assert extended.deadline - case.deadline == timedelta(days=1)


async def test_without_temporal_an_action_is_refused_and_never_happens(client, monkeypatch):
    case = await client.start(rubric())
    with monkeypatch.context() as patch:
        patch.setattr(WorkflowHandle, "fetch_history", down)
        with pytest.raises(UnavailableError, match="nothing was sent") as refusal:
            await client.take_over(case.case, by="Robin", timeout=0.3)
    assert not isinstance(refusal.value, PendingError | UnconfirmedError)
    assert (await client.wait(case.case)).taken_over_by is None


async def test_a_connection_that_breaks_midway_is_not_called_a_refusal(client, monkeypatch):
    case = await client.start(rubric())
    monkeypatch.setattr("onrecord.client.retrying.ACKNOWLEDGE_SECONDS", 0.5)
    for call in ("start_update", "signal"):
        monkeypatch.setattr(WorkflowHandle, call, down)
    for action in (client.cancel(case.case), client.answer(case.case, "order: A-17")):
        with pytest.raises(UnconfirmedError, match="may still"):
            await action


async def test_an_action_that_is_sealed_and_unknown_to_temporal_is_not_called_done(
    client, monkeypatch
):
    case, services = await client.start(rubric()), client.services
    message, now = services.messenger.message(case.case, TakeOver(by="Robin")), datetime.now(UTC)
    after = (await services.cases.read(case.case)).events[-1][0]
    services.casebook.seal(case.case, after, (Received(at=now, message=message),), now)
    for call in ("start_update", "signal"):
        monkeypatch.setattr(WorkflowHandle, call, down)
    with pytest.raises(UnconfirmedError):
        await services.messenger.send_or_leave(case.case, message, wait=True, timeout=0.3)


async def test_a_case_that_started_with_no_worker_is_named(alone, monkeypatch):
    monkeypatch.setattr("onrecord.client.retrying.ACKNOWLEDGE_SECONDS", 0.3)
    with pytest.raises(PendingError, match=r"case-\w+ was started"):
        await alone.start(rubric())


async def test_an_action_from_an_old_view_is_told_what_changed(client):
    case = await client.start(rubric())
    await client.hold(case.case, by="Sam")  # This moves the head, and is no reason to refuse.
    taken = await client.take_over(case.case, by="Robin", seen=case.head)
    for stale in (client.take_over, client.cancel):
        with pytest.raises(StaleError, match=r"Robin, at .* Took the case over"):
            await stale(case.case, by="Sam", seen=case.head)
    await client.cancel(case.case, by="Robin")
    with pytest.raises(StaleError, match="It has closed"):
        await client.cancel(case.case, by="Sam", seen=taken.head)
    with pytest.raises(StaleError):
        await client.hand_back(case.case, by="Sam", seen="no such head")


async def test_of_people_who_rule_on_one_rejection_at_once_one_succeeds(client):
    case = await client.screen(SCREENING, BAD)
    rulings = [
        client.approve(case.case, by="Robin"),
        client.approve(case.case, by="Sam"),
        client.deny(case.case, by="Kim"),
    ]
    told = await asyncio.gather(*rulings, return_exceptions=True)
    assert sum(isinstance(each, RefusedError) for each in told) == 2
    shown = await client.show(case.case)
    (ruling,) = filter(None, (shown.confirmation, *shown.overrides))
    assert not isinstance(told[["Robin", "Sam", "Kim"].index(ruling.by)], Exception)


async def test_an_override_counts_once_and_never_undoes_one_that_was_not_seen(client):
    case = await client.screen(SCREENING, BAD)
    first = {"by": "Robin", "reason": "Met them.", "message_id": "o", "seen": case.head}
    passed = await client.override(case.case, "pass", **first)
    with pytest.raises(StaleError, match="Overrode the decision to pass"):
        await client.override(case.case, "reject", by="Sam", reason="No.", seen=case.head)
    await client.override(case.case, "hold", by="Sam", reason="Wait.", seen=passed.head)
    repeated = await client.override(case.case, "pass", **first)
    assert [each.decision for each in repeated.overrides] == ["pass", "hold"]


async def test_a_confirmation_is_either_not_in_force_or_told(deployment, monkeypatch):
    amend = Cases.amend

    async def dying(*args):
        await asyncio.sleep(0.3)  # The first look for the amendment finds nothing.
        await amend(*args)
        raise SystemError("the client dies here")

    with WebhookReceiver() as hook:
        monkeypatch.setenv("HOOK_SECRET", hook.secret)
        settings = own_queue(deployment, channels={"hook": hook.table("HOOK_SECRET")})
        async with (
            running_worker(settings, ScriptedAssessor()),
            await Client.connect(settings) as client,
        ):
            case = await client.screen(SCREENING, BAD)
            await until(lambda: hook.of("result"))
            with monkeypatch.context() as patch, pytest.raises(UnavailableError):
                patch.setattr(Temporal, "start_workflow", down)
                await client.approve(case.case, by="Robin")
            assert (await client.show(case.case)).needs_confirmation

            monkeypatch.setattr(Cases, "amend", dying)
            with pytest.raises(SystemError):
                await client.approve(case.case, by="Robin")
            await until(lambda: len(hook.of("result")) == 2)
            record = await client.services.cases.read(case.case)
    assert hook.of("result")[1].json["data"]["result"]["needs_confirmation"] is False
    assert sum(isinstance(each, Confirmed) for each in record.amendments) == 1


async def test_a_rejection_lapses_when_the_same_subject_then_passes(client):
    subject = secrets.token_hex(4)
    standard = rubric("order", name=f"r{subject}", decision=BANDS)
    rejected = await client.screen(standard, BAD, subject=subject)
    elsewhere = await client.screen(SCREENING, BAD, subject=subject)
    passed = await client.screen(standard, GOOD, subject=subject)
    with pytest.raises(StaleError, match=passed.case):
        await client.approve(rejected.case, by="Robin")
    shown = await client.show(rejected.case)
    assert (shown.decision, shown.needs_confirmation, shown.superseded_by) == (
        "hold",
        False,
        passed.case,
    )
    counts = (await client.stats(rubric=standard.name)).rejections
    assert (counts.awaiting, counts.confirmed, counts.superseded) == (0, 0, 1)
    assert (await client.approve(elsewhere.case, by="Robin")).confirmation

    later = await client.screen(standard, Text("order negative: gone"), subject=subject)
    assert (await client.approve(later.case, by="Robin")).confirmation


async def test_a_lapsed_rejection_leaves_the_inbox_by_itself(client):
    subject = secrets.token_hex(4)
    await client.screen(SCREENING, BAD, subject=subject)

    async def waiting():
        return (await client.cases(subject=subject, in_inbox=True)).items

    async def cleared():
        return not await waiting()

    await eventually(waiting)
    await client.screen(SCREENING, GOOD, subject=subject, wait=False)
    await eventually(cleared)


async def test_recovery_keeps_what_was_acknowledged_and_not_yet_sealed(client, assessor):
    case, assessing, release = await client.start(rubric()), asyncio.Event(), asyncio.Event()

    async def slowly(request):
        assessing.set()
        await release.wait()
        return reply_from(request)

    assessor.script = [slowly]
    await client.answer(case.case, "order: A-17", wait=False)
    await assessing.wait()
    await client.answer(case.case, "item: a lamp", wait=False)
    with pytest.raises(PendingError):
        await client.extend(case.case, "1d", by="Robin", timeout=0.5)
    await (await client.services.connection.handle(case.case)).terminate()
    release.set()

    recovered = await client.recover(case.case)
    assert [each.question for each in recovered.evidence] == [case.question.id] * 2
    assert recovered.criteria["item"].state == "sufficient"
    assert recovered.deadline - case.deadline == timedelta(days=1)


async def test_a_refusal_reaches_a_caller_who_does_not_wait(client):
    case = await client.start(rubric())
    with pytest.raises(InputError, match="no question with that id"):
        await client.answer(case.case, "order: A-17", question="q9", wait=False)
