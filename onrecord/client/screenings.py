"""Decides pass, hold or reject on evidence as it is now, without asking."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from onrecord.cases.casebook import Casebook
from onrecord.client import naming
from onrecord.client.inputs import File, Input, Text, Url
from onrecord.client.opener import Opener
from onrecord.client.resolver import Resolver, RubricSource
from onrecord.client.submissions import Submissions
from onrecord.errors import ErasedError, InputError, NotFoundError, OnrecordError, SettingsError
from onrecord.frozen import Frozen
from onrecord.policy.events import Terms
from onrecord.policy.verdicts import FINAL
from onrecord.policy.views import Case
from onrecord.record.records import Records
from onrecord.subjects import BadRow, Subject


class Screened(Frozen):
    """One subject of a batch: its case, or why it has none."""

    subject: str | None
    place: str
    case: Case | None = None
    error: str | None = None


@dataclass
class Screenings:
    _records: Records
    _casebook: Casebook
    _resolver: Resolver
    _submissions: Submissions
    _opener: Opener

    async def screen(
        self,
        rubric: RubricSource,
        evidence: Input | Iterable[Input],
        *,
        subject: str | None = None,
        variant: str | None = None,
        model: str | None = None,
        context: Mapping[str, str] | None = None,
        wait: bool = True,
    ) -> Case:
        """Retrieves the evidence once, seals it, and judges each criterion on its own.

        For a named `subject`, the same rubric, model and evidence give the same case again, so
        repeating is free. Changed evidence makes a new case, and leaves the old one as it was.
        """
        terms = await self._resolver.terms(
            rubric,
            model,
            mode="screen",
            variant=variant,
            subject=subject,
            context=dict(context or {}),
        )
        return await self._screen(terms, evidence, wait)

    async def _screen(self, terms: Terms, evidence: Input | Iterable[Input], wait: bool) -> Case:
        given = await self._submissions.retrieve(evidence)
        if not given and not terms.rubric.tool_calls:
            raise InputError("there is no evidence to screen")
        if terms.subject is not None:
            seen = hashlib.sha256(b"".join(each.identity() for each in given)).hexdigest()
            terms = await asyncio.to_thread(self._for_subject, terms, seen)
        return await self._opener.open(terms, given, wait)

    async def screen_all(
        self,
        rubric: RubricSource,
        subjects: Iterable[Subject | BadRow],
        *,
        model: str | None = None,
        context: Mapping[str, str] | None = None,
        concurrency: int = 8,
    ) -> AsyncIterator[Screened]:
        """Yields each subject's result as it comes. One that fails does not stop the rest.

        Running it again after an interruption assesses only what is new or changed.
        """
        if concurrency < 1:
            raise InputError("concurrency must be at least 1")
        # What is wrong for every subject is said once.
        shared = await self._resolver.terms(
            rubric, model, mode="screen", context={**(context or {})}
        )
        await asyncio.to_thread(self._resolver.ready_models, shared)

        async def one(row: Subject | BadRow) -> Screened:
            if isinstance(row, BadRow):
                return Screened(subject=row.id, place=row.place, error=row.problem)
            evidence: list[Input] = [*map(File, row.files), *map(Url, row.urls)]
            evidence += [Text(row.text, "row")] if row.text else []
            try:
                # Not the row's address: a case that has one may write to it.
                terms = await self._resolver.terms(
                    shared.rubric,
                    shared.model,
                    mode="screen",
                    variant=row.variant,
                    subject=row.id,
                    name=row.name,
                    context=shared.context,
                )
                case = await self._screen(terms, evidence, wait=True)
            except SettingsError:
                raise
            except OnrecordError as error:
                return Screened(subject=row.id, place=row.place, error=str(error))
            return Screened(subject=row.id, place=row.place, case=case)

        rows, running = iter(subjects), set[asyncio.Task[Screened]]()
        try:
            while True:
                while len(running) < concurrency and (row := next(rows, None)):
                    running.add(asyncio.create_task(one(row)))
                if not running:
                    return
                done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    yield task.result()
        finally:
            for task in running:
                task.cancel()

    def _for_subject(self, terms: Terms, evidence: str) -> Terms:
        """Names the case after what it decides on, passing over attempts that broke down."""
        assert terms.subject is not None
        # Without what the first release lacked, so that a batch finds its cases after an upgrade.
        facts = terms.model_copy(update={"case": evidence, "policy": 1, "name": None}).sha256()
        ids = (
            naming.case_id(self._records, ":screen", f"{facts}/{attempt}") for attempt in count()
        )
        case = next(id for id in ids if not self._failed(id))
        earlier = reversed(self._records.cases_of(terms.subject))
        previous = next((e for e in earlier if e != case and self._screened(e, terms)), None)
        return terms.model_copy(update={"case": case, "previous": previous})

    def _failed(self, case: str) -> bool:
        with suppress(NotFoundError):
            state = self._casebook.read(case).state
            broke = any(v.cause and v.cause not in FINAL for v in state.verdicts.values())
            return state.closure is not None and (broke or state.cancelled)
        return False

    def _screened(self, case: str, terms: Terms) -> bool:
        with suppress(NotFoundError, ErasedError):
            old = self._casebook.read(case).state.terms
            return (old.mode, old.rubric.name, old.rehearsal) == (
                "screen",
                terms.rubric.name,
                False,
            )
        return False
