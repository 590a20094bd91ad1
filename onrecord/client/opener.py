"""Starts cases. Starting one twice attaches to it."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.scheduling import time_allowed
from onrecord.client import naming
from onrecord.client import terms as checking
from onrecord.client.cases import Cases
from onrecord.client.inputs import Input, Retrieved
from onrecord.client.launcher import Launcher
from onrecord.client.messenger import Messenger, accepted
from onrecord.client.people import Person
from onrecord.client.resolver import Resolver, RubricSource
from onrecord.client.submissions import Submissions
from onrecord.errors import ClosedError, RefusedError
from onrecord.policy.amendments import Appended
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
        language: str | None = None,
        wait: bool = True,
    ) -> Case:
        """Starts an interview, and returns at its first question or its end.

        With the `key` of an earlier case of this rubric, such as a ticket id, it attaches to
        that case instead, and gives it whatever evidence is new. That case keeps its own rubric
        and model, and `on_warning` is told if they differ from these. If it has another `email`
        or, failing that, another `subject`, it is someone else's, and this is refused.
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
            language=checking.language_code(language) if language else None,
        )
        self.warn_if_untranslated(terms)
        return await self.open(terms, await self._submissions.retrieve(evidence), wait, key)

    def warn_if_untranslated(self, terms: Terms) -> None:
        if terms.language not in (None, terms.rubric.language, *terms.rubric.translations):
            self._warn(
                f'rubric "{terms.rubric.name}" has no translations for {terms.language}, so its '
                "own words stay as they were written"
            )

    async def open(
        self, terms: Terms, evidence: Sequence[Retrieved], wait: bool, key: str | None = None
    ) -> Case:
        if await self.begin(terms, evidence):
            return await self._started(terms.case, wait)
        state = await self._cases.state(terms.case)
        email = await self._cases.email((await self._cases.chain(terms.case))[-1])
        # A subject that only repeats the key says nothing about who it is.
        ours, theirs = (
            None if each == key else each for each in (terms.subject, state.terms.subject)
        )
        if Person(terms.email, ours).matches(Person(email, theirs)) is False:
            raise RefusedError(
                f"that key already names {terms.case}, which is about someone else. Use another "
                f"key or, if their address has changed, `onrecord readdress {terms.case} EMAIL`."
            )
        if terms.email and not email:
            self._warn(f"{terms.case} has no email address; `onrecord readdress` gives it one")
        self.warn_of_unused(terms, state)
        return await self.give(terms.case, evidence, wait)

    async def begin(self, terms: Terms, evidence: Sequence[Retrieved]) -> bool:
        """False if there is such a case already."""
        if await asyncio.to_thread(self._records.exists, terms.case):
            return False
        run = await asyncio.to_thread(self._launcher.prepare, terms, evidence)
        return await self._launcher.launch(terms, run)

    async def _started(self, case: str, wait: bool) -> Case:
        if wait:
            return await self._messenger.rest(case)
        with accepted(f"{case} was started, and need not be started again"):
            return await self._cases.show(case)

    def warn_of_unused(self, wanted: Terms, state: CaseState) -> None:
        old = state.terms
        differs = {
            "the rubric as it was then": wanted.rubric != old.rubric,
            f"the model {old.model}": wanted.model != old.model,
            "its selector": wanted.selector not in (None, old.selector or old.model),
            "its language": wanted.language not in (None, old.language or old.rubric.language),
            "its variant": wanted.variant not in (None, state.variant),
        }
        if kept := " and ".join(what for what, differing in differs.items() if differing):
            self._warn(
                f"that key already names {old.case}, which keeps {kept}; "
                "a new key starts a new case"
            )

    async def give(
        self,
        case: str,
        evidence: Sequence[Retrieved],
        wait: bool,
        replaces: str | None = None,
        *,
        reopen: bool = True,
    ) -> Case:
        """Gives a case the evidence that it lacks. After its close, that starts a linked case."""
        id_of = self._submissions.evidence_id
        while True:
            state = await self._cases.state(case)
            if not state.closure:
                with suppress(ClosedError):
                    return await self._send(state, evidence, wait)
                continue
            closed, sealed = (
                await self._cases.read(case),
                await self._messenger.sealed_messages(case),
            )
            known = {*sealed, *(each.identity for each in closed.appended)}
            evidence = [each for each in evidence if id_of(each) not in known]
            linked = naming.linked_id(self._records, case)
            if await asyncio.to_thread(self._records.exists, linked):
                if (
                    replaces
                    and evidence
                    and id_of(evidence[0]) not in await self._messenger.sealed_messages(linked)
                ):
                    raise RefusedError(
                        f"{case} is followed by {linked}; replace the evidence there"
                    )
            elif not evidence:
                return closed.view()
            elif state.terms.mode == "interview" and all(each.internal for each in evidence):
                return await self._append(closed, evidence, replaces)
            elif not reopen:
                raise ClosedError(f"{case} has closed")
            elif await self._follow(closed, linked, evidence, replaces):
                return await self._started(linked, wait)
            case, replaces = linked, None

    async def _send(self, state: CaseState, evidence: Sequence[Retrieved], wait: bool) -> Case:
        case, submissions = state.terms.case, self._submissions
        staging = submissions.staging(case, state.keep_until)
        # What the record shows is sent too: its last entries may yet be abandoned.
        sealed = await self._messenger.sealed_messages(case)
        for each in evidence:
            message = sealed.get(submissions.evidence_id(each))
            message = message or await asyncio.to_thread(submissions.submit, staging, each)
            await self._messenger.send(case, message, wait=False)
        with accepted(f"{case} has the evidence, which need not be given again"):
            return await (self._messenger.wait(case) if wait else self._cases.show(case))

    async def _append(
        self, closed: CaseRecord, evidence: Sequence[Retrieved], replaces: str | None
    ) -> Case:
        """A linked case would put its questions to the respondent, who has said nothing new."""
        staging = self._submissions.staging(closed.case, closed.state.keep_until)
        for each in evidence:
            body = await asyncio.to_thread(
                self._submissions.stage, staging, each, supersedes=replaces
            )
            appended = Appended(at=datetime.now(UTC), items=body.items)
            operation = f"append-{self._submissions.evidence_id(each)}"
            closed = await self._cases.amend(closed.case, appended, operation)
        self._warn(
            f"{closed.case} has closed, so the internal evidence is kept with it and nobody is "
            "told. It is assessed if the respondent sends more."
        )
        return closed.view()

    async def _follow(
        self, closed: CaseRecord, linked: str, evidence: Sequence[Retrieved], replaces: str | None
    ) -> bool:
        """False if someone else got there first."""
        state = closed.state
        contact = {"email": closed.email, "name": closed.name}
        terms = checking.following(state.terms, linked).model_copy(update=contact)
        replaced = {replaces, *(each.supersedes for each in closed.appended)}
        kept = tuple(each for each in state.evidence if each.id not in replaced)
        closed = replace(closed, state=state.model_copy(update={"evidence": kept}))

        def prepare() -> Run:
            run = self._launcher.prepare(terms, evidence, closed)
            if not closed.appended:
                return run
            until = datetime.now(UTC) + time_allowed(terms) + terms.rubric.retention
            staging = self._submissions.staging(linked, until)
            appended = self._submissions.carry_appended(closed, staging)
            return run.model_copy(update={"inbox": (*run.inbox, appended)})

        return await self._launcher.launch(terms, await asyncio.to_thread(prepare))
