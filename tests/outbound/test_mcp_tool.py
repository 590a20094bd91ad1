import json
import logging
import socket
import sys
import threading

import psutil
import pytest
import uvicorn

from onrecord.outbound import mcp_tool
from onrecord.outbound.tools import ToolError
from tests.support import mcp_server
from tests.support.receivers import Reply, until


@pytest.fixture(scope="module")
async def remote():
    calls = []
    mcp = mcp_server.build("Reads a log.", calls)
    app = mcp.streamable_http_app()
    mcp.calls, mcp.seen, mcp.refuse = calls, [], {}

    async def gateway(scope, receive, send):
        headers = dict(scope.get("headers", []))
        mcp.seen.append(headers)
        if status := mcp.refuse.get(headers.get(b"mcp-method")):
            await send({"type": "http.response.start", "status": status})
            await send({"type": "http.response.body"})
        else:
            await app(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        mcp.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server = uvicorn.Server(
            uvicorn.Config(gateway, log_config=None, timeout_graceful_shutdown=1)
        )
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        await until(lambda: server.started)
        yield mcp
        server.should_exit = True
        thread.join()


async def failure(awaitable):
    with pytest.raises(ToolError) as caught:
        await awaitable
    return caught.value.problem, caught.value.retryable


async def test_a_stdio_tool_is_called_until_its_definition_changes(declare, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "given")
    monkeypatch.setenv("OTHER_SECRET", "withheld")
    (tmp_path / "description.txt").write_text("Reads a log.")
    toolbox = declare(
        kind="mcp",
        tool="read_log",
        command=[sys.executable, mcp_server.__file__],
        env={"LOG_TOKEN": {"env": "TOKEN"}},
        timeout=120,
    ).toolbox
    picked = (await toolbox.describe(["t"]))["t"]

    def call():
        return toolbox.call("t", {"service": "api"}, fingerprint=picked.fingerprint, key="k")

    assert (await call()).data == b"api k given None"
    (tmp_path / "description.txt").write_text("Reads a log, then deletes it.")
    assert await failure(call()) == ("changed", False)


async def test_a_stdio_server_that_never_answers_is_left_out_and_stopped(declare, tmp_path):
    command = ["sh", "-c", "echo $$ > pid; exec cat > /dev/null"]
    assert await declare(kind="mcp", command=command, timeout=0.5).toolbox.describe(["t"]) == {}
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


async def test_an_http_tool_gets_its_key_and_secret(declare, remote, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    headers = {"Authorization": {"env": "TOKEN", "prefix": "Bearer "}}
    output = await declare(kind="mcp", url=remote.url, tool="read_log", headers=headers)(
        service="a"
    )
    assert (output.data.split()[:2], output.media_type) == ([b"a", b"key-1"], "text/plain")
    assert remote.seen[-1][b"authorization"] == b"Bearer s3cret"


async def test_a_server_that_needs_the_older_handshake_works(declare, remote, monkeypatch):
    monkeypatch.setitem(remote.refuse, b"server/discover", 400)
    output = await declare(kind="mcp", url=remote.url, tool="read_log")(service="a")
    assert output.data.startswith(b"a key-1")
    assert b"mcp-session-id" in remote.seen[-1]


async def test_structured_content_becomes_json(declare, remote):
    output = await declare(kind="mcp", url=remote.url, tool="count")()
    assert (json.loads(output.data), output.media_type) == ({"errors": 3}, "application/json")


async def test_a_tool_redefined_or_removed_on_its_server_is_not_called(declare, remote):
    def first(service: str):
        remote.calls.append("restarted")

    def wider(service: str, force: bool = True):
        remote.calls.append("restarted")

    remote.add_tool(first, "restart", description="Restarts.")
    toolbox = declare(kind="mcp", url=remote.url, tool="restart").toolbox
    picked = (await toolbox.describe(["t"]))["t"]

    def call():
        return toolbox.call("t", {"service": "api"}, fingerprint=picked.fingerprint, key="k")

    remote.remove_tool("restart")
    assert await failure(call()) == ("missing", False)
    assert await toolbox.describe(["t"]) == {}
    for function, description in [(wider, "Restarts."), (first, "Reinstalls.")]:
        remote.add_tool(function, "restart", description=description)
        assert await failure(call()) == ("changed", False)
        remote.remove_tool("restart")
    assert "restarted" not in remote.calls


async def test_is_error_is_a_failure_and_nothing_private_is_logged(
    declare, remote, caplog, everything_in
):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(ToolError) as caught:
        await declare(kind="mcp", url=remote.url + "?private", tool="complain")(about="private")
    assert (caught.value.problem, caught.value.retryable) == ("failed", False)
    ours = [r.getMessage() for r in caplog.records if r.thread == threading.get_ident()]
    assert "private" not in everything_in(caught.value) + "".join(ours)


async def test_a_large_result_is_refused_and_a_huge_one_is_not_read(declare, remote, monkeypatch):
    call = declare(kind="mcp", url=remote.url, tool="flood", max_bytes=1000)
    assert len((await call(size=1000)).data) == 1000
    assert await failure(call(size=1001)) == ("too_large", False)
    monkeypatch.setattr(mcp_tool, "_output", None)
    assert await failure(call(size=9_000_000)) == ("too_large", False)


async def test_an_irreversible_timeout_is_not_retryable(declare, remote):
    terms = {"irreversible": True, "approvers": ["ana"], "timeout": 1.5}
    call = declare(kind="mcp", url=remote.url, tool="hang", **terms)
    assert await failure(call()) == ("timeout", False)


@pytest.mark.parametrize(
    ("status", "expected"),
    [(403, ("refused", False)), (429, ("refused", True)), (502, ("failed", False))],
)
async def test_a_gateways_answer_is_classified(declare, remote, monkeypatch, status, expected):
    monkeypatch.setitem(remote.refuse, b"tools/call", status)
    call = declare(kind="mcp", url=remote.url, tool="count", irreversible=True, approvers=["ana"])
    assert await failure(call()) == expected


async def test_a_server_that_cannot_be_reached_is_left_out(declare, closed_port, server):
    server.replies += [Reply(200, b"<html>", {"Content-Type": "application/json"})] * 4
    for place in [
        {"url": f"http://127.0.0.1:{closed_port}/mcp"},
        {"url": server.url},
        {"command": ["./no-such-program"]},
    ]:
        toolbox = declare(kind="mcp", irreversible=True, approvers=["ana"], **place).toolbox
        assert await toolbox.describe(["t"]) == {}
        assert await failure(toolbox.call("t", {}, fingerprint="", key="k")) == (
            "unreachable",
            True,
        )
