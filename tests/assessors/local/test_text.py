"""The parts that need no model: sentences, hypotheses and languages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.assessors.local import languages
from onrecord.assessors.local.hypotheses import statement
from onrecord.assessors.local.sentences import split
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


def test_what_may_not_be_quoted_is_left_out():
    mail = document("Subject: Order 4417\nIt came broken.").model_copy(
        update={"context": ((0, 19),)}
    )
    assert [each.text for each in split([mail])] == ["It came broken."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Are you a veteran?", "I am a veteran."),
        ("Did your costs go up?", "My costs did go up."),
        ("When did it start?", 'The person answers the question "When did it start?"'),
        ("Do not share keys", "Do not share keys"),
    ],
)
def test_a_criterion_becomes_a_statement(text, expected):
    assert statement(text) == expected


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Der Drucker geht seit gestern nicht mehr.", "de"),
        ("No puedo entrar en mi cuenta", "es"),
        ("Je n'ai pas reçu ma commande", "fr"),
        ("Não consigo abrir o aplicativo", "pt"),
        ("Non riesco ad aprire il programma", "it"),
        ("Maria da Silva Santos", None),
        ("Müller GmbH, München", None),
        ("no comment", None),
    ],
)
def test_a_language_is_recognised_but_not_from_a_name(text, language):
    assert languages.written_in(text) == language
