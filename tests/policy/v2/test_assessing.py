"""What policy 2 asks of an assessor, and what it does when one fails or would harm someone."""

from datetime import timedelta

import pytest

from onrecord.errors import InputError
from onrecord.lookback.replay import rederive
from onrecord.policy import events
from onrecord.policy.messages import SetVariant
from onrecord.policy.tools import ToolInfo
from onrecord.policy.v2.phrases import PHRASES
from onrecord.policy.verdicts import Claim, Reply
from tests.support.cases import reply_from, rubric
from tests.support.simulation import Simulation, submit

BANDS = {"pass": 0.7, "reject": 0.4}
CAREERS = [
    {"id": "graduate", "when": "Is a graduate.", "criteria": [{"id": "degree", "text": "Degree?"}]},
    {"id": "senior", "when": "Is senior.", "criteria": [{"id": "team", "text": "Team?"}]},
]


def only_changes(request):
    fresh = tuple(each for each in request.passages if each.evidence in request.fresh)
    reply = reply_from(request.model_copy(update={"passages": fresh}))
    kept = (c for c in reply.claims if c.citations or c.criterion not in request.standing)
    return reply.model_copy(update={"claims": tuple(kept)})


def test_an_interviews_assessor_need_give_only_what_changes():
    run = Simulation(rubric(), assessor=only_changes).answer("order: 1").answer("item: a")
    request = run.requests[-1]
    assert (request.fresh, request.heard, request.draft) == (("e2",), ("e2",), ("item", "reason"))
    assert request.standing["order"].state == "sufficient"
    assessed = [each for each in run.events if isinstance(each, events.Assessed)]
    assert [list(each.verdicts) for each in assessed] == [["order"], ["item"]]
    assert (run.asking, len(run.requests), rederive(run.record).ok) == ("reason", 2, True)


def test_a_verdict_that_lost_its_evidence_must_be_given_afresh():
    run = Simulation(rubric()).answer("order: 1").answer("Hm.", supersedes="e1")
    assert list(run.requests[-1].standing) == ["item", "reason"]


@pytest.mark.parametrize("terms", [{"mode": "screen"}, {"mode": "judge"}, {}])
def test_judges_screenings_and_isolated_calls_are_blind_to_earlier_verdicts(terms):
    run = Simulation(rubric(assessment="isolated", decision=BANDS), "order: 1", **terms)
    assert [each.standing for each in run.requests] == [{}] * 3


def test_an_outage_is_waited_out_and_the_answer_is_not_asked_for_again():
    run = Simulation(rubric(fallback={"assessment": "escalate"}), assessor=lambda _: "unreachable")
    case = run.answer("order: 1").case
    assert (case.status, case.question, case.say) == ("working", None, PHRASES["delayed"])
    run.wait(minutes=40)
    assert sum(isinstance(each, events.Replied) for each in run.events) == 1
    run.assessor = reply_from
    case = run.wait(minutes=5).case
    assert (case.question.criterion, case.say, case.questions_asked) == ("item", "Thank you.", 2)
    assert rederive(run.record).ok


def test_the_fallback_runs_when_patience_runs_out_and_the_words_go_to_staff():
    fallback = {"assessment": "escalate", "patience": "10m"}
    run = Simulation(rubric(fallback=fallback), assessor=lambda _: "throttled")
    case = run.answer("order: 1").wait(hours=1).case
    assert (case.outcome, case.updated_at - case.opened_at) == ("escalated", timedelta(minutes=10))
    assert [(each.kind, each.quote.text) for each in case.raised] == [("unread", "order: 1")]


def test_cases_in_one_outage_do_not_all_try_again_at_once():
    runs = [Simulation(rubric(), "x", assessor=lambda _: "timeout", case=f"c{n}") for n in range(9)]
    assert len({each.state.outage.retry_at for each in runs}) > 5


@pytest.mark.parametrize(("failure", "terms"), [("auth", {}), ("timeout", {"mode": "screen"})])
def test_a_lasting_failure_or_a_screening_is_not_waited_for(failure, terms):
    asked = rubric(decision=BANDS, fallback={"assessment": "abstain"})
    assert Simulation(asked, "x", assessor=lambda _: failure, **terms).case.outcome == "abstained"


