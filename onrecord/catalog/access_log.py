"""Who asked for what, and how it ended. It outlives an erasure, so a case is only an id here."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

from sqlalchemy import insert, select, update

from onrecord.catalog.columns import MAX_NAME
from onrecord.catalog.database import Database
from onrecord.catalog.paging import Page, page
from onrecord.catalog.tables import access_log
from onrecord.catalog.teams import case_within
from onrecord.frozen import Frozen

AccessOutcome = Literal["done", "accepted", "refused", "error"]


class Access(Frozen):
    at: datetime
    name: str
    action: str
    case: str | None
    outcome: AccessOutcome | None = None
    """`None` until the request is answered, and for good if that was never recorded."""
    status: int | None = None
    """The HTTP status of the answer."""


class AccessLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(
        self, name: str, action: str, case: str | None = None, outcome: AccessOutcome | None = None
    ) -> int:
        """Returns the entry's id. `action` is a route or a word, never anything from the case."""
        now = self._database.now()
        entry = insert(access_log).values(
            at=now, name=name[:MAX_NAME], action=action, case_id=case, outcome=outcome
        )
        with self._database.writing() as connection:
            return int(connection.execute(entry.returning(access_log.c.id)).scalar_one())

    def conclude(self, entries: Collection[int], outcome: AccessOutcome, status: int) -> None:
        """It does not wait for the disk: after a power cut the outcome is unknown, not wrong."""
        change = update(access_log).where(access_log.c.id.in_(entries))
        with self._database.writing(rebuildable=True) as connection:
            connection.execute(change.values(outcome=outcome, status=status))

    def page(
        self,
        *,
        case: str | None = None,
        name: str | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[Access]:
        """Newest first. A team sees only the entries about its own cases."""
        query = select(access_log, access_log.c.case_id.label("case"))
        query = query.where(case_within(access_log.c.case_id))
        if case is not None:
            query = query.where(access_log.c.case_id == case)
        if name is not None:
            query = query.where(access_log.c.name == name)
        order = (access_log.c.at, access_log.c.id)
        with self._database.reading() as connection:
            return page(connection, query, order, Access.model_validate, limit, cursor)
