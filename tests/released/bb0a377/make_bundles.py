"""Seals fictional cases with the first release's worker, on real servers, and exports them.

python -m tests.released.first_release make_bundles.py FOLDER
"""

import asyncio
import os
import socket
import sys
import tempfile
from pathlib import Path

from onrecord import Client, Text, Upload
from onrecord.assessors.base import ModelError
from onrecord.record.records import Records
from tests.support import servers
from tests.support.cases import ScriptedAssessor, rubric, running_worker, worker_process
from tests.workflows.test_crashes import DYING

BANDS = {"pass": 0.7, "reject": 0.4}
# Histories name their workers by the host.
HOST = "socket.gethostname = lambda: 'fictional-host'"


async def excerpts(client, settings):
    """A pass, on a document that is too long for the assessor's context."""
    assessor = ScriptedAssessor()
    assessor.room = 600
    filler = "This paragraph says nothing of use.\n\n" * 200
    text = f"{filler}code: it runs\n\n{filler}design: it is plain\n\n{filler}"
    async with running_worker(settings, assessor):
        rules = rubric("code", "design", decision=BANDS)
        yield await client.screen(rules, Upload(text.encode(), "review.txt"))


async def abstained(client, settings):
    """A hold, because the assessor fails."""
    assessor = ScriptedAssessor()
    assessor.script = [ModelError("auth", "The key is not known.")] * 4
    async with running_worker(settings, assessor):
        yield await client.screen(rubric("code", decision=BANDS), Text("code: it runs"))


async def abandoned(client, settings):
    """The first worker is killed between a put and its acknowledgement."""
    rules = rubric(*({"id": id, "check": {"pattern": f"{id}: .+"}} for id in ("order", "item")))
    with worker_process(settings, ("-c", f"import socket; {HOST}\n{DYING}")) as dying:
        case = await client.start(rules, evidence=Text("order: A-17"), wait=False)
        await asyncio.to_thread(dying.wait, 120)
    async with running_worker(settings, ScriptedAssessor()):
        await client.wait(case.case)
        yield await client.answer(case.case, "item: a lamp")


async def erased(client, settings):
    async with running_worker(settings, ScriptedAssessor()):
        case = await client.start(rubric(), evidence=Text("order: A-17"))
        await client.erase(case.case, by="Robin", reason="The customer asked.")
        yield case


async def succession(client, settings):
    """The signing key is replaced while the case is open. Then the case is cancelled."""
    async with running_worker(settings, ScriptedAssessor()):
        case = await client.start(rubric(decision=BANDS), evidence=Text("order: A-17"))
    Records.open(settings).rotate_signing_key()
    async with running_worker(settings, ScriptedAssessor()):
        yield await client.cancel(case.case, by="Robin", reason="A duplicate.")


async def main(folder, scratch):
    with (
        servers.temporal_server(scratch / "temporal") as server,
        servers.seaweedfs_server(scratch / "store") as store,
    ):
        settings = servers.deployment_of(store, server)
        for scenario in (excerpts, abstained, abandoned, erased, succession):
            async with await Client.connect(settings) as client:
                # Each yields while its worker runs, since an export waits for the archive.
                async for case in scenario(client, settings):
                    path = folder / f"{scenario.__name__}.zip"
                    await client.export(case.case, path, readable=scenario is not erased)
        keys = Records.open(settings).public_keys()
        (folder / "public-keys.txt").write_text("\n".join(keys) + "\n")


if __name__ == "__main__":
    socket.gethostname = lambda: "fictional-host"
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(sys.argv[1]), Path(scratch)))
