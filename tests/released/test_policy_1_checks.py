"""Two things about policy 1's checks that no event log could pin."""

import hashlib

from onrecord.policy.v1 import refusals
from onrecord.policy.v1.checks import TOO_SLOW


def test_the_phrases_of_refusal_are_the_same():
    """No list of examples would notice one more phrase."""
    spellings = [(each.pattern, plain) for each, plain in refusals._SPELLINGS]
    rules = [(state.value, each.pattern) for state, each in refusals._WHOLE.items()]
    digest = hashlib.sha256(repr((refusals._LONGEST, spellings, rules)).encode()).hexdigest()
    assert digest[:16] == "c15c036cff3fdc62"


def test_a_timeout_is_recorded_in_the_same_words():
    assert TOO_SLOW == "The check's pattern took too long. Simplify it."
