"""Adds to a step what the respondent is told with it, and what is raised to staff."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from onrecord.policy.conversation import Cue, CueKind, Raised, Say
from onrecord.policy.events import Decided, Dispatched, Question, Replied
from onrecord.policy.receipts import Closure
from onrecord.policy.state import CaseState
from onrecord.policy.steps import Step, Wait
from onrecord.policy.v1 import facts
from onrecord.policy.v2 import outages, questions, rounds, values, words
from onrecord.policy.v2.facts import has_a_respondent, item
from onrecord.rubrics.schema import State

# Each of these says why the question on show is the same as before.
_EXPLAINING = {"help", "why", "reworded", "no_help", "later", "confirm", "carry_on", "unskipped"}
_EXPLAINING |= {"not_found", "form", "more_detail", "conflict", "still_open", "switched"}
_EXPLAINING |= {"one_not_found", "too_late", "passed"}
# The others speak of questions to come, or of a case that is still open.
_AT_THE_CLOSE = {"faq", "why", "no_answer", "other_matter", "picture", "left_for_staff"}


def tell(state: CaseState, step: Step, now: datetime) -> Step:
    if not has_a_respondent(state):
        return step
    conversation = state.conversation
    match step:
        case Decided() if closure := step.receipt.closure:
            return step.model_copy(update=_at_the_close(state, closure, now))
        case Decided() if step.question:
            question = questions.word(state, step.question)
            also, is_held = (
                rounds.more_questions(state, step, question),
                step.receipt.needs_approval,
            )
            told = {} if is_held else _with_a_question(state, question, now, is_alone=not also)
            return step.model_copy(update={"question": question, "also": also, **told})
        case Dispatched() if state.pending and state.pending.question:
            return step.model_copy(update=_with_a_question(state, state.pending.question, now))
        case Wait() if conversation.owed or conversation.raising or conversation.unclear:
            return _reply(state, now)
        case _:
            return step


def _at_the_close(state: CaseState, closure: Closure, now: datetime) -> dict[str, Any]:
    conversation = state.conversation
    unread = [Raised(kind="unread", quote=each, at=now) for each in conversation.unheard]
    cues, raised = _with_the_unclear_raised(state, now)
    kept = [each for each in cues if each.kind in _AT_THE_CLOSE]
    return _told(state, [*kept, Cue(kind="closing")], [*raised, *unread], closure)


def _with_a_question(
    state: CaseState, question: Question, now: datetime, *, is_alone: bool = True
) -> dict[str, Any]:
    conversation, last = state.conversation, state.last_asked
    # A question that was put beside another, and passed over, has not been tried yet.
    tried = {each.question for each in state.evidence} | {each.id for each in last[:1]}
    same = {each.id for each in last if each.criterion == question.criterion} & tried
    again = bool(same)
    # What settled nothing is asked for again if it was a reply to this. Otherwise staff read it.
    # But an opening such as "Hello" or "It is broken" is answered by the first question.
    replies = {item(state, each.evidence).question for each in conversation.unclear}
    if not last or (again and replies <= same):
        cues, raised = list(conversation.owed), list(conversation.raising)
    else:
        cues, raised = _with_the_unclear_raised(state, now)
    cues += _why_again(state, question, again)
    # Above a list, "this question" would not say which.
    if is_alone and any(each.text == question.text for each in last):
        cues = _explained(cues)
    return _told(state, [each for each in cues if each.kind != "delayed"], raised)


def _why_again(state: CaseState, question: Question, again: bool) -> Iterator[Cue]:
    about, kind = question.criterion, _shortfall(state, question, again)
    if kind == "not_found" and any(each.kind == "thanks" for each in state.conversation.owed):
        kind = "one_not_found"  # The rest of their mail was understood.
    if kind:
        yield Cue(kind=kind, criterion=about)
        if not question.drafted and words.of_criterion(state, about, "help"):
            yield Cue(kind="help", criterion=about)


def _shortfall(state: CaseState, question: Question, again: bool) -> CueKind | None:
    unclear = again and bool(state.conversation.unclear)
    if question.criterion is None:
        return "not_found" if unclear else None
    verdict = state.verdict(question.criterion)
    criterion = state.criterion(question.criterion)
    lacks_a_value = criterion.value and not verdict.value and not verdict.conflict
    if again and (criterion.check or lacks_a_value):
        return "form"
    # A draft names what is missing. What internal evidence shows is not the respondent's to know.
    is_theirs = not any(item(state, each.evidence).internal for each in verdict.quotes)
    if (
        verdict.state is State.WEAK
        and is_theirs
        and values.has_passed(criterion.value, verdict.value)
    ):
        return "passed"
    if verdict.state is State.WEAK and is_theirs and not question.drafted:
        if verdict.conflict and not facts.has_internal_evidence(state):
            return "conflict"
        return "more_detail" if again else None
    return "not_found" if unclear else None


def _reply(state: CaseState, now: datetime) -> Replied:
    """The question that was open stays open."""
    cues, raised = _with_the_unclear_raised(state, now)
    kinds, reworded = {each.kind for each in cues}, None
    if state.open_question and not state.taken_over_by and not outages.retry_at(state):
        other = None if state.conversation.confirming else questions.reword(state)
        # The rubric's own words differ only if the language changed while this question waited.
        is_translated = other and not other.drafted and not state.open_question.drafted
        if is_translated or kinds & {"reworded", "switched", "untranslated"}:
            reworded = other
        if kinds and kinds <= {"thanks", "left_for_staff"} and _came_too_late(state):
            # They have not seen the open question yet, so it is not "still" open.
            cues = [Cue(kind="added") if each.kind == "thanks" else each for each in cues]
        elif cues:
            cues = _explained(cues)
    return Replied(at=now, question=reworded, **_told(state, cues, raised))


def _came_too_late(state: CaseState) -> bool:
    """Their latest words are a postscript to a question that the case has left behind."""
    answers = [each.question for each in state.evidence if each.kind == "answer"]
    current = (None, *(each.id for each in (*state.last_asked, state.open_question) if each))
    return bool(answers) and answers[-1] not in current


def _with_the_unclear_raised(state: CaseState, now: datetime) -> tuple[list[Cue], list[Raised]]:
    conversation = state.conversation
    unused = [Raised(kind="unused", quote=each, at=now) for each in conversation.unclear]
    cues = [*conversation.owed, *([Cue(kind="left_for_staff")] if unused else [])]
    return cues, [*conversation.raising, *unused]


def _explained(cues: list[Cue]) -> list[Cue]:
    """The same words are never put twice running without a reason."""
    is_explained = any(each.kind in _EXPLAINING for each in cues)
    return cues if is_explained else [*cues, Cue(kind="still_open")]


def _told(
    state: CaseState, cues: Sequence[Cue], raised: Sequence[Raised], closure: Closure | None = None
) -> dict[str, Any]:
    kinds = {each.kind for each in cues}
    # A bare acknowledgement is for when there is nothing else to say.
    needless = {"chat"} if kinds - {"chat", "still_open"} else set()
    needless |= {"thanks"} if kinds & {"corrected", "confirm"} else set()
    if "greeting" in kinds and words.of_rubric(state, "greeting"):
        needless |= {"thanks", "chat"}
    needless |= {"left_for_staff"} if kinds & {"sorry", "flagged"} else set()
    said = tuple(dict.fromkeys(each for each in cues if each.kind not in needless))
    text = words.for_cues(state, said, closure)
    return {"say": Say(cues=said, text=text) if text else None, "raised": tuple(raised)}
