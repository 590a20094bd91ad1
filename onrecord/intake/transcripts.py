"""Conversations in providers' and chat tools' JSON, reduced to who said what.

Only known fields are copied. Reasoning, model names, ids and scores are never among them, so a
judge cannot see them, whatever a provider adds later.
"""

import json
import re
from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from onrecord.errors import UnreadableError
from onrecord.frozen import Frozen
from onrecord.intake.decoding import decode
from onrecord.intake.extraction import clean

_Object = dict[str, JsonValue]

_LISTS = ("messages", "chat_messages", "conversation", "conversations", "turns", "transcript")
_ENVELOPE = tuple(
    """
    contents input output data system instructions choices request response mapping
    """.split()  # noqa: SIM905
)
_SPEAKERS = ("role", "speaker", "sender", "sender_name", "from", "author", "user_profile", "user")
_BODIES = ("content", "parts", "text", "value", "message", "body", "utterance")
_PROVIDER_BODIES = {"content", "parts", "text", "value", "tool_calls"}
_ROLES = {"human": "user", "ai": "assistant", "gpt": "assistant", "model": "assistant"}
_KNOWN_ROLES = {"system", "developer", "user", "assistant", "tool", "function", *_ROLES}
_REASONING = {"reasoning", "thinking", "redacted_thinking", "thoughts", "reasoning_recap"}
_TEXT = {"", "text", "input_text", "output_text", "multimodal_text", "refusal"}
_MEDIA = ("image", "audio", "video", "file", "document")


class Turn(Frozen):
    role: str
    text: str


def parse_transcript(data: bytes | str) -> tuple[Turn, ...] | None:
    """The turns of a conversation in JSON or JSON Lines, or None if it is anything else."""
    try:
        return turns_of(load_json(decode(data).text if isinstance(data, bytes) else data))
    except (ValueError, RecursionError, UnreadableError):
        return None


def render_transcript(turns: Sequence[Turn]) -> str:
    # Later lines are indented, so that nothing a speaker writes can pass for another's turn.
    return "\n\n".join(f"{turn.role}: " + turn.text.replace("\n", "\n  ") for turn in turns)


def load_json(text: str) -> JsonValue:
    """JSON, or JSON Lines as a list."""
    try:
        value: JsonValue = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        try:
            value = [json.loads(line) for line in re.split("[\r\n]", text) if line.strip()]
        except json.JSONDecodeError:
            raise error from None  # The first error has the right line number.
    return value


def turns_of(value: JsonValue) -> tuple[Turn, ...] | None:
    messages = list(_messages(value))
    spoken = [message for message in messages if _speaker(message) and _has_body(message)]
    # A list of reviews or log events has authors and bodies too. Reading it as a conversation
    # would drop its other fields, so without a provider's roles the shape must be a chat's.
    if any(_has_known_role(message) for message in spoken):
        recognised = all(_speaker(message) or "type" in message for message in messages)
    else:
        mostly_spoken = len(spoken) * 2 > len(messages) and messages != [value]
        recognised = mostly_spoken and all(map(_is_chat_line, spoken))
    if not recognised:
        return None
    return tuple(turn for message in messages for turn in _turns(message)) or None


def fields_left_out(value: JsonValue) -> list[str]:
    """The names of the fields beside a conversation, such as a ticket's subject and priority."""
    read = {*_LISTS, *_ENVELOPE, *_SPEAKERS, *_BODIES}
    return [key[:40] for key in value if key not in read][:20] if isinstance(value, dict) else []


def _messages(value: JsonValue) -> Iterator[_Object]:
    """The message objects in a list, request, response or export, in order."""
    match value:
        case list():
            for item in value:
                yield from _messages(item)
        case {"mapping": dict(nodes), "current_node": str(leaf)}:
            yield from _branch(nodes, leaf)
        case {"message": dict(message)} if "role" in message:
            yield message
        case dict() if "role" not in value and (parts := list(_envelope(value))):
            yield from _messages(parts)
        case dict():
            yield value
        case _:
            yield {}


def _envelope(value: _Object) -> Iterator[JsonValue]:
    lists = [value[key] for key in (*_LISTS, "contents") if isinstance(value.get(key), list)][:1]
    responses = value.get("object") == "response" or ("type" not in value and "input" in value)
    if responses and ("model" in value or "object" in value or isinstance(value["input"], list)):
        given = value.get("input")
        lists.append([{"role": "user", "content": given}] if isinstance(given, str) else given)
    for key in ("output", "data"):
        if isinstance(value.get(key), list) and (responses or value.get("object") == "list"):
            lists.append(value[key])
    if lists and (system := value.get("system") or value.get("instructions")):
        yield {"role": "system", "content": system}
    yield from filter(None, lists)
    if isinstance(choices := value.get("choices"), list):
        yield from choices[:1]
    for key in ("request", "response"):
        if isinstance(value.get(key), dict):
            yield value[key]


