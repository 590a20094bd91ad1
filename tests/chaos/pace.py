"""Spreads the respondents' turns over the faults, by count and not by the clock."""

import asyncio
import math

_STILL_SECONDS = 45


class Pace:
    def __init__(self, provider, turns, asides):
        self._provider, self._wanted, self.asides = provider, turns, asides
        self._allowed, self._moved = 0, asyncio.Event()

    @property
    def turns(self):
        return len(self._provider.turns)

    @property
    def is_over(self):
        return self._allowed == math.inf and self.turns >= self._wanted

    async def turn(self):
        """Holds the respondent back while the turns are ahead of the faults."""
        while self.turns >= self._allowed:
            await self._moved.wait()

    def allow(self, share, least=8):
        """Lets the turns go on to that share of the run, and by `least` in any event."""
        self._allowed = max(share * self._wanted, self.turns + least)
        self._moved.set()
        self._moved = asyncio.Event()

    async def reach(self, share):
        """Returns when the turns have got that far, or have stopped."""
        self.allow(share, least=0)
        before, still = None, 0
        while self.turns < share * self._wanted and still < _STILL_SECONDS:
            before, still = self.turns, still + 0.5 if self.turns == before else 0
            await asyncio.sleep(0.5)
