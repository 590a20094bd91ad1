"""Looks for each quote of a record at its place in the snapshot that it was taken from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from onrecord.cases.case_record import CaseRecord
from onrecord.policy.events import Assessed, Snapshotted
from onrecord.policy.requests import Span
from onrecord.policy.snapshots import Snapshot
from onrecord.policy.verdicts import Quote
from onrecord.record.verification import Problem
from onrecord.rubrics.schema import State

_NEED_NO_QUOTE = (State.NOT_OBSERVED, State.UNASSESSED)


@dataclass(frozen=True, slots=True)
class _Claim:
    entry: int
    subject: str
    quotes: Sequence[Quote]
    snapshot: Snapshot | None
    excerpts: Sequence[Span] | None


def check_quotes(record: CaseRecord) -> tuple[int, list[Problem]]:
    """How many were looked for, and what is wrong. It runs no rule of any policy."""
    count, problems = 0, []
    for claim in _claims(record):
        count += len(claim.quotes)
        if not claim.quotes:
            flaw = "quotes nothing"
        elif not all(_is_there(record, claim, quote) for quote in claim.quotes):
            flaw = "quotes words that are not at that place in its snapshot"
        else:
            continue
        message = f"entry {claim.entry} holds {claim.subject}, which {flaw}"
        problems.append(Problem(entry=claim.entry, message=message))
    return count, problems


def _claims(record: CaseRecord) -> Iterator[_Claim]:
    snapshot = None
    for head, event in record.events:
        if isinstance(event, Snapshotted):
            snapshot = event.snapshot
        elif isinstance(event, Assessed):
            for act in event.acts or ():
                yield _Claim(head.sequence, "a reading of a message", [act.quote], snapshot, None)
            for id, verdict in event.verdicts.items():
                if verdict.quotes or verdict.state not in _NEED_NO_QUOTE:
                    subject, excerpts = f"a verdict on {id[:100]!r}", _excerpts(snapshot, id)
                    yield _Claim(head.sequence, subject, verdict.quotes, snapshot, excerpts)


def _excerpts(snapshot: Snapshot | None, criterion: str) -> Sequence[Span] | None:
    calls = enumerate(snapshot.plan.calls if snapshot else ())
    call = next((number for number, criteria in calls if criterion in criteria), None)
    return snapshot.excerpts.get(call) if snapshot and call is not None else None


def _is_there(record: CaseRecord, claim: _Claim, quote: Quote) -> bool:
    number = int(quote.evidence[1:]) if quote.evidence[1:].isdecimal() else 0
    ranges = claim.snapshot.plan.evidence if claim.snapshot else ()
    if not any(first <= number <= last for first, last in ranges):
        return False
    if claim.excerpts is not None and not any(
        span.evidence == quote.evidence and span.start <= quote.start and quote.end <= span.end
        for span in claim.excerpts
    ):
        return False
    text = record.item(quote.evidence).content.text
    return 0 <= quote.start < quote.end <= len(text) and text[quote.start : quote.end] == quote.text
