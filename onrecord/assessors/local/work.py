"""Tells the work that a judge is given from the request that led to it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from onrecord.assessors.local.search import Index
from onrecord.assessors.local.sentences import Sentence
from onrecord.rubrics.schema import Criterion

_WORK, _CONTEXT = 600, 300
_NEEDS_CONTEXT = re.compile(r"\b(?:request|question|prompt|instructions?|asked|source)\b", re.I)
_SPEAKER = re.compile(r"^(system|developer|user|assistant|tool): ", re.MULTILINE)


def excerpt(index: Index, criterion: Criterion) -> tuple[str, tuple[Sentence, ...]]:
    """As much of the work as the model can read, and its sentences, the most relevant first."""
    turns = list(spoken(index.sentences))
    ranked = sorted(zip(turns, index.relevance(criterion), strict=True), key=lambda e: -e[1])
    work = [sentence for (speaker, sentence), _ in ranked if speaker == "assistant"]
    chosen: list[Sentence] = []
    for sentence in work:
        if sum(len(each.text) for each in (*chosen, sentence)) <= _WORK:
            chosen.append(sentence)
    text = " ".join(each.text for each in sorted(chosen, key=lambda each: each.start))
    context = " ".join(each.text for speaker, each in turns if speaker == "user")
    if context and _NEEDS_CONTEXT.search(criterion.text):
        text = f"Request: {context[-_CONTEXT:]} Reply: {text}"
    return text, tuple(chosen)


def spoken(sentences: Sequence[Sentence]) -> Iterator[tuple[str, Sentence]]:
    """The first item is the work and the rest are the request, unless the first is a transcript."""
    first = sentences[0].passage if sentences and sentences[0].turn == 0 else None
    marks = list(_SPEAKER.finditer(first.text)) if first and _SPEAKER.match(first.text) else []
    if not any(mark[1] == "assistant" for mark in marks):
        marks = []
    for each in sentences:
        if each.turn > 0 or not marks:
            yield "user" if each.turn > 0 else "assistant", each
            continue
        at = each.start - each.passage.start
        mark = marks[bisect_right(marks, at, key=re.Match.start) - 1]
        label = len(mark[0]) if at == mark.start() and len(each.text) > len(mark[0]) else 0
        yield mark[1], replace(each, start=each.start + label, text=each.text[label:])
