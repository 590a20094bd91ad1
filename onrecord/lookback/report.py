"""The account as one HTML page with no scripts, for someone outside engineering."""

import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from markupsafe import Markup

from onrecord import extras
from onrecord.cases import wording
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.findings import outermost
from onrecord.lookback.account import CLAIM, account
from onrecord.lookback.arithmetic import number, percent
from onrecord.lookback.seeing import marked
from onrecord.lookback.withholding import without_internal
from onrecord.record.verification import Verification
from onrecord.rubrics.schema import State

if TYPE_CHECKING:
    from jinja2 import Environment

MAX_UNQUOTED = 200_000
"""Characters. A longer stretch of evidence with no quote in it is shortened, and says so."""

_MEANINGS = {
    State.SUFFICIENT: "The evidence meets the standard that the rubric sets.",
    State.WEAK: "The evidence covers the point, but falls short of that standard.",
    State.NEGATIVE: "The evidence shows the opposite.",
    State.NOT_OBSERVED: "Nothing in the evidence speaks to the point. It is not scored.",
    State.UNAVAILABLE: "The source says that the evidence does not exist. It is not scored.",
    State.DECLINED: "The respondent chose not to answer. It is not scored.",
    State.UNASSESSED: "The assessor failed, through no fault of the subject's. It is not scored.",
}
# These could make a name or a quote read as something else, so they are spelled out.
_INVISIBLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def report(record: CaseRecord, found: Verification | None = None, *, internal: bool = True) -> str:
    """The same record and verification always give the same page."""
    told = account(record, found) if internal else without_internal(account(record, found))
    last = told.snapshots[-1] if told.snapshots else None
    parts = dict.fromkeys(last.evidence, last.excerpts) if last else {}
    shown = [record.item(each.id) for each in told.evidence if internal or not each.internal]
    return (
        pages()
        .get_template("report.html")
        .render(
            account=told,
            case=told.result,
            texts={
                item.id: marked(item, record.state.verdicts, parts.get(item.id)) for item in shown
            },
            hidden={item.id: item.content.hidden for item in shown},
            meanings=_MEANINGS,
            claim=CLAIM,
            longest=MAX_UNQUOTED,
        )
    )


def pages() -> "Environment":
    """For the pages that leave as files, and so can rely on nothing outside themselves."""
    extras.require("reports")
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_spelled_out,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, number=number, when=_when, outermost=outermost)
    environment.globals.update(wording=wording)
    return environment


def _when(at: datetime) -> str:
    at = at.astimezone(UTC)
    return f"{at.day} {at:%b %Y, %H:%M:%S}"


def _spelled_out(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return _INVISIBLE.sub(lambda match: f"[U+{ord(match[0]):04X}]", value)
    return value
