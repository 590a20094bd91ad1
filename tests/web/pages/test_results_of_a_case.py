"""Values, corrections, the profile and a person's own data, on the real servers."""

import asyncio
import io
import json
import os
import secrets
import sys
import zipfile
from html import unescape

import pytest
from selectolax.lexbor import LexborHTMLParser as Html
from temporalio import workflow
from temporalio.client import Client as Temporal
from temporalio.worker import Worker
from typer.testing import CliRunner

from onrecord import Client, Plugin, Text, start_case
from onrecord.cli import app
from onrecord.cli.conversation import Conversation
from onrecord.client.inputs import Upload
from onrecord.errors import InputError, NotFoundError, RefusedError, StaleError
from onrecord.rubrics.loading import dump_rubric
from onrecord.settings import Settings
from tests.support.cases import ScriptedAssessor, eventually, own_queue, rubric, running_worker
from tests.support.receivers import WebhookReceiver, until

pytestmark = pytest.mark.long

YEARS = {"id": "years", "label": "Years on a ward", "value": {"type": "duration", "min": "2y"}}
NIGHTS = {"id": "nights", "label": "Nights", "value": {"type": "boolean"}}
DAYS = {"id": "days", "value": {"type": "choices", "options": ["Mon", "Tue", "Wed"]}}
BANDS = {"pass": 0.7, "reject": 0.4}


async def command(client, monkeypatch, *words):
    monkeypatch.setattr(Settings, "load", lambda **given: client.settings)
    return await asyncio.to_thread(CliRunner().invoke, app, list(words), catch_exceptions=False)


