from concurrent.futures import ThreadPoolExecutor

import pytest

from onrecord.catalog.suggestions import Proposal
from onrecord.catalog.versions import Candidate, Published
from onrecord.errors import ErasedError, InputError, NotFoundError, RefusedError
from onrecord.rubrics.loading import load_rubric, shipped_names
from tests.support.histories import rubric


def candidate(name="refund", **fields):
    return Candidate(**{"rubric": rubric(name), "source": "# Zoë's\n", "author": "Ada"} | fields)


def proposal(**fields):
    usual = {"rubric": "refund", "digest": "d", "kind": "work", "wording": "Ask for the order."}
    return Proposal(**usual | {"cases": ("a", "b"), "change": {"add": "text"}} | fields)


@pytest.fixture
def versions(catalog):
    return catalog.versions


@pytest.fixture
def suggestions(catalog):
    return catalog.suggestions


def test_a_version_comes_back_as_it_was_given_and_is_not_live(versions):
    for name in shipped_names():
        given = candidate(rubric=load_rubric(name), model="local", instructions="Be brief.")
        versions.add(given)
        stored = versions.get(name, 1)
        assert {field: getattr(stored, field) for field in Candidate.model_fields} == dict(given)
        assert stored.digest == stored.rubric.sha256() == given.rubric.sha256()
        assert versions.live(name) is None


def test_authors_at_once_get_consecutive_numbers(versions):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(versions.add, [candidate()] * 6))
    assert [each.number for each in versions.list("refund")] == [6, 5, 4, 3, 2, 1]
    for number in (0, 7, 10**30):
        with pytest.raises(NotFoundError):
            versions.get("refund", number)


def test_each_rollback_undoes_one_more_promotion_and_all_are_logged(versions):
    for number in (1, 2, 3):
        versions.add(candidate())
        versions.promote("refund", number, "Ada")
    assert [versions.rollback("refund", "Bo").version for _ in range(2)] == [2, 1]
    with pytest.raises(RefusedError, match="no earlier version"):
        versions.rollback("refund", "Bo")
    assert versions.published() == (Published(name="refund", latest=3, live=1),)
    log = [(each.action, each.previous, each.version, each.by) for each in versions.log("refund")]
    assert log[1:3] == [("rollback", 3, 2, "Bo"), ("promote", 2, 3, "Ada")]
    versions.promote("refund", 3, "Ada")
    assert versions.rollback("refund", "Bo").version == versions.live("refund").number == 1


def test_a_promotion_needs_a_name_and_a_comparison_that_still_applies(versions):
    for _ in range(3):
        versions.add(candidate())
    versions.promote("refund", 1, "Ada")
    second, third = (
        versions.add_comparison("refund", baseline=1, candidate=n, harmful=True, document={"n": n})
        for n in (2, 3)
    )
    assert versions.comparisons("refund", 2) == (versions.comparison(second.id),) == (second,)
    with pytest.raises(InputError, match="another rubric or version"):
        versions.promote("refund", 2, "Ada", third.id)
    with pytest.raises(InputError, match="name"):
        versions.promote("refund", 2, " ", second.id)
    assert versions.promote("refund", 2, "Ada", second.id).comparison == second.id
    with pytest.raises(RefusedError, match="run the gate again"):
        versions.promote("refund", 3, "Ada", third.id)
    with pytest.raises(RefusedError, match="live already"):
        versions.promote("refund", 2, "Ada")


def test_a_stream_has_one_pin(catalog):
    streams = catalog.streams
    streams.pin("bot", "refund", "local")
    pinned = streams.pin("bot", "tone", by="Ada")
    assert streams.list() == (streams.get("bot"),) == (pinned,)
    assert (streams.unpin("bot"), streams.unpin("bot"), streams.get("bot")) == (True, False, None)


def test_a_finding_is_suggested_once_while_open_and_again_only_on_new_cases(suggestions):
    with ThreadPoolExecutor(4) as pool:
        (id,) = {each.id for each in pool.map(suggestions.add, [proposal()] * 4)}
    assert suggestions.add(proposal(wording="Other.", cases=("c",))) == suggestions.get(id)
    assert suggestions.add(proposal(criterion="order")).id != id
    suggestions.dismiss(id, "Ada")
    assert suggestions.add(proposal()).status == "dismissed"
    assert suggestions.add(proposal(cases=("a", "c"))).status == "open"
    assert suggestions.add(proposal()).status == "open"
    assert len(suggestions.list("refund", status="open")) == 2


def test_accepting_makes_one_candidate_and_changes_nothing_live(suggestions, versions):
    id = suggestions.add(proposal()).id
    for by, given in (("", candidate()), ("Bo", candidate("other"))):
        with pytest.raises(InputError):
            suggestions.accept(id, by, given)
    accepted = suggestions.accept(id, "Bo", candidate(origin=id))
    assert (accepted.status, accepted.by, accepted.version) == ("accepted", "Bo", 1)
    with pytest.raises(RefusedError, match="accepted already"):
        suggestions.accept(id, "Cy", candidate())
    assert versions.published() == (Published(name="refund", latest=1, live=None),)


def test_erasing_a_case_deletes_the_suggestions_that_cite_it(suggestions, index, dump):
    suggestions.add(proposal(wording="Drawn from a case."))
    kept = suggestions.add(proposal(kind="rubric", cases=("b",)))
    index.forget("a")
    assert suggestions.list() == (kept,)
    assert "Drawn from" not in dump()
    with pytest.raises(ErasedError):
        suggestions.add(proposal())
