"""What a judge is given: the work as a reader would meet it, and nothing about its making."""

import json
import re
from collections.abc import Sequence

from pydantic import JsonValue

from onrecord.cases.case_record import CaseRecord
from onrecord.errors import InputError
from onrecord.intake.chats import Chat, read_chat
from onrecord.intake.reading import Document
from onrecord.intake.speakers import side_of
from onrecord.intake.transcripts import (
    Turn,
    load_json,
    parse_transcript,
    render_transcript,
    turns_of,
    unfenced,
)
from onrecord.judging import casting
from onrecord.judging.casting import EVERYONE, Cast
from onrecord.policy.evidence import Content

_TRANSCRIPT = "transcript/1"
_SPEAKER = re.compile(r"^(\S[^\n]*?): ", re.MULTILINE)
_THINKING = re.compile(r"\s*<(think|thinking|reasoning)>")
_MESSAGES = re.compile(
    r"(?:.{0,200}\n)?\s*(?:[\[{][\s\S]*?|- )"
    r"""\b(?:role|speaker)["'”’]?\s*:\s*(?:["'“‘]|user|system)"""
)
"""The start of messages in JSON or YAML, perhaps after a line of introduction."""


def conversation(turns: Sequence[Turn], name: str = "conversation") -> Document:
    content = Content(text=render_transcript(turns), extractor=_TRANSCRIPT)
    return Document(name=name, content=content, original=None)


def turns_in(document: Document) -> tuple[Turn, ...] | None:
    """The inverse of `conversation`, or `None` for any other document."""
    if not (document.content.extractor or "").startswith("transcript/"):
        return None
    _, *parts = _SPEAKER.split(document.content.text)
    return tuple(
        Turn(role=role, text=text.replace("\n  ", "\n").strip())
        for role, text in zip(parts[::2], parts[1::2], strict=True)
    )


def as_work(
    document: Document, prompt: str | None = None, speakers: Sequence[str] = ()
) -> tuple[Document, Cast]:
    """With the judged speakers as `assistant` and the others as `user`, however it was laid out.

    `prompt` is what it answers. Raises `UnsureOfSpeaker` where only the caller can know.
    """
    if prompt is not None and not prompt.strip():
        raise InputError("the prompt is empty; give what the work answers, or no prompt")
    document = as_reference(document)
    is_whole = any(each.casefold() == EVERYONE for each in speakers)
    text = document.content.text
    chat = _chat_in(document, speakers, is_whole=is_whole)
    if chat and prompt and not speakers and (chat.header or not chat.is_sure):
        chat = None  # The caller says that it is a reply, so it only quotes a conversation.
    if chat is None and speakers and not is_whole:
        raise InputError(
            f"{document.name} has no turns of {speakers[0][:60]!r} and of somebody else. "
            "Begin each turn on a new line, with the speaker's name and a colon."
        )
    labels = list(dict.fromkeys(turn.role for turn in chat.turns)) if chat else []
    cast: Cast = dict.fromkeys(labels, "judged")
    if chat and not is_whole:
        cast = casting.cast(labels, speakers, is_sure=chat.is_sure)
    turns = [Turn(role="assistant", text=text.strip())]
    if chat and ("context" in cast.values() or len(cast) == 1):
        turns = [Turn(role="note", text=chat.header)] if chat.header else []
        turns += [Turn(role=casting.role(t.role, cast[t.role]), text=t.text) for t in chat.turns]
    elif not chat and prompt is None:
        return document, {}
    if prompt is not None:
        if any(turn.role == "user" for turn in turns):
            raise InputError(f"{document.name} has a prompt of its own, so give no other")
        turns.insert(0, Turn(role="user", text=prompt.strip()))
    return _rewritten(document, render_transcript(turns), _TRANSCRIPT), cast


def as_reference(document: Document) -> Document:
    """Without reasoning, even where no reader has removed it."""
    text = document.content.text
    if turns_in(document) is None and (turns := parse_transcript(text)):
        return _rewritten(document, render_transcript(turns), _TRANSCRIPT)
    if not _THINKING.match(text):
        return document
    if not (reply := without_reasoning(text)):
        raise InputError(f"{document.name} holds a model's reasoning, and no reply to judge")
    return _rewritten(document, reply, document.content.extractor)


