"""Several questions at once, for someone who answers by mail, where a round trip can take a day.

The decision is still about one question, which alone keeps the case waiting. The others come from
the same menu, and each counts against the budget as soon as it is put.

Someone who is invited by mail may follow its link instead, and is then asked one question at a
time. So an invitation's other questions are only offered, and count once it is answered by mail.
"""

from onrecord.policy.events import Decided, Question
from onrecord.policy.state import CaseState
from onrecord.policy.v1.transitions import changed
from onrecord.policy.v2 import questions
from onrecord.policy.v2.facts import talking

MOST_AT_ONCE = 3


def more_questions(state: CaseState, decided: Decided, first: Question) -> tuple[Question, ...]:
    by_mail = state.conversation.by_mail
    is_invitation = state.terms.invited_by_mail and not state.questions
    if not (by_mail or is_invitation) or decided.receipt.needs_approval or not first.criterion:
        return ()
    room = min(MOST_AT_ONCE, state.rubric.budget.questions - len(state.questions))
    # A criterion whose rubric tries a tool first is not asked about ahead of it.
    best = {each.criterion: each for each in reversed(decided.receipt.menu)}
    put = [first]
    for option in decided.receipt.menu:
        about = option.criterion
        if option is not best[about] or option.action != "ask" or about in (None, first.criterion):
            continue
        # An offered question takes no number, which may go to another before it is answered.
        id = f"q{len(state.questions) + len(put) + 1}" if by_mail else f"q1-{len(put) + 1}"
        verdict = state.verdict(about or "")
        bare = Question(id=id, criterion=about, text="", why="", state=verdict.state)
        question = questions.word(state, bare)
        is_new = all(each.text != question.text for each in put)
        if (
            len(put) < room
            and is_new
            and not verdict.conflict
            and _explains_itself(state, question)
        ):
            put.append(question)
    return tuple(put[1:])


def with_the_others(state: CaseState, others: tuple[Question, ...]) -> CaseState:
    """`state` has just had its question put."""
    if others and not state.conversation.by_mail:
        return talking(state, offered=others)
    return talking(changed(state, questions=(*state.questions, *others)), together=1 + len(others))


def after_a_mail(state: CaseState) -> CaseState:
    """Once the case has moved on, a reply to the invitation is heard and spends nothing."""
    offered = state.conversation.offered
    if not offered or len(state.questions) > 1:
        return state
    return with_the_others(talking(state, offered=()), offered)


def _explains_itself(state: CaseState, question: Question) -> bool:
    """Only the first question is told why it is put again, so a repeat waits to be the first."""
    owed = state.conversation.owed
    is_answered_back = any(cue.criterion == question.criterion for cue in owed)
    return is_answered_back or all(each.text != question.text for each in state.questions)
