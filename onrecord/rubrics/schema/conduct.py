"""How a case is run: its limits, its working time and who decides what."""

from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    model_validator,
)

from onrecord.rubrics import week
from onrecord.rubrics.schema.durations import Duration
from onrecord.rubrics.schema.parts import OneOrMore, Part, Share, Text


class Budget(Part):
    """Hard limits. Running out never makes a case complete."""

    questions: Annotated[NonNegativeInt, Field(le=1000)] = 10
    per_criterion: PositiveInt = 2
    """Questions about any one criterion."""
    replies: Annotated[PositiveInt, Field(le=1000)] = 20
    """Turns that ask nothing new, such as giving help or agreeing to wait."""
    model_calls: PositiveInt | None = None
    """Requests to a model, retries and repairs included. By default there is no limit."""
    tokens: PositiveInt | None = None
    tool_calls: Annotated[NonNegativeInt, Field(le=1000)] = 10
    time: Duration = timedelta(days=14)
    """From the start of the case to its deadline. With `hours`, it is working time."""


class Bands(Part):
    passing: Share = Field(alias="pass")
    """Pass when the score's lower bound reaches this."""
    reject: Share
    """Recommend rejection when the score's upper bound is under this."""

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.reject > self.passing:
            raise ValueError("the reject band must not be above the pass band")
        return self


class Reminders(Part):
    every: Duration = timedelta(days=2)
    most: Annotated[NonNegativeInt, Field(le=100)] = 2
    """Reminders for one question."""


def _as_week(text: str) -> str:
    week.shifts(text)
    return text


class Hours(Part):
    """Working time. Reminders wait for it, and `budget.time` counts nothing else."""

    zone: Text
    """Such as `Europe/London`."""
    open: Annotated[Text, StringConstraints(max_length=500), AfterValidator(_as_week)] = (
        "Mon-Fri 09:00-17:00"
    )
    """Days and times by that zone's clocks, such as `Mon-Fri 09:00-17:30, Sat 10:00-14:00`."""
    holidays: Annotated[OneOrMore, Field(max_length=500)] = ()
    """Countries or regions, such as `DE` or `GB-ENG`, and dates, such as `2031-12-24`."""


class Fallback(Part):
    """What code does when the ordinary path gives out."""

    assessment: Literal["continue", "escalate", "abstain"] = "continue"
    """When the assessor keeps failing. `continue` goes on with the rubric's own questions."""
    patience: Duration | None = None
    """How long an outage of the assessor is waited out first. By default an interview waits for an
    hour, and a screening or a judgement does not wait."""
    selection: Literal["first", "escalate", "stop"] = "first"
    """When a pick is unusable. `first` takes the default selector's choice."""
    gaps: Literal["stop", "escalate"] = "stop"
    """When gaps remain and the deadline has passed, a budget is spent or the menu is empty."""


class Selection(Part):
    """How the next action is picked from the menu."""

    by: Literal["priority", "model"] = "priority"
    """`priority` takes required criteria first, then the heaviest."""
    min_confidence: Share = 0.0
    max_age: Duration = timedelta(minutes=5)
    """A pick that is older than this when it is due to run is stale."""
    menu_size: Annotated[int, Field(ge=1, le=255)] = 12


class Approval(Part):
    approvers: tuple[Text, ...] = ()
    """Who may approve messages and questions, and confirm rejections. Empty means any name."""
    expires: Duration = timedelta(days=1)
    questions: bool = False
    """Whether each question needs approval too."""
