"""Lets the database sort by values that it cannot read.

Each value gets a place: a number between those of its neighbours, which a binary search over their
encrypted sort keys finds. A place shows the order, and is not worked out from the value.
"""

import logging
import re
from dataclasses import dataclass
from decimal import Decimal

from pydantic import JsonValue
from sqlalchemy import Connection, bindparam, select, update

from onrecord.catalog.concealing import Concealer
from onrecord.catalog.search import fold
from onrecord.catalog.tables import cells
from onrecord.record.cipher import Flaw
from onrecord.rubrics import limits
from onrecord.rubrics.schema import ValueType

logger = logging.getLogger(__name__)

TEXT_KEY = 20
"""Text is sorted by this many of its first characters."""
_END = 2**62
_STEP = 2**40

_cell = cells.c
_BETWEEN = (
    select(_cell.place, _cell.case_id, _cell.sort_key)
    .where(_cell.field == bindparam("field"))
    .where(_cell.place > bindparam("low"), _cell.place < bindparam("high"))
    .limit(1)
)
_FIRST, _LAST = _BETWEEN.order_by(_cell.place), _BETWEEN.order_by(_cell.place.desc())

SortKey = Decimal | str


def is_numeric(type: ValueType) -> bool:
    return type == "boolean" or type in limits.ORDERED


def sort_key(type: ValueType, value: JsonValue) -> SortKey | None:
    if value is None:
        return None
    if type == "boolean":
        return Decimal(value is True)
    if type in limits.ORDERED:
        try:
            return limits.magnitude(type, value)
        except ValueError:  # A later release's form. It sorts last, and must not stop a case.
            return None
    text = fold(" ".join(map(str, value)) if isinstance(value, list) else str(value))
    return re.sub(r"^https?://(www\.)?", "", text)[:TEXT_KEY].rstrip()


@dataclass(frozen=True)
class Order:
    """The values of one field of one rubric."""

    connection: Connection
    concealer: Concealer
    field: int

    def around(self, key: SortKey) -> tuple[int, int]:
        """The places just below and just above the key. Both are its own, if it has one."""
        low, high = 0, _END
        while True:
            middle = (low + high) // 2
            above = {"field": self.field, "low": middle, "high": high}
            below = {"field": self.field, "low": low, "high": middle + 1}
            probe = self.connection.execute(_FIRST, above).first()
            if not (probe := probe or self.connection.execute(_LAST, below).first()):
                return low, high
            try:
                text = self.concealer.open_sort_key(probe.case_id, probe.sort_key)
            except Flaw:  # One damaged row must not keep every later case out of the index.
                logger.warning("%s has a damaged sort key; run `onrecord reindex`", probe.case_id)
                low = probe.place
                continue
            if (theirs := type(key)(text)) == key:
                return probe.place, probe.place
            is_below = theirs < key  # type: ignore[operator]
            low, high = (probe.place, high) if is_below else (low, probe.place)

    def place(self, key: SortKey) -> int:
        """Whoever calls this holds the rubric's lock until the place is written."""
        low, high = self.around(key)
        if high - low == 1:
            self._spread()
            low, high = self.around(key)
        middle = (low + high) // 2
        # Values often come in order, as dates do. Halving the room each time would soon use it up.
        if high == _END and low:
            return min(middle, low + _STEP)
        return max(middle, high - _STEP) if high != _END and not low else middle

    def _spread(self) -> None:
        placed = select(_cell.case_id, _cell.place).filter_by(field=self.field)
        rows = self.connection.execute(placed.where(_cell.place.is_not(None))).all()
        places = sorted({row.place for row in rows})
        step = _END // (len(places) + 1)
        moved = {old: step * number for number, old in enumerate(places, 1)}
        move = update(cells).where(_cell.field == self.field, _cell.case_id == bindparam("case"))
        self.connection.execute(move, [{"case": case, "place": moved[old]} for case, old in rows])
