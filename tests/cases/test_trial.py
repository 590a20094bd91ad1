from onrecord.assessors.base import ModelError
from onrecord.cases.in_memory import submit
from onrecord.cases.trial import Trial, record_of, turns
from onrecord.client.terms import new_terms
from onrecord.policy import messages
from tests.support.cases import ScriptedAssessor, rubric

ORDER = {"id": "order", "label": "Order", "weight": 2, "help": "See the receipt."}


async def tried(standard, *replies, assessor=None):
    """Each turn is taken by a new trial, made from the last one's events."""
    assessor = assessor or ScriptedAssessor()
    trial = await Trial.begin(new_terms("trial", standard, "local"), assessor)
    for reply in replies:
        trial = Trial.resume(record_of([event for _, event in trial.record.events]), assessor)
        await trial.send(submit(reply) if reply else messages.Skip())
    return trial


async def test_each_turn_has_its_verdicts_and_says_why_its_question_came():
    replies = ("!asks_meaning", "order weak: somewhere", "order: A-17", None, "reason: broken")
    trial = await tried(rubric("item", "reason", ORDER, greeting="Hello."), *replies)
    first, helped, weak, ordered, skipped, last = turns(trial.record)

    assert "Hello." in first.said[0] and "“Order”" in first.why and "weighs the most" in first.why
    assert "See the receipt." in helped.said[0] and "still open" in helped.why
    assert "below the bar. Missing: more about the order" in weak.why
    assert [(e.criterion.id, e.verdict.state) for e in ordered.judged] == [("order", "sufficient")]
    assert "comes first in the rubric" in ordered.why
    assert skipped.judged[0].verdict.state == "declined" and "only one left" in skipped.why
    assert (last.question, trial.state.closure.outcome) == (None, "incomplete")


async def test_the_same_answers_go_to_the_same_criteria_under_a_changed_rubric():
    earlier = await tried(rubric("order", "item"), "order: A-17", None)
    trial = await tried(rubric("item", "order", "reason"))
    await trial.repeat(earlier.record)
    states = [each.state for each in trial.record.view().criteria.values()]
    assert (states, trial.state.open_question.text) == (
        ["declined", "sufficient", "not_observed"],
        "reason?",
    )


async def test_the_owner_stands_in_for_the_approver():
    offer = {"id": "damage", "actions": {"negative": [{"message": "We will send another."}]}}
    standard = rubric(offer, "item", approval={"approvers": ["Ana"]})
    trial = await tried(standard, "damage negative: it came broken")
    await trial.review(approved=True)
    assert "We will send another." in turns(trial.record)[-1].said


async def test_a_failing_model_is_named_and_can_be_tried_again(monkeypatch):
    async def no_pause(self, seconds): ...

    monkeypatch.setattr(Trial, "_pause", no_pause)
    assessor = ScriptedAssessor()
    assessor.script = [ModelError("unreachable", "no route")] * 20
    trial = await tried(rubric("order"), "order: A-17", assessor=assessor)
    assert turns(trial.record)[-1].judged[0].cause == "unreachable"
    assessor.script = []
    await trial.retry()
    assert trial.state.closure.outcome == "complete"


async def test_an_only_variant_is_not_said_to_rest_on_answers():
    trial = await tried(rubric(variants=[{"id": "trade", "when": "They buy for a firm."}]))
    (first,) = turns(trial.record)
    assert first.notes == ["The variant “trade” applies, because it is the only one."]
