"""One case, from its first message to its close. Handlers enqueue; one loop asks the policy."""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta
from typing import assert_never

from temporalio import workflow
from temporalio.exceptions import ApplicationError
from temporalio.workflow import ParentClosePolicy

with workflow.unsafe.imports_passed_through():
    from onrecord.activities.payloads import (
        Archiving,
        Sealed,
        Sealing,
        Sending,
        Task,
        archiving_id,
        for_policy,
    )
    from onrecord.errors import ClosedError, OnrecordError, UnavailableError
    from onrecord.policy import events, steps, views
    from onrecord.policy.messages import Cancel, Message
    from onrecord.policy.state import CaseState
    from onrecord.policy.versions import policy_of
    from onrecord.record.labels import readable
    from onrecord.workflows import effects, summaries
    from onrecord.workflows.archive import ArchiveWorkflow
    from onrecord.workflows.interface import (
        CASE,
        OUTCOME,
        RUBRIC,
        STATUS,
        Ending,
        Progress,
        Run,
        SealedEvents,
    )
    from onrecord.workflows.send import SendWorkflow

HISTORY_EVENTS_PER_RUN = 600  # About 40 turns. A short history is quick to replay after a crash.
# An answer that comes days later finds no worker that remembers the case, and waits for a replay.
# So from about a dozen turns on, a case that goes quiet starts a new run while nobody is waiting.
HISTORY_EVENTS_AT_REST = 200
QUIET = timedelta(seconds=5)
_MAX_WAITERS = 6  # Temporal allows ten updates in flight. Beyond these, callers poll.
_EVENTS_IN_A_TURN = 5  # Received, Snapshotted, Assessed, Heard, Decided.
_LONGEST_PAUSE = timedelta(minutes=15)
_MAX_INBOX = 50  # The inbox has to fit in the payload of a continue-as-new.


