"""The web server over the session's worker: in process, or on a loopback port for browsers."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import httpx2
import pytest

from onrecord.web.app import create_app
from onrecord.web.serving import Server, listen
from onrecord.web.site import Site
from tests.support.clients import variant_of

# Building an app's routes takes longer than most tests. All of its state is in its `Site`.
_idle_apps = []


class Web:
    """Hands out HTTP clients. None of them follows redirects."""

    def __init__(self, client, url, closing, *, in_process, **settings):
        self.url = url
        self.client = variant_of(client, **{"web_url": url, **settings})
        self.app = _idle_apps.pop() if _idle_apps else create_app(self.client)
        self.site = self.app.state.site = Site(self.client)
        closing.callback(_idle_apps.append, self.app)
        self._closing = closing
        self._in_process = in_process

    def anonymous(self, **options):
        transport = httpx2.ASGITransport(self.app) if self._in_process else None
        http = httpx2.AsyncClient(
            base_url=self.url, transport=transport, timeout=120, trust_env=False, **options
        )
        self._closing.push_async_callback(http.aclose)
        return http

    async def token(self, *roles, name="Ann Example", expires=None):
        return (await self.client.create_token(name, roles, expires))[0]

    async def bearer(self, *roles, name="Ann Example"):
        token = await self.token(*roles, name=name)
        return self.anonymous(headers={"Authorization": f"Bearer {token}"})

    async def browser(self, *roles, name="Ann Example"):
        """Signed in with a cookie. Its `csrf` is what forms must send."""
        http = self.anonymous()
        response = await http.post(await self.sign_in_link(*roles, name=name))
        assert response.status_code == 303, response.text
        session = http.cookies[self.site.session.name]
        http.csrf = self.site.records.keyed_digest("csrf", session.encode())
        return http

    async def sign_in_link(self, *roles, name="Ann Example"):
        return await self.client.sign_in_link(name, roles)

    async def link(self, case):
        """The path of a respondent's link."""
        return (await self.client.invite(case)).removeprefix(self.url)


@asynccontextmanager
async def in_process(client, url="http://127.0.0.1:8000", **settings):
    async with AsyncExitStack() as closing:
        yield Web(client, url, closing, in_process=True, **settings)


@asynccontextmanager
async def on_loopback(client, **settings):
    """Served from the tests' own event loop, so drive it with async tools, or from a thread."""
    with listen("127.0.0.1", 0) as socket:
        async with AsyncExitStack() as closing:
            url = f"http://127.0.0.1:{socket.getsockname()[1]}"
            web = Web(client, url, closing, in_process=False, **settings)
            web.server = Server(web.app)
            serving = asyncio.create_task(web.server.serve([socket]))
            try:
                yield web
            finally:
                web.server.should_exit = True
                await serving


@pytest.fixture
def prompt_erasure(monkeypatch):
    """Erasing waits for other processes to forget the key, and these tests have no other."""
    monkeypatch.setattr("onrecord.activities.removing.KEY_CACHE_SECONDS", 0)


@pytest.fixture
async def web(client):
    async with in_process(client) as served:
        yield served


@pytest.fixture
async def live(client):
    async with on_loopback(client) as served:
        yield served
