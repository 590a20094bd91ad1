"""One run: open the cases, let the faults loose, wait for the ends, then check."""

import asyncio
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate

import httpx2

from onrecord import Client
from onrecord.policy.events import Observed
from tests.chaos import checks
from tests.chaos.deployment import APPROVER
from tests.chaos.doors import PythonDoor, RestDoor
from tests.chaos.faults import Schedule
from tests.chaos.observing import Observer
from tests.chaos.plants import Plants
from tests.chaos.respondents import Respondent

_MOST_PATIENCE = 6


@dataclass(frozen=True)
class Report:
    counts: dict[str, dict[str, int]]
    violations: dict[str, list[str]]
    caught: dict[str, bool]
    """For each check, whether it found the fault that was planted for it."""

    @property
    def ok(self):
        return not any(self.violations.values()) and all(self.caught.values())


async def run(deployment, *, cases, deck, rounds, seed, patience, say):
    """After the last fault, whatever is left when nothing has moved for `patience` is stuck."""
    # The Python clients share this process, and while the store is down each holds a thread.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(4 * cases + 32))
    async with await Client.connect(deployment.settings) as client:
        token, _ = await client.create_token(APPROVER, ["admin"])
        await deployment.revive()
        schedule, by_clients = Schedule(deployment, deck, rounds, seed), Counter()
        observer = Observer(client, deployment)
        async with _http(token) as http:
            doors = PythonDoor(client), RestDoor(http, deployment.urls)
            people = [Respondent(n, doors, schedule, seed, by_clients) for n in range(cases)]
            async with asyncio.timeout(_MOST_PATIENCE * patience):
                await asyncio.gather(*(each.open() for each in people))
            say(f"{cases} cases are open")
            talking = [asyncio.create_task(each.converse()) for each in people]
            await schedule.run(talking, say)
            await _drain(talking, deployment, observer, patience, say)
        say("checking")
        stories = await observer.stories([each.log for each in people])
        counts = {
            "Load": _load(stories),
            "Processes and network": dict(sorted((schedule.happened + deployment.mishaps).items())),
            "Provider": dict(deployment.provider.failures),
            "Tool": dict(deployment.tool.failures),
            "Clients": dict(by_clients),
            "Traces": _traces(stories),
        }
        violations = checks.violations(stories)
        say(f"{sum(map(len, violations.values()))} violations; planting a fault for each check")
        async with asyncio.timeout(_MOST_PATIENCE * patience):
            return Report(counts, violations, await _catch_plants(client, deployment, observer))


def _http(token):
    return httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {token}"},
        # The pool's upkeep is quadratic in its idle connections.
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
        timeout=120,
        trust_env=False,
    )


async def _drain(talking, deployment, observer, patience, say):
    """A slow machine is not a stuck case, so this waits for as long as anything moves."""
    began = moved = told = time.monotonic()
    before = None
    while (now := time.monotonic()) - moved < patience and now - began < _MOST_PATIENCE * patience:
        left = sum(not each.done() for each in talking)
        unfinished = None if left else len(await observer.unfinished())
        if unfinished == 0:
            await asyncio.gather(*talking)
            return
        if (progress := (left, unfinished, len(deployment.provider.log))) != before:
            before, moved = progress, now
        if now - told > 30:
            told = now
            say(f"{left} clients are not done; {len(deployment.provider.log)} model calls so far")
        await asyncio.sleep(1)
        await deployment.revive()


async def _catch_plants(client, deployment, observer):
    deployment.provider.reliable = deployment.tool.reliable = True
    plants, names = Plants(client, deployment), [check.__name__ for check in checks.CHECKS]
    logs = await asyncio.gather(*(plants.plant(name, n) for n, name in enumerate(names)))
    stories = await observer.stories(logs)
    pairs = zip(checks.CHECKS, stories, strict=True)
    return {check.__name__: any(check(story)) for check, story in pairs}


def _load(stories):
    records = [record for story in stories for record in story.records]
    changes = [(r.state.opened_at.timestamp(), 1) for r in records]
    changes += [(r.state.at.timestamp() if r.state.closure else time.time(), -1) for r in records]
    sent = [each for story in stories for each in story.log.sent]
    reviews = Counter(s.review[2] for s in sent if s.review and s.replies["acknowledged"])
    kept = [each for story in stories for each in story.cases]
    return {
        "cases, with linked ones": len(kept),
        "most open at once": max(accumulate(change for _, change in sorted(changes)), default=0),
        "messages": len(sent),
        "messages acknowledged": sum(bool(each.replies["acknowledged"]) for each in sent),
        "model calls": sum(len(story.model_calls) for story in stories),
        "approvals": reviews[True],
        "denials": reviews[False],
        "irreversible calls": sum(len(story.tool_calls) for story in stories),
        "entries": sum(len(each.places) for each in kept),
        "histories replayed": sum(each.histories for each in kept),
        "cases that continued as new": sum(each.histories > 1 for each in kept),
    }


def _traces(stories):
    records = [record for story in stories for record in story.records]
    events = [event for record in records for _, event in record.events]
    interrupted = [e for e in events if isinstance(e, Observed) and e.problem == "interrupted"]
    endings = Counter(r.state.closure.reason for r in records if r.state.closure)
    return {
        "abandoned entries": sum(kept.abandoned for story in stories for kept in story.cases),
        "irreversible calls recorded as interrupted": len(interrupted),
        "attempts charged that never reached the provider": sum(
            r.state.usage.calls for r in records
        )
        - sum(len(story.model_calls) for story in stories),
        **{f"closed for {reason}": count for reason, count in endings.most_common()},
    }
