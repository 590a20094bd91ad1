from string import Formatter
from typing import get_args

import pytest

from onrecord.languages import catalogues
from onrecord.policy.conversation import CueKind
from onrecord.policy.v2.phrases import PHRASES


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_every_cue_has_words():
    assert set(get_args(CueKind)) - set(PHRASES) == {"help", "why", "faq", "closing"}


@pytest.mark.parametrize("language", ["de", "es", "fr", "pt"])
def test_every_phrase_is_translated_with_its_fields(language):
    catalogue = catalogues("onrecord.policy.v2")[language]
    translated = {phrase: catalogue.gettext(phrase) for phrase in PHRASES.values()}
    assert {phrase for phrase, text in translated.items() if text == phrase} <= {"No"}
    assert [phrase for phrase, text in translated.items() if fields(text) != fields(phrase)] == []
