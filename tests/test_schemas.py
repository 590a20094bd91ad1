import json
import zipfile
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from onrecord.cases.bodies import Body
from onrecord.policy.messages import RequestPerson
from onrecord.record.bundle import Bundle
from tests.schemas import DOCUMENTS, FOLDER, schema_text
from tests.support.cases import rubric
from tests.support.simulation import Simulation

RELEASED = sorted((Path(__file__).parent / "released" / "format-1").glob("*.zip"))


def validator(name):
    return Draft202012Validator(json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8")))


@pytest.mark.parametrize("name", DOCUMENTS)
def test_the_published_schema_is_current(name):
    is_current = (FOLDER / f"{name}.json").read_text(encoding="utf-8") == schema_text(name)
    assert is_current, "run `python -m tests.schemas`"


def test_what_the_first_release_sealed_fits_the_schemas():
    bodies, headers, manifests = map(validator, ("body", "header", "manifest"))
    assert RELEASED
    for path in RELEASED:
        with Bundle.open(path) as bundle, zipfile.ZipFile(path) as archive:
            for entry in bundle.read(bundle.case):
                bodies.validate(json.loads(entry.body))
            headers.validate(json.loads(archive.read("entries/0000000000").partition(b"\n")[0]))
            manifests.validate(json.loads(archive.read("manifest.json")))


def test_what_this_release_seals_fits_and_a_broken_body_does_not():
    banded = rubric(decision={"pass": 0.7, "reject": 0.4})
    events = Simulation(banded).answer("order: A-17").skip().send(RequestPerson()).events
    body, bodies = json.loads(Body(events=events).encode()), validator("body")
    bodies.validate(body)
    body["events"][0]["terms"]["rubric"]["from_a_later_release"] = True
    bodies.validate(body)
    del next(each for each in body["events"] if each["type"] == "assessed")["verdicts"]
    assert not bodies.is_valid(body)
