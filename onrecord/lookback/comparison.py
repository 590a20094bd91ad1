"""A snapshot's verdicts beside those of a rehearsal that was given the same evidence."""

from collections.abc import Iterator, Mapping

from onrecord.cases.case_record import CaseRecord
from onrecord.frozen import Frozen
from onrecord.lookback.seeing import Assessment
from onrecord.policy import views
from onrecord.policy.receipts import Decision
from onrecord.policy.state import CaseState
from onrecord.policy.views import CriterionResult
from onrecord.rubrics.schema import State


class Side(Frozen):
    model: str
    rubric: str
    rubric_digest: str
    variant: str | None
    decision: Decision | None
    """The rubric's, whatever override is in force. `None` if none was made on this snapshot."""
    score: float | None
    coverage: float
    bounds: tuple[float, float]
    gaps: tuple[str, ...]


class Pair(Frozen):
    """One criterion. A side is `None` if its rubric lacks it. Quotes use the original's ids."""

    then: CriterionResult | None
    now: CriterionResult | None
    changed: bool


class Comparison(Frozen):
    case: str
    snapshot: int
    rehearsal: str
    """The case that holds the new assessment, with a record of its own."""
    changed: bool
    then: Side
    now: Side
    criteria: dict[str, Pair]
    notes: tuple[str, ...]
    """Reasons for a difference, other than the model and the rubric."""


def compare(record: CaseRecord, then: Assessment, rehearsal: CaseRecord) -> Comparison:
    is_last = record.state.plan == then.snapshot.plan
    old, new = record.state if is_last else then.state, rehearsal.state
    # Superseded items are left behind, so the rehearsal numbers its evidence afresh.
    ids = {item.id: id for item, id in zip(new.evidence, then.given.evidence, strict=True)}
    before = views.view(old).criteria
    after = {id: _renamed(result, ids) for id, result in views.view(new).criteria.items()}
    pairs = {id: _pair(before.get(id), after.get(id)) for id in before | after}
    sides = _side(old), _side(new)
    decided = sides[0].decision and sides[1].decision and sides[0].decision != sides[1].decision
    return Comparison(
        case=record.case,
        snapshot=then.given.number,
        rehearsal=rehearsal.case,
        changed=bool(decided) or any(pair.changed for pair in pairs.values()),
        then=sides[0],
        now=sides[1],
        criteria=pairs,
        notes=tuple(_notes(old, new, pairs)),
    )


def _side(state: CaseState) -> Side:
    return Side(
        model=state.terms.model,
        rubric=state.rubric.name,
        rubric_digest=state.rubric.sha256(),
        variant=state.variant,
        decision=state.closure.decision if state.closure else None,
        gaps=views.gaps_of(state),
        **dict(views.score_of(state)),
    )


def _renamed(result: CriterionResult, ids: Mapping[str, str]) -> CriterionResult:
    quotes = tuple(
        each.model_copy(update={"evidence": ids[each.evidence]}) for each in result.quotes
    )
    return result.model_copy(update={"quotes": quotes})


def _pair(then: CriterionResult | None, now: CriterionResult | None) -> Pair:
    if then is None or now is None:
        return Pair(then=then, now=now, changed=True)
    same = (then.state, then.score) == (now.state, now.score)
    still_silent = _was_skipped(then) and now.state is State.NOT_OBSERVED
    return Pair(then=then, now=now, changed=not (same or still_silent))


def _was_skipped(result: CriterionResult | None) -> bool:
    return result is not None and result.state is State.DECLINED and not result.quotes


def _notes(old: CaseState, new: CaseState, pairs: Mapping[str, Pair]) -> Iterator[str]:
    if skipped := [id for id, pair in pairs.items() if _was_skipped(pair.then)]:
        yield f"The respondent skipped {', '.join(skipped)}. A rehearsal does not see skips."
    if old.closure and old.closure.outcome in ("escalated", "cancelled"):
        yield f"The original was {old.closure.outcome}. A rehearsal is decided by its bands alone."
    if old.terms.mode == "interview":
        yield "The original was assessed turn by turn. A rehearsal judges each criterion once."
    if "budget" in new.unread.values():
        yield "The rubric's budget did not cover one call for each criterion; give a larger one."
    elif any(verdict.state is State.UNASSESSED for verdict in new.verdicts.values()):
        yield "The assessor failed on some criteria, which says nothing about the subject."


Rejudged = Comparison
"""Its public name, since the gate's result is a `Comparison` too."""
