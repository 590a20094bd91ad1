"""What the workflow that polls a channel and its activity pass to each other.

Temporal stores all of it in the clear, so none of it may hold personal text.
"""

from onrecord.frozen import Stored

POLL_WORKFLOW = "onrecord.Poll"
POLL = "onrecord.poll"


def poll_id(task_queue: str, channel: str) -> str:
    return f"onrecord-poll-{task_queue}-{channel}"


class Polling(Stored):
    channel: str
    cursor: str | None = None
    """How far the channel has been read. Only its reader knows what that means."""
    hints: tuple[str, ...] = ()
    """What the nudges since the last poll named, such as a ticket's number."""


class Polled(Stored):
    cursor: str | None
    pause: float
    """Seconds until the next poll, unless a nudge comes first."""
    problem: str | None = None
    """Why this poll failed. The pause is then kept in full, and the hints are given again."""
    undeclared: bool = False
    """The worker that was asked has no such channel."""
