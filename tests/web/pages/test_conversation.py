"""What a respondent reads after each thing that they can do, and what staff then find."""

import re
from html import unescape

import pytest

from onrecord.assessors.base import ModelError
from onrecord.errors import ClosedError, RefusedError
from onrecord.policy.versions import POLICIES
from tests.support.cases import rubric

ORDER = {"id": "order", "help": "It is on your receipt.", "levels": {1: "LOW-BAR", 5: "HIGH-BAR"}}


class Phone:
    """Presses the buttons of the page that it last loaded."""

    def __init__(self, web, case, link):
        self.http, self.case, self.link = web.anonymous(follow_redirects=True), case, link

    async def look(self, page="/next"):
        return self._keep(await self.http.get(self.link + page))

    async def press(self, button, **fields):
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', self.page)[::-1])
        sent = await self.http.post(f"{self.link}/{button}", data=hidden | fields)
        if onward := re.search(r'id="next" href="(.*?)"', sent.text):
            sent = await self.http.get(unescape(onward[1]))
        return self._keep(sent)

    def _keep(self, response):
        self.page = unescape(response.text)
        return self.page.partition('<details class="history')[0]


@pytest.fixture
def begin(web):
    async def begin(*criteria, language=None, **fields):
        written = rubric(*criteria or (ORDER, "item", "reason"), **fields)
        case = (await web.client.start(written, language=language)).case
        phone = Phone(web, case, await web.link(case))
        await phone.look()
        return phone

    return begin


async def test_asking_back_gets_help_and_the_same_question_can_then_be_answered(begin):
    phone = await begin(greeting="Hello from the shop.", closing="We will write soon.")
    assert "Hello from the shop." in phone.page and "Why we ask" not in phone.page
    page = await phone.press("answer", text="!asks_meaning: Where is that?")
    assert page.index("It is on your receipt.") < page.index("order?</h1>")
    assert "Question 1 of" in page
    assert "Question 2 of" in await phone.press("answer", text="order: A-17")
    assert "We will write soon." in await phone.press("answer", text="item: a lamp\nreason: bent")
    assert "-BAR" not in phone.page and "is given" not in phone.page


async def test_the_bar_is_shown_only_if_the_rubric_says_so_and_never_through_the_api(begin, web):
    assert "The order is given." in (await begin(show_criteria=True)).page
    phone = await begin()
    bearer = {"Authorization": f"Bearer {phone.link.removeprefix('/r/')}"}
    assert (await phone.http.get(f"/v1/cases/{phone.case}", headers=bearer)).status_code == 401


async def test_uploads_are_invited_only_in_the_rubrics_words_and_use_up_no_number(begin, client):
    assert 'type="file"' not in await (await begin()).look("")
    phone = await begin(documents="Add your invoice.", budget={"questions": 5})
    assert "Add your invoice." in await phone.look("")
    await phone.http.post(f"{phone.link}/documents", files={"files": ("a.txt", b"order: A-17")})
    page = await phone.look()
    assert "item?" in page and "Question 1 of at most 4" in page


async def test_a_button_confirms_a_withdrawal_and_words_beside_it_reach_staff(begin, client):
    phone = await begin()
    page = await phone.press("answer", text="!withdraws unsure: It may work now")
    assert re.findall(r'name="choice" value="(\w+)"', page) == ["Yes", "No"]
    await phone.press("answer", choice="Yes", text="But do refund the postage.")
    shown = await client.show(phone.case)
    assert (shown.reason, shown.raised[-1].quote.text) == (
        "withdrawn",
        "But do refund the postage.",
    )


async def test_a_skip_keeps_typed_words_and_can_be_undone(begin, client):
    phone = await begin()
    assert "Undo the skip" in await phone.press("skip", text="reason: it is bent")
    page = await phone.press("unskip")
    assert "order?</h1>" in page and "Question 1 of" in page
    assert "item?</h1>" in await phone.press("answer", text="order: A-17")
    states = [each.state for each in (await client.show(phone.case)).criteria.values()]
    assert states == ["sufficient", "not_observed", "sufficient"]


