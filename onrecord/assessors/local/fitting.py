"""Fits a calibration. Every stage learns from the held-out predictions of the stage before."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import StandardScaler

from onrecord.assessors.local import features, learned
from onrecord.assessors.local.assessor import LocalAssessor
from onrecord.assessors.local.calibration import Calibration, Example, Label, key
from onrecord.assessors.local.hypotheses import statement
from onrecord.assessors.local.learned import Detector, Key, Rater, pack, unpack
from onrecord.assessors.local.models import Floats, Models, Pair
from onrecord.assessors.local.search import Index
from onrecord.assessors.local.work import excerpt
from onrecord.errors import InputError
from onrecord.policy.verdicts import SCORED
from onrecord.rubrics.schema import Criterion, State

FEWEST_LABELS = 10
FOLDS = 5
_FEWEST_OBSERVED = 3
_PRECISION = 0.88
"""What `sufficient` should reach on held-out examples, if a stricter threshold can get it there."""


class _Labelled(NamedTuple):
    criterion: Criterion
    labels: dict[int, Label]
    """By the example's number."""


class _Regression:
    """Each row belongs to an example, and predictions for it never come from that example."""

    def __init__(self, rows: features.Rows, examples: NDArray[np.int64]) -> None:
        ends = np.cumsum([0, *map(len, rows.bags)])
        values = np.concatenate([rows.values(bag) for bag in rows.bags])
        shape = len(rows.bags), features.BUCKETS
        words = sparse.csr_array((values, np.concatenate(rows.bags), ends), shape)
        self._inputs = sparse.hstack([words, rows.dense], "csr", np.float32)
        self._folds = examples % FOLDS

    def fit(self, targets: Floats, known: NDArray[np.bool_], penalty: float = 1) -> Floats:
        """A row of weights for each column of targets, from the rows where that one is known."""
        weights = np.zeros((targets.shape[1], self._inputs.shape[1]), np.float32)
        ridge = Ridge(penalty, fit_intercept=False, solver="sparse_cg", tol=3e-3)
        for column, rows in enumerate(known.T):
            if rows.any():
                weights[column] = ridge.fit(self._inputs[rows], targets[rows, column]).coef_
        return weights

    def held_out(self, targets: Floats, known: NDArray[np.bool_], penalty: float = 1) -> Floats:
        predictions = np.zeros(targets.shape)
        for fold in np.unique(self._folds):
            out = self._folds == fold
            weights = self.fit(targets, known & ~out[:, None], penalty)
            predictions[out] = self._inputs[out] @ weights.T
        return predictions


async def calibrate(assessor: LocalAssessor, examples: Sequence[Example]) -> Calibration:
    """Learns each criterion that has enough labels. The others stay zero-shot."""
    if not any(example.labels for example in examples):
        raise InputError("there is nothing to calibrate on: no example has a label")
    return await asyncio.to_thread(fit, assessor.models, assessor.settings.local_model, examples)


def fit(models: Models, entailment: str, examples: Sequence[Example]) -> Calibration:
    read = [(each, Index(models, each.passages, each.criteria)) for each in examples]
    read = [(example, index) for example, index in read if index.sentences]
    indexes = [index for _, index in read]
    bags = [bag for index in indexes for bag in features.bags(index.sentences)]
    counts = np.bincount(np.concatenate([*bags, np.zeros(0, int)]), minlength=features.BUCKETS)
    rarity = pack(np.log((1 + len(bags)) / (1 + counts)) + 1)

    stated: dict[Key, _Labelled] = {}
    rated: dict[Key, _Labelled] = {}
    for number, (example, index) in enumerate(read):
        for criterion in example.criteria:
            label = example.labels.get(criterion.id, Label())
            _check(criterion, label)
            if label.state not in (None, State.UNASSESSED):
                group = stated
            elif label.score is not None and criterion.levels and index.sentences[0].turn == 0:
                group = rated
            else:
                continue
            group.setdefault(key(criterion), _Labelled(criterion, {})).labels[number] = label

    detectable = [
        each
        for each in stated.values()
        if len(each.labels) >= FEWEST_LABELS
        and sum(map(_is_observed, each.labels.values())) >= _FEWEST_OBSERVED
    ]
    return Calibration(
        format=1,
        entailment=entailment,
        examples=len(read),
        rarity=rarity,
        detectors=_detectors(models, indexes, unpack(rarity), detectable),
        raters=tuple(
            _rater(models, indexes, unpack(rarity), each)
            for each in rated.values()
            if len(each.labels) >= FEWEST_LABELS
        ),
    )


