"""Numbers, times and enums as pages show them. Each function is a filter in templates."""

import json
from datetime import UTC, datetime, timedelta
from typing import Literal

from markupsafe import Markup

NONE = "–"

_UNITS = (("year", 365 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def percent(share: float | None) -> str:
    """Only all is 100%, and only nothing is 0%."""
    if share is None:
        return NONE
    return f"{min(max(share, 0.01), 0.99):.0%}" if 1e-9 < share < 1 - 1e-9 else f"{share:.0%}"


def number(value: float | None) -> str:
    if value is None:
        return NONE
    return f"{value:.2g}" if 0 < abs(value) < 0.1 else f"{value:,.2f}".rstrip("0").rstrip(".")


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def when(at: datetime, form: Literal["day", "minute"] = "minute") -> str:
    at = at.astimezone(UTC)
    return f"{at.day} {at:%B %Y}" if form == "day" else f"{at.day} {at:%b %Y, %H:%M} UTC"


def span(length: timedelta | float | None) -> str:
    """A duration, or seconds, in the largest unit that it fills exactly or at least twice."""
    if length is None:
        return NONE
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    for unit, size in _UNITS:
        if seconds >= 2 * size or seconds == size:
            return counted(round(seconds / size), unit)
    return f"{number(seconds)} seconds"


def ago(at: datetime) -> str:
    passed = datetime.now(UTC) - at
    return "just now" if passed < timedelta(minutes=2) else f"{span(passed)} ago"


def words(name: str) -> str:
    return name.replace("_", " ")


def indented(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def with_code(message: str) -> Markup:
    """Errors put commands in backticks. Everything else in them stays text."""
    parts = message.split("`")
    if len(parts) % 2 == 0:
        return Markup.escape(message)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))
