"""Archives a run's history beside the record. It outlives the run that starts it."""

from datetime import timedelta

from temporalio import workflow

with workflow.unsafe.imports_passed_through():
    from onrecord.activities import payloads
    from onrecord.activities.payloads import Archiving
    from onrecord.record.labels import readable
    from onrecord.workflows.effects import HEARTBEAT_TIMEOUT


@workflow.defn(name="onrecord.Archive")
class ArchiveWorkflow:
    @workflow.run
    async def run(self, archiving: Archiving) -> None:
        await workflow.execute_activity(
            payloads.ARCHIVE,
            archiving,
            start_to_close_timeout=timedelta(minutes=10),
            heartbeat_timeout=HEARTBEAT_TIMEOUT,
            summary=readable("archive history"),
        )
