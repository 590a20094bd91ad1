"""Makes a case's notice into a mail: its thread, its words, and whether it is needed at all."""

from collections.abc import Iterator
from datetime import timedelta

from onrecord.cases import mail_wording
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.reply_tokens import token_for
from onrecord.intake.replies import Envelope
from onrecord.outbound.mail_message import Mailing
from onrecord.outbound.mail_table import EmailTable
from onrecord.outbound.notices import FOR_RESPONDENT, Notice
from onrecord.policy.amendments import Delivered, Readdressed, Said
from onrecord.policy.events import Event, Received, Replied
from onrecord.policy.messages import Thread
from onrecord.record.records import Records

_STILL_ON_THE_PAGE = timedelta(minutes=5)


def mailing(
    records: Records, record: CaseRecord, notice: Notice, name: str, channel: EmailTable
) -> Mailing | None:
    """`record` is the case as the notice found it. `None` if this channel is not to send it."""
    token = token_for(records.keyed_digest, record.case, notice.for_respondent)
    threads = [each.message.thread for each in _received(record) if each.message.thread]
    thread = next(iter(threads), None)
    if not notice.for_respondent:
        if _is_in_the_hand_off(record, notice, channel):
            return None
        # One customer may have several tickets.
        topic = f" ({threads[-1].subject})" if threads and threads[-1].subject else ""
        return Mailing(**{**dict(notice), "subject": notice.subject + topic}, token=token)
    if (thread and thread.channel != name) or _is_on_the_page(record, notice):
        return None
    if _interrupts_staff(record):
        return None
    receipt = records.receipt(record.case).canonical().decode() + "\n" if _closes(record) else None
    drafted = draft(record, notice, channel, thread, is_first=_is_first(record, name))
    return drafted.model_copy(update={"token": token, "receipt": receipt})


def draft(
    record: CaseRecord,
    notice: Notice,
    channel: EmailTable,
    thread: Thread | None = None,
    *,
    is_first: bool = True,
) -> Mailing:
    """All of a mail that needs no store."""
    is_last = _closes(record)
    words = mail_wording.paragraphs(record, notice, channel, is_first=is_first, is_last=is_last)
    subject = notice.subject
    if thread and thread.subject:
        is_a_reply = Envelope(thread.subject).replies
        subject = thread.subject if is_a_reply else f"Re: {thread.subject}"
    return Mailing(
        **{**dict(notice), "subject": subject},
        token="",
        references=thread.references if thread else (),
        paragraphs=tuple(words),
        language=mail_wording.language_of(record.state),
    )


def _closes(record: CaseRecord) -> bool:
    return bool(record.state.closure) and record.events[-1][0] == record.head


def _received(record: CaseRecord) -> Iterator[Received]:
    """Newest first."""
    return (event for _, event in reversed(record.events) if isinstance(event, Received))


def _is_in_the_hand_off(record: CaseRecord, notice: Notice, channel: EmailTable) -> bool:
    """Staff get one mail for a close and not three, unless `events` asks for each."""
    if notice.kind == "handoff" or channel.listed or record.policy.version == 1:
        return False
    return _closes(record) and "handoff" in record.policy.notices_for(
        record.state, record.events[-1][1]
    )


def _interrupts_staff(record: CaseRecord) -> bool:
    """Someone who is writing to a person needs no machine to say so after each mail."""
    acknowledged = [head for head, event in record.events if _only_says_it_went_to_staff(event)]
    staff_wrote = any(isinstance(letter, Said) for _, letter in record.letters)
    return record.head in acknowledged and (staff_wrote or len(acknowledged) > 1)


def _only_says_it_went_to_staff(event: Event) -> bool:
    cues = event.say.cues if isinstance(event, Replied) and event.say else ()
    return {each.kind for each in cues} == {"with_staff"}


def _is_on_the_page(record: CaseRecord, notice: Notice) -> bool:
    """They have just answered in the browser, and see this there. A reminder still reaches them."""
    head, event = record.events[-1]
    if notice.kind == "reminder" or record.state.closure or head != record.head:
        return False
    latest = next(_received(record), None)
    if latest is None or latest.message.via != "page":
        return False
    return event.at - latest.at < _STILL_ON_THE_PAGE


def _is_first(record: CaseRecord, channel: str) -> bool:
    for each in reversed(record.amendments):
        if isinstance(each, Readdressed):
            return True
        sent = isinstance(each, Delivered) and each.kind in FOR_RESPONDENT and each
        if sent and (sent.channel, sent.status) == (channel, "sent"):
            return False
    return True
