"""Lets staff and programs in, and says what they looked at."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from onrecord import teams
from onrecord.catalog.access_log import Access
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.paging import Page
from onrecord.catalog.tokens import Token
from onrecord.client.arguments import as_duration, check_id, person
from onrecord.client.invitations import Invitations
from onrecord.workers.links import SIGN_IN_LIFE, sign_in_link


@dataclass
class Accounts:
    _catalog: Catalog
    _invitations: Invitations

    async def sign_in_link(
        self,
        name: str,
        roles: Iterable[str],
        expires: str | timedelta = SIGN_IN_LIFE,
        *,
        rubrics: Iterable[str] | None = None,
    ) -> str:
        """A link that signs one browser in, once. `rubrics` limits it, as it does a token."""
        base, life = await self._invitations.web_url(), as_duration(expires)
        team = teams.granted(rubrics)
        return await asyncio.to_thread(
            sign_in_link, self._catalog, base, person(name), roles, life, team
        )

    async def create_token(
        self,
        name: str,
        roles: Iterable[str],
        expires: str | timedelta | None = None,
        *,
        rubrics: Iterable[str] | None = None,
    ) -> tuple[str, Token]:
        """The secret, which cannot be shown again, and its token.

        With `rubrics`, which are names or patterns such as `hiring-*`, it reaches only those.
        """
        life = None if expires is None else as_duration(expires)
        team = teams.granted(rubrics)
        return await asyncio.to_thread(self._catalog.tokens.create, person(name), roles, life, team)

    async def tokens(self) -> tuple[Token, ...]:
        """Every token, without its secret."""
        return await asyncio.to_thread(self._catalog.tokens.list)

    async def revoke_token(self, id_or_name: str) -> int:
        """Revokes one token, or all with a name, and ends their sessions. Returns how many."""
        return await asyncio.to_thread(self._catalog.tokens.revoke, id_or_name)

    async def access_log(
        self,
        *,
        case: str | None = None,
        name: str | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[Access]:
        """Who asked the web server about which case, newest first."""
        return await asyncio.to_thread(
            self._catalog.access_log.page,
            case=case and check_id(case),
            name=name,
            limit=limit,
            cursor=cursor,
        )
