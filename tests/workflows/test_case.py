"""The case workflow on real Temporal, sealing into a real Object Lock bucket."""

import asyncio
import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from temporalio.api.enums.v1 import EventType
from temporalio.api.sdk.v1 import WorkflowMetadata
from temporalio.client import Client as Temporal

from onrecord import Text, Upload
from onrecord.activities.archive import Archive
from onrecord.assessors.base import ModelError
from onrecord.client import messenger
from onrecord.errors import ClosedError, InputError, RefusedError
from onrecord.policy.amendments import Archived
from onrecord.policy.events import Reminded, Snapshotted
from onrecord.policy.verdicts import Reply
from onrecord.record.bucket import Bucket
from onrecord.workflows.interface import OUTCOME, RUBRIC, STATUS
from tests.support.cases import eventually, objects, reply_from, rubric


async def history(client, case):
    return (await (await client.services.connection.handle(case)).fetch_history()).events


async def archives(client, case):
    return [
        each
        for each in (await client.services.cases.read(case)).amendments
        if isinstance(each, Archived)
    ]


def held(gate, entered=None):
    async def step(request):
        if entered:
            entered.set()
        await gate.wait()
        return reply_from(request)

    return step


async def test_an_interview_runs_from_a_document_to_a_closed_record(client):
    case = await client.start(rubric(), evidence=[Upload(b"Hello.\norder: A-17\n", "ticket.txt")])
    assert (case.status, case.question.criterion) == ("waiting", "item")
    assert case.criteria["order"].quotes[0].model_dump() == {
        "evidence": "e1", "start": 7, "end": 18, "text": "order: A-17", "place": "line 2",
    }  # fmt: skip
    case = await client.answer(case.case, "item: a lamp\nreason: broken")
    assert (case.status, case.outcome, case.score, case.gaps) == ("closed", "complete", 1, ())

    await eventually(lambda: archives(client, case.case))
    kinds = [entry.kind for entry in client.services.records.read(case.case)]
    assert kinds == ["snapshot", "receipt", "snapshot", "closing", "archived"]
    results = [each.result for each in (await client.services.cases.read(case.case)).receipts()]
    assert results == ["answered", "closed"]


async def test_an_ordinary_turn_costs_one_call_two_puts_and_at_most_15_events(
    client, assessor, monkeypatch
):
    case = await client.start(rubric())
    events, puts, put = len(await history(client, case.case)), [], Bucket.put

    def counted(self, key, *args, **options):
        puts.append(key)
        return put(self, key, *args, **options)

    monkeypatch.setattr(Bucket, "put", counted)
    await client.answer(case.case, "order: A-17")
    assert (len(assessor.requests), sum(case.case in key for key in puts)) == (1, 2)
    assert len(await history(client, case.case)) - events <= 15


async def test_the_snapshot_is_locked_before_the_assessor_runs_and_is_all_it_gets(client, assessor):
    case, found = await client.start(rubric()), []

    async def look(request):
        client.services.casebook.forget(case.case)
        record = await client.services.cases.read(case.case)
        event = record.events[-1][1]
        found.append(isinstance(event, Snapshotted) and record.request(event.snapshot, 0))
        return Reply(flaw="malformed") if len(found) == 1 else reply_from(request)

    assessor.script = [look, look]
    await client.answer(case.case, "order: A-17")
    assert found == assessor.requests
    assert [bool(each.flaws) for each in found] == [False, True]


async def test_a_message_is_acknowledged_before_the_model_answers(client, assessor):
    case, gate = await client.start(rubric()), asyncio.Event()
    assessor.script = [held(gate)]
    acknowledged = await client.answer(case.case, "order: A-17", wait=False)
    assert (acknowledged.status, acknowledged.question) == ("working", None)
    assert (await client.wait(case.case, timeout=0.2)).status == "working"
    gate.set()
    assert (await client.wait(case.case)).question.criterion == "item"


