"""Runs a case in memory: no Temporal, no store, and a clock that the caller moves.

Evals, the gate, the trial of a rubric and the policy's own tests all drive the policy through this.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar, assert_never

from onrecord.assessors.base import Assessor, ModelError
from onrecord.cases import snapshotting
from onrecord.cases.bodies import Body
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.scheduling import with_calendar
from onrecord.errors import ClosedError, NotFoundError
from onrecord.policy import events, messages, steps
from onrecord.policy.evidence import Blob, Content, EvidenceKind, Submission
from onrecord.policy.receipts import Option
from onrecord.policy.requests import Ballot, Pick, Request
from onrecord.policy.snapshots import Plan
from onrecord.policy.state import CaseState
from onrecord.policy.tools import ToolInfo
from onrecord.policy.verdicts import Findings
from onrecord.record.entries import Head

T = TypeVar("T")

EPOCH = datetime(2030, 1, 1, tzinfo=UTC)
_LONGEST_PAUSE = 120

ToolResults = Callable[[CaseState, Option], Sequence[Submission] | None]
"""The evidence that a tool call yields, or `None` if the call fails."""


def submit(text: str, kind: EvidenceKind = "answer", name: str | None = None) -> messages.Submit:
    item = Submission(kind=kind, name=name or kind, content=Content(text=text))
    return messages.Submit(items=(item,))


async def with_retries(
    call: Callable[[], Awaitable[T]],
    attempts: int,
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
) -> tuple[T | ModelError, int]:
    """The outcome, and how many calls it cost. It retries as Temporal would."""
    for attempt in range(1, attempts + 1):
        try:
            return await call(), attempt
        except ModelError as error:
            if not error.retryable or attempt == attempts:
                return error, attempt - (error.failure == "budget")
            pause = 2 ** (attempt - 1) if error.retry_after is None else error.retry_after
            await sleep(min(pause, _LONGEST_PAUSE))
    return ModelError("budget", "the budget does not cover this call"), 0


def _no_documents(blob: Blob) -> bytes:
    raise NotFoundError("a case that runs in memory needs `fetch` to read evidence by reference")


class InMemoryCase:
    """One case. It does what the workflow and its activities do, and touches nothing outside.

    `tools` is what a survey finds. `fetch` reads evidence that a message holds by reference.
    `record` is an ordinary `CaseRecord`, though nothing in it is sealed.
    """

    def __init__(
        self,
        terms: events.Terms,
        assessor: Assessor,
        *,
        selector: Assessor | None = None,
        tools: Mapping[str, ToolInfo] | None = None,
        results: ToolResults = lambda state, option: None,
        fetch: Callable[[Blob], bytes] = _no_documents,
        now: datetime = EPOCH,
    ) -> None:
        self.now = now
        self.failures: list[str] = []
        """Why the assessor gave no output. A worker would have logged these."""
        self._assessor, self._selector = assessor, selector or assessor
        self._tools, self._results = {} if tools is None else tools, results
        terms = terms if terms.calendar else with_calendar(terms, now)
        head, body = Head(sequence=0, digest=""), Body(events=(events.Opened(at=now, terms=terms),))
        self.record = CaseRecord.begin(head, body, fetch).extended(head, body)

    @property
    def state(self) -> CaseState:
        return self.record.state

    def receive(self, body: messages.Body, id: str | None = None) -> None:
        """Admits a message and decides nothing yet, so that a burst shares one assessment."""
        message = messages.Message(id=id or f"m{len(self.record.events)}", body=body)
        if self.record.policy.is_repeat(self.state, (), message):
            return
        if self.state.closure:
            raise ClosedError("the case has closed")
        message = self.record.policy.admit(self.state, (), message, self.now)
        self._note(events.Received(at=self.now, message=message))

    async def send(self, body: messages.Body, id: str | None = None) -> None:
        self.receive(body, id)
        await self.run()

    async def run(self) -> datetime | None:
        """Until the case closes, or rests. A resting case says when it wants to be woken."""
        while not self.state.closure:
            match step := self.record.policy.decide(self.state, self.now):
                case steps.Wait():
                    return step.until
                case steps.Assess():
                    await self._assess(step.plan)
                case steps.Select():
                    await self._select(step)
                case steps.Survey():
                    live = {name: self._tools[name] for name in step.tools if name in self._tools}
                    self._note(events.Surveyed(at=self.now, tools=live))
                case events.Dispatched():
                    self._note(step)
                    self._dispatch()
                case (
                    events.Decided()
                    | events.Reminded()
                    | events.VariantChosen()
                    | events.Observed()
                    | events.Heard()
                    | events.Replied()
                ):
                    self._note(step)
                case _:
                    assert_never(step)
        return None

    async def wait(self, until: datetime) -> None:
        """Time passes, and the policy is woken whenever it asked to be."""
        while (due := await self.run()) and due <= until:
            self.now = due
        self.now = max(self.now, until)

    def _note(self, event: events.Event) -> None:
        head = Head(sequence=self.record.head.sequence + 1, digest="")
        self.record = self.record.extended(head, Body(events=(event,)))

    async def _blocking(self, work: Callable[..., T], *given: object) -> T:
        """In a thread, because evidence may come from the store and a check may take seconds."""
        return await asyncio.to_thread(work, *given)

    async def _pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def _assess(self, plan: Plan) -> None:
        setup = snapshotting.fitted(self.record, self._assessor.setup())
        snapshot = await self._blocking(snapshotting.snapshot, self.record, plan, setup)
        self._note(events.Snapshotted(at=self.now, snapshot=snapshot))
        checked = await self._blocking(snapshotting.check, self.record, snapshot)
        findings = Findings(verdicts=checked)
        for call in range(len(plan.calls)):
            findings += await self._judge(self.record.request(snapshot, call), plan)
        self._note(events.Assessed.of(findings, self.now))

    async def _judge(self, request: Request, plan: Plan) -> Findings:
        call = partial(self._assessor.assess, request)
        reply, calls = await with_retries(call, plan.attempts, self._pause)
        if isinstance(reply, ModelError):
            self.failures.append(str(reply))
        return snapshotting.accept(self.record, request, reply).costing(calls)

    async def _select(self, step: steps.Select) -> None:
        setup = snapshotting.fitted(self.record, self._selector.setup())
        ballot, failure = Ballot(setup=setup, **dict(step)), None
        self._note(events.Balloted(at=self.now, ballot=ballot))
        try:
            pick = await self._selector.select(ballot)
        except ModelError as error:
            pick, failure = Pick(), error.failure
        pick = pick.model_copy(update={"usage": pick.usage.model_copy(update={"calls": 1})})
        self._note(events.Picked(at=self.now, pick=pick, failure=failure))

    def _dispatch(self) -> None:
        pending = self.state.pending
        assert pending is not None and pending.receipt.option is not None
        receipt, option = pending.receipt.id, pending.receipt.option
        if pending.tool:
            if self._tools.get(option.tool or "") != pending.tool:
                self._note(events.Observed(at=self.now, receipt=receipt, result="stale"))
                return
            found = self._results(self.state, option)
            about = {"criterion": option.criterion}
            items = tuple(item.model_copy(update=about) for item in found or ())
            self._note(
                events.Observed(
                    at=self.now,
                    receipt=receipt,
                    result="failed" if found is None else "succeeded",
                    items=items,
                )
            )
        elif not pending.question:
            self._note(events.Observed(at=self.now, receipt=receipt, result="queued"))
