"""The parts of a message in a transcript: text, tool calls, their results and errors, and media."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import JsonValue

Object = dict[str, JsonValue]

BODIES = ("content", "parts", "text", "value", "message", "body", "utterance")
EXTRAS = (
    "refusal",
    "embeds",
    "tool_calls",
    "invalid_tool_calls",
    "toolInvocations",
    "attachments",
    "files",
)

_NESTED = (*BODIES, "refusal", "code", "json", "guardContent", "citationsContent")
# Where Slack's blocks and attachments, and Discord's embeds, keep what they show.
_SLACK = (
    "pretext",
    "title",
    "text",
    "description",
    "value",
    "fields",
    "elements",
    "blocks",
    "rows",
)
_SILENT = re.compile("reasoning|(redacted_)?thinking|thought|step-?(start|finish)|cache_?p|divider")
_CALL = re.compile("(tool_?use|[-_]call|(?<=[a-z])call|executable_?code)\\b")
_RESULT = re.compile(
    "(tool[-_]?(result|error)|call_output|function_?response|execution_?result)\\b"
)
_MEDIUM = re.compile("image|audio|video|file|document|inline_?data")


class Part(NamedTuple):
    text: str
    from_tool: bool = False


def blocks_of(message: Object, spoken: bool) -> Iterator[JsonValue]:
    """A message that has no speaker is a block itself, as in OpenAI's Responses."""
    body = _list(message.get("parts")) or _first(message, *BODIES)
    kinds = " ".join(map(_kind, _list(body)))
    if not spoken:
        yield message
    elif message.get("role") in ("tool", "function") and not _RESULT.search(kinds):
        yield {**message, "type": "tool_result"}
    else:
        # Slack's `text` repeats what a person typed, but is only a summary of an app's blocks.
        laid_out = [
            x for x in _list(message.get("blocks")) if not (body and _kind(x) == "rich_text")
        ]
        if not (laid_out and isinstance(body, str) and body in _text(laid_out, set())):
            yield body
        yield laid_out
        if _CALL.search(kinds) or "tool-invocation" in kinds:
            return  # LangChain and the AI SDK repeat these calls in a field of their own.
        yield from map(message.get, EXTRAS[:-1])
        yield [
            {"type": "file", "name": x.get("name") if isinstance(x, dict) else x}
            for x in _list(message.get("files"))
        ]
        extra = message.get("additional_kwargs")
        older = extra if isinstance(extra, dict) and not message.get("tool_calls") else {}
        yield older.get("tool_calls")
        if call := message.get("function_call") or older.get("function_call"):
            yield {"function": call}


def read_block(block: JsonValue, unread: set[str]) -> Iterator[Part]:
    """The kind of each block that gives no text is added to `unread`."""
    if isinstance(block, list):
        yield from (part for each in block for part in read_block(each, unread))
        return
    if not isinstance(block, dict):
        yield from [Part(str(block))] if block not in (None, "") else []
        return
    if is_reasoning(block):
        return
    kind = _kind(block)
    # Gemini and Bedrock name a block by its key, and the AI SDK wraps an invocation.
    inner = (x for key, x in block.items() if key.lower() in (kind, "function", "toolinvocation"))
    fields = block | next((each for each in inner if isinstance(each, dict)), {})
    name = _first(fields, "name", "toolName", "function") or kind.removeprefix("tool-")
    if _RESULT.search(kind):
        yield Part(_outcome(fields, unread), from_tool=True)
    elif _CALL.search(kind) or "tool" in kind or fields.keys() & {"function", "args", "toolName"}:
        given = _first(fields, "arguments", "args", "input", "action", "code", "queries") or {}
        yield Part(f"[calls {name}: {_json(given)}]")
        if outcome := _outcome(fields, unread):
            yield Part(outcome, from_tool=True)
    elif medium := _MEDIUM.search(kind):
        unread.add(kind)
        label = "file" if medium[0].startswith("inline") else medium[0]
        named = _first(fields, "name", "filename")
        yield Part(f"[{label}: {named}]" if named else f"[{label}]")
    elif "json" in block:
        yield Part(_json(block["json"]))
    else:
        spoken = (
            kind.endswith(("text", "content", "refusal", "attachment", "message")) or kind in BODIES
        )
        keys = (
            _SLACK if block.keys() & set(_SLACK) - set(BODIES) else _NESTED if spoken else ["text"]
        )
        joint = "" if kind in ("rich_text_section", "rich_text_quote") else "\n"
        parts = (part.text for key in keys for part in read_block(block.get(key), unread))
        if text := joint.join(parts) or _json(_first(block, "fallback", "url", "user_id") or ""):
            yield Part(text)
        elif block and kind not in ("text", "output_text"):
            unread.add(kind)


def is_reasoning(block: Object) -> bool:
    flagged = block.get("thought") is True or block.get("channel") == "analysis"
    return flagged or bool(_SILENT.match(_kind(block)))


def _kind(block: JsonValue) -> str:
    """Its type or, where blocks have none, the key that says what it holds."""
    if not isinstance(block, dict):
        return ""
    keys = [key for key, value in block.items() if value is not None and "ignature" not in key]
    keyed = (
        key
        for key in keys
        if len(keys) == 1 or _CALL.search(key.lower()) or _RESULT.search(key.lower())
    )
    untyped = "text" if "text" in keys else "attachment"
    return str(_first(block, "type", "content_type") or next(keyed, untyped)).lower()


def _outcome(fields: Object, unread: set[str]) -> str:
    result = _first(fields, "content", "output", "result", "response", "text", "value", "parts")
    error = _first(fields, "error", "errorText")
    failed = fields.get("status") in ("error", "failed") or _first(fields, "is_error", "isError")
    if (
        isinstance(result, dict)
        and "type" in result
        and result.keys() <= {"type", "value", "reason"}
    ):
        failed = failed or str(result["type"]).startswith(("error", "execution-denied"))
        result = _first(result, "value", "reason")
    # A list holds blocks, or is the tool's own data. Data is shown whole.
    listed = isinstance(result, list) and all(map(_is_block, result))
    text = _text(result, unread) if listed else _json("" if result is None else result)
    cause = _json(error.get("message") or error if isinstance(error, dict) else error or "")
    failed = failed or error or fields.get("state") == "output-denied"
    return " ".join(filter(None, ("[error]" if failed else "", cause, text)))


def _is_block(value: JsonValue) -> bool:
    plain = isinstance(value, dict) and ("type" in value or len(value) == 1)
    return plain and bool(
        re.fullmatch(rf"(\w+_)?(text|json|{_MEDIUM.pattern})(_url)?", _kind(value))
    )


def _text(blocks: JsonValue, unread: set[str]) -> str:
    return "\n".join(part.text for part in read_block(blocks, unread))


def _first(block: Object, *keys: str) -> JsonValue:
    """A result of 0 or false is a result, so only what is absent or empty is passed over."""
    return next((block[key] for key in keys if block.get(key) not in (None, "", [], {})), None)


def _list(value: JsonValue) -> list[JsonValue]:
    return value if isinstance(value, list) else []


def _json(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
