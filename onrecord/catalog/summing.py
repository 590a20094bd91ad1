"""From running totals to `Stats`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time
from math import fsum
from typing import get_args

from sqlalchemy import Connection

from onrecord.catalog import rollups, stats
from onrecord.catalog.counting import HASTY_SECONDS, Metric, Tally, day_of, middle_of
from onrecord.errors import InputError
from onrecord.policy.receipts import Decision, Outcome
from onrecord.policy.views import Status

DEFAULT_DAYS = 30
MAX_DAYS = 366
RUBBER_STAMP_PERCENT = 98

_Sums = Mapping[Metric, Counter[str]]
_Prices = Mapping[str, tuple[float, float]]
_PLOTTED: tuple[Metric, ...] = (
    *("opened", "closed", "receipt", "approval"),
    *("calls", "input_tokens", "output_tokens"),
)


def gather(
    connection: Connection,
    prices: _Prices,
    rubric: str | None,
    since: datetime | None,
    now: datetime,
) -> stats.Stats:
    if since and (since.tzinfo is None or not 1 < since.year < 9999):
        raise InputError("since must be a time with a zone, such as 2026-01-31T00:00:00Z")
    first, today = day_of(since) if since else None, day_of(now)
    plotted = range(max(first or today - DEFAULT_DAYS + 1, today - MAX_DAYS + 1), today + 1)
    sums = rollups.summed(connection, get_args(Metric), rubric, first)
    daily = rollups.daily(connection, _PLOTTED, rubric, plotted.start)
    receipts, models, approvals = sums["receipt"], _models(sums, prices), _approvals(sums)
    return stats.Stats(
        rubric=rubric,
        since=datetime.combine(date.fromordinal(first), time(), UTC) if first else None,
        cases=stats.CaseCounts(
            total=sums["opened"].total(),
            by_status={each: sums["status"][each] for each in get_args(Status)},
            by_outcome={each: sums["outcome"][each] for each in get_args(Outcome)},
            by_decision={each: sums["decision"][each] for each in get_args(Decision)},
            stalled=sums["stalled"].total(),
        ),
        decisions=receipts.total(),
        pinned=receipts["pinned/valid"],
        by_rule=receipts["rule/valid"],
        selections=_selections(receipts),
        model_selections=_selections(receipts, by="model/"),
        selector_latency=stats.Latency(
            calls=sums["selector_seconds"].total(),
            median_seconds=_percentile(sums["selector_seconds"], 50),
            p95_seconds=_percentile(sums["selector_seconds"], 95),
        ),
        model_calls=sums["calls"].total(),
        tokens=sums["input_tokens"].total() + sums["output_tokens"].total(),
        cost=_cost(models),
        models=models,
        unpriced=tuple(each.model for each in models if each.cost is None),
        approvals=approvals,
        rejections=stats.Rejections(
            total=sums["rejection"].total(),
            awaiting=sums["rejection"]["awaiting"],
            confirmed=sums["rejection"]["confirmed"],
            overridden=sums["rejection"]["overridden"],
            superseded=sums["rejection"]["superseded"],
        ),
        failed_sends=sums["failed_sends"].total(),
        failed_actions=sums["failed_actions"].total(),
        warnings=tuple(_warnings(approvals)),
        days=tuple(_days(daily, plotted, prices)),
    )


def _rate(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _percentile(buckets: Counter[str], percent: int) -> float | None:
    """By nearest rank, so the median of an even number is the lower of the middle two."""
    seen, total = 0, buckets.total()
    for bucket in sorted(buckets, key=int):
        seen += buckets[bucket]
        if 100 * seen >= percent * total:
            return middle_of(int(bucket))
    return None


def _selections(receipts: Counter[str], by: str = "") -> stats.Selections:
    causes = Counter[str]()
    for label, amount in sorted(receipts.items()):
        # "rule/stale" is among them: the fallback for a pick that went stale before dispatch.
        if label.startswith(by) and label not in ("pinned/valid", "rule/valid"):
            causes[label.partition("/")[2]] += amount
    total, valid = causes.total(), causes.pop("valid", 0)
    return stats.Selections(
        total=total,
        valid=valid,
        abstentions=causes["abstained"],
        fallbacks=total - valid,
        fallbacks_by_cause=dict(causes),
        valid_rate=_rate(valid, total),
        abstention_rate=_rate(causes["abstained"], total),
        fallback_rate=_rate(total - valid, total),
    )


def _models(sums: _Sums, prices: _Prices) -> tuple[stats.ModelUse, ...]:
    uses = []
    for model in sorted({*sums["calls"], *sums["input_tokens"], *sums["output_tokens"]}):
        read, written = sums["input_tokens"][model], sums["output_tokens"][model]
        price = prices.get(model, (0, 0) if model.partition(":")[0] == "local" else None)
        uses.append(
            stats.ModelUse(
                model=model,
                calls=sums["calls"][model],
                input_tokens=read,
                cached_tokens=sums["cached_tokens"][model],
                output_tokens=written,
                cost=(read * price[0] + written * price[1]) / 1e6 if price else None,
            )
        )
    return tuple(uses)


def _cost(models: tuple[stats.ModelUse, ...]) -> float | None:
    known = [each.cost for each in models if each.cost is not None]
    return fsum(known) if len(known) == len(models) else None


def _approvals(sums: _Sums) -> stats.Approvals:
    count = sums["approval"]
    return stats.Approvals(
        requested=count["requested"],
        approved=count["approved"],
        denied=count["denied"],
        expired=count["expired"],
        overtaken=count["overtaken"],
        approved_share=_rate(count["approved"], count["approved"] + count["denied"]),
        median_seconds_to_approve=_percentile(sums["approval_seconds"], 50),
    )


def _warnings(approvals: stats.Approvals) -> Iterator[str]:
    median, reviewed = approvals.median_seconds_to_approve, approvals.approved + approvals.denied
    if median is not None and median < HASTY_SECONDS:
        yield (
            f"The median time to approve is under {HASTY_SECONDS} seconds (about {median:.2g}). "
            "Approvers may not be reading what they approve."
        )
    if 100 * approvals.approved > RUBBER_STAMP_PERCENT * reviewed:
        yield (
            f"Over {RUBBER_STAMP_PERCENT}% of reviewed actions were approved "
            f"({approvals.approved:,} of {reviewed:,}). Approval may have become a formality."
        )


def _days(daily: Tally, days: range, prices: _Prices) -> Iterator[stats.Day]:
    by_day = defaultdict[int, dict[Metric, Counter[str]]](lambda: defaultdict(Counter))
    for (metric, day, label), amount in daily.items():
        by_day[day][metric][label] = amount
    for day in days:
        sums = by_day[day]
        selections = _selections(sums["receipt"])
        yield stats.Day(
            day=date.fromordinal(day),
            opened=sums["opened"].total(),
            closed=sums["closed"].total(),
            selections=selections.total,
            abstentions=selections.abstentions,
            fallbacks=selections.fallbacks,
            approvals_requested=sums["approval"]["requested"],
            approved=sums["approval"]["approved"],
            denied=sums["approval"]["denied"],
            model_calls=sums["calls"].total(),
            tokens=sums["input_tokens"].total() + sums["output_tokens"].total(),
            cost=_cost(_models(sums, prices)),
        )
