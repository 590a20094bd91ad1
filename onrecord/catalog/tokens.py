"""Access tokens, respondents' links, web sessions and sign-in links.

Each secret is 256 random bits, shown once and stored as its SHA-256. A look-up is by that hash,
so its timing tells nothing about any secret. Each kind has a prefix, and works only as that kind.
"""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal, get_args

from sqlalchemy import ColumnElement, Table, delete, false, insert, or_, select, update

from onrecord.catalog import noting
from onrecord.catalog.columns import checked_name
from onrecord.catalog.database import Database
from onrecord.catalog.tables import links, sessions, tokens
from onrecord.errors import ErasedError, InputError, NotFoundError
from onrecord.frozen import Frozen
from onrecord.teams import Team

Role = Literal["integrator", "operator", "approver", "auditor", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)

_TOKEN, _LINK, _SESSION, _SIGN_IN = "ort_", "orl_", "ors_", "ori_"
_LIMITED = "team_"
"""Comes before the prefix of a secret that is limited to some rubrics. During an upgrade, a server
that knows nothing of teams then refuses the secret, where it would have ignored its limit."""
_LONGEST = timedelta(days=36_500)


class Identity(Frozen):
    """Who is acting. Approvals and overrides carry this name."""

    name: str
    roles: tuple[Role, ...]
    token: str | None = None
    """The id of the access token that vouches for them, if one does."""
    rubrics: Team = None


class Token(Frozen):
    id: str
    name: str
    roles: tuple[Role, ...]
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None
    rubrics: Team = None
    """The names and patterns that it is limited to. `None` is every rubric."""


