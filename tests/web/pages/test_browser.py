import re
import zipfile

import pytest

from tests.support.browser import assert_accessible, chromium
from tests.support.cases import rubric

OFFER = {"id": "damage", "actions": {"negative": [{"message": "We will send a new one."}]}}


async def reach(page, heading):
    await page.get_by_role("heading", name=heading, exact=True).wait_for()


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def answer(page, text):
    await page.get_by_role("textbox").fill(text)
    await press(page, "Send answer")


async def test_a_whole_interview_on_a_phone(live, visit, client):
    case = (
        await client.start(rubric("order", "item", "reason", "date", documents="A resume?"))
    ).case
    page = await visit(live.url + await live.link(case), phone=True)
    await assert_accessible(page)
    resume = {"name": "resume.txt", "mimeType": "text/plain", "buffer": b"order: A-17"}
    await page.get_by_label("Upload a file").set_input_files(resume)
    await press(page, "Begin")

    await reach(page, "item?")
    await page.get_by_text("1 of 4 covered").wait_for()
    await page.get_by_role("textbox").fill("item: a lamp")
    await page.reload()
    assert await page.get_by_role("textbox").input_value() == "item: a lamp"
    await press(page, "Send answer")

    await reach(page, "reason?")
    assert await page.get_by_text("A draft that is still").count() == 0
    await page.get_by_text("The conversation so far").click()
    await assert_accessible(page)
    await page.get_by_role("link", name="Correct this answer").click()
    await page.get_by_role("textbox").fill("item: a desk")
    await page.keyboard.press("Tab")
    await page.keyboard.press("Enter")

    await reach(page, "reason?")
    await press(page, "Skip this question")
    await reach(page, "date?")
    await page.emulate_media(color_scheme="dark")
    await assert_accessible(page)
    await answer(page, "date: Monday")
    await reach(page, "No more questions")
    await assert_accessible(page)

    found = (await client.show(case)).criteria
    assert found["item"].quotes[0].text == "item: a desk"
    assert [each.state for each in found.values()] == [
        *["sufficient"] * 2,
        "declined",
        "sufficient",
    ]


async def test_an_interview_needs_no_script(live, visit, client):
    case = (await client.start(rubric("order", "item"))).case
    page = await visit(live.url + await live.link(case), phone=True, scripts=False)
    await press(page, "Begin")
    await answer(page, "order: A-17")
    await reach(page, "item?")


async def test_words_typed_under_a_withdrawn_link_are_not_lost(live, visit, client):
    case = (await client.start(rubric())).case
    page = await visit(f"{live.url}{await live.link(case)}/question", phone=True)
    await client.revoke_links(case)
    await answer(page, "A long and careful answer")
    await reach(page, "This link no longer works")
    await page.get_by_text("A long and careful answer").wait_for()


async def test_an_operator_inspects_approves_and_exports(live, visit, client):
    case = (await client.start(rubric("order", OFFER), subject="Robin Example")).case
    await client.answer(case, "order: A-17\nand\ndamage negative: it came broken")
    page = await visit(await live.sign_in_link("operator", "approver", name="Ann"))
    await press(page, "Sign in")
    await page.get_by_role("searchbox").fill(case)
    await press(page, "Search")
    await page.wait_for_url(re.compile("q=case"))
    await assert_accessible(page)
    await page.get_by_role("link", name="Robin Example").click()
    await reach(page, "Coverage, turn by turn")
    await assert_accessible(page)

    await page.get_by_role("link", name="Decision d2").click()
    await reach(page, "The evidence, as it was seen")
    quoted = await page.locator("mark").all_text_contents()
    assert quoted == ["order: A-17", "damage negative: it came broken"]
    await page.emulate_media(color_scheme="dark")
    await assert_accessible(page)

    await page.goto(f"{live.url}/cases/{case}")
    await page.get_by_text("We will send a new one.", exact=True).wait_for()
    await press(page, "Approve")
    await page.get_by_text("Approved, in your name.").wait_for()
    await client.wait(case)
    assert (await client.explain(case)).decisions[1].approval.by == "Ann"

    await page.get_by_text("Export the record").click()
    async with page.expect_download() as download:
        await press(page, "Download the bundle")
    assert zipfile.ZipFile(await (await download.value).path()).testzip() is None

    await page.set_viewport_size({"width": 375, "height": 740})
    await assert_accessible(page)
    await page.goto(f"{live.url}/dashboard")
    await assert_accessible(page)


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)])
def test_a_missing_browser_skips_except_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="Chromium") as raised:
        chromium()
    assert raised.type is outcome.Exception
