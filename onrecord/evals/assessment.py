"""Assesses labelled cases as a case's first turn would, and sets each verdict beside its label."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from onrecord.assessors.base import Assessor
from onrecord.cases.in_memory import EPOCH, InMemoryCase
from onrecord.evals.datasets import Label, LabelledCase
from onrecord.policy.events import Mode, Terms
from onrecord.policy.evidence import Submission
from onrecord.policy.messages import Submit
from onrecord.policy.rules import Policy
from onrecord.policy.verdicts import Verdict
from onrecord.policy.versions import LATEST
from onrecord.rubrics.schema import Budget, Criterion, Rubric, State

Verdicts = dict[str, Verdict]

COMMON = 10
"""With fewer cases than this, a baseline's hindsight would be little more than the answers."""


def start(
    rubric: Rubric,
    assessor: Assessor,
    mode: Mode = "interview",
    policy: Policy = LATEST,
    now: datetime = EPOCH,
) -> InMemoryCase:
    model = assessor.setup().model
    terms = Terms(case="eval", rubric=rubric, mode=mode, model=model, policy=policy.version)
    return InMemoryCase(terms, assessor, now=now)


def open_case(case: LabelledCase, assessor: Assessor, budget: Budget | None = None) -> InMemoryCase:
    mode: Mode = "judge" if case.is_rated else "interview"
    offline = start(case.rubric(budget), assessor, mode, now=case.at or EPOCH)
    offline.receive(case.message())
    return offline


async def assess(
    case: LabelledCase, assessor: Assessor, answers: Sequence[Submission] = ()
) -> Verdicts:
    offline = open_case(case, assessor)
    if answers:
        offline.receive(Submit(items=tuple(answers)))
    await offline.run()
    return {each.id: offline.state.verdict(each.id) for each in case.criteria}


class Judged(NamedTuple):
    """One label and its verdict, each as a class: a state, or the nearest level of a rating."""

    case: LabelledCase
    criterion: Criterion
    label: Label
    verdict: Verdict
    expected: str
    got: str
    majority: str


class Marker:
    """Knows a whole set, so that the mapping and the baseline do not depend on `--limit`."""

    def __init__(self, cases: Sequence[LabelledCase]) -> None:
        self._own: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._all: dict[bool, Counter[str]] = defaultdict(Counter)
        for case in cases:
            for criterion in case.criteria:
                if label := case.labels.get(criterion.id):
                    self._own[criterion.id, criterion.text][_class(label)] += 1
                    self._all[label.state is None][_class(label)] += 1
        self._enough = min(COMMON, len(cases))
        hidden = (reply.state for case in cases for reply in case.hidden.values())
        self.knows_weak = State.WEAK in (*self._all[False], *hidden)

    def state(self, verdict: Verdict) -> State:
        """On a set with no `weak` label, `weak` is simply no credit."""
        unknown = verdict.state is State.WEAK and not self.knows_weak
        return State.NOT_OBSERVED if unknown else verdict.state

    def mark(self, cases: Sequence[LabelledCase], results: Mapping[str, Verdicts]) -> list[Judged]:
        return [
            self._judged(case, criterion, results[case.id][criterion.id])
            for case in cases
            for criterion in case.criteria
            if case.id in results and criterion.id in case.labels
        ]

    def _judged(self, case: LabelledCase, criterion: Criterion, verdict: Verdict) -> Judged:
        label = case.labels[criterion.id]
        if label.state:
            got = self.state(verdict).value
        else:
            got = verdict.state.value if verdict.score is None else str(level(verdict.score))
        counts = self._own[criterion.id, criterion.text]
        counts = counts if counts.total() >= self._enough else self._all[label.state is None]
        majority = max(sorted(counts), key=counts.__getitem__)
        return Judged(case, criterion, label, verdict, _class(label), got, majority)


def level(score: float) -> int:
    return math.floor(score + 0.5)


def _class(label: Label) -> str:
    return label.state.value if label.state else str(level(label.score or 0))
