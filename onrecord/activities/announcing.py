"""Finds the amendment that a notice is to tell of."""

from dataclasses import dataclass
from typing import ClassVar

from temporalio import activity

from onrecord.activities.liveness import heartbeating, patiently
from onrecord.frozen import Frozen
from onrecord.policy.amendments import NoticeKind
from onrecord.record.entries import Head
from onrecord.record.records import Records

FIND_AMENDMENT = "onrecord.find_amendment"


class Announcing(Frozen):
    onrecord_readable: ClassVar[bool] = True
    case: str
    operation: str
    kind: NoticeKind


@dataclass(frozen=True)
class Announcements:
    records: Records

    @activity.defn(name=FIND_AMENDMENT)
    async def find(self, announcing: Announcing) -> Head | None:
        def look() -> Head | None:
            entries = self.records.read(announcing.case)
            return next((e.head for e in entries if e.operation == announcing.operation), None)

        async with heartbeating():
            return await patiently(look)
