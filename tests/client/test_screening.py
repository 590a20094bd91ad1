import secrets

import pytest

from onrecord import Live, Text
from onrecord.assessors.base import ModelError
from onrecord.errors import InputError, RefusedError
from onrecord.subjects import read_subjects
from tests.support.cases import rubric

BANDS = {"pass": 0.7, "reject": 0.4}
HIRING = rubric({"id": "code", "must_have": True}, "design", decision=BANDS)


@pytest.fixture
def subject():
    return f"Candidate {secrets.token_hex(4)}"


async def test_each_criterion_is_judged_in_a_call_of_its_own(client, assessor):
    case = await client.screen(HIRING, Text("code: good\ndesign: good"))
    assert (case.status, case.decision, case.needs_confirmation) == ("closed", "pass", False)
    assert sorted([c.id for c in each.criteria] for each in assessor.requests) == [
        ["code"],
        ["design"],
    ]


async def test_later_notes_make_a_new_decision_and_leave_the_old_one(client, assessor, subject):
    notes = {"text": "code: good"}
    source = Live(lambda: notes["text"], "notes")
    first = await client.screen(HIRING, source, subject=subject)
    assert (await client.screen(HIRING, source, subject=subject)).case == first.case
    assert len(assessor.requests) == 2

    notes["text"] += "\ndesign: good"
    second = await client.screen(HIRING, source, subject=subject)
    assert (second.decision, second.previous) == ("pass", first.case)
    assert (await client.show(first.case)).decision == "hold"
    assert (await client.evidence(first.case, "e1")).content.text == "code: good"
    assert await client.cases_of(subject) == [first.case, second.case]


async def test_an_outage_holds_and_screening_again_tries_afresh(client, assessor, subject):
    assessor.script = [ModelError("quota", "no credit")] * 2
    failed = await client.screen(HIRING, Text("code negative: none"), subject=subject)
    assert (failed.outcome, failed.decision) == ("abstained", "hold")
    again = await client.screen(HIRING, Text("code negative: none"), subject=subject)
    assert (again.decision, again.previous) == ("reject", failed.case)


async def test_a_rejection_is_a_recommendation_until_an_approver_confirms_it(client):
    guarded = rubric("code", decision=BANDS, approval={"approvers": ["Robin"]})
    case = await client.screen(guarded, Text("code negative: it did not run"))
    assert (case.decision, case.needs_confirmation) == ("reject", True)
    with pytest.raises(RefusedError, match="approvers"):
        await client.approve(case.case, by="Sam")
    case = await client.approve(case.case, by="Robin")
    assert (case.decision, case.needs_confirmation, case.confirmation.by) == (
        "reject",
        False,
        "Robin",
    )


async def test_an_override_keeps_its_author_reason_and_time_beside_the_original(client):
    case = await client.screen(HIRING, Text("code negative: it did not run"))
    with pytest.raises(InputError, match="reason"):
        await client.override(case.case, "pass", by="Robin", reason=" ")
    assert (await client.deny(case.case, by="Sam")).decision == "hold"
    case = await client.override(case.case, "pass", by="Robin", reason="Our sandbox was broken.")
    assert (case.decision, case.original_decision) == ("pass", "reject")
    assert [(each.by, each.at >= case.opened_at) for each in case.overrides] == [
        ("Sam", True), ("Robin", True),
    ]  # fmt: skip
    assert (case.overrides[1].reason, (await client.verify(case.case)).ok) == (
        "Our sandbox was broken.", True,
    )  # fmt: skip


async def test_a_rubric_without_bands_cannot_screen(client):
    with pytest.raises(InputError, match="no bands"):
        await client.screen(rubric(), Text("order: A-17"))


async def test_one_bad_row_fails_alone_and_a_second_run_repeats_nothing(
    client, assessor, subject, tmp_path
):
    (tmp_path / "good.txt").write_text("code: good\ndesign: good")
    (tmp_path / "empty.txt").write_text("")
    rows = [f"{subject} {n},{name}.txt" for n, name in enumerate(["good", "empty", "gone", "good"])]
    (tmp_path / "all.csv").write_text("\n".join(["id,file", *rows, ",good.txt"]))

    async def run():
        results = client.screen_all(HIRING, read_subjects(tmp_path / "all.csv"), concurrency=2)
        return {each.place[-1]: each async for each in results}

    first, second = await run(), await run()
    assert {row: each.case.decision for row, each in first.items() if each.case} == {
        "2": "pass",
        "5": "pass",
    }
    assert ("empty" in first["3"].error, "gone.txt" in first["4"].error) == (True, True)
    assert (second["2"].case.case, len(assessor.requests)) == (first["2"].case.case, 4)
