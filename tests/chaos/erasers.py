"""Erasures that race copies, and commands that are killed while they erase or purge."""

import asyncio
import random
from contextlib import suppress
from datetime import UTC, datetime

from onrecord import Text
from onrecord.errors import ErasedError, RefusedError, UnavailableError
from tests.chaos import cast
from tests.chaos.deployment import APPROVER
from tests.chaos.logs import Act, Log
from tests.chaos.staff import ask, numbers

_COPYING_SECONDS = 120
_PURGED_AT_ONCE = 3


class Erasers:
    def __init__(self, client, doors, deployment, seed):
        self._client, self._doors, self._deployment = client, doors, deployment
        self._dice = random.Random(f"{seed}/erasers")
        self.logs = []

    async def prepare(self, kind="erase", **fields):
        """A closed case of a subject of its own."""
        log = Log(next(numbers), finished=True)
        case = await self._client.start(
            cast.rubric(log.respondent, "removed", ("order",), **fields),
            model=cast.MODELS[0],
            evidence=Text("order: A-17"),
            subject=subject_of(log),
        )
        log.act = Act(kind, case.case, "command")
        self.logs.append(log)
        return log

    async def prepare_expired(self):
        brief = {"retention": "1s", "budget": {"time": "5s"}}
        logs = await asyncio.gather(
            *(self.prepare("purge", **brief) for _ in range(_PURGED_AT_ONCE))
        )
        for log in logs:
            await self._client.services.cases.read_with_history(log.act.case)
            # The archive's lock, and any that it extends, end within a second of the others.
            until = (await self._client.services.cases.state(log.act.case)).keep_until
            await asyncio.sleep(max(0, (until - datetime.now(UTC)).total_seconds() + 2))
        return logs

    async def race(self, log):
        case, client, door = log.act.case, self._client, self._dice.choice(self._doors)
        log.act.door = door.name

        async def erase():
            await ask(log, door.act(log.act))
            if log.act.told == "done":
                with suppress(UnavailableError):
                    log.readable = await asyncio.to_thread(self._with_keys, [case, *log.copies])

        async def copy(begin):
            try:
                async with asyncio.timeout(_COPYING_SECONDS):
                    log.copies.append(await begin())
            except (ErasedError, RefusedError, UnavailableError, TimeoutError):
                pass
            except Exception as error:
                log.errors.append(f"{type(error).__name__}: {error}")

        async def add():
            return (await client.add(case, Text("One more thing."), wait=False)).case

        async def rejudge():
            await client.rejudge(case)
            return case  # Its rehearsal is found afterwards, by its text.

        async def after(most, work):
            await asyncio.sleep(self._dice.uniform(0, most))
            await work

        await asyncio.gather(after(0.3, erase()), after(0.6, copy(add)), after(0.6, copy(rejudge)))

    async def erase_and_die(self, log):
        """The command dies at one of its first writes, and nobody runs it again."""
        arguments = ("erase", "--subject", subject_of(log), "--by", APPROVER, "--yes")
        await self._command([log], arguments, self._dice.randint(1, 3))

    async def purge_and_die(self, logs):
        await self._command(logs, ("purge", "--yes"), 1)

    async def _command(self, logs, arguments, puts):
        status, written = await asyncio.to_thread(self._deployment.command, arguments, puts)
        is_ordered = any(key.startswith("removals/open/") for key in written)
        for log in logs:
            if status == 0:
                log.act.told = "done"
            elif is_ordered and (status < 0 or status == 3):
                log.act.told = "pending"
            else:
                log.errors.append(f"`onrecord {arguments[0]}` ended with status {status}")

    def _with_keys(self, cases):
        files = self._client.services.records._store.files
        return [case for case in cases if files.fetch(case)[0].key]


def subject_of(log):
    return f"subject-{log.respondent}"
