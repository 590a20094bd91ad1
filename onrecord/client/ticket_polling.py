"""Decides which of a helpdesk's tickets to look at, and when.

A webhook only names a ticket. Listing what has changed finds the ones whose webhooks were lost.
"""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import BaseModel

from onrecord.client.reads import Read
from onrecord.client.tickets import Tickets
from onrecord.errors import OnrecordError
from onrecord.helpdesk import HelpdeskError
from onrecord.outbound.desks.desk import Desk

logger = logging.getLogger(__name__)

_AT_ONCE = 6
_BACKLOG = 1000
_GRACE = 600
"""Seconds before the first poll in which a customer's comment still starts a case."""
_LONGEST_PAUSE = 900
_MOST_TRIES = 300
"""About three days, as for a notice. After that, a ticket waits for its next change."""


class _Due(NamedTuple):
    at: float = 0
    tries: int = 0


class _Place(BaseModel):
    """How far a helpdesk has been read. Times are in Unix seconds."""

    site: str
    connected: float
    cursor: str | None = None
    list_at: float = 0
    quiet_until: float = 0
    """The helpdesk asked us to wait, and no webhook shortens that."""
    due: dict[str, _Due] = {}


@dataclass(frozen=True)
class TicketPoller:
    _desk: Desk
    _tickets: Tickets

    async def poll(self, cursor: str | None, hints: Sequence[str]) -> Read:
        """It raises nothing, so one ticket holds up no other."""
        site = self._desk.table.site
        place = _Place.model_validate_json(cursor) if cursor and cursor[0] == "{" else None
        if place is None or place.site != site:
            place = _Place(site=site, connected=time.time() - _GRACE)
        _add(place, hints)
        if time.time() >= place.quiet_until:
            if time.time() >= place.list_at and len(place.due) < _BACKLOG:
                await self._list(place)
            ready = [id for id, due in place.due.items() if due.at <= time.time()]
            await asyncio.gather(*(self._follow(place, id) for id in ready[:_AT_ONCE]))
        wakes = [each.at for each in place.due.values()]
        wakes += [place.list_at] if len(place.due) < _BACKLOG else []
        pause = max(min(wakes), place.quiet_until) - time.time()
        return Read(place.model_dump_json(), max(0, pause))

    async def _list(self, place: _Place) -> None:
        pause = self._desk.table.poll
        try:
            changes = await self._desk.changes(_time(place.connected), place.cursor)
            has_case = self._tickets.has_case
            _add(place, [id for id, fits in changes.tickets.items() if fits or await has_case(id)])
            place.cursor, pause = changes.cursor, 0 if changes.more else pause
        except OnrecordError as error:
            logger.warning('channel "%s" was not listed: %s', self._desk.name, error)
            pause = max(pause, _asked_wait(error))
        place.list_at = time.time() + pause

    async def _follow(self, place: _Place, id: str) -> None:
        tries = place.due.pop(id).tries + 1
        try:
            if await self._tickets.follow(id, _time(place.connected)):
                return
        except Exception as error:
            # The message of an unforeseen error may quote a comment.
            cause = error if isinstance(error, OnrecordError) else type(error).__name__
            logger.warning('channel "%s", ticket %s: %s', self._desk.name, id, cause)
            if wait := _asked_wait(error):
                place.quiet_until = max(place.quiet_until, time.time() + wait)
        if tries < _MOST_TRIES:
            pause = min(2 ** min(tries - 2, 20), _LONGEST_PAUSE)
            place.due[id] = _Due(time.time() + pause, tries)
        else:
            logger.error('channel "%s" has given up on ticket %s', self._desk.name, id)


def _add(place: _Place, tickets: Sequence[str]) -> None:
    place.due |= {id: _Due() for id in tickets}


def _asked_wait(error: Exception) -> float:
    return (error.retry_after if isinstance(error, HelpdeskError) else None) or 0


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
