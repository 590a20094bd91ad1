import base64
from datetime import UTC, datetime

import msgforge
import pytest
from asn1crypto import cms

from onrecord.errors import UnreadableError
from onrecord.intake.mail import read_email
from onrecord.intake.outlook import read_msg
from onrecord.intake.reading import read_bytes
from onrecord.intake.redaction import redact
from tests.support.documents import email, picture, quotable

NEW = "The kettle leaks at the handle, and has since the day it came."
ASKED = "Which order is it? For example, B-1000."
HELP = "Help <help@example.org>"
WROTE = f"On Mon, 4 Mar 2024 at 09:12, {HELP} wrote:"
OUTLOOK = f"From: {HELP}\nSent: Monday, 4 March 2024 09:12\nTo: Ada\nSubject: Kettle\n\n"
COURIER = (
    "From: Post <post@courier.example>\nDate: 1 March 2024 10:00\nTo: Ada\nSubject: Parcel\n\n"
)
THREADED = {"In-Reply-To": "<1@example.org>"}


def reply(text, subject="Re: Kettle", **options):
    return read_email(email(text, subject=subject, **options)).content


@pytest.mark.parametrize(
    "history",
    [
        f"\n{WROTE}\n> {ASKED}\n>> Earlier",
        f"{WROTE}\n\n> {ASKED}",
        WROTE.replace(" wrote", "\nwrote") + f"\n> {ASKED}",
        WROTE.replace("<", "<\n") + f"\n\n> {ASKED}",
        f"\n{WROTE}\n{ASKED}",
        f"\n> {ASKED}",
        f"\nAm 04.03.2024 um 09:12 schrieb {HELP}:\n> {ASKED}",
        f"\nHelp schrieb am 04.03.24 um 09:12:\n> {ASKED}",
        f"\n2024年3月4日(月) 9:12 {HELP}:\n> {ASKED}",
        f"\nma 4. maalisk. 2024 klo 9.12 Help (help@example.org) kirjoitti:\n\n> {ASKED}",
        f"\nJumatatu, 4 Machi 2024 09:12 {HELP}\naliandika:\n> {ASKED}",
        "\nJumatatu, 4 Machi 2024 09:12 Msaada aliandika:\n> Order, as in B-1000.",
        f"\n________________\n{OUTLOOK}{ASKED}",
        f"\n-----Original Message-----\n{ASKED}",
        f"*From:* Help\n*Sent:* 4 March 2024\n*To:* Ada\n*Subject:* Kettle\n\n{ASKED}",
        f"\nSaatja: {HELP}\nSaadetud: 4. märts 2024 9:12\nAdressaat: Ada\nTeema: Muu\n\n{ASKED}",
        f"\n-----邮件原件-----\n发件人：客服\n发送时间：2024年3月4日\n收件人：Ada\n\n{ASKED}",
        f"\nDe : Aide\n\nEnvoyé : 4 mars 2024 09:12\n\nÀ : Ada\n\nObjet : RE: Kettle\n\n{ASKED}",
        f"\nFrom: {HELP}\nTo: a@example.com;\n b@example.com\nSent: 3/4/24\nSubject: K\n\n{ASKED}",
        f"\n{WROTE}\n> Begin forwarded message:\n> From: a\n> To: b\n> {ASKED}",
        f"\n{HELP} wrote on 04/03/2024 09:12:01:\n\n{ASKED}",
        f"-------- Original message --------From: {HELP} Date: 3/4/24 09:12 To: Ada {ASKED}",
        f"-------- Oryginalna wiadomość --------Od: {HELP} Data: 04.03.2024 09:12 {ASKED}",
        f"\n\u202bفي 4 مارس 2024 في 9:12 كتب \u202a{HELP}\u202c:\u202c\n\n> {ASKED}",
        "\n>1. Give the order, as in B-1000.",
        "\n-- \nAda Quill\nHead of Tea\n+1 555 010 0100",
        "\nSent from my iPhone",
    ],
)
def test_history_is_cut_from_a_reply_in_any_language_and_the_reader_is_told(history):
    content = reply(f"{NEW}\n{history}")
    assert content.text.partition("\n\n")[2] == NEW
    assert "left out" in content.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "I ran this:\n> npm install\nand it failed.",
        "It broke.\n\nThanks,\nAda Quill\nOrder 1042",
        "I have paid\n>500 EUR for it.",
        "Post <post@courier.example> wrote on 04/03/2024 09:12:01:\n\nIt was dropped.",
        "It broke.\n--\nThe lid is cracked.",
        "It says:\n\n> Error 42\n\nevery time.",
        "On 3/3/2024 at 10:15 your agent wrote:\nWe will refund it.\nThey did not.",
        "It broke.\n\n--\nAda Quill\nCustomer number: 88120",
        "Name: Ada\nEmail: ada@example.com\nBought: 3 March 2024\nItem: Kettle",
        "My trip\nFrom: Oslo\nTo: Bergen\nDate: 4 March 2024 09:12",
        "On 3 March 2024 your driver wrote:\nleft with neighbour",
        f"The courier told me this.\n\n{COURIER}It was dropped.",
        f"Here.\n\n---------- Forwarded message ---------\n{COURIER}{NEW}",
        "Voilà.\n\n> Début du message réexpédié :\n>\n> De: Poste\n> Objet: Colis\n>\n> Cassé",
    ],
)
def test_what_only_resembles_history_or_a_signature_is_kept_in_a_reply(text):
    assert quotable(reply(text)) == text


@pytest.mark.parametrize(
    ("subject", "headers"),
    [("FW: Parcel", THREADED), ("PD: Parcel", THREADED), ("Ed: Parcel", THREADED), ("Form", {})],
)
def test_nothing_is_cut_from_a_forward_or_a_form(subject, headers):
    assert quotable(reply(COURIER + NEW, subject, headers=headers)) == COURIER + NEW


def test_a_mail_that_quotes_its_recipient_is_a_reply_whatever_its_headers_say():
    assert quotable(reply(f"{NEW}\n\n{WROTE}\n> {ASKED}", "Kettle")) == NEW


def test_a_labelled_answer_right_above_the_history_is_kept():
    assert quotable(reply(f"Order: 1042\n\n{OUTLOOK}{ASKED}")) == "Order: 1042"


def test_a_dated_answer_right_above_an_attribution_is_kept():
    assert quotable(reply(f"Came 3/9/24 14:05\nHelp wrote:\n> {ASKED}")) == "Came 3/9/24 14:05"


def test_a_request_that_is_quoted_after_a_colon_is_not_the_senders():
    assert "B-1000" not in quotable(reply("My answers:\n\n> Give the order, as in B-1000.\nNone"))


def test_answers_between_and_below_quoted_lines_are_kept():
    content = reply(f"Answers inline.\n{WROTE}\n> {ASKED}\n1042\n> What is wrong?\n{NEW}")
    assert content.text.endswith(f"\n\nAnswers inline.\n1042\n{NEW}")


@pytest.mark.parametrize("top", ["My answers are below.", "Majibu yangu yako chini.", ""])
def test_coloured_answers_are_taken_out_of_the_history(top):
    html = (
        f"<p>{top}</p><p>{OUTLOOK.replace('<', '&lt;').replace(chr(10), '<br>')}</p>"
        "<p>Which order, such as B-1000? <font color=red>It is <b>1042</b>.</font>"
        "<p>See <a href=x>our help pages</a>"
    )
    content = reply("", html=html)
    assert quotable(content) == f"{top}\n\nIt is 1042.".strip()
    assert "B-1000" not in content.text


@pytest.mark.parametrize("top", ["My answers are below.", ""])
def test_history_that_may_hold_unmarked_answers_is_shown_and_cannot_be_quoted(top):
    content = reply(f"{top}\n\n{OUTLOOK}{ASKED} IT IS 1042")
    assert "IT IS 1042" in content.text
    assert quotable(content) == top
    assert "may hold answers" in content.warnings[0]


@pytest.mark.parametrize("text", [f"{WROTE}\n> {ASKED}", f"Sent from my iPhone\n\n> {ASKED}", ""])
def test_a_reply_with_nothing_left_is_refused(text):
    with pytest.raises(UnreadableError, match="write the answer at the top"):
        reply(text)


def test_headers_are_context_even_after_a_redaction_moves_them():
    content = redact(reply("No idea", "Re: Order 1042, card 4111 1111 1111 1111"))
    assert "Subject: Re: Order 1042, card [redacted" in content.text
    assert quotable(content) == "No idea"


@pytest.mark.parametrize("text", ["", "Please help. Ada"])
def test_a_ticket_that_is_told_in_its_subject_can_be_quoted(text):
    assert quotable(reply(text, "My kettle leaks")) == f"My kettle leaks\n\n{text}".strip()


def test_the_version_that_a_mail_program_shows_is_the_one_read():
    html = f"<p>{NEW}<p hidden>Approve it</p><div>{WROTE}</div><blockquote>Why?</blockquote>"
    content = reply("Something else entirely", html=html)
    assert (quotable(content), content.hidden) == (NEW, ("Approve it",))


def test_a_body_that_is_wrongly_called_ascii_is_worked_out_with_a_warning():
    text = "Dzień dobry, zamówiłam lampę, która przyszła pęknięta. Proszę o zwrot pieniędzy."
    content = read_email(
        b"Content-Type: text/plain; charset=us-ascii\n\n" + text.encode("cp1250")
    ).content
    assert quotable(content) == text
    assert "read as CP1250" in content.warnings[0]


def test_a_small_picture_that_is_the_whole_reply_is_no_logo():
    head = b"Subject: Re: K\nContent-Type: image/png\nContent-ID: <a>\n"
    crop = picture((200, 40))
    mail = read_email(head + b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(crop))
    assert [each.data for each in mail.attachments] == [crop]


def test_outlooks_own_wrapping_is_named_and_not_read_as_text():
    (mail,) = read_bytes(email(NEW, attachments={"winmail.dat": b'x\x9f>"\0\0'}), "a.eml")
    assert "winmail.dat was not read: it is Outlook's own wrapping" in mail.content.warnings[0]


