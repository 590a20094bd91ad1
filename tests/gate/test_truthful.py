"""Changes that once looked harmless at the gate, and were not."""

from datetime import timedelta

import pytest

from onrecord.assessors.base import ModelError
from onrecord.errors import SettingsError
from onrecord.gate import scores, wording
from onrecord.gate.changes import Harness
from onrecord.gate.comparing import Entrant, compare
from onrecord.gate.models import Models
from onrecord.gate.report import Report
from onrecord.policy.requests import Setup
from onrecord.policy.verdicts import Claim, Reply
from tests.support.cases import ScriptedAssessor, rubric
from tests.support.gate import compared, recorded
from tests.support.judging import LEVELS

BANDS = {"decision": {"pass": 0.7, "reject": 0.4}}


def weighted(*weights):
    return rubric(*({"id": f"c{n}", "weight": w, "levels": LEVELS} for n, w in enumerate(weights)))


def screened(rules, evidence, **terms):
    return recorded(rules, evidence=evidence, mode="screen", **terms)


async def test_a_weight_that_moves_scores_and_flips_nothing_is_flagged_with_each_rank():
    texts = "c0@1: a\nc1@4: b", "c0@4: a\nc1@1: b", "c0@3: a\nc1@3: b"
    records = [await recorded(weighted(1, 2), evidence=each, mode="judge") for each in texts]
    report = await compared(records, weighted(5, 1))
    assert (report.flips, report.flags) == ((), {"score_moved": 2})
    assert {each.case: wording.score_move(each) for each in report.scores} == {
        records[0].case: ("67% → 17%", "1 → 3"),
        records[1].case: ("33% → 83%", "3 → 1"),
        records[2].case: ("67%", "1 → 2"),
    }
    assert wording.headline(report) == "Flagged: 0 of 3 cases flipped, and 2 scores moved."
    assert Report.model_validate(report.model_dump(mode="json")) == report


def test_a_small_move_past_many_cases_is_flagged_and_breaking_a_tie_is_not():
    close = {f"case-{n}": (0.5 + n / 100,) * 2 for n in range(8)}
    first, *rest = scores.moves(close | {"case-0": (0.5, 0.6)})
    assert (first.case, first.flags, any(e.flags for e in rest)) == (
        "case-0",
        ("rank_moved",),
        False,
    )
    tied = {f"case-{n}": (1.0, 1.0 if n else 0.99) for n in range(8)}
    assert not any(each.flags for each in scores.moves(tied))


class Named(ScriptedAssessor):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def setup(self):
        return Setup(model=self.model, prompt="2")


@pytest.mark.parametrize("cause", ["auth", "not_set_up"])
async def test_one_failing_model_stops_only_its_own_cases_and_is_named(cause):
    old, good = Named("openai:old"), Named("local")
    cases = [await screened(rubric("order"), "order: A", assessor=old, model=old.model)]
    cases += [await screened(rubric("order"), "order: A", assessor=good) for _ in range(8)]
    records, old.script = {each.case: each for each in cases}, [ModelError("auth", "No key.")]

    async def read(case):
        return records[case]

    def assessor_for(model):
        if model == old.model and cause == "not_set_up":
            raise SettingsError("There is no such endpoint.")
        return old if model == old.model else good

    sides = [
        Harness(rubric=rubric({"id": "order", "text": t})) for t in ("The order is given.", "B")
    ]
    models = Models(assessor_for, "local", max_calls=100)
    report = await compare(
        list(records), read, Entrant(1, sides[0]), Entrant(2, sides[1]), models, "R"
    )
    assert (report.cases, report.omitted) == (8, {"model_failed": 1})
    assert [(each.model, each.cause) for each in report.failures] == [("openai:old", cause)]
    (finding,) = wording.findings(report)
    assert finding.startswith("1 case could not be compared without openai:old. ")


@pytest.mark.parametrize(
    ("second_look", "max_calls", "decision"),
    [("negative", 9, "reject"), ("not_observed", 9, "hold"), ("not_observed", 0, "reject")],
)
async def test_a_new_rejection_gets_its_second_look_or_says_that_it_had_none(
    second_look, max_calls, decision
):
    record = await screened(
        rubric("order", "item", **BANDS), "order: A\nitem negative: B", policy=2
    )
    assessor, silent = (
        ScriptedAssessor(),
        Reply(claims=(Claim(criterion="item", state="not_observed"),)),
    )
    assessor.script = [silent] * (second_look == "not_observed")
    strict = rubric("order", {"id": "item", "must_have": True}, **BANDS)
    (flip,) = (await compared(record, strict, assessor=assessor, max_calls=max_calls)).flips
    assert flip.after.closure.decision == decision
    assert any("taken to agree" in line for line in wording.details(flip)) == (max_calls == 0)


