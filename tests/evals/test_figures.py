import pytest
from scipy import stats
from sklearn import metrics as reference

from onrecord.evals.datasets import load_dataset
from tests.support.cases import ScriptedAssessor, reply_from
from tests.support.evals import CRITERIA, IDS, Always, case, dataset, report_on, twelve


@pytest.fixture
def labelled(tmp_path):
    return dataset(tmp_path, twelve())


async def test_a_perfect_assessor_scores_one_beside_the_majority_of_each_criterion(labelled):
    report = await report_on(labelled)
    found = report.assessment
    assert (report.accuracy, report.macro_f1, report.failures) == (1, 1, ())
    assert found.majority.accuracy.value == pytest.approx((9 + 8 + 10) / 36)
    assert found.gain.interval[0] > 0
    assert (found.quotes.precision.value, found.quotes.recall.value) == (1, 1)


async def test_a_deliberately_bad_assessor_scores_badly(labelled):
    def contrary(criterion, request):
        return "not_observed" if f"{criterion.id}:" in request.passages[0].text else "sufficient"

    report = await report_on(labelled, Always(contrary))
    assert (report.accuracy, report.macro_f1) == (0, 0)
    assert report.assessment.model.sufficient_precision.value == 0
    assert [each.got for each in report.failures] == ["sufficient"] * 21 + ["not_observed"] * 15


async def test_crediting_everything_loses_to_the_majority_and_quotes_loosely(labelled):
    found = (await report_on(labelled, Always("sufficient"))).assessment
    assert found.gain.interval[1] < 0
    assert found.model.sufficient_precision.value == pytest.approx(15 / 36)
    assert found.quotes.precision.value < 0.5 < found.quotes.recall.value


async def test_invented_quotes_are_unassessed_and_count_as_wrong(labelled):
    report = await report_on(labelled, Always("sufficient", quote="never written"))
    assert (report.accuracy, report.assessment.unassessed) == (0, {"invented_quote": 36})


async def test_the_report_agrees_with_scikit_learn(labelled):
    def erratic(id, text):
        return ("sufficient", "not_observed", "negative")[(len(text) + sum(map(ord, id))) % 3]

    assessor = Always(lambda criterion, request: erratic(criterion.id, request.passages[0].text))
    report = await report_on(labelled, assessor)
    truth = [each.labels[id].state.value for each in labelled.cases for id in IDS]
    got = [erratic(id, each.evidence[0].text) for each in labelled.cases for id in IDS]
    classes, found = ["not_observed", "sufficient", "negative"], report.assessment
    assert report.accuracy == pytest.approx(reference.accuracy_score(truth, got))
    assert report.macro_f1 == pytest.approx(
        reference.f1_score(truth, got, labels=classes[:2], average="macro")
    )
    assert [found.model.sufficient_precision.value] == pytest.approx(
        reference.precision_score(truth, got, labels=["sufficient"], average=None)
    )
    matrix = reference.confusion_matrix(truth, got, labels=classes)[:2].tolist()
    assert [list(row.values()) for row in found.confusion.values()] == matrix


async def test_weak_is_no_credit_on_a_set_without_that_label_and_itself_elsewhere(labelled):
    found = (await report_on(labelled, Always("weak"))).assessment
    assert (found.weak_as_not_observed, found.model.sufficient_recall.value) == (36, 0)
    own = await report_on(load_dataset("career-profiles"), Always("weak"), limit=3)
    assert own.assessment.weak_as_not_observed == 0


async def test_a_criterion_with_few_labels_does_not_hand_the_baseline_its_answers(tmp_path):
    rows = [
        case(n, criteria=[{"id": f"q{n}", "text": "Is it?"}], hidden={})
        | {"labels": {f"q{n}": {"state": "negative" if n < 8 else "sufficient"}}}
        for n in range(12)
    ]
    found = (await report_on(dataset(tmp_path, rows, []))).assessment
    assert found.majority.accuracy.value == pytest.approx(8 / 12)


async def test_ratings_are_judged_and_a_missing_score_is_wrong_and_counted(tmp_path):
    truth, given = [1.2, 2.6, 3.4, 4.9, 2.0, 4.0], [1, 2, 4, 5, 2, None]
    rows = [
        {
            "id": n,
            "evidence": [{"text": f"order@{score}: work {n}" if score else "order unassessed: no"}],
            "labels": {"order": {"score": label}},
        }
        for n, (label, score) in enumerate(zip(truth, given, strict=True))
    ]
    assessor, criteria = ScriptedAssessor(), [{**CRITERIA[0], "scale": {"worst": 1, "best": 5}}]
    report = await report_on(dataset(tmp_path, rows, criteria), assessor)
    scores = report.assessment.scores
    assert {each.purpose for each in assessor.requests} == {"judge"}
    assert (report.accuracy, scores.unscored) == (0.5, 1)
    assert scores.spearman.value == pytest.approx(stats.spearmanr(truth[:5], given[:5]).statistic)
    assert scores.kappa.value == pytest.approx(
        reference.cohen_kappa_score([1, 3, 3, 5, 2], given[:5], weights="quadratic")
    )


async def test_work_that_leaves_a_rated_criterion_out_is_scored_lowest(tmp_path):
    rows = [{"id": 1, "evidence": [{"text": "Work."}], "labels": {"order": {"score": 1}}}]
    criteria = [{**CRITERIA[0], "scale": {"worst": 1, "best": 5}}]
    report = await report_on(dataset(tmp_path, rows, criteria), ScriptedAssessor())
    assert (report.accuracy, report.assessment.scores.unscored) == (1, 0)


async def test_trials_tell_position_bias_from_noise(labelled):
    first_only = Always(lambda c, request: "sufficient" if c == request.criteria[0] else "weak")
    biased = (await report_on(labelled, first_only, trials=2)).trials
    assert (biased.changed_on_repeat.value, biased.position_bias.value) == (0, 1)
    assert biased.changed_on_reorder.value == pytest.approx(2 / 3)

    def blind(request):
        return reply_from(request.model_copy(update={"passages": ()}))

    wavering = ScriptedAssessor()
    wavering.script = [reply_from] * 12 + [blind] * 12
    noisy = (await report_on(labelled, wavering, trials=3)).trials
    assert noisy.repeated == pytest.approx((1, 21 / 36, 1))
    assert noisy.changed_on_repeat.value == pytest.approx(15 / 72)
    assert (noisy.reordered, noisy.position_bias.value) == ((1, 1), 0)
