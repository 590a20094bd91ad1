"""What a turn costs after a long wait, over HTTP, and in Temporal Cloud's billed actions.

    python -m benchmarks.cold [cold] [http] [actions]

Each ratio has both of its sides in one run, taking turns.
"""

import asyncio
import signal
import sys
from collections import Counter
from functools import partial
from itertools import groupby
from statistics import median
from subprocess import Popen

from temporalio.api.enums.v1 import EventType

from benchmarks import rig
from benchmarks.rig import timed
from onrecord import Client, Settings
from onrecord.record.entries import KEY_CACHE_SECONDS
from onrecord.workflows.case import QUIET
from tests.support.web import on_loopback

_CASES = 3
# Each round adds two turns, so the rounds lie on either side of the age. Those at 100 span a whole
# run of the workflow, from the shortest history that a case is left with to the longest.
_ROUNDS_BY_AGE = {5: 3, 100: 7}
_MODEL_SECONDS = 30
_BILLED = {
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED: "updates",
    EventType.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED: "activities",
    EventType.EVENT_TYPE_MARKER_RECORDED: "local activities",
    EventType.EVENT_TYPE_TIMER_STARTED: "timers",
    EventType.EVENT_TYPE_UPSERT_WORKFLOW_SEARCH_ATTRIBUTES: "search attributes",
}


async def aged(client: Client, turns: int) -> str:
    case = (await client.start(rig.ENDLESS)).case
    for _ in range(turns):
        await client.answer(case, rig.ANSWER)
    return case


async def cold(client: Client, worker: Popen[bytes]) -> None:
    """Neither worker nor client has the case or its key. The turn straight after it is warm."""
    print("\nA cold turn against a warm one, p50")
    other = await aged(client, 1)
    for age, rounds in _ROUNDS_BY_AGE.items():
        cases = await asyncio.gather(*(aged(client, age - rounds) for _ in range(_CASES)))
        first, second = [], []
        for _ in range(rounds):
            await asyncio.sleep(max(KEY_CACHE_SECONDS, QUIET.total_seconds()) + 2)
            worker.send_signal(signal.SIGUSR1)
            await asyncio.sleep(3)
            await client.answer(other, rig.ANSWER)  # Opens the new worker's connections.
            for case in cases:
                client.services.casebook.forget(case)
                first.append(await timed(partial(client.answer, case, rig.ANSWER)))
                second.append(await timed(partial(client.answer, case, rig.ANSWER)))
        _print_ratio(f"at turn {age}", first, second)
        by_round = (median(first[n : n + _CASES]) for n in range(0, len(first), _CASES))
        print(
            f"    round by round: {', '.join(f'{each / median(second):.2f}' for each in by_round)}"
        )


async def http(client: Client) -> None:
    """Fifty turns a side. The server is in this process, so the client's own work is counted."""
    over_http, direct = [], []
    async with on_loopback(client) as web:
        caller = await web.bearer("admin")

        async def post(case: str) -> None:
            body = {"text": rig.ANSWER}
            reply = await caller.post(f"/v1/cases/{case}/answers?wait=30", json=body)
            assert reply.json()["status"] == "waiting"

        for _ in range(5):
            one, other = await aged(client, 1), await aged(client, 1)
            for _ in range(10):
                over_http.append(await timed(partial(post, one)))
                direct.append(await timed(partial(client.answer, other, rig.ANSWER)))
    print("\nAn answer over HTTP against one from the Python client, p50")
    _print_ratio("warm", over_http, direct)


async def actions(client: Client) -> None:
    """Counted from the history, and from the heartbeats that the server shows while it waits."""
    case = await aged(client, 0)
    handle = await client.services.connection.handle(case)
    before, beats = len((await handle.fetch_history()).events), []
    turn = asyncio.create_task(client.answer(case, rig.ANSWER))
    while not turn.done():
        pending = (await handle.describe()).raw_description.pending_activities
        beats += [each.last_heartbeat_time.ToNanoseconds() for each in pending]
        await asyncio.sleep(0.5)
    await turn
    events = (await handle.fetch_history()).events[before:]
    counts = Counter(_BILLED[each.event_type] for each in events if each.event_type in _BILLED)
    counts["heartbeats"] = sum(1 for at, _ in groupby(beats) if at)
    print(f"\nBilled actions in a turn with a {_MODEL_SECONDS} s model call: {counts.total()}")
    print("  " + ", ".join(f"{count} {name}" for name, count in counts.items()))


def _print_ratio(name: str, ours: list[float], against: list[float]) -> None:
    a, b = median(ours), median(against)
    print(f"  {name:<14}{a / b:6.2f} times ({a * 1000:.0f} ms, {b * 1000:.0f} ms)", flush=True)


async def _measure(settings: Settings, wanted: list[str]) -> None:
    async with await Client.connect(settings) as client:
        with rig.worker(settings) as worker:
            if "cold" in wanted:
                await cold(client, worker)
            if "http" in wanted:
                await http(client)
        if "actions" in wanted:
            with rig.worker(settings, _MODEL_SECONDS):
                await actions(client)


if __name__ == "__main__":
    with rig.deployment() as deployed:
        asyncio.run(_measure(deployed, sys.argv[1:] or ["cold", "http", "actions"]))
