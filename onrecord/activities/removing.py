"""The steps of an erasure or a purge. Each can run again, and in two processes at once."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar, assert_never, get_args

from temporalio import activity
from temporalio.client import Client
from temporalio.service import RPCError

from onrecord.activities.liveness import heartbeating
from onrecord.activities.runs import cancel_run, delete_runs
from onrecord.cases.casebook import Casebook
from onrecord.catalog.index import Index
from onrecord.errors import OnrecordError, RefusedError, UnavailableError
from onrecord.record.entries import KEY_CACHE_SECONDS, Erasure
from onrecord.record.removals import Removal, Step

T = TypeVar("T")

REMOVE = "onrecord.remove"
BATCH = 50
"""Cases between two notes of progress."""

_STEPS: tuple[Step, ...] = get_args(Step)


@dataclass
class Remover:
    _casebook: Casebook
    _index: Index
    _temporal: Callable[[], Awaitable[Client]]
    _scrub: Callable[[], None]
    """Removes deleted keys' bytes from the store's files. It takes seconds, whatever it finds."""
    # However many removals run, they leave threads free for everything else in the process.
    _threads: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2), init=False)
    _scrubbing: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)
    _scrubs_begun: int = field(default=0, init=False)
    _last_scrub: int = field(default=0, init=False)

    @activity.defn(name=REMOVE)
    async def remove(self, id: str) -> Step | None:
        """Returns the step that is next, or `None` if there is no such order."""
        async with heartbeating():
            removal = await self._thread(lambda: self._casebook.records.removals.get(id))
            return (await self.advance(removal)).step if removal else None

    async def advance(self, removal: Removal) -> Removal:
        """Does the next piece of work, and notes in the order that it did, or why it could not."""
        orders = self._casebook.records.removals
        try:
            try:
                after = await self._next(removal)
            except RPCError as error:
                raise UnavailableError(f"Temporal did not answer ({error}).") from None
        except OnrecordError as error:
            stuck = removal.model_copy(update={"problem": str(error)})
            with suppress(OnrecordError):
                await self._thread(lambda: orders.advance(removal, stuck))
            raise
        after = after.model_copy(update={"problem": None})
        return await self._thread(lambda: orders.advance(removal, after))

    async def _next(self, removal: Removal) -> Removal:
        records, is_erasure = self._casebook.records, removal.kind == "erasure"
        batch = removal.cases[removal.through : removal.through + BATCH]
        match removal.step:
            case "blocking" if is_erasure:
                return await self._block(removal)
            case "blocking":
                return await self._bury(removal, batch)
            case "deleting_runs":
                temporal = await self._temporal()
                await _all(cancel_run(temporal, case) for case in batch if is_erasure)
                await self._delete_runs(batch)
            case "destroying":
                await self._each(
                    batch, records.destroy_key if is_erasure else records.delete_record
                )
            case "unlisting":
                await self._each(batch, self._index.forget)
            case "clearing":
                if removal.through == 0:
                    await _all([asyncio.sleep(KEY_CACHE_SECONDS), self._scrub_once()])
                # Again, for a run that was started, with a cached key, after the first pass.
                await self._delete_runs(batch)
                # The subject goes last, so that until now `erase --subject` finds this erasure.
                # A purge deletes again, for an object that was written with a cached key.
                last = records.forget_subject if is_erasure else records.delete_record
                await self._each(batch, last)
            case "done":
                return removal
            case _:
                assert_never(removal.step)
        for case in batch:
            self._casebook.forget(case)
        return _past(removal, len(batch))

    async def _block(self, removal: Removal) -> Removal:
        """A tombstone refuses new copies, so the list that is read after it is complete."""
        records = self._casebook.records
        order = await self._thread(lambda: records.removals.erasure(removal.id))
        if order is None:  # Another process has finished it.
            return removal
        known = {*removal.cases, *removal.kept}
        batch = removal.cases[removal.through : removal.through + BATCH]
        blocked = await self._each(batch, lambda case: self._leave_tombstone(case, order))
        held = tuple(case for case, ok in zip(batch, blocked, strict=True) if not ok)
        copied = await self._each(batch, records.living_copies)
        copies = dict.fromkeys(copy for each in copied for copy in each if copy not in known)
        return _past(_keeping(removal, held, copies=tuple(copies)), len(batch) - len(held))

    def _leave_tombstone(self, case: str, order: Erasure) -> bool:
        self._casebook.forget(case)
        try:
            self._casebook.records.begin_erasure(case, by=order.by or "", reason=order.reason)
        except RefusedError:
            return False
        return True

    async def _bury(self, removal: Removal, batch: Sequence[str]) -> Removal:
        buried = await self._each(batch, self._casebook.records.bury)
        kept = tuple(case for case, ok in zip(batch, buried, strict=True) if not ok)
        return _past(_keeping(removal, kept), len(batch) - len(kept))

    async def _delete_runs(self, cases: Sequence[str]) -> None:
        temporal = await self._temporal()
        for case in cases:  # One at a time, as Temporal limits the rate of listings.
            await delete_runs(temporal, case)

    async def _scrub_once(self) -> None:
        """One scrub serves every removal that was waiting when it began."""
        needed = self._scrubs_begun + 1
        async with self._scrubbing:
            if self._last_scrub < needed:
                self._scrubs_begun += 1
                await asyncio.to_thread(self._scrub)
                self._last_scrub = self._scrubs_begun

    async def _each(self, cases: Sequence[str], work: Callable[[str], T]) -> list[T]:
        return await _all(self._thread(partial(work, case)) for case in cases)

    async def _thread(self, work: Callable[[], T]) -> T:
        async with self._threads:
            return await asyncio.to_thread(work)


async def _all(works: Iterable[Awaitable[T]]) -> list[T]:
    """One failure does not cut the others short. It is raised when they have ended."""
    results = []
    for result in await asyncio.gather(*works, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


def _keeping(removal: Removal, kept: tuple[str, ...], copies: tuple[str, ...] = ()) -> Removal:
    cases = (*(case for case in removal.cases if case not in kept), *copies)
    return removal.model_copy(update={"cases": cases, "kept": (*removal.kept, *kept)})


def _past(removal: Removal, count: int) -> Removal:
    """The order once `count` more of its cases have been through its step."""
    if removal.through + count < len(removal.cases):
        return removal.model_copy(update={"through": removal.through + count})
    following = _STEPS[_STEPS.index(removal.step) + 1] if removal.cases else "done"
    return removal.model_copy(update={"step": following, "through": 0})
