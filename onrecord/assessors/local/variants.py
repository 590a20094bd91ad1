"""Weighs the conditions of a rubric's variants against each other, where one text meets several."""

from collections.abc import Sequence
from itertools import pairwise

from onrecord.assessors.local.findings import claim
from onrecord.assessors.local.hypotheses import statement
from onrecord.assessors.local.models import Models, Pair
from onrecord.policy.verdicts import Claim
from onrecord.rubrics.schema import Criterion, State


def is_a_variant(criterion: Criterion) -> bool:
    return criterion.id.startswith("variant.")


def reconciled(
    models: Models, criteria: Sequence[Criterion], claims: Sequence[Claim]
) -> tuple[Claim, ...]:
    """The first variant that is met wins, so it must still hold beside the next one's quote.

    A degree alone suggests a recent graduate, and beside six years of work it does not.
    """
    conditions = {each.id: each for each in criteria if is_a_variant(each)}
    met = [e for e in claims if e.criterion in conditions and e.state == State.SUFFICIENT]
    withdrawn = {}
    for first, rival in pairwise(met):
        own, other = first.citations[0], rival.citations[0]
        if own.evidence == other.evidence and own.text != other.text:
            condition = conditions[first.criterion]
            both = Pair(f"{other.text.rstrip('.')}. {own.text}", statement(condition.text))
            if models.read([both]).odds[0] < 0:
                withdrawn[first.criterion] = claim(condition, None)
    return tuple(withdrawn.get(each.criterion, each) for each in claims)
