import pytest

from onrecord.errors import InputError
from onrecord.evals import calibrating
from onrecord.evals.evaluation import Options, evaluate
from onrecord.evals.folds import plan_folds
from onrecord.settings import Settings
from tests.support.cases import reply_from
from tests.support.evals import case, dataset, twelve


def ids(cases):
    return {each.id for each in cases}


def test_each_case_is_scored_once_by_a_fit_that_saw_neither_it_nor_its_group(tmp_path):
    cases = dataset(tmp_path, [c | {"group": n // 2} for n, c in enumerate(twelve())]).cases
    everything, *folds = plan_folds(cases, cases, 3)
    assert (everything.fitted, everything.scored, len(folds)) == (cases, (), 3)
    assert sorted(each.id for fold in folds for each in fold.scored) == sorted(ids(cases))
    for fitted, scored in folds:
        assert not {each.group for each in fitted} & {each.group for each in scored}
        assert len(fitted) + len(scored) == 12


def test_a_copy_under_another_id_is_not_fitted_on(tmp_path):
    cases = dataset(tmp_path / "a", [case("a"), case("z")]).cases
    examples = dataset(tmp_path / "b", [case("a") | {"id": "copy"}, case("b")]).cases
    assert [(ids(f.fitted), ids(f.scored)) for f in plan_folds(cases, examples, 5)] == [
        ({"copy", "b"}, {"z"}),
        ({"b"}, {"a"}),
    ]


def test_held_out_cases_are_never_fitted_on(tmp_path):
    cases = dataset(tmp_path, [case("a", split="heldout"), case("b"), case("c")]).cases
    assert all("a" not in ids(fold.fitted) for fold in plan_folds(cases, cases, 2))


def test_one_group_cannot_be_cross_validated(tmp_path):
    cases = dataset(tmp_path, [case("a", group="g"), case("b", group="g")]).cases
    with pytest.raises(InputError, match="at least two groups"):
        plan_folds(cases, cases, 5)


async def test_an_assessor_that_only_memorises_gains_nothing_from_calibration(
    tmp_path, monkeypatch
):
    async def memorise(assessor, examples):
        memory.append({each.passages[0].text for each in examples})
        return calibrating.Calibration(
            format=1, entailment=settings.local_model, examples=len(memory), rarity=""
        )

    def recall(self, request):
        known = request.passages[0].text in memory[self._calibration.examples - 1]
        return reply_from(request if known else request.model_copy(update={"passages": ()}))

    memory, settings = [], Settings(home=tmp_path / "home")
    monkeypatch.setattr(calibrating, "calibrate", memorise)
    monkeypatch.setattr(calibrating.LocalAssessor, "_assess", recall)
    labelled = dataset(tmp_path / "set", twelve())
    report = await evaluate(labelled, settings, Options(calibrate_on=labelled, cache=False))
    assert report.assessment.model.sufficient_recall.value == 0
    assert (report.calibration.folds, report.calibration.cross_validated) == (5, 12)

    saved = settings.model_copy(update={"model": report.calibration.model})
    assert (await evaluate(labelled, saved, Options(cache=False))).accuracy == 1