def _branch(nodes: _Object, leaf: JsonValue) -> Iterator[_Object]:
    """ChatGPT exports a tree of edits. The conversation is the path to the current node."""
    remaining, path = dict(nodes), []
    while isinstance(leaf, str) and isinstance(node := remaining.pop(leaf, None), dict):
        if isinstance(message := node.get("message"), dict):
            path.append(message)
        leaf = node.get("parent")
    return reversed(path)


def _speaker(message: _Object) -> str:
    for key in _SPEAKERS:
        who = message.get(key)
        if isinstance(who, dict):
            who = who.get("role") or who.get("real_name") or who.get("name")
        if isinstance(who, str) and who.strip():
            return " ".join(clean(who).split())
    return ""


def _has_body(message: _Object) -> bool:
    return any(key in message for key in (*_BODIES, "tool_calls"))


def _has_known_role(message: _Object) -> bool:
    logged = "level" in message or not message.keys() & _PROVIDER_BODIES
    return _speaker(message).lower() in _KNOWN_ROLES and not logged


def _is_chat_line(message: _Object) -> bool:
    """Whether it is from Slack, Telegram, Discord or Messenger, or has nothing else to lose."""
    if message.keys() & {"ts", "from_id", "timestampEdited", "timestamp_ms"}:
        return "level" not in message
    return message.keys() <= {*_SPEAKERS, *_BODIES, "id", "type", "time", "timestamp", "date"}


def _turns(message: _Object) -> Iterator[Turn]:
    if _is_reasoning(message):
        return
    speaker = _speaker(message)
    role = speaker.lower() if speaker.lower() in _KNOWN_ROLES else speaker
    body = _body(message) if speaker else message
    blocks = [*_as_list(body), message.get("refusal"), *_as_list(message.get("tool_calls"))]
    if isinstance(call := message.get("function_call"), dict):
        blocks.append({"function": call})
    said: list[tuple[str, list[str]]] = []
    for block in blocks:
        # Anthropic carries a tool's result in a user message, but the user did not say it.
        who = "tool" if _is_result(block) else _ROLES.get(role, role) or "assistant"
        if text := clean(_text(block)).strip():
            if not said or said[-1][0] != who:
                said.append((who, []))
            said[-1][1].append(text)
    for who, texts in said:
        if text := _without_inline_reasoning("\n".join(texts), who):
            yield Turn(role=who, text=text)


def _body(message: _Object) -> JsonValue:
    return next((message[key] for key in _BODIES if message.get(key)), None)


def _as_list(value: JsonValue) -> list[JsonValue]:
    return value if isinstance(value, list) else [value]


def _type(block: _Object) -> str:
    return str(block.get("type") or block.get("content_type") or "")


def _is_reasoning(block: _Object) -> bool:
    flagged = block.get("thought") is True or block.get("channel") == "analysis"
    return flagged or _type(block) in _REASONING


def _is_result(block: JsonValue) -> bool:
    return isinstance(block, dict) and _type(block).endswith(("tool_result", "call_output"))


def _text(block: JsonValue) -> str:
    if isinstance(block, list):
        return "\n".join(filter(None, map(_text, block)))
    if not isinstance(block, dict):
        return "" if block is None else str(block)
    kind = _type(block)
    if _is_reasoning(block):
        return ""
    if _is_result(block):
        result = block.get("content") or block.get("output")
        return _json(result) if isinstance(result, dict) else _text(result)
    if isinstance(function := block.get("function"), dict):
        return _call(function)
    if kind.endswith(("tool_use", "_call")):
        return _call(block)
    if medium := next((medium for medium in _MEDIA if medium in kind), None):
        return f"[{medium}]"
    if kind in _TEXT:
        return _text(_body(block) or block.get("refusal"))
    return _text(block.get("text") or block.get("title"))


def _call(call: _Object) -> str:
    arguments = call.get("arguments") or call.get("input") or call.get("action") or {}
    return f"[calls {call.get('name') or _type(call)}: {_json(arguments)}]"


def _json(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _without_inline_reasoning(text: str, role: str) -> str:
    """Open-weight models put their reasoning in tags at the start of the reply."""
    for tag in ("think", "thinking", "reasoning"):
        if role == "assistant" and text.startswith(f"<{tag}>"):
            return text.partition(f"</{tag}>")[2].strip()
    return text
