"""Where a replay's verdicts and picks come from: the record if it has them, or else a model."""

from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from typing import TypeVar

from onrecord.assessors.base import Assessor, ModelError
from onrecord.cases import snapshotting
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.in_memory import with_retries
from onrecord.errors import InputError
from onrecord.gate.changes import Harness
from onrecord.gate.scenarios import Scenario, request_key
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import Findings, Reply, Usage, unassessed

T = TypeVar("T", Reply, Pick)


class Unavailable(Exception):
    """A replay needs a model call that will not be made."""


@dataclass
class Models:
    """What all the replays of one comparison share."""

    assessor_for: Callable[[str], Assessor]
    default: str
    """The deployment's model."""
    published: Collection[str] = ()
    """The models that this rubric's versions have named while they were live."""
    max_calls: int = 0
    spent: Usage = field(default_factory=Usage)
    error: ModelError | None = None
    """Why no further call is made. An outage today says nothing about either side."""
    _assessors: dict[str, Assessor] = field(default_factory=dict)

    def name(self, harness: Harness, scenario: Scenario) -> str:
        """A harness that names no model leaves the case its own, unless a version supplied that."""
        own = scenario.record.state.terms.model
        return harness.model or (self.default if own in self.published else own)

    def assessor(self, model: str) -> Assessor:
        if model not in self._assessors:
            self._assessors[model] = self.assessor_for(model)
        return self._assessors[model]

    async def call(
        self, call: Callable[[], Awaitable[T]], attempts: int
    ) -> tuple[T | ModelError, int]:
        async def counted() -> T:
            if self.error or self.spent.calls >= self.max_calls:
                raise Unavailable
            self.spent += Usage(calls=1)
            output = await call()
            self.spent += output.usage.model_copy(update={"calls": 0})
            return output

        output, calls = await with_retries(counted, attempts)
        # Only the rubric's own budget would refuse the call again in production.
        if isinstance(output, ModelError) and output.failure != "budget":
            self.error = self.error or output
            raise Unavailable
        return output, calls


@dataclass
class Recall:
    """One model in one replay. The real assessor is not even made unless it is needed.

    What the model says joins the scenario, so no request is judged twice in one comparison.
    """

    models: Models
    scenario: Scenario
    model: str
    prompt: str | None
    may_call: bool
    reused: int = 0
    _asked: Counter[str] = field(default_factory=Counter)

    def setup(self) -> Setup:
        """As recorded where possible, so that this process's settings do not pass for a change."""
        model, prompt = self.model, self.prompt
        setup = self.scenario.setups.get(model) or self.models.assessor(model).setup()
        if prompt is None or prompt == setup.prompt:
            return setup
        if model.partition(":")[0] == "local":
            known = [self.models.assessor(model).setup().prompt]
        else:
            known = sorted(
                each.name for each in (files("onrecord.assessors") / "prompts").iterdir()
            )
        if prompt not in known:
            raise InputError(f"{model} has no prompt {prompt[:50]!r}; it has {', '.join(known)}")
        return setup.model_copy(update={"prompt": prompt})

    async def assess(self, request: Request) -> Reply:
        return await self.models.assessor(self.model).assess(request)

    async def judge(self, record: CaseRecord, request: Request, attempts: int) -> Findings:
        """Findings and not a reply, because they are what a record holds."""
        if not attempts:
            return Findings(verdicts=unassessed((each.id for each in request.criteria), "budget"))
        known, key = self.scenario.verdicts, request_key(request)
        if request.second_look and key not in known:
            # Taken to agree, so that no new rejection goes unflagged and new bands need no model.
            return Findings(verdicts={e.id: record.state.verdict(e.id) for e in request.criteria})
        if self._lacks(key, known):
            reply, calls = await self.models.call(partial(self.assess, request), attempts)
            known[key] = [snapshotting.accept(record, request, reply).costing(calls)]
        self._asked[key] += 1
        return known[key][min(self._asked[key], len(known[key])) - 1]

    async def select(self, ballot: Ballot) -> Pick:
        known, key = self.scenario.picks, ballot.sha256()
        if self._lacks(key, known):
            select = partial(self.models.assessor(self.model).select, ballot)
            pick, _ = await self.models.call(select, 1)
            known[key] = pick.failure if isinstance(pick, ModelError) else pick
        if isinstance(found := known[key], Pick):
            return found
        raise ModelError(found, "the selector failed")

    def _lacks(self, key: str, known: Collection[str]) -> bool:
        if key not in known and not self.may_call:
            raise Unavailable
        self.reused += key in known
        return key not in known
