"""The whole rubric, and the checks that span its parts."""

from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from onrecord.rubrics.schema.conditions import check_conditions
from onrecord.rubrics.schema.conduct import (
    Approval,
    Bands,
    Budget,
    Fallback,
    Hours,
    Reminders,
    Selection,
)
from onrecord.rubrics.schema.criteria import CallTool, Criterion, Variant
from onrecord.rubrics.schema.durations import Duration
from onrecord.rubrics.schema.examples import Example
from onrecord.rubrics.schema.parts import Language, Name, Part, Text
from onrecord.rubrics.schema.wording import Closing, Faq, Translation, check_options

MAX_CRITERIA = 200


class Rubric(Part):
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
            check_conditions(criteria)
        ids = {each.id for variant in (None, *variants) for each in self.criteria_for(variant)}
        if self.headline not in (None, *ids):
            raise ValueError(f'headline "{self.headline}" is not one of the criteria')
        for language, translation in self.translations.items():
            for variant in (None, *variants):
                check_options(language, translation, self.criteria_for(variant))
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


def _refuse_repeats(what: str, ids: list[str]) -> None:
    if repeated := next((each for each in ids if ids.count(each) > 1), None):
        raise ValueError(f'{what} id "{repeated}" is used twice; ids must be unique')
