"""How much, and how often, a caller may send. Each server counts for itself."""

import math
import time

from fastapi import HTTPException
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from onrecord.intake.limits import FILE_BYTES, MB

UPLOAD_BYTES = FILE_BYTES + MB
"""A file at the intake's limit, and the form around it."""
BODY_BYTES = 16 * MB
PUBLIC_BODY_BYTES = 64 * 1024
FAILED_SIGN_INS_PER_MINUTE = 10
RESPONDENT_POSTS_PER_MINUTE = 60
"""What a respondent sends is locked in the store and costs a model call."""


class Allowance:
    def __init__(self, per_minute: int, of: str) -> None:
        self._rate = RateLimitItemPerMinute(per_minute)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._of = of

    def spend(self, caller: str) -> None:
        if not self._limiter.hit(self._rate, caller):
            raise self._refusal(caller)

    def check(self, caller: str) -> None:
        """Raises if `spend` would, and spends nothing."""
        if not self._limiter.test(self._rate, caller):
            raise self._refusal(caller)

    def _refusal(self, caller: str) -> HTTPException:
        reset = self._limiter.get_window_stats(self._rate, caller).reset_time
        seconds = max(1, math.ceil(reset - time.time()))
        return HTTPException(
            429,
            f"That is over the limit of {self._rate.amount:,} {self._of} a minute. "
            f"Try again in {seconds} seconds.",
            {"Retry-After": str(seconds)},
        )


def too_large(limit: int) -> HTTPException:
    if limit == UPLOAD_BYTES:
        detail = f"An upload can be {FILE_BYTES // MB} MB. Send only the part that matters."
    elif limit == BODY_BYTES:
        detail = f"A request can be {BODY_BYTES // MB} MB. Upload longer text as a file."
    else:
        detail = f"This request can be {limit:,} bytes."
    return HTTPException(413, detail)
