import asyncio
import json
import os
import sys
import zipfile

import pytest
from typer.testing import CliRunner

from onrecord import Settings
from onrecord.cli import app
from onrecord.errors import InputError, NotFoundError, RefusedError
from onrecord.policy.v1.scoring import screen
from tests.support.cases import rubric

NOTES = "order: [bold]A-17[/bold]\nitem weak: a thing\n"


@pytest.fixture(scope="module")
async def disputed(_shared, tmp_path_factory):
    """A closed case, and a folder with its notes and a readable bundle."""
    client, assessor = _shared
    assessor.reset()
    folder = tmp_path_factory.mktemp("disputed")
    (folder / "notes.txt").write_text(NOTES)
    banded = rubric("order", "item", decision={"pass": 0.7, "reject": 0.4})
    case = (await client.start(banded, evidence=folder / "notes.txt")).case
    await client.answer(case, "item: a lamp \x1b[2J")
    await client.replay(case)  # Waits for the archive.
    await client.export(case, folder / "readable.zip", readable=True, by="Ada")
    return case, folder


@pytest.fixture
def run(client, monkeypatch):
    monkeypatch.setattr(Settings, "load", lambda *args, **flags: client.settings)

    async def run(*arguments):
        listed = list(map(str, arguments))
        return await asyncio.to_thread(CliRunner().invoke, app, listed, catch_exceptions=False)

    return run


async def test_explain_shows_the_chain_and_keeps_text_as_text(run, disputed):
    case, folder = disputed

    shown = (await run("explain", case)).stdout

    for part in ("The item is given.", "item weak: a thing", "more about the item", "item?"):
        assert part in shown
    assert "[bold]A-17[/bold]" in shown and "\x1b" not in shown
    offline = (await run("explain", folder / "readable.zip")).stdout
    assert offline.partition("How the result")[2] == shown.partition("How the result")[2] != ""
    told = json.loads((await run("explain", case, "--json", "--html", folder / "r.html")).stdout)
    assert (told["case"], told["result"]["decision"]) == (case, "pass")
    assert "<mark>" in (folder / "r.html").read_text()


async def test_a_bundle_replays_in_a_process_with_no_settings_or_stack(disputed, tmp_path):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "onrecord", "replay", disputed[1] / "readable.zip", "--json"),
        env={**os.environ, "ONRECORD_HOME": str(tmp_path / "home")},
        stdout=asyncio.subprocess.PIPE,
    )
    result = json.loads((await process.communicate())[0])

    assert (process.returncode, result["ok"], result["decision"]) == (0, True, "pass")
    assert [each["origin"] for each in result["histories"]] == ["archive"]
    assert not (tmp_path / "home").exists()


async def test_replay_exits_1_when_the_policy_no_longer_agrees(run, disputed, monkeypatch):
    assert "2 of 2 reached again" in (await run("replay", disputed[0])).stdout
    monkeypatch.setattr("onrecord.policy.v1.scoring.screen", lambda *args: screen(*args) and "hold")

    result = await run("replay", disputed[0])

    assert result.exit_code == 1
    assert "MISMATCH" in result.stdout and "(pass against hold)" in result.stdout


async def test_a_damaged_bundle_does_not_replay(run, disputed, tmp_path):
    with (
        zipfile.ZipFile(disputed[1] / "readable.zip") as whole,
        zipfile.ZipFile(tmp_path / "damaged.zip", "w") as damaged,
    ):
        for n, member in enumerate(whole.infolist()):
            data = whole.read(member)
            damaged.writestr(member, data[:-1] + bytes([data[-1] ^ (n == 0)]))

    result = await run("replay", tmp_path / "damaged.zip", "--json")

    assert (result.exit_code, json.loads(result.stdout)["ok"]) == (1, False)


async def test_bad_targets_are_refused_with_the_way_out(client, run, disputed, tmp_path):
    case, folder = disputed
    await client.export(case, tmp_path / "closed.zip", by="Ada")
    for command in ("explain", "replay"):
        with pytest.raises(RefusedError, match="--readable"):
            await run(command, tmp_path / "closed.zip")
        with pytest.raises(NotFoundError, match="neither a case id nor a file"):
            await run(command, "case-123")
    with pytest.raises(InputError, match="bundle itself"):
        await run("explain", folder / "readable.zip", "--html", folder / "readable.zip")
    with pytest.raises(InputError, match="cannot be written"):
        await run("explain", case, "--html", tmp_path / "no" / "r.html")
    with pytest.raises(InputError, match="NAME=FILE"):
        await run("diff", case, "--against", "notes.txt")


async def test_diff_and_rejudge_show_then_and_now(run, disputed, tmp_path):
    case, _ = disputed
    (tmp_path / "now.txt").write_text(NOTES.replace("A-17", "B-2"))
    (tmp_path / "other.yaml").write_text("name: other\ncriteria: [{id: order, text: An order.}]")

    changes = (await run("diff", case, "--against", f"notes.txt={tmp_path / 'now.txt'}")).stdout
    table = (await run("rejudge", case, "--rubric", tmp_path / "other.yaml")).stdout

    assert "+order: [bold]B-2[/bold]" in changes and "Verdicts affected: 1." in changes
    assert "not in the rubric" in table
    assert json.loads((await run("diff", case, "--json")).stdout)["changed"] is False
    assert json.loads((await run("rejudge", case, "--json")).stdout)["now"]["decision"] == "pass"
