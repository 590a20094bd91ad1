"""The `local` model: it runs on this machine's CPU, and no evidence leaves it."""

import asyncio
import copy
from collections.abc import MutableMapping
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from onrecord.assessors.base import ModelError
from onrecord.assessors.local import selector, variants, work
from onrecord.assessors.local.acts import acts
from onrecord.assessors.local.calibration import Calibration
from onrecord.assessors.local.classifiers import Classifiers
from onrecord.assessors.local.download import ANSWERING_MODEL, EMBEDDING_MODEL
from onrecord.assessors.local.findings import claim
from onrecord.assessors.local.learned import Rater, unpack
from onrecord.assessors.local.messages import Messages
from onrecord.assessors.local.models import Models
from onrecord.assessors.local.reader import Reader
from onrecord.assessors.local.search import Index
from onrecord.errors import SettingsError
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import Claim, Reply, Usage
from onrecord.rubrics.schema import Criterion
from onrecord.settings import Settings

METHOD = "local/3"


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
        self._classifiers = Classifiers(self.models)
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
        named = {
            "entailment": self.settings.local_model,
            "embedding": EMBEDDING_MODEL,
            "answering": ANSWERING_MODEL,
        }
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
        messages = Messages(self._classifiers, request.criteria)
        claims = (self._claim(request, index, messages, each) for each in request.criteria)
        items = {item[0].turn: item for item in index.items}
        done = [
            act
            for turn, passage in enumerate(request.passages)
            if passage.evidence in request.heard
            for act in acts(
                self._classifiers, request, passage, messages.parts(items.get(turn, ()))
            )
        ]
        found = variants.reconciled(self.models, request.criteria, list(filter(None, claims)))
        return Reply(claims=found, acts=tuple(done), usage=Usage(calls=1))

    def _claim(
        self, request: Request, index: Index, messages: Messages, criterion: Criterion
    ) -> Claim | None:
        """None if there is a standing verdict, and the fresh evidence does not change it."""
        reader = Reader(self._classifiers, request, index, messages, criterion)
        stands = criterion.id in request.standing
        if self._calibration and (learned := self._calibration.learned(criterion)):
            found = learned.find(self.models, index, unpack(self._calibration.rarity), criterion)
            found = found if isinstance(learned, Rater) else reader.follow(found)
        elif request.purpose == "judge":
            found = work.judge(reader, index, criterion, self._classifiers.kind(criterion.text))
        elif stands and not reader.touched_by(request.fresh):
            return None
        else:
            found = reader.read(index.items)
        quoted = {each.passage.evidence for each in found.sentences} if found else set()
        return None if stands and quoted.isdisjoint(request.fresh) else claim(criterion, found)
