import json
import ssl

import pytest
import trustme

from onrecord.outbound.notices import FOR_RESPONDENT, FOR_STAFF
from tests.support.notices import channels, failure, notice
from tests.support.receivers import MailServer

TEAM = ["ana@example.com", "bo@example.com"]
CUSTOMER = "private@example.org"

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")


@pytest.fixture
def mail():
    with MailServer() as mail:
        yield mail


@pytest.fixture
def send(mail, tmp_path):
    def send(notice, server=mail, **keys):
        return channels(tmp_path, c=server.table(to=TEAM, **keys)).send("c", notice)

    return send


@pytest.fixture
def tls(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


@pytest.mark.parametrize("kind", FOR_RESPONDENT + FOR_STAFF)
async def test_staff_and_respondent_never_get_each_others_mail(mail, send, kind):
    assert await send(notice(kind, recipient=CUSTOMER, data={"note": "internal"})) == "sent"
    [received] = mail.messages
    if kind in ("question", "reminder", "message"):
        assert received.recipients == [CUSTOMER]
        assert not received.message.is_multipart() and b"internal" not in received.raw
    else:
        assert received.recipients == TEAM
        assert CUSTOMER.encode() not in received.raw


async def test_a_respondent_with_no_address_is_skipped(mail, send):
    assert await send(notice("question")) == "skipped"
    assert mail.attempts == 0


async def test_a_hand_off_arrives_whole_with_its_link_and_json(mail, send):
    text = "# Größe 🙂\n.\n" + "long " * 500 + "line"
    handoff = notice(
        subject="Größe " * 20 + "🙂", text=text, link="https://x.example", data={"a": 1}
    )
    await send(handoff, **{"from": '"Help, Desk" <desk@example.com>', "reply_to": "r@example.com"})
    [received] = mail.messages
    message = received.message
    assert received.text == f"{text}\n\nhttps://x.example\n"
    assert (message["Subject"], message["Reply-To"]) == (handoff.subject, "r@example.com")
    assert message["From"].addresses[0].display_name == "Help, Desk"
    assert [json.loads(part.get_content()) for part in message.iter_attachments()] == [{"a": 1}]


async def test_mail_tells_auto_responders_not_to_reply(mail, send):
    await send(notice("question", recipient=CUSTOMER))
    message = mail.messages[0].message
    assert message["Auto-Submitted"] == "auto-generated"
    assert message["X-Auto-Response-Suppress"] == "All"


async def test_a_repeated_send_has_the_same_message_id(mail, send):
    mail.lose_acknowledgement()
    assert (await failure(send(notice()))).retryable
    await send(notice())
    await send(notice(id="notice-2"))
    first, repeat, other = (received.message for received in mail.messages)
    assert first["Message-ID"] == repeat["Message-ID"] != other["Message-ID"]
    assert first["References"] == other["References"]


async def test_a_failed_goodbye_is_not_a_failed_send(mail, send):
    mail.hang_up_on_quit = True
    assert await send(notice()) == "sent"


@pytest.mark.parametrize(
    "subject",
    ["Hi\r\nBcc: x@example.net", "Hi\u2028Bcc: x", "=?utf-8?q?Hi=0D=0ABcc:_x@example.net?="],
)
async def test_a_subject_cannot_add_a_header(mail, send, subject):
    await send(notice(subject=subject))
    [received] = mail.messages
    assert received.message["Bcc"] is None and "Bcc" in received.message["Subject"]
    assert received.recipients == TEAM


@pytest.mark.parametrize(
    "recipient",
    [
        "a@example.org, b@example.net",
        "a@example.org\r\nBcc: b@example.net",
        "Name\nBcc: b <a@example.org>",
        "team: a@example.org;",
        "=?utf-8?q?x=0A?= <a@example.org>",
        "nobody",
    ],
)
async def test_a_respondents_address_must_be_exactly_one(mail, send, recipient):
    assert not (await failure(send(notice("question", recipient=recipient)))).retryable
    assert mail.attempts == 0


@pytest.mark.parametrize(
    ("written", "delivered"),
    [
        ("Zoë O'Neil <z.o'neil+x@example.org>", "z.o'neil+x@example.org"),
        ("zoe@bücher.example", "zoe@xn--bcher-kva.example"),
        ("zoe@straße.example", "zoe@xn--strae-oqa.example"),
        ("zoë@example.org", "zoë@example.org"),
    ],
)
async def test_unusual_addresses_are_delivered(mail, send, written, delivered):
    await send(notice("question", recipient=written))
    assert mail.messages[0].recipients == [delivered]


@pytest.mark.parametrize(("code", "retryable"), [(451, True), (550, False)])
async def test_refusals_are_classified_and_quote_no_address(
    mail, send, everything_in, code, retryable
):
    mail.fail(code)
    at_data = await failure(send(notice("question", recipient=CUSTOMER)))
    mail.refuse[CUSTOMER] = code
    at_recipient = await failure(send(notice("question", recipient=CUSTOMER)))
    for error in (at_data, at_recipient):
        assert error.retryable == retryable
        assert "private" not in everything_in(error)


async def test_one_dead_staff_address_is_reported_and_blocks_nobody(mail, send):
    mail.refuse[TEAM[0]] = 550
    error = await failure(send(notice()))
    assert not error.retryable and "1 of the 2" in str(error)
    assert mail.messages[0].recipients == TEAM[1:]


async def test_a_slow_or_absent_server_is_retryable(mail, send, closed_port):
    mail.delay = 60
    assert (await failure(send(notice(), timeout=0.1))).retryable
    assert (await failure(send(notice(), port=closed_port))).retryable


@pytest.mark.parametrize("security", ["starttls", "tls"])
async def test_mail_is_encrypted_and_logged_in(send, tls, monkeypatch, security):
    login = {"username": "desk", "password": {"env": "PASSWORD"}}
    with MailServer(security=security, tls=tls, login=("desk", "right")) as server:
        monkeypatch.setenv("PASSWORD", "wrong")
        error = await failure(send(notice(), server, **login))
        assert not error.retryable and "login failed" in str(error)
        monkeypatch.setenv("PASSWORD", "right")
        await send(notice(), server, **login)
        assert [received.encrypted for received in server.messages] == [True]


async def test_mail_is_not_sent_in_the_clear_or_to_an_untrusted_server(mail, send, tls, tmp_path):
    assert "does not offer STARTTLS; check port" in str(
        await failure(send(notice(), security="starttls"))
    )
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    with MailServer(security="starttls", tls=tls) as untrusted:
        assert "SSLCertVerificationError" in str(await failure(send(notice(), untrusted)))
    assert mail.attempts == untrusted.attempts == 0
