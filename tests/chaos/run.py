"""One run: open the cases, let the faults loose, wait for the ends, then check."""

import asyncio
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate

import httpx2

from onrecord import Client
from onrecord.policy.events import Observed, Replied, Snapshotted
from tests.chaos import checks
from tests.chaos.deployment import APPROVER
from tests.chaos.doors import PageDoor, PythonDoor, RestDoor
from tests.chaos.erasers import Erasers
from tests.chaos.faults import Schedule
from tests.chaos.mailers import Mailers
from tests.chaos.observing import Observer
from tests.chaos.pace import Pace
from tests.chaos.plants import Plants
from tests.chaos.respondents import Crowd
from tests.chaos.staff import Staff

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


@dataclass(frozen=True)
class Load:
    cases: int
    """Interviews that are open before the first fault. More begin if the turns need them."""
    turns: int
    seats: int
    """Respondents who talk at once."""
    asides: int
    """Notes and corrections that each sends, if its budget has room for them."""
    mailers: int
    """Respondents who talk by mail at once, beside the others."""


async def run(deployment, *, load, deck, rounds, seed, patience, say):
    """After the last fault, whatever is left when nothing has moved for `patience` is stuck."""
    # The Python clients share this process, and while the store is down each holds a thread.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(4 * load.cases + 64))
    async with await Client.connect(deployment.settings) as client:
        token, _ = await client.create_token(APPROVER, ["admin"])
        await deployment.revive()
        observer = Observer(client, deployment)
        async with _http(token) as http:
            doors = PythonDoor(client), RestDoor(http, deployment.urls)
            pace = Pace(deployment.provider, load.turns, load.asides)
            crowd = Crowd(doors, pace, seed, load.seats)
            mailers = Mailers(deployment.office, http, deployment.urls, pace, seed, load.mailers)
            staff = Staff(client, (*doors, PageDoor(http, deployment.urls)))
            erasers = Erasers(client, doors, deployment, seed)
            schedule = Schedule(deployment, deck, rounds, seed, pace, staff, erasers)
            async with asyncio.timeout(_MOST_PATIENCE * patience):
                await schedule.prepare()
                await crowd.open(load.cases)
            say(f"{load.cases} interviews are open")
            talking = [asyncio.create_task(each.talk()) for each in (crowd, mailers)]
            await schedule.run(say)
            working = [*talking, asyncio.create_task(_finish(schedule, staff))]
            await _drain(working, deployment, observer, patience, say)
        say("checking")
        stories = await observer.stories([*crowd.logs, *mailers.logs, *staff.logs, *erasers.logs])
        interviews = [story for story in stories if not story.log.act]
        counts = {
            "Load": _load(interviews),
            "Processes and network": dict(sorted((schedule.happened + deployment.mishaps).items())),
            "Provider": dict(deployment.provider.failures),
            "Tool": dict(deployment.tool.failures),
            "Clients": dict(crowd.happened),
            "Mail": {
                "respondents": len(mailers.logs),
                **mailers.happened,
                **deployment.office.failures,
            },
            "What staff were told": _told(stories),
            "Traces": _traces(interviews),
        }
        violations = checks.violations(stories)
        if (turns := counts["Load"]["turns"]) < load.turns:
            violations["stuck"].append(f"the records hold {turns} turns, of {load.turns}")
        say(f"{sum(map(len, violations.values()))} violations; planting a fault for each check")
        async with asyncio.timeout(_MOST_PATIENCE * patience):
            return Report(counts, violations, await _catch_plants(client, deployment, observer))


async def _finish(schedule, staff):
    await asyncio.gather(*schedule.errands)
    await asyncio.gather(*map(staff.tidy, staff.logs))


def _http(token):
    return httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {token}"},
        # The pool's upkeep is quadratic in its idle connections.
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
        timeout=120,
        trust_env=False,
    )


async def _drain(working, deployment, observer, patience, say):
    """A slow machine is not a stuck case, so this waits for as long as anything moves."""
    began = moved = told = time.monotonic()
    before = None
    while (now := time.monotonic()) - moved < patience and now - began < _MOST_PATIENCE * patience:
        left, running = sum(not each.done() for each in working), None
        if not left:
            await asyncio.gather(*working)
            unfinished = (await observer.unfinished()).values()
            running = [each for said in unfinished for each in said if " is running" in each]
        if running == []:
            return
        if (progress := (left, running, len(deployment.provider.log))) != before:
            before, moved = progress, now
        if now - told > 30:
            told = now
            say(f"turn {len(deployment.provider.turns)}; waiting for {running or 'clients'}"[:300])
        await asyncio.sleep(1)
        await deployment.revive()


async def _catch_plants(client, deployment, observer):
    deployment.tool.reliable = True
    plants, names = Plants(client, deployment), [check.__name__ for check in checks.CHECKS]
    logs = await asyncio.gather(*(plants.plant(name, n) for n, name in enumerate(names)))
    stories = {story.log.respondent: story for story in await observer.stories(logs)}
    pairs = zip(checks.CHECKS, logs, strict=True)
    return {check.__name__: any(check(stories[log.respondent])) for check, log in pairs}


def _told(stories):
    told = Counter()
    for story in (each for each in stories if each.log.act):
        act = story.log.act
        kind = act.kind if act.kind in ("erase", "purge") else "other actions"
        told[f"{kind} by {act.door}: {act.told}"] += 1
    return dict(sorted(told.items()))


def _turns(record):
    """Assessments of new evidence. A burst of messages is one turn, and a second try is none."""
    snapshots = (event.snapshot for _, event in record.events if isinstance(event, Snapshotted))
    return len({each.plan.evidence for each in snapshots if each.plan.attempts})


def _load(stories):
    records = [record for story in stories for record in story.records]
    changes = [(r.state.opened_at.timestamp(), 1) for r in records]
    changes += [(r.state.at.timestamp() if r.state.closure else time.time(), -1) for r in records]
    sent = [each for story in stories for each in story.log.sent]
    reviews = Counter(s.review[2] for s in sent if s.review and s.replies["acknowledged"])
    kept = [each for story in stories for each in story.cases]
    return {
        "turns": sum(map(_turns, records)),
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
        "times a respondent was told to wait for the assessor": sum(
            cue.kind == "delayed"
            for e in events
            if isinstance(e, Replied) and e.say
            for cue in e.say.cues
        ),
        "irreversible calls recorded as interrupted": len(interrupted),
        "attempts charged that never reached the provider": sum(
            r.state.usage.calls for r in records
        )
        - sum(len(story.model_calls) for story in stories),
        **{f"closed for {reason}": count for reason, count in endings.most_common()},
    }
