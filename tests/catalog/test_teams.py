from datetime import timedelta

import pytest

from onrecord import teams
from onrecord.catalog.tokens import Identity
from onrecord.errors import InputError, OutsideTeamError
from tests.support.histories import History, rubric

NAMES = ("hiring-nurse", "Hiring-cook", "hiring", "a_b", "a-b", "refund", "pflege-ärztin")
HOUR = timedelta(hours=1)


@pytest.fixture
def cases(index):
    histories = {name: History(rubric(name)) for name in NAMES}
    for each in histories.values():
        index.note(each.record)
    return {name: each.case for name, each in histories.items()}


def test_the_database_and_python_agree_on_what_a_pattern_covers(index, cases):
    for team, covered in {
        ("hiring-*",): {"hiring-nurse"},
        ("hiring*", "refund"): {"hiring-nurse", "hiring", "refund"},
        ("a_*",): {"a_b"},
        ("*-ä*n",): {"pflege-ärztin"},
        ("hirin",): set(),
        None: set(NAMES),
    }.items():
        with teams.limited_to(team):
            assert set(teams.visible(NAMES)) == covered
            assert {row.rubric for row in index.cases().items} == covered
            assert {each.rubric for each in index.rubrics()} == covered
            assert index.stats().cases.total == len(covered)
            found = index.cases(search=cases["refund"]).items
            assert bool(found) == ("refund" in covered)


def test_the_access_log_of_an_erased_case_stays_with_its_team(catalog, cases):
    for case in (cases["refund"], cases["hiring"], None):
        catalog.access_log.append("Ann Example", "GET /cases/{case}", case)
    catalog.index.forget(cases["refund"])
    with teams.limited_to(("refund",)):
        assert [each.case for each in catalog.access_log.page().items] == [cases["refund"]]


def test_a_stream_of_another_team_can_be_neither_seen_nor_moved(catalog):
    streams = catalog.streams
    theirs = streams.pin("bot", "refund@2")
    with teams.limited_to(("hiring-*",)):
        assert (streams.get("bot"), streams.list(), streams.unpin("bot")) == (None, (), False)
        with pytest.raises(OutsideTeamError, match="taken"):
            streams.pin("bot", "hiring-nurse")
    with teams.limited_to(("refund",)):
        assert streams.list() == (theirs,)


def test_a_limit_follows_a_token_into_its_session_and_an_older_server_refuses_both(catalog):
    tokens = catalog.tokens
    secret, _ = tokens.create("ats", ["admin"], rubrics=("hiring-*",))
    session = tokens.start_session(tokens.authenticate(secret), HOUR)
    link = tokens.create_sign_in(Identity(name="Ann", roles=("admin",), rubrics=("a",)), HOUR)
    assert tokens.session(session).rubrics == ("hiring-*",)
    assert tokens.redeem_sign_in(link).rubrics == ("a",)
    # The first release looks up only secrets that begin so.
    assert not any(each.startswith("or") for each in (secret, session, link))
    assert tokens.authenticate(secret.removeprefix("team_")) is None


def test_a_limited_caller_grants_nothing_wider():
    with teams.limited_to(("hiring-*", "refund")):
        assert teams.granted(None) == ("hiring-*", "refund")
        assert teams.granted(["hiring-n*", "refund"]) == ("hiring-n*", "refund")
        for wider in ("*", "hiring*", "refund*", "*-nurse", "support"):
            with pytest.raises(OutsideTeamError):
                teams.granted([wider])


@pytest.mark.parametrize("given", [[], [""], ["a,b"], ["a@2"], ["nurse.yaml"], ["a?"], ["x/y"]])
def test_a_limit_that_could_be_misread_is_refused(given):
    with pytest.raises(InputError):
        teams.parse(given)
