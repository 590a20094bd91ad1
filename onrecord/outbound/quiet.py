"""Keeps the HTTP, IMAP and MCP libraries from logging our calls.

They log URLs at INFO, whole messages at DEBUG and unparseable replies at ERROR. Those hold
arguments, results and, for Slack, the secret. The host program's own use of them still logs.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LOGGERS = (
    "httpx2",
    "httpcore2.connection",
    "httpcore2.http11",
    "httpcore2.proxy",
    "imapclient.imapclient",
    "imapclient.imaplib",
    "client",  # The MCP SDK's name for its session's logger.
    "mcp.client.client",
    "mcp.client.stdio",
    "mcp.client.streamable_http",
    "mcp.shared.jsonrpc_dispatcher",
)
_ours = ContextVar("onrecord_outbound_call", default=False)


def _is_not_ours(_: logging.LogRecord) -> bool:
    return not _ours.get()


@contextmanager
def quiet() -> Iterator[None]:
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_is_not_ours)
    token = _ours.set(True)
    try:
        yield
    finally:
        _ours.reset(token)
