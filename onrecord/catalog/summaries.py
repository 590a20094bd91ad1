"""Keeps each case's encrypted summary, with what is needed to find it and to sort it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.summary import Summary, summarise
from onrecord.catalog import search
from onrecord.catalog.concealing import Concealer
from onrecord.catalog.database import Database
from onrecord.catalog.ordering import Order, SortKey, sort_key
from onrecord.catalog.rows import ResultColumn
from onrecord.catalog.tables import cases, cells, grams, layouts, summaries
from onrecord.catalog.teams import within
from onrecord.record.cipher import Flaw
from onrecord.rubrics.schema import ValueType

_SHARES = 10**9
_AT_ONCE = 1000

_case = cases.c
_IS_BEHIND = _case.summarised != _case.sequence
_IS_CASE = _case.case_id == bindparam("case")
_KNOWN = select(_case.sequence, _case.summarised, _case.digest).where(_IS_CASE)
_CAUGHT_UP = update(cases).where(_IS_CASE).values(summarised=_case.sequence)
_SEARCHED = select(summaries.c.searched).where(summaries.c.case_id == bindparam("case"))
_UPDATE = update(summaries).where(summaries.c.case_id == bindparam("case"))
_CELLS = select(cells).where(cells.c.case_id == bindparam("case"))
_IS_CELL = (cells.c.case_id == bindparam("case")) & (cells.c.field == bindparam("which"))
_UPDATE_CELL, _DELETE_CELL = update(cells).where(_IS_CELL), delete(cells).where(_IS_CELL)


def criterion_field(concealer: Concealer, rubric: str, id: str, type: ValueType | None) -> int:
    """With the type, since a later version may give the criterion another."""
    return concealer.mark("criterion", rubric, id, type or "")


def text_field(concealer: Concealer, rubric: str, name: str) -> int:
    return concealer.mark("text", rubric, name)


def sorted_texts(summary: Summary) -> dict[str, str | None]:
    return {"name": summary.name or summary.subject or summary.email, "subject": summary.subject}


@dataclass(frozen=True)
class _Cell:
    field: int
    key: SortKey | None = None
    state: str | None = None
    level: float | None = None
    share: int | None = None
    """The place of a criterion that has no value. A verdict needs no hiding."""


class Summaries:
    def __init__(self, database: Database, concealer: Concealer) -> None:
        self._database = database
        self.concealer = concealer

    def write(self, record: CaseRecord) -> bool:
        """False, with nothing written, unless the index has read exactly as far as this record."""
        summary = summarise(record)
        sealed = self.concealer.seal(record.case, summary)
        lower, upper = record.view().bounds
        text, terms = search.searchable(summary), record.state.terms
        row = {
            "sealed": sealed,
            "lower": lower,
            "upper": upper,
            "person": self._person(record, summary),
            "address": self._address(summary.email) if summary.email else None,
            "searched": self.concealer.mark("searched", record.case, text),
        }
        case = {"case": record.case}
        with self._database.writing(record.case, rebuildable=True) as connection:
            known = connection.execute(_KNOWN, case).first()
            if known is None or known.sequence != record.head.sequence:
                return False
            if known.summarised == known.sequence:
                return True
            connection.execute(_CAUGHT_UP, case)
            searched = connection.scalar(_SEARCHED, case)
            if searched is None:
                row |= {
                    "case_id": record.case,
                    "rubric": terms.rubric.name,
                    "rehearsal": terms.rehearsal,
                    "follows": None if terms.rehearsal else terms.previous,
                    "opened_at": record.state.opened_at,
                }
                connection.execute(insert(summaries), row)
            else:
                connection.execute(_UPDATE, case | row)
            if searched != row["searched"]:
                self._write_grams(connection, record.case, text)
            if not terms.rehearsal:
                if searched is None:
                    self._write_layout(connection, record, known.digest)
                self._write_cells(connection, record, list(self._cells(record, summary)), lower)
        return True

    def read(self, ids: Collection[str]) -> dict[str, Summary | None]:
        """An erased case is left out, as is one with no summary. A damaged one is `None`."""
        wanted, sealed = list(ids), dict[str, bytes]()
        query = select(summaries.c.case_id, summaries.c.sealed).where(within(summaries.c.rubric))
        with self._database.reading() as connection:
            for first in range(0, len(wanted), _AT_ONCE):
                some = summaries.c.case_id.in_(wanted[first : first + _AT_ONCE])
                sealed.update(connection.execute(query.where(some)).all())
        return self.concealer.open(sealed)

    def behind(
        self, *, rubric: str | None = None, among: Collection[str] | None = None
    ) -> list[str]:
        """The cases whose summary is missing or out of date, as after an upgrade. Newest first."""
        query = select(_case.case_id, _case.opened_at).where(_IS_BEHIND, within(_case.rubric))
        with self._database.reading() as connection:
            # Filtered and sorted here, or the database might prefer an index of all the cases.
            rows = connection.execute(query.add_columns(_case.rubric)).all()
        return [
            row.case_id
            for row in sorted(rows, key=lambda row: row.opened_at, reverse=True)
            if rubric in (None, row.rubric) and (among is None or row.case_id in among)
        ]

    def sent_to(self, email: str) -> list[str]:
        """The cases that have this address now, in any case of letters. Oldest first."""
        query = select(summaries.c.case_id).filter_by(address=self._address(email))
        query = query.where(within(summaries.c.rubric)).order_by(summaries.c.opened_at)
        with self._database.reading() as connection:
            return list(connection.scalars(query))

    def _address(self, email: str) -> int:
        return self.concealer.mark("address", email.strip().lower())

    def _person(self, record: CaseRecord, summary: Summary) -> int:
        """With the address, so that one of two namesakes does not take the other's row."""
        terms = record.state.terms
        if summary.subject is None or terms.rehearsal:
            return self.concealer.mark("case", record.case)
        email = (summary.email or "").lower()
        return self.concealer.mark("person", terms.rubric.name, summary.subject, email)

    def _write_grams(self, connection: Connection, case: str, text: str) -> None:
        connection.execute(delete(grams).filter_by(case_id=case))
        # Sorted, so that the order of the rows does not follow the text.
        if marks := sorted(search.marks_of(self.concealer, text)):
            connection.execute(insert(grams), [{"gram": each, "case_id": case} for each in marks])

    def _write_layout(self, connection: Connection, record: CaseRecord, digest: str) -> None:
        rubric = record.state.rubric
        self._lock(connection, record)
        key = {"rubric": rubric.name, "digest": digest}
        if not connection.scalar(select(func.count()).select_from(layouts).filter_by(**key)):
            columns = [each.model_dump(mode="json") for each in ResultColumn.all_of(rubric)]
            row = {"criteria": columns, "first_used": record.state.opened_at}
            connection.execute(insert(layouts), key | row)

    def _cells(self, record: CaseRecord, summary: Summary) -> Iterator[_Cell]:
        state, rubric = record.corrected, record.state.rubric.name
        for name, text in sorted_texts(summary).items():
            yield _Cell(text_field(self.concealer, rubric, name), sort_key("text", text))
        for each in state.criteria:
            found, type = summary.criteria[each.id], each.value.type if each.value else None
            share = None if type else record.policy.share(each, state.verdict(each.id))
            yield _Cell(
                criterion_field(self.concealer, rubric, each.id, type),
                sort_key(type, found.value) if type else None,
                found.state.value,
                found.score,
                None if share is None else round(share * _SHARES),
            )

    def _write_cells(
        self, connection: Connection, record: CaseRecord, wanted: list[_Cell], lower: float
    ) -> None:
        case = record.case
        had = {row.field: row for row in connection.execute(_CELLS, {"case": case})}
        moved = {c.field for c in wanted if not self._has_key(had.get(c.field), c.key)}
        if moved:  # Before any cell is written, which the lock's holder might then wait for.
            self._lock(connection, record)
        new, changes = [], list[dict[str, object]]()
        for cell in wanted:
            row: dict[str, Any] = {"state": cell.state, "level": cell.level, "rank": -lower}
            if cell.key is None:
                row |= {"place": cell.share, "sort_key": None}
            elif cell.field in moved:
                row["place"] = Order(connection, self.concealer, cell.field).place(cell.key)
                row["sort_key"] = self.concealer.seal_sort_key(case, str(cell.key))
            if (old := had.pop(cell.field, None)) is None:
                new.append(row | {"case_id": case, "field": cell.field})
            elif changed := {k: v for k, v in row.items() if v != getattr(old, k)}:
                changes.append(changed | {"case": case, "which": cell.field})
        if new:
            connection.execute(insert(cells), new)
        for columns in {frozenset(each) for each in changes}:
            connection.execute(_UPDATE_CELL, [each for each in changes if each.keys() == columns])
        if had:  # These no longer apply.
            connection.execute(_DELETE_CELL, [{"case": case, "which": field} for field in had])

    def _has_key(self, row: Row[Any] | None, key: SortKey | None) -> bool:
        if row is None or row.sort_key is None:
            return key is None
        try:
            return self.concealer.open_sort_key(row.case_id, row.sort_key) == str(key)
        except Flaw:
            return False

    def _lock(self, connection: Connection, record: CaseRecord) -> None:
        self._database.lock(connection, f"results/{record.state.rubric.name}")