def _check(criterion: Criterion, label: Label) -> None:
    levels = criterion.levels
    if levels and label.score is not None and not min(levels) <= label.score <= max(levels):
        raise InputError(
            f'criterion "{criterion.id}" has a label with score {label.score:g}; '
            f"its scale runs from {min(levels)} to {max(levels)}"
        )


def _is_observed(label: Label) -> bool:
    return label.state is not State.NOT_OBSERVED


def _detectors(
    models: Models, indexes: list[Index], rarity: Floats, criteria: list[_Labelled]
) -> tuple[Detector, ...]:
    seen = {label.state for each in criteria for label in each.labels.values()}
    states = [state for state in State if state in seen]
    if len(states) < 2:
        return ()
    owners = np.repeat(range(len(indexes)), [len(index.sentences) for index in indexes])
    ridge = _Regression(features.sentence_rows(indexes, rarity), owners)

    weights, rows, signals, readings = [], [], [], []
    for place, labelled in enumerate(criteria):
        relevance = np.concatenate([index.relevance(labelled.criterion) for index in indexes])
        targets, known = _targets(ridge, indexes, owners, relevance, labelled, states)
        weights.append(ridge.fit(targets, known))
        scores = ridge.held_out(targets, known)
        for number, label in labelled.labels.items():
            sighting = learned.sight(scores[owners == number], relevance[owners == number])
            best = [indexes[number].sentences[each] for each in sighting.best]
            readings.append(models.read(features.pairs(labelled.criterion, best)))
            signals.append(sighting)
            rows.append((place, number, states.index(label.state or State.NOT_OBSERVED)))
    places, numbers, truth = np.array(rows).T
    folds = PredefinedSplit(np.unique(numbers, return_inverse=True)[1] % FOLDS)

    # The last two stages are shared, since one criterion rarely has labels enough for them.
    hidden, wanted = (
        np.array([learned.hidden_state(each) for each in readings]),
        np.eye(len(states)),
    )
    probe = Ridge(alpha=3, fit_intercept=False).fit(hidden, wanted[truth])
    probed = cross_val_predict(probe, hidden, wanted[truth], cv=folds)
    inputs = np.array(
        [learned.signals(*each) for each in zip(signals, readings, probed, strict=True)]
    )
    decisions = _decisions(inputs, places, truth)
    logits = np.einsum("rsi,ri->rs", decisions[places], np.c_[inputs, np.ones(len(inputs))])
    chances = np.exp(logits - logits.max(1, keepdims=True))
    threshold = _threshold(states, chances / chances.sum(1, keepdims=True), truth)
    return tuple(
        Detector(
            key=key(labelled.criterion),
            states=tuple(states),
            sentence=pack(weights[place]),
            reading=pack(probe.coef_),
            decision=decisions[place].round(4).tolist(),
            threshold=threshold,
            scores=_usual_scores(labelled),
        )
        for place, labelled in enumerate(criteria)
    )


def _targets(
    ridge: _Regression,
    indexes: list[Index],
    owners: NDArray[np.int64],
    relevance: Floats,
    labelled: _Labelled,
    states: list[State],
) -> tuple[Floats, NDArray[np.bool_]]:
    """For each sentence, whether it is evidence and, if so, which state it leans to."""
    known = np.isin(owners, list(labelled.labels))
    evidence = np.zeros(len(owners), bool)
    unmarked = []
    for number, label in labelled.labels.items():
        if _is_observed(label):
            marked = [
                any(
                    span.evidence == each.passage.evidence
                    and span.start < each.end
                    and each.start < span.end
                    for span in label.spans
                )
                for each in indexes[number].sentences
            ]
            evidence[owners == number] = marked
            unmarked += [] if any(marked) else [number]
    if unmarked:
        # With no span, the evidence is taken to be the relevant sentence that most sets this
        # example apart from those where nothing was observed.
        observed = [number for number, label in labelled.labels.items() if _is_observed(label)]
        bagged = np.isin(owners, observed).astype(float)
        guess = ridge.held_out((bagged - bagged[known].mean())[:, None], known[:, None], 10)[:, 0]
        for _ in range(2):
            for number in unmarked:
                own = np.flatnonzero(owners == number)
                evidence[own] = own == own[(guess + relevance)[own].argmax()]
            guess = ridge.held_out(evidence[:, None].astype(float), known[:, None])[:, 0]
    leans = np.zeros((len(owners), len(states)))
    for number, label in labelled.labels.items():
        leans[owners == number] = [state is label.state for state in states]
    leans -= leans[evidence].mean(0)
    return np.c_[evidence, leans], np.c_[known, np.tile(evidence[:, None], len(states))]


