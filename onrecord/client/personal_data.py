"""Finds a person's cases, and gives them a copy of what those hold."""

import asyncio
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import combinations
from pathlib import Path
from tempfile import NamedTemporaryFile

from onrecord.cases.case_record import CaseRecord
from onrecord.client.arguments import person
from onrecord.client.cases import Cases
from onrecord.client.erasures import Erasures
from onrecord.client.lookback import Lookback
from onrecord.client.people import Person
from onrecord.errors import DamagedError, ErasedError, InputError, NotFoundError, RefusedError
from onrecord.frozen import Frozen
from onrecord.policy.amendments import Exported
from onrecord.record.entries import CASE_ID
from onrecord.record.records import Records
from onrecord.settings import Settings


class PersonalData(Frozen):
    cases: tuple[str, ...]
    """Those in the file, oldest first."""
    damaged: tuple[str, ...]
    """Those whose record could not be read. The file says that they are missing."""


@dataclass
class SubjectAccess:
    _settings: Settings
    _records: Records
    _warn: Callable[[str], None]
    _cases: Cases
    _erasures: Erasures
    _lookback: Lookback

    async def personal_data(
        self, who: str, path: str | os.PathLike[str], *, by: str, internal: bool = False
    ) -> PersonalData:
        """Writes a zip file of all that is held about one person, in pages that they can read.

        `who` is a subject, an address or one of their cases. Each case records the export, which
        no erasure can reach. Internal evidence and staff's notes need `internal`.
        """
        from onrecord.lookback.personal_data import write

        path, by, at = Path(path), person(by), datetime.now(UTC)
        if path.is_dir() or not os.access(path.absolute().parent, os.W_OK):
            raise InputError(f"{path} cannot be written; name a file in a folder that exists")
        records, damaged = await self._find(who)
        exported = Exported(
            at=at,
            readable=True,
            by=by,
            personal_data="with_internal" if internal else "without_internal",
        )
        cases = []
        for each in records:
            await self._cases.amend(each.case, exported, f"export-{secrets.token_hex(8)}")
            cases.append(await self._lookback.verified(each.case))

        def save() -> None:
            """Only its owner can read the file, and a failure leaves no half of one."""
            with NamedTemporaryFile(dir=path.absolute().parent, delete=False) as file:
                try:
                    contact = self._settings.contact
                    write(file, cases, internal=internal, damaged=damaged, contact=contact, at=at)
                    file.flush()
                    Path(file.name).replace(path)
                finally:
                    Path(file.name).unlink(missing_ok=True)

        await asyncio.to_thread(save)
        for case in damaged:
            self._warn(f"{case} is damaged, so it is not in the file; `onrecord verify` says how")
        return PersonalData(cases=tuple(each.case for each in records), damaged=tuple(damaged))

    async def _find(self, who: str) -> tuple[list[CaseRecord], list[str]]:
        """A subject may be a table's id, which another table gave to someone else."""
        named = await self._cases.read(who) if CASE_ID.fullmatch(who) else None
        ids = [who] if named else []
        for key in filter(None, [named.state.terms.subject, named.email] if named else [who]):
            ids += await self._erasures.cases_about(key)
        records, damaged = await self._with_linked(ids)
        if not records:
            raise NotFoundError(
                "no readable case has that address or exactly that subject; "
                "`onrecord list` shows the cases, and any one of theirs can be named instead"
            )
        people = {each.case: Person(each.email, each.name) for each in records}
        if named:
            # Staff may have corrected the address in one linked case, and not in another.
            linked = {each.case for each in (await self._with_linked([who]))[0]}
            others = {c for c, e in people.items() if _differ(people[who], e)} - linked
            if others:
                self._warn(f"{', '.join(sorted(others))}: same subject, another person; left out")
            records = [each for each in records if each.case not in others]
            people = {c: each for c, each in people.items() if c not in others | linked}
        if any(_differ(one, other) for one, other in combinations(people.values(), 2)):
            whose = "; ".join(f"{c} is {e.name or e.email}'s" for c, e in people.items() if any(e))
            raise RefusedError(
                f"that subject names more than one person, so nothing was written: {whose}. "
                "Name one of the right person's cases instead."
            )
        return records, damaged

    async def _with_linked(self, cases: list[str]) -> tuple[list[CaseRecord], list[str]]:
        """With the cases that these follow, and those that copied their evidence."""
        found, records, damaged = list(dict.fromkeys(cases)), list[CaseRecord](), list[str]()
        for case in found:  # The list grows as it is walked.
            try:
                with suppress(ErasedError, NotFoundError):
                    record = await self._cases.read(case)
                    copies = await asyncio.to_thread(self._records.living_copies, case)
                    linked = filter(None, [record.state.terms.previous, *copies])
                    found += [each for each in dict.fromkeys(linked) if each not in found]
                    records.append(record)
            except DamagedError:
                damaged.append(case)
        return sorted(records, key=lambda each: each.state.opened_at), damaged


def _differ(one: Person, other: Person) -> bool:
    """Names count even where the address is the same, as an agency's or a family's may be."""
    by_name = Person(None, one.name).matches(Person(None, other.name))
    return one.matches(other) is False or by_name is False
