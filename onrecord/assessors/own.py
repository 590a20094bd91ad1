"""What a user's own assessor or selector must offer, and how it is held to a model's standard."""

import asyncio
import math
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeVar, get_args

from onrecord.assessors.base import ModelError
from onrecord.assessors.transport import timeout_error
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import Failure, Reply, Usage

_Answer = TypeVar("_Answer", Reply, Pick)


class Assessor(Protocol):
    """It may also have `setup()`, which returns a `Setup`, and be a `Selector`."""

    async def assess(self, request: Request, /) -> Reply:
        """Judge the request's criteria, in one attempt. Raise `ModelError` if that fails."""


class Selector(Protocol):
    """It may also have `setup()`, which returns a `Setup`."""

    async def select(self, ballot: Ballot, /) -> Pick:
        """Pick one of the ballot's choices, or abstain."""


class OwnModel:
    """Supplies what the user's object leaves out, and checks what it returns or raises."""

    def __init__(self, own: object, model: str, seconds: float) -> None:
        self._own, self._model, self._seconds = own, model, seconds
        given = own.setup() if hasattr(own, "setup") else Setup(model=model, prompt="custom")
        # The record must name the model as it was asked for.
        self._setup = Setup.model_validate(dict(given) | {"model": model})

    def setup(self) -> Setup:
        return self._setup

    async def assess(self, request: Request) -> Reply:
        if not request.criteria:
            return Reply()
        if (reply := await self._call("assess", request, Reply)) is None:
            return Reply(flaw="malformed", usage=Usage(calls=1))
        # Code reads values and times from the quoted words. It must not find them filled in.
        claims = tuple(each.model_copy(update={"reading": None}) for each in reply.claims)
        acts = tuple(each.model_copy(update={"until": None}) for each in reply.acts)
        return reply.model_copy(update={"claims": claims, "acts": acts})

    async def select(self, ballot: Ballot) -> Pick:
        if not ballot.choices:
            return Pick()
        return await self._call("select", ballot, Pick) or Pick(
            malformed=True, usage=Usage(calls=1)
        )

    async def _call(self, method: str, given: object, shape: type[_Answer]) -> _Answer | None:
        """`None` if the answer is not of that shape."""
        if not hasattr(self._own, method):
            raise ModelError("rejected", f"{self._model} has no method `{method}`.")
        try:
            async with asyncio.timeout(self._seconds):
                answer = await getattr(self._own, method)(given)
        except ModelError as error:
            failure = self._storable(error)
        except (Exception, SystemExit) as error:
            failure = self._explained(error)
        else:
            return _checked(answer, shape)
        # Raised out here so that their error, which may quote evidence, is not its context.
        raise failure

    def _storable(self, error: ModelError) -> ModelError:
        """A cause that the record has no word for would fail the activity, as if it timed out."""
        if error.failure not in (known := get_args(Failure)):
            return ModelError(
                "rejected",
                f"{self._model} raised ModelError with a cause that is not one of "
                f"{', '.join(known)}.",
            )
        return ModelError(error.failure, str(error), _seconds(error.retry_after))

    def _explained(self, error: BaseException) -> ModelError:
        if isinstance(error, TimeoutError):
            return timeout_error(self._seconds)
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}:{frame.lineno}"
        told = f"{self._model} raised {type(error).__name__} at {where}."
        if frame.filename == __file__:
            told += " Is its method `async`, with one argument?"
        return ModelError("unreachable" if isinstance(error, ConnectionError) else "rejected", told)


def _seconds(given: float | str | None) -> float | None:
    """A `Retry-After` header is often passed on as it came: as text, and perhaps as a date."""
    with suppress(TypeError, ValueError):
        if given is not None and 0 <= (seconds := float(given)) < math.inf:
            return seconds
    return None


def _checked(answer: object, shape: type[_Answer]) -> _Answer | None:
    """`model_copy` checks no types, and what cannot be stored would hold up the case."""
    if not isinstance(answer, shape):
        return None
    try:
        data = answer.model_dump_json(exclude={"exchange"}, warnings="error")
        answer = shape.model_validate_json(data)
    except ValueError:
        return None
    counts = {name: max(0, count) for name, count in answer.usage}
    return answer.model_copy(update={"usage": Usage(**counts | {"calls": 1})})
