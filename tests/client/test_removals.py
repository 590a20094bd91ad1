"""Erasures and purges: against copies and holds, after a crash, and with parts missing."""

import asyncio
import secrets
import threading
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from temporalio.service import RPCError, RPCStatusCode

from onrecord import Client, Text
from onrecord.activities import removing
from onrecord.client import naming
from onrecord.errors import ErasedError, PendingError, RefusedError, UnavailableError
from onrecord.record.aws import Refusal
from onrecord.record.bucket import Bucket
from onrecord.record.records import Records
from onrecord.record.removals import Removals, new_removal
from onrecord.workers import stack
from tests.support.cases import ScriptedAssessor, eventually, own_queue, rubric, running_worker
from tests.support.records import Crash, Site, Writer, later

pytestmark = pytest.mark.usefixtures("prompt_erasure")


@pytest.fixture(scope="module")
async def served(deployment, tmp_path_factory):
    """A client with a store, a catalog and a worker that no other module's cases are in."""
    settings = own_queue(
        Site(deployment, lock_mode="GOVERNANCE").settings, home=tmp_path_factory.mktemp("removals")
    )
    async with running_worker(settings, ScriptedAssessor()), await Client.connect(settings) as own:
        yield own


@pytest.fixture
async def client(served, monkeypatch):
    """It never does a worker's work, so whatever finishes was finished by the workflow."""
    monkeypatch.setattr("onrecord.client.removals.PATIENCE_SECONDS", 600)
    return served


@pytest.fixture
async def alone(served, monkeypatch):
    """A client of the same store, whose workflows no worker runs."""
    monkeypatch.setattr("onrecord.client.removals.PATIENCE_SECONDS", 0)
    async with await Client.connect(own_queue(served.settings)) as own:
        yield own


async def closed(client, **given):
    case = await client.start(rubric("order"), evidence=Text("order: A-17"), **given)
    return case.case


def expired(client, **given):
    return Writer(client.services.records, until=later(days=-1), **given).seal(b"a").close().case


async def all_finished(client):
    async def none_left():
        return not await client.removals()

    await eventually(none_left)


async def assert_erased(client, *cases):
    for case in cases:
        report = await client.verify(case)
        assert (report.ok, report.status) == (True, "erased")
        assert (await client.cases(search=case)).items == ()


def once(monkeypatch, owner, name, before):
    """Calls `before` ahead of the next call of a method, in whichever thread makes it."""
    method, lock = getattr(owner, name), threading.Lock()

    def patched(*args, **kwargs):
        if lock.acquire(blocking=False):
            before()
        return method(*args, **kwargs)

    monkeypatch.setattr(owner, name, patched)


def fail(error):
    def failing(*args, **kwargs):
        raise error

    return failing


# Copies


@pytest.mark.parametrize("copying", ["add", "rejudge"])
async def test_a_copy_made_after_the_plan_is_erased_too(client, copying):
    case = await closed(client)
    plan = await client.plan_erasure(case)
    await (client.add(case, Text("More.")) if copying == "add" else client.rejudge(case))
    (copy,) = client.services.records.copies_of(case)
    removal = await client.services.erasures.order_erasure(plan, by="Robin", reason=None)
    assert (plan.cases, removal.cases) == ((case,), (case, copy))
    await all_finished(client)
    await assert_erased(client, case, copy)


async def test_a_copy_that_comes_after_the_block_is_refused_and_leaves_no_trace(
    client, monkeypatch
):
    subject = secrets.token_hex(4)
    case, loop = await closed(client, subject=subject), asyncio.get_running_loop()

    def erase():
        asyncio.run_coroutine_threadsafe(client.erase(case, by="Robin"), loop).result()

    once(monkeypatch, Records, "note_copy", erase)
    with pytest.raises(ErasedError):
        await client.add(case, Text("More."))
    records = client.services.records
    assert not records.exists(naming.linked_id(records, case))
    assert await client.cases_of(subject) == []


async def test_a_run_that_starts_after_the_first_pass_is_deleted(client, monkeypatch):
    case, temporal = await closed(client), await client.services.connection.temporal()
    loop, late = asyncio.get_running_loop(), f"{case}/send/late"

    async def is_listed():
        return [run async for run in temporal.list_workflows(f"WorkflowId = '{late}'")]

    async def start():
        await temporal.start_workflow("onrecord.Send", id=late, task_queue="nobody")
        await eventually(is_listed)

    def while_clearing(settings):
        asyncio.run_coroutine_threadsafe(start(), loop).result()

    monkeypatch.setattr(stack, "scrub", while_clearing)
    await client.erase(case, by="Robin")
    # Deleting begins by terminating, and is finished in Temporal's own time.
    with suppress(RPCError):
        assert (await temporal.get_workflow_handle(late).describe()).status.name == "TERMINATED"


