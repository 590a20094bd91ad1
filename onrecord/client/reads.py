"""What one poll of a channel comes to."""

from typing import NamedTuple


class Read(NamedTuple):
    cursor: str | None
    pause: float
    """Seconds until the next poll. Zero if more is waiting."""
