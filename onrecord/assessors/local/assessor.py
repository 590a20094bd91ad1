"""The `local` model: it runs on this machine's CPU, and no evidence leaves it."""

import asyncio
from collections.abc import MutableMapping

from onrecord.assessors.local import selector
from onrecord.assessors.local.absences import Absences
from onrecord.assessors.local.download import EMBEDDING_MODEL
from onrecord.assessors.local.findings import Finding, claim
from onrecord.assessors.local.models import Models
from onrecord.assessors.local.rating import rate
from onrecord.assessors.local.reader import Reader
from onrecord.assessors.local.search import Index
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import Reply, Usage
from onrecord.rubrics.schema import Criterion
from onrecord.settings import Settings

METHOD = "local/1"
_READINGS = 400
"""Items of evidence times criteria. With the limit on sentences, this bounds a call's time."""


class LocalAssessor:
    def __init__(
        self,
        settings: Settings,
        calibration: str | None = None,
        *,
        scores: MutableMapping[str, bytes] | None = None,
    ) -> None:
        """`scores` replaces the in-memory cache of model outputs, so that they can be kept."""
        self.settings = settings
        self.models = Models(settings, scores)

    def setup(self) -> Setup:
        named = {"entailment": self.settings.local_model, "embedding": EMBEDDING_MODEL}
        return Setup(model="local", prompt=METHOD, settings={**named})

    async def assess(self, request: Request) -> Reply:
        return await asyncio.to_thread(self._assess, request)

    async def select(self, ballot: Ballot) -> Pick:
        return await asyncio.to_thread(selector.select, self.models, ballot)

    def _assess(self, request: Request) -> Reply:
        index = Index(self.models, request.passages, request.criteria)
        claims = [claim(each, self._find(request, index, each)) for each in request.criteria]
        return Reply(claims=tuple(claims), usage=Usage(calls=1))

    def _find(self, request: Request, index: Index, criterion: Criterion) -> Finding | None:
        if request.purpose == "judge" and criterion.levels:
            return rate(self.models, index, criterion)
        absences = Absences(self.models, request.criteria)
        items = max(3, min(40, _READINGS // len(request.criteria)))
        return Reader(self.models, index, criterion, absences, items).read()
