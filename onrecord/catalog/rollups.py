"""Running totals, so that the statistics cost the same however many cases there are."""

from collections import Counter
from collections.abc import Iterable

from sqlalchemy import Connection, Table, TextClause, bindparam, delete, func, select, text

from onrecord.catalog.columns import MAX_NAME
from onrecord.catalog.counting import Metric, Tally
from onrecord.catalog.database import Database
from onrecord.catalog.tables import tallies, totals
from onrecord.catalog.teams import within

EVER = 0
"""The day that holds the sum of all days."""


def _adding_to(table: Table) -> TextClause:
    """Both databases spell this alike, but SQLAlchemy has a separate construct for each."""
    names = table.columns.keys()
    return text(
        f"INSERT INTO {table.name} ({', '.join(names)}) VALUES (:{', :'.join(names)}) "
        f"ON CONFLICT ({', '.join(table.primary_key.columns.keys())}) "
        f"DO UPDATE SET amount = {table.name}.amount + excluded.amount"
    ).bindparams(bindparam("label", type_=table.c.label.type))


_ADD_TO_TALLIES = _adding_to(tallies)
_ADD_TO_TOTALS = _adding_to(totals)


def add_to_case(connection: Connection, case: str, tally: Tally) -> None:
    if rows := _rows(tally, case_id=case):
        connection.execute(_ADD_TO_TALLIES, rows)


def take_from_case(connection: Connection, case: str) -> Tally:
    """Empties the case's tally, and returns what undoes it in the totals."""
    rows = connection.execute(delete(tallies).where(tallies.c.case_id == case).returning(tallies))
    return Tally({(row.metric, row.day, row.label): -row.amount for row in rows})


def add_to_totals(database: Database, connection: Connection, rubric: str, tally: Tally) -> None:
    """The last step of a transaction, because it takes a lane."""
    if not any(tally.values()):
        return
    both = tally.copy()
    for (metric, _, label), amount in tally.items():
        both[metric, EVER, label] += amount
    connection.execute(_ADD_TO_TOTALS, _rows(both, rubric=rubric, lane=database.lane(connection)))


def summed(
    connection: Connection, metrics: Iterable[Metric], rubric: str | None, since: int | None
) -> dict[Metric, Counter[str]]:
    """Each metric's amounts by label."""
    sums = {metric: Counter[str]() for metric in metrics}
    query = (
        select(totals.c.metric, totals.c.label, func.sum(totals.c.amount))
        .where(totals.c.metric.in_(sums), totals.c.day >= since if since else totals.c.day == EVER)
        .where(within(totals.c.rubric))
        .group_by(totals.c.metric, totals.c.label)
    )
    if rubric is not None:
        query = query.where(totals.c.rubric == rubric)
    for metric, label, amount in connection.execute(query):
        if amount:
            sums[metric][label] = int(amount)
    return sums


def daily(
    connection: Connection, metrics: Iterable[Metric], rubric: str | None, since: int
) -> Tally:
    key = (totals.c.metric, totals.c.day, totals.c.label)
    query = (
        select(*key, func.sum(totals.c.amount))
        .where(totals.c.metric.in_(list(metrics)), totals.c.day >= since)
        .where(within(totals.c.rubric))
        .group_by(*key)
    )
    if rubric is not None:
        query = query.where(totals.c.rubric == rubric)
    rows = connection.execute(query)
    return Tally({(metric, day, label): int(sum) for metric, day, label, sum in rows if sum})


def _rows(tally: Tally, **shared: object) -> list[dict[str, object]]:
    return [
        {"metric": metric, "day": day, "label": label[:MAX_NAME], "amount": amount, **shared}
        for (metric, day, label), amount in tally.items()
        if amount
    ]
