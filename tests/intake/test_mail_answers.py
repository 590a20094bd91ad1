"""Replies as mail programs write them, to a mail of three questions. All of it is fictional."""

import textwrap
from email.message import EmailMessage

import pytest

from onrecord.intake.arrivals import read_arrival
from onrecord.intake.mail import read_uncut
from onrecord.intake.mail_answers import ANYTHING, Asked, Sent, find_answers
from onrecord.intake.replies import Envelope
from onrecord.intake.sender_checks import fails_authentication

ORDER = "Which order is this about? You’ll find its number in the mail that confirmed it."
WHY = "It lets us find your parcel, for example A-00."
END = "Reply to this email in your own words."
SENT = Sent(
    questions=[
        Asked("q1", ORDER, (WHY,)),
        Asked("q2", "Is it still in its box?", ("(Yes / No)",), answers=("No, I binned it",)),
        Asked("q3", "When did it arrive?"),
    ],
    numbered=["q1", "q2", "q3"],
    passages=[f"Thank you for writing to {ANYTHING}.", "Sorry that something is not working."],
    endings=[END, "Your private page:"],
)
ENVELOPE = Envelope("Re: Kettle", "support@example.com", True)
GMAIL = "On Mon, 3 Mar 2031 at 09:12, Example <support@example.com> wrote:"
OUTLOOK = (
    "________________________________\nFrom: Example <support@example.com>\n"
    "Sent: 03 March 2031 09:12\nTo: Robin <robin@example.org>\nSubject: Re: Kettle\n"
)
ALL = {"q1": "A-17", "q2": "Yes", "q3": "Last Tuesday"}


def ours(one="", two="", three=""):
    return (
        "Thank you for writing to Example Ltd.\n\nSorry that something is not working.\n\n"
        f"1. {ORDER}\n{WHY}{one}\n\n2. Is it still in its box?\n(Yes / No){two}\n\n"
        f"3. When did it arrive?{three}\n\n{END}\n\nYour private page:\nhttps://example.com/r/abc"
    )


def quoted(text, width=200):
    """A line that starts with ! is the sender's own."""
    lines = [x for line in text.split("\n") for x in textwrap.wrap(line, width) or [""]]
    return "\n".join(x[1:] if x.startswith("!") else f"> {x}" for x in lines)


BETWEEN = ours("\n!A-17", "\n!Yes", "\n!Last Tuesday")
INSIDE = ours(" A-17", "\nYes", " Last Tuesday")


@pytest.mark.parametrize(
    ("body", "general", "answers"),
    [
        (f"It is A-17.\n\n{GMAIL}\n{quoted(ours())}", "It is A-17.", {}),
        (f"{GMAIL}\n{quoted(ours())}\n\nIt is A-17.", "It is A-17.", {}),
        (f"It is A-17.\n\nSent from my iPhone\n\n{OUTLOOK}\n{ours()}", "It is A-17.", {}),
        (f"It is A-17.\n\n{ours()}", "It is A-17.", {}),
        (f"{GMAIL}\n{quoted(BETWEEN)}", "", ALL),
        (f"Hi!\n\n{GMAIL}\n{quoted(BETWEEN, 30)}\n\n--\nRobin Example", "Hi!", ALL),
        (f"See below.\n\n{GMAIL}\n{quoted(INSIDE)}", "See below.", ALL),
        (f"Answers in red.\n\n{OUTLOOK}\n{INSIDE}", "Answers in red.", ALL),
        (f"{OUTLOOK}\n{INSIDE.replace('’', chr(39))}", "", ALL),
        (f"{OUTLOOK}\n{ours().replace('(Yes / No)', '(Yes)')}", "", {"q2": "(Yes)"}),
        ("> 3. When did it arrive?\nLast Tuesday\n\n--\nRobin", "", {"q3": "Last Tuesday"}),
        ("> *3. When did it arrive?*\n\nLast Tuesday", "", {"q3": "Last Tuesday"}),
        (f"When did it arrive? Today\n\n{GMAIL}\n{quoted(ours())}", "", {"q3": "Today"}),
        (f"Hi\n1) A-17\n2. Yes\n3 - Last Tuesday\n\n{OUTLOOK}\n{ours()}", "Hi", ALL),
        ("1. Fill\n2. Boil\n3. Pour\n4. Leak", "1. Fill\n2. Boil\n3. Pour\n4. Leak", {}),
        (f"Hello?\n\n{GMAIL}\n> 1. {ORDER}\n> It lets us find your\n> [...]", "Hello?", {}),
        (f"Also…\n\n{GMAIL}\n{quoted(ours(two=chr(10) + 'No, I binned it'))}", "Also…", {}),
        (f"{GMAIL}\n{quoted(ours())}", "", {}),
    ],
)
def test_their_words_are_found_and_ours_are_never_among_them(body, general, answers):
    assert find_answers(body, ENVELOPE, SENT) == (general, answers)


