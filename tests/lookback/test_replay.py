import asyncio
import json
from dataclasses import replace
from itertools import groupby

import pytest
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest

from onrecord import Client, Text
from onrecord.cases.bodies import Body
from onrecord.cases.case_record import CaseRecord
from onrecord.errors import RefusedError
from onrecord.lookback.replay import rederive, replay
from onrecord.outbound.python_tool import PythonTool
from onrecord.policy.amendments import Archived
from onrecord.policy.requests import Span
from onrecord.policy.v1 import checks
from onrecord.rubrics.schema import State
from tests.support.cases import eventually, own_queue, rubric, running_worker

RUBRIC = rubric(
    {"id": "impact", "must_have": True, "levels": {1: "none", 3: "some", 5: "much"}},
    {"id": "ref", "check": {"pattern": r"R-\d+"}},
    "team",
    decision={"pass": 0.7, "reject": 0.4},
    selection={"by": "model"},
    approval={"questions": True, "approvers": ["Ada"]},
)


@pytest.fixture(scope="module")
async def rejected(_shared):
    """The record of a case with a ballot, an approval, a check, a second look and a rejection."""
    client, assessor = _shared
    assessor.reset()
    case = (await client.start(RUBRIC, evidence=Text("See R-1.\nimpact weak@2: a little"))).case
    await client.approve(case, by="Ada")
    await client.answer(case, "impact negative: none at all\nteam: of five")
    await client.replay(case)  # Waits for the archive.
    return await client.services.cases.read(case)


def changed(value, path, new):
    """A copy of a model, dict or tuple with the value at a dotted path replaced."""
    if not path:
        return new
    key, _, rest = path.partition(".")
    if isinstance(value, dict):
        return {**value, key: changed(value[key], rest, new)}
    if isinstance(value, tuple):
        return tuple(changed(v, rest, new) if n == int(key) else v for n, v in enumerate(value))
    return value.model_copy(update={key: changed(getattr(value, key), rest, new)})


def resealed(record, events):
    """The record that someone who holds the signing key could make of these events."""
    forged = None
    for head, group in groupby(events, key=lambda each: each[0]):
        body = Body(events=[event for _, event in group])
        forged = (forged or CaseRecord.begin(head, body, record.fetch)).extended(head, body)
    return replace(forged, amendments=record.amendments)


def forge(record, kind, nth, path, new):
    events = list(record.events)
    index = [n for n, (_, event) in enumerate(events) if event.type == kind][nth]
    head, event = events[index]
    events[index] = head, changed(event, path, new)
    return resealed(record, events), head.sequence


async def test_a_case_replays_without_a_model_or_temporal(client, assessor, rejected):
    service = (await client.services.connection.temporal()).workflow_service
    execution = WorkflowExecution(workflow_id=rejected.case)
    await service.delete_workflow_execution(
        DeleteWorkflowExecutionRequest(namespace="default", workflow_execution=execution)
    )

    async with await Client.connect(client.settings) as auditor:
        result = await auditor.replay(rejected.case)
        assert auditor.services.connection._connected is None

    assert (result.ok, result.decision, result.notes) == (True, "reject", ())
    assert (result.decisions_matched, result.decisions, result.checks) == (2, 2, 2)
    assert (result.requests, result.quotes) == (3, 6)
    assert [(each.origin, each.problem) for each in result.histories] == [("archive", None)]
    assert assessor.requests == assessor.ballots == []
    assert (await client.show(rejected.case)).head == rejected.head.digest


