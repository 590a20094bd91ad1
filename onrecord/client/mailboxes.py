"""Reads an email channel's mailbox. The cursor says what is new; flags are only for people."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING, Self

from onrecord.client.mailroom import Mailroom
from onrecord.client.reads import Read
from onrecord.errors import SettingsError, UnavailableError, UnreadableError
from onrecord.frozen import Frozen
from onrecord.intake import limits
from onrecord.outbound.notices import SendError

if TYPE_CHECKING:
    from onrecord.outbound.imap import Folder

logger = logging.getLogger(__name__)

_IN_ONE_POLL = 25
_TRIES_IN_ORDER = 5


class Cursor(Frozen):
    numbering: str
    """Changes with the mailbox, the folder or its UIDVALIDITY."""
    after: int = 0
    """Every mail up to this number has been dealt with, or is postponed."""
    day: date
    """When the mailbox last had nothing waiting."""
    old: int = 0
    """Mail up to this number was there before, and is taken only if it came since `day`."""
    unread_only: bool = False
    failures: int = 0
    """How often the next mail has found its case unreachable."""
    postponed: tuple[int, ...] = ()
    """Mail that has waited too long to hold up the rest. One broken case must not stop them all."""

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


@dataclass(frozen=True)
class MailboxPoller:
    _mailroom: Mailroom
    _name: str

    async def poll(self, cursor: str | None, hints: Sequence[str]) -> Read:
        from onrecord.outbound.imap import open_folder  # Its library is in an extra.

        channel = self._mailroom.table(self._name)
        assert channel.imap is not None
        async with open_folder(channel) as folder:
            place = await self._retry_postponed(folder, _resume(cursor, folder))
            waiting = await _waiting(folder, place)
            for done, number in enumerate(waiting[:_IN_ONE_POLL]):
                try:
                    is_taken = await self._take(folder, number)
                except SendError:
                    if not done:
                        raise
                    return Read(place.model_dump_json(), 1)  # The next poll reports it.
                if not is_taken:
                    place = _after_a_failure(place, number)
                    return Read(place.model_dump_json(), 2**place.failures)
                place = place.but(after=number, failures=0)
        if len(waiting) > _IN_ONE_POLL:
            return Read(place.model_dump_json(), 0)
        day = place.day if place.postponed else _today()
        place = place.but(after=folder.last, day=day, old=0, unread_only=False, failures=0)
        return Read(place.model_dump_json(), channel.imap.every)

    async def _retry_postponed(self, folder: "Folder", place: Cursor) -> Cursor:
        """Stops at the first that fails again, since each failure can take minutes."""
        for number in place.postponed[:_IN_ONE_POLL]:
            if not await self._take(folder, number):
                return place.but(postponed=(*place.postponed[1:], number))
            place = place.but(postponed=place.postponed[1:])
        return place

    async def _take(self, folder: "Folder", number: int) -> bool:
        """False if it must be tried again. What is wrong with the mail itself is for a person."""
        if (data := await folder.fetch(number, limits.FILE_BYTES + 1)) is None:
            return True
        try:
            fate, _, why = await self._mailroom.take(self._name, data)
        except UnavailableError as error:
            logger.warning('channel "%s": mail %d has to wait: %s', self._name, number, error)
            return False
        except SettingsError as error:
            raise SendError(True, None, str(error)) from None
        except UnreadableError as error:
            fate, why = "left", str(error)
        except Exception as error:
            # An error's words may quote the mail.
            fate, why = "left", f"taking it raised {type(error).__name__}"
        if fate == "left":
            logger.warning(
                'channel "%s": mail %d is flagged for a person, because %s', self._name, number, why
            )
        if fate != "ignored":
            await folder.mark(number, for_staff=fate != "taken")
        return True


def _resume(cursor: str | None, folder: "Folder") -> Cursor:
    """A mailbox that is new to us may hold years of mail, which must not each open a case."""
    # Two mailboxes can have the same UIDVALIDITY.
    numbering = f"{hashlib.sha256(folder.name.encode()).hexdigest()[:16]}/{folder.validity}"
    fresh = Cursor(numbering=numbering, day=_today(), old=folder.last, unread_only=True)
    if cursor is None:
        return fresh
    known = Cursor.model_validate_json(cursor)
    if known.numbering == numbering:
        return known
    # The mail has been numbered anew. What is taken a second time counts once.
    return fresh.but(day=known.day, unread_only=known.unread_only)


def _after_a_failure(place: Cursor, number: int) -> Cursor:
    if place.failures + 1 < _TRIES_IN_ORDER:
        return place.but(failures=place.failures + 1)
    return place.but(after=number, failures=0, postponed=(*place.postponed, number))


async def _waiting(folder: "Folder", place: Cursor) -> list[int]:
    new = await folder.numbers_after(max(place.after, place.old))
    if place.after >= place.old:
        return new
    recent = ["SINCE", place.day - timedelta(days=1), *(["UNSEEN"] if place.unread_only else [])]
    return sorted({*await folder.numbers_after(place.after, recent), *new})


def _today() -> date:
    return datetime.now(UTC).date()
