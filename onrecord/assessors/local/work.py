"""The local model as a judge: it reads the work and not the request, and says what it cannot do."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from onrecord.assessors.local.findings import Finding
from onrecord.assessors.local.reader import Reader
from onrecord.assessors.local.search import Index
from onrecord.assessors.local.sentences import Sentence
from onrecord.rubrics.schema import Criterion, State

_WORK, _CONTEXT = 600, 300
_NEEDS_CONTEXT = re.compile(r"\b(?:request|question|prompt|instructions?|asked|source)\b", re.I)
_SPEAKER = re.compile(r"^(system|developer|note|user|assistant|tool|function): ", re.MULTILINE)
_FORBIDS = re.compile(
    r"\b(?:not|never|no|nothing|without|avoids?|refrains?|free of|free from)\b|n['’]t\b", re.I
)
_INSTEAD = "Use a hosted model for this criterion, or calibrate on rated examples."
_QUALITY = (
    "The local model can tell whether something was said, but not how good or how right it is."
)
_ABSENCE = "The local model can tell that something was said, but not that it never was."
_TOO_LONG = "The local model read the likeliest sentences, and the work is too long to rule it out."
_READ_WHOLE = 200
"""Sentences. In a longer work, finding nothing among the few that are tested says too little."""


def judge(reader: Reader, index: Index, criterion: Criterion, kind: str) -> Finding | None:
    """`None` if the work does not say it and there are no levels. The policy scores that."""
    if kind == "quality":
        return _abstain(_QUALITY)
    if not criterion.scored:  # It earns nothing, and may be about anybody's words.
        return reader.read([[sentence for _, sentence in spoken(index.sentences)]])
    work = [sentence for speaker, sentence in spoken(index.sentences) if speaker == "assistant"]
    found = reader.read([work]) if work else None
    if _FORBIDS.search(criterion.text):
        # One sentence can break a prohibition, and none can show that it was kept.
        return found if found and found.state is State.NEGATIVE else _abstain(_ABSENCE)
    # "I don't have that" is part of the work, and does not excuse it.
    if found and found.state not in (State.UNAVAILABLE, State.DECLINED):
        return found
    if len(work) > _READ_WHOLE:
        return _abstain(_TOO_LONG)
    if not (work and criterion.levels):
        return None
    return Finding(State.WEAK, (work[0],), "The work does not say it.", min(criterion.levels))


def _abstain(reason: str) -> Finding:
    return Finding(State.UNASSESSED, (), f"{reason} {_INSTEAD}")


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
