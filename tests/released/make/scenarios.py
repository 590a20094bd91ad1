"""What people do in a fictional shop. Each scenario returns the case that it is named for."""

import asyncio
from pathlib import Path

from temporalio.client import Client as Temporal
from temporalio.worker import Worker

from onrecord import ModelError, Plugin, Reply, Subject, Text, Upload
from onrecord.activities.poll_payloads import poll_id
from onrecord.client import naming
from onrecord.policy.messages import Message, TakeOver
from onrecord.rubrics.loading import dump_rubric
from onrecord.workers.polls import nudge
from tests.released.make.files import GIVEN
from tests.released.parent import Parent
from tests.support.cases import eventually, own_queue, rubric
from tests.support.judging import LEVELS, plant
from tests.support.mail import ROBIN, letter, reply
from tests.support.receivers import until

LASTING = {"budget": {"time": "9y"}, "reminders": {"most": 0}}
"""For cases that tests go on with."""
AUDIT = rubric({"id": "ticket", "check": {"pattern": r"T-\d+"}}, name="audit", **LASTING)


async def publish(client):
    listed = [rubric(name=name, handoff=True, **LASTING) for name in ("mails", "tickets")]
    for source in (
        (GIVEN / "rubrics/returns.yaml").read_text(),
        *map(dump_rubric, [*listed, AUDIT]),
    ):
        version = await client.propose(source, by="Robin", note="The first.")
        # Past the gate, which would play the rubric's example with a real model.
        client.services.catalog.versions.promote(version.rubric.name, version.number, "Robin")


async def conversation(shop):
    """Most of what a respondent and staff can do, before the close and after it."""
    client = shop.client
    id = (await client.start("returns", key="R-1", email="sam@example.org")).case
    await shop.web.anonymous(follow_redirects=True).get(await shop.web.link(id))
    await client.readdress(id, "sam@example.net", by="Robin")
    await client.answer(id, "variant.trade: for Kettles Ltd\nfirm: Kettles Ltd")
    await client.set_variant(id, "private", by="Robin")
    await client.answer(id, "!asks_other 1: Are you open?\n!other_matter: You charged us twice.")
    await client.answer(id, "!defers: Tomorrow at 3pm.")
    await client.add(id, Upload(b"Receipt for A-17\nbought: 3 March 2026", "receipt.txt"))
    await client.skip(id, text="Later.")
    await client.unskip(id)
    await client.answer(id, "reason@5: it has leaked since Monday\n!language de: Auf Deutsch")
    await client.take_over(id, by="Robin")
    await client.answer(id, "Ist da jemand?")
    await client.say(id, "Ja, ich bin da.", by="Robin")
    await client.note(id, "A regular.", by="Robin")
    await client.hand_back(id, by="Robin")
    await client.answer(id, "Rot")
    await client.correct(id, "opened", value="yes", by="Robin", reason="They said so by phone.")
    await client.answer(id, "paid: £20.50")
    await client.correct(id, "paid", value="£25", by="Robin", reason="The receipt says so.")
    await client.services.correspondence.write_late(id, "It drips, too.", criterion="reason")
    await client.add(id, Text("The courier has it.", internal=True))
    return id


async def escalated(shop):
    """A model selector, a reminder, a tool, and an approved action that fails."""
    refund = {"tool": "refund", "arguments": {"amount": "{amount}"}}
    rules = rubric(
        {"id": "amount", "value": {"type": "integer"}, "actions": {"sufficient": [refund]}},
        {"id": "cause", "actions": {"not_observed": [{"tool": "orders"}]}},
        name="refunds",
        selection={"by": "model"},
        reminders={"every": "1s", "most": 1},
    )
    id = (await shop.client.start(rules, context={"ticket": "T-2"})).case
    await until(lambda: shop.hook.of("reminder"))
    await shop.client.answer(id, "amount: 12")
    await shop.client.approve(id, by="Robin")
    return id


async def outage(shop):
    """An outage that is waited out, a repair, a send that fails, and a withdrawal."""
    shop.assessor.script = [ModelError("unreachable", "It is down.")] * 3 + [
        Reply(flaw="truncated")
    ]
    id = (await shop.client.start(rubric("order", "item", name="refunds"))).case
    await shop.client.answer(id, "order: A-17")
    await shop.sent_everything(lambda: not shop.assessor.script)
    shop.hook.fail(410)
    await shop.client.answer(id, "!withdraws unsure: Never mind.")
    await shop.sent_everything(lambda: not shop.hook.replies)
    await shop.client.answer(id, "Yes")
    return id


async def screening(shop):
    """A second look, a rejection that a later case supersedes, and a second opinion."""
    client, rules = shop.client, rubric("code", name="hiring", decision={"pass": 1, "reject": 0.5})
    id = (await client.screen(rules, Text("code negative: it did not run"), subject="C-1")).case
    await client.screen(rules, Text("code: it runs now"), subject="C-1")
    await client.rejudge(id)
    return id


async def decided(shop):
    """A rejection that is confirmed and overridden, under a legal hold."""
    client, rules = shop.client, rubric("code", name="hiring", decision={"pass": 1, "reject": 0.5})
    id = (await client.screen(rules, Text("code negative: none was sent"), subject="C-2")).case
    operator = await shop.web.bearer("operator", "approver", name="Robin")
    (await operator.post(f"/v1/cases/{id}/approve", json={})).raise_for_status()
    await client.override(id, "hold", by="Sam", reason="It was in the spam folder.")
    await client.hold(id, by="Robin", reason="A dispute.")
    return id


