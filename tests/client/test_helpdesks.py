"""One suite for every helpdesk: a real worker, store and web server, and an imitation of it."""

import asyncio
import json
import random
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from onrecord.client import Client, naming
from onrecord.client.inputs import Text
from onrecord.rubrics.loading import dump_rubric
from tests.support.cases import ScriptedAssessor, eventually, own_queue, rubric, running_worker
from tests.support.imitated_desks import AGENT, EMAIL, GROUP, RULE, STRANGER, Chatwoot, Zendesk
from tests.support.receivers import until
from tests.support.web import in_process

pytestmark = pytest.mark.long

RUBRIC = rubric({"id": "order", "value": {"type": "text"}}, "item", "reason", handoff=True)
EXAMPLE = Path(__file__).parents[2] / "examples" / "folder_helpdesk.py"


class World:
    def __init__(self, vendor, client, http):
        self.vendor, self.client, self.http = vendor, client, http

    def case(self, id):
        site = self.vendor.url + ("/accounts/3" if isinstance(self.vendor, Chatwoot) else "")
        return naming.case_id(self.client.services.records, ":ticket", f"{site} {id}")

    async def deliver(self, order=list):
        """The webhooks that the helpdesk has made so far."""
        waiting = self.vendor.webhooks
        for headers, body in order([waiting.popleft() for _ in range(len(waiting))]):
            response = await self.http.post("/hooks/desk", content=body, headers=headers)
            assert response.status_code == 204, response.text

    async def until(self, condition, order=list):
        async def check():
            await self.deliver(order)
            result = condition()
            return await result if asyncio.iscoroutine(result) else result

        return await eventually(check, 60)

    async def asked(self, id, question, count, order=list):
        await self.until(lambda: len(self.vendor.public(id)) >= count, order)
        replies = self.vendor.public(id)
        assert len(replies) == count and question in replies[-1], replies

    async def lines(self, id, role):
        lines = (await self.client.transcript(self.case(id))).lines
        return [(each.kind, each.by, each.text) for each in lines if each.role == role]

    async def settled(self):
        """A ticket that is opened now is answered after the earlier ones were looked at."""
        await self.deliver()
        await self.asked(self.vendor.open("Hello", listed=False), "order?", 1)


@asynccontextmanager
async def deployed(deployment, home, table):
    path = home / "support.yaml"
    path.write_text(dump_rubric(RUBRIC))
    settings = own_queue(deployment, channels={"desk": {"starts": str(path), **table}})
    async with (
        running_worker(settings, ScriptedAssessor()),
        await Client.connect(settings) as client,
    ):
        yield client


@pytest.fixture(scope="module", params=[Zendesk, Chatwoot])
async def _world(request, deployment, tmp_path_factory):
    with request.param() as vendor, pytest.MonkeyPatch.context() as patch:
        for name, value in vendor.variables.items():
            patch.setenv(name, value)
        on = {"handoff": {"tags": ["triaged"], "group": GROUP}, "raised": {"tags": ["look"]}}
        table = vendor.table(poll=1, on=on, fields={"order": vendor.FIELDS["order"]})
        async with (
            deployed(deployment, tmp_path_factory.mktemp("desk"), table) as client,
            in_process(client, web_requests_per_minute=10**6) as web,
        ):
            yield World(vendor, client, web.anonymous())


@pytest.fixture
def world(_world):
    for ticket in _world.vendor.tickets.values():
        ticket.listed = False
    _world.vendor.faults.clear()
    return _world


def jumbled(webhooks):
    twice = webhooks * 2
    random.Random(len(twice)).shuffle(twice)
    return twice


def lost(webhooks):
    return []


