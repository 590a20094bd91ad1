"""Adds onrecord's workflows and activities to a Temporal worker of the user's own."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

from temporalio import activity
from temporalio.contrib.pydantic import PydanticPayloadConverter
from temporalio.converter import DataConverter, DefaultPayloadConverter
from temporalio.exceptions import ApplicationError
from temporalio.plugin import SimplePlugin
from temporalio.service import RPCError
from temporalio.worker import Worker, WorkflowRunner
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner

from onrecord.client import Client
from onrecord.client import terms as checking
from onrecord.client.inputs import Input, Text
from onrecord.client.polling import add_polling
from onrecord.client.services import Services
from onrecord.errors import ErasedError, InputError, RefusedError, SettingsError
from onrecord.outbound.tools import PythonTool
from onrecord.settings import Settings
from onrecord.workers import search_attributes
from onrecord.workers.codec import data_converter
from onrecord.workers.hosting import SHARED_MODULES, WORKFLOWS, Host, workflow_runner
from onrecord.workers.polls import channels_polled
from onrecord.workers.schedule import checkpoints_scheduled
from onrecord.workflows.interface import PREPARE, NewCase, Run

logger = logging.getLogger(__name__)


@dataclass
class _Preparing:
    _services: Services

    @activity.defn(name=PREPARE)
    async def prepare(self, new: NewCase) -> Run:
        services = self._services
        try:
            fields = new.model_dump(include={"mode", "subject", "email", "variant", "context"})
            terms = await services.resolver.terms(new.rubric, new.model, key=new.key, **fields)
            terms = terms.model_copy(update={"policy": min(terms.policy, new.policy)})
            if await asyncio.to_thread(services.records.exists, terms.case):
                raise RefusedError(
                    f"that key already names {terms.case}, and an id is never reused"
                )
            given: list[Input] = [*new.evidence, *map(Text, new.notes)]
            evidence = await services.submissions.retrieve(given)
            run = await asyncio.to_thread(services.launcher.prepare, terms, evidence)
            return checking.within_payload_limit(run)
        except (InputError, RefusedError, ErasedError) as error:
            kind = type(error).__name__
            raise ApplicationError(str(error), type=kind, non_retryable=True) from None


class Plugin(SimplePlugin):
    """Give it to Temporal's `Client.connect`, and every worker of that client can run cases."""

    settings: Settings
    """Filled in for the embedded stack, so `settings.temporal_address` is where to connect."""
    _polled: tuple[str, ...] = ()

    @classmethod
    async def load(
        cls, settings: Settings | None = None, *, tools: Mapping[str, PythonTool] | None = None
    ) -> Self:
        client = await Client.connect(settings)
        records = client.services.records
        host = await asyncio.to_thread(Host, client.settings, records, tools=tools)
        add_polling(host)

        def converter(theirs: DataConverter | None) -> DataConverter:
            theirs = theirs or DataConverter.default
            if theirs.payload_converter_class not in _COMPATIBLE:
                raise SettingsError(
                    "onrecord needs Temporal's default or Pydantic payload converter; "
                    "give it a client and a worker of its own"
                )
            ours = data_converter(records, others=theirs.payload_codec)
            return replace(
                theirs,
                payload_converter_class=ours.payload_converter_class,
                payload_codec=ours.payload_codec,
                failure_converter_class=ours.failure_converter_class,
            )

        plugin = cls(
            "onrecord",
            data_converter=converter,
            workflows=WORKFLOWS,
            activities=[*host.activities, _Preparing(client.services).prepare],
            workflow_runner=_share_our_modules,
            run_context=host.running,
        )
        plugin.settings, plugin._polled = client.settings, host.polled
        return plugin

    async def run_worker(self, worker: Worker, next: Callable[[Worker], Awaitable[None]]) -> None:
        _warn_if_elsewhere(self.settings, worker)
        try:
            await search_attributes.ensure(worker.client)
        except RPCError as error:  # The worker's own workflows must not wait for this.
            logger.warning("onrecord's search attributes could not be checked: %s", error)
        every = timedelta(minutes=self.settings.checkpoint_minutes)
        async with (
            checkpoints_scheduled(worker.client, worker.task_queue, every),
            channels_polled(worker.client, worker.task_queue, self._polled),
        ):
            await super().run_worker(worker, next)


_COMPATIBLE = (DefaultPayloadConverter, PydanticPayloadConverter)


def _warn_if_elsewhere(settings: Settings, worker: Worker) -> None:
    """Only a warning, since one server can have two names."""
    ours, theirs = settings.temporal_address, worker.client.service_client.config.target_host
    if ours and len({each.replace("localhost", "127.0.0.1") for each in (ours, theirs)}) > 1:
        logger.warning(
            "This worker uses the Temporal at %s, and onrecord's client and commands use the one "
            "at %s, where they will not find its cases. Set ONRECORD_TEMPORAL_ADDRESS=%s.",
            *(theirs, ours, theirs),
        )


def _share_our_modules(theirs: WorkflowRunner | None) -> WorkflowRunner:
    if isinstance(theirs, SandboxedWorkflowRunner):
        return replace(
            theirs, restrictions=theirs.restrictions.with_passthrough_modules(*SHARED_MODULES)
        )
    return theirs or workflow_runner()
