"""Decides which examples calibrate the assessor for which case. None is scored by its own fit."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from onrecord.errors import InputError
from onrecord.evals.datasets import LabelledCase

HELD_OUT = "heldout"


class Fold(NamedTuple):
    fitted: tuple[LabelledCase, ...]
    scored: tuple[LabelledCase, ...]


def plan_folds(
    cases: Sequence[LabelledCase], examples: Sequence[LabelledCase], count: int
) -> list[Fold]:
    """The first fold fits on every example, and scores the cases that are unlike all of them.

    The other folds cross-validate the rest. Cases in the `heldout` split are never fitted on.
    """
    pool = {each.id: (each, _marks(each)) for each in examples if each.split != HELD_OUT}
    if not pool:
        raise InputError(f'every example is in the split "{HELD_OUT}", which is never fitted on')
    known = {mark for _, marks in pool.values() for mark in marks}
    seen = {each.cluster for each in cases if _marks(each) & known}
    # By digest, so that folds do not follow the order of the file.
    clusters = sorted(seen, key=lambda each: hashlib.sha256(each.encode()).digest())
    folds = []
    for own in (None, *(set(clusters[n::count]) for n in range(min(count, len(clusters))))):
        scored = tuple(c for c in cases if (c.cluster in own if own else c.cluster not in seen))
        barred = {mark for each in scored for mark in _marks(each)}
        fitted = tuple(each for each, marks in pool.values() if not marks & barred)
        if not fitted:
            raise InputError(
                "cross-validation needs examples from at least two groups, or two different cases; "
                "add more, or calibrate on another set"
            )
        folds.append(Fold(fitted, scored))
    return folds


def _marks(case: LabelledCase) -> set[tuple[str, ...]]:
    """What makes two cases the same: their group, or their text. Copies may have other ids."""
    text = tuple(" ".join(each.text.casefold().split()) for each in case.evidence)
    return {("text", *text), *([("group", case.group)] if case.group else [])}
