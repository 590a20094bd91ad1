"""What each snapshot gave its assessor, and that evidence cut up for highlighting."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from onrecord.cases.case_record import CaseRecord
from onrecord.errors import NotFoundError
from onrecord.frozen import Frozen
from onrecord.policy.events import Assessed, Snapshotted
from onrecord.policy.evidence import EvidenceKind, Item
from onrecord.policy.requests import Span
from onrecord.policy.snapshots import Snapshot, as_ranges
from onrecord.policy.state import CaseState
from onrecord.policy.verdicts import Exchange, Flaw, Usage, Verdict

_MAX_RANGES = 6


class Call(Frozen):
    criteria: tuple[str, ...]
    excerpts: tuple[Span, ...] | None
    """The parts that this call was given. `None` means all of the evidence."""


class Given(Frozen):
    """One snapshot, without its text."""

    number: int
    entry: int
    at: datetime
    model: str
    prompt: str
    settings: dict[str, str | int]
    evidence: tuple[str, ...]
    calls: tuple[Call, ...]
    checks: tuple[str, ...]
    """The criteria that code decided, from all of the evidence."""
    repairs: dict[str, Flaw]
    """What was wrong with the last reply, if this snapshot is its one repair."""
    usage: Usage | None
    """`None` until the assessment is sealed."""
    second_look: bool = False
    """Whether it judged again a `negative` that would have rejected someone."""
    exchanges: tuple[Exchange, ...] = ()
    """Each request's digest and the provider's id for it. Raw replies stay in the record."""

    @property
    def held(self) -> str:
        """Its evidence as ranges. A list in each snapshot would grow with the square of a case."""
        ranges = as_ranges(int(id[1:]) for id in self.evidence)
        spans = (f"e{a}" if a == b else f"e{a} to e{b}" for a, b in ranges)
        return ", ".join(spans) if len(ranges) <= _MAX_RANGES else _counted(self.evidence)

    @property
    def excerpts(self) -> list[Span] | None:
        """The parts that any call was given. `None` means all of the evidence."""
        if not self.calls or any(call.excerpts is None for call in self.calls):
            return None
        return [span for call in self.calls for span in call.excerpts or ()]


class Segment(Frozen):
    start: int
    end: int
    text: str
    criteria: tuple[str, ...]
    """Those whose verdicts quote this text."""
    given: bool
    """False for a part of long evidence that no model call was given."""


class SeenItem(Frozen):
    id: str
    kind: EvidenceKind
    name: str
    internal: bool
    flags: tuple[str, ...]
    asked: str | None
    """The question that this answers."""
    segments: tuple[Segment, ...]
    """Joined, they are the item's text."""


class Seen(Frozen):
    case: str
    snapshot: Given
    items: tuple[SeenItem, ...]
    verdicts: dict[str, Verdict]
    """Those in force after this snapshot's assessment. The segments mark their quotes."""


@dataclass(frozen=True)
class Assessment:
    """A snapshot, and the state that its assessment left."""

    snapshot: Snapshot
    given: Given
    state: CaseState


def assessments(record: CaseRecord) -> Iterator[Assessment]:
    latest = None
    for moment in record.moments():
        event = moment.event
        if isinstance(event, Snapshotted):
            if latest:
                yield latest
            latest = Assessment(event.snapshot, _given(event, moment.entry.sequence), moment.after)
        elif isinstance(event, Assessed) and latest:
            sent = tuple(each.model_copy(update={"reply": None}) for each in event.exchanges)
            given = latest.given.model_copy(update={"usage": event.usage, "exchanges": sent})
            latest = Assessment(latest.snapshot, given, moment.after)
    if latest:
        yield latest


def assessment(record: CaseRecord, number: int | None = None) -> Assessment:
    """By default, the last."""
    if record.state.plan is None:
        raise NotFoundError(f"{record.case} has no snapshot: no evidence has been assessed")
    last = record.state.plan.number
    for each in assessments(record):
        if each.given.number == (last if number is None else number):
            return each
    known = "its only snapshot is 1" if last == 1 else f"its snapshots are 1 to {last}"
    raise NotFoundError(f"{record.case} has no snapshot {number}; {known}")


def seen(record: CaseRecord, snapshot_number: int | None = None) -> Seen:
    """The evidence exactly as one snapshot gave it. By default, the last."""
    then = assessment(record, snapshot_number)
    verdicts, excerpts = then.state.verdicts, then.given.excerpts
    items = tuple(marked(item, verdicts, excerpts) for item in record.seen(then.snapshot.plan))
    return Seen(case=record.case, snapshot=then.given, items=items, verdicts=verdicts)


def marked(
    item: Item, verdicts: Mapping[str, Verdict], excerpts: Iterable[Span] | None = None
) -> SeenItem:
    text = item.content.text
    spans: list[tuple[int, int, str | None]] = [
        (quote.start, quote.end, criterion)
        for criterion, verdict in verdicts.items()
        for quote in verdict.quotes
        if quote.evidence == item.id
    ]
    if excerpts is None:
        spans.append((0, len(text), None))
    else:
        spans += [(span.start, span.end, None) for span in excerpts if span.evidence == item.id]
    submission = item.submission
    return SeenItem(
        id=item.id,
        kind=submission.kind,
        name=submission.name,
        internal=submission.internal,
        flags=submission.flags,
        asked=submission.asked,
        segments=tuple(_segments(text, spans)),
    )


def _segments(text: str, spans: Iterable[tuple[int, int, str | None]]) -> Iterator[Segment]:
    """Cuts wherever a span begins or ends. A span with no criterion is a part that was given."""
    changes = defaultdict[int, Counter[str | None]](Counter)
    for start, end, label in spans:
        if 0 <= start < end <= len(text):
            changes[start][label] += 1
            changes[end][label] -= 1
    active = Counter[str | None]()
    for start, end in pairwise(sorted({0, len(text), *changes})):
        active += changes[start]  # Adding drops the labels whose count reaches zero.
        criteria = tuple(sorted(label for label in active if label is not None))
        yield Segment(
            start=start, end=end, text=text[start:end], criteria=criteria, given=None in active
        )


def _given(event: Snapshotted, entry: int) -> Given:
    plan, setup, excerpts = event.snapshot.plan, event.snapshot.setup, event.snapshot.excerpts
    return Given(
        number=plan.number,
        entry=entry,
        at=event.at,
        model=setup.model,
        prompt=setup.prompt,
        settings=setup.settings,
        evidence=tuple(plan.evidence_ids),
        calls=tuple(
            Call(criteria=criteria, excerpts=excerpts.get(call))
            for call, criteria in enumerate(plan.calls)
        ),
        checks=plan.checks,
        repairs=plan.flaws,
        usage=None,
        second_look=plan.second_look,
    )


def _counted(ids: tuple[str, ...]) -> str:
    return f"{len(ids)} of the items from {ids[0]} to {ids[-1]}"
