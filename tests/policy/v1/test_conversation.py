import pytest

from onrecord.errors import InputError, RefusedError
from onrecord.policy import events
from onrecord.policy.messages import Cancel, Extend, HandBack, RequestPerson, TakeOver
from onrecord.policy.verdicts import Citation, Claim, Reply
from tests.support.cases import reply_from, rubric
from tests.support.simulation import Simulation1 as Simulation
from tests.support.simulation import submit


def drafting(request):
    reply = reply_from(request)
    claims = [c.model_copy(update={"question": f"Drafted {c.criterion}?"}) for c in reply.claims]
    return reply.model_copy(update={"claims": tuple(claims)})


def test_the_first_question_is_about_the_heaviest_required_gap_in_what_was_given():
    weighted = rubric(
        "light",
        {"id": "given", "weight": 9},
        {"id": "heavy", "weight": 3},
        {"id": "extra", "weight": 20, "required": False},
    )
    assert Simulation(weighted, "given: yes").asking == "heavy"


def test_a_case_with_no_evidence_asks_without_calling_a_model():
    run = Simulation(rubric())
    assert (run.asking, run.requests) == ("order", [])


def test_several_facts_in_one_reply_are_not_asked_for_again():
    run = Simulation(rubric()).answer("order: A-17\nitem: a lamp")
    assert run.asking == "reason"
    assert run.answer("reason: broken").case.outcome == "complete"
    assert run.case.questions_asked == 2


def test_answering_something_else_does_not_skip_the_question():
    run = Simulation(rubric()).answer("item: a lamp")
    assert (run.states["item"], run.asking) == ("sufficient", "order")


def test_an_off_topic_reply_settles_nothing_and_the_cap_ends_the_asking():
    run = Simulation(rubric()).answer("Lovely weather!").answer("Still sunny.")
    assert (run.states["order"], run.asking) == ("not_observed", "item")


def test_an_addition_does_not_erase_the_earlier_value():
    run = Simulation(rubric()).answer("order: A-17")
    run.assessor = lambda request: reply_from(
        request.model_copy(update={"passages": request.passages[-1:]})
    )
    run.answer("item: a lamp")
    assert run.case.criteria["order"].quotes[0].text == "order: A-17"


def test_a_weak_criterion_is_asked_about_once_more_for_the_missing_detail():
    run = Simulation(rubric(budget={"per_criterion": 5})).answer("order weak: last week's")
    assert (run.asking, run.case.question.why) == ("order", "more about the order")
    assert run.answer("order weak: the blue one").asking == "item"


def test_what_was_never_measured_is_recorded_and_not_asked_again():
    run = Simulation(rubric("outcome", "role")).answer("outcome unavailable: we never measured it")
    case = run.answer("role: engineer").case
    assert (case.outcome, case.gaps, case.questions_asked) == ("incomplete", ("outcome",), 2)


def test_a_state_that_the_rubric_accepts_leaves_no_gap():
    run = Simulation(rubric({"id": "outcome", "accept": ["unavailable"]}))
    assert run.answer("outcome unavailable: never measured").case.outcome == "complete"


def test_a_skip_declines_the_criterion_without_a_model_call():
    run = Simulation(rubric()).skip()
    assert (run.states["order"], run.asking, run.requests) == ("declined", "item", [])
    assert run.answer("item: a lamp").states["order"] == "declined"


def test_what_was_declined_can_still_be_volunteered():
    run = Simulation(rubric()).skip().answer("order: A-17 after all")
    assert run.states["order"] == "sufficient"


def test_a_late_answer_is_evidence_and_leaves_the_open_question_open():
    run = Simulation(rubric()).answer("order: A-17")
    run.answer("reason: broken", question="q1")
    assert (run.states["reason"], run.case.question.id, run.asking) == ("sufficient", "q2", "item")
    assert run.requests[-1].passages[-1].asked == "order?"


def test_a_correction_supersedes_and_reopens():
    run = Simulation(rubric()).answer("order: A-17")
    run.answer("Sorry, that was another shop.", supersedes="e1").answer("item: a lamp")
    assert [each.superseded_by for each in run.case.evidence] == ["e2", None, None]
    assert [each.evidence for each in run.requests[-1].passages] == ["e2", "e3"]
    assert run.asking == "order"


def test_of_two_corrections_in_one_burst_the_later_stands():
    run = Simulation(rubric()).answer("order: A-17")
    first = submit("order: B-2", supersedes="e1")
    for id, body in (("a", first), ("b", submit("order: C-3", supersedes="e1"))):
        run.driver._note(events.Received(at=run.now, message={"id": id, "body": body}))
    assert [each.superseded_by for each in run.run().case.evidence] == ["e2", "e3", None]


def test_only_a_conflict_reopens_what_is_settled():
    run = Simulation(rubric()).answer("order: A-17").answer("item: a lamp\norder weak: hmm")
    assert run.states["order"] == "sufficient"
    assert run.answer("reason: broken\norder conflict: no, it was not A-17").asking == "order"


