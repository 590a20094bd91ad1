"""The rubric as the policy sees it. A case freezes one of these when it starts.

Records hold rubrics in this shape for ever, so fields may be added, with defaults, but never
renamed, tightened or given another default.
"""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

import regex
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeInt,
    PlainSerializer,
    PositiveInt,
    PrivateAttr,
    SerializerFunctionWrapHandler,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
    WrapSerializer,
    model_validator,
)

from onrecord.frozen import Frozen
from onrecord.rubrics import limits, week

MAX_CRITERIA = 200

_SECONDS = {"y": 365 * 86400, "w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}
_DURATION = re.compile(
    r"(\d+(?:\.\d+)?) ?(y|years?|w|weeks?|d|days?|h|hours?|m|mins?|minutes?|s|secs?|seconds?)"
)


def parse_duration(value: object) -> timedelta:
    """Read `90s`, `30m`, `12h`, `3d`, `2w` or `1y`. A bare number has no unit, so it is refused."""
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
    elif match := _DURATION.fullmatch(str(value).strip().lower()):
        seconds = float(match[1]) * _SECONDS[match[2][0]]
    else:
        raise ValueError("a duration is a number and a unit, such as 30m, 12h, 3d, 2w or 1y")
    if not 1 <= seconds <= 100 * _SECONDS["y"]:
        raise ValueError("a duration must be between 1 second and 100 years")
    return timedelta(seconds=round(seconds))


def format_duration(duration: timedelta) -> str:
    seconds = round(duration.total_seconds())
    unit = next(unit for unit in "ydhms" if seconds % _SECONDS[unit] == 0)
    return f"{seconds // _SECONDS[unit]}{unit}"


Duration = Annotated[
    timedelta,
    BeforeValidator(parse_duration),
    PlainSerializer(format_duration, when_used="json"),
    WithJsonSchema({"type": "string", "pattern": f"^{_DURATION.pattern}$", "examples": ["3d"]}),
]
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=100)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]
Language = Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}$")]
Share = Annotated[float, Field(ge=0, le=1)]


class State(StrEnum):
    """What the evidence says about one criterion."""

    NOT_OBSERVED = "not_observed"
    WEAK = "weak"
    SUFFICIENT = "sufficient"
    NEGATIVE = "negative"
    UNAVAILABLE = "unavailable"
    DECLINED = "declined"
    UNASSESSED = "unassessed"


class _Part(Frozen):
    model_config = ConfigDict(
        extra="forbid",
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
    )


class Check(_Part):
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


class CallTool(_Part):
    """Call a tool that the deployment declares. Its result becomes evidence."""

    tool: Name
    arguments: dict[str, JsonValue] = {}
    """In text values, `{name}` stands for that field of the case's context."""


class SendMessage(_Part):
    """Send the respondent a fixed message. A named person always approves it first."""

    message: Text


Action = Literal["ask", "escalate", "stop"] | CallTool | SendMessage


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


