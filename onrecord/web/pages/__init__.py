"""The pages that respondents and operators see. `rendering.NAVIGATION` lists their tabs."""

from fastapi import APIRouter, Request, Response

from onrecord.web.pages import (
    access_log,
    approvals,
    case_list,
    case_page,
    dashboard,
    evidence,
    inviting,
    judging,
    keeping,
    profile,
    removals,
    respondent,
    results,
    rubric_editor,
    rubric_gate,
    rubric_starts,
    rubrics,
    score_history,
    steering,
    streams,
)
from onrecord.web.pages.rendering import render

routers: list[APIRouter] = [
    respondent.router,
    profile.router,
    # These two come before /cases/{case}, which would match /cases/new and /cases/export.
    case_list.router,
    inviting.router,
    case_page.router,
    evidence.router,
    steering.router,
    keeping.router,
    removals.router,
    results.router,
    approvals.router,
    dashboard.router,
    rubrics.router,
    rubric_starts.router,
    rubric_editor.router,
    rubric_gate.router,
    judging.router,
    score_history.router,
    streams.router,
    access_log.router,
]


def error_page(request: Request, status: int, title: str, detail: str) -> Response:
    if (path := request.scope["path"]).startswith("/r/"):
        is_live = getattr(request.state, "linked_case", None)
        base = f"/r/{path.split('/')[2]}" if is_live else None
        language = respondent.browser_language(request)
        return render(request, "respondent/error.html", status, language, base=base, detail=detail)
    return render(request, "error.html", status, title=title, detail=detail)


def sign_in_page(
    request: Request, *, next: str, link: bool, oidc: bool, problem: str | None, status: int
) -> Response:
    """With `link`, one button that posts to the page's own address. Otherwise a token field."""
    return render(request, "sign_in.html", status, next=next, link=link, oidc=oidc, problem=problem)
