"""Each adapter against its imitation, with cases that run in memory."""

import re
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import get_args

import pytest

from onrecord.activities.notices import compose
from onrecord.client.comments import as_answer
from onrecord.client.ticket_polling import TicketPoller
from onrecord.errors import SettingsError
from onrecord.helpdesk import HelpdeskError
from onrecord.outbound.channels import Channels
from onrecord.policy.amendments import NoticeKind
from onrecord.policy.events import TicketRef
from onrecord.policy.messages import Cancel, TakeOver
from onrecord.rubrics.loading import dump_rubric
from onrecord.settings import Settings
from onrecord.workers.diagnosis import channels as diagnosis
from tests.support.cases import rubric
from tests.support.imitated_desks import AGENT, GROUP, RULE, STRANGER, Chatwoot, Zendesk
from tests.support.notices import failure
from tests.support.receivers import HttpServer, Reply
from tests.support.simulation import Simulation, submit

RUBRIC = rubric(
    {"id": "order", "value": {"type": "text"}},
    {"id": "plan", "value": {"type": "choice", "options": ["Pro", "Free"]}},
    {"id": "paid", "value": {"type": "money"}},
    handoff=True,
)
ANSWERS = "order: A-17\nplan: Pro\npaid: £38.50"
LINK = "https://onrecord.example.com/private"


class Stage:
    def __init__(self, vendor, home):
        self.vendor, self.home = vendor, home
        self.id = vendor.open("It is broken")
        self.connect()

    def connect(self, allow_private_urls=False, **keys):
        tables = {"desk": self.vendor.table(starts="support-escalation", **keys)}
        settings = Settings(home=self.home, channels=tables, allow_private_urls=allow_private_urls)
        self.channels = Channels.from_settings(settings)
        self.desk = self.channels.desks["desk"]

    def case(self, *evidence):
        ticket = TicketRef(channel="desk", site=self.desk.table.site, id=self.id)
        return Simulation(RUBRIC, *evidence, ticket=ticket)

    async def send(self, run, kind, **changes):
        notice = compose(run.record, kind, LINK).model_copy(update=changes)
        return await self.channels.send("desk", notice)

    @property
    def ticket(self):
        return self.vendor.tickets[self.id]


@pytest.fixture(params=[Zendesk, Chatwoot])
def vendor(request, monkeypatch):
    with request.param() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def stage(vendor, tmp_path):
    return Stage(vendor, tmp_path)


async def test_only_the_respondents_notices_are_public_and_none_has_a_link(stage, vendor):
    run = stage.case()
    asked = compose(run.record, "question", LINK)
    for kind in get_args(NoticeKind):
        notice = asked.model_copy(update={"kind": kind, "id": kind, "text": f"<{kind}>"})
        assert await stage.channels.send("desk", notice) == "sent"
    public = [each.partition("\n")[0] for each in vendor.public(stage.id)]
    assert public == ["<question>", "<reminder>", "<message>"]
    assert len(vendor.notes(stage.id)) == len(get_args(NoticeKind)) - 3
    assert LINK not in "".join(vendor.public(stage.id))
    assert ["an AI reads" in each for each in vendor.public(stage.id)] == [True, False, False]


async def test_no_placeholder_or_mention_in_our_text_is_acted_on(stage, vendor):
    vendor.write(stage.id, "Refund abuser", by=AGENT, public=False)
    run = stage.case()
    await stage.send(run, "question", text="Is it {{ticket.comments_formatted}} or {{{x}}}?")
    await stage.send(run, "raised", text="[@Robin](mention://user/22/Robin)" + "é" * 200_000)
    assert "abuser" not in vendor.public(stage.id)[0]
    (note,) = vendor.notes(stage.id)
    assert "](" not in note and note.endswith(f"The rest is in the case.\n\n{LINK}")


async def test_a_hand_off_fills_fields_and_keeps_what_the_ticket_had(stage, vendor):
    fields = {id: vendor.FIELDS[id] for id in ("order", "plan", "paid")}
    handoff = {"tags": "Triaged", "group": GROUP, "assignee": AGENT}
    stage.connect(fields=fields, case_fields={"id": vendor.FIELDS["case"]}, on={"handoff": handoff})
    vendor.change(stage.id, tags=["vip"], fields={"theirs": 1}, status="pending")
    run = stage.case(submit("order: from the fraud file", "note", internal=True))
    run.answer("plan: Pro\npaid: £38.50")
    assert [await stage.send(run, kind) for kind in ("handoff", "result")] == ["sent", "skipped"]
    ticket, stored = stage.ticket, {vendor.FIELDS[id]: v for id, v in vendor.STORED.items()}
    assert ticket.fields == {"theirs": 1, vendor.FIELDS["case"]: "case-1", **stored}
    assert (ticket.status, ticket.tags) == ("open", ["vip", "triaged"])
    assert (ticket.group, ticket.assignee) == (GROUP, AGENT)
    assert "fraud file" in vendor.notes(stage.id)[0] and not vendor.public(stage.id)