def years(**value):
    return rubric({"id": "years", "value": {"type": "integer", **value}}, **BANDS)


@pytest.mark.parametrize("policy", [1, 2])
async def test_a_new_limit_is_applied_even_to_cases_whose_policy_knew_no_values(policy):
    record = await screened(years(min=2), "years: 3", policy=policy)
    report = await compared(record, years(min=5))
    assert report.flags.keys() >= {"new_rejection", "pass_lost"}
    assert [each.what for each in report.flips[0].causes] == ["criteria.years.value.min"]
    assert "ran under policy 2, and the candidate under 2" in wording.method(report)


async def test_a_value_that_is_read_differently_is_a_flip_and_is_not_stored():
    def born(locale):
        return rubric({"id": "born", "value": {"type": "date"}}, locale=locale)

    report = await compared(
        await screened(born("en-GB"), "born: 03/04/1991", policy=2), born("en-US")
    )
    assert "The value of Born differs" in wording.details(report.flips[0], {"born": "Born"})
    assert "1991" not in report.model_dump_json()


@pytest.mark.parametrize("policy", [1, 2])
async def test_a_new_condition_is_applied(policy):
    record = await screened(rubric("order", "item"), "order weak: A\nitem: B", policy=policy)
    report = await compared(record, rubric("order", {"id": "item", "if": {"order": "sufficient"}}))
    assert "By its condition, item does not apply" in wording.details(report.flips[0])
    assert report.spent.calls == (2 if policy == 1 else 0)


@pytest.mark.parametrize("policy", [1, 2])
async def test_working_hours_that_would_have_saved_a_case_or_lost_it_show(policy):
    """The case opens at midnight, and its answer comes 30 hours later."""
    hours = {"zone": "UTC", "open": "Mon-Sun 09:00-17:00"}
    before = rubric("order", budget={"time": "2d"})
    record = await recorded(before, timedelta(hours=29), "order: A", policy=policy)
    assert record.state.closure.outcome == "complete"
    for fields, outcome in [({"hours": hours}, "complete"), ({}, "incomplete")]:
        report = await compared(record, rubric("order", budget={"time": "12h"}, **fields))
        assert report.candidate.totals.outcomes == {outcome: 1}


async def test_a_change_of_policy_version_is_compared_like_any_other():
    record = await recorded(rubric("order", "item"), evidence="order: A", mode="judge", policy=1)
    report = await compared(record, policy=2)
    assert (report.baseline.policies, report.candidate.policies) == ((1,), (2,))
    assert [each.what for each in report.flips[0].causes] == ["policy"]
    assert wording.score_move(report.scores[0])[0] == "100% → 50%"


async def test_an_interview_under_policy_1_is_replayed_to_its_end_under_policy_2():
    record = await recorded(rubric(), "order: A", "item weak: B", "item: B", "reason: C", policy=1)
    report = await compared(record, policy=2)
    assert (report.candidate.totals.outcomes, report.flags) == ({"complete": 1}, {})


@pytest.mark.parametrize(
    ("outcome", "max_calls", "flags"),
    [
        ("complete", 9, {}),
        ("escalated", 9, {"example_fails": 1}),
        ("complete", 0, {"not_compared": 1}),
    ],
)
async def test_the_candidates_examples_are_played_within_the_cap(outcome, max_calls, flags):
    example = {"name": "Plain", "replies": {"order": "order: A"}, "expect": {"outcome": outcome}}
    record = await recorded(rubric("order"), "order: A")
    report = await compared(record, rubric("order", examples=[example]), max_calls=max_calls)
    assert (report.flags, report.spent.calls) == (flags, min(max_calls, 1))
    assert ["“Plain”" in each for each in wording.findings(report)] == [True] * len(flags)


async def test_a_weight_that_only_reorders_the_questions_says_so():
    record = await recorded(rubric("order", "item"), "order: A", "item: a lamp")
    (flip,) = (await compared(record, rubric("order", {"id": "item", "weight": 2}))).flips
    assert list(wording.details(flip)) == [
        "The same actions in another order, from step 1: ask order → ask item"
    ]
