"""Turns a template into a response, inside the layout and its navigation."""

from functools import cache
from typing import NamedTuple
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from onrecord.web.access import person_of
from onrecord.web.pages import formats
from onrecord.web.permissions import Permission


class Entry(NamedTuple):
    label: str
    path: str
    permission: Permission


NAVIGATION = (
    Entry("Cases", "/cases", "inspect"),
    Entry("Approvals", "/approvals", "inspect"),
    Entry("Dashboard", "/dashboard", "inspect"),
    Entry("Rubrics", "/rubrics", "inspect"),
    Entry("Judging", "/judgements", "inspect"),
    Entry("Access log", "/access-log", "audit"),
)


def render(request: Request, template: str, /, status: int = 200, **context: object) -> Response:
    """Besides `context`, a template gets `person`, `path` and `status`, and nothing else."""
    given = {"person": person_of(request), "path": request.scope["path"], "status": status}
    html = _environment().get_template(template).render(given | context)
    return HTMLResponse(html.encode(errors="replace"), status)


def see_other(path: str, /, **query: str | int | None) -> Response:
    return RedirectResponse(url(path, **query), 303)


def url(path: str, /, **query: str | int | None) -> str:
    """Leaves out the parameters that are empty."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("onrecord.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (
        *(formats.percent, formats.number, formats.counted, formats.words, formats.with_code),
        *(formats.when, formats.span, formats.ago, formats.indented),
    )
    environment.filters.update({each.__name__: each for each in filters})
    environment.globals.update(navigation=NAVIGATION, url=url)
    return environment
