"""One rubric's cases as a table: one row a subject, and a column for each criterion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import (
    ColumnElement,
    Connection,
    RowMapping,
    Select,
    asc,
    desc,
    exists,
    select,
    tuple_,
)

from onrecord import teams
from onrecord.cases.summary import Summary
from onrecord.catalog.database import Database
from onrecord.catalog.paging import checked_limit
from onrecord.catalog.result_fields import MAX_FILTERS, Fields, Filter, Sort
from onrecord.catalog.rows import ResultColumn, ResultRow, Results
from onrecord.catalog.search import Search
from onrecord.catalog.summaries import Summaries
from onrecord.catalog.tables import cases, cells, layouts, summaries, versions
from onrecord.errors import InputError

_AT_ONCE = 500
_summary = summaries.c
_later = summaries.alias("later").c
_is_later = tuple_(_later.opened_at, _later.case_id) > tuple_(_summary.opened_at, _summary.case_id)
# Asked of each row as it is read, so erasing a subject's latest case brings back the one before.
_IS_LATEST = (
    ~exists().where(_later.person == _summary.person, _is_later),
    ~exists().where(_later.follows == _summary.case_id),
)
_BY_RANK = (_summary.lower.desc(), _summary.upper.desc(), _summary.case_id.desc())


@dataclass(frozen=True)
class Query:
    rubric: str
    digest: str | None = None
    sort: str | None = None
    where: Sequence[str] = ()
    search: str | None = None
    all_cases: bool = False
    limit: int | None = 50
    cursor: str | None = None


class ResultTables:
    def __init__(self, database: Database, summaries: Summaries) -> None:
        self._database = database
        self._summaries = summaries

    def columns(self, rubric: str, digest: str | None = None) -> list[ResultColumn]:
        """Those of the newest version first. An id comes once for each type that it has had."""
        teams.check(rubric)
        query = select(layouts.c.criteria).filter_by(rubric=rubric)
        query = query.filter_by(digest=digest) if digest else query
        with self._database.reading() as connection:
            stored = connection.scalars(query.order_by(layouts.c.first_used.desc())).all()
        found: dict[tuple[str, str | None], ResultColumn] = {}
        for each in (ResultColumn.model_validate(c) for columns in stored for c in columns):
            newest = found.setdefault((each.id, each.type), each)
            options = tuple(dict.fromkeys((*newest.options, *each.options)))
            found[each.id, each.type] = newest.model_copy(
                update={"options": options, "levels": newest.levels or each.levels}
            )
        return list(found.values())

    def page(self, query: Query, columns: Sequence[ResultColumn]) -> Results:
        teams.check(query.rubric)
        fields = Fields(self._summaries.concealer, query.rubric, columns)
        sort, filters = fields.sort(query.sort), self._filters(query, fields)
        tests = [each.narrowing for each in filters if each.narrowing is not None]
        tests += [_summary.rubric == query.rubric, ~_summary.rehearsal]
        tests += () if query.all_cases else _IS_LATEST
        start, limit = _position(query.cursor), query.limit
        wanted = None if limit is None else checked_limit(limit) + 1
        candidates = islice(enumerate(self._ordered(sort, tests, start, wanted)), start, None)

        found, unread = list[tuple[int, str, Summary]](), 0
        while wanted is None or len(found) < wanted:
            if not (batch := list(islice(candidates, min(wanted or _AT_ONCE, _AT_ONCE)))):
                break
            opened = self._summaries.read([case for _, case in batch])
            unread += sum(each is None for each in opened.values())
            for position, case in batch:
                if (summary := opened.get(case)) and all(each.holds(summary) for each in filters):
                    found.append((position, case, summary))
        newest = {each.id: each for each in reversed(columns)}
        return Results(
            rubric=query.rubric,
            columns=tuple(each for each in columns if newest[each.id] is each),
            sort=str(sort),
            items=self._rows(query.rubric, {case: summary for _, case, summary in found[:limit]}),
            cursor=str(found[limit][0]) if limit and len(found) > limit else None,
            unread=unread,
        )

    def _filters(self, query: Query, fields: Fields) -> list[Filter]:
        if len(query.where) > MAX_FILTERS:
            raise InputError(f"give at most {MAX_FILTERS} filters")
        with self._database.reading() as connection:
            filters = [fields.filter(connection, each) for each in query.where]
            if query.search and query.search.strip():
                search = Search(self._summaries.concealer, query.search)
                narrowing = search.narrowing(connection, _summary.case_id)
                filters.append(Filter(narrowing, search.matches))
        if query.digest:
            its_case = cases.c.case_id == _summary.case_id
            filters.append(Filter(exists().where(its_case, cases.c.digest == query.digest)))
        return filters

    def _ordered(
        self, sort: Sort, tests: list[ColumnElement[bool]], start: int, wanted: int | None
    ) -> Iterator[str]:
        """Asks for more only if rows are turned down, and holds no connection in between."""
        most, seen = wanted and start + wanted, set[str]()
        while True:
            with self._database.reading() as connection:
                ids = _first(connection, _queries(sort, tests), most)
            yield from (case for case in ids if case not in seen)
            if most is None or len(ids) < most:
                return
            seen.update(ids)
            most *= 4

    def _rows(self, rubric: str, found: dict[str, Summary]) -> tuple[ResultRow, ...]:
        ids, stored = list(found), dict[str, RowMapping]()
        published = select(versions.c.digest, versions.c.number).filter_by(name=rubric)
        with self._database.reading() as connection:
            numbers = dict(connection.execute(published.order_by(versions.c.number.desc())).all())
            for first in range(0, len(ids), _AT_ONCE):
                some = select(cases).where(cases.c.case_id.in_(ids[first : first + _AT_ONCE]))
                stored |= {row["case_id"]: row for row in connection.execute(some).mappings()}
        return tuple(
            ResultRow.model_validate(
                {**stored[case], **dict(summary), "case": case}
                | {"version": numbers.get(stored[case]["digest"]), "values": _values(summary)}
            )
            for case, summary in found.items()
            if case in stored
        )


def _queries(sort: Sort, tests: list[ColumnElement[bool]]) -> list[Select[str]]:
    """In either direction, rows with nothing to sort by come last, and ties go by rank."""
    rows = select(_summary.case_id).where(*tests)
    directed = desc if sort.descending else asc
    if isinstance(sort.by, int):
        own = cells.alias("sorted").c
        is_placed = (own.field == sort.by, own.place.is_not(None))
        its_case = own.case_id == _summary.case_id
        placed = select(own.case_id).where(*is_placed, rows.where(its_case).exists())
        return [
            placed.order_by(directed(own.place), own.rank, own.case_id),
            rows.where(~exists().where(its_case, *is_placed)).order_by(*_BY_RANK),
        ]
    if sort.by is _summary.lower:
        return [rows.order_by(*map(directed, _summary["lower", "upper", "case_id"]))]
    by = sort.by
    if by is not _summary.upper:
        by = select(by).where(cases.c.case_id == _summary.case_id).scalar_subquery()
    return [rows.order_by(directed(by).nulls_last(), *_BY_RANK)]


def _first(connection: Connection, queries: list[Select[str]], most: int | None) -> list[str]:
    ids: list[str] = []
    for query in queries:
        if most is None or len(ids) < most:
            ids += connection.scalars(query.limit(most and most - len(ids)))
    return list(dict.fromkeys(ids))  # A value that came between the two queries is in both.


def _position(cursor: str | None) -> int:
    if cursor and not (cursor.isascii() and cursor.isdecimal() and len(cursor) < 10):
        raise InputError(
            "that cursor is not one that this list gave out; leave it out to begin again"
        )
    return int(cursor or 0)


def _values(summary: Summary) -> dict[str, object]:
    return {id: each.value for id, each in summary.criteria.items() if each.value is not None}
