"""What a turn costs beside the floor and beside LangGraph, with every side in one run.

    python -m benchmarks.turns [latency] [throughput] [length]

The assessor takes no time. The sides take turns, so that noise falls on all of them alike.
It needs a machine that is otherwise idle.
"""

import asyncio
import operator
import secrets
import sys
from collections.abc import Awaitable, Callable
from statistics import median
from typing import Annotated, TypedDict

import psutil
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from temporalio.api.enums.v1 import EventType

from benchmarks import floor, rig
from benchmarks.rig import timed
from onrecord import Client
from onrecord.workflows.case import QUIET

Turn = Callable[[], Awaitable[object]]
Side = Callable[[], Awaitable[Turn]]
"""Opens a conversation, and gives the way to take a turn in it."""

CALLERS = 64
_IDLE_PERCENT = 20


def ours(client: Client) -> Side:
    async def begin() -> Turn:
        case = (await client.start(rig.ENDLESS)).case
        return lambda: client.answer(case, rig.ANSWER)

    return begin


async def bare(client: Client) -> Side:
    temporal = await floor.connect(client.settings)

    async def begin() -> Turn:
        id = secrets.token_hex(8)
        handle = await temporal.start_workflow(floor.Floor.run, id=id, task_queue="floor")
        return lambda: handle.execute_update(floor.Floor.answer, rig.ANSWER)

    return begin


class _Interview(TypedDict):
    answers: Annotated[list[str], operator.add]
    question: str


def langgraph(saver: AsyncSqliteSaver, put: Callable[[str], Awaitable[None]] | None) -> Side:
    """The same loop, in this process: wait for an answer, seal, assess, seal."""

    async def ask(state: _Interview) -> dict[str, object]:
        return {"answers": [interrupt(state["question"])]}

    async def seal(state: _Interview) -> None:
        if put:
            await put(f"langgraph/{secrets.token_hex(8)}")

    async def assess(state: _Interview) -> dict[str, object]:
        return {"question": "And then?"}

    builder = StateGraph(_Interview)
    builder.add_sequence([("ask", ask), ("snapshot", seal), ("assess", assess), ("receipt", seal)])
    graph = builder.add_edge(START, "ask").add_edge("receipt", "ask").compile(checkpointer=saver)

    async def begin() -> Turn:
        thread = {"configurable": {"thread_id": secrets.token_hex(8)}}
        await graph.ainvoke({"answers": [], "question": "First?"}, thread, durability="sync")
        return lambda: graph.ainvoke(Command(resume=rig.ANSWER), thread, durability="sync")

    return begin


async def latency(sides: dict[str, Side]) -> None:
    """One caller; 15 conversations of 10 turns a side, after one to warm up."""
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for conversation in range(16):
        for name, begin in sides.items():
            turn = await begin()
            taken = [await timed(turn) for _ in range(10)]
            seconds[name] += taken if conversation else []
    p50 = {name: median(each) for name, each in seconds.items()}
    print("\nAnswer to next question, p50")
    for name, value in p50.items():
        print(f"  {name:<26}{value * 1000:7.1f} ms   ours is {p50['ours'] / value:.2f} times this")


async def settled() -> None:
    """We put some work off until a case is quiet, and it must not slow the next side down."""
    await asyncio.sleep(QUIET.total_seconds())
    while await asyncio.to_thread(psutil.cpu_percent, 1) > _IDLE_PERCENT:
        pass


async def throughput(sides: dict[str, Side]) -> None:
    """Three rounds a side, in each of which every caller takes five turns."""

    async def five(turn: Turn) -> None:
        for _ in range(5):
            await turn()

    turns = {name: [await begin() for _ in range(CALLERS)] for name, begin in sides.items()}
    seconds = dict.fromkeys(sides, 0.0)
    for _ in range(3):
        for name, callers in turns.items():
            await settled()
            seconds[name] += await timed(lambda each=callers: asyncio.gather(*map(five, each)))
    print(f"\nTurns a second, {CALLERS} callers")
    for name, value in seconds.items():
        ratio = value / seconds["ours"]
        print(f"  {name:<26}{15 * CALLERS / value:7.1f}      ours is {ratio:.2f} times this")


async def length(client: Client) -> None:
    """Turns 191 to 210 of an old case, alternating with turns 6 to 15 of two young ones."""

    async def aged(turns: int) -> str:
        case = (await client.start(rig.ENDLESS)).case
        for _ in range(turns):
            await client.answer(case, rig.ANSWER)
        return case

    async def measure(case: str) -> tuple[float, int]:
        seconds = await timed(lambda: client.answer(case, rig.ANSWER))
        events = (await (await client.services.connection.handle(case)).fetch_history()).events
        accepted = EventType.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED
        starts = [n for n, event in enumerate(events) if event.event_type == accepted]
        return seconds, sum(each.ByteSize() for each in events[starts[-1] - 3 :]) if starts else 0

    await settled()
    old, late, early = await aged(190), [], []
    for young in (await aged(5), await aged(5)):
        for _ in range(10):
            late.append(await measure(old))
            early.append(await measure(young))
    case = await client.show(old)
    carried = (
        (await (await client.services.connection.handle(old)).fetch_history()).events[0].ByteSize()
    )
    print("\nTurn 200 against turn 10")
    for name, column in (("latency", 0), ("history bytes", 1)):
        then, now = (median(each[column] for each in side) for side in (early, late))
        print(f"  {name:<26}{now / then:7.2f} times ({then:.4g}, {now:.4g})")
    print(f"  {'carried to the last run':<26}{carried:7} bytes, once a run")
    print(f"  {'model calls a turn':<26}{case.usage.calls / len(case.evidence):7.2f}")


async def main(wanted: list[str]) -> None:
    with rig.deployment() as settings, rig.worker(settings):
        database = str(settings.home / "langgraph.db")
        async with (
            await Client.connect(settings) as client,
            AsyncSqliteSaver.from_conn_string(database) as saver,
        ):
            sides = {
                "ours": ours(client),
                "floor": await bare(client),
                "LangGraph with the puts": langgraph(saver, floor.locked_put(settings)),
                "LangGraph without them": langgraph(saver, None),
            }
            if "latency" in wanted:
                await latency(sides)
            if "throughput" in wanted:
                await throughput(sides)
            if "length" in wanted:
                await length(client)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or ["latency", "throughput", "length"]))
