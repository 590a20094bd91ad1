"""Respondents' private links to their cases, and the address that they are sent to."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from onrecord.cases.case_record import CaseRecord
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.tokens import Link
from onrecord.client import naming
from onrecord.client.arguments import as_duration, person
from onrecord.client.cases import Cases
from onrecord.client.notices import Notices
from onrecord.client.staleness import Staleness
from onrecord.client.terms import address
from onrecord.errors import (
    ErasedError,
    NotFoundError,
    RefusedError,
    SettingsError,
    StaleError,
    UnavailableError,
    UnconfirmedError,
)
from onrecord.policy.amendments import Readdressed
from onrecord.policy.views import Case
from onrecord.record.records import Records
from onrecord.settings import Settings
from onrecord.workers import stack
from onrecord.workers.links import link_url, usual_life


@dataclass
class Invitations:
    _settings: Settings
    _records: Records
    _catalog: Catalog
    _embedded: bool
    _cases: Cases
    _staleness: Staleness
    _notices: Notices

    async def invite(self, case: str, expires: str | timedelta | None = None) -> str:
        """A new private link to the case. By default it lasts 30 days past the deadline."""
        return await self.link(case, None if expires is None else as_duration(expires))

    async def link(self, case: str, life: timedelta | None = None, once: str | None = None) -> str:
        """The same `once` gives the same link again."""
        base, state = await self.web_url(), await self._cases.state(case)
        if state.terms.mode != "interview":
            raise RefusedError(f"{case} asks no questions, so it has no respondent to invite")
        life = usual_life(state.deadline) if life is None else life
        seed = once and self._records.keyed_digest("link", f"{case}/once/{once}".encode())
        secret, made = await asyncio.to_thread(self._catalog.tokens.create_link, case, life, seed)
        if made.revoked_at:
            raise StaleError("The link that this form made has been revoked since. Make a new one.")
        return link_url(base, secret)

    async def links(self, case: str) -> tuple[Link, ...]:
        """When each of the case's links was made, expires and was revoked. No secret is kept."""
        await self._cases.state(case)
        return await asyncio.to_thread(self._catalog.tokens.links, case)

    async def revoke_links(self, case: str) -> int:
        """Ends every link to the case, and returns how many. The case itself goes on."""
        await self._cases.state(case)
        return await asyncio.to_thread(self._catalog.tokens.revoke_links, case)

    async def readdress(self, case: str, email: str, *, by: str, seen: str | None = None) -> Case:
        """Corrects the respondent's address, revokes the earlier links, and asks there again.

        Whoever has the new address can read the answers so far, so it must be the same person's.
        """
        email, by = address(email.strip()), person(by)
        chain = await self._cases.chain(await self._first(case))
        record = await self._cases.read(chain[-1])
        if record.state.terms.mode != "interview":
            raise RefusedError(f"{case} asks no questions, so it has no respondent to write to")
        if record.email != email:
            await self._staleness.check(case, seen, Readdressed, messages=False)
            record = await self._correct(
                record, Readdressed(at=datetime.now(UTC), email=email, by=by)
            )
        if not record.readdressed:
            raise RefusedError(f"that is the address that {case} has already")
        tokens, since = self._catalog.tokens, record.readdressed[-1].at
        try:
            for each in chain:
                for link in await asyncio.to_thread(tokens.links, each):
                    if link.created_at < since:
                        await asyncio.to_thread(tokens.revoke_links, each, link.id)
        except UnavailableError as error:
            raise UnconfirmedError(
                f"The address was corrected, but the earlier links may still work: {error} "
                "Repeat this to revoke them."
            ) from None
        return record.view()

    async def _correct(self, record: CaseRecord, change: Readdressed) -> CaseRecord:
        operation = f"address-{len(record.readdressed) + 1}"
        if record.view().question:
            record = await self._notices.amend_and_tell(record.case, change, operation, "question")
        else:
            record = await self._cases.amend(record.case, change, operation)
        if record.email != change.email:
            raise StaleError(f"{record.readdressed[-1].by} has just changed the address.")
        return record

    async def _first(self, case: str) -> str:
        previous = (await self._cases.state(case)).terms.previous
        if previous and naming.linked_id(self._records, previous) == case:
            with suppress(NotFoundError, ErasedError):
                return await self._first(previous)
        return case

    async def web_url(self) -> str:
        """Where the pages are. The embedded stack's server is answering when this returns."""
        if not self._settings.web_url:
            raise SettingsError(
                "A link needs the web server's public address. Set ONRECORD_WEB_URL, for example "
                "to https://interviews.example.com."
            )
        if self._embedded:
            await asyncio.to_thread(stack.await_web, self._settings)
        return self._settings.web_url.rstrip("/")
