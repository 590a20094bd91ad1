import re
from datetime import UTC, datetime, timedelta
from importlib.resources import files

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from onrecord.cases.own_words import offered, own_words
from onrecord.languages import catalogues

TRANSLATED = ["de", "es", "fr", "pt"]


@pytest.fixture(scope="module")
def used():
    sources = [
        ("web/templates/base.html", "jinja2"),
        ("web/templates/respondent/*.html", "jinja2"),
        ("activities/ticket_notices.py", "python"),
        ("cli/conversation.py", "python"),
        ("activities/notices.py", "python"),
        ("cases/mail_wording.py", "python"),
    ]
    options = {"**.html": {"silent": "false"}}
    return {each[2] for each in extract_from_dir(str(files("onrecord")), sources, options)}


def test_pages_and_the_policy_have_the_same_languages():
    assert set(offered()) == set(catalogues("onrecord.policy.v2")) == {"en", *TRANSLATED}


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_phrase_is_translated_with_its_fields_and_none_is_left_over(language, used):
    with (files("onrecord.cases") / "locale" / f"{language}.po").open("rb") as file:
        catalogue = read_po(file)
    translated = {each.id: each.string for each in catalogue if each.id and each.string}
    assert set(translated) == used
    assert "Model-translated" in catalogue.header_comment
    for phrase, text in translated.items():
        assert set(re.findall(r"%\S{0,20}?\)s|%", text)) == set(re.findall(r"%\(\w+\)s", phrase))
        assert not set(text) & set('<>&"'), "Pages do not escape the product's own words."


def test_dates_and_spans_are_in_the_language_and_a_span_is_never_rounded_up():
    german, day = own_words("de"), datetime(2031, 5, 3, tzinfo=UTC)
    assert (german.day(day), own_words("ja").day(day)) == ("3. Mai 2031", "3 May 2031")
    assert german.span(timedelta(days=1000)) == "2 Jahre"