@pytest.mark.parametrize(
    ("kind", "nth", "path", "new", "problem"),
    [
        ("receipt", -1, "receipt.closure.decision", "pass", "decision (pass against reject)"),
        ("receipt", -1, "receipt.closure.score", 0.9, "closure.score"),
        ("receipt", 0, "question.text", "How old are you?", "question.text"),
        ("receipt", 0, "receipt.menu", (), "receipt.menu"),
        ("ballot", 0, "ballot.questions_left", 99, "questions_left"),
        ("snapshot", -1, "snapshot.plan.evidence", ((2, 2),), "plan.evidence"),
        ("assessed", 1, "verdicts.team.quotes.0.text", "team: of nine", "quotes words"),
        ("assessed", 1, "verdicts.team.quotes.0.evidence", "e1", "quotes words"),
        ("assessed", 1, "verdicts.team.quotes", (), "quotes nothing"),
        ("assessed", 1, "verdicts.impact.score", 9.0, "no score on the criterion's scale"),
        ("assessed", 1, "verdicts.impact.state", State.SUFFICIENT, "score of 1 rules out"),
        ("assessed", 1, "verdicts.ref.state", State.NEGATIVE, "check for ref"),
        ("assessed", 1, "usage.calls", 50, "more model calls"),
        ("received", 1, "message.body.by", "Mallory", "not among its approvers"),
    ],
)
def test_a_forged_event_is_named_by_its_entry(rejected, kind, nth, path, new, problem):
    forged, entry = forge(rejected, kind, nth, path, new)

    result = rederive(forged)

    assert not result.ok
    assert result.mismatches[0].entry == entry
    assert problem in result.mismatches[0].problem


def test_a_plausible_forged_verdict_no_longer_gives_the_receipt(rejected):
    forged, _ = forge(rejected, "assessed", 1, "verdicts.impact.state", State.WEAK)

    result = rederive(forged)

    assert (result.ok, result.decisions_matched, result.recorded_decision) == (False, 1, "reject")
    assert result.decision is None


def _too_slow(pattern, text):
    raise TimeoutError


async def test_a_pattern_that_timed_out_when_recorded_is_no_mismatch(client, monkeypatch):
    ref = rubric({"id": "ref", "check": {"pattern": r"R-\d+"}})
    with monkeypatch.context() as slow:
        slow.setattr(checks, "match_pattern", _too_slow)
        case = await client.start(ref, evidence=Text("See R-1."))
    result = rederive(await client.services.cases.read(case.case))
    assert (case.criteria["ref"].state, result.ok, result.checks) == ("unassessed", True, 1)


def test_a_pattern_that_times_out_on_replay_is_noted_and_its_quotes_checked(rejected, monkeypatch):
    monkeypatch.setattr(checks, "match_pattern", _too_slow)
    result = rederive(rejected)
    assert (result.ok, len(result.notes), "check for ref" in result.notes[0]) == (True, 2, True)
    forged, _ = forge(rejected, "assessed", 1, "verdicts.ref.quotes.0.text", "R-2")
    assert "quotes words" in rederive(forged).mismatches[0].problem


def test_a_quote_from_a_part_that_was_not_given_is_a_mismatch(rejected):
    parts = {0: (Span(evidence="e1", start=0, end=8),)}
    forged, _ = forge(rejected, "snapshot", 0, "snapshot.excerpts", parts)
    assert "not at that place in what its call was given" in rederive(forged).mismatches[0].problem


def test_an_action_that_skipped_its_approval_is_a_mismatch(rejected):
    kept = [
        (head, event)
        for head, event in rejected.events
        if not (event.type == "received" and event.message.body.type == "review")
    ]
    first = rederive(resealed(rejected, kept)).mismatches[0]
    assert (first.event, "policy gives Wait" in first.problem) == ("dispatched", True)


def test_events_after_the_close_are_mismatches(rejected):
    head, closing = rejected.events[-1]
    forged = resealed(rejected, [*rejected.events, (head, closing)])
    assert "follows the close" in rederive(forged).mismatches[0].problem


def test_a_newer_policy_is_refused_and_not_called_a_mismatch(rejected):
    with pytest.raises(RefusedError, match="upgrade"):
        forge(rejected, "opened", 0, "terms.policy", 999)


def _without_its_activity(data):
    history = json.loads(data)
    for event in history["events"]:
        if scheduled := event.get("activityTaskScheduledEventAttributes"):
            scheduled["activityType"]["name"] = "something-else"
    return json.dumps(history).encode()


def _with_damaged_input(data):
    history = json.loads(data)
    started = history["events"][0]["workflowExecutionStartedEventAttributes"]
    started["input"]["payloads"][0]["data"] = "AAAA"
    return json.dumps(history).encode()


