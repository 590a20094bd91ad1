"""Case ids. Those of a case's copies follow from its own, so that an erasure can find them all."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile

from onrecord.errors import ErasedError, InputError, NotFoundError
from onrecord.policy.events import Terms
from onrecord.record.records import Records


def case_id(records: Records, scope: str, key: str | None) -> str:
    """Random without a key. With one it is a keyed digest, which gives the key away to nobody."""
    if key is None:
        return f"case-{secrets.token_hex(12)}"
    if not key.strip():
        raise InputError("the key is empty; give one that names the case, or none")
    named = f"{scope}/{key}".encode(errors="surrogatepass")
    return f"case-{records.keyed_digest('case', named)[:24]}"


# A rubric's name is the scope of callers' keys, and cannot begin with a colon.


def linked_id(records: Records, case: str) -> str:
    """The case that takes the evidence which comes after this one's close."""
    return case_id(records, ":follows", case)


def claim_rehearsal(records: Records, terms: Terms) -> Terms:
    """The terms with the next free id among the rehearsals of `terms.previous`."""
    for id in _rehearsal_ids(records, terms.previous or ""):
        with suppress(ErasedError):
            if records.create(id, light=terms.rubric.record == "light", subject=terms.subject):
                return terms.model_copy(update={"case": id})
    raise AssertionError("there is always another id")


def copies_of(records: Records, case: str) -> list[str]:
    """The cases that were given this one's evidence, whether or not they are erased."""

    def was_started(id: str) -> bool:
        try:
            with suppress(ErasedError):
                records.check_readable(id)
        except NotFoundError:
            return False
        return True

    linked = filter(was_started, [linked_id(records, case)])
    return [*linked, *takewhile(was_started, _rehearsal_ids(records, case))]


def _rehearsal_ids(records: Records, case: str) -> Iterator[str]:
    return (case_id(records, ":rehearsal", f"{case}/{number}") for number in count())
