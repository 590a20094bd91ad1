"""Reads the channels that bring messages in. It is the client's, since it opens cases."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from temporalio import activity

from onrecord import extras
from onrecord.activities.liveness import heartbeating
from onrecord.activities.poll_payloads import POLL, Polled, Polling
from onrecord.client.mailboxes import MailboxPoller
from onrecord.client.reads import Read
from onrecord.client.services import Services
from onrecord.client.ticket_polling import TicketPoller
from onrecord.client.tickets import Tickets
from onrecord.errors import UnavailableError
from onrecord.outbound.channels import Channels
from onrecord.outbound.mail_table import EmailTable
from onrecord.outbound.notices import SendError
from onrecord.settings import Settings
from onrecord.workers.hosting import Host


class Poller(Protocol):
    async def poll(self, cursor: str | None, hints: Sequence[str]) -> Read:
        """Takes in what has come since `cursor`, which is `None` the first time.

        It must be safe to repeat, and to run beside itself: a crash loses the new cursor, and a
        worker that was given up on may still be reading. Raise `SendError` if the channel fails.
        """


def pollers(settings: Settings, services: Services) -> dict[str, Poller]:
    """By the name of the channel."""
    channels = Channels.from_settings(settings)
    found: dict[str, Poller] = {}
    for name, desk in channels.desks.items():
        tickets = Tickets(settings, services, desk, partial(channels.serves, name))
        found[name] = TicketPoller(desk, tickets)
    for name, table in channels.declared.items():
        if isinstance(table, EmailTable) and table.imap:
            extras.require("mail")
            found[name] = MailboxPoller(services.mailroom, name)
    return found


@dataclass(frozen=True)
class Polls:
    _pollers: Mapping[str, Poller]

    @activity.defn(name=POLL)
    async def poll(self, polling: Polling) -> Polled:
        if (poller := self._pollers.get(polling.channel)) is None:
            return Polled(cursor=polling.cursor, pause=0, undeclared=True)
        async with heartbeating():
            try:
                read = await poller.poll(polling.cursor, polling.hints)
            except (SendError, UnavailableError) as error:
                activity.logger.warning('channel "%s" was not read: %s', polling.channel, error)
                asked = error.retry_after if isinstance(error, SendError) else None
                return Polled(cursor=polling.cursor, pause=asked or 0, problem=str(error))
        return Polled(cursor=read.cursor, pause=read.pause)


def add_polling(host: Host) -> None:
    """Makes a host read its channels. The layer of workers cannot import the client itself."""
    services = Services(host.settings, host.records, host.catalog, False, lambda warning: None)
    found = pollers(host.settings, services)
    poll: Callable[..., Any] = Polls(found).poll
    host.activities.append(poll)
    host.polled = tuple(found)
