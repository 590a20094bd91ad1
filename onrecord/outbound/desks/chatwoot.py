"""Chatwoot, as the agent bot of one inbox. A bot may not list messages, so a user reads."""

import hmac
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import Any, Literal, Self
from urllib.parse import unquote, urlsplit

from pydantic import Field, model_validator

from onrecord.helpdesk import (
    Attachment,
    Changes,
    Comment,
    HelpdeskError,
    PrivateNote,
    PublicReply,
    Ticket,
    Update,
)
from onrecord.outbound.declarations import FromEnv, reveal
from onrecord.outbound.desks.api import Api, Missing, TimedOut, as_text, check_signature
from onrecord.outbound.desks.tables import DeskTable, Site
from onrecord.settings import Settings

_MARK = "onrecord_mark"
_INCOMING, _OUTGOING = 0, 1
_SLOW_POST_SECONDS = 120
_OVERLAP = 120
"""Seconds of activity that are listed twice, since Chatwoot's clock is not ours."""


class ChatwootTable(DeskTable):
    kind: Literal["chatwoot"]
    url: Site = Field(description="write such as https://app.chatwoot.com")
    account: int = Field(description="give the number after /accounts/ in Chatwoot's address")
    inbox: int = Field(description="give the number after /inbox/ in Chatwoot's address")
    bot_token: FromEnv = Field(description="name the variable with the agent bot's access token")
    user_token: FromEnv = Field(description="name the variable with an inbox member's token")
    webhook_secret: FromEnv | None = None

    @model_validator(mode="after")
    def _is_in_chatwoots_terms(self) -> Self:
        self._refuse_odd_changes("open", "pending", "resolved")
        for key, token in (("bot_token", self.bot_token), ("user_token", self.user_token)):
            if not re.fullmatch(r"[!-~]+", reveal(token)):
                raise ValueError(f"{key}: {token.env} must hold one word of ASCII")
        return self

    @property
    def site(self) -> str:
        return f"{self.url}/accounts/{self.account}"

    def connect(self, name: str, settings: Settings) -> "Chatwoot":
        return Chatwoot(self, settings.allow_private_urls)


@dataclass(frozen=True)
class _Token:
    token: FromEnv

    async def headers(self) -> dict[str, str]:
        return {"api_access_token": reveal(self.token)}

    def refused(self, headers: Mapping[str, str]) -> bool:
        return False


