"""Gets a message to a case exactly once, and waits for the case to deal with it."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from temporalio.client import (
    WorkflowExecutionStatus,
    WorkflowQueryFailedError,
    WorkflowQueryRejectedError,
    WorkflowUpdateFailedError,
    WorkflowUpdateHandle,
    WorkflowUpdateRPCTimeoutOrCancelledError,
    WorkflowUpdateStage,
)
from temporalio.common import QueryRejectCondition
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError, RPCStatusCode

from onrecord import errors
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.client.arguments import check_id
from onrecord.client.cases import Cases
from onrecord.client.connection import Connection, unreachable
from onrecord.errors import ClosedError, InputError, RefusedError, UnavailableError
from onrecord.policy.events import Received
from onrecord.policy.messages import Body, Message, Submit
from onrecord.policy.versions import policy_of
from onrecord.policy.views import Case, status_of, view
from onrecord.record.records import Records
from onrecord.workflows.interface import Progress

T = TypeVar("T")

ACKNOWLEDGE_SECONDS = 90
_EAGER_SECONDS = 10
_POLLING_SECONDS = 1.5
_PASSING = {
    RPCStatusCode.ABORTED,
    RPCStatusCode.CANCELLED,
    RPCStatusCode.DEADLINE_EXCEEDED,
    RPCStatusCode.FAILED_PRECONDITION,
    RPCStatusCode.INTERNAL,
    RPCStatusCode.RESOURCE_EXHAUSTED,
    RPCStatusCode.UNAVAILABLE,
    RPCStatusCode.UNKNOWN,
}


class _Ended(Exception):
    """Temporal has no running workflow for the case."""


@dataclass
class Messenger:
    _records: Records
    _casebook: Casebook
    _connection: Connection
    _cases: Cases

    async def wait(self, case: str, *, timeout: float | None = None) -> Case:
        """The case once it has dealt with every message, or as it is after `timeout` seconds."""
        with suppress(TimeoutError, _Ended):
            async with asyncio.timeout(timeout):
                return await self._poll(check_id(case))
        return await self._cases.show(case)

    def message(self, case: str, body: Body, id: str | None = None, said: bytes = b"") -> Message:
        """The caller's id may be personal, such as an email's Message-ID, so it is digested."""
        digest = self._records.keyed_digest
        own = digest("message", f"{case}/{id}".encode(errors="replace")) if id else None
        return Message(
            id=(own or secrets.token_hex(16))[:24],
            digest=digest("said", body.type.encode() + said)[:12],
            body=body,
        )

    async def send(self, case: str, message: Message, wait: bool) -> Case:
        if not self._records.is_known_readable(check_id(case)):
            await asyncio.to_thread(self._records.check_readable, case)
        try:
            update = await self._update(case, "send", message, eager=wait)
        except (_Ended, ClosedError):
            state = (await self._read_ended(case)).state
            if policy_of(state).is_repeat(state, (), message):
                return await self._cases.show(case)
            raise ClosedError(
                f"{case} has closed, so this was not recorded. "
                "To give it new evidence, use `add`, which starts a linked case."
            ) from None
        if wait:
            return await self._outcome(case, update)
        # The record can lag a moment behind an acknowledgement.
        try:
            record = await self._cases.read(case)
            state, shown = record.state, record.view()
        except errors.NotFoundError:
            state = await self._cases.unsealed(case)
            shown = view(state)
        if state.closure or message.id in state.messages:
            return shown
        return shown.model_copy(update={"status": "working", "question": None, "approval": None})

    async def rest(self, case: str) -> Case:
        """Like `wait`, but told at once instead of polling, for a few events of history."""
        try:
            return await self._outcome(case, await self._update(case, "rest"))
        except _Ended:
            return (await self._read_ended(case)).view()

    async def _update(
        self, case: str, name: str, *args: Message, eager: bool = False
    ) -> WorkflowUpdateHandle[Progress]:
        """Returns once it is accepted. An `eager` one tries for its result in the same request."""
        handle = await self._connection.handle(case)

        async def attempt() -> WorkflowUpdateHandle[Progress]:
            id = secrets.token_hex(16)
            start = partial(handle.start_update, name, args=args, id=id, result_type=Progress)
            if eager:
                with suppress(TimeoutError, WorkflowUpdateRPCTimeoutOrCancelledError):
                    async with asyncio.timeout(_EAGER_SECONDS):
                        return await start(wait_for_stage=WorkflowUpdateStage.COMPLETED)
                _raise_if_cancelled()
            return await start(wait_for_stage=WorkflowUpdateStage.ACCEPTED)

        return await _persistently(attempt, check=_raise_if_refused)

    async def _outcome(self, case: str, update: WorkflowUpdateHandle[Progress]) -> Case:
        if (progress := await _result(update)) and progress.resting:
            for entry in progress.turn:
                self._casebook.learn(case, entry.after, entry.head, entry.events)
            return (await self._cases.read(case, progress.head)).view()
        try:
            return await self._poll(case)
        except _Ended:
            return (await self._read_ended(case)).view()

    async def _poll(self, case: str) -> Case:
        """Polls at first, which adds no history, and then waits to be told.

        Callers wait longest when a backlog has built up, and their polling would keep it there.
        """
        pause, began, crowded = 0.05, time.monotonic(), False
        while True:
            status = None
            with suppress(errors.NotFoundError):
                if (record := await self._cases.read(case)).state.closure:
                    return record.view()
                status = status_of(record.state)
            progress = None
            if time.monotonic() - began > _POLLING_SECONDS and not crowded:
                progress = await _result(await self._update(case, "rest"))
                # A workflow with too many waiters says so at once, and each try adds history.
                crowded = progress is not None and not progress.resting
            elif status != "working" or crowded:
                progress = await self._progress(case)
            if progress and progress.resting and (rested := await self._at_rest(case, progress)):
                return rested
            await asyncio.sleep(pause := min(3.0, pause * 1.4))

    async def _progress(self, case: str) -> Progress:
        handle = await self._connection.handle(case)
        progress: Progress = await _persistently(
            lambda: handle.query(
                "progress", result_type=Progress, reject_condition=QueryRejectCondition.NOT_OPEN
            )
        )
        return progress

    async def _at_rest(self, case: str, progress: Progress) -> Case | None:
        record = await self._cases.read(case)
        if progress.head and record.events[-1][0].digest == progress.head.digest:
            return record.view()
        known = await self._cases.read(case, progress.head)
        strays = [each for each in _messages(record) if each.id not in known.state.messages]
        return None if await self._send_again(case, strays) else known.view()

    async def _send_again(self, case: str, strays: list[Message]) -> bool:
        """Whether the case takes any of these messages, which are sealed and yet unknown to it.

        Temporal can die with a message that it never acknowledged, just after a worker sealed it.
        If the sender died too, the record would end in that attempt and look busy for days.
        """
        taken = False
        for message in strays:
            with suppress(InputError, RefusedError):
                await self._update(case, "send", message)
                taken = True
        return taken

    async def sealed_messages(self, case: str) -> dict[str, Message]:
        """By the identity of their evidence. Only an acknowledgement makes one of them safe."""
        try:
            return {
                item.identity: message
                for message in _messages(await self._cases.read(case))
                if isinstance(message.body, Submit)
                for item in message.body.items
                if item.identity
            }
        except errors.NotFoundError:
            return {}

    async def _read_ended(self, case: str) -> CaseRecord:
        """The record of a case whose workflow has ended, or is sealing its closing entry."""
        with suppress(_Ended):
            await self._poll(case)
        record = await self._cases.read(case)
        if not record.state.closure:
            raise RefusedError(
                f"{case} is open in its record, but Temporal is not running it: it was terminated, "
                f"or Temporal lost its data. `onrecord recover {case}` resumes it from the record."
            )
        return record


def _messages(record: CaseRecord) -> list[Message]:
    return [event.message for _, event in record.events if isinstance(event, Received)]


async def _result(update: WorkflowUpdateHandle[Progress]) -> Progress | None:
    with suppress(RPCError, WorkflowUpdateFailedError, WorkflowUpdateRPCTimeoutOrCancelledError):
        return await update.result()
    _raise_if_cancelled()
    return None


async def _persistently(
    attempt: Callable[[], Awaitable[T]], check: Callable[[T], Awaitable[None]] | None = None
) -> T:
    """Rides out a restart of Temporal or a worker. Every attempt is safe to repeat."""
    try:
        async with asyncio.timeout(ACKNOWLEDGE_SECONDS):
            while True:
                try:
                    result = await attempt()
                    if check:
                        await check(result)
                    return result
                except WorkflowQueryRejectedError as error:
                    if error.status is not WorkflowExecutionStatus.CONTINUED_AS_NEW:
                        raise _Ended from None
                except RPCError as error:
                    if error.status is RPCStatusCode.NOT_FOUND:
                        raise _Ended from None
                    if error.status not in _PASSING:
                        raise unreachable(error) from None
                except (
                    UnavailableError,
                    WorkflowQueryFailedError,
                    WorkflowUpdateRPCTimeoutOrCancelledError,
                ):
                    _raise_if_cancelled()
                await asyncio.sleep(0.2)
    except TimeoutError:
        raise UnavailableError(
            f"No worker answered in {ACKNOWLEDGE_SECONDS} seconds. Run `onrecord doctor`, then try "
            "again: with the same message id, a message counts once."
        ) from None


async def _raise_if_refused(update: WorkflowUpdateHandle[Progress]) -> None:
    """Temporal reports a validator's refusal as an update that is already over."""
    outcome = update._known_outcome  # The SDK has no public way to ask this without waiting.
    if outcome is None or not outcome.HasField("failure"):
        return
    try:
        await update.result()
    except WorkflowUpdateFailedError as failed:
        cause = failed.cause
        name = cause.type if isinstance(cause, ApplicationError) else None
        kind = getattr(errors, name or "", UnavailableError)
        raise kind(getattr(cause, "message", "the message was not acknowledged")) from None


def _raise_if_cancelled() -> None:
    """The SDK turns the cancellation of an update call into an ordinary error."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError
