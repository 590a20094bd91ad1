from datetime import timedelta

import pytest

from onrecord.errors import RubricError
from onrecord.rubrics.loading import load_rubric, parse_rubric
from onrecord.rubrics.schema import CallTool, SendMessage

HEAD = "name: refund\ncriteria:\n  - id: impact\n    text: It says what changed.\n"


def criterion(*lines):
    """A rubric in which the first of these lines is line 5."""
    return HEAD + "".join(f"    {line}\n" for line in lines)


def problems(text, name="rubric.yaml"):
    with pytest.raises(RubricError) as caught:
        parse_rubric(text, name)
    return str(caught.value).splitlines()


def test_an_error_gives_file_line_and_remedy():
    assert problems(criterion("weight: -1")) == [
        'rubric.yaml:5: criterion "impact" has weight -1; weights must be positive'
    ]


def test_every_problem_is_reported_at_once():
    text = criterion("question: Why: and how?", "wieght: 2", "required: maybe") + (
        "  - id: impact\n    txt: Again.\nbudget: {time: 3}\n"
    )
    assert [line.split(":")[1] for line in problems(text)] == ["5", "6", "7", "8", "9", "10"]


@pytest.mark.parametrize("word", ["no", "Yes", "off", "null", "1.10", "007", "12:30", "2026-01-02"])
def test_bare_words_stay_as_typed_where_text_is_meant(word):
    text = f"name: a\ncriteria:\n- id: a\n  text: {word}\n  levels:\n    0: {word}\n    1: b\n"
    (read,) = parse_rubric(text).criteria
    assert read.text == read.levels[0] == word


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("required: no", "required", False),
        ("Must-Have: YES", "must_have", True),
        ("weight: 2,5", "weight", 2.5),
        ("weight: 0,125", "weight", 0.125),
        ("weight: 7 %", "weight", 0.07),
        ("weight: 2 # twice the rest", "weight", 2),
        ("question: no", "question", "no"),
        ("question: null", "question", None),
        ("question: Why? # short", "question", "Why?"),
        ("question: Do you know C#  # short", "question", "Do you know C#"),
        ('question: "Is it order #12"', "question", "Is it order #12"),
        ("accept: Weak, DECLINED", "accept", ("weak", "declined")),
        ("actions: {Not Observed: Escalate}", "actions", {"not_observed": ("escalate",)}),
        ("actions: {weak: {message: no}}", "actions", {"weak": (SendMessage(message="no"),)}),
        (
            "actions: {weak: {tool: t, arguments: {Land: NO, n: 3, id: 007, dry: true}}}",
            "actions",
            {
                "weak": (
                    CallTool(tool="t", arguments={"Land": "NO", "n": 3, "id": "007", "dry": True}),
                )
            },
        ),
    ],
)
def test_values_are_read_as_their_author_meant(line, field, value):
    assert getattr(parse_rubric(criterion(line)).criteria[0], field) == value


def test_settings_take_percentages_separators_and_any_case():
    rubric = parse_rubric(
        HEAD + "Decision: {PASS: 70%, reject: '0,4'}\nrecord: Light\n"
        "budget:\n  tokens: 200,000\n  time: 1,5 days\n"
    )
    assert (rubric.decision.passing, rubric.decision.reject, rubric.record) == (0.7, 0.4, "light")
    assert (rubric.budget.tokens, rubric.budget.time) == (200_000, timedelta(hours=36))