@pytest.mark.parametrize("damage", [_without_its_activity, _with_damaged_input, lambda _: b"[]"])
async def test_a_history_that_does_not_replay_fails_the_replay(client, rejected, damage):
    (archived,) = (each for each in rejected.amendments if isinstance(each, Archived))

    def fetch(blob):
        return damage(rejected.fetch(blob)) if blob == archived.history else rejected.fetch(blob)

    result = await replay(replace(rejected, fetch=fetch), client.services.records)

    assert (result.ok, result.mismatches) == (False, ())
    assert result.histories[0].problem


async def test_the_history_must_end_as_the_record_does(client, rejected):
    forged, _ = forge(rejected, "receipt", -1, "receipt.closure.decision", "pass")
    result = await replay(forged, client.services.records)
    assert result.histories[0].problem == "it ends in another result than the record does"


async def test_a_history_that_is_not_archived_is_said_to_be_so(client, rejected):
    result = await replay(replace(rejected, amendments=()), client.services.records)
    assert (result.ok, result.histories) == (True, ())
    assert "not archived yet, so it was not replayed" in result.notes[0]


async def test_an_open_case_replays_from_temporals_copy(client):
    case = (await client.start(rubric())).case
    await client.answer(case, "order: A-17")

    result = await client.replay(case)

    assert [(each.origin, each.problem) for each in result.histories] == [("temporal", None)]
    assert (result.ok, result.outcome, result.decisions_matched) == (True, None, 2)


async def test_variants_reminders_lapses_and_deadlines_replay(client):
    variants = [
        {"id": "new", "when": "They are new.", "criteria": [{"id": "study", "text": "Studied."}]},
        {"id": "old", "when": "They are not.", "criteria": [{"id": "work", "text": "Worked."}]},
    ]
    rubrics = {
        "reminded": rubric("a", variants=variants, reminders={"every": "1s", "most": 1}),
        "observed": rubric("a", approval={"questions": True, "expires": "1s"}),
        "variant": rubric("a", variants=variants, budget={"time": "1s"}),
    }

    async def replays_with(kind):
        case = (await client.start(rubrics[kind])).case

        async def happened():
            return any(
                event.type == kind for _, event in (await client.services.cases.read(case)).events
            )

        await eventually(happened)
        return (await client.replay(case)).ok

    assert await asyncio.gather(*map(replays_with, rubrics)) == [True] * 3


async def test_tool_calls_replay_and_are_not_made_again(client, assessor):
    calls = []

    def logs():
        calls.append(1)
        return "log: disk full"

    settings, tools = own_queue(client.settings), {"logs": PythonTool(logs, irreversible=False)}
    calling = rubric({"id": "log", "actions": {"not_observed": [{"tool": "logs"}]}})
    async with running_worker(settings, assessor, tools), await Client.connect(settings) as own:
        case = (await own.start(calling)).case
        result, comparison = await own.replay(case), await own.rejudge(case)
        difference, account = await own.diff(case), await own.explain(case)

    assert (result.ok, result.outcome, comparison.changed) == (True, "complete", False)
    assert difference.sources[0].status == "not_compared"
    assert account.decisions[0].action == "Call logs with {}"
    assert calls == [1]
    forged, _ = forge(await client.services.cases.read(case), "observed", 0, "result", "denied")
    assert "cannot end as" in rederive(forged).mismatches[0].problem


async def test_every_run_of_a_long_case_is_replayed(client, assessor, monkeypatch):
    monkeypatch.setattr("onrecord.workflows.case.HISTORY_EVENTS_PER_RUN", 20)
    case = (await client.start(rubric())).case
    for answer in ("order: A-17", "item: a lamp", "reason: broken"):
        await client.answer(case, answer)

    async def archived():
        result = await client.replay(case)
        return not result.notes and result

    result = await eventually(archived)

    assert result.ok and len(result.histories) > 1
    record = await client.services.cases.read(case)
    first = next(each.run for each in result.histories if not each.follows)
    rest = tuple(each for each in record.amendments if each.run != first)
    (note,) = (await replay(replace(record, amendments=rest), client.services.records)).notes
    assert first in note
