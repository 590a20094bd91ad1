"""Checkpoints through a real worker, with a real time stamp authority and a receiver outside."""

import asyncio
import json
from datetime import timedelta

import pytest
from pydantic import SecretStr
from temporalio.service import RPCError
from typer.testing import CliRunner

from onrecord import Client, Settings, verify_bundle
from onrecord.cli import app
from onrecord.record import checkpointing
from onrecord.record.chain import folder_of
from onrecord.workers.schedule import schedule_id, set_schedule
from tests.support.authority import Authority
from tests.support.cases import ScriptedAssessor, eventually, own_queue, rubric, running_worker
from tests.support.receivers import WebhookReceiver
from tests.support.records import Site, destroy


class World:
    """A store of its own, since a log is of a whole store."""

    async def run(self, *arguments):
        listed = list(map(str, arguments))
        return await asyncio.to_thread(CliRunner().invoke, app, listed, catch_exceptions=False)


@pytest.fixture(scope="module")
async def world(deployment, tmp_path_factory):
    world, folder = World(), tmp_path_factory.mktemp("checkpoints")
    world.site, world.authority = (
        Site(deployment, lock_mode="GOVERNANCE"),
        Authority(folder / "tsa"),
    )
    with (
        world.authority.serving() as url,
        WebhookReceiver() as world.auditor,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("AUDITOR_SECRET", world.auditor.secret)
        settings = own_queue(
            world.site.settings,
            home=folder,
            timestamp_url=SecretStr(url),
            timestamp_certificate=world.authority.certificate,
            channels={"auditor": world.auditor.table("AUDITOR_SECRET", events=["checkpoint"])},
        )
        patch.setattr(Settings, "load", lambda *args, **flags: settings)
        async with running_worker(settings, ScriptedAssessor()):
            world.client = await Client.connect(settings)
            yield world
            await world.client.close()


async def received(world, number):
    async def arrived():
        found = world.auditor.of("checkpoint")
        return next((r for r in found if r.json["data"]["checkpoint"]["number"] == number), None)

    return await eventually(arrived)


async def test_a_checkpoint_is_stamped_sent_outside_and_carried_by_a_bundle(world, tmp_path):
    client, bundle, kept = world.client, tmp_path / "case.zip", tmp_path / "kept.json"
    case = (await client.start(rubric("order"))).case
    await client.answer(case, "order: A-17")
    written = await client.checkpoint()
    kept.write_bytes((await received(world, written.number)).body)
    await client.export(case, bundle, readable=True)

    found = verify_bundle(bundle, checkpoints=kept, authority=world.authority.certificate)
    assert (found.ok, found.checks) == (True, ("chain", "contents", "log", "stamps", "quotes"))
    assert found.logged[-1].stamped_at == written.stamped_at is not None
    assert case not in kept.read_text()
    assert "The authority that you trust stamped it" in (await world.run("verify", case)).stdout


async def test_the_turns_of_an_open_case_are_logged_with_no_slice_to_find_them(world, monkeypatch):
    monkeypatch.setattr(checkpointing, "_slice", lambda end: "g")
    client = world.client
    case = (await client.start(rubric())).case
    await client.checkpoint()
    await client.answer(case, "order: A-17")

    async def caught_up():  # An ordinary turn reaches the catalog a moment late.
        await client.checkpoint()
        found = await client.verify(case)
        return len(found.logged) > 1 and found.logged[-1].entries == found.entries

    await eventually(caught_up)


async def test_an_authority_that_is_down_delays_nothing_and_is_asked_again(world):
    client, world.authority.down = world.client, True
    try:
        case = (await client.start(rubric("order"))).case
        result = await world.run("checkpoint")
        assert (result.exit_code, "gave no stamp (it answered HTTP 503)" in result.stderr) == (
            0,
            True,
        )
        assert (await client.answer(case, "order: A-17")).outcome == "complete"
        [logged] = (await client.verify(case)).logged
        await received(world, logged.checkpoint)
        assert logged.stamped_at is None
    finally:
        world.authority.down = False

    async def stamped():
        return (await client.verify(case)).logged[0].stamp_checked

    await eventually(stamped)


async def test_a_reply_that_does_not_verify_is_not_stored(world):
    world.authority.answer = lambda reply: reply[:-1] + bytes([reply[-1] ^ 1])
    try:
        written = await world.client.checkpoint()
        assert written.stamp_problem.startswith("its reply is not signed by the authority")
        assert not list(world.client.services.records.log.stamps(written.number))
    finally:
        world.authority.answer = bytes


async def test_the_schedule_writes_checkpoints_when_nothing_happens(world):
    temporal = await world.client.services.connection.temporal()
    queue, before = world.client.settings.task_queue, (await world.client.checkpoint()).number
    await set_schedule(temporal, queue, timedelta(hours=1))
    await set_schedule(temporal, queue, timedelta(seconds=2))
    try:
        await received(world, before + 1)
    finally:
        await set_schedule(temporal, queue, timedelta(0))
    with pytest.raises(RPCError):
        await eventually(lambda: _never(temporal.get_schedule_handle(schedule_id(queue))), 10)


async def _never(schedule):
    await schedule.describe()


async def test_verify_all_names_a_dropped_case_and_reports_delete_markers(world, tmp_path):
    dropped, hidden = [(await world.client.start(rubric())).case for _ in range(2)]
    assert (await world.run("checkpoint", "-o", tmp_path / "kept")).exit_code == 0
    sweep = ("verify", "--all", "--checkpoint", tmp_path / "kept")
    assert (await world.run(*sweep)).exit_code == 0

    destroy(world.site, folder_of(dropped))
    world.site.s3.delete_object(**world.site.entry(hidden, 0))

    shown = await world.run(*sweep)
    assert (
        shown.exit_code == 1
        and f"{dropped}: FAILED\n  problem   the case is missing" in shown.stdout
    )
    found = json.loads((await world.run(*sweep, "--json")).stdout)
    assert (found["ok"], found["damaged"], found["delete_markers"]) == (False, 1, {hidden: 1})
    assert (found["log"]["ok"], found["log"]["kept"]) == (True, 1)
    assert (await world.run("checkpoint")).exit_code == 1
