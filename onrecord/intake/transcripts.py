"""Conversations in providers' and chat tools' JSON, reduced to who said what.

Only known fields are copied. Reasoning, model names, ids and scores are never among them, so a
judge cannot see them, whatever a provider adds later.
"""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple
from xml.sax.saxutils import unescape

import pyjson5
from pydantic import JsonValue

from onrecord.errors import UnreadableError
from onrecord.frozen import Frozen
from onrecord.intake.extraction import clean
from onrecord.intake.transcript_parts import (
    BODIES,
    EXTRAS,
    Object,
    blocks_of,
    is_reasoning,
    read_block,
)
from onrecord.tables.decoding import decode

_LISTS = ("messages", "chat_messages", "conversation", "conversations", "turns", "transcript")
_SYSTEM = ("system", "instructions", "systemInstruction", "system_instruction")
_ENVELOPE = ("contents", "input", "output", "data", "choices", "candidates", "request", "response")
_PEOPLE = ("role", "speaker", "sender", "sender_name", "from", "author", "user_profile")
_SPEAKERS = (*_PEOPLE, "username", "bot_profile", "user", "bot_id")
_PROVIDER_BODIES = {"content", "parts", "text", "value", "tool_calls"}
_ROLES = {"human": "user", "ai": "assistant", "gpt": "assistant", "model": "assistant"}
_KNOWN_ROLES = {"system", "developer", "user", "assistant", "tool", "function", *_ROLES}
_LONGEST_LITERAL = 1_000_000


class Turn(Frozen):
    role: str
    text: str


class Conversation(NamedTuple):
    turns: tuple[Turn, ...]
    warnings: tuple[str, ...]


def parse_transcript(data: bytes | str) -> tuple[Turn, ...] | None:
    """The turns of a conversation in JSON or JSON Lines, or None if it is anything else."""
    try:
        found = loosely_read(decode(data).text if isinstance(data, bytes) else data)
    except UnreadableError:
        return None
    return found.turns if found else None


def loosely_read(text: str) -> Conversation | None:
    """Also as people copy it out of code: fenced, with trailing commas, or as Python prints it."""
    text = unfenced(text).strip()
    for load in (load_json, _json5, _python) if text.startswith(("{", "[")) else ():
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, pyjson5.Json5Exception):
            return read_conversation(load(text))
    return None


def _json5(text: str) -> JsonValue:
    # A few messages are often copied without the brackets around them.
    values: list[JsonValue] = pyjson5.decode(f"[{text}\n]")
    return values[0] if len(values) == 1 else values


def _python(text: str) -> JsonValue:
    if len(text) > _LONGEST_LITERAL:
        raise ValueError("it is too long to parse as Python")
    return load_json(json.dumps(ast.literal_eval(text)))


def unfenced(text: str) -> str:
    """Without a Markdown code fence around the whole of it."""
    fenced = re.fullmatch(r"\s*```\w{0,10}\r?\n(.*)\n```\s*", text, re.DOTALL)
    return fenced[1] if fenced and "\n```" not in fenced[1] else text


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
    conversation = read_conversation(value)
    return conversation.turns if conversation else None


def read_conversation(value: JsonValue) -> Conversation | None:
    messages = list(_messages(value))
    spoken = [message for message in messages if _speaker(message) and _has_body(message)]
    # A list of reviews or log events has authors and bodies too. Reading it as a conversation
    # would drop its other fields, so without a provider's roles the shape must be a chat's.
    if any(_has_known_role(message) for message in spoken):
        recognised = all(_speaker(message) or "type" in message for message in messages)
    else:
        mostly_spoken = len(spoken) * 2 > len(messages) and messages != [value]
        recognised = mostly_spoken and all(map(_is_chat_line, spoken))
    unread: set[str] = set()
    turns = tuple(turn for each in messages if recognised for turn in _turns(each, unread))
    read = {*_LISTS, *_SYSTEM, *_ENVELOPE, *_SPEAKERS, *BODIES, "mapping", "samples"}
    beside = [key for key in value if key not in read] if isinstance(value, dict) else []
    names = {
        "it was read as a conversation, without its fields": beside,
        "these parts of it gave no text:": sorted(unread),
    }
    warnings = (f"{note} {', '.join(y[:40] for y in x[:20])}" for note, x in names.items() if x)
    return Conversation(turns, tuple(warnings)) if turns else None


