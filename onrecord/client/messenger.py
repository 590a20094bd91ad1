"""Gets a message to a case exactly once, and waits for the case to deal with it."""

import asyncio
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from temporalio.client import (
    WorkflowUpdateHandle,
    WorkflowUpdateRPCTimeoutOrCancelledError,
    WorkflowUpdateStage,
)
from temporalio.common import QueryRejectCondition
from temporalio.service import RPCError, RPCStatusCode

from onrecord import errors
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.client.arguments import check_id
from onrecord.client.cases import Cases
from onrecord.client.connection import Connection
from onrecord.client.identity import how_named, on_the_page
from onrecord.client.retrying import (
    Ended,
    Unanswered,
    persistently,
    raise_if_cancelled,
    raise_if_refused,
    result_of,
)
from onrecord.errors import (
    ClosedError,
    InputError,
    PendingError,
    RefusedError,
    UnavailableError,
    UnconfirmedError,
)
from onrecord.policy.events import Received
from onrecord.policy.messages import Body, Message, Submit
from onrecord.policy.versions import policy_of
from onrecord.policy.views import Case, status_of, view
from onrecord.record.records import Records
from onrecord.workflows.interface import Progress

_EAGER_SECONDS = 10
_POLLING_SECONDS = 1.5
_LEAVING = timedelta(seconds=5)


@dataclass
class Messenger:
    _records: Records
    _casebook: Casebook
    _connection: Connection
    _cases: Cases

    async def wait(self, case: str, *, timeout: float | None = None) -> Case:
        """The case once it has dealt with every message, or as it is after `timeout` seconds."""
        with suppress(TimeoutError, Ended):
            async with asyncio.timeout(timeout):
                return await self._poll(check_id(case))
        return await self._cases.show(case)

    def id_of(self, case: str, id: str) -> str:
        """The caller's id may be personal, such as an email's Message-ID, so it is digested."""
        return self._records.keyed_digest("message", f"{case}/{id}".encode(errors="replace"))[:24]

    def message(self, case: str, body: Body, id: str | None = None, said: bytes = b"") -> Message:
        return Message(
            id=self.id_of(case, id) if id else secrets.token_hex(12),
            digest=self._records.keyed_digest("said", body.type.encode() + said)[:12],
            named=how_named(body),
            body=body,
        )

    async def send(self, case: str, message: Message, wait: bool) -> Case:
        if on_the_page.get():
            message = message.model_copy(update={"via": "page"})
        if not self._records.is_known_readable(check_id(case)):
            await asyncio.to_thread(self._records.check_readable, case)
        warming = None if self._casebook.knows(case) else asyncio.create_task(self._warm(case))
        try:
            update = await self._update(case, "send", message, eager=wait)
            if warming:
                await warming
        except (Ended, ClosedError):
            return await self._after_the_close(case, message)
        except Unanswered as error:
            raise UnconfirmedError(
                f"{error} The message may still reach {case}. Sending it again with the same "
                "message id counts once."
            ) from None
        with accepted(f"{case} has the message, which need not be sent again"):
            return await (self._outcome(case, update) if wait else self._working(case, message))

    async def send_or_leave(
        self, case: str, message: Message, wait: bool, timeout: float | None
    ) -> Case | None:
        """`None` if the message is safe with Temporal, and the case has not dealt with it yet.

        An update that no worker has taken is only in Temporal's memory, and cannot be withdrawn.
        A signal is stored, so leaving one turns "perhaps" into "when a worker is back".
        """
        with suppress(TimeoutError, PendingError, UnconfirmedError):
            async with asyncio.timeout(timeout):
                return await self.send(case, message, wait)
        try:
            await (await self._connection.handle(case)).signal(
                "leave", message, rpc_timeout=_LEAVING
            )
        except (RPCError, UnavailableError) as error:
            if isinstance(error, RPCError) and error.status is RPCStatusCode.NOT_FOUND:
                return await self._after_the_close(case, message)
            raise UnconfirmedError(
                "The connection broke while this was being sent, so it may still take effect."
            ) from None
        # Only now does the record count: an entry that Temporal never stored can be abandoned.
        with suppress(UnavailableError, errors.NotFoundError):
            if message.id in (record := await self._cases.read(case)).state.messages:
                return record.view()
        return None

    async def rest(self, case: str) -> Case:
        """For a case that was just started: like `wait`, but told at once instead of polling."""
        with accepted(f"{case} was started, and need not be started again"):
            try:
                return await self._outcome(case, await self._update(case, "rest"))
            except Ended:
                return (await self._read_ended(case)).view()

    async def _warm(self, case: str) -> None:
        """While the worker takes its turn. If this fails, the read that follows says why."""
        with suppress(errors.OnrecordError):
            await asyncio.to_thread(self._casebook.warm, case)

    async def _after_the_close(self, case: str, message: Message) -> Case:
        state = (await self._read_ended(case)).state
        if policy_of(state).is_repeat(state, (), message):
            return await self._cases.show(case)
        hint = " To give it new evidence, use `add`, which starts a linked case."
        hint = hint if isinstance(message.body, Submit) else ""
        raise ClosedError(f"{case} has closed, so this was not recorded.{hint}") from None

    async def _working(self, case: str, message: Message) -> Case:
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
                raise_if_cancelled()
            return await start(wait_for_stage=WorkflowUpdateStage.ACCEPTED)

        return await persistently(attempt, check=raise_if_refused)

    async def _outcome(self, case: str, update: WorkflowUpdateHandle[Progress]) -> Case:
        if (progress := await result_of(update)) and progress.resting:
            for entry in progress.turn:
                self._casebook.learn(case, entry.after, entry.head, entry.events)
            return (await self._cases.read(case, progress.head)).view()
        try:
            return await self._poll(case)
        except Ended:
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
                progress = await result_of(await self._update(case, "rest"))
                # A workflow with too many waiters says so at once, and each try adds history.
                crowded = progress is not None and not progress.resting
            elif status != "working" or crowded:
                progress = await self._progress(case)
            if progress and progress.resting and (rested := await self._at_rest(case, progress)):
                return rested
            await asyncio.sleep(pause := min(3.0, pause * 1.4))

    async def _progress(self, case: str) -> Progress:
        handle = await self._connection.handle(case)
        progress: Progress = await persistently(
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
        with suppress(Ended):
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


@contextmanager
def accepted(what: str) -> Iterator[None]:
    """A failure after the acknowledgement must not read as a refusal."""
    try:
        yield
    except UnavailableError as error:
        raise PendingError(f"{what}, but its result is not known yet. {error}") from None
