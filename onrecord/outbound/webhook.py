"""Signed webhooks, by the Standard Webhooks convention."""

import base64
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Literal

from pydantic import Field, JsonValue, field_validator
from standardwebhooks.webhooks import Webhook

from onrecord.outbound.declarations import (
    FromEnv,
    Headers,
    Seconds,
    Table,
    Value,
    check_url,
    reveal,
    reveal_all,
)
from onrecord.outbound.notices import FOR_RESPONDENT, FOR_STAFF, Kind, Notice
from onrecord.outbound.posting import encode, post


class WebhookTable(Table):
    kind: Literal["webhook"]
    url: Value
    secret: FromEnv = Field(description='write { env = "NAME" }, a variable holding whsec_...')
    headers: Headers = {}
    events: tuple[Kind, ...] = FOR_RESPONDENT + FOR_STAFF
    timeout: Seconds = 15

    @field_validator("url")
    @classmethod
    def _is_a_url(cls, url: str | FromEnv) -> str | FromEnv:
        check_url(reveal(url))
        return url

    @field_validator("secret")
    @classmethod
    def _holds_strong_keys(cls, secret: FromEnv) -> FromEnv:
        _keys(secret)
        return secret


def _keys(secret: FromEnv) -> list[bytes]:
    """Decoded here because the library skips stray characters, and takes a key of one byte."""
    keys = []
    for word in reveal(secret).replace(",", " ").split() or [""]:
        digits = word.removeprefix("whsec_").rstrip("=")
        try:
            key = base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)
        except ValueError:
            key = b""
        if not word.startswith("whsec_") or len(key) < 24:
            raise ValueError(
                f"{secret.env} must hold whsec_ and then 24 or more bytes in base64; "
                'make one with: echo "whsec_$(openssl rand -base64 32)"'
            )
        keys.append(key)
    return keys


def payload_of(notice: Notice) -> dict[str, JsonValue]:
    data: dict[str, JsonValue] = {
        **notice.model_dump(include={"case", "subject", "text", "recipient", "link"}),
        **notice.data,
        "audience": "respondent" if notice.for_respondent else "staff",
    }
    at = notice.at.astimezone(UTC).isoformat().replace("+00:00", "Z")
    return {"type": f"onrecord.{notice.kind}", "timestamp": at, "data": data}


async def send_webhook(channel: WebhookTable, notice: Notice) -> None:
    body = encode(payload_of(notice))
    # The attempt's time, not the notice's: receivers refuse a signature older than minutes.
    now = datetime.now(UTC)
    signatures = [Webhook(key).sign(notice.id, now, body) for key in _keys(channel.secret)]
    headers = {
        **reveal_all(channel.headers),
        "webhook-id": notice.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    # A 401 or a 404 is often a deployment in progress, or a secret that is about to be corrected.
    await post(reveal(channel.url), body, headers, channel.timeout, final={HTTPStatus.GONE})
