"""Connects to Temporal: the embedded server, a cluster of one's own, or Temporal Cloud."""

import re
from collections.abc import Sequence

from temporalio.client import Client, Interceptor
from temporalio.converter import DataConverter
from temporalio.envconfig import ClientConfig, ClientConnectConfig

from onrecord.errors import SettingsError, UnavailableError
from onrecord.record.records import Records
from onrecord.settings import Settings
from onrecord.workers import traces
from onrecord.workers.codec import data_converter


async def connect(
    settings: Settings, records: Records, interceptors: Sequence[Interceptor] = ()
) -> Client:
    return await dial(settings, data_converter(records), [*traces.interceptors(), *interceptors])


async def dial(
    settings: Settings, converter: DataConverter, interceptors: Sequence[Interceptor] = ()
) -> Client:
    """An address in our settings means a plain connection to exactly that server.

    Without one, Temporal's own variables and profile file apply, TLS and API key included.
    """
    if settings.temporal_address:
        options = ClientConnectConfig(target_host=settings.temporal_address)
    else:
        try:
            options = ClientConfig.load_client_connect_config()
        except Exception as error:  # The SDK does not export its ConfigError.
            raise SettingsError(f"Temporal's own configuration cannot be read: {error}") from None
    if settings.temporal_namespace:
        options["namespace"] = settings.temporal_namespace
    if not (address := options.get("target_host")):
        raise SettingsError("A bucket is set, but no Temporal server. Set TEMPORAL_ADDRESS too.")
    try:
        return await Client.connect(**options, data_converter=converter, interceptors=interceptors)
    except ValueError as error:
        raise SettingsError(
            f"Temporal at {address} cannot be used ({error}). Its address is HOST:PORT, and a "
            "client certificate needs its key."
        ) from None
    except RuntimeError as error:
        # The SDK's message is a dump of nested Rust errors, of which the innermost says it all.
        reason = (re.findall(r'message: "([^"]+)"', str(error)) or [error])[-1]
        raise UnavailableError(
            f"Temporal at {address} cannot be reached ({reason}). Run `onrecord doctor`."
        ) from None
