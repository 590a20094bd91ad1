"""Puts a finished run's history beside the record, before Temporal deletes it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from temporalio import activity
from temporalio.client import WorkflowFailureError, WorkflowHistoryEventFilterType
from temporalio.service import RPCError

from onrecord.activities.liveness import heartbeating
from onrecord.activities.payloads import ARCHIVE, Archiving, archiving_id
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.cases.rescreening import supersede_earlier
from onrecord.policy.amendments import Archived

_PATIENCE_SECONDS = 60  # An archiving that is stuck must not hold up the later ones for good.


@dataclass(frozen=True)
class Archive:
    casebook: Casebook
    index: Callable[[CaseRecord], object]

    @activity.defn(name=ARCHIVE)
    async def archive(self, archiving: Archiving) -> None:
        async with heartbeating():
            run = activity.client().get_workflow_handle(archiving.case, run_id=archiving.run)
            # The run started this archiving as its last act, and may not quite have ended.
            async for _ in run.fetch_history_events(
                wait_new_event=True, event_filter_type=WorkflowHistoryEventFilterType.CLOSE_EVENT
            ):
                pass
            history = await run.fetch_history()
            started = history.events[0].workflow_execution_started_event_attributes
            if started.continued_execution_run_id:
                await _archived(archiving.case, started.continued_execution_run_id)
            await asyncio.to_thread(lambda: self._store(archiving, history.to_json().encode()))

    def _store(self, archiving: Archiving, history: bytes) -> None:
        case, records = archiving.case, self.casebook.records
        record = self.casebook.read(case)
        state = record.state
        if archiving.last and state.at > state.deadline:  # Retention runs from the close.
            records.extend_locks(case, state.keep_until)
        if not any(isinstance(e, Archived) and e.run == archiving.run for e in record.amendments):
            archived = Archived(
                at=datetime.now(UTC),
                run=archiving.run,
                history=records.put_blob(case, history, lock_until=state.keep_until),
                last=archiving.last,
            )
            record = self.casebook.amend(case, archived, f"archive-{archiving.run}")
        self.index(record)
        if archiving.last:  # This runs after every close, and is retried until it is done.
            for earlier in supersede_earlier(self.casebook, record):
                self.index(earlier)


async def _archived(case: str, run: str) -> None:
    """Waits for an earlier run's archive, since readers take the last to mean that all are in."""
    earlier = activity.client().get_workflow_handle(archiving_id(case, run))
    with suppress(TimeoutError, RPCError, WorkflowFailureError):
        await asyncio.wait_for(earlier.result(), _PATIENCE_SECONDS)
