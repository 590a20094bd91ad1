"""Works out a new case's calendar from the installed time-zone and holiday data."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from onrecord.errors import RubricError
from onrecord.policy.calendars import Calendar, Offset
from onrecord.policy.events import Opened, Terms
from onrecord.policy.versions import policy_of
from onrecord.rubrics import places, week
from onrecord.rubrics.schema import Hours

_DAY = timedelta(days=1)
_MARGIN = timedelta(days=7)


def with_calendar(terms: Terms, now: datetime) -> Terms:
    """The calendar covers a case's longest life, so no extension needs the data again."""
    hours = terms.rubric.hours
    if hours is None or terms.policy == 1:
        return terms
    today, life = now.astimezone(UTC).date(), policy_of(terms).longest_life
    try:
        calendar = _calendar(hours, today - _MARGIN, today + life + _MARGIN)
    except ValueError as error:
        raise RubricError(
            f'the hours of rubric "{terms.rubric.name}" name an unknown zone or holiday; {error}'
        ) from None
    return terms.model_copy(update={"calendar": calendar})


def time_allowed(terms: Terms) -> timedelta:
    """How long a case that began now could stay open, nights and weekends included."""
    now = datetime.now(UTC)
    return policy_of(terms).begin(Opened(at=now, terms=with_calendar(terms, now))).deadline - now


@lru_cache(maxsize=64)
def _calendar(hours: Hours, first: date, last: date) -> Calendar:
    zone, years = places.zone(hours.zone), range(first.year, last.year + 1)
    days = {day for entry in hours.holidays for day in places.days_off(entry, years)}
    return Calendar(
        zone=zone.key,
        offsets=tuple(_offsets(zone, first, last)),
        shifts=tuple((day, start, end) for day, start, end in week.shifts(hours.open)),
        holidays=tuple(sorted(day for day in days if first <= day <= last)),
    )


def _offsets(zone: ZoneInfo, first: date, last: date) -> Iterator[Offset]:
    """`zoneinfo` does not list a zone's changes, so each is found by day and then by minute."""

    def offset(day: datetime, minute: int = 0) -> Offset:
        at = day + timedelta(minutes=minute)
        return Offset(since=at, seconds=ahead(at))

    def ahead(at: datetime) -> int:
        return int((at.astimezone(zone).utcoffset() or timedelta()).total_seconds())

    def change_on(day: datetime) -> Offset:
        def has_changed(minute: int) -> bool:
            return offset(day, minute).seconds != ahead(day)

        return offset(day, bisect_left(range(week.DAY), True, key=has_changed))

    start = datetime.combine(first, time(), UTC)
    yield offset(start)
    days = (start + number * _DAY for number in range((last - first).days))
    yield from (change_on(day) for day in days if ahead(day) != ahead(day + _DAY))
