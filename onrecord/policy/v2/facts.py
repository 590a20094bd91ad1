"""What several rules need to know about a case's state, and two ways of changing it."""

from collections.abc import Collection
from typing import Any

from onrecord.policy.conversation import Cue, CueKind, Raised
from onrecord.policy.evidence import Evidence
from onrecord.policy.state import CaseState
from onrecord.policy.v1.transitions import changed
from onrecord.policy.verdicts import Verdict


def has_a_respondent(state: CaseState) -> bool:
    return state.terms.mode == "interview" and state.terms.acts


def number(evidence: str) -> int:
    return int(evidence[1:])


def item(state: CaseState, evidence: str) -> Evidence:
    return state.evidence[number(evidence) - 1]


def assessable(state: CaseState) -> list[int]:
    """The numbers of the evidence that an assessor is given."""
    return [
        n
        for n, each in enumerate(state.evidence, 1)
        if not each.superseded_by and each.kind != "message" and "unread" not in each.flags
    ]


def rests_on(verdict: Verdict, evidence: Collection[str]) -> bool:
    return any(quote.evidence in evidence for quote in verdict.quotes)


def talking(state: CaseState, **changes: Any) -> CaseState:
    return changed(state, conversation=state.conversation.model_copy(update=changes))


def owing(state: CaseState, *cues: Cue | CueKind, raised: tuple[Raised, ...] = ()) -> CaseState:
    """With more to tell the respondent, and staff, at the next chance."""
    if not has_a_respondent(state):
        return state
    conversation = state.conversation
    added = (each if isinstance(each, Cue) else Cue(kind=each) for each in cues)
    return talking(
        state, owed=(*conversation.owed, *added), raising=(*conversation.raising, *raised)
    )
