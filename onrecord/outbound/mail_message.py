"""A notice as a MIME message."""

import hashlib
import json
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from html import escape
from typing import Literal

from pydantic import Field

from onrecord.frozen import Frozen
from onrecord.outbound.mail_table import EmailTable, mailbox
from onrecord.outbound.notices import Notice

# Otherwise a long message id in `References` is folded into encoded words, and threads break.
_POLICY = SMTP.clone(cte_type="7bit", refold_source="none")
_LONGEST_USER = 64
_STYLES = {"text": "", "question": "font-weight:600", "small": "font-size:85%;color:#555"}


class Paragraph(Frozen):
    kind: Literal["text", "question", "small"] = "text"
    text: str
    notes: tuple[str, ...] = ()
    """Lines under a question."""
    link: str | None = None


class Mailing(Notice):
    """A case's notice, with what only mail needs."""

    token: str = Field(repr=False)
    """Leads a reply back to the case."""
    references: tuple[str, ...] = Field(default=(), repr=False)
    """The respondent's thread, ending with the mail that this answers."""
    paragraphs: tuple[Paragraph, ...] = Field(default=(), repr=False)
    language: str = "en"
    receipt: str | None = None

    @property
    def plain(self) -> str:
        lines = ((each.text, *each.notes, each.link) for each in self.paragraphs)
        return "\n\n".join("\n".join(filter(None, each)) for each in lines)

    @property
    def html(self) -> str:
        return _page("\n".join(map(_as_html, self.paragraphs)), self.language)


def stamp(notice_id: str) -> str:
    """The start of a notice's `Message-ID`, by which a reply says which mail it answers."""
    return hashlib.sha256(notice_id.encode()).hexdigest()[:32]


def compose(channel: EmailTable, notice: Notice, recipients: list[Address]) -> EmailMessage:
    sender = mailbox(channel.sender)
    mailing = notice if isinstance(notice, Mailing) else None
    token, theirs = (mailing.token, mailing.references) if mailing else (None, ())

    def message_id(start: str) -> str:
        return f"<{'.'.join(filter(None, (start, token)))}@{sender.domain}>"

    message = EmailMessage(_POLICY)
    message["From"] = sender
    message["To"] = recipients
    if reply_to := _reply_to(channel, token if notice.for_respondent else None):
        message["Reply-To"] = reply_to
    message["Subject"] = notice.subject[:250].replace("=?", "= ?")
    message["Date"] = notice.at
    message.set_raw("Message-ID", message_id(stamp(notice.id)))
    # One thread for each case and audience, so that "reply to all" never joins the two. Its id
    # has the token too, and comes back even where a mail service replaces our `Message-ID`.
    thread = message_id(stamp(f"thread {notice.case} {notice.for_respondent}"))
    references = dict.fromkeys([*theirs[:-1], thread, *theirs[-1:]])
    message.set_raw("References", "\n ".join(references))
    if theirs:
        message.set_raw("In-Reply-To", theirs[-1])
    message["Auto-Submitted"] = "auto-replied" if theirs else "auto-generated"
    message["X-Auto-Response-Suppress"] = "All"
    _fill(message, notice)
    return message


def _reply_to(channel: EmailTable, token: str | None) -> Address | None:
    address = mailbox(channel.reply_to or channel.sender)
    user = f"{address.username}+{token}"
    if token and channel.takes_replies and channel.plus_addressing and len(user) <= _LONGEST_USER:
        return Address(address.display_name, user, address.domain)
    return address if channel.reply_to else None


def _fill(message: EmailMessage, notice: Notice) -> None:
    text, page = _bodies(notice)
    message.set_content(text.encode(errors="replace").decode(), cte="quoted-printable")
    if page:
        page = page.encode(errors="replace").decode()
        message.add_alternative(page, subtype="html", cte="quoted-printable")
    files: dict[str, str] = {}
    if notice.kind in ("handoff", "result") and notice.data:
        files[notice.kind] = json.dumps(notice.data, ensure_ascii=False, indent=2)
    if isinstance(notice, Mailing) and notice.receipt:
        files["receipt"] = notice.receipt
    for name, content in files.items():
        data = content.encode(errors="replace")
        message.add_attachment(data, "application", "json", filename=f"{name}.json")


def _bodies(notice: Notice) -> tuple[str, str | None]:
    if isinstance(notice, Mailing) and notice.paragraphs:
        return notice.plain, notice.html
    if outline := notice.outline:
        text = outline.text().rstrip()
        address = notice.link if notice.link and notice.link not in text else None
        link = [Paragraph(text="The case:", link=address)] if address else []
        page = _page("\n".join([outline.html(), *map(_as_html, link)]), "en")
        return "\n\n".join(filter(None, [text, address])), page
    return f"{notice.text.rstrip()}\n\n{notice.link}" if notice.link else notice.text, None


def _page(body: str, language: str) -> str:
    return (
        f'<!doctype html>\n<html lang="{escape(language)}"><head><meta charset="utf-8"></head>\n'
        f'<body style="font-family:sans-serif;line-height:1.45;max-width:40em">\n{body}\n'
        "</body></html>"
    )


def _as_html(paragraph: Paragraph) -> str:
    """No `<ol>`: mail programs each quote a list in their own way, and answers get lost in it."""
    lines = [escape(paragraph.text).replace("\n", "<br>")]
    lines += (
        f'<span style="font-weight:400;color:#555">{escape(each)}</span>'
        for each in paragraph.notes
    )
    if link := escape(paragraph.link or ""):
        lines.append(f'<a href="{link}" style="word-break:break-all">{link}</a>')
    return f'<p dir="auto" style="{_STYLES[paragraph.kind]}">{"<br>".join(lines)}</p>'
