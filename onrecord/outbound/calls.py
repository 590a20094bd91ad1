"""What every kind of tool shares: its terms, its output and its failures."""

import hashlib
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StringConstraints, model_validator

from onrecord.errors import OnrecordError
from onrecord.frozen import Frozen
from onrecord.outbound.declarations import Seconds, Table
from onrecord.policy.tools import ToolInfo

Problem = Literal["changed", "missing", "timeout", "too_large", "refused", "failed", "unreachable"]

DEFAULT_TIMEOUT = 30.0
DEFAULT_MAX_BYTES = 1_000_000


class ToolError(OnrecordError):
    """A call gave no result. The message never quotes arguments, results or secrets."""

    def __init__(self, problem: Problem, retryable: bool, detail: str = "") -> None:
        super().__init__(problem, retryable, detail)
        self.problem: Problem = problem
        self.retryable = retryable
        self.detail = detail

    def __str__(self) -> str:
        return self.detail or self.problem


class ToolOutput(Frozen):
    data: bytes = Field(repr=False)
    media_type: str


class Terms(Table):
    """The keys that every kind of tool has."""

    irreversible: StrictBool = Field(
        description="write true if a call cannot be undone, and false if it can or only reads"
    )
    approvers: tuple[
        Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], ...
    ] = ()
    idempotent: StrictBool = False
    internal: StrictBool = True
    timeout: Seconds = DEFAULT_TIMEOUT
    max_bytes: Annotated[int, Field(gt=0, le=100_000_000, strict=True)] = DEFAULT_MAX_BYTES

    @model_validator(mode="after")
    def _someone_can_approve(self) -> Self:
        if self.irreversible and not self.approvers:
            raise ValueError(
                'approvers: an irreversible tool must name who may approve it: approvers = ["NAME"]'
            )
        return self

    def info(self, live: bytes = b"") -> ToolInfo:
        """`live` is the part of the definition that is not in the table: source, or a schema."""
        return ToolInfo(
            fingerprint=hashlib.sha256(self.sha256().encode() + live).hexdigest(),
            irreversible=self.irreversible,
            approvers=self.approvers,
            internal=self.internal,
            timeout=self.timeout,
        )

    def confirm(self, fingerprint: str, live: bytes = b"") -> None:
        if self.info(live).fingerprint != fingerprint:
            raise ToolError("changed", False, "its definition changed after it was picked")

    def outcome_unknown(self, problem: Problem, detail: str) -> ToolError:
        """A passing failure after the tool was reached, so it may have acted."""
        if self.irreversible and not self.idempotent:
            return ToolError(problem, False, f"{detail}; check whether it took effect")
        return ToolError(problem, True, detail)

    def timed_out(self) -> ToolError:
        return self.outcome_unknown("timeout", f"no result within {self.timeout:g} seconds")

    def too_large(self) -> ToolError:
        detail = f"it ran, but its result is over {self.max_bytes:,} bytes; raise max_bytes"
        return ToolError("too_large", False, detail)
