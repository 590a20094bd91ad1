"""Assessors and selectors of the deployment's own, which `[assessors]` declares by name.

A case or a request only ever gives that name, so neither can choose what is imported.
"""

import hashlib

from pydantic import Field

from onrecord.assessors.own import OwnModel
from onrecord.assessors.providers import CUSTOM
from onrecord.errors import NotFoundError, SettingsError
from onrecord.outbound.declarations import Table, parse
from onrecord.outbound.python_tool import Loader
from onrecord.settings import Settings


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


class DeclaredAssessor(OwnModel):
    def __init__(self, name: str, settings: Settings) -> None:
        loader = Loader(settings.config_file.parent, "assessors", "docs/models.md")
        loaded = loader.load(name, declaration(name, settings).function)
        try:
            super().__init__(loaded.function(), f"{CUSTOM}:{name}", settings.model_timeout)
        except (Exception, SystemExit) as error:
            raise SettingsError(
                f"[assessors.{name}] function: it raised {type(error).__name__} as it was set up "
                f"({error}).\nSee docs/models.md."
            ) from None
        # The record must say which code answered.
        code = {"source": hashlib.sha256(loaded.source).hexdigest()[:16]}
        self._setup = self._setup.model_copy(update={"settings": self._setup.settings | code})
