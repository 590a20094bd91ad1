"""Everything that was said in a case, by whom and when, in the order of its record."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, assert_never

from onrecord.cases import wording
from onrecord.cases.case_record import CaseRecord, Moment
from onrecord.frozen import Frozen
from onrecord.policy import messages
from onrecord.policy.amendments import HeldMail, Letter, Noted, Said, WroteLate
from onrecord.policy.events import Decided, Dispatched, Received, Telling
from onrecord.policy.views import approval_request

Role = Literal["respondent", "assistant", "staff"]
Kind = Literal[
    "question",
    "say",
    "answer",
    "message",
    "note",
    "document",
    "skip",
    "unskip",
    "request_person",
    "take_over",
    "hand_back",
    "held_mail",
]

_DID: dict[Kind, str] = {
    "question": "asked",
    "say": "said",
    "answer": "wrote",
    "message": "wrote to {to}",
    "note": "noted, for staff only",
    "document": "added a document",
    "skip": "skipped a question",
    "unskip": "took back a skip",
    "request_person": "asked for a person",
    "take_over": "took over",
    "hand_back": "handed the case back",
    "held_mail": "sent a mail that was held for staff",
}


class Line(Frozen):
    at: datetime
    role: Role | None
    """`assistant` is the case itself. The record does not say who gave a document."""
    by: str | None = None
    """The named person, for staff."""
    kind: Kind
    """A `message` passes between the respondent and staff. A `note` is for staff alone."""
    text: str = ""
    """For a document, its name."""
    question: str | None = None
    evidence: str | None = None
    criterion: str | None = None
    """The entry of the respondent's profile that this corrected."""

    @property
    def heading(self) -> str:
        """Who did what, in words for staff."""
        who = self.by or (self.role or "someone").capitalize()
        to = "the respondent" if self.role == "staff" else "staff"
        did = _DID[self.kind].format(to=to)
        did = "corrected their profile" if self.criterion else did
        named = ", ".join(filter(None, [self.question, self.evidence, self.criterion]))
        return f"{who} {did} ({named})" if named else f"{who} {did}"


class Transcript(Frozen):
    """For staff only: it has their notes."""

    case: str
    lines: tuple[Line, ...]


def transcript(record: CaseRecord) -> Transcript:
    found = [(head.sequence, _of_letter(letter)) for head, letter in record.letters]
    on_show = None
    for moment in record.moments():
        lines = list(_of_event(record, moment))
        asked = moment.after.open_question
        if isinstance(moment.event, Telling) and asked and asked != on_show:
            on_show, at = asked, moment.event.at
            also = moment.event.also if isinstance(moment.event, Decided) else ()
            lines += (
                Line(at=at, role="assistant", kind="question", text=each.text, question=each.id)
                for each in (asked, *also)
            )
        found += ((moment.entry.sequence, line) for line in lines)
    found.sort(key=lambda each: each[0])
    return Transcript(case=record.case, lines=tuple(line for _, line in found))


def _of_letter(letter: Letter) -> Line:
    at, text = letter.at, letter.text
    match letter:
        case Said():
            return Line(at=at, role="staff", by=letter.by, kind="message", text=text)
        case Noted():
            return Line(at=at, role="staff", by=letter.by, kind="note", text=text)
        case WroteLate():
            about = letter.criterion
            return Line(at=at, role="respondent", kind="message", text=text, criterion=about)
        case HeldMail():
            return Line(at=at, role=None, kind="held_mail", text=wording.held(letter))
        case _:
            assert_never(letter)


def _of_event(record: CaseRecord, moment: Moment) -> Iterator[Line]:
    event, before, pending = moment.event, moment.before, moment.after.pending
    if isinstance(event, Telling) and event.say:
        yield Line(at=event.at, role="assistant", kind="say", text=event.say.text)
    if isinstance(event, Dispatched) and pending:
        request = approval_request(moment.after, pending)
        if request.action == "message" and request.text:
            yield Line(at=event.at, role="staff", kind="message", text=request.text)
    if not isinstance(event, Received) or not before or event.message.id in before.messages:
        return
    for item in moment.after.evidence[len(before.evidence) :]:
        if item.internal:
            continue
        if item.kind == "answer" or item.kind == "message":
            yield Line(
                at=event.at,
                role="respondent",
                kind=item.kind,
                text=record.item(item.id).content.text,
                question=item.question,
                evidence=item.id,
            )
        else:
            yield Line(at=event.at, role=None, kind="document", text=item.name, evidence=item.id)
    match body := event.message.body:
        case messages.Skip() | messages.Unskip():
            yield Line(at=event.at, role="respondent", kind=body.type, question=body.question)
        case messages.RequestPerson():
            role: Role = "staff" if body.by else "respondent"
            yield Line(at=event.at, role=role, by=body.by, kind=body.type)
        case messages.TakeOver() | messages.HandBack():
            yield Line(at=event.at, role="staff", by=body.by, kind=body.type)
