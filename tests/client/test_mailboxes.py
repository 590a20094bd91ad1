"""A channel's mailbox, on Dovecot, with mail that travels over SMTP."""

import asyncio
import json
import os
import secrets
import ssl
import sys
from pathlib import Path

import pytest
import trustme

from onrecord.client import Client
from onrecord.client.mailboxes import MailboxPoller
from onrecord.client.mailroom import Taken
from onrecord.errors import UnavailableError
from onrecord.outbound.channels import Channels
from onrecord.settings import Settings
from onrecord.workers.diagnosis import channels as diagnosis
from onrecord.workers.stack.launch import Launch
from onrecord.workers.stack.ports import choose_ports
from tests.support.cases import own_queue, rubric
from tests.support.documents import picture
from tests.support.mail import SUPPORT, letter, parsed, reply, text_of
from tests.support.post_office import DOVECOT, Dovecot, PostOffice
from tests.support.processes import variables
from tests.support.receivers import HttpServer, Reply, until
from tests.support.servers import Server

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not (DOVECOT or os.environ.get("CI")), reason="Dovecot is not installed"),
    pytest.mark.filterwarnings("ignore:Session.login_data is deprecated"),
]

HELP = "It is printed at the top of your invoice."
RUBRIC = rubric({"id": "order", "help": HELP}, "item", "reason", "shop", handoff=True)
TEAM = "team@example.com"

# Once a file of that name exists, it dies with a mail in its case, but neither marked nor counted.
WORKER = """
import os, signal
from onrecord.cli import main
from onrecord.outbound.imap import Folder
from onrecord.workers import process
from tests.support.cases import ScriptedAssessor

mark = Folder.mark

async def die_or_mark(self, number, **how):
    if os.path.exists("die"):
        os.remove("die")
        os.kill(os.getpid(), signal.SIGKILL)
    await mark(self, number, **how)

Folder.mark, process.assessor_for = die_or_mark, lambda model, settings: ScriptedAssessor()
main()
"""


@pytest.fixture
def office(monkeypatch):
    with Dovecot() as mailbox, PostOffice(mailbox) as office:
        monkeypatch.setenv("MAIL_PASSWORD", mailbox.password)
        yield office


class Customer:
    """Their auto-responder answers every mail, though ours ask it not to."""

    def __init__(self, office):
        self.office, self.address = office, f"robin.{secrets.token_hex(4)}@example.org"
        self.automatic = {}

    def write(self, text, subject):
        return self.send(letter(text, subject, self.address))

    def send(self, mail):
        self.office.post(mail)
        return mail

    async def answer_to(self, mail):
        def found():
            arrived = self.office.mail_to(self.address)
            for ours in (each for each in arrived if each["Message-ID"] not in self.automatic):
                away = reply(ours, "shop: I am on holiday", Auto_Submitted="auto-replied")
                self.automatic[ours["Message-ID"]] = self.office.post(away, envelope_from="")
            return [each for each in arrived if each["In-Reply-To"] == mail["Message-ID"]]

        return (await until(found, 180))[-1]


