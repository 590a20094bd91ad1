"""The decision layer: menus, picks, dispatch and approvals."""

from datetime import timedelta

import pytest

from onrecord.errors import RefusedError
from onrecord.policy.messages import Pin, Review
from onrecord.policy.requests import Pick
from onrecord.policy.tools import ToolInfo
from tests.support.cases import reply_from, rubric
from tests.support.simulation import Simulation, submit

READ = ToolInfo(fingerprint="1", irreversible=False)
RISKY = ToolInfo(fingerprint="2", irreversible=True, approvers=("Robin",))
TOOLS = {"logs": READ, "rollback": RISKY}
CAUSE = {
    "id": "cause",
    "actions": {"not_observed": [{"tool": "logs"}, "ask"], "sufficient": [{"tool": "rollback"}]},
}


def investigating(**options):
    results = {"logs": "cause: the deploy", "rollback": "Rolled back."}
    return Simulation(rubric(CAUSE, **options), tools=TOOLS, results=results)


def selecting(selector, **fields):
    fields = {"selection": {"by": "model", "min_confidence": 0.5}, **fields}
    return Simulation(rubric(**fields), selector=selector)


def last(ballot):
    return Pick(option=ballot.choices[-1].id, confidence=0.9)


def test_not_observed_and_negative_lead_to_different_actions():
    actions = {"not_observed": [{"tool": "logs"}], "negative": ["escalate"]}
    keys = rubric({"id": "keys", "actions": actions})
    unseen = Simulation(keys, tools=TOOLS, results={"logs": "keys: rotated monthly"})
    never = Simulation(keys, "keys negative: they never rotate", tools=TOOLS)
    assert (unseen.called, unseen.case.outcome) == (["logs"], "complete")
    assert (never.called, never.case.outcome) == ([], "escalated")


def test_an_empty_menu_closes_the_case_with_its_gaps():
    run = Simulation(rubric({"id": "cause", "actions": {"not_observed": [{"tool": "gone"}]}}))
    assert (run.receipts[0].menu, run.receipts[0].selector) == ((), "rule")
    assert (run.case.outcome, run.case.gaps) == ("incomplete", ("cause",))


def test_the_rubric_can_hand_an_empty_menu_to_a_person():
    run = Simulation(rubric(budget={"questions": 0}, fallback={"gaps": "escalate"}))
    assert (run.case.outcome, run.case.reason) == ("escalated", "question_budget")


def test_a_failed_call_is_not_negative_evidence():
    run = Simulation(rubric(CAUSE), tools=TOOLS)
    assert (run.called, run.states["cause"], run.asking) == (["logs"], "not_observed", "cause")


def test_tool_calls_have_a_budget():
    calls = [{"tool": "logs", "arguments": {"page": n}} for n in range(5)]
    paged = rubric({"id": "cause", "actions": {"not_observed": calls}}, budget={"tool_calls": 2})
    run = Simulation(paged, tools=TOOLS, results={"logs": "Nothing here."})
    assert (len(run.called), run.case.reason) == (2, "tool_call_budget")


def test_severity_escalates_while_a_question_is_open():
    outage = {"id": "outage", "required": False, "actions": {"sufficient": ["escalate"]}}
    run = Simulation(rubric("order", outage)).add("outage: nobody can sign in")
    assert (run.case.outcome, run.state.closure.criterion) == ("escalated", "outage")


def test_an_exit_that_comes_after_asking_waits_for_the_answer():
    patient = {"id": "order", "actions": {"not_observed": ["ask", "escalate"]}}
    run = Simulation(rubric(patient, budget={"per_criterion": 1}))
    assert run.add("Unrelated.").case.status == "waiting"
    assert run.answer("No idea why you ask.").case.outcome == "escalated"


def test_the_menu_is_bounded_and_its_ids_say_nothing():
    run = Simulation(rubric(*"abcdef", selection={"menu_size": 3})).answer("Hi")
    first, second = ({option.id for option in receipt.menu} for receipt in run.receipts)
    assert (len(first), first & second) == (3, set())


def test_a_valid_pick_is_taken():
    run = selecting(last)
    assert (run.asking, run.receipts[0].selector) == ("reason", "model")
    assert (run.receipts[0].validation, run.receipts[0].fallback) == ("valid", None)


def test_the_selector_never_sees_evidence():
    run = selecting(last).answer("reason weak: SECRET")
    assert len(run.ballots) == 2
    assert "SECRET" not in run.ballots[1].model_dump_json()


BAD_PICKS = {
    "malformed": lambda ballot: Pick(malformed=True),
    "unknown": lambda ballot: Pick(option="o0123456789", confidence=1),
    "low_confidence": lambda ballot: Pick(option=ballot.choices[-1].id, confidence=0.2),
    "abstained": lambda ballot: Pick(),
    "failed": lambda ballot: "timeout",
}


