"""The first page of cases and the dashboard at 1,000 and 10,000 cases, as ratios in one run.

    python -m benchmarks.catalog [--postgresql]

The cases are fictional, made by the real policy, and spread over the same 90 days at both sizes.
Each time is the best of its repeats, which other work on the machine disturbs least.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import timedelta
from functools import partial
from pathlib import Path

from onrecord.catalog import noting
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.index import Index
from onrecord.policy.requests import Pick
from onrecord.settings import Settings
from tests.support.histories import NOW, History, rubric
from tests.support.postgres import postgres_server

SIZES = (1_000, 10_000)
REPEATS = 40
RUBRICS = (
    rubric("interview"),
    rubric("guarded", approval={"questions": True}, selection={"by": "model"}),
    rubric("screening", decision={"pass": 0.7, "reject": 0.4}),
)
READS: dict[str, Callable[[Index], object]] = {
    "first page": lambda index: index.cases(),
    "first page, waiting": lambda index: index.cases(status="waiting"),
    "first page, search": lambda index: index.cases(search="guard"),
    "first page, broad search": lambda index: index.cases(search="e"),
    "inbox": lambda index: index.inbox(),
    "dashboard": lambda index: index.stats(),
    "dashboard, one rubric": lambda index: index.stats(rubric="guarded"),
    "dashboard, 7 days": lambda index: index.stats(since=NOW - timedelta(days=7)),
    "dashboard, 90 days": lambda index: index.stats(since=NOW - timedelta(days=90)),
    "score history": lambda index: index.scores("screening"),
}


def some_case(chance: random.Random) -> History:
    at, chosen = NOW - timedelta(days=chance.uniform(0, 90)), chance.choice(RUBRICS)
    states = {c.id: chance.choice(("sufficient", "negative")) for c in chosen.criteria}
    if chosen.decision:
        return History(chosen, at=at, mode="screen", evidence=states)
    history = History(chosen, at=at, picks=[Pick()] * (chance.random() < 0.1))
    for id in list(states)[: chance.randint(0, 3)]:
        if chosen.approval.questions:
            history.review(after=min(chance.lognormvariate(5, 1.5), 80_000))
        history.answer(**{id: states[id]})
    return history


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def report(name: str, first: list[float], second: list[float]) -> None:
    a, b = min(first), min(second)
    print(f"{name:<32}{a:>9.2f}{b:>9.2f}{b / a:>7.2f}")


def compare_reads(small: Index, large: Index) -> None:
    print(f"{'best ms':<32}{SIZES[0]:>9,}{SIZES[1]:>9,}{'ratio':>7}")
    for name, read in READS.items():
        # In turns, so that whatever else the machine is doing falls on both alike.
        pairs = [[milliseconds(partial(read, i)) for i in (small, large)] for _ in range(REPEATS)]
        report(name, *map(list, zip(*pairs, strict=True)))


def compare_turns(index: Index) -> None:
    ids = [f"c{number}" for number in range(200)]
    long = rubric("long", ids, budget={"questions": 200, "model_calls": 1000})
    history, turns = History(long), []
    for id in ids[:-1]:
        turns.append(history.answer(**{id: "sufficient"}).record)
    early, late = [], []
    for _ in range(REPEATS // 4):
        with index._database.writing() as connection:
            noting.remove(index._database, connection, history.case)
        for timings, turn in ((early, 9), (late, len(turns) - 1)):
            index.note(turns[turn - 1])
            timings.append(milliseconds(partial(index.note, turns[turn])))
    print(f"\n{'best ms':<32}{'turn 10':>9}{'turn 199':>9}{'ratio':>7}")
    report("note, 200 criteria", early, late)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true", help="start one, instead of SQLite")
    with ExitStack() as stack:
        wanted = parser.parse_args().postgresql
        server = stack.enter_context(postgres_server(durable=True)) if wanted else None
        indexes, chance = [], random.Random(0)
        for size in SIZES:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            settings = Settings(home=home, database_url=server and server.new_database())
            index = stack.enter_context(closing(Catalog.open(settings, clock=lambda: NOW))).index
            for _ in range(size):
                index.note(some_case(chance).record)
            indexes.append(index)
        compare_reads(*indexes)
        compare_turns(indexes[-1])


if __name__ == "__main__":
    main()
