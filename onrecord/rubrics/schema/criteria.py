"""A criterion, its states and the actions that each permits."""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, StringConstraints, model_validator

from onrecord.rubrics.schema.parts import Name, OneOrMore, Part, Text
from onrecord.rubrics.schema.values import ValueSpec


class State(StrEnum):
    """What the evidence says about one criterion."""

    NOT_OBSERVED = "not_observed"
    WEAK = "weak"
    SUFFICIENT = "sufficient"
    NEGATIVE = "negative"
    UNAVAILABLE = "unavailable"
    DECLINED = "declined"
    UNASSESSED = "unassessed"


class Check(Part):
    """Decides a criterion with no model. Give a pattern or a schema."""

    pattern: str | None = None
    """A regular expression. A match anywhere in the evidence is `sufficient`."""
    json_schema: dict[str, JsonValue] | None = Field(default=None, alias="schema")
    """A JSON Schema. JSON evidence that satisfies it is `sufficient`."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.pattern is None) == (self.json_schema is None):
            raise ValueError("a check needs either a pattern or a schema")
        return self


class CallTool(Part):
    """Call a tool that the deployment declares. Its result becomes evidence."""

    tool: Name
    arguments: dict[str, JsonValue] = {}
    """In text values, `{name}` stands for that field of the case's context."""


class SendMessage(Part):
    """Send the respondent a fixed message. A named person always approves it first."""

    message: Text


Action = Literal["ask", "escalate", "stop"] | CallTool | SendMessage


class Criterion(Part):
    id: Name
    text: Text
    """A statement that is true of good evidence."""
    question: Text | None = None
    """Asked when the model's draft cannot be used. Without one, it is made from the label."""
    label: Annotated[Text, StringConstraints(max_length=200)] | None = None
    """A few words for tables and hand-offs. Respondents may see it."""
    help: Text | None = None
    """For a respondent who asks what the question means, or where to find the answer."""
    why: Text | None = None
    """For a respondent who asks why it is wanted."""
    example: Text | None = None
    """An answer in the right form, for a respondent whose answer failed the check."""
    weight: Annotated[float, Field(gt=0, le=1e6)] = 1.0
    """Relative to the other criteria's weights."""
    required: bool = True
    """A required criterion that is not settled is a gap."""
    must_have: bool = False
    """In a screening, nobody passes unless this is `sufficient`, and `negative` rejects."""
    scored: bool = True
    """False for a criterion that only triggers an action, such as severity."""
    levels: dict[Annotated[int, Field(ge=-1000, le=1000)], Text] = {}
    """Anchors from worst to best. A score may fall between two of them."""
    bar: int | None = None
    """The lowest level that is `sufficient`. By default, the first above the scale's middle."""
    accept: tuple[Literal[State.WEAK, State.UNAVAILABLE, State.DECLINED], ...] = ()
    """States that leave no gap, besides `sufficient` and `negative`."""
    check: Check | None = None
    value: ValueSpec | None = None
    applies_if: dict[Name, OneOrMore] = Field(default={}, alias="if")
    """Other criteria and the value, or state, that each must have. Until they do, this one is
    neither asked, scored nor a gap."""
    actions: dict[State, tuple[Action, ...]] = {}
    """What each state permits, in order of preference. By default an open state permits `ask`."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if len(self.levels) == 1:
            raise ValueError("levels need at least a worst and a best")
        if self.bar is not None and not self.levels:
            raise ValueError("bar names a level, so it needs levels")
        if self.bar is not None and not min(self.levels) < self.bar <= max(self.levels):
            raise ValueError(f"bar must be above {min(self.levels)} and at most {max(self.levels)}")
        if self.check and self.value:
            raise ValueError("a check and a value cannot go together; give the value a pattern")
        if self.must_have and not self.required:
            raise ValueError("a must_have criterion is always required; remove one of the two")
        for state, actions in self.actions.items():
            if "ask" in actions and state not in (State.NOT_OBSERVED, State.WEAK, State.UNASSESSED):
                raise ValueError(f'"ask" cannot follow {state}: what is settled is not asked again')
        return self

    @property
    def sufficient_at(self) -> int:
        """The bar of a criterion with levels, for writing and showing a rubric.

        A case goes by its own policy's bar, which it fills into `bar` in every request.
        """
        return self.bar if self.bar is not None else (min(self.levels) + max(self.levels)) // 2 + 1


class Variant(Part):
    """Further criteria for one kind of subject."""

    id: Name
    when: Text
    """A statement that is true of this kind of subject. The first that the evidence meets wins."""
    criteria: tuple[Criterion, ...] = ()

    @property
    def condition(self) -> Criterion:
        """`when` is assessed like any criterion, so a picked variant rests on a quote."""
        return Criterion(id=f"variant.{self.id}", text=self.when, required=False, scored=False)