def test_anchors_and_merges_are_followed():
    text = "name: a\ncriteria:\n- &a {id: a, text: A, weight: 2}\n- {<<: *a, id: b}\n"
    assert [(each.id, each.weight) for each in parse_rubric(text).criteria] == [("a", 2), ("b", 2)]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("wieght: 2", 'did you mean "weight"?'),
        ("questions: 2", 'belongs under "budget"'),
        ("Text: Again.", "twice, here and on line 4"),
        ("weight:", "is empty"),
        ("weight:2", "a space is missing"),
        ("weight: 1,234", "write 1234 or 1.2340"),
        ("weight: .nan", "write a number"),
        ("question: Is it order #12?", 'drops "#12?" as a comment'),
        ("question: Give the order # and date", "as a comment"),
        ("question: #1 reason?", "as a comment"),
        ("question: Think: why?", "contains a colon"),
        ("question: “Think: why?”", "curly ones do not count"),
        ("question: “Why?”", "curly quotes"),
        ('question: "Why" did you?', "do not enclose the whole text"),
        ("question: 'What's new?'", "do not enclose the whole text"),
        ('question: "Why?', "quote"),
        ("question: [Optional] Why?", 'starts with "["'),
        ("question: *Why* not?", 'starts with "*"'),
        ("question: !important Why?", "loses a word"),
        ("question: &c and so on", "would be left out"),
        ("question:\xa0Why?", "non-breaking"),
        ("\tweight: 2", "tab"),
        ("levels: {1: Vague, or absent, 5: Clear}", "a comma ends the text"),
        ("levels: {1: a, 01: b}", "twice"),
        ("levels: {low: a, 2: b}", "whole number"),
        ("levels: [Bad, Good]", '"1: Not shown"'),
        ("levels: {1: Bad}", "a worst and a best"),
        ("bar: 3", "needs levels"),
        ("accept: [sufficient]", "one of weak, unavailable, declined"),
        ("actions: {weak: escalte}", 'did you mean "escalate"?'),
        ("actions: {declined: ask}", "cannot follow declined"),
        ("actions: {weak: {tol: t}}", 'did you mean "tool"?'),
        ("actions: {weak: {tool: t, arguments: {a: {order}}}}", 'write "{order}"'),
        ("actions: {weak: {tool: t, arguments: {v: 1.10}}}", '1.1 for a number or "1.10"'),
        ("check: {pattern: '(a'}", "not a valid regular expression"),
        ("check: {pattern: '(a{9999}){9999}'}", "repeats something"),
        (r'check: {pattern: "\bORD"}', "backspace"),
        ("check: {schema: {$ref: 'other.json'}}", "part of this schema"),
        ("check: {}", "either a pattern or a schema"),
    ],
)
def test_a_slip_gets_one_plain_message_at_its_line(line, said):
    (message,) = problems(criterion(line))
    assert message.startswith("rubric.yaml:5: ") and said in message


def test_a_bad_json_schema_is_reported_at_the_line_inside_it():
    text = criterion("check:", "  schema:", "    properties:", "      total: {type: numbr}")
    (message,) = problems(text)
    assert message.startswith("rubric.yaml:8: ") and "numbr" in message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("# nothing yet\n", "the file is empty"),
        ("Some prose.", "this is not a rubric"),
        ("name: a\n", "between 1 and 200 criteria"),
        (HEAD.replace("impact", "Team impact"), 'as in "team-impact"'),
        (HEAD + "decision: {pass: 70, reject: 0.4}", "such as 70%"),
        (HEAD + "default_variant: x", "not one of the variants"),
        (HEAD + "---\n" + HEAD, "a second document"),
        (criterion("weight: 30%") + "  - {id: b, text: B, weight: 2}", "for all or for none"),
        (criterion("weight: 30%") + "  - {id: b, text: B}", "has no weight"),
        (criterion("check:", r'  pattern: "\d+"'), "use single quotes"),
        ("name: " + "[" * 100, "nested"),
        pytest.param("#" * 1_000_001, "over the limit of 1 MB", id="huge"),
    ],
)
def test_a_file_that_is_wrong_as_a_whole_says_why(text, said):
    (message,) = problems(text)
    assert said in message


def test_an_alias_bomb_is_refused_before_it_expands():
    lines = [f"k{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(30)]
    (message,) = problems("\n".join(["k0: &a0 [x]", *lines]))
    assert "with any aliases written out" in message


def test_a_message_cannot_carry_control_characters_to_a_terminal():
    (message,) = problems(criterion(r'weight: "\e[2J\n"'))
    assert message.isprintable()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"name": "a",\n"name": "b", "criteria": [{"id": "a", "text": "A"}]}', "twice"),
        ('{"name": "a", "criteria":\n[{"id": "a", "text": "A"},]}', "no comma after the last"),
        ('{"name": "a", "criteria":\n[{"id": "a", "text": null}]}', "fill it in"),
        ('{"name": "a", "criteria":\n[{"id": "a", "text": "\\ud800"}]}', "broken character"),
    ],
)
def test_json_problems_have_lines_too(text, said):
    (message,) = problems(text, "r.json")
    assert message.startswith("r.json:2: ") and said in message


def test_an_unknown_name_gets_a_suggestion(tmp_path):
    with pytest.raises(RubricError, match='did you mean "career-profile"'):
        load_rubric("carreer_profile")
    (tmp_path / "refund.yml").write_text(HEAD)
    with pytest.raises(RubricError, match=r'did you mean ".*refund\.yml"'):
        load_rubric(tmp_path / "refund.yaml")
    with pytest.raises(RubricError, match="cannot be opened"):
        load_rubric(tmp_path)
