"""Zendesk Support, through its ticketing API."""

import base64
import hmac
import json
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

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
from onrecord.outbound.declarations import FromEnv, Value, reveal
from onrecord.outbound.desks.api import Api, Missing, as_text, check_signature
from onrecord.outbound.desks.tables import DeskTable, Moment, Site, Tags
from onrecord.outbound.oauth import OAuthTable, Tokens
from onrecord.settings import Settings

_MARK = "onrecord_mark"
_FINISHED = ("solved", "closed", "deleted")
_STAFF = ("agent", "admin")
_EXPORT = "/api/v2/incremental/tickets/cursor"
_EXPORT_LAG = 90
"""Seconds. The export refuses to begin within the last minute."""


class ZendeskTable(DeskTable):
    kind: Literal["zendesk"]
    url: Site = Field(description="write https://YOURS.zendesk.com")
    client_id: Value = Field(description="give the identifier of a confidential OAuth client")
    client_secret: FromEnv = Field(description='write { env = "NAME" }')
    webhook_secret: FromEnv | None = None
    only_tags: Tags = ()
    only_groups: tuple[int, ...] = ()

    @model_validator(mode="after")
    def _is_in_zendesks_terms(self) -> Self:
        self._refuse_odd_changes("open", "pending", "hold", "solved")
        if not all(each.isdecimal() for each in self.field_names):
            raise ValueError("fields, case_fields: give each field's ID, which is a number")
        return self

    @property
    def site(self) -> str:
        return self.url

    def connect(self, name: str, settings: Settings) -> "Zendesk":
        return Zendesk(self, settings.allow_private_urls)

    def usual_status(self, moment: Moment) -> str | None:
        return "pending" if moment == "question" else super().usual_status(moment)


class _Bearer:
    def __init__(self, table: ZendeskTable) -> None:
        client = OAuthTable(
            token_url=f"{table.url}/oauth/tokens",
            client_id=table.client_id,
            client_secret=table.client_secret,
            scope="read tickets:write",
        )
        self._tokens = Tokens(client, table.timeout)

    async def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {await self._tokens.get()}"}

    def refused(self, headers: Mapping[str, str]) -> bool:
        self._tokens.drop(headers["Authorization"].removeprefix("Bearer "))
        return True


