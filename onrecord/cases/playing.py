"""Plays a respondent whose replies are known beforehand, on a case in memory."""

from collections.abc import Iterable, Mapping, Sequence

from onrecord.cases.in_memory import InMemoryCase, submit
from onrecord.errors import InputError
from onrecord.rubrics.nodes import closest
from onrecord.rubrics.schema import Rubric

Replies = Mapping[str, str | Sequence[str]]
"""By criterion: the reply to its question, or one for each time that it is put."""


async def play(case: InMemoryCase, replies: Replies) -> None:
    """Until the case closes, or waits for something that `replies` does not have."""
    check_criteria(case.state.rubric, replies)
    left = {id: _in_turn(id, each) for id, each in replies.items()}
    await case.run()
    while question := case.record.view().question:
        # Whether they want to stop is asked under the id of the question that it interrupts.
        pending = case.state.pending and case.state.pending.question
        about = question.criterion or (pending.criterion if pending else None)
        if about is None or not left.get(about):
            return
        await case.send(submit(left[about].pop(0)))


def _in_turn(id: str, given: str | Sequence[str]) -> list[str]:
    replies = [given] if isinstance(given, str) or not isinstance(given, Sequence) else list(given)
    if not all(isinstance(each, str) for each in replies):
        raise InputError(f'a reply about "{id}" must be the words that a respondent would write')
    return replies


def check_criteria(rubric: Rubric, ids: Iterable[str]) -> None:
    """A misspelt id would let a test pass without testing what it names."""
    variants = (None, *(each.id for each in rubric.variants))
    known = list(dict.fromkeys(c.id for variant in variants for c in rubric.criteria_for(variant)))
    if stranger := next((id for id in ids if id not in known), None):
        guess = closest(stranger, known)
        way_out = f'did you mean "{guess}"?' if guess else f"it has {', '.join(known)}"
        raise InputError(f'rubric "{rubric.name}" has no criterion "{stranger}"; {way_out}')