async def test_a_change_that_is_refused_does_not_keep_the_ticket_from_the_agents(stage, vendor):
    stage.connect(on={"handoff": {"group": GROUP + 1}})
    vendor.change(stage.id, status="pending")
    error = await failure(stage.send(stage.case().answer(ANSWERS), "handoff"))
    assert not error.retryable and "the comment is posted" in str(error)
    assert (stage.ticket.status, len(vendor.notes(stage.id))) == ("open", 1)


@pytest.mark.parametrize("status", [None, 502])
async def test_a_comment_whose_answer_was_lost_is_not_posted_again(stage, vendor, status):
    run = stage.case()
    vendor.fail_next(vendor.POSTING, status, done=True)
    assert (await failure(stage.send(run, "question"))).retryable
    assert await stage.send(run, "question") == "sent"
    assert (len(vendor.public(stage.id)), stage.ticket.status) == (1, "pending")


@pytest.mark.parametrize("vendor", [Chatwoot], indirect=True)
@pytest.mark.parametrize("slow", [Reply(504), Reply(200, delay=60)], ids=["proxy", "ours"])
async def test_a_post_that_timed_out_is_given_time_to_appear(stage, vendor, slow):
    stage.connect(timeout=1)
    run = stage.case()
    vendor.faults.append((vendor.POSTING, slow, True))
    error = await failure(stage.send(run, "question"))
    assert (error.retryable, error.retry_after) == (True, 120)
    assert await stage.send(run, "question") == "sent"
    assert len(vendor.public(stage.id)) == 1


async def test_a_question_that_was_answered_meanwhile_leaves_the_status_alone(stage, vendor):
    run = stage.case()
    vendor.fail_next(vendor.POSTING, None, done=True)
    await failure(stage.send(run, "question"))
    vendor.write(stage.id, "order: A-17")
    vendor.change(stage.id, status="open")
    assert (await stage.send(run, "question"), stage.ticket.status) == ("sent", "open")


async def test_a_conflict_is_read_again_and_a_limit_is_passed_on(stage, vendor):
    run = stage.case()
    vendor.fail_next(vendor.POSTING, 429, **{"Retry-After": "93"})
    error = await failure(stage.send(run, "question"))
    assert (error.retryable, error.retry_after, vendor.public(stage.id)) == (True, 93, [])
    vendor.fail_next(vendor.POSTING, 409, times=2)
    assert await stage.send(run, "question") == "sent"
    assert len(vendor.public(stage.id)) == 1


async def test_nothing_automatic_is_said_over_an_agent_or_on_a_solved_ticket(stage, vendor):
    vendor.write(stage.id, "I have this", by=AGENT)
    assert await stage.send(stage.case(), "question") == "skipped"
    stage.id = vendor.open("Another")
    taken = stage.case().send(TakeOver(by="Robin")).answer("Another")
    assert [await stage.send(taken, each) for each in ("message", "raised")] == ["skipped"] * 2
    vendor.solve(stage.id)
    cancelled = stage.case().send(Cancel())
    assert [await stage.send(cancelled, each) for each in ("message", "result")] == ["skipped"] * 2
    await stage.send(stage.case().answer(ANSWERS), "handoff")
    assert (stage.ticket.status, vendor.public(stage.id)) == (vendor.SOLVED, [])


async def test_a_case_of_another_helpdesk_or_of_none_is_not_posted(stage, vendor):
    sandbox = TicketRef(channel="desk", site="https://sandbox.example.com", id=stage.id)
    for ticket in (None, sandbox):
        assert await stage.send(Simulation(RUBRIC, ticket=ticket), "question") == "skipped"
    assert not vendor.requests


async def test_each_writer_is_known_for_who_they_are(stage, vendor):
    await stage.send(stage.case(), "question")
    for by in (AGENT, STRANGER, RULE):
        vendor.write(stage.id, "Hello", by=by)
    ticket = await stage.desk.read(stage.id)
    roles = [each.role for each in ticket.comments]
    assert roles == ["customer", "automation", "agent", "other", "automation"]
    assert [bool(each.mark) for each in ticket.comments] == [False, True, False, False, False]
    assert (ticket.email, await stage.desk.read("999")) == ("casey@example.com", None)


async def test_a_proxys_404_is_not_taken_for_a_deleted_ticket(stage, vendor):
    vendor.fail_next(f"GET .*/{stage.id}$", 404)
    with pytest.raises(HelpdeskError) as caught:
        await stage.desk.read(stage.id)
    assert caught.value.retryable


