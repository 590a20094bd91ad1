"""Two later builds of the case workflow. Each issues commands that today's does not."""

from temporalio import workflow

with workflow.unsafe.imports_passed_through():
    from onrecord.workflows.case import CaseWorkflow
    from onrecord.workflows.interface import Ending, Run


@workflow.defn(name="onrecord.Case")
class Patched(CaseWorkflow):
    @workflow.run
    async def run(self, run: Run) -> Ending:
        return await super().run(run)

    async def _seal(self, step):
        if self._takes("note-entries"):
            workflow.upsert_memo({"sealing": True})
        if self._closing and self._takes("note-the-close"):
            workflow.upsert_memo({"closing": True})
        return await super()._seal(step)

    def _takes(self, change):
        return workflow.patched(change)


@workflow.defn(name="onrecord.Case")
class Unpatched(Patched):
    @workflow.run
    async def run(self, run: Run) -> Ending:
        return await super().run(run)

    def _takes(self, change):
        return True
