"""Which routes a caller who is limited to some rubrics may use. Every other route refuses them.

A route is limited by its path if that names a case or a rubric. Any other is listed in `FILTERED`,
which promises that it gets its data from what asks `onrecord.teams`: the catalog and the client's
services. tests/web/test_teams.py walks every route as another team, and holds it to that.
"""

from fastapi import HTTPException, Request

from onrecord import teams
from onrecord.web.permissions import Person
from onrecord.web.site import action_of, site_of, template_of

FILTERED = {
    # The caller, and what holds nothing of any team's.
    *("GET /v1/me", "POST /sign-out", "GET /v1/targets"),
    *("POST /v1/drafts", "GET /drafts", "POST /drafts"),
    # Lists and figures.
    *("GET /v1/cases", "GET /cases", "GET /cases/export"),
    *("GET /results", "GET /results/{name}", "GET /results/{name}/export"),
    *("GET /v1/approvals", "GET /approvals", "GET /v1/stats", "GET /dashboard"),
    *("GET /v1/access-log", "GET /access-log", "POST /codec/decode"),
    *("GET /v1/removals", "GET /v1/removals/{id}", "GET /removals"),
    # New cases.
    *("POST /v1/cases", "POST /v1/screenings", "POST /v1/screenings/files"),
    *("GET /cases/new", "POST /cases/new", "POST /cases/invite"),
    *("POST /v1/judgements", "GET /judgements", "POST /judgements"),
    *("GET /cases/preview", "POST /v1/channels/{channel}/mail"),
    # Streams.
    *("GET /v1/streams", "GET /streams", "POST /streams/pin", "POST /streams/unpin"),
    *(f"{method} /v1/streams/{{stream:path}}" for method in ("GET", "PUT", "DELETE")),
    "POST /v1/streams/{stream:path}/outputs",
    # Rubrics and suggestions.
    *("GET /v1/rubrics", "GET /rubrics", "GET /rubrics/-/new"),
    *("POST /rubrics/check", "POST /rubrics/try", "POST /rubrics/publish"),
    "GET /v1/suggestions",
    *("POST /v1/suggestions/{id}/accept", "POST /v1/suggestions/{id}/dismiss"),
    *("POST /suggestions/{id}/accept", "POST /suggestions/{id}/dismiss"),
}

WHOLE_DEPLOYMENT = {"GET /metrics"}
"""What cannot be divided between teams, and is refused on purpose."""


def is_limited(action: str) -> bool:
    """`action` is a method and a route's template."""
    return action in FILTERED or "{case}" in action or _names_a_rubric(action)


def check_route(request: Request, person: Person) -> None:
    if person.rubrics is not None and not is_limited(action_of(request)):
        limit = teams.describe(person.rubrics)
        raise HTTPException(403, f"This covers every rubric, and you are limited to {limit}.")


async def check_path(request: Request) -> None:
    """It comes before the route runs, so every route gives the same answer."""
    if case := request.path_params.get("case"):
        await site_of(request).services.cases.check_team(case)
    if _names_a_rubric(template_of(request)):
        teams.check(request.path_params["name"])


def _names_a_rubric(template: str) -> bool:
    return "/rubrics/{name}" in template
