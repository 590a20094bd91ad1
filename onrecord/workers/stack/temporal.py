"""The Temporal dev server, or the user's own server in its place."""

from datetime import timedelta
from pathlib import Path

from onrecord.errors import SettingsError
from onrecord.settings import Settings
from onrecord.workers.stack.launch import Launch
from onrecord.workers.stack.ports import LOOPBACK, Ports, listening
from onrecord.workers.stack.programs import TEMPORAL, install
from onrecord.workers.stack.waiting import complete

PORTS = ("grpc", "ui")
NAMESPACE = "default"
RETENTION = timedelta(days=3650)
SEARCH_ATTRIBUTES = ("OnrecordRubric", "OnrecordStatus", "OnrecordOutcome")

DATABASE = "temporal.db"

_TIMEOUT = timedelta(seconds=5)


def launch(folder: Path, ports: Ports) -> Launch:
    """The UI is given no codec endpoint: it would call it with no cookie, and show an error."""
    command = [
        str(install(TEMPORAL)),
        "server",
        "start-dev",
        f"--ip={LOOPBACK}",
        f"--port={ports['grpc']}",
        f"--ui-port={ports['ui']}",
        f"--db-filename={DATABASE}",
        "--sqlite-pragma=journal_mode=WAL",
        "--dynamic-config-value=frontend.enableServerVersionCheck=false",
        # The default rate holds every turn that has an activity at 300 ms.
        "--dynamic-config-value=history.transferProcessorMaxPollRPS=10000",
        *(f"--search-attribute={name}=Keyword" for name in SEARCH_ATTRIBUTES),
    ]
    return Launch(command, folder)


def address(ports: Ports) -> str:
    return f"{LOOPBACK}:{ports['grpc']}"


def ready(ports: Ports) -> bool:
    """Whether the server answers, with our search attributes and retention in place."""
    return listening(ports["grpc"]) and complete(_prepare(address(ports)))


async def _prepare(address: str) -> bool:
    from temporalio.api.namespace.v1 import NamespaceConfig
    from temporalio.api.operatorservice.v1 import ListSearchAttributesRequest
    from temporalio.api.workflowservice.v1 import UpdateNamespaceRequest
    from temporalio.service import ConnectConfig, RPCError, ServiceClient

    config = NamespaceConfig()
    config.workflow_execution_retention_ttl.FromTimedelta(RETENTION)
    try:
        client = await ServiceClient.connect(ConnectConfig(address))
        attributes = await client.operator_service.list_search_attributes(
            ListSearchAttributesRequest(namespace=NAMESPACE), timeout=_TIMEOUT
        )
        if not set(SEARCH_ATTRIBUTES) <= set(attributes.custom_attributes):
            return False
        await client.workflow_service.update_namespace(
            UpdateNamespaceRequest(namespace=NAMESPACE, config=config), timeout=_TIMEOUT
        )
    except (RPCError, RuntimeError):  # The SDK reports a failed connection as a RuntimeError.
        return False
    return True


def prepare_own(settings: Settings) -> None:
    complete(_prepare_own(settings))


async def _prepare_own(settings: Settings) -> None:
    from temporalio.converter import DataConverter
    from temporalio.service import RPCError

    from onrecord.workers import connecting, search_attributes

    try:
        await search_attributes.ensure(await connecting.dial(settings, DataConverter.default))
    except RPCError as error:
        raise SettingsError(
            f'The namespace "{settings.temporal_namespace}" at {settings.temporal_address} cannot '
            f"be used ({error}). Check ONRECORD_TEMPORAL_NAMESPACE. With the embedded store, "
            "the connection has no TLS and no API key."
        ) from None


def polled_since(settings: Settings, time: float) -> bool:
    """Whether a worker has asked for work since that time."""
    return complete(_last_poll(settings)) > time


async def _last_poll(settings: Settings) -> float:
    from temporalio.api.enums.v1 import TaskQueueType
    from temporalio.api.taskqueue.v1 import TaskQueue
    from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
    from temporalio.service import ConnectConfig, RPCError, ServiceClient

    request = DescribeTaskQueueRequest(
        namespace=settings.temporal_namespace or NAMESPACE,
        task_queue=TaskQueue(name=settings.task_queue),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
    )
    try:
        client = await ServiceClient.connect(ConnectConfig(settings.temporal_address or ""))
        queue = await client.workflow_service.describe_task_queue(request, timeout=_TIMEOUT)
    except (RPCError, RuntimeError):
        return 0
    return max(
        (poller.last_access_time.ToNanoseconds() / 1e9 for poller in queue.pollers), default=0
    )
