"""Invariant 2: no quote, no credit."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.policy.evidence import Content
from onrecord.policy.v1.validation import validate
from onrecord.policy.verdicts import (
    MAX_NOTE_LENGTH,
    MAX_QUOTE_LENGTH,
    MAX_QUOTES,
    Citation,
    Claim,
    Reply,
)
from onrecord.rubrics.schema import State
from tests.support.assessing import IMPACT, ORDER, answer, passage, request

TEXT = "Order 4417 arrived broken.\nWe lost two days."
ASKED = request(passage(TEXT), answer("The blue kettle."))


def claim(state, *quotes, criterion="order", start=None, **fields):
    citations = [Citation(evidence="e1", text=quote, start=start) for quote in quotes]
    return Claim(criterion=criterion, state=state, citations=citations, **fields)


def verdict(*claims, asked=ASKED, contents=None):
    return validate(asked, Reply(claims=claims), contents)[claims[0].criterion]


def test_a_quote_is_the_evidences_own_words_with_their_place():
    [quote] = verdict(
        claim(" Sufficient", "we LOST two"), contents={"e1": Content(text=TEXT)}
    ).quotes
    assert (quote.text, TEXT[quote.start : quote.end]) == ("We lost two", "We lost two")
    assert quote.place == "line 2"


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        *(([claim(s)], "no_quote") for s in ("sufficient", "weak", "negative", "declined")),
        ([claim("sufficient", "Order 9999")], "invented_quote"),
        ([claim("sufficient", "Order 4417", "and a prize")], "invented_quote"),
        ([claim("sufficient", "Which one?")], "invented_quote"),
        ([claim("sufficient", "ticket.txt")], "invented_quote"),
        ([claim("excellent", "Order 4417")], "unknown_state"),
        ([claim("not_observed"), claim("sufficient", "Order 4417")], "repeated"),
        ([claim("unassessed")], "abstained"),
        *(
            ([claim(state, "two days", criterion="impact", score=score)], "bad_score")
            for state, score in [("weak", None), ("weak", 0), ("sufficient", 6), ("negative", 5)]
        ),
        ([claim("weak", "two days", criterion="impact", score=float("nan"))], "bad_score"),
    ],
)
def test_a_flawed_claim_is_unassessed_and_never_the_lowest_score(claims, cause):
    result = verdict(*claims)
    assert (result.state, result.cause, result.score) == ("unassessed", cause, None)


def test_unknown_criteria_are_dropped_and_a_missing_one_spoils_no_other():
    claims = [claim("sufficient", "4417"), claim("sufficient", "4417", criterion="bonus")]
    verdicts = validate(ASKED, Reply(claims=claims))
    assert {name: (v.state, v.cause) for name, v in verdicts.items()} == {
        "order": ("sufficient", None),
        "impact": ("unassessed", "omitted"),
    }


def test_a_flawed_reply_credits_nothing():
    reply = Reply(claims=[claim("sufficient", "4417")], flaw="truncated")
    assert {each.cause for each in validate(ASKED, reply).values()} == {"truncated"}


@pytest.mark.parametrize(
    ("said", "score", "expected"),
    [
        ("sufficient", 3, ("weak", 3)),
        ("weak", 4, ("sufficient", 4)),
        ("negative", None, ("negative", 1)),
        ("unavailable", 5, ("unavailable", None)),
    ],
)
def test_the_bar_decides_the_state(said, score, expected):
    result = verdict(claim(said, "two days", criterion="impact", score=score))
    assert (result.state, result.score) == expected


def test_a_conflict_is_never_settled_and_only_open_verdicts_keep_a_question():
    torn = verdict(claim("sufficient", "4417", conflict=True, question="Which?"))
    assert (torn.state, torn.conflict, torn.question) == ("weak", True, "Which?")
    assert verdict(claim("sufficient", "4417", question="Which?")).question is None


def test_real_words_under_the_wrong_id_are_traced_to_their_item():
    assert verdict(claim("weak", "blue kettle")).quotes[0].evidence == "e2"


def test_a_quote_from_an_excerpt_points_into_the_whole_item():
    excerpts = request(*(passage("so: paid", start=at, whole=False) for at in (100, 900)))
    assert verdict(claim("weak", "paid"), asked=excerpts).quotes[0].start == 104
    assert verdict(claim("weak", "paid", start=904), asked=excerpts).quotes[0].start == 904


def test_a_verdict_has_a_bounded_size():
    text = " ".join(f"w{n}" for n in range(2000))
    long = claim("weak", text, *text.split()[:9], reasoning=text, missing=text)
    result = verdict(long, asked=request(passage(text)))
    assert (len(result.quotes), len(result.quotes[0].text)) == (MAX_QUOTES, MAX_QUOTE_LENGTH)
    assert max(len(result.reasoning), len(result.missing)) == MAX_NOTE_LENGTH


any_claim = st.builds(
    lambda state, quotes, **fields: claim(state, *quotes, **fields),
    st.sampled_from([*State, "great"]),
    st.lists(st.sampled_from(["order 4417", "two days", "kettle", "a prize", ""]), max_size=2),
    criterion=st.sampled_from(["order", "impact", "bonus"]),
    start=st.none() | st.integers(-5, 50),
    score=st.none() | st.integers(0, 6),
    conflict=st.booleans(),
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(any_claim, max_size=3))
def test_whatever_is_claimed_credit_rests_on_real_spans(claims):
    texts = {each.evidence: each.text for each in ASKED.passages}
    verdicts = validate(ASKED, Reply(claims=claims))

    assert list(verdicts) == [ORDER.id, IMPACT.id]
    for result in verdicts.values():
        assert bool(result.quotes) != (result.state in ("not_observed", "unassessed"))
        assert all(texts[q.evidence][q.start : q.end] == q.text for q in result.quotes)
        assert result.score is None or 1 <= result.score <= 5