async def test_a_burst_of_messages_is_all_kept_and_shares_one_assessment(client, assessor):
    case, gate, entered = await client.start(rubric()), asyncio.Event(), asyncio.Event()
    assessor.script = [held(gate, entered)]
    await client.answer(case.case, "First.", wait=False)
    await entered.wait()
    await asyncio.gather(*(client.answer(case.case, f"Part {n}.", wait=False) for n in range(15)))
    gate.set()
    case = await client.wait(case.case)
    assert (len(case.evidence), len(assessor.requests), case.questions_asked) == (16, 2, 2)


async def test_a_message_counts_once_even_after_the_close(client):
    case = await client.start(rubric("order", "item"))
    for text, id in [("order: 1", "a"), ("order: 1", "a"), ("item: 2", "b"), ("item: 2", "b")]:
        case = await client.answer(case.case, text, message_id=id)
    assert (case.outcome, len(case.evidence)) == ("complete", 2)
    with pytest.raises(ClosedError, match="linked case"):
        await client.answer(case.case, "One more thing.")


async def test_a_reused_message_id_is_refused_and_not_silently_dropped(client):
    case = await client.start(rubric())
    await client.answer(case.case, "order: A-17", message_id="1")
    with pytest.raises(InputError, match="different message"):
        await client.answer(case.case, "item: a lamp", message_id="1", wait=False)


async def test_a_refusal_reaches_the_caller_as_its_own_error(client):
    case = await client.start(rubric())
    with pytest.raises(InputError, match="the latest is q1"):
        await client.answer(case.case, "Hello", question="q7")
    with pytest.raises(RefusedError, match="nobody has taken"):
        await client.hand_back(case.case, by="Robin")


async def test_answers_that_race_the_close_are_either_kept_or_refused(client):
    case = await client.start(rubric("order"))

    async def answer(n):
        await asyncio.sleep(n * 0.03)
        return await client.answer(case.case, f"order: {n}", wait=False)

    results = await asyncio.gather(*map(answer, range(12)), return_exceptions=True)
    refused = [each for each in results if isinstance(each, Exception)]
    assert all(isinstance(each, ClosedError) for each in refused)
    assert len((await client.wait(case.case)).evidence) == 12 - len(refused)


async def test_a_long_case_continues_as_new_keeps_its_message_ids_and_grows_linearly(
    client, monkeypatch
):
    monkeypatch.setattr("onrecord.workflows.case.QUIET", timedelta(hours=1))

    async def talk(turns):
        case = await client.start(rubric(budget={"questions": 100, "per_criterion": 100}))
        for turn in (*range(turns), 0):
            case = await client.answer(case.case, f"Small talk, part {turn}.", message_id=str(turn))
        assert (len(case.evidence), case.questions_asked) == (turns, turns + 1)
        await client.cancel(case.case)
        replay = await client.replay(case.case)
        stored = sum(len(data) for _, data in objects(client.settings, case.case))
        return replay.ok, len(await archives(client, case.case)), stored

    short, long = await talk(5), await talk(50)
    assert (short[:2], long[:2]) == ((True, 1), (True, 2))
    assert long[2] <= 12 * short[2]


async def test_a_long_case_that_goes_quiet_waits_on_in_a_new_run(client, monkeypatch):
    monkeypatch.setattr("onrecord.workflows.case.HISTORY_EVENTS_AT_REST", 30)
    monkeypatch.setattr("onrecord.workflows.case.QUIET", timedelta(milliseconds=100))
    case = (await client.start(rubric(*"abcd"))).case
    for each in "abc":
        asked = await client.answer(case, f"{each}: yes")

    await eventually(lambda: archives(client, case))

    assert len(await history(client, case)) < 30
    assert (await client.wait(case)).question == asked.question
    closed = await client.answer(case, "d: yes")
    assert (closed.outcome, closed.questions_asked) == ("complete", 4)
    replay = await client.replay(case)
    assert replay.ok and len(replay.histories) == 2


