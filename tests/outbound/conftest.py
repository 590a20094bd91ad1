import socket
import traceback

import pytest

from onrecord.outbound.tools import Toolbox
from onrecord.settings import Settings
from tests.support.receivers import HttpServer


@pytest.fixture
def server():
    with HttpServer() as server:
        yield server


@pytest.fixture
def closed_port():
    """Ours for the whole test, but not listening, so connections are refused."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def declare(tmp_path):
    """Make a toolbox with one tool, `t`, and return a function that describes and calls it."""

    def declare(**table):
        tools = {"t": {"irreversible": False, **table}}
        toolbox = Toolbox.from_settings(Settings(home=tmp_path, tools=tools))

        async def call(**arguments):
            info = (await toolbox.describe(["t"]))["t"]
            return await toolbox.call("t", arguments, fingerprint=info.fingerprint, key="key-1")

        call.toolbox = toolbox
        return call

    return declare


@pytest.fixture
def everything_in():
    """All that a log or Temporal could learn from an exception."""

    def everything_in(error):
        assert error.__context__ is None and error.__cause__ is None
        return "".join(traceback.format_exception_only(error)) + repr(error)

    return everything_in
