"""The two kinds of calibrated criterion, and how each reads evidence. Both are linear models."""

import base64
import zlib
from collections.abc import Sequence
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, model_validator

from onrecord.assessors.local import features
from onrecord.assessors.local.features import BUCKETS, Rows
from onrecord.assessors.local.findings import Finding
from onrecord.assessors.local.hypotheses import statement
from onrecord.assessors.local.models import Floats, Models, Pair, Readings
from onrecord.assessors.local.search import Index
from onrecord.assessors.local.work import excerpt
from onrecord.frozen import Frozen
from onrecord.rubrics.schema import Criterion, State

READ = 2
"""How many of a detector's best sentences the entailment model reads."""


def pack(numbers: Floats) -> str:
    return base64.b64encode(zlib.compress(numbers.astype("<f2").tobytes())).decode()


def unpack(packed: str) -> Floats:
    data = zlib.decompressobj().decompress(base64.b64decode(packed), 32 * BUCKETS)
    return np.frombuffer(data, "<f2").astype(np.float32)


def _is_packed(packed: str) -> str:
    try:
        if np.isfinite(unpack(packed)).all():
            return packed
    except zlib.error:
        pass
    raise ValueError("not an array of numbers")


Packed = Annotated[str, AfterValidator(_is_packed)]
"""An array as little-endian half floats, deflated, in base64."""
Key = tuple[str, str, tuple[int, ...]]
"""A criterion's id, text and levels."""


class Detector(Frozen):
    """Picks the sentences most like the labelled ones, then decides a state from those."""

    key: Key
    states: tuple[State, ...]
    sentence: Packed
    """Rows of weights for a sentence: whether it is evidence, then its lean to each state."""
    reading: Packed
    """For each state, weights for the entailment model's hidden state."""
    decision: tuple[tuple[float, ...], ...]
    """For each state, weights for the `signals`, and then a bias."""
    threshold: float
    """The least probability at which `sufficient` is claimed."""
    scores: dict[State, float] = {}

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        rows = len(self.states)
        if len(unpack(self.sentence)) != (rows + 1) * features.WIDTH or len(self.decision) != rows:
            raise ValueError("the weights do not match the states")
        return self

    def find(
        self, models: Models, index: Index, rarity: Floats, criterion: Criterion
    ) -> Finding | None:
        if not index.sentences:
            return None
        weights = unpack(self.sentence).reshape(-1, features.WIDTH)
        scores = features.apply(features.sentence_rows([index], rarity), weights)
        sighting = sight(scores, index.relevance(criterion))
        best = [index.sentences[each] for each in sighting.best]
        readings = models.read(features.pairs(criterion, best))
        hidden = hidden_state(readings) @ unpack(self.reading).reshape(len(self.states), -1).T
        logits = np.array(self.decision) @ [*signals(sighting, readings, hidden), 1]
        chances = np.exp(logits - logits.max())
        chances /= chances.sum()
        state = choose(self.states, chances, self.threshold)
        if state is State.NOT_OBSERVED:
            return None
        reason = f"Calibrated probability {chances[self.states.index(state)]:.2f}."
        return Finding(state, tuple(best[: sighting.cited]), reason, self.scores.get(state))


class Sighting(NamedTuple):
    best: list[int]
    cited: int
    """How many of the best are strong enough to quote."""
    numbers: list[float]


def sight(scores: Floats, relevance: Floats) -> Sighting:
    """`scores` has a row for each sentence: its strength as evidence, then its leans."""
    # With few examples the learned strength knows little, and the criterion's own words help.
    strength = scores[:, 0] + 0.1 * relevance
    order = np.argsort(-strength, kind="stable")
    best = order[:READ]
    top = [*scores[order[:3], 0], 0, 0][:3]
    shares = np.exp((strength[best] - strength[best[0]]) * 8)
    leans = shares @ scores[best, 1:] / shares.sum()
    cited = max(1, int((strength[best] > 0.6 * strength[best[0]]).sum()))
    root = np.sqrt(max(top[0], 0))
    return Sighting(best.tolist(), cited, [*top, root, relevance[best[0]], relevance.max(), *leans])


def hidden_state(readings: Readings) -> Floats:
    """Of the best sentence, at about unit length, with a constant to carry the intercept."""
    return np.append(readings.last[0] / np.sqrt(readings.last.shape[1] + 1), 1)


def signals(sighting: Sighting, readings: Readings, hidden: Floats) -> list[float]:
    odds = readings.odds
    return [*sighting.numbers, odds[0], odds.max(), odds.min(), *hidden]


def choose(states: Sequence[State], chances: Floats, threshold: float) -> State:
    state = states[int(chances.argmax())]
    if state is State.SUFFICIENT and chances.max() < threshold:
        others = [pair for pair in zip(chances, states, strict=True) if pair[1] is not state]
        chance, state = max(others, default=(0, State.NOT_OBSERVED))
        # Doubt about `sufficient` is a reason to ask, and none to claim the opposite.
        return state if chance > 0.4 else State.NOT_OBSERVED
    return state


class Rater(Frozen):
    """Rates the whole work, then maps the rating onto the spread of the labelled scores."""

    key: Key
    weights: Packed
    ratings: tuple[float, ...]
    scores: tuple[float, ...]
    """The score that goes with each of `ratings`, in rising order."""
    whole: bool
    """Whether the labels were all whole levels."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if len(unpack(self.weights)) <= features.WIDTH or len(self.ratings) != len(self.scores):
            raise ValueError("the weights do not match the features")
        return self

    def find(
        self, models: Models, index: Index, rarity: Floats, criterion: Criterion
    ) -> Finding | None:
        text, sentences = excerpt(index, criterion)
        if not sentences:
            return None
        reading = models.read([Pair(text, statement(criterion.text))])
        rows = work_rows([index], [reading], rarity)
        rating = features.apply(rows, unpack(self.weights)[None])[0, 0]
        score = round(float(np.interp(rating, self.ratings, self.scores)), 0 if self.whole else 2)
        state = State.SUFFICIENT if score >= criterion.sufficient_at else State.WEAK
        return Finding(state, sentences[:2], "Rated like the labelled examples.", score)


def work_rows(indexes: Sequence[Index], readings: Sequence[Readings], rarity: Floats) -> Rows:
    """One row for each piece of work, which is the first item of its evidence."""
    bags, dense = [], []
    for index, reading in zip(indexes, readings, strict=True):
        own = np.array([each.turn == 0 for each in index.sentences])
        text = " ".join(each.text for each in index.sentences if each.turn == 0)
        vector = index.vectors[own].mean(0)
        echo = (index.vectors[~own] @ vector).max(initial=0)
        size = np.log([len(text), len(text) / own.sum()]) / 2 - 2
        bags.append(features.bag(text))
        dense.append([*vector, *hidden_state(reading), reading.odds[0] / 10, echo, *size])
    return Rows(bags, rarity, np.array(dense, np.float32))
