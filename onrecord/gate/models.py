"""Where a replay's verdicts and picks come from: the record if it has them, or else a model."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from typing import TypeVar

from onrecord.assessors.base import Assessor, ModelError
from onrecord.errors import InputError
from onrecord.evals.offline import with_retries
from onrecord.gate.changes import Harness
from onrecord.gate.scenarios import Scenario
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import Reply, Usage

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
    capped: bool = False
    error: ModelError | None = None
    """Why no further call is made. An outage today says nothing about either side."""
    _assessors: dict[str, Assessor] = field(default_factory=dict)

    def name(self, harness: Harness, scenario: Scenario) -> str:
        """A harness that names no model leaves the case its own, unless a version supplied that."""
        own = scenario.record.state.terms.model
        return harness.model or (self.default if own in self.published else own)

    def setup(self, model: str, prompt: str | None, scenario: Scenario) -> Setup:
        """As recorded where possible, so that this process's settings do not pass for a change."""
        setup = scenario.setups.get(model) or self.assessor(model).setup()
        if prompt is None or prompt == setup.prompt:
            return setup
        known = [self.assessor(model).setup().prompt]
        if model.partition(":")[0] != "local":
            known = sorted(
                each.name for each in (files("onrecord.assessors") / "prompts").iterdir()
            )
        if prompt not in known:
            raise InputError(f"{model} has no prompt {prompt[:50]!r}; it has {', '.join(known)}")
        return setup.model_copy(update={"prompt": prompt})

    def assessor(self, model: str) -> Assessor:
        if model not in self._assessors:
            self._assessors[model] = self.assessor_for(model)
        return self._assessors[model]

    async def assess(
        self, model: str, request: Request, attempts: int
    ) -> tuple[Reply | ModelError, int]:
        return await self._call(partial(self.assessor(model).assess, request), attempts)

    async def select(self, model: str, ballot: Ballot) -> Pick | ModelError:
        return (await self._call(partial(self.assessor(model).select, ballot), 1))[0]

    async def _call(
        self, call: Callable[[], Awaitable[T]], attempts: int
    ) -> tuple[T | ModelError, int]:
        async def counted() -> T:
            if self.error:
                raise Unavailable
            if self.spent.calls >= self.max_calls:
                self.capped = True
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
