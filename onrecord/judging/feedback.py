"""What people say of a verdict."""

from collections.abc import Iterable

from onrecord.errors import InputError, NotFoundError, RefusedError
from onrecord.policy.amendments import Amendment, Complaint, Rated
from onrecord.policy.state import CaseState
from onrecord.policy.verdicts import SCORED
from onrecord.rubrics.schema import Criterion, State

COMPLAINTS: dict[Complaint, str] = {
    "too_harsh": "too harsh",
    "too_lenient": "too lenient",
    "missed_evidence": "it missed evidence",
    "misread_evidence": "it misread the evidence",
    "wrong_criterion": "the criterion measures the wrong thing",
    "other": "another reason",
}
ANSWERS = tuple(state for state in State if state is not State.UNASSESSED)
"""The states that a person can give as the right one."""


def parse_complaint(given: str | None) -> Complaint | None:
    word = _word(given or "")
    found = next((each for each in COMPLAINTS if each == word), None)
    if word and not found:
        raise InputError(f"the reason must be one of {', '.join(COMPLAINTS)}; put words in a note")
    return found


def parse_state(given: str | None) -> State | None:
    word = _word(given or "")
    if word and word not in ANSWERS:
        raise InputError(f"the right state must be one of {', '.join(ANSWERS)}")
    return State(word) if word else None


def check(case: CaseState, rating: Rated) -> None:
    criterion = next((each for each in case.criteria if each.id == rating.criterion), None)
    if criterion is None:
        known = ", ".join(each.id for each in case.criteria)
        raise NotFoundError(
            f"{case.terms.case} has no criterion {rating.criterion[:100]!r}; it has {known}"
        )
    if criterion.id not in case.verdicts:
        raise RefusedError(f'"{criterion.id}" has no verdict yet, so there is nothing to rate')
    if not rating.fair:
        if rating.reason is None:
            raise InputError(f"an unfair verdict needs a reason: {', '.join(COMPLAINTS)}")
        _check_answer(criterion, rating.state, rating.score)
    elif (rating.reason, rating.state, rating.score) != (None, None, None):
        raise InputError("a reason and a right answer go with an unfair verdict, not a fair one")
    elif case.verdict(criterion.id).state is State.UNASSESSED:
        raise RefusedError(
            f'the judge failed on "{criterion.id}", so there is no verdict to call fair. '
            "To give the right answer, mark it unfair."
        )


def standing(amendments: Iterable[Amendment]) -> list[Rated]:
    """Each person's latest rating of each verdict, oldest first."""
    latest: dict[tuple[str, str], Rated] = {}
    for each in amendments:
        if isinstance(each, Rated):
            latest.pop((each.criterion, each.by), None)
            latest[each.criterion, each.by] = each
    return list(latest.values())


def state_at(criterion: Criterion, score: float) -> State:
    return State.SUFFICIENT if score >= criterion.sufficient_at else State.WEAK


def _check_answer(criterion: Criterion, state: State | None, score: float | None) -> None:
    if score is None:
        return
    name, levels = f'"{criterion.id}"', criterion.levels
    if not levels:
        raise InputError(f"{name} has no levels, so give the right state and no score")
    if not min(levels) <= score <= max(levels):
        raise InputError(f"the score of {name} must be from {min(levels)} to {max(levels)}")
    if state is not None and state not in SCORED:
        raise InputError(f"{state} has no score; give one or the other")
    meets = state_at(criterion, score) is State.SUFFICIENT
    if state is not None and meets != (state is State.SUFFICIENT):
        raise InputError(
            f"{name} is sufficient from level {criterion.sufficient_at}, "
            f"so a score of {score:g} cannot be {state}"
        )


def _word(given: str) -> str:
    return "_".join(given.lower().replace("-", " ").split())
