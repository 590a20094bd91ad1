"""Published rubrics: versions that never change, their comparisons, and which one is live."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import JsonValue
from sqlalchemy import Connection, RowMapping, func, insert, select

from onrecord import teams
from onrecord.catalog.columns import checked_name, is_serial
from onrecord.catalog.database import Database
from onrecord.catalog.tables import comparisons, promotions, versions
from onrecord.catalog.teams import within
from onrecord.errors import InputError, NotFoundError, RefusedError
from onrecord.frozen import Frozen
from onrecord.rubrics.schema import StoredRubric


class Candidate(Frozen):
    rubric: StoredRubric
    source: str
    """The rubric's YAML as its author wrote it, comments included."""
    model: str | None = None
    instructions: str | None = None
    """For the agent whose work the rubric judges."""
    author: str
    note: str | None = None
    origin: str = "editor"
    """Where it came from, such as `editor`, `file` or a suggestion's id."""


class Version(Candidate):
    name: str
    number: int
    digest: str
    """Of the rubric."""
    created_at: datetime


class Published(Frozen):
    name: str
    latest: int
    live: int | None


class Comparison(Frozen):
    id: int
    name: str
    baseline: int | None
    """`None` if the baseline was not a stored version."""
    candidate: int
    harmful: bool
    document: JsonValue
    """The gate's report. Erasure does not reach it, so it must hold no personal text."""
    at: datetime


class Promotion(Frozen):
    name: str
    action: Literal["promote", "rollback"]
    version: int
    """The version that became live."""
    previous: int | None
    comparison: int | None
    by: str
    reason: str | None = None
    """Why a flagged version was promoted all the same, or why one was rolled back."""
    at: datetime


class Versions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, candidate: Candidate) -> Version:
        """Stores the next version under the rubric's name. Nothing live changes."""
        with self._database.writing(lock_of(candidate.rubric.name)) as connection:
            return store(connection, candidate, self._database.now())

    def get(self, name: str, number: int) -> Version:
        with self._database.reading() as connection:
            return _get(connection, name, number)

    def live(self, name: str) -> Version | None:
        with self._database.reading() as connection:
            number = _live(connection, name)
            return _get(connection, name, number) if number else None

    def list(self, name: str) -> tuple[Version, ...]:
        """Newest first."""
        teams.check(name)
        query = select(versions).filter_by(name=name).order_by(versions.c.number.desc())
        with self._database.reading() as connection:
            return tuple(map(_version, connection.execute(query).mappings()))

    def published(self) -> tuple[Published, ...]:
        """Every name that has a version."""
        query = select(versions.c.name, func.max(versions.c.number)).group_by(versions.c.name)
        query = query.where(within(versions.c.name))
        with self._database.reading() as connection:
            return tuple(
                Published(name=name, latest=latest, live=_live(connection, name))
                for name, latest in sorted(map(tuple, connection.execute(query)))
            )

    def add_comparison(
        self, name: str, *, baseline: int | None, candidate: int, harmful: bool, document: JsonValue
    ) -> Comparison:
        add = insert(comparisons).values(
            name=name,
            baseline=baseline,
            candidate=candidate,
            harmful=harmful,
            document=document,
            at=self._database.now(),
        )
        with self._database.writing() as connection:
            for number in (baseline, candidate):
                if number is not None:
                    _get(connection, name, number)
            return Comparison(**connection.execute(add.returning(comparisons)).mappings().one())

    def comparison(self, id: int) -> Comparison:
        with self._database.reading() as connection:
            return _comparison(connection, id)

    def comparisons(self, name: str, candidate: int | None = None) -> tuple[Comparison, ...]:
        """Newest first."""
        teams.check(name)
        query = select(comparisons).filter_by(name=name).order_by(comparisons.c.id.desc())
        if candidate is not None:
            query = query.filter_by(candidate=candidate if is_serial(candidate) else 0)
        with self._database.reading() as connection:
            return tuple(map(Comparison.model_validate, connection.execute(query).mappings()))

    def promote(
        self,
        name: str,
        version: int,
        by: str,
        comparison: int | None = None,
        *,
        reason: str | None = None,
        replaces: int | None = None,
    ) -> Promotion:
        """Makes a version live. A comparison must be of that version, against the live one.

        While none is live, `replaces` is the version that a rollback should return to.
        """
        with self._database.writing(lock_of(name)) as connection:
            _get(connection, name, version)
            live = _live(connection, name)
            if live == version:
                raise RefusedError(f'version {version} of "{name}" is live already')
            if comparison is not None:
                compared = _comparison(connection, comparison)
                if (compared.name, compared.candidate) != (name, version):
                    raise InputError(f"comparison {comparison} is of another rubric or version")
                if live not in (None, compared.baseline):
                    raise RefusedError(
                        f'version {live} of "{name}" is live, and comparison {comparison} was '
                        "made against another baseline; run the gate again"
                    )
            entry = Promotion(
                name=name,
                action="promote",
                version=version,
                previous=live or replaces,
                comparison=comparison,
                by=by,
                reason=reason,
                at=self._database.now(),
            )
            return _enter(connection, entry)

    def rollback(
        self, name: str, by: str, *, reason: str | None = None, live: int | None = None
    ) -> Promotion:
        """Undoes the latest promotion that stands. Again, and it undoes the one before.

        With `live`, it undoes only that version, so that sending it twice goes back once.
        """
        with self._database.writing(lock_of(name)) as connection:
            present, earlier = _live(connection, name), fallback(_log(connection, name))
            if live not in (None, present):
                raise RefusedError(
                    f"version {live} is not the live one; look at the versions again"
                )
            if earlier is None:
                raise RefusedError("no earlier version of that rubric was live; promote another")
            entry = Promotion(
                name=name,
                action="rollback",
                version=earlier,
                previous=present,
                comparison=None,
                by=by,
                reason=reason,
                at=self._database.now(),
            )
            return _enter(connection, entry)

    def log(self, name: str) -> tuple[Promotion, ...]:
        """Promotions and rollbacks, newest first."""
        with self._database.reading() as connection:
            return _log(connection, name)


