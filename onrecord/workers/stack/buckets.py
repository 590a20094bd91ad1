"""The two buckets of an embedded store."""

import os
from contextlib import closing
from typing import TYPE_CHECKING

from onrecord.workers.stack.ports import LOOPBACK, listening

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

BUCKET = "onrecord"
KEY_BUCKET = "onrecord-keys"
REGION = "us-east-1"

_PROBE = "write-probe"


def endpoint(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"


def ready(port: int, access_key: str, secret_key: str) -> bool:
    """Whether both buckets exist (they are created if not) and writes succeed."""
    if not listening(port):
        return False

    from botocore.exceptions import BotoCoreError, ClientError

    try:
        with closing(connect(port, access_key, secret_key)) as client:
            present = {bucket["Name"] for bucket in client.list_buckets().get("Buckets", [])}
            if BUCKET not in present:
                client.create_bucket(Bucket=BUCKET, ObjectLockEnabledForBucket=True)
            if KEY_BUCKET not in present:
                client.create_bucket(Bucket=KEY_BUCKET)
            # SeaweedFS holds writes for its first 15 seconds, but only once it has a volume. In
            # a new store the first write makes that volume, and it is the second that waits.
            write_and_delete(client, b"first")
            write_and_delete(client, b"second")
    except (BotoCoreError, ClientError):
        return False
    return True


def write_and_delete(client: "S3Client", content: bytes) -> None:
    client.put_object(Bucket=KEY_BUCKET, Key=_PROBE, Body=content)
    client.delete_object(Bucket=KEY_BUCKET, Key=_PROBE)


def connect(port: int, access_key: str, secret_key: str) -> "S3Client":
    """A client that ignores the user's AWS profiles and proxies, which are for other stores."""
    import boto3
    import botocore.session
    from botocore.config import Config

    fixed = {
        "profile": None,
        "config_file": os.devnull,
        "credentials_file": os.devnull,
        "defaults_mode": "standard",  # "auto" would ask for instance metadata.
    }
    session = botocore.session.Session(
        {name: (None, None, value, None) for name, value in fixed.items()}
    )
    config = Config(retries={"total_max_attempts": 1}, read_timeout=30, proxies={})
    return boto3.Session(
        access_key, secret_key, region_name=REGION, botocore_session=session
    ).client("s3", endpoint_url=endpoint(port), config=config)
