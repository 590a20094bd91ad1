"""Places and lifts legal holds.

Whether a case is held is what `Records.is_held` says. Its record tells who held it, and why.
"""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from onrecord.catalog.catalog import Catalog
from onrecord.client.arguments import check_id, person, remark
from onrecord.client.cases import Cases
from onrecord.errors import ErasedError, RefusedError, UnavailableError, UnconfirmedError
from onrecord.policy.amendments import Held
from onrecord.record.records import Records


@dataclass
class Holds:
    _records: Records
    _catalog: Catalog
    _cases: Cases

    async def hold(self, case: str, *, by: str, reason: str | None = None) -> None:
        """Places a legal hold, which blocks erasure and purging until it is released."""
        held = Held(at=datetime.now(UTC), held=True, by=person(by), reason=remark(reason))
        await asyncio.to_thread(
            self._records.is_held, check_id(case)
        )  # Fails with nothing changed.
        with _unconfirmed(f"{case} may be under the hold even so"):
            await asyncio.to_thread(self._records.hold, case)
            await self._note(case, held)

    async def release(self, case: str, *, by: str, reason: str | None = None) -> None:
        """Lifts a legal hold."""
        released = Held(at=datetime.now(UTC), held=False, by=person(by), reason=remark(reason))
        if not await asyncio.to_thread(self._records.is_flagged, check_id(case)):
            raise RefusedError(f"{case} is not under a legal hold")
        with _unconfirmed(f"The hold on {case} may be lifted even so"):
            await self._note(case, released)  # First, so that no hold is lifted without a name.
            await asyncio.to_thread(self._records.release, case)
        # The list took the entry while the hold was still in force.
        with suppress(ErasedError, UnavailableError):
            await asyncio.to_thread(self._catalog.index.rebuild, await self._cases.read(case))

    async def _note(self, case: str, held: Held) -> None:
        with suppress(ErasedError):  # An erased record can be held, but takes no more entries.
            await self._cases.amend(case, held, f"hold-{secrets.token_hex(8)}")


@contextmanager
def _unconfirmed(outcome: str) -> Iterator[None]:
    try:
        yield
    except UnavailableError as error:
        raise UnconfirmedError(f"{error} {outcome}: ask again to be sure.") from None
