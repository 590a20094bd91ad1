"""Fits the local assessor to labelled cases, once to keep and once for each fold."""

import hashlib
from collections.abc import Sequence

from onrecord.assessors.base import Assessor
from onrecord.assessors.local.assessor import LocalAssessor
from onrecord.assessors.local.calibration import Calibration, Example, Label
from onrecord.assessors.local.fitting import calibrate
from onrecord.evals.bench import Progress
from onrecord.evals.calls import Calls
from onrecord.evals.datasets import Dataset, LabelledCase
from onrecord.evals.folds import plan_folds
from onrecord.evals.report import Calibrated
from onrecord.policy import snapshots
from onrecord.policy.evidence import Content, Item
from onrecord.policy.requests import Span


async def fit_folds(
    assessor: LocalAssessor,
    cases: Sequence[LabelledCase],
    examples: Dataset,
    count: int,
    calls: Calls,
    progress: Progress,
) -> tuple[Calibrated, dict[str, Assessor]]:
    """Saves the fit to every example, and gives each case a fit that has not seen it."""
    folds = plan_folds(cases, examples.cases, count)
    assessors, fits = dict[str, Assessor](), list[Calibration]()
    for fold in folds:
        progress("calibrating", len(fits), len(folds))
        fits.append(await _fit(assessor, [_example(each) for each in fold.fitted], calls))
        fitted = assessor.calibrated(fits[-1])
        assessors |= {case.id: fitted for case in fold.scored}
    progress("calibrating", len(fits), len(folds))
    criteria = {(c.id, c.text): c for case in cases for c in case.criteria}.values()
    summary = Calibrated(
        model=f"local:{fits[0].save(assessor.settings)}",
        on=examples.name,
        examples=len(folds[0].fitted),
        learned=sum(fits[0].learned(each) is not None for each in criteria),
        criteria=len(criteria),
        folds=len(folds) - 1,
        cross_validated=len(cases) - len(folds[0].scored),
    )
    return summary, assessors


async def _fit(assessor: LocalAssessor, examples: list[Example], calls: Calls) -> Calibration:
    given = (calls.scope, *(each.model_dump_json() for each in (assessor.setup(), *examples)))
    key = hashlib.sha256(ascii(given).encode()).hexdigest()
    if key not in calls.cache:
        calls.cache[key] = (await calibrate(assessor, examples)).model_dump_json().encode()
    return Calibration.model_validate_json(calls.cache[key])


def _example(case: LabelledCase) -> Example:
    items = [
        Item(id=f"e{number}", submission=submission, content=Content(text=document.text))
        for number, (submission, document) in enumerate(
            zip(case.message().items, case.evidence, strict=True), 1
        )
    ]
    labels = {
        id: Label(
            state=label.state,
            score=label.score,
            spans=tuple(Span(evidence="e1", start=start, end=end) for start, end in label.spans),
        )
        for id, label in case.labels.items()
    }
    return Example(criteria=case.criteria, passages=snapshots.passages(items), labels=labels)
