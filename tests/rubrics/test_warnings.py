import pytest

from onrecord.rubrics.schema import Rubric
from onrecord.rubrics.warnings import warnings_for


def sound(id="a", **changes):
    levels = {1: "No order is named", 5: "The number is given"}
    text = f"The customer names order {id}."
    return {"id": id, "text": text, "question": "Which order?", "levels": levels, **changes}


def warned(*criteria, **settings):
    return warnings_for(Rubric(name="r", criteria=criteria or [sound(), sound("b")], **settings))


def test_a_sound_rubric_has_no_warnings():
    assert warned() == []


def test_a_rubric_that_never_asks_needs_no_questions():
    assert warned(sound(question=None), budget={"questions": 0}) == []


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"levels": {}}, "has no levels"),
        ({"levels": {}, "text": "The answer is good."}, 'is vague ("good")'),
        ({"levels": {}, "text": "Communication"}, "only a label"),
        ({"levels": {1: "Poor", 2: "Good"}}, "levels that are only labels"),
        ({"levels": {1: "It is there", 2: "it is there"}}, "two levels with the same text"),
        ({"question": None}, 'no question for "a"'),
        ({"question": None}, "ask by the label or the id"),
        (
            {"question": None, "id": "can_start_within_4", "text": "Can start within 4 weeks"},
            "ask by the text, which respondents then see without its figures",
        ),
        ({"levels": {}, "text": "Can start within 4 weeks"}, "has a limit (“within 4”)"),
        (
            {"levels": {}, "text": "Asks no more than £550", "value": {"type": "money"}},
            "“no more than £550”",
        ),
        ({"example": "A-17"}, "said only when a check fails"),
        ({"must_have": True}, "only in a screening"),
        ({"must_have": True, "value": {"type": "boolean"}}, "a no meets it"),
        ({"check": {"pattern": "x"}, "example": "x"}, "only passes or fails"),
        ({"value": {"type": "text", "pattern": "x"}}, "what form its pattern wants"),
        ({"required": False}, "no required criterion"),
    ],
)
def test_a_weak_criterion_is_named(changes, said):
    assert any(said in each for each in warned(sound(**changes)))


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"budget": {"questions": 1}}, "2 required criteria and budget.questions is 1"),
        ({"budget": {"model_calls": 3}}, "runs out before budget.questions"),
        ({"budget": {"model_calls": 1, "questions": 0}, "assessment": "isolated"}, "2 model calls"),
        ({"decision": {"pass": 0, "reject": 0}}, "no evidence can pass"),
        ({"translations": {"de": {"criteria": {"a": {"question": "Welche?"}}}}}, 'for "b", so'),
        ({"variants": [{"id": "v", "when": "It is so."}]}, "only one variant"),
    ],
)
def test_settings_that_defeat_the_rubric_are_named(settings, said):
    (warning,) = warned(**settings)
    assert said in warning


def test_too_many_criteria_are_counted():
    (warning,) = warned(*(sound(f"c{n}") for n in range(16)), budget={"questions": 20})
    assert "16 criteria, too many" in warning


@pytest.mark.parametrize("limit", ["3 yrs", "6 mos", "2 wks", "1 hr"])
def test_a_limit_that_code_works_out_needs_no_warning(limit):
    value = {"type": "duration", "min": limit}
    assert warned(sound(text=f"Has at least {limit}.", levels={}, value=value), sound("b")) == []
