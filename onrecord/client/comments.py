"""A ticket's comment as evidence, or as a letter beside the evidence."""

import asyncio

from onrecord.client.correspondence import MAX_CHARACTERS
from onrecord.client.inputs import Retrieved, as_document, well_formed
from onrecord.errors import UnreadableError
from onrecord.helpdesk import Comment, HelpdeskError, Ticket
from onrecord.intake import limits
from onrecord.intake.reading import Document, read_bytes
from onrecord.intake.redaction import redact_text
from onrecord.intake.replies import Envelope, split_reply
from onrecord.outbound.desks import threads
from onrecord.outbound.desks.desk import Desk
from onrecord.policy.evidence import Content


async def as_answer(desk: Desk, ticket: Ticket, comment: Comment) -> tuple[Retrieved, list[str]]:
    """The customer's words and files, and a line for each file that could not be read."""
    files, unread = list[Document](), list[str]()
    for number, attachment in enumerate(comment.attachments, 1):
        name = " ".join(well_formed(attachment.name).split()) or "attachment"
        try:
            limits.check_attachments(number)
            files += await asyncio.to_thread(read_bytes, await desk.download(attachment), name)
        except (HelpdeskError, UnreadableError) as error:
            if isinstance(error, HelpdeskError) and error.retryable:
                raise
            unread.append(f"{name}: {str(error).removeprefix(f'{name}: ')}")
    if text := _own_words(ticket, comment):
        files.insert(0, as_document(text, "comment"))
    elif not files:
        # These words are ours, so they cannot be quoted. The customer still gets a response.
        text = "This comment has nothing that could be read."
        content = Content(text=text, context=((0, len(text)),))
        files.append(Document(name="comment", content=content, original=None))
    first = files[0].content
    warnings = (*first.warnings, *(f"an attachment was not read: {each}" for each in unread))
    files[0] = files[0].model_copy(
        update={"content": first.model_copy(update={"warnings": warnings})}
    )
    return Retrieved(tuple(files), "answer"), unread


def as_letter_text(comment: Comment, *, redact: bool) -> str:
    text = well_formed(comment.text).strip()
    text = redact_text(text) if redact else text
    if len(text) > MAX_CHARACTERS:
        text = f"{text[:MAX_CHARACTERS]}… (The rest is on the ticket.)"
    about = ["(From someone who is neither the requester nor an agent.)"] * (
        comment.role == "other"
    )
    files = [f"(Attached on the ticket: {well_formed(each.name)})" for each in comment.attachments]
    return "\n".join(filter(None, [*about, text, *files])) or "(It has no text.)"


def _own_words(ticket: Ticket, comment: Comment) -> str:
    is_first = comment == next(filter(threads.is_customers, ticket.comments))
    text, subject = comment.text.replace("\r\n", "\n").strip(), ticket.subject.strip()
    if comment.mailed:
        reply = split_reply(text, Envelope(subject if is_first else "", threaded=not is_first))
        # Where answers may stand among the quoted lines, all of it is kept.
        text = text if reply.doubtful else reply.text
    has_own_subject = is_first and comment == ticket.comments[0] and subject not in text
    return f"{subject}\n\n{text}".strip() if has_own_subject else text
