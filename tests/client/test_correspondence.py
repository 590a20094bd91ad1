import pytest

from onrecord.activities.notices import compose
from onrecord.errors import InputError, StaleError
from onrecord.subjects import read_uploaded
from tests.support.cases import rubric


async def test_say_counts_once_and_is_what_the_respondent_is_told_until_they_write(client):
    case = (await client.start(rubric(greeting="Hello."), email="ana@example.com")).case
    for _ in range(2):
        shown = await client.say(case, "Take your time.", by="Ann", message_id="m1")
    assert (shown.say, shown.question.id) == ("Take your time.", "q1")
    notice = compose(await client.services.cases.read(case), "message", None)
    assert (notice.text, notice.recipient) == ("Take your time.\n\nAnn", "ana@example.com")
    with pytest.raises(InputError, match="different message"):
        await client.say(case, "Hurry up.", by="Ann", message_id="m1")
    assert (await client.answer(case, "order: A-17")).say == "Thank you."
    with pytest.raises(StaleError):
        await client.say(case, "Are you there?", by="Ann", seen=shown.head)


async def test_the_transcript_has_everyone_in_order_and_a_report_has_no_note(client):
    case = (await client.start(rubric("order", closing="Bye."))).case
    await client.note(case, "A regular, says PRIVATE.", by="Ann")
    await client.answer(case, "order: A-17")
    await client.services.correspondence.write_late(case, "One more thing.")
    raised = compose(await client.services.cases.read(case), "raised", None)
    await client.say(case, "Go on.", by="Bo")

    lines = (await client.transcript(case)).lines
    assert [(each.by or each.role, each.kind, each.text) for each in lines] == [
        ("assistant", "question", "order?"),
        ("Ann", "note", "A regular, says PRIVATE."),
        ("respondent", "answer", "order: A-17"),
        ("assistant", "say", "Bye."),
        ("respondent", "message", "One more thing."),
        ("Bo", "message", "Go on."),
    ]
    assert "One more thing." in raised.text
    assert "PRIVATE" not in await client.report(case)


async def test_a_take_over_is_in_the_transcript_and_outdates_what_the_assistant_said(client):
    case = (await client.start(rubric())).case
    await client.answer(case, "order: A-17")
    await client.take_over(case, by="Ann")
    assert (await client.services.correspondence.as_respondent(case)).say is None
    await client.hand_back(case, by="Ann")
    lines = (await client.transcript(case)).lines
    assert [each.heading for each in lines if each.by] == [
        "Ann took over",
        "Ann handed the case back",
    ]


async def test_staff_set_the_variant_through_the_api(web):
    variants = [
        {"id": id, "when": f"They are {id}.", "criteria": [{"id": id, "text": f"Are you {id}?"}]}
        for id in ("new", "senior")
    ]
    case = (await web.client.start(rubric("order", variants=variants), variant="new")).case
    http = await web.bearer("operator")
    done = (await http.post(f"/v1/cases/{case}/variant", json={"variant": "senior"})).json()
    assert (done["action"], done["question"]["text"]) == ("done", "Are you senior?")


async def test_a_language_that_nobody_speaks_is_refused_with_those_that_are(client):
    with pytest.raises(InputError, match="de, en, es, fr, it, pt"):
        await client.start(rubric(translations={"it": {}}), language="Klingon")


async def test_a_name_in_a_table_is_not_internal_evidence(web):
    table = (
        b"id,First name,Last name,email,Notes\n"
        b"n1,Ana,Lee,ana@example.com,\n"
        b'n2,Bo,Ray,bo@example.com,"Referee\nName: Cy"\n'
    )
    rows = read_uploaded(table, "people.csv")
    ana, _ = await web.client.invite_all(rubric(name="contact-details"), rows)
    assert (ana.name, (await web.client.wait(ana.case)).evidence) == ("Ana Lee", ())
    assert rows[1].notes == "Notes: Referee\nName: Cy"
