"""Invites a whole table of people. No row ever gets a link to someone else's case."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from onrecord.catalog.catalog import Catalog
from onrecord.client import naming
from onrecord.client.arguments import as_duration
from onrecord.client.cases import Cases
from onrecord.client.inputs import File, Input, Retrieved, Text, Url
from onrecord.client.invitations import Invitations
from onrecord.client.opener import Opener
from onrecord.client.people import Person
from onrecord.client.resolver import Resolver, RubricSource
from onrecord.client.submissions import Submissions
from onrecord.client.terms import language_code
from onrecord.errors import (
    ClosedError,
    ErasedError,
    InputError,
    NotFoundError,
    RefusedError,
    SettingsError,
    UnavailableError,
)
from onrecord.frozen import Frozen
from onrecord.policy.amendments import Identified, Readdressed
from onrecord.policy.events import Terms
from onrecord.record.records import Records
from onrecord.subjects import BadRow, Subject, email_in, name_in, read_subjects
from onrecord.workers.links import is_revoked

_AT_ONCE = 8
_DETAILS = "details"


class Invitation(Frozen):
    """One subject's link, or else why there is none."""

    subject: str | None
    place: str
    email: str | None = None
    name: str | None = None
    status: Literal["new", "existing", "refused"]
    case: str | None = None
    url: str | None = None
    problem: str | None = None
    note: str | None = None
    """What the inviter should know about an existing case."""


COLUMNS = ("subject", "email", "case", "url", "problem", "status", "name", "note")
"""Of the invitations as CSV. Scripts may count columns, so new ones go last."""


