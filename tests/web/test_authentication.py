import asyncio
import logging

import pytest

from onrecord.errors import SettingsError
from onrecord.web import limits
from onrecord.web.app import create_app
from tests.support.cases import rubric
from tests.support.clients import variant_of
from tests.support.web import in_process

NO_CASE = "case-" + "f" * 24
MB = 1024 * 1024


class Endless:
    """A body with no declared length, which counts the megabytes that were taken from it."""

    def __init__(self, start=b""):
        self.start, self.taken = start, 0

    async def __aiter__(self):
        yield self.start
        for _ in range(200):
            self.taken += 1
            yield b"x" * MB


def upload():
    start = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.txt"\r\n\r\n'
    return Endless(start), {"Content-Type": "multipart/form-data; boundary=b"}


@pytest.mark.parametrize("path", ["/sign-in", "/v1/cases", "/nothing", "/r/none", "/static/none"])
async def test_every_response_has_the_protective_headers(web, path):
    headers = (await web.anonymous().get(path)).headers
    policy = headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert (headers["x-content-type-options"], headers["referrer-policy"]) == (
        "nosniff",
        "same-origin",
    )
    assert headers["cache-control"] == ("no-cache" if "static" in path else "no-store")


async def test_an_upload_is_cut_off_at_the_limit_while_it_streams(web):
    body, headers = upload()
    api = await web.bearer("integrator")
    response = await api.post(f"/v1/cases/{NO_CASE}/files", content=body, headers=headers)
    assert (response.status_code, body.taken) == (413, limits.UPLOAD_BYTES // MB)
    assert "50 MB" in response.json()["detail"]


async def test_other_bodies_have_a_lower_limit(web):
    body, api = Endless(), await web.bearer("integrator")
    assert (await api.post("/v1/cases", content=body)).status_code == 413
    assert body.taken == 17
    assert (await web.anonymous().post("/sign-in", data={"token": "x" * MB})).status_code == 413


async def test_nothing_is_read_from_a_caller_who_will_be_refused(web):
    for http, status in [(web.anonymous(), 401), (await web.bearer("auditor"), 403)]:
        body, headers = upload()
        response = await http.post(f"/v1/cases/{NO_CASE}/files", content=body, headers=headers)
        assert (response.status_code, body.taken) == (status, 0)


async def test_one_caller_s_rate_does_not_limit_another(client):
    async with in_process(client, web_requests_per_minute=3) as web:
        busy, calm = await web.bearer("auditor"), await web.bearer("auditor", name="Bo Example")
        responses = [await busy.get("/v1/me") for _ in range(4)]
        assert [each.status_code for each in responses] == [200, 200, 200, 429]
        assert 0 < int(responses[-1].headers["retry-after"]) <= 60
        guesser = web.anonymous(headers={"Authorization": "Bearer ort_guess"})
        assert [(await guesser.get("/v1/me")).status_code for _ in range(4)][2:] == [401, 429]
        assert (await calm.get("/v1/me")).status_code == 200
        assert (await guesser.get("/healthz")).status_code == 200


async def test_the_host_header_is_never_trusted(web):
    forged = {"Host": "elsewhere.example"}
    assert (await web.anonymous().get("/sign-in", headers=forged)).status_code == 421
    assert (await web.anonymous().get("/healthz", headers=forged)).status_code == 200
    case, api = await web.client.start(rubric()), await web.bearer("integrator")
    link = await api.post(f"/v1/cases/{case.case}/links", headers=forged)
    assert link.json()["url"].startswith(f"{web.url}/r/")


@pytest.mark.parametrize("url", ["interviews.example", "https://example.com/interviews", "ftp://a"])
async def test_a_public_address_that_cannot_work_is_refused_at_the_start(web, url):
    with pytest.raises(SettingsError, match="web_url"):
        create_app(variant_of(web.client, web_url=url))


async def test_no_secret_reaches_a_log_or_a_metric_even_in_a_crash(web, caplog, monkeypatch):
    case, token = await web.client.start(rubric()), await web.token("admin")
    link, sign_in = await web.link(case.case), await web.sign_in_link("admin")
    admin = web.anonymous(headers={"Authorization": f"Bearer {token}"})

    async def crash(**filters):
        raise ValueError(token)

    monkeypatch.setattr(web.client, "cases", crash)
    caplog.set_level(logging.WARNING, "httpx2")  # The test's own client.
    caplog.set_level(logging.DEBUG, "onrecord")
    for url in (link, f"{link}/nothing", sign_in, f"/sign-in?token={token}"):
        await web.anonymous().get(url)
    crashed = await admin.get("/v1/cases")
    assert (crashed.status_code, crashed.json()["status"]) == (500, 500)
    metrics = (await admin.get("/metrics")).text
    assert "GET /sign-in/link/{token} 200" in caplog.text
    assert "ValueError in /v1/cases" in caplog.text
    assert 'requests_total{method="GET",route="/v1/cases",status="500"} 1.0' in metrics
    for secret in (token, link[3:], sign_in.rpartition("/")[2]):
        assert secret not in caplog.text + metrics + crashed.text


async def test_a_session_from_one_server_works_on_another(web, client):
    browser = await web.browser("operator")
    async with in_process(client, "http://127.0.0.1:8001") as second:
        moved = second.anonymous(cookies=dict(browser.cookies))
        response = await moved.post("/sign-out", data={"csrf": browser.csrf})
        assert "set-cookie" in response.headers
    assert (await browser.get("/v1/me")).status_code == 401


async def test_shutting_down_answers_long_polls(live):
    case, api = await live.client.start(rubric()), await live.bearer("integrator")
    query = {"wait": 120, "after": case.head}
    polling = asyncio.create_task(api.get(f"/v1/cases/{case.case}", params=query))
    while not (await live.client.access_log(case=case.case)).items:
        await asyncio.sleep(0.02)
    live.server.should_exit = True
    assert (await polling).json()["head"] == case.head


async def test_a_respondent_cannot_flood_a_case_through_several_links(web):
    case = (await web.client.start(rubric())).case
    links, http = [await web.link(case), await web.link(case)], web.anonymous()
    posts = [await http.post(f"{links[n % 2]}/nothing") for n in range(61)]
    assert [each.status_code for each in posts][-2:] == [404, 429]