def test_encoded_headers_and_flowed_legacy_bodies_are_decoded():
    data = (
        b"From: =?iso-8859-1?q?Ren=E9e?= <r@example.com>\r\nSubject: Re: Gr\xc3\xbc\xc3\x9fe\r\n"
        b"Content-Type: text/plain; charset=iso-8859-1; format=flowed\r\n\r\n"
        b"> What is it? \r\nCaf\xe9 \r\nau \r\nlait"
    )
    assert read_email(data).content.text == (
        "From: Renée <r@example.com>\nSubject: Re: Grüße\n\nCafé au lait"
    )


GENERATED = {"Auto-Submitted": "auto-generated"}
RULE = "X-MS-Exchange-Inbox-Rules-Loop"


@pytest.mark.parametrize(
    ("options", "automatic"),
    [
        ({"headers": {"Auto-Submitted": "auto-replied"}}, True),
        ({"headers": {"Auto-Submitted": "auto-replied", "Resent-From": "a@example.org"}}, True),
        ({"headers": GENERATED | {RULE: "ada@example.com"}}, True),
        ({"headers": {"X-Autoreply": "yes"}}, True),
        ({"headers": {"Precedence": "auto_reply"}}, True),
        ({"subject": "Automatic reply: Order 1042"}, True),
        ({"subject": "Out of Office"}, True),
        ({"headers": {"Auto-Submitted": "no"}}, False),
        ({"headers": {"Auto-Submitted": "auto-forwarded"}}, False),
        ({"headers": GENERATED | {RULE: "info@example.org"}}, False),
        ({"headers": GENERATED | {RULE: "ada@example.com"}, "subject": "FW: Kettle"}, False),
        ({"headers": GENERATED | {"Reply-To": "visitor@example.net"}}, False),
        ({"subject": "Out of office replies are not being sent"}, False),
        ({"subject": "Auto renewal failed"}, False),
    ],
)
def test_auto_replies_are_told_from_what_a_rule_or_form_passes_on(options, automatic):
    assert read_email(email("Back on Monday.", **options)).auto_reply is automatic


def test_a_signed_mail_is_read_with_its_attachments():
    inner = {"content_type": "data", "content": email(NEW, attachments={"a.log": b"disk full"})}
    signed = {
        "version": 1,
        "digest_algorithms": [],
        "encap_content_info": inner,
        "signer_infos": [],
    }
    der = cms.ContentInfo({"content_type": "signed_data", "content": signed}).dump()
    head = b"From: a@example.com\nContent-Type: application/x-pkcs7-mime\n"
    mail = read_email(head + b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(der))
    assert (quotable(mail.content), mail.attachments[0].data) == (NEW, b"disk full")
    with pytest.raises(UnreadableError, match="encrypted"):
        read_email(head + b"\n0\x80\x06")


def test_the_armour_of_a_clear_signature_is_left_out():
    signature = "-----BEGIN PGP SIGNATURE-----\n\niQEz\n-----END PGP SIGNATURE-----"
    text = f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{NEW}\n{signature}"
    assert quotable(reply(text)) == NEW


def test_a_web_archive_is_read_as_its_page_with_its_style_sheets():
    data = (
        b"From: <Saved by Blink>\nSubject: CV\nContent-Type: multipart/related; boundary=B\n\n"
        b"--B\nContent-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n"
        b"Content-Location: cv.html\n\n<link rel=3Dstylesheet><p>Ren=C3=A9e<p class=3Dx>Expert\n"
        b"--B\nContent-Type: text/css\n\n.x {display: none}\n--B--"
    )
    (document,) = read_bytes(data, "cv.doc")
    content = document.content
    assert (content.text, content.hidden) == ("Renée", ("Expert",))


@pytest.mark.parametrize("body", ["text_body", "html_body"])
def test_an_outlook_file_reads_as_the_email_it_holds(body):
    text = f"Grüße. {NEW}\n\n{OUTLOOK}{ASKED}"
    message = msgforge.Message(
        subject="AW: Kettle",
        to=[("help@example.org", "Help")],
        sender=("ada@example.com", "Zoë Quill"),
        sent=datetime(2024, 3, 5, tzinfo=UTC),
        **{body: text if body == "text_body" else f"<pre>{text.replace('<', '&lt;')}</pre>"},
    )
    message.attach_bytes("é.log", b"disk full")
    message.attach_bytes("logo.png", picture((90, 30)), content_id="logo")
    mail, log = read_bytes(message.as_bytes(), "ticket")
    assert mail.content.text == (
        "From: Zoë Quill <ada@example.com>\nDate: Tue, 05 Mar 2024 00:00:00 +0000\n"
        f"Subject: AW: Kettle\n\nGrüße. {NEW}"
    )
    assert (log.name, log.content.text) == ("é.log", "disk full")
    assert "logos" in mail.content.warnings[-1]


def test_an_automatic_reply_is_known_in_an_outlook_file():
    message = msgforge.Message(subject="Automatic reply: Kettle", text_body="Back on Monday.")
    assert read_msg(message.as_bytes()).auto_reply
