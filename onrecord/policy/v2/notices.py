"""Which events are told to people outside the case."""

from onrecord.policy.amendments import NoticeKind
from onrecord.policy.events import Event, Replied, Telling
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import notices
from onrecord.policy.v2 import outages


def notices_for(state: CaseState, event: Event) -> tuple[NoticeKind, ...]:
    """`state` is the state after the event."""
    kinds = list(notices.notices_for(state, event))
    if isinstance(event, Telling) and event.say and "question" not in kinds:
        asks = state.open_question and not state.taken_over_by and not outages.retry_at(state)
        kinds.append("question" if asks and isinstance(event, Replied) else "message")
    if isinstance(event, Telling) and event.raised:
        kinds.append("raised")
    return tuple(kinds)