def test_a_document_added_midway_withdraws_the_question_that_it_answers():
    run = Simulation(rubric()).add("reason: broken")
    assert run.case.question.id == "q1"
    assert (run.add("order: A-17").case.question.id, run.asking) == ("q2", "item")


def test_a_duplicate_message_counts_once():
    run = Simulation(rubric())
    run.send(submit("Hello"), id="once").send(submit("Hello"), id="once")
    assert (len(run.case.evidence), run.case.questions_asked, len(run.requests)) == (1, 2, 1)


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (submit("x", question="q9"), InputError),
        (submit("x", supersedes="e9"), InputError),
        (submit("x", supersedes="e1"), InputError),
        (HandBack(by="Robin"), RefusedError),
        (Extend(duration="11y", by="Robin"), InputError),
    ],
)
def test_a_refused_message_changes_nothing(body, error):
    run = Simulation(rubric(), "A note that is no answer.")
    before = run.state
    with pytest.raises(error):
        run.send(body)
    assert run.state == before


def test_optional_criteria_are_asked_about_only_if_the_rubric_says_so():
    criteria = ({"id": "extra", "required": False, "weight": 5}, "order")
    assert Simulation(rubric(*criteria), "order: A-17").case.outcome == "complete"
    run = Simulation(rubric(*criteria, ask_optional=True))
    assert (run.asking, run.answer("order: A-17").asking) == ("order", "extra")
    assert run.skip().case.outcome == "complete"


def test_a_drafted_question_is_used_unless_the_rubric_forbids_it():
    assert Simulation(rubric(), "Hi", assessor=drafting).case.question.text == "Drafted order?"
    strict = Simulation(rubric(wording="rubric"), "Hi", assessor=drafting)
    assert strict.case.question.text == "order?"


def test_nothing_shown_to_the_respondent_rests_on_internal_evidence():
    note = submit("order weak: flagged for fraud\nitem: a lamp", "note", internal=True)
    case = Simulation(rubric(), note, assessor=drafting).case
    assert (case.question.text, case.question.why) == ("order?", "The order is given.")
    assert (case.criteria["item"].state, case.progress) == ("sufficient", (0, 3))


def test_reminders_go_out_for_days_and_then_the_deadline_closes_the_case():
    run = Simulation(rubric(reminders={"every": "2d", "most": 2}, budget={"time": "10d"}))
    assert not run.wait(days=3).case.stalled
    assert run.wait(days=6).case.stalled
    reminded = [each.at.day for each in run.events if isinstance(each, events.Reminded)]
    assert (reminded, run.case.status) == ([3, 5], "waiting")
    case = run.wait(days=1).case
    assert (case.outcome, case.reason, len(case.gaps)) == ("incomplete", "deadline", 3)


def test_an_extension_moves_the_deadline():
    run = Simulation(rubric(budget={"time": "1d"})).send(Extend(duration="2d", by="Robin"))
    assert run.wait(hours=71).case.status == "waiting"
    assert run.wait(hours=1).case.reason == "deadline"


def test_taking_over_stops_questions_and_reminders_until_the_hand_back():
    run = Simulation(rubric()).send(TakeOver(by="Robin")).wait(days=5).answer("order: A-17")
    assert (run.case.question, run.states["order"]) == (None, "sufficient")
    assert not any(isinstance(each, events.Reminded) for each in run.events)
    assert run.send(HandBack(by="Robin")).asking == "item"


def test_asking_for_a_person_escalates_at_once_with_the_gaps():
    case = Simulation(rubric(), "order: A-17").send(RequestPerson()).case
    assert (case.outcome, case.reason) == ("escalated", "person_requested")
    assert case.gaps == ("item", "reason")


def test_a_cancelled_case_makes_no_decision():
    case = Simulation(rubric(decision={"pass": 0.1, "reject": 0}), "order: 1").send(Cancel()).case
    assert (case.outcome, case.decision) == ("cancelled", None)


def test_spent_budget_leaves_the_case_incomplete():
    case = Simulation(rubric(budget={"questions": 1})).answer("order: A-17").case
    assert (case.outcome, case.reason) == ("incomplete", "question_budget")


def test_no_question_is_asked_whose_answer_could_not_be_assessed():
    case = Simulation(rubric(budget={"model_calls": 1})).answer("order: A-17").case
    assert (case.outcome, case.reason, case.questions_asked) == (
        "incomplete",
        "model_call_budget",
        1,
    )


def test_evidence_that_the_budget_left_unread_keeps_a_case_from_completing():
    extra = {"id": "extra", "required": False}
    run = Simulation(rubric("order", extra, ask_optional=True, budget={"tokens": 200}))
    case = run.answer("order: A-17").answer("order conflict: I take that back").case
    assert (case.outcome, case.reason) == ("incomplete", "token_budget")


def invent(request):
    citation = Citation(evidence="e1", text="won a prize")
    claims = [
        Claim(criterion=c.id, state="sufficient", citations=(citation,)) for c in request.criteria
    ]
    return Reply(claims=tuple(claims))


