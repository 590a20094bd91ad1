"""Finds the words for a cue: the rubric's or the product's, and never a model's."""

from collections.abc import Sequence
from typing import Literal

from onrecord.languages import SOURCE, catalogues
from onrecord.policy.conversation import Cue
from onrecord.policy.receipts import Closure
from onrecord.policy.state import CaseState
from onrecord.policy.v2 import hours
from onrecord.policy.v2.phrases import PHRASES
from onrecord.rubrics.schema import Closing, Criterion, Rubric, Translation

_CATALOGUES = catalogues("onrecord.policy.v2")
_EXAMPLES = {
    "integer": "123",
    "number": "1234.5",
    "date": "2001-12-31",
    "time": "23:45",
    "duration": "1 year 2 months 3 days",
    "email": "name@example.com",
    "phone": "+44 20 7946 0123",
    "url": "https://example.com/page",
}
_UNTRANSLATED = Translation()


def for_cues(state: CaseState, cues: Sequence[Cue], closure: Closure | None) -> str:
    # "It is on your receipt" says nothing a day later, or beside the answer to something else.
    faqs = sum(each.kind == "faq" for each in cues)
    names_the_faq = faqs > (0 if state.conversation.by_mail else 1)
    said = (_for_cue(state, each, closure, names_the_faq) for each in cues)
    # An example has no full stop, which could be taken for part of it.
    stands_apart = names_the_faq or any(each.kind == "form" for each in cues[:-1])
    return ("\n\n" if stands_apart else " ").join(filter(None, said))


def _for_cue(
    state: CaseState, cue: Cue, closure: Closure | None, names_the_faq: bool
) -> str | None:
    match cue.kind:
        case "greeting":
            sender = state.rubric.sender
            return of_rubric(state, "greeting") or (
                sender and own(state, "greeting").format(sender=sender)
            )
        case "help" | "why":
            return of_criterion(state, cue.criterion, cue.kind)
        case "faq":
            assert cue.faq is not None
            entry = (_translation(state).faq or state.rubric.faq)[cue.faq - 1]
            return f"“{entry.question}” {entry.answer}" if names_the_faq else entry.answer
        case "later" | "too_late":
            return own(state, cue.kind).format(deadline=_deadline(state))
        case "form" if example := _example(state, state.criterion(cue.criterion or "")):
            return f"{own(state, 'form')} {own(state, 'example').format(example=example)}"
        case "closing":
            assert closure is not None
            return _closing(state, closure)
        case _:
            return own(state, cue.kind)


def own(state: CaseState, phrase: str) -> str:
    language = state.conversation.language or SOURCE
    return _CATALOGUES.get(language, _CATALOGUES[SOURCE]).gettext(PHRASES[phrase])


def of_rubric(state: CaseState, field: Literal["greeting", "opening_question"]) -> str | None:
    found: str | None = getattr(_translation(state), field) or getattr(state.rubric, field)
    return found


def of_criterion(
    state: CaseState, id: str | None, field: Literal["question", "label", "help", "why"]
) -> str | None:
    criterion = next((each for each in state.criteria if each.id == id), None)
    translated = _translation(state).criteria.get(id or "")
    found: str | None = getattr(translated, field, None) or getattr(criterion, field, None)
    return found


def speaks(rubric: Rubric, language: str | None) -> bool:
    return language == rubric.language or language in (*rubric.translations, *_CATALOGUES)


def yes_or_no(text: str) -> bool | None:
    """What a reply says if it is one of the two words, in any of the product's languages."""
    said = text.strip().rstrip(".!").casefold()
    for phrase in ("yes", "no"):
        if any(said == each.gettext(PHRASES[phrase]).casefold() for each in _CATALOGUES.values()):
            return phrase == "yes"
    return None


def _deadline(state: CaseState) -> str:
    at, zone = hours.on_the_clock(state.terms, state.deadline)
    month, time = own(state, "months").split()[at.month - 1], f"{at:%H:%M} {zone}"
    return own(state, "moment").format(day=at.day, month=month, year=at.year, time=time)


def _example(state: CaseState, criterion: Criterion) -> str | None:
    """Ours are unlike any likely answer, so that they show the form and suggest nothing."""
    spec = criterion.value
    if criterion.example or spec is None:
        return criterion.example
    if spec.type == "money":
        return f"123.45 {spec.currency or 'EUR'}"
    options = state.rubric.option_names(criterion, state.conversation.language)
    return " / ".join(options) or _EXAMPLES.get(spec.type)


def _closing(state: CaseState, closure: Closure) -> str:
    """The product says what happened whenever the case did not simply run to its end."""
    outcome, reason = closure.outcome, closure.reason
    happened: list[str] = [
        each for each in ("frustrated", "deadline", "withdrawn") if each == reason
    ]
    if outcome in ("escalated", "abstained", "cancelled") and reason != "withdrawn":
        happened.append(outcome)
    written = _written_closing(_translation(state).closing, closure)
    written = written or _written_closing(state.rubric.closing, closure)
    said = [own(state, each) for each in happened]
    return " ".join([*said, *filter(None, [written])]) or own(state, "done")


def _written_closing(closing: str | Closing | None, closure: Closure) -> str | None:
    """One text is for those who reached the end. It could mislead someone who withdrew."""
    if isinstance(closing, Closing):
        found: str | None = getattr(closing, closure.outcome)
        return found
    reached_the_end = closure.outcome in ("complete", "incomplete") and closure.reason != "deadline"
    return closing if reached_the_end else None


def _translation(state: CaseState) -> Translation:
    return state.rubric.translations.get(state.conversation.language or "", _UNTRANSLATED)