@workflow.defn(name=CASE)
class CaseWorkflow:
    @workflow.init
    def __init__(self, run: Run) -> None:
        self._policy = policy_of(run.terms)
        self._unsealed = list(run.unsealed)
        if isinstance(run.origin, CaseState):
            self._state = run.origin
        else:
            opened = events.Opened(at=workflow.info().workflow_start_time, terms=run.origin)
            self._state = self._policy.begin(opened)
            self._unsealed.append(opened)
        self._inbox = list(run.inbox)
        self._head = run.head
        self._resting = self._closing = self._leaving = self._has_gone_quiet = False
        self._waiters = self._failed_seals = 0
        self._turn: tuple[SealedEvents, ...] = ()
        self._alarm: tuple[datetime, asyncio.Task[None]] | None = None
        self._story = summaries.Story(self._state)

    @workflow.run
    async def run(self, run: Run) -> Ending:
        work = asyncio.create_task(self._work())
        try:
            await asyncio.shield(work)
        except asyncio.CancelledError:
            # Cancelled in Temporal. The record still gets its close, in this run or in the next.
            self._inbox.append(Message(id="temporal-cancel", body=Cancel()))
            await work
        state = self._state
        if not state.closure:
            inbox, unsealed = tuple(self._inbox), tuple(self._unsealed)
            workflow.continue_as_new(
                Run(origin=state, inbox=inbox, head=self._head, unsealed=unsealed)
            )
        return Ending(
            case=state.terms.case,
            closure=state.closure,
            head=self._task().head,
            states={each.id: state.verdict(each.id).state for each in state.criteria},
            values=state.values,
        )

    @workflow.update
    async def send(self, message: Message) -> Progress:
        """An update, so that being accepted is a durable acknowledgement."""
        if admitted := self._admit(message):
            self._inbox.append(admitted)
        return await self._rested()

    @send.validator
    def _check(self, message: Message) -> None:
        try:
            self._admit(message)
        except OnrecordError as error:
            raise ApplicationError(str(error), type=type(error).__name__) from None

    @workflow.signal
    def leave(self, message: Message) -> None:
        """A staff action that no worker acknowledged in time. The case may yet refuse it."""
        # A worker of the first release ignores the signal, and a replay of its history must too.
        if workflow.patched("leave"):
            with suppress(OnrecordError):
                if admitted := self._admit(message, can_retry=False):
                    self._inbox.append(admitted)

    @workflow.update
    async def rest(self) -> Progress:
        return await self._rested()

    @workflow.query
    def progress(self) -> Progress:
        return Progress(head=self._head, resting=self._resting and not self._inbox)

    async def _rested(self) -> Progress:
        if self._waiters < _MAX_WAITERS:
            self._waiters += 1
            await workflow.wait_condition(lambda: self.progress().resting or self._leaving)
            self._waiters -= 1
        is_ordinary = sum(len(each.events) for each in self._turn) <= _EVENTS_IN_A_TURN
        return self.progress().model_copy(update={"turn": self._turn if is_ordinary else ()})

    def _admit(self, message: Message, *, can_retry: bool = True) -> Message | None:
        if self._policy.is_repeat(self._state, self._inbox, message):
            return None
        if self._closing and not (self._failed_seals and isinstance(message.body, Cancel)):
            raise ClosedError("the case has closed")
        if can_retry and len(self._inbox) >= _MAX_INBOX:
            raise UnavailableError("the case has too many messages waiting; send this one again")
        return self._policy.admit(self._state, self._inbox, message, workflow.now())

    async def _work(self) -> None:
        while not (self._state.closure or self._has_gone_quiet or _history_is_long()):
            while self._inbox:
                self._note(events.Received(at=workflow.now(), message=self._inbox.pop(0)))
            try:
                await self._take_a_step()
                self._failed_seals = 0
            except effects.Unsealable as error:
                await self._after_a_failed_seal(error)
        if self._state.closure:
            self._come_to_rest()

        case, run = self._state.terms.case, workflow.info().run_id
        self._leaving = True
        await workflow.start_child_workflow(
            ArchiveWorkflow.run,
            Archiving(case=case, run=run, last=self._state.closure is not None),
            id=archiving_id(case, run),
            static_summary=readable("archive this history"),
            parent_close_policy=ParentClosePolicy.ABANDON,
        )
        await workflow.wait_condition(workflow.all_handlers_finished)

    async def _take_a_step(self) -> None:
        match step := self._policy.decide(self._state, workflow.now()):
            case steps.Assess():
                sealed = await self._seal(step)
                about = self._story.assessing() if step.plan.calls else None
                self._note(await effects.assess(self._task(), self._state, sealed.checked, about))
            case steps.Select():
                await self._seal(step)
                self._note(await effects.select(self._task()))
            case steps.Survey():
                self._note(await effects.survey(step))
            case events.Decided() | events.Reminded() | events.Replied():
                # From here on nothing is acknowledged that a closed case could not keep.
                self._closing = isinstance(step, events.Decided) and bool(step.receipt.closure)
                await self._seal(step)
            case events.Dispatched():
                await self._seal(step)
                await self._dispatch(step)
            case events.VariantChosen() | events.Observed() | events.Heard():
                self._note(step)
            case steps.Wait():
                await (self._seal(None) if self._unsealed else self._wait(step.until))
            case _:
                assert_never(step)

    async def _after_a_failed_seal(self, error: effects.Unsealable) -> None:
        """Someone may mend the cause, so it is tried again. But the case can still be cancelled."""
        if self._state.cancelled:
            raise ApplicationError(f"The close cannot be sealed: {error}", non_retryable=True)
        workflow.logger.error("An entry cannot be sealed, and will be tried again: %s", error)
        self._failed_seals += 1
        pause = min(timedelta(seconds=2 ** min(self._failed_seals, 10)), _LONGEST_PAUSE)
        with suppress(TimeoutError):
            await workflow.wait_condition(
                lambda: any(isinstance(each.body, Cancel) for each in self._inbox), timeout=pause
            )

    def _note(self, event: events.Event) -> None:
        """The event takes effect now, and rides in the next entry."""
        self._advance(event, self._policy.apply(self._state, event))
        self._unsealed.append(event)

    def _advance(self, event: events.Event, state: CaseState) -> None:
        self._story.follow(event, self._state, state)
        self._state = state

    async def _seal(self, step: steps.Assess | steps.Select | events.Event | None) -> Sealed:
        """The step takes effect only once it is locked."""
        request = step if isinstance(step, steps.Assess | steps.Select) else None
        event = None if isinstance(step, steps.Assess | steps.Select) else step
        case, at = self._state.terms.case, workflow.now()
        batch = (*self._unsealed, event) if event else (*self._unsealed,)
        after = self._policy.apply(self._state, event) if event else self._state
        summary, state = summaries.entry(step), after.digest
        if isinstance(event, events.Decided) and event.receipt.closure:
            summary = self._story.closing(after, event.receipt)
        sealed = await effects.seal(
            Sealing(case=case, after=self._head, at=at, events=batch, step=request, state=state),
            summary,
            final=self._closing,
        )
        batch = (*batch, sealed.request) if sealed.request else batch
        self._turn = (
            *self._turn[-1:],
            SealedEvents(after=self._head, head=sealed.head, events=batch),
        )
        self._head, self._unsealed = sealed.head, []
        if sealed.request:
            self._advance(sealed.request, self._policy.apply(after, sealed.request))
        elif event:
            self._advance(event, after)
        if sealed.notices:
            await workflow.start_child_workflow(
                SendWorkflow.run,
                Sending(case=case, head=sealed.head, kinds=sealed.notices),
                id=f"{case}/send/{sealed.head.sequence}",
                static_summary=readable(f"send {', '.join(sealed.notices)}"),
                parent_close_policy=ParentClosePolicy.ABANDON,
            )
        return sealed

    async def _dispatch(self, step: events.Dispatched) -> None:
        pending = self._state.pending
        assert pending is not None
        if pending.tool:
            self._note(await effects.call_tool(self._task(), pending))
        elif not pending.question:
            self._note(events.Observed(at=workflow.now(), receipt=step.receipt, result="queued"))

    async def _wait(self, until: datetime) -> None:
        history = workflow.info().get_current_history_length()
        moves_on = self._policy.version > 1 and history > HISTORY_EVENTS_AT_REST
        # Under policy 1 a timer that is due sooner is left to ring, and its histories must replay.
        if self._alarm is None or self._alarm[1].done() or until < self._alarm[0]:
            if self._alarm:
                self._alarm[1].cancel()
            summary = readable(self._story.waiting(self._state, until, moves_on=moves_on))
            pause = until - workflow.now()
            sleep = workflow.sleep(min(pause, QUIET) if moves_on else pause, summary=summary)
            self._alarm = until, asyncio.create_task(sleep)
        alarm = self._alarm[1]
        self._come_to_rest()
        await workflow.wait_condition(
            lambda: bool(self._inbox) or alarm.done() or _history_is_long()
        )
        self._resting = False
        self._has_gone_quiet = moves_on and not self._inbox
        if self._policy.version > 1:
            # A timer for each wait is what shows the questions in the UI's timeline.
            alarm.cancel()
            self._alarm = None

    def _come_to_rest(self) -> None:
        """Search attributes describe the case at rest, so an ordinary turn changes none."""
        state, shown = self._state, workflow.info().typed_search_attributes
        wanted = {RUBRIC: state.rubric.name, STATUS: views.status_of(state)}
        if state.closure:
            wanted[OUTCOME] = state.closure.outcome
        if changes := [k.value_set(value) for k, value in wanted.items() if shown.get(k) != value]:
            workflow.upsert_search_attributes(changes)
        if state.closure and self._policy.version > 1:
            workflow.upsert_memo(summaries.result(state))
        workflow.set_current_details(self._story.so_far(state))
        self._resting = True

    def _task(self) -> Task:
        assert self._head is not None
        return Task(case=self._state.terms.case, head=self._head)


@workflow.defn(name=for_policy(CASE, 2))
class CaseWorkflow2(CaseWorkflow):
    """The same loop, under a name that only workers which know policy 2 answer to."""

    @workflow.run
    async def run(self, run: Run) -> Ending:
        return await super().run(run)


CASE_WORKFLOWS: dict[int, type[CaseWorkflow]] = {1: CaseWorkflow, 2: CaseWorkflow2}


def _history_is_long() -> bool:
    info = workflow.info()
    return (
        info.get_current_history_length() > HISTORY_EVENTS_PER_RUN
        or info.is_continue_as_new_suggested()
    )
