"""The `local` model: it runs on this machine's CPU, and no evidence leaves it."""

import asyncio
import copy
from collections.abc import MutableMapping
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from onrecord.assessors.base import ModelError
from onrecord.assessors.local import selector
from onrecord.assessors.local.absences import Absences
from onrecord.assessors.local.calibration import Calibration
from onrecord.assessors.local.download import EMBEDDING_MODEL
from onrecord.assessors.local.findings import Finding, claim
from onrecord.assessors.local.learned import Rater, unpack
from onrecord.assessors.local.models import Models
from onrecord.assessors.local.rating import rate
from onrecord.assessors.local.reader import Reader
from onrecord.assessors.local.search import Index
from onrecord.errors import SettingsError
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
        calibration: str | Calibration | None = None,
        *,
        scores: MutableMapping[str, bytes] | None = None,
    ) -> None:
        """`scores` replaces the in-memory cache of model outputs, so that they can be kept."""
        self.settings = settings
        self.models = Models(settings, scores)
        # Calls queue for the one model. In the loop's own threads they would hold up every seal,
        # and in one queue a batch would hold up whoever is waiting for a question.
        self._live, self._batch = ThreadPoolExecutor(2), ThreadPoolExecutor(1)
        self._use(calibration)

    def calibrated(self, calibration: str | Calibration | None) -> Self:
        """An assessor with another calibration, which shares this one's weights and cache."""
        other = copy.copy(self)
        other._use(calibration)
        return other

    def _use(self, given: str | Calibration | None) -> None:
        model = "local"
        named = {"entailment": self.settings.local_model, "embedding": EMBEDDING_MODEL}
        calibration = Calibration.load(given, self.settings) if isinstance(given, str) else given
        if calibration:
            if calibration.entailment != self.settings.local_model:
                raise SettingsError(
                    f'the calibration was made with the local model "{calibration.entailment}". '
                    "Set ONRECORD_LOCAL_MODEL to that, or calibrate again."
                )
            named["calibration"] = calibration.sha256()
            model = f"local:{given if isinstance(given, str) else named['calibration'][:16]}"
        self._calibration = calibration
        self._setup = Setup(model=model, prompt=METHOD, settings={**named})

    def setup(self) -> Setup:
        return self._setup

    async def assess(self, request: Request) -> Reply:
        if request.setup.model == self._setup.model and any(
            self._setup.settings.get(name) != value
            for name, value in request.setup.settings.items()
        ):
            raise ModelError(
                "rejected",
                "the snapshot names another local model or calibration than this worker has. "
                "Give every worker the same ONRECORD_LOCAL_MODEL and calibration file.",
            )
        threads = self._live if request.purpose == "interview" else self._batch
        return await asyncio.wrap_future(threads.submit(self._assess, request))

    async def select(self, ballot: Ballot) -> Pick:
        return await asyncio.wrap_future(self._live.submit(selector.select, self.models, ballot))

    def _assess(self, request: Request) -> Reply:
        index = Index(self.models, request.passages, request.criteria)
        claims = [claim(each, self._find(request, index, each)) for each in request.criteria]
        return Reply(claims=tuple(claims), usage=Usage(calls=1))

    def _find(self, request: Request, index: Index, criterion: Criterion) -> Finding | None:
        if self._calibration and (learned := self._calibration.learned(criterion)):
            found = learned.find(self.models, index, unpack(self._calibration.rarity), criterion)
            if isinstance(learned, Rater):
                return found
            return self._reader(request, index, criterion).follow(found)
        if request.purpose == "judge":
            if criterion.levels:
                return rate(self.models, index, criterion)
            # Only the work earns credit. What follows it is context.
            index = Index(self.models, request.passages[:1], request.criteria)
        return self._reader(request, index, criterion).read()

    def _reader(self, request: Request, index: Index, criterion: Criterion) -> Reader:
        items = max(3, min(40, _READINGS // len(request.criteria)))
        absences, live = Absences(self.models, request.criteria), request.purpose == "interview"
        return Reader(self.models, index, criterion, absences, items=items, live=live)
