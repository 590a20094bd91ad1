"""What checks find under policy 1. Replay runs them on old records, so none of this may change.

To change a check, raise `POLICY_VERSION` and keep this behaviour for cases that began before.
"""

import hashlib

import pytest

from onrecord.policy.v1 import refusals
from onrecord.policy.v1.checks import TOO_SLOW, run_checks
from onrecord.rubrics.schema import Criterion
from tests.support.reading import answer

NUMBER = {"pattern": r"(?i)order #?(?P<quote>\d{4})"}
FIELDS = {"tls": {"const": True}, "port": {"type": "integer"}, "host": {"pattern": r"\.test$"}}
LOOSE = {"schema": {"properties": FIELDS}}
CLOSED = {"schema": {"properties": FIELDS, "required": ["tls"], "additionalProperties": False}}
EITHER = {"schema": {"anyOf": [LOOSE["schema"], {"required": ["vpn"]}]}}
LIST = {"schema": {"type": "array", "items": {"type": "integer"}}}


@pytest.mark.parametrize(
    ("check", "text", "found"),
    [
        (NUMBER, "Order #4417, or order 9000", ["sufficient", "4417"]),
        ({"pattern": "(?=.*lamp)"}, "A lamp.", ["sufficient", "A lamp."]),
        ({"pattern": "✓"}, "Paid ✓", ["sufficient", "Paid ✓"]),
        ({"pattern": "x*"}, "A lamp.", ["not_observed"]),
        (NUMBER, "Sorry, I don’t know.", ["unavailable", "Sorry, I don’t know."]),
        (NUMBER, "I would rather not say", ["declined", "I would rather not say"]),
        (NUMBER, "I don't know yet", ["not_observed"]),
        (NUMBER, "Pass.", ["not_observed"]),
        (NUMBER, "no " * 70 + "idea", ["not_observed"]),
        (LOOSE, '{"port": 1, "tls": true}', ["sufficient", '"tls": true', '"port": 1']),
        (LOOSE, '```json\n{"tls": true}\n```', ["sufficient", '"tls": true']),
        (LOOSE, '{"tls": true, "tls": false}', ["negative", '"tls": false']),
        (LOOSE, '{"port": "1", "host": "a"}', ["negative", '"port": "1"', '"host": "a"']),
        (LOOSE, '{"other": 1}', ["not_observed"]),
        (LOOSE, 'Here: {"tls": true}', ["not_observed"]),
        (LOOSE, '{"tls": true} Thanks.', ["not_observed"]),
        (CLOSED, '{"port": 1}', ["not_observed"]),
        (CLOSED, '{"other": 1}', ["not_observed"]),
        (CLOSED, '{"tls": true, "x": 1}', ["negative", '{"tls": true, "x": 1}']),
        (EITHER, '{"tls": false}', ["not_observed"]),
        (LIST, "[1, 2]", ["sufficient", "[1, 2]"]),
        (LIST, '[1, "two"]', ["negative", '"two"']),
        (LIST, '{"a": 1}', ["not_observed"]),
        (LIST, "[]", ["not_observed"]),
    ],
)
def test_a_check_finds_what_it_found(check, text, found):
    criterion = Criterion(id="checked", text="Checked by code.", check=check)
    (claim,) = run_checks([criterion], [answer(text, criterion)]).claims
    assert [claim.state, *(each.text for each in claim.citations)] == found


def test_the_phrases_of_refusal_are_the_same():
    """No list of examples would notice one more phrase."""
    spellings = [(each.pattern, plain) for each, plain in refusals._SPELLINGS]
    rules = [(state.value, each.pattern) for state, each in refusals._WHOLE.items()]
    digest = hashlib.sha256(repr((refusals._LONGEST, spellings, rules)).encode()).hexdigest()
    assert digest[:16] == "c15c036cff3fdc62"


def test_a_timeout_is_recorded_in_the_same_words():
    assert TOO_SLOW == "The check's pattern took too long. Simplify it."
