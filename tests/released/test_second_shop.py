"""Today's code takes over the store and the home that the second release left.

Temporal's own database is not kept, so each open case is first recovered from its record.
"""

import os
from contextlib import AsyncExitStack, chdir
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from onrecord import Client, Settings, Subject
from onrecord.errors import ErasedError, RefusedError
from onrecord.record.records import Records
from tests.released import second
from tests.released.logs import as_far_as
from tests.released.second import CASES, FOLDER, HELD
from tests.support import servers
from tests.support.cases import ScriptedAssessor, own_queue, running_worker
from tests.support.mail import SUPPORT, parsed, reply
from tests.support.receivers import WebhookReceiver, until
from tests.support.records import Site
from tests.support.web import in_process

pytestmark = pytest.mark.long
ANSWERS = second.load("answers")
WORDED = ("explain", "handoff", "transcript", "seen", "erasure-plan", "comparisons", "history")
"""These answers hold the product's own sentences, as errors do."""


@pytest.fixture(scope="module")
async def shop(temporal, tmp_path_factory):
    """Only the last test changes it."""
    folder = tmp_path_factory.mktemp("shop")
    store = servers.seaweedfs_server(folder)
    second.unpack(folder)
    async with AsyncExitStack() as stack:
        stack.enter_context(store)
        stack.enter_context(chdir(store.settings.home))  # The helpdesk's folder is there.
        hook = stack.enter_context(WebhookReceiver())
        stack.enter_context(patch.dict(os.environ, HOOK_URL=hook.url, HOOK_SECRET=hook.secret))
        mail = {"kind": "email", "from": SUPPORT, "outbox": str(folder / "outbox")}
        given = own_queue(servers.with_temporal(store.settings, temporal))
        settings = Settings.load(
            **given.model_dump(exclude_unset=True),
            channels={"mail": mail | {"starts": "mails", "rubrics": "mails"}},
        )
        client = await stack.enter_async_context(await Client.connect(settings))
        web = await stack.enter_async_context(in_process(client, settings.web_url))
        yield SimpleNamespace(client=client, web=web)


async def assert_answers_as_before(shop, paths):
    http = shop.web.anonymous(headers={"Authorization": f"Bearer {HELD['token']}"})
    for path in paths:
        then, response = ANSWERS[path], await http.get(path)
        now = {"status": response.status_code, "body": response.json()}
        if then["status"] != 200 or set(WORDED) & set(path.split("/")):
            then, now = second.without_prose(then), second.without_prose(now)
        assert as_far_as(then, now) == then, path


async def test_the_api_answers_as_it_did_before_and_after_the_index_is_rebuilt(shop):
    await assert_answers_as_before(shop, ANSWERS)
    await shop.client.reindex()
    # These two no longer count the case whose erasure is unfinished.
    rest = (each for each in ANSWERS if each != "/v1/cases" and "/stats" not in each)
    await assert_answers_as_before(shop, rest)


async def test_the_store_verifies_against_its_log_and_its_keys_say_what_they_said(shop):
    client, purged = shop.client, []
    reports = client.verify_all(
        public_key=HELD["public_keys"][0],
        checkpoints=second.CHECKPOINTS,
        authority=FOLDER / "authority.pem",
        on_purged=purged.append,
    )
    found = {each.case: each async for each in reports}
    # The one whose erasure is unfinished still has its key.
    assert [each.case for each in found.values() if not each.ok] == [CASES["doomed"]]
    assert ({*CASES.values()} - {*found}, purged) == ({CASES["purged"]}, [CASES["purged"]])
    assert found[CASES["erased"]].status == "erased" and any(e.light for e in found.values())
    erasure = await client.erasure(CASES["erased"])
    assert (erasure.by, erasure.reason) == ("Robin", "They asked.")
    assert (await client.cases_of("C-1"))[0] == CASES["screening"]
    with pytest.raises(RefusedError, match="legal hold"):
        await client.erase(CASES["decided"], by="Sam")


def test_the_backup_of_the_keys_opens_the_store_again(shop):
    settings = shop.client.settings
    settings = settings.model_copy(update={"key_bucket": Site(settings).keys})
    restored = set(Records.restore_keys(settings, FOLDER / "keys.jsonl").restored)
    assert CASES["conversation"] in restored and CASES["erased"] not in restored
    records = Records.open(settings)
    assert records.verify(CASES["conversation"]).checked == "contents"
    assert records.cases_of("R-1") == [CASES["conversation"]]


async def test_what_was_left_unfinished_goes_on(shop, prompt_erasure):
    client = shop.client
    async with running_worker(client.settings, ScriptedAssessor()):
        for name in ("waiting", "approving", "continued", "mailed", "ticket"):
            await client.recover(CASES[name])
        await assert_an_invitation_goes_on(shop)
        await assert_a_mail_thread_goes_on(client)
        await assert_a_ticket_goes_on(client)
        assert (await client.approve(CASES["approving"], by="Robin")).question.criterion == "order"
        closed = await client.answer(CASES["continued"], "item: a lamp\nreason: it is dim")
        assert closed.outcome == "complete" and (await client.replay(closed.case)).ok

        (removal,) = await client.removals()
        assert (await client.services.removals.finish(removal)).cases == (CASES["doomed"],)
        with pytest.raises(ErasedError):
            await client.show(CASES["doomed"])
        last = await client.checkpoint()
        report = await client.verify(closed.case, checkpoints=second.CHECKPOINTS)
        assert (report.ok, report.logged[-1].checkpoint) == (True, last.number)


async def assert_an_invitation_goes_on(shop):
    client, id = shop.client, CASES["waiting"]
    page = await shop.web.anonymous(follow_redirects=True).get(HELD["link"])
    assert page.status_code == 200
    rubric = second.record("waiting").state.rubric
    (row,) = await client.invite_all(rubric, [Subject(id="K-1", place="2", name="Kim Example")])
    assert (row.status, row.case) == ("existing", id)
    assert len((await client.answer(id, "order: A-17", message_id="first")).evidence) == 1
    assert (await client.answer(id, "item: a lamp")).outcome == "complete"


async def assert_a_mail_thread_goes_on(client):
    first, ours = (parsed(HELD["mail"][each].encode()) for each in ("theirs", "ours"))
    before = await client.show(CASES["mailed"])
    again = await client.receive("mail", first.as_bytes())
    assert (again.case, again.evidence) == (before.case, before.evidence)
    by_address = reply(ours, "item: a kettle", In_Reply_To=None, References=None)
    by_thread = reply(ours, "reason: it leaks", to=SUPPORT)
    for mail in (by_address, by_thread):
        case = await client.receive("mail", mail.as_bytes())
    assert (case.case, case.outcome) == (before.case, "complete")


async def assert_a_ticket_goes_on(client):
    folder = Path("tickets/7")
    (folder / "03-customer.txt").write_text("item: a kettle\nreason: it leaks\n")
    await until(lambda: list(folder.glob("*-note-*")), 90)
    case = await client.show(CASES["ticket"])
    assert (case.outcome, len(case.evidence)) == ("complete", 2)
