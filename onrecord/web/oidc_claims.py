"""From an identity provider's claims to a person's name, roles and team."""

import re
from collections.abc import Mapping

from onrecord import teams
from onrecord.catalog.columns import checked_name
from onrecord.errors import InputError, RefusedError, SettingsError
from onrecord.settings import Settings
from onrecord.web.permissions import PERMISSIONS, Person

Claims = Mapping[str, object]

_GROUP = "group:"
_HOLDER = re.compile(rf"{_GROUP}.+|[^@\s*]*@[^@\s*]+")
_GOOGLE = ("https://accounts.google.com", "accounts.google.com")
# Entra has no `email_verified`. Its optional `xms_edov` says that the domain's owner vouches.
_VOUCHERS = ("email_verified", "xms_edov")


class ClaimRules:
    def __init__(self, settings: Settings, roles_setting: str = "oidc_roles") -> None:
        self._name_claim = settings.oidc_name_claim
        self._roles_claim = settings.oidc_roles_claim
        self._holders = _checked(roles_setting, getattr(settings, roles_setting))
        self._members = _checked_members(settings.oidc_rubrics)

    def has_name(self, claims: Claims) -> bool:
        return bool(_claim(claims, self._name_claim) if self._name_claim else _address(claims))

    def has_roles_claim(self, claims: Claims) -> bool:
        return _claim(claims, self._roles_claim) is not None

    def roles_claim_of(self, claims: Claims) -> Claims:
        return {self._roles_claim: _claim(claims, self._roles_claim)}

    def person(self, claims: Claims) -> Person:
        """Raises `RefusedError`, with what to ask an administrator for."""
        held = self._held(claims)
        roles = tuple(
            role
            for role in PERMISSIONS
            if held & {f"{_GROUP}onrecord:{role}", *self._holders[role]}
        )
        if not roles:
            raise RefusedError(f"Your account has no role here. {self._advice(claims)}")
        return Person(name=self._name(claims), roles=roles, rubrics=self._team(held))

    def _team(self, held: set[str]) -> teams.Team:
        """Once the setting limits anybody, someone whom it forgets must not have everything."""
        if not self._members:
            return None
        if not (rubrics := [each for each, members in self._members.items() if held & members]):
            raise RefusedError(
                "Your account has no rubrics here. Ask to be added to the setting oidc_rubrics."
            )
        return teams.parse(rubrics)

    def _name(self, claims: Claims) -> str:
        """Approvers are matched by name, so it must be one that people cannot choose."""
        claim = self._name_claim
        if claim == "email" and claims.get("email_verified") in (False, "false"):
            raise RefusedError("The identity provider says that your address is not verified.")
        name = _claim(claims, claim) if claim else _address(claims) or claims["sub"]
        if not isinstance(name, str):
            raise RefusedError(
                f'The identity provider sent no claim "{claim}" to name you by. '
                "Ask for the settings oidc_name_claim and oidc_scopes to be checked."
            )
        try:
            return checked_name(name, "Your name at the identity provider")
        except InputError as error:
            raise RefusedError(f"{error}.") from None

    def _held(self, claims: Claims) -> set[str]:
        """All that the person is, as the setting `oidc_roles` would write it."""
        listed = _claim(claims, self._roles_claim)
        groups = listed if isinstance(listed, list) else [listed]
        held = {_GROUP + each for each in groups if isinstance(each, str)}
        # Only ASCII is matched, because other letters can change into it with their case.
        if (address := _address(claims)) and address.isascii() and not address.startswith(_GROUP):
            # Anyone who once had a mailbox can keep a private Google account under its address.
            domain = claims.get("hd") if claims.get("iss") in _GOOGLE else address.split("@")[1]
            held |= {address.lower(), f"@{domain}".lower()} if domain else {address.lower()}
        return held

    def _advice(self, claims: Claims) -> str:
        claim = self._roles_claim
        if _claim(claims, f"_claim_names.{claim}"):
            return f'You are in too many groups for the identity provider to list in "{claim}".'
        if self.has_roles_claim(claims):
            advice = f'Nothing in its claim "{claim}" gives one of {", ".join(PERMISSIONS)}'
        else:
            advice = f'The identity provider sent no claim "{claim}"'
        if address := _address(claims):
            return f"{advice}, and the setting oidc_roles gives none to {address}."
        return f"{advice}, and it has no verified address for the setting oidc_roles to match."


def merged(id_token: Claims, user_info: Claims) -> Claims:
    """The ID token wins. What vouches for one address is never lent to another."""
    if "email" in id_token and id_token["email"] != user_info.get("email"):
        user_info = {name: value for name, value in user_info.items() if name not in _VOUCHERS}
    elif "email" not in id_token:
        id_token = {name: value for name, value in id_token.items() if name not in _VOUCHERS}
    return {**user_info, **id_token}


def _address(claims: Claims) -> str | None:
    address = claims.get("email")
    vouched = any(claims.get(name) in (True, "true", "1") for name in _VOUCHERS)
    return address if vouched and isinstance(address, str) and address.count("@") == 1 else None


def _claim(claims: Claims, name: str) -> object:
    if (found := claims.get(name)) is None:  # A name may hold dots, so a path is the second guess.
        found = claims
        for step in name.split("."):
            found = found.get(step) if isinstance(found, Mapping) else None
    return found


def _checked(setting: str, given: Mapping[str, list[str]]) -> dict[str, set[str]]:
    for role in given:
        if role not in PERMISSIONS:
            raise SettingsError(
                f'setting "{setting}": "{role}" is not one of {", ".join(PERMISSIONS)}'
            )
    # Whoever names groups has a company-wide claim, where a group called "admin" is not ours.
    names_groups = any(each.startswith(_GROUP) for holders in given.values() for each in holders)
    return {
        role: _holders(setting, given.get(role, [])) | (set() if names_groups else {_GROUP + role})
        for role in PERMISSIONS
    }


def _checked_members(given: Mapping[str, list[str]]) -> dict[str, set[str]]:
    try:
        teams.parse(given or None)
    except InputError as error:
        raise SettingsError(f'setting "oidc_rubrics": {error}') from None
    return {rubric: _holders("oidc_rubrics", members) for rubric, members in given.items()}


def _holders(setting: str, given: list[str]) -> set[str]:
    for each in given:
        if not _HOLDER.fullmatch(each):
            raise SettingsError(
                f'setting "{setting}": write "{each}" as ann@example.com, @example.com '
                "or group:NAME"
            )
    return {each if each.startswith(_GROUP) else each.lower() for each in given}
