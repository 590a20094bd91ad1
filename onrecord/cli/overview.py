"""Many cases in the terminal: the list, and the statistics."""

from collections.abc import Iterator, Mapping, Sequence

from onrecord.catalog.rows import CaseRow, FailedSend
from onrecord.catalog.stats import Selections, Stats
from onrecord.cli.running import say, warn

_NOTHING = "-"


def show_cases(rows: Sequence[CaseRow]) -> None:
    """One unbroken line a case, however narrow the terminal, so ids can be copied and piped."""
    if not rows:
        say("No cases.")
        return
    lines = [("CASE", "OPENED (UTC)", "RUBRIC", "SCORE", "STATUS"), *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("  ".join(map(str.ljust, line, widths)).rstrip())


def show_stats(stats: Stats, failed: Sequence[FailedSend]) -> None:
    period = f"since {stats.since:%Y-%m-%d} (UTC)" if stats.since else "all time"
    say(f"{stats.rubric or 'All rubrics'}, {period}\n")
    for label, value in _figures(stats):
        say(f"{label:<24}{value}")
    if failed:
        say("\nThe latest failed sends. `onrecord resend CASE` tries again.")
    for send in failed:
        say(f"{send.case}  {send.at:%Y-%m-%d %H:%M}  {send.kind}: {send.problem or send.channel}")
    for warning in stats.warnings:
        warn(warning)


def _cells(row: CaseRow) -> tuple[str, str, str, str, str]:
    notes = (
        row.outcome or row.status.replace("_", " "),
        row.decision,
        "needs confirmation" if row.needs_confirmation else None,
        f"{row.gap_count} gap{'s' * (row.gap_count > 1)}"
        if row.outcome and row.gap_count
        else None,
        "action failed" if row.failed_actions else None,
        "raised" if row.unattended else None,
        "stalled" if row.stalled else None,
        "taken over" if row.taken_over and not row.outcome else None,
        "legal hold" if row.held else None,
    )
    score = _NOTHING if row.score is None else f"{row.score:.2f} ({row.coverage:.0%} covered)"
    opened = f"{row.opened_at:%Y-%m-%d %H:%M}"
    return row.case, opened, row.rubric, score, ", ".join(filter(None, notes))


def _figures(stats: Stats) -> Iterator[tuple[str, str]]:
    cases, latency, approvals = stats.cases, stats.selector_latency, stats.approvals
    yield "Cases", _split(cases.total, cases.by_status)
    yield "  Outcomes", _parts(cases.by_outcome) or _NOTHING
    yield "  Stalled", f"{cases.stalled:,}"
    kinds = {"selected": stats.selections.total, "pinned": stats.pinned, "by rule": stats.by_rule}
    yield "Decisions", _split(stats.decisions, kinds)
    yield from _rates("Selections", stats.selections)
    if stats.model_selections.total:
        yield from _rates("Selections by a model", stats.model_selections)
    timing = f"median {_time(latency.median_seconds)}, 95% within {_time(latency.p95_seconds)}"
    yield "Selector latency", timing if latency.calls else _NOTHING
    yield "Model calls", f"{stats.model_calls:,} ({stats.tokens:,} tokens)"
    yield "Cost", "unknown" if stats.cost is None else f"{stats.cost:,.4f}"
    for use in stats.models:
        cost = 'no price in the "prices" setting' if use.cost is None else f"{use.cost:,.4f}"
        yield "", f"{use.model}: {cost}"
    ended = approvals.model_dump(include={"approved", "denied", "expired", "overtaken"})
    yield "Approvals requested", _split(approvals.requested, ended)
    yield "  Approved, of reviewed", _percent(approvals.approved_share)
    yield "  Median time", _time(approvals.median_seconds_to_approve)
    rejections = stats.rejections
    yield "Rejections", _split(rejections.total, rejections.model_dump(exclude={"total"}))
    yield "Failed actions", f"{stats.failed_actions:,}"
    yield "Failed sends", f"{stats.failed_sends:,}"


def _rates(label: str, selections: Selections) -> Iterator[tuple[str, str]]:
    yield label, f"{selections.total:,}"
    yield "  Valid", _percent(selections.valid_rate)
    yield "  Abstentions", _percent(selections.abstention_rate)
    causes = _parts(selections.fallbacks_by_cause)
    yield "  Fallbacks", _percent(selections.fallback_rate) + (causes and f" ({causes})")


def _parts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if n)


def _split(total: int, counts: Mapping[str, int]) -> str:
    parts = _parts(counts)
    return f"{total:,} ({parts})" if parts else f"{total:,}"


def _percent(rate: float | None) -> str:
    return _NOTHING if rate is None else f"{rate:.1%}"


def _time(seconds: float | None) -> str:
    if seconds is None:
        return _NOTHING
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.3g} s"
