"""What is allowed in a rubric, but probably not what its owner wants."""

import re
from collections.abc import Iterator, Sequence

from onrecord.rubrics.naming import is_made_from
from onrecord.rubrics.schema import Criterion, Rubric, State, ValueSpec, Wording
from onrecord.rubrics.week import minutes_a_week, shifts

_MANY_CRITERIA = 15
_VAGUE = re.compile(
    r"\b(good|great|excellent|nice(?![- ]to[- ]have)|appropriate(ly)?|adequate(ly)?"
    r"|proper(ly)?|reasonable|suitable|high[- ]quality|(culture|cultural) fit|team player"
    r"|etc|and so on)\b",
    re.IGNORECASE,
)
_LIMIT = re.compile(
    r"\b(?:at (?:least|most)|(?:no |not )?(?:more|less|fewer) than|within|under|over|up to"
    r"|(?:min|max)(?:imum)?(?: of)?) [£$€]?\d+(?:[.,]\d+)*|\b\d+\+",
    re.IGNORECASE,
)


def warnings_for(rubric: Rubric) -> list[str]:
    """One sentence for each weakness, with its remedy."""
    found = list(_about_settings(rubric))
    for variant in rubric.variants or (None,):
        criteria = rubric.criteria_for(variant.id if variant else None)
        whose = f'variant "{variant.id}"' if variant else "the rubric"
        found += _about_the_set(rubric, criteria, whose)
        for criterion in criteria:
            found += (f'criterion "{criterion.id}" {each}' for each in _about(criterion, rubric))
    return list(dict.fromkeys(found))


def without_questions(rubric: Rubric) -> list[Criterion]:
    """Those that an interview would ask about, and that the owner wrote no question for."""
    asked = (each for each in _every_criterion(rubric) if _is_asked(each, rubric))
    return [each for each in asked if not each.question and not each.text.endswith("?")]


def _about(criterion: Criterion, rubric: Rubric) -> Iterator[str]:
    if criterion.check:
        if criterion.levels:
            yield "has levels, but a check only passes or fails; remove the levels or the check"
    elif not criterion.levels:
        if vague := _VAGUE.search(criterion.text):
            yield f'is vague ("{vague[0]}"); say what the evidence would show, or add levels'
        elif _is_label(criterion.text):
            yield "is vague: its text is only a label; write a statement that can be true or false"
    elif len({text.casefold() for text in criterion.levels.values()}) < len(criterion.levels):
        yield "has two levels with the same text; say what sets them apart"
    elif all(_is_label(text, words=1) for text in criterion.levels.values()):
        yield "has levels that are only labels; say what the evidence shows at each"
    spec = criterion.value
    is_worked_out = criterion.check or criterion.levels or (spec and _limits_something(spec))
    if not is_worked_out and (limit := _LIMIT.search(criterion.text)):
        yield (
            f"has a limit (“{limit[0]}”) that is not worked out by arithmetic; "
            "give it a value with that limit"
        )
    if criterion.example and not (criterion.check or spec):
        yield 'has an example, which is said only when a check fails; put it in "help"'
    has_a_form = (criterion.check and criterion.check.pattern) or (spec and spec.pattern)
    if has_a_form and criterion.question and not (criterion.example or criterion.help):
        yield 'cannot tell a respondent what form its pattern wants; add an "example"'
    if criterion.must_have and rubric.decision is None:
        yield 'is must_have, which matters only in a screening; add "decision" bands'
    value = criterion.value
    if criterion.must_have and value and value.type == "boolean" and value.equals is None:
        yield "is must_have, but a no meets it as well as a yes; say which answer is needed"
    if not criterion.scored and criterion.weight != 1:
        yield "is not scored, so its weight only sets the order of questions; check that is meant"


