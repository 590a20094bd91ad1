"""What an orchestrator and a monitor ask."""

import asyncio
from collections.abc import Awaitable
from datetime import timedelta

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from temporalio.service import RPCError

from onrecord.errors import OnrecordError
from onrecord.web.access import TheSite, public, requires
from onrecord.web.site import Site

CHECK_SECONDS = 5
_NO_CASE = "case-" + "0" * 24

router = APIRouter()


@router.get("/healthz", dependencies=[public])
async def alive() -> Response:
    return JSONResponse({"status": "ok"})


@router.get("/readyz", dependencies=[public])
async def ready(site: TheSite) -> Response:
    """Anyone may ask, so callers share one check at a time, and are told no reasons."""
    if site.readiness is None or site.readiness.done():
        site.readiness = asyncio.create_task(_check(site))
    checks = await asyncio.shield(site.readiness)
    well = all(checks.values()) and not site.closing.is_set()
    return JSONResponse({"status": "ok" if well else "unavailable", **checks}, 200 if well else 503)


@router.get("/metrics", dependencies=[requires("monitor")])
async def metrics(site: TheSite) -> Response:
    return Response(generate_latest(site.metrics.registry), media_type=CONTENT_TYPE_LATEST)


async def _check(site: Site) -> dict[str, bool]:
    checks = {
        "temporal": _temporal(site),
        "store": asyncio.to_thread(site.records.exists, _NO_CASE),
        "database": asyncio.to_thread(site.catalog.ping),
    }
    return dict(zip(checks, await asyncio.gather(*map(_answers, checks.values())), strict=True))


async def _temporal(site: Site) -> None:
    service = (await site.internals.temporal()).service_client
    await service.check_health(timeout=timedelta(seconds=CHECK_SECONDS))


async def _answers(check: Awaitable[object]) -> bool:
    try:
        await asyncio.wait_for(check, CHECK_SECONDS)
    except (OnrecordError, RPCError, TimeoutError):
        return False
    return True