async def test_erasing_a_linked_case_says_where_its_text_remains(client):
    first = await closed(client)
    linked = (await client.add(first, Text("More."))).case
    await client.rejudge(first)
    await client.rejudge(linked)
    records = client.services.records
    rehearsal, own = records.copies_of(first)[1], records.copies_of(linked)[0]

    plan = await client.plan_erasure(linked)
    assert (plan.cases, plan.same_text) == ((linked, own), (first, rehearsal))
    assert (await client.plan_erasure(first)).same_text == ()
    assert set((await client.plan_erasure(own)).same_text) == {linked, first, rehearsal}

    warnings = []
    async with await Client.connect(client.settings, on_warning=warnings.append) as told:
        assert await told.erase(linked, by="Robin") == [linked, own]
    assert warnings == [f"{first}, {rehearsal} will still hold some of the same text"]
    assert (await client.show(first)).outcome == "complete"


async def test_an_address_finds_its_cases_as_it_is_usually_written(client):
    case = Writer(client.services.records, subject="ann@example.com").case
    assert await client.cases_of("Ann@Example.com") == [case]


# Crashes and outages


async def test_an_erasure_finishes_though_its_caller_dies_as_it_is_accepted(client, monkeypatch):
    subject, add = secrets.token_hex(4), Removals.add
    cases = [
        await closed(client, subject=subject),
        (await client.start(rubric(), subject=subject)).case,
    ]

    def add_and_die(*args):
        add(*args)
        raise Crash

    monkeypatch.setattr(Removals, "add", add_and_die)
    with pytest.raises(Crash):
        await client.erase(*await client.cases_of(subject), by="Robin", reason="They asked.")
    await all_finished(client)
    await assert_erased(client, *cases)
    assert (await client.erasure(cases[1])).reason == "They asked."
    assert await client.cases_of(subject) == []


async def test_a_repeat_finds_the_subject_and_joins_the_erasure_under_way(client, alone):
    subject = secrets.token_hex(4)
    case = await closed(client, subject=subject)
    assert await alone.erase(case, by="Robin", wait=False) == [case]
    with pytest.raises(ErasedError):
        await alone.show(case)
    (begun,) = await alone.removals()
    assert (begun.step, (await alone.erasure(case)).key_destroyed) == ("deleting_runs", False)

    seen = []
    again = await alone.cases_of(subject)
    assert await alone.erase(*again, by="Sam", on_progress=seen.append) == [case]
    assert {each.id for each in seen} == {begun.id}
    assert [each.step for each in seen] == [
        *("deleting_runs", "destroying", "unlisting", "clearing", "done")
    ]
    assert (await alone.erasure(case)).by == "Robin"
    await assert_erased(alone, case)


async def test_a_caller_that_has_waited_for_a_worker_in_vain_does_the_work(alone, monkeypatch):
    monkeypatch.setattr("onrecord.client.removals.PATIENCE_SECONDS", 0.6)
    case = Writer(alone.services.records).seal(b"a").case
    assert await asyncio.wait_for(alone.erase(case, by="Robin"), 60) == [case]
    await assert_erased(alone, case)


async def test_an_erasure_that_temporal_cannot_take_changes_nothing(client, monkeypatch):
    case, temporal = await closed(client), await client.services.connection.temporal()
    start = temporal.start_workflow

    async def start_and_lose_the_reply(*args, **kwargs):
        await start(*args, **kwargs)
        raise RPCError("connection reset", RPCStatusCode.UNAVAILABLE, b"")

    monkeypatch.setattr(temporal, "start_workflow", start_and_lose_the_reply)
    looked, get = [], Removals.get
    monkeypatch.setattr(Removals, "get", lambda self, id: looked.append(id) or get(self, id))
    with pytest.raises(UnavailableError) as raised:
        await client.erase(case, by="Robin")

    async def workflow_has_looked_twice():
        return len(looked) > 1

    await eventually(workflow_has_looked_twice)
    assert not isinstance(raised.value, PendingError)
    assert (await client.erasure(case), await client.removals()) == (None, [])
    await temporal.get_workflow_handle(looked[0]).terminate()


async def test_an_erasure_that_meets_an_outage_says_so_and_goes_on(served, monkeypatch):
    case = await closed(served)
    monkeypatch.setattr("onrecord.client.removals.PATIENCE_SECONDS", 0)
    with monkeypatch.context() as outage:
        outage.setattr(Records, "destroy_key", fail(UnavailableError("The store is down.")))
        with pytest.raises(PendingError, match=r"was accepted.*The store is down"):
            await served.erase(case, by="Robin")
        (stuck,) = await served.removals()
        assert (stuck.step, stuck.problem) == ("destroying", "The store is down.")
    await all_finished(served)
    await assert_erased(served, case)


