"""Hypothesis drives the policy with any rubric, any messages, and a model that does anything."""

import random
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.errors import InputError, RefusedError
from onrecord.lookback.replay import rederive
from onrecord.policy import events, messages
from onrecord.policy.requests import Pick
from onrecord.policy.state import CaseState
from onrecord.policy.tools import ToolInfo
from onrecord.policy.v1 import facts
from onrecord.policy.verdicts import SETTLED, ActKind, Citation, Claim, Reply, Usage
from onrecord.rubrics.schema import State
from tests.support.cases import reply_from, rubric
from tests.support.simulation import Simulation, submit

IDS = ["a", "b", "c", "d"]
MARK = "Zq"  # In all evidence, and in all that the model writes.
TOOLS = {
    "read": ToolInfo(fingerprint="1", irreversible=False),
    "risky": ToolInfo(fingerprint="2", irreversible=True, approvers=("Robin",)),
}
ACTIONS = [{"tool": "read"}, {"tool": "risky"}, {"message": "Hello."}, "escalate", "stop"]

criterion_fields = st.fixed_dictionaries(
    {},
    optional={
        "weight": st.sampled_from([0.5, 2, 7]),
        "required": st.booleans(),
        "levels": st.just({1: "Poor", 5: "Good"}),
        "help": st.just("Look on the box."),
        "accept": st.just(["unavailable"]),
        "actions": st.fixed_dictionaries(
            {},
            optional={
                "not_observed": st.lists(st.sampled_from(["ask", *ACTIONS[:3]]), max_size=3),
                "negative": st.lists(st.sampled_from(ACTIONS), max_size=2),
            },
        ),
    },
)
rubrics = st.builds(
    lambda fields, **rest: rubric(
        *({"id": i, **f} for i, f in zip(IDS, fields, strict=True)), **rest
    ),
    st.lists(criterion_fields, min_size=4, max_size=4),
    budget=st.fixed_dictionaries(
        {},
        optional={
            "questions": st.integers(1, 8),
            "per_criterion": st.integers(1, 3),
            "replies": st.integers(1, 4),
            "model_calls": st.integers(1, 20),
            "tokens": st.integers(100, 2000),
            "tool_calls": st.integers(0, 2),
        },
    ),
    variants=st.sampled_from([[], [], [{"id": "x", "when": "X."}, {"id": "y", "when": "Y."}]]),
    assessment=st.sampled_from(["together", "isolated"]),
    selection=st.sampled_from([{}, {"by": "model", "min_confidence": 0.5}]),
    approval=st.sampled_from([{}, {}, {"questions": True}]),
    decision=st.sampled_from([None, {"pass": 0.7, "reject": 0.6}]),
    faq=st.just([{"question": "When?", "answer": "Soon."}]),
    ask_optional=st.booleans(),
)

lines = st.builds(
    f"{{}} {{}}: {MARK}".format,
    st.sampled_from([*IDS, "variant.x", "other"]),
    st.sampled_from(["sufficient", "weak", "negative", "unavailable", "declined", "conflict"]),
)
acts = st.builds(
    f"!{{}} {{}}: {MARK}".format,
    st.sampled_from(get_args(ActKind)),
    st.sampled_from(["1", "de", "ja", "unsure"]),
)
texts = st.lists(lines | acts | st.just("No"), min_size=1, max_size=2).map("\n".join)
bodies = st.one_of(
    texts.map(submit),
    st.builds(submit, texts, question=st.sampled_from(["q1", "q2"])),
    st.builds(submit, texts, supersedes=st.sampled_from(["e1", "e2"])),
    st.builds(submit, texts, st.just("note"), internal=st.booleans()),
    st.sampled_from(
        [
            messages.Skip(),
            messages.Unskip(),
            messages.SetVariant(variant="y", by="Sam"),
            messages.TakeOver(by="Sam"),
            messages.HandBack(by="Sam"),
        ]
    ),
)
moves = st.one_of(
    st.tuples(st.just("send"), bodies, st.sampled_from([None, None, "same"]), st.booleans()),
    st.tuples(st.just("send"), texts.map(submit), st.none(), st.just(True)),
    st.tuples(st.just("review"), st.booleans(), st.sampled_from(["Robin", "Sam"])),
    st.tuples(st.just("wait"), st.sampled_from([1, 30, 100])),
)


