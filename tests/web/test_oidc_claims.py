import pytest

from onrecord.errors import RefusedError, SettingsError
from onrecord.settings import Settings
from onrecord.web.oidc_claims import ClaimRules, merged

ANN = {"email": "ann@example.com", "email_verified": True}
BY_DOMAIN = {"oidc_roles": {"auditor": ["@example.com", "kim@other.example"]}}


@pytest.fixture
def person(tmp_path):
    def person(claims, **settings):
        return ClaimRules(Settings(home=tmp_path, **settings)).person({"sub": "u-17", **claims})

    return person


def test_an_address_that_nobody_verified_is_not_a_name(person):
    claims = {**ANN, "email_verified": False, "name": "The Boss", "roles": ["auditor"]}
    assert person(claims).name == "u-17"
    with pytest.raises(RefusedError, match="not verified"):
        person(claims, oidc_name_claim="email")


@pytest.mark.parametrize("name", [None, ["ann"], " ", "ann\nadmin", "a" * 201])
def test_nobody_signs_in_without_the_name_that_was_asked_for(person, name):
    with pytest.raises(RefusedError, match="name"):
        person({"upn": name, "roles": ["auditor"]}, oidc_name_claim="upn")


@pytest.mark.parametrize(
    ("claim", "claims"),
    [
        ("realm_access.roles", {"realm_access": {"roles": ["auditor"]}}),
        ("https://example.com/roles", {"https://example.com/roles": "auditor"}),
        ("groups", {"groups": ["onrecord:auditor", "administrators", {"id": 1}]}),
    ],
)
def test_roles_are_found_where_providers_put_them(person, claim, claims):
    assert person(claims, oidc_roles_claim=claim).roles == ("auditor",)


def test_once_groups_are_named_one_that_is_merely_called_admin_gives_nothing(person):
    claims = {"roles": ["admin", "onrecord:auditor", "/support"]}
    assert person(claims, **BY_DOMAIN).roles == ("auditor", "admin")
    assert person(claims, oidc_roles={"approver": ["group:/support"]}).roles == (
        "approver",
        "auditor",
    )


@pytest.mark.parametrize(
    "claims",
    [
        {"email": "ann@example.com"},
        {**ANN, "email_verified": "false"},
        {**ANN, "email": "ann@notexample.com"},
        {**ANN, "email": "ann@guests.example.com"},
        {**ANN, "email": "ann@example.com@other.example"},
        {**ANN, "email": "\N{KELVIN SIGN}im@other.example"},
        {**ANN, "iss": "https://accounts.google.com"},
        {"roles": ["@example.com"], "preferred_username": "ann@example.com"},
    ],
)
def test_only_a_verified_address_in_the_very_domain_matches(person, claims):
    with pytest.raises(RefusedError, match="no role here"):
        person(claims, **BY_DOMAIN)


def test_a_google_workspace_account_matches_its_domain(person):
    claims = {**ANN, "iss": "https://accounts.google.com", "hd": "example.com"}
    assert person(claims, **BY_DOMAIN).roles == ("auditor",)


def test_what_vouches_for_one_address_does_not_vouch_for_another(person):
    for id_token, user_info in [
        ({"email": "ann@example.com"}, {"email": "eve@other.example", "email_verified": True}),
        ({"email_verified": True}, {"email": "ann@example.com"}),
    ]:
        with pytest.raises(RefusedError):
            person(merged(id_token, user_info), **BY_DOMAIN)
    assert person(merged({"email": ANN["email"]}, ANN), **BY_DOMAIN).name == ANN["email"]


@pytest.mark.parametrize(
    ("claims", "words"),
    [
        ({}, 'sent no claim "roles", and it has no verified address'),
        ({**ANN, "roles": ["payroll"]}, "gives none to ann@example.com"),
        ({"_claim_names": {"roles": "src1"}}, "too many groups"),
    ],
)
def test_a_refusal_says_what_was_missing(person, claims, words):
    with pytest.raises(RefusedError, match=words):
        person(claims)


@pytest.mark.parametrize(
    "roles", [{"owner": []}, {"admin": ["example.com"]}, {"admin": ["*@example.com"]}]
)
def test_a_rule_that_could_never_match_is_refused(person, roles):
    with pytest.raises(SettingsError, match="oidc_roles"):
        person(ANN, oidc_roles=roles)


def test_once_anybody_is_limited_to_rubrics_nobody_has_all_by_omission(person):
    teams = {"hiring-*": ["group:Recruiting"], "refund": ["@Example.com"], "*": ["group:Legal"]}

    def rubrics(*groups, **claims):
        return person({"roles": ["auditor", *groups], **claims}, oidc_rubrics=teams).rubrics

    assert rubrics("Recruiting") == ("hiring-*",)
    assert rubrics("Recruiting", **ANN) == ("hiring-*", "refund")
    assert rubrics("Recruiting", "Legal") is None
    assert person({"roles": ["auditor"]}).rubrics is None
    with pytest.raises(RefusedError, match="no rubrics here"):
        rubrics("Sales")
    with pytest.raises(SettingsError, match=r"oidc_rubrics.*not a rubric's name"):
        person({}, oidc_rubrics={"group:Recruiting": ["ann@example.com"]})
