"""Reads evidence, stores it under a case's key, and wraps it in messages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.cases.staging import Staging
from onrecord.client.inputs import Input, Retrieved, retrieve_all
from onrecord.policy.evidence import Blob, Source, Submission
from onrecord.policy.messages import Message, Submit
from onrecord.record.records import Records
from onrecord.settings import Settings


@dataclass
class Submissions:
    _settings: Settings
    _records: Records
    _casebook: Casebook
    _warn: Callable[[str], None]

    async def retrieve(self, evidence: Input | Iterable[Input]) -> list[Retrieved]:
        """Reads everything before anything is stored, so one bad file changes nothing."""
        kept = []
        for each in await retrieve_all(evidence, self._settings):
            for document in each.documents:
                for warning in document.content.warnings:
                    self._warn(f"{document.name}: {warning}")
            if each.documents[0].auto_reply:
                self._warn(f"{each.documents[0].name}: an automatic reply is not evidence")
            else:
                kept.append(each)
        return kept

    def staging(self, case: str, keep_until: datetime | None = None) -> Staging:
        def until() -> datetime:
            return keep_until or self._casebook.read(case).state.keep_until

        return Staging(self._records, case, until, self._settings.redact)

    def evidence_id(self, evidence: Retrieved) -> str:
        """The same evidence given twice is one message."""
        return self._records.keyed_digest("evidence", evidence.identity())[:24]

    def submit(self, staging: Staging, evidence: Retrieved) -> Message:
        return Message(id=self.evidence_id(evidence), body=self.stage(staging, evidence))

    def stage(self, staging: Staging, given: Retrieved, **binding: str | None) -> Submit:
        first, *attachments = given.documents
        main = staging.submission(first, given.kind, internal=given.internal, source=given.source)
        rest = (
            staging.submission(each, "document", internal=given.internal, source=given.source)
            for each in attachments
        )
        # Saying the same thing twice is two answers.
        identity = None if given.kind == "answer" else self.evidence_id(given)
        return Submit(items=(main.model_copy(update={"identity": identity, **binding}), *rest))

    def carry_over(self, closed: CaseRecord, staging: Staging) -> Message:
        """A closed case's evidence, under the linked case's own key, so each is erased alone."""
        live = (each.id for each in closed.state.evidence if not each.superseded_by)
        items = (_copy(closed, closed.item(id).submission, staging) for id in live)
        return Message(id="carried-over", body=Submit(items=tuple(items)))

    def carry_appended(self, closed: CaseRecord, staging: Staging) -> Message:
        items = (_copy(closed, each, staging) for each in closed.appended)
        return Message(id="appended", body=Submit(items=tuple(items)))


def _copy(closed: CaseRecord, item: Submission, staging: Staging) -> Submission:
    changes: dict[str, Blob | Source | None] = {
        "content": staging.store(closed.content(item)),
        "original": item.original and staging.store(closed.fetch(item.original)),
        "source": item.source or Source(kind="case", locator=closed.case),
        "question": None,
        "supersedes": None,
    }
    return item.model_copy(update=changes)
