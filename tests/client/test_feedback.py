import pytest

from onrecord.client.inputs import Text
from onrecord.errors import InputError, NotFoundError
from onrecord.evals.datasets import load_dataset
from onrecord.policy.amendments import Exported
from onrecord.rubrics.schema import State
from tests.support.cases import rubric
from tests.support.judging import LEVELS, graded, indexed, plant

UNFAIR = {"fair": False, "reason": "too_harsh", "by": "Ann"}


async def test_feedback_must_fit_the_criterions_scale_and_changes_no_verdict(client):
    standard = rubric({"id": "sources", "levels": LEVELS, "bar": 3}, "order")
    case = await client.judge(standard, Text("sources@2: some\norder: A-17"))
    refusals = [
        ("sources", {**UNFAIR, "score": 5}, "from 1 to 4"),
        ("sources", {**UNFAIR, "score": float("nan")}, "from 1 to 4"),
        ("sources", {**UNFAIR, "score": 2, "state": "sufficient"}, "from level 3"),
        ("sources", {**UNFAIR, "score": 2, "state": "declined"}, "has no score"),
        ("sources", {**UNFAIR, "state": "unassessed"}, "must be one of"),
        ("sources", {**UNFAIR, "reason": "I say so"}, "must be one of"),
        ("sources", {**UNFAIR, "reason": None}, "needs a reason"),
        ("sources", {**UNFAIR, "fair": True}, "not a fair one"),
        ("sources", {**UNFAIR, "by": " "}, "name"),
        ("order", {**UNFAIR, "score": 1}, "no levels"),
        ("tone", UNFAIR, "it has sources, order"),
    ]
    for criterion, given, problem in refusals:
        with pytest.raises(InputError, match=problem):
            await client.rate(case.case, criterion, **given)
    assert await client.ratings(case.case) == []

    await client.rate(case.case, "sources", fair=True, by="Ann")
    latest = await client.rate(case.case, "sources", **UNFAIR, score=4)
    assert await client.ratings(case.case) == [latest]
    assert (await client.show(case.case)).criteria == case.criteria


async def test_corrections_come_back_through_the_evals_reader(client, tmp_path):
    standard = graded()
    runs = [{"sources": 2, "clarity": 4}, {"sources": 1, "clarity": 3}]
    corrected, confirmed = await plant(client, standard, runs)
    with pytest.raises(NotFoundError, match="has a correction"):
        await client.corrections(standard.name, by="Bo")
    await client.rate(corrected, "sources", **UNFAIR, score=3)
    await client.rate(corrected, "clarity", **UNFAIR, state="not_observed")
    await client.rate(confirmed, "sources", fair=True, by="Ann")

    (await client.corrections(standard.name, by="Bo")).write(tmp_path / "set")

    scores, states = load_dataset(tmp_path / "set").cases
    assert (scores.labels["sources"].score, scores.is_rated) == (3, True)
    assert scores.criteria == standard.criteria[:1]
    assert scores.evidence[0].text.startswith("sources@2")
    assert (states.labels["clarity"].state, states.group) == (State.NOT_OBSERVED, corrected)
    exports = {
        case: [(a.by, a.readable) for a in record.amendments if isinstance(a, Exported)]
        for case in (corrected, confirmed)
        if (record := await client.services.cases.read(case))
    }
    assert exports == {corrected: [("Bo", True)], confirmed: []}
    both = await client.corrections(standard.name, by="Bo", include_fair=True)
    assert (both.labels, set(both.cases)) == (3, {corrected, confirmed})
    with pytest.raises(InputError, match="not an empty folder"):
        both.write(tmp_path / "set")


async def test_an_interview_can_be_rated_and_an_outdated_rating_makes_no_label(client, tmp_path):
    standard = rubric("order", "item", name=graded().name)
    case = (await client.start(standard, evidence=Text("order weak: some order"))).case
    await client.rate(case, "order", **UNFAIR, state="sufficient")
    await client.answer(case, "order: A-17\nitem: a kettle")
    await client.rate(case, "item", **UNFAIR, state="weak")
    await indexed(client, standard.name, 1)

    (await client.corrections(standard.name, by="Bo")).write(tmp_path)

    (labelled,) = load_dataset(tmp_path).cases
    assert {id: label.state for id, label in labelled.labels.items()} == {"item": State.WEAK}
    assert labelled.evidence[1].name.startswith("answer to: ")
