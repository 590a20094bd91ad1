"""Reads the time that a respondent names when they say that they will answer later.

Parsers change between versions, so this runs outside the policy, and what it finds is sealed.
"""

from datetime import UTC, datetime, time

from onrecord.policy.calendars import Calendar
from onrecord.policy.verdicts import ActClaim, Reply

_LONGEST = 300


def with_times(
    reply: Reply, now: datetime, language: str | None, calendar: Calendar | None
) -> Reply:
    def timed(act: ActClaim) -> ActClaim:
        defers = act.kind.strip().lower() == "defers"
        until = named_time(act.citation.text, now, language, calendar) if defers else None
        return act.model_copy(update={"until": until})

    return reply.model_copy(update={"acts": tuple(map(timed, reply.acts))})


def named_time(
    words: str, now: datetime, language: str | None, calendar: Calendar | None = None
) -> datetime | None:
    """The latest time to come that the words name, in the rubric's zone or else in UTC."""
    from dateparser.data import language_order
    from dateparser.search import search_dates

    base = calendar.local(now) if calendar else now.astimezone(UTC).replace(tzinfo=None)
    languages = [each for each in dict.fromkeys([language, "en"]) if each in language_order]
    settings = {"RELATIVE_BASE": base, "PREFER_DATES_FROM": "future", "TIMEZONE": "UTC"}
    try:
        found = search_dates(words[:_LONGEST], languages=languages, settings=settings) or ()
    except (ValueError, OverflowError):
        return None
    times = [
        # A day alone means this time of day, since they are awake now and not at midnight.
        datetime.combine(at, base.time()) if at.time() == time() else at
        for _, at in found
    ]
    placed = calendar.instant if calendar else lambda local: local.replace(tzinfo=UTC)
    aware = (each if each.tzinfo else placed(each) for each in times)
    return max((each.astimezone(UTC) for each in aware if each > now), default=None)
