"""Nobody is given someone else's interview, and nobody is written to for nothing."""

import secrets

import pytest

from onrecord import Client, Text, Upload
from onrecord.client import naming
from onrecord.errors import InputError, RefusedError
from tests.support.cases import ScriptedAssessor, own_queue, rubric, running_worker
from tests.support.clients import variant_of
from tests.support.receivers import MailServer, until

SITE = "http://127.0.0.1:8000"


@pytest.fixture
def standard():
    return rubric(name=f"people-{secrets.token_hex(4)}")


@pytest.fixture
def upload(client, standard, tmp_path):
    async def upload(table, **options):
        (path := tmp_path / "people.csv").write_text(table)
        rows = await variant_of(client, web_url=SITE).invite_all(standard, path, **options)
        for case in filter(None, (row.case for row in rows)):
            await client.wait(case)
        return rows

    return upload


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("id,name,email\n1,Ann,ann@example.com", "id,name,email\n1,Bo,bo@example.com"),
        ("id,name,email\n1,Ann,ann@example.com", "id,name,email\n1,Ann,other@example.com"),
        ("id,first name,surname\n1,Ann,Lee", "id,name\n1,Bo Lee"),
        ("id,name\n1,Ann", "id,name,email\n1,Ann,namesake@example.com"),
        ("id,name\n1,Ann", "id,email\n1,bo@example.com"),
        ("id,email\n1,ann@example.com", "id\n1"),
        ("Subject,Body\nRefund,My lamp broke", "Subject,Body\nRefund,My chair is late"),
    ],
)
async def test_an_id_that_may_be_someone_elses_gets_no_link(client, upload, first, second):
    (ann,), (other,) = await upload(first), await upload(second)
    assert (ann.status, other.status, other.case, other.url) == ("new", "refused", None, None)
    assert len(await client.links(ann.case)) == 1
    (again,) = await upload(first)
    assert (again.status, again.case) == ("existing", ann.case)


async def test_a_row_follows_the_address_that_staff_gave_its_case(client, upload):
    (ann,) = await upload("id,name,email\n1,Ann,an@example.com")
    await client.readdress(ann.case, "ann@example.com", by="Robin")
    (old,) = await upload("id,name,email\n1,Ann,an@example.com")
    (new,) = await upload("id,name,email\n1,Ann,ann@example.com")
    assert (old.url, "has since been corrected" in old.problem, new.case) == (None, True, ann.case)


async def test_whoever_repeats_a_take_over_learns_who_has_the_case_now(client):
    warnings = []
    client = variant_of(client, on_warning=warnings.append)
    case = (await client.start(rubric())).case
    await client.take_over(case, by="Robin", message_id="first")
    await client.take_over(case, by="Kim")
    assert not warnings
    await client.take_over(case, by="Robin", message_id="first")
    assert warnings == [f"Robin took {case} over, but Kim has it now"]


@pytest.mark.parametrize("heading", ["Name", "Subject"])
async def test_people_go_by_their_email_in_any_letter_case(upload, heading):
    one, two = await upload(f"{heading},Email\nSame,Ann@Example.com\nSame,bo@example.com")
    three, again = await upload(f"{heading},Email\nSame,cy@example.com\nOther,ANN@example.COM")
    assert [each.status for each in (one, two, three, again)] == ["new"] * 3 + ["existing"]
    assert len({one.case, two.case, three.case}) == 3 and again.case == one.case


async def test_a_case_that_the_first_release_keyed_by_name_attaches_for_that_person_alone(
    client, standard, upload
):
    named = await client.start(standard, key="Ann Lee", email="ann@example.com")
    details = Text("Name: Bo Lee", "details", internal=True)
    numbered = await client.start(standard, key="7", evidence=details)

    namesake, ann = await upload("name,email\nAnn Lee,lee@example.com\nAnn Lee,Ann@example.com")
    assert (ann.status, ann.case, namesake.status) == ("existing", named.case, "new")
    (cy,), (bo,) = await upload("id,name\n7,Cy"), await upload("id,name\n7,bo  lee")
    assert (cy.status, bo.case) == ("refused", numbered.case)


async def test_an_address_that_the_first_release_left_in_the_row_still_names_its_person(
    client, standard, upload
):
    details = Text("Work email: di@example.com", "details", internal=True)
    old = await client.start(standard, key="8", evidence=details)
    (other,) = await upload("id,Work email\n8,ed@example.com")
    (di,) = await upload("id,Work email\n8,Di@example.com")
    assert (other.status, di.status, di.case) == ("refused", "existing", old.case)


