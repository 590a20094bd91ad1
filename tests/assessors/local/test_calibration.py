"""Calibration, on fictional notes whose jargon no zero-shot model could know."""

import json
from pathlib import Path

import pytest

from onrecord.assessors.local.calibration import Calibration, Example, Label
from onrecord.assessors.local.fitting import calibrate
from onrecord.assessors.models import assessor_for
from onrecord.errors import InputError, NotFoundError, SettingsError
from onrecord.policy.requests import Span
from onrecord.rubrics.schema import Criterion
from onrecord.settings import Settings
from tests.support.reading import answer, document, settled, verdicts

CLEARED = Criterion(id="cleared", text="The pallet is cleared to ship.")
TIDY = Criterion(id="tidy", text="The note is tidy.", levels={1: "Disagree", 5: "Agree"})
MARKS = {"sufficient": "Tagged quartz", "negative": "Tagged basalt", "not_observed": "Wrapped"}


def note(mark, bay):
    return document(f"Morning shift.\n{mark} in bay {bay}.")


def stated(spans):
    for number in range(18):
        state = list(MARKS)[number % 3]
        passage = note(MARKS[state], number % 2)
        marked = [Span(evidence="document", start=15, end=len(passage.text))]
        label = Label(state=state, spans=marked if spans and state != "not_observed" else ())
        yield Example(criteria=[CLEARED], passages=[passage], labels={"cleared": label})


@pytest.fixture(scope="module")
async def calibration(local):
    return await calibrate(local, list(stated(spans=True)))


@pytest.mark.parametrize("spans", [True, False])
async def test_it_learns_what_zero_shot_cannot_know(local, spans):
    calibrated = local.calibrated(await calibrate(local, list(stated(spans))))
    assert await settled(local, [CLEARED], note("Tagged quartz", 7)) == {}
    for state, mark in MARKS.items():
        verdict = (await verdicts(calibrated, [CLEARED], note(mark, 7)))["cleared"]
        assert verdict.state == state
        assert state == "not_observed" or verdict.quotes[0].text == f"{mark} in bay 7."


async def test_it_learns_ratings(local):
    works = {1: "uh so like stuff", 3: "Some boxes came", 5: "Twelve crates arrived at noon."}
    examples = [
        Example(criteria=[TIDY], passages=[document(text)], labels={"tidy": Label(score=score)})
        for score, text in list(works.items()) * 4
    ]
    calibrated = local.calibrated(await calibrate(local, examples))
    low = await verdicts(calibrated, [TIDY], document("uh like stuff"), purpose="judge")
    high = await verdicts(calibrated, [TIDY], document("Ten crates arrived at noon."))
    assert low["tidy"].score <= 2 < 4 <= high["tidy"].score


async def test_replies_are_still_read_with_their_questions(local, calibration):
    calibrated = local.calibrated(calibration)
    for text, state in [("yes", "sufficient"), ("I don't know", "unavailable")]:
        assert await settled(calibrated, [CLEARED], answer(text, CLEARED)) == {"cleared": state}


async def test_a_reworded_or_rarely_labelled_criterion_stays_zero_shot(local, calibration):
    reworded = Criterion(id="cleared", text="The pallet is broken.")
    calibrated = local.calibrated(calibration)
    assert await settled(calibrated, [reworded], note("Tagged quartz", 1)) == {}
    found = await settled(calibrated, [reworded], document("The pallet is broken."))
    assert found == {"cleared": "sufficient"}
    few = await calibrate(local, list(stated(spans=True))[:4])
    assert few.learned(CLEARED) is None


async def test_a_saved_calibration_is_a_model_whose_snapshots_name_its_digest(
    calibration, tmp_path
):
    settings = Settings(home=tmp_path)
    name = calibration.save(settings)
    path = tmp_path / "calibrations" / f"{name}.json"
    for model in (f"local:{name}", f"local:{path}"):
        setup = assessor_for(model, settings).setup()
        assert (setup.model, setup.settings["calibration"]) == (model, calibration.sha256())
    assert Calibration.load(name, settings) == calibration
    assert "quartz" not in path.read_text()


@pytest.mark.parametrize("release", ["format-1", "release-2"])
async def test_a_released_calibration_loads_by_its_name_and_judges_as_it_did(local, release):
    home = Path(__file__).parents[2] / "released" / release
    (path,) = (home / "calibrations").iterdir()
    calibrated = local.calibrated(Calibration.load(path.stem, Settings(home=home)))
    for state, mark in MARKS.items():
        assert (await verdicts(calibrated, [CLEARED], note(mark, 7)))["cleared"].state == state
    for text, state in {
        "uh like stuff": "weak",
        "Ten crates arrived at noon.": "sufficient",
    }.items():
        found = await verdicts(calibrated, [TIDY], document(text), purpose="judge")
        assert found["tidy"].state == state


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"format": 2}, "not a calibration that this version"),
        ({"rarity": "AAAA"}, "is damaged"),
        ({"examples": 1}, "has changed since it was saved"),
    ],
)
def test_an_altered_file_is_refused(calibration, tmp_path, change, problem):
    settings = Settings(home=tmp_path)
    name = calibration.save(settings)
    path = tmp_path / "calibrations" / f"{name}.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=problem):
        Calibration.load(name, settings)


async def test_what_cannot_be_used_is_explained(local, calibration):
    with pytest.raises(NotFoundError, match="--calibrate-on"):
        local.calibrated("nothing-of-the-kind")
    with pytest.raises(SettingsError, match="calibrate again"):
        local.calibrated(calibration.model_copy(update={"entailment": "some/other-model"}))
    with pytest.raises(InputError, match="no example has a label"):
        await calibrate(local, [])
    beyond = Example(criteria=[TIDY], passages=[document("Hi")], labels={"tidy": Label(score=9)})
    with pytest.raises(InputError, match="runs from 1 to 5"):
        await calibrate(local, [beyond])