def _chat_in(document: Document, speakers: Sequence[str], *, is_whole: bool) -> Chat | None:
    if turns := turns_in(document):
        return Chat("", turns, is_sure=True)
    text = unfenced(document.content.text)
    if chat := read_chat(text, speakers):
        return chat
    try:
        return _keyed_by_speaker(load_json(text))
    except (ValueError, RecursionError) as error:
        if is_whole or not _MESSAGES.match(text[:2000]):
            return None
        at = error if isinstance(error, json.JSONDecodeError) else None
        where = f" at line {at.lineno}, column {at.colno} ({at.msg})" if at else ""
        raise InputError(
            f"{document.name} looks like a conversation in JSON, and is damaged{where}. Correct "
            f"it, or give {EVERYONE} as the speaker to judge the whole text."
        ) from None


def _keyed_by_speaker(value: JsonValue) -> Chat | None:
    """Such as `[{"customer": "…", "agent": "…"}]`, with nothing else in it to lose."""
    rows = [
        e if isinstance(e, dict) else {"": e}
        for e in (value if isinstance(value, list) else [value])
    ]
    said = [pair for row in rows for pair in row.items()]
    turns = [Turn(role=who, text=text.strip()) for who, text in said if isinstance(text, str)]
    sides = {side_of(turn.role) for turn in turns}
    if len(turns) < len(said) or None in sides or not {"assistant", "user"} <= sides:
        return None
    return Chat("", tuple(turn for turn in turns if turn.text), is_sure=True)


def _rewritten(document: Document, text: str, extractor: str | None) -> Document:
    """What was given stays in the record as its original, with the labels and the times."""
    before = document.content
    if text == before.text:
        return document
    changes = {"text": text, "extractor": extractor, "media_type": "text/plain"}
    return document.model_copy(
        update={
            "content": before.model_copy(update=changes | {"pages": (), "context": ()}),
            "original": document.original or before.text.encode(),
            "omitted": (*document.omitted, before.text),
        }
    )


def without_reasoning(reply: str) -> str:
    said = turns_of([{"role": "assistant", "content": reply}])
    return said[0].text if said else ""


def work_of(record: CaseRecord) -> tuple[Document, ...]:
    """A case's questions and visible answers or, if nobody answered, its visible documents."""
    turns: list[Turn] = []
    asked = given = 0
    for moment in record.moments():
        questions, evidence = moment.after.questions, moment.after.evidence
        turns += [Turn(role="assistant", text=each.text) for each in questions[asked:]]
        for item in evidence[given:]:
            if item.kind == "answer" and not item.internal:
                turns.append(Turn(role="user", text=record.item(item.id).content.text))
        asked, given = len(questions), len(evidence)
    if any(turn.role == "user" for turn in turns):
        return (conversation(turns),)
    visible = [e for e in record.state.evidence if not (e.internal or e.superseded_by)]
    if not visible:
        raise InputError(f"{record.case} has no answer or visible document to judge yet")
    first, *rest = (
        as_reference(Document(name=each.name, content=record.item(each.id).content, original=None))
        for each in visible
    )
    if not rest or record.state.terms.mode == "judge":  # There the rest were references.
        return (first, *rest)
    text = "\n\n".join(each.content.text for each in (first, *rest))
    return (Document(name="documents", content=Content(text=text), original=None),)


def prompt_of(document: Document, instructions: str | None = None) -> tuple[Turn, ...]:
    """The turns that led to the last reply, with `instructions` after any system turns."""
    turns = turns_in(document) or ()
    replied = max((n for n, turn in enumerate(turns) if turn.role == "assistant"), default=0)
    asked = [n for n, turn in enumerate(turns[:replied]) if turn.role == "user"]
    if not asked:
        raise InputError(
            f"{document.name} has no prompt to run again. Give a transcript in which an assistant "
            "replies to a user, or give the prompt that the document answers."
        )
    prompt = [turn for turn in turns[: asked[-1] + 1] if turn.role != "note"]
    if instructions and instructions.strip():
        first = next(n for n, turn in enumerate(prompt) if not is_instruction(turn))
        prompt.insert(first, Turn(role="system", text=instructions.strip()))
    return tuple(prompt)


def is_instruction(turn: Turn) -> bool:
    return turn.role in ("system", "developer")
