"""Runs one job over many cases, a few at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from onrecord.assessors.base import Assessor
from onrecord.errors import OnrecordError
from onrecord.evals.calls import Caller, Calls
from onrecord.evals.spending import CapReached, Partial, Spent, Stopped, cost_of


class Identified(Protocol):
    @property
    def id(self) -> str: ...


C = TypeVar("C", bound=Identified)
T = TypeVar("T")
Progress = Callable[[str, int, int], None]
"""Is told the stage, how much of it is done, and its size."""


@dataclass
class Bench:
    assessor_for: Callable[[str], Assessor]
    """By a case's id. Under cross-validation, cases have different assessors."""
    calls: Calls
    concurrency: int = 1
    progress: Progress = lambda stage, done, total: None
    stopped: Stopped | None = None

    def caller(self, case: Identified, trial: str = "") -> Caller:
        return Caller(self.calls, self.assessor_for(case.id), trial)

    async def each(
        self, stage: str, cases: Sequence[C], job: Callable[[C], Awaitable[T]]
    ) -> dict[str, T]:
        """Results by case id. Once the run has `stopped`, unfinished cases are left out."""
        waiting, done = iter(cases), dict[str, T]()

        async def work() -> None:
            while not self.stopped and (case := next(waiting, None)):
                try:
                    done[case.id] = await job(case)
                except Stopped as stop:
                    self.stopped = self.stopped or stop
                self.progress(stage, len(done), len(cases))
                await asyncio.sleep(0)  # Cached calls never yield, and Ctrl-C needs them to.

        if not self.stopped:
            self.progress(stage, 0, len(cases))
        workers = [asyncio.create_task(work()) for _ in range(self.concurrency)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
        return done

    def require_a_reply(self) -> None:
        if self.calls.last_error and not (self.calls.answered or self.calls.recalled):
            raise OnrecordError(f"no call to the model succeeded: {self.calls.last_error}")

    def partial(self, wanted: int) -> Partial | None:
        if not self.stopped:
            return None
        cause = "cap" if isinstance(self.stopped, CapReached) else "model"
        return Partial(cause=cause, message=str(self.stopped), cases_wanted=wanted)

    def spent(self) -> Spent:
        purse = self.calls.purse
        cost = cost_of(purse.spent, purse.price)
        return Spent(usage=purse.spent, cost=cost, cached_calls=self.calls.recalled)
