"""Lists rubrics, and shows one with its versions."""

import asyncio
from collections import Counter
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from onrecord import teams
from onrecord.catalog.versions import Version
from onrecord.errors import NotFoundError
from onrecord.rubrics.form.controls import CONTROLS
from onrecord.rubrics.form.display import shares
from onrecord.rubrics.form.entries import Entry
from onrecord.rubrics.form.problems import plain_warnings
from onrecord.rubrics.loading import parse_rubric, shipped_names
from onrecord.rubrics.naming import titles_in
from onrecord.rubrics.schema import Rubric
from onrecord.web.access import TheSite, requires
from onrecord.web.pages.rendering import Done, render
from onrecord.web.site import Site

router = APIRouter(prefix="/rubrics", dependencies=[requires("inspect")])


@dataclass(frozen=True)
class Shown:
    rubric: Rubric
    source: str
    version: Version | None
    """`None` for a shipped rubric, or one that only cases hold."""


@dataclass(frozen=True)
class _Row:
    name: str
    rubric: Rubric
    shipped: bool
    live: int | None
    latest: int | None
    cases: int


@router.get("")
async def rubric_list(request: Request, site: TheSite) -> Response:
    return render(request, "rubrics/list.html", rows=await asyncio.to_thread(_rows, site))


@router.get("/{name}")
async def rubric_page(
    request: Request, site: TheSite, name: str, done: Done, version: int | None = None
) -> Response:
    return await read_page(request, site, name, version, done=done)


async def read_page(
    request: Request,
    site: Site,
    name: str,
    version: int | None = None,
    *,
    done: str = "",
    status: int = 200,
    problem: str | None = None,
) -> Response:
    shown = await asyncio.to_thread(find, site, name, version)
    is_stored = await asyncio.to_thread(site.catalog.versions.list, name)
    return render(
        request,
        "rubrics/read.html",
        status,
        name=name,
        shown=shown,
        shipped=name in shipped_names(),
        stored=await site.client.versions(name) if is_stored else None,
        warnings=plain_warnings(shown.rubric),
        shares=_shares(shown.rubric),
        titles=titles_in(shown.rubric),
        value_types=dict(CONTROLS["criterion"]["value.type"].options),
        done=done,
        problem=problem,
    )


def find(site: Site, name: str, number: int | None = None) -> Shown:
    """That version, else what is in force, else the newest candidate."""
    stored, lineage = site.catalog.versions, site.lineage
    version = stored.live(name) if number is None else stored.get(name, number)
    if version is None and (source := lineage.unpublished(name)):
        return Shown(parse_rubric(source), source, None)
    if version := version or lineage.newest(name):
        return Shown(version.rubric, version.source, version)
    raise NotFoundError(f"no rubric is shipped or published as {name[:100]!r}")


def _shares(rubric: Rubric) -> list[list[tuple[float, float]]]:
    """Of the shared criteria, and then of each variant's."""
    found = shares(form := Entry.of(rubric))
    holders = (form, *form.listed("variant"))
    return [[found.get(each.key, (0, 0)) for each in one.listed("criterion")] for one in holders]


def _rows(site: Site) -> list[_Row]:
    published = {each.name: each for each in site.catalog.versions.published()}
    shipped, cases = teams.visible(shipped_names()), Counter[str]()
    for each in site.catalog.index.rubrics():
        cases[each.rubric] += each.cases
    rows = []
    for name in sorted({*published, *shipped}, key=lambda name: (name not in published, name)):
        stored = published.get(name)
        live, latest = (stored.live, stored.latest) if stored else (None, None)
        rubric = find(site, name, None if name in shipped else live or latest).rubric
        rows.append(_Row(name, rubric, name in shipped, live, latest, cases[name]))
    return rows
