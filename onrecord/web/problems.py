"""Each error as an RFC 9457 problem."""

from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from onrecord import errors
from onrecord.frozen import Frozen

MEDIA_TYPE = "application/problem+json"

_MOST_FAULTS = 20

_KINDS: dict[type[errors.OnrecordError], tuple[int, str, str]] = {
    errors.NotFoundError: (404, "not-found", "Not found"),
    errors.RubricError: (422, "bad-rubric", "The rubric cannot be used"),
    errors.UnreadableError: (422, "unreadable", "The file or page cannot be read"),
    errors.SettingsError: (503, "not-configured", "The server is not set up for this"),
    errors.InputError: (422, "bad-input", "That cannot be used"),
    errors.ClosedError: (409, "closed", "The case has closed"),
    errors.StaleError: (409, "stale", "The case has changed"),
    errors.OutsideTeamError: (403, "outside-team", "That is outside your rubrics"),
    errors.RefusedError: (409, "refused", "That cannot be done now"),
    errors.ErasedError: (410, "erased", "The case was erased"),
    errors.DamagedError: (500, "damaged", "The record is damaged"),
    errors.PendingError: (503, "pending", "Accepted, and not finished yet"),
    errors.UnconfirmedError: (503, "unconfirmed", "It is not known whether this arrived"),
    errors.UnavailableError: (503, "unavailable", "Try again shortly"),
    errors.OnrecordError: (500, "failed", "That did not work"),
}


class Fault(Frozen):
    where: str
    detail: str


class Problem(Frozen):
    type: str
    """`about:blank`, or `urn:onrecord:problem:` and a name that will not change."""
    title: str
    status: int
    detail: str
    errors: tuple[Fault, ...] = ()


def describe(error: Exception) -> Problem:
    match error:
        case errors.OnrecordError():
            status, name, title = next(_KINDS[k] for k in type(error).__mro__ if k in _KINDS)
            return _problem(status, name, title, str(error))
        case RequestValidationError():
            # Only the place and the rule: the input itself may be large, or a secret.
            faults = tuple(
                Fault(where=_encodable(".".join(map(str, e["loc"]))), detail=_encodable(e["msg"]))
                for e in error.errors()[:_MOST_FAULTS]
            )
            detail = "; ".join(f"{each.where}: {each.detail}" for each in faults)
            return describe(errors.InputError(detail)).model_copy(update={"errors": faults})
        case HTTPException():
            return _problem(error.status_code, None, None, error.detail)
        case _:
            return _problem(500, None, None, "The server failed. Its log says where.")


def _problem(status: int, name: str | None, title: str | None, detail: str) -> Problem:
    return Problem(
        type=f"urn:onrecord:problem:{name}" if name else "about:blank",
        title=title or HTTPStatus(status).phrase,
        status=status,
        detail=_encodable(detail),
    )


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
