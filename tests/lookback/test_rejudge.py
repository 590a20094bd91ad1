import secrets

import pytest

from onrecord import Text
from onrecord.errors import ErasedError, InputError
from onrecord.policy.verdicts import Reply
from tests.support.cases import rubric

BANDS = {"pass": 0.7, "reject": 0.4}


async def test_another_rubric_is_shown_beside_the_original_which_stays(client, assessor, tmp_path):
    notes, subject = tmp_path / "notes.txt", secrets.token_hex(8)
    notes.write_text("a: yes\nb: yes\nc negative: no")
    original = await client.screen(
        rubric("a", "b", decision=BANDS), evidence=notes, subject=subject
    )
    before = await client.services.cases.read(original.case)
    notes.write_text("c: yes")
    stricter = rubric("a", {"id": "c", "must_have": True}, decision=BANDS)

    comparison = await client.rejudge(original.case, rubric=stricter)

    assert (comparison.then.decision, comparison.now.decision) == ("pass", "reject")
    assert {id: pair.changed for id, pair in comparison.criteria.items()} == {
        "a": False,
        "b": True,
        "c": True,
    }
    assert (await client.services.cases.read(original.case)).events == before.events
    rehearsal = await client.show(comparison.rehearsal)
    assert (rehearsal.previous, rehearsal.needs_confirmation) == (original.case, False)
    assert (await client.replay(rehearsal.case)).ok
    assert await client.cases_of(subject) == [original.case, rehearsal.case]


@pytest.mark.long  # An erasure waits for every cache to drop the key.
async def test_erasing_the_original_erases_its_rehearsals(client):
    case = (await client.start(rubric("a"), evidence=Text("a: yes"))).case
    rehearsal = (await client.rejudge(case)).rehearsal

    await client.erase(case, by="Ada")

    for look in (client.explain, client.replay, client.diff, client.rejudge, client.report):
        for each in (case, rehearsal):
            with pytest.raises(ErasedError):
                await look(each)


async def test_the_new_model_gets_that_snapshots_evidence_and_its_one_repair(client, assessor):
    case = (await client.start(rubric("order", "item"))).case
    await client.answer(case, "order: A-17")
    await client.answer(case, "order: B-2", corrects="e1")
    await client.skip(case)
    assessor.reset()

    early = await client.rejudge(case, snapshot=1, model="openai:another")
    assert {(p.text, p.asked) for r in assessor.requests for p in r.passages} == {
        ("order: A-17", "order?")
    }
    assessor.script = [Reply(flaw="malformed")]
    last = await client.rejudge(case)

    assert (early.then.model, early.now.model, early.changed) == ("local", "openai:another", False)
    assert assessor.requests[-1].flaws and not last.changed
    assert last.criteria["order"].now.quotes[0].evidence == "e2"
    assert "skipped item" in last.notes[0]


async def test_a_rehearsal_keeps_the_variant_and_takes_no_action(client):
    variants = [{"id": id, "when": f"They are {id}."} for id in ("new", "old")]
    urgent = {"id": "urgent", "actions": {"sufficient": ["escalate"]}}
    escalating = rubric(urgent, "b", variants=variants)
    original = await client.start(escalating, evidence=Text("urgent: very"), variant="new")

    comparison = await client.rejudge(original.case)

    rehearsal = await client.show(comparison.rehearsal)
    assert (original.outcome, rehearsal.outcome) == ("escalated", "incomplete")
    assert (rehearsal.variant, rehearsal.questions_asked) == ("new", 0)
    with pytest.raises(InputError):
        await client.rejudge(original.case, model="nonsense")
