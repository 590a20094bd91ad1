"""How a route says who may use it. `create_app` refuses a route that does not say.

A route takes `requires(permission)`, `Respondent` or `public` as a dependency. These are also the
only source of a caller's name or case, so no route can skip the CSRF check, the access log or the
limit of the caller's team.
"""

import hmac
from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.dependencies.models import Dependant

from onrecord.client import Client
from onrecord.web import teams
from onrecord.web.permissions import Permission, Person, roles_with
from onrecord.web.site import Site, site_of

CSRF_FIELD = "csrf"
CSRF_HEADER = "X-CSRF-Token"
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


class Rule:
    """Admits everyone. Its subclasses are stricter."""

    def admit(self, request: Request) -> object:
        """Reads no body, so `Authentication` can call it before any of a body is accepted."""
        return None

    async def __call__(self, request: Request) -> object:
        return self.admit(request)


class Permitted(Rule):
    def __init__(self, permission: Permission | None) -> None:
        self.permission = permission

    def admit(self, request: Request) -> Person:
        person = person_of(request)
        if person is None:
            raise HTTPException(
                401,
                "This needs a token that has not expired or been revoked, in the header "
                "`Authorization: Bearer TOKEN`. `onrecord token create` makes one.",
                {"WWW-Authenticate": "Bearer"},
            )
        if self.permission and not person.can(self.permission):
            roles = " or ".join(roles_with(self.permission))
            raise HTTPException(403, f"This needs the role {roles}.")
        teams.check_route(request, person)
        return person

    async def __call__(self, request: Request) -> Person:
        person = self.admit(request)
        if person.csrf and request.method not in SAFE_METHODS:
            await self.check_csrf(request, person.csrf)
        if case := request.path_params.get("case"):
            always = request.method not in SAFE_METHODS or self.permission == "export"
            await site_of(request).log_access(request, person, case, always=always)
        await teams.check_path(request)
        return person

    async def check_csrf(self, request: Request, expected: str) -> None:
        given = request.headers.get(CSRF_HEADER) or (await request.form()).get(CSRF_FIELD)
        if not isinstance(given, str) or not hmac.compare_digest(
            given.encode(errors="replace"), expected.encode()
        ):
            raise HTTPException(403, "This form is out of date. Reload its page and try again.")


class Linked(Rule):
    def admit(self, request: Request) -> str:
        case: str | None = getattr(request.state, "linked_case", None)
        if case is None:
            raise HTTPException(
                404,
                "This link is incomplete, has expired or was withdrawn. "
                "Ask whoever sent it for a new one.",
            )
        return case

    async def __call__(self, request: Request) -> str:
        return self.admit(request)


def requires(permission: Permission | None) -> Any:
    """A dependency that gives the `Person`. With `None`, any role will do."""
    return Depends(Permitted(permission))


def person_of(request: Request) -> Person | None:
    """Who is signed in, for a page's header. To decide anything, use `requires`."""
    return getattr(request.state, "person", None)


def rules_of(dependant: Dependant) -> Iterator[Rule]:
    for each in dependant.dependencies:
        if isinstance(each.call, Rule):
            yield each.call
        yield from rules_of(each)


async def _client(request: Request) -> Client:
    return site_of(request).client


async def _site(request: Request) -> Site:
    return site_of(request)


public = Depends(Rule())

Respondent = Annotated[str, Depends(Linked())]
"""The id of the case that the link in `/r/{token}` opens."""

TheClient = Annotated[Client, Depends(_client)]
TheSite = Annotated[Site, Depends(_site)]