async def test_an_order_and_its_workflow_hold_no_text_and_need_no_case_key(client, alone):
    marker = f"marker{secrets.token_hex(8)}"
    case = await closed(client, subject=marker)
    await alone.erase(case, by=marker, reason=marker, wait=False)
    (removal,) = await alone.removals()
    bucket = alone.services.records._store.unlocked
    stored = b"".join(bucket.get(key, limit=1 << 20)[0] for key in bucket.keys("removals/open/"))

    # As if Temporal had lost it: the workflow that then starts on a served queue finishes it.
    temporal = await client.services.connection.temporal()
    await temporal.get_workflow_handle(removal.id).terminate()
    await client.services.removals.start_workflow(removal)
    await temporal.get_workflow_handle(removal.id).result()
    history = await temporal.get_workflow_handle(removal.id).fetch_history()
    stored += b"".join(event.SerializeToString() for event in history.events)
    assert b"destroying" in stored and case.encode() in stored
    for hidden in (marker.encode(), marker.encode().hex().encode(), b"binary/onrecord"):
        assert hidden not in stored
    await assert_erased(client, case)


async def test_many_erasures_share_a_scrub_and_leave_threads_free(client, monkeypatch):
    cases = [Writer(client.services.records).seal(b"a").case for _ in range(10)]
    scrubs, release = [], threading.Event()
    monkeypatch.setattr(stack, "scrub", lambda settings: scrubs.append(1) or release.wait(120))
    arrived, scrub_once = [], removing.Remover._scrub_once
    monkeypatch.setattr(
        removing.Remover, "_scrub_once", lambda self: arrived.append(1) or scrub_once(self)
    )
    erasing = asyncio.gather(*(client.erase(case, by="Robin") for case in cases))

    async def all_wait_for_the_scrub():
        return len(arrived) >= 10 and scrubs

    try:
        await eventually(all_wait_for_the_scrub)
        assert (len(scrubs), len(await client.removals())) == (1, 10)
    finally:
        release.set()
    assert await erasing == [[case] for case in cases]
    assert len(scrubs) == 2


async def test_an_erasure_goes_in_batches_and_follows_copies_between_them(alone, monkeypatch):
    monkeypatch.setattr(removing, "BATCH", 2)
    records = alone.services.records
    cases = [Writer(records).seal(b"a").case for _ in range(5)]
    for case, copy in pairwise(cases):
        records.note_copy(case, copy)
    plan = (await alone.plan_erasure()).model_copy(update={"cases": (cases[0],)})
    removal, seen = await alone.services.erasures.order_erasure(plan, by="Robin", reason=None), []
    assert (await alone.services.removals.finish(removal, seen.append)).cases == tuple(cases)
    assert "Destroying keys (4 of 5)" in [each.activity for each in seen]
    await assert_erased(alone, *cases)


# Holds


async def test_a_held_copy_stops_the_whole_erasure(client):
    case = await closed(client)
    copy = (await client.add(case, Text("More."))).case
    await client.hold(copy, by="Robin")
    assert (await client.plan_erasure(case)).held == (copy,)
    with pytest.raises(RefusedError, match=f"{copy} is under a legal hold, so nothing was erased"):
        await client.erase(case, by="Sam")
    assert (await client.erasure(case), await client.removals()) == (None, [])


async def test_a_hold_that_wins_the_race_is_honoured_and_reported(client, monkeypatch):
    case = await closed(client)
    copy = (await client.add(case, Text("More."))).case
    once(monkeypatch, Removals, "add", lambda: client.services.records.hold(copy))
    with pytest.raises(RefusedError, match=f"{copy} came under a legal hold.*Erased: {case}"):
        await client.erase(case, by="Sam")
    await assert_erased(client, case)
    assert (await client.show(copy)).held
    await client.release(copy, by="Robin")
    assert await client.erase(case, by="Sam") == [case, copy]


async def holds_as_told(client, case):
    """By `show`, `explain`, `verify`, the plan of an erasure, and the list once it is rebuilt."""
    async with await Client.connect(client.settings) as other:
        other.services.catalog.index.rebuild(await other.services.cases.read(case))
        return {
            (await other.show(case)).held,
            (await other.explain(case)).result.held,
            (await other.verify(case)).held,
            bool((await other.plan_erasure(case)).held),
            (await other.cases(search=case)).items[0].held,
        }


async def test_all_agree_on_a_hold_or_a_release_that_was_cut_short(client, monkeypatch):
    case = await closed(client)
    await client.services.cases.read_with_history(case)
    with monkeypatch.context() as killed, pytest.raises(Crash):
        killed.setattr(Bucket, "set_hold", fail(Crash()))
        await client.hold(case, by="Robin")
    assert await holds_as_told(client, case) == {True}

    await client.hold(case, by="Robin")
    with monkeypatch.context() as killed, pytest.raises(Crash):
        killed.setattr(Bucket, "set_hold", fail(Crash()))
        await client.release(case, by="Robin")
    assert await holds_as_told(client, case) == {True}

    await client.release(case, by="Robin")
    assert not (await client.cases(search=case)).items[0].held
    assert await holds_as_told(client, case) == {False}


