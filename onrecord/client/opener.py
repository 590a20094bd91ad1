"""Starts cases. Starting one twice attaches to it."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from temporalio.common import WorkflowIDReusePolicy

from onrecord.client import naming
from onrecord.client import terms as checking
from onrecord.client.cases import Cases
from onrecord.client.inputs import Input, Retrieved
from onrecord.client.launcher import Launcher
from onrecord.client.messenger import Messenger
from onrecord.client.resolver import Resolver, RubricSource
from onrecord.client.submissions import Submissions
from onrecord.errors import ClosedError, RefusedError
from onrecord.policy.events import Terms
from onrecord.policy.state import CaseState
from onrecord.policy.views import Case
from onrecord.record.records import Records
from onrecord.workflows.interface import Run


@dataclass
class Opener:
    _records: Records
    _warn: Callable[[str], None]
    _cases: Cases
    _resolver: Resolver
    _messenger: Messenger
    _submissions: Submissions
    _launcher: Launcher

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
        terms = await self._resolver.terms(
            rubric,
            model,
            key=key,
            selector=selector and self._resolver.model(selector),
            variant=variant,
            subject=subject or key,
            email=email,
            context=dict(context or {}),
        )
        return await self.open(terms, await self._submissions.retrieve(evidence), wait)

    async def recover(self, case: str) -> Case:
        """Resumes an open case from its record, after Temporal lost or terminated its workflow."""
        record = await self._cases.read(case)
        if record.state.closure:
            raise RefusedError(f"{case} has closed, so there is nothing to recover")
        lost = record.interruption()
        state = reduce(record.policy.apply, lost, record.state)
        run = Run(origin=state, head=record.events[-1][0], unsealed=lost)
        if not await self._launcher.launch(
            record.state.terms, run, WorkflowIDReusePolicy.ALLOW_DUPLICATE
        ):
            raise RefusedError(f"Temporal is still running {case}, so there is nothing to recover")
        return await self._messenger.rest(case)

    async def open(self, terms: Terms, evidence: Sequence[Retrieved], wait: bool) -> Case:
        if not await asyncio.to_thread(self._records.exists, terms.case):
            run = await asyncio.to_thread(self._launcher.prepare, terms, evidence)
            if await self._launcher.launch(terms, run):
                return await (
                    self._messenger.rest(terms.case) if wait else self._cases.show(terms.case)
                )
        self._warn_of_unused(terms, await self._cases.state(terms.case))
        return await self.give(terms.case, evidence, wait)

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

    async def give(
        self, case: str, evidence: Sequence[Retrieved], wait: bool, replaces: str | None = None
    ) -> Case:
        """Gives a case the evidence that it lacks. After its close, that starts a linked case."""
        while True:
            state, sealed = (
                await self._cases.state(case),
                await self._messenger.sealed_messages(case),
            )
            if not state.closure:
                staging = self._submissions.staging(case, state.keep_until)
                # What the record shows is sent too: its last entries may yet be abandoned.
                try:
                    for each in evidence:
                        message = sealed.get(self._submissions.evidence_id(each))
                        message = message or await asyncio.to_thread(
                            self._submissions.submit, staging, each
                        )
                        await self._messenger.send(case, message, wait=False)
                except ClosedError:
                    continue
                return await (self._messenger.wait(case) if wait else self._cases.show(case))
            evidence = [e for e in evidence if self._submissions.evidence_id(e) not in sealed]
            linked = naming.linked_id(self._records, case)
            if await asyncio.to_thread(self._records.exists, linked):
                if (
                    replaces
                    and evidence
                    and self._submissions.evidence_id(evidence[0])
                    not in await self._messenger.sealed_messages(linked)
                ):
                    raise RefusedError(
                        f"{case} is followed by {linked}; replace the evidence there"
                    )
                case, replaces = linked, None
                continue
            if not evidence:
                return await self._cases.show(case)
            terms = checking.following(state.terms, linked)
            kept = tuple(each for each in state.evidence if each.id != replaces)
            closed = replace(
                await self._cases.read(case), state=state.model_copy(update={"evidence": kept})
            )
            run = await asyncio.to_thread(self._launcher.prepare, terms, evidence, closed)
            if await self._launcher.launch(terms, run):
                return await (self._messenger.rest(linked) if wait else self._cases.show(linked))
            case, replaces = linked, None
