"""Staff who act during each outage, once each, and note what they were told."""

import asyncio
import time
from itertools import count

from onrecord import Text
from onrecord.errors import UnavailableError
from tests.chaos import cast
from tests.chaos.doors import told_by
from tests.chaos.logs import Act, Log
from tests.chaos.outside import DENIAL

ACTIONS = ("approve", "take over", "confirm", "cancel", "hold", "extend", "override", "deny")
TIDIER = "Tom Example"
"""Closes what the actions left open. The checks do not count that as an action."""

numbers = count(cast.FIRST_EXTRA)


class Staff:
    def __init__(self, client, doors):
        self._client, self._doors = client, doors
        self.logs = []

    async def prepare(self, turn):
        """A case that is ready for an action. Successive turns pair each action with each door."""
        kind, door = ACTIONS[turn % len(ACTIONS)], self._doors[turn % len(self._doors)]
        log = Log(next(numbers))
        rubric, said = _setting(log.respondent, kind)
        case = await self._client.start(rubric, model=cast.MODELS[0], evidence=said)
        approval = case.approval.id if kind in ("approve", "deny") else None
        log.cases.append(case.case)
        log.act = Act(kind, case.case, door.name, approval, seen=case.head)
        self.logs.append(log)
        return log

    async def act(self, log):
        door = next(each for each in self._doors if each.name == log.act.door)
        await ask(log, door.act(log.act))

    async def tidy(self, log):
        """After the last fault. What was left pending is ahead of this in the case's history."""
        while True:
            try:
                if not (await self._client.wait(log.act.case)).outcome:
                    await self._client.cancel(log.act.case, by=TIDIER)
                log.finished = True
                return
            except UnavailableError:
                await asyncio.sleep(1)


async def ask(log, asking):
    act = log.act
    act.at = time.time()
    try:
        act.told = await asking
    except Exception as error:
        act.told = told_by(error) or act.told
        if not told_by(error):
            log.errors.append(f"{type(error).__name__}: {error}")
    act.told_at = time.time()


def _setting(number, kind):
    if kind in ("approve", "deny"):
        return cast.rubric(number, "refund", ("item",), True), Text("item: a lamp")
    if kind in ("confirm", "override"):
        bands = {"pass": 0.7, "reject": 0.4}
        return cast.rubric(number, "rejects", ("order",), decision=bands), Text(DENIAL)
    return cast.rubric(number, "open", ("order",)), ()
