from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.assessors.retrieval import retrieve
from onrecord.rubrics.schema import Criterion
from tests.support.assessing import answer, passage

FILLER = "The parties met on a Tuesday and the weather was mild for the season.\n\n" * 300
ENDING = Criterion(id="ending", text="The agreement can be terminated with notice.")
LIABILITY = Criterion(id="liability", text="Liability is capped.")


def given_text(criteria, passages, room):
    texts = {each.evidence: each.text for each in passages}
    return "|".join(texts[s.evidence][s.start : s.end] for s in retrieve(criteria, passages, room))


def test_evidence_that_fits_is_given_whole():
    assert retrieve([ENDING], [passage("x" * 60), answer("y" * 40)], 100) is None


def test_a_criterion_with_one_match_is_not_crowded_out_by_one_with_many():
    many = "Termination of the agreement needs notice, and notice terminates it.\n\n" * 300
    text = many + FILLER + "Our liability has a cap of 500 euros.\n\n" + FILLER
    found = given_text([ENDING, LIABILITY], [passage(text)], 1500)
    assert "cap of 500 euros" in found
    assert "needs notice" in found


def test_other_scripts_are_searched_too():
    for criterion, needle in [
        ("責任の上限がある", "賠償責任は五百円を上限とする。"),
        ("Größe", "GRÖSSE: 5"),
    ]:
        criteria = [Criterion(id="c", text=criterion)]
        assert needle in given_text(criteria, [passage(f"{FILLER}{needle}\n\n{FILLER}")], 1000)


def test_answers_are_kept_whole_but_leave_room_for_documents():
    document = passage(FILLER + "Liability is capped at 500.\n\n")
    replies = [answer(f"Reply {n}: " + "la " * 100, f"a{n}") for n in range(20)]
    found = given_text([LIABILITY], [document, *replies], 2000)
    assert replies[-1].text in found
    assert "capped at 500" in found


def test_what_was_fetched_for_a_criterion_is_given_though_it_shares_no_word():
    result = passage('{"max_eur": 500}', "e2", "tool_result", criterion="liability")
    assert "max_eur" in given_text([LIABILITY], [passage("Liability is. " * 900), result], 1000)


def test_room_that_no_criterion_wants_is_still_used():
    assert len(given_text([Criterion(id="z", text="Zebras")], [passage(FILLER)], 5000)) > 3800


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["document", "answer"]),
            st.sampled_from(["notice ", "x", "Liability.\n\n", "上限"]),
            st.integers(0, 400),
            st.sampled_from([0, 70]),
        ),
        max_size=5,
    ),
    st.integers(0, 3000),
)
def test_spans_are_in_order_merged_and_never_above_the_room(items, room):
    passages = {
        f"e{n}": passage(unit * times, f"e{n}", kind, start=start)
        for n, (kind, unit, times, start) in enumerate(items)
    }
    spans = retrieve([ENDING, LIABILITY], list(passages.values()), room)

    assert (spans is None) == (sum(len(each.text) for each in passages.values()) <= room)
    assert sum(span.end - span.start for span in spans or ()) <= room
    for span in spans or ():
        item = passages[span.evidence]
        assert item.start <= span.start < span.end <= item.start + len(item.text)
    assert all((a.evidence, a.end) < (b.evidence, b.start) for a, b in pairwise(spans or ()))
