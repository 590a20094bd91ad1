from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.catalog.counting import bucket_of, middle_of
from onrecord.policy.amendments import Confirmed, Overridden
from onrecord.policy.events import Observed
from onrecord.policy.messages import Cancel, Pin
from onrecord.policy.requests import Pick
from tests.support.histories import NOW, History, rubric

PLAIN = rubric()
CHOSEN = rubric("chosen", selection={"by": "model", "min_confidence": 0.5})
GUARDED = rubric("guarded", approval={"questions": True})


def stats_of(index, *histories, **filters):
    for history in histories:
        index.note(history.record)
    return index.stats(**filters)


def test_with_nothing_to_divide_by_there_is_no_rate_and_no_warning(index):
    stats = index.stats()
    assert stats.selections.valid_rate is stats.approvals.approved_share is None
    assert (stats.cases.total, stats.cost, stats.warnings, len(stats.days)) == (0, 0, (), 30)


def test_each_bad_pick_is_a_fallback_and_pinned_and_rule_decisions_stand_apart(index):
    bad = [Pick(), Pick(malformed=True), Pick(option="nope"), "timeout"]
    pinned = History(PLAIN).send(Pin(criterion="reason", by="Ada")).answer(order="sufficient")
    picked = [History(CHOSEN, picks=[pick]) for pick in bad]
    stats = stats_of(index, *picked, History(CHOSEN), pinned.send(Cancel()))
    every, model = stats.selections, stats.model_selections
    assert (stats.decisions, stats.pinned, stats.by_rule, every.total) == (8, 1, 1, 6)
    assert (every.valid_rate, every.abstention_rate, every.fallback_rate) == (2 / 6, 1 / 6, 4 / 6)
    assert (model.valid_rate, model.abstention_rate, model.fallback_rate) == (0.2, 0.2, 0.8)
    assert every.fallbacks_by_cause == {"abstained": 1, "malformed": 1, "unknown": 1, "failed": 1}
    assert stats.selector_latency.calls == 5
    assert stats.selector_latency.median_seconds == pytest.approx(0.4, rel=0.05)


def test_a_pick_that_goes_stale_before_dispatch_counts_as_a_fallback(index):
    history = History(GUARDED)
    history.seal(Observed(at=NOW, receipt="d1", result="stale")).wait(0)
    stats = stats_of(index, history)
    assert (stats.selections.total, stats.by_rule) == (2, 0)
    assert stats.selections.fallbacks_by_cause == {"stale": 1}


def test_cost_follows_each_models_price_and_is_unknown_without_one(index):
    priced = History(CHOSEN, model="openai:priced", selector="local").answer(order="sufficient")
    stats = stats_of(index, priced)
    assert (stats.model_calls, stats.tokens) == (3, 1100 + 2 * 55)
    assert stats.cost == stats.days[-1].cost == pytest.approx((1000 * 2 + 100 * 10) / 1e6)
    stats = stats_of(index, History(PLAIN, model="anthropic:other").answer())
    assert (stats.cost, stats.unpriced) == (None, ("anthropic:other",))
    assert [use.cost for use in stats.models] == [None, 0, pytest.approx(0.003)]


def test_each_request_for_approval_ends_in_one_way(index):
    approved = [History(GUARDED).review(after=seconds) for seconds in (20, 300, 9000)]
    denied, expired = History(GUARDED).review(False, after=1), History(GUARDED).wait(86400)
    overtaken = [History(GUARDED).send(Cancel()), History(GUARDED).answer(order="sufficient")]
    stats = stats_of(index, *approved, denied, expired, *overtaken)
    approvals = stats.approvals
    assert (approvals.approved, approvals.denied, approvals.expired) == (3, 1, 1)
    assert (approvals.overtaken, stats.cases.by_status["awaiting_approval"]) == (2, 3)
    assert (approvals.requested, approvals.approved_share, stats.warnings) == (10, 0.75, ())
    assert approvals.median_seconds_to_approve == pytest.approx(300, rel=0.05)


@pytest.mark.parametrize(("seconds", "warned"), [(0, True), (9.999999, True), (10, False)])
def test_the_warning_of_haste_begins_exactly_under_ten_seconds(index, seconds, warned):
    reviewed = [History(GUARDED).review(after=seconds), History(GUARDED).review(False)]
    warnings = stats_of(index, *reviewed).warnings
    assert ["under 10 seconds" in each for each in warnings] == [True] * warned


def test_the_warning_of_rubber_stamping_begins_exactly_over_98_percent(index):
    approved = [History(GUARDED).review() for _ in range(50)]
    assert stats_of(index, History(GUARDED).review(False), *approved[1:]).warnings == ()
    (warning,) = stats_of(index, approved[0]).warnings
    assert "50 of 51" in warning


@given(st.floats(0.001, 1e9))
def test_a_duration_is_reported_within_five_and_a_half_percent(seconds):
    assert middle_of(bucket_of(seconds)) == pytest.approx(seconds, rel=0.055)


def test_rejections_are_counted_by_what_people_made_of_them(index):
    screen = rubric(ids=["fit"], decision={"pass": 0.7, "reject": 0.4})
    rejected = [History(screen, mode="screen", evidence={"fit": "negative"}) for _ in range(4)]
    assert stats_of(index, *rejected).rejections.awaiting == 4
    rejected[0].amend(Confirmed, by="Ada")
    rejected[1].amend(Overridden, decision="pass", by="Ada", reason="Why")
    rejected[2].amend(Confirmed, by="Ada").amend(Overridden, decision="hold", by="Bo", reason="Why")
    stats = stats_of(index, *rejected)
    counts = {"total": 4, "awaiting": 1, "confirmed": 1, "overridden": 2, "superseded": 0}
    assert dict(stats.rejections) == counts
    assert stats.cases.by_decision == {"pass": 1, "hold": 1, "reject": 2}


def test_events_count_on_their_own_day_and_filters_narrow_them(index):
    old = History(PLAIN, at=NOW - timedelta(days=3)).wait(2 * 86400).answer().send(Cancel())
    stats = stats_of(index, old, History(GUARDED))
    days = [(day.opened, day.closed, day.model_calls) for day in stats.days[-4:]]
    assert days == [(1, 0, 0), (0, 0, 0), (0, 1, 1), (1, 0, 0)]
    recent = index.stats(since=NOW - timedelta(hours=13))
    assert recent.since == NOW - timedelta(hours=36)
    assert (recent.cases.total, recent.model_calls, len(recent.days)) == (1, 1, 2)
    guarded = index.stats(rubric="guarded")
    assert (guarded.cases.total, guarded.model_calls) == (1, 0)
    assert sum(day.opened for day in guarded.days) == 1
