"""Stores fictional data in today's formats: python -m tests.released.make NAME."""

import asyncio
import os
import socket
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from onrecord import Client, PythonTool, Settings, Text, Upload
from onrecord.assessors.local.assessor import LocalAssessor
from onrecord.assessors.local.calibration import Example, Label
from onrecord.assessors.local.fitting import calibrate
from onrecord.policy.verdicts import Reply
from onrecord.rubrics.loading import dump_rubric
from onrecord.rubrics.schema import Criterion
from onrecord.workers.stack import seaweedfs, temporal, web
from onrecord.workers.stack.home import Home, State
from tests.support import servers
from tests.support.cases import ScriptedAssessor, rubric, running_worker
from tests.support.reading import document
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


async def complete(client, assessor):
    """A published rubric, a schema that is broken and then met, and two refusals to a check."""
    schema = {"required": ["tls"], "properties": {"tls": {"const": True}}}
    rules = rubric(
        {"id": "config", "check": {"schema": schema}},
        {"id": "phone", "check": {"pattern": r"555-\d+"}, "accept": ["declined"]},
        {"id": "ticket", "check": {"pattern": r"T-\d+"}, "accept": ["unavailable"]},
        name="audit",
    )
    version = await client.propose(f"# Fictional.\n{dump_rubric(rules)}", by="Robin")
    await client.promote("audit", version.number, by="Robin")
    id = (await client.start("audit", evidence=Text('{"tls": false}'), key="T-1")).case
    await client.add(id, Text('{"tls": true}'), replaces="e1")
    await client.answer(id, "I'd rather not say.")
    await client.answer(id, "Sorry, I don't know.")
    return id


async def escalated(client, assessor):
    """An approved message, and a hand-off."""
    actions = {"weak": [{"message": "We are looking into it."}], "sufficient": ["escalate"]}
    rules = rubric({"id": "outage", "actions": actions}, "order")
    given = {"email": "sam@example.com", "context": {"ticket": "T-2"}}
    id = (await client.start(rules, evidence=Text("outage weak: it is slow"), **given)).case
    await client.approve(id, by="Robin")
    await client.answer(id, "outage: nobody can sign in")
    return id


async def judged(client, assessor):
    """A stream's judgement, ratings, and a hold that was released and placed again."""
    rules = rubric({"id": "tone", "levels": {1: "Rude", 5: "Kind"}}, "facts", name="replies")
    await client.pin_stream("support-bot", rules, by="Robin")
    id = (await client.send_to_stream("support-bot", Text("tone@2: no\nfacts: ships Monday"))).case
    await client.rate(id, "facts", fair=True, by="Robin")
    await client.rate(id, "tone", fair=False, by="Sam", reason="too_harsh", score=4, note="Brief.")
    await client.hold(id, by="Robin", reason="A dispute.")
    await client.release(id, by="Robin")
    await client.hold(id, by="Sam")
    return id


SCENARIOS = (interview, investigation, screening, continued, complete, escalated, judged)


async def save_errands(client, case, folder):
    """The workflows that the case's close started. Its bundle holds the key to their payloads."""
    closing_entry, _ = (await client._read(case)).events[-1]
    run = (await (await client._handle(case)).describe()).run_id
    for name, last in {"send": closing_entry.sequence, "archive": run}.items():
        handle = await client._handle(f"{case}/{name}/{last}")
        await handle.result()
        (folder / f"{name}.json").write_text((await handle.fetch_history()).to_json() + "\n")


async def save_cases(folder, scratch):
    with (
        servers.temporal_server(scratch / "temporal") as server,
        servers.seaweedfs_server(scratch / "store") as store,
        WebhookReceiver() as hook,
    ):
        os.environ.update(HOOK_SECRET=hook.secret, AWS_EC2_METADATA_DISABLED="true")
        channels = {"channels": {"hook": hook.table("HOOK_SECRET")}}
        settings = servers.deployment_of(store, server).model_copy(update=channels)
        assessor = ScriptedAssessor()
        async with (
            running_worker(settings, assessor, TOOLS),
            await Client.connect(settings) as client,
        ):
            for scenario in SCENARIOS:
                case = await scenario(client, assessor)
                if scenario is escalated:
                    await save_errands(client, case, folder)
                await client.export(case, folder / f"{scenario.__name__}.zip", readable=True)
            (folder / "public-key.txt").write_text((await client.public_keys())[0] + "\n")
            secret, _ = await client.create_token("helpdesk", ["integrator"])
            (folder / "fictional-token.txt").write_text(secret + "\n")
    with closing(sqlite3.connect(settings.home / "catalog.db")) as database:
        (folder / "catalog.sql").write_text("\n".join(database.iterdump()) + "\n")


def save_state(folder):
    state = State(access_key="fictional-access", secret_key="fictional-secret", model="openai:x")
    numbers = iter(range(40001, 40100))
    for service, names in {"temporal": temporal, "store": seaweedfs, "web": web}.items():
        ports = {name: next(numbers) for name in names.PORTS}
        state = state.changing(service, ports=ports, inputs={"code": "0f"}, time=1.5, ready=True)
    home = Home(folder)
    home.stack.mkdir()
    home.write_state(state)


async def save_calibration(folder):
    """A detector and a rater, of jargon that no zero-shot model could know."""
    cleared = Criterion(id="cleared", text="The pallet is cleared to ship.")
    tidy = Criterion(id="tidy", text="The note is tidy.", levels={1: "Disagree", 5: "Agree"})
    marks = {"sufficient": "Tagged quartz", "negative": "Tagged basalt", "not_observed": "Wrapped"}
    works = {1: "uh so like stuff", 3: "Some boxes came", 5: "Twelve crates arrived at noon."}
    labelled = [
        (cleared, f"Morning shift.\n{mark} in bay {bay % 2}.", Label(state=state))
        for bay in range(6)
        for state, mark in marks.items()
    ]
    labelled += [(tidy, text, Label(score=score)) for score, text in works.items()] * 4
    examples = [
        Example(criteria=[criterion], passages=[document(text)], labels={criterion.id: label})
        for criterion, text, label in labelled
    ]
    settings = Settings(home=folder)
    (await calibrate(LocalAssessor(settings), examples)).save(settings)


async def main(folder, scratch):
    folder.mkdir()
    socket.gethostname = lambda: "fictional-host"  # Histories name their workers by it.
    save_state(folder)
    await save_cases(folder, scratch)
    await save_calibration(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(__file__).parent / sys.argv[1], Path(scratch)))
