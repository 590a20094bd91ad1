"""Carries out a staff action for a request, and says whether it is done."""

import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Response
from pydantic import Field

from onrecord.errors import PendingError, UnavailableError
from onrecord.policy.views import Case
from onrecord.web.access import TheSite
from onrecord.web.api.parameters import Body, CaseId, Id, IdempotencyKey


class Action(Body):
    message_id: Annotated[str, Field(min_length=1, max_length=500)] | None = None
    """Yours. Sending the same one again changes nothing, and says how the first ended."""
    seen: Id | None = None
    """The `head` of the case that the person looked at. If it has changed since, this is a 409."""


class Acted(Case):
    action: Literal["done", "pending", "unchanged"]
    """`pending` takes effect when a worker can, if the case still allows it. `unchanged` is a
    cancellation of a case that had closed."""
    message_id: str


PENDING: dict[int | str, dict[str, object]] = {
    202: {"model": Acted, "description": "Accepted, and not in effect yet."}
}


@dataclass
class _Acting:
    site: TheSite
    response: Response
    case: CaseId
    key: IdempotencyKey = None

    async def __call__(
        self, body: Action, act: Callable[[str], Awaitable[Case]], wait: float = 0
    ) -> Acted:
        """`act` is given the message id."""
        id = body.message_id or self.key or secrets.token_hex(8)
        shown, done = await self.site.client.show(self.case), None
        with suppress(PendingError):
            shown = await self.site.settled(await act(id), wait)
            with suppress(UnavailableError):  # An error now would look like a refusal.
                done = await self.site.services.steering.is_done(self.case, id)
        if done or (done is False and shown.outcome):
            return Acted(**dict(shown), action="done" if done else "unchanged", message_id=id)
        self.response.status_code = 202
        return Acted(**dict(shown), action="pending", message_id=id)


Acting = Annotated[_Acting, Depends()]
