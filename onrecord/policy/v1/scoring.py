"""Every number in a result, and the screening decision that follows from them."""

from collections.abc import Mapping, Sequence
from math import fsum

from onrecord.policy.receipts import Decision, Score
from onrecord.policy.verdicts import SCORED, Verdict
from onrecord.rubrics.schema import Bands, Criterion, State

_WITHOUT_LEVELS = {State.SUFFICIENT: 1.0, State.WEAK: 0.5, State.NEGATIVE: 0.0}
_DIGITS = 9  # So that weights of 0.1, 0.2 and 0.4 reach a band of 0.7.


def share(criterion: Criterion, verdict: Verdict | None) -> float | None:
    """One verdict on the scale of 0 to 1, or `None` if its state is not scored."""
    if verdict is None or verdict.state not in SCORED:
        return None
    if not criterion.levels or verdict.score is None:
        return _WITHOUT_LEVELS[verdict.state]
    worst, best = min(criterion.levels), max(criterion.levels)
    return (verdict.score - worst) / (best - worst)


def score(criteria: Sequence[Criterion], verdicts: Mapping[str, Verdict]) -> Score:
    shares = [(each.weight, share(each, verdicts.get(each.id))) for each in criteria if each.scored]
    total = fsum(weight for weight, _ in shares)
    covered = fsum(weight for weight, value in shares if value is not None)
    earned = fsum(weight * value for weight, value in shares if value is not None)
    if not covered:
        return Score(score=None, coverage=0.0, bounds=(0.0, 1.0))
    return Score(
        score=round(earned / covered, _DIGITS),
        coverage=round(covered / total, _DIGITS),
        bounds=(round(earned / total, _DIGITS), round((earned + total - covered) / total, _DIGITS)),
    )


def gaps(criteria: Sequence[Criterion], verdicts: Mapping[str, Verdict]) -> tuple[str, ...]:
    def is_gap(criterion: Criterion) -> bool:
        verdict = verdicts.get(criterion.id)
        accepted = (State.SUFFICIENT, State.NEGATIVE, *criterion.accept)
        return verdict is None or verdict.state not in accepted

    return tuple(each.id for each in criteria if each.required and is_gap(each))


def screen(
    bands: Bands, criteria: Sequence[Criterion], verdicts: Mapping[str, Verdict]
) -> Decision:
    """Judged on the bounds, so what was never observed can neither pass nor reject anyone."""
    found = [(each, verdicts.get(each.id)) for each in criteria]
    if any(each.required and verdict and verdict.conflict for each, verdict in found):
        return "hold"
    must_haves = [verdict and verdict.state for each, verdict in found if each.must_have]
    lower, upper = score(criteria, verdicts).bounds
    if upper < bands.reject or State.NEGATIVE in must_haves:
        return "reject"
    if lower >= bands.passing and all(state is State.SUFFICIENT for state in must_haves):
        return "pass"
    return "hold"
