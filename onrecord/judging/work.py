"""What a judge is given: the work as a reader would meet it, and nothing about its making."""

import re
from collections.abc import Sequence

from onrecord.cases.case_record import CaseRecord
from onrecord.errors import InputError
from onrecord.intake.reading import Document
from onrecord.intake.transcripts import Turn, parse_transcript, render_transcript, turns_of
from onrecord.policy.evidence import Content

_TRANSCRIPT = "transcript/1"
_SPEAKER = re.compile(r"^(\S[^\n]*?): ", re.MULTILINE)
_THINKING = re.compile(r"\s*<(think|thinking|reasoning)>")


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


def as_work(document: Document, prompt: str | None = None) -> Document:
    """Without reasoning, even where no reader has removed it. `prompt` is what it answers."""
    text, turns = document.content.text, turns_in(document)
    if turns is None and text.lstrip().startswith(("{", "[")):
        turns = parse_transcript(text)
    if turns is None and _THINKING.match(text):
        text = without_reasoning(text)
        if not text:
            raise InputError(f"{document.name} holds a model's reasoning, and no reply to judge")
    if prompt is not None:
        if not prompt.strip():
            raise InputError("the prompt is empty; give what the work answers, or no prompt")
        if any(turn.role == "user" for turn in turns or ()):
            raise InputError(f"{document.name} has a prompt of its own, so give no other")
        said = turns or (Turn(role="assistant", text=text.strip()),)
        turns = (Turn(role="user", text=prompt.strip()), *said)
    if turns:
        text = render_transcript(turns)
    if text == document.content.text:
        return document
    extractor = _TRANSCRIPT if turns else document.content.extractor
    changes = {"text": text, "extractor": extractor, "media_type": "text/plain", "pages": ()}
    return document.model_copy(
        update={
            "content": document.content.model_copy(update=changes),
            "omitted": (*document.omitted, document.content.text),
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
    return tuple(
        as_work(Document(name=each.name, content=record.item(each.id).content, original=None))
        for each in visible
    )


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
    prompt = list(turns[: asked[-1] + 1])
    if instructions and instructions.strip():
        first = next(n for n, turn in enumerate(prompt) if not is_instruction(turn))
        prompt.insert(first, Turn(role="system", text=instructions.strip()))
    return tuple(prompt)


def is_instruction(turn: Turn) -> bool:
    return turn.role in ("system", "developer")