async def test_a_hold_that_was_placed_directly_in_s3_is_shown_and_can_be_released(client):
    case, store = await closed(client), client.services.records._store
    store.locked.set_hold(next(store.chain(case, light=False).places()).written[0], True)
    assert (await client.show(case)).held
    await client.release(case, by="Robin")
    assert await holds_as_told(client, case) == {False}


# Purging


async def test_a_purge_finishes_though_its_caller_dies_and_its_worker_fails(client, monkeypatch):
    case, records = expired(client, subject="purged"), client.services.records
    temporal = await client.services.connection.temporal()
    run = await temporal.start_workflow("onrecord.Case", id=case, task_queue="nobody")
    once(monkeypatch, Records, "delete_record", fail(UnavailableError("The store is down.")))
    assert await client.purge(wait=False) == [case]
    await all_finished(client)
    assert (records.exists(case), await client.cases_of("purged")) == (False, [])
    with suppress(RPCError):
        assert (await run.describe()).status.name == "TERMINATED"
    assert await client.purge() == []


async def test_the_next_purge_takes_up_one_whose_records_are_already_deleted(alone, monkeypatch):
    case = expired(alone)
    with monkeypatch.context() as killed, pytest.raises(Crash):
        killed.setattr("onrecord.catalog.index.Index.forget", fail(Crash()))
        await alone.purge()
    assert not alone.services.records.exists(case)
    assert await alone.purge(dry_run=True) == await alone.purge() == [case]
    assert await alone.removals() == []


async def test_a_purge_clears_the_rows_that_the_first_release_left_when_killed(client):
    case, records = await closed(client, key="left"), client.services.records
    rubric = (await client.services.cases.read_with_history(case)).state.rubric

    async def finds_them():
        pages = await client.results(rubric, search="lef"), await client.cases(search="lef")
        return [case in {row.case for row in page.items} for page in pages]

    assert await finds_them() == [True, True]
    store = records._store
    store.files.update(case, lambda file: file.but(key=None, purged_at=datetime.now(UTC)))
    for versions in list(store.chain(case, light=False).objects()):
        store.locked._s3.delete_object(
            **store.locked._address(versions[0].key, versions[0].id), BypassGovernanceRetention=True
        )
    assert len((await client.cases(search=case)).items) == 1
    assert await client.purge() == [case]
    assert (await client.cases(search=case)).items == ()
    assert await finds_them() == [False, False]


def deny_deleting(monkeypatch, allowed=None):
    delete = Bucket.delete

    def guarded(bucket, key, version=None):
        if bucket.versioned and bucket is not allowed:
            raise Refusal("Access Denied", "AccessDenied")
        delete(bucket, key, version)

    monkeypatch.setattr(Bucket, "delete", guarded)


async def test_a_purge_that_may_not_delete_leaves_the_record_whole(client, monkeypatch):
    case = expired(client)
    with monkeypatch.context() as denied:
        deny_deleting(denied)
        with pytest.raises(Refusal, match="s3:DeleteObjectVersion"):
            await client.purge()
    assert ((await client.verify(case)).status, await client.removals()) == ("intact", [])
    assert await client.purge() == [case]


async def test_a_caller_that_may_delete_purges_for_workers_that_may_not(served, monkeypatch):
    case = expired(served)
    deny_deleting(monkeypatch, allowed=served.services.records._store.locked)
    assert await served.purge(wait=False) == [case]

    async def refused():
        return (await served.removals())[0].problem

    assert "s3:DeleteObjectVersion" in await eventually(refused)
    assert (await served.verify(case)).status == "intact"
    monkeypatch.setattr("onrecord.client.removals.PATIENCE_SECONDS", 0)
    assert await served.purge() == [case]
    assert not served.services.records.exists(case)


async def test_a_hold_placed_after_a_purge_was_ordered_keeps_the_record(alone):
    held, other = expired(alone), expired(alone)
    assert await alone.purge(wait=False) == sorted([held, other])
    alone.services.records.hold(held)
    assert await alone.purge() == [other]
    assert (await alone.verify(held)).status == "intact"


async def test_finished_orders_are_pruned_after_a_month(client):
    orders, recent = client.services.records.removals, new_removal("purge", ())
    old = recent.model_copy(update={"id": f"purge-{later(days=-31):%Y%m%dT%H%M%S}-{'0' * 12}"})
    for each in (old, recent):
        orders.add(each)
        orders.advance(each, each.model_copy(update={"step": "done"}))
    await client.purge()
    assert (orders.get(old.id), (await client.removal(recent.id)).done) == (None, True)
