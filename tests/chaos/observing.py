"""Gathers, for each respondent, every log and everything that the store and Temporal hold."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from temporalio.service import RPCError

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.client import naming
from onrecord.errors import ErasedError, NotFoundError, OnrecordError
from onrecord.record.chain import folder_of
from onrecord.record.links import sha256
from onrecord.record.store import Buckets
from tests.chaos import cast
from tests.chaos.erasers import subject_of
from tests.chaos.logs import Log
from tests.chaos.outside import ModelCall, ToolCall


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
    results: int = 1
    """How many the webhook got."""
    held: bool = False


@dataclass
class Story:
    log: Log
    cases: list[Kept]
    model_calls: list[ModelCall] = field(default_factory=list)
    tool_calls: list[ToolCall] = field(default_factory=list)
    removed: bool = False
    """Whether an erasure or a purge of its case has begun."""
    leftovers: list[str] = field(default_factory=list)
    """All that is left of that case and of its copies."""

    @property
    def records(self):
        return [kept.record for kept in self.cases if kept.record]


class Observer:
    def __init__(self, client, deployment):
        self._client, self._deployment = client, deployment
        self._bucket = Buckets.open(deployment.settings).locked
        self._known = set()

    async def unfinished(self):
        """Workflow ids by case. Temporal's index can lag, so each is then asked for directly."""
        temporal, found = await self._client.services.connection.temporal(), defaultdict(list)
        query = "ExecutionStatus != 'Completed' AND ExecutionStatus != 'ContinuedAsNew'"
        async for each in temporal.list_workflows(f"{query} AND WorkflowId STARTS_WITH 'case-'"):
            if each.workflow_type == "onrecord.Announce" and not await self._has_a_ruling(each.id):
                continue  # It looks for an hour for a decision that was never written.
            with suppress(RPCError):  # An erasure has deleted it.
                status = (await temporal.get_workflow_handle(each.id).describe()).status.name
                if status != "COMPLETED":
                    found[each.id.partition("/")[0]].append(f"{each.id} is {status.lower()}")
        for removal in await self._client.removals():
            for case in removal.cases:
                found[case].append(f"{removal.id} is running, at {removal.step}")
        return found

    async def _has_a_ruling(self, workflow):
        case = await self._client.show(workflow.partition("/")[0])
        return bool(case.confirmation or case.overrides)

    async def stories(self, logs):
        unfinished, results = await self.unfinished(), self._deployment.desk.results()
        few = asyncio.Semaphore(4)

        async def story(log):
            async with few:
                cases = [await self._kept(case) for case in await self._cases(log)]
            for kept in cases:
                kept.running, kept.results = unfinished.get(kept.case, []), results[kept.case]
            ids = {kept.case for kept in cases}
            return Story(
                log,
                cases,
                [c for c in self._deployment.provider.log if c.respondent == log.respondent],
                [call for call in self._deployment.tool.log if call.case in ids],
            )

        removals = [log for log in logs if log.act and log.act.kind in ("erase", "purge")]
        found = await asyncio.gather(*(story(log) for log in logs if log not in removals))
        self._known |= {kept.case for each in found for kept in each.cases}
        holders = await asyncio.to_thread(self._holders) if removals else {}
        return found + [await self._removal(log, holders, unfinished) for log in removals]

    def _holders(self):
        """The other cases that can be read, by the respondent whose rubric they have.

        It reads the whole store, and takes nobody's word for which cases are copies.
        """
        records, found = self._client.services.records, defaultdict(list)
        for case in set(records.cases()) - self._known:
            with suppress(ErasedError, NotFoundError):
                criterion = Casebook(records).read(case).state.rubric.criteria[0]
                found[cast.respondent_in(criterion.text)].append(case)
        return found

    async def _removal(self, log, holders, unfinished):
        client, records, root = self._client, self._client.services.records, log.act.case
        files = records._store.files
        if not files.fetch(root)[0].gone:
            return Story(log, [])
        left = [f"{case} can still be read" for case in holders.get(log.respondent, ())]
        left += [f"its subject leads to {case}" for case in await client.cases_of(subject_of(log))]
        for case in {root, *log.copies, *records.copies_of(root)}:
            left += [each for each in unfinished.get(case, ()) if " is running" in each]
            if files.fetch(case)[0].key:
                left.append(f"{case} has its key")
            if (await client.cases(search=case)).items:
                left.append(f"{case} is in the catalog")
            if log.act.kind == "purge":
                left += [f"{key} is in the bucket" for key in self._bucket.keys(folder_of(case))]
            elif not (report := await client.verify(case)).ok or report.status != "erased":
                left.append(f"{case} verifies as {report.status}: {report.problems}")
        return Story(log, [], removed=True, leftovers=left)

    async def _cases(self, log):
        """With any linked case that a message began after its sender had given up."""
        cases, records = list(log.cases), self._client.services.records
        if log.address:  # All that their mail has opened, which should be one.
            return await self._client.cases_of(log.address)
        while cases and await asyncio.to_thread(
            records.exists, linked := naming.linked_id(records, cases[-1])
        ):
            cases.append(linked)
        return cases

    async def _kept(self, case):
        kept = Kept(case, places=await asyncio.to_thread(self._places, case))
        try:
            report = await self._client.verify(case)
            kept.abandoned, kept.held = len(report.abandoned), report.held
            kept.problems += [f"verify: entry {p.entry}: {p.message}" for p in report.problems]
            # Nothing that this process read during the run is trusted.
            self._client.services.casebook.forget(case)
            replay = await self._client.replay(case)
            kept.record = await self._client.services.cases.read(case)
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
