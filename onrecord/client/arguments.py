"""Checks of the arguments that many methods share."""

from datetime import timedelta

from onrecord.client.inputs import well_formed
from onrecord.errors import InputError, NotFoundError
from onrecord.intake.redaction import redact_text
from onrecord.record.entries import CASE_ID
from onrecord.rubrics.schema import parse_duration

MAX_NAME = 200
MAX_REASON = 5000


def check_id(case: str) -> str:
    if not CASE_ID.fullmatch(case):
        raise NotFoundError(
            f"{case[:60]!r} is not a case id, which looks like case-3f9c… with 24 digits and "
            "letters; `onrecord list --search KEY` finds a case by your key"
        )
    return case


def person(by: str) -> str:
    """The name that an action is recorded under."""
    if not by.strip() or len(by) > MAX_NAME or not by.isprintable():
        raise InputError(
            f"this needs a person's name, on one line of at most {MAX_NAME} characters"
        )
    return by.strip()


def remark(reason: str | None) -> str | None:
    if reason and len(reason) > MAX_REASON:
        raise InputError(f"a reason or note can have at most {MAX_REASON} characters")
    return redact_text(well_formed(reason or "").strip()) or None


def as_duration(given: str | timedelta) -> timedelta:
    try:
        return parse_duration(given)
    except ValueError as error:
        raise InputError(str(error)) from None
