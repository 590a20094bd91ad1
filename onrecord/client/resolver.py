"""Turns a rubric's path or name, and a model's name, into the terms of a new case."""

import asyncio
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Unpack

from onrecord import teams
from onrecord.assessors.base import Assessor
from onrecord.assessors.local.saved import anchored
from onrecord.assessors.models import assessor_for, check_model
from onrecord.catalog.versions import Version
from onrecord.client import naming
from onrecord.client import terms as checking
from onrecord.errors import NotFoundError, RubricError
from onrecord.gate.lineage import Lineage
from onrecord.policy.events import Terms
from onrecord.record.records import Records
from onrecord.rubrics.loading import load_rubric, parse_rubric, shipped_source
from onrecord.rubrics.nodes import closest
from onrecord.rubrics.schema import Rubric
from onrecord.settings import Settings

RubricSource = str | Path | Rubric

_parse_shipped = cache(parse_rubric)


@dataclass
class Resolver:
    _settings: Settings
    _records: Records
    _lineage: Lineage
    _embedded: bool

    async def terms(
        self,
        rubric: RubricSource,
        model: str | None,
        *,
        key: str | None = None,
        scope: str | None = None,
        **given: Unpack[checking.Given],
    ) -> Terms:
        """Checked terms for a new case. A `key` names it within `scope`, by default its rubric."""
        rubric, model = await self.resolve(rubric, model)
        case = naming.case_id(self._records, scope or rubric.name, key)
        return checking.checked(checking.new_terms(case, rubric, model, **given))

    async def rubric(self, rubric: RubricSource) -> Rubric:
        """The rubric that a case started now with this path or name would run under."""
        return (await self.resolve(rubric, None))[0]

    async def resolve(self, rubric: RubricSource, model: str | None) -> tuple[Rubric, str]:
        """A file wins over a published name, and a published name over a shipped one."""
        found = await asyncio.to_thread(self.load, rubric)
        if isinstance(found, Version):
            return found.rubric, self.model(model or found.model)
        teams.check(found.name)
        return found, self.model(model)

    async def published(self, name: str) -> tuple[Rubric, str | None]:
        """A rubric and its version's model. The name may be a stranger's, so it is no path."""
        if version := await asyncio.to_thread(self._lineage.named, name):
            return version.rubric, version.model
        return await self.shipped(name), None

    async def shipped(self, name: str) -> Rubric:
        if source := shipped_source(name.lower()):
            teams.check(name.lower())
            return await asyncio.to_thread(_parse_shipped, source)
        raise NotFoundError(f"no rubric is published as {name[:100]!r}; GET /v1/rubrics lists them")

    def pinnable(self, name: str) -> tuple[Rubric, str | None]:
        """Never a file, so a pin means the same in every folder and on every machine."""
        if version := self._lineage.named(name):
            return version.rubric, version.model
        if source := shipped_source(name):
            return parse_rubric(source), None
        raise NotFoundError(f"there is no shipped or live rubric {name[:100]!r}")

    def load(self, source: RubricSource) -> Rubric | Version:
        if not is_name(source):
            return load_rubric(source)
        if version := self._lineage.named(str(source)):
            return version
        try:
            return load_rubric(source)
        except RubricError:
            if waiting := self._lineage.newest(str(source)):
                raise NotFoundError(
                    f'no version of "{source}" is live yet. Promote one, or name one, as in '
                    f"{source}@{waiting.number}."
                ) from None
            live = [each.name for each in self._lineage.catalog.versions.published() if each.live]
            if not Path(str(source)).suffix and (guess := closest(str(source), live)):
                raise RubricError(
                    f'{source}: there is no such file or rubric; did you mean "{guess}"?'
                ) from None
            raise

    def model(self, name: str | None) -> str:
        """As a worker must be told it. Only the embedded stack's worker shares our files."""
        name = name or self._settings.model
        return anchored(name, self._settings) if self._embedded else name

    def assessor(self, model: str) -> Assessor:
        return assessor_for(model, self._settings)

    def ready_models(self, terms: Terms) -> None:
        for model in filter(None, (terms.model, terms.selector)):
            # Elsewhere the keys and the weights are the workers' concern, not this process's.
            check_model(model, self._settings, credentials=self._embedded)
            if (
                self._embedded
                and model.partition(":")[0] == "local"
                and checking.needs_model(terms)
            ):
                from onrecord.assessors.local.download import prepare

                prepare(self._settings)


def read_if_file(source: str) -> Rubric | str:
    """Needs no server. What could be a name is left for `Resolver`, which knows the published."""
    named = re.fullmatch(r"[\w-]+(\.(?!ya?ml|json|[ct]sv|xlsx)[\w-]+)*(@\d+)?", source)
    return source if named and is_name(source) else load_rubric(source)


def is_name(source: RubricSource) -> bool:
    # Path.is_file raises for a name that is too long.
    return isinstance(source, str) and not os.path.isfile(source)  # noqa: PTH113
