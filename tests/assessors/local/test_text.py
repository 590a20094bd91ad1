"""The parts that need no model: sentences, hypotheses, exact checks and cues."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.assessors.local import cues, shapes
from onrecord.assessors.local.hypotheses import hypotheses
from onrecord.assessors.local.sentences import split
from onrecord.rubrics.schema import Criterion
from tests.support.reading import document

PIECES = ["\n", "\r\n", " ", ". ", ":", "- ", "(a) ", "word", "No", "3.5", "é", "。", "x" * 350]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text())
def test_sentences_are_exact_short_spans_in_order(text):
    end = 0
    for sentence in split([document(text, start=50)]):
        start = sentence.start - 50
        assert start >= end
        assert text[start : start + len(sentence.text)] == sentence.text
        assert 0 < len(sentence.text) <= 600
        end = start + len(sentence.text)


@pytest.mark.parametrize(
    ("text", "premises"),
    [
        (
            "Dr. Okafor joined Acme Inc. in May. It grew 3.5%.",
            ["Dr. Okafor joined Acme Inc. in May.", "It grew 3.5%."],
        ),
        ("hi\nmy app is broken", ["hi", "my app is broken"]),
        ("# Skills\n- Python\n- SQL", ["Skills", "Python", "SQL"]),
        (
            "Tenants may not:\n(a) smoke;\n(b) keep pets.\nRent is due monthly.",
            [
                "Tenants may not:",
                "Tenants may not: smoke;",
                "Tenants may not: keep pets.",
                "Rent is due monthly.",
            ],
        ),
        (
            "Led the redesign of the retry service, which cut duplicate card charges\nby a third.",
            ["Led the redesign of the retry service, which cut duplicate card charges by a third."],
        ),
    ],
)
def test_each_sentence_is_read_with_the_words_it_continues(text, premises):
    assert [each.premise for each in split([document(text)])] == premises


@pytest.mark.parametrize(
    ("text", "statement", "opposite"),
    [
        ("Are you a veteran?", "I am a veteran.", "I am not a veteran."),
        ("Did your costs go up?", "My costs did go up.", "My costs did not go up."),
        ("Tenants shall not smoke.", None, "Tenants may smoke."),
        ("The buyer has a receipt.", None, "The buyer does not have a receipt."),
        ("The buyer has tried a fix.", None, "The buyer has not tried a fix."),
        (
            "Staff wrote code that is fast.",
            None,
            "It is not true that staff wrote code that is fast.",
        ),
    ],
)
def test_a_criterion_becomes_a_statement_and_its_opposite(text, statement, opposite):
    made = hypotheses(Criterion(id="it", text=text))
    assert (made.statement, made.opposite, made.telling) == (statement or text, opposite, False)


@pytest.mark.parametrize(
    ("text", "meets", "fails"),
    [
        ("The customer gives their order number.", "It is A-1042", "the blue one"),
        ("The customer gives an email address.", "dana@example.com", "email me"),
        ("The customer says when it started.", "last Tuesday", "it keeps crashing"),
        ("When did it start?", "on 3 May", "it may crash"),
        ("The person says how many people they led.", "a dozen", "a big team"),
        ("The customer quotes an error message.", 'I get "Access denied"', "there's an error"),
    ],
)
def test_a_criterion_that_asks_for_a_form_needs_that_form(text, meets, fails):
    made = hypotheses(Criterion(id="it", text=text))
    shape = shapes.expected(made.statement)
    assert made.telling
    assert shape.search(meets)
    assert not shape.search(fails)


@pytest.mark.parametrize(
    "text",
    [
        "The customer gives their name or account number.",
        "The customer gives a phone number or postal address.",
        "The customer describes what happens when they log in.",
        "The person says how they keep up to date.",
    ],
)
def test_a_criterion_that_words_alone_can_meet_needs_no_form(text):
    assert shapes.expected(text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't know", ("unavailable", [])),
        ("Nobody tracked the churn", ("unavailable", ["churn"])),
        ("I'm not willing to share my salary", ("declined", ["salary"])),
        ("No", None),
        ("We measured it every week", None),
    ],
)
def test_an_absence_names_what_it_is_about(text, expected):
    found = cues.absence(text)
    assert (found and (found.state, found.topic)) == expected


@pytest.mark.parametrize(
    ("text", "naming"),
    [
        ("The claimant gives their policy number.", True),
        ("The employee says which laptop they have.", True),
        ("The claimant gives a description of the damage.", False),
        ("The patient explains why they need an appointment.", False),
        ("The reply gives a correct solution.", False),
    ],
)
def test_a_name_or_a_number_is_told_from_a_description(text, naming):
    assert hypotheses(Criterion(id="c", text=text)).naming is naming
