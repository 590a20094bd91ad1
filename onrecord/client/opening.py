"""Starts cases. Starting one twice attaches to it."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce
from pathlib import Path

from temporalio.common import SearchAttributePair, TypedSearchAttributes, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from onrecord.assessors.models import check_model
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.staging import Staging
from onrecord.client import naming
from onrecord.client import terms as checking
from onrecord.client.connection import unreachable
from onrecord.client.inputs import Input, Retrieved, retrieve_all
from onrecord.client.messaging import Messaging
from onrecord.errors import ClosedError, RefusedError, SettingsError
from onrecord.policy.events import Terms
from onrecord.policy.evidence import Blob, Source, Submission
from onrecord.policy.messages import Message, Submit
from onrecord.policy.state import CaseState
from onrecord.policy.versions import LATEST
from onrecord.policy.views import Case
from onrecord.rubrics.loading import load_rubric
from onrecord.rubrics.schema import Rubric
from onrecord.workflows.interface import RUBRIC, STATUS, TASK_TIMEOUT, Run, priority

RubricSource = str | Path | Rubric


class Opening(Messaging):
    async def start(
        self,
        rubric: RubricSource,
        *,
        evidence: Input | Iterable[Input] = (),
        key: str | None = None,
        variant: str | None = None,
        model: str | None = None,
        selector: str | None = None,
        subject: str | None = None,
        email: str | None = None,
        context: Mapping[str, str] | None = None,
        wait: bool = True,
    ) -> Case:
        """Starts an interview, and returns at its first question or its end.

        With the `key` of an earlier case of this rubric, such as a ticket id, it attaches to
        that case instead, and gives it whatever evidence is new. That case keeps its own rubric
        and model, and `on_warning` is told if they differ from these.
        """
        rubric, model = await self._resolve(rubric, model)
        terms = checking.checked(
            Terms(
                case=self._case_id(rubric.name, key),
                rubric=rubric,
                model=model,
                selector=selector and self._model(selector),
                variant=variant,
                subject=subject or key,
                email=email,
                context=dict(context or {}),
            )
        )
        return await self._open(terms, await self._retrieve(evidence), wait)

    async def rubric(self, rubric: RubricSource) -> Rubric:
        """The rubric that a case started now with this path or name would run under."""
        return (await self._resolve(rubric, None))[0]

    async def recover(self, case: str) -> Case:
        """Resumes an open case from its record, after Temporal lost or terminated its workflow."""
        record = await self._read(case)
        if record.state.closure:
            raise RefusedError(f"{case} has closed, so there is nothing to recover")
        lost = record.interruption()
        state = reduce(record.policy.apply, lost, record.state)
        run = Run(origin=state, head=record.events[-1][0], unsealed=lost)
        if not await self._launch(record.state.terms, run, WorkflowIDReusePolicy.ALLOW_DUPLICATE):
            raise RefusedError(f"Temporal is still running {case}, so there is nothing to recover")
        return await self._rest(case)

    async def _resolve(self, rubric: RubricSource, model: str | None) -> tuple[Rubric, str]:
        """The rubric and the model that a new case would be frozen with."""
        return await asyncio.to_thread(load_rubric, rubric), self._model(model)

    def _case_id(self, scope: str, key: str | None) -> str:
        return naming.case_id(self._records, scope, key)

    async def _retrieve(self, evidence: Input | Iterable[Input]) -> list[Retrieved]:
        """Reads everything before anything is stored, so one bad file changes nothing."""
        kept = []
        for each in await retrieve_all(evidence, self.settings):
            for document in each.documents:
                for warning in document.content.warnings:
                    self._warn(f"{document.name}: {warning}")
            if each.documents[0].auto_reply:
                self._warn(f"{each.documents[0].name}: an automatic reply is not evidence")
            else:
                kept.append(each)
        return kept

    async def _open(self, terms: Terms, evidence: Sequence[Retrieved], wait: bool) -> Case:
        if not await asyncio.to_thread(self._records.exists, terms.case):
            run = await asyncio.to_thread(self._prepare, terms, evidence)
            if await self._launch(terms, run):
                return await (self._rest(terms.case) if wait else self.show(terms.case))
        self._warn_of_unused(terms, await self._state(terms.case))
        return await self._give(terms.case, evidence, wait)

    def _warn_of_unused(self, wanted: Terms, state: CaseState) -> None:
        old = state.terms
        differs = {
            "the rubric as it was then": wanted.rubric != old.rubric,
            f"the model {old.model}": wanted.model != old.model,
            "its selector": wanted.selector not in (None, old.selector or old.model),
            "its variant": wanted.variant not in (None, state.variant),
        }
        if kept := " and ".join(what for what, differing in differs.items() if differing):
            self._warn(
                f"that key already names {old.case}, which keeps {kept}; "
                "a new key starts a new case"
            )

    def _prepare(
        self, terms: Terms, evidence: Sequence[Retrieved], after: CaseRecord | None = None
    ) -> Run:
        """Makes the case's key, and stores its first documents."""
        if self.settings.redact:
            checking.refuse_secrets(terms)
        self._ready_models(terms)
        rubric = terms.rubric
        self._records.create(terms.case, light=rubric.record == "light", subject=terms.subject)
        if after:
            self._records.note_copy(after.case, terms.case)
        staging = self._staging(
            terms.case, datetime.now(UTC) + rubric.budget.time + rubric.retention
        )
        carried = [self._carry_over(after, staging)] if after and after.state.evidence else []
        return Run(origin=terms, inbox=(*carried, *(self._submit(staging, e) for e in evidence)))

    def _ready_models(self, terms: Terms) -> None:
        for model in filter(None, (terms.model, terms.selector)):
            # Elsewhere the keys and the weights are the workers' concern, not this process's.
            check_model(model, self.settings, credentials=self._embedded)
            if (
                self._embedded
                and model.partition(":")[0] == "local"
                and checking.needs_model(terms)
            ):
                from onrecord.assessors.local.download import prepare

                prepare(self.settings)

    async def _launch(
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
            await (await self._temporal()).start_workflow(
                "onrecord.Case",
                checking.within_payload_limit(run),
                id=terms.case,
                task_queue=self.settings.task_queue,
                id_reuse_policy=reuse,
                task_timeout=TASK_TIMEOUT,
                search_attributes=TypedSearchAttributes(shown),
                priority=priority(terms.mode),
            )
        except WorkflowAlreadyStartedError:
            return False
        except RPCError as error:
            if error.status in (RPCStatusCode.INVALID_ARGUMENT, RPCStatusCode.NOT_FOUND):
                problem = f"Temporal refused the case: {error}. `onrecord doctor` says what to fix."
                raise SettingsError(problem) from None
            raise unreachable(error) from None
        return True

    async def _give(
        self, case: str, evidence: Sequence[Retrieved], wait: bool, replaces: str | None = None
    ) -> Case:
        """Gives a case the evidence that it lacks. After its close, that starts a linked case."""
        while True:
            state, sealed = await self._state(case), await self._sealed_messages(case)
            if not state.closure:
                staging = self._staging(case, state.keep_until)
                # What the record shows is sent too: its last entries may yet be abandoned.
                try:
                    for each in evidence:
                        message = sealed.get(self._evidence_id(each))
                        message = message or await asyncio.to_thread(self._submit, staging, each)
                        await self._send(case, message, wait=False)
                except ClosedError:
                    continue
                return await (self.wait(case) if wait else self.show(case))
            evidence = [e for e in evidence if self._evidence_id(e) not in sealed]
            linked = naming.linked_id(self._records, case)
            if await asyncio.to_thread(self._records.exists, linked):
                if (
                    replaces
                    and evidence
                    and self._evidence_id(evidence[0]) not in await self._sealed_messages(linked)
                ):
                    raise RefusedError(
                        f"{case} is followed by {linked}; replace the evidence there"
                    )
                case, replaces = linked, None
                continue
            if not evidence:
                return await self.show(case)
            changes = {"case": linked, "previous": case, "policy": LATEST.version}
            terms = state.terms.model_copy(update=changes)
            kept = tuple(each for each in state.evidence if each.id != replaces)
            closed = replace(
                await self._read(case), state=state.model_copy(update={"evidence": kept})
            )
            run = await asyncio.to_thread(self._prepare, terms, evidence, closed)
            if await self._launch(terms, run):
                return await (self._rest(linked) if wait else self.show(linked))
            case, replaces = linked, None

    def _staging(self, case: str, keep_until: datetime | None = None) -> Staging:
        def until() -> datetime:
            return keep_until or self._casebook.read(case).state.keep_until

        return Staging(self._records, case, until, self.settings.redact)

    def _evidence_id(self, evidence: Retrieved) -> str:
        """The same evidence given twice is one message."""
        return self._records.keyed_digest("evidence", evidence.identity())[:24]

    def _submit(self, staging: Staging, evidence: Retrieved) -> Message:
        return Message(id=self._evidence_id(evidence), body=self._stage(staging, evidence))

    def _stage(self, staging: Staging, given: Retrieved, **binding: str | None) -> Submit:
        first, *attachments = given.documents
        main = staging.submission(first, given.kind, internal=given.internal, source=given.source)
        rest = (
            staging.submission(each, "document", internal=given.internal, source=given.source)
            for each in attachments
        )
        # Saying the same thing twice is two answers.
        identity = None if given.kind == "answer" else self._evidence_id(given)
        return Submit(items=(main.model_copy(update={"identity": identity, **binding}), *rest))

    def _carry_over(self, closed: CaseRecord, staging: Staging) -> Message:
        """A closed case's evidence, under the linked case's own key, so each is erased alone."""

        def copy(id: str) -> Submission:
            item = closed.item(id)
            original = item.submission.original
            changes: dict[str, Blob | Source | None] = {
                "content": staging.store(item.content),
                "original": original and staging.store(closed.fetch(original)),
                "source": item.submission.source or Source(kind="case", locator=closed.case),
                "question": None,
                "supersedes": None,
            }
            return item.submission.model_copy(update=changes)

        live = (each.id for each in closed.state.evidence if not each.superseded_by)
        return Message(id="carried-over", body=Submit(items=tuple(map(copy, live))))
