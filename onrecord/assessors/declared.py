"""Assessors and selectors of the deployment's own, which `[assessors]` declares by name.

A case or a request only ever gives that name, so neither can choose what is imported.
"""

import asyncio
import hashlib
import traceback
from pathlib import Path
from typing import TypeVar

from pydantic import Field

from onrecord.assessors.base import ModelError
from onrecord.assessors.providers import CUSTOM
from onrecord.assessors.transport import timeout_error
from onrecord.errors import NotFoundError, SettingsError
from onrecord.outbound.declarations import Table, parse
from onrecord.outbound.python_tool import Loader
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import Reply, Usage
from onrecord.settings import Settings

_Answer = TypeVar("_Answer", Reply, Pick)


class AssessorTable(Table):
    kind: str
    function: str = Field(
        pattern=r"^.+:\w+$", description='write "module:name" or "path/to/file.py:name"'
    )
    """A class, or a function that takes nothing and returns the assessor."""


def declaration(name: str, settings: Settings) -> AssessorTable:
    """Imports nothing."""
    given = settings.assessors.get(name)
    if given is None or not (table := parse("assessors", name, given, {"python": AssessorTable})):
        known = [each for each, keys in settings.assessors.items() if keys.get("enabled", True)]
        way_out = f"use {', '.join(sorted(known))}" if known else "see docs/models.md"
        raise NotFoundError(f"{name[:100]!r} is not declared under [assessors]; {way_out}")
    return table


class DeclaredAssessor:
    """Holds the deployment's code to what a provider's model is held to."""

    def __init__(self, name: str, settings: Settings) -> None:
        self._model, self._seconds = f"{CUSTOM}:{name}", settings.model_timeout
        loader = Loader(settings.config_file.parent, "assessors", "docs/models.md")
        loaded = loader.load(name, declaration(name, settings).function)
        try:
            self._own = own = loaded.function()
            given = own.setup() if hasattr(own, "setup") else Setup(model=name, prompt="custom")
            # The record must name the model as it was asked for, and the code that answered.
            code = {"source": hashlib.sha256(loaded.source).hexdigest()[:16]}
            fields = {"model": self._model, "settings": given.settings | code}
            self._setup = Setup.model_validate(dict(given) | fields)
        except (Exception, SystemExit) as error:
            raise SettingsError(
                f"[assessors.{name}] function: it raised {type(error).__name__} as it was set up "
                f"({error}).\nSee docs/models.md."
            ) from None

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
        except ModelError:
            raise
        except (Exception, SystemExit) as error:
            failure = self._explained(error)
        else:
            return _checked(answer, shape)
        # Raised out here so that their error, which may quote evidence, is not its context.
        raise failure

    def _explained(self, error: BaseException) -> ModelError:
        if isinstance(error, TimeoutError):
            return timeout_error(self._seconds)
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}:{frame.lineno}"
        told = f"{self._model} raised {type(error).__name__} at {where}."
        if frame.filename == __file__:
            told += " Is its method `async`, with one argument?"
        return ModelError("unreachable" if isinstance(error, ConnectionError) else "rejected", told)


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
