"""A recruiter's whole job, in a browser and with no code. The candidates are fictional."""

import io
import os
import secrets
from pathlib import Path

import openpyxl
import pytest

from onrecord.policy.verdicts import Citation, Claim, Reply, Usage
from tests.support.browser import assert_accessible
from tests.support.cases import eventually

RUBRIC = """\
name: {name}
locale: en-GB
criteria:
  - id: years
    label: Years on a ward
    text: The candidate says how long they have worked as a ward nurse.
    question: How long have you worked as a ward nurse?
    weight: 2
    value: {{type: duration, min: 2y}}
  - id: nights
    label: Can work nights
    text: The candidate can work nights.
    question: Can you work nights?
    value: {{type: boolean, is: true}}
  - id: pay
    label: Salary wanted
    text: The candidate names a salary.
    question: What salary are you looking for?
    value: {{type: money, currency: GBP, max: 45000}}
"""
FIRST = ["Zoë", "Søren", "Amara", "Chidi", "Inés", "Priya", "Tomasz", "Mei", "Oisín", "=Hana"]
NAMES = [f"{first} {last}" for last in ("Example", "Müller-Sample") for first in FIRST]
ANSWERS = [
    (f"{n} years" if n else "eight months", "No" if n % 3 == 1 else "Yes", f"£{29 + n},000")
    for n in range(18)
] + [("25 years",), ()]


def quoting_the_answer(request):
    answers = {each.criterion: each for each in request.passages if each.kind == "answer"}
    claims = tuple(
        Claim(
            criterion=each.id,
            state="sufficient",
            citations=(Citation(evidence=answer.evidence, text=answer.text),),
            words=answer.text,
        )
        if (answer := answers.get(each.id))
        else Claim(criterion=each.id, state="not_observed")
        for each in request.criteria
    )
    return Reply(claims=claims, usage=Usage(calls=1))


def spreadsheet():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Candidate ID", "Name", "Email"])
    for n, name in enumerate(NAMES):
        book.active.append([f"N-{100 + n}", name, f"nurse{n}@example.com"])
        book.active.cell(n + 2, 2).data_type = "s"
    book.save(file)
    return {"name": "candidates.xlsx", "mimeType": "application/zip", "buffer": file.getvalue()}


async def look(page, name):
    await assert_accessible(page)
    if folder := os.environ.get("ONRECORD_TEST_SCREENSHOTS"):
        await page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


@pytest.mark.long
@pytest.mark.timeout(600)
async def test_from_a_spreadsheet_of_candidates_to_a_ranked_one(live, visit, client, assessor):
    name = f"ward-nurse-{secrets.token_hex(2)}"
    assessor.script = [quoting_the_answer] * 200
    version = await client.propose(RUBRIC.format(name=name), by="Sam Example")
    await client.promote(name, version.number, by="Sam Example")
    page = await visit(await live.sign_in_link("operator", name="Sam Example"))
    await page.get_by_role("button", name="Sign in").click()
    await page.goto(f"{live.url}/results/{name}")
    await look(page, "empty")
    await page.get_by_role("link", name="Invite a table of people").click()
    await page.get_by_label("CSV or XLSX file").set_input_files(spreadsheet())
    await page.get_by_role("button", name="Start the cases").click()
    await page.get_by_role("heading", name="20 links made").wait_for()

    links = await page.locator("tbody th a").evaluate_all("all => all.map(a => a.pathname)")
    for link, answers in zip(links, ANSWERS, strict=True):
        await client.wait(case := link.removeprefix("/cases/"))
        for answer in answers:
            await client.answer(case, answer)

    async def all_in():
        rows = (await client.results(name)).items
        return sum(len(row.values) for row in rows) == sum(map(len, ANSWERS))

    await eventually(all_in)
    await page.get_by_role("link", name="Results").click()
    await look(page, "choose")
    await page.get_by_role("link", name=name).click()
    await look(page, "full")
    partly = await page.get_by_role("row", name=NAMES[18]).inner_text()
    assert "50%–100%" in partly and "50% covered" in partly

    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download for Excel").click()
    saved = Path(await (await download.value).path()).read_bytes()
    header, *cells = openpyxl.load_workbook(io.BytesIO(saved)).active.values
    rows = [dict(zip(header, each, strict=True)) for each in cells]
    bounds, by_name = [row["Lower bound"] for row in rows], {row["Name"]: row for row in rows}
    assert set(by_name) == set(NAMES) and bounds == sorted(bounds, reverse=True)
    assert (bounds[0], rows[-1]["Name"]) == (1, NAMES[19])
    wanted = (
        "Email",
        "Years on a ward",
        "Years on a ward (state)",
        "Can work nights",
        "Salary wanted",
    )
    assert [by_name[NAMES[0]][each] for each in wanted] == [
        *("nurse0@example.com", "8 months", "negative", "yes", 29000)
    ]

    await page.get_by_role("link", name="Years on a ward").click()
    await page.get_by_label("Field").select_option("nights")
    await page.get_by_label("Value or state").fill("yes")
    await page.get_by_role("button", name="Filter").click()
    await page.get_by_role("link", name="Remove the filter").wait_for()
    await page.get_by_role("searchbox").fill("muller")
    await page.get_by_role("button", name="Search").click()
    await page.wait_for_url("**search=muller")
    shown = await page.locator("tbody th a").all_inner_texts()
    assert shown == [NAMES[n] for n in (17, 15, 14, 12, 11)]
    await page.set_viewport_size({"width": 375, "height": 740})
    await page.emulate_media(color_scheme="dark")
    await look(page, "phone")
    await page.set_viewport_size({"width": 1280, "height": 900})
    await page.goto(f"{live.url}/cases?q=oisin")
    await page.get_by_role("link", name=NAMES[18]).wait_for()
    await look(page, "search")
    await page.goto(f"{live.url}/results/{name}")
    await page.get_by_role("row", name=NAMES[0]).get_by_role("link", name="8 months").click()
    assert "eight months" in await page.locator(":target").inner_text()
