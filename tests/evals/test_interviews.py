import pytest

from onrecord.evals import questionnaire
from onrecord.evals.datasets import load_dataset
from onrecord.evals.respondent import Respondent
from onrecord.policy.verdicts import ActClaim, Citation
from tests.support.cases import ScriptedAssessor
from tests.support.evals import CRITERIA, Always, case, dataset, report_on, twelve


async def interviews(labelled, assessor=None, **options):
    return (await report_on(labelled, assessor, interviews=True, **options)).interviews


def test_the_respondent_answers_from_what_they_know_and_each_question_gets_its_worth(tmp_path):
    criteria = [*CRITERIA, *({"id": id, "text": "More."} for id in ("date", "cost", "size"))]
    row = case("a", "order")
    row["labels"] |= {"cost": {"state": "unavailable", "spans": [[0, 5]]}}
    row["hidden"]["item"] = {"answer": "Both.", "also_answers": ["reason"]}
    row["hidden"]["size"] = {"answer": "Nice weather.", "state": "not_observed"}
    [labelled] = dataset(tmp_path, [row], criteria).cases
    respondent, by_id = Respondent(labelled), {each.id: each for each in labelled.criteria}
    for id in ("order", "item", "item"):
        respondent.reply(by_id[id], "?")
    assert respondent.missed == ("date", "size")
    for id in ("reason", "date", "cost", "size", None):
        respondent.reply(by_id.get(id), "?")
    assert [(each.answer, each.worth) for each in respondent.exchanges] == [
        ("order: known", "already_given"),
        ("Both.", "useful"),
        ("Both.", "repeat"),
        ("reason: known", "already_given"),
        ("I don't know.", "low_value"),
        ("Hello", "said_not_to_exist"),
        ("Nice weather.", "low_value"),
        ("I don't know.", "low_value"),
    ]
    assert respondent.missed == ()


async def test_a_good_assessor_asks_only_about_gaps_and_a_cut_questionnaire_cannot(tmp_path):
    found = await interviews(dataset(tmp_path, twelve()))
    ours, fixed, cut = (found.arms[name] for name in ("ours", "fixed", "cut"))
    assert found.gaps == 21
    assert ours.questions == found.arms["gold"].questions
    assert ours.questions.value == cut.questions.value == 21 / 12
    assert (ours.gaps_missed.value, ours.final_accuracy.value) == (0, 1)
    assert (fixed.questions.value, fixed.kinds["already_given"]) == (3, 15 / 12)
    assert ours.fewer_questions.value == pytest.approx(15 / 36)
    assert cut.gaps_missed.value >= 3 / 21
    assert cut.final_accuracy.value == pytest.approx(1 - cut.gaps_missed.value * 21 / 36)
    assert found.missed_less_cut.value == -cut.gaps_missed.value
    assert (21 / 12, cut.gaps_missed.value) in found.curve
    assert (ours.calls, ours.tokens) == (33 / 12, 120 * 33 / 12)
    assert "prompt" not in found.arms


async def test_a_credulous_assessor_asks_nothing_and_misses_every_gap(tmp_path):
    found = await interviews(dataset(tmp_path, twelve()), Always("sufficient"))
    ours = found.arms["ours"]
    assert (ours.questions.value, ours.gaps_missed.value) == (0, 1)
    assert ours.important_gap_stops.value == 1
    assert found.misses[0].gaps == {"order": "sufficient", "reason": "sufficient"}
    assert found.arms["gold"].gaps_missed.value == 0


@pytest.mark.parametrize("per_criterion", [1, 2])
async def test_a_deaf_assessor_repeats_itself_up_to_the_limit(tmp_path, per_criterion):
    labelled = dataset(tmp_path, twelve()[:3])
    found = await interviews(labelled, Always("not_observed"), per_criterion=per_criterion)
    ours = found.arms["ours"]
    assert (ours.questions.value, ours.kinds["repeat"]) == (
        3 * per_criterion,
        3 * per_criterion - 3,
    )
    assert ours.final_accuracy.value == 0


def test_only_the_key_gap_is_important_where_a_case_names_one(tmp_path):
    [labelled] = dataset(tmp_path, [case("a", key_gap="item")]).cases
    order, item, _ = labelled.criteria
    assert questionnaire.fill_in(labelled, [order]).missed_an_important_gap
    assert not questionnaire.fill_in(labelled, [item]).missed_an_important_gap


def test_the_cut_questionnaire_asks_the_commonest_gap_first_and_knows_no_single_case(tmp_path):
    order = questionnaire.best_order(dataset(tmp_path, twelve()).cases)
    assert [s.criterion.id for s in order] == ["reason"] * 12 + ["item"] * 12 + ["order"] * 12


async def test_tickets_that_escalate_at_once_are_counted_apart():
    tickets = load_dataset("support-tickets")
    found = await interviews(tickets, Always("not_observed"), split="heldout", per_criterion=1)
    assert (found.cases, found.apart, found.apart_exited) == (12, 4, 0)
    assert found.arms["gold"].gaps_missed.value == 0


async def test_a_respondent_who_is_asked_whether_to_stop_carries_on(tmp_path):
    class Doubtful(ScriptedAssessor):
        async def assess(self, request):
            cited = (Citation(evidence=id, text="known") for id in request.heard[:1])
            acts = tuple(ActClaim(kind="withdraws", citation=each, sure=False) for each in cited)
            return (await super().assess(request)).model_copy(update={"acts": acts})

    ours = (await interviews(dataset(tmp_path, [case("a", "order")]), Doubtful())).arms["ours"]
    assert (ours.gaps_missed.value, ours.final_accuracy.value) == (0, 1)
    assert ours.kinds["low_value"] == 2, "each time it was a question, and it learned nothing"
