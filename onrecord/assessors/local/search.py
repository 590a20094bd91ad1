"""Finds the sentences that speak to a criterion, by meaning and by words."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from onrecord.assessors.local.models import Floats, Models
from onrecord.assessors.local.sentences import Sentence, split
from onrecord.policy.requests import Passage
from onrecord.rubrics.schema import Criterion

MOST_SENTENCES = 400
"""How many sentences are embedded. In longer evidence, words alone choose which."""
_WORDS = 0.25
"""What the best match by words adds to a cosine."""
# Stored calibrations were fitted to relevance as it is computed here, stop words included.
_STOP_WORDS = frozenset(
    """a about actually afraid after all also an and any anything are as at be been but by can d did
    do does don ever exact exactly for from give gives had has have he her his honestly how i if in
    into is it its just ll m me much my no not of on one or our precise properly re really s said
    say says she so some sorry specific t than that the their them there these they this those to
    unfortunately us ve was we well were what when where which who why will with would yet you your
    person customer names data detail details information figure figures numbers""".split()  # noqa: SIM905
)


class Index:
    """The sentences of one request, in order, with a vector each."""

    def __init__(
        self, models: Models, passages: Sequence[Passage], criteria: Sequence[Criterion]
    ) -> None:
        self._models = models
        self.sentences = split(passages)
        if len(self.sentences) > MOST_SENTENCES:
            self.sentences = _shortlist(self.sentences, criteria)
        self.items = [list(item) for _, item in groupby(self.sentences, lambda each: each.turn)]
        self._terms = _Terms(self.sentences)
        self.vectors = models.embed([each.premise for each in self.sentences])

    def relevance(self, criterion: Criterion) -> Floats:
        """For each sentence, a number that is about 0 if unrelated and about 1 at best."""
        if not self.sentences:
            return np.zeros(0)
        closeness = self.vectors @ self._models.embed(descriptions(criterion)).T
        meaning = (closeness[:, 0] + closeness.max(1)) / 2
        return np.asarray(meaning + _WORDS * self._terms.match(criterion))


def descriptions(criterion: Criterion) -> list[str]:
    good = [text for level, text in criterion.levels.items() if level >= criterion.sufficient_at]
    return [criterion.text, *([criterion.question] if criterion.question else []), *good[:3]]


def stems(text: str) -> list[str]:
    """Five letters, less a plural, stand in for a stemmer."""
    words = re.findall(r"[^\W_]+", text.lower())
    return [re.sub(r"(?<=...)s$", "", word)[:5] for word in words if word not in _STOP_WORDS]


class _Terms:
    """BM25, with each term counted once a sentence."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._holders: dict[str, list[int]] = defaultdict(list)
        sizes = []
        for index, sentence in enumerate(sentences):
            terms = Counter(stems(sentence.premise))
            sizes.append(terms.total() + 1)
            for term in terms:
                self._holders[term].append(index)
        self._weights = 1 / (1.3 + 0.9 * np.array(sizes) / np.mean(sizes or [1]))

    def match(self, criterion: Criterion) -> Floats:
        scores = np.zeros(len(self._weights))
        for term in sorted(set(stems(" ".join([criterion.id, *descriptions(criterion)])))):
            if holders := self._holders.get(term):
                scores[holders] += math.log(1 + len(scores) / len(holders))
        scores *= self._weights
        return np.asarray(scores / max(scores.max(initial=0), 2))


def _shortlist(sentences: list[Sentence], criteria: Sequence[Criterion]) -> list[Sentence]:
    """Each criterion's best matches in turn, after the start of each answer and of each item."""
    terms = _Terms(sentences)
    openings: dict[int, list[int]] = defaultdict(list)
    for index, sentence in enumerate(sentences):
        if len(openings[sentence.turn]) < (8 if sentence.passage.kind == "answer" else 3):
            openings[sentence.turn].append(index)
    newest = [index for turn in reversed(openings) for index in openings[turn]]
    best = [np.argsort(-terms.match(each), kind="stable")[:MOST_SENTENCES] for each in criteria]
    kept = dict.fromkeys([*newest[: MOST_SENTENCES // 2], *np.array(best).T.ravel().tolist()])
    return [sentences[index] for index in sorted(list(kept)[:MOST_SENTENCES])]
