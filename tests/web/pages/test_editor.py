"""The rubric editor's pages, as a browser with no script uses them."""

# ruff: noqa: F811

import pytest
from hypothesis import given

from onrecord.cases.own_words import own_words
from onrecord.rubrics.form.controls import CONTROLS
from onrecord.rubrics.form.entries import Entry
from onrecord.rubrics.loading import load_rubric, parse_rubric, shipped_names
from onrecord.web.pages import rendering
from onrecord.web.pages.rubric_edit_page import page_of
from onrecord.web.pages.rubric_edits import Edit
from onrecord.web.permissions import Person
from tests.support.cases import rubric
from tests.support.forms import Page, opened
from tests.support.gate import name, screening, scripted_gate  # noqa: F401
from tests.support.rubrics import examples, rubrics

GOOD = "What a good answer shows"
OWNER = Person(name="Ann", roles=("operator",))


def drawn(edit):
    template = rendering._environment(own_words("en")).get_template("rubrics/edit.html")
    return Page(template.render(page_of(edit), person=OWNER, path="/rubrics"))


def sent_back(page):
    fields = {key: "\n".join(each).replace("\r\n", "\n") for key, each in page.data().items()}
    return Edit.posted(fields)


def assert_survives(original):
    """As a form, then as YAML, then as a form again, each through its own page."""
    edit = sent_back(drawn(Edit(Entry.of(original))))
    reading = edit.read()
    assert reading.rubric == original, reading.problems
    edit.show_yaml(reading)
    (edit := sent_back(drawn(edit))).show_form()
    assert edit.read().rubric.sha256() == original.sha256()


@examples(20)
@given(rubrics())
def test_any_valid_rubric_survives_the_form_unchanged(original):
    assert_survives(original)


@pytest.mark.long
@examples(250)
@given(rubrics())
def test_many_more_rubrics_survive_the_form_unchanged(original):
    assert_survives(original)


@pytest.mark.parametrize("shipped", shipped_names())
def test_a_shipped_rubric_survives_the_form_unchanged(shipped):
    original = load_rubric(shipped)
    assert sent_back(drawn(Edit(Entry.of(original)))).read().rubric == original


def test_every_control_is_on_the_page():
    """One that is not would send nothing, and a tick box that sends nothing is turned off."""
    form = Entry.of(rubric({"id": "a", "levels": {1: "No", 2: "Yes"}}))
    form.rearrange("add-variant", form.key)
    form.rearrange("add-faq", form.key)
    named = {each.attributes["name"] for each in drawn(Edit(form)).tree.css("[name]")}
    assert {each.field(path) for each in form.walk() for path in CONTROLS[each.part]} <= named


@pytest.fixture
async def http(web):
    return await web.browser("operator")


async def written(http, name, text="The order is named."):
    page = await opened(http, "/rubrics/-/new?like=nothing")
    return page.type("Short name", name).type(GOOD, text)


async def test_a_first_version_goes_live_and_a_case_can_be_started(web, http, name):
    page = await written(http, name)
    page = await page.type("Weight", "heavy").type("Greeting", "Hello.").press(http, "Publish")
    assert (page.status, page.value("Weight"), page.value("Greeting")) == (422, "heavy", "Hello.")
    assert "Write a number" in page.fault("Weight")

    done = await page.type("Weight", "2").press(http, "Publish")
    shown = await opened(http, done.headers["location"])
    assert "Version 1 is live" in shown.text() and f"/cases/new?rubric={name}" in shown.html
    assert (await web.client.rubric(name)).greeting == "Hello."
    assert (await page.press(http, "Publish")).is_redirect
    assert len((await web.client.versions(name)).versions) == 1


async def test_saving_changes_nothing_live(web, http, name):
    done = await (await written(http, name)).press(http, "Save")
    assert "Version 1 is not live" in (await opened(http, done.headers["location"])).text()
    assert (await web.client.versions(name)).live is None


async def test_reusing_a_name_warns_before_anything_is_stored(web, http, name):
    await (await written(http, name)).press(http, "Publish")
    page = await (await written(http, name, "Something else.")).press(http, "Publish")
    assert page.status == 409 and f"already a rubric called {name}" in page.text("#outcome")
    assert len((await web.client.versions(name)).versions) == 1
    gate = await opened(http, (await page.press(http, "Make mine")).headers["location"])
    assert "Added Something else." in gate.text(".changes")
    assert (await web.client.versions(name)).live == 1


async def test_a_second_tab_is_shown_what_it_would_undo(web, http, name):
    await web.client.propose(screening(name), by="Ana")
    first, second = [await opened(http, f"/rubrics/{name}/edit") for _ in range(2)]
    assert (await first.type("Pass from", "80").press(http, "Save")).is_redirect
    page = await second.type("Greeting", "Hello.").press(http, "Save")
    assert page.status == 409 and "Version 2 was stored while" in page.text("#outcome")
    assert "Pass from Was 80% Now 70%" in page.text("#outcome")
    assert page.value("Greeting") == "Hello."


async def test_switching_views_keeps_comments_and_fields_with_no_control(web, http, name):
    source = screening(name) + "selection: {menu_size: 3}  # Few.\n"
    await web.client.propose(source, by="Ana")
    page = await (await opened(http, f"/rubrics/{name}/edit")).press(http, "View as YAML")
    assert page.value("The rubric, as YAML").replace("\r", "") == source

    broken = await page.type("The rubric, as YAML", source + "wieght: 2").press(http, "Back to")
    assert broken.status == 422 and broken.value("The rubric, as YAML").endswith("wieght: 2")
    page = await broken.type("The rubric, as YAML", source + "title: T").press(http, "Back to")
    await page.type("Weight", "3").press(http, "Save")
    stored = await web.client.version(name, 2)
    assert stored.rubric == parse_rubric(source.replace("weight: 1", "weight: 3") + "title: T")
    assert "# A fictional rubric." in stored.source and "# Few." in stored.source


