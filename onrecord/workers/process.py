"""A worker as a process of its own."""

import asyncio
import gc
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.runtime import Runtime
from temporalio.service import RPCError

from onrecord.assessors.base import Assessor
from onrecord.assessors.models import assessor_for
from onrecord.errors import UnavailableError
from onrecord.record.records import Records
from onrecord.settings import Settings
from onrecord.workers.connecting import connect
from onrecord.workers.health import serve_health
from onrecord.workers.hosting import Host
from onrecord.workers.lifetime import once_available, stop_signal
from onrecord.workers.logs import start_logging
from onrecord.workers.metrics import MeteredAssessor, SealTimer, prometheus
from onrecord.workers.polls import channels_polled
from onrecord.workers.readiness import Readiness
from onrecord.workers.schedule import checkpoints_scheduled

logger = logging.getLogger(__name__)


async def run_worker(
    settings: Settings,
    address: str = "127.0.0.1",
    health_port: int | None = None,
    metrics_port: int | None = None,
    extend: Callable[[Host], None] = lambda host: None,
) -> None:
    """`extend` adds the activities that need the client, which this layer cannot import."""
    with _listening(address, metrics_port, "--metrics-port"):
        metrics = prometheus(address, metrics_port) if metrics_port else None
        start_logging(settings.log_format, metrics)
    stopping = stop_signal()
    readiness: Readiness | None = None

    async def is_ready() -> bool:
        return bool(readiness and not stopping.is_set() and all((await readiness.check()).values()))

    with ExitStack() as closing:
        if health_port:
            with _listening(address, health_port, "--health-port"):
                server = await serve_health(address, health_port, is_ready)
            closing.callback(server.close)
        if not (opened := await once_available(lambda: _open(settings), stopping)):
            return
        host, client = opened
        extend(host)

        async def temporal() -> Client:
            return client

        tune_process()
        every = timedelta(minutes=settings.checkpoint_minutes)
        scheduled = checkpoints_scheduled(client, settings.task_queue, every)
        polled = channels_polled(client, settings.task_queue, host.polled)
        async with host.running(), host.worker(client), scheduled, polled:
            logger.info("serving task queue %s", settings.task_queue)
            readiness = Readiness(settings, host.catalog, temporal)
            await stopping.wait()


def tune_process() -> None:
    """For a process that is only a worker, once everything is loaded."""
    # The default pool has six threads on two cores, and the codec's key would queue behind seals.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(48))
    # Otherwise each full collection walks every SDK's modules, and stops all cases while it does.
    gc.collect()
    gc.freeze()
    # Young collections are rare, so old ones must follow them closely: a workflow that has left
    # the cache is a cycle of old objects, and thousands of them would otherwise pile up.
    gc.set_threshold(20_000, 2, 2)


async def _open(settings: Settings) -> tuple[Host, Client]:
    meter = Runtime.default().metric_meter

    def assessors(model: str) -> Assessor:
        return MeteredAssessor(assessor_for(model, settings), model, meter)

    records = await asyncio.to_thread(Records.open, settings)
    client = await connect(settings, records, [SealTimer(meter)])
    try:
        await client.workflow_service.describe_namespace(
            DescribeNamespaceRequest(namespace=client.namespace), timeout=timedelta(seconds=10)
        )
    except RPCError as error:
        raise UnavailableError(
            f'Temporal\'s namespace "{client.namespace}" cannot be used ({error}). '
            "Run `onrecord doctor`."
        ) from None
    return await asyncio.to_thread(Host, settings, records, assessors=assessors), client


@contextmanager
def _listening(address: str, port: int | None, flag: str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, ValueError) as error:  # The last two are the SDK's.
        raise UnavailableError(
            f"The worker cannot listen on {address}, port {port} ({error}). "
            f"Check --host and {flag}."
        ) from None
