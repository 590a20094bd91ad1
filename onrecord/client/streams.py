"""Which rubric scores the output of each named agent or stream."""

import asyncio
from pathlib import Path

from onrecord.assessors.models import check_model
from onrecord.catalog.columns import checked_name
from onrecord.catalog.streams import Pinned
from onrecord.catalog.versions import Candidate
from onrecord.client.connection import Connection, person
from onrecord.errors import NotFoundError
from onrecord.frozen import Frozen
from onrecord.gate.lineage import Lineage
from onrecord.rubrics.loading import (
    dump_rubric,
    load_rubric,
    parse_rubric,
    shipped_names,
    shipped_source,
)
from onrecord.rubrics.schema import Rubric

_LATEST_CASES = 1000
_OFFERS = 5


class Stream(Frozen):
    name: str
    pinned: Pinned | None
    offered: tuple[str, ...] = ()
    """If none is pinned, rubrics that could be: those that have judged it come first."""


class Streams(Connection):
    async def pin_stream(
        self, stream: str, rubric: str | Path | Rubric, *, by: str, model: str | None = None
    ) -> Pinned:
        """From now on, that rubric scores what is sent to the stream.

        A string is a name, which follows the live version, or `NAME@3`. A `Path` or a `Rubric`
        is stored as a version, and that version is pinned. Nothing else that is live changes.
        """
        stream, by = stream_name(stream), person(by)
        if model:
            model = self._model(model)
            check_model(model, self.settings, credentials=False)
        if not isinstance(rubric, str):
            rubric = await asyncio.to_thread(self._keep_for_pin, rubric, by)
        await asyncio.to_thread(self._pinned_as, rubric)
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

    async def _pinned(self, name: str) -> tuple[Rubric, str | None]:
        stream = await self.stream(name)
        if stream.pinned is None:
            raise NotFoundError(
                f"no rubric is pinned to {stream.name!r}, so nothing was scored. Pin "
                f"{' or '.join(stream.offered)} with `onrecord stream pin STREAM RUBRIC`, "
                "or draft one with `onrecord rubric new`."
            )
        rubric, model = await asyncio.to_thread(self._pinned_as, stream.pinned.rubric)
        return rubric, stream.pinned.model or model

    def _stream(self, name: str) -> Stream:
        if pinned := self._catalog.streams.get(name):
            return Stream(name=name, pinned=pinned)
        live = [each.name for each in self._catalog.versions.published() if each.live]
        used = (each.rubric for each in self._catalog.index.cases(stream=name).items)
        offered = [*(each for each in used if each in (*live, *shipped_names())), "answer-quality"]
        return Stream(name=name, pinned=None, offered=(*dict.fromkeys(offered + live),)[:_OFFERS])

    def _pinned_as(self, name: str) -> tuple[Rubric, str | None]:
        """Never a file, so a pin means the same in every folder and on every machine."""
        if version := Lineage(self._catalog, self._casebook).named(name):
            return version.rubric, version.model
        if source := shipped_source(name):
            return parse_rubric(source), None
        raise NotFoundError(f"there is no shipped or live rubric {name[:100]!r}")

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
