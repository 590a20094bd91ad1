import pytest

from tests.support.web import in_process


async def signed_in(http):
    """Signing out without the CSRF token changes nothing, and is 403 only with a session."""
    return (await http.post("/sign-out")).status_code == 403


async def test_a_sign_in_link_survives_a_get_and_works_once(web):
    link, first, second = await web.sign_in_link("operator"), web.anonymous(), web.anonymous()
    assert (await first.get(link)).status_code == 200
    assert not await signed_in(first)
    assert (await first.post(link)).headers["location"] == "/cases"
    assert await signed_in(first)
    assert (await second.post(link)).status_code == 403
    assert not await signed_in(second)


async def test_a_session_ends_with_the_token_that_was_pasted(web):
    secret, token = await web.client.create_token("Bo Example", ["auditor"])
    http = web.anonymous()
    await http.post("/sign-in", data={"token": f" {secret}\n"})
    assert await signed_in(http)
    await web.client.revoke_token(token.id)
    assert not await signed_in(http)


async def test_signing_out_ends_the_session_even_for_a_copy_of_the_cookie(web):
    http = await web.browser("operator")
    copy = web.anonymous(cookies=dict(http.cookies))
    assert await signed_in(copy)
    assert (await http.post("/sign-out", data={"csrf": http.csrf})).status_code == 303
    assert not await signed_in(copy)


@pytest.mark.parametrize(
    ("given", "followed"),
    [
        ("/approvals?limit=5", "/approvals?limit=5"),
        ("https://elsewhere.example", "/cases"),
        ("//elsewhere.example", "/cases"),
        ("/\\elsewhere.example", "/cases"),
        ("/\t/elsewhere.example", "/cases"),
    ],
)
async def test_signing_in_leads_only_to_our_own_pages(web, given, followed):
    form = {"token": await web.token("operator"), "next": given}
    assert (await web.anonymous().post("/sign-in", data=form)).headers["location"] == followed


async def test_failed_sign_ins_are_limited(web):
    http = web.anonymous()
    tries = [await http.post("/sign-in", data={"token": "ort_wrong"}) for _ in range(11)]
    assert [each.status_code for each in tries] == [403] * 10 + [429]
    assert int(tries[-1].headers["retry-after"]) > 0


async def test_another_site_cannot_sign_a_browser_in(web):
    http = web.anonymous(headers={"Sec-Fetch-Site": "cross-site"})
    response = await http.post("/sign-in", data={"token": await web.token("admin")})
    assert response.status_code == 403
    assert not http.cookies


async def test_over_https_the_cookie_is_bound_to_the_host(client):
    async with in_process(client, "https://interviews.example") as web:
        response = await web.anonymous().post(await web.sign_in_link("operator"))
    name, *flags = response.headers["set-cookie"].lower().split("; ")
    assert name.startswith("__host-onrecord-session-")
    assert {"secure", "httponly", "samesite=lax", "path=/"} <= set(flags)
    assert "strict-transport-security" in response.headers


async def test_a_sign_in_link_can_lead_to_a_page(web):
    link = await web.sign_in_link("operator") + "?next=/approvals"
    assert (await web.anonymous().post(link)).headers["location"] == "/approvals"
