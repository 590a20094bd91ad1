"""Screens fictional candidates, edits their notes, and then answers for every decision.

    python examples/dispute.py [--candidates 50] [--model M] [--delete-workflows]

It prints how many decisions come out the same when replayed from the sealed snapshots, and how
many when the notes are read again as they are now.
"""

import argparse
import asyncio
import random
import secrets
import tempfile
from collections import Counter
from pathlib import Path

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client as Temporal

from onrecord import Case, Client, read_subjects

# For each topic, a poor note and a good one.
NOTES = [
    (
        "The candidate failed to write working code.",
        "The candidate wrote working code that handled the edge cases.",
    ),
    (
        "The candidate failed to produce a workable design.",
        "The candidate compared two designs and explained their trade-offs.",
    ),
    (
        "The candidate guessed at fixes and never found the cause of the bug.",
        "The candidate found the cause of the bug by testing one hypothesis after another.",
    ),
    (
        "The candidate refused to test their code.",
        "The candidate wrote tests for the failure cases without being asked.",
    ),
    (
        "The candidate could not explain their reasoning when asked.",
        "The candidate explained their reasoning clearly.",
    ),
    (
        "The candidate dismissed the feedback.",
        "The candidate used the feedback to improve their solution.",
    ),
]


def write_notes(path: Path, chance: random.Random) -> None:
    skill = chance.uniform(0.3, 1)
    lines = [topic[chance.random() < skill] for topic in NOTES if chance.random() < 0.85]
    path.write_text("\n".join(["Interview notes on a fictional candidate.", *lines]) + "\n")


def edit_notes(path: Path, chance: random.Random) -> None:
    """Interviewers revise some of what they wrote, and fill in some of what they left out."""
    text = path.read_text()
    for poor, good in chance.sample(NOTES, 3):
        if poor in text or good in text:
            text = text.replace(poor, good)
        else:
            text += good + "\n"
    path.write_text(text + "Edited after the debrief.\n")


async def screen(client: Client, folder: Path, model: str | None) -> dict[str | None, Case]:
    cases = {}
    async for each in client.screen_all("candidate-screening", read_subjects(folder), model=model):
        if each.case is None:
            raise SystemExit(f"{each.place}: {each.error}")
        cases[each.subject] = each.case
    return cases


async def count_replays(client: Client, cases: list[Case]) -> int:
    replays = [await client.replay(each.case) for each in cases]
    return sum(r.ok and r.decision == c.decision for r, c in zip(replays, cases, strict=True))


async def delete_workflows(client: Client, cases: list[Case]) -> None:
    """What Temporal does by itself when a namespace's retention runs out."""
    settings = client.settings
    if not settings.temporal_address:
        raise SystemExit("--delete-workflows is for the embedded stack")
    namespace = settings.temporal_namespace or "default"
    temporal = await Temporal.connect(settings.temporal_address, namespace=namespace)
    for each in cases:
        run = WorkflowExecution(workflow_id=each.case)
        request = DeleteWorkflowExecutionRequest(namespace=namespace, workflow_execution=run)
        await temporal.workflow_service.delete_workflow_execution(request)
    ids = ", ".join(repr(each.case) for each in cases)
    while (await temporal.count_workflows(f"WorkflowId IN ({ids})")).count:
        await asyncio.sleep(1)


async def main(client: Client, folder: Path, count: int, model: str | None, delete: bool) -> None:
    chance, batch = random.Random(1), secrets.token_hex(3)
    paths = [folder / f"fictional-{batch}-{number:02}.txt" for number in range(count)]
    for path in paths:
        write_notes(path, chance)
    then = await screen(client, folder, model)
    cases = list(then.values())
    tally = sorted(Counter(each.decision for each in cases).items())
    print(f"Screened {count}: " + ", ".join(f"{n} {decision}" for decision, n in tally))

    for path in paths:
        edit_notes(path, chance)
    print(f"Edited the notes of {count}.")
    print(f"Replay from snapshots matches {await count_replays(client, cases)} of {count}.")
    if delete:
        await delete_workflows(client, cases)
        matches = await count_replays(client, cases)
        print(f"With the workflows deleted from Temporal, replay matches {matches} of {count}.")

    now = await screen(client, folder, model)
    changed = [then[name].case for name in then if now[name].decision != then[name].decision]
    print(f"Re-reading the live notes matches {count - len(changed)} of {count}.")
    if changed:
        print(f"For one that differs, try: onrecord explain {changed[0]}")


async def run(options: argparse.Namespace) -> None:
    folder = Path(tempfile.mkdtemp(prefix="onrecord-notes-"))
    print(f"The notes are in {folder}.")
    async with await Client.connect() as client:
        await main(client, folder, options.candidates, options.model, options.delete_workflows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", type=int, default=50)
    parser.add_argument("--model")
    parser.add_argument("--delete-workflows", action="store_true")
    asyncio.run(run(parser.parse_args()))
