"""Temporal: the server, the namespace, its retention and search attributes, and a worker."""

import asyncio
from datetime import UTC, datetime, timedelta

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice import v1 as service
from temporalio.client import Client
from temporalio.converter import DataConverter
from temporalio.service import RPCError, RPCStatusCode

from onrecord.settings import Settings
from onrecord.workers import search_attributes as attributes
from onrecord.workers.connecting import dial
from onrecord.workers.diagnosis.findings import Examination, Finding, failed, ok, warning
from onrecord.workers.search_attributes import KEYWORD, NAMES

NEW_RETENTION = timedelta(days=365)
ENOUGH_RETENTION = timedelta(days=30)

_TIMEOUT = timedelta(seconds=15)
# An idle worker polls once a minute, and Temporal lists a dead one for five.
_RECENT = timedelta(minutes=2)

_CONNECTING = (
    "Check that Temporal is running at TEMPORAL_ADDRESS. For TLS or an API key, use Temporal's "
    "own variables (TEMPORAL_API_KEY, TEMPORAL_TLS_*) and leave ONRECORD_TEMPORAL_ADDRESS unset."
)
_ACCESS = "Check TEMPORAL_NAMESPACE, and that these credentials may use that namespace."
_ADDING = (
    "Run `onrecord doctor --fix`. On Temporal Cloud, add each to the namespace yourself, "
    "with the type Keyword."
)


class TemporalChecks:
    _client: Client

    def __init__(self, settings: Settings, fix: bool) -> None:
        self._settings = settings
        self._fix = fix

    async def run(self, exam: Examination) -> None:
        await exam.check("temporal", self._server, _CONNECTING, needs=["settings"])
        await exam.check("namespace", self._namespace, _ACCESS, needs=["temporal"])
        await exam.check("retention", self._retention, _ACCESS, needs=["namespace"])
        await exam.check("search-attributes", self._attributes, _ADDING, needs=["namespace"])
        await exam.check("worker", self._worker, _ACCESS, needs=["namespace"])

    async def _server(self) -> Finding:
        async with asyncio.timeout(_TIMEOUT.total_seconds()):
            self._client = await dial(self._settings, DataConverter.default)
        config = self._client.service_client.config
        is_tls = config.tls or (config.tls is None and config.api_key)
        return ok(f"{config.target_host} answers, {'with' if is_tls else 'without'} TLS.")

    async def _namespace(self) -> Finding:
        name = self._client.namespace
        if await self._has_namespace():
            return ok(f'"{name}" exists.')
        if not self._fix:
            return failed(
                f'There is no namespace "{name}".',
                "Correct TEMPORAL_NAMESPACE, or run `onrecord doctor --fix` to create it.",
            )
        request = service.RegisterNamespaceRequest(namespace=name)
        request.workflow_execution_retention_period.FromTimedelta(NEW_RETENTION)
        await self._client.workflow_service.register_namespace(request, timeout=_TIMEOUT)

        async def known() -> bool:  # Describing it reads the database, and so proves nothing.
            await self._client.count_workflows(rpc_timeout=_TIMEOUT)
            await self._worker()
            return True

        await attributes.spread(known)
        return ok(f'Created "{name}".', fixed=True)

    async def _retention(self) -> Finding:
        kept = (await self._describe()).config.workflow_execution_retention_ttl.ToTimedelta()
        days = kept / timedelta(days=1)
        detail = f"Closed histories are kept for {days:g} day{'' if days == 1 else 's'}."
        if kept >= ENOUGH_RETENTION:
            return ok(detail)
        return warning(
            f"{detail} After that a case is in its record, but not in Temporal's UI.",
            f"temporal operator namespace update --namespace {self._client.namespace} "
            "--retention 90d",
        )

    async def _attributes(self) -> Finding:
        types = await attributes.types(self._client)
        if wrong := [name for name in NAMES if types.get(name, KEYWORD) != KEYWORD]:
            return failed(
                f"Not keywords: {', '.join(wrong)}.",
                "Remove each with `temporal operator search-attribute remove`, then run "
                "`onrecord doctor --fix`.",
            )
        if not (unusable := await attributes.unusable(self._client)):
            return ok(f"{', '.join(NAMES)} can be queried.")
        if not self._fix:
            return failed(f"Missing: {', '.join(unusable)}.", _ADDING)
        await attributes.add(self._client, unusable)
        return ok(f"Added {', '.join(unusable)}.", fixed=True)

    async def _worker(self) -> Finding:
        queue = self._settings.task_queue
        request = service.DescribeTaskQueueRequest(
            namespace=self._client.namespace,
            task_queue=TaskQueue(name=queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
        )
        found = await self._client.workflow_service.describe_task_queue(request, timeout=_TIMEOUT)
        since = datetime.now(UTC) - _RECENT
        count = sum(poller.last_access_time.ToDatetime(UTC) > since for poller in found.pollers)
        polled = f'polled task queue "{queue}" in the last two minutes.'
        if count:
            return ok(f"{count} worker{'' if count == 1 else 's'} {polled}")
        return failed(
            f"No worker {polled}",
            "Run `onrecord worker` with these settings. If one is running, read its log.",
        )

    async def _describe(self) -> service.DescribeNamespaceResponse:
        request = service.DescribeNamespaceRequest(namespace=self._client.namespace)
        return await self._client.workflow_service.describe_namespace(request, timeout=_TIMEOUT)

    async def _has_namespace(self) -> bool:
        try:
            await self._describe()
        except RPCError as error:
            if error.status is not RPCStatusCode.NOT_FOUND:
                raise
            return False
        return True
