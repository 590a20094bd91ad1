"""The requests that follow from a snapshot."""

from collections.abc import Iterable, Sequence

from onrecord.policy.evidence import Item
from onrecord.policy.requests import Request
from onrecord.policy.snapshots import Snapshot, passages
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import defaults
from onrecord.rubrics.schema import Criterion


def model_request(
    state: CaseState, snapshot: Snapshot, call: int, items: Sequence[Item]
) -> Request:
    plan = snapshot.plan
    return Request(
        setup=snapshot.setup,
        purpose="screen" if state.choosing_variant else state.terms.mode,
        description=state.rubric.description,
        criteria=_with_bars(map(state.criterion, plan.calls[call])),
        passages=passages(items, snapshot.excerpts.get(call)),
        flaws={id: plan.flaws[id] for id in plan.calls[call] if id in plan.flaws},
        tokens=plan.tokens,
    )


def check_request(state: CaseState, snapshot: Snapshot, items: Sequence[Item]) -> Request:
    """What a snapshot's deterministic checks are given: all of the evidence, always."""
    criteria = _with_bars(map(state.criterion, snapshot.plan.checks))
    return Request(setup=snapshot.setup, criteria=criteria, passages=passages(items))


def _with_bars(criteria: Iterable[Criterion]) -> tuple[Criterion, ...]:
    """So that no assessor has to know this version's default."""
    return tuple(
        each.model_copy(update={"bar": defaults.bar(each)}) if each.levels else each
        for each in criteria
    )
