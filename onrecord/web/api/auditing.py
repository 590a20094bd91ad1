"""Who the caller is, and who has read what."""

from typing import Annotated

from fastapi import APIRouter

from onrecord.catalog.access_log import Access
from onrecord.catalog.paging import Page
from onrecord.catalog.tokens import Role
from onrecord.frozen import Frozen
from onrecord.teams import Team
from onrecord.web.access import TheClient, requires
from onrecord.web.api.parameters import Cursor, Limit
from onrecord.web.permissions import Person

router = APIRouter(tags=["access"])


class Me(Frozen):
    name: str
    roles: tuple[Role, ...]
    rubrics: Team = None
    """The names and patterns that this caller is limited to. Absent if there is no limit."""


@router.get("/me", response_model_exclude_none=True)
async def me(person: Annotated[Person, requires(None)]) -> Me:
    """The name that this caller's actions are recorded under."""
    return Me(name=person.name, roles=person.roles, rubrics=person.rubrics)


@router.get("/access-log", dependencies=[requires("audit")])
async def access_log(
    client: TheClient,
    case: str | None = None,
    name: str | None = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Page[Access]:
    """Sign-ins, and requests about a case with how each was answered, newest first."""
    return await client.access_log(case=case, name=name, limit=limit, cursor=cursor)
