"""What the headers of an inbound mail say: who sent it, what it answers, and if a machine did."""

import hashlib
import re
from dataclasses import dataclass, field
from email.message import Message
from email.utils import getaddresses

from onrecord.errors import UnreadableError
from onrecord.intake import limits, mime
from onrecord.intake.extraction import clean
from onrecord.intake.mail import envelope_of, is_automatic
from onrecord.intake.mime import header
from onrecord.intake.replies import Envelope

_MESSAGE_ID = re.compile(r"<(?![^>]*=\?)[!-;=?-~]{1,250}>")
_RECIPIENTS = ("To", "Cc", "Delivered-To", "X-Original-To", "Envelope-To")
_NO_REPLY = re.compile(r"(?i)(?:.*[._+-])?(?:no|do[._-]?not)[._-]?reply(?:[._+-].*)?@.*")
_DAEMONS = ("mailer-daemon", "postmaster")
_UNDELIVERED = re.compile(
    r"(?i)undeliver|delivery (?:status|fail)|failure notice|returned mail|not delivered|mail deliv"
)
_STATUS = re.compile(r"(?im)^(?:Final-Recipient|Status|Diagnostic-Code): .*(?:\n[ \t]+\S.*)*")
_SEARCHED = 200_000


@dataclass(frozen=True, repr=False)
class Arrival:
    sender: str
    """Empty unless `From` has exactly one address."""
    name: str
    envelope: Envelope
    id: str | None
    references: tuple[str, ...]
    """The mails before it, oldest first."""
    recipients: str
    identity: str
    """The same for each copy of a mail, by whatever road it came."""
    is_automatic: bool
    list_headers: str
    """What marks it as a mailing list's or a bulk sender's. Empty if nothing does."""
    authentication: tuple[str, ...]
    """The `Authentication-Results` headers, newest first."""
    bounce: str | None = None
    """Why a mail was not delivered, if this reports that."""
    returned: str = field(default="")
    """The text of a bounce, which has the headers of the mail that failed."""

    @property
    def wants_no_reply(self) -> bool:
        return bool(_NO_REPLY.fullmatch(self.sender))


def read_arrival(data: bytes) -> Arrival:
    try:
        try:
            limits.check_size(len(data))
            message = mime.parse_message(data)
        except UnreadableError:  # It is too large, or encrypted. Its headers still say whose it is.
            message = mime.parse_headers(data[:_SEARCHED])
        if not any(name in message for name in ("From", "Message-ID", "Received")):
            raise UnreadableError("it is not an email; give the raw message, with its headers")
        return _arrival(message)
    except RecursionError:
        raise UnreadableError("its parts are nested too deeply") from None


def _arrival(message: Message) -> Arrival:
    senders = [each for each in getaddresses(_raw(message, "From")) if "@" in each[1]]
    name, sender = senders[0] if len(senders) == 1 else ("", "")
    sender = mime.decoded_words(sender)
    parents = _ids(message, "In-Reply-To")[:1]
    earlier = [each for each in _ids(message, "References") if each not in parents]
    is_bulk = header(message, "Precedence").lower() in ("bulk", "list", "junk")
    lists = [header(message, x) for x in ("List-Id", "List-Post", "List-Unsubscribe")]
    is_report = _is_failure_report(message, sender)
    returned = clean("\n".join(mime.every_text(message))[:_SEARCHED]) if is_report else ""
    return Arrival(
        sender=sender,
        name=mime.decoded_words(name)[:200],
        envelope=envelope_of(message),
        id=next(iter(_ids(message, "Message-ID")), None),
        references=tuple(dict.fromkeys([*earlier, *parents])),
        recipients=" ".join(mime.decoded_words(x) for n in _RECIPIENTS for x in _raw(message, n)),
        identity=_identity(message),
        is_automatic=is_report or is_automatic(message) or header(message, "Return-Path") == "<>",
        list_headers=" ".join(filter(None, [*lists, "bulk" * is_bulk])).lower(),
        authentication=tuple(" ".join(x.split()) for x in _raw(message, "Authentication-Results")),
        bounce=_failure(message, returned) if is_report else None,
        returned=returned,
    )


def _raw(message: Message, name: str) -> list[str]:
    found = (value for key, value in message.raw_items() if key.lower() == name.lower())
    return [" ".join(value[:50_000].split()) for value in found]


def _ids(message: Message, name: str) -> list[str]:
    """Some programs fold a line in the middle of an id, encode it, or leave its brackets out."""
    text = " ".join(_raw(message, name))
    text = "".join((mime.decoded_words(text) if "=?" in text else text).split())
    return _MESSAGE_ID.findall(text if "<" in text or "@" not in text else f"<{text}>")


def _identity(message: Message) -> str:
    """`Message-ID` is not enough: some senders leave it out, and some use one for every mail."""
    digest = hashlib.sha256()
    for name in ("Message-ID", "From", "Date", "In-Reply-To"):
        digest.update(header(message, name).encode(errors="replace") + b"\n")
    if "Message-ID" not in message:
        digest.update(header(message, "Subject").encode(errors="replace"))
    for part in message.walk():
        if not part.is_multipart():
            digest.update(b"".join(mime.bytes_of(part).split()))
    return digest.hexdigest()


def _is_failure_report(message: Message, sender: str) -> bool:
    if message.get_content_type() == "multipart/report":
        return str(message.get_param("report-type", "")).lower() == "delivery-status"
    is_daemon = sender.lower().partition("@")[0] in _DAEMONS or not sender
    said = _UNDELIVERED.search(header(message, "Subject"))
    return "X-Failed-Recipients" in message or bool(is_daemon and said)


def _failure(message: Message, returned: str) -> str | None:
    """`None` for a report that a mail is delayed, or has arrived."""
    actions = re.findall(r"(?im)^Action: *(\w+)", returned)
    if actions and "failed" not in map(str.lower, actions):
        return None
    details = [" ".join(each.split()) for each in _STATUS.findall(returned)[:3]]
    return "\n".join([header(message, "Subject") or "It was not delivered.", *details])
