import asyncio
import base64
import logging
import secrets
import subprocess
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from temporalio.service import RPCError

from onrecord import Text, Upload
from onrecord.assessors.base import ModelError
from onrecord.errors import ErasedError, RefusedError
from onrecord.policy.amendments import Exported
from onrecord.record.bundle import verify_bundle
from onrecord.record.chain import folder_of
from tests.support.cases import eventually, objects, rubric


async def closed(client, **fields):
    case = await client.start(rubric("order", **fields), evidence=Text("order: A-17"))
    await client.services.cases.read_with_history(case.case)
    return case.case


async def in_temporal(client, case):
    """Every byte that Temporal gives out about the case and its errands."""
    temporal, found = await client.services.connection.temporal(), b""
    async for run in temporal.list_workflows(f"WorkflowId STARTS_WITH '{case}'"):
        found += run.raw_info.SerializeToString()
        try:
            history = await temporal.get_workflow_handle(run.id, run_id=run.run_id).fetch_history()
        except RPCError:
            continue
        found += b"".join(event.SerializeToString() for event in history.events)
    return found


def in_catalog(client):
    """Read by another process: closing a live file in this one would drop SQLite's locks on it."""
    return subprocess.check_output(["cat", *client.settings.home.glob("catalog.db*")])


async def test_a_marker_is_nowhere_in_the_clear_and_is_gone_after_erasure(
    client, assessor, caplog, tmp_path
):
    caplog.set_level(logging.INFO)
    marker = f"marker{secrets.token_hex(8)}"
    # A failure that quotes the evidence is the likeliest way for it to escape.
    assessor.script = [ModelError("server_error", "down", retry_after=0.01), ValueError(marker)]
    case = await client.start(
        rubric("order", "item", decision={"pass": 0.9, "reject": 0.1}),
        evidence=Upload(f"order: {marker}".encode(), f"{marker}.txt"),
        key=marker,
        email=f"{marker}@example.com",
        context={"ticket": marker},
    )
    id = (await client.answer(case.case, f"item: {marker}", message_id=marker)).case
    await client.override(id, "hold", by=marker, reason=marker)
    await client.export(id, tmp_path / "bundle.zip")
    copies = [(await client.add(id, Text("More."))).case]
    await client.rejudge(id)

    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        exported = b"".join(map(bundle.read, bundle.namelist()))
    places = {
        "buckets": b"".join(name.encode() + data for name, data in objects(client.settings, id)),
        "temporal": await in_temporal(client, id),
        "bundle": exported,
        "catalog": in_catalog(client),
        "logs": caplog.text.encode(),
    }
    forms = [marker.encode(), *(base64.b64encode(marker[n : n + 15].encode()) for n in range(3))]
    assert all(id.encode() in data for data in places.values())
    assert [name for name, data in places.items() if any(form in data for form in forms)] == []

    erased = await client.erase(id, by="Robin", reason="They asked.")
    assert (erased[:2], len(erased)) == ([id, *copies], 3)
    for each in erased:
        report = await client.verify(each)
        assert (report.ok, report.status) == (True, "erased")
        for call in (client.show(each), client.answer(each, "Hi"), client.explain(each)):
            with pytest.raises(ErasedError):
                await call
    with pytest.raises(ErasedError):
        client.services.records.key(id)
    with pytest.raises(ErasedError):
        await client.start(rubric(), key=marker)
    assert (await client.cases_of(marker), (await client.cases(search=id)).items) == ([], ())
    assert (await client.erasure(id)).by == "Robin"

    async def deleted():
        return not await in_temporal(client, id)

    await eventually(deleted, 120)


async def test_a_hold_blocks_erasure_and_an_open_case_goes_on_under_it(client, monkeypatch):
    monkeypatch.setattr("onrecord.activities.removing.KEY_CACHE_SECONDS", 0)
    id = (await client.start(rubric())).case
    await client.hold(id, by="Robin", reason="A dispute.")
    with pytest.raises(RefusedError, match="legal hold"):
        await client.erase(id, by="Sam")
    case, report = await client.answer(id, "order: A-17"), await client.verify(id)
    assert (case.held, case.question.id, report.held, report.abandoned) == (True, "q2", True, ())
    await client.release(id, by="Robin")
    assert await client.erase(id, by="Sam") == await client.erase(id, by="Sam") == [id]
    assert (await client.verify(id)).status == "erased"


async def test_retention_is_a_year_by_default(client):
    report = await client.verify(await closed(client))
    assert timedelta(days=365) < report.locked_until - datetime.now(UTC) < timedelta(days=381)


async def test_an_export_is_recorded_in_the_bundle_that_it_makes(client, tmp_path):
    id, path = await closed(client), tmp_path / "bundle.zip"
    head = await client.export(id, path, readable=True, by="Robin")
    report = verify_bundle(path, public_key=(await client.public_keys())[0], head=head)
    assert (report.ok, report.pinned, report.checked) == (True, True, "contents")
    record = await client.services.cases.read(id)
    assert isinstance(last := record.amendments[-1], Exported)
    assert (last.readable, last.by, record.head.digest) == (True, "Robin", head)


async def test_a_light_record_writes_nothing_locked(client):
    id = await closed(client, record="light")
    assert list(client.services.records._store.locked.versions(folder_of(id))) == []
    assert ((await client.verify(id)).light, (await client.replay(id)).ok) == (True, True)


async def test_only_an_expired_record_is_purged(client):
    kept, expiring = (
        await closed(client),
        await closed(client, retention="1s", budget={"time": "5s"}),
    )

    async def purged():
        await asyncio.sleep(1)
        return expiring in await client.purge()

    await eventually(purged)
    assert not any(name.startswith("cases/") for name, _ in objects(client.settings, expiring))
    assert (await client.verify(kept)).status == "intact"
