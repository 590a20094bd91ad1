"""When a notice that did not get through is tried again."""

import random
from datetime import timedelta

_MINUTE, _HOUR = 60, 3600
# Quick at first, for a restart. Then for three days, so that a fault on a Friday can wait.
_PAUSES = (
    *(2, 6, 18, 54),
    *(minutes * _MINUTE for minutes in (3, 10, 30)),
    *(hours * _HOUR for hours in (2, 5, 10, 14, 20, 24)),
)
_JITTER = 0.2

ATTEMPTS = len(_PAUSES) + 1
RESEND_ATTEMPTS = 3
"""Someone is watching a resend, and cannot ask for another until it has ended."""
SHOWN_AS_FAILED_AFTER = 4
"""Attempts. Staff should not learn of a wrong address or secret three days late."""


def pause_after(attempt: int, asked: float | None = None) -> timedelta:
    """Never less than the receiver `asked`. Jitter spreads out the notices that one outage held."""
    usual = _PAUSES[min(attempt, len(_PAUSES)) - 1]
    return timedelta(seconds=max(usual, asked or 0) * random.uniform(1, 1 + _JITTER))
