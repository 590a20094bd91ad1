"""Whether a verdict was fair, and the labelled set that the answers make."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from onrecord.cases.case_record import CaseRecord
from onrecord.catalog.catalog import Catalog
from onrecord.client.arguments import person, remark
from onrecord.client.cases import Cases
from onrecord.errors import ErasedError, NotFoundError, StaleError
from onrecord.judging import feedback
from onrecord.judging.corrections import LabelledSet, labelled_set
from onrecord.policy.amendments import Exported, Rated

_LATEST_CASES = 10_000


@dataclass
class Ratings:
    _catalog: Catalog
    _cases: Cases

    async def rate(
        self,
        case: str,
        criterion: str,
        *,
        fair: bool,
        by: str,
        reason: str | None = None,
        state: str | None = None,
        score: float | None = None,
        note: str | None = None,
        message_id: str | None = None,
    ) -> Rated:
        """Marks any case's verdict fair, or unfair with a `reason` and perhaps the right answer.

        It replaces that person's earlier rating, and changes no verdict, score or decision.
        A repeat with the same `message_id` counts once.
        """
        rating = Rated(
            at=datetime.now(UTC),
            criterion=criterion,
            fair=fair,
            by=person(by),
            reason=feedback.parse_complaint(reason),
            state=feedback.parse_state(state),
            score=score,
            note=remark(note),
        )
        feedback.check(await self._cases.state(case), rating)
        operation = self._cases.operation("rate", f"{case}/{message_id or secrets.token_hex(16)}")
        record = await self._cases.amend(case, rating, operation)
        same = {"at": rating.at, "named": None}
        for each in feedback.standing(record.amendments):
            if each.model_copy(update=same) == rating:
                return each
        raise StaleError(
            "That rating was sent before, and you have given another since, which stands. "
            "To change it back, send it anew."
        )

    async def ratings(self, case: str) -> list[Rated]:
        """Each person's latest rating of each verdict."""
        return feedback.standing((await self._cases.read(case)).amendments)

    async def corrections(
        self, rubric: str, *, by: str, stream: str | None = None, include_fair: bool = False
    ) -> LabelledSet:
        """The right answers that people gave, among the rubric's 10,000 latest closed cases.

        The set holds evidence that no erasure can reach, so each case records the export.
        """
        exported = Exported(at=datetime.now(UTC), readable=True, by=person(by))
        rows = await asyncio.to_thread(
            self._catalog.index.scores, rubric, stream=stream, limit=_LATEST_CASES
        )
        rated = (row.case for row in rows if row.unfair or (include_fair and row.fair))
        records: list[CaseRecord] = []
        for case in dict.fromkeys(rated):
            with suppress(ErasedError, NotFoundError):
                records.append(await self._cases.read(case))
        found = await asyncio.to_thread(labelled_set, records, fair=include_fair, at=exported.at)
        if found is None:
            raise NotFoundError(
                f"no closed case of rubric {rubric[:100]!r} has a correction. Mark a verdict "
                "unfair, and give the right state or score."
            )
        for case in found.cases:
            await self._cases.amend(case, exported, f"export-{secrets.token_hex(8)}")
        return found
