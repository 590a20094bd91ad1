from datetime import timedelta

import pytest

from onrecord.assessors.base import ModelError
from onrecord.cases.in_memory import EPOCH, InMemoryCase, submit
from onrecord.errors import ClosedError
from onrecord.policy.events import Terms
from onrecord.policy.tools import ToolInfo
from onrecord.policy.verdicts import Reply
from tests.support.cases import ScriptedAssessor, rubric

THROTTLED = ModelError("throttled", "slow down", retry_after=0)


def opened(rubric, *script, **options):
    assessor = ScriptedAssessor()
    assessor.script = list(script)
    terms = Terms(case="c", rubric=rubric, model="local")
    return InMemoryCase(terms, assessor, **options), assessor


async def test_an_interview_runs_to_its_close_and_counts_a_repeated_message_once():
    case, assessor = opened(rubric())
    await case.send(submit("order: 1", "note"))
    assert case.state.open_question.criterion == "item"
    for _ in range(2):
        await case.send(submit("item: a\nreason: b"), id="reply")
    assert case.record.view().outcome == "complete"
    assert [each.asked for each in assessor.requests[-1].passages] == [None, "item?"]
    with pytest.raises(ClosedError):
        case.receive(submit("late"))


async def test_flawed_output_gets_one_repair():
    case, assessor = opened(rubric("order"), *[Reply(flaw="malformed")] * 3)
    await case.send(submit("order: 1", "note"))
    assert [each.flaws for each in assessor.requests] == [{}, {"order": "malformed"}]
    assert case.state.verdict("order").state == "unassessed"


@pytest.mark.parametrize(("allowed", "state"), [(3, "sufficient"), (2, "unassessed")])
async def test_retries_stay_within_the_budget(allowed, state):
    case, assessor = opened(rubric("order", budget={"model_calls": allowed}), THROTTLED, THROTTLED)
    await case.send(submit("order: 1", "note"))
    assert case.state.verdict("order").state == state
    assert case.state.usage.calls == len(assessor.requests) == allowed


async def test_long_evidence_is_excerpted_and_checks_read_all_of_it():
    case, assessor = opened(rubric("order", {"id": "code", "check": {"pattern": r"X-\d+"}}))
    assessor.room = 2000
    filler = "Nothing of note here.\n" * 500
    await case.send(submit(f"{filler}order: 1\n{filler}X-42\n{filler}", "note"))
    assert sum(len(each.text) for each in assessor.requests[0].passages) <= 2000
    assert case.record.view().outcome == "complete"


async def test_the_caller_moves_the_clock_through_reminders_to_the_deadline():
    case, _ = opened(rubric())
    await case.wait(EPOCH + timedelta(days=5))
    assert case.state.pending.reminders == 2
    await case.wait(EPOCH + timedelta(days=30))
    assert (case.state.closure.reason, case.state.at) == ("deadline", case.state.deadline)


async def test_a_tool_result_from_the_caller_becomes_evidence():
    looked_up = {"id": "order", "actions": {"not_observed": [{"tool": "orders"}, "ask"]}}
    case, _ = opened(
        rubric(looked_up),
        tools={"orders": ToolInfo(fingerprint="f", irreversible=False)},
        results=lambda state, option: submit("order: 1", "tool_result").items,
    )
    await case.run()
    assert (case.record.view().outcome, case.state.questions) == ("complete", ())


async def test_a_selector_picks_and_its_failure_falls_back():
    case, assessor = opened(rubric(selection={"by": "model"}))
    await case.run()
    assessor.picks = [THROTTLED]
    await case.send(submit("reason: b"))
    assert [each.criterion for each in case.state.questions] == ["reason", "order"]
    assert [each.fallback for each in case.record.receipts()] == [None, "first"]