async def test_a_draft_is_published_only_once_each_criterion_is_confirmed(web, http, name):
    said = {"csrf": http.csrf, "title": name, "wishes": "Knows Java\r\nKnows JavaScript"}
    page = Page((await http.post("/drafts", data=said)).text)
    assert "You wrote Knows Java " in page.text() and "You wrote Knows JavaScript" in page.text()
    ids = [each.attributes["value"] for each in page.tree.css("[name=confirmed]")]
    assert "2 things to put right" in (await page.press(http, "Check")).text("#outcome")
    page = await page.set("confirmed", ids[0]).press(http, "Publish")
    assert page.status == 422 and "1 thing to put right" in page.text("#outcome")
    page.fields.append(("confirmed", ids[1]))
    await page.press(http, "Publish")
    assert len((await web.client.rubric(name)).criteria) == 2

    refused = await http.post("/drafts", data=said | {"title": " "})
    assert (refused.status_code, "Knows JavaScript" in refused.text) == (422, True)


async def test_a_draft_cannot_skip_its_confirmations_as_yaml(web, http, name):
    said = {"csrf": http.csrf, "title": name, "wishes": "Knows Java\r\nKnows Go"}
    page = Page((await http.post("/drafts", data=said)).text)
    first = page.tree.css("[name=confirmed]")[0].attributes["value"]
    page = await page.set("confirmed", first).press(http, "View as YAML")
    page = await page.press(http, "Publish")
    assert page.status == 422 and "1 thing to put right" in page.text("#outcome")
    page.fields.append(("confirmed", page.tree.css("[name=confirmed]")[1].attributes["value"]))
    await (await page.press(http, "View as YAML")).press(http, "Publish")
    assert len((await web.client.rubric(name)).criteria) == 2


async def test_a_sheet_is_named_by_its_owner(web, http, name):
    sheet = "id,text\norder,The order is named."
    for data, named in ((sheet, name), (f"name,own-{name}\n\n{sheet}", f"own-{name}")):
        said, files = {"csrf": http.csrf, "file_title": name}, {"files": ("Book1.csv", data)}
        await Page((await http.post("/drafts", data=said, files=files)).text).press(http, "Publish")
        assert (await web.client.rubric(named)).title == name

    page = await (await opened(http, "/rubrics/-/new?like=nothing")).press(http, "View as YAML")
    page = await page.set("source", sheet).press(http, "Publish")
    assert page.status == 422 and "Give the rubric a title" in page.text()
    await page.type("Title", f"pasted-{name}").press(http, "Publish")
    assert len((await web.client.rubric(f"pasted-{name}")).criteria) == 1


async def test_the_example_spreadsheet_opens_and_a_bad_one_says_why(http):
    async def upload(data):
        files = {"files": ("ward.csv", data)}
        response = await http.post("/drafts", data={"csrf": http.csrf}, files=files)
        return Page(response.text, response.status_code)

    page = await upload((await http.get("/static/example-rubric.csv")).content)
    assert (page.value("Label", 1), page.value("Short name")) == ("Ward experience", "ward")
    assert "not UTF-8" in (await upload("id,text\na,Café is named.".encode("cp1252"))).text()
    refused = await upload(b"id,text,wieght\na,A,2")
    assert refused.status == 422 and 'did you mean "weight"' in refused.text()


async def test_a_trial_opens_no_case_and_only_goes_on_from_its_own_past(
    web, http, scripted_gate, name
):
    await web.client.propose(screening(name), by="Ana")
    page = await (await opened(http, f"/rubrics/{name}/edit")).press(http, "Start a trial")
    page = await page.type("Your answer", "order: A-17").press(http, "Send")
    assert "The order is named sufficient" in page.text(".turns")
    assert ("Which item?" in page.text(".turns"), page.value("Your answer")) == (True, "")

    page = await page.type("Weight", "5").press(http, "Check")
    page = await page.press(http, "Try the same answers")
    assert "order: A-17" in page.text(".turns") and "has changed" not in page.text("#trial")
    done = await page.type("Your answer", "item: a lamp").press(http, "Send")
    assert "Complete: every required criterion" in done.text("#trial")
    assert not (await web.client.cases(rubric=name)).items

    forged = await page.set("trial", "0" + dict(page.fields)["trial"]).press(http, "Send")
    assert forged.status == 422 and "start it again" in forged.text("#trial")


async def test_a_trial_says_when_a_limit_decided(http, scripted_gate, name):
    page = await written(http, name)
    page.type("What to take from the answer", "boolean").type("The answer you need", "true")
    page = await (await page.press(http, "Start a trial")).press(http, "No")
    assert "negative Taken as no, which is outside your limits" in page.text(".turns")


async def test_a_form_with_more_than_a_thousand_fields_is_taken(http):
    original = rubric(*(f"c{n}" for n in range(55)))
    page = drawn(Edit(Entry.of(original))).set("csrf", http.csrf)
    assert len(page.fields) > 1000
    page = await page.press(http, "View as YAML")
    assert parse_rubric(page.value("The rubric, as YAML")) == original