@pytest.mark.parametrize("order", [jumbled, lost])
async def test_a_ticket_goes_from_its_first_comment_to_the_hand_off(world, order):
    vendor = world.vendor
    id = vendor.open("My parcel is wrong", listed=order is lost)
    await world.asked(id, "order?", 1, order)
    vendor.write(id, "Known to claim refunds", by=AGENT, public=False)
    vendor.write(id, "order: A-17", files={"slip.txt": b"item: a lamp"})
    await world.asked(id, "reason?", 2, order)
    vendor.write(id, "reason: it is cracked")
    await world.until(lambda: vendor.tickets[id].group and vendor.status(id) == "open", order)
    await world.asked(id, "Thank", 3, order)

    case, ticket = await world.client.show(world.case(id)), vendor.tickets[id]
    assert (case.outcome, case.subject) == ("complete", EMAIL)
    assert [each.kind for each in case.evidence] == ["answer", "answer", "document", "answer"]
    assert await world.lines(id, "staff") == [("note", "Robin Agent", "Known to claim refunds")]
    (note,) = vendor.notes(id)
    assert "it is cracked" in note and "refunds" not in "".join(vendor.public(id))
    assert (ticket.tags, list(ticket.fields.values())) == (["triaged"], ["order: A-17"])
    assert (await world.client.replay(case.case)).ok


async def test_faults_of_the_api_lose_and_double_nothing(world):
    vendor = world.vendor
    vendor.fail_next(vendor.POSTING, 409, times=2)
    vendor.fail_next(vendor.POSTING, None, done=True)
    id = vendor.open("Hello", listed=False)
    await world.asked(id, "order?", 1)
    await world.until(lambda: not vendor.faults and vendor.status(id) == "pending")
    vendor.expire_token()
    vendor.fail_next("GET /files/", 429, **{"Retry-After": "2"})
    vendor.fail_next(vendor.POSTING, 429, **{"Retry-After": "1"})
    vendor.write(id, "order: A-17", files={"slip.txt": b"item: a lamp"})
    await world.asked(id, "reason?", 2)
    limited, retried = [e for e in vendor.requests if e.target.startswith("/files/")][-2:]
    assert limited.status == 429 and retried.at - limited.at >= 2
    assert any(each.status == 401 for each in vendor.requests)
    assert len((await world.client.show(world.case(id))).evidence) == 3


async def test_the_first_comment_is_heard_like_any_message(world):
    vendor = world.vendor
    person = vendor.open("!wants_person: Get me a human")
    other = vendor.open("order: A-17\n!other_matter: You also charged me twice")
    await world.asked(other, "item?", 1)
    await world.until(lambda: vendor.notes(person) and vendor.tickets[other].tags == ["look"])
    assert (await world.client.show(world.case(person))).reason == "person_requested"
    assert "charged me twice" in vendor.notes(other)[0]
    assert not any("order?" in each for each in vendor.public(person))


async def test_an_agents_reply_takes_the_case_over_and_a_note_hands_it_back(world):
    vendor, show = world.vendor, world.client.show
    id = vendor.open("Hello", listed=False)
    await world.asked(id, "order?", 1)
    await world.until(lambda: vendor.status(id) == "pending")
    vendor.write(id, "I will look at this myself", by=AGENT)
    vendor.write(id, "Thank you, Robin")

    async def has_both():
        return len((await show(world.case(id))).evidence) == 2

    await world.until(has_both)
    await world.until(lambda: vendor.status(id) == "open")
    assert (await world.client.wait(world.case(id))).taken_over_by == "Robin Agent"
    assert ("message", "Robin Agent", "I will look at this myself") in await world.lines(
        id, "staff"
    )
    vendor.write(id, "/onrecord", by=AGENT, public=False)
    await world.asked(id, "order?", 2)
    await world.client.say(world.case(id), "It is on the receipt", by="Dana")
    await world.asked(id, "It is on the receipt\n\nDana", 3)
    assert not vendor.notes(id)


async def test_only_the_requester_answers_and_a_late_answer_keeps_its_question(world):
    vendor = world.vendor
    id = vendor.open("Hello", listed=False)
    await world.asked(id, "order?", 1)
    vendor.write(id, "order: B-99", by=STRANGER)
    vendor.write(id, "order: C-00", by=RULE)
    vendor.write(id, "order: A-17", files={"dump.bin": bytes(range(256)) * 9})
    vendor.write(id, "item: a lamp")
    await world.until(lambda: "reason?" in vendor.public(id)[-1])
    case = await world.client.show(world.case(id))
    assert case.values == {"order": "order: A-17"} and not case.taken_over_by
    assert [each.question for each in case.evidence] == [None, "q1", "q1"]
    ((_, _, copied),) = await world.lines(id, "staff")
    assert "neither the requester nor an agent" in copied
    assert ["dump.bin" in each for each in vendor.notes(id)] == [True]


