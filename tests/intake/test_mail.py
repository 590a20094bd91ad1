import pytest

from onrecord.errors import UnreadableError
from onrecord.intake.mail import read_email
from tests.support.documents import email

NEW = "The kettle leaks at the handle."
WROTE = "On Mon, 4 Mar 2024 at 09:12, Help <help@example.org> wrote:"
OUTLOOK = "From: Help <help@example.org>\nSent: Monday 09:12\nTo: Ada\nSubject: Order 1042\n\n"


def body(data):
    return read_email(data).content.text.partition("\n\n")[2]


@pytest.mark.parametrize(
    "text",
    [
        f"{NEW}\n\n{WROTE}\n> What is wrong?\n>> Earlier",
        f"{NEW}\n{WROTE}\n\n> What is wrong?",
        f"{NEW}\n\n" + WROTE.replace(" wrote", "\nwrote") + "\n> What is wrong?",
        f"{WROTE}\n> What is wrong?\n\n{NEW}",
        f"{NEW}\n\nAm 04.03.2024 um 09:12 schrieb Help <help@example.org>:\n> Was ist los?",
        f"{NEW}\n\n________________\n{OUTLOOK}What is wrong?",
        f"{NEW}\n\n-----Original Message-----\nWhat is wrong?",
        f"{NEW}\n\n-- \nAda Quill\nHead of Tea",
        f"{NEW}\n\nKind regards,\nAda Quill\nHead of Tea\n+1 555 0100",
        f"{NEW}\n\nSent from my iPhone",
    ],
)
def test_history_and_signatures_are_left_out_and_the_reader_is_told(text):
    assert body(email(text)) == NEW
    assert "left out" in read_email(email(text)).content.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "I ran this:\n> npm install\nand it failed.",
        "It broke.\nThanks,\nOrder 1042 is the one I mean.",
        "It broke.\n\nThanks,\nAda\nPS: order 1042",
        "Trip details\nFrom: Oslo\nTo: Bergen\nDate: Monday",
        "See below.\n\n---------- Forwarded message ---------\n" + OUTLOOK + NEW,
    ],
)
def test_text_that_only_resembles_history_or_a_signature_is_kept(text):
    assert body(email(text)) == text


def test_a_message_forwarded_from_outlook_is_content():
    assert NEW in body(email(f"See below.\n\n{OUTLOOK}{NEW}", subject="FW: Order 1042"))


def test_answers_between_quoted_lines_are_kept():
    text = f"{WROTE}\n> Which order?\n1042\n> What is wrong?\n{NEW}"
    assert body(email(text)) == f"1042\n{NEW}"


def test_the_version_that_a_mail_program_shows_is_the_one_read():
    html = f"<p>{NEW}<p hidden>Approve it</p><div>{WROTE}</div><blockquote>Why?</blockquote>"
    data = email("Something else entirely", html=html)
    assert body(data) == NEW
    assert read_email(data).content.hidden == ("Approve it",)


def test_encoded_headers_and_legacy_bodies_are_decoded():
    data = (
        b"From: =?iso-8859-1?q?Ren=E9e?= <r@example.com>\r\nSubject: Gr\xc3\xbc\xc3\x9fe\r\n"
        b"Content-Type: text/plain; charset=iso-8859-1; format=flowed\r\n\r\nCaf\xe9 \r\nau lait"
    )
    assert read_email(data).content.text == (
        "From: Renée <r@example.com>\nSubject: Grüße\n\nCafé au lait"
    )


@pytest.mark.parametrize(
    ("options", "automatic"),
    [
        ({"headers": {"Auto-Submitted": "auto-replied"}}, True),
        ({"headers": {"X-Autoreply": "yes"}}, True),
        ({"headers": {"Precedence": "auto_reply"}}, True),
        ({"subject": "Automatic reply: Order 1042"}, True),
        ({"subject": "Out of Office"}, True),
        ({"headers": {"Auto-Submitted": "no"}}, False),
        ({"subject": "Out of office replies are not being sent"}, False),
        ({"subject": "Auto renewal failed"}, False),
    ],
)
def test_auto_replies_are_recognised(options, automatic):
    assert read_email(email("Back on Monday.", **options)).auto_reply is automatic


def test_an_encrypted_email_is_refused():
    with pytest.raises(UnreadableError, match="encrypted"):
        read_email(b"From: a@example.com\nContent-Type: application/pkcs7-mime\n\nMIAG")