def unruly(chance):
    def wild(request, criterion):
        real = chance.choice(request.passages)
        words = chance.choice([real.text, real.asked or "", f"{MARK} invented"])
        return Claim(
            criterion=chance.choice([criterion.id, criterion.id, "unknown"]),
            state=chance.choice([*State, MARK]),
            score=chance.choice([None, -3, 1, 5, 99, float("nan")]),
            citations=(Citation(evidence=real.evidence, text=words),)[: chance.randrange(3)],
            question=f"{MARK}?",
            missing=MARK,
        )

    def assess(request):
        claims = tuple(wild(request, each) for each in request.criteria)
        spoilt = [Reply(flaw="malformed"), "timeout", Reply(claims=claims, usage=Usage(calls=1))]
        return chance.choice([*spoilt, *[reply_from(request)] * 5])

    def select(ballot):
        option = chance.choice([None, MARK, *(each.id for each in ballot.choices)])
        return Pick(option=option, confidence=chance.choice([None, 0.1, 1, 7]))

    return {"assessor": assess, "selector": select}


@st.composite
def runs(draw, policy):
    chance = random.Random(draw(st.integers(0, 1000)))
    results = {"read": draw(texts), "risky": draw(texts)}
    run = Simulation(draw(rubrics), tools=TOOLS, results=results, policy=policy, **unruly(chance))
    for move in draw(st.lists(moves, min_size=4, max_size=14)):
        if run.state.closure:
            break
        with suppress(InputError, RefusedError):
            match move:
                case ("send", body, id, at_once):
                    run.send(body, id) if at_once else run.receive(body, id)
                case ("review", approved, by) if run.case.approval:
                    run.receive(
                        messages.Review(receipt=run.case.approval.id, approved=approved, by=by)
                    )
                case ("wait", hours):
                    run.run().wait(hours=hours)
    return run.run().wait(days=15)


def moments(run):
    return [(each.before, each.event, each.after) for each in run.record.moments()][1:]


def no_quote_no_credit(run):
    texts = {f"e{n}": each.content.text for n, each in enumerate(run.record.submissions, 1)}
    for _, _, state in moments(run):
        skipped = any(
            getattr(e, "message", None) and e.message.body.type == "skip" for e in run.events
        )
        for criterion in state.criteria:
            verdict = state.verdict(criterion.id)
            if verdict.state not in (State.NOT_OBSERVED, State.UNASSESSED):
                assert verdict.quotes or (verdict.state is State.DECLINED and skipped)
            assert verdict.score is None or 1 <= verdict.score <= 5
            for quote in verdict.quotes:
                assert texts[quote.evidence][quote.start : quote.end] == quote.text
                assert not state.evidence[int(quote.evidence[1:]) - 1].superseded_by
        assert "unknown" not in state.verdicts


def code_decides(run):
    for before, event, _ in moments(run):
        if isinstance(event, events.Decided):
            carried = CaseState.model_validate_json(before.model_dump_json())
            assert run.record.policy.decide(carried, event.at) == event


def the_record_replays(run):
    assert rederive(run.record).mismatches == ()


def budgets_are_hard(run):
    state, budget = run.state, run.state.rubric.budget
    asked = Counter(question.criterion for question in state.questions)
    assert len(state.questions) <= budget.questions
    assert max(asked.values(), default=0) <= budget.per_criterion
    assert len(run.requests) + len(run.ballots) <= state.usage.calls <= (budget.model_calls or 1e9)
    assert state.usage.tokens <= (budget.tokens or 1e9)
    assert len(run.called) <= budget.tool_calls
    assert state.closure and state.at <= state.opened_at + timedelta(days=14)
    if state.closure.outcome == "complete":
        assert not any(each.required and each.id in state.unread for each in state.criteria)
        for each in state.criteria:
            accepted = (State.SUFFICIENT, State.NEGATIVE, *each.accept)
            assert not each.required or state.verdict(each.id).state in accepted


def nothing_settled_is_asked_or_quietly_reopened(run):
    for before, event, after in moments(run):
        if len(after.questions) > len(before.questions):
            assert before.verdict(after.questions[-1].criterion).state not in SETTLED
        for id in IDS:
            if before.verdict(id).state in SETTLED and after.verdict(id).state not in SETTLED:
                assert after.verdict(id).conflict or reopens(event) or id in after.second_looks


