"""Reading, editing, trying and publishing rubrics."""

# ruff: noqa: F811

from html import unescape

import pytest

from onrecord import Text
from onrecord.errors import RefusedError
from onrecord.rubrics.loading import dump_rubric, parse_rubric, shipped_names
from tests.support.browser import assert_accessible
from tests.support.cases import eventually, rubric
from tests.support.gate import name, screening, scripted_gate  # noqa: F401

MARKUP = "</textarea><script>alert(1)</script>"


async def with_a_held_case(client, name, **given):
    await client.screen(
        parse_rubric(screening(name)), Text("order: A-17\nitem negative: none"), **given
    )

    async def indexed():
        return (await client.cases(rubric=name, status="closed")).items

    await eventually(indexed)


async def test_an_operator_edits_tries_publishes_and_rolls_back(live, visit, scripted_gate, name):
    await with_a_held_case(live.client, name)
    page = await visit(await live.sign_in_link("operator", name="Sam Example"))
    await page.get_by_role("button").click()
    await page.get_by_role("link", name="Rubrics").click()
    await page.goto(f"{live.url}/rubrics/{name}")
    await page.get_by_role("link", name="Edit or try").click()

    await page.get_by_role("button", name="View as YAML").click()
    editor, mistaken = page.get_by_label("The rubric, as YAML"), screening(name, weight=-1)
    await editor.fill(mistaken)
    await page.reload()
    await editor.wait_for()
    await page.get_by_role("button", name="Publish", exact=True).click()
    await page.get_by_role("link", name="Line 5").click()
    selected = await editor.evaluate("e => e.value.slice(e.selectionStart, e.selectionEnd)")
    assert (await editor.input_value(), selected) == (mistaken, mistaken.split("\n")[4])

    await editor.fill(screening(name, reject=0.6))
    await page.get_by_text("Start from a sample document").click()
    await page.get_by_label("Sample text").fill("order: A-17")
    await page.get_by_role("button", name="Try the sample").click()
    await page.locator("#trial").get_by_text("Which item?").wait_for()
    await assert_accessible(page)

    await page.get_by_role("button", name="Publish", exact=True).click()
    await page.get_by_role("button", name="Run the gate").click()
    assert "rejects a subject" in await page.locator("#comparison").inner_text()
    await assert_accessible(page)
    await page.get_by_label("Why promote it all the same?").fill("The bar has risen.")
    await page.get_by_role("button", name="Promote version 2").click()
    await page.get_by_text("Version 2 is live.").wait_for()
    assert (await live.client.version(name)).source == screening(name, reject=0.6)
    await assert_accessible(page)

    await page.get_by_role("button", name="Roll back to version 1").click()
    await page.get_by_text("Version 1 is live again.").wait_for()
    log = (await live.client.versions(name)).log
    assert [(each.by, each.reason) for each in log] == [
        ("Sam Example", None),
        ("Sam Example", "The bar has risen."),
    ]


async def test_every_shipped_rubric_is_listed_and_can_be_read(web):
    http = await web.browser("auditor")
    listed = (await http.get("/rubrics")).text
    for each in shipped_names():
        page = await http.get(f"/rubrics/{each}")
        assert (page.status_code, f'href="/rubrics/{each}"' in listed) == (200, True)
        assert f"/rubrics/{each}/history" in page.text and "/edit" not in page.text
    assert (await http.get("/rubrics/no-such-rubric")).status_code == 404


@pytest.mark.parametrize(
    ("action", "wrong"),
    [
        ("check", {"source": f"name: [{MARKUP}"}),
        ("try", {"sample": " "}),
        ("publish", {"model": "x"}),
    ],
)
async def test_a_refusal_gives_back_all_that_was_typed(web, name, action, wrong):
    http = await web.browser("operator")
    typed = {"source": screening(name), "note": "A note.", "instructions": MARKUP} | wrong
    page = await http.post(f"/rubrics/{action}", data={"csrf": http.csrf, **typed})
    assert (page.status_code, MARKUP in page.text) == (422, False)
    assert all(each in unescape(page.text) for each in typed.values())


async def test_markup_in_a_version_stays_text_and_a_suggested_one_leads_to_the_gate(web, name):
    source = screening(name).replace("The item is named.", f'"{MARKUP}"')
    await web.client.propose(source, by=MARKUP, instructions=MARKUP, note=MARKUP)
    http = await web.browser("operator")
    for path in ("?version=1", "/gate?version=1", "/edit?version=1"):
        page = (await http.get(f"/rubrics/{name}{path}")).text
        assert MARKUP not in page and MARKUP in unescape(page)
    assert f"/rubrics/{name}/gate?version=1" in (await http.get(f"/rubrics/{name}?version=1")).text


async def test_the_page_cannot_promote_past_the_gate(web, scripted_gate, name):
    await with_a_held_case(web.client, name)
    await web.client.propose(screening(name, reject=0.6), by="Ana")
    http = await web.browser("operator")
    form = {"csrf": http.csrf, "version": "2"}
    assert (await http.post(f"/rubrics/{name}/promote", data=form)).status_code == 409
    assert (await http.post(f"/rubrics/{name}/gate", data=form)).status_code == 303
    refused = await http.post(f"/rubrics/{name}/promote", data=form)
    assert (refused.status_code, (await web.client.versions(name)).live) == (409, None)


async def test_opening_a_spreadsheet_tells_of_a_row_that_it_ignored(web):
    sheet = b"Pass mark,70%\n\nid,text\norder,The order is named.\n"
    http = await web.browser("operator")
    page = await http.post("/drafts", data={"csrf": http.csrf}, files={"files": ("a.csv", sheet)})
    assert '"Pass mark: 70%" on row 1 is no setting' in unescape(page.text)


async def test_a_first_version_is_not_live_until_its_examples_are_played(web, scripted_gate, name):
    example = {
        "name": "Plain",
        "replies": {"order": "order: A"},
        "expect": {"outcome": "escalated"},
    }
    source = dump_rubric(rubric("order", name=name, examples=[example]))
    http, client = await web.browser("operator"), web.client
    form = {"csrf": http.csrf, "source": source, "do": "publish"}
    sent = await http.post("/rubrics/publish", data=form)
    assert "to play its example conversations" in (await http.get(sent.headers["location"])).text
    with pytest.raises(RefusedError, match="have not been played"):
        await client.promote(name, 1, by="Sam")

    await client.gate(name, by="Sam")
    with pytest.raises(RefusedError, match="The example “Plain” fails"):
        await client.promote(name, 1, by="Sam")
    await client.promote(name, 1, by="Sam", acknowledge="The example is wrong.")
    assert (await client.version(name)).number == 1


async def test_the_gate_names_the_subjects_that_moved(web, scripted_gate, name):
    await with_a_held_case(web.client, name, subject=MARKUP)
    await web.client.propose(screening(name, reject=0.6), by="Ana")
    await web.client.gate(name, by="Ana")
    page = (await (await web.browser("operator")).get(f"/rubrics/{name}/gate?version=2")).text
    assert MARKUP not in page and f"<bdi>{MARKUP}</bdi>" in unescape(page)


async def test_the_editor_marks_each_criterion_that_would_be_asked_without_a_question(web):
    http, wishes = await web.browser("operator"), "has a van\nCan you drive?\nnice to have: Welsh"
    page = await http.post("/drafts", data={"csrf": http.csrf, "title": "Vans", "wishes": wishes})
    assert page.text.count("No question") == 1 and "1 question still to write" in page.text
