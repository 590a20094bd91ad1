"""Which rubric scores the output of each named agent or stream."""

from datetime import datetime

from sqlalchemy import delete, insert, select

from onrecord.catalog.columns import checked_name
from onrecord.catalog.database import Database
from onrecord.catalog.tables import streams
from onrecord.frozen import Frozen


class Pinned(Frozen):
    stream: str
    rubric: str
    """A name, so the stream follows that rubric's live version."""
    model: str | None
    by: str | None
    at: datetime


class Streams:
    def __init__(self, database: Database) -> None:
        self._database = database

    def pin(
        self, stream: str, rubric: str, model: str | None = None, *, by: str | None = None
    ) -> Pinned:
        """Replaces whatever was pinned to the stream."""
        pinned = Pinned(
            stream=checked_name(stream, "a stream's name"),
            rubric=checked_name(rubric, "a rubric's name"),
            model=checked_name(model, "a model's name") if model else None,
            by=checked_name(by, "a person's name") if by else None,
            at=self._database.now(),
        )
        with self._database.writing("streams") as connection:
            connection.execute(delete(streams).filter_by(stream=pinned.stream))
            connection.execute(insert(streams), dict(pinned))
        return pinned

    def get(self, stream: str) -> Pinned | None:
        with self._database.reading() as connection:
            row = connection.execute(select(streams).filter_by(stream=stream.strip())).first()
        return Pinned.model_validate(row._mapping) if row else None

    def list(self) -> tuple[Pinned, ...]:
        with self._database.reading() as connection:
            rows = connection.execute(select(streams).order_by(streams.c.stream))
            return tuple(map(Pinned.model_validate, rows.mappings()))

    def unpin(self, stream: str) -> bool:
        """False if nothing was pinned to it."""
        unpin = delete(streams).filter_by(stream=stream.strip())
        with self._database.writing("streams") as connection:
            return connection.execute(unpin).rowcount > 0
