"""A respondent's private link."""

from datetime import UTC, datetime, timedelta

from onrecord.cases.case_record import CaseRecord
from onrecord.catalog.catalog import Catalog
from onrecord.record.records import Records

GRACE = timedelta(days=30)
"""How long a link outlasts the deadline, which leaves room to extend the case."""


def usual_life(deadline: datetime) -> timedelta:
    return max(deadline - datetime.now(UTC), timedelta(0)) + GRACE


def link_url(web_url: str, secret: str) -> str:
    return f"{web_url.rstrip('/')}/r/{secret}"


def notice_link(
    catalog: Catalog, records: Records, web_url: str | None, record: CaseRecord
) -> str | None:
    """The link for a notice to the respondent.

    There is none after a revocation, until someone invites the respondent again: the address
    that the notice goes to may be the reason for it.
    """
    issued = catalog.tokens.links(record.case)
    if not web_url or (issued and issued[-1].revoked_at):
        return None
    secret, _ = catalog.tokens.create_link(record.case, usual_life(record.state.deadline))
    return link_url(web_url, secret)