async def test_a_slow_archive_of_an_earlier_run_is_not_overtaken_by_the_last(client, monkeypatch):
    store = Archive._store

    def slowly(self, archiving, history):
        time.sleep(0 if archiving.last else 3)
        store(self, archiving, history)

    monkeypatch.setattr(Archive, "_store", slowly)
    case = await client.start(rubric(budget={"questions": 100, "per_criterion": 100}))
    handle = await client.services.connection.handle(case.case)
    first = (await handle.describe()).run_id
    while (await handle.describe()).run_id == first:
        await client.answer(case.case, "Small talk.")
    await client.cancel(case.case)
    replay = await client.replay(case.case)
    assert [each.origin for each in replay.histories] == ["archive", "archive"]
    assert [each.last for each in await archives(client, case.case)] == [False, True]


async def test_documents_and_long_answers_travel_by_reference(client, assessor):
    words = " ".join(f"{n * 7919 % 1000003:x}" for n in range(450_000))
    case = await client.start(
        rubric(), evidence=Upload(f"{words}\norder: A-17".encode(), "big.txt")
    )
    case = await client.answer(case.case, f"{words}\nitem: a lamp")
    assert (len(words) > 2_200_000, case.question.criterion) == (True, "reason")
    assert sum(event.ByteSize() for event in await history(client, case.case)) < 50_000


async def test_evidence_beyond_the_context_is_retrieved_and_the_snapshot_says_which_parts(
    client, assessor
):
    assessor.room = 3000
    filler = "\n\n".join(f"Paragraph {n} is about gardening. " * 5 for n in range(200))
    text = f"{filler}\n\norder: the order is A-17\n\n{filler}"
    case = await client.start(rubric(), evidence=Upload(text.encode(), "long.txt"))
    (quote,) = case.criteria["order"].quotes
    snapshot = next(
        e for _, e in (await client.services.cases.read(case.case)).events if e.type == "snapshot"
    )
    given = [text[span.start : span.end] for span in snapshot.snapshot.excerpts[0]]
    assert given == [passage.text for passage in assessor.requests[0].passages]
    assert (text[quote.start : quote.end], sum(map(len, given)) <= 3000) == (quote.text, True)


async def test_throttling_is_retried_by_temporal_alone_and_every_attempt_is_counted(
    client, assessor
):
    assessor.script = [ModelError("throttled", "slow down", retry_after=0.01)] * 2
    case = await client.start(rubric(), evidence=Text("order: A-17"))
    assert (case.criteria["order"].state, case.usage.calls, len(assessor.requests)) == (
        "sufficient", 3, 3,
    )  # fmt: skip


async def test_retries_stop_at_the_budget_for_model_calls(client, assessor):
    assessor.script = [ModelError("server_error", "down", retry_after=0.01)] * 9
    case = await client.start(rubric(budget={"model_calls": 2}), evidence=Text("order: A-17"))
    assert (case.outcome, case.usage.calls, len(assessor.requests)) == ("abstained", 2, 2)


async def test_a_permanent_error_is_not_retried_and_checks_still_decide(client, assessor):
    assessor.script = [ModelError("quota", "no credit")]
    checked = rubric({"id": "order", "check": {"pattern": r"A-\d+"}}, "item")
    case = await client.start(checked, evidence=Text("It is about A-17."))
    assert [(each.state, each.cause) for each in case.criteria.values()] == [
        ("sufficient", None), ("unassessed", "quota"),
    ]  # fmt: skip
    assert [[each.id for each in request.criteria] for request in assessor.requests] == [["item"]]


async def test_durable_timers_remind_and_then_close_the_case(client):
    brief = rubric(budget={"time": "3s"}, reminders={"every": "1s", "most": 1})
    case = await client.start(brief)
    await (await client.services.connection.handle(case.case)).result()
    record = await client.services.cases.read(case.case)
    assert sum(isinstance(event, Reminded) for _, event in record.events) == 1
    assert (record.view().outcome, record.view().reason) == ("incomplete", "deadline")


async def test_extending_a_case_extends_its_locks(client):
    case = await client.start(rubric(budget={"time": "1d"}, retention="1d"))
    await client.extend(case.case, "30d", by="Robin")
    locked_until = (await client.verify(case.case)).locked_until
    assert locked_until > datetime.now(UTC) + timedelta(days=31)


async def test_cancelling_in_temporal_still_closes_the_record(client):
    case = await client.start(rubric())
    handle = await client.services.connection.handle(case.case)
    await handle.cancel()
    await handle.result()
    assert (await client.show(case.case)).outcome == "cancelled"


