"""Whether a case takes a message. What is admitted is acknowledged, and can no longer be lost."""

from collections.abc import Sequence
from datetime import datetime

from onrecord.errors import ClosedError, InputError, RefusedError
from onrecord.policy import messages
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.messages import Message, Skip, Submit, Unskip
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import admission
from onrecord.policy.v2 import approvals, words


def admit(state: CaseState, queued: Sequence[Message], message: Message, now: datetime) -> Message:
    """Raises if the message is refused. Otherwise binds it to the question that it replies to."""
    body = message.body
    # Whether a worker was there to close the case on time must not decide what counts.
    if now >= state.deadline and not isinstance(body, messages.Cancel):
        raise ClosedError("the case's deadline has passed")

    _refuse_if_forestalled(state, queued, body)
    if isinstance(body, messages.Review):
        state = approvals.in_ordinary_time(state)

    def admitted(body: messages.Body) -> messages.Body:
        return admission.admit(state, queued, message.model_copy(update={"body": body}), now).body

    def bound(items: Sequence[Submission]) -> tuple[Submission, ...]:
        if _is_taken_over(state, queued) and any(each.kind == "answer" for each in items[:1]):
            return tuple(map(_for_staff, items))
        submit = admitted(Submit(items=tuple(_aimed(state, each) for each in items)))
        assert isinstance(submit, Submit)
        return tuple(_confirming(state, _unless_unprompted(each)) for each in submit.items)

    checked = admitted(body)
    match body:
        case Submit():
            checked = Submit(items=bound(body.items))
        case Skip() if _is_taken_over(state, queued):
            raise RefusedError("a person has taken this case over, so there is nothing to skip")
        case Skip():
            assert isinstance(checked, Skip)
            aim = {"question": checked.question}
            typed = [each.model_copy(update=aim) for each in body.items]
            checked = Skip(question=checked.question, items=bound(typed))
        case Unskip():
            checked = Unskip(question=_skip_to_undo(state, body.question))
        case messages.Correct() if all(each.id != body.criterion for each in state.all_criteria):
            raise InputError("the case has no such criterion to correct")
        case messages.SetVariant():
            known = [each.id for each in state.rubric.variants]
            if body.variant not in known:
                has = f"its variants are {', '.join(known)}" if known else "it has none"
                raise InputError(f"the rubric has no such variant; {has}")
    return message.model_copy(update={"body": checked})


def _refuse_if_forestalled(
    state: CaseState, queued: Sequence[Message], body: messages.Body
) -> None:
    """Two people may act on one sight of the case, and only one of them can be told "done"."""
    waiting = [each.body for each in queued]
    is_cancelled = state.cancelled or any(isinstance(each, messages.Cancel) for each in waiting)
    # A respondent's words are still taken, and are raised to staff at the close.
    if is_cancelled and not isinstance(body, Submit | messages.Cancel):
        raise RefusedError("the case is being cancelled")
    turns = [each for each in waiting if isinstance(each, messages.TakeOver | messages.HandBack)]
    first = turns[-1] if turns else None
    taker = first.by if isinstance(first, messages.TakeOver) else None
    if isinstance(body, messages.TakeOver) and taker not in (None, body.by):
        raise RefusedError("someone else has just taken this case over; look at it again")


def _is_taken_over(state: CaseState, queued: Sequence[Message]) -> bool:
    for each in reversed(queued):
        if isinstance(each.body, messages.TakeOver | messages.HandBack):
            return isinstance(each.body, messages.TakeOver)
    return bool(state.taken_over_by)


def _for_staff(item: Submission) -> Submission:
    unbound = {"kind": "message", "question": None, "supersedes": None}
    return item.model_copy(update=unbound) if item.kind == "answer" else item


def _unless_unprompted(item: Submission) -> Submission:
    unbound = dict.fromkeys(("question", "asked", "criterion"))
    return item.model_copy(update=unbound) if item.unprompted else item


def _aimed(state: CaseState, item: Submission) -> Submission:
    """An answer is to the question on show, which need not be the latest one asked."""
    if item.kind != "answer" or item.question or item.asked or item.supersedes:
        return item
    asked = state.open_question
    return item.model_copy(update={"question": asked.id}) if asked else item


def _confirming(state: CaseState, item: Submission) -> Submission:
    """A bare yes or no to "do you want to stop?" must never be read as an answer to the rubric."""
    aside = state.conversation.aside
    if not (aside and state.conversation.confirming) or item.question != aside.id:
        return item
    is_bare = isinstance(item.content, Content) and words.yes_or_no(item.content.text) is not None
    kind = "message" if is_bare else item.kind
    return item.model_copy(update={"kind": kind, "asked": aside.text, "criterion": None})


def _skip_to_undo(state: CaseState, question: str | None) -> str:
    skipped = state.conversation.skipped
    if question:
        admission.require_question(state, question)
    if not skipped or question not in (None, *skipped):
        raise RefusedError("there is no such skip to undo")
    if not state.open_question or state.taken_over_by:
        raise RefusedError("a skip can be undone only while a question is open")
    return question or skipped[-1]
