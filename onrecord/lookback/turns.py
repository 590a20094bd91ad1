"""Each decision of a case, with what it rested on and what came of it."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from onrecord.cases import wording
from onrecord.cases.case_record import CaseRecord, Moment
from onrecord.frozen import Frozen
from onrecord.lookback import causes
from onrecord.policy import views
from onrecord.policy.events import Decided, Dispatched, Question, Received
from onrecord.policy.messages import Review
from onrecord.policy.receipts import Option, Receipt, Score
from onrecord.policy.state import CaseState
from onrecord.policy.verdicts import Quote, Verdict
from onrecord.rubrics.schema import State


class Cell(Frozen):
    """One criterion at one decision. `seen` has the whole verdict."""

    state: State
    score: float | None
    conflict: bool
    changed: bool
    """Since the decision before."""


class Chain(Frozen):
    """Why a question was asked: criterion, evidence, missing detail, question."""

    criterion: str | None
    """`None` for the opening question."""
    text: str
    state: State
    quotes: tuple[Quote, ...]
    missing: str
    claimed: bool
    """Whether `missing` is the assessor's claim, and not code's reading of the state."""
    question: Question
    answers: tuple[str, ...]
    """The ids of the evidence that answered it."""


class Approval(Frozen):
    approved: bool
    by: str
    reason: str | None
    at: datetime


class Turn(Frozen):
    receipt: Receipt
    """Completed by its observed result. Its `snapshot` is the one that this rested on."""
    entry: int
    at: datetime
    action: str
    """What code decided to do, in words."""
    basis: str
    """How that was picked from the menu, in words."""
    observed: str | None
    """The receipt's result, in words."""
    menu: dict[str, str]
    """Each option in words, by id."""
    approval: Approval | None
    chain: Chain | None
    verdicts: dict[str, Cell]
    score: Score


def turns(record: CaseRecord) -> Iterator[Turn]:
    decided, approvals = list[tuple[Moment, Decided]](), dict[str, Approval]()
    since, observed = list[Moment](), dict[str, str]()
    for moment in record.moments():
        since.append(moment)
        if (ended := moment.after.last_result) and ended[0] not in observed:
            observed[ended[0]] = causes.result(ended[1], since)
        if isinstance(moment.event, Decided):
            decided.append((moment, moment.event))
            since = []
        elif review := counted_review(moment):
            approvals[review.receipt] = Approval(
                approved=review.approved, by=review.by, reason=review.reason, at=moment.event.at
            )
    dispatched = {event.receipt for _, event in record.events if isinstance(event, Dispatched)}
    answers = defaultdict[str | None, list[str]](list)
    for item in record.state.evidence:
        answers[item.question].append(item.id)
    earlier: dict[str, Cell] = {}
    for (moment, event), receipt in zip(decided, record.receipts(), strict=True):
        state, question, chain = moment.after, event.question, None
        if question:
            # A question that was never put leaves its id to the next one.
            put = not receipt.needs_approval or receipt.id in dispatched
            chain = _chain(state, question, tuple(answers[question.id]) if put else ())
        earlier = {c.id: _cell(state.verdict(c.id), earlier.get(c.id)) for c in state.criteria}
        yield Turn(
            receipt=receipt,
            entry=moment.entry.sequence,
            at=event.at,
            action=action(state, receipt),
            basis=causes.basis(moment.before or state, receipt),
            observed=causes.RESULTS["closed"] if receipt.closure else observed.get(receipt.id),
            menu={option.id: _offer(state, option) for option in receipt.menu},
            approval=approvals.get(receipt.id),
            chain=chain,
            verdicts=earlier,
            score=views.score_of(state),
        )


def counted_review(moment: Moment) -> Review | None:
    """A review that arrived after its action had lapsed changed nothing."""
    event, before = moment.event, moment.before
    if not isinstance(event, Received) or not isinstance(event.message.body, Review):
        return None
    return event.message.body if before and before.pending != moment.after.pending else None


def action(after: CaseState, receipt: Receipt) -> str:
    if closure := receipt.closure:
        ending = wording.ending(closure.outcome, closure.reason, _name(after, closure.criterion))
        decision = f" Decision: {closure.decision}." if closure.decision else ""
        return f"Close the case. {ending}{decision}"
    assert after.pending is not None and receipt.option is not None
    if receipt.option.action == "ask":
        return f"{_offer(after, receipt.option)}."
    return wording.action(views.approval_request(after, after.pending))


def _offer(state: CaseState, option: Option) -> str:
    if option.criterion is None:
        return "Ask the opening question"
    return {
        "ask": "Ask about",
        "tool": f"Call {option.tool} about",
        "message": "Send a message about",
        "escalate": "Escalate over",
        "stop": "Stop over",
    }[option.action] + f" {_name(state, option.criterion)}"


def _name(state: CaseState, id: str | None) -> str | None:
    return next((each.label for each in state.all_criteria if each.id == id), None) or id


def _cell(verdict: Verdict, earlier: Cell | None) -> Cell:
    was = (earlier.state, earlier.score) if earlier else (State.NOT_OBSERVED, None)
    return Cell(
        state=verdict.state,
        score=verdict.score,
        conflict=verdict.conflict,
        changed=was != (verdict.state, verdict.score),
    )


def _chain(state: CaseState, question: Question, answers: tuple[str, ...]) -> Chain:
    if question.criterion is None:
        text, verdict = "Which of the rubric's variants applies.", Verdict(state=question.state)
    else:
        text, verdict = state.criterion(question.criterion).text, state.verdict(question.criterion)
    return Chain(
        criterion=question.criterion,
        text=text,
        state=verdict.state,
        quotes=verdict.quotes,
        missing=verdict.missing or what_is_missing(verdict.state, verdict.conflict),
        claimed=verdict.missing is not None,
        question=question,
        answers=answers,
    )


def what_is_missing(state: State, conflict: bool = False) -> str:
    if conflict:
        return "The evidence disagrees with itself."
    if state is State.UNASSESSED:
        return "Unknown: the assessor failed, which says nothing about the subject."
    if state is State.WEAK:
        return "Enough detail to meet the rubric's bar."
    return "All of it: nothing in the evidence speaks to this."
