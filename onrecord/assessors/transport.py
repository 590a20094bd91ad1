"""One HTTP call to a provider, and the one classification of how it can fail."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal, Protocol

from onrecord.assessors.base import ModelError
from onrecord.assessors.complaints import Complaint
from onrecord.assessors.providers import PROVIDERS, Provider
from onrecord.assessors.rendering import Prompt
from onrecord.frozen import Frozen
from onrecord.policy.requests import Setup
from onrecord.policy.verdicts import Failure

LONGEST_RETRY_AFTER = 300.0

# The SDKs do not validate responses, so one of the wrong shape fails like this when it is read.
UNREADABLE = (AttributeError, LookupError, TypeError, ValueError)

_SPENT = re.compile(r"quota|credit.balance|billing|spend.limit|usage.limit", re.IGNORECASE)
_TOO_LONG = re.compile(r"context.(length|size|window)|(prompt|input) is too long", re.IGNORECASE)
_TOO_LARGE = re.compile(r"request too large", re.IGNORECASE)
_OTHER_DIALECT: dict[str | None, str] = {
    "max_tokens": "openai",
    "max_completion_tokens": "compatible",
    "store": "compatible",
}


class Completion(Frozen):
    text: str
    flaw: Literal["malformed", "refused", "truncated"] | None = None
    input_tokens: int | None = None
    """All input, cached or not. `None` when the server does not say."""
    cached_tokens: int | None = None
    output_tokens: int | None = None
    request_id: str | None = None


class Transport(Protocol):
    def options(self, model: str) -> dict[str, str | int]:
        """The choices that this provider adds to a `Setup`."""

    async def send(self, setup: Setup, prompt: Prompt, max_output: int) -> Completion:
        """Exactly one call, shaped by the arguments alone. Raises `ModelError`."""


def status_error(
    provider: Provider, status: int, headers: Mapping[str, str], complaint: Complaint
) -> ModelError:
    facts, code, message = PROVIDERS[provider], " ".join(complaint.codes), complaint.message
    failure: Failure
    # A throttle's message may well mention billing, so for a 429 only the code counts.
    if status == 402 or _SPENT.search(code) or (status == 400 and _SPENT.search(message)):
        failure, cause = "quota", "the account's credit or spending limit is used up. Raise it"
    elif status == 429 and _TOO_LARGE.search(message):
        failure = "rejected"
        cause = "one request is more than the account may send in a minute. Lower context_tokens"
    elif status == 429:
        failure, cause = "throttled", "too many requests. If it lasts, set requests_per_minute"
    elif status in (401, 403):
        failure, cause = "auth", f"access was refused. Check {facts.credentials} and its rights"
    elif status in (408, 504):
        failure, cause = "timeout", "the request timed out"
    elif status == 413 or _TOO_LONG.search(f"{code} {message}"):
        failure, cause = "rejected", "the request is too long for the model. Lower context_tokens"
    elif status >= 500 or status in (409, 499):
        failure, cause = "server_error", "the server failed or is overloaded"
    elif status in (404, 405) or status < 400:
        failure = "rejected"
        cause = f"no such model or address. Check the model's name and {facts.address}"
    elif provider == "openai" and complaint.parameter in _OTHER_DIALECT:
        failure = "rejected"
        cause = (
            "the parameter was refused. Check max_output_tokens, or set openai_dialect to "
            f"{_OTHER_DIALECT[complaint.parameter]}"
        )
    else:
        failure = "rejected"
        cause = (
            "the request was refused. Check that the model supports structured output, "
            "and the settings reasoning_effort and max_output_tokens"
        )
    told = f"{provider}: HTTP {status}{complaint.shown()}: {cause}."
    return ModelError(failure, told, _retry_after(headers))


def timeout_error(seconds: float) -> ModelError:
    return ModelError(
        "timeout", f"The model gave no reply in {seconds:g} s. If it is slow, raise model_timeout."
    )


def connection_error(provider: Provider) -> ModelError:
    return ModelError(
        "unreachable",
        f"{provider}: the connection failed. Check the network and {PROVIDERS[provider].address}.",
    )


def shape_error(provider: Provider) -> ModelError:
    return ModelError(
        "server_error",
        f"{provider}: the response is not one that this API gives. "
        f"If it lasts, check {PROVIDERS[provider].address} and any proxy.",
    )


def _retry_after(headers: Mapping[str, str]) -> float | None:
    seconds = math.nan
    given = headers.get("retry-after", "")
    # The most exact form that can be read comes last, and wins.
    with suppress(ValueError, TypeError, OverflowError):
        seconds = (parsedate_to_datetime(given) - datetime.now(UTC)).total_seconds()
    with suppress(ValueError):
        seconds = float(given)
    with suppress(ValueError):
        seconds = float(headers.get("retry-after-ms", "")) / 1000
    return min(seconds, LONGEST_RETRY_AFTER) if seconds > 0 else None
