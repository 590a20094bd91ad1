"""Everything that a Temporal worker needs to run cases: ours, or one of the user's own."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import lru_cache, partial, wraps
from typing import Any

from temporalio import activity
from temporalio.client import Client
from temporalio.worker import PollerBehaviorSimpleMaximum, UnsandboxedWorkflowRunner, Worker
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from onrecord.activities import payloads
from onrecord.activities.announcing import Announcements
from onrecord.activities.archive import Archive
from onrecord.activities.checkpoints import Authority, Checkpoints
from onrecord.activities.delivery import Deliveries
from onrecord.activities.models import Models
from onrecord.activities.removing import Remover
from onrecord.activities.sealing import Sealer
from onrecord.activities.tools import Tools
from onrecord.assessors.base import Assessor
from onrecord.assessors.models import assessor_for
from onrecord.build import build
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.catalog.catalog import Catalog
from onrecord.extras import release
from onrecord.outbound.channels import Channels
from onrecord.outbound.tools import PythonTool, Toolbox
from onrecord.record.records import Records
from onrecord.settings import Settings
from onrecord.workers import stack
from onrecord.workers.indexing import Indexer
from onrecord.workers.links import notice_link
from onrecord.workflows.announce import AnnounceWorkflow
from onrecord.workflows.archive import ArchiveWorkflow
from onrecord.workflows.case import CASE_WORKFLOWS
from onrecord.workflows.checkpoint import CheckpointWorkflow, PublishWorkflow
from onrecord.workflows.poll import PollWorkflow
from onrecord.workflows.remove import RemoveWorkflow
from onrecord.workflows.send import SendWorkflow

WORKFLOWS = (
    *CASE_WORKFLOWS.values(),
    SendWorkflow,
    AnnounceWorkflow,
    CheckpointWorkflow,
    PublishWorkflow,
    ArchiveWorkflow,
    RemoveWorkflow,
    PollWorkflow,
)
# Without one, the SDK makes its own by hashing every loaded module, which takes seconds.
BUILD_ID = f"onrecord-{release()}"

# A rubric with a value compiles its pattern when it is decoded, and `regex` then imports itself.
SHARED_MODULES = ("onrecord", "regex")


def workflow_runner() -> SandboxedWorkflowRunner:
    """Our modules are deterministic, and sharing them makes a cached case a fifth of the size."""
    return SandboxedWorkflowRunner(
        restrictions=SandboxRestrictions.default.with_passthrough_modules(*SHARED_MODULES)
    )


def _as_activity(name: str, function: Callable[[Any], Awaitable[Any]]) -> Callable[..., Any]:
    @wraps(function)  # Temporal decodes the argument by its annotation.
    async def call(given: Any) -> Any:
        return await function(given)

    return activity.defn(name=name)(call)


async def _own_client() -> Client:
    return activity.client()


class Host:
    """The activities, wired to one deployment's store, catalog, models, tools and channels."""

    def __init__(
        self,
        settings: Settings,
        records: Records,
        *,
        tools: Mapping[str, PythonTool] | None = None,
        assessors: Callable[[str], Assessor] | None = None,
    ) -> None:
        """`assessors` makes the assessor for a model's name, which is then kept."""
        self.settings, self.records = settings, records
        self.polled: tuple[str, ...] = ()
        """The channels that it reads. `client.polling.add_polling` names them."""
        self._casebook = casebook = Casebook(records)
        self.catalog = Catalog.open(settings)
        self.catalog.unlock(records)
        assessors = lru_cache(16)(assessors or partial(assessor_for, settings=settings))
        channels = Channels.from_settings(settings)
        indexer = Indexer(self.catalog.index)
        models = Models(casebook, assessors)
        calls = Tools(casebook, Toolbox.from_settings(settings, tools), settings.redact)
        deliveries = Deliveries(casebook, channels, indexer.now, self._link)
        authority = Authority.from_settings(settings)
        checkpoints = Checkpoints(records, self.catalog.index, channels, authority)
        build()  # Read now, before an upgrade can change the files under us.
        of_a_case: dict[str, Callable[[Any], Awaitable[Any]]] = {
            payloads.SEAL: Sealer(casebook, assessors, channels, indexer.now, indexer.soon).seal,
            payloads.ASSESS: models.assess,
            payloads.SELECT: models.select,
            payloads.SURVEY: calls.survey,
            payloads.CALL_TOOL: calls.call_tool,
        }
        self.activities: list[Callable[..., Any]] = [
            *(
                _as_activity(payloads.for_policy(name, version), function)
                for name, function in of_a_case.items()
                for version in CASE_WORKFLOWS
            ),
            deliveries.route,
            deliveries.deliver,
            Remover(
                casebook, self.catalog.index, _own_client, lambda: stack.scrub(settings)
            ).remove,
            Announcements(records).find,
            Archive(casebook, self.catalog.index.note).archive,
            checkpoints.write,
            checkpoints.stamp,
            checkpoints.send,
        ]

    def worker(self, client: Client) -> Worker:
        limit = self.settings.requests_per_minute
        return Worker(
            client,
            task_queue=self.settings.task_queue,
            workflows=WORKFLOWS,
            activities=self.activities,
            # Only our own workflows run here, and the sandbox would let their modules through
            # anyway. It costs a tenth of a worker's time. Replay and the plugin still use it.
            workflow_runner=UnsandboxedWorkflowRunner(),
            build_id=BUILD_ID,
            # With more, a backlog's tasks time out behind each other's seals, and are done again.
            # With fewer, a burst outlasts the sticky timeout, and each case replays its history.
            max_concurrent_workflow_tasks=64,
            # This bounds memory. A case that has dropped out replays a short history.
            max_cached_workflows=500,
            # How long an idle case waits for a worker that has died, before another takes it.
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
            # A frozen worker takes a task with each poll that it has open, and each must time out.
            # With the default of five, it could spend all of an assessment's attempts that way.
            activity_task_poller_behavior=PollerBehaviorSimpleMaximum(2),
            # The server enforces this across workers, but not on activities that start eagerly.
            max_task_queue_activities_per_second=limit and limit / 60,
            disable_eager_activity_execution=limit is not None,
            # By default a beat is held until 80% of its timeout, which a busy worker then misses.
            max_heartbeat_throttle_interval=timedelta(seconds=2),
            graceful_shutdown_timeout=timedelta(seconds=20),
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Drops idle cases from memory, so that an erased one does not linger there."""

        async def sweep() -> None:
            while True:
                await asyncio.sleep(30)
                self._casebook.forget()

        sweeping = asyncio.create_task(sweep())
        try:
            yield
        finally:
            sweeping.cancel()

    def _link(self, record: CaseRecord, for_respondent: bool) -> str | None:
        site = self.settings.web_url
        if for_respondent:
            return notice_link(self.catalog, self._casebook.records, site, record)
        return site and f"{site.rstrip('/')}/cases/{record.case}"