async def test_a_terminated_case_is_recovered_from_its_record(client):
    case = await client.start(rubric(), evidence=Text("order: A-17"))
    with pytest.raises(RefusedError, match="still running"):
        await client.recover(case.case)
    await (await client.services.connection.handle(case.case)).terminate()
    with pytest.raises(RefusedError, match="onrecord recover"):
        await client.answer(case.case, "item: a lamp")
    assert (await client.recover(case.case)).question == case.question
    assert (await client.answer(case.case, "item: a lamp")).question.criterion == "reason"


async def test_an_operator_can_follow_and_filter_a_case_in_temporal(client):
    case = await client.start(rubric("order", name="filtered"))
    handle = await client.services.connection.handle(case.case)
    shown = (await handle.describe()).typed_search_attributes
    assert (shown[RUBRIC], shown[STATUS], shown.get(OUTCOME)) == ("filtered", "waiting", None)
    await client.answer(case.case, "order: A-17")
    await handle.result()

    async def filtered():
        query = "OnrecordRubric = 'filtered' AND OnrecordOutcome = 'complete'"
        return [
            each.id
            async for each in (await client.services.connection.temporal()).list_workflows(query)
        ]

    assert await eventually(filtered) == [case.case]


async def test_someone_with_no_key_can_read_the_story_and_none_of_the_words(client):
    case = await client.start(rubric("order", "item", name="story"), key="secret-key")
    for text in ("!asks_why: secret", "order: secret", "item: secret"):
        await client.answer(case.case, text)
    settings = client.settings
    keyless = await Temporal.connect(
        settings.temporal_address, namespace=settings.temporal_namespace
    )
    handle = keyless.get_workflow_handle(case.case)
    await (await client.services.connection.handle(case.case)).result()
    kinds = (EventType.EVENT_TYPE_TIMER_STARTED, EventType.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED)
    events = (await handle.fetch_history()).events
    story = [json.loads(e.user_metadata.summary.data) for e in events if e.event_type in kinds]
    assert story == [
        "ask q1: order (required, not_observed); await reply or remind",
        "e1 replies to q1; assess 2 criteria",
        "asks_why; raised question; await reply or remind",
        "e2 replies to q1; assess 2 criteria",
        "order now sufficient; ask q2: item (required, not_observed); await reply or remind",
        "e3 replies to q2; assess 2 criteria",
        "item now sufficient; close complete (criteria_settled)",
    ]
    assert not any(b"secret" in each.SerializeToString() for each in events)
    described = await handle.describe()
    assert await described.static_summary() == "interview under story"
    assert (await described.memo())["result"] == "complete: criteria_settled"
    details = await handle.query("__temporal_workflow_metadata", result_type=WorkflowMetadata)
    assert story[-1] in details.current_details


async def test_the_longest_ids_still_fit_a_summary(client):
    ids = [f"{'ü' * 98}{n}" for n in range(4)]
    case = await client.start(rubric(*ids))
    case = await client.answer(case.case, "\n".join(f"{id}: given" for id in ids[:3]))
    assert (await client.answer(case.case, f"{ids[3]}: given")).outcome == "complete"


async def test_an_answer_outlasts_the_request_that_sent_it(client, assessor, monkeypatch):
    monkeypatch.setattr(messenger, "_EAGER_SECONDS", 0.2)

    async def slowly(request):
        await asyncio.sleep(1)
        return reply_from(request)

    case = await client.start(rubric())
    assessor.script.append(slowly)
    case = await client.answer(case.case, "order: A-17")
    assert (case.question.criterion, len(case.evidence), case.usage.calls) == ("item", 1, 1)


async def test_the_list_catches_up_with_ordinary_turns(client):
    case = await client.start(rubric(*"abcd"))
    for criterion in "abc":
        await client.answer(case.case, f"{criterion}: given")

    async def caught_up():
        (row,) = client.services.catalog.index.cases(ids=[case.case]).items
        return row.gap_count == 1 and row.status == "waiting"

    assert await eventually(caught_up)
