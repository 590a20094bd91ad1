"""Verifies records, and exports them as bundles."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from onrecord.client.arguments import check_id, person
from onrecord.client.cases import Cases
from onrecord.errors import DamagedError, ErasedError, InputError
from onrecord.policy.amendments import Exported
from onrecord.record.records import Records
from onrecord.record.verification import Problem, Verification


@dataclass
class Proofs:
    _records: Records
    _cases: Cases

    async def verify(
        self, case: str, *, public_key: str | None = None, head: str | None = None
    ) -> Verification:
        """Checks the chain and its contents in the store, and reads back every lock."""
        check_id(case)
        return await asyncio.to_thread(self._records.verify, case, public_key=public_key, head=head)

    async def verify_all(self, *, public_key: str | None = None) -> AsyncIterator[Verification]:
        """Yields a report for every case in the store. A damaged one does not stop the rest."""
        cases = self._records.cases()
        while case := await asyncio.to_thread(next, cases, None):
            try:
                yield await self.verify(case, public_key=public_key)
            except DamagedError as error:
                problems = (Problem(message=str(error)),)
                yield Verification(case=case, ok=False, status="damaged", problems=problems)

    async def public_keys(self) -> tuple[str, ...]:
        """The keys that a verifier can pin, oldest first. The first verifies everything."""
        return await asyncio.to_thread(self._records.public_keys)

    async def export(
        self,
        case: str,
        path: str | os.PathLike[str],
        *,
        readable: bool = False,
        by: str | None = None,
    ) -> str:
        """Writes a bundle, records that it did, and returns the digest of the bundle's head.

        A readable bundle holds the case's key, so no erasure can reach that copy.
        """
        path = Path(path)
        if path.is_dir() or not os.access(path.absolute().parent, os.W_OK):
            raise InputError(f"{path} cannot be written; name a file in a folder that exists")
        exported = Exported(at=datetime.now(UTC), readable=readable, by=by and person(by))
        try:
            await self._cases.read_with_history(case)
            await self._cases.amend(case, exported, f"export-{secrets.token_hex(8)}")
        except ErasedError:
            if readable:
                raise
        head = await asyncio.to_thread(self._records.export, case, path, readable=readable)
        return head.digest
