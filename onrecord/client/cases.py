"""Reads a case from its record, and adds to the record what happens outside its workflow."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from temporalio.service import RPCError, RPCStatusCode

from onrecord import teams
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.catalog.catalog import Catalog
from onrecord.client import naming
from onrecord.client.arguments import check_id
from onrecord.client.connection import Connection, unreachable
from onrecord.client.identity import how_named
from onrecord.errors import (
    DamagedError,
    ErasedError,
    NotFoundError,
    UnavailableError,
    UnconfirmedError,
)
from onrecord.policy import views
from onrecord.policy.amendments import Amendment, Archived
from onrecord.policy.events import Opened, Received
from onrecord.policy.state import CaseState
from onrecord.policy.versions import policy_of
from onrecord.policy.views import Case
from onrecord.record.entries import Head
from onrecord.record.records import Records
from onrecord.workflows.interface import Run

_ARCHIVING = timedelta(seconds=10)


@dataclass
class Cases:
    _records: Records
    _casebook: Casebook
    _catalog: Catalog
    _warn: Callable[[str], None]
    _connection: Connection

    async def show(self, case: str) -> Case:
        """The case as its record tells it. It needs no worker, and outlasts Temporal's history."""
        try:
            record = await self.read(case)
            # The read knows the key file. This also finds a hold that was placed directly in S3.
            held = await asyncio.to_thread(self._records.is_held, case)
            return replace(record, held=held).view()
        except NotFoundError:
            return views.view(await self.unsealed(case))

    async def read(self, case: str, through: Head | None = None) -> CaseRecord:
        await self.check_team(case)
        known = self._casebook.recall(check_id(case), through)
        return known or await asyncio.to_thread(self._casebook.read, case, through)

    async def check_team(self, case: str) -> None:
        """Raises the same error for another team's case as for one that does not exist."""
        if teams.current() is not None and not await self.of_team([check_id(case)]):
            raise _missing(case)

    async def of_team(self, cases: Collection[str]) -> list[str]:
        """Those that the caller may know of. A case whose rubric cannot be told is no team's."""
        if teams.current() is None:
            return list(cases)
        rubrics = await asyncio.to_thread(self._catalog.index.rubrics_of, cases)
        for case in set(cases).difference(rubrics):  # The index can be a moment behind.
            with teams.limited_to(None), suppress(DamagedError, ErasedError, NotFoundError):
                rubrics[case] = (await self.state(case)).rubric.name
        return [case for case in cases if case in rubrics and teams.allows(rubrics[case])]

    async def read_with_history(self, case: str) -> CaseRecord:
        """Read afresh, and after a short wait if the case has only just closed, for its archive."""
        self._casebook.forget(case)
        while True:
            record = await self.read(case)
            archived = any(isinstance(each, Archived) and each.last for each in record.amendments)
            is_recent = abs(datetime.now(UTC) - record.state.at) < _ARCHIVING
            if archived or not record.state.closure or not is_recent:
                return record
            await asyncio.sleep(0.1)

    async def chain(self, case: str) -> list[str]:
        """The case, and the linked cases that follow it."""
        found = [case]
        while True:
            linked = naming.linked_id(self._records, found[-1])
            if not await asyncio.to_thread(self._records.exists, linked):
                return found
            found.append(linked)

    async def email(self, case: str) -> str | None:
        """Where the respondent is written to now."""
        try:
            return (await self.read(case)).email
        except NotFoundError:
            return (await self.unsealed(case)).terms.email

    def operation(self, kind: str, id: str) -> str:
        """For an amendment that counts once for each `id`, digested as it may be personal."""
        return f"{kind}-{self._records.keyed_digest(kind, id.encode(errors='replace'))[:24]}"

    async def amend(self, case: str, amendment: Amendment, operation: str) -> CaseRecord:
        if named := how_named(amendment):
            amendment = amendment.model_copy(update={"named": named})

        def amend() -> CaseRecord:
            try:
                record = self._casebook.amend(case, amendment, operation)
            except UnavailableError as error:
                raise UnconfirmedError(
                    f"{error} This may have been written even so: look at {case} once it is back."
                ) from None
            try:
                self._catalog.index.note(record)
            except UnavailableError as error:  # The record is what counts, and it is written.
                self._warn(f"{error} Run `onrecord reindex` once it is back.")
            return record

        return await asyncio.to_thread(amend)

    async def state(self, case: str) -> CaseState:
        try:
            return (await self.read(case)).state
        except NotFoundError:
            return await self.unsealed(case)

    async def unsealed(self, case: str) -> CaseState:
        """A case that was started, and that no worker has got to yet."""
        await self.check_team(case)
        await asyncio.to_thread(self._records.check_readable, check_id(case))
        try:
            history = (await self._connection.handle(case)).fetch_history_events(page_size=1)
            started = await anext(history)
        except RPCError as error:
            if error.status is RPCStatusCode.NOT_FOUND:
                raise _missing(case) from None
            raise unreachable(error) from None
        given = started.workflow_execution_started_event_attributes.input.payloads
        (run,) = await (await self._connection.temporal()).data_converter.decode(given, [Run])
        if isinstance(run.origin, CaseState):
            return run.origin
        at = started.event_time.ToDatetime(UTC)
        state = policy_of(run.origin).begin(Opened(at=at, terms=run.origin))
        for message in run.inbox:
            state = policy_of(run.origin).apply(state, Received(at=at, message=message))
        return state


def _missing(case: str) -> NotFoundError:
    return NotFoundError(f"there is no {case}; `onrecord list` shows the cases")