def _decisions(inputs: Floats, places: NDArray[np.int64], truth: NDArray[np.int64]) -> Floats:
    """Weights by criterion, state and signal, with a bias last. Only the biases differ."""
    scaler = StandardScaler().fit(inputs)
    offsets = 2 * np.eye(places.max() + 1)
    model = LogisticRegression(C=0.5, max_iter=1000)
    model.fit(np.c_[scaler.transform(inputs), offsets[places]], truth)
    weights = np.c_[model.coef_, model.intercept_]
    if len(weights) == 1:
        weights = np.vstack([0 * weights, weights])
    shared = weights[:, : inputs.shape[1]] / scaler.scale_
    biases = weights[:, inputs.shape[1] : -1] @ offsets
    biases += (weights[:, -1] - shared @ scaler.mean_)[:, None]
    return np.array([np.c_[shared, bias] for bias in biases.T])


def _threshold(states: list[State], chances: Floats, truth: NDArray[np.int64]) -> float:
    for threshold in (0.5, 0.55, 0.6, 0.65):
        right = [
            states[actual] is State.SUFFICIENT
            for row, actual in zip(chances, truth, strict=True)
            if learned.choose(states, row, threshold) is State.SUFFICIENT
        ]
        if sum(right) >= _PRECISION * len(right):
            return threshold
    return 0.7


def _usual_scores(labelled: _Labelled) -> dict[State, float]:
    """The median labelled score of each state, on the side of the bar that the state needs."""
    criterion = labelled.criterion
    if not criterion.levels:
        return {}
    bar = criterion.sufficient_at
    scores: dict[State, list[float]] = defaultdict(list)
    for label in labelled.labels.values():
        if label.state in SCORED and label.score is not None:
            agrees = (label.score >= bar) == (label.state is State.SUFFICIENT)
            scores[label.state] += [label.score] * agrees
    usual = {State.SUFFICIENT: bar, State.WEAK: bar - 1, State.NEGATIVE: min(criterion.levels)}
    return {state: median(scores[state] or [level]) for state, level in usual.items()}


def _rater(models: Models, indexes: list[Index], rarity: Floats, labelled: _Labelled) -> Rater:
    criterion = labelled.criterion
    works = [indexes[number] for number in labelled.labels]
    claim = statement(criterion.text)
    readings = [models.read([Pair(excerpt(index, criterion)[0], claim)]) for index in works]
    ridge = _Regression(learned.work_rows(works, readings, rarity), np.arange(len(works)))
    scores = np.array([label.score for label in labelled.labels.values()], float)
    targets = (scores - scores.mean())[:, None]
    known = np.ones(targets.shape, bool)
    trials = {penalty: ridge.held_out(targets, known, penalty) for penalty in (0.3, 1, 3, 10)}
    penalty = min(trials, key=lambda each: float(((trials[each] - targets) ** 2).sum()))
    # Regression pulls every rating towards the mean. Matching quantiles gives the ends back.
    steps = np.linspace(0, 1, min(len(works), 101))
    return Rater(
        key=key(criterion),
        weights=pack(ridge.fit(targets, known, penalty)[0]),
        ratings=np.quantile(trials[penalty], steps).round(4).tolist(),
        scores=np.quantile(scores, steps).round(4).tolist(),
        whole=bool((scores == scores.round()).all()),
    )
