"""Column types that behave alike on SQLite and PostgreSQL, and the check on names."""

import re
from datetime import UTC, datetime

from sqlalchemy import BigInteger, DateTime, Dialect, Integer, Text, TypeDecorator

from onrecord.errors import InputError

MAX_NAME = 200
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")

Serial = BigInteger().with_variant(Integer(), "sqlite")


class Words(TypeDecorator[str]):
    """PostgreSQL refuses NUL, and both refuse half a surrogate pair. A search may hold either."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _UNSTORABLE.sub("\ufffd", value)


class Time(TypeDecorator[datetime]):
    """Always in UTC. SQLite keeps no zone, and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def checked_name(name: str, what: str) -> str:
    if not name.strip() or len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"{what} must be one line of 1 to {MAX_NAME} characters")
    return name.strip()


def is_serial(number: int) -> bool:
    """Whether a row could have this number. A larger one would overflow in the driver."""
    return 0 < number < 2**31
