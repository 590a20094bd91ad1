"""Changes that a run of scores suggests. Only a person accepts or dismisses one."""

import secrets
from datetime import datetime
from typing import Literal

from pydantic import JsonValue
from sqlalchemy import Connection, delete, insert, select, update

from onrecord.catalog import versions
from onrecord.catalog.columns import checked_name
from onrecord.catalog.database import Database
from onrecord.catalog.paging import checked_limit
from onrecord.catalog.tables import citations, forgotten, suggestions
from onrecord.catalog.teams import within
from onrecord.errors import ErasedError, InputError, NotFoundError, RefusedError
from onrecord.frozen import Frozen

SuggestionStatus = Literal["open", "accepted", "dismissed"]

LOCK = "suggestions"
_FINDING = {"rubric", "digest", "stream", "criterion", "kind"}


class Proposal(Frozen):
    rubric: str
    digest: str
    stream: str | None = None
    criterion: str | None = None
    kind: str
    wording: str
    change: JsonValue = None
    cases: tuple[str, ...]
    """The runs that it rests on. Erasing any of them deletes the suggestion."""


class Suggestion(Proposal):
    id: str
    status: SuggestionStatus
    created_at: datetime
    by: str | None = None
    decided_at: datetime | None = None
    version: int | None = None
    """The candidate version that accepting it made."""


class Suggestions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, proposal: Proposal) -> Suggestion:
        """Stores it, unless the same finding is open, or was decided on all of these cases.

        Then that suggestion is returned unchanged: nobody may accept words they did not read.
        """
        cases = tuple(dict.fromkeys(proposal.cases))
        same = select(suggestions).filter_by(**proposal.model_dump(include=_FINDING))
        gone = select(forgotten).where(forgotten.c.case_id.in_(cases)).limit(1)
        with self._database.writing(LOCK) as connection:
            if case := connection.scalar(gone):
                raise ErasedError(f"{case} was erased, so no suggestion can cite it")
            rows = connection.execute(same.order_by(suggestions.c.status != "open")).mappings()
            for earlier in map(Suggestion.model_validate, rows.all()):
                if earlier.status == "open" or set(cases) <= set(earlier.cases):
                    return earlier
            new = Suggestion(
                **proposal.model_dump(include=set(Proposal.model_fields)) | {"cases": cases},
                id=f"suggestion-{secrets.token_hex(6)}",
                status="open",
                created_at=self._database.now(),
            )
            connection.execute(insert(suggestions), dict(new))
            if cases:
                cited = [{"suggestion": new.id, "case_id": case} for case in cases]
                connection.execute(insert(citations), cited)
        return new

    def get(self, id: str) -> Suggestion:
        with self._database.reading() as connection:
            return _get(connection, id)

    def list(
        self,
        rubric: str | None = None,
        *,
        status: SuggestionStatus | None = None,
        stream: str | None = None,
        limit: int = 200,
    ) -> tuple[Suggestion, ...]:
        """Newest first."""
        filters = {"rubric": rubric, "status": status, "stream": stream}
        query = (
            select(suggestions)
            .filter_by(**{name: value for name, value in filters.items() if value is not None})
            .where(within(suggestions.c.rubric))
            .order_by(suggestions.c.created_at.desc(), suggestions.c.id)
            .limit(checked_limit(limit))
        )
        with self._database.reading() as connection:
            return tuple(map(Suggestion.model_validate, connection.execute(query).mappings()))

    def accept(self, id: str, by: str, candidate: versions.Candidate) -> Suggestion:
        """Stores the candidate as a new version in the same transaction. Nothing live changes."""
        name = candidate.rubric.name
        with self._database.writing(LOCK, versions.lock_of(name)) as connection:
            if _open(connection, id).rubric != name:
                raise InputError(f'{id} is not about rubric "{name}"')
            version = versions.store(connection, candidate, self._database.now())
            return self._decide(connection, id, "accepted", by, version.number)

    def dismiss(self, id: str, by: str) -> Suggestion:
        with self._database.writing(LOCK) as connection:
            _open(connection, id)
            return self._decide(connection, id, "dismissed", by, None)

    def withdraw(self, id: str) -> None:
        """Deletes an open suggestion that the scores no longer support. A decided one stays."""
        with self._database.writing(LOCK) as connection:
            connection.execute(delete(suggestions).filter_by(id=id, status="open"))

    def _decide(
        self,
        connection: Connection,
        id: str,
        status: SuggestionStatus,
        by: str,
        version: int | None,
    ) -> Suggestion:
        name, now = checked_name(by, "a person's name"), self._database.now()
        decide = update(suggestions).values(status=status, by=name, decided_at=now, version=version)
        connection.execute(decide.filter_by(id=id))
        return _get(connection, id)


def _get(connection: Connection, id: str) -> Suggestion:
    query = select(suggestions).filter_by(id=id).where(within(suggestions.c.rubric))
    if row := connection.execute(query).mappings().first():
        return Suggestion.model_validate(row)
    raise NotFoundError("no suggestion has that id; it goes when a case that it cites is erased")


def _open(connection: Connection, id: str) -> Suggestion:
    suggestion = _get(connection, id)
    if suggestion.status != "open":
        raise RefusedError(f"{id} has been {suggestion.status} already")
    return suggestion