class Zendesk:
    def __init__(self, table: ZendeskTable, allow_private: bool) -> None:
        self._table = table
        self._api = Api(table.url, _Bearer(table), table.timeout, allow_private)

    async def changes(self, since: datetime, cursor: str | None) -> Changes:
        start = int(min(since.timestamp(), time.time() - _EXPORT_LAG))
        place: dict[str, str | int] = {"cursor": cursor} if cursor else {"start_time": start}
        page = await self._api.call("GET", _EXPORT, per_page=200, **place)
        tickets = {str(each["id"]): self._is_eligible(each) for each in page["tickets"]}
        return Changes(tickets, page["after_cursor"] or cursor or "", not page["end_of_stream"])

    async def read(self, id: str) -> Ticket | None:
        path = f"/api/v2/tickets/{int(id)}"
        try:
            # The ticket first, so that its stamp is never newer than the comments that are read.
            ticket = (await self._api.call("GET", path))["ticket"]
            listed = await self._pages(f"{path}/comments", include="users")
            comments, requester = listed["comments"], ticket["requester_id"]
            # A ticket's first comment is never ours, so a new ticket costs one call fewer.
            audits = (await self._pages(f"{path}/audits"))["audits"] if comments[1:] else []
        except Missing:
            return None
        users = {each["id"]: each for each in listed["users"]}
        marks = {each["id"]: _mark_of(each) for each in audits}
        customer = users.get(requester, {})
        return Ticket(
            id=id,
            comments=[_comment(e, users, requester, marks.get(e["audit_id"])) for e in comments],
            subject=ticket.get("subject") or "",
            name=customer.get("name"),
            email=customer.get("email"),
            eligible=self._is_eligible(ticket),
            finished=ticket["status"] in _FINISHED,
            own=ticket,
        )

    async def download(self, attachment: Attachment) -> bytes:
        await self._api.call("GET", "/api/v2/users/me")  # It renews a token that has expired.
        return await self._api.download(attachment.url, signed_in=True)

    # `public` is always sent: without it, a comment is as public as the ticket's first.

    async def reply(self, ticket: Ticket, reply: PublicReply) -> None:
        comment = {"body": reply.text, "public": True}
        await self._write(ticket, {"comment": comment, "metadata": {_MARK: reply.mark}})

    async def note(self, ticket: Ticket, note: PrivateNote) -> None:
        comment = {"body": note.text, "public": False}
        await self._write(ticket, {"comment": comment, "metadata": {_MARK: note.mark}})

    async def update(self, ticket: Ticket, update: Update) -> None:
        tags = list(dict.fromkeys([*(ticket.own["tags"] or ()), *update.tags]))
        fields = [
            {"id": int(id), "value": _fitted(await self._field(id), value)}
            for id, value in update.fields.items()
        ]
        wanted = {
            "status": update.status,
            "tags": tags,
            "group_id": update.group,
            "assignee_id": update.assignee,
            "custom_fields": fields,
        }
        if changes := {k: new for k, new in wanted.items() if new and new != ticket.own.get(k)}:
            await self._write(ticket, changes)

    def verify(self, headers: Mapping[str, str], body: bytes) -> str | None:
        if (secret := self._table.webhook_secret) is None:
            raise HelpdeskError("the channel has no webhook_secret")
        stamp = headers.get("x-zendesk-webhook-signature-timestamp", "")
        try:
            signed_at = datetime.fromisoformat(stamp).timestamp()
        except ValueError:
            raise HelpdeskError("the request is not signed") from None
        digest = hmac.digest(reveal(secret).encode(), stamp.encode() + body, "sha256")
        given = headers.get("x-zendesk-webhook-signature", "")
        check_signature(given, base64.b64encode(digest).decode(), signed_at)
        try:
            event = json.loads(body)
            # The first is what a trigger is told to send, and the second an event's envelope.
            id = str(event.get("ticket") or event["subject"].removeprefix("zen:ticket:"))
        except (ValueError, KeyError, AttributeError):
            return None
        return id if id.isdecimal() else None

    async def check(self) -> str:
        user = (await self._api.call("GET", "/api/v2/users/me"))["user"]
        if user["role"] != "admin":
            raise HelpdeskError(
                "the OAuth client's user is not an admin, and only an admin may list the tickets "
                "that have changed; make the client as a service user who is one"
            )
        await self.changes(datetime.now(UTC), None)
        for id in self._table.field_names:
            if not (await self._field(id)).get("active", True):
                raise HelpdeskError(f"the ticket field {id} is deactivated; activate it")
        for moment, change in self._table.on.items():
            for key, kind in (("group", "groups"), ("assignee", "users")):
                if number := getattr(change, key):
                    await self._found(f"{kind}/{number}", f"{key} {number}; correct on.{moment}")
        hook = "" if self._table.webhook_secret else ", by polling alone"
        return f"Zendesk's tickets can be read{hook}"

    def _is_eligible(self, ticket: Mapping[str, Any]) -> bool:
        tags, groups = self._table.only_tags, self._table.only_groups
        return (
            ticket["status"] not in _FINISHED
            and (not tags or not set(tags).isdisjoint(ticket.get("tags") or ()))
            and (not groups or ticket.get("group_id") in groups)
        )

    async def _write(self, ticket: Ticket, changes: Mapping[str, object]) -> None:
        guard = {"safe_update": True, "updated_stamp": ticket.own["updated_at"]}
        await self._api.call(
            "PUT", f"/api/v2/tickets/{ticket.id}", {"ticket": {**changes, **guard}}
        )

    async def _pages(self, path: str, **query: str | int) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {"comments": [], "audits": [], "users": []}
        query["page[size]"] = 100
        while True:
            page = await self._api.call("GET", path, **query)
            for key, items in found.items():
                items += page.get(key, ())
            if not page["meta"]["has_more"]:
                return found
            query["page[after]"] = page["meta"]["after_cursor"]

    async def _field(self, id: str) -> Any:
        found = await self._found(f"ticket_fields/{id}", f"ticket field {id}; correct fields")
        return found["ticket_field"]

    async def _found(self, path: str, what: str) -> Any:
        try:
            return await self._api.call("GET", f"/api/v2/{path}")
        except Missing:
            raise HelpdeskError(f"Zendesk has no {what}", retryable=False) from None


def _mark_of(audit: Mapping[str, Any]) -> str | None:
    mark = ((audit.get("metadata") or {}).get("custom") or {}).get(_MARK)
    return mark if isinstance(mark, str) else None


def _comment(
    given: Mapping[str, Any], users: Mapping[int, Any], requester: int, mark: str | None
) -> Comment:
    id, channel = given["author_id"], (given.get("via") or {}).get("channel")
    author = users.get(id, {})
    role: Literal["customer", "agent", "other", "automation"] = "other"
    if mark or id < 0 or channel == "rule":  # Zendesk's own user is -1.
        role = "automation"
    elif id == requester:
        role = "customer"
    elif author.get("role") in _STAFF:
        role = "agent"
    files = [each for each in given.get("attachments") or () if not each.get("deleted")]
    return Comment(
        id=str(given["id"]),
        role=role,
        author=author.get("name") or f"Zendesk user {id}",
        public=given["public"],
        text=given.get("body") or "",
        at=datetime.fromisoformat(given["created_at"]),
        attachments=[Attachment(each["file_name"], each["content_url"]) for each in files],
        mailed=channel == "email",
        mark=mark,
    )


def _fitted(field: Mapping[str, Any], value: JsonValue) -> JsonValue:
    """A drop-down takes the tag of an option, where a rubric has the option's name."""
    tags = {e["name"].casefold(): e["value"] for e in field.get("custom_field_options") or ()}

    def tag(choice: JsonValue) -> JsonValue:
        found: JsonValue = tags.get(as_text(choice).casefold(), as_text(choice))
        return found

    match field["type"]:
        case "tagger":
            return tag(value)
        case "multiselect":
            return [tag(each) for each in (value if isinstance(value, list) else [value])]
        case "integer" | "decimal" | "checkbox":
            return value["amount"] if isinstance(value, dict) else value
        case _:
            return as_text(value)
