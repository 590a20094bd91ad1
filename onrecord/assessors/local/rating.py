"""Rates finished work on a criterion's scale, with no calibration."""

import math
import re

from onrecord.assessors.local.findings import Finding
from onrecord.assessors.local.hypotheses import describes, hypotheses
from onrecord.assessors.local.models import Models
from onrecord.assessors.local.search import Index
from onrecord.assessors.local.sentences import Sentence
from onrecord.rubrics.schema import Criterion, State

_WORK, _CONTEXT = 600, 300
_NEEDS_CONTEXT = re.compile(r"\b(?:request|question|prompt|instructions?|asked|source)\b", re.I)
_SOFTNESS = 2.0
"""The model is overconfident. Dividing its log odds by this leaves room for the middle levels."""


def excerpt(index: Index, criterion: Criterion) -> tuple[str, tuple[Sentence, ...]]:
    """As much of the work as the model can read, and its sentences, the most relevant first."""
    ranked = sorted(
        zip(index.sentences, index.relevance(criterion), strict=True), key=lambda each: -each[1]
    )
    work = [sentence for sentence, _ in ranked if sentence.turn == 0]
    chosen: list[Sentence] = []
    for sentence in work:
        if sum(len(each.text) for each in (*chosen, sentence)) <= _WORK:
            chosen.append(sentence)
    text = " ".join(each.text for each in sorted(chosen, key=lambda each: each.start))
    context = " ".join(each.text for each in index.sentences if each.turn > 0)
    if context and _NEEDS_CONTEXT.search(criterion.text):
        text = f"Request: {context[-_CONTEXT:]} Reply: {text}"
    return text, tuple(chosen)


def rate(models: Models, index: Index, criterion: Criterion) -> Finding | None:
    """Work always has a level: lacking what a criterion asks for is a low score, not a gap."""
    text, sentences = excerpt(index, criterion)
    if not sentences:
        return None
    worst, best = min(criterion.levels), max(criterion.levels)
    odds = float(models.entail([(text, hypotheses(criterion).statement)])[0])
    ends = [criterion.levels[worst], criterion.levels[best]]
    if all(map(describes, ends)):
        low, high = models.entail([(text, anchor) for anchor in ends])
        odds = (odds + float(high - low)) / 2
    share = 1 / (1 + math.exp(-odds / _SOFTNESS))
    score = round(worst + share * (best - worst))
    state = State.SUFFICIENT if score >= criterion.sufficient_at else State.WEAK
    return Finding(state, sentences[:2], f"Placed {share:.0%} of the way up the scale.", score)
