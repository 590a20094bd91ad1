"""Finds cases, and counts what they did."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from onrecord.cases.casebook import Casebook
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.paging import Page
from onrecord.catalog.rows import CaseRow, FailedSend
from onrecord.catalog.stats import Stats
from onrecord.client.arguments import check_id
from onrecord.errors import DamagedError, ErasedError, NotFoundError
from onrecord.policy.events import Mode
from onrecord.policy.receipts import Decision, Outcome
from onrecord.policy.views import Status
from onrecord.record.records import Records

_READERS = 8


@dataclass
class Listings:
    _records: Records
    _casebook: Casebook
    _catalog: Catalog
    _warn: Callable[[str], None]

    async def cases(
        self,
        *,
        status: Status | None = None,
        outcome: Outcome | None = None,
        decision: Decision | None = None,
        rubric: str | None = None,
        mode: Mode | None = None,
        stream: str | None = None,
        stalled: bool | None = None,
        needs_confirmation: bool | None = None,
        search: str | None = None,
        subject: str | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[CaseRow]:
        """Newest first. `search` is the start of a case id, or part of a rubric's name."""
        ids = None if subject is None else await asyncio.to_thread(self._records.cases_of, subject)
        return await asyncio.to_thread(
            self._catalog.index.cases,
            status=status,
            outcome=outcome,
            decision=decision,
            rubric=rubric,
            mode=mode,
            stream=stream,
            stalled=stalled,
            needs_confirmation=needs_confirmation,
            ids=ids,
            search=search,
            limit=limit,
            cursor=cursor,
        )

    async def inbox(self, *, limit: int = 50, cursor: str | None = None) -> Page[CaseRow]:
        """Pending approvals and rejections that need confirmation, the longest waiting first."""
        return await asyncio.to_thread(self._catalog.index.inbox, limit=limit, cursor=cursor)

    async def stats(
        self, *, rubric: str | None = None, since: datetime | timedelta | None = None
    ) -> Stats:
        """`since` is a time or an age. The period begins at the start of that day in UTC."""
        start = datetime.now(UTC) - since if isinstance(since, timedelta) else since
        return await asyncio.to_thread(self._catalog.index.stats, rubric=rubric, since=start)

    async def failed_sends(
        self, case: str | None = None, *, rubric: str | None = None, limit: int = 1000
    ) -> tuple[FailedSend, ...]:
        """The notices whose latest attempt through a channel failed, newest first."""
        case = None if case is None else check_id(case)
        return await asyncio.to_thread(
            self._catalog.index.failed_sends, case, rubric=rubric, limit=limit
        )

    async def reindex(
        self, *, on_damaged: Callable[[str, DamagedError], None] | None = None
    ) -> int:
        """Rebuilds the index from the records while cases run, and returns how many it read.

        A damaged case keeps what the index had of it. It is told to `on_damaged`, or warned of.
        """
        return await asyncio.to_thread(
            self._reindex,
            on_damaged or (lambda case, error: self._warn(f"skipped {case}: {error}")),
        )

    def _reindex(self, on_damaged: Callable[[str, DamagedError], None]) -> int:
        index = self._catalog.index
        known = index.ids()  # Before the listing, or a case started in between would be dropped.
        cases, count = list(self._records.cases()), 0
        for case in known.difference(cases):
            index.drop(case)
        with ThreadPoolExecutor(_READERS) as readers:
            for case, result in zip(cases, readers.map(self._rebuild, cases), strict=True):
                if isinstance(result, DamagedError):
                    on_damaged(case, result)
                else:
                    count += result
        return count

    def _rebuild(self, case: str) -> bool | DamagedError:
        index = self._catalog.index
        self._casebook.forget(case)  # The store is what counts, whatever was read before.
        try:
            index.rebuild(self._casebook.read(case))
        except ErasedError:
            index.forget(case)
        except NotFoundError:
            index.drop(case)
        except DamagedError as error:
            return error
        else:
            return True
        finally:
            self._casebook.forget(case)
        return False
