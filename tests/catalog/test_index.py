import base64
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import event

from onrecord.catalog import noting
from onrecord.errors import InputError
from onrecord.policy.amendments import Confirmed, Delivered, Overridden, Rated
from onrecord.policy.messages import Cancel, TakeOver
from onrecord.policy.requests import Pick
from tests.support.histories import NOW, History, rubric

PLAIN = rubric()
GUARDED = rubric("Guarded", approval={"questions": True}, selection={"by": "model"})
SCREEN = rubric("screen", decision={"pass": 0.7, "reject": 0.4})
ALL = ("order", "item", "reason")
SEND = {"notice": "n1", "kind": "result", "sequence": 1, "channel": "desk"}


def screened(state="negative", **terms):
    return History(SCREEN, mode="screen", evidence=dict.fromkeys(ALL, state), **terms)


def eventful():
    history = History(GUARDED, at=NOW - timedelta(days=2), picks=[Pick()], subject="Zoë Private")
    history.review(after=3).amend(Delivered, status="failed", **SEND)
    history.answer("Private words", order="sufficient").wait(86400).review(False, by="Private")
    history.send(TakeOver(by="Private")).send(Cancel(by="Private", reason="Private"))
    return history.amend(Rated, criterion="order", fair=False, by="Private", note="Private")


def drop(index, case):
    with index._database.writing(case, rebuildable=True) as connection:
        noting.remove(index._database, connection, case)


def everything(index):
    scores = [index.scores(each.name) for each in (PLAIN, GUARDED, SCREEN)]
    lists = index.cases(), index.inbox(), index.failed_sends(), index.rubrics()
    return *lists, scores, index.stats(), index.stats(since=NOW - timedelta(days=1))


def note(index, *histories):
    for history in histories:
        index.note(history.record)
    return [history.case for history in histories]


def ids(page):
    return [row.case for row in page.items]


def test_a_row_says_what_the_case_says(index):
    history = screened(stream="bot").amend(Overridden, decision="pass", by="Ada", reason="Why")
    note(index, history)
    (row,), view = index.cases().items, history.record.view()
    shared = type(row).model_fields.keys() & type(view).model_fields.keys()
    shared.remove("failed_actions")  # The row has only their number.
    assert row.model_dump(include=shared) == view.model_dump(include=shared)
    assert (row.decision, row.original_decision) == ("pass", "reject")
    assert (row.stream, row.digest, row.closed_at) == ("bot", SCREEN.sha256(), NOW)


@pytest.mark.parametrize("seed", range(3))
def test_notes_that_are_missed_repeated_or_late_end_in_the_same_index(index, seed):
    history, chance = eventful(), random.Random(seed)
    note(index, history)
    expected = everything(index)
    drop(index, history.case)
    some = chance.choices(history.records, k=12) if seed else history.records
    for record in (*some, history.record, *chance.sample(history.records, 3)):
        index.note(record)
    assert everything(index) == expected


def test_an_abandoned_closing_is_taken_back_with_its_scores(index):
    history = History(PLAIN)
    before = len(history.records)
    note(index, history.send(Cancel()))
    assert index.scores("refund")
    note(index, history.abandon(len(history.records) - before).answer(order="sufficient"))
    stats = index.stats()
    assert (stats.cases.by_status["closed"], stats.cases.by_status["waiting"]) == (0, 1)
    assert (stats.by_rule, stats.decisions, stats.model_calls) == (0, 2, 1)
    assert index.scores("refund") == ()


def test_forgetting_a_case_leaves_the_index_as_if_it_had_never_been(index, dump):
    note(index, eventful(), screened())
    expected, erased = everything(index), eventful()
    index.note(erased.records[-2])
    assert everything(index) != expected
    index.forget(erased.case)
    index.forget(erased.case)
    index.note(erased.record)
    index.rebuild(erased.record)
    assert everything(index) == expected
    assert dump().count(erased.case) == 1  # The tombstone.


def test_the_index_holds_no_personal_text(index, dump):
    waiting = History(
        rubric(approval={"questions": True, "approvers": ["Private"]}),
        email="private@example.com",
        context={"ticket": "Private"},
    )
    for record in (*eventful().records, waiting.record):
        index.note(record)
        assert "private" not in dump().lower()
    assert waiting.case in dump()


def test_writers_at_once_lose_no_count_and_never_deadlock(index):
    kept, erased = [eventful() for _ in range(4)], [eventful() for _ in range(2)]
    note(index, *kept)
    expected = everything(index)
    for history in kept:
        drop(index, history.case)
    work = [(index.note, r) for history in kept + erased for r in history.records[::-3]]
    work += [(index.forget, history.case) for history in erased]
    work += [(index.rebuild, history.record) for history in kept]
    random.Random(1).shuffle(work)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda job: job[0](job[1]), work))
    assert everything(index) == expected


def test_a_late_turn_writes_no_more_than_an_early_one(index, catalog):
    budget = {"questions": 40, "model_calls": 100}
    history, costs = History(rubric(ids=[f"c{n}" for n in range(40)], budget=budget)), []

    def count(connection, cursor, statement, parameters, *_):
        costs[-1] += len(parameters) if isinstance(parameters, list) else 1

    event.listen(catalog._database._engine, "before_cursor_execute", count)
    try:
        for turn in range(30):
            costs.append(0)
            note(index, history.answer(**{f"c{turn}": "sufficient"}))
    finally:
        event.remove(catalog._database._engine, "before_cursor_execute", count)
    assert index.cases().items[0].questions_asked == 31
    assert 0 < costs[-1] == costs[1]


