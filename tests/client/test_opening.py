import asyncio
import random
import secrets
import shutil
from email.message import EmailMessage
from pathlib import Path

import pytest

from onrecord import Client, Live, Text, Upload
from onrecord.activities.runs import delete_runs
from onrecord.errors import InputError, NotFoundError, UnreadableError
from tests.support.cases import own_queue, rubric
from tests.support.clients import variant_of


def mail(body, **headers):
    message = EmailMessage()
    for name, value in {
        "From": "a@example.com",
        "To": "b@example.com",
        "Subject": "Re",
        **headers,
    }.items():
        message[name.replace("_", "-")] = value
    message.set_content(body)
    return Upload(message.as_bytes(), "reply.eml")


@pytest.fixture
def key():
    return f"ticket-{secrets.token_hex(4)}"


async def test_starts_with_one_key_meet_in_one_case(client, key):
    starts = (client.start(rubric(), key=key, evidence=Text("order: A-17")) for _ in range(4))
    cases = await asyncio.gather(*starts)
    assert {(each.case, len(each.evidence), each.question.id) for each in cases} == {
        (cases[0].case, 1, "q1")
    }
    assert key not in cases[0].case


async def test_attaching_adds_only_what_is_new(client, key):
    await client.start(rubric(), key=key, evidence=Text("order: A-17"))
    case = await client.start(rubric(), key=key, evidence=[Text("order: A-17"), Text("item: lamp")])
    assert (len(case.evidence), case.question.criterion) == (2, "reason")


async def test_a_case_id_is_not_reused_after_its_history_is_gone(client, key, assessor):
    first = await client.start(rubric("order"), key=key, evidence=Text("order: A-17"))
    await delete_runs(await client.services.connection.temporal(), first.case)
    again = await client.start(rubric("order"), key=key, evidence=Text("order: A-17"))
    assert (again.case, again.outcome, len(assessor.requests)) == (first.case, "complete", 1)


async def test_evidence_after_the_close_starts_one_linked_case(client, key):
    short = rubric("order", "item", budget={"questions": 1})
    first = await client.start(short, key=key, evidence=Text("A ticket."))
    first = await client.answer(first.case, "order: A-17")
    linked = await client.add(first.case, Text("item: a lamp"))
    assert (first.outcome, linked.outcome, linked.previous) == (
        "incomplete",
        "complete",
        first.case,
    )
    assert [each.kind for each in linked.evidence] == ["note", "answer", "note"]
    assert (await client.add(first.case, Text("item: a lamp"))).case == linked.case
    assert (await client.start(short, key=key, evidence=Text("A ticket."))).case == linked.case
    assert (await client.show(first.case)).criteria == first.criteria


async def test_a_new_revision_supersedes_the_old(client):
    case = await client.start(rubric(), evidence=Upload(b"order: A-17", "form.txt"))
    case = await client.add(case.case, Upload(b"order: B-2", "form.txt"), replaces="e1")
    assert [each.superseded_by for each in case.evidence] == ["e2", None]
    assert case.criteria["order"].quotes[0].text == "order: B-2"
    assert len((await client.add(case.case, Upload(b"order: B-2", "form.txt"))).evidence) == 2

    await client.cancel(case.case)
    linked = await client.add(case.case, Upload(b"order: C-3", "form.txt"), replaces="e2")
    assert (linked.previous, len(linked.evidence)) == (case.case, 1)
    assert await client.add(linked.case, Upload(b"order: C-3", "form.txt")) == linked


async def test_one_unreadable_file_leaves_the_case_as_it_was(client):
    case = await client.start(rubric())
    with pytest.raises(UnreadableError, match="empty"):
        await client.add(case.case, [Text("order: A-17"), Upload(b"", "resume.pdf")])
    assert await client.show(case.case) == case


async def test_an_auto_reply_is_no_answer_and_spends_no_budget(client, assessor):
    case = await client.start(rubric())
    away = mail("order: I am out of the office.", Auto_Submitted="auto-replied")
    assert (await client.answer(case.case, away), assessor.requests) == (case, [])
    assert (await client.answer(case.case, mail("order: A-17"))).question.criterion == "item"


