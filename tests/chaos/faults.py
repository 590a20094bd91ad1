"""The seeded schedule of faults. Each lands among the respondents' turns, with staff at work."""

import asyncio
import math
import random
import signal
import threading
from collections import Counter
from dataclasses import dataclass, replace

from tests.chaos import cast

LOST_ACKNOWLEDGEMENTS = 0.01
FREEZE_SECONDS = 24  # Longer than a heartbeat may take.
_TRAP_SECONDS = 20
_COMMAND_SECONDS = 180


@dataclass(frozen=True)
class Fault:
    kills: tuple[str, ...] = ()
    """`worker` is one of them, and `workers` all. So are `web` and `webs`."""
    at_put: bool = False
    """Strike when the store has a worker's write, and the worker has not heard so."""
    freezes: bool = False
    """Stop the worker and later let it go on, by when another has taken its cases."""
    removal: str | None = None
    """An `erasure` or a `purge` whose command is killed. The put is then one of its progress."""
    seconds: float = 0
    """How long to wait before what was killed is started again."""

    def __str__(self):
        what = "freeze worker" if self.freezes else "kill " + " + ".join(self.kills)
        what += " between a put and its acknowledgement" if self.at_put else ""
        return f"kill the {self.removal}'s command, then {what}" if self.removal else what


@dataclass(frozen=True)
class Deck:
    faults: tuple[Fault, ...]
    outages: tuple[float, ...]
    """The seconds for which one provider is down. The faults go on meanwhile."""
    actions: int
    """Staff actions during each fault and each outage."""
    races: int
    """Erasures against copies for each fault: one as it strikes, and the rest after it."""


SHORT_DECK = Deck(
    (
        Fault(("workers",)),
        Fault(("temporal",)),
        Fault(("worker", "web"), at_put=True, removal="erasure"),
        Fault(("worker",), at_put=True, removal="purge"),
        Fault(("store",), at_put=True),
        Fault(("worker", "temporal", "webs", "mailbox"), at_put=True),
        Fault(at_put=True, freezes=True),
    ),
    outages=(30,),
    actions=3,
    races=1,
)
FULL_DECK = Deck(
    (
        # Longer than the web server waits before it leaves an action pending.
        Fault(("workers",), seconds=12),
        Fault(("temporal",), seconds=12),
        *SHORT_DECK.faults[2:],
        Fault(("store",)),
        Fault(("temporal",), at_put=True, removal="erasure"),
        Fault(("store",), at_put=True, removal="purge"),
        Fault(("workers", "webs", "temporal", "store", "mailbox"), at_put=True),
    ),
    outages=(150, 120),
    actions=5,
    races=2,
)


