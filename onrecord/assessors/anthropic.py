"""Anthropic's models through Messages: at Anthropic, on Bedrock or on Vertex."""

import asyncio
import logging
from functools import lru_cache
from typing import Any, Literal, cast

import anthropic
from anthropic import omit
from anthropic.types import OutputConfigParam, TextBlockParam

from onrecord.assessors import transport
from onrecord.assessors.base import ModelError
from onrecord.assessors.complaints import Complaint
from onrecord.assessors.endpoints import api_key, base_url, check_credentials, variable
from onrecord.assessors.providers import PROVIDERS
from onrecord.assessors.rendering import Block, Prompt
from onrecord.assessors.transport import Completion
from onrecord.errors import SettingsError
from onrecord.policy.requests import Setup
from onrecord.settings import Settings

# Any other stop is malformed, `schema_enforcement_failed` included, however good the text looks.
_FLAWS: dict[str | None, Literal["refused", "truncated"] | None] = {
    "end_turn": None,
    "refusal": "refused",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
}


_Client = (
    anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex
)


class AnthropicTransport:
    def __init__(
        self, settings: Settings, provider: Literal["anthropic", "bedrock", "vertex"]
    ) -> None:
        self._provider = provider
        self._settings = settings
        # Pooled connections die with their event loop, so a new loop gets a new client.
        self._client = lru_cache(maxsize=1)(self._connect)

    def options(self, model: str) -> dict[str, str | int]:
        return {"api": "messages"}

    async def send(self, setup: Setup, prompt: Prompt, max_output: int) -> Completion:
        try:
            return await self._message(setup, prompt, max_output)
        except SettingsError as error:
            failure = ModelError("auth", str(error))
        except anthropic.APIStatusError as error:
            complaint = Complaint.read(error.body)
            failure = transport.status_error(
                self._provider, error.status_code, error.response.headers, complaint
            )
        except anthropic.APITimeoutError:
            failure = transport.timeout_error(self._settings.model_timeout)
        except anthropic.APIConnectionError:
            failure = transport.connection_error(self._provider)
        except (anthropic.AnthropicError, *transport.UNREADABLE):
            failure = transport.shape_error(self._provider)
        except self._identity_errors() as error:
            failure = ModelError(
                "auth",
                f"{self._provider}: no credentials could be had ({type(error).__name__}). Check "
                f"{PROVIDERS[self._provider].credentials} where the worker runs.",
            )
        # Raised out here so that the SDK's error, which may quote evidence, is not its context.
        raise failure

    def _connect(self, _: asyncio.AbstractEventLoop) -> _Client:
        check_credentials(self._provider)
        logging.getLogger("anthropic._base_client").addFilter(_holds_no_prompt)
        options: dict[str, Any] = {
            "max_retries": 0,
            "timeout": self._settings.model_timeout,
            "open_telemetry": False,
            "http_client": anthropic.DefaultAsyncHttpxClient(follow_redirects=False),
        }
        if self._provider == "bedrock":
            region = variable("AWS_REGION", "AWS_DEFAULT_REGION")
            return anthropic.AsyncAnthropicBedrock(aws_region=region, **options)
        if self._provider == "vertex":
            return anthropic.AsyncAnthropicVertex(**options)
        return anthropic.AsyncAnthropic(
            # Always given, or the SDK would send a profile from disk to a compatible server.
            # A key and a token travel in the same header.
            api_key=api_key("anthropic") or "none",
            base_url=base_url("anthropic") or "https://api.anthropic.com",
            **options,
        )

    def _identity_errors(self) -> tuple[type[Exception], ...]:
        """The SDK lets the errors of a cloud's own library through, and adds a `RuntimeError`."""
        if self._provider == "bedrock":
            from botocore.exceptions import BotoCoreError, ClientError

            return BotoCoreError, ClientError, RuntimeError
        if self._provider == "vertex":
            from google.auth.exceptions import GoogleAuthError

            return GoogleAuthError, RuntimeError
        return ()

    async def _message(self, setup: Setup, prompt: Prompt, max_output: int) -> Completion:
        config: OutputConfigParam = {}
        if prompt.output_schema:
            config["format"] = {"type": "json_schema", "schema": dict(prompt.output_schema)}
        if effort := setup.settings.get("reasoning_effort"):
            # Which efforts exist depends on the model, so the server is the judge of that.
            config["effort"] = cast(Literal["low"], effort)
        message = await self._client(asyncio.get_running_loop()).messages.create(
            model=setup.model.partition(":")[2],
            system=prompt.system or omit,
            messages=[{"role": "user", "content": [_part(block) for block in prompt.blocks]}],
            output_config=config or omit,
            max_tokens=max_output,
            # Given here too, or a client left at the SDK's default refuses a large `max_tokens`.
            timeout=self._settings.model_timeout,
        )
        text = "".join(block.text for block in message.content if block.type == "text")
        flaw = _FLAWS.get(message.stop_reason, "malformed")
        request_id = message._request_id  # Public, in spite of its name.
        if not (usage := message.usage):
            return Completion(text=text, flaw=flaw, request_id=request_id)
        # Anthropic's `input_tokens` leaves out what was read from the cache or written to it.
        read = usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens
        return Completion(
            text=text,
            flaw=flaw,
            request_id=request_id,
            input_tokens=sum(count or 0 for count in read),
            cached_tokens=usage.cache_read_input_tokens,
            output_tokens=usage.output_tokens,
        )


def _part(block: Block) -> TextBlockParam:
    part: TextBlockParam = {"type": "text", "text": block.text}
    if block.cached:
        part["cache_control"] = {"type": "ephemeral"}
    return part


def _holds_no_prompt(record: logging.LogRecord) -> bool:
    """At debug level the SDK logs each whole request, evidence and all."""
    return not str(record.msg).startswith("Request options")
