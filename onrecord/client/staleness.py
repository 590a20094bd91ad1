"""Refuses an action that was chosen from an old view of a case, and says what has changed."""

import asyncio
from dataclasses import dataclass, replace

from onrecord.cases import wording
from onrecord.cases.case_record import CaseRecord
from onrecord.client.cases import Cases
from onrecord.errors import StaleError
from onrecord.lookback.acts import Act, acts
from onrecord.policy.amendments import Amendment
from onrecord.record.records import Records

_MOST_TOLD = 5


@dataclass
class Staleness:
    _records: Records
    _cases: Cases

    async def check(
        self, case: str, seen: str | None, *amendments: type[Amendment], messages: bool = True
    ) -> None:
        """`seen` is a head. These kinds of amendment count, and by default messages and the close.

        Reminders, notices and exports move the head too, and change nobody's mind.
        """
        if not seen or (now := await self._cases.read(case)).head.digest == seen:
            return
        heads = (entry.head for entry in self._records.read(case))
        head = await asyncio.to_thread(next, (each for each in heads if each.digest == seen), None)
        if head is None:
            raise StaleError("The case is not as you saw it. Look at it again.")
        then = await self._cases.read(case, head)
        if not messages:
            then = replace(now, amendments=then.amendments)
        known = set(_deeds(then, amendments))
        changes = [_told(each) for each in _deeds(now, amendments) if each not in known]
        if (closure := now.state.closure) and not then.state.closure:
            changes.append(f"It has closed. {wording.ending(closure.outcome, closure.reason)}")
        if changes:
            told = " ".join(changes[-_MOST_TOLD:])
            raise StaleError(f"The case has changed since you saw it. {told}")


def _deeds(record: CaseRecord, kinds: tuple[type[Amendment], ...]) -> tuple[Act, ...]:
    kept = tuple(each for each in record.amendments if isinstance(each, kinds))
    return acts(replace(record, amendments=kept))["person"]


def _told(act: Act) -> str:
    return f"{act.by or 'Someone'}, at {act.at:%Y-%m-%d %H:%M} UTC: {act.what}"
