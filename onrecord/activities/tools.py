"""Looks up and calls the deployment's tools. A result becomes evidence; a failure never does."""

import asyncio
import mimetypes
from dataclasses import dataclass

from temporalio import activity
from temporalio.exceptions import ApplicationError

from onrecord.activities.liveness import (
    check_still_wanted,
    heartbeating,
    is_last_attempt,
    patiently,
)
from onrecord.activities.payloads import Task
from onrecord.cases.casebook import Casebook
from onrecord.cases.staging import Staging
from onrecord.errors import UnreadableError
from onrecord.intake.reading import read_bytes
from onrecord.outbound.tools import Toolbox, ToolError
from onrecord.policy.events import Observed
from onrecord.policy.evidence import Source
from onrecord.policy.steps import Survey
from onrecord.policy.tools import ToolInfo
from onrecord.policy.versions import policy_of
from onrecord.rubrics.schema import CallTool


@dataclass(frozen=True)
class Tools:
    casebook: Casebook
    toolbox: Toolbox
    redact: bool

    async def survey(self, survey: Survey) -> dict[str, ToolInfo]:
        async with heartbeating():
            return await self.toolbox.describe(survey.tools)

    async def call_tool(self, task: Task) -> Observed:
        async with heartbeating():
            state = (await patiently(lambda: self.casebook.read(task.case, task.head))).state
            pending = state.pending
            # The permission path: only a dispatch that is already sealed can reach a tool.
            assert pending and pending.stage == "dispatched" and pending.tool
            receipt, tool = pending.receipt, pending.tool
            assert receipt.option is not None
            call = policy_of(state).action_of(state, receipt.option)
            assert isinstance(call, CallTool)
            await check_still_wanted()
            try:
                output = await self.toolbox.call(
                    call.tool,
                    policy_of(state).arguments(state, call),
                    fingerprint=tool.fingerprint,
                    key=f"{task.case}-{receipt.id}",
                )
                name = call.tool + (
                    mimetypes.guess_extension(output.media_type.partition(";")[0]) or ""
                )
                documents = await asyncio.to_thread(read_bytes, output.data, name)
            except UnreadableError:
                # The call worked and had nothing to say, as a rollback might.
                problem = "unreadable" if output.data.strip() else None
                return Observed(
                    at=state.at, receipt=receipt.id, result="succeeded", problem=problem
                )
            except ToolError as error:
                if error.retryable and not is_last_attempt():
                    raise ApplicationError(str(error), type=error.problem) from None
                activity.logger.warning("%s", error)
                moved = error.problem in ("changed", "missing")
                return Observed(
                    at=state.at,
                    receipt=receipt.id,
                    result="stale" if moved else "failed",
                    problem=error.problem,
                )

            records = self.casebook.records
            staging = Staging(records, task.case, lambda: state.keep_until, self.redact)
            source = Source(kind="tool", locator=call.tool)
            items = await patiently(
                lambda: [
                    staging.submission(each, "tool_result", internal=tool.internal, source=source)
                    for each in documents
                ]
            )
        about = {"criterion": receipt.option.criterion}
        return Observed(
            at=state.at,
            receipt=receipt.id,
            result="succeeded",
            items=tuple(item.model_copy(update=about) for item in items),
        )
