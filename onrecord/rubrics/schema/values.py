"""The type of value that a criterion asks for, and its limits."""

from datetime import date
from typing import Annotated, Literal, Self

import regex
from pydantic import Field, StringConstraints, model_validator

from onrecord.rubrics import limits
from onrecord.rubrics.schema.parts import Part, Text, Typed

ValueType = Literal[
    "text",
    "integer",
    "number",
    "money",
    "date",
    "time",
    "duration",
    "boolean",
    "choice",
    "choices",
    "email",
    "phone",
    "url",
]
_ANY_DAY = date(2000, 1, 1)


class ValueSpec(Part):
    """What code makes of the quoted words. A value outside a limit is `negative`."""

    type: ValueType
    min: Typed | None = None
    max: Typed | None = None
    """For a date, either limit may count from the day of the answer, as in `today + 4w`."""
    currency: Annotated[str, StringConstraints(pattern=r"^[A-Z]{3}$")] | None = None
    """For money. An amount with no currency is taken to be in this one."""
    pattern: Text | None = None
    """For text. The value is the part of the quoted words that matches."""
    equals: bool | None = Field(default=None, alias="is")
    """For a boolean, the answer that is good enough."""
    options: Annotated[tuple[Typed, ...], Field(max_length=100)] = ()
    one_of: tuple[Typed, ...] = ()
    """The options that are good enough."""

    @model_validator(mode="before")
    @classmethod
    def _takes_the_currency_from_the_limits(cls, given: object) -> object:
        if not isinstance(given, dict) or given.get("type") != "money":
            return given
        fields = dict(given)
        for key in ("min", "max"):
            written, currency = fields.get(key), fields.get("currency")
            if isinstance(written, str) and isinstance(currency, str | None):
                try:
                    fields[key], fields["currency"] = limits.without_currency(written, currency)
                except ValueError as error:
                    raise ValueError(f"for min and max, {error}") from None
        return fields

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        chooses = self.type in ("choice", "choices")
        fits = {
            "min": self.min is None or self.type in limits.ORDERED,
            "max": self.max is None or self.type in limits.ORDERED,
            "currency": self.currency is None or self.type == "money",
            "pattern": self.pattern is None or self.type == "text",
            "is": self.equals is None or self.type == "boolean",
            "options": not self.options or chooses,
        }
        if key := next((key for key, fit in fits.items() if not fit), None):
            raise ValueError(f"{key} does not apply to a value of type {self.type}")
        if chooses and len({each.casefold() for each in self.options}) < max(2, len(self.options)):
            raise ValueError("options must list two or more different answers")
        if stray := next((each for each in self.one_of if each not in self.options), None):
            raise ValueError(f'one_of names "{stray}", which is not among the options')
        written = [each for each in (self.min, self.max) if each]
        try:
            ends = [limits.limit(self.type, each, _ANY_DAY) for each in written]
            regex.compile(self.pattern or "")
        except ValueError as error:
            raise ValueError(f"for min and max, {error}") from None
        except regex.error as error:
            raise ValueError(f"pattern is not a regular expression: {error}") from None
        # Which of a fixed date and a relative one comes first depends on the day.
        if ends != sorted(ends) and len(set(map(limits.is_relative, written))) == 1:
            raise ValueError("min is above max")
        return self
