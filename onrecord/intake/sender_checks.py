"""Reads the `Authentication-Results` header that the receiving server wrote (RFC 8601).

Libraries for it refuse the header of Microsoft 365, which does not begin with the server's name.
"""

import re
from collections.abc import Sequence

# Senders choose some of the words in comments and quotes, so those must never pass for results.
_ASIDES = re.compile(r'"(?:[^"\\]|\\.)*+"|\((?:[^()\\]|\\.)*+\)')
_RESULT = re.compile(r"\s*([a-z-]+)(?:/\d+)?\s*=\s*([a-z]+)(.*)")
_DOMAIN = re.compile(r"\b(?:header\.(?:d|i|from)|smtp\.(?:mailfrom|auth))\s*=\s*(\S+)")


def fails_authentication(headers: Sequence[str], sender: str, server: str | None) -> bool:
    """`headers` are newest first, and `server` is the name that our own server signs them with.

    Without that name a pass could be forged, so only a failure in the newest header counts.
    With it, our server must vouch for the sender's domain.
    """
    parsed = [_clauses(each) for each in headers]
    if server is None:
        said = {(method, result) for method, result, _ in _results(parsed[0] if parsed else [])}
        is_vouched_for = any((method, "pass") in said for method in ("dmarc", "dkim", "compauth"))
        is_forged = bool(said & {("dmarc", "fail"), ("compauth", "fail")})
        return is_forged or (("spf", "fail") in said and not is_vouched_for)
    ours = next((each for each in parsed if each[0].split()[:1] == [server.lower()]), [])
    results, domain = _results(ours), sender.lower().rpartition("@")[2]
    if any((method, result) == ("dmarc", "fail") for method, result, _ in results):
        return True
    return not any(
        result == "pass" and _vouches(method, details, domain)
        for method, result, details in results
    )


def _clauses(header: str) -> list[str]:
    text = header.lower()
    for _ in range(3):  # Comments nest.
        text = _ASIDES.sub(" ", text)
    return text.split(";")


def _results(clauses: list[str]) -> list[tuple[str, str, str]]:
    return [(found[1], found[2], found[3]) for found in map(_RESULT.match, clauses) if found]


def _vouches(method: str, details: str, domain: str) -> bool:
    named = [each.rpartition("@")[2] for each in _DOMAIN.findall(details)]
    if method == "dmarc" and not named:
        return True
    return method in ("dmarc", "dkim", "spf", "auth") and any(
        "." in each and (f".{domain}".endswith(f".{each}") or each.endswith(f".{domain}"))
        for each in named
    )
