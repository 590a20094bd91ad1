"""Each policy and its prompt do what they did when they were released.

If this fails, undo the change or move it to a later policy. Never make the logs with later code.
"""

import pytest

from onrecord.policy.events import Decided, Telling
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
FROM_POLICY_2 = {
    "reason": "withdrawn frustrated reply_budget action_failed",
    "say": """greeting thanks corrected added chat skipped unskipped help reworded no_help why faq
        no_answer later too_late sorry flagged other_matter switched untranslated no_language
        confirm carry_on withdrawal with_staff picture delayed saved not_found one_not_found form
        more_detail conflict left_for_staff variant_changed still_open closing passed""",
    "raised": """question other_matter frustrated language withdrawal person message attachment
        unused unread""",
}


@pytest.fixture(scope="module", params=logs.FOLDERS)
def policy(request):
    return request.param


@pytest.fixture(scope="module")
def cases(policy):
    return logs.read(policy)


def test_every_step_is_taken_as_it_was(cases):
    for each in cases:
        logs.replay(each)


def test_the_logs_hold_every_way_that_a_decision_could_go(cases, policy):
    events = [step.event for each in cases for step in each.steps]
    receipts = [event.receipt for event in events if isinstance(event, Decided)]
    closures = [each.closure for each in receipts if each.closure]
    told = [event for event in events if isinstance(event, Telling)]
    found = {name: {getattr(each, name) for each in closures} for name in CLOSURES}
    found |= {name: {getattr(each, name) for each in receipts} for name in RECEIPTS}
    found["say"] = {cue.kind for each in told if each.say for cue in each.say.cues}
    found["raised"] = {raised.kind for each in told for raised in each.raised}
    earlier, later = CLOSURES | RECEIPTS, FROM_POLICY_2 if policy > 1 else {}
    for name, values in found.items():
        assert values - {None} == {*earlier.get(name, "").split(), *later.get(name, "").split()}
    assert {result for each in cases for result in each.results.values()} == set(RESULTS.split())
