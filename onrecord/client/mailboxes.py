"""Reads an email channel's mailbox. The cursor says what is new; flags are only for people."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from onrecord.client.mailroom import Mailroom
from onrecord.client.reads import Read
from onrecord.errors import SettingsError, UnavailableError
from onrecord.frozen import Frozen
from onrecord.intake import limits
from onrecord.outbound.imap import Folder, open_folder
from onrecord.outbound.notices import SendError

logger = logging.getLogger(__name__)

_IN_ONE_POLL = 25


class Cursor(Frozen):
    validity: int
    after: int = 0
    """Every mail up to this number has been dealt with."""
    day: date
    """When the mailbox was last read to its end."""
    old: int = 0
    """Mail up to this number was there before, and is taken only if it came since `day`."""
    unread_only: bool = False


@dataclass(frozen=True)
class MailboxPoller:
    _mailroom: Mailroom
    _name: str

    async def poll(self, cursor: str | None, hints: Sequence[str]) -> Read:
        channel = self._mailroom.table(self._name)
        assert channel.imap is not None
        async with open_folder(channel) as folder:
            place = _resume(cursor, folder)
            waiting = await _waiting(folder, place)
            for done, number in enumerate(waiting[:_IN_ONE_POLL]):
                try:
                    await self._take(folder, number)
                except (SendError, UnavailableError):
                    if not done and cursor:
                        raise
                    return Read(place.model_dump_json(), 1)  # The next poll reports it.
                place = place.model_copy(update={"after": number})
        if len(waiting) > _IN_ONE_POLL:
            return Read(place.model_dump_json(), 0)
        place = Cursor(validity=folder.validity, after=folder.last, day=_today())
        return Read(place.model_dump_json(), channel.imap.every)

    async def _take(self, folder: Folder, number: int) -> None:
        """What may pass stops the poll. What is wrong with one mail must not hold up the rest."""
        if (data := await folder.fetch(number, limits.FILE_BYTES + 1)) is None:
            return
        try:
            fate, _, why = await self._mailroom.take(self._name, data)
        except UnavailableError:
            raise
        except SettingsError as error:
            raise SendError(True, None, str(error)) from None
        except Exception as error:
            # An error's words may quote the mail.
            fate, why = "left", f"taking it raised {type(error).__name__}"
        if fate == "left":
            logger.warning(
                'channel "%s": mail %d is flagged for a person, because %s', self._name, number, why
            )
        if fate != "ignored":
            await folder.mark(number, for_staff=fate != "taken")


def _resume(cursor: str | None, folder: Folder) -> Cursor:
    """A mailbox that is new to us may hold years of mail, which must not each open a case."""
    fresh = Cursor(validity=folder.validity, day=_today(), old=folder.last, unread_only=True)
    if cursor is None:
        return fresh
    known = Cursor.model_validate_json(cursor)
    if known.validity == folder.validity:
        return known
    # The server has numbered its mail anew. What is taken a second time counts once.
    return fresh.model_copy(update={"day": known.day, "unread_only": known.unread_only})


async def _waiting(folder: Folder, place: Cursor) -> list[int]:
    new = await folder.numbers_after(max(place.after, place.old))
    if place.after >= place.old:
        return new
    recent = ["SINCE", place.day - timedelta(days=1), *(["UNSEEN"] if place.unread_only else [])]
    return sorted({*await folder.numbers_after(place.after, recent), *new})


def _today() -> date:
    return datetime.now(UTC).date()
