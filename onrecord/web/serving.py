"""The app on a socket."""

import asyncio
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from onrecord.client import Client
from onrecord.errors import UnavailableError
from onrecord.settings import Settings
from onrecord.web.app import create_app
from onrecord.web.site import Site
from onrecord.workers import stack
from onrecord.workers.lifetime import once_available, stop_signal
from onrecord.workers.logs import start_logging

SHUTDOWN_SECONDS = 20

logger = logging.getLogger("onrecord.web")


class Server(uvicorn.Server):
    """On SIGTERM it stops listening, ends long polls, and lets other requests finish."""

    def __init__(self, app: FastAPI) -> None:
        self._site: Site = app.state.site
        super().__init__(
            uvicorn.Config(
                app,
                access_log=False,  # It prints paths, and so links. We log route templates.
                log_config=None,
                log_level="warning",
                server_header=False,
                ws="none",
                timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            )
        )

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn's own raises the signal again at the end, so a clean stop would look a crash."""
        yield

    def stop(self) -> None:
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._site.closing.set()
        await super().shutdown(sockets)


async def run_server(given: Settings, host: str, port: int) -> None:
    start_logging(given.log_format)
    with listen(host, port) as listening:
        settings = await asyncio.to_thread(stack.ensure, given)
        url = given.web_url or _own_url(host, listening.getsockname()[1])
        settings, stopping = settings.model_copy(update={"web_url": url}), stop_signal()
        if not (client := await once_available(lambda: Client.connect(settings), stopping)):
            return
        async with client:
            server = Server(create_app(client))
            stopped = asyncio.create_task(stopping.wait())
            stopped.add_done_callback(lambda _: server.stop())
            logger.info("serving %s; `onrecord sign-in` prints a link to sign in with", url)
            await server.serve([listening])


def _own_url(host: str, port: int) -> str:
    if host in ("", "0.0.0.0", "::"):
        logger.warning("web_url is not set, so only browsers on this machine can use the pages")
        host = "localhost"
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise UnavailableError(
            f"The server cannot listen on {host}, port {port} ({error}). Give another with --port."
        ) from None
