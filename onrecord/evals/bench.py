"""Runs one job over many cases, a few at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from onrecord.assessors.base import Assessor
from onrecord.evals.calls import Caller, Calls
from onrecord.evals.datasets import LabelledCase
from onrecord.evals.spending import Stopped

T = TypeVar("T")
Progress = Callable[[str, int, int], None]
"""Is told the stage, how much of it is done, and its size."""


@dataclass
class Bench:
    assessor_for: Callable[[LabelledCase], Assessor]
    """Under cross-validation, cases have different assessors."""
    calls: Calls
    concurrency: int = 1
    progress: Progress = lambda stage, done, total: None
    stopped: Stopped | None = None

    def caller(self, case: LabelledCase, trial: str = "") -> Caller:
        return Caller(self.calls, self.assessor_for(case), trial)

    async def each(
        self, stage: str, cases: Sequence[LabelledCase], job: Callable[[LabelledCase], Awaitable[T]]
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
