import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from onrecord.evals import metrics
from onrecord.evals.metrics import Bootstrap


@pytest.fixture(params=range(4))
def sample(request):
    """Labels, noisy predictions that include a class of their own, and resample weights."""
    random = np.random.default_rng(request.param)
    truth = random.choice([1.0, 2, 3, 6], 80, p=[0.5, 0.3, 0.15, 0.05])
    predicted = np.where(random.random(80) < 0.5, truth, random.integers(1, 7, 80))
    return truth, predicted, np.vstack([np.ones(80), random.multinomial(80, [1 / 80] * 80, 3)])


def resampled(sample):
    truth, predicted, weights = sample
    return [(truth.repeat(row), predicted.repeat(row)) for row in weights.astype(int)]


def test_macro_f1_agrees_with_scikit_learn(sample):
    truth, predicted, weights = sample
    ours = metrics.macro_f1(truth.astype(str), predicted.astype(str))(weights)
    assert ours == pytest.approx(
        [
            reference.f1_score(t, p, labels=np.unique(t), average="macro")
            for t, p in resampled(sample)
        ]
    )


def test_kappa_agrees_with_scikit_learn(sample):
    assert metrics.kappa(*sample[:2])(sample[2]) == pytest.approx(
        [
            reference.cohen_kappa_score(t, p, labels=range(1, 7), weights="quadratic")
            for t, p in resampled(sample)
        ]
    )


def test_spearman_agrees_with_scipy_despite_ties(sample):
    assert metrics.spearman(*sample[:2])(sample[2]) == pytest.approx(
        [stats.spearmanr(t, p).statistic for t, p in resampled(sample)]
    )


def test_the_interval_agrees_with_scipy():
    values = np.random.default_rng(1).exponential(size=200)
    theirs = stats.bootstrap((values,), np.mean, method="percentile", rng=1).confidence_interval
    ours = Bootstrap([str(n) for n in range(200)]).estimate(metrics.mean(values))
    assert ours.value == pytest.approx(values.mean())
    assert ours.interval == pytest.approx(tuple(theirs), abs=0.02)


def test_repeating_a_label_within_its_case_does_not_narrow_the_interval():
    values, cases = np.arange(30) % 2, [f"c{n}" for n in range(30)]
    once = Bootstrap(cases).estimate(metrics.mean(values))
    often = Bootstrap(cases * 50).estimate(metrics.mean(np.tile(values, 50)))
    assert often.interval == pytest.approx(once.interval)


def test_what_is_undefined_is_not_given_a_number():
    assert Bootstrap(["a", "b"]).estimate(metrics.ratio([0, 0], [0, 0])) is None
    assert Bootstrap(["a", "a"]).estimate(metrics.mean([0, 1])).interval is None


def test_knowing_only_which_criterion_scores_high_earns_no_correlation():
    truth, predicted = np.array([1.0, 2, 5, 6]), np.array([1.0, 1, 6, 6])
    for measure in (metrics.spearman, metrics.kappa):
        statistic = metrics.averaged(measure, ["low", "low", "high", "high"], truth, predicted)
        assert statistic(np.ones((1, 4))) == pytest.approx([0])


@pytest.mark.parametrize(("count", "of"), [(12, 12), (0, 5), (27, 30)])
def test_a_share_has_wilsons_interval(count, of):
    expected = stats.binomtest(count, of).proportion_ci(method="wilson")
    found = metrics.share(n < count for n in range(of)).estimate
    assert found.interval == pytest.approx(tuple(expected), abs=1e-9)


def test_f1_of_items_in_several_classes_agrees_with_scikit_learn():
    truth, predicted = np.random.default_rng(0).random((2, 40, 5)) < 0.3
    found = metrics.mean_f1(truth, predicted)(np.ones((1, 40)))[0]
    assert found == pytest.approx(reference.f1_score(truth, predicted, average="macro"))
