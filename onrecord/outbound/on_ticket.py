"""What a notice says of its case to the helpdesk that holds the case's ticket."""

from datetime import datetime

from pydantic import JsonValue

from onrecord.frozen import Frozen
from onrecord.policy.events import TicketRef


class OnTicket(Frozen):
    ticket: TicketRef
    since: datetime | None
    """When a linked case began. Earlier comments belong to the case that it follows."""
    letters: frozenset[str]
    """The ids of the letters that the record had when the notice was made."""
    question: str | None
    """The id of the question that the notice puts."""
    disclosure: str
    """Goes under the ticket's first question, and under any automatic reply that comes first."""
    with_staff: bool
    cancelled: bool
    hands_off: bool
    """The same entry also sends a hand-off."""
    passed_on: tuple[str, ...] | None
    """The respondent's messages to staff, if nothing else is raised."""
    values: dict[str, JsonValue]
    """Those that rest on no internal evidence."""
    facts: dict[str, JsonValue]
