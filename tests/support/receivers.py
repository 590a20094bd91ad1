"""Real servers on loopback that receive what onrecord sends, and fail on demand.

Each runs in its own thread, so it serves sync tests, async tests and other processes alike:

    with WebhookReceiver() as hook, MailServer() as mail:
        os.environ["HOOK_SECRET"] = hook.secret
        channels = {"hook": hook.table("HOOK_SECRET"), "mail": mail.table(to=["team@example.com"])}
        hook.fail(503, times=2)
        ...
        await until(lambda: hook.of("handoff") and mail.messages)
"""

import asyncio
import base64
import email
import email.policy
import json
import secrets
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.smtp import SMTP, AuthResult
from standardwebhooks import Webhook, WebhookVerificationError


def new_secret():
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


async def until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "what the test waited for never came"
        await asyncio.sleep(0.02)
    return result


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]
    """Names are in lower case."""
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def id(self):
        return self.headers["webhook-id"]


@dataclass
class Reply:
    status: int | None = 200
    """`None` hangs up without answering."""
    body: object = b"ok"
    """Bytes, or an iterable of bytes to stream."""
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0


class HttpServer:
    """Keeps every request in `requests`, and answers from `replies`, then with 200."""

    def __init__(self):
        self.requests = []
        self.replies = deque()
        self._closing = threading.Event()

    def fail(self, status=503, *, times=1, headers=None):
        self.replies.extend([Reply(status, b"no", headers or {})] * times)

    def answer(self, request):
        return self.replies.popleft() if self.replies else Reply()

    def __enter__(self):
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(self.command, self.path, headers, body)
                owner.requests.append(request)
                reply = owner.answer(request)
                if owner._closing.wait(reply.delay) or reply.status is None:
                    return
                try:
                    self.send_response(reply.status)
                    for name, value in reply.headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    for chunk in [reply.body] if isinstance(reply.body, bytes) else reply.body:
                        self.wfile.write(chunk)
                except ConnectionError:
                    pass  # The client gave up, as some tests intend.

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()


class WebhookReceiver(HttpServer):
    """Answers 401 to a bad signature. `accepted` keeps repeats, so a test can see duplicates."""

    def __init__(self, secret=None):
        super().__init__()
        self.secret = secret or new_secret()
        self.accepted = []

    def table(self, variable, **keys):
        """A `[channels]` table. The caller puts `secret` in the variable."""
        return {"kind": "webhook", "url": self.url, "secret": {"env": variable}, **keys}

    def lose_acknowledgement(self, times=1):
        """Accept the next delivery, then hang up, so that the sender cannot know."""
        self.fail(None, times=times)

    def of(self, kind):
        return [request for request in self.accepted if request.json["type"] == f"onrecord.{kind}"]

    def answer(self, request):
        try:
            Webhook(self.secret).verify(request.body, request.headers)
        except WebhookVerificationError:
            return Reply(401)
        reply = super().answer(request)
        if reply.status is None or reply.status < 300:
            self.accepted.append(request)
        return reply


@dataclass
class Mail:
    sender: str
    recipients: list[str]
    """From the envelope, which is what decides who gets the message."""
    raw: bytes
    encrypted: bool

    @cached_property
    def message(self):
        return email.message_from_bytes(self.raw, policy=email.policy.default)

    @property
    def text(self):
        return self.message.get_body(("plain",)).get_content().replace("\r\n", "\n")


class MailServer:
    """`tls` is a server's SSL context, for the `security` "starttls" or "tls"."""

    def __init__(self, *, security="none", tls=None, login=None):
        self.messages = []
        self.attempts = 0
        self.refuse = {}
        """Addresses to refuse, each with its SMTP code."""
        self.delay = 0
        self.hang_up_on_quit = False
        self._failures = deque()
        self._security, self._tls, self._login = security, tls, login

    def table(self, **keys):
        place = {"host": "127.0.0.1", "port": self.port, "security": self._security}
        return {"kind": "email", **place, "from": "onrecord@example.com", **keys}

    def fail(self, code=451, *, times=1):
        self._failures.extend([code] * times)

    def lose_acknowledgement(self, times=1):
        """Accept the next message, then hang up, so that the sender cannot know."""
        self.fail(None, times=times)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self._login and not session.authenticated:
            return "530 Log in first"
        if address in self.refuse:
            return f"{self.refuse[address]} No mail for {address}"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.attempts += 1
        await asyncio.sleep(self.delay)
        code = self._failures.popleft() if self._failures else 250
        if code in (250, None):
            encrypted = server.transport.get_extra_info("ssl_object") is not None
            mail = Mail(envelope.mail_from, envelope.rcpt_tos, envelope.content, encrypted)
            self.messages.append(mail)
        if code is None:
            server.transport.abort()
        return f"{code or 250} Message for {envelope.rcpt_tos[0]}"

    async def handle_QUIT(self, server, session, envelope):
        if self.hang_up_on_quit:
            server.transport.abort()
        return "221 Bye"

    def _authenticate(self, server, session, envelope, mechanism, given):
        matches = (given.login.decode(), given.password.decode()) == self._login
        return AuthResult(success=matches, handled=False)

    async def auth_XOAUTH2(self, server, arguments):
        """The login's password stands for the token."""
        expected = "user={}\x01auth=Bearer {}\x01\x01".format(*self._login or ("", ""))
        return AuthResult(
            success=base64.b64decode(arguments[1]).decode() == expected, handled=False
        )

    def _session(self):
        return SMTP(
            self,
            hostname="localhost",
            enable_SMTPUTF8=True,
            tls_context=self._tls if self._security == "starttls" else None,
            authenticator=self._authenticate,
            auth_require_tls=self._security == "starttls",
        )

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        tls = self._tls if self._security == "tls" else None
        server = await self._loop.create_server(self._session, "127.0.0.1", 0, ssl=tls)
        self.port = server.sockets[0].getsockname()[1]
        ready.set()
        await self._stop.wait()
        server.close()

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(ready)], daemon=True)
        self._thread.start()
        assert ready.wait(30), "the SMTP server did not start"
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
