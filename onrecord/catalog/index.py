"""Finds and counts cases. It holds no personal text in the clear, and can be rebuilt."""

import re
from collections.abc import Collection, Mapping
from datetime import datetime
from operator import itemgetter
from typing import Any, get_args

from sqlalchemy import ColumnElement, Connection, Select, delete, func, insert, select, true

from onrecord.cases.case_record import CaseRecord
from onrecord.catalog import noting, rollups, tables
from onrecord.catalog.columns import MAX_NAME
from onrecord.catalog.concealing import Concealer, Keys
from onrecord.catalog.database import Database
from onrecord.catalog.paging import MAX_LIMIT, Page, checked_limit, page
from onrecord.catalog.rows import CaseRow, FailedSend, RubricUse, ScoreRow
from onrecord.catalog.search import Search
from onrecord.catalog.stats import Stats
from onrecord.catalog.suggestions import LOCK as SUGGESTIONS
from onrecord.catalog.summaries import Summaries
from onrecord.catalog.summing import gather
from onrecord.catalog.teams import case_within, within
from onrecord.errors import DamagedError, ErasedError, InputError, NotFoundError
from onrecord.policy.events import Mode
from onrecord.policy.receipts import Decision, Outcome
from onrecord.policy.views import Status

# Without "case-", fewer than four digits are more likely the start of a word.
_ID_PREFIX = re.compile(r"(?:case-|(?=.{4}))([0-9a-f]{1,24})")
_CHOICES = {"status": Status, "outcome": Outcome, "decision": Decision, "mode": Mode}
_case = tables.cases.c
_BY_AGE = (_case.opened_at, _case.case_id)


