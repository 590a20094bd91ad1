"""The rules that flag a change. Each looks at one case under the baseline and the candidate."""

from collections.abc import Iterator

from onrecord.gate.report import Action, Ending, Flag
from onrecord.gate.scenarios import Known, Scenario
from onrecord.policy.receipts import Decision
from onrecord.policy.state import CaseState

_RANKS: dict[Decision | None, int] = {"reject": 0, "hold": 1, None: 1, "pass": 2}


def flags(
    scenario: Scenario, before: Ending, after: Ending, states: tuple[CaseState, CaseState]
) -> Iterator[Flag]:
    was, now, known = before.closure, after.closure, scenario.known_decision
    if was and now:
        if now.decision not in (was.decision, known or was.decision):
            if now.decision == "reject":
                yield "new_rejection"
            elif now.decision == "pass":
                yield "new_pass"
            if was.decision == "pass":
                yield "pass_lost"
        pairs = zip(*(distances(scenario, state) for state in states), strict=True)
        if any(old is not None and new is not None and new > old for old, new in pairs):
            yield "against_people"
        if before.handed_off and not after.handed_off:
            yield "escalation_lost"
        approved = {_key(each) for each in before.actions if each.approval == "approved"}
        lost = approved - {_key(each) for each in after.actions if each.ran}
        if any(action != "ask" for action, _ in lost):
            yield "approved_action_lost"
        if len(now.gaps) > len(was.gaps):
            yield "more_gaps"
        abstains = now.outcome == "abstained" and was.outcome != "abstained"
        if abstains or after.unassessed > before.unassessed:
            yield "more_abstentions"
    elif was:
        yield "unknown_ending"
    guarded = {_key(each) for each in before.actions if each.approval}
    if any(_key(each) in guarded and not each.approval for each in after.actions):
        yield "approval_bypassed"


def distances(scenario: Scenario, state: CaseState) -> list[float | None]:
    """How far a case ended from each thing that people said was right. Zero is agreement."""
    found = [_distance(each, scenario.record.state, state) for each in scenario.known_verdicts]
    if known := scenario.known_decision:
        closure = state.closure
        found.append(abs(_RANKS[closure.decision] - _RANKS[known]) if closure else None)
    return found


def _distance(known: Known, recorded: CaseState, state: CaseState) -> float | None:
    criterion = next((each for each in state.criteria if each.id == known.criterion), None)
    if criterion is None or state.closure is None:
        return None
    verdict, scale = state.verdict(criterion.id), _scale(state, criterion.id)
    if known.level is not None and scale and scale == _scale(recorded, criterion.id):
        return (
            1 if verdict.score is None else abs(verdict.score - known.level) / (scale[1] - scale[0])
        )
    return None if known.state is None else float(verdict.state is not known.state)


def _scale(state: CaseState, criterion: str) -> tuple[int, int] | None:
    levels = state.criterion(criterion).levels
    return (min(levels), max(levels)) if levels else None


def _key(action: Action) -> tuple[str, str | None]:
    return action.action, action.digest or action.criterion
