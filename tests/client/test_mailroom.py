"""Mail through `receive`, on the real servers, with a folder for what is sent."""

import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest

from onrecord.client import Client
from onrecord.errors import InputError, NotFoundError, RefusedError
from onrecord.intake import limits
from onrecord.outbound.mail import outbox_file
from onrecord.policy.amendments import Delivered, Disclosed
from tests.support.cases import ScriptedAssessor, eventually, own_queue, rubric, running_worker
from tests.support.mail import SUPPORT, letter, parsed, reply, text_of
from tests.support.web import in_process

pytestmark = pytest.mark.long
RUBRIC = rubric("order", "item", "reason", "shop", handoff=True, title="Returns")


@dataclass
class Post:
    client: Client
    outbox: Path

    async def give(self, message):
        return await self.client.receive("mail", message.as_bytes())

    async def sends(self, case, kind, count=1):
        async def found():
            amendments = (await self.client.services.cases.read(case)).amendments
            sends = [e for e in amendments if isinstance(e, Delivered) and e.kind == kind]
            # Each notice has its own workflow, so their sends may be recorded in another order.
            return len(sends) >= count and sorted(sends, key=lambda each: each.sequence)

        return await eventually(found)

    async def sent(self, case, kind="question", count=1):
        notice = (await self.sends(case, kind, count))[count - 1].notice
        return parsed(outbox_file(self.outbox, notice).read_bytes())

    async def opened(self, text="order: A-17", **fields):
        first = letter(text, **{"sender": someone()} | fields)
        case = await self.give(first)
        return case.case, first, await self.sent(case.case)


def someone():
    return f"robin.{secrets.token_hex(4)}@example.org"


