"""Runs a prompt again, against a model or an HTTP agent."""

import re
import secrets
from collections.abc import Sequence
from typing import Annotated, Literal, assert_never
from urllib.parse import quote

from pydantic import AfterValidator, Field, JsonValue

from onrecord.assessors.models import assessor_for, check_model
from onrecord.assessors.providers import PROVIDERS
from onrecord.assessors.writing import Writer
from onrecord.errors import InputError, NotFoundError, OnrecordError
from onrecord.intake.transcripts import Turn, load_json, render_transcript, turns_of
from onrecord.judging.prompting import prompt_text
from onrecord.judging.work import is_instruction, without_reasoning
from onrecord.outbound.calls import ToolError
from onrecord.outbound.declarations import Headers, Seconds, Table, check_url, parse
from onrecord.outbound.http_tool import HttpTable, call_http
from onrecord.settings import Settings
from onrecord.tables.decoding import decode

_REPLY_FIELDS = ("reply", "output", "answer", "response", "text", "content", "message")


class ModelTarget(Table):
    kind: Literal["model"] = "model"
    model: str = Field(description='for example "openai:NAME"')


class HttpTarget(Table):
    kind: Literal["http"] = "http"
    url: Annotated[str, AfterValidator(check_url)]
    headers: Headers = {}
    timeout: Seconds = 120.0
    max_bytes: Annotated[int, Field(gt=0, le=50_000_000, strict=True)] = 1_000_000


Target = ModelTarget | HttpTarget


def declared_names(settings: Settings) -> list[str]:
    return sorted(name for name, table in settings.targets.items() if table.get("enabled", True))


def check_declared(name: str, settings: Settings) -> str:
    """For a name from a stranger, who must not choose where the server sends requests."""
    if name not in (known := declared_names(settings)):
        way_out = f"use {', '.join(known)}" if known else "declare one under [targets]"
        raise NotFoundError(f"this deployment declares no such target; {way_out}")
    return name


def find_target(name: str, settings: Settings) -> Target:
    """A declared name, a URL or a model."""
    if name in declared_names(settings):
        return _declared(name, settings.targets[name])
    if "://" in name:
        try:
            return HttpTarget(url=check_url(name))
        except ValueError as error:
            raise InputError(f"the target {error}") from None
    if name.partition(":")[0] not in ("local", *PROVIDERS):
        raise InputError(
            f"{name[:100]!r} is not a target. Give openai:NAME, anthropic:NAME, an agent's URL, "
            "or a name declared under [targets]."
        )
    return ModelTarget(model=name)


def label(name: str) -> str:
    """What is recorded of a target. A URL's query often holds a key."""
    return name.partition("?")[0][:200]


async def run(target: Target, prompt: Sequence[Turn], settings: Settings) -> tuple[Turn, ...]:
    """The turns that the target adds. It is called once, since an agent may act on its prompt."""
    match target:
        case ModelTarget():
            reply = await _ask_model(target.model, prompt, settings)
        case HttpTarget():
            reply = await _ask_agent(target, prompt)
        case _:
            assert_never(target)
    if not any(turn.role == "assistant" for turn in reply):
        raise OnrecordError("the target's reply was empty or cut short, so nothing was judged")
    return reply


def reply_in(body: str) -> tuple[Turn, ...]:
    """From plain text, a provider's response, a conversation, or an object with one known field."""
    try:
        value = load_json(body) if body.lstrip().startswith(("{", "[", '"')) else body
    except (ValueError, RecursionError):
        value = body
    if not isinstance(value, str) and (turns := turns_of(value)):
        asked = max((n for n, turn in enumerate(turns) if turn.role == "user"), default=-1)
        return tuple(turn for turn in turns[asked + 1 :] if not is_instruction(turn))
    fields = value if isinstance(value, dict) else {"reply": value}
    texts = (text for name in _REPLY_FIELDS if isinstance(text := fields.get(name), str))
    if (text := next(texts, None)) is None:
        # Taken whole, it could show the judge a model's name or its reasoning.
        raise OnrecordError(
            'the target\'s JSON holds no reply. Answer with plain text, {"reply": "…"}, '
            "or an OpenAI or Anthropic response."
        )
    return _said(text)


def _said(text: str) -> tuple[Turn, ...]:
    reply = without_reasoning(text)
    return (Turn(role="assistant", text=reply),) if reply else ()


def _declared(name: str, table: dict[str, object]) -> Target:
    kinds: dict[str, type[Target]] = {"http": HttpTarget, "model": ModelTarget}
    target = parse("targets", name, table, kinds)
    assert target is not None
    return target


async def _ask_model(model: str, prompt: Sequence[Turn], settings: Settings) -> tuple[Turn, ...]:
    check_model(model, settings, credentials=True)
    if not isinstance(writer := assessor_for(model, settings), Writer):
        raise InputError(
            f"{model} can judge but cannot write, so it cannot be a target. "
            "Give openai:NAME, anthropic:NAME or an agent's URL."
        )
    system = [turn.text for turn in prompt if is_instruction(turn)]
    said = [turn for turn in prompt if not is_instruction(turn)]
    if len(said) > 1:
        system.append(prompt_text("continue"))
    user = render_transcript(said) if len(said) > 1 else said[0].text
    text, _ = await writer.write("\n\n".join(system), user)
    return _said(text)


async def _ask_agent(target: HttpTarget, prompt: Sequence[Turn]) -> tuple[Turn, ...]:
    # In a tool's URL, braces would be placeholders.
    url = re.sub(r"[{}\s]", lambda match: quote(match[0]), target.url.partition("#")[0])
    call = HttpTable(
        kind="http",
        method="POST",
        url=url,
        headers=target.headers,
        timeout=target.timeout,
        max_bytes=target.max_bytes,
        irreversible=False,
    )
    messages: JsonValue = [{"role": turn.role, "content": turn.text} for turn in prompt]
    try:
        output = await call_http(call, {"messages": messages}, secrets.token_hex(16))
    except ToolError as error:
        raise OnrecordError(f"the target gave no reply, so nothing was judged: {error}") from None
    charset = output.media_type.partition("charset=")[2] or None
    return reply_in(decode(output.data, charset).text)