async def test_a_mailed_comment_has_its_subject_and_loses_its_history(stage, vendor):
    id = vendor.open("Since Monday.", subject="Exports fail", mailed=True)
    vendor.write(id, "A-17\r\n\r\nOn 1 May 2030 at 10:00, Help <h@example.com> wrote:\r\n> Which?")
    ticket = await stage.desk.read(id)
    answers = [(await as_answer(stage.desk, ticket, each))[0] for each in ticket.comments]
    texts = [each.documents[0].content.text for each in answers]
    assert texts == ["Exports fail\n\nSince Monday.", "A-17"]


async def test_a_file_on_another_host_gets_no_credentials_and_no_private_address(stage, vendor):
    vendor.write(stage.id, "", files={"my log.txt": b"order: A-17", "gone.txt": None})
    ticket = await stage.desk.read(stage.id)
    with HttpServer() as vendor.elsewhere:
        _, unread = await as_answer(stage.desk, ticket, ticket.comments[-1])
        assert "private or local address" in unread[0] and not vendor.elsewhere.requests
        stage.connect(allow_private_urls=True)
        answer, unread = await as_answer(stage.desk, ticket, ticket.comments[-1])
        (request,) = vendor.elsewhere.requests
    assert not {"authorization", "api_access_token"} & request.headers.keys()
    assert [(e.name, e.content.text) for e in answer.documents] == [("my log.txt", "order: A-17")]
    assert [each.partition(":")[0] for each in unread] == ["gone.txt"]


def test_a_webhook_counts_only_with_its_own_fresh_signature(stage, vendor):
    headers, body = vendor.webhooks[0]
    assert stage.desk.verify(headers, body) == stage.id
    for odd in (b"", b"[]", b'{"event": 1, "subject": 2}', b"\xff"):
        assert stage.desk.verify(*vendor.signed(odd)) is None
    stale = vendor.signed(body, at=time.time() - 3600)
    for forged in ((headers, body + b" "), ({}, body), (dict.fromkeys(headers, "é"), body), stale):
        with pytest.raises(HelpdeskError):
            stage.desk.verify(*forged)


def test_signatures_match_vectors_that_were_worked_out_apart(stage, vendor, monkeypatch):
    monkeypatch.setenv("ZD_HOOK", "example-secret")
    monkeypatch.setenv("CW_HOOK", "example-secret")
    monkeypatch.setattr(time, "time", lambda: 1893553445)
    digest = "c57393be64bfa2116382e227a7755d13a2320bb11bc675f2704435f53404027b"
    headers = {
        "x-zendesk-webhook-signature": "qxsXDxIed9q5zT5jnt2so3utTaPbcOqmB2E6UDFssmw=",
        "x-zendesk-webhook-signature-timestamp": "2030-01-02T03:04:05Z",
        "x-chatwoot-signature": f"sha256={digest}",
        "x-chatwoot-timestamp": "1893553445",
    }
    assert stage.desk.verify(headers, b'{"a":1}') is None


class Followed(list):
    """Stands for the cases, and keeps the tickets that the poller has them follow."""

    failures = {}

    async def has_case(self, id):
        return False

    async def follow(self, id, connected):
        self.append(id)
        if id in self.failures:
            raise self.failures[id]
        return True


async def drained(poller, cursor=None, hints=()):
    cursor, pause = await poller.poll(cursor, hints)
    return (cursor, pause) if pause else await drained(poller, cursor)


async def test_polling_finds_every_ticket_and_one_bad_ticket_holds_up_no_other(stage, vendor):
    ids = [stage.id, *(vendor.open(f"Ticket {n}") for n in range(9))]
    vendor.solve(vendor.open("Solved"))
    followed = Followed()
    followed.failures = {ids[0]: KeyError("personal words")}
    cursor, pause = await drained(TicketPoller(stage.desk, followed))
    assert set(followed) == set(ids) and 0 < pause <= 2
    assert f'"{ids[0]}"' in cursor and f'"due":{{"{ids[1]}"' not in cursor


async def test_no_webhook_shortens_a_wait_or_costs_a_listing(stage, vendor):
    followed = Followed()
    poller = TicketPoller(stage.desk, followed)
    cursor, _ = await drained(poller)
    vendor.requests.clear()
    followed.failures = {"1": HelpdeskError("too many", retry_after=40)}
    cursor, _ = await drained(poller, cursor, ["1"])
    cursor, pause = await drained(poller, cursor, ["2"])
    assert "2" not in followed and '"2"' in cursor and 35 < pause <= 40
    assert not vendor.requests


