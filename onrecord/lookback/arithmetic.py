"""How verdicts became a score, and how the rubric's bands turned that into a decision."""

from collections.abc import Iterator
from math import fsum

from onrecord.cases import wording
from onrecord.frozen import Frozen
from onrecord.lookback.conversation import SECOND_LOOKS
from onrecord.policy.receipts import Closure
from onrecord.policy.state import CaseState
from onrecord.policy.versions import policy_of
from onrecord.policy.views import score_of
from onrecord.rubrics.schema import Bands, Criterion, State


class Contribution(Frozen):
    """One criterion's part in the score."""

    criterion: str
    state: State
    level: float | None
    scale: tuple[int, int] | None
    anchor: str | None
    """The rubric's words for the level, or for the nearest level below it."""
    must_have: bool
    weight: float
    """Zero for a criterion that the rubric does not score."""
    share: float | None
    """The verdict from 0 to 1, if its state is scored."""
    points: float | None


class Arithmetic(Frozen):
    contributions: tuple[Contribution, ...]
    total_weight: float
    scored_weight: float
    points: float
    bands: Bands | None
    working: tuple[str, ...]
    """The sums for score, coverage and bounds, in words."""
    grounds: tuple[str, ...]
    """Why the decision is what it is. Empty if the case has made none."""


def arithmetic(state: CaseState) -> Arithmetic:
    rows = tuple(_contribution(state, each) for each in state.criteria)
    total = fsum(row.weight for row in rows)
    scored = fsum(row.weight for row in rows if row.points is not None)
    points = fsum(row.points or 0 for row in rows)
    return Arithmetic(
        contributions=rows,
        total_weight=total,
        scored_weight=scored,
        points=points,
        bands=state.rubric.decision,
        working=tuple(_working(state, points, scored, total)),
        grounds=tuple(_grounds(state)),
    )


def percent(share: float, beside: float | None = None) -> str:
    """With enough digits to tell it from `beside`: 69.96% must not read as a band of 70%."""
    digits = 1
    while beside not in (None, share) and digits < 7:
        if round(100 * share, digits) != round(100 * (beside or 0), digits):
            break
        digits += 1
    return f"{100 * share:.{digits}f}".rstrip("0").rstrip(".") + "%"


def number(value: float) -> str:
    return f"{value:.3f}".rstrip("0").rstrip(".") if abs(value) >= 0.01 else f"{value:.2g}"


def _contribution(state: CaseState, criterion: Criterion) -> Contribution:
    verdict, levels = state.verdict(criterion.id), criterion.levels
    share = policy_of(state).share(criterion, verdict) if criterion.scored else None
    reached = [level for level in levels if verdict.score is not None and level <= verdict.score]
    return Contribution(
        criterion=criterion.id,
        state=verdict.state,
        level=verdict.score,
        scale=(min(levels), max(levels)) if levels else None,
        anchor=levels[max(reached)] if reached else None,
        must_have=criterion.must_have,
        weight=criterion.weight if criterion.scored else 0,
        share=share,
        points=None if share is None else share * criterion.weight,
    )


def _working(state: CaseState, points: float, scored: float, total: float) -> Iterator[str]:
    result = score_of(state)
    if result.score is None:
        yield "No criterion was scored, so there is no score, and the bounds are 0% to 100%."
        return
    earned, covered, whole = number(points), number(scored), number(total)
    yield f"Score, points over the weight scored: {earned} ÷ {covered} = {percent(result.score)}."
    yield f"Coverage, the share of weight scored: {covered} ÷ {whole} = {percent(result.coverage)}."
    lower, upper = map(percent, result.bounds)
    if result.coverage == 1:
        yield f"Bounds: every criterion was scored, so both are {lower}."
        return
    yield f"Lower bound, if all that is unscored were worst: {earned} ÷ {whole} = {lower}."
    rest = number(total - scored)
    yield f"Upper bound, if it were best: ({earned} + {rest}) ÷ {whole} = {upper}."


def _why_a_person(state: CaseState, closure: Closure) -> str:
    for id, look in state.second_looks.items():
        if look != "agreed":
            return f"{id} would have rejected it, and a second look {SECOND_LOOKS[look]}"
    if closure.outcome == "escalated":
        return wording.REASONS[closure.reason]
    if state.choosing_variant:
        return "it was never settled which variant applies"
    return "some of the evidence was never assessed"


def _grounds(state: CaseState) -> Iterator[str]:
    closure, bands = state.closure, state.rubric.decision
    if closure is None or closure.decision is None or bands is None:
        return
    if policy_of(state).is_for_a_person(state, closure.outcome):
        yield f"The case holds for a person, whatever its score: {_why_a_person(state, closure)}."
        return
    found = [(each, state.verdict(each.id)) for each in state.criteria]
    if conflicts := [each.id for each, verdict in found if each.required and verdict.conflict]:
        yield f"The evidence conflicts on {', '.join(conflicts)}, so the case holds for a person."
        return
    by_bands = policy_of(state).screen(bands, state.criteria, state.verdicts)
    if state.variant_is_a_guess and by_bands == "reject":
        yield "The evidence did not show which variant applies, so the case holds for a person."
        return
    if by_bands == "reject" and closure.decision == "hold":
        ids = ", ".join(policy_of(state).unchecked(state))
        yield f"A rejection would rest on {ids}, which had no second look, so the case holds."
        return
    must_haves = {each.id: verdict.state for each, verdict in found if each.must_have}
    lower, upper = closure.bounds
    passing = (
        f"The lower bound, {percent(lower, bands.passing)}, "
        f"{'reaches' if lower >= bands.passing else 'is under'} "
        f"the pass band of {percent(bands.passing, lower)}."
    )
    rejecting = (
        f"The upper bound, {percent(upper, bands.reject)}, "
        f"{'is under' if upper < bands.reject else 'is not under'} "
        f"the reject band of {percent(bands.reject, upper)}."
    )
    if closure.decision == "pass":
        yield passing
        if must_haves:
            yield f"Every must-have is sufficient: {', '.join(must_haves)}."
    elif closure.decision == "reject":
        for id in (id for id, found in must_haves.items() if found is State.NEGATIVE):
            who = "The evidence shows"
            if corrected := state.corrections.get(id):
                who = f"{corrected.given.by} found"
            yield f"{who} the opposite of the must-have {id}, and that alone rejects."
        if upper < bands.reject:
            yield rejecting
        for id, look in state.second_looks.items():
            yield f"A second look at {id}, on its own, {SECOND_LOOKS[look]}."
    else:
        yield passing
        for id, reached in must_haves.items():
            if reached is not State.SUFFICIENT:
                yield f"The must-have {id} is {wording.STATES[reached]}, which rules out a pass."
        yield rejecting
        yield "The case can neither pass nor be rejected, so it holds for a person."