def _as_text(value: object) -> object:
    """A limit or a condition is kept as it was typed, since its type says how to read it."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | date) else value


def _as_several(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value,)


Typed = Annotated[
    Text, BeforeValidator(_as_text), WithJsonSchema({"type": ["string", "number", "boolean"]})
]
OneOrMore = Annotated[
    tuple[Typed, ...],
    BeforeValidator(_as_several),
    WithJsonSchema({"type": ["string", "number", "boolean", "array"]}),
]


class ValueSpec(_Part):
    """What code makes of the quoted words. A value outside a limit is `negative`."""

    type: ValueType
    min: Typed | None = None
    max: Typed | None = None
    currency: Annotated[str, StringConstraints(pattern=r"^[A-Z]{3}$")] | None = None
    """For money. An amount with no currency is taken to be in this one."""
    pattern: Text | None = None
    """For text. The value is the part of the quoted words that matches."""
    equals: bool | None = Field(default=None, alias="is")
    """For a boolean, the answer that is good enough."""
    options: Annotated[tuple[Typed, ...], Field(max_length=100)] = ()
    one_of: tuple[Typed, ...] = ()
    """The options that are good enough."""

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
        try:
            ends = [limits.limit(self.type, each) for each in (self.min, self.max) if each]
            regex.compile(self.pattern or "")
        except ValueError as error:
            raise ValueError(f"for min and max, {error}") from None
        except regex.error as error:
            raise ValueError(f"pattern is not a regular expression: {error}") from None
        if ends != sorted(ends):
            raise ValueError("min is above max")
        return self


class Criterion(_Part):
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


class Variant(_Part):
    """Further criteria for one kind of subject."""

    id: Name
    when: Text
    """A statement that is true of this kind of subject. The first that the evidence meets wins."""
    criteria: tuple[Criterion, ...] = ()

    @property
    def condition(self) -> Criterion:
        """`when` is assessed like any criterion, so a picked variant rests on a quote."""
        return Criterion(id=f"variant.{self.id}", text=self.when, required=False, scored=False)


class Faq(_Part):
    """Something that respondents ask, and the words that they get in reply."""

    question: Text
    answer: Text


class Closing(_Part):
    """The last words to the respondent, for each outcome."""

    complete: Text | None = None
    incomplete: Text | None = None
    escalated: Text | None = None
    abstained: Text | None = None
    cancelled: Text | None = None


class Wording(_Part):
    """What respondents see of one criterion, in another language."""

    question: Text | None = None
    label: Text | None = None
    help: Text | None = None
    why: Text | None = None
    options: tuple[Typed, ...] = ()
    """In the same order as the value's own, which are what a case hands back."""


class Translation(_Part):
    """What respondents see, in another language. Whatever is left out stays as it is."""

    title: Text | None = None
    greeting: Text | None = None
    closing: Text | Closing | None = None
    opening_question: Text | None = None
    documents: Text | None = None
    faq: tuple[Faq, ...] = ()
    """In the same order as the rubric's own."""
    criteria: dict[Name, Wording] = {}


class Budget(_Part):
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


class Bands(_Part):
    passing: Share = Field(alias="pass")
    """Pass when the score's lower bound reaches this."""
    reject: Share
    """Recommend rejection when the score's upper bound is under this."""

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.reject > self.passing:
            raise ValueError("the reject band must not be above the pass band")
        return self


class Reminders(_Part):
    every: Duration = timedelta(days=2)
    most: Annotated[NonNegativeInt, Field(le=100)] = 2
    """Reminders for one question."""


def _as_week(text: str) -> str:
    week.shifts(text)
    return text


class Hours(_Part):
    """Working time. Reminders wait for it, and `budget.time` counts nothing else."""

    zone: Text
    """Such as `Europe/London`."""
    open: Annotated[Text, StringConstraints(max_length=500), AfterValidator(_as_week)] = (
        "Mon-Fri 09:00-17:00"
    )
    """Days and times by that zone's clocks, such as `Mon-Fri 09:00-17:30, Sat 10:00-14:00`."""
    holidays: Annotated[OneOrMore, Field(max_length=500)] = ()
    """Countries or regions, such as `DE` or `GB-ENG`, and dates, such as `2031-12-24`."""


class Fallback(_Part):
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


class Selection(_Part):
    """How the next action is picked from the menu."""

    by: Literal["priority", "model"] = "priority"
    """`priority` takes required criteria first, then the heaviest."""
    min_confidence: Share = 0.0
    max_age: Duration = timedelta(minutes=5)
    """A pick that is older than this when it is due to run is stale."""
    menu_size: Annotated[int, Field(ge=1, le=255)] = 12


class Approval(_Part):
    approvers: tuple[Text, ...] = ()
    """Who may approve messages and questions, and confirm rejections. Empty means any name."""
    expires: Duration = timedelta(days=1)
    questions: bool = False
    """Whether each question needs approval too."""


class Expected(_Part):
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


class Example(_Part):
    """A made-up conversation that `rubric test` and the gate hold the rubric to."""

    name: Text
    opening: Text | None = None
    """What the respondent writes first."""
    replies: dict[Name, Text | tuple[Text, ...]] = {}
    """By criterion: the reply to its question, or one for each time that it is put."""
    expect: Expected


