"""What the command line and the web server need of a client, beyond its public methods."""

from temporalio.client import Client as Temporal

from onrecord.cases.case_record import CaseRecord
from onrecord.client import Client
from onrecord.policy.state import CaseState


class Internals:
    """Kept off `Client`, because every public name there is a promise to users."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.catalog, self.records, self.lineage = client._catalog, client._records, client._lineage

    async def record(self, case: str) -> CaseRecord:
        return await self._client._read(case)

    async def state(self, case: str) -> CaseState:
        """Unlike the record, this exists before a worker has sealed anything."""
        return await self._client._state(case)

    async def temporal(self) -> Temporal:
        return await self._client._temporal()

    async def web_url(self) -> str:
        return await self._client._web_url()
