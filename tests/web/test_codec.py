import base64
import json

import pytest
from google.protobuf.json_format import MessageToDict

from onrecord.web.abridging import abridged
from tests.support.cases import rubric
from tests.support.web import in_process

UI = "http://127.0.0.1:8233"


@pytest.fixture
async def web(client):
    async with in_process(client, temporal_ui_url=f"{UI}/") as served:
        yield served


async def started(client):
    """A case, and its workflow's input as Temporal's UI would send it."""
    case = (await client.start(rubric(), subject="Ann Example")).case
    event = await anext((await client.services.connection.handle(case)).fetch_history_events())
    return case, MessageToDict(event.workflow_execution_started_event_attributes.input)


def texts(body):
    return [base64.b64decode(each["data"]).decode("latin-1") for each in body["payloads"]]


async def test_the_ui_reads_payloads_with_an_operator_s_cookie_and_that_is_logged(web):
    case, sealed = await started(web.client)
    assert "Ann Example" not in texts(sealed)[0]
    browser = await web.browser("operator", name="Bo Example")
    response = await browser.post("/codec/decode", json=sealed, headers={"Origin": UI})
    assert "Ann Example" in texts(response.json())[0]
    assert response.headers["access-control-allow-origin"] == UI
    assert response.headers["access-control-allow-credentials"] == "true"
    (entry,) = (await web.client.access_log(case=case)).items
    assert (entry.name, entry.action) == ("Bo Example", "POST /codec/decode")


async def test_no_other_origin_can_use_the_cookie(web):
    browser, elsewhere = await web.browser("operator"), {"Origin": "http://127.0.0.1:8234"}
    refused = await browser.post("/codec/decode", json={"payloads": []}, headers=elsewhere)
    assert refused.status_code == 403
    for response in (
        refused,
        await browser.options("/codec/decode", headers=elsewhere),
        await browser.get("/v1/me", headers={"Origin": UI}),
    ):
        assert "access-control-allow-origin" not in response.headers


async def test_an_unreadable_payload_does_not_spoil_the_others(web):
    (erased, gone), (_, kept) = await started(web.client), await started(web.client)
    await web.client.cancel(erased)
    web.site.records.erase(erased, by="Ann Example")
    damaged = {**kept["payloads"][0], "data": base64.b64encode(b"x" * 80).decode()}
    payloads = [*gone["payloads"], damaged, *kept["payloads"]]
    auditor = await web.bearer("auditor")
    first, second, third = texts(
        (await auditor.post("/codec/decode", json={"payloads": payloads})).json()
    )
    assert (first, second) == ('"This case was erased."', '"This payload is damaged."')
    assert "Ann Example" in third


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b'{"payloads": [{"data": 1}]}', b"[" * 5000])
async def test_a_malformed_body_is_the_caller_s_fault(web, body):
    response = await (await web.bearer("auditor")).post("/codec/decode", content=body)
    assert response.status_code == 422 or response.json() == {}


async def test_a_browser_gets_the_short_form_and_the_command_line_every_byte(web):
    _, sealed = await started(web.client)
    operator = await web.bearer("operator")
    (whole,), (short,) = [
        texts((await operator.post("/codec/decode", json=sealed, headers=headers)).json())
        for headers in ({}, {"Origin": UI})
    ]
    assert json.loads(whole)["origin"]["rubric"]["criteria"][0]["id"] == "order"
    assert json.loads(short)["origin"]["rubric"] == "test"
    assert "Ann Example" in short


def test_the_short_form_keeps_a_no_and_a_zero():
    given = {"approved": False, "internal": False, "score": 0, "values": {"head": False}}
    assert abridged(given) == {"approved": False, "score": 0, "values": {"head": False}}


async def test_a_querys_arguments_pass_through_the_endpoint(web):
    given = {"payloads": [{"metadata": {"encoding": "anNvbi9wbGFpbg=="}, "data": "MQ=="}]}
    response = await web.anonymous().post("/codec/encode", json=given, headers={"Origin": UI})
    assert (response.json(), response.headers["access-control-allow-origin"]) == (given, UI)
