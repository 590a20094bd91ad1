"""A simulated person follows a script through a case, and notes what they are shown."""

from typing import NamedTuple

from onrecord.assessors.base import Assessor
from onrecord.cases.in_memory import submit
from onrecord.evals.assessment import start
from onrecord.evals.conversations.sets import Example, Message, Script, triggers
from onrecord.policy.events import Question
from onrecord.policy.messages import Skip
from onrecord.policy.rules import Policy
from onrecord.policy.views import Case, view
from onrecord.rubrics.schema import Rubric, State


class Turn(NamedTuple):
    """One thing that the person did, between two sights of the case as the API gives it."""

    before: Case
    message: Message | None
    """`None` for a skip, and for the yes or no to "do you want to stop?"."""
    typed: str | None
    after: Case


class Talk(NamedTuple):
    example: Example[Script]
    turns: list[Turn]
    end: Case


async def talk(example: Example[Script], assessor: Assessor, policy: Policy) -> Talk:
    case = start(example.rubric, assessor, policy=policy)
    unsent, turns = list(example.given.messages), list[Turn]()

    async def send(message: Message | None, typed: str | None) -> None:
        before = view(case.state)
        await case.send(Skip() if typed is None else submit(typed))
        turns.append(Turn(before, message, typed, view(case.state)))

    while (opening := _take(unsent, None)) and not case.state.closure:
        await send(opening, opening.text)
    await case.run()
    while question := view(case.state).question:
        last = turns[-1].message if turns else None
        if question.criterion is None and question.options:
            yes, no = question.options
            await send(None, yes if last and "withdraws" in last.does else no)
        elif last and ends_it(last, example.rubric):
            break
        else:
            message = _take(unsent, question.criterion) or _again(turns, question)
            await send(message, message.text if message else None)
    return Talk(example, turns, view(case.state))


def ends_it(message: Message, rubric: Rubric) -> bool:
    """After this, the person expects no more questions, and answers none."""
    is_urgent = any(message.states.get(id) is State.SUFFICIENT for id in triggers(rubric))
    return is_urgent or "withdraws" in message.does or "wants_person" in message.does


def _take(unsent: list[Message], criterion: str | None) -> Message | None:
    place = next((n for n, each in enumerate(unsent) if each.to == criterion), None)
    return None if place is None else unsent.pop(place)


def _again(turns: list[Turn], question: Question) -> Message | None:
    """With nothing new to say, they repeat what they said about it, once. After that they skip."""
    sent = [each.message for each in turns if each.message]
    said = [each for each in sent if question.criterion in each.states]
    if not said or any(each.after for each in said if each.to == question.criterion):
        return None
    # Whatever else it did was done the first time, so only its answer is owed a response now.
    repeated = {"to": question.criterion, "does": ("answers",), "after": said[-1]}
    return said[-1].model_copy(update=repeated)
