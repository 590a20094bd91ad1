"""What a helpdesk needs to know of a case in order to post one of its notices."""

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.own_words import own_words
from onrecord.outbound.on_ticket import OnTicket
from onrecord.policy.amendments import NoticeKind
from onrecord.policy.events import Telling


def on_ticket(record: CaseRecord, kind: NoticeKind) -> OnTicket | None:
    state, (head, event) = record.state, record.events[-1]
    if state.terms.ticket is None:
        return None
    case, asked = record.view(), state.open_question
    _ = own_words(state.conversation.language or state.rubric.language).catalogue.gettext
    is_of_the_event = head == record.head
    raised = event.raised if is_of_the_event and isinstance(event, Telling) else ()
    passed_on = [each.quote.text for each in raised if each.kind == "message" and each.quote]
    # A helpdesk may show a ticket's fields to the customer.
    internal = {each.id for each in state.evidence if each.internal}
    visible = {
        id: value
        for id, value in case.values.items()
        if internal.isdisjoint(each.evidence for each in state.verdict(id).quotes)
    }
    facts = case.model_dump(mode="json", include={"outcome", "reason", "decision", "score"})
    if state.closure:
        disclosure = _("This reply is automatic, and comes from an assistant that uses AI.")
    else:
        disclosure = _(
            "This reply is automatic, and an AI reads your answers. "
            "If you would rather deal with a person, just say so."
        )
    return OnTicket(
        ticket=state.terms.ticket,
        since=state.opened_at if state.terms.previous else None,
        letters=frozenset(letter.id for _, letter in record.letters),
        question=asked.id if asked and kind in ("question", "reminder") else None,
        disclosure=disclosure,
        with_staff=bool(state.taken_over_by),
        cancelled=state.cancelled,
        hands_off=is_of_the_event and "handoff" in record.policy.notices_for(state, event),
        passed_on=tuple(passed_on) if raised and len(passed_on) == len(raised) else None,
        values=visible,
        facts={"id": record.case, **facts},
    )