class Schedule:
    def __init__(self, deployment, deck, rounds, seed, pace, staff, erasers):
        self._deployment, self._deck, self._pace = deployment, deck, pace
        self._staff, self._erasers = staff, erasers
        self._dice, self._network = (
            random.Random(f"{seed}/faults"),
            random.Random(f"{seed}/network"),
        )
        faults, outages = deck.faults, deck.outages * rounds
        self._faults = [f for _ in range(rounds) for f in self._dice.sample(faults, len(faults))]
        # Early, because a case that has waited for minutes is not tried again for minutes more.
        every = len(self._faults) // (len(outages) + 1)
        self._outages = {n * every: seconds for n, seconds in enumerate(outages)}
        self._trap, self._lock, self._providers_down = None, threading.Lock(), 0
        self.happened, self.errands = Counter(), []

    async def prepare(self):
        """Opens the cases that staff will act on and erase, while nothing fails."""
        few, deck, faults = asyncio.Semaphore(6), self._deck, len(self._faults)

        async def each(works):
            async def one(work):
                async with few:
                    return await work

            return await asyncio.gather(*map(one, works))

        actions = deck.actions * (faults + len(self._outages))
        self._to_act_on = await each(map(self._staff.prepare, range(actions)))
        erasures = deck.races * faults - sum(fault.removal == "purge" for fault in self._faults)
        self._to_erase = await each(self._erasers.prepare() for _ in range(erasures))

    async def run(self, say):
        self._deployment.on_put = self._put_landed
        self._deployment.provider.is_down_for = self._is_provider_down_for
        for number, fault in enumerate(self._faults):
            await self._pace.reach((number + 1) / (len(self._faults) + 1))
            removing = await self._removal(fault)
            self._pace.allow((number + 2) / (len(self._faults) + 1))
            if seconds := self._outages.get(number):
                say(f"a provider is down for {seconds} s")
                self._begin(self._provider_outage(seconds))
            trap = self._trap = _Trap(fault) if fault.at_put else None
            self._begin(removing)
            if not fault.at_put:
                await asyncio.sleep(self._dice.uniform(0.3, 1.0))
            happened = await self._strike(fault, trap)
            self.happened[str(happened)] += 1
            say(f"{number + 1}/{len(self._faults)} {happened}, at turn {self._pace.turns}")
            await self._deployment.revive()
            for _ in range(self._deck.races - 1):
                self._begin(self._erasers.race(self._to_erase.pop()))
        self._deployment.on_put = lambda process, key: True
        self._pace.allow(math.inf)

    async def _removal(self, fault):
        """What is to be under way when the fault strikes."""
        if fault.removal == "purge":
            return self._erasers.purge_and_die(await self._erasers.prepare_expired())
        remove = self._erasers.erase_and_die if fault.removal else self._erasers.race
        return remove(self._to_erase.pop())

    async def _provider_outage(self, seconds):
        self.happened[f"a provider down for {seconds} s"] += 1
        self._providers_down += 1
        self._let_staff_act()
        await asyncio.sleep(seconds)
        self._providers_down -= 1

    def _is_provider_down_for(self, respondent):
        is_its_user = cast.model_of(respondent).startswith("anthropic")
        return self._providers_down and is_its_user and respondent < cast.FIRST_EXTRA

    def _let_staff_act(self):
        for _ in range(self._deck.actions):
            self._begin(self._staff.act(self._to_act_on.pop(0)))

    def _begin(self, work):
        self.errands.append(asyncio.create_task(work))

    async def _strike(self, fault, trap):
        """The fault as it really happened: an idle deployment makes no put to strike at."""
        deployment = self._deployment
        worker, web = self._dice.choice(deployment.workers), self._dice.choice(deployment.webs)
        if trap:
            seconds = _COMMAND_SECONDS if fault.removal else _TRAP_SECONDS
            await asyncio.to_thread(trap.sprung.wait, seconds)
            with self._lock:
                self._trap = None
            worker, fault = trap.writer or worker, replace(fault, at_put=bool(trap.writer))
        named = {"worker": [worker], "workers": deployment.workers}
        named |= {"web": [web], "webs": deployment.webs}
        named |= {"temporal": [deployment.temporal], "store": [deployment.store]}
        named |= {"mailbox": [deployment.mailbox]}
        struck = [each for name in fault.kills for each in named[name]]
        try:
            for each in struck:
                each.process.kill()
            if fault.freezes:
                worker.process.send_signal(signal.SIGSTOP)
            self._let_staff_act()
            if fault.freezes:
                await asyncio.sleep(FREEZE_SECONDS)
                worker.process.send_signal(signal.SIGCONT)
        finally:
            if trap:
                trap.acknowledges = "store" not in fault.kills
                trap.released.set()
        for each in struck:
            await asyncio.to_thread(each.kill)
        await asyncio.sleep(fault.seconds)
        return fault

    def _put_landed(self, process, key):
        with self._lock:
            trap = self._trap
            if trap and trap.keys in key and process in self._deployment.workers:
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
    def __init__(self, fault):
        self.keys = f"removals/open/{fault.removal}" if fault.removal else "/entries/"
        self.sprung, self.released = threading.Event(), threading.Event()
        self.writer, self.acknowledges = None, False