class Rubric(_Part):
    name: Name
    title: Text | None = None
    """The heading that respondents see."""
    description: Text | None = None
    """What the rubric is for. The assessor reads this too."""
    sender: Text | None = Field(default=None, alias="from")
    """Who is asking."""
    language: Language = "en"
    """The language that the rubric is written in, as a code such as `en`."""
    locale: Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}[-_][A-Z]{2}$")] | None = None
    """How respondents write dates, numbers and phone numbers, such as `en-GB`. Without it, what
    could be read in two ways is asked about."""
    greeting: Text | None = None
    """Said before the first question."""
    closing: Text | Closing | None = None
    """Said when the questions are over. Give one text, or one for each outcome."""
    documents: Text | None = None
    """Invites the respondent to upload something first, such as "Add your resume"."""
    faq: Annotated[tuple[Faq, ...], Field(max_length=200)] = ()
    translations: dict[Language, Translation] = {}
    show_criteria: bool = False
    """Whether respondents may see a criterion's text, and what their answer lacked."""
    criteria: tuple[Criterion, ...] = ()
    """The criteria for every subject."""
    variants: Annotated[tuple[Variant, ...], Field(max_length=20)] = ()
    opening_question: Text = "To begin, could you tell me a little about your situation?"
    """Asked when the evidence cannot tell which variant applies."""
    default_variant: Name | None = None
    """Used when it still cannot tell. By default, the last variant."""
    budget: Budget = Budget()
    decision: Bands | None = None
    assessment: Literal["together", "isolated"] = "together"
    """One model call for all criteria, or one each. Screening and judging always isolate."""
    wording: Literal["drafted", "rubric"] = "drafted"
    """`rubric` never shows a respondent a question that a model wrote."""
    ask_optional: bool = False
    """Whether to go on to optional criteria once the required ones are done."""
    reminders: Reminders = Reminders()
    hours: Hours | None = None
    fallback: Fallback = Fallback()
    selection: Selection = Selection()
    approval: Approval = Approval()
    handoff: bool = False
    """Whether a complete case is handed to a person too. An escalated one always is."""
    headline: Name | None = None
    """The criterion that says what the subject wants. It leads the hand-off."""
    profile: bool = False
    """Whether the respondent may read, correct and download what was made of their answers."""
    retention: Duration = timedelta(days=365)
    """How long the record stays locked after the case closes."""
    record: Literal["locked", "light"] = "locked"
    """`light` writes nothing locked, for decisions that nobody will dispute."""
    examples: Annotated[tuple[Example, ...], Field(max_length=100)] = ()

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        variants = [variant.id for variant in self.variants]
        _refuse_repeats("variant", variants)
        if self.default_variant not in (None, *variants):
            raise ValueError(f'default_variant "{self.default_variant}" is not one of the variants')
        for criteria in [self.criteria_for(each) for each in variants] or [self.criteria]:
            if not 1 <= len(criteria) <= MAX_CRITERIA:
                raise ValueError(f"a rubric needs between 1 and {MAX_CRITERIA} criteria")
            _refuse_repeats("criterion", [each.id for each in (*criteria, *self.conditions)])
            _check_conditions(criteria)
        ids = {each.id for variant in (None, *variants) for each in self.criteria_for(variant)}
        if self.headline not in (None, *ids):
            raise ValueError(f'headline "{self.headline}" is not one of the criteria')
        for language, translation in self.translations.items():
            for variant in (None, *variants):
                _check_options(language, translation, self.criteria_for(variant))
            if unknown := sorted(translation.criteria.keys() - ids):
                raise ValueError(f'translations for {language} name no criterion "{unknown[0]}"')
            if len(translation.faq) not in (0, len(self.faq)):
                raise ValueError(f"translations for {language} need each faq entry, in its order")
        for example in self.examples:
            named = {*example.replies, *example.expect.states, *example.expect.values}
            if unknown := sorted(named - ids):
                raise ValueError(f'examples: "{example.name}" names no criterion "{unknown[0]}"')
        return self

    def criteria_for(self, variant: str | None) -> tuple[Criterion, ...]:
        extra = next((each.criteria for each in self.variants if each.id == variant), ())
        return (*extra, *self.criteria)

    def option_names(self, criterion: Criterion, language: str | None) -> dict[str, str]:
        """Each of the value's options, by its name in a language."""
        ours = criterion.value.options if criterion.value else ()
        words = self.translations.get(language or "", Translation()).criteria.get(criterion.id)
        return dict(zip(words.options if words and words.options else ours, ours, strict=True))

    @property
    def conditions(self) -> tuple[Criterion, ...]:
        return tuple(variant.condition for variant in self.variants)

    @property
    def tool_calls(self) -> tuple[CallTool, ...]:
        """Every tool call that any criterion, in any variant, permits."""
        criteria = [*self.criteria, *(c for variant in self.variants for c in variant.criteria)]
        permitted = (a for c in criteria for actions in c.actions.values() for a in actions)
        return tuple(action for action in permitted if isinstance(action, CallTool))


