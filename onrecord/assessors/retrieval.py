"""Chooses what a model is given when the evidence is longer than its context.

Answers are kept whole first. The rest is cut into paragraph-sized chunks, each criterion ranks
them by BM25, and the criterion that has had the least room so far takes the next one.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from onrecord.assessors.bm25 import Index
from onrecord.policy.requests import Passage, Span
from onrecord.rubrics.schema import Criterion

_LONGEST_CHUNK, _SHORTEST_CHUNK = 1200, 200
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


class _Chunk(NamedTuple):
    passage: int
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start


def retrieve(
    criteria: Sequence[Criterion], passages: Sequence[Passage], room: int
) -> tuple[Span, ...] | None:
    """`None` if everything fits in `room` characters, and otherwise the spans to give."""
    if sum(len(passage.text) for passage in passages) <= room:
        return None

    # Newest first, since corrections come last. Pasted answers must not crowd out every document.
    documents = sum(len(each.text) for each in passages if each.kind != "answer")
    for_answers = room - min(documents, room // 4)
    whole: dict[int, _Chunk] = {}
    for index, passage in reversed(list(enumerate(passages))):
        if passage.kind == "answer" and len(passage.text) <= for_answers:
            whole[index] = _Chunk(index, 0, len(passage.text))
            for_answers -= len(passage.text)
    room -= sum(chunk.size for chunk in whole.values())

    share = room // max(1, len(criteria))
    size = max(1, min(room, _LONGEST_CHUNK, max(_SHORTEST_CHUNK, share // 2)))
    chunks = [
        _Chunk(index, start, end)
        for index, passage in enumerate(passages)
        if index not in whole and room > 0
        for start, end in _cut(passage.text, size)
    ]
    chosen = _share_out(_rank(criteria, passages, chunks), chunks, room)
    return _merge([*whole.values(), *chosen], passages)


def _cut(text: str, size: int) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        end = min(start + size, len(text))
        for mark in _BREAKS if end < len(text) else ():
            if (at := text.rfind(mark, start + size // 3, end)) >= 0:
                end = at + len(mark)
                break
        yield start, end
        start = end


@lru_cache(maxsize=1)
def _index(texts: tuple[str, ...], chunks: tuple[_Chunk, ...]) -> Index:
    """Kept, because isolated calls search the same evidence once for each criterion."""
    return Index(texts[passage][start:end] for passage, start, end in chunks)


def _rank(
    criteria: Sequence[Criterion], passages: Sequence[Passage], chunks: Sequence[_Chunk]
) -> list[Iterator[int]]:
    """For each criterion, the chunks that speak to it, best first."""
    index = _index(tuple(passage.text for passage in passages), tuple(chunks))
    openings: dict[str | None, list[int]] = defaultdict(list)
    for number, chunk in enumerate(chunks):
        if chunk.start == 0:
            openings[passages[chunk.passage].criterion].append(number)

    rankings: list[Iterator[int]] = []
    for each in criteria:
        best = index.rank(
            " ".join([each.id, each.text, each.question or "", *each.levels.values()])
        )
        # What was fetched or said for this very criterion matters even if it shares no word.
        rankings.append(chain(best[:1], reversed(openings[each.id]), best[1:]))
    return rankings


def _share_out(rankings: list[Iterator[int]], chunks: Sequence[_Chunk], room: int) -> list[_Chunk]:
    taken: set[int] = set()
    turns = [(0, criterion) for criterion in range(len(rankings))]
    while turns:
        used, criterion = heapq.heappop(turns)
        for index in rankings[criterion]:
            if index not in taken and chunks[index].size <= room:
                taken.add(index)
                room -= chunks[index].size
                heapq.heappush(turns, (used + chunks[index].size, criterion))
                break
    # Words miss paraphrases and other languages, so spare room goes to each item from its top.
    for index in sorted(range(len(chunks)), key=lambda each: chunks[each].start):
        if index not in taken and chunks[index].size <= room:
            taken.add(index)
            room -= chunks[index].size
    return [chunks[index] for index in taken]


def _merge(chunks: Sequence[_Chunk], passages: Sequence[Passage]) -> tuple[Span, ...]:
    merged: list[_Chunk] = []
    for chunk in sorted(chunks):
        if merged and (merged[-1].passage, merged[-1].end) == (chunk.passage, chunk.start):
            merged[-1] = merged[-1]._replace(end=chunk.end)
        else:
            merged.append(chunk)
    return tuple(
        Span(
            evidence=passages[index].evidence,
            start=passages[index].start + start,
            end=passages[index].start + end,
        )
        for index, start, end in merged
    )
