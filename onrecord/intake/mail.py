"""Email: the new text, its attachments, and whether a machine sent it. Also MHTML web archives."""

import re
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message
from email.utils import parseaddr
from mimetypes import guess_extension

from onrecord.errors import UnreadableError
from onrecord.intake import limits, mime
from onrecord.intake.extraction import Attachment, Extraction, clean, extracted, versions
from onrecord.intake.mime import header
from onrecord.intake.pictures import is_ornament
from onrecord.intake.replies import Envelope, split_reply
from onrecord.intake.webpage import LIBRARIES

_AUTOMATIC_SUBJECT = re.compile(
    r"(?i)(?:automatic reply|auto[- ]?(?:reply|response)|auto|out of (?:the )?office(?: \w*reply)?"
    r"|automatische antwort|abwesenheitsnotiz|réponse automatique|respuesta automática"
    r"|risposta automatica|automatisch antwoord|undeliverable) ?(?::|$)"
)
_BRIEF_CHARACTERS = 40


def read_email(data: bytes) -> Extraction:
    if data.startswith(b"From ") and re.search(rb"\n\r?\nFrom \S+ .{10,40}\d{4}\r?\n", data):
        raise UnreadableError("it is a mailbox of several emails; save each as an .eml file")
    message = mime.parse_message(data)
    located = any("Content-Location" in part for part in message.walk())
    if located and "@" not in header(message, "From"):
        return _web_archive(message)
    parts = list(mime.shown_parts(message))
    pages = [mime.page_of(part) for part in parts if mime.is_body(part)]
    files = [part for part in parts if not mime.is_body(part)]
    limits.check_attachments(len(files))
    envelope, automatic = envelope_of(message), is_automatic(message)
    body = clean("\n\n".join(page.text for page in pages))
    reply = split_reply(body, envelope, [clean(x) for page in pages for x in page.coloured])
    text = reply.text
    # With no words around it, a small picture is no logo but a cropped screenshot.
    logos = [x for x in files if text and "Content-ID" in x and is_ornament(mime.bytes_of(x))]
    attachments = [_attachment(x, number) for number, x in enumerate(files, 1) if x not in logos]
    if (
        not (envelope.replies or envelope.forwards or reply.history)
        and len(text) < _BRIEF_CHARACTERS
    ):
        # The subject is the message, so it must be quotable. A reply's subject is never its own.
        text = f"{envelope.subject}\n\n{text}".strip()
    if not (text or reply.doubtful or attachments or automatic):
        cause = "it has nothing but quoted history" if reply.history else "it has no text"
        raise UnreadableError(f"{cause}; write the answer at the top, and send it again")

    cut_short = any(isinstance(x, CloseBoundaryNotFoundDefect) for x in message.defects)
    notes = {
        "quoted history was left out": reply.history and not reply.doubtful,
        "its quoted history may hold answers, so it is shown but cannot be quoted": reply.doubtful,
        "a signature was left out": reply.signature,
        "small pictures in its text, such as logos, were left out": logos,
        "it is cut short, so text or attachments may be missing": cut_short,
    }
    shown = [f"{name}: {x}" for name in ("From", "Date", "Subject") if (x := header(message, name))]
    extraction = extracted(
        text,
        "message/rfc822",
        versions("email/2", *LIBRARIES),
        above="\n".join(shown),
        below=reply.history if reply.doubtful else "",
        hidden=[passage for page in pages for passage in page.hidden],
        warnings=[*(x for page in pages for x in page.warnings), *filter(notes.get, notes)],
        omitted=mime.every_text(message),
        attachments=attachments,
    )
    return extraction.model_copy(update={"auto_reply": automatic})


def read_uncut(data: bytes) -> Extraction:
    """The whole text, quotes and all, for a reader that knows what was quoted.

    One line of context stands above it, so that a mail with no text is still a document.
    """
    message = mime.parse_message(data)
    parts = list(mime.shown_parts(message))
    pages = [mime.page_of(part) for part in parts if mime.is_body(part)]
    files = [part for part in parts if not mime.is_body(part)]
    limits.check_attachments(len(files))
    body = clean("\n\n".join(page.text for page in pages))
    has_words = bool(split_reply(body, envelope_of(message)).text)
    logos = [x for x in files if has_words and "Content-ID" in x and is_ornament(mime.bytes_of(x))]
    return extracted(
        body,
        "message/rfc822",
        versions("reply/1", *LIBRARIES),
        above="Email",
        hidden=[passage for page in pages for passage in page.hidden],
        warnings=[warning for page in pages for warning in page.warnings],
        omitted=mime.every_text(message),
        attachments=[_attachment(x, n) for n, x in enumerate(files, 1) if x not in logos],
    )


def envelope_of(message: Message) -> Envelope:
    recipients = f"{header(message, 'To')}, {header(message, 'Cc')}"
    threaded = "In-Reply-To" in message or "References" in message
    return Envelope(header(message, "Subject"), recipients, threaded)


def is_automatic(message: Message) -> bool:
    """RFC 3834's header, vendors' older ones, bounces, and the subjects that Outlook writes."""
    envelope, sender = envelope_of(message), parseaddr(header(message, "From").lower())[1]
    submitted = header(message, "Auto-Submitted").lower().partition(";")[0].strip()
    # A mailbox rule or a web form marks as generated what a person wrote. Exchange's own
    # out-of-office replies have the rule's header too, with their sender in it.
    relayed = (
        envelope.forwards
        or any(name in message for name in ("Resent-From", "X-Forwarded-For", "X-Forwarded-To"))
        or sender not in (header(message, "X-MS-Exchange-Inbox-Rules-Loop").lower() or sender)
        or not (envelope.replies or sender in (header(message, "Reply-To").lower() or sender))
    )
    return (
        submitted == "auto-replied"
        or (submitted not in ("", "no", "auto-forwarded") and not relayed)
        or any(name in message for name in ("X-Autoreply", "X-Autorespond", "X-Failed-Recipients"))
        or header(message, "Precedence").lower() == "auto_reply"
        or message.get_content_type() == "multipart/report"
        or sender.startswith("mailer-daemon@")
        or bool(_AUTOMATIC_SUBJECT.match(envelope.subject))
    )


def _attachment(part: Message, number: int) -> Attachment:
    declared = mime.decoded_words(part.get_filename() or "").replace("\\", "/").rpartition("/")[2]
    return Attachment(
        name=declared or f"attachment-{number}{guess_extension(part.get_content_type()) or ''}",
        data=mime.bytes_of(part),
        charset=clean(part.get_content_charset() or "") or None,
    )


def _web_archive(message: Message) -> Extraction:
    """The page comes first, and its style sheets, frames and pictures follow it."""
    parts = [part for part in message.walk() if not part.is_multipart()]
    sheets = (mime.page_of(x).text for x in parts if x.get_content_type() == "text/css")
    styles = "\n".join(sheets)
    pages = [mime.page_of(x, styles) for x in parts if x.get_content_type() == "text/html"]
    return extracted(
        "\n\n".join(page.text for page in pages).strip(),
        "multipart/related",
        versions("mhtml/1", *LIBRARIES),
        hidden=[passage for page in pages for passage in page.hidden],
        warnings=[warning for page in pages for warning in page.warnings],
        omitted=mime.every_text(message),
    )
