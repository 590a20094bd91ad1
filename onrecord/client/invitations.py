"""Respondents' private links to their cases, one at a time or for a whole table."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from onrecord.catalog.catalog import Catalog
from onrecord.catalog.tokens import Link
from onrecord.client.arguments import as_duration
from onrecord.client.cases import Cases
from onrecord.client.inputs import File, Input, Text, Url
from onrecord.client.opener import Opener
from onrecord.client.resolver import Resolver, RubricSource
from onrecord.errors import (
    ErasedError,
    InputError,
    RefusedError,
    SettingsError,
    UnavailableError,
)
from onrecord.frozen import Frozen
from onrecord.policy.events import Terms
from onrecord.settings import Settings
from onrecord.subjects import BadRow, Subject, read_subjects
from onrecord.workers import stack
from onrecord.workers.links import link_url, usual_life

_AT_ONCE = 8


class Invitation(Frozen):
    """One subject's link, or else why there is none."""

    subject: str | None
    place: str
    email: str | None = None
    case: str | None = None
    url: str | None = None
    problem: str | None = None


@dataclass
class Invitations:
    _settings: Settings
    _catalog: Catalog
    _embedded: bool
    _cases: Cases
    _resolver: Resolver
    _opener: Opener

    async def invite(self, case: str, expires: str | timedelta | None = None) -> str:
        """A new private link to the case. By default it lasts 30 days past the deadline."""
        base, state = await self.web_url(), await self._cases.state(case)
        if state.terms.mode != "interview":
            raise RefusedError(f"{case} asks no questions, so it has no respondent to invite")
        life = usual_life(state.deadline) if expires is None else as_duration(expires)
        secret, _ = await asyncio.to_thread(self._catalog.tokens.create_link, case, life)
        return link_url(base, secret)

    async def links(self, case: str) -> tuple[Link, ...]:
        """When each of the case's links was made, expires and was revoked. No secret is kept."""
        await self._cases.state(case)
        return await asyncio.to_thread(self._catalog.tokens.links, case)

    async def revoke_links(self, case: str) -> int:
        """Ends every link to the case, and returns how many. The case itself goes on."""
        await self._cases.state(case)
        return await asyncio.to_thread(self._catalog.tokens.revoke_links, case)

    async def invite_all(
        self,
        rubric: RubricSource,
        subjects: str | Path | Iterable[Subject | BadRow],
        *,
        model: str | None = None,
        context: Mapping[str, str] | None = None,
        expires: str | timedelta | None = None,
    ) -> list[Invitation]:
        """Starts a case for each subject of a table or a folder, and links to it.

        One bad row fails alone. A subject's id is its case's key, so a second run attaches to the
        same cases. The files that the subjects name are opened: check those from a stranger first.
        Every case gets the same `context`.
        """
        await self.web_url()
        life = None if expires is None else as_duration(expires)
        # What would fail every row is said once.
        shared = await self._resolver.terms(rubric, model, context=dict(context or {}))
        if isinstance(subjects, str | Path):
            variants = [each.id for each in shared.rubric.variants]
            subjects = await asyncio.to_thread(read_subjects, subjects, variants)
        room = asyncio.Semaphore(_AT_ONCE)

        async def one(subject: Subject | BadRow) -> Invitation:
            if isinstance(subject, BadRow):
                return Invitation(subject=subject.id, place=subject.place, problem=subject.problem)
            async with room:
                return await self._invite_subject(shared, subject, life)

        tasks = [asyncio.create_task(one(each)) for each in subjects]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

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

    async def _invite_subject(
        self, shared: Terms, subject: Subject, life: timedelta | None
    ) -> Invitation:
        # The other cells are the inviter's notes about the subject, and not for the subject's eyes.
        notes = [Text(subject.text, "details", internal=True)] if subject.text else []
        evidence: list[Input] = [*map(File, subject.files), *map(Url, subject.urls), *notes]
        row = Invitation(subject=subject.id, place=subject.place, email=subject.email)
        try:
            case = await self._opener.start(
                shared.rubric,
                evidence=evidence,
                key=subject.id,
                variant=subject.variant,
                model=shared.model,
                context=shared.context,
                email=subject.email,
                wait=False,
            )
            url = await self.invite(case.case, life)
        except SettingsError:
            raise  # Every row would fail alike.
        except (InputError, RefusedError, ErasedError, UnavailableError) as error:
            return row.model_copy(update={"problem": str(error)})
        return row.model_copy(update={"case": case.case, "url": url})
