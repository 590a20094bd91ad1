"""A hard cap on what an eval spends. A call starts only if its worst case is covered."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from onrecord.errors import InputError, OnrecordError
from onrecord.frozen import Frozen
from onrecord.policy.verdicts import Usage

Price = tuple[float, float]
"""What a million input tokens and a million output tokens cost."""


class Stopped(OnrecordError):
    """The run cannot go on. What it has finished still counts."""


class CapReached(Stopped):
    def __init__(self) -> None:
        super().__init__("the spending cap was reached")


class Cap(Frozen):
    calls: int | None = None
    tokens: int | None = None
    cost: float | None = None


def cost_of(usage: Usage, price: Price | None) -> float | None:
    if price is None:
        return None
    return (usage.input_tokens * price[0] + usage.output_tokens * price[1]) / 1e6


class Partial(Frozen):
    cause: Literal["cap", "model"]
    message: str
    cases_wanted: int


class Spent(Frozen):
    usage: Usage
    """What this run asked of the model. Cached calls are free."""
    cost: float | None
    cached_calls: int


class Purse:
    def __init__(self, cap: Cap, price: Price | None) -> None:
        if cap.cost is not None and price is None:
            raise InputError(
                'a cap on cost needs the model\'s price. Add it to the "prices" setting, as in '
                "ONRECORD_PRICES='{\"openai:NAME\": [2.5, 10]}', or cap tokens instead."
            )
        self.price, self.spent = price, Usage()
        self._cap = cap
        self._held: list[Usage] = []
        self._released = asyncio.Event()

    @asynccontextmanager
    async def hold(self, worst: Usage, *, shrinkable: bool) -> AsyncIterator[Usage]:
        """Sets `worst` aside for one call. With `shrinkable`, the last call may get less output."""
        # Calls in flight rarely use all that they hold, so they are worth waiting for.
        while (room := self._room(worst)) < worst.output_tokens and self._held:
            self._released.clear()
            await self._released.wait()
        if room < worst.output_tokens:
            if room <= 0 or not shrinkable:
                raise CapReached
            worst = worst.model_copy(update={"output_tokens": int(room)})
        self._held.append(worst)
        try:
            yield worst
        finally:
            self._held.remove(worst)
            self._released.set()

    def _room(self, call: Usage) -> float:
        """The output tokens that the cap leaves for this call. Negative if it cannot be made."""
        cap, room = self._cap, math.inf
        owed = sum(self._held, self.spent) + call.model_copy(update={"output_tokens": 0})
        if cap.calls is not None and owed.calls > cap.calls:
            return -1
        if cap.tokens is not None:
            room = cap.tokens - owed.tokens
        if cap.cost is not None and self.price:
            if (left := cap.cost - (cost_of(owed, self.price) or 0)) < 0:
                return -1
            room = min(room, left * 1e6 / self.price[1]) if self.price[1] else room
        return room