@pytest.mark.parametrize("kind", BAD_PICKS)
def test_each_bad_pick_takes_the_fallback_and_the_selector_is_not_asked_again(kind):
    run = selecting(BAD_PICKS[kind])
    (receipt,) = run.receipts
    assert (receipt.validation, receipt.fallback, run.asking) == (kind, "first", "order")
    assert len(run.ballots) == 1


@pytest.mark.parametrize(
    ("fallback", "outcome"), [("escalate", "escalated"), ("stop", "incomplete")]
)
def test_the_rubric_names_the_fallback(fallback, outcome):
    case = selecting(BAD_PICKS["abstained"], fallback={"selection": fallback}).case
    assert (case.outcome, case.reason) == (outcome, "selection_failed")


@pytest.mark.parametrize("change", ["evidence", "time"])
def test_a_pick_is_stale_once_the_state_or_the_clock_has_moved(change):
    run = selecting(last)

    def meanwhile():
        if change == "evidence":
            run.receive(submit("Something new.", "note"))
        else:
            run.driver.now += timedelta(minutes=6)

    run.hooks["ballot"] = meanwhile
    receipt = run.answer("reason: broken").receipts[-1]
    assert (receipt.validation, receipt.fallback, run.asking) == ("stale", "first", "order")
    assert len(run.ballots) == 2


def test_a_pinned_choice_bypasses_the_selector():
    run = selecting(last, budget={"per_criterion": 1}).send(Pin(criterion="order", by="Robin"))
    run.answer("Hello")
    assert (run.asking, run.receipts[-1].selector, len(run.ballots)) == ("order", "pinned", 1)


def test_a_tool_changed_between_pick_and_dispatch_is_not_called_on_the_old_pick():
    run = Simulation(rubric("order", CAUSE, fallback={"selection": "escalate"}), tools=TOOLS)
    run.hooks["receipt"] = lambda: run.tools.update(
        logs=READ.model_copy(update={"fingerprint": "9"})
    )
    run.answer("order: A-17")
    assert (run.called, run.receipts[-1].validation, run.case.outcome) == ([], "stale", "escalated")


def test_an_irreversible_action_waits_for_a_named_person_whatever_the_confidence():
    certain = rubric(CAUSE, "order", selection={"by": "model"})
    run = Simulation(
        certain,
        "cause: the deploy",
        tools=TOOLS,
        selector=lambda ballot: Pick(option=ballot.choices[0].id, confidence=1),
    )
    assert (run.case.status, run.case.approval.tool) == ("awaiting_approval", "rollback")
    with pytest.raises(RefusedError, match="approvers"):
        run.review(by="Sam")
    assert run.wait(hours=1).called == []
    assert run.review(by="robin").called == ["rollback"]


def test_a_denied_or_expired_action_never_runs_and_is_not_proposed_again():
    for run in (investigating().review(approved=False), investigating().wait(days=2)):
        assert (run.called, run.case.status) == (["logs"], "closed")


def test_new_evidence_needs_a_new_approval():
    run = investigating()
    old = run.case.approval.id
    assert run.add("One more line of the log.").case.approval.id != old
    with pytest.raises(RefusedError, match="not awaiting approval"):
        run.send(Review(receipt=old, approved=True, by="Robin"))


def test_evidence_that_comes_after_the_approval_voids_it():
    run = investigating()
    run.receive(Review(receipt=run.case.approval.id, approved=True, by="Robin"))
    run.add("It may not be the deploy after all.")
    assert (run.called, run.case.status) == (["logs"], "awaiting_approval")


def test_a_message_to_the_respondent_needs_approval_and_a_question_does_not():
    told = {"id": "order", "actions": {"negative": [{"message": "We cannot refund this."}]}}
    run = Simulation(rubric(told))
    assert run.case.status == "waiting"
    run.answer("order negative: I bought it elsewhere")
    assert (run.case.approval.text, run.told) == ("We cannot refund this.", [])
    assert run.review().told == ["order"]


def test_a_rubric_can_require_approval_of_questions():
    run = Simulation(rubric(approval={"questions": True}))
    assert (run.case.question, run.case.approval.text, run.case.questions_asked) == (
        None,
        "order?",
        0,
    )
    assert run.review(approved=False).review().asking == "item"


@pytest.mark.parametrize("terms", [{"mode": "judge"}, {"mode": "screen", "rehearsal": True}])
def test_judging_and_rehearsing_take_no_action(terms):
    run = Simulation(rubric(CAUSE), "cause: the deploy", tools=TOOLS, **terms)
    assert (run.called, run.case.outcome) == ([], "complete")


def test_a_trigger_that_is_in_doubt_escalates():
    outage = {
        "id": "outage",
        "required": False,
        "actions": {"weak": [], "sufficient": ["escalate"]},
    }
    careful = rubric("order", outage, assessment="isolated", fallback={"assessment": "escalate"})
    assert Simulation(careful, "order: 1\noutage conflict: or not").case.outcome == "escalated"

    def failing(request):
        return "timeout" if request.criteria[0].id == "outage" else reply_from(request)

    assert (
        Simulation(careful, "order: 1", assessor=failing).wait(hours=1).case.outcome == "escalated"
    )