def reopens(event):
    if isinstance(event, events.Assessed):
        return any(each.kind == "corrects" for each in event.acts or ())
    body = event.message.body
    return isinstance(body, messages.Unskip) or body.items[0].supersedes


def each_message_counts_once(run):
    ids = [each.message.id for each in run.events if isinstance(each, events.Received)]
    assert len(ids) == len(set(ids)) == len(run.state.messages)
    assert len(run.state.evidence) == len(run.record.submissions)


def a_pick_is_not_a_permission(run):
    approved = {}
    for before, event, _ in moments(run):
        if isinstance(event, events.Received) and isinstance(event.message.body, messages.Review):
            review = event.message.body
            approved[review.receipt] = review.approved and (review.by, facts.fingerprint(before))
        elif isinstance(event, events.Dispatched):
            option = before.pending.receipt.option
            assert option in before.pending.receipt.menu
            if option.tool == "risky":
                assert approved[event.receipt] == ("Robin", facts.fingerprint(before))
            elif option.action == "message":
                assert approved[event.receipt][1] == facts.fingerprint(before)
    assert run.called.count("risky") <= 1


def receipts_hold_no_ones_words(run):
    assert not any(MARK in receipt.model_dump_json() for receipt in run.receipts)


def every_message_is_heard(run):
    """It is quoted by a verdict, replied to, or raised; and never only met with silence."""
    waiting, heard = set(), set()
    for before, event, after in moments(run):
        new = after.evidence[len(before.evidence) :]
        waiting |= {each.id for each in new if each.kind in ("answer", "message")}
        heard |= {quote.evidence for each in after.verdicts.values() for quote in each.quotes}
        heard |= {each.id for each in after.evidence if each.superseded_by}
        heard |= {each.quote.evidence for each in after.conversation.raised if each.quote}
        if isinstance(event, events.Telling) and event.say:
            cues = {each.kind for each in event.say.cues} - {"thanks", "still_open", "delayed"}
            heard |= waiting if cues - {"closing"} else set()
        if after.questions and not before.questions:  # The first question answers an opening.
            heard |= waiting
        if isinstance(event, events.Heard) and (event.ending or event.cues):
            heard |= waiting
        is_at_rest = isinstance(event, events.Reminded) or after.closure
        if is_at_rest:
            bare = {each.id for each in after.evidence if each.kind == "message" and each.question}
            assert waiting - bare <= heard
    assert run.case.say


def no_question_comes_twice_without_a_reason(run):
    last = None
    for _, event, after in moments(run):
        if isinstance(event, events.Telling) and (question := after.open_question):
            is_quiet = isinstance(event, events.Replied) and not event.say
            if question.text == last and not is_quiet:
                assert event.say and event.say.text != "Thank you."
            last = question.text


def respondents_see_neither_the_bar_nor_a_models_words(run):
    for _, event, after in moments(run):
        assert MARK not in (after.conversation.say or "")
        if question := getattr(event, "question", None):
            assert "is given" not in question.text + question.why


def no_negative_rejects_unless_looked_at_twice(run):
    if run.case.decision == "reject":
        verdicts = run.state.verdicts.items()
        agreed = {id for id, look in run.state.second_looks.items() if look == "agreed"}
        kept = {id: v for id, v in verdicts if v.state is not State.NEGATIVE or id in agreed}
        rubric = run.state.rubric
        assert run.record.policy.screen(rubric.decision, run.state.criteria, kept) == "reject"


@pytest.mark.parametrize("policy", [1, 2])
@settings(max_examples=200)
@given(st.data())
def test_the_invariants_hold_and_the_case_ends_whatever_happens(policy, data):
    run = data.draw(runs(policy))
    no_quote_no_credit(run)
    code_decides(run)
    the_record_replays(run)
    budgets_are_hard(run)
    nothing_settled_is_asked_or_quietly_reopened(run)
    each_message_counts_once(run)
    a_pick_is_not_a_permission(run)
    receipts_hold_no_ones_words(run)
    if policy > 1:
        every_message_is_heard(run)
        no_question_comes_twice_without_a_reason(run)
        respondents_see_neither_the_bar_nor_a_models_words(run)
        no_negative_rejects_unless_looked_at_twice(run)
