"""Exactly what one assessment is given, by reference, and the requests that follow from it."""

from collections.abc import Iterable, Iterator, Sequence

from onrecord.frozen import Stored
from onrecord.policy.evidence import Item
from onrecord.policy.requests import Passage, Setup, Span
from onrecord.policy.verdicts import Flaw


class Plan(Stored):
    """The part of a snapshot that the policy decides."""

    number: int
    evidence: tuple[tuple[int, int], ...]
    """Inclusive ranges of evidence numbers. A list would make the record grow quadratically."""
    calls: tuple[tuple[str, ...], ...]
    """The criteria of each model call."""
    checks: tuple[str, ...] = ()
    """The criteria that need no model."""
    attempts: int
    """How often each call may be tried. Zero means that the budget does not cover the calls."""
    tokens: int | None = None
    """The most that each call may use."""
    flaws: dict[str, Flaw] = {}
    """What a repair is to put right."""
    heard: tuple[str, ...] = ()
    """The respondent's newest messages. The first call also says what they do."""
    second_look: bool = False
    """Each call judges again one `negative` that would reject someone."""

    @property
    def evidence_ids(self) -> Iterator[str]:
        return (f"e{n}" for first, last in self.evidence for n in range(first, last + 1))


class Snapshot(Stored):
    plan: Plan
    setup: Setup
    excerpts: dict[int, tuple[Span, ...]] = {}
    """For each call that the evidence did not fit into whole, the parts that it was given."""


def as_ranges(numbers: Iterable[int]) -> tuple[tuple[int, int], ...]:
    ranges: list[tuple[int, int]] = []
    for number in numbers:
        if ranges and ranges[-1][1] == number - 1:
            ranges[-1] = (ranges[-1][0], number)
        else:
            ranges.append((number, number))
    return tuple(ranges)


def passages(items: Sequence[Item], excerpts: Sequence[Span] | None = None) -> tuple[Passage, ...]:
    if excerpts is None:
        return tuple(_passage(item, 0, len(item.content.text)) for item in items)
    by_id = {item.id: item for item in items}
    return tuple(_passage(by_id[span.evidence], span.start, span.end) for span in excerpts)


def _passage(item: Item, start: int, end: int) -> Passage:
    return Passage(
        evidence=item.id,
        kind=item.submission.kind,
        name=item.submission.name,
        text=item.content.text[start:end],
        start=start,
        whole=end - start == len(item.content.text),
        asked=item.submission.asked,
        criterion=item.submission.criterion,
        context=item.content.context,
    )
