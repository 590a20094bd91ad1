"""The fields of a table of results, and how `sort` and `where` name them."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any, get_args

from pydantic import JsonValue
from sqlalchemy import ColumnElement, Connection, and_, exists, or_

from onrecord.cases.summary import Finding, Summary
from onrecord.catalog.concealing import Concealer
from onrecord.catalog.ordering import Order, is_numeric, sort_key
from onrecord.catalog.rows import ResultColumn
from onrecord.catalog.search import fold
from onrecord.catalog.summaries import criterion_field, sorted_texts, text_field
from onrecord.catalog.tables import cases, cells, summaries
from onrecord.errors import InputError
from onrecord.policy.events import Mode
from onrecord.policy.receipts import Decision, Outcome
from onrecord.policy.views import Status
from onrecord.rubrics import limits
from onrecord.rubrics.schema import State, ValueType

OWN = "case."
"""Put before a field of the case's own, where a criterion has the same id."""
MAX_FILTERS = 20

_SHARES = {
    "lower_bound": summaries.c.lower,
    "upper_bound": summaries.c.upper,
    "score": summaries.c.lower,  # The bare score would put one good answer above nine of ten.
    "coverage": cases.c.coverage,
}
_TIMES = {"opened_at": cases.c.opened_at, "updated_at": cases.c.updated_at}
_ENUMS = {"status": Status, "outcome": Outcome, "decision": Decision, "mode": Mode, "variant": str}
_TEXTS = ("name", "subject", "email")
_OWN_FIELDS = (*_TEXTS, *_SHARES, *_ENUMS, *_TIMES)

_FILTER = re.compile(r"\s*([^<>=!~]+?)\s*(<=|>=|!=|=|<|>|~)\s*(\S.*?)\s*", re.DOTALL)
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}
_STATES = [each.value for each in State]


@dataclass(frozen=True)
class Sort:
    name: str
    descending: bool
    by: int | ColumnElement[Any]
    """A field of `cells`, or a column of `summaries` or `cases`."""

    def __str__(self) -> str:
        return f"{self.name}:{'desc' if self.descending else 'asc'}"


@dataclass(frozen=True)
class Filter:
    """The database applies `narrowing` to `summaries`, and `holds` decides what it cannot read."""

    narrowing: ColumnElement[bool] | None = None
    holds: Callable[[Summary], bool] = lambda summary: True


@dataclass(frozen=True)
class Fields:
    concealer: Concealer
    rubric: str
    columns: Sequence[ResultColumn]
    """Newest first. An id comes once for each type that it has had."""

    def sort(self, given: str | None) -> Sort:
        """By default, amounts and verdicts run from the highest, and words and dates upwards."""
        name, _, direction = (given or f"{OWN}lower_bound").partition(":")
        if direction not in ("", "asc", "desc"):
            raise InputError(f"cannot sort by {name[:100]!r} that way; end it with :asc or :desc")
        by: int | ColumnElement[Any]
        if isinstance(field := self._named(name), ResultColumn):
            name, by = field.id, self._field(field)
            is_amount = field.type is None or is_numeric(field.type)
            descending = is_amount and field.type not in ("date", "time")
        elif field == "email":
            raise InputError("results cannot be sorted by email; sort by name or subject")
        else:
            name = self.own(field)
            descending = field in _SHARES or field in _TIMES
            by = text_field(self.concealer, self.rubric, field) if field in _TEXTS else _own(field)
        return Sort(name, direction == "desc" if direction else descending, by)

    def own(self, name: str) -> str:
        return OWN + name if any(each.id == name for each in self.columns) else name

    def filter(self, connection: Connection, given: str) -> Filter:
        if not (match := _FILTER.fullmatch(given[:1000])):
            raise InputError(
                f"the filter {given[:100]!r} must be a field, then one of = != < <= > >= ~, then "
                "a value, as in years>=2y or decision=pass"
            )
        name, sign, wanted = match.groups()
        asks_state = name.endswith(" state")
        field = self._named(name.removesuffix(" state"))
        try:
            if not isinstance(field, ResultColumn):
                return _own_filter(field, sign, wanted)
            is_option = fold(wanted) in map(fold, field.options)
            if asks_state or (_enum(wanted) in _STATES and sign in ("=", "!=") and not is_option):
                state = _one_of(_STATES, wanted)
                return Filter(self._any_version(field, _equality(sign)(cells.c.state, state)))
            if field.type is None:
                return self._untyped_filter(field, sign, wanted)
            return self._value_filter(connection, field, field.type, sign, wanted)
        except ValueError as error:
            raise InputError(f"the filter {given[:100]!r} cannot be used: {error}") from None

    def _untyped_filter(self, column: ResultColumn, sign: str, wanted: str) -> Filter:
        if sign == "~":
            words = fold(wanted)
            return Filter(
                holds=lambda summary: words in fold(_finding(summary, column.id).quote or "")
            )
        try:
            level = float(limits.limit("number", wanted))
        except ValueError:
            raise ValueError(
                f"{column.id} has no value, so give a level or one of {', '.join(_STATES)}"
            ) from None
        return Filter(self._any_version(column, _COMPARISONS[sign](cells.c.level, level)))

    def _value_filter(
        self, connection: Connection, column: ResultColumn, type: ValueType, sign: str, wanted: str
    ) -> Filter:
        field, place = self._field(column), cells.c.place
        if is_numeric(type):
            if sign == "~":
                raise ValueError(f"~ looks for words, and {column.id} is a {type}")
            low, high = Order(connection, self.concealer, field).around(_amount(type, wanted))
            placed = {
                "=": and_(place >= high, place <= low),
                "!=": or_(place < high, place > low),
                "<": place < high,
                "<=": place <= low,
                ">": place > low,
                ">=": place >= high,
            }
            return Filter(_has_cell(cells.c.field == field, placed[sign]))
        if column.options and sign != "~" and fold(wanted) not in map(fold, column.options):
            raise ValueError(f"write one of {', '.join(column.options)}, or a state")
        is_wanted = _text_test(sign, wanted)
        narrowing: ColumnElement[bool] = place.is_not(None)
        if sign == "=" and type != "choices" and (key := sort_key(type, wanted)):
            low, high = Order(connection, self.concealer, field).around(key)
            narrowing = and_(place >= high, place <= low)
        return Filter(
            _has_cell(cells.c.field == field, narrowing),
            lambda summary: is_wanted(_finding(summary, column.id).value),
        )

    def _any_version(self, column: ResultColumn, test: ColumnElement[bool]) -> ColumnElement[bool]:
        fields = [self._field(each) for each in self.columns if each.id == column.id]
        return _has_cell(cells.c.field.in_(fields), test)

    def _field(self, column: ResultColumn) -> int:
        return criterion_field(self.concealer, self.rubric, column.id, column.type)

    def _named(self, given: str) -> ResultColumn | str:
        """A criterion by its id, else a field of the case, else a criterion by its label."""
        name = given.strip()
        if column := next((each for each in self.columns if each.id == name), None):
            return column
        if (own := _enum(name).removeprefix(OWN)) in _OWN_FIELDS:
            return own
        for each in self.columns:
            if fold(name) in (fold(each.id), fold(each.label)):
                return each
        ids = ", ".join(dict.fromkeys(each.id for each in self.columns))
        raise InputError(
            f'the results of "{self.rubric}" have no field {name[:100]!r}. The criteria are '
            f"{ids}. The other fields are {', '.join(map(self.own, _OWN_FIELDS))}."
        )


