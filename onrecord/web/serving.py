"""The app on a socket."""

import logging
import socket

import uvicorn
from fastapi import FastAPI

from onrecord.errors import UnavailableError
from onrecord.web.site import Site

SHUTDOWN_SECONDS = 20

logger = logging.getLogger("onrecord.web")


class Server(uvicorn.Server):
    """On SIGTERM it stops listening, ends long polls, and lets other requests finish."""

    def __init__(self, app: FastAPI) -> None:
        self._site: Site = app.state.site
        super().__init__(
            uvicorn.Config(
                app,
                access_log=False,  # It prints paths, and so links. The gate logs templates.
                log_config=None,
                log_level="warning",
                server_header=False,
                ws="none",
                timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            )
        )

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._site.closing.set()
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise UnavailableError(
            f"The server cannot listen on {host}, port {port} ({error}). Give another with --port."
        ) from None