class Index:
    def __init__(self, database: Database, prices: Mapping[str, tuple[float, float]]) -> None:
        self._database = database
        self._prices = prices
        self._summaries: Summaries | None = None

    def unlock(self, keys: Keys) -> None:
        self._summaries = Summaries(self._database, Concealer(keys))

    @property
    def summaries(self) -> Summaries:
        assert self._summaries, "the catalog has not been given the store's keys"
        return self._summaries

    # Writing

    def note(self, record: CaseRecord) -> bool:
        """Catches up with the record. Safe to repeat, to miss and to call out of order.

        Returns whether the case's summary is now as of this record.
        """
        with self._database.writing(record.case, rebuildable=True) as connection:
            noting.note(self._database, connection, record, afresh=False)
        return self._summarise(record)

    def rebuild(self, record: CaseRecord) -> None:
        """Like `note`, but works everything out again from the first entry."""
        with self._database.writing(record.case, rebuildable=True) as connection:
            noting.note(self._database, connection, record, afresh=True)
        self._summarise(record)

    def _summarise(self, record: CaseRecord) -> bool:
        """It needs the store. What fails here is still marked as behind, for a reader to mend."""
        try:
            return self._summaries is not None and self._summaries.write(record)
        except (DamagedError, ErasedError, NotFoundError):
            return False

    def forget(self, case: str) -> None:
        """Removes an erased or purged case for good, with its links and what cites it."""
        citations, suggestions = tables.citations, tables.suggestions
        citing = select(citations.c.suggestion).where(citations.c.case_id == case)
        with self._database.writing(case, SUGGESTIONS) as connection:
            if not noting.is_forgotten(connection, case):
                rubric = select(_case.rubric).filter_by(case_id=case).scalar_subquery()
                connection.execute(insert(tables.forgotten).values(case_id=case, rubric=rubric))
            connection.execute(delete(tables.links).filter_by(case_id=case))
            connection.execute(delete(suggestions).where(suggestions.c.id.in_(citing)))
            noting.remove(self._database, connection, case)

    # Reading

    def cases(
        self,
        *,
        status: Status | None = None,
        outcome: Outcome | None = None,
        decision: Decision | None = None,
        rubric: str | None = None,
        mode: Mode | None = None,
        stream: str | None = None,
        stalled: bool | None = None,
        needs_confirmation: bool | None = None,
        in_inbox: bool = False,
        action_failed: bool = False,
        raised: bool = False,
        ids: Collection[str] | None = None,
        search: str | None = None,
        also: Collection[str] = (),
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[CaseRow]:
        """Newest first. `search` is as `Client.cases` has it, and finds the cases in `also` too."""
        query = select(tables.cases).where(
            *_matching(
                status=status,
                outcome=outcome,
                decision=decision,
                rubric=rubric,
                mode=mode,
                stream=stream and stream[:MAX_NAME],
                stalled=stalled,
                needs_confirmation=needs_confirmation,
            )
        )
        if in_inbox:
            query = query.where(_case.inbox_since.is_not(None))
        if action_failed:
            query = query.where(_case.failed_actions > 0)
        if raised:
            query = query.where(_case.unattended > 0)
        if ids is not None:
            query = query.where(_case.case_id.in_(list(ids)))
        search = (search or "").strip()
        named = [*also, *self._about(search, query, limit, cursor)]
        with self._database.reading() as connection:
            found = _searching(connection, search.casefold())
            found += [_case.case_id.in_(named)] if named else []
            return page(connection, query, _BY_AGE, noting.case_row, limit, cursor, any_of=found)

    def _about(self, text: str, query: Select[Any], limit: int, cursor: str | None) -> list[str]:
        """The cases whose person matches: all that could be on this page, and one more."""
        if not text or self._summaries is None:
            return []
        search, found = Search(self._summaries.concealer, text), list[str]()
        with self._database.reading() as connection:
            query = query.where(search.narrowing(connection, _case.case_id))
        most = min(checked_limit(limit) + 1, MAX_LIMIT)
        while len(found) <= limit:
            with self._database.reading() as connection:
                likely = page(connection, query, _BY_AGE, itemgetter("case_id"), most, cursor)
            opened = self._summaries.read(likely.items)
            found += [case for case, each in opened.items() if each and search.matches(each)]
            if not (cursor := likely.cursor):
                break
        return found

    def rubrics_of(self, cases: Collection[str]) -> dict[str, str]:
        """Each case's rubric, whichever team's it is, if it is indexed or was until its erasure."""
        found: dict[str, str] = {}
        with self._database.reading() as connection:
            for each in (tables.cases.c, tables.forgotten.c):
                query = select(each.case_id, each.rubric).where(each.case_id.in_(list(cases)))
                found |= {case: rubric for case, rubric in connection.execute(query) if rubric}
        return found

    def ids(self) -> set[str]:
        with self._database.reading() as connection:
            return set(connection.scalars(select(_case.case_id)))

    def lengths(self) -> dict[str, int]:
        """How many entries of each case have been read."""
        with self._database.reading() as connection:
            rows = connection.execute(select(_case.case_id, _case.sequence))
            return {case: sequence + 1 for case, sequence in rows}

    def open_cases_updated(self, since: datetime) -> list[str]:
        # Statuses are named, so that the index on them keeps this away from the closed cases.
        is_open = _case.status.in_([each for each in get_args(Status) if each != "closed"])
        query = select(_case.case_id).where(is_open, _case.updated_at >= since)
        with self._database.reading() as connection:
            return list(connection.scalars(query))

    def inbox(self, *, limit: int = 50, cursor: str | None = None) -> Page[CaseRow]:
        """Pending approvals and rejections that need confirmation, the longest waiting first."""
        query = select(tables.cases).where(_case.inbox_since.is_not(None), within(_case.rubric))
        order = (_case.inbox_since, _case.case_id)
        with self._database.reading() as connection:
            return page(connection, query, order, noting.case_row, limit, cursor, oldest_first=True)

    def failed_sends(
        self, case: str | None = None, *, rubric: str | None = None, limit: int = 1000
    ) -> tuple[FailedSend, ...]:
        """Newest first."""
        sends = tables.failed_sends
        query = select(sends, sends.c.case_id.label("case")).where(case_within(sends.c.case_id))
        query = query.order_by(sends.c.at.desc(), *sends.primary_key)
        if case is not None:
            query = query.where(sends.c.case_id == case)
        if rubric is not None:
            its_rubric = select(_case.rubric).where(_case.case_id == sends.c.case_id)
            query = query.where(its_rubric.scalar_subquery() == rubric)
        with self._database.reading() as connection:
            rows = connection.execute(query.limit(checked_limit(limit))).mappings()
            return tuple(map(FailedSend.model_validate, rows))

    def stats(self, *, rubric: str | None = None, since: datetime | None = None) -> Stats:
        """`since` is taken back to the start of its day in UTC."""
        with self._database.reading() as connection:
            return gather(connection, self._prices, rubric, since, self._database.now())

    def rubrics(self) -> tuple[RubricUse, ...]:
        """Each rubric and digest that has cases, by name."""
        with self._database.reading() as connection:
            return _rubrics(connection)

    def scores(
        self, rubric: str, digest: str | None = None, stream: str | None = None, limit: int = 200
    ) -> tuple[ScoreRow, ...]:
        """Every criterion of the `limit` cases that closed last, the oldest case first."""
        shared = tables.cases.c["case_id", "rubric", "digest", "stream", "mode", "model", "outcome"]
        latest = (
            select(*shared, _case.rehearsal, _case.closed_at.label("at"))
            .where(*_matching(rubric=rubric, digest=digest, stream=stream))
            .where(_case.closed_at.is_not(None))
            .order_by(_case.closed_at.desc(), _case.case_id.desc())
            .limit(checked_limit(limit))
            .subquery()
        )
        score = tables.scores.c
        query = (
            select(latest, *(each for each in score if each is not score.case_id))
            .add_columns(latest.c.case_id.label("case"))
            .join_from(latest, tables.scores, score.case_id == latest.c.case_id)
            .order_by(latest.c.at, latest.c.case_id, score.position)
        )
        with self._database.reading() as connection:
            return tuple(map(ScoreRow.model_validate, connection.execute(query).mappings()))


def _matching(**filters: str | bool | None) -> list[ColumnElement[bool]]:
    for name, choices in _CHOICES.items():
        if filters.get(name) not in (None, *get_args(choices)):
            raise InputError(f"{name} must be one of {', '.join(get_args(choices))}")
    given = [_case[name] == value for name, value in filters.items() if value is not None]
    return [*given, within(_case.rubric)]


def _searching(connection: Connection, search: str) -> list[ColumnElement[bool]]:
    if search in ("", "case-"):
        return [true()]
    # Names are matched here, among a few totals, so that the query can use an index.
    names = {each.rubric for each in _rubrics(connection) if search in each.rubric.casefold()}
    found = [_case.rubric == name for name in names]
    if digits := _ID_PREFIX.fullmatch(search):
        prefix = f"case-{digits[1]}"
        found.append((_case.case_id >= prefix) & (_case.case_id < f"{prefix}g"))
    return found


def _rubrics(connection: Connection) -> tuple[RubricUse, ...]:
    total = tables.totals.c
    rows = connection.execute(
        select(total.rubric, total.label, func.sum(total.amount))
        .where(total.metric == "opened", total.day == rollups.EVER, within(total.rubric))
        .group_by(total.rubric, total.label)
    )
    return tuple(
        RubricUse(rubric=name, digest=digest, cases=int(cases))
        for name, digest, cases in sorted(map(tuple, rows))
        if cases
    )
