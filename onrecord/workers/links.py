"""The links that let a respondent into a case, and an operator into the pages."""

import getpass
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from onrecord.cases.case_record import CaseRecord
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.tokens import ROLES, Identity, Link
from onrecord.errors import InputError
from onrecord.policy.amendments import Readdressed
from onrecord.record.records import Records
from onrecord.teams import Team

SIGN_IN_LIFE = timedelta(minutes=15)
GRACE = timedelta(days=30)
"""How long a link outlasts the deadline, which leaves room to extend the case."""


def usual_life(deadline: datetime) -> timedelta:
    return max(deadline - datetime.now(UTC), timedelta(0)) + GRACE


def link_url(web_url: str, secret: str) -> str:
    return f"{web_url.rstrip('/')}/r/{secret}"


def notice_link(
    catalog: Catalog, records: Records, web_url: str | None, record: CaseRecord
) -> str | None:
    """The link for a notice to the respondent: the same one, however often it is retried.

    There is none after a revocation, until someone invites the respondent again or corrects their
    address, which may be the reason for it.
    """
    if not web_url or is_revoked(catalog.tokens.links(record.case), record.readdressed):
        return None
    named = f"{record.case}/{record.head.sequence}{'/' * len(record.readdressed)}"
    seed = records.keyed_digest("link", named.encode())
    secret, _ = catalog.tokens.create_link(record.case, usual_life(record.state.deadline), seed)
    return link_url(web_url, secret)


def is_revoked(links: Sequence[Link], corrections: Sequence[Readdressed]) -> bool:
    """Whether staff have shut the respondent out. Correcting the address lets them in again."""
    if not links or (corrections and links[-1].created_at < corrections[-1].at):
        return False
    return links[-1].revoked_at is not None


def sign_in_link(
    catalog: Catalog,
    web_url: str,
    name: str,
    roles: Iterable[str],
    life: timedelta = SIGN_IN_LIFE,
    rubrics: Team = None,
) -> str:
    wanted = set(roles)
    if not wanted or not wanted <= set(ROLES):
        raise InputError(f"signing in needs one or more of these roles: {', '.join(ROLES)}")
    identity = Identity(
        name=name, roles=tuple(role for role in ROLES if role in wanted), rubrics=rubrics
    )
    return f"{web_url.rstrip('/')}/sign-in/link/{catalog.tokens.create_sign_in(identity, life)}"


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "owner"
