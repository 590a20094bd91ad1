"""What every part of the client stands on: the store, the catalog and Temporal."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from temporalio.client import Client as Temporal
from temporalio.client import WorkflowHandle
from temporalio.service import RPCError, RPCStatusCode

from onrecord.assessors.local.saved import anchored
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.catalog.catalog import Catalog
from onrecord.client.inputs import well_formed
from onrecord.errors import InputError, NotFoundError, UnavailableError
from onrecord.intake.redaction import redact_text
from onrecord.policy import views
from onrecord.policy.amendments import Amendment, Archived
from onrecord.policy.events import Opened, Received
from onrecord.policy.state import CaseState
from onrecord.policy.versions import policy_of
from onrecord.policy.views import Case
from onrecord.record.entries import CASE_ID, Head
from onrecord.record.records import Records
from onrecord.rubrics.schema import parse_duration
from onrecord.settings import Settings
from onrecord.workers import connecting, stack
from onrecord.workflows.interface import Run

MAX_NAME = 200
MAX_REASON = 5000
_ARCHIVING = timedelta(seconds=10)


class Connection:
    def __init__(
        self,
        settings: Settings,
        records: Records,
        catalog: Catalog,
        *,
        embedded: bool = False,
        on_warning: Callable[[str], None] | None = None,
    ) -> None:
        """Use `connect`."""
        self.settings = settings
        self._records = records
        self._casebook = Casebook(records)
        self._catalog = catalog
        self._embedded = embedded
        self._warn = on_warning or (lambda warning: None)
        self._connected: Temporal | None = None

    @classmethod
    async def connect(
        cls, settings: Settings | None = None, *, on_warning: Callable[[str], None] | None = None
    ) -> Self:
        """Starts the embedded stack, unless the settings name a bucket.

        `on_warning` is told what a reader noticed in a file, such as hidden text, and what
        was given and not used.
        """
        given = settings or Settings.load()
        filled = await asyncio.to_thread(stack.ensure, given)
        records, catalog = await asyncio.gather(
            asyncio.to_thread(Records.open, filled), asyncio.to_thread(Catalog.open, filled)
        )
        return cls(filled, records, catalog, embedded=given.embedded, on_warning=on_warning)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Releases its connections. Cases and the embedded stack go on running."""
        await asyncio.to_thread(self._catalog.close)

    async def show(self, case: str) -> Case:
        """The case as its record tells it. It needs no worker, and outlasts Temporal's history."""
        try:
            return (await self._read(case)).view()
        except NotFoundError:
            return views.view(await self._unsealed(case))

    def _model(self, name: str | None) -> str:
        """As a worker must be told it. Only the embedded stack's worker shares our files."""
        name = name or self.settings.model
        return anchored(name, self.settings) if self._embedded else name

    async def _temporal(self) -> Temporal:
        if self._connected is None:
            self._connected = await connecting.connect(self.settings, self._records)
        return self._connected

    async def _handle(self, case: str) -> WorkflowHandle[Any, Any]:
        return (await self._temporal()).get_workflow_handle(case)

    async def _read(self, case: str, through: Head | None = None) -> CaseRecord:
        known = self._casebook.recall(check_id(case), through)
        return known or await asyncio.to_thread(self._casebook.read, case, through)

    async def _read_with_history(self, case: str) -> CaseRecord:
        """Read afresh, and after a short wait if the case has only just closed, for its archive."""
        self._casebook.forget(case)
        while True:
            record = await self._read(case)
            archived = any(isinstance(each, Archived) and each.last for each in record.amendments)
            is_recent = abs(datetime.now(UTC) - record.state.at) < _ARCHIVING
            if archived or not record.state.closure or not is_recent:
                return record
            await asyncio.sleep(0.1)

    async def _amend(self, case: str, amendment: Amendment, operation: str) -> CaseRecord:
        def amend() -> CaseRecord:
            record = self._casebook.amend(case, amendment, operation)
            try:
                self._catalog.index.note(record)
            except UnavailableError as error:  # The record is what counts, and it is written.
                self._warn(f"{error} Run `onrecord reindex` once it is back.")
            return record

        return await asyncio.to_thread(amend)

    async def _state(self, case: str) -> CaseState:
        try:
            return (await self._read(case)).state
        except NotFoundError:
            return await self._unsealed(case)

    async def _unsealed(self, case: str) -> CaseState:
        """A case that was started, and that no worker has got to yet."""
        await asyncio.to_thread(self._records.check_readable, check_id(case))
        try:
            history = (await self._handle(case)).fetch_history_events(page_size=1)
            started = await anext(history)
        except RPCError as error:
            if error.status is RPCStatusCode.NOT_FOUND:
                raise NotFoundError(
                    f"there is no {case}; `onrecord list` shows the cases"
                ) from None
            raise unreachable(error) from None
        given = started.workflow_execution_started_event_attributes.input.payloads
        (run,) = await (await self._temporal()).data_converter.decode(given, [Run])
        if isinstance(run.origin, CaseState):
            return run.origin
        at = started.event_time.ToDatetime(UTC)
        state = policy_of(run.origin).begin(Opened(at=at, terms=run.origin))
        for message in run.inbox:
            state = policy_of(run.origin).apply(state, Received(at=at, message=message))
        return state


def check_id(case: str) -> str:
    if not CASE_ID.fullmatch(case):
        raise NotFoundError(
            f"{case[:60]!r} is not a case id, which looks like case-3f9c… with 24 digits and "
            "letters; `onrecord list` shows the cases"
        )
    return case


def person(by: str) -> str:
    """The name that an action is recorded under."""
    if not by.strip() or len(by) > MAX_NAME or not by.isprintable():
        raise InputError(
            f"this needs a person's name, on one line of at most {MAX_NAME} characters"
        )
    return by.strip()


def remark(reason: str | None) -> str | None:
    if reason and len(reason) > MAX_REASON:
        raise InputError(f"a reason or note can have at most {MAX_REASON} characters")
    return redact_text(well_formed(reason or "").strip()) or None


def as_duration(given: str | timedelta) -> timedelta:
    try:
        return parse_duration(given)
    except ValueError as error:
        raise InputError(str(error)) from None


def unreachable(error: RPCError) -> UnavailableError:
    return UnavailableError(f"Temporal did not answer ({error}). Trying again is safe.")
