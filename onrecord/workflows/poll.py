"""Reads one channel again and again. Its id is the channel's, so one worker reads at a time."""

from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

with workflow.unsafe.imports_passed_through():
    from onrecord.activities.poll_payloads import POLL, POLL_WORKFLOW, Polled, Polling
    from onrecord.workflows.effects import HEARTBEAT_TIMEOUT

_POLLS_IN_A_RUN = 100
_MOST_HINTS = 1000
_LONGEST_POLL = timedelta(minutes=30)
_LONGEST_PAUSE = 300


@workflow.defn(name=POLL_WORKFLOW)
class PollWorkflow:
    """It never ends, so that a channel which is turned off and on again keeps its cursor."""

    @workflow.init
    def __init__(self, polling: Polling) -> None:
        self._polling = polling
        self._hints = dict.fromkeys(polling.hints)
        self._nudged = self._restarted = False
        self._misses = 0
        self._problem: str | None = None

    @workflow.run
    async def run(self, polling: Polling) -> None:
        for _ in range(_POLLS_IN_A_RUN):
            await self._rest(await self._poll())
            if workflow.info().is_continue_as_new_suggested():
                break
        workflow.continue_as_new(self._polling.model_copy(update={"hints": tuple(self._hints)}))

    @workflow.signal
    def nudge(self, hint: str | None) -> None:
        self._nudged = True
        if hint and len(self._hints) < _MOST_HINTS:
            self._hints[hint] = None

    @workflow.signal
    def restart(self) -> None:
        """A worker has started, perhaps with the setting that the last poll lacked."""
        self._restarted, self._misses = True, 0

    @workflow.query
    def problem(self) -> str | None:
        return self._problem

    async def _poll(self) -> Polled:
        hints, self._hints = tuple(self._hints), {}
        self._nudged = self._restarted = False
        try:
            polled: Polled = await workflow.execute_activity(
                POLL,
                self._polling.model_copy(update={"hints": hints}),
                result_type=Polled,
                start_to_close_timeout=_LONGEST_POLL,
                heartbeat_timeout=HEARTBEAT_TIMEOUT,
                retry_policy=RetryPolicy(maximum_attempts=1),
            )
        except ActivityError:
            problem = "the worker failed meanwhile; see its log"
            polled = Polled(cursor=self._polling.cursor, pause=0, problem=problem)
        self._polling = self._polling.model_copy(update={"cursor": polled.cursor})
        self._problem = polled.problem
        if polled.problem or polled.undeclared:
            self._hints = dict.fromkeys([*hints, *self._hints][:_MOST_HINTS])
        return polled

    async def _rest(self, polled: Polled) -> None:
        missed = bool(polled.problem or polled.undeclared)
        self._misses = self._misses + 1 if missed else 0
        # During a roll-out, the next worker may have the channel. Later, no worker does.
        longest = 24 * 3600 if polled.undeclared else _LONGEST_PAUSE
        pause = max(polled.pause, min(2 ** min(self._misses, 20), longest) if missed else 0)
        if pause:
            with suppress(TimeoutError):
                await workflow.wait_condition(
                    lambda: self._restarted or (self._nudged and not missed), timeout=pause
                )
