import asyncio
from html import unescape

from onrecord.client.inputs import Text
from onrecord.errors import UnavailableError
from tests.support.cases import reply_from, rubric

PAGES = ("", "/about", "/question", "/working", "/documents", "/person", "/answers/1")


async def begin(web, *criteria, evidence=(), **fields):
    case = (await web.client.start(rubric(*criteria, **fields), evidence=evidence)).case
    return case, await web.link(case), web.anonymous()


async def test_no_page_holds_anything_internal(web, client):
    secret = Text("order: INTERNAL-TEXT", "INTERNAL-NAME", internal=True)
    trigger = {"id": "fraud", "required": False, "actions": {"sufficient": ["escalate"]}}
    case, link, http = await begin(web, "order", "item", "reason", trigger, evidence=secret)
    await client.answer(case, "item: a lamp")
    pages = [await http.get(link + page) for page in PAGES]
    await client.take_over(case, by="INTERNAL-PERSON")
    pages.append(await http.get(link))
    await client.hand_back(case, by="INTERNAL-PERSON")
    assert (await client.answer(case, "fraud: yes")).outcome == "escalated"
    pages += [await http.get(link + page, follow_redirects=True) for page in PAGES]

    assert {page.status_code for page in pages} == {200}
    assert "1 of 3 covered" in pages[2].text
    for word in ("INTERNAL", case, "sufficient", "observed", "escalat", "score", "It says so"):
        assert not any(word in page.text for page in pages), word


async def test_the_welcome_says_what_is_kept_and_who_gets_it(web):
    _, link, http = await begin(web, retention="90d")
    page = (await http.get(link)).text
    assert all(each in page for each in ("An AI is involved", "no outside AI", "at least 90 days"))


async def test_an_answer_is_acknowledged_before_the_model_and_counts_once(web, client, assessor):
    case, link, http = await begin(web)
    gate = asyncio.Event()

    async def slowly(request):
        await gate.wait()
        return reply_from(request)

    assessor.script.append(slowly)
    form = {"question": "q1", "text": "order: A-17"}
    try:
        sent = await asyncio.gather(*(http.post(f"{link}/answer", data=form) for _ in range(2)))
    finally:
        gate.set()
    assert [each.status_code for each in sent] == [303, 303]
    await client.wait(case)
    await http.post(f"{link}/answer", data=form)
    await http.post(f"{link}/skip", data=form)
    other = await http.post(f"{link}/answer", data=form | {"text": "order: B-2"})

    assert "answered this already" in other.text and "order: B-2" in other.text
    shown = await client.wait(case)
    assert (len(shown.evidence), shown.question.id) == (1, "q2")


async def test_a_correction_sent_twice_counts_once(web, client):
    case, link, http = await begin(web)
    await client.answer(case, "order: A-17")
    for _ in range(2):
        await http.post(f"{link}/answers/1", data={"text": "order: B-2"})
        shown = await client.wait(case)
    assert [each.supersedes for each in shown.evidence] == [None, "e1"]


async def test_words_that_cannot_be_taken_come_back(web, client, monkeypatch):
    case, link, http = await begin(web)
    form = {"question": "q1", "text": "My careful words"}

    async def down(*_, **__):
        raise UnavailableError(f"no worker for {case}")

    with monkeypatch.context() as patch:
        patch.setattr(web.client, "answer", down)
        failed = await http.post(f"{link}/answer", data=form)
    assert failed.status_code == 503
    assert "My careful words" in failed.text and case not in failed.text

    await http.post(f"{link}/person")
    assert (await client.wait(case)).reason == "person_requested"
    await http.post(f"{link}/answer", data=form)
    assert (await client.show(case)).raised[0].quote.text == "My careful words"


async def test_a_message_is_shown_only_once_approved(web, client):
    offer = {"id": "order", "actions": {"negative": [{"message": "We’ll refund you."}]}}
    case, link, http = await begin(web, offer, "item")
    await client.answer(case, "order negative: lost")
    assert "refund" not in (await http.get(link)).text
    await client.approve(case, by="Ann")
    assert "We’ll refund you." in unescape((await http.get(link)).text)


async def test_an_address_is_never_opened_as_a_file(web, client, tmp_path):
    (path := tmp_path / "private.txt").write_text("order: on the server")
    case, link, http = await begin(web)
    for address in (str(path), path.as_uri()):
        page = await http.post(f"{link}/documents", data={"address": address})
        assert (page.status_code, "That page could not be read" in page.text) == (422, True)
    assert (await client.wait(case)).evidence == ()


async def test_an_answer_that_is_too_long_comes_back_with_the_limit(web, monkeypatch):
    monkeypatch.setattr("onrecord.client.inputs.TEXT_CHARACTERS", 10)
    _, link, http = await begin(web)
    page = await http.post(f"{link}/answer", data={"question": "q1", "text": "My careful words"})
    assert page.status_code == 422
    assert "the limit is 10" in page.text and "My careful words" in page.text


async def test_words_come_back_when_no_worker_answers_in_time(web, monkeypatch):
    _, link, http = await begin(web)

    async def never(*_, **__):
        await asyncio.Event().wait()

    monkeypatch.setattr(web.client, "answer", never)
    monkeypatch.setattr("onrecord.web.pages.respondent.WAIT_SECONDS", 0)
    page = await http.post(f"{link}/answer", data={"question": "q1", "text": "My careful words"})
    assert page.status_code == 503 and "My careful words" in page.text
    assert "cannot tell yet whether that arrived" in page.text and "Not sent" not in page.text


async def test_the_first_page_offers_each_translation_in_its_own_language(web):
    _, link, http = await begin(web, translations={"de": {"title": "Bewerbung"}})
    page = (await http.get(link)).text
    assert '<p lang="de">Wenn Sie lieber auf Deutsch' in page and "go on in English" not in page
