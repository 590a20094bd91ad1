"""Holds a rubric to its own example conversations. Nothing is sealed, called or sent."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime

from onrecord.assessors.base import Assessor
from onrecord.cases.in_memory import InMemoryCase, submit
from onrecord.cases.playing import play
from onrecord.cases.transcript import Line, transcript
from onrecord.frozen import Frozen
from onrecord.policy.events import Terms
from onrecord.policy.versions import LATEST
from onrecord.policy.views import Case
from onrecord.rubrics.schema import Example, Expected, Rubric


class ExampleResult(Frozen):
    name: str
    problems: tuple[str, ...]
    """How the conversation differed from what was expected. Empty if the example holds."""
    lines: tuple[Line, ...]


async def run_examples(rubric: Rubric, model: str, assessor: Assessor) -> tuple[ExampleResult, ...]:
    terms = Terms(case="example", rubric=rubric, model=model, policy=LATEST.version)
    return tuple([await _run(each, terms, assessor) for each in rubric.examples])


async def _run(example: Example, terms: Terms, assessor: Assessor) -> ExampleResult:
    case = InMemoryCase(terms, assessor, now=datetime.now(UTC))
    if example.opening:
        case.receive(submit(example.opening))
    await play(case, example.replies)
    problems = [
        f'the assessor could not judge "{id}": {cause}' for id, cause in case.state.unread.items()
    ]
    if problems:
        problems += (f"the assessor failed: {each}" for each in dict.fromkeys(case.failures))
    problems += _differences(example.expect, case.record.view())
    lines = transcript(case.record).lines
    return ExampleResult(name=example.name, problems=tuple(problems), lines=lines)


def _differences(expected: Expected, case: Case) -> Iterator[str]:
    if expected.outcome and not case.outcome:
        yield f"it should end {expected.outcome}, and {_waits_for(case)}"
    elif expected.outcome not in (None, case.outcome):
        yield f"it should end {expected.outcome}, and ended {case.outcome} ({case.reason})"
    if expected.decision not in (None, case.decision):
        yield f"the decision should be {expected.decision}, and is {case.decision or 'not made'}"
    if expected.variant not in (None, case.variant):
        yield f"the variant should be {expected.variant}, and is {case.variant or 'not chosen'}"
    for id, state in expected.states.items():
        if (found := case.criteria[id].state if id in case.criteria else None) != state:
            yield f'"{id}" should be {state}, and {f"is {found}" if found else "does not apply"}'
    for id, value in expected.values.items():
        if (given := case.values.get(id)) != value:
            yield f'the value of "{id}" should be {_shown(value)}, and is {_shown(given)}'
    for kind in expected.raised:
        if all(each.kind != kind for each in case.raised):
            yield f"nothing was raised to staff as {kind}"
    if expected.most_questions is not None and case.questions_asked > expected.most_questions:
        yield f"it should ask at most {expected.most_questions}, and asked {case.questions_asked}"


def _waits_for(case: Case) -> str:
    if not case.question:
        return "waits for an approval" if case.approval else "waits for the assessor"
    about = f'"{case.question.criterion}"' if case.question.criterion else "its opening question"
    return f"waits for a reply about {about}, which the example does not have"


def _shown(value: object) -> str:
    return "unknown" if value is None else json.dumps(value, ensure_ascii=False)