async def test_a_secret_reaches_neither_the_model_nor_the_record(client, assessor):
    card = "4242 4242 4242 4242"
    case = await client.start(rubric(), evidence=Upload(f"My card is {card}.".encode(), "t.txt"))
    case = await client.answer(case.case, f"order: paid with {card}")
    record = await client.services.cases.read(case.case)
    items = [record.item(each.id) for each in case.evidence]
    assert "4242" not in "".join(p.text for each in assessor.requests for p in each.passages)
    assert all("4242" not in item.content.text and not item.submission.original for item in items)
    assert all(item.content.redactor and item.content.original_digest for item in items)


async def test_the_original_bytes_are_sealed_beside_the_text(client):
    original = "order: café".encode("utf-16")
    case = await client.start(rubric(), evidence=Upload(original, "form.txt"))
    record = await client.services.cases.read(case.case)
    item = record.item("e1")
    assert (item.content.text, record.fetch(item.submission.original)) == ("order: café", original)
    assert item.content.extractor


async def test_a_callable_is_read_once_and_sealed_as_it_was(client):
    async def notes():
        return "order: A-17"

    case = await client.start(
        rubric(), evidence=[Live(notes, "notes"), Live(lambda: {"a": 1}, "row")]
    )
    assert case.criteria["order"].state == "sufficient"
    with pytest.raises(UnreadableError, match="ZeroDivisionError"):
        await client.add(case.case, Live(lambda: 1 / 0, "broken"))


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"variant": "senior"}, 'no variant "senior"'),
        ({"model": "gpt"}, "not a model's name"),
        ({"email": "nobody"}, "not an email address"),
        ({"context": {"order": "4111111111111111"}}, "card number"),
        ({"key": " "}, "key is empty"),
        ({"context": {"note": "x" * 3000}}, "as evidence"),
        ({"evidence": Text(" ")}, "empty"),
    ],
)
async def test_a_case_that_could_not_run_is_refused_with_the_cause(client, options, problem):
    with pytest.raises(InputError, match=problem):
        await client.start(rubric(), **options)


async def test_the_embedded_stack_finds_a_calibration_before_a_case_starts(
    client, key, monkeypatch, tmp_path
):
    client = variant_of(client, embedded=True)
    monkeypatch.chdir(tmp_path)
    checked = rubric({"id": "order", "check": {"pattern": "A-17"}})  # It needs no download.
    with pytest.raises(NotFoundError, match='calibration "nosuch" is neither'):
        await client.start(checked, key=key, model="local:nosuch")
    assert await client.cases_of(key) == []

    (saved,) = (Path(__file__).parents[1] / "released/format-1/calibrations").iterdir()
    copy = shutil.copy(saved, tmp_path / "ours.json")
    case = await client.start(checked, model="local:ours.json", selector="local:./ours.json")
    terms = (await client.services.cases.state(case.case)).terms
    assert terms.model == terms.selector == f"local:{copy}"


async def test_a_rubrics_tools_say_what_context_they_need(client):
    call = {"tool": "logs", "arguments": {"service": "{service}"}}
    with pytest.raises(InputError, match="--context service=VALUE"):
        await client.start(rubric({"id": "cause", "actions": {"not_observed": [call]}}))


async def test_too_much_at_once_is_refused_once_and_clearly(client):
    letters, chance = [chr(0x4E00 + n) for n in range(20_000)], random.Random(1)
    notes = [Text("".join(chance.choices(letters, k=7900))) for _ in range(110)]
    with pytest.raises(InputError, match="too many notes"):
        await client.start(rubric(), evidence=notes)


@pytest.mark.parametrize("case", ["case-" + "0" * 24, "../keyring", ""])
async def test_an_unknown_case_is_said_to_be_unknown(client, case):
    for call in (client.show(case), client.answer(case, "Hello"), client.cancel(case)):
        with pytest.raises(NotFoundError):
            await call


async def test_a_case_can_be_started_and_shown_while_no_worker_runs(deployment):
    async with await Client.connect(own_queue(deployment)) as client:
        case = await client.start(rubric(), evidence=Text("order: A-17"), wait=False)
        assert (case.status, len(case.evidence)) == ("working", 1)
        assert await client.show(case.case) == case
