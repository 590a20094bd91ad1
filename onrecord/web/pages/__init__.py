"""The pages that respondents and operators see. `rendering.NAVIGATION` lists their tabs."""

from fastapi import APIRouter, Request, Response

from onrecord.web.pages.rendering import render

routers: list[APIRouter] = []


def error_page(request: Request, status: int, title: str, detail: str) -> Response:
    return render(request, "error.html", status, title=title, detail=detail)


def sign_in_page(
    request: Request, *, next: str, link: bool, oidc: bool, problem: str | None, status: int
) -> Response:
    """With `link`, one button that posts to the page's own address. Otherwise a token field."""
    return render(request, "sign_in.html", status, next=next, link=link, oidc=oidc, problem=problem)