def _messages(value: JsonValue) -> Iterator[Object]:
    """The message objects in a list, request, response or export, in order."""
    match value:
        case list():
            for item in value:
                yield from _messages(item)
        case {"mapping": dict(nodes), "current_node": str(leaf)}:
            yield from _branch(nodes, leaf)
        case {"message": dict(message)} if "role" in message:
            yield message
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:  # LangChain's two forms.
            yield {"role": re.sub("Message.*", "", name).lower(), **fields}
        case {"type": str(kind), "data": dict(fields)} if kind in _KNOWN_ROLES:
            yield {"role": kind, **fields}
        case dict() if str(value.get("type")) in _KNOWN_ROLES and not _speaker(value):
            yield {**value, "role": value["type"]}
        case {"samples": list(samples), "eval": _}:  # An Inspect log.
            yield from _messages(samples)
        case {"content": dict(content)} if {"role", "parts"} <= content.keys():  # Gemini's reply.
            yield content
        case dict() if "role" not in value and (parts := list(_envelope(value))):
            yield from _messages(parts)
        case dict():
            yield value
        case _:
            yield {}


def _envelope(value: Object) -> Iterator[JsonValue]:
    lists = [
        value[key] for key in (*_LISTS, "contents", "history") if isinstance(value.get(key), list)
    ][:1]
    responses = value.get("object") == "response" or ("type" not in value and "input" in value)
    responses = responses and not lists  # An Inspect sample has its input among its messages.
    if responses and ("model" in value or "object" in value or isinstance(value["input"], list)):
        given = value.get("input")
        lists.append([{"role": "user", "content": given}] if isinstance(given, str) else given)
    for key in ("output", "data"):
        if isinstance(value.get(key), list) and (responses or value.get("object") == "list"):
            lists.append(value[key])
    if lists and (system := next(filter(None, map(value.get, _SYSTEM)), None)):
        yield {"role": "system", "content": system}
    yield from filter(None, lists)
    if isinstance(choices := value.get("choices") or value.get("candidates"), list):
        yield from choices[:1]
    if isinstance(output := value.get("output"), dict) and "message" in output:  # Bedrock's reply.
        yield output
    for key in ("request", "response"):
        if isinstance(value.get(key), dict):
            yield value[key]


def _branch(nodes: Object, leaf: JsonValue) -> Iterator[Object]:
    """ChatGPT exports a tree of edits. The conversation is the path to the current node."""
    remaining, path = dict(nodes), []
    while isinstance(leaf, str) and isinstance(node := remaining.pop(leaf, None), dict):
        if isinstance(message := node.get("message"), dict):
            path.append(message)
        leaf = node.get("parent")
    return reversed(path)


def _speaker(message: Object) -> str:
    for key in _SPEAKERS:
        who = message.get(key)
        if isinstance(who, dict):
            who = who.get("role") or who.get("real_name") or who.get("name")
        if isinstance(who, str) and who.strip():
            return " ".join(clean(who).split())
    return ""


def _has_body(message: Object) -> bool:
    return any(key in message for key in (*BODIES, *EXTRAS, "blocks"))


def _has_known_role(message: Object) -> bool:
    logged = "level" in message or not message.keys() & _PROVIDER_BODIES
    return _speaker(message).lower() in _KNOWN_ROLES and not logged


def _is_chat_line(message: Object) -> bool:
    """Whether it is from Slack, Telegram, Discord or Messenger, or has nothing else to lose."""
    if message.keys() & {"ts", "from_id", "timestampEdited", "timestamp_ms"}:
        return "level" not in message
    return message.keys() <= {*_SPEAKERS, *BODIES, "id", "type", "time", "timestamp", "date"}


def _turns(message: Object, unread: set[str]) -> Iterator[Turn]:
    if is_reasoning(message):
        return
    speaker = _speaker(message)
    role = speaker.lower() if speaker.lower() in _KNOWN_ROLES else speaker
    role = _ROLES.get(role, role) or "assistant"
    said = (
        part for block in blocks_of(message, bool(speaker)) for part in read_block(block, unread)
    )
    # Several providers carry a tool's result in a user's or assistant's message.
    for from_tool, parts in groupby(said, key=lambda part: part.from_tool):
        who = "tool" if from_tool else role
        text = "\n".join(filter(None, (clean(part.text).strip() for part in parts)))
        text = unescape(text) if "ts" in message else text  # Slack escapes &, < and >.
        # Open-weight models put their reasoning in tags at the start of the reply.
        if who == "assistant" and (tag := re.match("<(think|thinking|reasoning)>", text)):
            text = text.partition(f"</{tag[1]}>")[2].strip()
        if text:
            yield Turn(role=who, text=text)
