"""During an upgrade, this release reads rubrics that a later one stored, with new fields."""

import json
from contextlib import closing
from datetime import UTC, datetime

import pytest
from pydantic import ValidationError
from sqlalchemy import update

from onrecord import Rubric, Settings
from onrecord.cases.bodies import Body
from onrecord.catalog import tables
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.versions import Candidate
from onrecord.errors import RubricError
from onrecord.policy.events import Opened, Terms
from onrecord.policy.v1.transitions import begin
from onrecord.rubrics.loading import parse_rubric
from onrecord.workers.codec import data_converter
from onrecord.workflows.interface import Run
from tests.support.cases import rubric

RUBRIC = rubric(
    {"id": "order", "check": {"schema": {"later": 1}}, "accept": ["weak"]},
    {"id": "item", "levels": {1: "None", 5: "All"}, "actions": {"weak": ["ask", {"tool": "logs"}]}},
    variants=[{"id": "new", "when": "Is new."}],
    decision={"pass": 0.7, "reject": 0.4},
)
OPENED = Opened(at=datetime.now(UTC), terms=Terms(case="case-1", rubric=RUBRIC, model="local"))


def with_later_fields():
    fields = RUBRIC.model_dump(mode="json")
    order, item = fields["criteria"]
    parts = fields, fields["budget"], fields["variants"][0], order["check"], item
    for part in (*parts, item["actions"]["weak"][1]):
        part["added_later"] = None
    return json.dumps(fields)


def as_written_later(data):
    ours = RUBRIC.model_dump_json().encode()
    assert ours in data
    return data.replace(ours, with_later_fields().encode())


def test_an_entry_is_read_and_written_again_with_them():
    body = Body(events=(OPENED,))
    later = as_written_later(body.encode()).replace(b'"model":', b'"locale":"de","model":')
    read = Body.model_validate_json(later)
    assert read.events[0].terms.rubric.sha256() == RUBRIC.sha256()
    assert json.loads(read.encode()) == json.loads(later)


@pytest.mark.parametrize("origin", [OPENED.terms, begin(OPENED)], ids=["new", "continued"])
def test_a_workflows_input_is_carried_on_with_them(origin):
    converter = data_converter(keys=None).payload_converter
    payload = converter.to_payload(Run(origin=origin))
    payload.data = as_written_later(payload.data)
    carried = converter.to_payload(converter.from_payload(payload, Run))
    assert json.loads(carried.data) == json.loads(payload.data)


def test_a_published_version_is_read_without_them(tmp_path):
    with closing(Catalog.open(Settings(home=tmp_path))) as catalog:
        version = catalog.versions.add(Candidate(rubric=RUBRIC, source="", author="Ada"))
        with catalog._database.writing() as connection:
            connection.execute(update(tables.versions).values(rubric=with_later_fields()))
        assert catalog.versions.get("test", 1) == version


def test_what_a_person_wrote_is_still_refused():
    with pytest.raises(RubricError, match='unknown key "added_later"'):
        parse_rubric(with_later_fields(), "rubric.json")
    with pytest.raises(ValidationError, match="added_later"):
        Rubric.model_validate_json(with_later_fields())
