"""Puts a finished run's history beside the record, before Temporal deletes it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from temporalio import activity
from temporalio.client import WorkflowHistoryEventFilterType

from onrecord.activities.liveness import heartbeating
from onrecord.activities.payloads import ARCHIVE, Archiving
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.policy.amendments import Archived


@dataclass(frozen=True)
class Archive:
    casebook: Casebook
    index: Callable[[CaseRecord], None]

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
