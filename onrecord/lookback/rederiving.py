"""Checks each sealed event against what the policy and the sealed evidence allow in its place."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import assert_never

from onrecord.cases.case_record import CaseRecord, Moment
from onrecord.frozen import Frozen
from onrecord.lookback.turns import counted_review
from onrecord.policy import events, steps
from onrecord.policy.conversation import Say
from onrecord.policy.requests import Passage, Request
from onrecord.policy.snapshots import Snapshot
from onrecord.policy.state import CaseState
from onrecord.policy.verdicts import SCORED, TOO_SLOW, Quote, Verdict
from onrecord.rubrics.schema import Criterion, State

_RESULTS = {"tool": ("succeeded", "failed", "stale"), "message": ("queued", "failed")}
# How a check can end for want of time, and not for what the evidence says. Neither gives credit.
_INTERRUPTED = Verdict(state=State.UNASSESSED, cause="timeout")
_TIMED_OUT = Verdict(state=State.UNASSESSED, cause="abstained", reasoning=TOO_SLOW)


class Unconfirmed(Frozen):
    """A check that ran out of time on replay. That depends on the machine, so it is no mismatch."""

    criterion: str


def problems(
    record: CaseRecord, moment: Moment, snapshot: Snapshot | None
) -> Iterator[str | Unconfirmed]:
    """What is wrong with one event, in ids and enums. `snapshot` is the latest one before it."""
    event, state = moment.event, moment.before
    decide, may_approve = record.policy.decide, record.policy.may_approve
    if state is None:
        return
    if state.closure:
        yield f"an event of type {event.type} follows the close"
        return
    if (owed := _owed(state)) and event.type != owed:
        yield f"an event of type {event.type} stands where one of type {owed} is due"
        return
    match event:
        case events.Opened():
            yield "the case is opened a second time"
        case events.Received():
            review = counted_review(moment)
            if review and state.pending and not may_approve(state.pending.approvers, review.by):
                yield f"{review.receipt} was reviewed by someone who is not among its approvers"
        case events.Assessed() if owed and snapshot:
            yield from _assessment(record, state, snapshot, event)
        case events.Assessed() | events.Picked():
            if not owed:
                yield "a model's reply has no sealed request before it"
        case events.Observed() if owed:
            receipt = state.pending.receipt if state.pending else None
            assert receipt and receipt.option
            if event.receipt != receipt.id or event.result not in _RESULTS[receipt.option.action]:
                yield f"{receipt.id} cannot end as {event.receipt} {event.result}"
        case events.Snapshotted():
            yield from _differences(steps.Assess(plan=event.snapshot.plan), decide(state, event.at))
        case events.Balloted():
            asked = {name: getattr(event.ballot, name) for name in steps.Select.model_fields}
            yield from _differences(steps.Select(**asked), decide(state, event.at))
        case events.Surveyed():
            # The event bears the time at which the survey ended, perhaps past the deadline.
            step = decide(state, state.at)
            if not isinstance(step, steps.Survey) or not set(event.tools) <= set(step.tools):
                yield "the policy asks for no survey of these tools here"
        case (
            events.Decided()
            | events.VariantChosen()
            | events.Dispatched()
            | events.Observed()
            | events.Reminded()
            | events.Heard()
            | events.Replied()
        ):
            yield from _differences(event, decide(state, event.at))
        case _:
            assert_never(event)


def _owed(state: CaseState) -> str | None:
    """The type of the event that must come next, because a call is under way."""
    if state.assessing:
        return "assessed"
    if state.selecting and not state.selecting.picked:
        return "picked"
    calling = state.pending and state.pending.stage == "dispatched" and not state.pending.question
    return "observed" if calling else None


def _differences(recorded: Frozen, derived: Frozen) -> Iterator[str]:
    if type(recorded) is not type(derived):
        kinds = type(recorded).__name__, type(derived).__name__
        yield "the record has the step {} where the policy gives {}".format(*kinds)
    elif fields := ", ".join(_differing(recorded, derived)):
        yield f"the record and the policy differ in {fields}"


def _differing(recorded: Frozen, derived: Frozen, path: str = "") -> Iterator[str]:
    for name in type(derived).model_fields:  # A later release's own fields decide nothing.
        ours, theirs = getattr(recorded, name), getattr(derived, name)
        if isinstance(ours, Say) and isinstance(theirs, Say):
            ours, theirs = ours.cues, theirs.cues
        if isinstance(ours, Frozen) and type(ours) is type(theirs):
            yield from _differing(ours, theirs, f"{path}{name}.")
        elif ours != theirs:
            # Other text could be someone's words, and a mismatch may end up in a log.
            shown = name in ("decision", "outcome", "reason", "score", "coverage", "bounds")
            yield path + name + (f" ({ours} against {theirs})" if shown else "")


def _assessment(
    record: CaseRecord, state: CaseState, snapshot: Snapshot, event: events.Assessed
) -> Iterator[str | Unconfirmed]:
    plan, verdicts = snapshot.plan, event.verdicts
    requests = [record.request(snapshot, call, state) for call in range(len(plan.calls))]
    planned = {*chain.from_iterable(plan.calls), *plan.checks}
    standing = {id for request in requests for id in request.standing}
    if not planned - standing <= set(verdicts) <= planned:
        yield f"the verdicts are not about the criteria of snapshot {plan.number}"
        return
    if event.usage.calls > plan.attempts * len(plan.calls):
        yield f"snapshot {plan.number} took more model calls than its budget allowed"
    heard = [each for one in requests[:1] for each in one.passages if each.evidence in one.heard]
    if not all(any(_holds(each, act.quote) for each in heard) for act in event.acts or ()):
        yield "what a message does rests on words that are not at that place in it"
    for request in requests:
        for criterion in (each for each in request.criteria if each.id in verdicts):
            verdict = verdicts[criterion.id]
            if not plan.attempts and verdict.state is not State.UNASSESSED:
                yield f"{criterion.id} has a verdict, and the budget allowed no call"
            if not _keeps_its_limits(record, criterion, verdict):
                yield f"the verdict on {criterion.id} is not the one that its value gives"
            for flaw in _flaws(criterion, verdict, request.passages):
                yield f"the verdict on {criterion.id} {flaw}"
    if plan.checks:
        request = record.check_request(snapshot, state)
        yield from _checks(request, verdicts, record.policy.check(request, None))


def _keeps_its_limits(record: CaseRecord, criterion: Criterion, verdict: Verdict) -> bool:
    spec, value, is_within = criterion.value, verdict.value, record.policy.is_within_limits
    if spec is None or is_within is None or value is None:
        return value is None and not (spec and is_within and verdict.state is State.SUFFICIENT)
    is_negative = verdict.state is State.NEGATIVE
    agrees = is_within(spec, value.value, value.written_on) != is_negative
    return value.quote in verdict.quotes and agrees


def _checks(
    request: Request, verdicts: Mapping[str, Verdict], again: Mapping[str, Verdict]
) -> Iterator[str | Unconfirmed]:
    for criterion in request.criteria:
        id, recorded, found = criterion.id, verdicts[criterion.id], again[criterion.id]
        if _substance(found) == _substance(recorded) or recorded in (_INTERRUPTED, _TIMED_OUT):
            continue
        if found == _TIMED_OUT:
            yield Unconfirmed(criterion=id)
            for flaw in _flaws(criterion, recorded, request.passages):
                yield f"the verdict on {id} {flaw}"
        else:
            yield f"the check for {id}, run again, does not give the recorded verdict"


def _substance(verdict: Verdict) -> object:
    quotes = [(quote.evidence, quote.start, quote.end, quote.text) for quote in verdict.quotes]
    return verdict.state, verdict.score, verdict.conflict, quotes


def _flaws(criterion: Criterion, verdict: Verdict, passages: Sequence[Passage]) -> Iterator[str]:
    if not verdict.quotes and verdict.state not in (State.NOT_OBSERVED, State.UNASSESSED):
        yield f"is {verdict.state}, and quotes nothing"
    if not all(any(_holds(passage, quote) for passage in passages) for quote in verdict.quotes):
        yield "quotes words that are not at that place in what its call was given"
    if verdict.conflict and verdict.state is not State.WEAK:
        yield f"reports a conflict, and is {verdict.state}"
    levels, score = criterion.levels, verdict.score
    if not levels or verdict.state not in SCORED:
        if score is not None:
            yield "has a score, and can have none"
    elif score is None or not min(levels) <= score <= max(levels):
        yield "has no score on the criterion's scale"
    elif (score >= criterion.sufficient_at and not verdict.conflict) != (
        verdict.state is State.SUFFICIENT
    ):
        yield f"is {verdict.state}, which its score of {score:g} rules out"


def _holds(passage: Passage, quote: Quote) -> bool:
    start, end = quote.start - passage.start, quote.end - passage.start
    inside = passage.evidence == quote.evidence and 0 <= start < end <= len(passage.text)
    return inside and passage.text[start:end] == quote.text
