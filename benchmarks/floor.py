"""The least that a turn can cost on Temporal: the same three activities, and two raw locked puts.

It has no sandbox, codec, signature, policy or index.
"""

import asyncio
import base64
import hashlib
import secrets
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

import boto3
from botocore.config import Config
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import Worker

from onrecord import Settings

_TIMEOUT = timedelta(seconds=60)


def locked_put(settings: Settings) -> Callable[[str], Awaitable[None]]:
    assert settings.s3_secret_key
    s3 = boto3.client(
        "s3",
        endpoint_url=settings.s3_endpoint,
        region_name=settings.s3_region,
        aws_access_key_id=settings.s3_access_key,
        aws_secret_access_key=settings.s3_secret_key.get_secret_value(),
        config=Config(max_pool_connections=64),
    )

    async def put(key: str) -> None:
        body = secrets.token_bytes(1500)  # About the size of an entry.
        await asyncio.to_thread(
            s3.put_object,
            Bucket=settings.bucket,
            Key=f"floor/{key}",
            Body=body,
            IfNoneMatch="*",
            ObjectLockMode="COMPLIANCE",
            ObjectLockRetainUntilDate=datetime.now(UTC) + timedelta(days=1),
            ContentMD5=base64.b64encode(hashlib.md5(body).digest()).decode(),
        )

    return put


@workflow.defn(sandboxed=False)
class Floor:
    def __init__(self) -> None:
        self._turn = 0

    @workflow.run
    async def run(self) -> None:
        await workflow.wait_condition(lambda: False)

    @workflow.update
    async def answer(self, text: str) -> str:
        self._turn += 1
        key = f"{workflow.info().workflow_id}/{self._turn}"
        await workflow.execute_local_activity("put", f"{key}a", start_to_close_timeout=_TIMEOUT)
        question = await workflow.execute_activity("assess", text, start_to_close_timeout=_TIMEOUT)
        await workflow.execute_local_activity("put", f"{key}b", start_to_close_timeout=_TIMEOUT)
        return question


@activity.defn
async def assess(text: str) -> str:
    return "And then?"


async def connect(settings: Settings) -> Client:
    return await Client.connect(settings.temporal_address, namespace=settings.temporal_namespace)


async def worker(settings: Settings) -> Worker:
    put = activity.defn(locked_put(settings), name="put")
    return Worker(
        await connect(settings),
        task_queue="floor",
        workflows=[Floor],
        activities=[put, assess],
        build_id="floor",
    )
