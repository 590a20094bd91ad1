"""Words that a rubric has for respondents, and their translations."""

from collections.abc import Iterable

from onrecord.rubrics.schema.criteria import Criterion
from onrecord.rubrics.schema.parts import Name, Part, Text, Typed


class Faq(Part):
    """Something that respondents ask, and the words that they get in reply."""

    question: Text
    answer: Text


class Closing(Part):
    """The last words to the respondent, for each outcome."""

    complete: Text | None = None
    incomplete: Text | None = None
    escalated: Text | None = None
    abstained: Text | None = None
    cancelled: Text | None = None


class Wording(Part):
    """What respondents see of one criterion, in another language."""

    question: Text | None = None
    label: Text | None = None
    help: Text | None = None
    why: Text | None = None
    options: tuple[Typed, ...] = ()
    """In the same order as the value's own, which are what a case hands back."""


class Translation(Part):
    """What respondents see, in another language. Whatever is left out stays as it is."""

    title: Text | None = None
    greeting: Text | None = None
    closing: Text | Closing | None = None
    opening_question: Text | None = None
    documents: Text | None = None
    faq: tuple[Faq, ...] = ()
    """In the same order as the rubric's own."""
    criteria: dict[Name, Wording] = {}


def check_options(language: str, translation: Translation, criteria: Iterable[Criterion]) -> None:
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
