"""The fixed questionnaire, and the best order in which to cut it short."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from onrecord.evals.assessment import COMMON
from onrecord.evals.datasets import LabelledCase
from onrecord.evals.respondent import Respondent
from onrecord.policy.versions import LATEST
from onrecord.rubrics.schema import Criterion


class Slot(NamedTuple):
    """One question put in one case."""

    case: LabelledCase
    criterion: Criterion


def form(case: LabelledCase) -> tuple[Criterion, ...]:
    """What a questionnaire asks: the required criteria, which are all that the policy may ask."""
    return tuple(sorted((c for c in case.criteria if c.required), key=lambda c: -c.weight))


def fill_in(case: LabelledCase, criteria: Iterable[Criterion]) -> Respondent:
    respondent = Respondent(case)
    for criterion in criteria:
        respondent.reply(criterion, LATEST.own_question(criterion))
    return respondent


def best_order(cases: Sequence[LabelledCase]) -> list[Slot]:
    """Every question of every case. Any prefix is a questionnaire with that many in all.

    The order is chosen with hindsight, from the very gaps that it will be judged on, but for a
    whole form and never for one case. Rare forms of equal length are pooled, place by place.
    """
    ids = {case.id: tuple(each.id for each in form(case)) for case in cases}
    uses, enough = Counter(ids.values()), min(COMMON, len(cases))
    pools: dict[tuple[str, ...] | int, list[LabelledCase]] = defaultdict(list)
    for case in cases:
        own = ids[case.id]
        pools[own if uses[own] >= enough else len(own)].append(case)
    ranked = [
        ((-gain, depth, hashlib.sha256(case.id.encode()).digest()), Slot(case, form(case)[place]))
        for pool in pools.values()
        for depth, (place, gain) in enumerate(_greedy(pool))
        for case in pool
    ]
    return [slot for _, slot in sorted(ranked, key=lambda each: each[0])]


def missed_after_each(cases: Sequence[LabelledCase], order: Sequence[Slot]) -> list[int]:
    """The gaps that are still missed after no question, after one, and so on."""
    respondents = {case.id: Respondent(case) for case in cases}
    counts = [sum(len(each.gaps) for each in respondents.values())]
    for case, criterion in order:
        respondent = respondents[case.id]
        before = len(respondent.missed)
        respondent.reply(criterion, LATEST.own_question(criterion))
        counts.append(counts[-1] - before + len(respondent.missed))
    return counts


def _greedy(pool: Sequence[LabelledCase]) -> list[tuple[int, float]]:
    """The form's places, each time the one that covers most further gaps, with that many a case."""
    covers = [
        {
            (case.id, gap.id)
            for case in pool
            for respondent in [fill_in(case, [form(case)[place]])]
            for gap in respondent.gaps
            if gap.id not in respondent.missed
        }
        for place in range(len(form(pool[0])))
    ]
    left, order = dict(enumerate(covers)), []
    while left:
        best = max(left, key=lambda place: len(left[place]))
        covered = left.pop(best)
        order.append((best, len(covered) / len(pool)))
        left = {place: gaps - covered for place, gaps in left.items()}
    return order
