"""What a notice becomes on a ticket.

This is the only place where a `PublicReply` is made, and it is made only of a notice for the
respondent. Those are worded with no evidence at all, and no configuration can reclassify one.
"""

import re
from itertools import dropwhile
from typing import get_args

from onrecord.helpdesk import PrivateNote, PublicReply, Ticket, Update
from onrecord.outbound.desks import threads
from onrecord.outbound.desks.tables import DeskTable, Moment
from onrecord.outbound.notices import Notice
from onrecord.outbound.on_ticket import OnTicket

_MOST_BYTES = 60_000
"""A Zendesk comment holds 64 kB."""
_MATCHED_CHARACTERS = 60


def post_for(notice: Notice, on: OnTicket, ticket: Ticket) -> PublicReply | PrivateNote:
    if not notice.for_respondent:
        words = notice.outline.text() if notice.outline else f"{notice.subject}\n\n{notice.text}"
        return private_note(words, notice.id, notice.link or f"onrecord show {notice.case}")
    # The respondent's link is left out, since whoever is in copy could use it.
    if on.question:
        is_first = not any(map(threads.question_in, ticket.comments))
    else:  # As when the first comment closes the case.
        has_replied = any(each.mark and each.public for each in ticket.comments)
        is_first = not (has_replied or notice.data.get("by"))
    words = f"{notice.text}\n\n{on.disclosure}" if is_first else notice.text
    return PublicReply(_inert(words), threads.mark_of(notice.id, on.question))


def private_note(words: str, mark: str, last_line: str = "") -> PrivateNote:
    # A note quotes the customer, whose Markdown could mention an agent or disguise a link.
    text = _inert(words).replace("](", "] (").replace("]:", "] :").strip()
    if len(data := text.encode(errors="replace")) > _MOST_BYTES:
        text = data[:_MOST_BYTES].decode(errors="ignore") + "…\n\nThe rest is in the case."
    return PrivateNote(text if last_line in text else f"{text}\n\n{last_line}", mark)


def is_unwanted(notice: Notice, on: OnTicket, ticket: Ticket) -> bool:
    if notice.for_respondent and notice.data.get("by"):
        return False  # A named person's own words.
    if ticket.finished and (on.cancelled or on.question):
        return True
    if notice.for_respondent:
        # A reply that the case did not know of when it spoke is about to take it over.
        replies = threads.standing_replies(threads.since(ticket, on.since))
        return on.with_staff or any(threads.id_in_record(e) not in on.letters for e in replies)
    if notice.kind in ("result", "raised") and on.hands_off:
        return True  # The hand-off says it.
    return notice.kind == "raised" and _only_repeats_the_ticket(on, ticket)


def update_for(notice: Notice, on: OnTicket, ticket: Ticket, table: DeskTable) -> Update:
    moment: Moment | None = next((each for each in get_args(Moment) if each == notice.kind), None)
    if moment is None:
        return Update()
    change, fields = table.change(moment), {}
    if moment in ("handoff", "result"):
        facts = {**on.facts, "link": notice.link}
        fields = {str(field): on.values.get(id) for id, field in table.fields.items()}
        fields |= {str(field): facts.get(fact) for fact, field in table.case_fields.items()}
    known = {field: value for field, value in fields.items() if value is not None}
    latest = threads.after_our_last_reply(ticket)
    mark = threads.mark_of(notice.id, on.question)
    below = dropwhile(lambda each: each.mark != mark, ticket.comments)
    is_answered = moment == "question" and any(map(threads.is_customers, below))
    if ticket.finished or is_answered or threads.standing_replies(latest):
        # Someone has moved the ticket on, and it stays where they put it.
        return Update(tags=change.tags, fields=known)
    return Update(**dict(change), fields=known)


def _inert(text: str) -> str:
    """Both helpdesks fill in placeholders, and one of Zendesk's lists a ticket's private notes."""
    return re.sub(r"\{(?=[{%])", "{ ", text)


def _only_repeats_the_ticket(on: OnTicket, ticket: Ticket) -> bool:
    written = [" ".join(e.text.split()) for e in ticket.comments if threads.is_customers(e)]
    return on.passed_on is not None and all(
        any(" ".join(words.split())[:_MATCHED_CHARACTERS] in each for each in written)
        for words in on.passed_on
    )
