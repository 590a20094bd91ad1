import pytest

from onrecord.cases import shortcuts
from onrecord.cases.casebook import Casebook
from onrecord.policy.amendments import Identified
from onrecord.record.bucket import Bucket
from tests.support.cases import eventually, rubric


@pytest.fixture
async def saved(client):
    """A case of three turns, and its record as the chain has it."""
    case = await client.start(rubric(*"abcde"))
    for each in "abc":
        await client.answer(case.case, f"{each}: secret")
    await client.note(case.case, "Looks fine.", by="Robin")
    record = Casebook(client.services.records).read(case.case)
    shortcuts.save(client.services.records, record)
    return record


def key_of(case):
    return f"shortcuts/{case[5:7]}/{case}"


async def test_a_cold_read_takes_one_request_and_gives_the_same_record(client, saved, monkeypatch):
    fetched, get = [], Bucket.get
    monkeypatch.setattr(Bucket, "get", lambda *a, **k: fetched.append(a[1]) or get(*a, **k))
    cold = Casebook(client.services.records).read(saved.case, saved.head)
    assert [each for each in fetched if saved.case in each and "/entries/" in each] == []
    unsaved = {"fetch": None, "unamended": None}
    assert vars(cold) | unsaved == vars(saved) | unsaved


async def test_an_amendment_does_not_make_the_next_turn_read_the_chain(client, saved, monkeypatch):
    casebook, turn = Casebook(client.services.records), saved.events[-1][0]
    before = casebook.read(saved.case, turn)
    casebook.amend(saved.case, Identified(at=saved.state.at, name="Sam"), "name")
    fetched, get = [], Bucket.get
    monkeypatch.setattr(Bucket, "get", lambda *a, **k: fetched.append(a[1]) or get(*a, **k))
    assert casebook.read(saved.case, turn).view() == before.view()
    assert [each for each in fetched if "/entries/" in each] == []


async def test_a_shortcut_that_is_behind_is_caught_up(client, saved):
    later = await client.answer(saved.case, "d: more")
    head = client.services.records.head(saved.case)
    assert Casebook(client.services.records).read(saved.case, head).view() == later


async def test_a_shortcut_forged_with_the_cases_key_or_of_another_build_is_ignored(
    client, saved, monkeypatch
):
    records = client.services.records
    bucket = records.shortcuts._store.unlocked
    data, _ = bucket.get(key_of(saved.case), limit=10**7)
    assert b"secret" not in data
    with monkeypatch.context() as patched:
        patched.setattr(shortcuts, "build", lambda: "another")
        assert shortcuts.load(records, saved.case) is None
    forged = records.key(saved.case).encrypt("payload", records.shortcuts.get(saved.case))
    bucket.overwrite(key_of(saved.case), data[:64] + forged)
    assert records.shortcuts.get(saved.case) is None


async def test_erasing_a_case_deletes_its_shortcut(client, saved):
    await client.erase(saved.case, by="Robin")
    assert list(client.services.records.shortcuts._store.unlocked.keys(key_of(saved.case))) == []


@pytest.mark.long
async def test_a_worker_saves_a_quiet_case_and_deletes_that_at_the_close(client):
    records, case = client.services.records, (await client.start(rubric(*"abc"))).case
    await client.answer(case, "a: 1")
    shown = await client.answer(case, "b: 2")

    async def found():
        return shortcuts.load(records, case)

    async def gone():
        return not await found()

    assert (await eventually(found)).view() == shown
    await client.answer(case, "c: 3")
    assert await eventually(gone)
