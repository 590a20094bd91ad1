"""The messages that Temporal holds for a case, whether or not a worker has sealed them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from onrecord.client.connection import Connection
from onrecord.client.retrying import Ended, persistently
from onrecord.policy.events import Received
from onrecord.policy.messages import Message
from onrecord.workflows.interface import Run


class Arrival(NamedTuple):
    message: Message
    at: datetime
    admitted: bool
    """False if it is as its sender gave it: unchecked, and bound to no question."""


@dataclass
class Histories:
    _connection: Connection

    async def arrivals(self, case: str) -> list[Arrival]:
        """Those of the latest run, in order. It needs no worker."""
        handle = await self._connection.handle(case)
        decode = (await self._connection.temporal()).data_converter.decode
        try:
            history = await persistently(handle.fetch_history)
        except Ended:
            return []
        found: list[Arrival] = []
        for event in history.events:
            at = event.event_time.ToDatetime(UTC)
            update = event.workflow_execution_update_accepted_event_attributes.accepted_request
            signal = event.workflow_execution_signaled_event_attributes
            if given := event.workflow_execution_started_event_attributes.input.payloads:
                (run,) = await decode(given, [Run])
                carried = (each.message for each in run.unsealed if isinstance(each, Received))
                found += (Arrival(each, at, True) for each in (*carried, *run.inbox))
            elif update.input.name == "send" or signal.signal_name == "leave":
                (message,) = await decode(
                    update.input.args.payloads or signal.input.payloads, [Message]
                )
                found.append(Arrival(message, at, False))
        return found
