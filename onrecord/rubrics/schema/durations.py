"""A length of time as a rubric writes it, such as `3d`."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

_SECONDS = {"y": 365 * 86400, "w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}
_DURATION = re.compile(
    r"(\d+(?:\.\d+)?) ?(y|years?|w|weeks?|d|days?|h|hours?|m|mins?|minutes?|s|secs?|seconds?)"
)


def parse_duration(value: object) -> timedelta:
    """Read `90s`, `30m`, `12h`, `3d`, `2w` or `1y`. A bare number has no unit, so it is refused."""
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
    elif match := _DURATION.fullmatch(str(value).strip().lower()):
        seconds = float(match[1]) * _SECONDS[match[2][0]]
    else:
        raise ValueError("a duration is a number and a unit, such as 30m, 12h, 3d, 2w or 1y")
    if not 1 <= seconds <= 100 * _SECONDS["y"]:
        raise ValueError("a duration must be between 1 second and 100 years")
    return timedelta(seconds=round(seconds))


def format_duration(duration: timedelta) -> str:
    seconds = round(duration.total_seconds())
    unit = next(unit for unit in "ydhms" if seconds % _SECONDS[unit] == 0)
    return f"{seconds // _SECONDS[unit]}{unit}"


Duration = Annotated[
    timedelta,
    BeforeValidator(parse_duration),
    PlainSerializer(format_duration, when_used="json"),
    WithJsonSchema({"type": "string", "pattern": f"^{_DURATION.pattern}$", "examples": ["3d"]}),
]
