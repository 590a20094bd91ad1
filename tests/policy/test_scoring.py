import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.policy.v1 import scoring
from onrecord.policy.verdicts import Verdict
from onrecord.rubrics.schema import State
from tests.support.cases import reply_from, rubric
from tests.support.simulation import Simulation

LEVELS = {1: "Poor", 3: "Fair", 5: "Good"}
SCREEN = rubric(
    {"id": "code", "weight": 2, "levels": LEVELS, "must_have": True},
    {"id": "design", "levels": LEVELS},
    "talk",
    decision={"pass": 0.7, "reject": 0.4},
)


def test_a_score_travels_with_its_coverage_and_bounds():
    case = Simulation(SCREEN, "code@4: solid\ntalk weak: quiet", mode="screen").case
    assert case.score == pytest.approx((2 * 0.75 + 0.5) / 3)
    assert (case.coverage, case.bounds) == (0.75, (0.5, 0.75))


@pytest.mark.parametrize(
    ("notes", "decision"),
    [
        ("code@5: a\ndesign@5: b", "pass"),
        ("code@5: a", "hold"),
        ("code@3: a\ndesign@5: b\ntalk: c", "hold"),
        ("code@1: a\ndesign@1: b", "reject"),
        ("code negative: a\ndesign@5: b\ntalk: c", "reject"),
        ("code@1: a\ndesign conflict@1: b", "hold"),
        ("Nothing relevant.", "hold"),
    ],
)
def test_a_screening_decides_on_bounds_must_haves_and_conflicts(notes, decision):
    case = Simulation(SCREEN, notes, mode="screen").case
    assert (case.decision, case.questions_asked) == (decision, 0)
    assert case.needs_confirmation == (decision == "reject")


def test_a_band_is_reached_despite_floating_point():
    weights = zip("abcd", (0.1, 0.2, 0.4, 0.3), strict=True)
    banded = rubric(
        *({"id": i, "weight": w} for i, w in weights), decision={"pass": 0.7, "reject": 0}
    )
    assert Simulation(banded, "a: 1\nb: 1\nc: 1", mode="screen").case.decision == "pass"


def test_a_trigger_does_not_count_in_the_score():
    triggered = rubric("order", {"id": "outage", "required": False, "scored": False})
    assert Simulation(triggered, "order: A-17").case.bounds == (1, 1)


UNSCORED = [State.NOT_OBSERVED, State.UNAVAILABLE, State.DECLINED, State.UNASSESSED]
verdicts = st.sampled_from(
    [
        Verdict(state=State.SUFFICIENT, score=5),
        Verdict(state=State.WEAK, score=2),
        Verdict(state=State.NEGATIVE, score=1),
        *(Verdict(state=state) for state in UNSCORED),
    ]
)


@given(st.fixed_dictionaries({"code": verdicts, "design": verdicts, "talk": verdicts}))
def test_what_was_never_observed_can_never_reject_anyone(found):
    best = Verdict(state=State.SUFFICIENT, score=5)
    generous = {id: best if v.state in UNSCORED else v for id, v in found.items()}
    if scoring.screen(SCREEN.decision, SCREEN.criteria, found) == "reject":
        assert scoring.screen(SCREEN.decision, SCREEN.criteria, generous) == "reject"
    assert scoring.score(SCREEN.criteria, found).bounds[1] == (
        scoring.score(SCREEN.criteria, generous).score
    )


def test_nobody_passes_on_a_verdict_that_the_latest_evidence_never_reached():
    run = Simulation(SCREEN.model_copy(update={"assessment": "isolated"}), "code@5: a\ndesign@5: b")
    run.assessor = lambda r: "timeout" if r.criteria[0].id == "code" else reply_from(r)
    case = run.answer("talk: c\ncode negative: I copied it").case
    case = run.wait(hours=1).case
    assert (case.outcome, case.decision) == ("abstained", "hold")


def test_nobody_is_rejected_under_a_variant_that_was_only_a_guess():
    variants = [{"id": "new", "when": "Is new."}, {"id": "old", "when": "Is not."}]
    staged = rubric("job", variants=variants, decision={"pass": 0.7, "reject": 0.4})
    assert Simulation(staged, "job negative: none", mode="screen").case.decision == "hold"
    shown = Simulation(staged, "job negative: none\nvariant.old: yes", mode="screen")
    assert shown.case.decision == "reject"


def test_refusing_to_say_more_undoes_neither_a_conflict_nor_a_negative():
    run = Simulation(SCREEN, "code@5: a\ndesign@5: b\ntalk conflict: c").skip()
    assert (run.states["talk"], run.case.decision) == ("declined", "hold")
    run = Simulation(SCREEN, "code negative: a").answer("code declined: no comment")
    assert run.states["code"] == "negative"
