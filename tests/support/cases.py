"""A real worker and client on the real servers, with an assessor that tests can script.

By default the assessor reads instructions in the evidence. A line `order: A-17` makes criterion
`order` sufficient, quoting that line, and `order weak: somewhere` gives it another state. A level
goes after an @, as in `impact@2: some`; `order conflict: …` reports a conflict. The last line wins.
A line `!asks_why` says what the message does, and `!asks_other 2: …`, `!language de: …` or
`!withdraws unsure: …` adds its detail.
"""

import asyncio
import os
import re
import secrets
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager

import boto3
import pytest

from onrecord.client import Client
from onrecord.client.polling import add_polling
from onrecord.policy.requests import Pick, Setup
from onrecord.policy.verdicts import ActClaim, Citation, Claim, Reply, Usage
from onrecord.record.chain import folder_of
from onrecord.record.records import Records
from onrecord.rubrics.schema import Rubric
from onrecord.workers.connecting import connect
from onrecord.workers.hosting import Host
from onrecord.workers.polls import channels_polled


def rubric(*criteria, **fields):
    """Each criterion is an id, or a dict of its fields. By default: order, item and reason."""
    listed = [
        {"id": c} if isinstance(c, str) else c for c in criteria or ("order", "item", "reason")
    ]
    filled = [{"text": f"The {c['id']} is given.", "question": f"{c['id']}?", **c} for c in listed]
    return Rubric.model_validate({"name": "test", "criteria": filled, **fields})


def claim_from(criterion, passages):
    pattern = rf"^{re.escape(criterion.id)}(?: (\w+))?(?:@(\d+))?: .+$"
    found = [(p, m) for p in passages for m in re.finditer(pattern, p.text, re.MULTILINE)]
    if not found:
        return Claim(criterion=criterion.id, state="not_observed")
    passage, match = found[-1]
    state = "weak" if match[1] == "conflict" else match[1] or "sufficient"
    score = None
    if criterion.levels:
        usual = max if state == "sufficient" else min
        score = int(match[2]) if match[2] else usual(criterion.levels)
    return Claim(
        criterion=criterion.id,
        state=state,
        score=score,
        conflict=match[1] == "conflict",
        citations=(Citation(evidence=passage.evidence, text=match[0]),),
        missing=f"more about the {criterion.id}",
        reasoning="It says so.",
    )


def reply_from(request):
    claims = tuple(claim_from(each, request.passages) for each in request.criteria)
    usage = Usage(calls=1, input_tokens=100, output_tokens=20)
    return Reply(claims=claims, acts=tuple(acts_from(request)), usage=usage)


def acts_from(request):
    for passage in (each for each in request.passages if each.evidence in request.heard):
        for match in re.finditer(r"^!(\w+)(?: (\w+))?(?:: .+)?$", passage.text, re.MULTILINE):
            detail = match[2] or ""
            yield ActClaim(
                kind=match[1],
                citation=Citation(evidence=passage.evidence, text=match[0]),
                sure=detail != "unsure",
                faq=int(detail) if detail.isdecimal() else None,
                language=detail if match[1] == "language" else None,
            )


class ScriptedAssessor:
    """Each item of `script` answers one call: a value, an exception or a function to call."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.requests, self.ballots, self.script, self.picks = [], [], [], []
        self.room = None

    def setup(self):
        return Setup(model="local", prompt="scripted/1", room=self.room)

    async def assess(self, request):
        self.requests.append(request)
        return await _play(self.script, request, reply_from)

    async def select(self, ballot):
        self.ballots.append(ballot)
        return await _play(self.picks, ballot, lambda ballot: Pick(option=ballot.choices[-1].id))


async def _play(script, given, default):
    step = script.pop(0) if script else default
    if isinstance(step, Exception):
        raise step
    result = step(given) if callable(step) else step
    return await result if asyncio.iscoroutine(result) else result


def own_queue(settings, **changes):
    """The same servers, with a task queue that no other test's worker serves."""
    return settings.model_copy(update={"task_queue": f"test-{secrets.token_hex(4)}", **changes})


@asynccontextmanager
async def running_worker(settings, assessor=None, tools=None):
    """Without an assessor, the worker uses the real ones."""
    records = await asyncio.to_thread(Records.open, settings)
    host = Host(settings, records, tools=tools, assessors=assessor and (lambda model: assessor))
    add_polling(host)
    temporal = await connect(settings, records)
    async with host.worker(temporal), channels_polled(temporal, settings.task_queue, host.polled):
        yield host


def variables_of(settings):
    return {
        f"ONRECORD_{name.upper()}": getattr(value, "get_secret_value", value.__str__)()
        for name, value in settings.model_dump(exclude_defaults=True).items()
        if value is not None
    }


@contextmanager
def worker_process(settings, program=("-m", "onrecord"), **environment):
    """A worker that can be killed. It gets the settings as variables, as a deployed one would."""
    command = [sys.executable, *program, "worker"]
    process = subprocess.Popen(command, env=os.environ | variables_of(settings) | environment)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


async def eventually(check, seconds=60):
    """The first truthy result of an async function."""
    async with asyncio.timeout(seconds):
        while not (result := await check()):
            await asyncio.sleep(0.05)
    return result


def objects(settings, case):
    """The name and bytes of every version, in either bucket, that belongs to the case."""
    s3 = boto3.client(
        "s3",
        endpoint_url=settings.s3_endpoint,
        region_name=settings.s3_region,
        aws_access_key_id=settings.s3_access_key,
        aws_secret_access_key=settings.s3_secret_key.get_secret_value(),
    )
    for page in s3.get_paginator("list_object_versions").paginate(
        Bucket=settings.bucket, Prefix=folder_of(case)
    ):
        for each in page.get("Versions", ()):
            found = s3.get_object(
                Bucket=settings.bucket, Key=each["Key"], VersionId=each["VersionId"]
            )
            yield each["Key"], found["Body"].read()
    for page in s3.get_paginator("list_objects_v2").paginate(Bucket=settings.key_bucket):
        for key in (each["Key"] for each in page.get("Contents", ()) if case in each["Key"]):
            yield key, s3.get_object(Bucket=settings.key_bucket, Key=key)["Body"].read()


@pytest.fixture(scope="session")
async def _shared(deployment):
    assessor, settings = ScriptedAssessor(), own_queue(deployment)
    async with running_worker(settings, assessor), await Client.connect(settings) as client:
        yield client, assessor


@pytest.fixture
def assessor(_shared):
    """The assessor behind `client`, with no script and no requests yet."""
    _shared[1].reset()
    return _shared[1]


@pytest.fixture
def client(_shared, assessor):
    """Served by one worker for the whole session. Its catalog holds other tests' cases too."""
    return _shared[0]
