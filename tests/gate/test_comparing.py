"""What flips, why, and which rules flag it."""

import pytest

from onrecord.assessors.base import ModelError
from onrecord.errors import InputError
from onrecord.gate import wording
from onrecord.gate.changes import Harness, edits
from onrecord.policy.amendments import Confirmed, Overridden, Rated
from onrecord.policy.messages import Review
from onrecord.policy.requests import Setup
from onrecord.policy.tools import ToolInfo
from onrecord.policy.verdicts import Claim, Reply
from onrecord.rubrics.loading import load_rubric, shipped_names
from tests.support.cases import ScriptedAssessor, reply_from, rubric
from tests.support.gate import amended, compared, recorded

HALF = "order: A-17\nitem negative: none"


def bands(passing=0.7, reject=0.4, order=1, **fields):
    criteria = {"id": "order", "weight": order}, "item"
    return rubric(*criteria, decision={"pass": passing, "reject": reject}, **fields)


def screened(evidence=HALF, rules=None, **fields):
    return recorded(rules or bands(), evidence=evidence, mode="screen", **fields)


def approve(case):
    return Review(receipt=case.state.pending.receipt.id, approved=True, by="Robin")


class Other(ScriptedAssessor):
    def setup(self):
        return Setup(model="openai:other", prompt="1")


async def test_new_bands_and_weights_call_no_model_and_each_flip_names_its_own_cause():
    records = [await screened(text) for text in (HALF, "order: A\nitem: B")]
    records.append(await screened("order weak: A\nitem weak: B"))
    report = await compared(records, bands(reject=0.55, order=3, retention="2y"))
    assert (report.spent.calls, report.reused, report.as_recorded) == (0, 12, 3)
    causes = {f.case: [(c.what, c.how) for c in f.causes] for f in report.flips}
    assert ("criteria.order.weight", "1 → 3") in causes[records[0].case]
    assert causes[records[2].case] == [("decision.reject", "0.4 → 0.55")]
    assert records[1].case not in causes
    assert report.flags == {"new_pass": 1, "new_rejection": 1, "score_moved": 1}
    assert report.candidate.totals.decisions == {"pass": 2, "reject": 1}


async def test_only_the_reworded_criterion_is_judged_again():
    assessor = ScriptedAssessor()
    assessor.script = [Reply(claims=(Claim(criterion="item", state="not_observed"),))]
    reworded = rubric(
        "order", {"id": "item", "text": "It has a code."}, decision={"pass": 0.7, "reject": 0.3}
    )
    report = await compared(await screened("order: A\nitem: B"), reworded, assessor=assessor)
    assert [request.criteria[0].id for request in assessor.requests] == ["item"]
    (flip,) = report.flips
    assert [each.what for each in flip.causes] == ["criteria.item.text"]
    assert "Verdict on item: sufficient → not observed" in wording.details(flip)
    assert flip.flags == ("pass_lost", "more_gaps")


async def test_a_model_that_fails_validation_is_flagged_for_abstaining():
    other = Other()
    other.script = [Reply(flaw="malformed")] * 4
    report = await compared(await screened(), assessor=other, model="openai:other")
    assert (report.baseline.models, report.candidate.models) == (("local",), ("openai:other",))
    assert "more_abstentions" in report.flags
    assert (report.spent.calls, report.candidate.totals.usage.calls) == (4, 4)


async def test_another_prompt_is_judged_again_and_an_unknown_one_is_refused():
    record, other = await screened(model="openai:other"), Other()
    report = await compared(record, assessor=other, prompt="1")
    assert [request.setup.prompt for request in other.requests] == ["1", "1"]
    assert report.flips == ()
    with pytest.raises(InputError, match="has no prompt '7'; it has 1"):
        await compared(record, assessor=other, prompt="7")


async def test_the_cap_is_hard_and_a_run_that_reaches_it_does_not_pass():
    records, other = [await screened() for _ in range(6)], Other()
    report = await compared(records, assessor=other, model="openai:other", max_calls=3)
    assert len(other.requests) == 3
    assert report.omitted == {"call_cap": 6 - report.cases}
    assert report.flags == {"not_compared": 6 - report.cases}


async def test_an_outage_during_the_gate_is_not_blamed_on_the_candidate():
    other = Other()
    other.script = [reply_from, ModelError("quota", "spent")]
    report = await compared(await screened(), assessor=other, model="openai:other")
    assert (report.flips, report.omitted) == ((), {"model_failed": 1})


