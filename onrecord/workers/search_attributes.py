"""The search attributes that cases set. In a namespace that lacks one, no case can run."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import timedelta

from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice import v1 as operator
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from onrecord.errors import SettingsError
from onrecord.workflows.interface import OUTCOME, RUBRIC, STATUS

NAMES = [key.name for key in (RUBRIC, STATUS, OUTCOME)]
KEYWORD = IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD

_TIMEOUT = timedelta(seconds=15)
_SPREADING_SECONDS = 60


async def ensure(client: Client) -> None:
    """Adds those that are missing. An `RPCError` means that it is not known whether any are."""
    if missing := await unusable(client):
        try:
            await add(client, missing)
        except (RPCError, TimeoutError) as error:
            raise SettingsError(
                f'Temporal\'s namespace "{client.namespace}" lacks the search attributes '
                f"{', '.join(missing)}, and they could not be added ({error!s:.200}). "
                "Add each to the namespace, with the type Keyword."
            ) from None


async def add(client: Client, names: list[str]) -> None:
    """Returns once they can be used."""
    known = await types(client)
    if missing := {name: KEYWORD for name in names if name not in known}:
        request = operator.AddSearchAttributesRequest(
            namespace=client.namespace, search_attributes=missing
        )
        await client.operator_service.add_search_attributes(request, timeout=_TIMEOUT)

    async def usable() -> bool:
        return not await unusable(client)

    await spread(usable)


async def types(client: Client) -> Mapping[str, int]:
    """Empty without an operator's rights, which an application's credentials often lack."""
    request = operator.ListSearchAttributesRequest(namespace=client.namespace)
    with suppress(RPCError):
        listed = await client.operator_service.list_search_attributes(request, timeout=_TIMEOUT)
        return listed.custom_attributes
    return {}


async def unusable(client: Client) -> list[str]:
    """Asked as a query, which needs no more rights than `onrecord` itself."""
    found = []
    for name in NAMES:
        try:
            await client.count_workflows(f'{name} = "?"', rpc_timeout=_TIMEOUT)
        except RPCError as error:
            if error.status is not RPCStatusCode.INVALID_ARGUMENT:
                raise
            found.append(name)
    return found


async def spread(is_seen: Callable[[], Awaitable[bool]]) -> None:
    """Each part of a cluster learns of a change to a namespace in its own time."""
    async with asyncio.timeout(_SPREADING_SECONDS):
        while True:
            with suppress(RPCError):
                if await is_seen():
                    return
            await asyncio.sleep(0.25)
