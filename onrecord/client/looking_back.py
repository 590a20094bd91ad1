"""Explains, replays and compares a case. Only `rejudge` asks a model."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from temporalio.client import WorkflowHistory
from temporalio.service import RPCError

from onrecord.client import naming
from onrecord.client import terms as checking
from onrecord.client.inputs import Input
from onrecord.client.opening import Opening, RubricSource
from onrecord.client.rereading import reread
from onrecord.errors import NotFoundError, SettingsError, UnavailableError
from onrecord.lookback.account import Account, account
from onrecord.lookback.comparison import Comparison, compare
from onrecord.lookback.diff import Diff, diff
from onrecord.lookback.seeing import Seen, assessment, seen
from onrecord.lookback.withholding import without_internal
from onrecord.policy.events import Terms
from onrecord.policy.evidence import Item

if TYPE_CHECKING:
    from onrecord.lookback.replay import Replay

_TEMPORAL_SECONDS = 10


class LookingBack(Opening):
    async def explain(self, case: str, *, internal: bool = True) -> Account:
        """What the case decided and why, and what the model, code and people each did."""
        told = await asyncio.to_thread(account, await self._read(case))
        return told if internal else without_internal(told)

    async def seen(self, case: str, snapshot: int | None = None) -> Seen:
        """The evidence exactly as a snapshot gave it, with quotes marked. By default, the last."""
        return await asyncio.to_thread(seen, await self._read(case), snapshot)

    async def evidence(self, case: str, id: str) -> Item:
        """One item with its text, whether or not it has been superseded."""
        return await asyncio.to_thread((await self._read(case)).item, id)

    async def original(self, case: str, id: str) -> bytes:
        """The bytes that an item was read from. Where something was redacted, none were kept."""
        record = await self._read(case)
        item = await asyncio.to_thread(record.item, id)
        if item.submission.original:
            return await asyncio.to_thread(record.fetch, item.submission.original)
        if item.content.redactor:
            raise NotFoundError(
                f"the original of {id} held a credential or card number, so it was not kept; "
                "the record has its redacted text"
            )
        return item.content.text.encode()

    async def report(self, case: str, *, internal: bool = True) -> str:
        """The account as one self-contained HTML page, with or without internal evidence."""
        from onrecord.lookback.report import report

        return await asyncio.to_thread(report, await self._read(case), internal=internal)

    async def replay(self, case: str) -> "Replay":
        """Re-derives every decision from the record, and replays the workflow's histories.

        It calls no model, and needs Temporal only for a history that is not archived yet.
        """
        # These load all of the worker's code, which no other command should pay for.
        from onrecord.lookback.histories import is_archived
        from onrecord.lookback.replay import replay

        record = await self._read_with_history(case)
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
        record = await self._read(case)
        then = await asyncio.to_thread(assessment, record, snapshot)
        items = await asyncio.to_thread(record.seen, then.snapshot.plan)
        now = await reread(items, sources or {}, self.settings, local_files)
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
        record = await self._read(case)
        then, old = await asyncio.to_thread(assessment, record, snapshot), record.state.terms
        rubric, model = await self._resolve(rubric or old.rubric, model or old.model)
        variant = None if then.state.choosing_variant else then.state.variant
        terms = checking.checked(
            Terms(
                case=self._case_id(rubric.name, None),
                rubric=rubric,
                mode="judge" if old.mode == "judge" else "screen",
                model=model,
                variant=variant if any(each.id == variant for each in rubric.variants) else None,
                subject=old.subject,
                previous=case,
                rehearsal=True,
            )
        )
        run = await asyncio.to_thread(self._prepare, terms, (), replace(record, state=then.state))
        await self._launch(terms, run)
        await self._rest(terms.case)
        return compare(record, then, await self._read(terms.case))

    async def _live_history(self, case: str) -> WorkflowHistory | None:
        with suppress(RPCError, SettingsError, TimeoutError, UnavailableError):
            async with asyncio.timeout(_TEMPORAL_SECONDS):
                return await (await self._handle(case)).fetch_history()
        return None