async def judged(shop):
    """A stream, a rating, and the suggestion that follows from them."""
    client, rules = shop.client, rubric({"id": "tone", "levels": LEVELS}, name="replies")
    await client.pin_stream("support-bot", rules, by="Robin")
    (id,) = await plant(client, rules, [{"tone": 1}], stream="support-bot")
    await client.rate(id, "tone", fair=False, by="Sam", reason="too_harsh", score=3)
    await client.suggest("replies")
    return id


async def gated(shop):
    """A light record, and a comparison that a promotion and its rollback rest on."""
    client = shop.client
    id = (await client.start("audit", evidence=Text("T-1"))).case
    await client.start(AUDIT.model_copy(update={"record": "light"}), evidence=Text("T-2"))
    await shop.sent_everything()
    source = dump_rubric(AUDIT.model_copy(update={"title": "Audit"}))
    version = await client.propose(source, by="Sam")
    await client.gate(f"audit@{version.number}", by="Sam")
    await client.promote("audit", version.number, by="Sam")
    await client.rollback("audit", by="Robin", reason="Too soon.")
    return id


async def first_policy(shop):
    """A case of the first release's rules, with what only this release adds to one."""
    client = shop.client
    terms = await client.services.resolver.terms(rubric("order", name="old"), None)
    id = (await client.services.opener.open(terms.model_copy(update={"policy": 1}), [], True)).case
    handle = (await client.services.connection.temporal()).get_workflow_handle(id)
    await handle.signal("leave", Message(id="left", body=TakeOver(by="Sam")))
    await client.hand_back(id, by="Sam")
    await client.answer(id, "order: A-1")
    return id


async def waiting(shop):
    """Invited from a table, and named by a later one."""
    rules = rubric("order", "item", name="survey", **LASTING)
    for name in (None, "Kim Example"):
        row = Subject(id="K-1", place="row 2", email="kim@example.org", name=name)
        (invitation,) = await shop.client.invite_all(rules, [row], expires="90y")
    shop.held["link"] = invitation.url
    await shop.client.answer(invitation.case, "order: A-17", message_id="first")
    return invitation.case


async def approving(shop):
    rules = rubric("order", name="survey", approval={"questions": True, "expires": "8y"}, **LASTING)
    return (await shop.client.start(rules, key="K-2")).case


async def continued(shop):
    """Its second run is open."""
    budget = {"time": "9y", "replies": 100}
    id = (await shop.client.start(rubric(name="chat", **LASTING | {"budget": budget}))).case
    temporal = await shop.client.services.connection.temporal()
    first = (await temporal.get_workflow_handle(id).describe()).run_id
    while (await temporal.get_workflow_handle(id).describe()).run_id == first:
        await shop.client.answer(id, "!chats: Fine weather.")
    await shop.client.answer(id, "order: A-17")
    return id


async def mailed(shop):
    """Read from a mailbox, with a stranger's mail held. The respondent has yet to reply."""
    first = letter("order: A-17", subject="My kettle")
    first.replace_header("Message-ID", "<first@example.org>")
    await asyncio.to_thread(shop.post.post, first)
    (ours,) = await until(lambda: shop.post.mail_to(ROBIN))
    stranger = reply(ours, "item: a toaster", sender="kit@example.net")
    case = await shop.client.receive("mail", stranger.as_bytes())
    shop.held["mail"] = {"theirs": first.as_string(), "ours": ours.as_string()}
    return case.case


async def ticket(shop):
    """From a helpdesk, which is then read so often that its workflow continues as new."""
    folder = Path("tickets/7")
    folder.mkdir(parents=True)
    (folder / "01-customer.txt").write_text("order: A-17\n")
    await until(lambda: list(folder.glob("02-reply-*")))
    temporal, queue = (
        await shop.client.services.connection.temporal(),
        shop.client.settings.task_queue,
    )
    handle = temporal.get_workflow_handle(poll_id(queue, "desk"))
    first = (await handle.describe()).run_id
    while (await handle.describe()).run_id == first:
        await nudge(temporal, queue, "desk", "7")
        await asyncio.sleep(0.1)
    return naming.case_id(shop.client.services.records, ":ticket", "tickets 7")


async def child(shop):
    """Started by a workflow of the user's own, which still waits for it."""
    settings = own_queue(shop.client.settings, channels={})
    temporal = await Temporal.connect(
        settings.temporal_address,
        namespace=settings.temporal_namespace,
        plugins=[await Plugin.load(settings)],
    )
    records, queue = shop.client.services.records, settings.task_queue
    id = naming.case_id(records, "audit", "P-1")
    async with Worker(temporal, task_queue=queue, workflows=[Parent]):
        await temporal.start_workflow(Parent.run, "audit", id="parent", task_queue=queue)
        await eventually(lambda: asyncio.to_thread(records.exists, id))
        await shop.client.wait(id)
    return id


async def erased(shop):
    id = (await shop.client.start("audit", evidence=Text("T-3"), subject="E-1")).case
    await shop.sent_everything()
    await shop.client.erase(id, by="Robin", reason="They asked.")
    return id


async def purged(shop):
    brief = rubric(AUDIT.criteria[0].model_dump(), budget={"time": "2s"}, retention="1s")
    id = (await shop.client.start(brief, evidence=Text("T-4"))).case
    await shop.sent_everything()
    await shop.client.checkpoint()
    assert await eventually(shop.client.purge) == [id]
    return id


async def doomed(shop):
    """Its erasure is ordered last of all, and is left unfinished."""
    return (await shop.client.start("audit", evidence=Text("T-5"))).case


CLOSED = (conversation, escalated, outage, screening, decided, judged, first_policy)
OTHERS = (gated, waiting, approving, continued, mailed, ticket, child, erased, purged, doomed)
