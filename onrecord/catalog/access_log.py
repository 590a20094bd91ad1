"""Who read or exported what. It outlives an erasure, so it names a case only by its id."""

from datetime import datetime

from sqlalchemy import insert, select

from onrecord.catalog.columns import MAX_NAME
from onrecord.catalog.database import Database
from onrecord.catalog.paging import Page, page
from onrecord.catalog.tables import access_log
from onrecord.frozen import Frozen


class Access(Frozen):
    at: datetime
    name: str
    action: str
    case: str | None


class AccessLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, name: str, action: str, case: str | None = None) -> None:
        """`action` is a word such as `export`, and never anything from the case."""
        entry = insert(access_log).values(
            at=self._database.now(), name=name[:MAX_NAME], action=action, case_id=case
        )
        with self._database.writing() as connection:
            connection.execute(entry)

    def page(
        self,
        *,
        case: str | None = None,
        name: str | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[Access]:
        """Newest first."""
        query = select(access_log, access_log.c.case_id.label("case"))
        if case is not None:
            query = query.where(access_log.c.case_id == case)
        if name is not None:
            query = query.where(access_log.c.name == name)
        order = (access_log.c.at, access_log.c.id)
        with self._database.reading() as connection:
            return page(connection, query, order, Access.model_validate, limit, cursor)
