"""The figures of `onrecord stats`, with plots."""

import math
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from onrecord.catalog.stats import Day
from onrecord.web.access import TheClient, requires
from onrecord.web.pages.formats import percent
from onrecord.web.pages.plots import Plot, Series, bar_plot, line_plot
from onrecord.web.pages.rendering import render

_MOST_POINTS = 60

router = APIRouter()


@router.get("/dashboard", dependencies=[requires("inspect")])
async def dashboard(
    request: Request,
    client: TheClient,
    days: Annotated[int, Query(ge=1, le=3650)] = 30,
    rubric: str = "",
) -> Response:
    stats = await client.stats(rubric=rubric.strip() or None, since=timedelta(days=days - 1))
    return render(
        request, "dashboard.html", stats=stats, plots=_plots(stats.days), days=days, rubric=rubric
    )


def _plots(days: Sequence[Day]) -> list[Plot]:
    size = 1 if len(days) <= _MOST_POINTS else 7 * math.ceil(len(days) / 7 / _MOST_POINTS)
    groups = [days[start : start + size] for start in range(0, len(days), size)]
    labels = [f"{group[0].day.day} {group[0].day:%b}" for group in groups]
    across, per = ("Day", "a day") if size == 1 else (f"{size} days from", f"per {size} days")

    def total(name: str, of: Callable[[Day], int]) -> Series:
        return Series(name, [sum(map(of, group)) for group in groups])

    def rate(name: str, of: Callable[[Day], int]) -> Series:
        sums = ((sum(map(of, g)), sum(day.selections for day in g)) for g in groups)
        return Series(name, [part / whole if whole else None for part, whole in sums])

    cases = [total("Opened", lambda day: day.opened), total("Closed", lambda day: day.closed)]
    selections = [
        rate("Valid", lambda day: day.selections - day.fallbacks),
        rate("Fallback", lambda day: day.fallbacks),
        rate("Abstention", lambda day: day.abstentions),
    ]
    reviews = [total("Approved", lambda day: day.approved), total("Denied", lambda day: day.denied)]
    calls = [total("Calls", lambda day: day.model_calls)]
    tokens = [total("Tokens", lambda day: day.tokens)]
    costs = [Series("Cost", [sum(day.cost or 0 for day in group) for group in groups])]
    return [
        bar_plot(f"Cases {per}", labels, cases, across=across),
        line_plot("Selections", labels, selections, show=percent, top=1, across=across),
        bar_plot(f"Approvals {per}", labels, reviews, across=across),
        bar_plot(f"Model calls {per}", labels, calls, across=across),
        bar_plot(f"Tokens {per}", labels, tokens, show=_compact, across=across),
        bar_plot(f"Cost {per}, of models with a price", labels, costs, across=across),
    ]


def _compact(count: float) -> str:
    size, suffix = next(((s, u) for s, u in ((1e6, "M"), (1e3, "k")) if count >= s), (1, ""))
    return f"{round(count / size, 1):g}{suffix}"
