"""Case ids."""

import secrets

from onrecord.errors import InputError
from onrecord.record.records import Records


def case_id(records: Records, scope: str, key: str | None) -> str:
    """Random without a key. With one it is a keyed digest, which gives the key away to nobody."""
    if key is None:
        return f"case-{secrets.token_hex(12)}"
    if not key.strip():
        raise InputError("the key is empty; give one that names the case, or none")
    named = f"{scope}/{key}".encode(errors="surrogatepass")
    return f"case-{records.keyed_digest('case', named)[:24]}"


def linked_id(records: Records, case: str) -> str:
    """The case that takes the evidence which comes after this one's close."""
    # A rubric's name is the scope of callers' keys, and cannot begin with a colon.
    return case_id(records, ":follows", case)
