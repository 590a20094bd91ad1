"""What a decision saw, and each item of evidence in full."""

import asyncio
from pathlib import PurePosixPath

from fastapi import APIRouter, Request, Response

from onrecord.errors import NotFoundError
from onrecord.lookback.seeing import marked
from onrecord.web.access import TheClient, TheSite, requires
from onrecord.web.pages import excerpts
from onrecord.web.pages.downloads import attachment
from onrecord.web.pages.rendering import render

ITEMS = 30
"""Items of evidence beside a decision at once."""
_SHOWN = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/avif", "image/bmp")
"""Browsers draw these and run nothing in them. The type was told from the bytes, not the name."""

router = APIRouter(prefix="/cases/{case}", dependencies=[requires("inspect")])


@router.get("/decisions/{id}")
async def show_decision(
    request: Request, client: TheClient, case: str, id: str, skip: int = 0
) -> Response:
    told = await client.services.lookback.unverified_account(case)
    ids = [turn.receipt.id for turn in told.decisions]
    if id not in ids:
        raise NotFoundError(f"{case} has no such decision; it has made {len(ids)}")
    index = ids.index(id)
    turn = told.decisions[index]
    seen = await client.seen(case, turn.receipt.snapshot) if turn.receipt.snapshot else None
    items = seen.items if seen else ()
    skip = skip if 0 <= skip < len(items) else 0
    held = {item.id for item in items}
    known = max((int(each[1:]) for each in held), default=0)
    now = told.result.criteria
    return render(
        request,
        "case/decision.html",
        account=told,
        case=told.result,
        turn=turn,
        earlier=ids[index - 1] if index else None,
        later=ids[index + 1] if index + 1 < len(ids) else None,
        seen=seen,
        items=[(i, list(excerpts.around_quotes(i.segments))) for i in items[skip : skip + ITEMS]],
        window=(skip, min(skip + ITEMS, len(items)), ITEMS),
        added=told.evidence[known:],
        superseded=[each for each in told.evidence if each.id in held and each.superseded_by],
        moved={
            id: then
            for id, then in turn.verdicts.items()
            if id in now and (then.state, then.score) != (now[id].state, now[id].score)
        },
    )


@router.get("/evidence/{id}")
async def show_item(
    request: Request,
    site: TheSite,
    case: str,
    id: str,
    snapshot: int | None = None,
    at: int = 0,
) -> Response:
    """The page of the item that holds character `at`, marked as a snapshot's verdicts quote it."""
    record = await site.services.cases.read(case)
    item = await asyncio.to_thread(record.item, id)
    evidence = record.state.evidence[int(id[1:]) - 1]
    then = (await site.client.seen(case, snapshot)).items if snapshot else ()
    shown = next((each for each in then if each.id == id), None)
    segments = (shown or marked(item, record.state.verdicts)).segments
    length = len(item.content.text)
    start = min(max(at, 0), max(length - 1, 0)) // excerpts.PAGE * excerpts.PAGE
    end = min(start + excerpts.PAGE, length)
    return render(
        request,
        "case/item.html",
        case=record.view(),
        item=item,
        evidence=evidence,
        snapshot=snapshot if shown else None,
        segments=excerpts.between(segments, start, end),
        window=(start, end, excerpts.PAGE),
        length=length,
        is_picture=item.content.media_type in _SHOWN,
    )


@router.get("/evidence/{id}/original")
async def download_original(client: TheClient, case: str, id: str) -> Response:
    submission = (await client.evidence(case, id)).submission
    name = PurePosixPath(submission.name).name if submission.original else f"{id}.txt"
    data = await client.original(case, id)
    return Response(data, media_type="application/octet-stream", headers=attachment(name or id))


@router.get("/evidence/{id}/picture")
async def show_picture(client: TheClient, case: str, id: str) -> Response:
    media_type = (await client.evidence(case, id)).content.media_type
    if media_type not in _SHOWN:
        raise NotFoundError(f"{id} is not a picture that a browser shows; download its original")
    return Response(await client.original(case, id), media_type=media_type)


@router.post("/diff")
async def compare_sources(
    request: Request, client: TheClient, case: str, snapshot: int | None = None
) -> Response:
    found = await client.diff(case, snapshot=snapshot, local_files=False)
    return render(request, "case/diff.html", case=await client.show(case), diff=found)
