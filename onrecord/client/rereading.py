"""Reads the sources of a snapshot's evidence again, the way they were read the first time."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import assert_never

from onrecord.cases.staging import MAX_NAME
from onrecord.client.inputs import File, Input, Live, Url, retrieve
from onrecord.errors import InputError
from onrecord.intake.reading import Document
from onrecord.intake.redaction import redact_document, redact_text
from onrecord.lookback.diff import Absent
from onrecord.policy.evidence import Content, Item, Source
from onrecord.settings import Settings

_AT_ONCE = 8


async def reread(
    items: Sequence[Item], supplied: Mapping[str, Input], settings: Settings, local_files: bool
) -> dict[str, Content | Absent]:
    """What each item's source holds now, by evidence id. Each source is read once."""
    if unknown := supplied.keys() - {name for item in items for name in _names(item)}:
        known = ", ".join(f"{item.submission.name} ({item.id})" for item in items[:20])
        raise InputError(f'the snapshot has no evidence called "{min(unknown)}"; it has {known}')
    # An email and its attachments share a source, and so do two revisions of one file.
    groups = defaultdict[Source | str, list[Item]](list)
    for item in items:
        groups[item.submission.source or item.id].append(item)
    slots = asyncio.Semaphore(_AT_ONCE)

    async def read(group: list[Item]) -> dict[str, Content | Absent]:
        given = next((supplied[n] for item in group for n in _names(item) if n in supplied), None)
        async with slots:
            found = await _documents(group[0].submission.source, given, settings, local_files)
        if isinstance(found, Absent):
            return {item.id: found for item in group}
        if settings.redact or any(item.content.redactor for item in group):
            found = [await asyncio.to_thread(redact_document, each) for each in found]
        return {item.id: _counterpart(item, group[0], found) for item in group}

    results = await asyncio.gather(*map(read, groups.values()))
    return {id: now for result in results for id, now in result.items()}


def _names(item: Item) -> tuple[str, ...]:
    source = item.submission.source
    return item.id, item.submission.name, *([source.locator] if source else [])


async def _documents(
    source: Source | None, given: Input | None, settings: Settings, local_files: bool
) -> Sequence[Document] | Absent:
    live = given if given is not None else await asyncio.to_thread(_live, source, local_files)
    if isinstance(live, Absent):
        return live
    try:
        return (await retrieve(live, settings)).documents
    except InputError as error:
        if given is not None and not isinstance(given, Live | Url):
            raise  # The caller's own slip, and no finding about the source.
        return Absent(status="unreadable", note=redact_text(str(error)))


def _live(source: Source | None, local_files: bool) -> Input | Absent:
    def skipped(note: str) -> Absent:
        return Absent(status="not_compared", note=note)

    if source is None or source.kind == "case":
        return skipped("It was handed over as it is, and has no live source.")
    match source.kind:
        case "tool":
            return skipped("A tool gave it, and calling a tool again could have effects.")
        case "callable":
            return skipped("A function gave it. Supply one under its name to compare.")
        case "url":
            return Url(source.locator)
        case "file" if not local_files:
            return skipped("It is a file on the machine that supplied it. Run `diff` there.")
        case "file":
            return _file(Path(source.locator))
        case _:
            assert_never(source.kind)


def _file(path: Path) -> File | Absent:
    try:
        # What came through a pipe cannot be read twice, and trying would wait for ever.
        if path.parts[1:2] in (("dev",), ("proc",)) or path.is_fifo():
            return Absent(status="not_compared", note="It came through a pipe.")
        if not path.is_file():
            note = "This machine has no such file. If it has moved, supply it under its name."
            return Absent(status="gone", note=note)
        if not path.stat().st_size:
            return Absent(status="gone", note="The file is empty now.")
    except OSError as error:
        return Absent(status="unreadable", note=f"It cannot be opened ({error.strerror}).")
    return File(path)


def _counterpart(item: Item, first: Item, documents: Sequence[Document]) -> Content | Absent:
    name = item.submission.name
    if name == first.submission.name:
        candidates = [documents[0], *(each for each in documents if each.name[:MAX_NAME] == name)]
    else:
        candidates = [each for each in documents[1:] if each.name[:MAX_NAME] == name]
    if not candidates:
        return Absent(status="gone", note="Its source no longer has this attachment.")
    contents = [each.content for each in candidates]
    return next((each for each in contents if each.text == item.content.text), contents[0])