def fallback(log: Sequence[Promotion]) -> int | None:
    """The version that a rollback would make live."""
    standing: list[int | None] = []
    for entry in reversed(log):
        if entry.action == "promote":
            standing.append(entry.previous)
        else:
            standing.pop()
    return standing[-1] if standing else None


def _enter(connection: Connection, entry: Promotion) -> Promotion:
    entry = entry.model_copy(update={"by": checked_name(entry.by, "a person's name")})
    connection.execute(insert(promotions), dict(entry))
    return entry


def lock_of(name: str) -> str:
    return f"rubric {name}"


def store(connection: Connection, candidate: Candidate, now: datetime) -> Version:
    """Whoever calls this holds `lock_of` the rubric's name."""
    rubric = candidate.rubric
    teams.check(rubric.name)
    latest = connection.scalar(select(func.max(versions.c.number)).filter_by(name=rubric.name))
    values = candidate.model_dump(include=set(Candidate.model_fields) - {"rubric"}) | {
        "name": rubric.name,
        "number": (latest or 0) + 1,
        "digest": rubric.sha256(),
        "rubric": rubric.model_dump_json(by_alias=True),
        "author": checked_name(candidate.author, "an author's name"),
        "created_at": now,
    }
    return _version(
        connection.execute(insert(versions).returning(versions), values).mappings().one()
    )


def _version(row: RowMapping) -> Version:
    return Version.model_validate({**row, "rubric": json.loads(row["rubric"])})


def _get(connection: Connection, name: str, number: int) -> Version:
    teams.check(name)
    query = select(versions).filter_by(name=name, number=number)
    if is_serial(number) and (row := connection.execute(query).mappings().first()):
        return _version(row)
    raise NotFoundError(f"rubric {name[:100]!r} has no version {number}")


def _live(connection: Connection, name: str) -> int | None:
    teams.check(name)
    latest = select(promotions.c.version).filter_by(name=name).order_by(promotions.c.id.desc())
    number: int | None = connection.scalar(latest.limit(1))
    return number


def _comparison(connection: Connection, id: int) -> Comparison:
    query = select(comparisons).filter_by(id=id).where(within(comparisons.c.name))
    if is_serial(id) and (row := connection.execute(query).mappings().first()):
        return Comparison.model_validate(row)
    raise NotFoundError(f"there is no comparison {id}")


def _log(connection: Connection, name: str) -> tuple[Promotion, ...]:
    teams.check(name)
    query = select(promotions).filter_by(name=name).order_by(promotions.c.id.desc())
    return tuple(map(Promotion.model_validate, connection.execute(query).mappings()))
