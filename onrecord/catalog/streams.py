"""Which rubric scores the output of each named agent or stream.

A stream is the team's whose rubric is pinned to it. To any other team it has no pin.
"""

from datetime import datetime

from sqlalchemy import Connection, delete, insert, select

from onrecord import teams
from onrecord.catalog.columns import checked_name
from onrecord.catalog.database import Database
from onrecord.catalog.tables import streams
from onrecord.errors import OutsideTeamError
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
        teams.check(pinned.rubric)
        with self._database.writing("streams") as connection:
            if (old := _get(connection, pinned.stream)) and not teams.allows(old.rubric):
                raise OutsideTeamError("That stream's name is taken. Choose another.")
            connection.execute(delete(streams).filter_by(stream=pinned.stream))
            connection.execute(insert(streams), dict(pinned))
        return pinned

    def get(self, stream: str) -> Pinned | None:
        with self._database.reading() as connection:
            pinned = _get(connection, stream)
        return pinned if pinned and teams.allows(pinned.rubric) else None

    def list(self) -> tuple[Pinned, ...]:
        with self._database.reading() as connection:
            rows = connection.execute(select(streams).order_by(streams.c.stream))
            every = map(Pinned.model_validate, rows.mappings())
            return tuple(each for each in every if teams.allows(each.rubric))

    def unpin(self, stream: str) -> bool:
        """False if nothing was pinned to it."""
        with self._database.writing("streams") as connection:
            if not (pinned := _get(connection, stream)) or not teams.allows(pinned.rubric):
                return False
            connection.execute(delete(streams).filter_by(stream=pinned.stream))
        return True


def _get(connection: Connection, stream: str) -> Pinned | None:
    row = connection.execute(select(streams).filter_by(stream=stream.strip())).first()
    return Pinned.model_validate(row._mapping) if row else None
