"""The pages that respondents and operators see."""

from html import escape

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

routers: list[APIRouter] = []


def error_page(request: Request, status: int, title: str, detail: str) -> Response:
    return HTMLResponse(f"<h1>{escape(title)}</h1><p>{escape(detail)}</p>", status)


def sign_in_page(
    request: Request, *, next: str, link: bool, oidc: bool, problem: str | None, status: int
) -> Response:
    """With `link`, one button that posts to the page's own address. Otherwise a token field."""
    field = "" if link else '<input name="token" type="password">'
    return HTMLResponse(
        f'<p>{escape(problem or "")}</p><form method="post">{field}'
        f'<input type="hidden" name="next" value="{escape(next)}"><button>Sign in</button></form>',
        status,
    )