def unpacked(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


async def test_a_correction_reaches_the_webhook_the_list_and_the_bundle(
    deployment, monkeypatch, tmp_path
):
    with WebhookReceiver() as hook:
        monkeypatch.setenv("HOOK_SECRET", hook.secret)
        settings = own_queue(deployment, channels={"hook": hook.table("HOOK_SECRET")})
        client = await Client.connect(settings)
        async with client, running_worker(settings, ScriptedAssessor()):
            asked, subject = rubric(YEARS, decision=BANDS), secrets.token_hex(4)
            case = await client.screen(asked, Text("years: eight months"), subject=subject)
            await until(lambda: hook.of("result"))
            words = ["correct", case.case, "years", "--value", "8 years", "--by", "Ann"]
            words += ["--reason", "A slip of the pen.", "--message-id", "one"]
            for _ in range(2):
                printed = (await command(client, monkeypatch, *words)).stdout
            await until(lambda: len(hook.of("result")) > 1)
            with pytest.raises(StaleError, match=r"Ann.*Corrected years to: 8 years"):
                await client.approve(case.case, by="Bo", seen=case.head)
            with pytest.raises(RefusedError, match="nothing"):
                await client.approve(case.case, by="Bo")
            (row,) = (await client.cases(subject=subject)).items
            await client.export(case.case, tmp_path / "b.zip", readable=True)
            assert (await client.replay(case.case)).ok and (await client.verify(case.case)).ok
    sent = [each.json["data"]["result"] for each in hook.of("result")]
    assert [(e["decision"], e["values"]["years"]) for e in sent] == [
        ("reject", "P8M"),
        ("pass", "P8Y"),
    ]
    assert (row.decision, row.needs_confirmation, "it was reject" in printed) == (
        "pass",
        False,
        True,
    )
    told = await command(client, monkeypatch, "explain", str(tmp_path / "b.zip"))
    assert told.stdout.count("Corrected years to: 8 years") == 1


async def test_the_route_corrects_an_open_case_once_and_only_for_an_approver(web, client):
    asked = rubric(YEARS, NIGHTS, decision=BANDS, approval={"approvers": ["Ann Example"]})
    case = (await client.start(asked)).case
    url, api = f"/v1/cases/{case}/correct", await web.bearer("approver")
    body = {"criterion": "years", "value": "P3Y", "reason": "I rang.", "message_id": "m"}
    assert (await (await web.bearer("approver", name="Bo")).post(url, json=body)).status_code == 409
    done = (await api.post(url, json=body)).json()
    assert (done["action"], done["question"]["criterion"]) == ("done", "nights")
    assert done["corrections"][0]["named"] == "token"
    assert (await client.answer(case, "Yes")).decision == "pass"
    assert (await api.post(url, json=body)).json()["action"] == "done"
    assert [e.what for e in (await client.explain(case)).by_people if e.by == "Ann Example"] == [
        "Corrected years to: 3 years, sufficient."
    ]
    assert (await client.replay(case)).ok
    with pytest.raises(InputError, match="needs a reason"):
        await client.correct(case, "years", value="1 year", by="Ann Example", reason=" ")


async def test_staff_correct_a_value_on_the_page_and_find_the_subjects_other_cases(
    live, client, visit
):
    subject, asked = secrets.token_hex(4), rubric(YEARS, NIGHTS, decision=BANDS, handoff=True)
    earlier = (await client.start(rubric(), subject=subject)).case
    case = (await client.start(asked, subject=subject)).case
    await client.answer(case, "years: eight months\n" + "I have more to say. " * 250 + "The end.")
    await client.answer(case, "Yes")
    page = await visit(await live.sign_in_link("admin") + f"?next=/cases/{case}")
    await page.get_by_role("button").first.click()
    assert await page.locator("#conversation").get_by_text("The end.").is_visible()
    assert await page.locator("#others a").get_attribute("href") == f"/cases/{earlier}"
    years = page.locator("#criterion-years")
    await years.get_by_text("Correct this").click()
    await years.get_by_label("Why it needs correcting").fill("They meant years.")
    for typed in ("ages", "eight years"):  # What is refused comes back, with its reason typed.
        await years.get_by_label("Value", exact=True).fill(typed)
        async with page.expect_navigation():
            await years.get_by_role("button", name="Save the correction").click()
    shown = await years.inner_text()
    assert "8 years" in shown and "Corrected by Ann Example, from: 8 months" in shown
    assert "Decision: pass" in await page.locator("#result").inner_text()
    await page.get_by_text("This person’s own data").click()
    async with page.expect_download() as download:
        await page.get_by_role("button", name="Download their data").click()
    first = unpacked((await (await download.value).path()).read_bytes())["index.html"]
    assert earlier in first and case in first


async def test_a_respondent_presses_buttons_then_reads_corrects_and_saves_their_profile(
    live, client, assessor, visit
):
    asked = rubric(NIGHTS, DAYS, {"id": "role", "label": "Job title"}, profile=True)
    case = (await client.start(asked)).case
    page = await visit(await live.client.invite(case) + "/question", phone=True)
    await page.get_by_role("button", name="Yes").click()
    for day in ("Mon", "Wed"):
        await page.get_by_label(day).check()
    await page.get_by_role("button", name="Send answer").click()
    await page.get_by_role("heading", name="role?").wait_for()
    shown = await client.show(case)
    assert (shown.values, shown.usage.calls) == ({"nights": True, "days": ["Mon", "Wed"]}, 0)
    await client.answer(case, "role: nurse")
    await page.reload()
    await page.get_by_role("link", name="Read and correct your profile").click()
    for words in ("Ward sister", "Charge nurse", "Ward sister"):
        await page.get_by_role("link", name="Correct", exact=True).last.click()
        await page.get_by_label("What it should say").fill(words)
        await page.get_by_role("button", name="Save").click()
    await page.get_by_text("Corrected by you").wait_for()
    assert await page.get_by_text("A draft that is still").count() == 0
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download your profile").click()
    saved = Html((await (await download.value).path()).read_text(encoding="utf-8")).text()
    assert "Ward sister" in saved and "nurse" not in saved
    assert (await client.show(case)).raised[-1].quote.text == "Ward sister"


async def test_options_are_numbered_in_the_terminal_and_the_profile_ends_it(client, monkeypatch):
    case, screen = (await client.start(rubric(NIGHTS, DAYS, profile=True))).case, io.StringIO()

    def sit():
        with Conversation(to_stderr=False) as terminal:
            return terminal.hold(terminal.client.show(case), resumed_by=str)

    monkeypatch.setattr(Settings, "load", lambda **given: client.settings)
    monkeypatch.setattr(sys, "stdin", io.StringIO("2\n1, 3\n"))
    monkeypatch.setattr(sys, "stdout", screen)
    shown = await asyncio.to_thread(sit)
    assert (shown.values, shown.usage.calls) == ({"nights": False, "days": ["Mon", "Wed"]}, 0)
    assert "3. Wed" in screen.getvalue() and "Days\n- Mon, Wed" in screen.getvalue()


async def test_a_persons_own_data_has_all_their_cases_and_internal_material_only_by_choice(
    client, monkeypatch, tmp_path
):
    subject, path = secrets.token_hex(4), tmp_path / "theirs.zip"
    evidence = [Upload(b"My resume.", "cv.txt"), Text("years: seven weeks", internal=True)]
    case = (await client.start(rubric(YEARS, "a"), evidence=evidence, subject=subject)).case
    await client.note(case, "Seems nervous.", by="Ann")
    await client.answer(case, "a: <b>my words</b>")
    linked = (await client.add(case, Text("And this."))).case
    words = ["personal-data", subject, "-o", str(path), "--by", "Ann"]
    await command(client, monkeypatch, *words)
    files = unpacked(path.read_bytes())
    assert linked in files["index.html"] and "&lt;b&gt;my words" in files["index.html"]
    assert files["case-1/files/1-cv.txt"] == "My resume."
    assert json.loads(files["case-1/data.json"])["result"]["case"] == case
    assert "2 items of internal evidence" in files["index.html"]
    everything = unescape("".join(files.values()))
    assert not any(e in everything for e in ("seven weeks", "7 weeks", "P7W", "nervous"))
    await command(client, monkeypatch, *words, "--internal")
    first = unpacked(path.read_bytes())["index.html"]
    assert "seven weeks" in first and "Seems nervous." in first
    assert "own data, with internal" in (await client.explain(linked)).by_people[-1].what
    assert os.listdir(tmp_path) == ["theirs.zip"]  # noqa: PTH208


async def test_nobody_gets_the_data_of_another_person_with_the_same_subject(client, tmp_path):
    subject, path = secrets.token_hex(4), tmp_path / "theirs.zip"
    ann = await client.start(rubric(), subject=subject, email=f"ann{subject}@example.com")
    bo = await client.start(rubric(), subject=subject, email=f"bo{subject}@example.com")
    for who in (subject, (await client.start(rubric(), subject=subject)).case):
        with pytest.raises(RefusedError, match="more than one person"):
            await client.personal_data(who, path, by="Cy")
    with pytest.raises(NotFoundError, match="no readable case"):
        await client.personal_data("nobody at all", path, by="Cy")
    assert not path.exists()
    found = (await client.personal_data(ann.case, path, by="Cy")).cases
    assert ann.case in found and bo.case not in found


@workflow.defn(sandboxed=False)
class Hiring:
    @workflow.run
    async def run(self, rubric: str, key: str) -> list:
        ending = await (await start_case(rubric, key=key))
        return [ending.values, ending.states]


async def test_a_childs_ending_carries_values_and_verdicts_with_their_corrections(client, tmp_path):
    path, settings = tmp_path / "nurse.yaml", own_queue(client.settings)
    path.write_text(dump_rubric(rubric(YEARS, NIGHTS)))
    plugins, key = [await Plugin.load(settings)], settings.task_queue
    temporal = await Temporal.connect(
        settings.temporal_address, namespace=settings.temporal_namespace, plugins=plugins
    )
    async with Worker(temporal, task_queue=key, workflows=[Hiring]):
        parent = await temporal.start_workflow(
            Hiring.run, args=[str(path), key], id=key, task_queue=key
        )

        async def started():
            return (await client.cases(subject=key)).items

        (row,) = await eventually(started)
        await client.correct(row.case, "years", value="8 months", by="Ann", reason="I rang.")
        await client.answer(row.case, "No")
        assert await parent.result() == [
            {"years": "P8M", "nights": False},
            {"years": "negative", "nights": "sufficient"},
        ]


async def test_an_address_finds_cases_filed_under_other_subjects(client, tmp_path):
    email = f"{secrets.token_hex(4)}@example.com"
    cases = [(await client.start(rubric(), subject=email[:n], email=email)).case for n in (7, 8)]

    async def indexed():
        return len(await client.services.listings.sent_to(email)) == 2

    await eventually(indexed)
    for who in (email.upper(), cases[0]):
        assert (await client.personal_data(who, tmp_path / "a.zip", by="Cy")).cases == (*cases,)