@pytest.mark.parametrize(
    ("assessor", "cause"),
    [(invent, "invented_quote"), (lambda request: Reply(flaw="malformed"), "malformed")],
)
def test_flawed_output_gets_one_repair_and_is_then_unassessed_not_scored(assessor, cause):
    run = Simulation(rubric("order"), "Hello", assessor=assessor)
    assert [request.flaws for request in run.requests] == [{}, {"order": cause}]
    assert (run.states["order"], run.case.score, run.case.bounds) == ("unassessed", None, (0, 1))


def test_a_repair_asks_only_about_what_was_flawed():
    def forgetful(request):
        reply = reply_from(request)
        return reply if request.flaws else Reply(claims=reply.claims[1:])

    run = Simulation(rubric(), "order: A-17\nitem: a lamp", assessor=forgetful)
    assert [each.id for each in run.requests[1].criteria] == ["order"]
    assert run.asking == "reason"


def test_an_outage_goes_on_with_the_rubrics_questions_and_ends_abstained():
    run = Simulation(rubric(), "Hello", assessor=lambda request: "unreachable")
    assert (run.case.question.text, run.case.stalled) == ("order?", True)
    case = run.answer("order: A-17").answer("item: a lamp").answer("reason: broken").case
    assert (case.outcome, case.reason, case.questions_asked) == (
        "abstained",
        "assessment_failed",
        3,
    )


def test_answers_given_during_an_outage_count_once_the_assessor_is_back():
    run = Simulation(rubric(), assessor=lambda request: "unreachable").answer("order: A-17")
    run.assessor = reply_from
    assert (run.answer("item: a lamp").states["order"], run.asking) == ("sufficient", "reason")


@pytest.mark.parametrize(
    ("fallback", "outcome"), [("escalate", "escalated"), ("abstain", "abstained")]
)
def test_the_rubric_can_end_a_case_on_an_outage(fallback, outcome):
    strict = rubric(fallback={"assessment": fallback})
    case = Simulation(strict, "Hello", assessor=lambda request: "quota").case
    assert (case.outcome, case.reason) == (outcome, "assessment_failed")


def test_isolated_assessment_makes_one_call_for_each_criterion():
    run = Simulation(rubric(assessment="isolated"), "Hello")
    assert [[c.id for c in each.criteria] for each in run.requests] == [
        ["order"],
        ["item"],
        ["reason"],
    ]


STAGES = rubric(
    "goal",
    variants=[
        {"id": "senior", "when": "Has worked.", "criteria": [{"id": "job", "text": "A job."}]},
        {"id": "junior", "when": "Is new.", "criteria": [{"id": "project", "text": "A project."}]},
    ],
)


def test_the_variant_is_picked_from_the_evidence():
    run = Simulation(STAGES, "variant.senior: ten years at a bank")
    assert (run.case.variant, list(run.states), run.asking) == ("senior", ["job", "goal"], "job")


def test_a_variant_named_by_the_caller_is_not_assessed():
    run = Simulation(STAGES, "variant.senior: ten years", variant="junior")
    assert (run.asking, len(run.requests)) == ("project", 1)


def test_the_opening_question_is_asked_when_the_evidence_cannot_tell():
    run = Simulation(STAGES)
    assert run.case.question.text == STAGES.opening_question
    assert run.answer("variant.senior negative: I have never had a job").case.variant == "junior"


def test_the_default_variant_is_used_when_the_opening_question_does_not_help():
    assert Simulation(STAGES).skip().case.variant == "junior"
    assert Simulation(STAGES).answer("Hi").answer("Hello").case.variant == "junior"


def test_correcting_what_the_variant_rested_on_picks_it_again():
    run = Simulation(STAGES).answer("variant.senior: ten years")
    run.answer("variant.junior: I misread, I am a student", supersedes="e1")
    assert (run.case.variant, run.asking) == ("junior", "project")


def test_a_case_that_never_got_a_variant_cannot_end_complete():
    only_variants = STAGES.model_copy(update={"criteria": ()})
    assert Simulation(only_variants).wait(days=20).case.outcome == "incomplete"


def test_a_failed_assessment_is_tried_again_at_the_next_message_and_at_the_deadline():
    for later in (Simulation.skip, lambda run: run.wait(days=14)):
        run = Simulation(rubric(), assessor=lambda request: "unreachable").answer("order: A-17")
        run.assessor = reply_from
        assert (later(run).states["order"], len(run.requests)) == ("sufficient", 4 + 1)


def test_an_outage_does_not_erase_what_was_known():
    run = Simulation(rubric(), "order weak: last week's")
    run.assessor = lambda request: "unreachable"
    result = run.answer("It was A-17.").case.criteria["order"]
    assert (result.state, len(result.quotes), result.cause) == ("weak", 1, "unreachable")


def test_a_revision_of_internal_evidence_is_internal():
    run = Simulation(rubric(), submit("A private note.", "note", internal=True))
    assert run.add("item: still private", supersedes="e1").case.evidence[1].internal
