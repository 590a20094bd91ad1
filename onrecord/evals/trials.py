"""Asks again, in the same order and in others, to tell a model's noise from its position bias."""

import random
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from onrecord.evals import metrics
from onrecord.evals.assessment import Judged, Marker, Verdicts, assess
from onrecord.evals.bench import Bench
from onrecord.evals.datasets import LabelledCase
from onrecord.evals.metrics import Bootstrap, Estimate
from onrecord.frozen import Frozen
from onrecord.rubrics.schema import State

T = TypeVar("T")


class Trials(Frozen):
    repeated: tuple[float, ...]
    """The accuracy of each trial in the set's own order, the first included."""
    reordered: tuple[float, ...]
    changed_on_repeat: Estimate | None
    """The share of verdicts that differ from the first trial's."""
    changed_on_reorder: Estimate | None
    position_bias: Estimate | None
    """How much more often a criterion is `sufficient` in the earlier of two places in the list."""


async def run_trials(
    bench: Bench, marker: Marker, cases: Sequence[LabelledCase], first: list[Judged], count: int
) -> Trials | None:
    """`None` if the run was stopped."""

    async def again(name: str, order: int, case: LabelledCase) -> Verdicts:
        return await assess(reordered(case, order), bench.caller(case, name))

    repeats, reorders = list[list[Judged]](), list[list[Judged]]()
    for number in range(1, count):
        for kind, order, runs in (("repeat", 0, repeats), ("reorder", number, reorders)):
            name = f"{kind} {number}"
            results = await bench.each(name, cases, partial(again, name, order))
            runs.append(marker.mark(cases, results))
    if bench.stopped:
        return None

    bootstrap = Bootstrap([each.case.cluster for each in first] * (count - 1))
    leans, moves = [], []
    for number, run in enumerate(reorders, 1):
        orders = {case.id: reordered(case, number).criteria for case in cases}
        for before, after in zip(first, run, strict=True):
            case, criterion = before.case, before.criterion
            shift = case.criteria.index(criterion) - orders[case.id].index(criterion)
            # A rating has one call for each criterion, so it has no place in a list.
            direction = 0 if case.is_rated else (shift > 0) - (shift < 0)
            leans.append(direction * (_credited(after) - _credited(before)))
            moves.append(abs(direction))

    def changed(runs: list[list[Judged]]) -> Estimate | None:
        differs = [a.got != b.got for run in runs for a, b in zip(first, run, strict=True)]
        return bootstrap.estimate(metrics.mean(differs))

    return Trials(
        repeated=tuple(map(_accuracy, (first, *repeats))),
        reordered=tuple(map(_accuracy, reorders)),
        changed_on_repeat=changed(repeats),
        changed_on_reorder=changed(reorders),
        position_bias=bootstrap.estimate(metrics.ratio(leans, moves)),
    )


def reordered(case: LabelledCase, order: int) -> LabelledCase:
    """Order 0 is the set's own, 1 is its reverse, and the rest are seeded shuffles."""

    def arrange(items: Sequence[T]) -> tuple[T, ...]:
        if order < 2:
            return tuple(items[:: -1 if order else 1])
        return tuple(random.Random(f"{order} {case.id}").sample(items, len(items)))

    kept = 1 if case.is_rated else 0  # A judge takes the first item to be the work.
    evidence = (*case.evidence[:kept], *arrange(case.evidence[kept:]))
    return case.model_copy(update={"criteria": arrange(case.criteria), "evidence": evidence})


def _credited(judged: Judged) -> int:
    return judged.verdict.state is State.SUFFICIENT


def _accuracy(judged: Sequence[Judged]) -> float:
    return sum(each.got == each.expected for each in judged) / len(judged)
