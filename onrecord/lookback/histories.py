"""Runs a case's workflow histories through Temporal's Replayer. It needs no server."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from temporalio.client import WorkflowHistory
from temporalio.converter import DataConverter
from temporalio.worker import Replayer

from onrecord.cases.case_record import CaseRecord
from onrecord.errors import ErasedError
from onrecord.frozen import Frozen
from onrecord.policy.amendments import Archived
from onrecord.record.cipher import KeySource
from onrecord.workers.codec import data_converter
from onrecord.workers.hosting import BUILD_ID, workflow_runner
from onrecord.workflows.case import CASE_WORKFLOWS
from onrecord.workflows.interface import Ending


class History(Frozen):
    """One run of the case's workflow, replayed."""

    run: str
    origin: Literal["archive", "temporal"]
    follows: str | None
    """The run that continued as this one."""
    events: int
    problem: str | None


def is_archived(record: CaseRecord) -> bool:
    """Whether the run that closed the case is in the record."""
    return any(isinstance(each, Archived) and each.last for each in record.amendments)


async def replay_histories(
    record: CaseRecord, keys: KeySource, live: WorkflowHistory | None = None
) -> tuple[History, ...]:
    """Every archived run and then, unless it is one of them, `live`."""
    converter, archives = data_converter(keys), _archives(record)
    runs: dict[str, Archived | WorkflowHistory] = {**archives}
    if live:
        runs.setdefault(live.run_id, live)
    replayed = []
    with ThreadPoolExecutor(1) as executor:
        replayer = Replayer(
            workflows=list(CASE_WORKFLOWS.values()),
            workflow_runner=workflow_runner(),
            workflow_task_executor=executor,
            data_converter=converter,
            build_id=BUILD_ID,
        )
        for run, kept in runs.items():
            history = kept
            if isinstance(history, Archived):
                data = await asyncio.to_thread(record.fetch, history.history)
                history = await asyncio.to_thread(_parse, record.case, data)
            start = history.events[0] if history.events else None
            follows = start and start.workflow_execution_started_event_attributes
            replayed.append(
                History(
                    run=run,
                    origin="archive" if run in archives else "temporal",
                    follows=(follows and follows.continued_execution_run_id) or None,
                    events=len(history.events),
                    problem=await _problem(record, history, replayer, converter),
                )
            )
    return tuple(replayed)


def _archives(record: CaseRecord) -> dict[str, Archived]:
    return {each.run: each for each in record.amendments if isinstance(each, Archived)}


def _parse(case: str, data: bytes) -> WorkflowHistory:
    try:
        return WorkflowHistory.from_json(case, data.decode())
    except Exception:  # json, protobuf and the SDK each have their own errors.
        return WorkflowHistory(case, [])


async def _problem(
    record: CaseRecord, history: WorkflowHistory, replayer: Replayer, converter: DataConverter
) -> str | None:
    if not history.events:
        return "it is not a workflow history"
    try:
        await _replay(replayer, history)
        result = history.events[-1].workflow_execution_completed_event_attributes.result.payloads
        endings = await converter.decode(result, [Ending]) if result else []
    except ErasedError:
        raise
    except Exception as error:
        return f"Temporal's Replayer refused it: {str(error)[:500]}"
    # The Replayer compares commands, not their contents, so the two layers are tied here.
    closed = (record.state.closure, record.events[-1][0].digest)
    if record.state.closure and any((e.closure, e.head.digest) != closed for e in endings):
        return "it ends in another result than the record does"
    return None


async def _replay(replayer: Replayer, history: WorkflowHistory, retries: int = 3) -> None:
    """The SDK calls any two-second stall a deadlock, and a busy machine is not a mismatch."""
    try:
        await replayer.replay_workflow(history)
    except RuntimeError as error:
        if not retries or "TMPRL1101" not in str(error):
            raise
        await _replay(replayer, history, retries - 1)
