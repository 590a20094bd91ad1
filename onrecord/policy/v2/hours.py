"""Working time. A case whose rubric has no `hours` is open at every moment."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta

from onrecord.policy.calendars import Calendar
from onrecord.policy.events import Terms
from onrecord.policy.v1.admission import MAX_LIFE

_DAY = timedelta(days=1)


def after(terms: Terms, start: datetime, left: timedelta) -> datetime:
    """When that much working time is used up. The search stops past a case's longest life."""
    if terms.calendar is None:
        return start + left
    periods = _periods(terms.calendar, start)
    opens, closes = next(periods)
    while closes - opens < left and closes <= start + MAX_LIFE:
        left -= closes - opens
        opens, closes = next(periods)
    return min(opens + left, closes)


def extended(terms: Terms, deadline: datetime) -> datetime:
    """People extend by days on the calendar, so one more day after Friday must be all of Monday."""
    if terms.calendar is None:
        return deadline
    # A deadline on the stroke of closing belongs to the period that it ends.
    opens, closes = next(_periods(terms.calendar, deadline - timedelta.resolution))
    return deadline if opens < deadline else closes


def next_open(terms: Terms, at: datetime) -> datetime:
    """`at` itself, if it is within working hours."""
    return next(_periods(terms.calendar, at))[0] if terms.calendar else at


def on_the_clock(terms: Terms, at: datetime) -> tuple[datetime, str]:
    """The time as the respondent is told it, and the name of its zone."""
    calendar = terms.calendar
    if calendar is None or calendar.zone == "UTC":
        return at.astimezone(UTC), "UTC"
    return calendar.local(at), f"({calendar.zone})"


def _periods(calendar: Calendar, start: datetime) -> Iterator[tuple[datetime, datetime]]:
    """Every stretch of working time from `start` on, in order and with no overlap."""
    holidays, day = set(calendar.holidays), calendar.local(start).date() - _DAY
    while True:
        midnight = datetime.combine(day, time())
        for weekday, *minutes in () if day in holidays else calendar.shifts:
            if weekday == day.weekday():
                opens, closes = (calendar.instant(midnight + timedelta(minutes=m)) for m in minutes)
                if closes > max(opens, start):
                    yield max(opens, start), closes
                    start = closes
        day += _DAY
