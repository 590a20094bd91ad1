"""Gathers, for each respondent, every log and everything that the store and Temporal hold."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.client import naming
from onrecord.errors import OnrecordError
from onrecord.record.chain import folder_of
from onrecord.record.links import sha256
from onrecord.record.store import Buckets
from tests.chaos.outside import ModelCall, ToolCall
from tests.chaos.respondents import Log


@dataclass
class Kept:
    """One case, as the servers have it."""

    case: str
    record: CaseRecord | None = None
    places: dict[int, set[str]] = field(default_factory=dict)
    """The digests of all that was ever written at each sequence number."""
    problems: list[str] = field(default_factory=list)
    """What reading, `verify` and `replay` found wrong."""
    abandoned: int = 0
    histories: int = 0
    running: list[str] = field(default_factory=list)
    """Its workflows that have not ended, or that ended badly."""
    announced: bool = True
    """Whether the webhook got its result."""


@dataclass
class Story:
    log: Log
    cases: list[Kept]
    model_calls: list[ModelCall] = field(default_factory=list)
    tool_calls: list[ToolCall] = field(default_factory=list)

    @property
    def records(self):
        return [kept.record for kept in self.cases if kept.record]


class Observer:
    def __init__(self, client, deployment):
        self._client, self._deployment = client, deployment
        self._bucket = Buckets.open(deployment.settings).locked

    async def unfinished(self):
        """Workflow ids by case. Temporal's index can lag, so each is then asked for directly."""
        temporal, found = await self._client.services.connection.temporal(), defaultdict(list)
        query = "ExecutionStatus != 'Completed' AND ExecutionStatus != 'ContinuedAsNew'"
        async for each in temporal.list_workflows(query):
            status = (await temporal.get_workflow_handle(each.id).describe()).status.name
            if status != "COMPLETED":
                found[each.id.partition("/")[0]].append(f"{each.id} is {status.lower()}")
        return found

    async def stories(self, logs):
        unfinished, results = await self.unfinished(), self._deployment.desk.results()
        few = asyncio.Semaphore(4)

        async def story(log):
            async with few:
                cases = [await self._kept(case) for case in await self._cases(log)]
            for kept in cases:
                kept.running, kept.announced = unfinished.get(kept.case, []), kept.case in results
            ids = {kept.case for kept in cases}
            return Story(
                log,
                cases,
                [c for c in self._deployment.provider.log if c.respondent == log.respondent],
                [call for call in self._deployment.tool.log if call.case in ids],
            )

        return await asyncio.gather(*map(story, logs))

    async def _cases(self, log):
        """With any linked case that a message began after its sender had given up."""
        cases, records = list(log.cases), self._client.services.records
        while cases and await asyncio.to_thread(
            records.exists, linked := naming.linked_id(records, cases[-1])
        ):
            cases.append(linked)
        return cases

    async def _kept(self, case):
        kept = Kept(case, places=await asyncio.to_thread(self._places, case))
        try:
            report = await self._client.verify(case)
            kept.abandoned = len(report.abandoned)
            kept.problems += [f"verify: entry {p.entry}: {p.message}" for p in report.problems]
            # A new casebook, so that nothing that this process read during the run is trusted.
            kept.record = await asyncio.to_thread(
                Casebook(self._client.services.records).read, case
            )
            self._client.services.casebook.forget(case)
            replay = await self._client.replay(case)
        except OnrecordError as error:
            kept.problems.append(str(error))
            return kept
        kept.histories = len(replay.histories)
        kept.problems += [f"replay: entry {m.entry}: {m.problem}" for m in replay.mismatches]
        kept.problems += [
            f"replay: run {h.run}: {h.problem}" for h in replay.histories if h.problem
        ]
        kept.problems += [f"replay: {note}" for note in replay.notes if kept.record.state.closure]
        return kept

    def _places(self, case):
        """Read straight from the bucket, with none of the product's rules for what stands."""
        places = {}
        for versions in self._bucket.versions(f"{folder_of(case)}entries/"):
            objects = (
                self._bucket.get(v.key, v.id, limit=1 << 26) for v in versions if not v.marker
            )
            places[int(versions[0].key.rpartition("/")[2])] = {sha256(data) for data, _ in objects}
        return places
