"""The rubrics that a request can name."""

import asyncio

from fastapi import APIRouter

from onrecord import teams
from onrecord.frozen import Frozen
from onrecord.rubrics.loading import shipped_names
from onrecord.rubrics.schema import Rubric
from onrecord.web.access import TheSite, requires

router = APIRouter(prefix="/rubrics", tags=["rubrics"], dependencies=[requires("read")])


class Named(Frozen):
    name: str
    shipped: bool
    live: int | None
    """The published version that the bare name stands for. It wins over a shipped rubric."""
    latest: int | None


@router.get("")
async def list_rubrics(site: TheSite) -> tuple[Named, ...]:
    """Shipped and published rubrics, by name."""
    shipped = teams.visible(shipped_names())
    known = {name: Named(name=name, shipped=True, live=None, latest=None) for name in shipped}
    for each in await asyncio.to_thread(site.catalog.versions.published):
        known[each.name] = Named(**dict(each), shipped=each.name in shipped)
    return tuple(known[name] for name in sorted(known))


@router.get("/{name}")
async def show_rubric(site: TheSite, name: str) -> Rubric:
    """The rubric that a case started with this name would get. `NAME@3` is one version."""
    return (await site.services.resolver.published(name))[0]
