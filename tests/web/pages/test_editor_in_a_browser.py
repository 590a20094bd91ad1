"""An owner who has never seen YAML writes, tries and publishes a rubric."""

# ruff: noqa: F811

import re

import pytest
from playwright.async_api import expect

from tests.support.browser import assert_accessible
from tests.support.gate import name, screening, scripted_gate  # noqa: F401

pytestmark = pytest.mark.long
expect.set_options(timeout=60_000)

NEEDS = "Is a registered nurse\nHas worked on a ward\nCan work nights"


async def signed_in(live, visit, path, **options):
    page = await visit(await live.sign_in_link("operator", name="Sam Example"), **options)
    await page.get_by_role("button").click()
    await page.goto(live.url + path)
    return page


async def press(scope, name):
    await scope.get_by_role("button", name=name).first.click()
    await settled(getattr(scope, "page", scope))


async def settled(page):
    await expect(page.locator("[inert]")).to_have_count(0)


async def looked_at(page):
    await assert_accessible(page)
    assert not re.search(r"(?m)^\s*(- id|criteria|name): ", await page.inner_text("main"))


async def test_from_a_list_of_requirements_to_a_finished_case(live, visit, scripted_gate, name):
    page = await signed_in(live, visit, "/rubrics")
    await page.get_by_role("link", name="New rubric").click()
    await looked_at(page)
    await page.get_by_label("Title", exact=True).fill(name)
    await page.get_by_label("What should a good one").fill(NEEDS)
    await press(page, "Make a draft")

    await press(page, "Publish")
    await expect(page.locator("#outcome")).to_contain_text("3 things to put right")
    await looked_at(page)
    cards = page.locator(".criterion-form")
    for n, label in enumerate(("Registered", "Ward", "Nights")):
        await cards.nth(n).get_by_label("Label").fill(label)
        await cards.nth(n).get_by_label("Question to ask").fill(f"{label}?")
        await cards.nth(n).get_by_label("This criterion is what I meant").check()
    await cards.nth(1).get_by_label("Weight").fill("2")
    await expect(cards.nth(1).locator("summary").first).to_contain_text("50% of the score")
    await cards.nth(1).get_by_text("Levels", exact=True).click()
    await press(cards.nth(1), "Add levels")
    for n, text in enumerate(("No ward work", "Placements only", "A post on a ward")):
        await cards.nth(1).get_by_label("What it looks like").nth(n).fill(text)
    await cards.nth(2).get_by_text("Value and limits").click()
    await cards.nth(2).get_by_label("What to take").select_option(label="Yes or no")
    await cards.nth(2).get_by_label("The answer you need").select_option(label="Yes")
    await page.get_by_label("Greeting").fill("Thanks for applying.")

    trial = page.locator("#trial")
    await press(page, "Start a trial")
    await expect(trial).to_contain_text("Of those that are open, it weighs the most.")
    for reply in ("ward: six years", "registered: since 2019"):
        await page.get_by_label("Your answer").fill(reply)
        await page.keyboard.press("Enter")
        await expect(trial.locator(".mine").last).to_contain_text(reply)
    await expect(trial).to_contain_text("Level 3 of 3: A post on a ward")
    await page.reload()
    await press(trial, "Yes")
    await expect(trial).to_contain_text("Complete")
    await looked_at(page)
    assert not (await live.client.cases(rubric=name)).items

    await press(page, "Publish")
    await page.get_by_text("Version 1 is live.").wait_for()
    await looked_at(page)
    await page.get_by_role("link", name="Start a case").click()
    await page.get_by_label("Subject").fill("Robin Example")
    await press(page, "Start, and make a link")
    respondent = await visit(await page.get_by_label("Private link").input_value(), phone=True)
    await press(respondent, "Begin")
    for question, reply in (("Ward?", "ward: two years"), ("Registered?", "registered: yes")):
        await respondent.get_by_role("heading", name=question).wait_for()
        await respondent.get_by_role("textbox").first.fill(reply)
        await press(respondent, "Send answer")
    await press(respondent, "Yes")
    await respondent.get_by_role("heading", name="No more questions").wait_for()
    await page.get_by_role("link", name="Go to the case").click()
    await looked_at(page)
    await expect(page.locator("main")).to_contain_text("Ask about Ward.")
    await expect(page.locator("main")).to_contain_text(f"{name} version 1")
    case = await live.client.show(page.url.rpartition("/")[2])
    assert (case.outcome, case.score, case.values) == ("complete", 1, {"nights": True})


async def test_back_reload_and_a_second_tab_lose_nothing(live, visit, name):
    await live.client.propose(screening(name), by="Ana")
    page = await signed_in(live, visit, f"/rubrics/{name}/edit")
    greeting = page.get_by_label("Greeting")
    await greeting.fill("From the first tab.")
    await press(page, "Add a criterion")
    await page.keyboard.type("Half written")
    await page.get_by_role("link", name="Dashboard").click()
    await page.go_back()
    await expect(page.get_by_label("Label").nth(2)).to_have_value("Half written")

    other = await page.context.new_page()
    await other.goto(f"{live.url}/rubrics/{name}/edit")
    await other.get_by_role("link", name="Continue it").wait_for()
    await other.get_by_label("Greeting").fill("From the second tab.")
    await press(other, "Save without publishing")
    await other.get_by_text("Version 2 is not live.").wait_for()

    await page.reload()
    await expect(greeting).to_have_value("From the first tab.")
    await press(page, "Remove Half written")
    await press(page, "Save without publishing")
    await expect(page.locator("#outcome")).to_contain_text("From the second tab.")
    await assert_accessible(page)

    await page.close()
    await other.goto(f"{live.url}/rubrics/-/new")
    await other.get_by_role("link", name="Continue it").click()
    await expect(other.get_by_label("Greeting")).to_have_value("From the first tab.")
    await other.context.clear_cookies()
    await press(other, "Check")
    await expect(other.locator("#unsent")).to_contain_text("Your sign-in has ended")
    await expect(other.get_by_label("Greeting")).to_have_value("From the first tab.")


async def test_the_form_is_accessible_empty_and_full_and_on_a_phone(live, visit):
    page = await signed_in(live, visit, "/rubrics", phone=True, dark=True)
    for like in ("nothing", "requirements"):
        await page.goto(f"{live.url}/rubrics/-/new?like={like}")
        await page.evaluate("document.querySelectorAll('details').forEach(e => e.open = true)")
        await assert_accessible(page)