@pytest.mark.parametrize("search", [None, "e"])
def test_pages_give_each_case_once_while_new_ones_arrive(index, search):
    rubrics = [PLAIN, GUARDED] * 4
    histories = [History(r, at=NOW - timedelta(hours=n // 3)) for n, r in enumerate(rubrics)]
    note(index, *histories)
    pages = [index.cases(search=search, limit=2)]
    note(index, History(PLAIN, at=NOW + timedelta(hours=1)))
    while pages[-1].cursor:
        pages.append(index.cases(search=search, limit=2, cursor=pages[-1].cursor))
    newest_first = sorted(((each.now, each.case) for each in histories), reverse=True)
    assert [case for page in pages for case in ids(page)] == [case for _, case in newest_first]
    assert len(pages) == 4


def test_filters_and_search_find_exactly_their_cases(index):
    stuck = History(PLAIN).answer(order="unassessed")
    stalled, guarded, rejected, passed = note(
        index, stuck, History(GUARDED), screened(), screened("sufficient", stream="bot")
    )
    for filters, expected in [
        ({"status": "awaiting_approval"}, {guarded}),
        ({"outcome": "complete"}, {rejected, passed}),
        ({"mode": "screen", "decision": "pass"}, {passed}),
        ({"rubric": "refund"}, {stalled}),
        ({"stream": "bot"}, {passed}),
        ({"stalled": True}, {stalled}),
        ({"stalled": False}, {guarded, rejected, passed}),
        ({"needs_confirmation": True}, {rejected}),
        ({"ids": [passed, "other"]}, {passed}),
        ({"ids": []}, set()),
        ({"search": " gUARD "}, {guarded}),
        ({"search": passed}, {passed}),
        ({"search": passed[5:15].upper()}, {passed}),
        ({"search": "%"}, set()),
        ({"search": "\0\ud800"}, set()),
        ({"rubric": "\0\ud800' OR 1=1"}, set()),
    ]:
        assert set(ids(index.cases(**filters))) == expected, filters


@pytest.mark.parametrize(
    "given",
    [
        {"cursor": "nonsense"},
        {"cursor": "é\0"},
        {"cursor": base64.urlsafe_b64encode(b'["0001-01-01T00:00:00+09:00","x"]').decode()},
        {"limit": 0},
        {"limit": 10**30},
        {"status": "open"},
    ],
)
def test_a_bad_cursor_limit_or_filter_is_bad_input(index, given):
    with pytest.raises(InputError, match=next(iter(given))):
        index.cases(**given)


def test_the_inbox_holds_what_waits_for_a_person_oldest_first(index):
    guarded, rejected = History(GUARDED), screened(at=NOW - timedelta(hours=1))
    note(index, guarded, rejected, History(PLAIN), screened("sufficient"))
    first = index.inbox(limit=1)
    (waiting,) = index.inbox(cursor=first.cursor).items
    assert (ids(first), waiting.case) == ([rejected.case], guarded.case)
    assert (waiting.approval.id, waiting.approval.expires_at) == ("d1", NOW + timedelta(days=1))
    note(index, guarded.review(), rejected.amend(Confirmed, by="Ada"))
    assert index.inbox().items == ()


def test_a_failed_send_shows_until_that_notice_gets_through_that_channel(index):
    history = screened()
    for channel in ("desk", "desk", "mail"):
        send = SEND | {"channel": channel}
        note(index, history.amend(Delivered, status="failed", problem="HTTP 500", **send))
    assert len(index.failed_sends(history.case)) == index.stats().failed_sends == 2
    note(index, history.amend(Delivered, status="sent", **SEND))
    (send,) = index.failed_sends(rubric="screen")
    assert (send.case, send.channel, send.problem) == (history.case, "mail", "HTTP 500")
    assert index.stats().failed_sends == 1
    assert index.failed_sends(rubric="refund") == index.failed_sends("other") == ()


def test_scores_hold_levels_shares_and_each_persons_latest_rating(index):
    levels = {1: "Bad", 3: "Fair", 5: "Good"}
    criteria = [{"id": "tone", "text": "Kind.", "levels": levels, "weight": 2}]
    judged = rubric(criteria=[*criteria, {"id": "facts", "text": "True."}])
    history = History(judged, mode="judge", stream="bot", evidence={"tone": ("weak", 2)})
    note(index, history, History(PLAIN))
    for by, reason in [("Ada", "other"), ("Bo", "too_harsh"), ("Cy", "too_harsh"), ("Ada", None)]:
        note(index, history.amend(Rated, criterion="tone", by=by, fair=not reason, reason=reason))
    tone, facts = index.scores("refund")
    assert (tone.state, tone.level, tone.share, tone.weight) == ("weak", 2, 0.25, 2)
    assert (tone.fair, tone.unfair, tone.reasons) == (1, 2, {"too_harsh": 2})
    assert (tone.stream, tone.mode, tone.at, tone.digest) == ("bot", "judge", NOW, judged.sha256())
    assert (facts.state, facts.share, facts.unfair) == ("not_observed", None, 0)


def test_the_limit_on_scores_counts_the_latest_cases(index):
    runs = [screened(at=NOW + timedelta(hours=n), stream=f"s{n % 2}") for n in range(4)]
    cases = note(index, *runs)
    assert [row.case for row in index.scores("screen", limit=2)] == [cases[2]] * 3 + [cases[3]] * 3
    assert {row.case for row in index.scores("screen", stream="s0")} == {cases[0], cases[2]}
    assert index.scores("screen", digest="other") == ()
    assert [(each.digest, each.cases) for each in index.rubrics()] == [(SCREEN.sha256(), 4)]
