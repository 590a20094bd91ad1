"""Decides what an erasure or a purge takes, and orders it."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import combinations

from onrecord.catalog.catalog import Catalog
from onrecord.client import naming
from onrecord.client.arguments import check_id, person, remark
from onrecord.client.cases import Cases
from onrecord.client.listings import Listings
from onrecord.client.people import Person
from onrecord.client.removals import OnProgress, Removals
from onrecord.errors import (
    DamagedError,
    ErasedError,
    InputError,
    NotFoundError,
    OutsideTeamError,
    RefusedError,
)
from onrecord.frozen import Frozen
from onrecord.record.entries import Erasure
from onrecord.record.records import Records
from onrecord.record.removals import Removal, new_removal

CASES_PER_PURGE = 1000
"""More are split between several orders, as an order is rewritten whenever it makes progress."""


class ErasurePlan(Frozen):
    """What an erasure would do now."""

    cases: tuple[str, ...]
    """The cases that were named, and all that copied their evidence."""
    held: tuple[str, ...]
    """Those of them under a legal hold. While there is one, nothing is erased."""
    same_text: tuple[str, ...]
    """Cases that would stay readable: those that the evidence came from, and their other copies."""
    beyond_team: bool = False
    """A rubric outside the caller's team has a copy. It is not named, and they cannot erase."""