@pytest.mark.timeout(900)
async def test_two_tickets_reach_their_hand_offs_across_a_killed_worker(
    deployment, office, tmp_path
):
    (starts := tmp_path / "returns.json").write_text(RUBRIC.model_dump_json(exclude_defaults=True))
    name = f"mail-{secrets.token_hex(4)}"  # A channel's cursor lasts as long as Temporal does.
    table = office.table("MAIL_PASSWORD", starts=str(starts), to=TEAM)
    settings, robin = own_queue(deployment, channels={name: table}), Customer(office)
    environment = variables(settings) | {"PYTHONPATH": str(Path(__file__).parents[2])}
    with Server(Launch([sys.executable, "-c", WORKER, "worker"], tmp_path, environment)) as worker:
        # The two have one subject, so only their threads tell them apart.
        first = [robin.write(f"item: a {each}", "It is broken") for each in ("kettle", "lamp")]
        kettle, lamp = [await robin.answer_to(each) for each in first]
        assert "1. order?" in text_of(kettle) and "3. shop?" in text_of(kettle)

        (tmp_path / "die").touch()
        under = {"order?": "!asks_meaning: Which number is that?", "reason?": "reason: it leaks"}
        asking = robin.send(reply(kettle, under=under, files={"leak.png": picture()}))
        assert await asyncio.to_thread(worker.process.wait, 180) == -9
        assert office.mailbox.flags(office.filed[-1]) == ""
        stranger = office.post(reply(lamp, "order: X-99", sender="eve@example.net"))
        forged = office.post(reply(lamp, "order: X-98"), envelope_from="eve@example.net")
        numbered = robin.send(reply(lamp, "1. order: B-42\n2. reason: it flickers\n3. shop: York"))
        worker.restart()

        kettle = await robin.answer_to(asking)
        assert HELP in text_of(kettle) and "reason?" not in text_of(kettle)
        rest = robin.send(reply(kettle, under={"order?": "order: A-17", "shop?": "shop: Leeds"}))
        closings = [await robin.answer_to(each) for each in (rest, numbered)]
        assert office.mailbox.flags(stranger) == office.mailbox.flags(forged) == "F"
        robin.send(reply(closings[0], "Any update?"))
        await until(lambda: any("Any update?" in text_of(x) for x in office.mail_to(TEAM)), 180)
        await until(lambda: len(_files(office.mail_to(TEAM), "handoff.json")) == 2, 180)

        ids = [each["case"] for each in _files(closings, "receipt.json")]
        async with await Client.connect(settings) as client:
            assert sorted(await client.cases_of(robin.address)) == sorted(ids)
            cases = [await client.show(each) for each in ids]
            said = [
                [line.text for line in (await client.transcript(id)).lines if line.kind == "answer"]
                for id in ids
            ]
            photos = [each.id for each in cases[0].evidence if each.name == "leak.png"]
            assert [await client.original(ids[0], each) for each in photos] == [picture()]
            for id in ids:
                assert (await client.verify(id)).ok and (await client.replay(id)).ok

    assert [each.outcome for each in cases] == ["complete"] * 2
    assert said == [
        ["It is broken\n\nitem: a kettle", *under.values(), "order: A-17", "shop: Leeds"],
        ["It is broken\n\nitem: a lamp", "order: B-42", "reason: it flickers", "shop: York"],
    ]
    assert [each.kind for each in cases[1].raised] == ["held_mail"] * 2
    handoffs = [json.dumps(each) for each in _files(office.mail_to(TEAM), "handoff.json")]
    assert sorted(("A-17" in x, "B-42" in x) for x in handoffs) == [(False, True), (True, False)]
    # Each mail of theirs had one answer, and neither a machine nor a stranger had any.
    answered = [str(each["In-Reply-To"]) for each in office.mail_to(robin.address)]
    assert sorted(answered) == sorted(x["Message-ID"] for x in (*first, asking, numbered, rest))
    assert len(robin.automatic) == 5 and office.mail_to("eve@example.net") == []


def _files(mails, name):
    parts = (part for each in mails for part in each.iter_attachments())
    return [json.loads(each.get_content()) for each in parts if each.get_filename() == name]


class Reader:
    """Polls for a mailroom that does as each mail's subject says, and lists what it was given."""

    def __init__(self, office, home):
        self.office, self.given, self.cursor, self.unreachable = office, [], None, set()
        settings = Settings(home=home, channels={"mail": office.table("MAIL_PASSWORD")})
        self.channel = Channels.from_settings(settings).declared["mail"]

    def table(self, name):
        return self.channel

    async def take(self, name, data):
        if (subject := str(parsed(data)["Subject"])) in self.unreachable:
            raise UnavailableError("No worker answered.")
        self.given.append(subject)
        if subject == "crashes":
            raise KeyError("private words")
        return Taken(subject if subject in ("held", "ignored", "left") else "taken")

    def deliver(self, *subjects):
        return [self.office.post(letter("Hello", each)) for each in subjects]

    async def poll(self):
        self.given = []
        self.cursor, self.pause = await MailboxPoller(self, "mail").poll(self.cursor, ())
        return self.given


@pytest.fixture
def reader(office, tmp_path):
    return Reader(office, tmp_path)


async def test_a_new_mailbox_gives_only_its_recent_unread_mail(reader, office):
    old, read, _ = reader.deliver("old", "read", "unread")
    folder = office.mailbox.folder / "mail"
    os.utime(folder / "new" / old, (0, 1_500_000_000))
    (folder / "new" / read).rename(folder / "cur" / f"{read}:2,S")
    assert await reader.poll() == ["unread"]

    (read,) = reader.deliver("read by staff first")
    (folder / "new" / read).rename(folder / "cur" / f"{read}:2,S")
    assert await reader.poll() == ["read by staff first"]
    assert await reader.poll() == []

    reader.deliver("during the move")
    await asyncio.to_thread(office.mailbox.renumber)
    assert {"during the move", "old"} & {*await reader.poll()} == {"during the move"}
    assert await reader.poll() == []


