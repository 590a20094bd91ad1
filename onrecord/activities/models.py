"""Calls a model with what a sealed entry holds, and nothing else."""

import asyncio
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta

from temporalio import activity
from temporalio.exceptions import ApplicationError

from onrecord.activities.liveness import (
    check_still_wanted,
    heartbeating,
    is_last_attempt,
    patiently,
)
from onrecord.activities.payloads import Task
from onrecord.assessors.base import Assessor, ModelError
from onrecord.cases import snapshotting
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.errors import InputError
from onrecord.policy.events import Assessed, Balloted, Picked, Snapshotted
from onrecord.policy.requests import Pick, Request
from onrecord.policy.verdicts import Exchange, Findings, Reply

_OPTION_ID = re.compile(r"o[0-9a-f]{10}")


@dataclass(frozen=True)
class Models:
    casebook: Casebook
    assessors: Callable[[str], Assessor]
    _loaded: set[str] = field(default_factory=set)

    async def assess(self, task: Task) -> Assessed:
        """One attempt is one call, so the attempt's number is what this has cost the budget."""
        info = activity.info()
        async with heartbeating():
            record, request = await patiently(lambda: self._request(task))
            reply: Reply | ModelError
            try:
                reply = await (await self._ready(request.setup.model)).assess(request)
            except ModelError as error:
                activity.logger.warning("the assessor failed: %s", error)
                if error.retryable and not is_last_attempt():
                    raise _for_retry(error) from None
                reply = error
            found = await patiently(lambda: _accept(record, task, request, reply))
        return Assessed.of(found.costing(info.attempt - 1 + found.usage.calls), info.started_time)

    async def select(self, task: Task) -> Picked:
        failure = None
        async with heartbeating():
            record = await patiently(lambda: self.casebook.read(task.case, task.head))
            _, event = record.events[-1]
            assert isinstance(event, Balloted)
            began = time.monotonic()
            try:
                selector = await self._ready(event.ballot.setup.model)
                pick = await selector.select(event.ballot)
            except ModelError as error:
                activity.logger.warning("the selector failed: %s", error)
                pick, failure = Pick(), error.failure
        seconds = round(time.monotonic() - began, 3)
        return Picked(at=event.at, pick=_without_text(pick), failure=failure, seconds=seconds)

    def _request(self, task: Task) -> tuple[CaseRecord, Request]:
        record = self.casebook.read(task.case, task.head)
        _, event = record.events[-1]
        assert isinstance(event, Snapshotted)
        return record, record.request(event.snapshot, task.call)

    async def _ready(self, model: str) -> Assessor:
        try:
            if model not in self._loaded:
                # The first use imports an SDK, which on the event loop would stop every heartbeat.
                await asyncio.to_thread(self.assessors, model)
                self._loaded.add(model)
            assessor = self.assessors(model)
        except InputError as error:
            raise ModelError("rejected", str(error)) from None
        await check_still_wanted()
        return assessor


def _accept(
    record: CaseRecord, task: Task, request: Request, reply: Reply | ModelError
) -> Findings:
    found = snapshotting.accept(record, request, reply)
    if isinstance(reply, ModelError):
        return found
    said = reply.exchange or Exchange(of="request", request=request.sha256())
    return found.model_copy(update={"exchanges": (said.model_copy(update={"call": task.call}),)})


def _for_retry(error: ModelError) -> ApplicationError:
    delay = None if error.retry_after is None else timedelta(seconds=max(error.retry_after, 0.01))
    return ApplicationError(str(error), type=error.failure, next_retry_delay=delay)


def _without_text(pick: Pick) -> Pick:
    """Whatever a selector wrote in place of an id or a number stays out of the record."""
    is_id = pick.option is None or _OPTION_ID.fullmatch(pick.option)
    is_number = pick.confidence is None or math.isfinite(pick.confidence)
    return Pick(
        option=pick.option if is_id else "unknown",
        confidence=pick.confidence if is_number else None,
        malformed=pick.malformed or not is_number,
        usage=pick.usage.model_copy(update={"calls": 1}),
        exchange=pick.exchange,
    )
