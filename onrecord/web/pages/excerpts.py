"""Cuts marked evidence down to what one page can hold."""

from collections.abc import Iterator, Sequence

from onrecord.lookback.seeing import Segment

WHOLE = 6000
"""Characters. An item up to this long is shown whole beside a decision."""
PAGE = 50_000
_AROUND = 400
_MOST_SHOWN = 20_000


def between(segments: Sequence[Segment], start: int, end: int) -> list[Segment]:
    return [
        each.model_copy(
            update={
                "start": max(start, each.start),
                "end": min(end, each.end),
                "text": each.text[max(0, start - each.start) : end - each.start],
            }
        )
        for each in segments
        if each.start < end and each.end > start
    ]


def around_quotes(segments: Sequence[Segment]) -> Iterator[list[Segment] | range]:
    """The beginning and each quote with its surroundings. A range stands for what is left out."""
    length = segments[-1].end if segments else 0
    wanted = [(0, length if length <= WHOLE else 2 * _AROUND)]
    wanted += [(each.start - _AROUND, each.end + _AROUND) for each in segments if each.criteria]
    merged = [wanted[0]]
    for start, end in wanted[1:]:
        if start <= merged[-1][1] + _AROUND:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    reached, room = 0, _MOST_SHOWN
    for start, end in merged:
        if room <= 0:
            break
        if start > reached:
            yield range(reached, start)
        reached = min(end, length, start + room)
        room -= reached - start
        yield between(segments, start, reached)
    if reached < length:
        yield range(reached, length)
