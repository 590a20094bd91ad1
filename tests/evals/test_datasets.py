import pytest

from onrecord.errors import InputError
from onrecord.evals.datasets import load_dataset
from tests.support.cases import ScriptedAssessor
from tests.support.evals import CRITERIA, case, dataset, report_on, write_set


def test_shipped_sets_load_by_name_and_by_split():
    held_out = load_dataset("support-tickets").narrowed("heldout")
    assert len(held_out.cases) == 16
    assert len(held_out.narrowed(limit=3).cases) == 3
    with pytest.raises(InputError, match="its splits are: heldout"):
        held_out.narrowed("test")


def test_anchors_and_scales_become_levels(tmp_path):
    anchors = [{"score": 0, "label": "No"}, {"score": 2, "label": "Yes", "text": "Clearly."}]
    criteria = [
        {"id": "a", "text": "A?", "anchors": anchors},
        {"id": "b", "text": "B.", "scale": {"worst": 1, "best": 6, "meaning": "agreement"}},
    ]
    [rated] = dataset(tmp_path, [case(7, labels={"b": {"score": 2.5}}, hidden={})], criteria).cases
    assert [each.levels for each in rated.criteria] == [
        {0: "No", 2: "Clearly."},
        {1: "Lowest agreement", 6: "Highest agreement"},
    ]
    assert rated.is_rated


async def test_a_model_sees_the_evidence_and_the_rule_and_nothing_that_gives_labels_away(tmp_path):
    own = [{**each, "name": "SECRET"} for each in CRITERIA]
    secrets = {"group": "SECRET", "tutor": "SECRET", "hidden": {"item": {"answer": "SECRET"}}}
    row = case("SECRET", "order", criteria=own, rule="Refunds take a week.", **secrets)
    assessor = ScriptedAssessor()
    await report_on(dataset(tmp_path, [row], []), assessor)
    [request] = assessor.requests
    assert "SECRET" not in request.model_dump_json()
    assert request.description == "Refunds take a week."


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"id": "a"}, 'the id "a" is used twice'),
        ({"labels": {"colour": {"state": "weak"}}}, '"colour" is not one of the criteria'),
        ({"labels": {"order": {"state": "good"}}}, "labels.order.state: Input should be"),
        ({"labels": {"order": {"state": "unassessed"}}}, "cannot be a label"),
        ({"labels": {"order": {}}}, 'needs a "state" or a "score"'),
        ({"labels": {"order": {"score": 1}}}, "needs levels, anchors or a scale"),
        ({"labels": {"order": {"state": "weak", "spans": [[0, 999]]}}}, "is not within the"),
        ({"evidence": [{"text": " "}]}, "every item is empty"),
        ({"evidence": [{"text": "\ud800"}]}, "surrogate"),
        ({"criteria": [{"id": "order"}]}, "criterion 1: text: Field required"),
        ({"criteria": CRITERIA * 2}, "is used twice"),
        ({"hidden": {"order": {"answer": "x", "also_answers": ["who"]}}}, '"who" is not one'),
    ],
)
def test_a_bad_case_is_refused_with_its_line(tmp_path, fields, problem):
    with pytest.raises(InputError, match=rf"cases\.jsonl:2: .*{problem}"):
        dataset(tmp_path, [case("a"), case("b") | fields])


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("cases.jsonl", b'\n{"id": ', r"cases\.jsonl:2: not valid JSON"),
        ("cases.jsonl", b"\n\n[]", r"cases\.jsonl:3: a case must be a JSON object"),
        ("cases.jsonl", b"\n\xff", r"cases\.jsonl:2: this is not UTF-8"),
        ("cases.jsonl", b"", "there are no cases"),
        ("criteria.json", b"[\n\n}", r"criteria\.json:3: not valid JSON"),
        ("criteria.json", b"{}", "criteria must be a list"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, name, content, problem):
    (write_set(tmp_path, [case("a")]) / name).write_bytes(content)
    with pytest.raises(InputError, match=problem):
        load_dataset(tmp_path)


def test_a_missing_set_names_the_shipped_ones(tmp_path):
    with pytest.raises(InputError, match="career-profiles, support-tickets"):
        load_dataset(tmp_path / "nowhere")