async def test_under_policy_1_typed_words_go_before_the_skip(begin, client, monkeypatch):
    monkeypatch.setattr("onrecord.client.terms.LATEST", POLICIES[1])
    phone = await begin()
    page = await phone.press("skip", text="reason: it is bent")
    assert "item?</h1>" in page and "Undo the skip" not in phone.page
    shown = await client.say(phone.case, "Take your time.", by="Ann")
    assert (shown.policy, shown.say) == (1, "Take your time.")
    assert [e.state for e in shown.criteria.values()] == ["declined", "not_observed", "sufficient"]
    with pytest.raises(RefusedError, match="policy 1"):
        await client.unskip(phone.case)


async def test_an_outage_is_said_once_and_nothing_is_asked_again(begin, client, assessor):
    phone = await begin()
    assessor.script += [ModelError("throttled", "slow down", retry_after=600)]
    page = await phone.press("answer", text="order: A-17")
    await client.cancel(phone.case)
    assert "you do not need to send it again" in page
    assert "<textarea" not in page and 'class="pulse"' not in page


async def test_staff_and_the_respondent_talk_during_a_take_over(begin, client, assessor):
    phone = await begin()
    await client.take_over(phone.case, by="Ann")
    await client.note(phone.case, "order: PRIVATE", by="Ann")
    await client.say(phone.case, "Can I ring you?", by="Ann")
    assert "Can I ring you?" in await phone.look()
    assert "your message has gone to them" in await phone.press("answer", text="order: after six")
    assert "PRIVATE" not in phone.page
    shown = await client.hand_back(phone.case, by="Ann")
    assert (shown.criteria["order"].state, assessor.requests) == ("not_observed", [])
    assert [(each.kind, each.quote.text) for each in shown.raised] == [
        ("message", "order: after six")
    ]


async def test_a_message_from_staff_comes_after_what_the_assistant_said_before_it(begin, client):
    phone = await begin()
    await phone.press("answer", text="order: A-17")
    await client.say(phone.case, "Can I ring you?", by="Ann")
    page = await phone.look()
    assert page.index("order: A-17") < page.index("Thank you.") < page.index("Can I ring you?")
    assert page.count("Thank you.") == 1


async def test_words_after_the_close_are_raised_up_to_a_limit(begin, client, monkeypatch):
    monkeypatch.setattr("onrecord.client.correspondence.MAX_LATE", 1)
    phone = await begin("order")
    await phone.press("answer", text="order: A-17")
    for _ in range(2):
        assert "has been left for the team" in await phone.press("answer", text="It broke again.")
    page = await phone.press("answer", text="And again.")
    assert "were not saved" in page and "And again." in page
    shown = await client.show(phone.case)
    assert [each.quote.text for each in shown.raised] == ["It broke again."]
    assert (await client.verify(phone.case)).ok
    with pytest.raises(ClosedError):
        await client.answer(phone.case, "More.")


async def test_staff_find_what_was_raised_with_no_channel_and_a_reply_clears_it(begin, web):
    phone, staff = await begin(), await web.browser("operator")
    await phone.press("answer", text="!other_matter: You charged <b>us</b> twice")
    here = f"/cases/{phone.case}"

    async def is_listed():
        web.site.catalog.index.note(await web.site.services.cases.read(phone.case))
        return phone.case in (await staff.get("/cases?view=raised")).text

    assert await is_listed()
    assert "You charged &lt;b&gt;us" in (await staff.get(here)).text
    assert "You charged" in (await web.client.handoff(phone.case)).markdown()
    sent = await staff.post(f"{here}/say", data={"csrf": staff.csrf, "text": "We will refund it."})
    assert (sent.status_code, await is_listed()) == (303, False)
    assert "Ann Example" in await phone.look()


async def test_pages_follow_the_language_of_the_case(begin):
    german = {"title": "Ihre Rückgabe", "criteria": {"order": {"question": "Welche Bestellung?"}}}
    phone = await begin(language="de-AT", translations={"de": german})
    for words in ('<html lang="de">', 'lang="de" dir="auto">Welche', "Antwort senden", "Rückgabe"):
        assert words in phone.page
    assert 'lang="en" dir="auto">item?' in await phone.press("answer", text="order: A-17")
    assert '<html lang="fr">' in await phone.press("answer", text="!language fr: En français")
    lost = await phone.http.get("/r/gone", headers={"Accept-Language": "ja, es-MX;q=0.8"})
    assert "Este enlace ya no funciona" in lost.text
