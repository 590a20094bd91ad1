"""Zendesk and Chatwoot on loopback, written from their documents and source. All data is fictional.

Both take the same calls from a test, which plays the customer and the agents. They are as strict as
the real ones are said to be, and keep the traps: see docs/channels.md for what is assumed.
"""

import base64
import hmac
import json
import re
import secrets
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from tests.support.receivers import HttpServer, Reply

CUSTOMER, AGENT, STRANGER, SERVICE, RULE = 11, 22, 33, 44, -1
NAMES = {CUSTOMER: "Casey Example", AGENT: "Robin Agent", STRANGER: "Sam Copied", SERVICE: "Bot"}
EMAIL = "casey@example.com"
GROUP = 7
PAGE = 3
"""Far below the real sizes, so that every ticket of any length is paged."""


@dataclass
class Post:
    id: int
    author: int
    text: str
    public: bool
    at: float
    files: dict = field(default_factory=dict)
    custom: dict = field(default_factory=dict)


@dataclass
class Thread:
    id: int
    subject: str
    status: str
    tags: list
    mailed: bool
    inbox: int
    posts: list = field(default_factory=list)
    fields: dict = field(default_factory=dict)
    group: int | None = None
    assignee: int | None = None
    changed: float = 0
    change: int = 0
    listed: bool = True
    """False stands for a list of changes that lags, so that only a webhook tells of the ticket."""


def as_json(body, status=200, **headers):
    return Reply(status, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})


class Imitation(HttpServer):
    def __init__(self):
        super().__init__()
        self.tickets, self.webhooks, self.faults = {}, deque(), []
        self.secret = secrets.token_urlsafe()
        self.elsewhere = None
        """An `HttpServer` that downloads are redirected to."""
        self._numbers, self._lock = count(1), threading.RLock()

    # What people do.

    def open(self, text, *, subject="", tags=(), by=CUSTOMER, age=0, files=(), **how):
        with self._lock:
            how = {"mailed": False, "inbox": 5, **how}
            ticket = Thread(next(self._numbers), subject, self.NEW, list(tags), **how)
            self.tickets[str(ticket.id)] = ticket
            self._add(ticket, by, text, True, dict(files), age=age)
            return str(ticket.id)

    def write(self, id, text, *, by=CUSTOMER, public=True, files=()):
        with self._lock:
            if by == CUSTOMER:
                self.tickets[id].status = self.REOPENED.get(self.status(id), self.status(id))
            self._add(self.tickets[id], by, text, public, dict(files))

    def change(self, id, **changes):
        with self._lock:
            vars(self.tickets[id]).update(changes)
            self._touch(self.tickets[id], None)

    def solve(self, id):
        self.change(id, status=self.SOLVED)

    # What they see.

    def public(self, id):
        return [e.text for e in self.tickets[id].posts if e.author == SERVICE and e.public]

    def notes(self, id):
        return [e.text for e in self.tickets[id].posts if e.author == SERVICE and not e.public]

    def status(self, id):
        return self.tickets[id].status

    # What goes wrong.

    def fail_next(self, call, status, *, times=1, done=False, **headers):
        """`call` is a pattern for "METHOD /path". With `done`, it takes effect even so."""
        self.faults += [(call, Reply(status, b"{}", headers), done)] * times

    def answer(self, request):
        url = urlsplit(request.target)
        call = f"{request.method} {url.path}"
        with self._lock:
            request.at, request.call = time.monotonic(), call
            fault = next((each for each in self.faults if re.search(each[0], call)), None)
            if fault:
                self.faults.remove(fault)
            if not fault or fault[2]:
                reply = self._route(request, call, dict(parse_qsl(url.query)))
            request.status = (reply := fault[1] if fault else reply).status
            return reply

    def _add(self, ticket, author, text, public, files, custom=None, age=0):
        if author == SERVICE:
            private = "\n".join(each.text for each in ticket.posts if not each.public)
            text = re.sub(r"\{\{.*?\}\}", lambda _: private, text)  # The worst placeholder.
        at = time.time() - age
        post = Post(next(self._numbers), author, text, public, at, files, custom or {})
        ticket.posts.append(post)
        self._touch(ticket, post)

    def _touch(self, ticket, post):
        ticket.changed, ticket.change = max(time.time(), ticket.changed), next(self._numbers)
        self.webhooks.append(self.signed(json.dumps(self._event(ticket, post)).encode()))

    def _file_url(self, post, name):
        return f"{self.url}/files/{post.id}/{quote(name)}"

    def _file(self, id, name):
        posts = (post for ticket in self.tickets.values() for post in ticket.posts)
        data = next(each for each in posts if each.id == int(id)).files[unquote(name)]
        if data is None:
            return Reply(404)
        if self.elsewhere:
            self.elsewhere.replies.append(Reply(200, data))
            return Reply(302, b"", {"Location": f"{self.elsewhere.url}/blob?key=1"})
        return Reply(200, data)


