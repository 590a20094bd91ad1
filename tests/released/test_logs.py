"""Policy 1 and prompt 1 do what they did in the first release.

If this fails, undo the change or move it to a later policy. Never make the logs with later code.
"""

import pytest

from onrecord.policy.events import Decided
from tests.released import logs

# Spelt out, because later policies add values.
CLOSURES = {
    "outcome": "complete incomplete escalated abstained cancelled",
    "reason": """criteria_settled nothing_left_to_ask gaps_in_evidence question_budget
        model_call_budget token_budget tool_call_budget deadline assessment_failed selection_failed
        rubric_action person_requested cancelled""",
    "decision": "pass hold reject",
}
RECEIPTS = {
    "selector": "rule pinned priority model",
    "validation": "valid malformed unknown low_confidence abstained stale failed",
    "fallback": "first escalate stop",
}
RESULTS = "answered skipped succeeded failed queued denied expired overtaken stale"


@pytest.fixture(scope="module")
def cases():
    return logs.read()


def test_every_step_is_taken_as_it_was(cases):
    for each in cases:
        logs.replay(each)


def test_the_logs_hold_every_way_that_a_decision_could_go(cases):
    events = (step.event for each in cases for step in each.steps)
    receipts = [event.receipt for event in events if isinstance(event, Decided)]
    closures = [each.closure for each in receipts if each.closure]
    found = {name: {getattr(each, name) for each in closures} for name in CLOSURES}
    found |= {name: {getattr(each, name) for each in receipts} for name in RECEIPTS}
    for name, values in (CLOSURES | RECEIPTS).items():
        assert found[name] - {None} == set(values.split())
    assert {result for each in cases for result in each.results.values()} == set(RESULTS.split())