@pytest.fixture(scope="module")
async def post(deployment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mail")
    (folder / "returns.json").write_text(RUBRIC.model_dump_json(exclude_defaults=True))
    table = {"kind": "email", "outbox": str(folder / "out"), "from": f"Example <{SUPPORT}>"}
    table |= {"to": "team@example.com", "starts": str(folder / "returns.json")}
    table |= {"cases_per_sender": 2, "mails_per_sender": 4}
    settings = own_queue(deployment, channels={"mail": table}, web_url="https://example.com")
    async with (
        running_worker(settings, ScriptedAssessor()),
        await Client.connect(settings) as client,
    ):
        yield Post(client, folder / "out")


async def test_a_case_runs_in_the_customers_thread_from_first_mail_to_receipt(post):
    case, first, ours = await post.opened(subject="My kettle", sender=someone().upper())
    assert (ours["Subject"], ours["In-Reply-To"]) == ("Re: My kettle", first["Message-ID"])
    for words in ("reply from Example", "1. item?", "3. shop?", "An AI model", "PERSON"):
        assert words in text_of(ours) and words in text_of(ours, "html")

    answer = reply(ours, under={"item?": "item: kettle", "reason?": "reason: it leaks"})
    await post.give(answer)
    for again in (answer, first):
        assert len((await post.give(again)).evidence) == 3
    lines = (await post.client.transcript(case)).lines
    said = [(each.question, each.text) for each in lines if each.kind == "answer"]
    assert said[1:] == [("q1", "item: kettle"), ("q2", "reason: it leaks")]

    closed = await post.give(reply(await post.sent(case, count=2), "shop: Leeds"))
    last = await post.sent(case, "message")
    assert closed.outcome == "complete" and case in text_of(last)
    assert [json.loads(each.get_content())["case"] for each in last.iter_attachments()] == [case]
    assert "kettle" in text_of(await post.sent(case, "handoff"), "html")
    for _ in range(2):
        shown = await post.give(reply(last, "Any update?"))
    assert [each.quote.text for each in shown.raised] == ["Any update?"] * 2
    assert (await post.client.replay(case)).ok and (await post.client.verify(case)).ok
    amendments = (await post.client.services.cases.read(case)).amendments
    assert [each.via for each in amendments if isinstance(each, Disclosed)] == ["mail"]


_WROTE = "On Mon, 3 Mar 2031 at 09:12, Example &lt;support@example.com&gt; wrote:"
_QUOTINGS = {
    "blockquote": f'<div class="gmail_quote">{_WROTE}<blockquote>{{}}</blockquote></div>',
    "cited": f'<blockquote type="cite">{_WROTE}<br></blockquote><blockquote type="cite">{{}}'
    "</blockquote>",
    "headers": '<hr><div id="divRplyFwdMsg"><b>From:</b> Example &lt;support@example.com&gt;<br>'
    "<b>Sent:</b> 3 March 2031 09:12<br><b>To:</b> Robin<br><b>Subject:</b> Re: Help</div>{}",
}


@pytest.mark.parametrize("quoting", _QUOTINGS.values(), ids=_QUOTINGS)
async def test_answers_are_found_in_our_own_html_and_its_private_link_is_not_kept(post, quoting):
    case, _, ours = await post.opened()
    page = text_of(ours, "html").partition("<body")[2].partition(">")[2].partition("</body>")[0]
    page = re.sub(r"(2\. reason\?.*?</p>)", r'\1<p style="color:red">reason: it leaks</p>', page)
    mail = reply(ours)
    mail.add_alternative(f"<p>item: kettle</p>{quoting.format(page)}", subtype="html")
    shown = await post.give(mail)
    lines = (await post.client.transcript(case)).lines
    said = {each.question: each.text for each in lines if each.kind == "answer" and each.question}
    assert said == {"q1": "item: kettle", "q2": "reason: it leaks"}

    secret, kept = re.search(r"/r/(\w+)", text_of(ours))[1], []
    for each in shown.evidence:
        with suppress(NotFoundError):
            kept.append(parsed(await post.client.original(case, each.id)))
    assert kept and not any(secret in text_of(each) for each in kept if "From" in each)


async def test_the_respondent_can_be_played_with_no_mail_program(post):
    write = partial(post.client.services.mail_trials.write, "mail", subject="Help", files=())
    case, (ours,) = await write("order: A-17", case=None, sender=someone())
    assert "1. item?" in text_of(parsed(ours.read_bytes()))
    closed, _ = await write("Person", case=case.case, sender="")
    assert (closed.case, closed.reason) == (case.case, "person_requested")


async def test_either_the_address_or_the_thread_finds_the_case_and_a_subject_does_not(post):
    case, first, ours = await post.opened()
    sender, thread = str(ours["To"]), {"In_Reply_To": None, "References": None}
    own = {"In_Reply_To": first["Message-ID"], "sender": sender}
    for mail in (
        reply(ours, "item: a", to=SUPPORT),
        reply(ours, "item: b", to=str(ours["Reply-To"]).upper(), **thread),
        letter("item: c", **own),
    ):
        assert (await post.give(mail)).case == case
    assert (await post.give(reply(ours, "item: d", to=SUPPORT, **thread))).case != case
    with pytest.raises(RefusedError, match="cases_per_sender"):
        await post.give(letter("A third", sender=sender))


async def test_what_is_not_the_respondents_is_held_and_never_shown_to_them(post):
    case, _, ours = await post.opened()
    failed = {"Authentication_Results": "mx.example.com; dmarc=fail"}
    stranger = reply(ours, "item: toaster", sender="eve@example.net")
    for mail in (stranger, stranger, reply(ours, "item: toaster", **failed), reply(ours)):
        shown = await post.give(mail)
    notice = await post.sent(case, "raised")
    assert "eve@example.net" in text_of(notice)
    shown = await post.give(reply(notice, "item: toaster", sender=str(ours["To"])))
    assert [each.kind for each in shown.raised] == ["held_mail"] * 4 and len(shown.evidence) == 1
    seen = await post.client.services.correspondence.as_respondent(case)
    assert "toaster" not in seen.model_dump_json()
    async with in_process(post.client) as web:
        page = await (await web.browser("operator")).get(f"/cases/{case}")
    assert "eve@example.net" in page.text


@pytest.mark.parametrize(
    "fields",
    [
        {"Auto_Submitted": "auto-replied"},
        {"List_Id": "<news.example.org>"},
        {"sender": SUPPORT},
        {"sender": "MAILER-DAEMON@example.org", "subject": "Undelivered Mail"},
    ],
)
async def test_machines_start_nothing(post, fields):
    assert await post.give(letter("order: A-17", **fields)) is None


async def test_the_first_mail_is_heard_and_a_file_that_cannot_be_read_is_raised(post):
    mail = letter("!wants_person", sender=someone(), files={"a.bin": bytes(range(256)) * 9})
    case = await post.client.show((await post.give(mail)).case)
    assert case.reason == "person_requested" and "a.bin" in case.raised[-1].quote.text
    with pytest.raises(InputError, match="not an email"):
        await post.client.receive("mail", b"Just some words.")


async def test_a_bounce_and_a_mail_that_is_too_large_are_shown_to_staff(post, monkeypatch):
    case, _, ours = await post.opened()
    report = "Final-Recipient: rfc822; robin@example.org\nAction: failed\nStatus: 5.1.1\n\n"
    daemon = {"sender": "MAILER-DAEMON@example.org", "subject": "Undelivered Mail"}
    await post.give(letter(f"{report}Message-ID: {ours['Message-ID']}", **daemon))
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    shown = await post.give(reply(ours, "item: a", files={"film.mp4": bytes(100_000)}))
    bounce, large = shown.raised
    assert (shown.case, bounce.kind, large.kind) == (case, "bounce", "held_mail")
    assert "5.1.1" in bounce.quote.text and "larger than the limit" in large.quote.text


async def test_a_reply_to_an_erased_case_does_not_bring_its_words_back(post):
    case, first, ours = await post.opened()
    await post.client.cancel(case)
    await post.client.erase(case, by="Ann Example")
    assert await post.give(first) is None
    with pytest.raises(RefusedError, match="a case that is gone"):
        await post.give(reply(ours, "Thanks."))


async def test_one_sender_cannot_keep_a_case_answering(post):
    _, _, ours = await post.opened()
    for number in range(5):
        shown = await post.give(reply(ours, f"!chats: {number}"))
    assert len(shown.evidence) == 5 and shown.raised[-1].kind == "held_mail"


async def test_an_invitation_is_its_preview_and_the_page_gets_no_mail_for_each_question(post):
    client = post.client
    preview = await client.preview_invitation(RUBRIC)
    case = (await client.start(RUBRIC, email=someone())).case
    ours = await post.sent(case)
    assert "questions from Example, about this: Returns." in preview.text
    assert "3. reason?" in preview.text
    assert text_of(ours).split("\n\n")[:4] == preview.text.split("\n\n")[:4]
    async with in_process(client) as web:
        form = {"question": "q1", "turn": "0", "text": "order: A-17"}
        await web.anonymous().post(f"{await web.link(case)}/answer", data=form)
        assert (await post.sends(case, "question", 2))[1].status == "skipped"
        mail = reply(ours, "item: kettle").as_bytes()
        kind = {"Content-Type": "message/rfc822"}
        api = await web.bearer("integrator")
        response = await api.post("/v1/channels/mail/mail", content=mail, headers=kind)
        page = await (await web.browser("operator")).get(
            "/cases/preview?rubric=career-profile&language=de"
        )
    assert (response.status_code, response.json()["case"]) == (202, case)
    assert "Ein KI-Modell" in page.text and "no translations" in page.text
    assert "1. reason?" in text_of(await post.sent(case, count=3))


async def test_an_invitation_takes_three_answers_in_one_reply(post):
    case = (await post.client.start(RUBRIC, email=someone())).case
    under = {"order?": "order: A-17", "item?": "item: kettle", "reason?": "reason: it leaks"}
    shown = await post.give(reply(await post.sent(case), under=under))
    assert (shown.question.criterion, shown.questions_asked) == ("shop", 4)
    assert [each.question for each in shown.evidence] == ["q1", "q1-2", "q1-3"]
    assert (await post.client.replay(case)).ok


async def test_staff_get_one_mail_for_a_close_and_it_names_the_ticket(post):
    case, _, ours = await post.opened(subject="My kettle")
    await post.give(reply(ours, "!other_matter: Charged twice\n!wants_person: A human, please"))
    summary = await post.sent(case, "handoff")
    assert summary["Subject"].endswith(" (My kettle)") and "Charged twice" in text_of(summary)
    others = [*await post.sends(case, "result"), *await post.sends(case, "raised")]
    assert [each.status for each in others] == ["skipped", "skipped"]


async def test_staff_learn_whether_their_message_was_sent(post):
    services = post.client.services
    for email, status in ((someone(), "sent"), (None, "skipped")):
        case = (await post.client.start(RUBRIC, email=email)).case
        await post.client.say(case, "Sam here.", by="Sam", message_id="m1")
        await post.sends(case, "message")
        sends = await services.notices.await_letter(case, services.messenger.id_of(case, "m1"))
        assert {name: each.status for name, each in sends.items()} == {"mail": status}


async def test_no_machine_butts_in_on_someone_who_is_writing_to_staff(post):
    case, _, ours = await post.opened()
    await post.client.take_over(case, by="Sam")
    await post.give(reply(ours, "Is anyone there?"))
    told = text_of(await post.sent(case, "message"))
    assert "A person is looking" in told and "AI model" not in told and "PERSON" not in told
    await post.client.say(case, "Sam here.", by="Sam")
    await post.give(reply(await post.sent(case, "message", 2), "Thanks, Sam"))
    sends = await post.sends(case, "message", 3)
    assert [each.status for each in sends] == ["sent", "sent", "skipped"]
    assert "Thanks, Sam" in text_of(await post.sent(case, "raised", 2))