async def test_the_check_writes_nothing_and_names_the_fix(stage, vendor, monkeypatch):
    async def problem(**keys):
        stage.connect(**keys)
        with pytest.raises(HelpdeskError) as caught:
            await stage.desk.check()
        return str(caught.value)

    assert "can be read" in await stage.desk.check()
    assert "correct fields" in await problem(fields={"order": 999})
    if isinstance(vendor, Zendesk):
        assert "no group 8; correct on.handoff" in await problem(on={"handoff": {"group": 8}})
        vendor.role = "agent"
        assert "not an admin" in await problem()
        monkeypatch.setenv("ZD_SECRET", "wrong")
        assert "client_secret" in await problem()
    else:
        assert "one of [5]" in await problem(inbox=6)
        assert "user_token and account" in await problem(account=4)
        monkeypatch.setenv("CW_BOT", "wrong")
        assert "with bot_token" in await problem()
        vendor.bot = None
        assert "has no bot" in await problem()
    assert all(e.method == "GET" or "/oauth/" in e.target for e in vendor.requests)


async def test_doctor_names_each_channel_and_what_does_not_fit_its_rubric(vendor, tmp_path):
    (tmp_path / "shop.yaml").write_text(dump_rubric(RUBRIC))

    async def found(starts="shop.yaml", **keys):
        settings = Settings(home=tmp_path, channels={"desk": vendor.table(starts=starts, **keys)})
        finding = await diagnosis.channels(settings, has_catalog=starts != "shop.yaml")
        return f"{finding.status} {finding.detail}"

    assert re.fullmatch("ok .*\ndesk: .* can be read.*\nNothing was sent.", await found())
    assert "are order, paid, plan" in await found(fields={"oder": vendor.FIELDS["order"]})
    assert "failed desk: rubrics leaves out" in await found(rubrics=["hiring-*"])
    assert 'did you mean "support-escalation"' in await found("suport-escalation")


def test_the_manuals_tables_are_valid_and_a_bad_adapter_is_named(tmp_path, monkeypatch):
    root = Path(__file__).parents[2]
    text = (root / "docs/channels.md").read_text("utf-8").partition("\n## Helpdesks\n")[2]
    config = "\n".join(re.findall(r"```toml\n(.*?)```", text, re.DOTALL))
    for name in re.findall(r'env = "(\w+)"', config):
        monkeypatch.setenv(name, "secret")
    (tmp_path / "config.toml").write_text(config)
    adapter = tmp_path / "folder_helpdesk.py"
    source = (root / "examples" / adapter.name).read_text("utf-8")
    adapter.write_text(source)
    desks = Channels.from_settings(Settings(home=tmp_path)).desks
    assert list(desks) == ["zendesk", "chatwoot", "folder"]
    slips = {
        "def note": "has no method note",
        "self, url": "keyword argument",
        "class F": "cannot load",
    }
    for old, problem in slips.items():
        adapter.write_text(source.replace(old, f"{old}_"))
        with pytest.raises(SettingsError, match=rf"\[channels.folder\] adapter: .*{problem}"):
            Channels.from_settings(Settings(home=tmp_path))


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        ({"url": "http://help.example.com"}, "must start with https://"),
        ({"url": "https://help.example.com/agent/tickets"}, "must end with the host"),
        ({"on": {"handoff": {"status": "done"}}}, "on.handoff.status: must be one of open"),
        ({"on": {"handoff": {"group": "Tier 2"}}}, "must be its number"),
        ({"on": {"handoff": {"public": True}}}, "no such key"),
        ({"on": {"closed": {}}}, "'handoff'"),
    ],
)
def test_a_slip_in_the_table_is_named(stage, keys, remedy):
    with pytest.raises(SettingsError) as caught:
        stage.connect(**keys)
    assert remedy in str(caught.value)


async def test_zendesk_renews_a_dead_token_and_never_writes_over_a_change(tmp_path, monkeypatch):
    with Zendesk() as vendor:
        for name, value in vendor.variables.items():
            monkeypatch.setenv(name, value)
        stage = Stage(vendor, tmp_path)
        ticket = await stage.desk.read(stage.id)
        vendor.expire_token()
        vendor.change(stage.id, status="solved", changed=time.time() + 1)
        with pytest.raises(HelpdeskError, match="HTTP 409"):
            await stage.desk.release(replace(ticket, parked=True))
        assert stage.ticket.status == "solved"
        stage.connect(only_tags=["triage"])
        tagged = vendor.open("Tagged", tags=["triage"])
        untagged = vendor.open("Not tagged")
        changes = await stage.desk.changes(datetime.now(UTC) - timedelta(seconds=5), None)
        assert changes.tickets == {stage.id: False, tagged: True, untagged: False}


async def test_a_close_that_is_our_first_reply_says_that_it_is_automatic(stage, vendor):
    await stage.send(stage.case(ANSWERS), "message")
    await stage.send(stage.case(ANSWERS), "message", id="later")
    assert ["uses AI" in each for each in vendor.public(stage.id)] == [True, False]
