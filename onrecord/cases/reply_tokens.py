"""The unguessable token by which a reply, or a bounce, finds its case."""

import hmac
import re
from collections.abc import Callable
from typing import NamedTuple

KeyedDigest = Callable[[str, bytes], str]

# Hexadecimal, because a mail server may change the case of an address.
_TOKEN = re.compile(r"(?<=[.+])([0-9a-f]{24})([0-9a-f]{16})(?=@)")


class Addressed(NamedTuple):
    case: str
    for_respondent: bool
    """Staff's mail has another token, so a reply to it is never taken for an answer."""


def token_for(digest: KeyedDigest, case: str, for_respondent: bool) -> str:
    return case.removeprefix("case-") + digest("reply", f"{case}/{for_respondent}".encode())[:16]


def addressed_in(digest: KeyedDigest, text: str) -> Addressed | None:
    """By the first genuine token in some addresses or message ids."""
    for found in _TOKEN.finditer(text.lower()):
        for for_respondent in (True, False):
            case = f"case-{found[1]}"
            if hmac.compare_digest(found[0], token_for(digest, case, for_respondent)):
                return Addressed(case, for_respondent)
    return None
