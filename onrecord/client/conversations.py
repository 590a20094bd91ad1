"""What a respondent, or a program that speaks for one, says to an open case.

Each method returns at the next question or the end. With `wait=False` it returns once the message
is acknowledged, before any model runs. Sending a `message_id` again changes nothing.
"""

import asyncio
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from onrecord.client.arguments import check_id, person
from onrecord.client.cases import Cases
from onrecord.client.inputs import File, Input, Retrieved, Upload, as_document
from onrecord.client.messenger import Messenger
from onrecord.client.opener import Opener
from onrecord.client.submissions import Submissions
from onrecord.client.terms import require_policy
from onrecord.errors import ClosedError, InputError
from onrecord.policy.evidence import Submission
from onrecord.policy.messages import RequestPerson, Skip, Unskip
from onrecord.policy.state import CaseState
from onrecord.policy.views import Case


@dataclass
class Conversations:
    _cases: Cases
    _messenger: Messenger
    _submissions: Submissions
    _opener: Opener

    async def answer(
        self,
        case: str,
        text: str | File | Upload,
        *,
        question: str | None = None,
        corrects: str | None = None,
        message_id: str | None = None,
        wait: bool = True,
    ) -> Case:
        """Answers `question`, by default the latest, or replaces the answer that `corrects` names.

        An email can be the answer. An automatic reply is none, and leaves the case as it was.
        """
        if isinstance(text, str):
            given = [Retrieved((as_document(text, "answer"),), "answer")]
        else:
            given = [
                replace(each, kind="answer") for each in await self._submissions.retrieve(text)
            ]
        if not given:
            return await self._cases.show(case)
        return await self._send_item(case, given[0], question, corrects, message_id, wait)

    async def add(
        self,
        case: str,
        evidence: Input | Iterable[Input],
        *,
        replaces: str | None = None,
        wait: bool = True,
    ) -> Case:
        """Adds documents or notes, each once however often it is given.

        If the case has closed, this starts a linked case with all of the evidence, and returns it.
        Internal evidence alone does not reopen an interview: it is kept with the closed case.
        """
        given = await self._submissions.retrieve(evidence)
        if replaces is None:
            return await self._opener.give(case, given, wait)
        if len(given) != 1:
            raise InputError("one item of evidence can be replaced by exactly one other")
        id = f"{replaces}/{self._submissions.evidence_id(given[0])}"
        with suppress(ClosedError):
            return await self._send_item(case, given[0], None, replaces, id, wait)
        old = (await self._cases.read(case)).item(replaces).submission
        revision = replace(given[0], internal=given[0].internal or old.internal)
        return await self._opener.give(case, [revision], wait, replaces)

    async def skip(
        self,
        case: str,
        *,
        question: str | None = None,
        text: str | None = None,
        message_id: str | None = None,
        wait: bool = True,
    ) -> Case:
        """Declines a question. Its criterion is not scored, and is not asked about again.

        `text` is whatever had been typed. It is kept, and assessed like an answer.
        """
        said, items = (question or "").encode(errors="replace"), tuple[Submission, ...]()
        if text and text.strip():
            state = await self._cases.state(case)
            if state.terms.policy == 1:
                return await self._answer_and_skip(state, text, question, message_id, wait)
            given = Retrieved((as_document(text, "answer"),), "answer")
            staging = self._submissions.staging(case, state.keep_until)
            items = (await asyncio.to_thread(self._submissions.stage, staging, given)).items
            said += given.identity()
        skip = Skip(question=question, items=items)
        message = self._messenger.message(case, skip, message_id, said)
        return await self._messenger.send(case, message, wait)

    async def unskip(
        self,
        case: str,
        *,
        question: str | None = None,
        message_id: str | None = None,
        wait: bool = True,
    ) -> Case:
        """Takes back a skip, by default the latest, and puts that question again at no cost."""
        require_policy(await self._cases.state(case), 2, "undo a skip")
        said = (question or "").encode(errors="replace")
        message = self._messenger.message(case, Unskip(question=question), message_id, said)
        return await self._messenger.send(case, message, wait)

    async def request_person(
        self, case: str, *, by: str | None = None, message_id: str | None = None, wait: bool = True
    ) -> Case:
        """Escalates the case at once, with its gaps. `by` is anyone but the respondent."""
        request = RequestPerson(by=by and person(by))
        return await self._messenger.send(
            case, self._messenger.message(case, request, message_id), wait
        )

    async def _answer_and_skip(
        self, state: CaseState, text: str, question: str | None, id: str | None, wait: bool
    ) -> Case:
        """Policy 1 has no skip that carries words, so they go first."""
        case, asked = state.terms.case, state.open_question
        question = question or (asked.id if asked else None)
        await self.answer(case, text, question=question, message_id=id and f"{id}/text", wait=False)
        with suppress(ClosedError):  # The words may have been all that the case needed.
            return await self.skip(case, question=question, message_id=id, wait=wait)
        return await self._cases.show(case)

    async def _send_item(
        self,
        case: str,
        given: Retrieved,
        question: str | None,
        supersedes: str | None,
        message_id: str | None,
        wait: bool,
    ) -> Case:
        staging, said = (
            self._submissions.staging(check_id(case)),
            json.dumps([question, supersedes]).encode(),
        )
        body = await asyncio.to_thread(
            self._submissions.stage, staging, given, question=question, supersedes=supersedes
        )
        message = self._messenger.message(case, body, message_id, said + given.identity())
        return await self._messenger.send(case, message, wait)
