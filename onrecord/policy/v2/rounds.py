"""Several questions at once, for someone who answers by mail, where a round trip can take a day.

The decision is still about one question, which alone keeps the case waiting. The others come from
the same menu, and each counts against the budget as soon as it is put.
"""

from onrecord.policy.events import Decided, Question
from onrecord.policy.state import CaseState
from onrecord.policy.v2 import questions

MOST_AT_ONCE = 3


def more_questions(state: CaseState, decided: Decided, first: Question) -> tuple[Question, ...]:
    if not state.conversation.by_mail or decided.receipt.needs_approval or not first.criterion:
        return ()
    room = min(MOST_AT_ONCE, state.rubric.budget.questions - len(state.questions))
    # A criterion whose rubric tries a tool first is not asked about ahead of it.
    best = {each.criterion: each for each in reversed(decided.receipt.menu)}
    put = [first]
    for option in decided.receipt.menu:
        about = option.criterion
        if option is not best[about] or option.action != "ask" or about in (None, first.criterion):
            continue
        id, verdict = f"q{len(state.questions) + len(put) + 1}", state.verdict(about or "")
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


def _explains_itself(state: CaseState, question: Question) -> bool:
    """Only the first question is told why it is put again, so a repeat waits to be the first."""
    owed = state.conversation.owed
    is_answered_back = any(cue.criterion == question.criterion for cue in owed)
    return is_answered_back or all(each.text != question.text for each in state.questions)
