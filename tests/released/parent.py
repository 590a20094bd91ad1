"""A workflow of a user's own. Its stored history holds the commands that `start_case` issued."""

from temporalio import workflow

from onrecord import start_case


@workflow.defn(name="Parent", sandboxed=False)
class Parent:
    @workflow.run
    async def run(self, rubric: str) -> str:
        return (await (await start_case(rubric, key="P-1", notes=["Hello."]))).closure.outcome