def _own(name: str) -> ColumnElement[Any]:
    return _SHARES[name] if name in _SHARES else cases.c[name]


def _own_filter(name: str, sign: str, wanted: str) -> Filter:
    if name in _TEXTS:
        is_wanted = _text_test(sign, wanted)
        return Filter(holds=lambda summary: is_wanted(_text(summary, name)))
    column, test = _own(name), _equality(sign) if name in _ENUMS else _COMPARISONS.get(sign)
    if test is None:
        raise ValueError(f"~ looks for words, and {name} has none")
    if name in _ENUMS:
        choices = get_args(_ENUMS[name])
        equal = column.is_not_distinct_from(_one_of(choices, wanted) if choices else wanted)
        found = equal if sign == "=" else ~equal
    elif name in _SHARES:
        found = test(column, _share(wanted))
    else:
        found = _on_day(column, sign, wanted)
    if name in _SHARES and name != "coverage":
        return Filter(found)
    return Filter(exists().where(cases.c.case_id == summaries.c.case_id, found))


def _on_day(column: ColumnElement[Any], sign: str, wanted: str) -> ColumnElement[bool]:
    day = int(limits.limit("date", wanted))
    if not 1 < day < date.max.toordinal():
        raise ValueError("that date is out of range")
    start = datetime.fromordinal(day).replace(tzinfo=UTC)
    before, after = column < start, column >= start + timedelta(days=1)
    during = and_(~before, ~after)
    return {"=": during, "!=": ~during, "<": before, "<=": ~after, ">": after, ">=": ~before}[sign]


def _has_cell(*tests: ColumnElement[bool]) -> ColumnElement[bool]:
    return exists().where(cells.c.case_id == summaries.c.case_id, *tests).correlate(summaries)


def _text_test(sign: str, wanted: str) -> Callable[[JsonValue], bool]:
    if sign not in ("=", "!=", "~"):
        raise ValueError("words are compared with =, != or ~")
    words = fold(wanted)

    def is_wanted(value: JsonValue) -> bool:
        items = value if isinstance(value, list) else [value]
        texts = [fold(str(each)) for each in items if each is not None]
        if sign == "~":
            return any(words in each for each in texts)
        return (words in texts) == (sign == "=")

    return is_wanted


def _amount(type: ValueType, wanted: str) -> Decimal:
    if type != "boolean":
        return limits.limit(type, wanted)
    return Decimal(_BOOLEANS[_one_of(list(_BOOLEANS), wanted)])


def _share(wanted: str) -> float:
    share = limits.limit("number", wanted.removesuffix("%")) / (100 if wanted[-1] == "%" else 1)
    if not 0 <= share <= 1:
        raise ValueError("write a share such as 0.7 or 70%")
    return float(share)


def _equality(sign: str) -> Callable[[Any, Any], Any]:
    if sign not in ("=", "!="):
        raise ValueError("it can only be compared with = or !=")
    return _COMPARISONS[sign]


def _one_of(choices: Sequence[str], wanted: str) -> str:
    if _enum(wanted) not in choices:
        raise ValueError(f"write one of {', '.join(choices)}")
    return _enum(wanted)


def _enum(text: str) -> str:
    return text.lower().replace(" ", "_")


def _text(summary: Summary, name: str) -> str | None:
    return summary.email if name == "email" else sorted_texts(summary)[name]


def _finding(summary: Summary, id: str) -> Finding:
    return summary.criteria.get(id) or Finding(state=State.NOT_OBSERVED)
