"""A replay repeats what the record holds, and stops where it holds nothing."""

import random
from datetime import timedelta

import pytest

from onrecord.assessors.base import ModelError
from onrecord.cases.in_memory import submit
from onrecord.gate.changes import Harness
from onrecord.gate.models import Models
from onrecord.gate.replay import replay
from onrecord.gate.report import Unknown
from onrecord.gate.scenarios import scenario_of
from onrecord.policy import messages
from onrecord.policy.tools import ToolInfo
from onrecord.policy.verdicts import Reply
from tests.support.cases import ScriptedAssessor, rubric
from tests.support.gate import recorded

DAY = timedelta(days=1)
TOOLS = {
    "logs": ToolInfo(fingerprint="a", irreversible=False),
    "undo": ToolInfo(fingerprint="b", irreversible=True),
}
CAUSE = {
    "id": "cause",
    "actions": {"not_observed": [{"tool": "logs"}, "ask"], "sufficient": [{"tool": "undo"}]},
}


async def replayed(record, candidate=None, assessor=None, **harness):
    assessor = assessor or ScriptedAssessor()
    models = Models(lambda model: assessor, "local", max_calls=100)
    harness = Harness(rubric=candidate or record.state.rubric, **harness)
    return await replay(scenario_of(record), harness, models), models.spent.calls


def review(approved=True):
    return lambda case: messages.Review(
        receipt=case.state.pending.receipt.id, approved=approved, by="Robin"
    )


def anything(chance):
    def step(case):
        state = case.state
        about = chance.choice(["order", "item", "cause"])
        line = f"{about}{chance.choice(['', '', ' weak', ' negative'])}: {chance.random()}"
        answers = [e.id for e in state.evidence if e.kind == "answer" and not e.superseded_by]
        steps = [line, line, "hello", submit(line, "note"), chance.choice([1, 3, 20]) * DAY]
        if state.open_question:
            steps += [f"{state.open_question.criterion}: yes"] * 3 + [messages.Skip()]
        if answers:
            item = submit(line).items[0].model_copy(update={"supersedes": chance.choice(answers)})
            steps.append(messages.Submit(items=(item,)))
        if state.pending and state.pending.stage == "awaiting_approval":
            steps += [review(chance.random() < 0.7)(case)] * 8
        by = {"by": "Robin"}
        rare = [messages.RequestPerson(), messages.Cancel(), messages.Pin(criterion=about, **by)]
        rare.append(messages.Extend(duration=DAY, **by))
        rare.append((messages.HandBack if state.taken_over_by else messages.TakeOver)(**by))
        return chance.choice([*steps, chance.choice(rare)])

    return step


@pytest.mark.parametrize("seed", range(40))
async def test_any_case_replays_to_the_same_receipts_with_no_model_call(seed):
    chance, assessor = random.Random(seed), ScriptedAssessor()
    assessor.script = chance.choice([[], [Reply(flaw="malformed")], [ModelError("auth", "no")]])
    rules = rubric(
        *("order", "item", CAUSE),
        assessment=chance.choice(["together", "isolated"]),
        selection={"by": chance.choice(["priority", "model"])},
        approval={"questions": chance.random() < 0.3, "expires": "25h"},
        budget={"time": "30d", "tokens": chance.choice([None, 900])},
    )
    results = {"logs": chance.choice([None, "cause: the deploy", "nothing"]), "undo": "done"}
    steps = [anything(chance)] * 8
    record = await recorded(
        rules, *steps, 99 * DAY, assessor=assessor, tools=TOOLS, results=results
    )
    again, calls = await replayed(record)
    assert list(again.record.receipts()) == list(record.receipts())
    assert (again.record.state.usage, calls) == (record.state.usage, 0)
    assert again.record.state.closure is not None


async def test_answers_and_corrections_follow_their_criteria_when_the_order_changes():
    mended = submit("order negative: none").items[0].model_copy(update={"supersedes": "e1"})
    steps = "order: A-17", messages.Submit(items=(mended,)), messages.Skip(), "reason: broken"
    record = await recorded(rubric(), *steps)
    again, _ = await replayed(record, rubric("order", "item", {"id": "reason", "weight": 5}))
    state = again.record.state
    assert [each.criterion for each in state.questions] == ["reason", "order", "item"]
    assert [each.superseded_by for each in state.evidence] == [None, "e3", None]
    states = {id: each.state for id, each in state.verdicts.items()}
    assert states == {"order": "negative", "item": "declined", "reason": "sufficient"}


async def test_an_answer_keeps_the_wording_that_it_was_given_to():
    record, assessor = await recorded(rubric("order"), "order: yes"), ScriptedAssessor()
    await replayed(record, rubric({"id": "order", "question": "Did you not order?"}), assessor)
    assert [each.asked for each in assessor.requests[0].passages] == ["order?"]


async def test_a_question_that_was_never_asked_is_not_answered_for_the_respondent():
    record = await recorded(rubric("order"), "order: A-17")
    again, _ = await replayed(record, rubric("order", "item"))
    assert again.record.state.closure is None
    assert again.unknown == Unknown(needs="answer", criterion="item")


async def test_a_late_answer_misses_a_shorter_deadline():
    record = await recorded(rubric("order"), 3 * DAY, "order: A-17")
    again, _ = await replayed(record, rubric("order", budget={"time": "2d"}))
    assert (record.state.closure.outcome, again.record.state.closure.reason) == (
        "complete",
        "deadline",
    )


async def test_silence_is_known_only_for_as_long_as_it_was_recorded():
    record = await recorded(rubric("order"), 99 * DAY)
    again, _ = await replayed(record, rubric("order", budget={"time": "60d"}))
    assert again.unknown == Unknown(needs="answer", criterion="order")


async def test_a_tool_call_that_was_never_made_has_no_result():
    found = {"tools": TOOLS, "results": {"logs": "cause: the deploy"}}
    record = await recorded(rubric(CAUSE), review(), **found)
    other = {"id": "cause", "actions": {"not_observed": [{"tool": "logs", "arguments": {"n": 1}}]}}
    again, _ = await replayed(record, rubric(other))
    assert again.unknown == Unknown(needs="tool_result", criterion="cause", tool="logs")


async def test_an_approval_is_neither_invented_nor_lent_to_another_approver():
    found = {"tools": TOOLS, "results": {"logs": "cause: the deploy"}}
    again, _ = await replayed(
        await recorded(rubric(CAUSE), review(), **found), tools={"logs": "irreversible"}
    )
    assert again.unknown == Unknown(needs="approval", criterion="cause", tool="logs")

    record = await recorded(rubric("order", approval={"questions": True}), review(), "order: A")
    again, _ = await replayed(
        record, rubric("order", approval={"questions": True, "approvers": ["Sam"]})
    )
    assert again.unknown == Unknown(needs="approval", criterion="order")


async def test_a_correction_is_replayed_only_on_the_criterion_that_it_was_about():
    correct = messages.Correct(criterion="a", state="negative", by="Robin", reason="I rang.")
    record = await recorded(rubric("a", "b"), correct, "b: yes", policy=2)
    same, _ = await replayed(record)
    other, _ = await replayed(record, rubric({"id": "a", "text": "Something else."}, "b"))
    assert (same.record.view().outcome, same.record.view().score) == ("complete", 0.5)
    assert other.record.view().corrections == ()
    assert [each.state for each in scenario_of(record).known_verdicts] == ["negative"]
