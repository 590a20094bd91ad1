"""A rubric's example conversations, and how each must end."""

from typing import Literal, Self

from pydantic import JsonValue, NonNegativeInt, model_validator

from onrecord.rubrics.schema.criteria import State
from onrecord.rubrics.schema.parts import Name, Part, Text


class Expected(Part):
    """How an example must end. Whatever is left out is not checked."""

    outcome: Literal["complete", "incomplete", "escalated", "abstained", "cancelled"] | None = None
    decision: Literal["pass", "hold", "reject"] | None = None
    variant: Name | None = None
    states: dict[Name, State] = {}
    values: dict[Name, JsonValue] = {}
    """As they are in a case's JSON, such as `P8M` for eight months."""
    raised: tuple[Name, ...] = ()
    """Kinds of thing that must have been raised to staff, such as `other_matter`."""
    most_questions: NonNegativeInt | None = None

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not self.model_dump(exclude_defaults=True):
            raise ValueError("an example must expect something, such as an outcome")
        return self


class Example(Part):
    """A made-up conversation that `rubric test` and the gate hold the rubric to."""

    name: Text
    opening: Text | None = None
    """What the respondent writes first."""
    replies: dict[Name, Text | tuple[Text, ...]] = {}
    """By criterion: the reply to its question, or one for each time that it is put."""
    expect: Expected
