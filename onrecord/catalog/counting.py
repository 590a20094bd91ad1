"""What each event, and each case's present standing, adds to the statistics. Pure."""

import math
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from onrecord.catalog.rows import CaseRow
from onrecord.policy import events
from onrecord.policy.messages import Review
from onrecord.policy.verdicts import Usage

Metric = Literal[
    "opened",  # By rubric digest.
    "closed",
    "status",
    "outcome",
    "decision",
    "stalled",
    "rejection",  # Awaiting, confirmed, overridden or superseded.
    "receipt",  # By selector/validation.
    "selector_seconds",  # By bucket.
    "approval",  # Requested, or how the request ended.
    "approval_seconds",  # By bucket.
    "calls",  # These four by model.
    "input_tokens",
    "cached_tokens",
    "output_tokens",
    "failed_sends",
    "failed_actions",
]
Tally = Counter[tuple[Metric, int, str]]
"""Amounts by metric, day and label."""

HASTY_SECONDS = 10
_BUCKET_RATIO = 1.1


class Unreviewed(NamedTuple):
    """The request for approval that nobody has answered."""

    receipt: str
    since: datetime


def day_of(at: datetime) -> int:
    return at.astimezone(UTC).toordinal()


def bucket_of(seconds: float) -> int:
    """Bucket 0 begins at `HASTY_SECONDS`, so the warning's threshold is exact."""
    return math.floor(math.log(max(seconds, 0.001) / HASTY_SECONDS, _BUCKET_RATIO))


def middle_of(bucket: int) -> float:
    """Within 5% of every duration in the bucket, in three significant digits."""
    return float(f"{HASTY_SECONDS * _BUCKET_RATIO ** (bucket + 0.5):.3g}")


def count_standing(tally: Tally, row: CaseRow, sign: int) -> None:
    opened = day_of(row.opened_at)
    tally["opened", opened, row.digest] += sign
    tally["status", opened, row.status] += sign
    if row.stalled:
        tally["stalled", opened, ""] += sign
    if row.failed_actions:
        tally["failed_actions", opened, ""] += sign * row.failed_actions
    if row.outcome:
        tally["outcome", opened, row.outcome] += sign
    if row.decision:
        tally["decision", opened, row.decision] += sign
    if row.closed_at:
        closed = day_of(row.closed_at)
        tally["closed", closed, ""] += sign
        if row.original_decision == "reject" and not row.rehearsal:
            review = "confirmed" if row.decision == "reject" else "overridden"
            review = "superseded" if row.superseded_by else review
            tally["rejection", closed, "awaiting" if row.needs_confirmation else review] += sign


def count_events(
    tally: Tally, terms: events.Terms, new: Iterable[events.Event], unreviewed: Unreviewed | None
) -> Unreviewed | None:
    """Carries on from where an earlier call stopped, given what that call returned."""
    for event in new:
        day = day_of(event.at)
        match event:
            case events.Assessed():
                _count_usage(tally, day, terms.model, event.usage)
            case events.Picked():
                _count_usage(tally, day, terms.selector or terms.model, event.pick.usage)
                if event.seconds:  # A call that a crash cut short was not timed.
                    tally["selector_seconds", day, str(bucket_of(event.seconds))] += 1
            case events.Decided(receipt=receipt):
                tally["receipt", day, f"{receipt.selector}/{receipt.validation}"] += 1
                if unreviewed:
                    tally["approval", day, "overtaken"] += 1
                unreviewed = Unreviewed(receipt.id, event.at) if receipt.needs_approval else None
                if unreviewed:
                    tally["approval", day, "requested"] += 1
            case events.Received() if unreviewed:
                review = event.message.body
                if isinstance(review, Review) and review.receipt == unreviewed.receipt:
                    tally["approval", day, "approved" if review.approved else "denied"] += 1
                    if review.approved:
                        seconds = (event.at - unreviewed.since).total_seconds()
                        tally["approval_seconds", day, str(bucket_of(seconds))] += 1
                    unreviewed = None
            case events.Observed() if unreviewed and event.receipt == unreviewed.receipt:
                tally["approval", day, "expired" if event.result == "expired" else "overtaken"] += 1
                unreviewed = None
    return unreviewed


def _count_usage(tally: Tally, day: int, model: str, usage: Usage) -> None:
    tally["calls", day, model] += usage.calls
    tally["input_tokens", day, model] += usage.input_tokens
    tally["cached_tokens", day, model] += usage.cached_tokens
    tally["output_tokens", day, model] += usage.output_tokens