def _stamp(at):
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Zendesk(Imitation):
    NEW, SOLVED, REOPENED = "new", "solved", {"pending": "open", "solved": "open"}
    POSTING = "PUT /api/v2/tickets/"
    LISTING = "GET /api/v2/incremental"
    FIELDS = {"order": 101, "plan": 102, "paid": 103, "case": 104}
    _TYPES = {101: "text", 102: "tagger", 103: "decimal", 104: "text"}
    _OPTIONS = [{"name": "Pro", "value": "plan_pro"}, {"name": "Free", "value": "plan_free"}]
    STORED = {"plan": "plan_pro", "paid": 38.5}

    def __init__(self):
        super().__init__()
        self.tokens, self.role = set(), "admin"
        self.variables = {"ZD_SECRET": secrets.token_urlsafe(), "ZD_HOOK": self.secret}

    def table(self, **keys):
        held = {"client_secret": {"env": "ZD_SECRET"}, "webhook_secret": {"env": "ZD_HOOK"}}
        return {"kind": "zendesk", "url": self.url, "client_id": "onrecord", **held, **keys}

    def expire_token(self):
        self.tokens.clear()

    def signed(self, body, at=None):
        stamp = _stamp(at or time.time())
        digest = hmac.digest(self.secret.encode(), stamp.encode() + body, "sha256")
        name = "x-zendesk-webhook-signature"
        return {name: base64.b64encode(digest).decode(), f"{name}-timestamp": stamp}, body

    def _event(self, ticket, post):
        kind = "comment_added" if post else "status_changed"
        return {
            "type": f"zen:event-type:ticket.{kind}",
            "id": secrets.token_hex(16),
            "subject": f"zen:ticket:{ticket.id}",
            "detail": {"id": str(ticket.id), "status": ticket.status.upper(), "tags": None},
            "event": {"comment": {"id": str(post.id), "body": post.text}} if post else {},
        }

    def _route(self, request, call, query):
        if call == "POST /oauth/tokens":
            form = dict(parse_qsl(request.body.decode()))
            wanted = {"grant_type": "client_credentials", "scope": "read tickets:write"}
            wanted |= {"client_id": "onrecord", "client_secret": self.variables["ZD_SECRET"]}
            if form != wanted:
                return as_json({"error": "invalid_client"}, 401)
            self.tokens.add(token := secrets.token_hex())
            return as_json({"access_token": token, "token_type": "bearer", "expires_in": 1800})
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
            return as_json({"error": "invalid_token"}, 401)
        if found := re.fullmatch(r"GET /files/(\d+)/(.+)", call):
            return self._file(*found.groups())
        match call.replace("/api/v2/", "").replace(" ", "/").split("/"):
            case "GET", "users", "me":
                return as_json({"user": {"id": SERVICE, "role": self.role}})
            case "GET", ("users" | "groups"), id if int(id) in (AGENT, GROUP):
                return as_json({})
            case "GET", "ticket_fields", id if kind := self._TYPES.get(int(id)):
                options = {"custom_field_options": self._OPTIONS} if kind == "tagger" else {}
                return as_json({"ticket_field": {"type": kind, "active": True, **options}})
            case "GET", "incremental", "tickets", "cursor":
                return self._export(query)
            case "GET", "tickets", id if id in self.tickets:
                return as_json({"ticket": self._ticket(self.tickets[id])})
            case "GET", "tickets", id, ("comments" | "audits") as what if id in self.tickets:
                return self._page(self.tickets[id], what, query)
            case "PUT", "tickets", id if id in self.tickets:
                return self._put(self.tickets[id], request.json["ticket"])
        return as_json({"error": "RecordNotFound"}, 404)

    def _ticket(self, ticket):
        return {
            "id": ticket.id,
            "subject": ticket.subject or ticket.posts[0].text.partition("\n")[0][:50],
            "status": ticket.status,
            "tags": ticket.tags,
            "requester_id": CUSTOMER,
            "group_id": ticket.group,
            "assignee_id": ticket.assignee,
            "updated_at": _stamp(ticket.changed),
        }

    def _export(self, query):
        if self.role != "admin":
            return as_json({"error": "Forbidden"}, 403)
        start, after = int(query.get("start_time", 0)), int(query.get("cursor", 0))
        if start > time.time() - 60 or not (start or after):
            return as_json({"error": "StartTimeTooRecent"}, 422)
        found = [e for e in self.tickets.values() if e.changed >= start and e.change > after]
        found = sorted((each for each in found if each.listed), key=lambda each: each.change)
        page = found[:PAGE]
        return as_json(
            {
                "tickets": list(map(self._ticket, page)),
                "after_cursor": str(page[-1].change) if page else None,
                "end_of_stream": page == found,
            }
        )

    def _page(self, ticket, what, query):
        first = int(query.get("page[after]", 0))
        posts = ticket.posts[first : first + PAGE]
        meta = {"has_more": first + PAGE < len(ticket.posts), "after_cursor": str(first + PAGE)}
        if what == "audits":
            audits = [{"id": -e.id, "metadata": {"system": {}, "custom": e.custom}} for e in posts]
            return as_json({"audits": audits, "meta": meta})
        comments = [
            {
                "id": each.id,
                "audit_id": -each.id,
                "author_id": each.author,
                "body": each.text,
                "public": each.public,
                "created_at": _stamp(each.at),
                "via": {"channel": "email" if ticket.mailed else "web"},
                "attachments": [
                    {"file_name": name, "content_url": self._file_url(each, name)}
                    for name in each.files
                ],
            }
            for each in posts
        ]
        roles = {AGENT: "agent", SERVICE: "admin"}
        users = [
            {"id": id, "name": NAMES[id], "role": roles.get(id, "end-user")}
            | ({"email": EMAIL} if id == CUSTOMER else {})
            for id in {each.author for each in posts} - {RULE}
        ]
        included = {"users": users} if query.get("include") == "users" else {}
        return as_json({"comments": comments, "meta": meta, **included})

    def _put(self, ticket, given):
        if "safe_update" in given and given["updated_stamp"] != _stamp(ticket.changed):
            return as_json({"error": "UpdateConflict"}, 409)
        fields = {each["id"]: each["value"] for each in given.get("custom_fields", ())}
        comment = given.get("comment")
        if (
            ticket.status == "closed"
            or given.get("group_id", GROUP) != GROUP
            or fields.get(102, "plan_pro") not in ("plan_pro", "plan_free")
            or not isinstance(fields.get(103, 0), int | float)
            or (comment and len(comment["body"].encode()) > 65_535)
        ):
            return as_json({"error": "RecordInvalid"}, 422)
        ticket.fields |= fields
        ticket.status, ticket.tags = (
            given.get("status", ticket.status),
            given.get("tags", ticket.tags),
        )
        ticket.group = given.get("group_id", ticket.group)
        ticket.assignee = given.get("assignee_id", ticket.assignee)
        if comment:
            public = comment.get("public", ticket.posts[0].public)
            self._add(ticket, SERVICE, comment["body"], public, {}, given.get("metadata"))
        else:
            self._touch(ticket, None)
        return as_json({"ticket": self._ticket(ticket)})


