from string import Formatter
from typing import get_args

import pytest

from onrecord.languages import catalogues
from onrecord.policy.conversation import CueKind
from onrecord.policy.v2.phrases import PHRASES
from tests.support.cases import rubric
from tests.support.simulation import Simulation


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


@pytest.mark.parametrize(
    ("language", "deadline"),
    [
        ("de", "bis 15. Januar 2030 um 00:00 UTC"),
        ("es", "hasta el 15 de enero de 2030, 00:00 UTC"),
        ("fr", "jusqu'au 15 janvier 2030 à 00:00 UTC"),
        ("pt", "até 15 de janeiro de 2030, 00:00 UTC"),
    ],
)
def test_a_deadline_is_written_as_people_write_it(language, deadline):
    run = Simulation(rubric({"id": "order"}), language=language).answer("!defers: Later.")
    assert deadline in run.case.say
    months = catalogues("onrecord.policy.v2")[language].gettext(PHRASES["months"])
    assert len(set(months.split())) == 12
