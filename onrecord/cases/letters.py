"""What staff and the respondent wrote to each other, added to a case as callers see it."""

from collections.abc import Sequence

from onrecord.cases import wording
from onrecord.policy.amendments import HeldMail, Letter, Said, WroteLate
from onrecord.policy.conversation import Raised, RaisedKind
from onrecord.policy.events import Event, Received, Telling
from onrecord.policy.messages import Skip, Submit
from onrecord.policy.verdicts import MAX_QUOTE_LENGTH, Quote
from onrecord.policy.views import Case
from onrecord.record.entries import Head


def with_letters(
    shown: Case, events: Sequence[tuple[Head, Event]], letters: Sequence[tuple[Head, Letter]]
) -> Case:
    """Order comes from the record's sequence, because clients and workers have their own clocks."""
    if not letters and not shown.raised:
        return shown
    say, unattended, late = None, 0, list[Raised]()
    happened: list[tuple[Head, Event | Letter]] = [*events, *letters]
    for _, each in sorted(happened, key=lambda pair: pair[0].sequence):
        if isinstance(each, WroteLate):
            late.append(_as_raised(each, 1 + sum(one.kind == "message" for one in late)))
            say, unattended = None, unattended + 1
        elif isinstance(each, HeldMail):
            late.append(_as_raised(each, 1 + sum(one.kind != "message" for one in late)))
            unattended += 1
        elif isinstance(each, Letter):
            say, unattended = each.text if isinstance(each, Said) else say, 0
        elif isinstance(each, Telling):
            say, unattended = None if each.say else say, unattended + len(each.raised)
        elif _is_the_respondents(each):
            say = None
    changes = {"say": say or shown.say, "raised": (*shown.raised, *late), "unattended": unattended}
    return shown.model_copy(update=changes)


def _as_raised(letter: WroteLate | HeldMail, number: int) -> Raised:
    """It is no evidence, so its quote names it as the first, second… late message or held mail."""
    kind: RaisedKind = "message"
    name, text = "late", letter.text
    if isinstance(letter, HeldMail):
        kind = "bounce" if letter.because == "bounce" else "held_mail"
        name, text = "held", wording.held(letter)
    text = text[:MAX_QUOTE_LENGTH]
    quote = Quote(evidence=f"{name}{number}", start=0, end=len(text), text=text)
    return Raised(kind=kind, quote=quote, at=letter.at)


def _is_the_respondents(event: Event) -> bool:
    body = event.message.body if isinstance(event, Received) else None
    if isinstance(body, Submit):
        return any(each.kind in ("answer", "message") for each in body.items)
    return isinstance(body, Skip)
