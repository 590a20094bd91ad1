"""What earlier releases stored must open in every later one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from temporalio import workflow
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer

from onrecord import Settings, verify_bundle
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.results import Query
from onrecord.judging.feedback import standing
from onrecord.lookback import histories
from onrecord.lookback.bundles import read_bundle
from onrecord.lookback.replay import replay
from onrecord.record.bundle import Bundle
from onrecord.rubrics.loading import parse_rubric
from onrecord.workers.codec import data_converter
from onrecord.workers.hosting import BUILD_ID, WORKFLOWS, workflow_runner
from onrecord.workers.stack.home import Home
from onrecord.workers.stack.services import Stack
from onrecord.workflows.case import CaseWorkflow
from onrecord.workflows.interface import Ending, Run
from tests.support.nurses import MemoryKeys

ENDINGS = {
    "interview": ("incomplete", None, 1),
    "investigation": ("incomplete", None, 1),
    "screening": ("incomplete", "reject", 1),
    "continued": ("incomplete", None, 2),
    "complete": ("complete", None, 1),
    "escalated": ("escalated", None, 1),
    "judged": ("incomplete", None, 1),
}


@pytest.fixture(params=["format-1"])
def folder(request):
    return Path(__file__).parent / request.param


def record_in(folder, name):
    with Bundle.open(folder / f"{name}.zip") as bundle:
        return read_bundle(bundle)


@pytest.mark.parametrize("name", ENDINGS)
async def test_a_released_bundle_verifies_and_replays_with_its_histories(folder, name):
    key = (folder / "public-key.txt").read_text().strip()
    report = verify_bundle(str(folder / f"{name}.zip"), public_key=key)
    assert (report.ok, report.pinned, report.checked) == (True, True, "contents")
    with Bundle.open(folder / f"{name}.zip") as bundle:
        replayed = await replay(read_bundle(bundle), bundle)
    assert (replayed.ok, replayed.mismatches, replayed.notes) == (True, (), ())
    assert (replayed.outcome, replayed.decision, len(replayed.histories)) == ENDINGS[name]


@workflow.defn(name="onrecord.Case", sandboxed=False)
class Unpatched(CaseWorkflow):
    @workflow.run
    async def run(self, run: Run) -> Ending:
        workflow.upsert_memo({"added": "without workflow.patched"})
        return await super().run(run)


async def test_a_new_command_in_the_workflow_fails_a_released_history(folder, monkeypatch):
    monkeypatch.setitem(histories.CASE_WORKFLOWS, 1, Unpatched)
    with Bundle.open(folder / "screening.zip") as bundle:
        replayed = await replay(read_bundle(bundle), bundle)
    assert not replayed.ok and "Nondeterminism" in replayed.histories[0].problem


def test_released_checks_read_as_they_did(folder):
    assessed = (e for _, e in record_in(folder, "complete").events if e.type == "assessed")
    first, *_, last = ({id: v.state for id, v in each.verdicts.items()} for each in assessed)
    assert first["config"] == "negative"
    assert last == {"config": "sufficient", "phone": "declined", "ticket": "unavailable"}


def test_released_ratings_and_holds_read_as_they_did(folder):
    amendments = record_in(folder, "judged").amendments
    ratings = {(each.by, each.fair, each.reason, each.score) for each in standing(amendments)}
    assert ratings == {("Robin", True, None, None), ("Sam", False, "too_harsh", 4)}
    assert [each.held for each in amendments if each.type == "held"] == [True, False, True]


@pytest.mark.parametrize("name", ["send", "archive"])
async def test_a_released_errand_replays(folder, name):
    events = json.loads((folder / f"{name}.json").read_text())
    id = events["events"][0]["workflowExecutionStartedEventAttributes"]["workflowId"]
    with Bundle.open(folder / "escalated.zip") as bundle:
        replayer = Replayer(
            workflows=WORKFLOWS,
            workflow_runner=workflow_runner(),
            data_converter=data_converter(bundle),
            build_id=BUILD_ID,
            debug_mode=True,  # Or a two-second stall on a busy machine is called a deadlock.
        )
        await replayer.replay_workflow(WorkflowHistory.from_json(id, events))


def test_a_released_catalog_migrates_and_keeps_what_it_held(folder, tmp_path):
    with closing(sqlite3.connect(tmp_path / "catalog.db")) as database:
        database.executescript((folder / "catalog.sql").read_text())
    records = [record_in(folder, name) for name in ENDINGS]
    with closing(Catalog.open(Settings(home=tmp_path))) as catalog:
        caller = catalog.tokens.authenticate((folder / "fictional-token.txt").read_text().strip())
        assert (caller.name, caller.roles) == ("helpdesk", ("integrator",))
        live = catalog.versions.live("audit")
        assert (
            live.rubric == parse_rubric(live.source) == record_in(folder, "complete").state.rubric
        )
        assert (live.author, live.digest) == ("Robin", live.rubric.sha256())
        assert catalog.streams.get("support-bot").rubric == "replies@1"

        def listed():
            return {row.case: (row.outcome, row.digest) for row in catalog.index.cases().items}

        sealed = {r.case: (r.state.closure.outcome, r.state.rubric.sha256()) for r in records}
        assert listed() == sealed
        catalog.unlock(MemoryKeys())
        assert set(catalog.index.summaries.behind()) == set(sealed)
        # This bundle has one entry fewer than the catalog has seen, so it is too old to be used.
        short = record_in(folder, "judged").case
        for record in records:
            catalog.index.note(record)
        assert catalog.index.summaries.behind() == [short]
        for record in (each for each in records if each.case != short):
            name = record.state.rubric.name
            table = catalog.results.page(Query(name, all_cases=True), catalog.results.columns(name))
            (row,) = (each for each in table.items if each.case == record.case)
            assert (row.subject, row.gaps) == (record.state.terms.subject, record.view().gaps)
        for record in records:
            catalog.index.rebuild(record)
        assert listed() == sealed


def test_a_released_stack_keeps_its_addresses_and_credentials(folder):
    """An unreadable state file is silently replaced, so only the values show that it was read."""
    home = Home(folder)
    filled = Stack(Settings(home=folder), home, home.read_state()).settings
    assert (filled.temporal_address, filled.s3_endpoint, filled.web_url) == (
        "127.0.0.1:40001",
        "http://127.0.0.1:40003",
        "http://127.0.0.1:40007",
    )
    secret = filled.s3_secret_key.get_secret_value()
    assert (filled.s3_access_key, secret) == ("fictional-access", "fictional-secret")
    assert (filled.model, filled.master_key_file) == ("openai:x", folder / "master.key")
    assert (filled.bucket, filled.key_bucket) == ("onrecord", "onrecord-keys")
    assert [home.folder(each) for each in ("store", "temporal")] == [
        folder / "stack/store",
        folder / "stack/temporal",
    ]
