"""A fictional person's mail program."""

import email
import email.policy
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

SUPPORT, ROBIN = "support@example.com", "robin@example.org"
_POLICY = email.policy.SMTP.clone(refold_source="none")


def parsed(data):
    return email.message_from_bytes(data, policy=email.policy.default)


def text_of(message, kind="plain"):
    return message.get_body((kind,)).get_content().replace("\r\n", "\n")


def letter(text, subject="Help", sender=ROBIN, to=SUPPORT, files=(), **headers):
    """A header that is `None` is left out."""
    message = EmailMessage(_POLICY)
    usual = {"From": sender, "To": to, "Subject": subject, "Date": formatdate()}
    given = {name.replace("_", "-"): value for name, value in headers.items()}
    for name, value in (usual | {"Message-ID": make_msgid(domain="example.org")} | given).items():
        if value is not None:
            message.set_raw(name, str(value)) if "<" in value else message.add_header(name, value)
    message.set_content(text)
    for name, data in dict(files).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message


def reply(ours, text="", under=(), sender=None, **fields):
    """As Gmail quotes. `under` has words to write under each line that ends with its key."""
    lines = []
    for line in text_of(ours).splitlines():
        lines.append(f"> {line}".rstrip())
        lines += [words for end, words in dict(under).items() if line.endswith(end)]
    body = f"{text}\n\nOn Mon, 3 Mar 2031 at 09:12, <{SUPPORT}> wrote:\n" + "\n".join(lines)
    thread = {
        "to": str(ours["Reply-To"] or ours["From"]),
        "subject": str(ours["Subject"]),
        "In_Reply_To": str(ours["Message-ID"]).strip(),
        "References": f"{ours['References']} {ours['Message-ID']}".strip(),
    }
    return letter(body.lstrip(), sender=sender or str(ours["To"]), **thread | fields)
