import io
import zipfile

import pytest

from onrecord.client.inputs import Text
from tests.support.browser import assert_accessible
from tests.support.cases import eventually, rubric
from tests.support.judging import at_level, graded, indexed, plant, work

MARKUP = "<img src=x onerror=alert(1)>"


async def test_a_person_goes_from_a_score_through_unfair_to_a_candidate(live, visit):
    standard, client = graded(), live.client
    (case,) = await plant(client, standard, [{"sources": 2, "clarity": 4}])
    page = await visit(
        await live.sign_in_link("operator", name="Ann") + f"?next=/judgements/{case}"
    )
    await page.get_by_role("button").click()
    await page.locator("#result").get_by_text("67%", exact=True).wait_for()

    verdict = page.locator("#criterion-sources")
    await verdict.get_by_text("Is this verdict fair?").click()
    await verdict.get_by_label("If not, why?").select_option("too_harsh")
    await verdict.get_by_label("3: It is there.").check()
    await assert_accessible(page)
    await verdict.get_by_role("button", name="Unfair", exact=True).click()
    await verdict.get_by_text("should be level 3").wait_for()

    await page.get_by_role("link", name="Score history", exact=True).click()
    await page.get_by_role("button", name="Look for patterns").click()
    await page.get_by_text("That points at the rubric.").wait_for()
    await assert_accessible(page)
    await page.get_by_role("button", name="Accept as a candidate").click()
    await page.get_by_role("link", name="Candidate version").click()
    await page.get_by_text('Lower the bar of "sources" from 3 to 2.').first.wait_for()

    (accepted,) = await client.suggestions(standard.name)
    candidate = await client.version(accepted.rubric, accepted.version)
    assert (accepted.by, accepted.cases, candidate.rubric.criteria[0].bar) == ("Ann", (case,), 2)
    assert page.url.endswith(f"version={candidate.number}")
    assert client.services.catalog.versions.live(standard.name) is None


@pytest.mark.long
async def test_pasted_work_is_judged_once_and_stays_text(web):
    http, stream = await web.browser("operator"), f"{MARKUP}{graded().name}"
    form = {"csrf": http.csrf, "rubric": "answer-quality", "key": stream, "stream": stream}
    refused = await http.post("/judgements", data={**form, "text": MARKUP, "target": "bot"})
    assert (refused.status_code, "declares no such target" in refused.text) == (404, True)

    form |= {"text": f"clarity@4: {MARKUP}", "trials": 2}
    first, second = [await http.post("/judgements", data=form) for _ in range(2)]
    assert first.headers["location"] == second.headers["location"]
    await web.client.judgement(first.headers["location"].rpartition("/")[2], wait=True)
    await indexed(web.client, "answer-quality", 1)

    paths = (
        first.headers["location"],
        "/judgements",
        "/streams",
        "/rubrics/answer-quality/history",
    )
    pages = [refused.text, *[(await http.get(path)).text for path in paths]]
    assert all("&lt;img" in each and MARKUP not in each for each in pages)
    assert "The 2 judges agree throughout." in pages[1]
    assert "Pin answer-quality" in pages[3]


async def test_a_screenings_verdict_is_rated_on_its_case_page_and_exported(web):
    standard = rubric("order", name=graded().name, decision={"pass": 0.7, "reject": 0.4})
    case = (await web.client.screen(standard, Text("order: A-17"))).case
    http = await web.browser("operator")
    form = {"csrf": http.csrf, "criterion": "order", "fair": "false", "score": "", "note": MARKUP}

    refused = (await http.post(f"/cases/{case}/ratings", data=form)).text
    assert ("needs a reason" in refused, "&lt;img" in refused) == (True, True)
    form |= {"reason": "too_lenient", "state": "weak"}
    page = await http.post(f"/cases/{case}/ratings", data=form, follow_redirects=True)
    assert ("should be weak" in page.text, MARKUP in page.text) == (True, False)

    await indexed(web.client, standard.name, 1)
    path = f"/rubrics/{standard.name}/corrections/export"
    with zipfile.ZipFile(io.BytesIO((await http.post(path, data=form)).content)) as archive:
        assert b'"state": "weak"' in archive.read("corrections/cases.jsonl")


async def test_the_page_asks_whom_to_judge_and_uses_the_streams_own_rubric_and_judge(web):
    standard, http = graded("sources"), await web.browser("operator")
    await web.client.pin_stream(standard.name, standard, by="Ann", model="openai:judge")
    chat = "Maria: Where is it?\r\nTom: It left today.\r\nMaria: Thanks."
    form = {"csrf": http.csrf, "stream": standard.name, "text": chat}

    other = await http.post("/judgements", data=form | {"rubric": "answer-quality"})
    assert f"is scored by {standard.name}@1" in other.text
    asked = await http.post("/judgements", data=form)
    assert (asked.status_code, 'name="speaker" value="Tom"' in asked.text) == (422, True)

    path = (await http.post("/judgements", data=form | {"speaker": "Tom"})).headers["location"]
    judgement = await web.client.judgement(path.rpartition("/")[2], wait=True)
    assert (judgement.rubric, judgement.model) == (standard.name, "openai:judge")
    assert judgement.speakers == {"Tom": "judged", "Maria": "context"}
    page = (await http.get(path)).text
    assert ("Judged: the words of “Tom”" in page, "Level 1:</strong> It is absent." in page) == (
        True,
        True,
    )


async def test_a_rating_counts_once_and_a_refused_one_keeps_its_note(web):
    (case,) = await plant(web.client, graded(), [{"sources": 2, "clarity": 4}])
    http, path = await web.browser("operator"), f"/cases/{case}/ratings"
    form = {"csrf": http.csrf, "criterion": "sources", "judgement": "true", "seen": "a-head"}
    fair, unfair = form | {"fair": "true"}, form | {"fair": "false", "note": "My long note"}

    refused = await http.post(path, data=unfair | {"reason": "other", "score": "high"})
    assert (refused.status_code, "My long note</textarea>" in refused.text) == (422, True)
    for each in (fair, fair, unfair | {"reason": "other"}):
        assert (await http.post(path, data=each)).status_code == 303
    assert "you have given another since" in (await http.post(path, data=fair)).text
    record = await web.client.services.cases.read(case)
    assert [each.fair for each in record.amendments if each.type == "rated"] == [True, False]


async def test_a_panel_that_abstained_has_no_score_in_the_list_or_the_history(web, assessor):
    standard, assessor.script = graded("sources"), [at_level(3), at_level(1)]
    await web.client.judge(standard, work(sources=4), trials=2)

    async def both_are_indexed():
        return len(web.client.services.catalog.index.scores(standard.name)) == 2

    await eventually(both_are_indexed)
    page = (await (await web.browser("operator")).get("/judgements")).text
    assert "No score" in page.partition(f"<bdi>{standard.name}</bdi>")[2].partition("</tr>")[0]
    assert (await web.client.score_history(standard.name)).versions == ()
    listed = (await web.client.cases(rubric=standard.name)).items
    assert {row.rehearsal: row.score is None for row in listed} == {False: True, True: False}