async def test_solving_a_ticket_cancels_its_case_and_later_words_go_to_the_agents(world):
    vendor = world.vendor
    id = vendor.open("Hello")
    await world.asked(id, "order?", 1)
    await world.until(lambda: vendor.status(id) == "pending")
    vendor.solve(id)

    async def skipped():
        record = await world.client.services.cases.read(world.case(id))
        return sum(getattr(each, "status", "") == "skipped" for each in record.amendments) == 2

    await world.until(skipped)
    assert (await world.client.show(world.case(id))).outcome == "cancelled"
    vendor.write(id, "It is back")
    vendor.write(id, "/onrecord", by=AGENT, public=False)
    await world.until(lambda: vendor.status(id) == "open" and vendor.notes(id))
    assert len(vendor.public(id)) == 1 and "has closed" in vendor.notes(id)[0]


async def test_an_erased_case_is_not_started_again(world):
    vendor = world.vendor
    id = vendor.open("Hello", listed=False)
    await world.asked(id, "order?", 1)
    await world.until(lambda: vendor.status(id) == "pending")
    await world.client.erase(world.case(id), by="Dana")
    vendor.write(id, "order: A-17")
    await world.settled()
    assert (len(vendor.public(id)), vendor.status(id)) == (1, "open")


async def test_a_ticket_that_is_old_or_answered_starts_nothing_until_an_agent_asks(world):
    vendor, exists = world.vendor, world.client.services.records.exists
    old, outgoing = vendor.open("From last month", age=30 * 86400), vendor.open("Hi", by=AGENT)
    vendor.write(outgoing, "order: A-17")
    await world.settled()
    assert not exists(world.case(old)) and not exists(world.case(outgoing))
    vendor.write(outgoing, "/onrecord", by=AGENT, public=False)
    await world.asked(outgoing, "item?", 1)


async def test_a_linked_case_carries_on_on_the_same_ticket(world):
    vendor = world.vendor
    id = vendor.open("order: A-17\n!wants_person")
    await world.until(lambda: vendor.public(id) and vendor.tickets[id].group)
    await asyncio.sleep(1)  # A helpdesk's clock has no finer grain.
    linked = await world.client.add(world.case(id), Text("item: a lamp"))
    await world.asked(id, "reason?", 2)
    vendor.write(id, "reason: it is cracked")
    await world.until(lambda: len(vendor.notes(id)) == 2)
    case = await world.client.show(linked.case)
    assert (case.outcome, len(case.evidence)) == ("complete", 3)


async def test_a_webhook_without_its_signature_does_nothing(world):
    headers, body = world.vendor.signed(b"x" * 200_000)
    post = world.http.post
    assert (await post("/hooks/desk", content=body, headers=headers)).status_code == 204
    assert (await post("/hooks/desk", content=b"{}", headers=headers)).status_code == 401
    assert (await post("/hooks/other", content=body, headers=headers)).status_code == 404
    assert (await post("/hooks/desk", content=body * 20, headers=headers)).status_code == 413


async def test_a_third_helpdesk_needs_only_its_adapter_and_a_table(deployment, tmp_path):
    adapter, folder = shutil.copy(EXAMPLE, tmp_path), tmp_path / "tickets"
    table = {
        "kind": "helpdesk",
        "adapter": f"{adapter}:FolderDesk",
        "url": str(folder),
        "poll": 0.2,
    }
    (ticket := folder / "1").mkdir(parents=True)
    (ticket / "01-customer.txt").write_text("order: A-17\nitem: a lamp")
    async with deployed(deployment, tmp_path, table):
        await until(lambda: list(ticket.glob("*-reply*")), 120)
        (ticket / "03-customer.txt").write_text("reason: it is cracked")
        await until((ticket / "ticket.json").exists, 120)
    assert "it is cracked" in next(ticket.glob("*-note*")).read_text()
    assert json.loads((ticket / "ticket.json").read_text())["status"] == "open"
