"""What a record says about how it came to be: names, the disclosure and the build."""

from onrecord.build import build
from tests.support.cases import rubric


async def test_the_record_says_whether_a_name_was_authenticated_or_typed(web, client):
    case = (await client.start(rubric())).case
    api = await web.bearer("operator", name="Api")
    browser = await web.browser("operator", name="Web")
    await api.post(f"/v1/cases/{case}/take-over")
    await client.hand_back(case, by="Api")
    await browser.post(f"/cases/{case}/hold", data={"csrf": browser.csrf})
    await client.release(case, by="Web")

    told = await client.explain(case)
    assert [act.who for act in told.by_people] == [
        "Api (by API token)",
        "Api (name as typed)",
        "Web (signed in)",
        "Web (name as typed)",
    ]
    assert told.builds == (build(),)


async def test_the_record_holds_the_disclosure_that_was_served_once(web, client):
    case = (await client.start(rubric("order", retention="90d"))).case
    link, http = await web.link(case), web.anonymous()
    await http.get(link)
    assert len((await client.services.cases.read(case)).amendments) == 1
    for page in ("", "/about"):
        await http.get(link + page)
    assert (await client.answer(case, "order: A-17")).outcome == "complete"

    record = await client.services.cases.read(case)
    [disclosed] = [each for each in record.amendments if each.type == "disclosed"]
    assert disclosed.text.startswith("An AI is involved An AI model reads what you send")
    assert "at least 90 days" in disclosed.text and disclosed.language == "en"
    assert (await client.replay(case)).ok
