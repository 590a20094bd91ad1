"""Finds cases, and counts what they did."""

import asyncio
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain, compress

from onrecord.cases.casebook import Casebook
from onrecord.cases.wording import count
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.paging import Page
from onrecord.catalog.rows import CaseRow, FailedSend
from onrecord.catalog.stats import Stats
from onrecord.client import naming
from onrecord.client.arguments import check_id
from onrecord.client.cases import Cases
from onrecord.client.judgements import abstaining_panels
from onrecord.errors import DamagedError, ErasedError, NotFoundError, UnavailableError
from onrecord.policy.events import Mode
from onrecord.policy.receipts import Decision, Outcome
from onrecord.policy.views import Status
from onrecord.record.expectations import Expectations
from onrecord.record.log_audit import LogAudit
from onrecord.record.reading import damaged
from onrecord.record.records import Records

CATCH_UP = 100
"""How many cases with no summary one page or search reads, so that it never takes long."""
_READERS = 8
_SAME_SUBJECT = 1000


def unread_warning(cases: int) -> str:
    return (
        f"{count(cases, 'case')} could not be included yet. `onrecord reindex` reads the cases "
        "from before an upgrade, and names any that are damaged."
    )


@dataclass
class Listings:
    _records: Records
    _casebook: Casebook
    _catalog: Catalog
    _warn: Callable[[str], None]
    _cases: Cases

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
        in_inbox: bool = False,
        action_failed: bool = False,
        raised: bool = False,
        search: str | None = None,
        subject: str | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[CaseRow]:
        """Newest first. `search` is part of a subject, a name, an email address or a rubric's
        name, in any case of letters and with or without accents; or the start of a case id.

        `in_inbox` keeps what waits for a person: approvals, and rejections to confirm. `raised`
        keeps cases with something raised to staff since one of them last used `say` or `note`.
        """
        ids = None if subject is None else await asyncio.to_thread(self._records.cases_of, subject)
        if search and (behind := await self.catch_up(rubric=rubric, most=CATCH_UP)):
            self._warn(unread_warning(len(behind)))
        page = await asyncio.to_thread(
            self._catalog.index.cases,
            status=status,
            outcome=outcome,
            decision=decision,
            rubric=rubric,
            mode=mode,
            stream=stream,
            stalled=stalled,
            needs_confirmation=needs_confirmation,
            in_inbox=in_inbox,
            action_failed=action_failed,
            raised=raised,
            ids=ids,
            search=search,
            also=await asyncio.to_thread(self._keyed, search) if search else (),
            limit=limit,
            cursor=cursor,
        )
        return await self._named(await self._as_panels_decided(page))

    async def inbox(self, *, limit: int = 50, cursor: str | None = None) -> Page[CaseRow]:
        """Pending approvals and rejections that need confirmation, the longest waiting first."""
        page = await asyncio.to_thread(self._catalog.index.inbox, limit=limit, cursor=cursor)
        return await self._named(page)

    async def sent_to(self, email: str) -> list[str]:
        """The cases that write to this address, whatever their subject. Oldest first."""
        if behind := await self.catch_up():
            self._warn(unread_warning(len(behind)))
        return await asyncio.to_thread(self._catalog.index.summaries.sent_to, email)

    async def catch_up(
        self,
        *,
        rubric: str | None = None,
        among: Collection[str] | None = None,
        most: int | None = None,
    ) -> list[str]:
        """Summarises the newest cases that lack a summary, and returns those that still do."""
        index = self._catalog.index

        def is_read(case: str) -> bool:
            try:
                # Twice, for a case that its worker moved on between the reading and the noting.
                return any(index.note(self._casebook.read(case)) for _ in range(2))
            except ErasedError:
                return True
            except (DamagedError, NotFoundError):
                return False

        def read() -> list[str]:
            behind = index.summaries.behind(rubric=rubric, among=among)
            with ThreadPoolExecutor(_READERS) as readers:
                done = set(compress(behind, readers.map(is_read, behind[:most])))
            return [case for case in behind if case not in done]

        return await asyncio.to_thread(read)

    async def _as_panels_decided(self, page: Page[CaseRow]) -> Page[CaseRow]:
        """A panel is listed as its first judge, whose score is none if the panel gave none."""
        judged = (row for row in page.items if row.mode == "judge" and not row.rehearsal)
        scored = {row.case for row in judged if row.score is not None}
        try:
            copies = (asyncio.to_thread(self._records.copies_of, case) for case in scored)
            others = chain.from_iterable(await asyncio.gather(*copies))
            unscored = await abstaining_panels(self._cases, others)
        except UnavailableError as error:
            self._warn(f"the score of a panel may be its first judge's alone. {error}")
            return page
        none = {"score": None, "coverage": 0.0}
        rows = (row.model_copy(update=none) if row.case in unscored else row for row in page.items)
        return page.model_copy(update={"items": tuple(rows)})

    async def who(self, cases: Collection[str]) -> dict[str, dict[str, str | None]]:
        """Each case's `subject`, `name` and `email`. An erased case has none.

        A list is still of use while the store is down, so then it goes without names.
        """
        try:
            await self.catch_up(among=cases)
            found = await asyncio.to_thread(self._catalog.index.summaries.read, cases)
        except UnavailableError as error:
            self._warn(f"the subjects are left out. {error}")
            return {}
        fields = {"subject", "name", "email"}
        return {case: each.model_dump(include=fields) for case, each in found.items() if each}

    async def _named(self, page: Page[CaseRow]) -> Page[CaseRow]:
        who = await self.who({row.case for row in page.items})
        rows = tuple(row.model_copy(update=who.get(row.case)) for row in page.items)
        return page.model_copy(update={"items": rows})

    def _keyed(self, search: str) -> list[str]:
        """A key that came with a subject is kept nowhere, but the case's id is made from it."""
        names = {each.rubric for each in self._catalog.index.rubrics()} if search.strip() else ()
        keyed = [naming.case_id(self._records, name, search.strip()) for name in names]
        # And a subject exactly as it was given, which needs no summary.
        return [*keyed, *self._records.cases_of(search.strip())[-_SAME_SUBJECT:]]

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

        A case that is damaged, missing or shorter than it was keeps what the index had of it. It is
        told to `on_damaged`, or warned of.
        """
        return await asyncio.to_thread(
            self._reindex,
            on_damaged or (lambda case, error: self._warn(f"skipped {case}: {error}")),
        )

    def _reindex(self, on_damaged: Callable[[str, DamagedError], None]) -> int:
        # Both before the listing, or a case that grew in between would look cut short.
        indexed, log = self._catalog.index.lengths(), self._records.audit_log(Expectations())
        cases, total = sorted({*indexed, *self._records.cases_ever(log)}), 0

        def rebuild(case: str) -> bool | DamagedError:
            self._casebook.forget(case)  # The store is what counts, whatever was read before.
            try:
                return self._rebuild(case, max(indexed.get(case, 0), log.entries(case)), log)
            except DamagedError as error:
                return error
            finally:
                self._casebook.forget(case)

        with ThreadPoolExecutor(_READERS) as readers:
            for case, result in zip(cases, readers.map(rebuild, cases), strict=True):
                if isinstance(result, DamagedError):
                    on_damaged(case, result)
                else:
                    total += result
        return total

    def _rebuild(self, case: str, had: int, log: LogAudit) -> bool:
        try:
            record = self._casebook.read(case)
        except NotFoundError:
            raise damaged(case, "the record", "is missing, and was not purged") from None
        except ErasedError:
            # A tombstone alone is not believed. The audit raises for a purge that was in order.
            with suppress(ErasedError):
                found = self._records.audit(case, Expectations(), log)
                if found.status == "damaged":
                    raise DamagedError(f"{case}: {found.problems[0].message}.") from None
            self._catalog.index.forget(case)
            return False
        if (has := record.head.sequence + 1) < had:
            raise damaged(case, "the record", f"had {had} entries, and now has {has}")
        self._catalog.index.rebuild(record)
        return True