def test_waiting_stays_within_the_budget_for_calls():
    run = Simulation(rubric(budget={"model_calls": 6}), "x", assessor=lambda _: "timeout")
    assert (run.wait(hours=2).case.outcome, len(run.requests)) == ("abstained", 6)


def screened(second_look, evidence="order negative: no\nitem: a\nreason: b", **fields):
    def assess(request):
        return second_look(request) if request.second_look else reply_from(request)

    asked = rubric({"id": "order", "must_have": True}, "item", "reason", decision=BANDS, **fields)
    return Simulation(asked, evidence, assessor=assess, mode="screen")


def test_a_negative_rejects_only_if_a_second_look_agrees():
    run = screened(reply_from)
    (look,) = (each for each in run.requests if each.second_look)
    assert ([each.id for each in look.criteria], look.standing) == (["order"], {})
    assert (run.case.decision, rederive(run.record).ok) == ("reject", True)


def test_a_negative_that_the_second_look_calls_silence_holds():
    run = screened(lambda _: Reply(claims=(Claim(criterion="order", state="not_observed"),)))
    assert (run.case.decision, run.states["order"], run.case.gaps) == (
        "hold",
        "not_observed",
        ("order",),
    )


def test_a_second_look_that_cannot_be_had_holds():
    assert screened(lambda _: "timeout").case.decision == "hold"
    assert screened(reply_from, budget={"model_calls": 3}).case.decision == "hold"


def test_nobody_is_rejected_while_a_picture_of_theirs_is_unread():
    asked = rubric({"id": "order", "must_have": True}, decision=BANDS)
    scan = submit("", "document", flags=("unread",))
    assert Simulation(asked, "order negative: no", scan, mode="screen").case.decision == "hold"


def test_a_negative_that_decides_nothing_gets_no_second_look():
    run = screened(None, "order: 1\nitem negative: no\nreason: b")
    assert (run.case.decision, len(run.requests)) == ("hold", 3)


def test_saying_so_changes_the_variant():
    run = Simulation(rubric("role", variants=CAREERS), "variant.graduate: a degree")
    assert run.asking == "degree"
    case = run.answer("variant.senior: I have ten years behind me").case
    assert (case.variant, case.question.criterion) == ("senior", "team")
    assert (PHRASES["variant_changed"] in case.say, rederive(run.record).ok) == (True, True)


def test_a_new_document_changes_the_variant_and_a_remark_in_passing_does_not():
    run = Simulation(rubric("role", variants=CAREERS), "variant.senior: a lead")
    assert run.answer("team: five\nvariant.graduate: as a graduate").case.variant == "senior"
    assert run.add("variant.graduate: left college in June").case.variant == "graduate"


def test_a_variant_that_staff_set_stays():
    run = Simulation(rubric("role", variants=CAREERS))
    assert run.send(SetVariant(variant="senior", by="Sam")).asking == "team"
    assert run.add("variant.graduate: a degree").case.variant == "senior"
    with pytest.raises(InputError, match="graduate, senior"):
        run.send(SetVariant(variant="junior", by="Sam"))


def test_an_irreversible_action_that_fails_goes_to_a_person():
    asked = rubric({"id": "order", "actions": {"sufficient": [{"tool": "refund"}]}})
    tools = {"refund": ToolInfo(fingerprint="1", irreversible=True)}
    case = Simulation(asked, "order: 1", tools=tools).review().case
    assert (case.outcome, case.reason) == ("escalated", "action_failed")


def test_an_outage_ends_though_a_pick_has_settled_all_that_it_left_unread():
    run = Simulation(
        rubric({"id": "a", "value": {"type": "boolean"}}), assessor=lambda _: "unreachable"
    )
    run.answer("!other_matter: You charged us twice.").answer("Yes")
    run.assessor = reply_from
    run.driver.now += timedelta(minutes=1)
    case = run.run().case
    assert (case.outcome, case.values) == ("complete", {"a": True})
    assert [each.kind for each in case.raised] == ["other_matter"]
