"""How well verdicts agree with labels. docs/evaluation.md defines each figure."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from onrecord.evals import metrics
from onrecord.evals.assessment import Judged, level
from onrecord.evals.metrics import Bootstrap, Estimate
from onrecord.frozen import Frozen
from onrecord.rubrics.schema import State

_OPENING = 600


class Agreement(Frozen):
    accuracy: Estimate
    macro_f1: Estimate
    sufficient_precision: Estimate | None
    sufficient_recall: Estimate | None


class QuoteOverlap(Frozen):
    """Among the labels that have spans and whose verdict has quotes."""

    labels: int
    touching: Estimate | None
    precision: Estimate | None
    recall: Estimate | None


class Scores(Frozen):
    """Among the labels that have a score and whose verdict has one."""

    labels: int
    unscored: int
    """Labels with a score whose verdict has none."""
    kappa: Estimate | None
    spearman: Estimate | None


class CriterionFigures(Frozen):
    id: str
    labels: int
    accuracy: float
    majority: float
    kappa: float | None
    spearman: float | None


class Figures(Frozen):
    labels: int
    model: Agreement
    majority: Agreement
    gain: Estimate
    """The model's accuracy less the baseline's, on the same resamples."""
    unassessed: dict[str, int]
    """By cause. Each counts as wrong."""
    weak_as_not_observed: int
    confusion: dict[str, dict[str, int]]
    """By label, then by verdict."""
    quotes: QuoteOverlap | None
    scores: Scores | None
    criteria: tuple[CriterionFigures, ...]


class Mistake(Frozen):
    case: str
    criterion: str
    text: str
    expected: str
    got: str
    labelled: tuple[str, ...]
    quotes: tuple[str, ...]
    reasoning: str | None
    cause: str | None
    opening: str
    """The start of the first item of evidence."""


def figures(judged: Sequence[Judged]) -> Figures:
    bootstrap = _bootstrap(judged)
    gain = bootstrap.estimate(
        metrics.mean([(j.got == j.expected) - (j.majority == j.expected) for j in judged])
    )
    assert gain is not None
    by_criterion = defaultdict(list)
    for each in judged:
        by_criterion[each.criterion.id].append(each)
    cells = Counter((each.expected, each.got) for each in judged)
    rows, columns = (
        _ordered({row for row, _ in cells}),
        _ordered({c for cell in cells for c in cell}),
    )
    return Figures(
        labels=len(judged),
        model=_agreement(bootstrap, judged, [each.got for each in judged]),
        majority=_agreement(bootstrap, judged, [each.majority for each in judged]),
        gain=gain,
        unassessed=Counter(each.verdict.cause for each in judged if each.verdict.cause),
        weak_as_not_observed=sum(
            each.verdict.state is State.WEAK and each.got == State.NOT_OBSERVED for each in judged
        ),
        confusion={row: {column: cells[row, column] for column in columns} for row in rows},
        quotes=_quotes(judged),
        scores=_scores(judged),
        criteria=tuple(_criterion(id, own) for id, own in by_criterion.items()),
    )


def mistakes(judged: Sequence[Judged]) -> tuple[Mistake, ...]:
    """Wrong credit first, because nothing later revisits it, and then our own failures."""
    wrong = [each for each in judged if each.got != each.expected]
    wrong.sort(key=lambda each: (each.got != State.SUFFICIENT, each.got != State.UNASSESSED))
    return tuple(
        Mistake(
            case=each.case.id,
            criterion=each.criterion.id,
            text=each.criterion.text,
            expected=each.expected,
            got=each.got,
            labelled=tuple(each.case.evidence[0].text[a:b] for a, b in each.label.spans),
            quotes=tuple(quote.text for quote in each.verdict.quotes),
            reasoning=each.verdict.reasoning,
            cause=each.verdict.cause,
            opening=each.case.evidence[0].text[:_OPENING],
        )
        for each in wrong
    )


def _agreement(bootstrap: Bootstrap, judged: Sequence[Judged], got: list[str]) -> Agreement:
    expected = [each.expected for each in judged]
    met, credited = (np.array(each) == State.SUFFICIENT.value for each in (expected, got))
    return Agreement(
        accuracy=bootstrap.estimate(metrics.mean(np.array(expected) == np.array(got))),
        macro_f1=bootstrap.estimate(metrics.macro_f1(expected, got)),
        sufficient_precision=bootstrap.estimate(metrics.ratio(met & credited, credited)),
        sufficient_recall=bootstrap.estimate(metrics.ratio(met & credited, met)),
    )


def _quotes(judged: Sequence[Judged]) -> QuoteOverlap | None:
    both = [each for each in judged if each.label.spans and each.verdict.quotes]
    if not both:
        return None
    shared, quoted, marked = np.array([_characters(each) for each in both]).T
    bootstrap = _bootstrap(both)
    return QuoteOverlap(
        labels=len(both),
        touching=bootstrap.estimate(metrics.mean(shared > 0)),
        precision=bootstrap.estimate(metrics.ratio(shared, quoted)),
        recall=bootstrap.estimate(metrics.ratio(shared, marked)),
    )


def _characters(judged: Judged) -> tuple[int, int, int]:
    marked = {("e1", at) for start, end in judged.label.spans for at in range(start, end)}
    quoted = {(q.evidence, at) for q in judged.verdict.quotes for at in range(q.start, q.end)}
    return len(marked & quoted), len(quoted), len(marked)


def _scores(judged: Sequence[Judged]) -> Scores | None:
    if not (labelled := sum(each.label.score is not None for each in judged)):
        return None
    both, kappa, spearman = _score_statistics(judged)
    return Scores(
        labels=len(both),
        unscored=labelled - len(both),
        kappa=_bootstrap(both).estimate(kappa),
        spearman=_bootstrap(both).estimate(spearman),
    )


def _score_statistics(
    judged: Sequence[Judged],
) -> tuple[list[Judged], metrics.Statistic, metrics.Statistic]:
    both = [each for each in judged if None not in (each.label.score, each.verdict.score)]
    parts = [each.criterion.id for each in both]
    scores = np.array([(each.label.score, each.verdict.score) for each in both]).reshape(-1, 2).T
    levels = np.vectorize(level, otypes=[float])(scores)
    return (
        both,
        metrics.averaged(metrics.kappa, parts, *levels),
        metrics.averaged(metrics.spearman, parts, *scores),
    )


def _criterion(id: str, judged: Sequence[Judged]) -> CriterionFigures:
    both, *statistics = _score_statistics(judged)
    values = [each(np.ones((1, len(both))))[0] if both else np.nan for each in statistics]
    kappa, spearman = (None if np.isnan(each) else each for each in values)
    return CriterionFigures(
        id=id,
        labels=len(judged),
        accuracy=sum(each.got == each.expected for each in judged) / len(judged),
        majority=sum(each.majority == each.expected for each in judged) / len(judged),
        kappa=kappa,
        spearman=spearman,
    )


def _bootstrap(judged: Sequence[Judged]) -> Bootstrap:
    return Bootstrap([each.case.cluster for each in judged])


def _ordered(classes: set[str]) -> list[str]:
    states = [state.value for state in State if state.value in classes]
    return [*sorted(classes.difference(states), key=int), *states]