async def test_a_key_does_not_attach_for_another_person(client, standard):
    case = await client.start(standard, key="1", subject="Ann", email="ann@example.com")
    for other in ({"email": "bo@example.com"}, {"subject": "Bo"}):
        with pytest.raises(RefusedError, match="someone else"):
            await client.start(standard, key="1", evidence=Text("order: B-2"), **other)
    for same in ({}, {"subject": "ann"}, {"subject": "Ann Lee", "email": "ANN@example.com"}):
        attached = await client.start(standard, key="1", **same)
        assert (attached.case, attached.evidence) == (case.case, ())


async def test_a_second_upload_reopens_and_relinks_only_when_asked(client, upload, tmp_path):
    (tmp_path / "cv.txt").write_text("item: a lamp")
    ann, bo = await upload("email\nann@example.com\nbo@example.com")
    await client.request_person(ann.case)
    await client.revoke_links(bo.case)

    table = "email,file,note\nann@example.com,cv.txt,Called\nbo@example.com,,"
    closed, revoked = await upload(table)
    assert (closed.case, "was not reopened" in closed.note) == (ann.case, True)
    assert await client.cases_of("ann@example.com") and (revoked.status, revoked.url) == (
        "refused",
        None,
    )
    assert await client.services.cases.chain(ann.case) == [ann.case]

    reopened, relinked = await upload(table, reopen=True)
    assert (await client.show(reopened.case)).previous == ann.case
    assert (relinked.status, relinked.case) == ("existing", bo.case)


async def test_a_corrected_address_gets_the_question_and_the_old_one_loses_its_link(deployment):
    with MailServer() as mail:
        table = mail.table(to=["team@example.com"])
        settings = own_queue(deployment, channels={"mail": table}, web_url=SITE)
        async with (
            running_worker(settings, ScriptedAssessor()),
            await Client.connect(settings) as client,
        ):
            case = await client.start(rubric(), key=settings.task_queue, email="an@example.com")
            await until(lambda: mail.messages)
            with pytest.raises(InputError, match="not an email"):
                await client.readdress(case.case, "ann", by="Robin")
            for _ in range(2):
                await client.readdress(case.case, "ann@example.com", by="Robin")
            await until(lambda: len(mail.messages) > 1)
            old, new = await client.links(case.case)
            assert (bool(old.revoked_at), new.revoked_at) == (True, None)
            assert [each.recipients for each in mail.messages] == [
                ["an@example.com"],
                ["ann@example.com"],
            ]
            assert f"{SITE}/r/" in mail.messages[1].text

            await client.cancel(case.case)
            linked = await client.start(
                rubric(), key=settings.task_queue, email="ann@example.com", evidence=Text("More.")
            )
            assert await client.services.cases.email(linked.case) == "ann@example.com"


@pytest.mark.parametrize("answers", [(), ("order: A\nitem: B\nreason: C",)])
async def test_an_internal_note_after_the_close_asks_and_tells_nobody(client, answers, tmp_path):
    warnings = []
    client = variant_of(client, on_warning=warnings.append)
    case = await client.start(rubric(handoff=True), email="ann@example.com")
    closed = await (
        client.answer(case.case, *answers) if answers else client.request_person(case.case)
    )
    notes = [
        Text("Gold customer.", internal=True),
        Upload(b"reason: cracked", "crm.txt", internal=True),
    ]
    for _ in range(2):
        shown = await client.add(case.case, notes)
    assert (shown.case, shown.outcome, shown.evidence) == (
        case.case,
        closed.outcome,
        closed.evidence,
    )
    assert not client.services.records.exists(naming.linked_id(client.services.records, case.case))
    assert len(warnings) == 1 and (await client.handoff(case.case)).appended == ("note", "crm.txt")
    assert (await client.verify(case.case)).ok and (await client.replay(case.case)).ok

    linked = await client.add(case.case, [Text("It broke again."), *notes])
    assert [each.name for each in linked.evidence if each.internal] == ["note", "crm.txt"]
    assert linked.criteria["reason"].quotes[0].text == "reason: cracked"


async def test_a_second_upload_fills_in_a_missing_name_and_replaces_none(upload, client, standard):
    await upload("email,name\nann@example.com,\nbo@example.com,Bo")
    ann, bo = await upload("email,name\nann@example.com,Anaïs\nbo@example.com,Cy")
    assert (ann.note, bo.note) == (None, "It keeps the name Bo.")
    (found,) = (await client.results(standard.name, search="anais")).items
    assert (found.case, found.name) == (ann.case, "Anaïs")


async def test_a_table_can_be_invited_in_another_language(upload, client):
    (row,) = await upload("email\nann@example.com", language="de")
    assert (await client.show(row.case)).language == "de"


@pytest.mark.long
async def test_the_row_of_someone_who_was_erased_says_so(upload, client):
    (first,) = await upload("email\nann@example.com")
    await client.erase(first.case, by="Sam")
    (again,) = await upload("email\nann@example.com")
    assert again.url is None and "erased. Remove the row" in again.problem
