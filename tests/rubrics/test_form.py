"""The form, with no page: what goes in comes out, and a problem is told where it is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.errors import InputError
from onrecord.rubrics.form import display
from onrecord.rubrics.form.changes import Change, changes
from onrecord.rubrics.form.controls import CONTROLS
from onrecord.rubrics.form.entries import Entry
from onrecord.rubrics.form.problems import plain_warnings
from onrecord.rubrics.form.reading import read
from onrecord.rubrics.loading import dump_rubric, load_rubric, parse_rubric, shipped_source
from onrecord.rubrics.rewriting import rewritten
from onrecord.rubrics.schema import Rubric
from tests.support.cases import rubric
from tests.support.rubrics import examples, rubrics

NIGHTS = {"id": "nights", "label": "Nights", "value": {"type": "boolean"}}
WHICH = {"id": "which", "if": {"nights": True}}


def edited(original, *, of=0, **typed):
    """Types into the rubric, or with `of` into its nth criterion. `__` stands for a dot."""
    form = Entry.of(original)
    entry = form.criteria[of - 1] if of else form
    entry.typed |= {path.replace("__", "."): text for path, text in typed.items()}
    return form, entry


@examples(25)
@given(rubrics(st.sampled_from(["no", "007", "Ward 4: nights # 2", "é"])))
def test_a_rubric_that_is_typed_again_is_the_same(original):
    """A space after each text makes the form read it, and not keep what it began as."""
    form = Entry.of(original)
    for entry in form.walk():
        for path, control in CONTROLS[entry.part].items():
            is_typed = control.kind.widget in ("line", "number", "text")
            entry.typed[path] += " " * (is_typed and entry.typed[path] != "90m")
    assert read(form).rubric == original


def test_a_label_and_a_sentence_make_a_rubric():
    form = Entry.blank()
    form.typed["title"] = "Ward nurse’s application"
    form.rearrange("add-criterion", form.key)
    form.rearrange("add-criterion", form.key)  # Left empty.
    for each in form.parts[:2]:
        each.typed |= {"label": "Night shifts", "text": "They can work nights."}
    made = read(form).rubric
    assert (made.name, [each.id for each in made.criteria]) == (
        "ward-nurses-application",
        ["night_shifts", "night_shifts_2"],
    )


@pytest.mark.parametrize(
    ("of", "typed", "where", "said"),
    [
        (1, {"text": " "}, "text", "Say what a good answer shows"),
        (1, {"weight": "0"}, "weight", "above 0"),
        (1, {"weight": "30%"}, "weight", "plain number"),
        (1, {"weight": "1,500"}, "weight", "two ways"),
        (1, {"bar": "3"}, "bar", "Describe the levels first"),
        (1, {"label": "x" * 201}, "label", "200 characters"),
        (1, {"id": "which"}, "id", "Another criterion"),
        (1, {"id": "Two words"}, "id", "as in two-words"),
        (2, {"value__type": "choice", "value__options": "Day"}, "value.options", "two or more"),
        (2, {"value__type": "duration", "value__min": "6m"}, "value.min", "6 months"),
        (2, {"value__type": "money", "value__max": "38.000 €"}, "value.max", "plain number"),
        (2, {"value__type": "date", "value__max": "4 weeks"}, "value.max", "today + 4 weeks"),
        (2, {"value__type": "integer", "value__min": "5", "value__max": "2"}, "value.min", "more"),
        (2, {"value__type": "money", "value__currency": "£"}, "value.currency", "GBP"),
        (0, {"name": "Ward nurse"}, "name", "as in ward-nurse"),
        (0, {"name": ""}, "title", "Give the rubric a title"),
        (0, {"decision__pass": "70"}, "decision.reject", "both"),
        (0, {"decision__pass": "0.7", "decision__reject": "40"}, "decision.pass", "70% or 0.7%"),
        (0, {"decision__pass": "40", "decision__reject": "70"}, "decision.reject", "above"),
        (0, {"budget__time": "3"}, "budget.time", "such as 3 days"),
        (0, {"budget__questions": "2000"}, "budget.questions", "at most 1,000"),
        (0, {"hours__open": "Sat 10:00-14:00"}, "hours.zone", "Choose the time zone"),
        (0, {"hours__zone": "UTC", "hours__open": "whenever"}, "hours.open", "not a day"),
        (0, {"hours__zone": "UTC", "hours__holidays": "Narnia"}, "hours.holidays", "Narnia"),
        (0, {"closing": "Bye.", "closing__escalated": "We will call."}, "closing", "either"),
    ],
)
def test_a_problem_is_told_beside_its_field(of, typed, where, said):
    form, entry = edited(rubric(NIGHTS, WHICH), of=of, **typed)
    reading = read(form)
    assert reading.rubric is None and said in reading.problems[entry.field(where)]


def test_the_rubric_and_its_criteria_are_complained_of_together():
    form, criterion = edited(rubric(), of=2, text="")
    form.typed["locale"] = "British"
    assert read(form).problems.keys() == {criterion.field("text"), "rubric.locale"}


def test_no_level_is_dropped_for_having_anothers_number():
    form = Entry.of(rubric({"id": "a", "levels": {1: "None", 2: "Some", 3: "All"}}))
    (last := form.criteria[0].parts[2]).typed["level"] = "2"
    assert read(form).problems == {last.field("level"): "There is already a level 2."}


@pytest.mark.parametrize(
    ("typed", "given", "limit", "currency"),
    [
        ("£550", "", "550", "GBP"),
        ("£38,000.50", "gbp", "38000.50", "GBP"),
        ("550 EUR", "", "550", "EUR"),
        ("$550", "CAD", "550", "CAD"),
        ("550", "", "550", None),
    ],
)
def test_a_limit_on_money_may_name_its_currency(typed, given, limit, currency):
    original = rubric({"id": "rate", "value": {"type": "money"}})
    form, _ = edited(original, of=1, value__max=typed, value__currency=given)
    spec = read(form).rubric.criteria[0].value
    assert (spec.max, spec.currency) == (limit, currency)


def test_a_limit_in_another_currency_is_refused():
    original = rubric({"id": "rate", "value": {"type": "money", "currency": "EUR"}})
    (problem,) = read(edited(original, of=1, value__max="£550")[0]).problems.values()
    assert "an amount in EUR" in problem


def test_a_limit_that_is_out_of_sight_is_not_applied():
    original = rubric({"id": "years", "value": {"type": "integer", "min": 2}})
    assert read(edited(original, of=1, value__type="")[0]).rubric.criteria[0].value is None


def test_conditions_and_translations_follow_a_criterion():
    german = {"de": {"criteria": {"nights": {"question": "Nachts?"}}}}
    form, nights = edited(rubric(NIGHTS, WHICH, translations=german), of=1, id="late")
    made = read(form).rubric
    assert made.criteria[1].applies_if == {"late": ("true",)}
    assert made.translations["de"].criteria["late"].question == "Nachts?"

    condition = form.criteria[1].field("if")
    nights.typed["value.type"] = ""
    assert "no such answer" in read(form).problems[condition]
    form.rearrange("remove", nights.key)
    assert "is gone" in read(form).problems[condition]


def test_a_translated_option_stays_with_its_own():
    shift = {"id": "shift", "value": {"type": "choice", "options": ["Day", "Night"]}}
    german = {"de": {"criteria": {"shift": {"options": ["Tag", "Nacht"]}}}}
    form, _ = edited(rubric(shift, translations=german), of=1, value__options="Late\nNight\nDay")
    assert read(form).rubric.translations["de"].criteria["shift"].options == (
        "Late",
        "Nacht",
        "Tag",
    )


def test_a_stray_space_drops_no_closing_words():
    original = rubric(closing={"escalated": "We will call."})
    assert read(edited(original, closing=" ")[0]).rubric == original


def test_examples_follow_a_criterion_or_can_be_dropped():
    example = {"name": "Yes", "replies": {"nights": "Yes"}, "expect": {"values": {"nights": True}}}
    form, _ = edited(rubric(NIGHTS, examples=[example]), of=1, id="late")
    (kept,) = read(form).rubric.examples
    assert (kept.replies, kept.expect.values) == ({"late": "Yes"}, {"late": True})
    form.typed["examples"] = ""
    assert read(form).rubric.examples == ()


def test_an_id_that_an_action_uses_cannot_be_changed_from_under_it():
    call = {"id": "b", "actions": {"weak": [{"tool": "t", "arguments": {"q": "{nights}"}}]}}
    form, nights = edited(rubric(NIGHTS, call), of=1, id="late")
    assert "An action uses" in read(form).problems[nights.field("id")]


def test_entries_move_past_those_that_were_removed_and_can_be_put_back():
    form = Entry.of(rubric("a", "b", "c"))
    a, b, c = form.criteria
    for action, entry in (("remove", b), ("up", c), ("up", c), ("restore", b), ("down", a)):
        form.rearrange(action, entry.key)
    assert [each.id for each in read(form).rubric.criteria] == ["c", "b", "a"]


def test_a_share_is_a_range_where_variants_differ():
    variants = [
        {"id": "new", "when": "New.", "criteria": [{"id": "x", "text": "X.", "weight": 3}]},
        {"id": "old", "when": "Old."},
    ]
    form = Entry.of(rubric("a", {"id": "b", "scored": False}, variants=variants))
    a, _, x = form.criteria
    assert display.shares(form) == {a.key: (0.25, 1), x.key: (0.75, 0.75)}


@pytest.mark.parametrize(
    "outline", ["", "[]", '{"part": "faq"}', '{"part": "rubric", "began": {"retention": 5}}']
)
def test_a_damaged_form_is_refused(outline):
    with pytest.raises(InputError, match="damaged"):
        Entry.posted(outline, {})


def test_comments_outlast_an_edit_in_the_form():
    source = shipped_source("candidate-screening").replace("weight: 2.5", "weight: 2.5  # Agreed.")
    original = parse_rubric(source)
    assert rewritten(source, original) == source

    form, _ = edited(original, of=1, weight="4")
    text = rewritten(source, read(form).rubric)
    assert text.startswith("# Screens a software") and "weight: 2.5  # Agreed." in text
    form.rearrange("remove", form.criteria[1].key)
    form.rearrange("up", form.criteria[2].key)
    text = rewritten(source, changed := read(form).rubric)
    assert parse_rubric(text) == changed and text.endswith("changed or gone:\n# Agreed.\n")


def test_an_alias_is_not_changed_along_with_what_it_stands_for():
    source = "name: r\ncriteria:\n- {id: a, text: A, levels: &l {1: x, 2: y}}\n"
    source += "- {id: b, text: B, levels: *l}\n"
    form = Entry.of(parse_rubric(source))
    form.criteria[0].parts[0].typed["text"] = "z"
    assert parse_rubric(rewritten(source, read(form).rubric)).criteria[1].levels[1] == "x"


@examples(8)
@given(rubrics(), rubrics())
def test_any_rubric_can_be_written_over_any_other(old, new):
    assert parse_rubric(rewritten(f"# Mine.\n{dump_rubric(old)}", new)) == new


def test_an_accent_after_an_escape_survives_dumping():
    original = rubric(title="a\x85\u0301")
    assert parse_rubric(dump_rubric(original)) == original


def test_changes_are_told_by_label():
    old = load_rubric("candidate-screening")
    form, _ = edited(old, of=1, need="optional")
    form.typed["decision.pass"] = "75"
    form.rearrange("remove", form.criteria[1].key)
    assert changes(old, read(form).rubric) == [
        Change(("Pass from",), "60%", "75%"),
        Change(("Coding", "How much it is needed"), "Must-have", "Optional"),
        Change(("Design",), old.criteria[1].text, ""),
    ]
    assert changes(old, old) == []


def test_warnings_name_labels_and_not_ids_or_keys():
    vague = {"id": "fit", "label": "Manner", "text": "It is good.", "question": None}
    said = " ".join(plain_warnings(rubric(vague, "good", budget={"questions": 1})))
    assert '“Manner” is vague ("good")' in said and "no question for “Manner”" in said
    assert "“Most questions in all” is 1" in said and "budget." not in said


def test_dropping_the_hours_does_not_look_like_changing_them():
    plain = {"name": "r", "criteria": [{"id": "a", "text": "It is there."}]}
    hours = {"hours": {"zone": "UTC", "open": "Sat 10:00-14:00"}}
    found = changes(Rubric.model_validate(plain | hours), Rubric.model_validate(plain))
    assert [(e.old, e.new) for e in found if e.where == ("Open",)] == [("Sat 10:00-14:00", "")]
