"""A case from a readable bundle, which needs no server, network or key store."""

from functools import partial

from onrecord.cases.case_record import CaseRecord
from onrecord.errors import DamagedError, NotFoundError
from onrecord.record.bundle import Bundle

IMPOSSIBLE = (AssertionError, LookupError, NotFoundError, RuntimeError, StopIteration, ValueError)
"""The policy trusts its own events, and raises these on ones that it could never have made."""


def read_bundle(bundle: Bundle) -> CaseRecord:
    """Anyone can sign a bundle with a key of their own, so its events may be nonsense."""
    try:
        record = CaseRecord.read(bundle.read(bundle.case), partial(bundle.get_blob, bundle.case))
    except IMPOSSIBLE:
        raise DamagedError(
            f"the bundle of {bundle.case} holds events that no case could have had; "
            "run `onrecord verify` on it with a pinned public key"
        ) from None
    if record.case != bundle.case:
        raise DamagedError(f"the bundle of {bundle.case} holds the events of another case")
    return record
