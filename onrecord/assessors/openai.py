"""OpenAI through Responses, and Azure OpenAI and compatible servers through Chat Completions.

Compatible servers that offer Responses tend to ignore its schema without a word.
"""

import asyncio
import re
from functools import lru_cache
from typing import Literal, cast

import openai
from openai import omit
from openai.types.chat import ChatCompletionMessageParam
from openai.types.responses import (
    ResponseFormatTextJSONSchemaConfigParam,
    ResponseInputContentParam,
    ResponseInputTextParam,
)
from openai.types.shared import ReasoningEffort

from onrecord.assessors import transport
from onrecord.assessors.base import ModelError
from onrecord.assessors.complaints import Complaint
from onrecord.assessors.endpoints import (
    api_key,
    base_url,
    check_credentials,
    is_azure_openai,
    uses_own_server,
    variable,
)
from onrecord.assessors.rendering import Block, Prompt
from onrecord.assessors.transport import Completion
from onrecord.errors import SettingsError
from onrecord.policy.requests import Setup
from onrecord.settings import Settings

_GPT = re.compile(r"gpt-(\d)(?:\.(\d+))?(?!\d)")
_AZURE_VERSION = "2025-04-01-preview"


class OpenAITransport:
    def __init__(self, settings: Settings, provider: Literal["openai", "azure"]) -> None:
        self._provider = provider
        self._settings = settings
        # Pooled connections die with their event loop, so a new loop gets a new client.
        self._client = lru_cache(maxsize=1)(self._connect)

    def options(self, model: str) -> dict[str, str | int]:
        if self._provider == "azure":
            return {"api": "chat", "limit": "max_completion_tokens"}
        name, own_server = model.partition(":")[2], uses_own_server("openai")
        gpt = _GPT.match(name)
        generation = (int(gpt[1]), int(gpt[2] or 0)) if gpt else (0, 0)
        api = self._settings.openai_api
        if api == "responses" or (api == "auto" and not own_server):
            # From 5.6 a cache is matched only at a breakpoint. Older models have no such field.
            return {"api": "responses", "cache": "explicit" if generation >= (5, 6) else "implicit"}
        is_openai = self._settings.openai_dialect == "openai"
        if self._settings.openai_dialect == "auto":
            # On Azure the name is a deployment's, which its owner chose, so it tells nothing.
            is_openai = not own_server or is_azure_openai() or bool(gpt or re.match(r"o\d", name))
        # OpenAI's reasoning models refuse the old name, and some servers ignore the new one.
        return {"api": "chat", "limit": "max_completion_tokens" if is_openai else "max_tokens"}

    async def send(self, setup: Setup, prompt: Prompt, max_output: int) -> Completion:
        call = self._respond if setup.settings["api"] == "responses" else self._chat
        try:
            return await call(setup, prompt, max_output)
        except SettingsError as error:
            failure = ModelError("auth", str(error))
        except openai.APIStatusError as error:
            complaint = Complaint.read(error.body)
            failure = transport.status_error(
                self._provider, error.status_code, error.response.headers, complaint
            )
        except openai.APITimeoutError:
            failure = transport.timeout_error(self._settings.model_timeout)
        except openai.APIConnectionError:
            failure = transport.connection_error(self._provider)
        except (openai.OpenAIError, *transport.UNREADABLE):
            failure = transport.shape_error(self._provider)
        # Raised out here so that the SDK's error, which may quote evidence, is not its context.
        raise failure

    def _connect(self, _: asyncio.AbstractEventLoop) -> openai.AsyncOpenAI:
        check_credentials(self._provider)
        if self._provider == "azure":
            return openai.AsyncAzureOpenAI(
                api_version=variable("OPENAI_API_VERSION") or _AZURE_VERSION,
                max_retries=0,
                timeout=self._settings.model_timeout,
                http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
            )
        return openai.AsyncOpenAI(
            api_key=api_key("openai") or "none",
            base_url=base_url("openai") or "https://api.openai.com/v1",
            max_retries=0,
            timeout=self._settings.model_timeout,
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )

    async def _respond(self, setup: Setup, prompt: Prompt, max_output: int) -> Completion:
        explicit, effort = setup.settings["cache"] == "explicit", _effort(setup)
        schema: dict[str, object] = dict(prompt.output_schema or {})
        shape = ResponseFormatTextJSONSchemaConfigParam(
            type="json_schema", name="reply", schema=schema, strict=True
        )
        content: list[ResponseInputContentParam] = [_part(b, explicit) for b in prompt.blocks]
        response = await self._client(asyncio.get_running_loop()).responses.create(
            model=setup.model.partition(":")[2],
            instructions=prompt.system or omit,
            input=[{"role": "user", "content": content}],
            text={"format": shape} if schema else omit,
            max_output_tokens=max_output,
            reasoning={"effort": effort} if effort else omit,
            prompt_cache_options={"mode": "explicit"} if explicit else omit,
            store=False,
        )
        if response.status not in ("completed", "incomplete"):
            code = response.error.code if response.error else "server_error"
            status = {"server_error": 500, "rate_limit_exceeded": 429}.get(code, 400)
            raise transport.status_error("openai", status, {}, Complaint(codes=(code,)))
        # Not `output_text`, which would put the model's commentary in front of the JSON.
        parts = [
            part
            for item in response.output
            if item.type == "message" and item.phase != "commentary"
            for part in item.content
        ]
        reason = response.incomplete_details.reason if response.incomplete_details else None
        refused = reason == "content_filter" or any(part.type == "refusal" for part in parts)
        usage = response.usage
        details = usage.input_tokens_details if usage else None
        return Completion(
            text="".join(part.text for part in parts if part.type == "output_text"),
            flaw="refused" if refused else "truncated" if response.status == "incomplete" else None,
            input_tokens=usage.input_tokens if usage else None,
            cached_tokens=details.cached_tokens if details else None,
            output_tokens=usage.output_tokens if usage else None,
            request_id=response._request_id,
        )

    async def _chat(self, setup: Setup, prompt: Prompt, max_output: int) -> Completion:
        schema: dict[str, object] = dict(prompt.output_schema or {})
        is_openai = setup.settings["limit"] == "max_completion_tokens"
        messages: list[ChatCompletionMessageParam] = [{"role": "user", "content": prompt.user}]
        if prompt.system:
            messages.insert(0, {"role": "system", "content": prompt.system})
        response = await self._client(asyncio.get_running_loop()).chat.completions.create(
            model=setup.model.partition(":")[2],
            messages=messages,
            response_format=(
                {
                    "type": "json_schema",
                    "json_schema": {"name": "reply", "schema": schema, "strict": True},
                }
                if schema
                else omit
            ),
            max_tokens=omit if is_openai else max_output,
            max_completion_tokens=max_output if is_openai else omit,
            reasoning_effort=_effort(setup) or omit,
            # Gemini's and Mistral's servers refuse a request that has it.
            store=False if is_openai else omit,
        )
        choice, usage = response.choices[0], response.usage
        refused = choice.message.refusal or choice.finish_reason == "content_filter"
        cut_short = choice.finish_reason == "length"
        details = usage.prompt_tokens_details if usage else None
        return Completion(
            text=choice.message.content or "",
            flaw="refused" if refused else "truncated" if cut_short else None,
            input_tokens=usage.prompt_tokens if usage else None,
            cached_tokens=details.cached_tokens if details else None,
            output_tokens=usage.completion_tokens if usage else None,
            request_id=response._request_id,
        )


def _part(block: Block, explicit: bool) -> ResponseInputTextParam:
    part: ResponseInputTextParam = {"type": "input_text", "text": block.text}
    if explicit and block.cached:
        part["prompt_cache_breakpoint"] = {"mode": "explicit"}
    return part


def _effort(setup: Setup) -> ReasoningEffort:
    # Which efforts exist depends on the model, so the server is the judge of that.
    return cast(ReasoningEffort, setup.settings.get("reasoning_effort"))
