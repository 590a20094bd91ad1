"""Records fictional cases in today's format: python -m tests.released.make NAME."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from onrecord import Client, PythonTool, Text, Upload
from onrecord.policy.verdicts import Reply
from tests.support import servers
from tests.support.cases import ScriptedAssessor, rubric, running_worker
from tests.support.receivers import WebhookReceiver

TOOLS = {
    "logs": PythonTool(lambda: "cause: the deploy", irreversible=False),
    "rollback": PythonTool(lambda: "Rolled back.", irreversible=True, approvers=("Robin",)),
}


async def interview(client, assessor):
    """A variant, a document, a repair, a check, a correction, a skip and a take-over."""
    variants = [
        {"id": "senior", "when": "Has worked.", "criteria": [{"id": "job", "text": "A job."}]},
        {"id": "junior", "when": "Is new."},
    ]
    impact = {"id": "impact", "levels": {1: "None", 5: "Measured"}}
    phone = {"id": "phone", "check": {"pattern": r"555-\d+"}}
    id = (await client.start(rubric(impact, phone, "goal", variants=variants))).case
    await client.answer(id, "variant.senior: ten years at a café")
    assessor.script = [Reply(flaw="truncated")]
    await client.add(id, Upload("job: barista\n555-0100".encode("utf-16"), "resume.txt"))
    await client.answer(id, "impact@2: some")
    await client.answer(id, "impact@5: sales doubled", corrects="e3")
    await client.take_over(id, by="Robin")
    await client.extend(id, "1d", by="Robin")
    await client.hand_back(id, by="Robin")
    await client.skip(id)
    return id


async def investigation(client, assessor):
    """A model selector, tools, an approval, a reminder and the deadline."""
    actions = {"not_observed": [{"tool": "logs"}], "sufficient": [{"tool": "rollback"}]}
    timed = {"budget": {"time": "20s"}, "reminders": {"every": "2s", "most": 1}}
    rules = rubric("owner", {"id": "cause", "actions": actions}, selection={"by": "model"}, **timed)
    id = (await client.start(rules)).case
    await client.approve(id, by="Robin")
    await (await client._handle(id)).result()
    return id


async def screening(client, assessor):
    """Isolated calls, and amendments."""
    bands = rubric("code", "design", decision={"pass": 0.7, "reject": 0.6})
    id = (await client.screen(bands, Text("code negative: it did not run"), subject="C-1")).case
    await client.approve(id, by="Robin")
    await client.override(id, "hold", by="Sam", reason="The sandbox was broken.")
    return id


async def continued(client, assessor):
    """Continue-as-new."""
    id = (await client.start(rubric(budget={"questions": 40, "per_criterion": 40}))).case
    for turn in range(40):
        await client.answer(id, f"Small talk, part {turn}.")
    return id


async def main(folder, scratch):
    folder.mkdir()
    with (
        servers.temporal_server(scratch / "temporal") as temporal,
        servers.seaweedfs_server(scratch / "store") as store,
        WebhookReceiver() as hook,
    ):
        os.environ.update(HOOK_SECRET=hook.secret, AWS_EC2_METADATA_DISABLED="true")
        channels = {"channels": {"hook": hook.table("HOOK_SECRET")}}
        settings = servers.deployment_of(store, temporal).model_copy(update=channels)
        assessor = ScriptedAssessor()
        async with (
            running_worker(settings, assessor, TOOLS),
            await Client.connect(settings) as client,
        ):
            for scenario in (interview, investigation, screening, continued):
                case = await scenario(client, assessor)
                await client.export(case, folder / f"{scenario.__name__}.zip", readable=True)
            (folder / "public-key.txt").write_text((await client.public_keys())[0] + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(__file__).parent / sys.argv[1], Path(scratch)))