@dataclass
class Rosters:
    _records: Records
    _catalog: Catalog
    _cases: Cases
    _resolver: Resolver
    _submissions: Submissions
    _opener: Opener
    _invitations: Invitations

    async def invite_all(
        self,
        rubric: RubricSource,
        subjects: str | Path | Iterable[Subject | BadRow],
        *,
        model: str | None = None,
        context: Mapping[str, str] | None = None,
        language: str | None = None,
        expires: str | timedelta | None = None,
        reopen: bool = False,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> list[Invitation]:
        """Starts a case for each subject of a table or a folder, and links to it.

        One bad row fails alone. A subject's id is its case's key, so a second run attaches to the
        same cases. The files that the subjects name are opened: check those from a stranger first.
        Every case gets the same `context` and `language`. `on_progress` is told the rows done and
        their total.

        A row whose id leads to someone else's case is refused. Only with `reopen` does a second
        run give a closed case new documents, or link again to a case whose links were revoked.
        """
        await self._invitations.web_url()
        life = None if expires is None else as_duration(expires)
        # What would fail every row is said once.
        shared = await self._resolver.terms(
            rubric,
            model,
            context=dict(context or {}),
            language=language_code(language) if language else None,
        )
        self._opener.warn_if_untranslated(shared)
        if isinstance(subjects, str | Path):
            variants = [each.id for each in shared.rubric.variants]
            subjects = await asyncio.to_thread(read_subjects, subjects, variants)
        room = asyncio.Semaphore(_AT_ONCE)

        async def one(subject: Subject | BadRow) -> Invitation:
            if isinstance(subject, BadRow):
                return Invitation(
                    subject=subject.id,
                    place=subject.place,
                    status="refused",
                    problem=subject.problem,
                )
            async with room:
                return await self._invite(shared, subject, life, reopen)

        tasks = [asyncio.create_task(one(each)) for each in subjects]
        try:
            on_progress(0, len(tasks))
            for done, finished in enumerate(asyncio.as_completed(tasks), 1):
                await finished
                on_progress(done, len(tasks))
            return [task.result() for task in tasks]
        finally:
            for task in tasks:
                task.cancel()

    async def _invite(
        self, shared: Terms, subject: Subject, life: timedelta | None, reopen: bool
    ) -> Invitation:
        # The other cells are the inviter's notes about the subject, and not for the subject's eyes.
        notes = [Text(subject.notes, _DETAILS, internal=True)] if subject.notes else []
        given: list[Input] = [*map(File, subject.files), *map(Url, subject.urls), *notes]
        row = Invitation(
            subject=subject.id,
            place=subject.place,
            email=subject.email,
            name=subject.name,
            status="new",
        )
        try:
            terms = await self._resolver.terms(
                shared.rubric,
                shared.model,
                key=await self._key(shared, subject),
                variant=subject.variant,
                subject=subject.id,
                email=subject.email,
                name=subject.name,
                context=shared.context,
                language=shared.language,
            )
            evidence, case = await self._submissions.retrieve(given), terms.case
            if not await self._opener.begin(terms, evidence):
                case, note = await self._attach(terms, subject, evidence, reopen)
                row = row.model_copy(update={"status": "existing", "note": note})
            url = await self._invitations.link(case, life)
        except SettingsError:
            raise  # Every row would fail alike.
        except ErasedError:
            problem = "this person's case was erased. Remove the row, or give it a new id."
            return row.model_copy(update={"status": "refused", "problem": problem})
        except (InputError, RefusedError, UnavailableError) as error:
            return row.model_copy(update={"status": "refused", "problem": str(error)})
        return row.model_copy(update={"case": case, "url": url})

    async def _key(self, shared: Terms, subject: Subject) -> str:
        """Its id, unless this same person has a case under the id that the first release used."""
        if subject.former_id:
            case = naming.case_id(self._records, shared.rubric.name, subject.former_id)
            with suppress(ErasedError):
                if await asyncio.to_thread(self._records.exists, case):
                    theirs = await self._person(case)
                    # A name is too little to go by when the row has an address.
                    ours = Person(subject.email, None if subject.email else subject.name)
                    is_same = ours.matches(theirs)
                    if is_same or (ours == theirs == (None, None)):
                        return subject.former_id
        return subject.id

    async def _attach(
        self, terms: Terms, subject: Subject, evidence: Sequence[Retrieved], reopen: bool
    ) -> tuple[str, str | None]:
        """The case to link to, and a note about it."""
        await self._check_person(terms.case, subject, evidence)
        chain = await self._cases.chain(terms.case)
        if not reopen and await self._is_revoked(chain):
            raise RefusedError(
                f"the links to {chain[-1]} were revoked, so none was made; invite that case "
                "itself, or invite the table with the option to reopen"
            )
        self._opener.warn_of_unused(terms, await self._cases.state(terms.case))
        unused = ""
        try:
            shown = await self._opener.give(terms.case, evidence, wait=False, reopen=reopen)
        except ClosedError:
            shown = await self._cases.show((await self._cases.chain(terms.case))[-1])
            unused = ", and was not reopened for what is new in the row"
        notes = [f"It has closed as {shown.outcome}{unused}."] if shown.outcome else []
        if subject.name and (kept := await self._name(shown.case, subject.name)) != subject.name:
            notes.append(f"It keeps the name {kept}." if kept else "Upload again to add the name.")
        return shown.case, " ".join(notes) or None

    async def _name(self, case: str, name: str) -> str | None:
        """Only a missing name is filled in: two people may share an address."""
        with suppress(NotFoundError):  # No worker has got to the case yet.
            if (record := await self._cases.read(case)).name is None:
                change = Identified(at=datetime.now(UTC), name=name)
                record = await self._cases.amend(case, change, "name")
            return record.name
        return (await self._cases.state(case)).terms.name

    async def _check_person(
        self, case: str, subject: Subject, evidence: Sequence[Retrieved]
    ) -> None:
        ours, theirs = Person(subject.email, subject.name), await self._person(case)
        is_same = ours.matches(theirs)
        if is_same and ours.email and not theirs.email:
            # The case would never learn the address, so every namesake's row would attach to it.
            raise RefusedError(
                f"its id already names {case}, which has this name and no email address. If it is "
                "the same person, correct the address on that case. If not, use another id."
            )
        if is_same is False and await self._was_corrected_from(case, ours):
            raise RefusedError(
                f"its id already names {case}, whose address has since been corrected. Put the "
                "new address in the row."
            )
        if is_same is None:
            is_same = await self._is_named_by_id(case, subject, evidence, ours, theirs) or None
        if is_same is False:
            raise RefusedError(
                f"its id already names {case}, which is someone else's. Give the row another id "
                "or, if their address has changed, correct it on that case."
            )
        if is_same is None:
            raise RefusedError(
                f"its id already names {case}, and nothing shows that this is the same person. "
                "Give the row another id, or give both the same email address."
            )

    async def _was_corrected_from(self, case: str, ours: Person) -> bool:
        first = (await self._cases.state(case)).terms.email
        return bool(ours.matches(Person(first, None)))

    async def _is_named_by_id(
        self,
        case: str,
        subject: Subject,
        evidence: Sequence[Retrieved],
        ours: Person,
        theirs: Person,
    ) -> bool:
        """Whether the id is enough, when the row and the case share no email and no name."""
        if subject.titled:  # Only the very same row can be taken for the same person.
            known = set[str | None]()
            for each in await self._cases.chain(case):
                with suppress(NotFoundError):
                    known.update(e.identity for e in (await self._cases.read(each)).submissions)
            return not any(theirs) and known.issuperset(
                map(self._submissions.evidence_id, evidence)
            )
        # The first release kept no name beside an id that was itself the name.
        return not any(theirs) and (not any(ours) or ours == (None, subject.id))

    async def _person(self, case: str) -> Person:
        name = (await self._cases.state(case)).terms.name
        email = await self._cases.email((await self._cases.chain(case))[-1])
        if name is None:
            with suppress(NotFoundError):
                record = await self._cases.read(case)
                name = record.name
                if details := next((e for e in record.submissions if e.name == _DETAILS), None):
                    row = (await asyncio.to_thread(record.content, details)).text
                    email, name = email or email_in(row), name or name_in(row)
        return Person(email, name)

    async def _is_revoked(self, chain: Sequence[str]) -> bool:
        for case in reversed(chain):
            corrections: Sequence[Readdressed] = ()
            with suppress(NotFoundError):
                corrections = (await self._cases.read(case)).readdressed
            links = await asyncio.to_thread(self._catalog.tokens.links, case)
            if links or corrections:
                return is_revoked(links, corrections)
        return False