@dataclass
class Erasures:
    _records: Records
    _catalog: Catalog
    _warn: Callable[[str], None]
    _cases: Cases
    _removals: Removals
    _listings: Listings

    async def cases_of(self, subject: str) -> list[str]:
        """Every case about one subject, oldest first, until its erasure or purge is over."""
        # A table's rows that have only an address are filed under it in lower case.
        forms = dict.fromkeys((subject, subject.lower() if "@" in subject else subject))
        found = [c for form in forms for c in await asyncio.to_thread(self._records.cases_of, form)]
        return await self._cases.of_team(found)

    async def cases_about(self, subject: str) -> list[str]:
        """An address also takes the cases that write to it, whatever their subject."""
        sent = await self._listings.sent_to(subject) if "@" in subject else []
        return list(dict.fromkeys((*await self.cases_of(subject), *sent)))

    async def plan_for_subject(self, subject: str) -> ErasurePlan:
        """An address also takes the cases that write to it. Refused if that is two people."""
        sent = await self._listings.sent_to(subject) if "@" in subject else []
        cases = list(dict.fromkeys((*await self.cases_of(subject), *sent)))
        if not cases:
            raise InputError(
                "no case has exactly that subject (letter case and spaces count) or that address, "
                "or all that had it have been erased"
            )
        _check_one_person(await self._people_keyed_by(subject, cases))
        # An agency or a family may give one address for several people.
        named = await asyncio.to_thread(self._catalog.index.summaries.read, sent)
        _check_one_person(
            {c: Person(None, who.name) for c, who in named.items() if who and who.name}
        )
        return await self.plan_erasure(*cases)

    async def erasure(self, case: str) -> Erasure | None:
        """Who erased the case, when and why, if anyone did."""
        return await asyncio.to_thread(self._records.erasure, check_id(case))

    async def plan_erasure(self, *cases: str) -> ErasurePlan:
        """What `erase` would take, what would stop it, and where the same text would remain."""
        records, named = self._records, [check_id(case) for case in cases]
        for case in named:
            await self._cases.check_team(case)
        sources = await self._sources(named)

        def plan() -> ErasurePlan:
            taken = self._with_copies(named)
            related = (case for case in self._with_copies(sources) if case not in taken)
            return ErasurePlan(
                cases=tuple(taken),
                held=tuple(c for c in taken if self._is_readable(c) and records.is_held(c)),
                same_text=tuple(c for c in related if self._is_readable(c) and records.exists(c)),
            )

        whole, ours = await asyncio.to_thread(plan), self._cases.of_team
        own = tuple(await ours(whole.cases))
        return ErasurePlan(
            cases=own,
            held=tuple(await ours(whole.held)),
            same_text=tuple(await ours(whole.same_text)),
            beyond_team=own != whole.cases,
        )

    async def erase(
        self,
        *cases: str,
        by: str,
        reason: str | None = None,
        wait: bool = True,
        on_progress: OnProgress | None = None,
    ) -> list[str]:
        """Makes cases unreadable for good, with the rehearsals and linked cases that copied them.

        Returns all that it erased. Once accepted, it finishes even if this process does not.
        Without `wait`, it returns as soon as nothing can be read or copied any more.
        """
        by, reason = person(by), remark(reason)
        if not cases:
            return []
        plan = await self.plan_erasure(*cases)
        if plan.same_text and not plan.held:
            self._warn(f"{', '.join(plan.same_text)} will still hold some of the same text")
        removal = await self.order_erasure(plan, by=by, reason=reason)
        if wait:
            removal = await self._removals.finish(removal, on_progress)
        return list(in_full(removal).cases)

    async def order_erasure(self, plan: ErasurePlan, *, by: str, reason: str | None) -> Removal:
        """Returns once the cases are blocked. A repeat joins the erasure that is under way."""
        erasure = Erasure(at=datetime.now(UTC), by=person(by), reason=remark(reason))
        if plan.beyond_team:
            raise OutsideTeamError(
                "Its evidence was copied to a rubric outside yours, so nothing was erased. "
                "An admin who is not limited can erase it with its copies."
            )
        if plan.held:
            raise RefusedError(
                f"{plan.held[0]} is under a legal hold, so nothing was erased. "
                f"`onrecord hold {plan.held[0]} --release` lifts it."
            )
        for begun in await self._removals.removals():
            if begun.kind == "erasure" and not begun.kept and set(plan.cases) <= set(begun.cases):
                await self._removals.start_workflow(begun)
                return await self._removals.block(begun)
        removal = new_removal("erasure", plan.cases, plan.same_text)
        return await self._removals.block(await self._removals.order(removal, erasure))

    async def purge(
        self, *, dry_run: bool = False, wait: bool = True, on_progress: OnProgress | None = None
    ) -> list[str]:
        """Deletes the records that are closed or erased, past their retention and not held.

        Once accepted, it finishes even if this process does not. It also takes up earlier purges
        that have not finished. Without `wait`, it returns what it is going to delete.
        """
        orders = [each for each in await self._removals.removals() if each.kind == "purge"]
        begun = {case for each in orders for case in each.cases}
        due = [case for case in await asyncio.to_thread(self._due) if case not in begun]
        if dry_run:
            return sorted((*begun, *due))
        await asyncio.to_thread(self._prepare_purge, due)
        for each in orders:
            await self._removals.start_workflow(each)
        for first in range(0, len(due), CASES_PER_PURGE):
            removal = new_removal("purge", tuple(due[first : first + CASES_PER_PURGE]))
            orders.append(await self._removals.order(removal))
        if wait:
            orders = [await self._removals.finish(each, on_progress) for each in orders]
        return sorted({case for each in orders for case in each.cases})

    def _due(self) -> list[str]:
        """Also the cases that an earlier version's purge deleted, and then left in the catalog."""
        listed = self._catalog.index.ids()
        left = (case for case in listed.difference(self._records.cases()) if self._was_purged(case))
        return sorted({*self._records.expired(datetime.now(UTC)), *left})

    def _prepare_purge(self, due: list[str]) -> None:
        for case in due:
            self._records.check_purge_permission(case)
        self._records.removals.prune()

    async def _people_keyed_by(self, key: str, cases: Iterable[str]) -> dict[str, Person]:
        """A key names one person within a rubric, and may name another in the next rubric."""
        people = {}
        for case in cases:
            with suppress(DamagedError, ErasedError, NotFoundError):
                terms = (await self._cases.state(case)).terms
                if case == naming.case_id(self._records, terms.rubric.name, key):
                    email = await self._cases.email((await self._cases.chain(case))[-1])
                    if email or terms.name:
                        people[case] = Person(email, terms.name)
        return people

    async def _sources(self, cases: Iterable[str]) -> list[str]:
        """The cases that these were given their evidence by, and so on back."""
        found = list(cases)
        for case in found:  # The list grows as it is walked.
            with suppress(DamagedError, ErasedError, NotFoundError):
                previous = (await self._cases.state(case)).terms.previous
                if previous and previous not in found:
                    found.append(previous)
        return found

    def _with_copies(self, cases: list[str]) -> list[str]:
        found = list(dict.fromkeys(cases))
        for case in found:  # The list grows as copies of copies turn up.
            found += [each for each in self._records.living_copies(case) if each not in found]
        return found

    def _is_readable(self, case: str) -> bool:
        try:
            self._records.check_readable(case)
        except ErasedError:
            return False
        return True

    def _was_purged(self, case: str) -> bool:
        with suppress(DamagedError, ErasedError, NotFoundError):
            return self._records.was_purged(case)
        return False


def _check_one_person(people: dict[str, Person]) -> None:
    if any(one.matches(other) is False for one, other in combinations(people.values(), 2)):
        whose = "; ".join(f"{c} is {who.email or who.name}'s" for c, who in people.items())
        raise RefusedError(
            f"that subject names more than one person, so nothing was erased: {whose}. "
            "Erase the right cases by their ids."
        )


def in_full(removal: Removal) -> Removal:
    """Refuses to pass off as a success an erasure that a hold has cut short."""
    if removal.kept:
        erased = ", ".join(removal.cases)
        raise RefusedError(
            f"{', '.join(removal.kept)} came under a legal hold as the erasure began, and "
            f"can still be read. {f'Erased: {erased}.' if erased else 'Nothing was erased.'} "
            "Erase again once the hold is released."
        )
    return removal
