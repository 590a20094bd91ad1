"""Whether a case takes a message. What is admitted is acknowledged, and can no longer be lost."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from onrecord.errors import InputError, RefusedError
from onrecord.policy.evidence import Submission
from onrecord.policy.messages import Cancel, Extend, HandBack, Message, Pin, Review, Skip, Submit
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import facts

MAX_MESSAGES = 5000
MAX_LIFE = timedelta(days=3650)


def is_repeat(state: CaseState, queued: Sequence[Message], message: Message) -> bool:
    known = state.messages.get(message.id)
    known = next((each.digest for each in queued if each.id == message.id), known)
    if known not in (None, message.digest):
        raise InputError("that message id was used for a different message; use a new id")
    return known is not None


def admit(state: CaseState, queued: Sequence[Message], message: Message, now: datetime) -> Message:
    """Raises if the message is refused. Otherwise binds it to the question that it replies to."""
    count = max(len(state.messages), len(state.evidence)) + len(queued)
    if count >= MAX_MESSAGES and not isinstance(message.body, Cancel):
        raise RefusedError(f"the case has reached its limit of {MAX_MESSAGES} messages")
    body = message.body
    match body:
        case Submit():
            items = tuple(_bind(state, item) for item in body.items)
            replaced = {item.supersedes for item in items}
            if any(each.internal and each.id in replaced for each in state.evidence):
                items = tuple(item.model_copy(update={"internal": True}) for item in items)
            body = Submit(items=items)
        case Skip():
            question = body.question or (state.open_question and state.open_question.id)
            if not question:
                raise RefusedError("no question is open, so there is nothing to skip")
            require_question(state, question)
            body = Skip(question=question)
        case Review():
            _check_review(state, queued, body, now)
        case Pin() if all(each.id != body.criterion for each in state.criteria):
            raise InputError("the case has no such criterion to pin")
        case HandBack() if not state.taken_over_by and not queued:
            raise RefusedError("nobody has taken this case over")
        case Extend() if state.deadline + body.duration > state.opened_at + MAX_LIFE:
            raise InputError("a case cannot stay open for more than ten years")
    return message.model_copy(update={"body": body})


def may_approve(approvers: Sequence[str], by: str) -> bool:
    name = by.strip().casefold()
    return bool(name) and (not approvers or name in (each.casefold() for each in approvers))


def _bind(state: CaseState, item: Submission) -> Submission:
    id = item.question
    if item.supersedes:
        old = next((each for each in state.evidence if each.id == item.supersedes), None)
        if old is None:
            raise InputError("the case has no evidence with the id to be replaced")
        if old.superseded_by:
            raise RefusedError(f"{old.id} was already replaced; replace {old.superseded_by}")
        if item.kind == "answer" and old.kind != "answer":
            raise InputError(f"{old.id} is not an answer, and an answer can only correct another")
        id = id or old.question
    elif item.kind == "answer" and not id and not item.asked and state.questions:
        id = state.questions[-1].id
    if id is None:
        return item
    require_question(state, id)
    question = state.question(id)
    assert question is not None
    return item.model_copy(
        update={"question": id, "asked": question.text, "criterion": question.criterion}
    )


def require_question(state: CaseState, id: str) -> None:
    if state.question(id) is None:
        latest = f"the latest is {state.questions[-1].id}" if state.questions else "it asked none"
        raise InputError(f"the case has no question with that id; {latest}")


def _check_review(
    state: CaseState, queued: Sequence[Message], review: Review, now: datetime
) -> None:
    pending = state.pending
    if not pending or pending.stage != "awaiting_approval" or pending.receipt.id != review.receipt:
        raise RefusedError("that action is not awaiting approval; look at the case again")
    if queued or pending.receipt.fingerprint != facts.fingerprint(state):
        raise RefusedError("the case has changed since that action was proposed; look at it again")
    if now >= pending.since + state.rubric.approval.expires:
        raise RefusedError("the request for approval has expired")
    if not may_approve(pending.approvers, review.by):
        raise RefusedError("that person is not among the approvers of this action")
