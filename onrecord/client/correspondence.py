"""Words that pass between people about a case, open or closed. No assessor sees any of them.

They are amendments, so they work under every policy. A repeat with the same `message_id` counts
once. `seen` is the `head` of the case that the person looked at.
"""

import asyncio
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.profile import Profile, profile
from onrecord.cases.respondent_view import Interview, interview
from onrecord.cases.transcript import Transcript, transcript
from onrecord.client.arguments import person
from onrecord.client.cases import Cases
from onrecord.client.inputs import well_formed
from onrecord.client.messenger import Messenger
from onrecord.client.notices import Notices
from onrecord.client.staleness import Staleness
from onrecord.errors import InputError, NotFoundError, RefusedError
from onrecord.intake.redaction import redact_text
from onrecord.policy.amendments import (
    HeldBecause,
    HeldMail,
    Letter,
    Noted,
    NoticeKind,
    Said,
    WroteLate,
)
from onrecord.policy.views import Case
from onrecord.settings import Settings

MAX_CHARACTERS = 20_000
MAX_LATE = 20
"""Whoever has a link can write, and each message is locked in the store and sent to staff."""
MAX_HELD = 50
_HELD_CHARACTERS = MAX_CHARACTERS - 100


@dataclass
class Correspondence:
    _settings: Settings
    _cases: Cases
    _staleness: Staleness
    _messenger: Messenger
    _notices: Notices

    async def say(
        self,
        case: str,
        text: str,
        *,
        by: str,
        message_id: str | None = None,
        seen: str | None = None,
    ) -> Case:
        """Writes to the respondent in a person's name, on their page and in a `message` notice."""
        id = self._id(case, message_id)
        letter = Said(at=datetime.now(UTC), id=id, by=person(by), text=self._checked(text))
        return await self._write(case, letter, "message", seen)

    async def note(
        self,
        case: str,
        text: str,
        *,
        by: str,
        message_id: str | None = None,
        seen: str | None = None,
    ) -> Case:
        """Keeps a note for staff. It is never assessed, and never shown to the respondent."""
        id = self._id(case, message_id)
        letter = Noted(at=datetime.now(UTC), id=id, by=person(by), text=self._checked(text))
        return await self._write(case, letter, None, seen)

    async def transcript(self, case: str) -> Transcript:
        """Everything said, by whom and when, with staff's notes."""
        return await asyncio.to_thread(transcript, await self._cases.read(case))

    async def profile(self, case: str) -> Profile | None:
        """What the respondent may read of a closed case, if its rubric has `profile`."""
        return await asyncio.to_thread(profile, await self._cases.read(case))

    async def write_late(
        self, case: str, text: str, criterion: str | None = None, *, message_id: str | None = None
    ) -> Case:
        """Raises to staff what a respondent wrote after the close. The same words count once.

        With a `criterion`, the words replace that entry of their profile.
        """
        record, text = await self._cases.read(case), self._checked(text)
        key = f"late/{text}"
        if criterion:  # They may go back to words that they had replaced.
            others = [e for e in record.late if e.criterion == criterion and e.text != text]
            key = f"profile/{criterion}/{len(others)}/{len(record.view().corrections)}/{text}"
        id = self._id(case, message_id or key)
        if message_id and _with_id(record, id):
            return record.view()
        letter = WroteLate(at=datetime.now(UTC), id=id, text=text, criterion=criterion)
        if not record.state.closure:
            raise RefusedError(f"{case} is open, so send this as an answer")
        if len(record.late) >= MAX_LATE and not _with_id(record, letter.id):
            raise RefusedError(f"{case} takes at most {MAX_LATE} messages after its close")
        return await self._write(case, letter, "raised", None)

    async def hold_mail(
        self, case: str, because: HeldBecause, sender: str, text: str, id: str, *, tell: bool
    ) -> None:
        """Keeps a mail for staff, and raises it. With `tell`, a notice goes out too."""
        record, id = await self._cases.read(case), self._id(case, id)
        if _with_id(record, id):
            return
        if sum(isinstance(each, HeldMail) for _, each in record.letters) >= MAX_HELD:
            raise RefusedError(f"{case} holds {MAX_HELD} mails for staff, and takes no more")
        if (more := len(text) - _HELD_CHARACTERS) > 0:
            text = f"{text[:_HELD_CHARACTERS]}\n[{more:,} more characters are in the mail itself.]"
        sender, text = well_formed(sender)[:320], self._checked(text)
        letter = HeldMail(at=datetime.now(UTC), id=id, because=because, sender=sender, text=text)
        await self._write(case, letter, "raised" if tell else None, None)

    async def as_respondent(self, case: str) -> Interview:
        """The conversation as the respondent may see it."""
        try:
            return await asyncio.to_thread(interview, await self._cases.read(case))
        except NotFoundError:
            return interview(await self._cases.state(case))

    async def _write(
        self, case: str, letter: Letter, notice: NoticeKind | None, seen: str | None
    ) -> Case:
        record, operation = await self._cases.read(case), f"letter-{letter.id}"
        if not _with_id(record, letter.id):
            await self._staleness.check(case, seen, Said, WroteLate)
            if notice:
                record = await self._notices.amend_and_tell(case, letter, operation, notice)
            else:
                record = await self._cases.amend(case, letter, operation)
        written = _with_id(record, letter.id)
        if not written or written.model_copy(update={"at": letter.at, "named": None}) != letter:
            raise InputError("that message id was used for a different message; use a new id")
        return record.view()

    def _id(self, case: str, message_id: str | None) -> str:
        return self._messenger.id_of(case, message_id or secrets.token_hex(16))

    def _checked(self, text: str) -> str:
        if not (text := well_formed(text).strip()):
            raise InputError("there is nothing to send; write something first")
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"that has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}; "
                "send it in parts"
            )
        return redact_text(text) if self._settings.redact else text


def _with_id(record: CaseRecord, id: str) -> Letter | None:
    return next((letter for _, letter in record.letters if letter.id == id), None)
