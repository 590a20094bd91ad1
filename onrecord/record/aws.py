"""Clients for S3 and KMS, and what their failures mean to us."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import boto3
import botocore.session
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ParamValidationError
from botocore.utils import determine_content_length

from onrecord.errors import SettingsError, UnavailableError
from onrecord.settings import Settings

if TYPE_CHECKING:
    from mypy_boto3_kms import KMSClient
    from mypy_boto3_s3 import S3Client

_CONFIG = Config(
    connect_timeout=5,
    read_timeout=60,
    max_pool_connections=64,
    retries={"mode": "standard", "total_max_attempts": 3},
)
_DIRECT = Config(proxies={}, use_fips_endpoint=False, use_dualstack_endpoint=False)
_SMALL_BODY = 64 << 10
_LOOPBACK = {"127.0.0.1", "::1", "localhost"}
_PASSING = {"RequestTimeout", "SlowDown", "Throttling", "ThrottlingException"}


class Refusal(UnavailableError):
    """The service answered, and said no.

    To a running case this is an outage, since an operator can mend a policy or a credential.
    """

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


def s3_client(settings: Settings) -> "S3Client":
    if (settings.s3_access_key is None) != (settings.s3_secret_key is None):
        raise SettingsError(
            "Set both ONRECORD_S3_ACCESS_KEY and ONRECORD_S3_SECRET_KEY, or neither."
        )
    secret = settings.s3_secret_key
    # We send and check digests ourselves; boto3's own use a trailer that some servers reject.
    ours = Config(
        request_checksum_calculation="when_required", response_checksum_validation="when_required"
    )
    try:
        session: Callable[[], boto3.Session] = boto3.Session
        if secret and urlsplit(settings.s3_endpoint or "").hostname in _LOOPBACK:
            session, ours = _bare_session, ours.merge(_DIRECT)
        client = session().client(
            "s3",
            endpoint_url=settings.s3_endpoint,
            region_name=settings.s3_region,
            aws_access_key_id=settings.s3_access_key,
            aws_secret_access_key=secret.get_secret_value() if secret else None,
            config=_CONFIG.merge(ours),
        )
    except (ValueError, BotoCoreError) as error:
        raise SettingsError(f"The S3 settings cannot be used: {error}") from None
    client.meta.events.register("before-sign.s3.PutObject", _send_small_bodies_at_once)
    return client


def _send_small_bodies_at_once(request: AWSRequest, **_: object) -> None:
    """boto3 asks leave before it sends any body. For an entry, that doubles the round trips."""
    size = determine_content_length(request.data)
    if size is not None and size <= _SMALL_BODY:
        del request.headers["Expect"]


def _bare_session() -> boto3.Session:
    """For a store on this machine. The user's AWS profile is for some other store."""
    fixed = {
        "profile": None,
        "config_file": os.devnull,
        "credentials_file": os.devnull,
        "defaults_mode": "standard",
    }
    variables = {name: (None, None, value, None) for name, value in fixed.items()}
    return boto3.Session(botocore_session=botocore.session.Session(variables))


def kms_client(key_id: str, region: str | None) -> "KMSClient":
    if key_id.startswith("arn:") and key_id.count(":") >= 5:
        region = key_id.split(":")[3]
    try:
        return boto3.Session().client("kms", region_name=region, config=_CONFIG)
    except (ValueError, BotoCoreError) as error:
        raise SettingsError(f"The KMS settings cannot be used: {error}") from None


@contextmanager
def calling(service: str) -> Iterator[None]:
    """Turn boto3's exceptions into ours. `service` starts the message."""
    try:
        yield
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code", "")
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500)
        if (status >= 500 and status != 501) or status == 429 or code in _PASSING:
            raise UnavailableError(f"{service} is not available ({code}). Try again.") from None
        detail = error.response.get("Error", {}).get("Message", "")
        raise Refusal(
            f"{service} refused {error.operation_name} ({code}: {detail}). "
            "Check its name and the permissions listed in docs/production.md.",
            code,
        ) from None
    except NoCredentialsError:
        raise Refusal(f"{service} needs AWS credentials, and none were found.", "") from None
    except ParamValidationError as error:
        raise SettingsError(f"{service} cannot be used: {error}") from None
    except BotoCoreError as error:
        raise UnavailableError(f"{service} cannot be reached: {error}") from None
