import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.policy.v1.quotes import find

quick = settings(max_examples=60, derandomize=True, deadline=None)
words = st.lists(st.text("abcXYZéñÅßﬁжЖ019", min_size=1, max_size=6), min_size=1, max_size=8)


@pytest.mark.parametrize(
    ("quote", "text", "original"),
    [
        ("cut costs by 30%", "We cut\n  costs\u00a0by 30% in May", "cut\n  costs\u00a0by 30%"),
        ('the "new" plan - mine', "See the “new” plan — mine.", "the “new” plan — mine"),
        ("didn't", "I didn’t go", "didn’t"),
        ("office work", "Some oﬃce work", "oﬃce work"),
        ("café", "The cafe\u0301 shut", "cafe\u0301"),
        ("LED THE TEAM", "I led the team", "led the team"),
        ("reliability", "On relia\u00adbility", "relia\u00adbility"),
        ("one two", "one \u200b two", "one \u200b two"),
        ('"I led the team."', "I led the team of five", "I led the team"),
        ("…led the team…", "I led the team of five", "led the team"),
        ("注文", "私の注文は壊れた", "注文"),
        ("Acme", "Acme's checkout", "Acme"),
        ("30%", "😀 130% or 30%", "30%"),
    ],
)
def test_a_retyped_quote_leads_to_the_original_span(quote, text, original):
    start, end = find(quote, text)
    assert (start, text[start:end]) == (text.rindex(original), original)


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("cut costs by 40%", "cut costs by 30%"),
        ("30%", "up 130%"),
        ("5%", "up 2.5%"),
        ("saved $10", "saved $10,000"),
        ("saved $10.", "saved $10.50"),
        ("I can", "I can’t"),
        ("able to", "unable to"),
        ("cafe", "café"),
        ("cafe", "cafe\u0301"),
        ("하", "한"),
        ("1", "½"),
        ("led ... team", "led the team"),
        ("", "anything"),
        (" . ", "a . b"),
        ("word", ""),
    ],
)
def test_other_words_and_parts_of_words_are_not_quotes(quote, text):
    assert find(quote, text) is None


def test_a_hint_picks_between_repeats_and_a_wrong_one_is_ignored():
    assert find("yes", "yes and yes", 8) == (8, 11)
    assert {find("yes", "yes and yes", hint) for hint in (-3, 2, 99)} == {(0, 3)}


@quick
@given(words, words, words, st.sampled_from(["NFC", "NFD", "NFKC"]))
def test_any_run_of_words_is_found_whatever_its_spacing_and_form(before, quoted, after, form):
    text = " \n".join([*before, *quoted, *after])
    start, end = find(unicodedata.normalize(form, " ".join(quoted)), text)

    def plain(some):
        return [unicodedata.normalize("NFKD", word).casefold() for word in some]

    assert plain(text[start:end].split()) == plain(quoted)


@quick
@given(st.text(max_size=30), st.integers(0, 30), st.integers(0, 30))
def test_a_span_always_lies_within_the_text(text, start, end):
    span = find(text[start:end].swapcase(), text)
    assert span is None or 0 <= span[0] < span[1] <= len(text)