async def test_what_needs_a_person_is_flagged_and_holds_up_nothing(reader, office, caplog):
    names = reader.deliver("crashes", "held", "left", "ignored", "taken")
    await reader.poll()
    assert [office.mailbox.flags(each) for each in names] == ["F", "F", "F", "", "S"]
    assert "raised KeyError" in caplog.text and "private words" not in caplog.text

    reader.deliver(*map(str, range(30)))
    assert (len(await reader.poll()), reader.pause) == (25, 0)
    assert await reader.poll() == ["25", "26", "27", "28", "29"]


async def test_mail_keeps_its_order_through_an_outage_but_one_broken_case_stops_no_other(reader):
    reader.deliver("a", "b", "c")
    reader.unreachable = {"b"}
    assert [await reader.poll() for _ in range(3)] == [["a"], [], []]
    reader.unreachable = {"d"}
    reader.deliver("d", "e")
    assert [await reader.poll() for _ in range(7)] == [["b", "c"], [], [], [], [], ["e"], []]
    reader.unreachable = set()
    reader.deliver("f")
    assert [await reader.poll() for _ in range(2)] == [["d", "f"], []]


async def _doctor(home, table):
    finding = await diagnosis.channels(Settings(home=home, channels={"m": table}), has_catalog=True)
    return f"{finding.status} {finding.detail}"


async def test_doctor_says_what_to_correct(office, tmp_path, monkeypatch):
    closed_port = choose_ports(["closed"])["closed"]
    monkeypatch.setenv("WRONG", "wrong")
    wrong, table = {"password": {"env": "WRONG"}}, office.table("MAIL_PASSWORD")
    for keys, imap, words in (
        ({}, {}, "ok Declared correctly: m.\nm: the SMTP server lets us send; INBOX can be read."),
        ({"authserv_id": None}, {}, "without authserv_id"),
        (wrong, {}, "failed m: the login failed (SMTP 535); check username and password"),
        ({"port": closed_port}, {}, "check host, port and security"),
        ({}, wrong, "failed m: the IMAP login failed; check username and password"),
        ({}, {"port": closed_port}, "check imap's host, port and security"),
        ({}, {"folder": "Tickets"}, "no such folder"),
        ({}, {"security": "starttls"}, "STARTTLS"),
        ({"starts": "suport-escalation"}, {}, 'did you mean "support-escalation"'),
        ({"starts": "support-escalation", "rubrics": ["hiring-*"]}, {}, "rubrics leaves out"),
    ):
        assert words in await _doctor(tmp_path, table | keys | {"imap": table["imap"] | imap})
    assert office.messages == []


@pytest.mark.parametrize(("security", "port"), [("tls", "imaps"), ("starttls", "imap")])
async def test_both_servers_take_an_oauth_token_over_verified_tls(
    tmp_path, monkeypatch, security, port
):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (certificate := authority.issue_cert("127.0.0.1")).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("CLIENT_SECRET", "secret")
    with (
        Dovecot(certificate.private_key_and_cert_chain_pem.bytes()) as mailbox,
        PostOffice(mailbox, security=security, tls=context) as office,
        HttpServer() as issuer,
    ):
        for token in ("revoked", mailbox.password):
            issuer.replies.append(Reply(body=json.dumps({"access_token": token}).encode()))
        secret = {"env": "CLIENT_SECRET"}
        oauth = {"token_url": issuer.url, "client_id": "onrecord", "client_secret": secret}
        imap = {"host": "127.0.0.1", "port": mailbox.ports[port], "security": security}
        table = office.table("", password=None, oauth=oauth, imap=imap, username=SUPPORT)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert "the OAuth token was refused" in await _doctor(tmp_path, table)
        assert "lets us send; INBOX can be read" in await _doctor(tmp_path, table)
        assert len(issuer.requests) == 2
        monkeypatch.delenv("SSL_CERT_FILE")
        unverified = await _doctor(tmp_path, table | {"host": None, "outbox": str(tmp_path)})
        assert "the IMAP connection failed (SSLCertVerificationError)" in unverified
