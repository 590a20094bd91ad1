"""Every model call of an eval goes through here: answered from the cache, or made under the cap."""

import hashlib
import json
import time
from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import JsonValue, ValidationError

from onrecord.assessors import tokens
from onrecord.assessors.base import Assessor, ModelError
from onrecord.assessors.rendering import Block, Prompt, render
from onrecord.assessors.writing import Writer
from onrecord.evals.spending import CapReached, Purse, Stopped
from onrecord.frozen import Frozen
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import Reply, Usage


class _Outcome(Frozen):
    reply: Reply
    text: str = ""
    seconds: float = 0


@dataclass
class Calls:
    """What all the calls of one run share."""

    purse: Purse
    cache: MutableMapping[str, bytes] = field(default_factory=dict)
    scope: str = ""
    """Whatever shapes a reply and is not in the request, such as the server's address."""
    patience: int = 24
    """This many failures in a row mean that the model is down, and not merely wrong."""
    recalled: int = 0
    answered: int = 0
    last_error: ModelError | None = None
    _failures: int = 0

    async def make(
        self,
        identity: tuple[object, ...],
        worst: Callable[[], Usage],
        call: Callable[[int | None], Awaitable[_Outcome]],
        *,
        shrinkable: bool,
    ) -> _Outcome:
        """`call` is given a limit on its tokens if the cap does not cover its worst case."""
        key = hashlib.sha256(ascii((self.scope, identity)).encode()).hexdigest()
        with suppress(KeyError, ValidationError):
            outcome = _Outcome.model_validate_json(self.cache[key])
            self.recalled += 1
            return outcome
        wanted = worst()
        async with self.purse.hold(wanted, shrinkable=shrinkable) as held:
            limit, began = (None if held == wanted else held.tokens), time.monotonic()
            try:
                outcome = await call(limit)
            except ModelError as error:
                if limit is not None and error.failure == "budget":
                    raise CapReached from None
                self._fail(error, held)
                raise
            self.purse.spent += outcome.reply.usage.model_copy(update={"calls": 1})
        if limit is not None and outcome.reply.flaw == "truncated":
            raise CapReached  # The cap cut the reply short, and the model must not be blamed.
        self.answered, self._failures = self.answered + 1, 0
        outcome = outcome.model_copy(update={"seconds": time.monotonic() - began})
        # As ASCII, because a model can write half of a surrogate pair.
        self.cache[key] = json.dumps(outcome.model_dump()).encode()
        return outcome

    def _fail(self, error: ModelError, held: Usage) -> None:
        # A provider may well bill for a call that we gave up on.
        self.purse.spent += held if error.failure == "timeout" else Usage(calls=1)
        self.last_error = error
        self._failures += error.failure != "throttled"
        if error.failure in ("auth", "quota") or self._failures >= self.patience:
            raise Stopped(str(error)) from None


@dataclass
class Caller:
    """An assessor for one case in one trial. Its tallies count a cached call as first made."""

    calls: Calls
    assessor: Assessor
    trial: str = ""
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0

    def setup(self) -> Setup:
        return self.assessor.setup()

    async def assess(self, request: Request) -> Reply:
        async def call(limit: int | None) -> _Outcome:
            limited = request if limit is None else request.model_copy(update={"tokens": limit})
            return _Outcome(reply=await self.assessor.assess(limited))

        identity = (self.trial, request.model_dump_json())
        outcome = await self.calls.make(
            identity, lambda: self._worst(lambda: render(request)), call, shrinkable=True
        )
        return self._tally(outcome).reply

    async def select(self, ballot: Ballot) -> Pick:
        raise ModelError("rejected", "an eval picks questions by priority, and asks no selector")

    async def write(
        self, system: str, user: str, schema: dict[str, JsonValue] | None = None
    ) -> tuple[str, Usage]:
        async def call(limit: int | None) -> _Outcome:
            assert isinstance(self.assessor, Writer)
            text, usage = await self.assessor.write(system, user, schema)
            return _Outcome(reply=Reply(usage=usage), text=text)

        prompt = Prompt(system=system, blocks=(Block(text=user),), output_schema=schema)
        identity = (self.trial, self.setup().model_dump_json(), system, user, schema)
        outcome = await self.calls.make(
            identity, lambda: self._worst(lambda: prompt), call, shrinkable=False
        )
        return self._tally(outcome).text, outcome.reply.usage

    def _worst(self, prompt: Callable[[], Prompt]) -> Usage:
        if not (output := self.setup().settings.get("max_output_tokens")):
            return Usage(calls=1)  # The local assessor uses no tokens.
        read = tokens.prompt_ceiling(prompt())
        return Usage(calls=1, input_tokens=read, output_tokens=int(output))

    def _tally(self, outcome: _Outcome) -> _Outcome:
        self.usage += outcome.reply.usage.model_copy(update={"calls": 1})
        self.seconds += outcome.seconds
        return outcome