class Chatwoot(Imitation):
    NEW, SOLVED, REOPENED = "pending", "resolved", {"resolved": "pending"}
    POSTING = r"POST .*/messages"
    LISTING = r"GET .*/conversations$"
    FIELDS = {"order": "order_number", "plan": "plan", "paid": "paid", "case": "onrecord_case"}
    STORED = {"plan": "Pro", "paid": "38.5 GBP"}

    def __init__(self):
        super().__init__()
        self.variables = {"CW_BOT": secrets.token_hex(), "CW_USER": secrets.token_hex()}
        self.variables["CW_HOOK"] = self.secret
        self.bot = {"id": SERVICE}

    def table(self, **keys):
        held = {"bot_token": {"env": "CW_BOT"}, "user_token": {"env": "CW_USER"}}
        held["webhook_secret"] = {"env": "CW_HOOK"}
        return {"kind": "chatwoot", "url": self.url, "account": 3, "inbox": 5, **held, **keys}

    def expire_token(self):
        """Its tokens last until they are reset, so this is a reset that is soon mended."""
        self.fail_next(".", 401, times=2)

    def signed(self, body, at=None):
        stamp = str(int(at or time.time()))
        digest = hmac.digest(self.secret.encode(), f"{stamp}.".encode() + body, "sha256").hex()
        return {"x-chatwoot-signature": f"sha256={digest}", "x-chatwoot-timestamp": stamp}, body

    def _event(self, ticket, post):
        about = {"id": ticket.id, "inbox_id": ticket.inbox, "status": ticket.status}
        if post is None:
            return {"event": "conversation_status_changed", **about}
        return {
            "event": "message_created",
            "id": post.id,
            "content": post.text,
            "conversation": about,
        }

    def _route(self, request, call, query):
        if found := re.fullmatch(r"GET /files/(\d+)/(.+)", call):
            return self._file(*found.groups())
        token = request.headers.get("api_access_token")
        is_bot, is_user = token == self.variables["CW_BOT"], token == self.variables["CW_USER"]
        words = call.replace("/api/v1/accounts/3/", "").replace(" ", "/").split("/")
        is_for_bots = words[0] == "POST" or words[-1] == "labels"
        if not (is_user or (is_bot and is_for_bots)) or "accounts" in words:
            return as_json({"error": "Access to this endpoint is not authorized"}, 401)
        match words:
            case "GET", "inboxes":
                return as_json({"payload": [{"id": 5}]})
            case "GET", "inboxes", "5", "agent_bot":
                return as_json({"agent_bot": self.bot})
            case "GET", "custom_attribute_definitions":
                return as_json([{"attribute_key": each} for each in self.FIELDS.values()])
            case "GET", "conversations":
                return self._list(query)
            case "GET", "conversations", id if id in self.tickets:
                return as_json(self._conversation(self.tickets[id]))
            case "GET", "conversations", id, "labels" if id in self.tickets:
                return as_json({"payload": self.tickets[id].tags})
            case "GET", "conversations", id, "messages" if id in self.tickets:
                ticket = self.tickets[id]
                later = [each for each in ticket.posts if each.id > int(query.get("after", 0))]
                posts = later[:PAGE] if "after" in query else later[-PAGE:]
                return as_json({"payload": [self._message(ticket, each) for each in posts]})
            case "POST", "conversations", id, what if id in self.tickets:
                return self._post(
                    self.tickets[id], what, request.json, SERVICE if is_bot else AGENT
                )
        return as_json({"error": "Resource could not be found"}, 404)

    def _list(self, query):
        found = [
            each
            for each in sorted(self.tickets.values(), key=lambda each: -each.changed)
            if each.listed
            and query.get("status", "open") in ("all", each.status)
            and int(query.get("inbox_id", each.inbox)) == each.inbox
        ]
        page = found[(int(query["page"]) - 1) * PAGE :][:PAGE]
        return as_json({"data": {"payload": list(map(self._conversation, page))}})

    def _conversation(self, ticket):
        sender = {"id": CUSTOMER, "name": NAMES[CUSTOMER], "email": EMAIL}
        channel = "Channel::Email" if ticket.mailed else "Channel::WebWidget"
        return {
            "id": ticket.id,
            "inbox_id": ticket.inbox,
            "status": ticket.status,
            "labels": ticket.tags,
            "custom_attributes": ticket.fields,
            "additional_attributes": {"mail_subject": ticket.subject} if ticket.subject else {},
            "last_activity_at": int(ticket.changed),
            "meta": {"sender": sender, "channel": channel},
        }

    def _message(self, ticket, post):
        kind = {CUSTOMER: 0, STRANGER: 0, RULE: 3}.get(post.author, 1)
        who = CUSTOMER if post.author == STRANGER else post.author
        types = {CUSTOMER: "contact", AGENT: "user", SERVICE: "agent_bot"}
        sender = {"sender": {"id": who, "name": NAMES[who], "type": types[who]}} if kind < 3 else {}
        mail = {"email": {"from": ["sam@example.org"]}} if post.author == STRANGER else {}
        files = [{"data_url": self._file_url(post, name)} for name in post.files]
        return {
            "id": post.id,
            "content": post.text or None,
            "message_type": kind,
            "private": not post.public,
            "created_at": int(post.at),
            "content_attributes": post.custom | mail,
            **sender,
            **({"attachments": files} if files else {}),
        }

    def _post(self, ticket, what, given, author):
        match what:
            case "messages" if "source_id" not in given and len(given["content"]) <= 150_000:
                public, custom = not given.get("private"), given.get("content_attributes")
                self._add(ticket, author, given["content"], public, {}, custom)
                return as_json(self._message(ticket, ticket.posts[-1]))
            case "labels":
                ticket.tags = given["labels"]
            case "custom_attributes":
                ticket.fields = given["custom_attributes"]
            case "assignments" if "assignee_id" in given:
                ticket.assignee = given["assignee_id"]
            case "assignments" if given["team_id"] == GROUP:
                ticket.group = GROUP
            case "toggle_status":
                ticket.status = given["status"]
            case _:
                return as_json({"error": "It cannot be processed"}, 422)
        self._touch(ticket, None)
        return as_json({})
