"""A rubric's subjects side by side. The address holds the whole view, so it can be shared."""

import asyncio
from collections import Counter
from dataclasses import dataclass, replace
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from onrecord.catalog.result_fields import OWN
from onrecord.catalog.results import Query
from onrecord.catalog.rows import Results
from onrecord.errors import InputError, NotFoundError
from onrecord.web.access import TheSite, requires
from onrecord.web.api.results import Asked, export_results
from onrecord.web.pages.rendering import render
from onrecord.web.permissions import Person

PAGE = 50

router = APIRouter(prefix="/results")
router.get("/{name}/export")(export_results)


@dataclass(frozen=True)
class Links:
    """Addresses of this view with one thing changed. Any change goes back to the first page."""

    query: Query

    def to(self, below: str = "", **changes: Any) -> str:
        query = self.query
        given: dict[str, Any] = {"sort": query.sort, "where": query.where, "search": query.search}
        given |= {"all_cases": query.all_cases and "true", **changes}
        kept = urlencode({name: value for name, value in given.items() if value}, doseq=True)
        return f"/results/{quote(query.rubric, safe='@')}{below}{'?' if kept else ''}{kept}"

    def without(self, filter: str) -> str:
        return self.to(where=[each for each in self.query.where if each != filter])


@router.get("", dependencies=[requires("inspect")])
async def choose_rubric(request: Request, site: TheSite) -> Response:
    counts = Counter[str]()
    for each in await asyncio.to_thread(site.catalog.index.rubrics):
        counts[each.rubric] += each.cases
    return render(request, "results/choose.html", counts=counts)


@router.get("/{name}")
async def show_results(
    request: Request,
    site: TheSite,
    person: Annotated[Person, requires("inspect")],
    asked: Asked,
    cursor: str = "",
    field: str = "",
    sign: str = "=",
    value: str = "",
) -> Response:
    """`field`, `sign` and `value` are the form that adds a filter."""
    await site.log_access(request, person, None)
    rankings, typed = site.services.rankings, {"field": field, "sign": sign, "value": value}
    asked, problem = replace(asked, limit=PAGE, cursor=cursor or None), None
    is_adding = bool(field and value.strip())
    added = (*asked.where, f"{field}{sign}{value.strip()}") if is_adding else asked.where
    try:
        found = await rankings.named(replace(asked, where=added))
        if is_adding:
            return RedirectResponse(Links(asked).to(where=list(dict.fromkeys(added))), 303)
    except NotFoundError:
        raise
    except InputError as error:
        problem = str(error)
        asked = asked if is_adding else Query(asked.rubric, limit=PAGE)
        found = await rankings.named(asked)
    return render(
        request,
        "results/table.html",
        422 if problem else 200,
        results=found,
        columns=[c for c in found.columns if any(c.id in row.criteria for row in found.items)],
        fields=_own_fields(found),
        asked=asked,
        links=Links(asked),
        typed=typed,
        problem=problem,
    )


def _own_fields(found: Results) -> dict[str, str]:
    """How `sort` and `where` name each field of a case, given this rubric's criteria."""
    taken = {each.id for each in found.columns}
    names = ("name", "lower_bound", "coverage", "status", "outcome", "decision", "variant")
    return {name: OWN + name if name in taken else name for name in (*names, "opened_at")}
