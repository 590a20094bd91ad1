"""The only way to the rules. A case runs, replays and is shown under the version it began with.

A released version never changes what it does. To change a decision, add a folder and list it here.
"""

from onrecord.errors import RefusedError
from onrecord.policy.events import Terms
from onrecord.policy.rules import Policy
from onrecord.policy.state import CaseState
from onrecord.policy.v1.policy import POLICY as POLICY_1
from onrecord.policy.v2.policy import POLICY as POLICY_2

POLICIES = {each.version: each for each in (POLICY_1, POLICY_2)}
LATEST = POLICIES[max(POLICIES)]
"""For new cases, and for questions about a rubric that no case has frozen yet."""


def policy_of(case: CaseState | Terms) -> Policy:
    terms = case.terms if isinstance(case, CaseState) else case
    if terms.policy not in POLICIES:
        raise RefusedError(
            f"{terms.case} runs under policy version {terms.policy}, and this onrecord knows "
            f"versions up to {LATEST.version}; upgrade it"
        )
    return POLICIES[terms.policy]
