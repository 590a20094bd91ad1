"""The two buckets of an embedded store."""

from contextlib import closing

from onrecord.workers.stack.ports import LOOPBACK, listening

BUCKET = "onrecord"
KEY_BUCKET = "onrecord-keys"
REGION = "us-east-1"

_PROBE = "write-probe"


def endpoint(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"


def ready(port: int, access_key: str, secret_key: str) -> bool:
    """Whether both buckets exist (they are created if not) and a write succeeds."""
    if not listening(port):
        return False

    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    client = boto3.Session(access_key, secret_key, region_name=REGION).client(
        "s3",
        endpoint_url=endpoint(port),
        config=Config(retries={"total_max_attempts": 1}, read_timeout=20, proxies={}),
    )
    try:
        with closing(client):
            present = {bucket["Name"] for bucket in client.list_buckets().get("Buckets", [])}
            if BUCKET not in present:
                client.create_bucket(Bucket=BUCKET, ObjectLockEnabledForBucket=True)
            if KEY_BUCKET not in present:
                client.create_bucket(Bucket=KEY_BUCKET)
            client.put_object(Bucket=KEY_BUCKET, Key=_PROBE, Body=bytes(4096))
            client.delete_object(Bucket=KEY_BUCKET, Key=_PROBE)
    except (BotoCoreError, ClientError):
        return False
    return True
