"""Stores what a new case begins with, and starts its workflow. Nothing else starts one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from temporalio.common import SearchAttributePair, TypedSearchAttributes, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.scheduling import time_allowed, with_calendar
from onrecord.client import terms as checking
from onrecord.client.connection import Connection
from onrecord.client.inputs import Retrieved
from onrecord.client.resolver import Resolver
from onrecord.client.submissions import Submissions
from onrecord.errors import SettingsError, UnconfirmedError
from onrecord.outbound.channels import converses_by_mail
from onrecord.policy.events import Terms
from onrecord.record.records import Records
from onrecord.settings import Settings
from onrecord.workflows import summaries
from onrecord.workflows.interface import RUBRIC, STATUS, TASK_TIMEOUT, Run, priority


@dataclass
class Launcher:
    _settings: Settings
    _records: Records
    _connection: Connection
    _resolver: Resolver
    _submissions: Submissions

    def prepare(
        self, terms: Terms, evidence: Sequence[Retrieved], after: CaseRecord | None = None
    ) -> Run:
        """Makes the case's key, and stores its first documents."""
        if self._settings.redact:
            checking.refuse_secrets(terms)
        self._resolver.ready_models(terms)
        rubric = terms.rubric
        self._records.create(terms.case, light=rubric.record == "light", subject=terms.subject)
        if after:
            self._records.note_copy(after.case, terms.case)
        staging = self._submissions.staging(
            terms.case, datetime.now(UTC) + time_allowed(terms) + rubric.retention
        )
        carried = (
            [self._submissions.carry_over(after, staging)] if after and after.state.evidence else []
        )
        is_mailed = bool(terms.email) and terms.mode == "interview" and terms.ticket is None
        by_mail = is_mailed and converses_by_mail(self._settings, rubric.name)
        terms = terms.model_copy(update={"invited_by_mail": by_mail})
        return Run(
            origin=with_calendar(terms, datetime.now(UTC)),
            inbox=(*carried, *(self._submissions.submit(staging, e) for e in evidence)),
        )

    async def launch(
        self,
        terms: Terms,
        run: Run,
        reuse: WorkflowIDReusePolicy = WorkflowIDReusePolicy.REJECT_DUPLICATE,
    ) -> bool:
        """False if someone else got there first."""
        shown = [
            SearchAttributePair(RUBRIC, terms.rubric.name),
            SearchAttributePair(STATUS, "working"),
        ]
        try:
            await (await self._connection.temporal()).start_workflow(
                run.workflow,
                checking.within_payload_limit(run),
                id=terms.case,
                task_queue=self._settings.task_queue,
                id_reuse_policy=reuse,
                task_timeout=TASK_TIMEOUT,
                search_attributes=TypedSearchAttributes(shown),
                priority=priority(terms.mode),
                static_summary=summaries.headline(terms),
                static_details=summaries.details(terms),
                memo=summaries.memo(terms),
            )
        except WorkflowAlreadyStartedError:
            return False
        except RPCError as error:
            if error.status in (RPCStatusCode.INVALID_ARGUMENT, RPCStatusCode.NOT_FOUND):
                problem = f"Temporal refused the case: {error}. `onrecord doctor` says what to fix."
                raise SettingsError(problem) from None
            raise UnconfirmedError(
                f"Temporal did not answer ({error}), so {terms.case} may or may not have started. "
                "With the same key, trying again starts no second case."
            ) from None
        return True