def _as_stored(value: object) -> Rubric:
    return Rubric.model_validate(value, extra="ignore")


StoredRubric = Annotated[Rubric, BeforeValidator(_as_stored)]
"""For whatever reads a rubric back. In what a person wrote, an unknown key is a slip. In a record,
a payload or the catalog it is a later release's field, so it is ignored, at any depth."""


class _LaterRubric(Rubric):
    """One that a later release stored with fields of its own, kept as it was written."""

    _written: object = PrivateAttr()


def _as_carried(value: object) -> Rubric:
    try:
        return Rubric.model_validate(value)
    except ValidationError:
        rubric = _LaterRubric.model_validate(value, extra="ignore")
        rubric._written = value
        return rubric


def _as_written(rubric: Rubric, dump: SerializerFunctionWrapHandler) -> Any:
    return rubric._written if isinstance(rubric, _LaterRubric) else dump(rubric)


CarriedRubric = Annotated[Rubric, BeforeValidator(_as_carried), WrapSerializer(_as_written)]
"""A stored rubric that may be stored again, and must then still have the later release's fields."""


def _check_options(language: str, translation: Translation, criteria: Iterable[Criterion]) -> None:
    for criterion in criteria:
        if not (theirs := translation.criteria.get(criterion.id, Wording()).options):
            continue
        ours = criterion.value.options if criterion.value else ()
        if len(theirs) != len(ours):
            raise ValueError(
                f'translations for {language} give {len(theirs)} options for "{criterion.id}", '
                f"which has {len(ours)}; give each one, in its order"
            )
        if len({each.casefold() for each in theirs}) < len(ours):
            raise ValueError(f'translations for {language} repeat an option of "{criterion.id}"')


def _check_conditions(criteria: tuple[Criterion, ...]) -> None:
    by_id = {each.id: each for each in criteria}
    for criterion in criteria:
        for id, wanted in criterion.applies_if.items():
            if id not in by_id:
                raise ValueError(f'"{criterion.id}" depends on "{id}", which is not a criterion')
            spec, possible = by_id[id].value, [each.value for each in State]
            if spec and spec.type == "boolean":
                possible += ["true", "false", "yes", "no"]
            possible += [each.casefold() for each in spec.options] if spec else []
            if not wanted or any(each.casefold() not in possible for each in wanted):
                raise ValueError(
                    f'"{criterion.id}" depends on an answer that "{id}" cannot have; '
                    f"use one of {', '.join(possible)}"
                )
    try:
        TopologicalSorter({id: each.applies_if for id, each in by_id.items()}).prepare()
    except CycleError as error:
        raise ValueError(
            f"criteria depend on each other: {' and '.join(error.args[1][1:])}"
        ) from None


def _refuse_repeats(what: str, ids: list[str]) -> None:
    if repeated := next((each for each in ids if ids.count(each) > 1), None):
        raise ValueError(f'{what} id "{repeated}" is used twice; ids must be unique')
