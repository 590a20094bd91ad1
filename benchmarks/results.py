"""The first page of results, and a search, at 1,000 and 10,000 cases, as ratios in one run.

    python -m benchmarks.results [--postgresql]

The cases are fictional nurses under one rubric. Their keys are in memory, so the times leave out
the store's one request for each row, which is the same at both sizes and would flatter the ratios.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from benchmarks.catalog import SIZES, milliseconds, report
from onrecord.cases.case_record import CaseRecord
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.results import Query
from onrecord.settings import Settings
from tests.support.histories import NOW
from tests.support.nurses import MemoryKeys, nurse, nursing, said
from tests.support.postgres import postgres_server

REPEATS = 15
RUBRIC = nursing("years", "nights", "pay")
SYLLABLES = [
    "an",
    "be",
    "chi",
    "da",
    "el",
    "fa",
    "go",
    "ha",
    "is",
    "jo",
    "ka",
    "lu",
    "ma",
    "ne",
    "or",
    "pe",
    "ri",
    "sa",
    "to",
    "ul",
    "vi",
    "wa",
    "yo",
    "ze",
]
RARE = "Quirinus Müller"
"""Exactly one case has this name, at either size."""


def results(catalog: Catalog, **asked: object) -> int:
    catalog.index.summaries.behind(rubric=RUBRIC.name)
    tables = catalog.results
    return len(tables.page(Query(RUBRIC.name, **asked), tables.columns(RUBRIC.name)).items)


def search(catalog: Catalog, text: str) -> int:
    catalog.index.summaries.behind()
    return len(catalog.index.cases(search=text).items)


# What each must find, so that nothing is quick by finding nothing.
READS: dict[str, tuple[Callable[[Catalog], int], int]] = {
    "results": (results, 50),
    "results, by a duration": (partial(results, sort="years"), 50),
    "results, by money, upwards": (partial(results, sort="pay:asc"), 50),
    "results, by yes or no": (partial(results, sort="nights"), 50),
    "results, by name": (partial(results, sort="name"), 50),
    "results, two filters": (partial(results, where=("years>=10y", "nights=yes")), 50),
    "results, one name": (partial(results, search="muller"), 1),
    "search, one name": (partial(search, text="muller"), 1),
    "search, one address": (partial(search, text="nurse7@example.com"), 1),
    "search, part of every address": (partial(search, text="example"), 50),
    "search, nobody": (partial(search, text="xerxes"), 0),
}


def some_case(chance: random.Random, number: int, like: list[CaseRecord]) -> CaseRecord:
    """A copy with its own id, name and values, since running the policy for each takes longer."""
    record, words = chance.choice(like), (chance.choices(SYLLABLES, k=3) for _ in range(2))
    terms = {
        "case": f"case-{chance.getrandbits(96):024x}",
        "subject": f"C-{number}",
        "name": " ".join("".join(each).title() for each in words) if number else RARE,
        "email": f"nurse{number}@example.com",
    }
    values = {
        "years": f"P{chance.randint(24, 360)}M",
        "nights": chance.random() < 0.5,
        "pay": {"amount": chance.randint(25_000, 60_000), "currency": "GBP"},
    }
    state = record.state
    changes = {
        "terms": state.terms.model_copy(update=terms),
        "verdicts": state.verdicts | {id: said(values[id]) for id in state.values},
        "opened_at": NOW - timedelta(days=chance.uniform(0, 90)),
    }
    return replace(record, state=state.model_copy(update=changes))


def fill(catalog: Catalog, size: int) -> None:
    answers = [("years", "P2Y"), ("nights", True), ("pay", {"amount": 1, "currency": None})]
    like = [nurse("", RUBRIC, **dict(answers[:count])).record for count in (0, 1, 2, 3, 3, 3)]
    chance, start = random.Random(0), time.process_time()
    for number in range(size):
        catalog.index.note(some_case(chance, number, like))
    each = 1000 * (time.process_time() - start) / size
    print(f"{size:,} cases indexed, at {each:.1f} ms of CPU each", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true", help="start one, instead of SQLite")
    with ExitStack() as stack:
        server = stack.enter_context(postgres_server()) if parser.parse_args().postgresql else None
        catalogs = []
        for size in SIZES:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            settings = Settings(home=home, database_url=server and server.new_database())
            catalogs.append(catalog := stack.enter_context(closing(Catalog.open(settings))))
            catalog.unlock(MemoryKeys())
            fill(catalog, size)
            if server:  # As autovacuum would within a minute.
                with catalog._database.writing() as connection:
                    connection.exec_driver_sql("ANALYZE")
        print(f"{'best ms':<32}{SIZES[0]:>9,}{SIZES[1]:>9,}{'ratio':>7}")
        for name, (read, expected) in READS.items():
            assert [read(each) for each in catalogs] == [expected] * 2, name
            pairs = [[milliseconds(partial(read, c)) for c in catalogs] for _ in range(REPEATS)]
            report(name, *map(list, zip(*pairs, strict=True)))


if __name__ == "__main__":
    main()
