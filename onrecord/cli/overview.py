"""Many cases in the terminal: the list, the results and the statistics."""

from collections.abc import Iterator, Mapping, Sequence

from rich.cells import cell_len, set_cell_size

from onrecord.cases import wording
from onrecord.catalog.rows import CaseRow, FailedSend, ResultColumn, ResultRow, Results
from onrecord.catalog.stats import Selections, Stats
from onrecord.cli.running import harmless, say, warn
from onrecord.rubrics.schema import State

_NOTHING = "-"


def show_cases(rows: Sequence[CaseRow]) -> None:
    """One unbroken line a case, however narrow the terminal, so ids can be copied and piped."""
    if not rows:
        say("No cases.")
        return
    _show([("CASE", "OPENED (UTC)", "SUBJECT", "RUBRIC", "SCORE", "STATUS"), *map(_cells, rows)])


def show_results(results: Results) -> None:
    rows = results.items
    columns = [each for each in results.columns if any(each.id in row.criteria for row in rows)]
    lines = [["SUBJECT", "SCORE", "STATUS", *(each.id for each in columns), "CASE"]]
    for row in rows:
        found = (_finding(each, row) for each in columns)
        lines.append([_who(row), _score(row), _standing(row), *found, row.case])
    _show(lines)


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


def _show(lines: Sequence[Sequence[str]]) -> None:
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("  ".join(map(set_cell_size, line, widths)).rstrip())


def _short(text: str, width: int) -> str:
    line = harmless(" ".join(text.split()))
    return line if cell_len(line) <= width else f"{set_cell_size(line, width - 1)}…"


def _who(row: CaseRow) -> str:
    both = f"{row.name} ({row.subject})" if row.name and row.subject not in (None, row.name) else ""
    return _short(both or row.name or row.subject or row.email or _NOTHING, 48)


def _score(row: CaseRow) -> str:
    """One figure only if every criterion was scored. Otherwise the range that it could be in."""
    if row.score is None:
        return _NOTHING
    lower, upper = row.bounds
    if row.coverage == 1:
        return f"{lower:.2f}"
    return f"{lower:.2f} to {upper:.2f} ({min(row.coverage, 0.99):.0%} covered)"


def _finding(column: ResultColumn, row: ResultRow) -> str:
    if (found := row.criteria.get(column.id)) is None:
        return _NOTHING
    state = wording.STATES[found.state]
    if found.value is None:
        return state if found.score is None else f"{state} ({found.score:g})"
    words = _short(column.words(found.value), 30)
    return words if found.state is State.SUFFICIENT else f"{words} ({state})"


def _cells(row: CaseRow) -> tuple[str, ...]:
    opened = f"{row.opened_at:%Y-%m-%d %H:%M}"
    return row.case, opened, _who(row), row.rubric, _score(row), _standing(row)


def _standing(row: CaseRow) -> str:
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
    return ", ".join(filter(None, notes))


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
