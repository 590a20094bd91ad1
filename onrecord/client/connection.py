"""The connection to Temporal. It is made on first use, since reading a record needs none."""

from dataclasses import dataclass, field
from typing import Any

from temporalio.client import Client as Temporal
from temporalio.client import WorkflowHandle
from temporalio.service import RPCError

from onrecord.errors import UnavailableError
from onrecord.record.records import Records
from onrecord.settings import Settings
from onrecord.workers import connecting


@dataclass
class Connection:
    _settings: Settings
    _records: Records
    _connected: Temporal | None = field(default=None, init=False)

    async def temporal(self) -> Temporal:
        if self._connected is None:
            self._connected = await connecting.connect(self._settings, self._records)
        return self._connected

    async def handle(self, case: str) -> WorkflowHandle[Any, Any]:
        return (await self.temporal()).get_workflow_handle(case)


def unreachable(error: RPCError) -> UnavailableError:
    return UnavailableError(f"Temporal did not answer ({error}). Trying again is safe.")
