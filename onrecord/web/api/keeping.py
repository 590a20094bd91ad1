"""Proving, exporting and holding a case's record."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, BinaryIO

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from onrecord.client import Client
from onrecord.frozen import Frozen
from onrecord.record.verification import Verification
from onrecord.web.access import TheClient, requires
from onrecord.web.api.parameters import Body, CaseId
from onrecord.web.permissions import Person

router = APIRouter(prefix="/cases/{case}", tags=["records"])
Holder = Annotated[Person, requires("hold")]


class Why(Body):
    reason: str | None = None


class Hold(Frozen):
    held: bool


class Bundle(StreamingResponse):
    media_type = "application/zip"


UNSAID = Why()


@router.post("/verify", dependencies=[requires("inspect")])
async def verify(
    client: TheClient,
    case: CaseId,
    head: Annotated[str | None, Query(description="A digest that the chain must reach.")] = None,
) -> Verification:
    """Checks the chain, its contents and its locks. Damage is a 200 with `ok` false."""
    return await client.verify(case, head=head)


@router.post("/export", status_code=200, response_class=Bundle)
async def export(
    client: TheClient,
    person: Annotated[Person, requires("export")],
    case: CaseId,
    readable: Annotated[
        bool, Query(description="Adds the case's key, and so puts this copy beyond erasure.")
    ] = False,
) -> Bundle:
    """The record as one zip file. The export itself is recorded in it."""
    return await bundle(client, case, person, readable)


@router.post("/hold")
async def hold(client: TheClient, person: Holder, case: CaseId, body: Why = UNSAID) -> Hold:
    """Places a legal hold, which blocks erasure and purging."""
    await client.hold(case, by=person.name, reason=body.reason)
    return Hold(held=True)


@router.post("/release")
async def release(client: TheClient, person: Holder, case: CaseId, body: Why = UNSAID) -> Hold:
    """Lifts a legal hold."""
    await client.release(case, by=person.name, reason=body.reason)
    return Hold(held=False)


async def bundle(client: Client, case: str, person: Person, readable: bool) -> Bundle:
    with TemporaryDirectory(prefix="onrecord-") as folder:
        path = Path(folder, "bundle.zip")
        await client.export(case, path, readable=readable, by=person.name)
        return sent(path, f"{case}.zip")


def sent(path: Path, name: str) -> Bundle:
    """Only the open file outlives its folder, so a dropped connection leaves nothing behind."""
    size, file = path.stat().st_size, path.open("rb")
    saved_as = f'attachment; filename="{name}"'
    return Bundle(
        _chunks(file), headers={"Content-Disposition": saved_as, "Content-Length": str(size)}
    )


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(256 * 1024):
            yield chunk
