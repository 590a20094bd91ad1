"""Cases recorded in memory, and rubrics under names that no other test's cases have."""

import secrets
from datetime import timedelta

import pytest

from onrecord.cases.bodies import Body
from onrecord.cases.in_memory import EPOCH, InMemoryCase, submit
from onrecord.client.resolver import Resolver
from onrecord.gate.changes import Harness
from onrecord.gate.comparing import Entrant, compare
from onrecord.gate.models import Models
from onrecord.policy.events import Terms
from tests.support.cases import ScriptedAssessor

HOUR = timedelta(hours=1)
SCREENING = """\
# A fictional rubric.
name: {name}
decision: {{pass: {passing}, reject: {reject}}}
criteria:
  - {{id: order, text: The order is named., question: Which order?, weight: {weight}}}
  - {{id: item, text: The item is named., question: Which item?}}
"""


def screening(name, passing=0.7, reject=0.4, weight=1):
    return SCREENING.format(name=name, passing=passing, reject=reject, weight=weight)


@pytest.fixture
def name():
    return f"refund-{secrets.token_hex(4)}"


@pytest.fixture
def scripted_gate(assessor, monkeypatch):
    """The gate calls models from the client's own process, so it needs the script too."""
    monkeypatch.setattr(Resolver, "assessor", lambda self, model: assessor)
    return assessor


async def recorded(rubric, *steps, evidence=None, assessor=None, tools=None, results=(), **terms):
    """Each step comes an hour after the last: an answer's text, a message's body, or a wait.

    A function is given the case, and returns one of those.
    """
    results = dict(results)

    def call(state, option):
        text = results.get(option.tool)
        return text and submit(text, "tool_result").items

    terms = Terms(case=f"case-{secrets.token_hex(12)}", rubric=rubric, **{"model": "local"} | terms)
    case = InMemoryCase(terms, assessor or ScriptedAssessor(), tools=tools, results=call)
    if evidence:
        case.receive(submit(evidence, "document"))
    await case.run()
    for step in steps:
        step = step(case) if callable(step) else step
        await case.wait(case.now + (step if isinstance(step, timedelta) else HOUR))
        if step is not None and not isinstance(step, timedelta) and not case.state.closure:
            await case.send(submit(step) if isinstance(step, str) else step)
    return case.record


def amended(record, kind, **fields):
    return record.extended(record.head, Body(amendment=kind(at=EPOCH, by="Robin", **fields)))


async def compared(records, candidate=None, *, assessor=None, max_calls=100, **harness):
    """The first record's rubric is the baseline."""
    records = {each.case: each for each in (records if isinstance(records, list) else [records])}
    baseline, assessor = next(iter(records.values())).state.rubric, assessor or ScriptedAssessor()

    async def read(case):
        return records[case]

    return await compare(
        list(records),
        read,
        Entrant(1, Harness(rubric=baseline)),
        Entrant(2, Harness(rubric=candidate or baseline, **harness)),
        Models(lambda model: assessor, "local", max_calls=max_calls),
        "Robin",
    )
