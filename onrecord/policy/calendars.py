"""A rubric's working hours, as they were worked out when a case began.

Zones and holidays change by decree, and so does the installed data. A case and its replay go by
this alone.
"""

from datetime import UTC, date, datetime, timedelta

from onrecord.frozen import Stored


class Offset(Stored):
    since: datetime
    seconds: int
    """How far the zone's clocks are ahead of UTC."""


class Calendar(Stored):
    zone: str
    offsets: tuple[Offset, ...]
    """Oldest first. The first also holds before its time, and the last for ever."""
    shifts: tuple[tuple[int, int, int], ...]
    """The day of the week, with Monday as 0, then the start and the end in minutes from that day's
    midnight, by the zone's clocks. Earliest first."""
    holidays: tuple[date, ...] = ()
    """No shift starts on these days."""

    def local(self, at: datetime) -> datetime:
        """What the zone's clocks show, with no `tzinfo`."""
        offset = next((e for e in reversed(self.offsets) if e.since <= at), self.offsets[0])
        return at.astimezone(UTC).replace(tzinfo=None) + timedelta(seconds=offset.seconds)

    def instant(self, local: datetime) -> datetime:
        """When the clocks first show this time or, if they skip it, the moment of the skip."""
        skip = None
        for offset, following in zip(self.offsets, (*self.offsets[1:], None), strict=True):
            at = local.replace(tzinfo=UTC) - timedelta(seconds=offset.seconds)
            if following is None or at < following.since:
                break
            skip = following.since
        return max(at, skip or at)
