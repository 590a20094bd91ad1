"""Explains, replays and compares a case. Only `rejudge` asks a model."""

import asyncio

from onrecord.client.opening import Opening
from onrecord.errors import NotFoundError
from onrecord.lookback.account import Account, account
from onrecord.lookback.seeing import Seen, seen
from onrecord.policy.evidence import Item


class LookingBack(Opening):
    async def explain(self, case: str) -> Account:
        """What the case decided and why, and what the model, code and people each did."""
        return await asyncio.to_thread(account, await self._read(case))

    async def seen(self, case: str, snapshot: int | None = None) -> Seen:
        """The evidence exactly as a snapshot gave it, with quotes marked. By default, the last."""
        return await asyncio.to_thread(seen, await self._read(case), snapshot)

    async def evidence(self, case: str, id: str) -> Item:
        """One item with its text, whether or not it has been superseded."""
        return await asyncio.to_thread((await self._read(case)).item, id)

    async def original(self, case: str, id: str) -> bytes:
        """The bytes that an item was read from. Where something was redacted, none were kept."""
        record = await self._read(case)
        item = await asyncio.to_thread(record.item, id)
        if item.submission.original:
            return await asyncio.to_thread(record.fetch, item.submission.original)
        if item.content.redactor:
            raise NotFoundError(
                f"the original of {id} held a credential or card number, so it was not kept; "
                "the record has its redacted text"
            )
        return item.content.text.encode()
