"""Statistics with bootstrap intervals.

A statistic takes one row of weights for each resample, with a weight for each item, and gives one
value a row, or NaN where it is undefined. So a thousand resamples cost a few matrix products.
"""

from collections.abc import Callable, Iterable, Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onrecord.frozen import Frozen

Floats = NDArray[np.float64]
Statistic = Callable[[Floats], Floats]

RESAMPLES = 1000
_WEIGHTS_AT_ONCE = 1_000_000
_TINY = 1e-9
_Z = NormalDist().inv_cdf(0.975)


class Estimate(Frozen):
    value: float
    interval: tuple[float, float] | None = None
    """The middle 95% of the resamples. One case alone has none."""


class Share(Frozen):
    """So many out of so many."""

    count: int
    of: int
    estimate: Estimate | None


def share(outcomes: Iterable[bool]) -> Share:
    """With Wilson's interval: a bootstrap of twelve successes in twelve would show no doubt."""
    found = list(outcomes)
    count, of = sum(found), len(found)
    if not of:
        return Share(count=0, of=0, estimate=None)
    middle, spread = count + _Z**2 / 2, _Z * (count * (of - count) / of + _Z**2 / 4) ** 0.5
    low, high = ((middle + side * spread) / (of + _Z**2) for side in (-1, 1))
    interval = (max(0, low), min(1, high))
    return Share(count=count, of=of, estimate=Estimate(value=count / of, interval=interval))


class Bootstrap:
    """Resamples whole clusters: the labels of one case, or of one group, are not independent."""

    def __init__(self, clusters: Sequence[str]) -> None:
        names, self._owners = np.unique(np.array(clusters, object), return_inverse=True)
        self._clusters = len(names)

    def estimate(self, statistic: Statistic) -> Estimate | None:
        items, clusters = len(self._owners), self._clusters
        if not items or np.isnan(value := statistic(np.ones((1, items)))[0]):
            return None
        random, drawn = np.random.default_rng(0), list[float]()
        rows = max(1, _WEIGHTS_AT_ONCE // items)
        for done in range(0, RESAMPLES if clusters > 1 else 0, rows):
            size = min(rows, RESAMPLES - done)
            counts = random.multinomial(clusters, np.full(clusters, 1 / clusters), size)
            values = statistic(counts[:, self._owners].astype(float))
            drawn.extend(values[~np.isnan(values)])
        if not drawn:
            return Estimate(value=value)
        low, high = np.percentile(drawn, [2.5, 97.5])
        return Estimate(value=value, interval=(low, high))


def mean(values: ArrayLike) -> Statistic:
    return ratio(values, np.ones_like(values, float))


def ratio(top: ArrayLike, bottom: ArrayLike) -> Statistic:
    above, below = np.asarray(top, float), np.asarray(bottom, float)
    return lambda weights: _divide(weights @ above, weights @ below)


def macro_f1(truth: Sequence[str], predicted: Sequence[str]) -> Statistic:
    """The mean F1 of the classes in `truth`. Predicting any other class is simply a miss."""
    classes = np.unique(truth)
    return mean_f1(np.array(truth)[:, None] == classes, np.array(predicted)[:, None] == classes)


def mean_f1(truth: ArrayLike, predicted: ArrayLike) -> Statistic:
    """Each has a row for an item and a column for a class, so an item may be in several classes."""
    actual, claimed = np.asarray(truth, float), np.asarray(predicted, float)

    def statistic(weights: Floats) -> Floats:
        support = weights @ actual
        scores = _divide(2 * weights @ (actual * claimed), support + weights @ claimed)
        return _mean_of_defined(np.where(support > 0, scores, np.nan).T)

    return statistic


def kappa(truth: Floats, predicted: Floats) -> Statistic:
    """Cohen's kappa with quadratic weights. It is undefined if `truth` never varies."""

    def statistic(weights: Floats) -> Floats:
        spread, other, shared = _moments(weights, truth, predicted)
        bias = mean(truth - predicted)(weights)
        return np.where(spread > _TINY, _divide(2 * shared, spread + other + bias**2), np.nan)

    return statistic


def spearman(truth: Floats, predicted: Floats) -> Statistic:
    """Undefined if `truth` never varies. Predictions that never vary rank nothing, and get 0."""

    def statistic(weights: Floats) -> Floats:
        spread, other, shared = _moments(
            weights, _ranks(weights, truth), _ranks(weights, predicted)
        )
        correlation = np.where(other > _TINY, _divide(shared, np.sqrt(spread * other)), 0)
        return np.where(spread > _TINY, correlation, np.nan)

    return statistic


def averaged(
    measure: Callable[[Floats, Floats], Statistic],
    parts: Sequence[str],
    truth: Floats,
    predicted: Floats,
) -> Statistic:
    """The mean over the parts. Pooling would credit a judge for knowing which parts score high."""
    members = [np.flatnonzero(np.array(parts) == part) for part in dict.fromkeys(parts)]
    each = [(own, measure(truth[own], predicted[own])) for own in members]
    return lambda weights: _mean_of_defined(np.array([f(weights[:, own]) for own, f in each]))


def _moments(weights: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
    """The two variances and the covariance."""
    shares = _divide(weights, weights.sum(1, keepdims=True))
    x, y = (each - (shares * each).sum(1, keepdims=True) for each in (first, second))
    return (shares * x * x).sum(1), (shares * y * y).sum(1), (shares * x * y).sum(1)


def _ranks(weights: Floats, values: Floats) -> Floats:
    """Each item's rank in each resample. Ties share their mean rank."""
    _, places, sizes = np.unique(values, return_inverse=True, return_counts=True)
    counts = np.add.reduceat(weights[:, np.argsort(values)], sizes.cumsum() - sizes, axis=1)
    return np.asarray((counts.cumsum(1) - counts / 2)[:, places])


def _mean_of_defined(values: Floats) -> Floats:
    return _divide(np.nansum(values, 0), (~np.isnan(values)).sum(0).astype(float))


def _divide(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom == 0, np.nan, bottom)
