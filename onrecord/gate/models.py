"""Where a replay's verdicts and picks come from: the record if it has them, or else a model."""

from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from typing import Literal, TypeVar

from onrecord.assessors.base import Assessor, ModelError
from onrecord.cases import snapshotting
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.in_memory import with_retries
from onrecord.errors import InputError, OnrecordError
from onrecord.gate.changes import Harness
from onrecord.gate.scenarios import Scenario, request_key
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import Failure, Findings, Reply, Usage, unassessed

T = TypeVar("T", Reply, Pick)
Cause = Failure | Literal["not_set_up"]
_ATTEMPTS = 3


class Unavailable(Exception):
    """A replay needs a model call that will not be made: past the cap, or to a failing model."""

    def __init__(self, model: str | None = None, cause: Cause | None = None) -> None:
        super().__init__(model, cause)
        self.model, self.cause = model, cause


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
    errors: dict[str, OnrecordError] = field(default_factory=dict)
    """The latest of each model that failed. An outage today says nothing about either side."""
    _assessors: dict[str, Assessor] = field(default_factory=dict)

    def name(self, harness: Harness, scenario: Scenario) -> str:
        """A harness that names no model leaves the case its own, unless a version supplied that."""
        own = scenario.record.state.terms.model
        return harness.model or (self.default if own in self.published else own)

    def assessor(self, model: str) -> Assessor:
        if model not in self._assessors:
            try:
                self._assessors[model] = self.assessor_for(model)
            except OnrecordError as error:
                self.errors[model] = error
                raise Unavailable(model, "not_set_up") from None
        return self._assessors[model]

    async def call(
        self, model: str, call: Callable[[], Awaitable[T]], attempts: int
    ) -> tuple[T | ModelError, int]:
        """A model that is down is not called again, and the others go on."""

        async def counted() -> T:
            # A request may be refused for its own size or words, which says nothing of the next.
            if (
                isinstance(down := self.errors.get(model), ModelError)
                and down.failure != "rejected"
            ):
                raise Unavailable(model, down.failure)
            if self.spent.calls >= self.max_calls:
                raise Unavailable
            self.assessor(model)
            self.spent += Usage(calls=1)
            output = await call()
            self.spent += output.usage.model_copy(update={"calls": 0})
            return output

        output, calls = await with_retries(counted, attempts)
        # Only the rubric's own budget would refuse the call again in production.
        if isinstance(output, ModelError) and output.failure != "budget":
            self.errors[model] = output
            raise Unavailable(model, output.failure)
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
    policy: int
    reused: int = 0
    assumed: list[str] = field(default_factory=list)
    """The criteria whose second look could not be had."""
    _asked: Counter[str] = field(default_factory=Counter)

    def setup(self) -> Setup:
        """As recorded where possible, so that this process's settings do not pass for a change."""
        model, prompt = self.model, self.prompt
        # Another policy needs the prompt that goes with it, and can reuse no verdict anyway.
        is_as_recorded = self.policy == self.scenario.record.state.terms.policy
        recorded = self.scenario.setups.get(model) if is_as_recorded else None
        setup = recorded or self.models.assessor(model).setup()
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
        known, key = self.scenario.verdicts, request_key(request, record.state.terms)
        try:
            if self._lacks(key, known):
                assess = partial(self.assess, request)
                reply, calls = await self.models.call(self.model, assess, attempts)
                known[key] = [snapshotting.accept(record, request, reply).costing(calls)]
        except Unavailable:
            if not request.second_look:
                raise
            # Taken to agree, so that no new rejection goes unflagged. The report says so.
            self.assumed += (each.id for each in request.criteria)
            return Findings(verdicts={e.id: record.state.verdict(e.id) for e in request.criteria})
        self._asked[key] += 1
        return known[key][min(self._asked[key], len(known[key])) - 1]

    async def select(self, ballot: Ballot) -> Pick:
        known, key = self.scenario.picks, ballot.sha256()
        if self._lacks(key, known):
            select = partial(self.models.assessor(self.model).select, ballot)
            pick, _ = await self.models.call(self.model, select, 1)
            known[key] = pick.failure if isinstance(pick, ModelError) else pick
        if isinstance(found := known[key], Pick):
            return found
        raise ModelError(found, "the selector failed")

    def _lacks(self, key: str, known: Collection[str]) -> bool:
        if key not in known and not self.may_call:
            raise Unavailable
        self.reused += key in known
        return key not in known


@dataclass
class Capped:
    """A model for conversations that no record holds. Its calls count against the cap."""

    models: Models
    model: str

    def setup(self) -> Setup:
        return self.models.assessor(self.model).setup()

    async def assess(self, request: Request) -> Reply:
        return await self._call(partial(self.models.assessor(self.model).assess, request))

    async def select(self, ballot: Ballot) -> Pick:
        return await self._call(partial(self.models.assessor(self.model).select, ballot))

    async def _call(self, call: Callable[[], Awaitable[T]]) -> T:
        output, _ = await self.models.call(self.model, call, _ATTEMPTS)
        if isinstance(output, ModelError):
            raise output
        return output