class Link(Frozen):
    id: str
    case: str
    created_at: datetime
    expires_at: datetime
    revoked_at: datetime | None


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    # Access tokens

    def create(
        self,
        name: str,
        roles: Iterable[str],
        expires_in: timedelta | None = None,
        rubrics: Team = None,
    ) -> tuple[str, Token]:
        """The secret, and its token. Names may repeat, so a token can overlap its successor."""
        secret = _new(_TOKEN, rubrics)
        token = Token(
            id=f"token-{secrets.token_hex(6)}",
            name=checked_name(name, "a token's name"),
            roles=_checked_roles(roles),
            created_at=self._database.now(),
            expires_at=None if expires_in is None else self._expiry(expires_in),
            revoked_at=None,
            rubrics=rubrics,
        )
        with self._database.writing() as connection:
            connection.execute(insert(tokens).values(hash=_hash(secret), **dict(token)))
        return secret, token

    def authenticate(self, secret: str) -> Identity | None:
        query = select(tokens.c.name, tokens.c.roles, tokens.c.rubrics, tokens.c.id.label("token"))
        with self._database.reading() as connection:
            row = connection.execute(
                query.where(_is(tokens, _TOKEN, secret), self._in_force(tokens))
            ).first()
        return Identity.model_validate(row._mapping) if row else None

    def list(self) -> tuple[Token, ...]:
        """Oldest first, with the expired and the revoked."""
        with self._database.reading() as connection:
            rows = connection.execute(select(tokens).order_by(tokens.c.created_at, tokens.c.id))
            return tuple(map(Token.model_validate, rows.mappings()))

    def revoke(self, id_or_name: str) -> int:
        """Revokes one token, or all with a name, and so ends their sessions. Returns how many."""
        named = or_(tokens.c.id == id_or_name, tokens.c.name == id_or_name)
        with self._database.reading() as connection:
            if connection.scalar(select(tokens.c.id).where(named).limit(1)) is None:
                raise NotFoundError("no token has that id or name")
        return self._revoke(tokens, named)

    # Respondents' links

    def create_link(
        self, case: str, expires_in: timedelta, seed: str | None = None
    ) -> tuple[str, Link]:
        """The same `seed` gives the same link again, as it stands. It must be as hard to guess."""
        secret = _LINK + seed if seed else _new(_LINK)
        link = Link(
            id=f"link-{secrets.token_hex(8)}",
            case=case,
            created_at=self._database.now(),
            expires_at=self._expiry(expires_in),
            revoked_at=None,
        )
        values = link.model_dump(exclude={"case"})
        with self._database.writing(case) as connection:
            if noting.is_forgotten(connection, case):
                raise ErasedError(f"{case} was erased, so there is nothing to link to")
            known = select(links, links.c.case_id.label("case")).filter_by(hash=_hash(secret))
            if seed and (row := connection.execute(known).mappings().first()):
                return secret, Link.model_validate(row)
            connection.execute(insert(links).values(hash=_hash(secret), case_id=case, **values))
        return secret, link

    def link(self, secret: str) -> Link | None:
        """`None` alike for one that is unknown, expired or revoked."""
        return next(iter(self._links(_is(links, _LINK, secret), self._in_force(links))), None)

    def links(self, case: str) -> tuple[Link, ...]:
        """Oldest first, with the expired and the revoked."""
        return self._links(links.c.case_id == case)

    def revoke_links(self, case: str, id: str | None = None) -> int:
        """Revokes one of the case's links, or all of them. Returns how many."""
        which = [] if id is None else [links.c.id == id]
        return self._revoke(links, links.c.case_id == case, *which)

    # Web sessions

    def start_session(self, identity: Identity, expires_in: timedelta) -> str:
        return self._admit(_SESSION, identity, expires_in)

    def session(self, secret: str) -> Identity | None:
        """A session ends when it expires, and as soon as its token does."""
        query = (
            select(sessions)
            .outerjoin(tokens)
            .where(_is(sessions, _SESSION, secret), sessions.c.expires_at > self._database.now())
            .where(self._in_force(tokens))
        )
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        return Identity.model_validate(row._mapping) if row else None

    def end_session(self, secret: str) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(sessions).where(_is(sessions, _SESSION, secret)))

    # Sign-in links

    def create_sign_in(self, identity: Identity, expires_in: timedelta) -> str:
        return self._admit(_SIGN_IN, identity, expires_in)

    def redeem_sign_in(self, secret: str) -> Identity | None:
        """Works once, however many ask at the same time."""
        spend = delete(sessions).where(_is(sessions, _SIGN_IN, secret)).returning(sessions)
        with self._database.writing() as connection:
            row = connection.execute(spend).first()
            if not row or row.expires_at <= self._database.now():
                return None
            vouching = select(tokens.c.id).where(tokens.c.id == row.token, self._in_force(tokens))
            if row.token and not connection.scalar(vouching):
                return None
        return Identity.model_validate(row._mapping)

    def _admit(self, kind: str, identity: Identity, expires_in: timedelta) -> str:
        secret = _new(kind, identity.rubrics)
        admit = insert(sessions).values(
            hash=_hash(secret),
            name=checked_name(identity.name, "a person's name"),
            roles=identity.roles,
            rubrics=identity.rubrics,
            token=identity.token,
            expires_at=self._expiry(expires_in),
        )
        expired = delete(sessions).where(sessions.c.expires_at <= self._database.now())
        with self._database.writing("sessions") as connection:
            connection.execute(expired)
            connection.execute(admit)
        return secret

    def _links(self, *conditions: ColumnElement[bool]) -> tuple[Link, ...]:
        query = select(links, links.c.case_id.label("case")).where(*conditions)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(links.c.created_at, links.c.id))
            return tuple(map(Link.model_validate, rows.mappings()))

    def _revoke(self, table: Table, *conditions: ColumnElement[bool]) -> int:
        revoke = update(table).where(*conditions, table.c.revoked_at.is_(None))
        with self._database.writing() as connection:
            return connection.execute(revoke.values(revoked_at=self._database.now())).rowcount

    def _in_force(self, table: Table) -> ColumnElement[bool]:
        expiry = table.c.expires_at
        return table.c.revoked_at.is_(None) & (expiry.is_(None) | (expiry > self._database.now()))

    def _expiry(self, life: timedelta) -> datetime:
        if not timedelta(0) < life <= _LONGEST:
            raise InputError("an expiry must lie in the future, and within 100 years")
        return self._database.now() + life


def _new(kind: str, rubrics: Team = None) -> str:
    return ("" if rubrics is None else _LIMITED) + kind + secrets.token_urlsafe(32)


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _is(table: Table, kind: str, secret: str) -> ColumnElement[bool]:
    is_kind = secret.removeprefix(_LIMITED).startswith(kind)
    return table.c.hash == _hash(secret) if is_kind else false()


def _checked_roles(given: Iterable[str]) -> tuple[Role, ...]:
    roles = set(given)
    if not roles or not roles <= set(ROLES):
        raise InputError(f"a token needs one or more of these roles: {', '.join(ROLES)}")
    return tuple(role for role in ROLES if role in roles)
