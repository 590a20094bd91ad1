import json
import random
import re
from collections import defaultdict
from importlib.resources import files

import pytest

from onrecord.rubrics.loading import load_rubric
from onrecord.rubrics.schema import Criterion, State

OPEN = {"not_observed", "weak"}
SCORED = {"weak", "sufficient", "negative"}


class LabelledSet:
    def __init__(self, name, rubric, least):
        self.folder = files("onrecord") / "evals" / "sets" / name
        self.rubric = load_rubric(rubric)
        self.least = least
        self.entries = json.loads(self.read("criteria.json"))
        self.criteria = {each["id"]: Criterion.model_validate(each) for each in self.entries}
        self.cases = [json.loads(line) for line in self.read("cases.jsonl").splitlines()]

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def each(self, field):
        for case in self.cases:
            for id, entry in case[field].items():
                yield case, self.criteria[id], entry

    def signal_met(self, case):
        met = (id for id, label in case["labels"].items() if label["state"] == "sufficient")
        return next((id for id in met if not self.criteria[id].scored), None)


@pytest.fixture(
    scope="module",
    params=[
        ("career-profiles", "career-profile", 60),
        ("support-tickets", "support-escalation", 40),
    ],
    ids=lambda param: param[0],
)
def labelled(request):
    return LabelledSet(*request.param)


def test_there_are_enough_distinct_cases(labelled):
    ids = {case["id"] for case in labelled.cases}
    texts = {case["evidence"][0]["text"] for case in labelled.cases}
    assert len(ids) == len(texts) == len(labelled.cases) >= labelled.least


def test_the_held_out_third_is_the_seeded_draw(labelled):
    groups = defaultdict(list)
    for case in labelled.cases:
        groups[case.get("variant") or labelled.signal_met(case)].append(case["id"])
    drawn = {
        id
        for ids in groups.values()
        for id in random.Random(1).sample(sorted(ids), round(len(ids) / 3))
    }
    assert len(drawn) >= len(labelled.cases) / 3
    for case in labelled.cases:
        assert case["split"] == ("heldout" if case["id"] in drawn else "tuning"), case["id"]


def test_each_case_labels_the_criteria_that_the_shipped_rubric_applies(labelled):
    for case in labelled.cases:
        shipped = {each.id for each in labelled.rubric.criteria_for(case.get("variant"))}
        entries = case.get("criteria", labelled.entries)
        assert set(case["labels"]) == {each["id"] for each in entries} == shipped, case["id"]
        assert all(each in labelled.entries for each in entries), case["id"]


def test_the_criteria_are_the_shipped_rubrics_own(labelled):
    rubric = labelled.rubric
    shipped = (*rubric.criteria, *(c for variant in rubric.variants for c in variant.criteria))
    for_people = dict.fromkeys(("label", "help", "why", "example"))
    assert labelled.criteria == {each.id: each.model_copy(update=for_people) for each in shipped}


def test_every_observed_label_marks_whole_words_of_the_evidence(labelled):
    for case, criterion, label in labelled.each("labels"):
        where = case["id"], criterion.id
        (item,) = case["evidence"]
        text = item["text"]
        assert bool(label["spans"]) == (label["state"] != "not_observed"), where
        for start, end in label["spans"]:
            assert 0 <= start < end <= len(text), where
            assert text[start:end] == text[start:end].strip(), where
            assert not text[start - 1 : start].isalnum(), where
            assert not text[end : end + 1].isalnum(), where


@pytest.mark.parametrize("field", ["labels", "hidden"])
def test_scores_agree_with_states_and_bars(labelled, field):
    for case, criterion, entry in labelled.each(field):
        where = case["id"], criterion.id
        if criterion.levels and entry["state"] in SCORED:
            assert entry["score"] in criterion.levels, where
            meets = entry["score"] >= criterion.sufficient_at
            assert meets == (entry["state"] == "sufficient"), where
        else:
            assert "score" not in entry, where


@pytest.mark.parametrize("field", ["labels", "hidden"])
def test_every_state_that_evidence_can_have_occurs(labelled, field):
    states = {entry["state"] for _, _, entry in labelled.each(field)}
    assert states == set(State) - {State.UNASSESSED}


def test_exactly_the_open_criteria_have_replies(labelled):
    for case in labelled.cases:
        askable = {
            id
            for id, label in case["labels"].items()
            if label["state"] in OPEN and labelled.criteria[id].scored
        }
        assert set(case["hidden"]) == askable, case["id"]
        assert case["key_gap"] in askable, case["id"]
        assert labelled.criteria[case["key_gap"]].required, case["id"]


def test_a_reply_only_adds_to_what_is_known(labelled):
    for case, criterion, reply in labelled.each("hidden"):
        where = case["id"], criterion.id
        assert reply["answer"].strip(), where
        if case["labels"][criterion.id]["state"] == "weak":
            assert reply["state"] != "not_observed", where
        for other in reply["also_answers"]:
            assert other != criterion.id, where
            assert case["hidden"][other]["state"] not in OPEN, where


def test_the_source_says_what_the_set_is(labelled):
    source = labelled.read("SOURCE.md")
    assert "fictional" in source
    assert "model-labelled" in source
    assert f"\n{len(labelled.cases)} incomplete" in source
    assert set(labelled.cases[0]) <= set(re.findall(r"^\| `(\w+)`", source, re.MULTILINE))
