"""The words of a question. A respondent never sees the bar unless the rubric says that they may."""

import re

from onrecord.policy.events import Question
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import defaults, facts
from onrecord.policy.v2 import values, words
from onrecord.policy.v2.facts import talking
from onrecord.policy.v2.phrases import PHRASES
from onrecord.rubrics.naming import is_made_from
from onrecord.rubrics.schema import Criterion, State

_GIVEAWAY_WORDS = 5
_FIGURE = re.compile(r"(?P<name>\b[A-Z]{2,} \d{4,}\b)|(?<!\w)\d(?:[.,:/]?\d)*(?:[kK]\b)?")
"""A shorter text or anchor, such as "Order number given", may well be in an honest question."""


def word(state: CaseState, question: Question) -> Question:
    """Policy 1 chose the criterion and numbered the question. This gives it its words."""
    about = question.criterion
    if about is None:
        text = words.of_rubric(state, "opening_question") or question.text
        return question.model_copy(update={"text": text, "why": words.own(state, "opening_why")})
    criterion, draft = state.criterion(about), _draft(state, about)
    text = draft or _own(state, criterion)
    changes = {
        "text": text,
        "why": _why(state, criterion),
        "drafted": draft is not None,
        "options": values.options(state, criterion),
    }
    return question.model_copy(update=changes)


def reword(state: CaseState) -> Question | None:
    """The open question in plainer words, or in the language now in use, if there are any."""
    asked = state.open_question
    if asked is None or state.rubric.approval.questions:
        return None  # Someone approved these very words.
    reworded = word(state, asked)
    return reworded if reworded.text != asked.text else None


def as_written(state: CaseState, question: Question) -> Question:
    """In the language now in use, if the words are the rubric's own."""
    if question.drafted or question.criterion is None:
        return question
    return word(talking(state, drafts={}), question)


def plainer(state: CaseState) -> bool:
    reworded = reword(state)
    return reworded is not None and reworded.drafted


def confirmation(state: CaseState, asked: Question) -> Question:
    """It keeps the open question's id, so a reply finds it from any channel."""
    options = (words.own(state, "yes"), words.own(state, "no"))
    return Question(
        id=asked.id, criterion=None, text=words.own(state, "stop"), why="", options=options
    )


def can_be_asked_in(state: CaseState, language: str | None) -> bool:
    rubric = state.rubric
    is_written = language == rubric.language or language in rubric.translations
    return is_written or (trusts_drafts(state) and bool(state.conversation.drafts))


def trusts_drafts(state: CaseState) -> bool:
    """A model that has read internal evidence could give it away in anything that it writes."""
    return state.rubric.wording == "drafted" and not facts.has_internal_evidence(state)


def own_question(criterion: Criterion) -> str:
    """The question that is asked, in English, when no model's draft can be used."""
    return _written(criterion) or PHRASES["about"].format(topic=_topic(criterion))


def _own(state: CaseState, criterion: Criterion) -> str:
    if written := words.of_criterion(state, criterion.id, "question") or _written(criterion):
        return written
    if state.rubric.show_criteria:
        return defaults.question(criterion)
    topic = words.of_criterion(state, criterion.id, "label") or _topic(criterion)
    return words.own(state, "about").format(topic=topic)


def _written(criterion: Criterion) -> str | None:
    """A criterion that its owner wrote as a question is meant to be asked."""
    return criterion.question or (criterion.text if criterion.text.endswith("?") else None)


def _topic(criterion: Criterion) -> str:
    if criterion.label:
        return criterion.label
    if is_made_from(criterion.id, criterion.text):
        # The id would give away the same words, cut off in the middle.
        return _without_figures(criterion.text).rstrip(".!;:。")
    return re.sub(r"[_.-]+", " ", criterion.id).strip()


def _without_figures(text: str) -> str:
    """A figure is likely to be the bar, unless it belongs to a name such as "ISO 9001" or "B2"."""
    return _FIGURE.sub(lambda found: found["name"] or "…", " ".join(text.split()))


def _draft(state: CaseState, about: str) -> str | None:
    draft = state.conversation.drafts.get(about)
    if not draft or not trusts_drafts(state) or any(q.text == draft for q in state.questions):
        return None
    criterion = state.criterion(about)
    hidden = [
        *criterion.levels.values(),
        *([] if criterion.text.endswith("?") else [criterion.text]),
    ]
    gives_away = any(
        len(each.split()) >= _GIVEAWAY_WORDS and each.casefold().rstrip(".") in draft.casefold()
        for each in hidden
    )
    return None if gives_away and not state.rubric.show_criteria else draft


def _why(state: CaseState, criterion: Criterion) -> str:
    if why := words.of_criterion(state, criterion.id, "why"):
        return why
    if not state.rubric.show_criteria:
        return ""
    verdict = state.verdict(criterion.id)
    lacks = verdict.missing if trusts_drafts(state) and verdict.state is State.WEAK else None
    return lacks or criterion.text
