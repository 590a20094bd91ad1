"""One eval of a set of conversations, from its examples to its report."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Literal, TypeVar

from onrecord.assessors.base import Assessor
from onrecord.errors import InputError, OnrecordError
from onrecord.evals.bench import Bench, Identified
from onrecord.evals.conversations.gold import LabelAssessor
from onrecord.evals.conversations.manners import Manners, manners
from onrecord.evals.conversations.reading import is_escalated, read_message
from onrecord.evals.conversations.sets import ConversationSet, Example, Script
from onrecord.evals.conversations.talking import Talk, talk
from onrecord.evals.conversations.understanding import (
    MessageFigures,
    TicketFigures,
    message_figures,
    ticket_figures,
)
from onrecord.evals.spending import Partial, Spent
from onrecord.frozen import Frozen
from onrecord.policy.requests import Setup
from onrecord.policy.rules import Policy
from onrecord.policy.versions import POLICIES

T = TypeVar("T")
R = TypeVar("R")


class ConversationReport(Frozen):
    """It is the `--json` output, so fields are never renamed."""

    format: Literal[1] = 1
    dataset: str
    split: str | None
    model: str
    setup: Setup
    partial: Partial | None
    spent: Spent
    messages: MessageFigures | None
    tickets: TicketFigures | None
    interviews: tuple[Manners, ...]


async def measure_conversations(
    found: ConversationSet, bench: Bench, *, split: str | None = None, interviews: bool = False
) -> ConversationReport:
    if interviews and not found.conversations:
        raise InputError(f"{found.name} has no conversations; add some, or leave out --interviews")
    scripts = found.conversations if interviews else []
    every: list[Identified] = [*found.messages, *found.tickets, *scripts]
    if not every:
        raise InputError(f"{found.name} has no messages or tickets; add some, or pass --interviews")

    messages = await _each(bench, "messages", found.messages, read_message)
    tickets = await _each(bench, "tickets", found.tickets, is_escalated)
    compared = await _compare(bench, scripts) if scripts else ()
    bench.require_a_reply()
    if not (messages or tickets or compared):
        raise OnrecordError(f"no case was finished: {bench.stopped}")
    setup = bench.assessor_for(every[0].id).setup()
    return ConversationReport(
        dataset=found.name,
        split=split,
        model=setup.model,
        setup=setup,
        partial=bench.partial(len(every)),
        spent=bench.spent(),
        messages=message_figures(messages) if messages else None,
        tickets=ticket_figures(tickets) if tickets else None,
        interviews=compared,
    )


async def _compare(bench: Bench, scripts: Sequence[Example[Script]]) -> tuple[Manners, ...]:
    """Every policy, with the model and with the labels. Empty if the run was stopped."""

    async def with_labels(example: Example[Script], model: Assessor, policy: Policy) -> Talk:
        return await talk(example, LabelAssessor(example.given.messages), policy)

    arms = []
    for version, policy in POLICIES.items():
        ours = await _each(bench, f"policy {version}", scripts, partial(talk, policy=policy))
        stage = f"policy {version}, gold labels"
        gold = await _each(bench, stage, scripts, partial(with_labels, policy=policy))
        if bench.stopped:
            return ()
        arms.append(manners([each for _, each in ours], version, "model"))
        arms.append(manners([each for _, each in gold], version, "gold"))
    return tuple(arms)


async def _each(
    bench: Bench,
    stage: str,
    examples: Sequence[Example[T]],
    job: Callable[[Example[T], Assessor], Awaitable[R]],
) -> list[tuple[Example[T], R]]:
    done = await bench.each(stage, examples, lambda each: job(each, bench.caller(each)))
    return [(each, done[each.id]) for each in examples if each.id in done]
