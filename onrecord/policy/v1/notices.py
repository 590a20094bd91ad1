"""Which events are told to people outside the case."""

from onrecord.policy.amendments import NoticeKind
from onrecord.policy.events import Decided, Dispatched, Event, Reminded
from onrecord.policy.state import CaseState


def notices_for(state: CaseState, event: Event) -> tuple[NoticeKind, ...]:
    """`state` is the state after the event."""
    match event:
        case _ if state.terms.rehearsal:
            return ()
        case Decided() if closure := event.receipt.closure:
            hands_off = closure.outcome == "escalated" or (
                state.rubric.handoff and closure.outcome != "cancelled"
            )
            return ("handoff", "result") if hands_off else ("result",)
        case Decided() if event.receipt.needs_approval:
            return ("approval",)
        case Decided() | Dispatched() if state.open_question:
            return ("question",)
        case Dispatched() if state.pending and not state.pending.tool:
            return ("message",)
        case Reminded():
            return ("reminder",)
        case _:
            return ()
