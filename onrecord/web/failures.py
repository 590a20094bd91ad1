"""Answers a failure with a problem for programs, or with a page for browsers."""

import logging
from collections.abc import Mapping
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from onrecord import errors
from onrecord.web import pages
from onrecord.web.problems import MEDIA_TYPE, describe

logger = logging.getLogger("onrecord.web")

_FOR_PROGRAMS = ("v1", "codec", "metrics", "healthz", "readyz", "openapi.json")


def explain_failures(app: FastAPI) -> None:
    for kind in (errors.OnrecordError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _handle)


def respond(request: Request, error: Exception) -> Response:
    problem = describe(error)
    if problem.status >= 500 and isinstance(error, errors.OnrecordError):
        logger.warning("%s: %s", type(error).__name__, error)
    headers: Mapping[str, str] = {}
    if isinstance(error, HTTPException):
        headers = error.headers or {}
    elif isinstance(error, errors.UnavailableError):
        headers = {"Retry-After": "5"}
    path = request.scope["path"]
    if path.lstrip("/").partition("/")[0] in _FOR_PROGRAMS:
        body = problem.model_dump_json(exclude_defaults=True)
        return Response(body, problem.status, headers, MEDIA_TYPE)
    if problem.status == 401:
        query = request.scope["query_string"].decode("latin-1")
        back = {"next": path + (query and f"?{query}")} if request.method == "GET" else {}
        return RedirectResponse(f"/sign-in?{urlencode(back)}".rstrip("?"), 303)
    page = pages.error_page(request, problem.status, problem.title, problem.detail)
    page.headers.update(headers)
    return page


async def _handle(request: Request, error: Exception) -> Response:
    return respond(request, error)
