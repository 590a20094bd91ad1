import os
import threading
from email.message import EmailMessage
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from io import StringIO

import pytest
from rich.console import Console

from onrecord import Client, Live, Text
from onrecord.cli import scorecard
from onrecord.errors import InputError, NotFoundError
from onrecord.policy.verdicts import Citation, Claim, Reply
from tests.support.cases import rubric

NOTES = "Fictional notes\norder: A-17\nitem: a lamp\nreason: it broke\n"


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text(NOTES)
    return path


def fates(diff):
    return {each.criterion: each.fate for each in diff.affected}


async def test_an_edit_names_the_verdicts_that_rested_on_it(client, notes):
    case = (await client.start(rubric(), evidence=notes)).case
    assert not (await client.diff(case)).changed
    notes.write_text("Fictional notes\norder: B-2\nitem: a lamp\n")

    diff = await client.diff(case)

    assert diff.changed and fates(diff) == {"order": "changed", "reason": "vanished"}
    assert (diff.affected[0].quote.text, diff.affected[0].now) == ("order: A-17", "order: B-2")
    assert {"-order: A-17", "+order: B-2"} <= set(diff.sources[0].hunks[0].lines)
    assert (await client.diff(case, local_files=False)).sources[0].status == "not_compared"
    later = await client.add(case, notes)
    assert (await client.diff(case)).followed_by == later.case


async def test_a_moved_file_is_gone_until_it_is_supplied(client, notes):
    case = (await client.start(rubric(), evidence=notes)).case
    moved = notes.rename(notes.with_name("moved.txt"))

    gone = await client.diff(case)

    assert (gone.changed, gone.sources[0].status, len(gone.affected)) == (True, "gone", 3)
    for name in ("notes.txt", "e1", str(notes)):
        assert (await client.diff(case, sources={name: moved})).sources[0].status == "unchanged"
    with pytest.raises(InputError, match=r"it has notes.txt \(e1\)"):
        await client.diff(case, sources={"other": moved})
    with pytest.raises(InputError, match="no such file"):
        await client.diff(case, sources={"e1": notes})
    os.mkfifo(notes)
    assert (await client.diff(case)).sources[0].note == "It came through a pipe."


async def test_a_function_is_compared_only_when_it_is_supplied(client):
    case = (await client.start(rubric(), evidence=[Live(lambda: NOTES, "crm"), Text("Hi")])).case
    edited, broken = Live(lambda: NOTES.replace("lamp", "vase"), "crm"), Live(lambda: 1 / 0, "crm")

    assert [each.status for each in (await client.diff(case)).sources] == ["not_compared"] * 2
    assert fates(await client.diff(case, sources={"crm": edited})) == {"item": "changed"}
    assert (await client.diff(case, sources={"crm": broken})).sources[0].status == "unreadable"


async def test_a_page_is_fetched_again(client, notes):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=notes.parent))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    settings = client.settings.model_copy(update={"allow_private_urls": True})
    try:
        async with await Client.connect(settings) as own:
            url = f"http://127.0.0.1:{server.server_port}/notes.txt"
            case = (await own.start(rubric(), evidence=url)).case
            notes.write_text(NOTES.replace("lamp", "vase"))
            assert fates(await own.diff(case)) == {"item": "changed"}
            assert "private or local" in (await client.diff(case)).sources[0].note
            notes.unlink()
            assert "status 404" in (await own.diff(case)).sources[0].note
    finally:
        server.shutdown()
        server.server_close()


async def test_a_secret_is_neither_a_change_nor_shown(client, notes):
    notes.write_text(f"{NOTES}Card 4111 1111 1111 1111\n")
    case = (await client.start(rubric(), evidence=notes)).case
    assert not (await client.diff(case)).changed

    notes.write_text(f"{NOTES}Or else 5555 5555 5555 4444\n")
    diff = await client.diff(case)

    assert diff.changed and "5555 5555" not in diff.model_dump_json()


async def test_attachments_are_compared_one_by_one(client, tmp_path):
    def write(**attached):
        mail = EmailMessage()
        mail["From"], mail["To"], mail["Subject"] = "a@example.com", "b@example.com", "Refund"
        mail.set_content("order: A-17")
        for name, text in attached.items():
            mail.add_attachment(text, filename=f"{name}.txt")
        (tmp_path / "mail.eml").write_bytes(bytes(mail))

    write(first="item: a lamp", second="reason: it broke")
    case = (await client.start(rubric(), evidence=tmp_path / "mail.eml")).case
    write(second="reason: it broke")

    diff = await client.diff(case)

    assert [each.status for each in diff.sources[1:]] == ["gone", "unchanged"]
    assert fates(diff) == {"item": "vanished"}


async def test_an_old_snapshot_shows_what_the_case_has_taken_since(client):
    case = (await client.start(rubric())).case
    with pytest.raises(NotFoundError, match="no snapshot"):
        await client.diff(case)
    await client.answer(case, "order: A-17")
    await client.answer(case, "order: B-2", corrects="e1")

    diff = await client.diff(case, snapshot=1)

    assert ([e.id for e in diff.added], [e.id for e in diff.superseded]) == (["e2"], ["e1"])
    assert fates(diff) == {"order": "superseded"}
    assert not (await client.diff(case)).changed


async def test_a_verdict_with_a_value_is_told_of_once(client, notes, assessor):
    cited = (Citation(evidence="e1", text="order: A-17"),)
    claim = Claim(criterion="order", state="sufficient", citations=cited, words="A-17")
    assessor.script = [Reply(claims=(claim,))]
    numbered = rubric({"id": "order", "value": {"type": "text", "pattern": r"A-\d+"}})
    case = await client.start(numbered, evidence=notes)
    assert [each.text for each in case.criteria["order"].quotes] == ["A-17", "order: A-17"]
    notes.write_text("Fictional notes\norder: B-2\n")

    assert [each.quote.text for each in (await client.diff(case.case)).affected] == ["order: A-17"]
    console = Console(file=StringIO(), width=200)
    console.print(scorecard._table(case))
    assert console.file.getvalue().count("“") == 1
