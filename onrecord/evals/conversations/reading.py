"""Puts one message or ticket to a case of its own, and reports what the case made of it."""

from onrecord.assessors.base import Assessor
from onrecord.cases.in_memory import InMemoryCase, submit
from onrecord.errors import InputError
from onrecord.evals.assessment import start
from onrecord.evals.conversations.gold import LabelAssessor
from onrecord.evals.conversations.sets import Example, Message, Ticket, triggers
from onrecord.frozen import Frozen
from onrecord.policy.events import Assessed
from onrecord.policy.messages import Pin
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import ActKind, Reply
from onrecord.rubrics.schema import State


class Reading(Frozen):
    """What code accepted of an assessor's reply."""

    states: dict[str, State]
    """Of each criterion that the message changed."""
    does: tuple[ActKind, ...]
    faq: int | None
    language: str | None


class _Relay:
    """The labels bring a case up to the message under test, and only then does the model read."""

    def __init__(self, model: Assessor, labels: Assessor) -> None:
        self._model, self.reader = model, labels

    def setup(self) -> Setup:
        return self._model.setup()

    async def assess(self, request: Request) -> Reply:
        return await self.reader.assess(request)

    async def select(self, ballot: Ballot) -> Pick:
        return await self.reader.select(ballot)


async def read_message(example: Example[Message], assessor: Assessor) -> Reading:
    message, earlier = example.given, example.given.after
    relay = _Relay(assessor, LabelAssessor([earlier] if earlier else []))
    case = start(example.rubric, relay)
    if earlier:
        await _ask(case, earlier.to, example.id)
        case.receive(submit(earlier.text))
    await _ask(case, message.to, example.id)

    before, seen, relay.reader = case.state, len(case.record.events), assessor
    await case.send(submit(message.text))
    assessed = [each for _, each in case.record.events[seen:] if isinstance(each, Assessed)]
    acts = next((each.acts for each in assessed if each.acts is not None), ())
    verdicts = {each.id: case.state.verdict(each.id) for each in case.state.criteria}
    return Reading(
        states={
            id: verdict.state
            for id, verdict in verdicts.items()
            if (verdict.state, verdict.quotes)
            != (before.verdict(id).state, before.verdict(id).quotes)
        },
        does=tuple(dict.fromkeys(each.kind for each in acts)),
        faq=next((each.faq for each in acts if each.faq), None),
        language=next((each.language for each in acts if each.kind == "language"), None),
    )


async def is_escalated(example: Example[Ticket], assessor: Assessor) -> bool:
    """Whether the ticket alone meets a criterion that escalates, before any question."""
    case = start(example.rubric, assessor)
    await case.send(submit(example.given.text, "document", "ticket"))
    met = any(case.state.verdict(id).state is State.SUFFICIENT for id in triggers(example.rubric))
    return met and case.state.closure is not None and case.state.closure.outcome == "escalated"


async def _ask(case: InMemoryCase, criterion: str | None, example: str) -> None:
    if criterion is None:
        return
    await case.send(Pin(criterion=criterion, by="eval"))
    if not (asked := case.state.open_question) or asked.criterion != criterion:
        raise InputError(
            f'{example}: the rubric would not ask about "{criterion}" here; correct the message\'s '
            '"to", or make the criterion required'
        )
