"""Keyset paging: a page costs the same wherever it is, and new rows shift nothing."""

import base64
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from pydantic import AwareDatetime, TypeAdapter
from sqlalchemy import Column, ColumnElement, Connection, RowMapping, Select, literal, true, tuple_

from onrecord.catalog.columns import Words
from onrecord.errors import InputError
from onrecord.frozen import Frozen

MAX_LIMIT = 10_000

T = TypeVar("T")
_Place = TypeAdapter[tuple[AwareDatetime, str]](tuple[AwareDatetime, str])


class Page(Frozen, Generic[T]):
    items: tuple[T, ...]
    cursor: str | None
    """Give it back for the next page. `None` on the last."""


def checked_limit(limit: int) -> int:
    if not 1 <= limit <= MAX_LIMIT:
        raise InputError(f"the limit must be between 1 and {MAX_LIMIT:,}")
    return limit


def page(
    connection: Connection,
    query: Select[Any],
    order: tuple[Column[Any], Column[Any]],
    build: Callable[[RowMapping], T],
    limit: int,
    cursor: str | None,
    *,
    oldest_first: bool = False,
    any_of: Sequence[ColumnElement[bool]] = (true(),),
) -> Page[T]:
    """`order` is a time, and a unique column to break ties.

    Each of `any_of` is asked for its own page. An OR would make the database sort every match.
    """
    time, id = order
    if cursor:
        key, place = tuple_(time, id), tuple_(*_place(cursor, time, id))
        query = query.where(key > place if oldest_first else key < place)
    query = query.order_by(*(order if oldest_first else (time.desc(), id.desc())))
    query = query.limit(checked_limit(limit) + 1)
    found = {
        (row[time], row[id]): row
        for condition in any_of
        for row in connection.execute(query.where(condition)).mappings()
    }
    rows = [found[key] for key in sorted(found, reverse=not oldest_first)]
    following = None
    if len(rows) > limit:
        last = _Place.dump_json((rows[limit - 1][time], str(rows[limit - 1][id])))
        following = base64.urlsafe_b64encode(last).decode().rstrip("=")
    return Page(items=tuple(map(build, rows[:limit])), cursor=following)


def _place(cursor: str, time: Column[Any], id: Column[Any]) -> tuple[Any, Any]:
    try:
        at, text = _Place.validate_json(base64.urlsafe_b64decode(cursor + "=="))
        tie = text if isinstance(id.type, Words) else int(text)
        if not 1 < at.year < 9999 or (isinstance(tie, int) and not 0 <= tie < 2**63):
            raise ValueError
    except ValueError:
        raise InputError(
            "that cursor is not one that this list gave out; leave it out to begin again"
        ) from None
    return literal(at, time.type), literal(tie, id.type)
