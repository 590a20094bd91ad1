"""Which rubric scores the output of each named agent or stream."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from onrecord import teams
from onrecord.assessors.models import check_model
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.columns import checked_name
from onrecord.catalog.streams import Pinned
from onrecord.catalog.versions import Candidate
from onrecord.client.arguments import person
from onrecord.client.resolver import Resolver
from onrecord.errors import NotFoundError
from onrecord.frozen import Frozen
from onrecord.rubrics.loading import (
    dump_rubric,
    load_rubric,
    shipped_names,
)
from onrecord.rubrics.schema import Rubric
from onrecord.settings import Settings

_LATEST_CASES = 1000
_OFFERS = 5


class Stream(Frozen):
    name: str
    pinned: Pinned | None
    offered: tuple[str, ...] = ()
    """If none is pinned, rubrics that could be: those that have judged it come first."""


@dataclass
class Streams:
    _settings: Settings
    _catalog: Catalog
    _resolver: Resolver

    async def pin_stream(
        self, stream: str, rubric: str | Path | Rubric, *, by: str, model: str | None = None
    ) -> Pinned:
        """From now on, that rubric scores what is sent to the stream.

        A string is a name, which follows the live version, or `NAME@3`. A `Path` or a `Rubric`
        is stored as a version, and that version is pinned. Nothing else that is live changes.
        """
        stream, by = stream_name(stream), person(by)
        if model:
            model = self._resolver.model(model)
            check_model(model, self._settings, credentials=False)
        if not isinstance(rubric, str):
            rubric = await asyncio.to_thread(self._keep_for_pin, rubric, by)
        await asyncio.to_thread(self._resolver.pinnable, rubric)
        return await asyncio.to_thread(self._catalog.streams.pin, stream, rubric, model, by=by)

    async def unpin_stream(self, stream: str) -> None:
        """Stops scoring what is sent to the stream. Its history stays."""
        if not await asyncio.to_thread(self._catalog.streams.unpin, stream_name(stream)):
            raise NotFoundError(f"no rubric is pinned to {stream!r}")

    async def stream(self, name: str) -> Stream:
        """Its pinned rubric, or the rubrics that it is offered."""
        return await asyncio.to_thread(self._stream, stream_name(name))

    async def streams(self) -> list[Stream]:
        """Those that are pinned, and those that the latest judgements were filed under."""

        def gather() -> list[Stream]:
            judged = self._catalog.index.cases(mode="judge", limit=_LATEST_CASES).items
            names = {each.stream for each in self._catalog.streams.list()}
            names.update(each.stream for each in judged if each.stream)
            return [self._stream(name) for name in sorted(names)]

        return await asyncio.to_thread(gather)

    async def pinned(self, name: str) -> tuple[Rubric, str | None]:
        stream = await self.stream(name)
        if stream.pinned is None:
            raise NotFoundError(
                f"no rubric is pinned to {stream.name!r}, so nothing was scored. Pin "
                f"{' or '.join(stream.offered) or 'one'} with `onrecord stream pin STREAM RUBRIC`, "
                "or draft one with `onrecord rubric new`."
            )
        rubric, model = await asyncio.to_thread(self._resolver.pinnable, stream.pinned.rubric)
        return rubric, stream.pinned.model or model

    def _stream(self, name: str) -> Stream:
        if pinned := self._catalog.streams.get(name):
            return Stream(name=name, pinned=pinned)
        live = [each.name for each in self._catalog.versions.published() if each.live]
        used = (each.rubric for each in self._catalog.index.cases(stream=name).items)
        offered = [*(each for each in used if each in (*live, *shipped_names())), "answer-quality"]
        offered = teams.visible(dict.fromkeys(offered + live))
        return Stream(name=name, pinned=None, offered=tuple(offered[:_OFFERS]))

    def _keep_for_pin(self, source: Path | Rubric, by: str) -> str:
        rubric, versions = load_rubric(source), self._catalog.versions
        digest = rubric.sha256()
        version = next((v for v in versions.list(rubric.name) if v.digest == digest), None)
        version = version or versions.add(
            Candidate(rubric=rubric, source=dump_rubric(rubric), author=by, origin="file")
        )
        return f"{version.name}@{version.number}"


def stream_name(name: str) -> str:
    return checked_name(name, "a stream's name")
