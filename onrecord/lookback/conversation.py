"""What a model made of the respondent's messages, and what code then told them and staff."""

from collections.abc import Iterator

from onrecord.cases import wording
from onrecord.policy import events
from onrecord.policy.state import CaseState
from onrecord.policy.verdicts import Act, ActKind, Quote

_READINGS: dict[ActKind, str] = {
    "answers": "an answer",
    "asks_meaning": "asking what the question means",
    "asks_why": "asking why the question is put",
    "asks_other": "asking something else",
    "defers": "saying that they will answer later",
    "wants_person": "asking for a person",
    "withdraws": "withdrawing",
    "frustrated": "frustration",
    "other_matter": "bringing up another matter",
    "language": "using or asking for another language",
    "corrects": "correcting an earlier answer",
    "chats": "a greeting or thanks",
}
SECOND_LOOKS = {
    "agreed": "found the opposite again",
    "disagreed": "did not find that the evidence says the opposite",
    "failed": "could not be had",
}


def readings(state: CaseState, acts: tuple[Act, ...] | None) -> Iterator[str]:
    """A plain answer is left out, since the verdicts already tell it."""
    for act in acts or ():
        if act.kind != "answers":
            unsure = "" if act.sure else " It was not sure."
            yield f"Read {_words(state, act.quote)} as {_READINGS[act.kind]}.{unsure}"


def responses(state: CaseState, heard: events.Heard) -> Iterator[str]:
    if state.open_question and not heard.answered and not heard.ending:
        yield f"Kept {state.open_question.id} open, since the message did not answer it."
    if heard.language:
        yield f"Went on in the language {heard.language}."
    if heard.remind_at:
        yield f"Moved the reminder to {heard.remind_at:%Y-%m-%d %H:%M %Z}, as the respondent asked."


def tellings(state: CaseState, event: events.Telling) -> Iterator[str]:
    if event.say:
        yield f"Told the respondent: “{event.say.text}”"
    if isinstance(event, events.Replied) and event.question:
        yield f"Put {event.question.id} in other words: “{event.question.text}”"
    for each in event.raised:
        what = wording.RAISED[each.kind]
        where = f": {_words(state, each.quote)}" if each.quote else ""
        yield f"Raised to staff that the respondent {what[0].lower()}{what[1:]}{where}."


def _words(state: CaseState, quote: Quote) -> str:
    """An account can be shown without its internal evidence, so those words are never copied."""
    if any(item.id == quote.evidence and item.internal for item in state.evidence):
        return quote.evidence
    return f"“{quote.text}” ({quote.evidence})"