class Chatwoot:
    def __init__(self, table: ChatwootTable, allow_private: bool) -> None:
        self._table = table
        self._bot = Api(table.url, _Token(table.bot_token), table.timeout, allow_private)
        self._user = Api(table.url, _Token(table.user_token), table.timeout, allow_private)
        self._account = f"/api/v1/accounts/{table.account}"

    async def changes(self, since: datetime, cursor: str | None) -> Changes:
        """A conversation that moves up the list meanwhile is found the next time."""
        began, oldest = int(time.time()), int(cursor or since.timestamp())
        tickets: dict[str, bool] = {}
        for page in count(1):
            listed = await self._conversations(page)
            recent = [each for each in listed if each["last_activity_at"] >= oldest]
            tickets |= {str(each["id"]): self._is_eligible(each) for each in recent}
            if not listed or len(recent) < len(listed):
                break
        return Changes(dict(reversed(tickets.items())), str(began - _OVERLAP))

    async def read(self, id: str) -> Ticket | None:
        messages: list[Any] = []
        try:
            conversation = await self._user.call("GET", self._path(id))
            while True:
                after = max((each["id"] for each in messages), default=0)
                page = await self._user.call("GET", f"{self._path(id)}/messages", after=after)
                if not (new := [each for each in page["payload"] if each["id"] > after]):
                    break
                messages += new
        except Missing:
            return None
        customer, eligible = conversation["meta"]["sender"], self._is_eligible(conversation)
        mailed = conversation["meta"].get("channel") == "Channel::Email"
        return Ticket(
            id=id,
            comments=[_comment(each, customer, mailed) for each in messages],
            subject=(conversation.get("additional_attributes") or {}).get("mail_subject") or "",
            name=customer.get("name"),
            email=customer.get("email"),
            eligible=eligible,
            finished=conversation["status"] == "resolved",
            parked=eligible and conversation["status"] == "pending",
            own=conversation,
        )

    async def download(self, attachment: Attachment) -> bytes:
        return await self._user.download(attachment.url, signed_in=False)

    async def reply(self, ticket: Ticket, reply: PublicReply) -> None:
        await self._comment(ticket, _message(reply) | {"private": False})

    async def note(self, ticket: Ticket, note: PrivateNote) -> None:
        await self._comment(ticket, _message(note) | {"private": True})

    async def update(self, ticket: Ticket, update: Update) -> None:
        """Attributes and labels are replaced whole. The status is last, since it calls people."""
        now = ticket.own
        if update.fields:
            fields = {
                key: as_text(value) if isinstance(value, dict | list) else value
                for key, value in update.fields.items()
            }
            merged = (now.get("custom_attributes") or {}) | fields
            await self._post(ticket, "custom_attributes", {"custom_attributes": merged})
        if added := [each for each in update.tags if each not in now["labels"]]:
            await self._post(ticket, "labels", {"labels": [*now["labels"], *added]})
        # One call assigns a team or a person, and never both.
        for key, id in (("team_id", update.group), ("assignee_id", update.assignee)):
            if id:
                await self._post(ticket, "assignments", {key: id})
        if update.status not in (None, now["status"]):
            await self._post(ticket, "toggle_status", {"status": update.status})

    def verify(self, headers: Mapping[str, str], body: bytes) -> str | None:
        if (secret := self._table.webhook_secret) is None:
            raise HelpdeskError("the channel has no webhook_secret")
        if not re.fullmatch(r"[0-9]{1,12}", stamp := headers.get("x-chatwoot-timestamp", "")):
            raise HelpdeskError("the request is not signed; bots sign from Chatwoot 4.13")
        digest = hmac.digest(reveal(secret).encode(), f"{stamp}.".encode() + body, "sha256")
        given = headers.get("x-chatwoot-signature", "")
        check_signature(given, f"sha256={digest.hex()}", int(stamp))
        try:
            event = json.loads(body)
            about = event if event["event"].startswith("conversation_") else event["conversation"]
            # A bot may serve other inboxes, and in another account the same number is another's.
            return str(int(about["id"])) if about["inbox_id"] == self._table.inbox else None
        except (ValueError, KeyError, TypeError, AttributeError):
            return None

    async def check(self) -> str:
        table = self._table
        try:
            inboxes = (await self._user.call("GET", f"{self._account}/inboxes"))["payload"]
        except HelpdeskError as error:
            raise HelpdeskError(f"with user_token and account, {error}") from None
        if table.inbox not in (known := [each["id"] for each in inboxes]):
            raise HelpdeskError(
                f"the user of user_token is in no inbox {table.inbox}; add them to it, or set "
                f"inbox to one of {known}"
            )
        bot = await self._user.call("GET", f"{self._account}/inboxes/{table.inbox}/agent_bot")
        if not bot.get("agent_bot"):
            raise HelpdeskError(
                f"inbox {table.inbox} has no bot; connect it in the inbox's settings"
            )
        if table.field_names:
            path = f"{self._account}/custom_attribute_definitions"
            defined = await self._user.call("GET", path, attribute_model=0)
            if absent := sorted({*table.field_names} - {e["attribute_key"] for e in defined}):
                raise HelpdeskError(
                    f'conversations have no custom attribute "{absent[0]}"; correct fields'
                )
        if not (listed := await self._conversations(1)):
            return (
                "Chatwoot's inbox can be read, and bot_token is untried until it has a conversation"
            )
        try:
            await self._bot.call("GET", f"{self._path(listed[0]['id'])}/labels")
        except HelpdeskError as error:
            raise HelpdeskError(f"with bot_token, {error}") from None
        return "Chatwoot's inbox can be read" + (
            "" if table.webhook_secret else ", by polling alone"
        )

    def _is_eligible(self, conversation: Mapping[str, Any]) -> bool:
        is_ours: bool = conversation["inbox_id"] == self._table.inbox
        return is_ours and conversation["status"] != "resolved"

    def _path(self, id: str) -> str:
        return f"{self._account}/conversations/{int(id)}"

    async def _conversations(self, page: int) -> list[Any]:
        """The latest activity comes first."""
        path, inbox = f"{self._account}/conversations", self._table.inbox
        found = await self._user.call("GET", path, inbox_id=inbox, status="all", page=page)
        return list(found["data"]["payload"])

    async def _comment(self, ticket: Ticket, message: Mapping[str, object]) -> None:
        """Chatwoot cannot refuse a repeat, so a slow post must be over before it is looked for."""
        try:
            await self._post(ticket, "messages", message)
        except TimedOut as error:
            wait = max(error.retry_after or 0, _SLOW_POST_SECONDS)
            raise HelpdeskError(str(error), retry_after=wait) from None

    async def _post(self, ticket: Ticket, what: str, body: Mapping[str, object]) -> None:
        await self._bot.call("POST", f"{self._path(ticket.id)}/{what}", body)


def _message(post: PublicReply | PrivateNote) -> dict[str, object]:
    # Not in `source_id`: a message that has one is taken to be delivered already.
    marked = {_MARK: post.mark}
    return {"content": post.text, "message_type": "outgoing", "content_attributes": marked}


def _comment(given: Mapping[str, Any], customer: Mapping[str, Any], mailed: bool) -> Comment:
    sender, about = given.get("sender") or {}, given.get("content_attributes") or {}
    kind, mail = given["message_type"], about.get("email") or {}
    role: Literal["customer", "agent", "other", "automation"] = "automation"
    if about.get("deleted") or about.get("automation_rule_id") or mail.get("auto_reply"):
        pass
    elif kind == _INCOMING:
        # Whoever replies to a conversation's address is filed under its contact.
        writers, known = {e.lower() for e in mail.get("from") or ()}, customer.get("email") or ""
        is_stranger = known and writers and known.lower() not in writers
        role = "customer" if sender.get("id") == customer["id"] and not is_stranger else "other"
        sender = {"name": min(writers)} if is_stranger else sender
    elif kind == _OUTGOING and sender.get("type") == "user" and _MARK not in about:
        role = "agent"
    files = [each["data_url"] for each in given.get("attachments") or () if each.get("data_url")]
    return Comment(
        id=str(given["id"]),
        role=role,
        author=sender.get("name") or "Someone in Chatwoot",
        public=not given["private"],
        text=given.get("content") or "",
        at=datetime.fromtimestamp(given["created_at"], UTC),
        attachments=[Attachment(unquote(urlsplit(e).path.rpartition("/")[2]), e) for e in files],
        mailed=mailed,
        mark=about.get(_MARK) if kind == _OUTGOING else None,
    )
