"""The OpenAPI document: FastAPI's, with each operation's access and errors filled in."""

from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute, iter_route_contexts

from onrecord.web.access import Permitted, public, rules_of
from onrecord.web.permissions import roles_with
from onrecord.web.problems import MEDIA_TYPE, Problem

router = APIRouter()

_DESCRIPTION = (
    "Durable, rubric-driven interviews and decisions that can prove what they saw. Within /v1, "
    "fields and operations are only ever added. Errors are RFC 9457 problems."
)
_ERRORS = {
    400: "The body cannot be parsed.",
    401: "The token is missing, expired or revoked.",
    403: "The caller's roles do not allow this.",
    404: "No case, or other named thing, has that id.",
    409: "The state of the case or the rubric does not allow this.",
    410: "The case was erased.",
    413: "The body is over the limit.",
    422: "What was given cannot be used, and nothing changed.",
    429: "Too many requests: see Retry-After.",
    500: "A record is damaged, or the server failed.",
    503: "Something the server needs is down or not set up. Trying again is safe.",
}
_NOT_FOR_READS = (400, 413)


@router.get("/openapi.json", dependencies=[public])
def openapi(request: Request) -> Response:
    app = request.app
    app.openapi_schema = app.openapi_schema or document(app)
    return JSONResponse(app.openapi_schema)


def operation_id(route: APIRoute) -> str:
    return route.name


def document(app: FastAPI) -> dict[str, Any]:
    whole = get_openapi(
        title=app.title, version=app.version, description=_DESCRIPTION, routes=app.routes
    )
    schemas = whole["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    problem = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas.update(problem.pop("$defs"), ProblemDetails=problem | {"title": "ProblemDetails"})
    whole["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    whole["security"] = [{"token": []}]
    for route in iter_route_contexts(app.routes):
        if isinstance(route.original_route, APIRoute) and route.include_in_schema:
            rules = [each for each in rules_of(route.dependant) if isinstance(each, Permitted)]
            for method in route.methods or ():
                _complete(whole["paths"][route.path_format][method.lower()], method, rules)
    return whole


def _complete(operation: dict[str, Any], method: str, rules: list[Permitted]) -> None:
    for rule in rules:
        if rule.permission:
            roles = ", ".join(roles_with(rule.permission))
            operation["description"] = f"{operation.get('description', '')}\n\nRoles: {roles}."
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}
    for status, meaning in _ERRORS.items():
        if method != "GET" or status not in _NOT_FOR_READS:
            operation["responses"][str(status)] = {"description": meaning, "content": content}
