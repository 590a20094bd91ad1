"""The seeded schedule of kills. Each fault lands in a burst of messages that it cues itself."""

import asyncio
import random
import signal
import threading
import time
from collections import Counter
from dataclasses import dataclass

LOST_ACKNOWLEDGEMENTS = 0.02
FREEZE_SECONDS = 24  # Longer than a heartbeat may take.
_TRAP_SECONDS = 20
_CATCH_UP_SECONDS = 45


@dataclass(frozen=True)
class Fault:
    kills: tuple[str, ...] = ()
    """`worker` is one of them, and `workers` all. So are `web` and `webs`."""
    at_put: bool = False
    """Strike when the store has a worker's entry, and the worker has not heard so."""
    freezes: bool = False
    """Stop the worker and later let it go on, by when another has taken its cases."""

    def __str__(self):
        what = "freeze worker" if self.freezes else "kill " + " + ".join(self.kills)
        return what + (" between a put and its acknowledgement" if self.at_put else "")


SHORT_DECK = (
    Fault(("worker",)),
    Fault(("web",)),
    Fault(("temporal",)),
    Fault(("worker",), at_put=True),
    Fault(("store",), at_put=True),
    Fault(("worker", "temporal", "webs"), at_put=True),
    Fault(at_put=True, freezes=True),
)
FULL_DECK = (
    *SHORT_DECK,
    Fault(("store",)),
    Fault(("temporal",), at_put=True),
    Fault(("workers", "webs", "temporal", "store"), at_put=True),
)


class Schedule:
    def __init__(self, deployment, deck, rounds, seed):
        self._deployment, self._dice = deployment, random.Random(f"{seed}/faults")
        self._faults = [f for _ in range(rounds) for f in self._dice.sample(deck, len(deck))]
        self._cues = [asyncio.Event() for _ in self._faults]
        self._network = random.Random(f"{seed}/network")
        self._trap, self._lock = None, threading.Lock()
        self._cued, self.happened = 0, Counter()

    async def cue(self, share):
        """Returns just before the fault that is this far through the schedule."""
        self._cued += 1
        await self._cues[min(int(share * len(self._cues)), len(self._cues) - 1)].wait()
        self._cued -= 1

    async def run(self, talking, say):
        self._deployment.on_put = self._put_landed
        for number, (fault, cue) in enumerate(zip(self._faults, self._cues, strict=True), 1):
            await self._let_them_catch_up(talking)
            cue.set()
            await asyncio.sleep(self._dice.uniform(0.3, 1.0))
            chosen = self._dice.choice(self._deployment.workers)
            web = self._dice.choice(self._deployment.webs)
            fault = await asyncio.to_thread(self._strike, fault, chosen, web)
            self.happened[str(fault)] += 1
            say(f"{number}/{len(self._faults)} {fault}")
            await self._deployment.revive()
            await asyncio.sleep(self._dice.uniform(2, 4))
        self._deployment.on_put = lambda process, key: True

    async def _let_them_catch_up(self, talking):
        """Or the faults would all fall on first questions, and none on approvals and closes."""
        for _ in range(_CATCH_UP_SECONDS):
            if sum(not each.done() for each in talking) - self._cued <= max(16, len(talking) // 4):
                return
            await asyncio.sleep(1)

    def _strike(self, fault, worker, web):
        """The fault as it really happened: an idle deployment makes no put to strike at."""
        trap = _Trap()
        if fault.at_put:
            self._trap = trap
            trap.sprung.wait(_TRAP_SECONDS)
            with self._lock:
                self._trap = None
        worker = trap.writer or worker
        fault = Fault(fault.kills, trap.writer is not None, fault.freezes)
        deployment = self._deployment
        named = {"worker": [worker], "workers": deployment.workers}
        named |= {"web": [web], "webs": deployment.webs}
        named |= {"temporal": [deployment.temporal], "store": [deployment.store]}
        struck = [each for name in fault.kills for each in named[name]]
        try:
            for each in struck:
                each.process.kill()
            if fault.freezes:
                worker.process.send_signal(signal.SIGSTOP)
                time.sleep(FREEZE_SECONDS)
                worker.process.send_signal(signal.SIGCONT)
        finally:
            trap.acknowledges = "store" not in fault.kills
            trap.released.set()
        for each in struck:
            each.kill()
        return fault

    def _put_landed(self, process, key):
        with self._lock:
            trap = self._trap if "/entries/" in key else None
            if trap and process in self._deployment.workers:
                self._trap, trap.writer = None, process
                trap.sprung.set()
            elif self._network.random() < LOST_ACKNOWLEDGEMENTS:
                self.happened["acknowledgement of a put lost in the network"] += 1
                return False
            else:
                return True
        trap.released.wait()
        return trap.acknowledges


class _Trap:
    def __init__(self):
        self.sprung, self.released = threading.Event(), threading.Event()
        self.writer, self.acknowledges = None, False
