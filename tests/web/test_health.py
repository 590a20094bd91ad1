import asyncio
import shutil
import threading

import pytest

from onrecord import Client
from onrecord.errors import UnavailableError
from onrecord.record.aws import s3_client
from onrecord.record.bucket import Bucket
from onrecord.record.probes import PROBES
from onrecord.workers import readiness
from tests.support.cases import own_queue
from tests.support.web import in_process

WELL = {"status": "ok", "temporal": True, "store": True, "database": True, "disk": True}


async def unwell(web):
    response = await web.anonymous().get("/readyz")
    found = response.json()
    assert response.status_code == (200 if found == WELL else 503)
    return {name for name, value in found.items() if value is False}


async def test_a_well_server_leaves_nothing_in_the_store(web):
    assert (await web.anonymous().get("/readyz")).json() == WELL
    settings = web.client.settings
    assert not any(Bucket(s3_client(settings), settings.key_bucket, versioned=False).keys(PROBES))


async def test_a_full_disk_is_not_ready_but_is_alive(web, monkeypatch):
    full = shutil.disk_usage(".")._replace(free=90_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    assert await unwell(web) == {"disk"}
    assert (await web.anonymous().get("/healthz")).status_code == 200


@pytest.mark.parametrize("replaced", [False, True])
async def test_a_catalog_deleted_under_the_server_is_not_ready(deployment, tmp_path, replaced):
    settings = own_queue(deployment, home=tmp_path)
    async with await Client.connect(settings) as client, in_process(client) as web:
        assert await unwell(web) == set()
        for file in tmp_path.glob("catalog.db*"):
            file.unlink()
        if replaced:  # As the next command does.
            async with await Client.connect(settings) as other:
                await other.tokens()
        assert await unwell(web) == {"database"}
        with pytest.raises(UnavailableError, match="deleted or replaced"):
            await client.create_token("Bo Example", ["auditor"])


async def test_a_store_that_only_reads_is_not_ready_and_a_well_one_is_seldom_written(
    web, monkeypatch
):
    puts, put = [], Bucket.put

    def full_at_first(*arguments, **options):
        puts.append(arguments)
        if len(puts) == 1:
            raise UnavailableError("no space is left")
        return put(*arguments, **options)

    monkeypatch.setattr(Bucket, "put", full_at_first)
    assert [await unwell(web) for _ in range(4)] == [{"store"}, set(), set(), set()]
    assert len(puts) == 2


async def test_a_store_that_hangs_holds_one_thread_however_often_anyone_asks(web, monkeypatch):
    assert await unwell(web) == set()
    waiting, released = [], threading.Event()

    keys = Bucket.keys

    def hang(bucket, prefix, *more, **options):
        if prefix != readiness.PROBES:  # The session's worker lists keys too.
            return keys(bucket, prefix, *more, **options)
        waiting.append(1)
        released.wait(30)
        return ()

    monkeypatch.setattr(Bucket, "keys", hang)
    monkeypatch.setattr(readiness, "CHECK_SECONDS", 0.2)
    try:
        for _ in range(2):
            assert all("store" in each for each in await asyncio.gather(unwell(web), unwell(web)))
        assert len(waiting) == 1
    finally:
        released.set()