async def test_a_recorded_outage_tries_the_fallback_rule():
    down = ScriptedAssessor()
    down.script = [ModelError("auth", "no")]
    escalating = rubric("order", fallback={"assessment": "escalate"})
    record = await recorded(escalating, "order: A-17", assessor=down)
    report = await compared(record, rubric("order", fallback={"assessment": "abstain"}))
    assert report.flags == {"escalation_lost": 1, "more_abstentions": 1}
    assert report.spent.calls == 0


async def test_moving_towards_an_override_is_no_harm_and_away_from_a_confirmation_is():
    overridden = amended(await screened(), Overridden, decision="pass", reason="Known to us.")
    report = await compared(overridden, bands(passing=0.5))
    assert (len(report.flips), report.flags) == (1, {})
    assert (report.baseline.totals.agreements, report.candidate.totals.agreements) == (0, 1)

    confirmed = amended(await screened(rules=bands(reject=0.6)), Confirmed)
    assert (await compared(confirmed, bands())).flags == {"against_people": 1}


@pytest.mark.parametrize(
    ("rating", "flagged"),
    [({"fair": True}, True), ({"fair": False, "score": 2}, False), ({"fair": False}, False)],
)
async def test_a_verdict_may_move_towards_a_correction_and_not_from_a_fair_one(rating, flagged):
    rules = rubric({"id": "tone", "levels": {1: "Rude", 5: "Kind"}})
    record = await recorded(rules, evidence="tone@4: fine", mode="judge")
    other = Other()
    other.script = [
        lambda r: Reply(claims=(reply_from(r).claims[0].model_copy(update={"score": 3.5}),))
    ]
    record = amended(record, Rated, criterion="tone", **rating)
    report = await compared(record, assessor=other, model="openai:other")
    assert ("against_people" in report.flags) is flagged


async def test_asking_without_approval_is_flagged():
    record = await recorded(rubric("order", approval={"questions": True}), approve, "order: A")
    assert (await compared(record, rubric("order"))).flags == {"approval_bypassed": 1}


async def test_withdrawing_a_tool_that_a_person_approved_is_flagged():
    rules = rubric({"id": "cause", "actions": {"sufficient": [{"tool": "undo"}]}})
    tools = {"undo": ToolInfo(fingerprint="a", irreversible=True)}
    record = await recorded(rules, approve, evidence="cause: it", tools=tools)
    (flip,) = (await compared(record, tools={"undo": "withdrawn"})).flips
    assert flip.flags == ("approved_action_lost",)
    assert "Actions: call undo (approved) → none" in wording.details(flip)


async def test_an_ending_that_the_record_cannot_show_is_said_to_be_unknown():
    report = await compared(await recorded(rubric("order"), "order: A"), rubric("order", "item"))
    assert (report.flags, report.candidate.totals.outcomes) == (
        {"unknown_ending": 1},
        {"unknown": 1},
    )
    assert "The candidate asks about item, and the record has no answer to that" in list(
        wording.details(report.flips[0])
    )


async def test_a_report_holds_nobodys_words():
    secret = "zebrafish"
    given = {"subject": secret, "email": f"{secret}@example.com", "context": {"a": secret}}
    record = await recorded(bands(), f"order: {secret}", f"item weak: {secret}", secret, **given)
    record = amended(record, Overridden, decision="pass", reason=secret)
    report = await compared(record, bands(passing=0.9))
    assert report.flips
    assert secret not in report.model_dump_json()


def test_criteria_named_like_fields_are_still_criteria():
    old = Harness(rubric=rubric("text", "levels", "criteria", "tools"))
    new = Harness(rubric=rubric({"id": "levels", "weight": 2}, "text", "criteria", "check"))
    found = edits(old, new, 30)
    assert {(each.change.what, each.change.how) for each in found} == {
        ("criteria.levels.weight", "1 → 2"),
        ("criteria.tools", "removed"),
        ("criteria.check", "added"),
        ("order of criteria", "text, levels, criteria, tools → levels, text, criteria, check"),
    }
    assert all(each.alone and each.undone for each in found)


@pytest.mark.parametrize("name", shipped_names())
def test_one_of_two_changes_to_a_shipped_rubric_can_be_undone_exactly(name):
    old = Harness(rubric=load_rubric(name))
    new = Harness(rubric=old.rubric.model_copy(update={"title": "Another"}), model="local")
    title, model = edits(old, new, 30)
    assert (title.undone.rubric, model.undone) == (old.rubric, Harness(rubric=new.rubric))
