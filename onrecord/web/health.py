"""What an orchestrator and a monitor ask."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from onrecord.web.access import TheSite, public, requires

router = APIRouter()


@router.get("/healthz", dependencies=[public])
async def alive() -> Response:
    return JSONResponse({"status": "ok"})


@router.get("/readyz", dependencies=[public])
async def ready(site: TheSite) -> Response:
    """Anyone may ask, so the reasons go to the log and not to the caller."""
    checks = await site.readiness.check()
    well = all(checks.values()) and not site.closing.is_set()
    return JSONResponse({"status": "ok" if well else "unavailable", **checks}, 200 if well else 503)


@router.get("/metrics", dependencies=[requires("monitor")])
async def metrics(site: TheSite) -> Response:
    return Response(generate_latest(site.metrics.registry), media_type=CONTENT_TYPE_LATEST)
