"""What every model offers, and how a call to one fails."""

from typing import Protocol

from onrecord.errors import OnrecordError
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import TRANSIENT, Failure, Reply


class ModelError(OnrecordError):
    """No output came. The message is ours: a provider's own text may quote the evidence."""

    def __init__(self, failure: Failure, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.failure: Failure = failure
        self.retry_after = retry_after

    @property
    def retryable(self) -> bool:
        return self.failure in TRANSIENT


class Assessor(Protocol):
    """Each method makes at most one call and never retries: Temporal does, within the budget."""

    def setup(self) -> Setup:
        """What a snapshot must name for this assessor. Quick: it loads and calls nothing."""

    async def assess(self, request: Request) -> Reply:
        """Judge the request's criteria. Unusable output is a `Reply` with a flaw, not an error."""

    async def select(self, ballot: Ballot) -> Pick:
        """Pick one of the ballot's choices, or abstain."""
