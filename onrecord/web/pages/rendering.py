"""Turns a template into a response, inside the layout and its navigation."""

from functools import cache
from typing import Annotated, NamedTuple
from urllib.parse import quote, unquote, urlencode

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from onrecord.cases import wording
from onrecord.cases.findings import outermost
from onrecord.cases.own_words import OwnWords, own_words
from onrecord.judging.levels import level
from onrecord.languages import SOURCE
from onrecord.web.access import person_of
from onrecord.web.pages import formats
from onrecord.web.permissions import Permission
from onrecord.web.site import site_of


class Entry(NamedTuple):
    label: str
    path: str
    permission: Permission


NAVIGATION = (
    Entry("Cases", "/cases", "inspect"),
    Entry("Results", "/results", "inspect"),
    Entry("Approvals", "/approvals", "inspect"),
    Entry("Dashboard", "/dashboard", "inspect"),
    Entry("Rubrics", "/rubrics", "inspect"),
    Entry("Judging", "/judgements", "inspect"),
    Entry("Removals", "/removals", "inspect"),
    Entry("Access log", "/access-log", "audit"),
)


def render(
    request: Request, template: str, /, status: int = 200, language: str = SOURCE, **context: object
) -> Response:
    """Besides `context`, a template gets `person`, `path` and `status`, and nothing else."""
    given = {"person": person_of(request), "path": request.scope["path"], "status": status}
    html = _environment(own_words(language)).get_template(template).render(given | context)
    response = HTMLResponse(html.encode(errors="replace"), status)
    if _banner(request):
        site_of(request).banner.clear(response)
    return response


def see_done(request: Request, done: str, path: str, /, **query: str | int | None) -> Response:
    """Redirects to a page that says once what was done. A cookie carries that, since an address
    can be kept, reloaded and sent to someone else."""
    response = see_other(path, **query)
    site_of(request).banner.set(response, quote(f"{done} {unquote(path)}", safe=""))
    return response


def _banner(request: Request) -> str:
    done, _, path = unquote(site_of(request).banner.read(request) or "").partition(" ")
    return done if path == request.scope["path"] else ""


Done = Annotated[str, Depends(_banner)]
"""What `see_done` said of the action that led to this page, or an empty string."""


def see_other(path: str, /, **query: str | int | None) -> Response:
    return RedirectResponse(url(path, **query), 303)


def url(path: str, /, **query: str | int | None) -> str:
    """Leaves out the parameters that are empty."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


@cache
def _environment(own: OwnWords) -> Environment:
    """One for each language, because imported macros see only an environment's globals."""
    environment = Environment(
        loader=PackageLoader("onrecord.web"),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (
        *(formats.percent, formats.number, formats.counted, formats.words, formats.with_code),
        *(formats.when, formats.span, formats.ago, formats.indented, wording.value, level),
        outermost,
    )
    environment.filters.update({each.__name__: each for each in filters})
    environment.globals.update(navigation=NAVIGATION, url=url, own=own)
    environment.install_gettext_translations(own.catalogue, newstyle=True)  # type: ignore[attr-defined]
    return environment
