"""Explains, replays and compares a case. Only `rejudge` asks a model."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from temporalio.client import WorkflowHistory
from temporalio.service import RPCError

from onrecord.cases.case_record import CaseRecord
from onrecord.client import naming
from onrecord.client.cases import Cases
from onrecord.client.connection import Connection
from onrecord.client.inputs import Input
from onrecord.client.launcher import Launcher
from onrecord.client.messenger import Messenger
from onrecord.client.rereading import reread
from onrecord.client.resolver import Resolver, RubricSource
from onrecord.errors import NotFoundError, SettingsError, UnavailableError
from onrecord.lookback.account import Account, account
from onrecord.lookback.comparison import Comparison, compare
from onrecord.lookback.diff import Diff, diff
from onrecord.lookback.kept import expectations
from onrecord.lookback.seeing import Seen, assessment, seen
from onrecord.lookback.verifying import with_quotes
from onrecord.lookback.withholding import without_internal
from onrecord.policy.evidence import Item
from onrecord.record.records import Records
from onrecord.record.verification import Verification
from onrecord.settings import Settings

if TYPE_CHECKING:
    from onrecord.lookback.replay import Replay

_TEMPORAL_SECONDS = 10


@dataclass
class Lookback:
    _settings: Settings
    _records: Records
    _connection: Connection
    _cases: Cases
    _resolver: Resolver
    _messenger: Messenger
    _launcher: Launcher

    async def explain(
        self, case: str, *, internal: bool = True, public_key: str | None = None
    ) -> Account:
        """What the case decided and why, and what the model, code and people each did.

        It verifies the record, and says what that showed. `public_key` pins the signer.
        """
        told = await asyncio.to_thread(account, *await self.verified(case, public_key))
        return told if internal else without_internal(told)

    async def unverified_account(self, case: str) -> Account:
        """For pages that show a part of it, and cannot wait for every lock to be read back."""
        return await asyncio.to_thread(account, await self._cases.read(case))

    async def seen(self, case: str, snapshot: int | None = None) -> Seen:
        """The evidence exactly as a snapshot gave it, with quotes marked. By default, the last."""
        return await asyncio.to_thread(seen, await self._cases.read(case), snapshot)

    async def evidence(self, case: str, id: str) -> Item:
        """One item with its text, whether or not it has been superseded."""
        return await asyncio.to_thread((await self._cases.read(case)).item, id)

    async def original(self, case: str, id: str) -> bytes:
        """The bytes that an item was read from. Where something was redacted, none were kept."""
        record = await self._cases.read(case)
        item = await asyncio.to_thread(record.item, id)
        if item.submission.original:
            return await asyncio.to_thread(record.fetch, item.submission.original)
        if item.content.redactor:
            raise NotFoundError(
                f"the original of {id} held a credential or card number, so it was not kept; "
                "the record has its redacted text"
            )
        return item.content.text.encode()

    async def report(
        self, case: str, *, internal: bool = True, public_key: str | None = None
    ) -> str:
        """The account as one self-contained HTML page, with or without internal evidence."""
        from onrecord.lookback.report import report

        record, found = await self.verified(case, public_key)
        return await asyncio.to_thread(report, record, found, internal=internal)

    async def replay(self, case: str) -> "Replay":
        """Re-derives every decision from the record, and replays the workflow's histories.

        It calls no model, and needs Temporal only for a history that is not archived yet.
        """
        # These load all of the worker's code, which no other command should pay for.
        from onrecord.lookback.histories import is_archived
        from onrecord.lookback.replay import replay

        record = await self._cases.read_with_history(case)
        live = None if is_archived(record) else await self._live_history(case)
        return await replay(record, self._records, live)

    async def diff(
        self,
        case: str,
        *,
        snapshot: int | None = None,
        sources: Mapping[str, Input] | None = None,
        local_files: bool = True,
    ) -> Diff:
        """What a snapshot held, by default the last, against each of its sources now.

        `sources` supplies functions and moved files, by an item's name or id. A server should
        turn `local_files` off: a recorded path is one on the machine that supplied the file.
        """
        record = await self._cases.read(case)
        then = await asyncio.to_thread(assessment, record, snapshot)
        items = await asyncio.to_thread(record.seen, then.snapshot.plan)
        now = await reread(items, sources or {}, self._settings, local_files)
        linked = naming.linked_id(self._records, case)
        followed = await asyncio.to_thread(self._records.exists, linked)
        return await asyncio.to_thread(diff, record, then, now, linked if followed else None)

    async def rejudge(
        self,
        case: str,
        *,
        model: str | None = None,
        rubric: RubricSource | None = None,
        snapshot: int | None = None,
    ) -> Comparison:
        """Judges a snapshot's evidence again, by default with the case's own model and rubric.

        This runs as a rehearsal: a new case that asks nothing, calls no tool and tells nobody.
        """
        record = await self._cases.read(case)
        then, old = await asyncio.to_thread(assessment, record, snapshot), record.state.terms
        rubric, model = await self._resolver.resolve(rubric or old.rubric, model or old.model)
        variant = None if then.state.choosing_variant else then.state.variant
        terms = await self._resolver.terms(
            rubric,
            model,
            mode="judge" if old.mode == "judge" else "screen",
            variant=variant if any(each.id == variant for each in rubric.variants) else None,
            subject=old.subject,
            previous=case,
            rehearsal=True,
        )
        run = await asyncio.to_thread(
            self._launcher.prepare, terms, (), replace(record, state=then.state)
        )
        await self._launcher.launch(terms, run)
        await self._messenger.rest(terms.case)
        return compare(record, then, await self._cases.read(terms.case))

    async def verified(
        self, case: str, public_key: str | None = None
    ) -> tuple[CaseRecord, Verification]:
        record = await self._cases.read(case)

        def verify() -> Verification:
            expected = expectations(public_key, authority=self._settings.timestamp_certificate)
            return with_quotes(self._records.audit(case, expected), lambda: record)

        return record, await asyncio.to_thread(verify)

    async def _live_history(self, case: str) -> WorkflowHistory | None:
        with suppress(RPCError, SettingsError, TimeoutError, UnavailableError):
            async with asyncio.timeout(_TEMPORAL_SECONDS):
                return await (await self._connection.handle(case)).fetch_history()
        return None