def raw(text="Hello", subtype="plain", charset="utf-8", **headers):
    mail = EmailMessage()
    for name, value in ({"From": "Robin <robin@example.org>", "Subject": "Hi"} | headers).items():
        mail[name.replace("_", "-")] = value
    mail.set_content(text, subtype=subtype, charset=charset)
    return mail.as_bytes()


@pytest.mark.parametrize("charset", ["utf-8", "windows-1252"])
def test_answers_typed_into_the_quote_of_an_html_mail_are_found(charset):
    page = (
        f"<div>{GMAIL.replace('<', '&lt;')}</div><blockquote><p><b>1. {ORDER}</b><br>{WHY}</p>"
        "</blockquote><div>A-17</div><blockquote><p>2. Is it still in its box?<br>(Yes / No)&nbsp;"
        "<font color=red>Yes</font></p><p>3. When did it arrive?</p><p>Last Tuesday</p>"
        f"<p>{END}</p></blockquote>"
    )
    text = read_uncut(raw(page, "html", charset)).content.text.removeprefix("Email")
    assert find_answers(text.strip(), ENVELOPE, SENT) == ("", ALL)


def test_a_copy_that_came_by_another_road_is_the_same_mail_and_a_reused_id_is_not():
    mail = raw(Message_ID="<1@example.org>")
    copy = b"Received: by mx.example.com\r\n" + mail.replace(b"\n", b"\r\n")
    other = raw("Goodbye", Message_ID="<1@example.org>")
    first, second, third = (read_arrival(each).identity for each in (mail, copy, other))
    assert first == second != third


def test_a_sender_cannot_hide_behind_a_name_or_a_second_address():
    assert (
        read_arrival(raw(From='"robin@example.org" <eve@example.net>')).sender == "eve@example.net"
    )
    assert read_arrival(raw(From="robin@example.org, eve@example.net")).sender == ""


@pytest.mark.parametrize(
    ("headers", "server", "fails"),
    [
        ([], None, False),
        (["mx.example.com; spf=pass; dmarc=fail header.from=example.org"], None, True),
        (["spf=pass (sender IP is 192.0.2.1);dmarc=none;compauth=fail reason=001"], None, True),
        (["mx.example.com; spf=fail; dkim=pass header.d=example.org"], None, False),
        (["mx.example.com; dmarc=fail", "mx.example.com; dmarc=pass"], "mx.example.com", True),
        (["mx.example.com 1; dkim=pass header.i=@example.org"], "MX.example.com", False),
        (["mx.example.com; spf=pass smtp.mailfrom=eve@badexample.org"], "mx.example.com", True),
        (["mx.example.com; spf=none (a; dmarc=pass)"], "mx.example.com", True),
        (["mx.example.net; dmarc=pass"], "mx.example.com", True),
    ],
)
def test_only_our_own_server_can_vouch_for_a_sender(headers, server, fails):
    assert fails_authentication(headers, "robin@example.org", server) is fails
