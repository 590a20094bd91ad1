from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from onrecord.catalog.tokens import Identity
from onrecord.errors import ErasedError, InputError, NotFoundError

HOUR = timedelta(hours=1)
ADA = Identity(name="Ada", roles=("admin",))


@pytest.fixture
def tokens(catalog):
    return catalog.tokens


def test_a_token_names_its_holder_until_it_expires(tokens, clock):
    secret, token = tokens.create("Ada", ["approver", "operator"], HOUR)
    lasting, _ = tokens.create("CI", ["integrator"])
    expected = Identity(name="Ada", roles=("operator", "approver"), token=token.id)
    assert tokens.authenticate(secret) == expected
    assert token in tokens.list()
    clock.now += HOUR
    assert tokens.authenticate(secret) is None
    assert tokens.authenticate(lasting).name == "CI"


def test_a_secret_is_not_stored_and_works_only_as_its_own_kind(tokens, dump):
    secrets = [
        tokens.create("Ada", ["admin"])[0],
        tokens.create_link("case-1", HOUR)[0],
        tokens.start_session(ADA, HOUR),
        tokens.create_sign_in(ADA, HOUR),
    ]
    assert not any(secret[4:] in dump() for secret in secrets)
    checks = (tokens.authenticate, tokens.link, tokens.session, tokens.redeem_sign_in)
    for check, own in zip(checks, secrets, strict=True):
        disguised = [own[:4] + other[4:] for other in secrets if other != own]
        given = (*secrets, *disguised, "", own[:-1], own + "\0\ud800")
        assert [secret for secret in given if check(secret)] == [own]


def test_revoking_a_token_ends_its_sessions_and_sign_in_links(tokens):
    (secret, token), (successor, _) = (tokens.create("Ada", ["admin"]) for _ in range(2))
    identity = tokens.authenticate(secret)
    session, sign_in = tokens.start_session(identity, HOUR), tokens.create_sign_in(identity, HOUR)
    assert tokens.session(session) == identity
    assert tokens.revoke(token.id) == 1
    assert tokens.authenticate(secret) is tokens.session(session) is None
    assert tokens.redeem_sign_in(sign_in) is None
    assert tokens.authenticate(successor)
    assert (tokens.revoke("Ada"), tokens.authenticate(successor)) == (1, None)
    with pytest.raises(NotFoundError):
        tokens.revoke("Bo")


def test_a_session_ends_at_sign_out_at_its_expiry_or_at_its_tokens(tokens, clock):
    vouched = tokens.authenticate(tokens.create("Bo", ["auditor"], HOUR)[0])
    lives = [(ADA, 9), (ADA, 1), (vouched, 9), (ADA, 9)]
    sessions = [tokens.start_session(who, hours * HOUR) for who, hours in lives]
    tokens.end_session(sessions[0])
    clock.now += HOUR
    assert list(map(tokens.session, sessions)) == [None, None, None, ADA]


def test_a_sign_in_link_works_once_and_expires(tokens, clock):
    secret, late = tokens.create_sign_in(ADA, HOUR), tokens.create_sign_in(ADA, HOUR)
    with ThreadPoolExecutor(6) as pool:
        assert list(filter(None, pool.map(tokens.redeem_sign_in, [secret] * 6))) == [ADA]
    clock.now += HOUR
    assert tokens.redeem_sign_in(late) is None


def test_links_are_revoked_singly_or_by_case_and_expire(tokens, clock):
    (one, first), (two, _), (other, _) = (tokens.create_link(c, HOUR) for c in ("a", "a", "b"))
    assert tokens.revoke_links("b", first.id) == 0
    assert tokens.revoke_links("a", first.id) == 1
    assert (tokens.link(one), tokens.link(two).case) == (None, "a")
    assert tokens.revoke_links("a") == 1
    assert (tokens.link(two), tokens.link(other).case) == (None, "b")
    clock.now += HOUR
    assert tokens.link(other) is None


def test_an_erased_case_has_no_links_and_gets_none(tokens, index):
    secret, _ = tokens.create_link("a", HOUR)
    index.forget("a")
    assert (tokens.link(secret), tokens.links("a")) == (None, ())
    with pytest.raises(ErasedError):
        tokens.create_link("a", HOUR)


def test_a_bad_name_role_or_expiry_makes_no_token(tokens):
    names = [(name, ["admin"]) for name in (" ", "a\nb", "x" * 201)]
    lives = [("Ada", ["admin"], life) for life in (timedelta(0), timedelta.max)]
    for arguments in (*names, *lives, ("Ada", []), ("Ada", ["admin", "root"])):
        with pytest.raises(InputError):
            tokens.create(*arguments)
    assert tokens.list() == ()


def test_the_access_log_pages_newest_first_and_outlives_erasure(catalog):
    log = catalog.access_log
    for number in range(12):
        log.append("Ada" if number else "Bo", f"read-{number}", "a" if number % 2 else None)
    catalog.index.forget("a")
    first = log.page(case="a", limit=4)
    entries = first.items + log.page(case="a", cursor=first.cursor).items
    assert [each.action for each in entries] == [f"read-{n}" for n in range(11, 0, -2)]
    assert [(each.action, each.case) for each in log.page(name="Bo").items] == [("read-0", None)]
