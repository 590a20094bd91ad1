"""Chooses what a model is given when the evidence is longer than its context.

Answers are kept whole first. The rest is cut into paragraph-sized chunks, each criterion ranks
them by BM25, and the criterion that has had the least room so far takes the next one.
"""

import heapq
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from onrecord.policy.requests import Passage, Span
from onrecord.rubrics.schema import Criterion

_LONGEST_CHUNK, _SHORTEST_CHUNK = 1200, 200
_BREAKS = ("\n\n", "\n", ". ", "。", " ")
_K1, _B = 1.2, 0.75
# Five letters stand in for a stemmer in any language. Unspaced scripts count by the character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\w--[{_UNSPACED}]]"
_TERM = regex.compile(rf"(?V1)[{_UNSPACED}]|(?<!{_LETTER}){_LETTER}{{1,5}}")
_ASCII_SPACES = {code: " " for code in range(128) if not chr(code).isalnum()}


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


def _terms(text: str) -> list[str]:
    if text.isascii():  # The same terms, several times sooner.
        return [word[:5] for word in text.lower().translate(_ASCII_SPACES).split()]
    return _TERM.findall(unicodedata.normalize("NFKC", text).casefold().replace("_", " "))


def _rank(
    criteria: Sequence[Criterion], passages: Sequence[Passage], chunks: Sequence[_Chunk]
) -> list[Iterator[int]]:
    """For each criterion, the chunks that speak to it, best first."""
    queries = [
        sorted(set(_terms(" ".join([c.id, c.text, c.question or "", *c.levels.values()]))))
        for c in criteria
    ]
    wanted = set().union(*queries)
    mean_size = sum(chunk.size for chunk in chunks) / max(1, len(chunks))
    weights: dict[str, dict[int, float]] = defaultdict(dict)
    about: dict[str | None, list[int]] = defaultdict(list)
    for index, chunk in enumerate(chunks):
        passage = passages[chunk.passage]
        if chunk.start == 0:
            about[passage.criterion].append(index)
        counts = Counter(filter(wanted.__contains__, _terms(passage.text[chunk.start : chunk.end])))
        damping = _K1 * (1 - _B + _B * chunk.size / mean_size)
        for term, count in counts.items():
            weights[term][index] = count / (count + damping)

    rankings: list[Iterator[int]] = []
    for criterion, query in zip(criteria, queries, strict=True):
        scores: dict[int, float] = defaultdict(float)
        for term in query:
            found = weights[term]
            rarity = math.log(1 + (len(chunks) - len(found) + 0.5) / (len(found) + 0.5))
            for index, weight in found.items():
                scores[index] += rarity * weight
        # What was fetched or said for this very criterion matters even if it shares no word.
        best = sorted(scores, key=scores.__getitem__, reverse=True)
        rankings.append(iter([*best[:1], *reversed(about[criterion.id]), *best[1:]]))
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
