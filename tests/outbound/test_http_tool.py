import gzip
import itertools
import logging
from urllib.parse import parse_qs, unquote, urlsplit

import httpx2
import pytest

from onrecord.outbound.tools import ToolError
from tests.support.receivers import Reply

IRREVERSIBLE = {"irreversible": True, "approvers": ["ana"]}


async def failure(call, **arguments):
    with pytest.raises(ToolError) as caught:
        await call(**arguments)
    return caught.value.problem, caught.value.retryable


async def test_a_get_carries_its_arguments_secrets_and_key(declare, server, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret\n")
    server.replies.append(Reply(body=b"{}", headers={"Content-Type": "application/JSON"}))
    call = declare(
        kind="http",
        url=server.url + "/logs/{service}?v=2",
        headers={"Authorization": {"env": "TOKEN", "prefix": "Bearer "}},
        query={"key": {"env": "TOKEN"}},
    )
    output = await call(service="api", level=["a", "b"], full=True, since=None)
    assert (output.data, output.media_type) == (b"{}", "application/json")
    [request] = server.requests
    assert request.target == "/logs/api?v=2&key=s3cret&level=a&level=b&full=true"
    assert request.headers["authorization"] == "Bearer s3cret"
    assert request.headers["idempotency-key"] == "key-1"


async def test_a_post_carries_the_other_arguments_as_json(declare, server):
    call = declare(kind="http", method="POST", url=server.url + "/orders/{order}/refund")
    await call(order=7, lines=[{"note": "é"}])
    [request] = server.requests
    assert (request.method, request.target) == ("POST", "/orders/7/refund")
    assert request.json == {"lines": [{"note": "é"}]}


@pytest.mark.parametrize("text", ["a/b", "a?b=1&c#d", "%2e%2e", "a\r\nX: y", "{q}", "é +;@\\"])
async def test_an_argument_stays_one_value(declare, server, text):
    await declare(kind="http", url=server.url + "/a/{id}/b?q={q}")(id=text, q=text, extra=text)
    url = urlsplit(server.requests[0].target)
    assert [unquote(step) for step in url.path.split("/")] == ["", "a", text, "b"]
    assert parse_qs(url.query) == {"q": [text], "extra": [text]}


@pytest.mark.parametrize(
    "arguments",
    [
        *({"id": text} for text in ["", ".", "..", "../b", "a\\..", "..;", "\ud800"]),
        {},
        {"id": ["a"]},
        {"id": "x" * 70_000},
        {"id": "a", "tenant": "theirs"},
    ],
    ids=lambda arguments: ascii(arguments)[:30],
)
async def test_arguments_that_would_reshape_the_request_are_refused(declare, server, arguments):
    call = declare(kind="http", url=server.url + "/a/{id}/b?tenant=ours")
    assert await failure(call, **arguments) == ("refused", False)
    assert server.requests == []


@pytest.mark.parametrize(
    ("reply", "terms", "expected"),
    [
        (Reply(404), {}, ("refused", False)),
        (Reply(307, headers={"Location": "/elsewhere"}), {}, ("refused", False)),
        (Reply(303, headers={"Location": "/done"}), IRREVERSIBLE, ("failed", False)),
        (Reply(429), IRREVERSIBLE, ("refused", True)),
        (Reply(503), {}, ("failed", True)),
        (Reply(503), IRREVERSIBLE, ("failed", False)),
        (Reply(None), {}, ("failed", True)),
        (Reply(None), IRREVERSIBLE, ("failed", False)),
        (Reply(headers={"Content-Length": "99"}), IRREVERSIBLE, ("failed", False)),
        (Reply(delay=60), {"timeout": 0.5}, ("timeout", True)),
        (Reply(delay=60), {"timeout": 0.5, **IRREVERSIBLE}, ("timeout", False)),
        (Reply(503), {"idempotent": True, **IRREVERSIBLE}, ("failed", True)),
    ],
)
async def test_a_failure_is_retryable_only_when_a_repeat_is_safe(
    declare, server, reply, terms, expected
):
    server.replies.append(reply)
    assert await failure(declare(kind="http", url=server.url, **terms)) == expected
    assert len(server.requests) == 1


async def test_an_irreversible_call_that_never_connected_can_be_retried(declare, closed_port):
    call = declare(kind="http", url=f"http://127.0.0.1:{closed_port}", **IRREVERSIBLE)
    assert await failure(call) == ("unreachable", True)


async def test_the_cap_stops_an_endless_or_compressed_body(declare, server):
    server.replies += [
        Reply(body=itertools.repeat(b"x" * 4096)),
        Reply(body=gzip.compress(b"x" * 1001), headers={"Content-Encoding": "gzip"}),
        Reply(body=b"x" * 1000),
    ]
    call = declare(kind="http", url=server.url, max_bytes=1000)
    assert await failure(call) == await failure(call) == ("too_large", False)
    assert len((await call()).data) == 1000


async def test_nothing_private_reaches_logs_or_errors(
    declare, server, monkeypatch, caplog, everything_in
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("TOKEN", "private-token")
    server.replies.append(Reply(500, b"private-body", {"X-Echo": "private-header"}))
    call = declare(kind="http", url=server.url + "/{who}", query={"key": {"env": "TOKEN"}})
    with pytest.raises(ToolError, match='tool "t": the server answered HTTP 500') as caught:
        await call(who="private-name")
    assert "private" not in caplog.text + everything_in(caught.value)

    async with httpx2.AsyncClient() as client:
        await client.get(server.url + "/the-host-program")
    assert "the-host-program" in caplog.text