def _about_the_set(rubric: Rubric, criteria: Sequence[Criterion], whose: str) -> Iterator[str]:
    budget = rubric.budget
    if len(criteria) > _MANY_CRITERIA:
        yield (
            f"{whose} has {len(criteria)} criteria, too many for each to count; "
            f"merge or drop some to reach {_MANY_CRITERIA} or fewer"
        )
    asked = sum(each.required and _is_asked(each, rubric) for each in criteria)
    if budget.questions < asked:
        yield (
            f"{whose} has {asked} required criteria and budget.questions is {budget.questions}, "
            "so a case with little evidence may end incomplete; raise the budget"
        )
    judged = sum(each.check is None for each in criteria)
    isolates = rubric.assessment == "isolated" or rubric.decision is not None
    if isolates and budget.model_calls and budget.model_calls < judged:
        yield (
            f"{whose} needs {judged} model calls for one isolated assessment and "
            f"budget.model_calls is {budget.model_calls}; raise the budget"
        )
    if not any(each.required for each in criteria):
        yield f"{whose} has no required criterion, so a case is complete at once; require one"
    if rubric.decision and not any(each.scored for each in criteria):
        yield f"{whose} has decision bands and no scored criterion; score at least one"
    texts: dict[str, str] = {}
    for each in criteria:
        if (first := texts.setdefault(each.text.casefold(), each.id)) != each.id:
            yield f'criteria "{first}" and "{each.id}" have the same text; keep one'


def _about_settings(rubric: Rubric) -> Iterator[str]:
    graded = [each for each in _every_criterion(rubric) if each.scored and not each.check]
    if graded and not any(each.levels for each in graded):
        yield (
            "the rubric has no levels, so each criterion scores only 0, 0.5 or 1; "
            "describe the worst and the best of those that come in degrees"
        )
    if unworded := without_questions(rubric):
        ids = dict.fromkeys(f'"{each.id}"' for each in unworded)
        yield (
            f"there is no question for {', '.join(ids)}, so an interview may "
            f"have to ask by the {'text' if rubric.show_criteria else _by_name(unworded)}; "
            "write one, or set budget.questions to 0"
        )
    for language, translation in rubric.translations.items():
        if untranslated := [
            f'"{each.id}"'
            for each in _every_criterion(rubric)
            if _is_asked(each, rubric)
            and each.question
            and not translation.criteria.get(each.id, Wording()).question
        ]:
            yield (
                f"translations for {language} have no question for "
                f"{', '.join(dict.fromkeys(untranslated))}, so it may be asked as it was written; "
                "translate it"
            )
    budget = rubric.budget
    if budget.model_calls and budget.model_calls < budget.questions:
        yield (
            f"each answer needs a model call, so budget.model_calls ({budget.model_calls}) runs "
            f"out before budget.questions ({budget.questions}); raise one or lower the other"
        )
    if rubric.hours:
        hours = budget.time.total_seconds() / 3600
        weeks = hours * 60 / minutes_a_week(shifts(rubric.hours.open))
        # Whoever writes "5d" means five working days, which is 40 hours in most places.
        if hours % 24 == 0 and hours > 24 and weeks * 7 * 24 > 2 * hours:
            yield (
                f"with hours, budget.time counts working time, so its {hours / 24:.0f} days are "
                f"{hours:.0f} working hours, or about {weeks * 7:.0f} days on the calendar; "
                "if that is too long, give it in hours"
            )
    if len(rubric.variants) == 1:
        yield "there is only one variant, so it applies to everyone; add another, or remove it"
    if rubric.decision and rubric.decision.passing == 0:
        yield "the pass band is 0, so a subject with no evidence can pass; raise it"
    if rubric.decision and rubric.record == "light":
        yield 'the rubric decides but its record is "light", so no dispute can be answered; lock it'


def _by_name(unworded: Sequence[Criterion]) -> str:
    if any(not each.label and is_made_from(each.id, each.text) for each in unworded):
        return "text, which respondents then see without its figures"
    return "label or the id"


def _every_criterion(rubric: Rubric) -> list[Criterion]:
    return [*rubric.criteria, *(each for variant in rubric.variants for each in variant.criteria)]


def _limits_something(spec: ValueSpec) -> bool:
    return bool(spec.min or spec.max or spec.one_of or spec.equals is not None)


def _is_asked(criterion: Criterion, rubric: Rubric) -> bool:
    permitted = criterion.actions.get(State.NOT_OBSERVED, ("ask",))
    is_reached = criterion.required or rubric.ask_optional
    return rubric.budget.questions > 0 and is_reached and "ask" in permitted


def _is_label(text: str, words: int = 2) -> bool:
    # The length keeps scripts that are written without spaces from counting as one word.
    return len(text.split()) <= words and (text.isascii() or len(text) < 5)
