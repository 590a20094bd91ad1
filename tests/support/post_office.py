"""A fictional firm's mail on loopback: Dovecot holds its mailbox, and aiosmtpd carries its mail."""

import imaplib
import os
import pwd
import secrets
import shutil
import smtplib
import tempfile
import time
from contextlib import suppress
from email.utils import parseaddr
from grp import getgrgid
from pathlib import Path

from onrecord.workers.stack.launch import Launch
from onrecord.workers.stack.ports import LOOPBACK, choose_ports
from tests.support.mail import SUPPORT
from tests.support.receivers import MailServer
from tests.support.servers import Server

DOVECOT = shutil.which("dovecot", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
AUTHSERV_ID = "mx.example.com"

# For Dovecot 2.3. Every process runs as one ordinary user, so none can change its root.
_CONFIGURATION = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:{folder}/mail
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
{tls}
passdb {{
  driver = passwd-file
  args = {folder}/passwords
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {imap}
  }}
  inet_listener imaps {{
    port = {imaps}
  }}
}}
"""


class Dovecot(Server):
    """One mailbox. `password` is also its OAuth token. `certificate` is PEM, with its key."""

    def __init__(self, certificate=None):
        assert DOVECOT, "this needs Dovecot: apt-get install dovecot-imapd"
        # A test's own folder is closed to other users, and too long a path for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="onrecord-dovecot-"))
        self.ports, self.password = choose_ports(["imap", "imaps"]), secrets.token_hex(12)
        self._user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
        self._configure(certificate)
        command = [DOVECOT, "-F", "-c", str(self.folder / "dovecot.conf")]
        if not os.getuid():  # It will not read mail as root.
            ids = (f"--reuid={self._user.pw_uid}", f"--regid={self._user.pw_gid}")
            command = ["setpriv", *ids, "--clear-groups", *command]
        pid = self.folder / "run/master.pid"
        super().__init__(Launch(command, self.folder), self._greets, lambda: pid.unlink(True))

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def deliver(self, data):
        """As a delivery agent does, whether or not Dovecot is running. Returns the mail's name."""
        name = f"{time.time_ns()}.{secrets.token_hex(4)}"
        unfinished = self.folder / "mail/tmp" / name
        unfinished.write_bytes(data)
        self._own(unfinished)
        unfinished.rename(self.folder / "mail/new" / name)
        return name

    def flags(self, name):
        """Maildir's letters: S for seen, and F for flagged."""
        found = (each.name.partition(":2,")[2] for each in self.folder.glob(f"mail/cur/{name}*"))
        return next(found, "")

    def renumber(self):
        """As after a move to another server: every mail has a new number."""
        self.kill()
        time.sleep(1)  # The new UIDVALIDITY is the time in seconds.
        for each in self.folder.glob("mail/dovecot*"):
            each.unlink()
        self.start()

    def _configure(self, certificate):
        tls, ports = "ssl = no", {**self.ports, "imaps": 0}
        if certificate:
            (pem := self.folder / "server.pem").write_bytes(certificate)
            tls, ports = f"ssl_cert = <{pem}\nssl_key = <{pem}", self.ports
        user, group = self._user.pw_name, getgrgid(self._user.pw_gid).gr_name
        text = _CONFIGURATION.format(folder=self.folder, user=user, group=group, tls=tls, **ports)
        (self.folder / "dovecot.conf").write_text(text)
        (self.folder / "passwords").write_text(f"{SUPPORT}:{{PLAIN}}{self.password}\n")
        for name in ("tmp", "new", "cur"):
            (self.folder / "mail" / name).mkdir(parents=True)
        for each in (self.folder, *self.folder.rglob("*")):
            self._own(each)

    def _own(self, path):
        os.chown(path, self._user.pw_uid, self._user.pw_gid)

    def _greets(self):
        with suppress(OSError, imaplib.IMAP4.error):
            imaplib.IMAP4(LOOPBACK, self.ports["imap"], timeout=10).logout()
            return True
        return False


class PostOffice(MailServer):
    """Puts the firm's mail in its mailbox, and keeps everyone else's for `mail_to`."""

    def __init__(self, mailbox, **options):
        super().__init__(login=(SUPPORT, mailbox.password), **options)
        self.mailbox, self.filed = mailbox, []

    def table(self, variable, **keys):
        """The caller puts the mailbox's password in the variable."""
        place = {"host": LOOPBACK, "port": self.mailbox.ports["imap"], "security": "none"}
        usual = {"from": f"Example Support <{SUPPORT}>", "imap": place | {"every": 1}}
        usual |= {"username": SUPPORT, "password": {"env": variable}, "authserv_id": AUTHSERV_ID}
        return super().table(**usual | keys)

    def post(self, message, envelope_from=None):
        """Sends over SMTP as someone outside, and returns the mail's name in the mailbox."""
        sender = parseaddr(message["From"])[1] if envelope_from is None else envelope_from
        with smtplib.SMTP(LOOPBACK, self.port, "example.org", timeout=60) as smtp:
            smtp.sendmail(sender, [parseaddr(message["To"])[1]], message.as_bytes())
        return self.filed[-1]

    def mail_to(self, address):
        """Oldest first. Like most mailboxes, it drops a repeated `Message-ID`."""
        theirs = (each.message for each in self.messages if address in each.recipients)
        return list({str(each["Message-ID"]): each for each in theirs}.values())

    async def handle_RCPT(self, server, session, envelope, address, options):
        if not _is_the_firms(address):
            return await super().handle_RCPT(server, session, envelope, address, options)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if not _is_the_firms(envelope.rcpt_tos[0]):
            return await super().handle_DATA(server, session, envelope)
        self.filed.append(self.mailbox.deliver(stamped(envelope.content, envelope.mail_from)))
        return "250 Delivered"


def stamped(data, envelope_from):
    """With the headers that a receiving server adds. It vouches for the envelope's sender alone."""
    sender = envelope_from.strip("<>")
    results = (
        f"{AUTHSERV_ID}; spf=pass smtp.mailfrom={sender}" if sender else f"{AUTHSERV_ID}; none"
    )
    return f"Return-Path: <{sender}>\r\nAuthentication-Results: {results}\r\n".encode() + data


def _is_the_firms(address):
    user, _, domain = address.partition("@")
    return f"{user.partition('+')[0]}@{domain}" == SUPPORT
