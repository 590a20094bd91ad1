"""Puts the server together."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.routing import APIRoute, iter_route_contexts
from starlette.staticfiles import StaticFiles

from onrecord.client import Client
from onrecord.extras import release
from onrecord.web import api, codec, failures, health, hooks, limits, openapi, pages, signing_in
from onrecord.web.access import Rule, rules_of
from onrecord.web.authentication import Authentication
from onrecord.web.site import Site


def create_app(client: Client) -> FastAPI:
    """The caller keeps the client open for as long as the app is served."""
    app = FastAPI(
        title="onrecord",
        version=release(),
        openapi_url=None,
        generate_unique_id_function=openapi.operation_id,
        redirect_slashes=False,  # It would build an address from the Host header.
        form_limits={"max_part_size": limits.BODY_BYTES},
        # FastAPI's own spans and logs carry the path, and so a link's secret.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site = Site(client)
    for router in api.routers:
        app.include_router(router, prefix="/v1")
    for router in (
        openapi.router,
        health.router,
        codec.router,
        signing_in.router,
        hooks.router,
        *pages.routers,
    ):
        app.include_router(router, include_in_schema=False)
    rules = declared_rules(app)
    app.state.templates = {id(r.original_route): r.path for r in iter_route_contexts(app.routes)}
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"), name="static")
    failures.explain_failures(app)
    app.add_middleware(Authentication, rules=rules)
    return app


def declared_rules(app: FastAPI) -> dict[int, list[Rule]]:
    """Closed by default: a route that does not say who may use it is never served."""
    rules = {}
    for route in iter_route_contexts(app.routes):
        original = route.original_route
        found = list(rules_of(route.dependant)) if isinstance(original, APIRoute) else []
        if not found:
            raise TypeError(f"{route.path} must depend on requires(…), Respondent or public")
        rules[id(original)] = found
    return rules
